//! Asking about values: their types, their constants, and whether two are the same.

use super::Machine;
use crate::analysis::values;
use crate::language::Value;
use crate::semantics::Term;
use crate::semantics::typing::Type;
use crate::spirv::constants::{Lanes, integer_value};
use crate::spirv::names::Names;
use crate::spirv::numbers::{float_bits, float_value};
use crate::spirv::{Class, Constant, Id, Numeric, Op, disassemble};

impl From<Type> for Value {
    fn from(ty: Type) -> Value {
        match ty {
            Type::Numeric(numeric) => Value::Type(numeric),
            Type::Declared(id) => Value::Id(id),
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

impl<'a> Machine<'a> {
    /// The type that a value is, if it is one.
    pub(super) fn as_type(&self, value: &Value) -> Option<Type> {
        match *value {
            Value::Type(numeric) => Some(Type::Numeric(numeric)),
            Value::Id(id) if self.cx.db.module.op_of(id).is_type() => Some(self.cx.db.as_type(id)),
            Value::New(step) => self.state.draft.op(step).is_some_and(Op::is_type).then_some(Type::Planned(step)),
            _ => None,
        }
    }

    pub(super) fn type_of(&self, value: &Value) -> Option<Type> {
        match *value {
            Value::Id(id) => self.cx.db.type_of(id),
            Value::Inst(inst) => self.cx.db.type_of(self.cx.db.module.result(inst)),
            Value::Class(class) => Some(self.classes().ty(class)),
            Value::Constant(ref constant) => Some(Type::Numeric(constant.ty)),
            Value::New(step) => self.planned_type(step),
            _ => None,
        }
    }

    /// The scalar or vector type that a value has, or is.
    pub(super) fn numeric_of(&self, value: &Value) -> Option<Numeric> {
        self.type_of(value).or_else(|| self.as_type(value))?.numeric()
    }

    /// The same for a scalar, a vector or a matrix: the type of one number in it.
    pub(super) fn scalar_of(&self, value: &Value) -> Option<Numeric> {
        let module = &self.cx.db.module;
        match self.type_of(value).or_else(|| self.as_type(value))? {
            Type::Numeric(numeric) => Some(numeric.scalar()),
            Type::Declared(ty) if module.op_of(ty) == Op::TypeMatrix => {
                Some(module.numeric(module.part_type(ty, None)?)?.scalar())
            }
            _ => None,
        }
    }

    /// The id that a value has in the module.
    pub(super) fn id_of(&self, value: &Value) -> Option<Id> {
        match *value {
            Value::Id(id) => Some(id),
            Value::Inst(inst) => Some(self.cx.db.module.result(inst)).filter(|&id| id != 0),
            Value::Class(class) => self.classes().id(class),
            Value::Type(numeric) => self.cx.db.module.find_numeric(numeric),
            _ => None,
        }
    }

    pub(super) fn constant_of(&self, value: &Value) -> Option<Constant> {
        match *value {
            Value::Constant(ref constant) => Some(constant.clone()),
            Value::Id(id) if self.cx.sees_through => values::constant(&self.cx.db, id),
            Value::Id(id) => self.cx.db.module.constant(id),
            Value::Class(class) => self.classes().constant(class),
            _ => None,
        }
    }

    /// A number, or a constant that is the same number in every lane.
    pub(super) fn integer(&self, value: &Value) -> Option<i128> {
        match value {
            Value::Int(int) => Some(*int),
            Value::Constant(Constant { ty, lanes }) if ty.class == Class::Int => {
                let first = self.cx.domain.known(lanes[0])?;
                lanes[1..]
                    .iter()
                    .all(|&lane| self.cx.domain.known(lane) == Some(first))
                    .then(|| integer_value(*ty, first))
            }
            _ => None,
        }
    }

    pub(super) fn lane(&self, constant: &Constant, index: usize) -> Term<'a> {
        Term::of(self.cx.domain, constant, index)
    }

    pub(super) fn splat(&self, ty: Numeric, bits: u64) -> Constant {
        Constant::splat(ty, self.cx.domain.literal(ty.width, bits))
    }

    /// Whether a value is true in every lane.
    pub(super) fn is_true(&self, value: &Value) -> bool {
        match value {
            Value::Bool(truth) => *truth,
            Value::Constant(constant) => constant.ty.class == Class::Bool && self.cx.domain.decide_all(&constant.lanes),
            _ => false,
        }
    }

    /// Whether `a` matches where a pattern says `b`, or the other way round.
    pub(super) fn same(&self, a: &Value, b: &Value) -> bool {
        use Value::*;
        let db = self.cx.db;
        if !self.cx.sees_through && self.is_local(a) {
            self.depend_on(b);
        }
        match (a, b) {
            (Id(x), Id(y)) if x == y => true,
            (Inst(inst), other) | (other, Inst(inst)) => self.inst_of(other) == Some(*inst),
            (Class(x), Class(y)) if self.classes().same(*x, *y) => true,
            (Id(x), Id(y)) if self.cx.sees_through && values::origin(db, *x) == values::origin(db, *y) => true,
            (Id(x), Id(y)) if self.cx.joins_congruent && values::are_congruent(db, *x, *y) => true,
            (Id(_), &Id(y)) if !values::may_be_constant(db, y) => false,
            (Type(x), other) | (other, Type(x)) => {
                self.as_type(other) == Some(crate::semantics::typing::Type::Numeric(*x))
            }
            (Id(_) | Class(_), Id(_) | Class(_)) => {
                let constants =
                    self.cx.sees_through.then(|| Some((self.constant_of(a)?, self.constant_of(b)?))).flatten();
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
            && self.cx.domain.decide_all(&(0..ours.lanes.max(theirs.lanes).into()).map(equal).collect::<Lanes>())
    }

    /// A value by the instruction that it comes from, if there is one.
    pub fn describe(&mut self, value: &Value) -> String {
        let (db, shown) = (self.cx.db, self.show(value));
        let origin = self
            .id_of(value)
            .and_then(|id| db.module.definition(if self.cx.sees_through { values::origin(db, id) } else { id }));
        let text =
            origin.zip(self.state.names.get()).map(|(inst, names)| disassemble::instruction(&db.module, inst, names));
        format!("`{}`", text.unwrap_or(shown))
    }

    /// A value as a message shows it.
    pub fn show(&mut self, value: &Value) -> String {
        self.depend_on(value);
        match value {
            Value::Absent => "nothing".into(),
            Value::Bool(truth) => truth.to_string(),
            Value::Int(int) => int.to_string(),
            Value::Float(float) => format!("{float:?}"),
            Value::Text(text) => text.to_string(),
            Value::Word(meanings) => meanings[0].name.into(),
            Value::Enumerant(kind, number, _) => kind.spell(*number).unwrap_or_else(|| number.to_string()),
            Value::Op(op) => op.to_string(),
            Value::Constant(constant) => constant.to_string(),
            Value::Inst(inst) if self.id_of(value).is_none() => {
                self.state.evidence.push(*inst);
                self.cx.db.module.op(*inst).to_string()
            }
            Value::List(items) | Value::Table(items) => {
                items.iter().map(|item| self.show(item)).collect::<Vec<_>>().join(", ")
            }
            _ if let Some(id) = self.id_of(value) => {
                self.state.evidence.extend(self.cx.db.module.definition(id));
                self.state.names.get_or_init(|| Names::friendly(&self.cx.db.module)).of(id)
            }
            Value::Type(numeric) => numeric.to_string(),
            _ => "a new value".into(),
        }
    }
}
