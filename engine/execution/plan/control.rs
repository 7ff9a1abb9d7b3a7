//! Drafting the forms that say where code goes and when it runs.

use std::hash::{DefaultHasher, Hash};

use smallvec::SmallVec;

use super::draft::{Argument, Demand, OpenForm, Sketch, sign_of};
use super::planner::Planner;
use super::{Directive, Skip, sketching};
use crate::analysis::dominance;
use crate::language::{Position, Span, Value};
use crate::semantics::typing::{Conflict, Type, Unknown};
use crate::spirv::{Inst, Kind, Numeric, Op};

/// Adds a step that steers the others, and gives its number.
pub fn direct(planner: &mut Planner, directive: Directive) -> Option<usize> {
    let sketch = Sketch::new(Op::Nop, planner.draft.solver.unknown(), None, SmallVec::new());
    sketching::add_sketch(planner, Sketch { directive: Some(directive), is_related: true, ..sketch })?;
    Some(planner.draft.steps.len() - 1)
}

/// Adds a directive with operands, each of a given type or of its own.
pub fn direct_with(planner: &mut Planner, directive: Directive, operands: &[(Value, Option<Type>)]) -> Option<Value> {
    let step = direct(planner, directive)?;
    for (value, ty) in operands {
        let solver = &mut planner.draft.solver;
        let wanted = match ty {
            Some(ty) => solver.known(*ty),
            None => solver.unknown(),
        };
        pass(planner, step, value.clone(), wanted, ty.map_or(sign(planner, value), sign_of).unwrap_or(false))?;
    }
    Some(Value::Absent)
}

/// Puts a type in the place of another. `members` has the former index of each member of a struct, or is empty.
pub fn retype(planner: &mut Planner, old: Inst, new: Value, members: &[u32]) -> Option<Value> {
    planner.typed(planner.as_type(&new).ok_or(Conflict))?;
    let new = sketching::id_argument(planner, new, Kind::IdRef)?;
    let index = |&index: &u32| Argument { value: Value::Int(index.into()), kind: Kind::LiteralInteger, ..new.clone() };
    let step = direct(planner, Directive::Retype(old))?;
    planner.draft.steps[step].arguments.extend([new.clone()].into_iter().chain(members.iter().map(index)));
    Some(Value::Absent)
}

/// Gives a directive its operand.
fn pass(planner: &mut Planner, step: usize, value: Value, ty: Unknown, signed: bool) -> Option<()> {
    let mut argument = sketching::id_argument(planner, value, Kind::IdRef)?;
    let unified = argument.ty.ok_or(Conflict).and_then(|own| planner.draft.solver.unify(own, ty));
    argument.demand = Demand::Is(signed);
    planner.draft.steps[step].arguments.push(argument);
    planner.typed(unified)
}

/// Makes a directive give the value that is passed to it and to `other`.
fn join(planner: &mut Planner, step: usize, value: Value, signed: bool) -> Option<Unknown> {
    let sketch = &mut planner.draft.steps[step];
    (sketch.op, sketch.signed) = (Op::Phi, Some(signed));
    let ty = sketch.ty;
    pass(planner, step, value, ty, signed).map(|()| ty)
}

fn sign(planner: &Planner, value: &Value) -> Option<bool> {
    if let Value::New(step) = *value { planner.leaning(step as usize) } else { sign_of(planner.type_of(value)?) }
}

fn open(planner: &mut Planner, directive: Directive, step: usize, value: Value) {
    planner.draft.nesting.open.push(OpenForm { directive, step, value });
}

/// Ends the innermost form, whose block has given `value`. A statement is no value of it.
fn close(planner: &mut Planner, value: Value) -> Option<(OpenForm, Value)> {
    let is_statement = matches!(value, Value::New(step) if !planner.draft.op(step)?.has_result());
    Some((planner.draft.nesting.open.pop()?, if is_statement { Value::Absent } else { value }))
}

pub fn enter(planner: &mut Planner, position: Position, at: &Value) -> Option<()> {
    let Some(inst) = planner.cx.inst_of(at) else {
        return planner.budget.fail("`before` and `after` take an instruction that the module has already".into());
    };
    let directive = Directive::Enter(position, inst);
    direct(planner, directive).map(|step| open(planner, directive, step, Value::Absent))
}

pub fn leave(planner: &mut Planner, value: Value) -> Option<Value> {
    let (_, value) = close(planner, value)?;
    direct(planner, Directive::Leave).map(|_| value)
}

