//! Instructions as patterns see them, whether they stand in the module or in an e-graph.

use crate::language::Value;
use crate::semantics::known_bits::KnownBits;
use crate::semantics::typing::Type;
use crate::spirv::constants::{integer_value, literal_bits};
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::operands::{Span, string_bytes};
use crate::spirv::{Class, Constant, Id, Inst, Kind, Module, Numeric, Op};
use crate::text;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Inst(Inst),
    /// A node of the e-graph, and the one-way replacement that led to it, if any.
    Node(u32, Option<u32>),
    Type(Numeric),
}

impl Origin {
    pub fn inst(self) -> Option<Inst> {
        if let Origin::Inst(inst) = self { Some(inst) } else { None }
    }
}

/// An instruction that the match in progress has gone through.
#[derive(Clone, Copy)]
pub struct Matched {
    pub op: Op,
    pub origin: Origin,
    /// The flags of the copies and loads on the way to it.
    pub passed: DecorationFlags,
}

/// Classes of equal values, which `Value::Class` refers to.
pub trait Classes {
    /// Adds the ways to compute a class, with one opcode or with any.
    fn origins(&self, class: u32, op: Option<Op>, origins: &mut Vec<Origin>);
    fn op(&self, node: u32) -> Op;
    fn flags(&self, node: u32) -> DecorationFlags;
    fn operands(&self, node: u32, operands: &mut Vec<Value>);
    fn ty(&self, class: u32) -> Type;
    fn constant(&self, class: u32) -> Option<Constant>;
    fn same(&self, a: u32, b: u32) -> bool;
    fn known_bits(&self, class: u32) -> KnownBits;
    fn is_stable(&self, class: u32) -> bool;
    /// A value of the module that is in the class.
    fn id(&self, class: u32) -> Option<Id>;
}

/// One operand of an instruction whose first `ids` words are ids, and whose others are numbers.
#[inline]
pub fn plain_operand(words: &[u32], ids: usize, index: usize) -> Value {
    if index < ids { Value::Id(Id(words[index])) } else { Value::Int(words[index].into()) }
}

/// Appends the first `most` operands.
pub fn operands(module: &Module, inst: Inst, most: usize, operands: &mut Vec<Value>) {
    let words = module.operands(inst);
    if let Some(ids) = module.op(inst).plain_ids(words.len()) {
        return operands.extend((0..words.len().min(most)).map(|index| plain_operand(words, ids, index)));
    }
    let mut spans = module.spans(inst);
    operands.extend(std::iter::from_fn(|| Some(operand(module, inst, spans.next()?, &mut spans))).take(most));
}

/// Those of the instruction that would declare a type.
pub fn type_operands(ty: Numeric, operands: &mut Vec<Value>) {
    let int = |value: u8| Value::Int(value.into());
    match ty.op() {
        Op::TypeVector => operands.extend([Value::Type(ty.scalar()), int(ty.lanes)]),
        Op::TypeInt => operands.extend([int(ty.width), int(ty.signed.into())]),
        Op::TypeFloat => operands.push(int(ty.width)),
        _ => {}
    }
}

/// A mask takes its parameters from `following`.
fn operand(module: &Module, inst: Inst, span: Span, following: &mut dyn Iterator<Item = Span>) -> Value {
    let words = &module.operands(inst)[span.words];
    match span.kind {
        Some(kind) if kind.is_id() => Value::Id(Id(words[0])),
        Some(Kind::LiteralString) => Value::Text(text::from_utf8(&string_bytes(words)).into()),
        Some(Kind::LiteralFloat) => Value::Float(f32::from_bits(words[0]).into()),
        Some(Kind::LiteralSpecConstantOpInteger) => Value::Op(Op::from_opcode(words[0])),
        Some(Kind::LiteralContextDependentNumber) => {
            let is_case = module.op(inst) == Op::Switch;
            match module.numeric_of(if is_case { module.operand(inst, 0) } else { module.result(inst) }) {
                Some(ty) if is_case && ty.class == Class::Int => {
                    Value::Int(integer_value(ty, literal_bits(words) & ty.mask()))
                }
                Some(ty) if ty.lanes == 1 => Value::Constant(Constant::splat(ty, literal_bits(words) & ty.mask())),
                _ => Value::Int(literal_bits(words).into()),
            }
        }
        Some(kind) if kind.is_mask() => {
            let count = kind.parts(words[0]).flatten().map(|part| part.parameters.len()).sum();
            let parameter = |span| operand(module, inst, span, &mut std::iter::empty());
            Value::Enumerant(kind, words[0], (count > 0).then(|| following.take(count).map(parameter).collect()))
        }
        Some(kind) if kind.is_enumerated() => Value::enumerant(kind, words[0]),
        _ => Value::Int(words[0].into()),
    }
}
