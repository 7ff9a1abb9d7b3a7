//! What a running rule reads, and the questions that it asks about existing values: their types, their constants, and
//! whether two are the same.

use super::forms::{self, Classes, Matched, Origin};
use crate::analysis::{Db, values};
use crate::language::settings::Options;
use crate::language::{Program, Value};
use crate::semantics::typing::Type;
use crate::semantics::{Concrete, Domain, Term};
use crate::spirv::constants::{Lanes, integer_value};
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::log::Part;
use crate::spirv::numbers::{float_bits, float_value};
use crate::spirv::{Class, Constant, Id, Inst, Numeric, Op, TypeId};

impl From<Type> for Value {
    fn from(ty: Type) -> Value {
        match ty {
            Type::Numeric(numeric) => Value::Type(numeric),
            Type::Declared(ty) => Value::Id(ty.id()),
            Type::Planned(step) => Value::New(step),
        }
    }
}

/// The bits of a number, an enumerant or a boolean in one lane of `ty`, if it fits there.
pub fn bits_in(value: &Value, ty: Numeric) -> Option<u64> {
    match (value, ty.class) {
        (&Value::Int(int), Class::Int) => {
            (-(1 << (ty.width - 1))..1 << ty.width).contains(&int).then(|| int as u64 & ty.mask())
        }
        (&Value::Enumerant(_, number, _), Class::Int) => bits_in(&Value::Int(number.into()), ty),
        (&Value::Bool(truth), Class::Bool) => Some(truth.into()),
        (&Value::Float(float), Class::Float) => {
            let bits = float_bits(ty.width, float);
            let rounded = float_value(ty.width, bits);
            (rounded.is_finite() == float.is_finite() && (rounded == 0.0) == (float == 0.0)).then_some(bits)
        }
        _ => None,
    }
}

/// What a running rule reads.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub program: &'a Program,
    pub options: &'a Options,
    pub db: &'a Db,
    /// Those of the pipeline, with the index of the one that `db` is.
    pub stages: Option<(&'a [Db], usize)>,
    /// Present while simplifying.
    pub classes: Option<&'a dyn Classes>,
    pub domain: &'a dyn Domain,
    /// Patterns look through copies and local variables.
    pub sees_through: bool,
    /// Values that are computed alike are the same, as in an e-graph.
    pub joins_congruent: bool,
    /// How many levels of instructions a constant may be computed by.
    pub constant_depth: usize,
    /// Commutative operands match in either order.
    pub commutes: bool,
    /// Is told of each operand that has matched an instruction pattern.
    pub observer: Option<&'a dyn Fn(Origin)>,
}