pub fn open_branch(planner: &mut Planner, condition: Value) -> Option<()> {
    let (start, boolean) = (direct(planner, Directive::If)?, planner.draft.solver.known(Type::Numeric(Numeric::BOOL)));
    pass(planner, start, condition, boolean, false).map(|()| open(planner, Directive::If, start, Value::Absent))
}

pub fn open_else(planner: &mut Planner, first: Value) -> Option<()> {
    let (_, first) = close(planner, first)?;
    direct(planner, Directive::Else).map(|middle| open(planner, Directive::If, middle, first))
}

pub fn close_branch(planner: &mut Planner, second: Value) -> Option<Value> {
    let (OpenForm { step: middle, value: first, .. }, second) = close(planner, second)?;
    let end = direct(planner, Directive::Join)?;
    if matches!(first, Value::Absent) || matches!(second, Value::Absent) {
        return Some(Value::Absent);
    }
    let signed = sign(planner, &first).or(sign(planner, &second)).unwrap_or(false);
    let ty = join(planner, end, second, signed)?;
    pass(planner, middle, first, ty, signed).map(|()| Value::New(end as u32))
}

/// Gives what the loop carries, if it has a `first` value.
pub fn open_loop(planner: &mut Planner, first: Option<Value>) -> Option<Value> {
    let start = direct(planner, Directive::Loop)?;
    let carried = match first {
        Some(first) => {
            let signed = sign(planner, &first).unwrap_or(false);
            join(planner, start, first, signed).map(|_| Value::New(start as u32))?
        }
        None => Value::Absent,
    };
    open(planner, Directive::Loop, start, carried.clone());
    Some(carried)
}

pub fn close_loop(planner: &mut Planner, next: Value) -> Option<Value> {
    let (OpenForm { step: start, value: carried, .. }, next) = close(planner, next)?;
    let (end, Sketch { ty, signed, .. }) = (direct(planner, Directive::Repeat)?, &planner.draft.steps[start]);
    match (&carried, *ty, *signed) {
        (Value::New(_), ty, Some(signed)) => pass(planner, end, next, ty, signed).map(|()| carried),
        _ => Some(carried),
    }
}

pub fn open_once(planner: &mut Planner, span: Span, mut mentioned: impl Iterator<Item = Value>) -> Option<()> {
    let mut hasher = DefaultHasher::new();
    span.hash(&mut hasher);
    if mentioned.try_for_each(|value| digest(planner, &value, &mut hasher)).is_none() {
        return planner.budget.fail("a `once` can't mention what the same rewrite makes outside it".into());
    }
    planner.draft.nesting.onces.push(hasher);
    Some(())
}

pub fn leave_loop(planner: &mut Planner, goes_on: bool) -> Option<Value> {
    let (db, open) = (planner.cx.db, &planner.draft.nesting.open);
    let (mut merge, is_in_loop) = (None, open.iter().any(|it| it.directive == Directive::Loop));
    if goes_on && is_in_loop {
        return planner.budget.fail("`continue` is for the module's loops, and not for a `loop`".into());
    }
    if !is_in_loop {
        let entered =
            open.iter().rev().find_map(|it| if let Directive::Enter(_, at) = it.directive { Some(at) } else { None });
        let found = entered.or(planner.root).and_then(|at| dominance::loops_around(db, at)?.first().copied());
        let Some((inst, false)) = found else {
            planner.draft.skip = Skip::NoLoop;
            return None;
        };
        merge = Some((inst, u8::from(goes_on)));
    }
    direct(planner, Directive::Break(merge)).map(|_| Value::Absent)
}

/// The same for every way of writing a value.
fn digest(planner: &Planner, value: &Value, hasher: &mut DefaultHasher) -> Option<()> {
    match value {
        Value::New(_) => return None,
        Value::List(items) | Value::Table(items) => {
            items.len().hash(hasher);
            return items.iter().try_for_each(|item| digest(planner, item, hasher));
        }
        Value::Word(meanings) => meanings[0].name.hash(hasher),
        Value::Enumerant(kind, number, _) => kind.spell(*number).unwrap_or(number.to_string()).as_str().hash(hasher),
        _ if let Some(ty) = planner.as_type(value) => ty.hash(hasher),
        _ => format!("{:?}", planner.cx.by_result(value)).hash(hasher),
    }
    Some(())
}
