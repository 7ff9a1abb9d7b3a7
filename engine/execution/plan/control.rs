//! Drafting the forms that say where code goes and when it runs.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroU64;

use smallvec::SmallVec;

use super::draft::{Demand, Sketch, sign_of};
use super::{Directive, Skip};
use crate::analysis::dominance;
use crate::execution::Machine;
use crate::language::program::{Expr, Slot};
use crate::language::{Position, Span, Value};
use crate::semantics::typing::{Conflict, Type, Unknown};
use crate::spirv::{Kind, Numeric, Op, Version};

/// The forms around the step that is being drafted.
#[derive(Default)]
pub struct Nesting {
    open: Vec<Directive>,
    /// The arm at hand has ended in a `break` or a terminator.
    has_left: bool,
    /// Within a `once`: a digest of which it is, and of its steps so far.
    once: Option<DefaultHasher>,
}

impl Nesting {
    /// Notes a step, or says why it can't stand here.
    pub fn admit(&mut self, sketch: &mut Sketch) -> Result<(), &'static str> {
        let op = sketch.op;
        // Whether these are steps depends on what the module has declared by now.
        if op.is_shared() && !matches!(op, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray) {
            return Ok(());
        }
        if let Some(digest) = &mut self.once {
            op.hash(digest);
            sketch.once = NonZeroU64::new(digest.finish());
        }
        let (is_in_arm, runs_always) =
            (self.open.last() == Some(&Directive::If), self.open.iter().all(|it| matches!(it, Directive::Enter(..))));
        match sketch.directive {
            Some(Directive::Else | Directive::Join) => self.has_left = false,
            _ if self.has_left && op.section().is_none() && sketch.directive != Some(Directive::Here) => {
                return Err("code follows the `break` or the terminator that ends an arm");
            }
            Some(Directive::Enter(..)) if !runs_always => {
                return Err("`before` and `after` can't stand within a branch or a `loop`");
            }
            Some(Directive::Break(_)) if !is_in_arm => return Err("`break` must end an arm of an `if` on a value"),
            Some(Directive::Break(_)) => self.has_left = true,
            _ => self.has_left |= op.is_terminator() && is_in_arm,
        }
        Ok(())
    }
}

