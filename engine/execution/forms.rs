//! Instructions as patterns see them, whether they stand in the module or in an e-graph.

use smallvec::{SmallVec, smallvec};

use super::Machine;
use crate::analysis::{Db, values};
use crate::language::Value;
use crate::semantics::typing::Type;
use crate::spirv::constants::{integer_value, literal_bits};
use crate::spirv::decorations::Marks;
use crate::spirv::operands::{Span, string_bytes};
use crate::spirv::{Class, Constant, Id, Inst, Kind, Lane, Numeric, Op};
use crate::text;

pub struct Form {
    pub op: Op,
    /// `Absent` if it has none.
    pub result: Value,
    pub operands: SmallVec<[Value; 3]>,
    pub marks: Marks,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Inst(Inst),
    /// A node of the e-graph, and the one-way replacement that led to it, if any.
    Node(u32, Option<u32>),
    Type(Numeric),
}

pub type Origins = SmallVec<[Origin; 4]>;

/// Classes of equal values, which `Value::Class` refers to.
pub trait Classes {
    /// The ways to compute a class, with one opcode or with any.
    fn origins(&self, class: u32, op: Option<Op>) -> Origins;
    fn form(&self, node: u32, via: Option<u32>) -> Form;
    fn ty(&self, class: u32) -> Type;
    fn constant(&self, class: u32) -> Option<Constant>;
    fn same(&self, a: u32, b: u32) -> bool;
    /// The bits known to be zero, and those known to be one.
    fn known_bits(&self, class: u32) -> (Lane, Lane);
    fn is_stable(&self, class: u32) -> bool;
    /// A value of the module that is in the class.
    fn id(&self, class: u32) -> Option<Id>;
}

impl Form {
    pub fn of(db: &Db, inst: Inst) -> Form {
        let module = &db.module;
        let (op, id, words) = (module.op(inst), module.result(inst), module.operands(inst));
        let operands = if let Some(ids) = op.plain_ids(words.len()) {
            let mut operands = SmallVec::new();
            words[..ids].iter().for_each(|&id| operands.push(Value::Id(id)));
            words[ids..].iter().for_each(|&number| operands.push(Value::Int(number.into())));
            operands
        } else {
            let mut spans = module.spans(inst);
            std::iter::from_fn(|| Some(operand(db, inst, spans.next()?, &mut spans))).collect()
        };
        let result = if id == 0 { Value::Absent } else { Value::Id(id) };
        Form { op, result, operands, marks: module.marks(id), origin: Origin::Inst(inst) }
    }

    /// What a name for it stands for.
    pub(super) fn subject(&self) -> Value {
        match (&self.result, self.origin) {
            (Value::Absent, Origin::Inst(inst)) => Value::Inst(inst),
            (result, _) => result.clone(),
        }
    }

    /// An extended instruction as the `OpExtInst` that it is.
    pub(super) fn unextended(&self, db: &Db) -> Option<Form> {
        let prefix = [Value::Id(db.module.find_import(self.op.set()?)?), Value::Int(self.op.info().number.into())];
        let operands = prefix.into_iter().chain(self.operands.iter().cloned()).collect();
        Some(Form { op: Op::ExtInst, result: self.result.clone(), operands, ..*self })
    }

    fn of_type(ty: Numeric) -> Form {
        let int = |value: u8| Value::Int(value.into());
        let operands = match ty.op() {
            Op::TypeVector => smallvec![Value::Type(ty.scalar()), int(ty.lanes)],
            Op::TypeInt => smallvec![int(ty.width), int(ty.signed.into())],
            Op::TypeFloat => smallvec![int(ty.width)],
            _ => smallvec![],
        };
        Form { op: ty.op(), result: Value::Type(ty), operands, marks: Marks::empty(), origin: Origin::Type(ty) }
    }
}

/// A mask takes its parameters from `following`.
fn operand(db: &Db, inst: Inst, span: Span, following: &mut dyn Iterator<Item = Span>) -> Value {
    let module = &db.module;
    let words = &module.operands(inst)[span.words];
    match span.kind {
        Some(kind) if kind.is_id() => Value::Id(words[0]),
        Some(Kind::LiteralString) => Value::Text(text::from_utf8(&string_bytes(words)).into()),
        Some(Kind::LiteralFloat) => Value::Float(f32::from_bits(words[0]).into()),
        Some(Kind::LiteralSpecConstantOpInteger) => Value::Op(Op::from_opcode(words[0])),
        Some(Kind::LiteralContextDependentNumber) => {
            let is_case = module.op(inst) == Op::Switch;
            match module.numeric_of(if is_case { module.operand(inst, 0) } else { module.result(inst) }) {
                Some(ty) if is_case && ty.class == Class::Int => {
                    Value::Int(integer_value(ty, literal_bits(words) & ty.mask()))
                }
                Some(ty) => Value::Constant(Constant::splat(ty, literal_bits(words) & ty.mask())),
                None => Value::Int(literal_bits(words).into()),
            }
        }
        Some(kind) if kind.is_mask() => {
            let count = kind.parts(words[0]).flatten().map(|part| part.parameters.len()).sum();
            let parameter = |span| operand(db, inst, span, &mut std::iter::empty());
            Value::Enumerant(kind, words[0], (count > 0).then(|| following.take(count).map(parameter).collect()))
        }
        Some(kind) if kind.is_enumerated() => Value::enumerant(kind, words[0]),
        _ => Value::Int(words[0].into()),
    }
}

impl Machine<'_> {
    pub(super) fn form_at(&self, origin: Origin) -> Form {
        match origin {
            Origin::Inst(inst) => Form::of(self.cx.db, inst),
            Origin::Node(node, via) => self.classes().form(node, via),
            Origin::Type(ty) => Form::of_type(ty),
        }
    }

    pub(super) fn classes(&self) -> &dyn Classes {
        self.cx.classes.expect("a class comes from an e-graph")
    }

    /// The instructions that compute a value: the one that is written, and then what is equal to it. Also the marks of
    /// the copies and loads on the way.
    pub(super) fn origins(&self, value: &Value, op: Option<Op>) -> (Origins, Marks) {
        let (db, mut passed) = (self.cx.db, Marks::empty());
        let suits = |own: Op| op.is_none_or(|op| own.is_a(op));
        let origins = match *value {
            Value::Class(class) => self.classes().origins(class, op),
            Value::Inst(inst) => suits(db.module.op(inst)).then_some(Origin::Inst(inst)).into_iter().collect(),
            Value::Type(ty) => suits(ty.op()).then_some(Origin::Type(ty)).into_iter().collect(),
            Value::Id(id) => {
                let mut origins = Origins::new();
                let mut visit = |id: Id| {
                    passed |= db.module.marks(id);
                    if let Some(inst) = db.module.definition(id).filter(|&inst| suits(db.module.op(inst))) {
                        origins.push(Origin::Inst(inst));
                    }
                };
                if self.cx.sees_through {
                    values::trace(db, id).for_each(visit)
                } else {
                    visit(id)
                }
                origins
            }
            _ => Origins::new(),
        };
        (origins, passed & Marks::NON_UNIFORM)
    }
}