impl<'a> Context<'a> {
    pub fn new(program: &'a Program, options: &'a Options, db: &'a Db) -> Context<'a> {
        Context {
            program,
            options,
            db,
            stages: db.pipeline.as_ref().map(|it| (&*it.stages, it.index)),
            classes: None,
            domain: &Concrete,
            sees_through: true,
            joins_congruent: false,
            constant_depth: values::MAX_DEPTH,
            commutes: true,
            observer: None,
        }
    }

    pub fn classes(&self) -> &dyn Classes {
        self.classes.expect("a class comes from an e-graph")
    }

    /// To be called before a question that only the module can answer. What is found in an e-graph then holds for this
    /// place alone, and a proof can't cover it.
    #[inline]
    pub fn leave_classes(&self) {
        if self.classes.is_some() {
            self.db.module.reads.add(Part::Anything);
        }
    }

    /// The answer to a question about the module, which a proof must hold without.
    pub fn suppose(&self, actual: bool) -> Option<Value> {
        Some(Value::Bool(self.domain.suppose(actual)))
    }

    #[inline]
    pub fn op(&self, origin: Origin) -> Op {
        match origin {
            Origin::Inst(inst) => self.db.module.op(inst),
            Origin::Node(node, _) => self.classes().op(node),
            Origin::Type(ty) => ty.op(),
        }
    }

    /// Appends the operands, or at least the first `needed`: only an instruction's are worth cutting short.
    pub fn operands(&self, origin: Origin, needed: usize, operands: &mut Vec<Value>) {
        match origin {
            Origin::Inst(inst) => forms::operands(&self.db.module, inst, needed, operands),
            Origin::Node(node, _) => self.classes().operands(node, operands),
            Origin::Type(ty) => forms::type_operands(ty, operands),
        }
    }

    /// What a name for an instruction stands for.
    #[inline]
    pub fn subject(&self, origin: Origin) -> Value {
        match origin {
            Origin::Inst(inst) => self.by_result(&Value::Inst(inst)),
            Origin::Node(node, _) => Value::Class(node),
            Origin::Type(ty) => Value::Type(ty),
        }
    }

    pub fn flags(&self, matched: &Matched) -> DecorationFlags {
        matched.passed
            | match matched.origin {
                Origin::Inst(inst) => self.db.module.flags(self.db.module.result(inst)),
                Origin::Node(node, _) => self.classes().flags(node),
                Origin::Type(_) => DecorationFlags::empty(),
            }
    }

    /// The instruction that a value is, or that defines it, for a look at all of it.
    #[inline]
    pub fn inst_of(&self, value: &Value) -> Option<Inst> {
        let Value::Inst(inst) = *value else { return self.db.module.definition(self.id_of(value)?) };
        self.db.module.reads.add(Part::Instruction(inst));
        Some(inst)
    }

    /// An instruction with a result is known by that.
    #[inline]
    pub fn by_result(&self, value: &Value) -> Value {
        match *value {
            Value::Id(id) => Value::Id(id),
            Value::Inst(inst) if let Some(id) = self.db.module.result(inst) => Value::Id(id),
            _ => value.clone(),
        }
    }

    pub fn fact_word(&self, value: &Value) -> Option<u32> {
        self.id_of(value).map(Id::word).or_else(|| self.integer(value)?.try_into().ok())
    }

    /// The existing type that a value is, if it is one.
    pub fn as_type(&self, value: &Value) -> Option<Type> {
        match *value {
            Value::Type(numeric) => Some(Type::Numeric(numeric)),
            Value::Id(id) if self.db.module.op_of(id).is_type() => Some(self.db.as_type(id.as_type())),
            _ => None,
        }
    }

    /// The type of an existing value.
    #[inline]
    pub fn type_of(&self, value: &Value) -> Option<Type> {
        match *value {
            Value::Id(id) => self.db.type_of(id),
            Value::Inst(inst) => self.db.type_of(self.db.module.result(inst)),
            Value::Class(class) => Some(self.classes().ty(class)),
            Value::Constant(ref constant) => Some(Type::Numeric(constant.ty)),
            _ => None,
        }
    }

    /// The type of one number in a scalar, a vector or a matrix.
    pub fn scalar_of(&self, ty: Type) -> Option<Numeric> {
        let module = &self.db.module;
        match ty {
            Type::Numeric(numeric) => Some(numeric.scalar()),
            Type::Declared(ty) if module.op_of(ty) == Op::TypeMatrix => {
                Some(module.numeric(module.part_type(ty, None)?)?.scalar())
            }
            _ => None,
        }
    }

    /// The id that a value has in the module.
    pub fn id_of(&self, value: &Value) -> Option<Id> {
        match *value {
            Value::Id(id) => Some(id),
            Value::Inst(inst) => self.db.module.result(inst),
            Value::Class(class) => self.classes().id(class),
            Value::Type(numeric) => self.db.module.find_numeric(numeric).map(TypeId::id),
            _ => None,
        }
    }

    pub fn constant_of(&self, value: &Value) -> Option<Constant> {
        match *value {
            Value::Constant(ref constant) => Some(constant.clone()),
            Value::Id(id) if self.sees_through => values::constant_within(self.db, id, self.constant_depth),
            Value::Id(id) => self.db.module.constant(id),
            Value::Class(class) => self.classes().constant(class),
            _ => None,
        }
    }

    /// A number, or a constant that is the same number in every lane.
    pub fn integer(&self, value: &Value) -> Option<i128> {
        match value {
            Value::Int(int) => Some(*int),
            Value::Constant(Constant { ty, lanes }) if ty.class == Class::Int => {
                let first = self.domain.known(lanes[0])?;
                lanes[1..].iter().all(|&lane| self.domain.known(lane) == Some(first)).then(|| integer_value(*ty, first))
            }
            _ => None,
        }
    }

    pub fn lane(&self, constant: &Constant, index: usize) -> Term<'a> {
        Term::of(self.domain, constant, index)
    }