impl Machine<'_> {
    /// Adds a step that steers the others, and gives its number.
    pub(in crate::execution) fn direct(&mut self, directive: Directive) -> Option<usize> {
        let sketch = Sketch::new(Op::Nop, self.state.draft.solver.unknown(), None, SmallVec::new());
        self.add_sketch(Sketch { directive: Some(directive), is_related: true, ..sketch })?;
        Some(self.state.draft.len() - 1)
    }

    /// Adds a directive with operands, each of a given type or of its own.
    pub(in crate::execution) fn direct_with(
        &mut self,
        directive: Directive,
        operands: &[(Value, Option<Type>)],
    ) -> Option<Value> {
        let step = self.direct(directive)?;
        for (value, ty) in operands {
            let solver = &mut self.state.draft.solver;
            let wanted = match ty {
                Some(ty) => solver.known(*ty),
                None => solver.unknown(),
            };
            self.pass(step, value.clone(), wanted, ty.map_or(self.sign(value), sign_of).unwrap_or(false))?;
        }
        Some(Value::Absent)
    }

    /// Gives a directive its operand.
    fn pass(&mut self, step: usize, value: Value, ty: Unknown, signed: bool) -> Option<()> {
        let mut argument = self.id_argument(value, Kind::IdRef)?;
        let unified = argument.ty.ok_or(Conflict).and_then(|own| self.state.draft.solver.unify(own, ty));
        argument.demand = Demand::Is(signed);
        self.state.draft.steps[step].arguments.push(argument);
        self.typed(unified)
    }

    /// Makes a directive give the value that is passed to it and to `other`.
    fn join(&mut self, step: usize, value: Value, signed: bool) -> Option<Unknown> {
        let sketch = &mut self.state.draft.steps[step];
        (sketch.op, sketch.signed) = (Op::Phi, Some(signed));
        let ty = sketch.ty;
        self.pass(step, value, ty, signed).map(|()| ty)
    }

    fn sign(&self, value: &Value) -> Option<bool> {
        if let Value::New(step) = *value { self.leaning(step as usize) } else { sign_of(self.type_of(value)?) }
    }

    /// Evaluates a block within a form. A statement is no value of that.
    fn within(&mut self, directive: Directive, block: &Expr) -> Option<Value> {
        self.state.draft.nesting.open.push(directive);
        let value = self.evaluate(block);
        self.state.draft.nesting.open.pop();
        match value? {
            Value::New(step) if !self.state.draft.op(step)?.has_result() => Some(Value::Absent),
            value => Some(value),
        }
    }

    pub(in crate::execution) fn placed(&mut self, position: Position, [at, block]: &[Expr; 2]) -> Option<Value> {
        let at = self.evaluate(at)?;
        let Some(inst) = self.inst_of(&at) else {
            return self.fail("`before` and `after` take an instruction that the module has already".into());
        };
        self.direct(Directive::Enter(position, inst))?;
        let value = self.within(Directive::Enter(position, inst), block)?;
        self.direct(Directive::Leave).map(|_| value)
    }

    pub(in crate::execution) fn branch(&mut self, condition: Value, [then, otherwise]: &[Expr; 2]) -> Option<Value> {
        let (start, boolean) =
            (self.direct(Directive::If)?, self.state.draft.solver.known(Type::Numeric(Numeric::BOOL)));
        self.pass(start, condition, boolean, false)?;
        let (first, middle) = (self.within(Directive::If, then)?, self.direct(Directive::Else)?);
        let (second, end) = (self.within(Directive::If, otherwise)?, self.direct(Directive::Join)?);
        if matches!(first, Value::Absent) || matches!(second, Value::Absent) {
            return Some(Value::Absent);
        }
        let signed = self.sign(&first).or(self.sign(&second)).unwrap_or(false);
        let ty = self.join(end, second, signed)?;
        self.pass(middle, first, ty, signed).map(|()| Value::New(end as u32))
    }

    pub(in crate::execution) fn repeat(&mut self, slot: Option<Slot>, [first, body]: &[Expr; 2]) -> Option<Value> {
        let (first, start) = (self.evaluate(first)?, self.direct(Directive::Loop)?);
        let Some(slot) = slot else {
            self.within(Directive::Loop, body)?;
            return self.direct(Directive::Repeat).map(|_| Value::Absent);
        };
        let (signed, carried) = (self.sign(&first).unwrap_or(false), Value::New(start as u32));
        let ty = self.join(start, first, signed)?;
        self.set(slot, carried.clone());
        let (next, end) = (self.within(Directive::Loop, body)?, self.direct(Directive::Repeat)?);
        self.pass(end, next, ty, signed).map(|()| carried)
    }

    pub(in crate::execution) fn leave_loop(&mut self, goes_on: bool) -> Option<Value> {
        let (db, open) = (self.cx.db, &self.state.draft.nesting.open);
        let mut merge = None;
        if goes_on && open.contains(&Directive::Loop) {
            return self.fail("`continue` is for the module's loops, and not for a `loop`".into());
        }
        if !open.contains(&Directive::Loop) {
            let entered =
                open.iter().rev().find_map(|it| if let Directive::Enter(_, at) = *it { Some(at) } else { None });
            let found = entered.or(self.root()).and_then(|at| dominance::loops_around(db, at)?.first().copied());
            let Some((inst, false)) = found else {
                self.state.skip = Skip::NoLoop;
                return None;
            };
            merge = Some((inst, u8::from(goes_on)));
        }
        self.direct(Directive::Break(merge)).map(|_| Value::Absent)
    }

    pub(in crate::execution) fn once(&mut self, span: Span, mentioned: &[Slot], block: &Expr) -> Option<Value> {
        let mut digest = DefaultHasher::new();
        span.hash(&mut digest);
        if mentioned.iter().try_for_each(|&slot| self.digest(self.slot(slot), &mut digest)).is_none() {
            return self.fail("a `once` can't mention what the same rewrite makes outside it".into());
        }
        let outer = self.state.draft.nesting.once.replace(digest);
        let value = self.evaluate(block);
        self.state.draft.nesting.once = outer;
        value
    }

    /// The same for every way of writing a value.
    fn digest(&self, value: &Value, digest: &mut DefaultHasher) -> Option<()> {
        match value {
            Value::New(_) => return None,
            Value::List(items) | Value::Table(items) => {
                items.len().hash(digest);
                return items.iter().try_for_each(|item| self.digest(item, digest));
            }
            Value::Word(meanings) => meanings[0].name.hash(digest),
            Value::Enumerant(kind, number, _) => {
                kind.spell(*number).unwrap_or(number.to_string()).as_str().hash(digest)
            }
            _ if let Some(ty) = self.as_type(value) => ty.hash(digest),
            _ => format!("{:?}", self.by_result(value)).hash(digest),
        }
        Some(())
    }

    pub(in crate::execution) fn raise_version(&mut self, number: f64) -> Option<Value> {
        let Some(version) =
            (0..=Version::HIGHEST_RAISE.0).find(|&minor| f64::from(10 + minor) / 10.0 == number).map(Version)
        else {
            return self.fail(format!("a version can be raised to {} at most", Version::HIGHEST_RAISE));
        };
        if self.cx.db.environment.is_some_and(|target| target.version < version) {
            self.state.skip = Skip::Version(version);
            return None;
        }
        self.direct(Directive::Raise(version)).map(|_| Value::Absent)
    }
}
