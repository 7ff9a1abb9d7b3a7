//! Asking a question of another stage of the pipeline. The invariant: no id passes between modules.

use super::context::Context;
use super::plan::draft::Draft;
use super::plan::planner::Planner;
use super::vm::interpreter::{Interpreter, Outcome};
use crate::language::code::Address;
use crate::language::{DefId, Value};

/// How many questions may be open at once. Each takes native stack.
const MAX_DEPTH: u32 = 7;

/// `question` is the index of a function, followed by its arguments.
pub fn ask(caller: &mut Planner, distance: isize, question: &[Value]) -> Option<Value> {
    let (stages, own) = caller.cx.stages?;
    let (index, [Value::Int(function), arguments @ ..]) = (own.checked_add_signed(distance)?, question) else {
        return None;
    };
    let (db, key) = (stages.get(index)?, (index, format!("{question:?}")));
    if let Some(known) = caller.answers.get(&key) {
        return known.clone();
    }
    if caller.depth >= MAX_DEPTH {
        return caller.budget.fail(format!("questions about other stages nest deeper than the limit of {MAX_DEPTH}"));
    }
    let (code, mut interpreter) =
        (&caller.cx.program.functions[DefId(*function as usize)].code, Interpreter::default());
    interpreter.prepare(db, code);
    for (register, argument) in interpreter.registers.iter_mut().zip(arguments) {
        *register = exported(caller, argument)?;
    }
    let mut planner = Planner {
        cx: Context { db, stages: Some((stages, index)), classes: None, ..caller.cx },
        draft: &mut Draft::default(),
        budget: &mut *caller.budget,
        instances: &mut Default::default(),
        answers: &mut *caller.answers,
        root: None,
        services: caller.services,
        depth: caller.depth + 1,
    };
    let answer = match interpreter.run(&mut planner, code, Address::default()) {
        Outcome::Ended(Some(value)) => exported(&mut planner, &value),
        _ => None,
    };
    caller.budget.spend(0)?;
    caller.answers.insert(key, answer.clone());
    answer
}

/// A value in a form that means the same in every module.
fn exported(planner: &mut Planner, value: &Value) -> Option<Value> {
    match value {
        Value::List(items) => items.iter().map(|item| exported(planner, item)).collect::<Option<_>>().map(Value::List),
        Value::Table(entries) => entries.iter().map(|it| exported(planner, it)).collect::<Option<_>>().map(Value::Table),
_ if let Some(ty) = planner.as_type(value).and_then(|ty| ty.numeric()) => Some(Value::Type(ty)),
        Value::Id(_) | Value::Inst(_) | Value::Class(_) | Value::New(_) => {
            planner.budget.fail("an id means nothing in another stage, even that of a constant matrix or array; pass numbers, names or lists of those".into())
        }
        _ => Some(value.clone()),
    }
}