    pub fn splat(&self, ty: Numeric, bits: u64) -> Constant {
        Constant::splat(ty, self.domain.literal(ty.width, bits))
    }

    /// Whether a value is true in every lane.
    pub fn is_true(&self, value: &Value) -> bool {
        match value {
            Value::Bool(truth) => *truth,
            Value::Constant(constant) => constant.ty.class == Class::Bool && self.domain.decide_all(&constant.lanes),
            _ => false,
        }
    }

    /// Whether `a` matches where a pattern says `b`, or the other way round.
    pub fn same(&self, a: &Value, b: &Value) -> bool {
        use Value::*;
        let db = self.db;

        match (a, b) {
            (Id(x), Id(y)) if x == y => true,
            (Inst(x), Inst(y)) => x == y,
            (Inst(inst), other) | (other, Inst(inst)) => {
                self.id_of(other).is_some_and(|id| Some(id) == db.module.result(*inst))
            }
            (Class(x), Class(y)) if self.classes().same(*x, *y) => true,
            (Id(x), Id(y)) if self.sees_through && values::origin(db, *x) == values::origin(db, *y) => true,
            (Id(x), Id(y)) if self.joins_congruent && values::are_congruent(db, *x, *y) => true,
            (Id(_), &Id(y)) if !self.sees_through || !values::may_be_constant(db, y) => false,
            (Type(x), other) | (other, Type(x)) => {
                self.as_type(other) == Some(crate::semantics::typing::Type::Numeric(*x))
            }
            (Id(_) | Class(_), Id(_) | Class(_)) => {
                let constants = self.sees_through.then(|| Some((self.constant_of(a)?, self.constant_of(b)?))).flatten();
                constants.is_some_and(|(x, y)| self.same_constant(&x, &Constant(y)))
            }
            (Constant(x), other @ Constant(_)) => self.same_constant(x, other),
            (held @ (Id(_) | Class(_)), other)
            | (other, held @ (Id(_) | Class(_)))
            | (held @ Constant(_), other)
            | (other, held @ Constant(_)) => {
                self.constant_of(held).is_some_and(|constant| self.same_constant(&constant, other))
            }
            (Absent, Absent) => true,
            (Bool(x), Bool(y)) => x == y,
            (Int(x), Int(y)) => x == y,
            (Float(x), Float(y)) => x.to_bits() == y.to_bits() || (*x as f32).to_bits() == (*y as f32).to_bits(),
            (Text(x), Text(y)) => x == y,
            (Op(x), Op(y)) => x == y,
            (New(x), New(y)) => x == y,
            (Word(x), Word(y)) => x[0].name == y[0].name,
            (own @ Enumerant(kind, number, _), other) | (other, own @ Enumerant(kind, number, _)) => {
                let unstated = own.parameters().is_empty() || other.parameters().is_empty();
                other.as_enumerant(*kind) == Some(*number)
                    && (unstated || self.same_items(own.parameters(), other.parameters()))
            }
            (List(x), List(y)) => self.same_items(x, y),
            _ => false,
        }
    }

    fn same_items(&self, a: &[Value], b: &[Value]) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.same(a, b))
    }

    /// Compares bits, in every lane.
    fn same_constant(&self, constant: &Constant, other: &Value) -> bool {
        let number = match other {
            Value::Word(_) => [crate::spirv::Kind::Scope, crate::spirv::Kind::MemorySemantics]
                .iter()
                .find_map(|&kind| other.as_enumerant(kind))
                .map(u64::from),
            _ => bits_in(other, constant.ty),
        };
        let splat = number.map(|bits| self.splat(constant.ty.scalar(), bits));
        let Some(other) = (if let Value::Constant(other) = other { Some(other) } else { splat.as_ref() }) else {
            return false;
        };
        let (ours, theirs) = (constant.ty, other.ty);
        let equal = |lane| self.lane(constant, lane).equals(self.lane(other, lane)).lane;
        (ours.class, ours.width) == (theirs.class, theirs.width)
            && (ours.lanes == theirs.lanes || ours.lanes.min(theirs.lanes) == 1)
            && self.domain.decide_all(&(0..ours.lanes.max(theirs.lanes).into()).map(equal).collect::<Lanes>())
    }
}
