//! The builtins that take lists and strings apart.

use crate::execution::plan::planner::Planner;
use crate::language::Value;

pub fn len(_: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let count = if let Value::Text(text) = arguments[0] { text.chars().count() } else { arguments[0].as_list()?.len() };
    Some(Value::Int(count as i128))
}

pub fn first(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    arguments[0].as_list()?.first().or(arguments.get(1).copied()).map(|item| cx.by_result(item))
}

fn list_of_pairs(planner: &mut Planner, pairs: impl ExactSizeIterator<Item = [Value; 2]>) -> Option<Value> {
    planner
        .budget
        .spend(2 * pairs.len() as u64)
        .map(|()| Value::List(pairs.map(|pair| Value::List(pair.into())).collect()))
}

pub fn pairs(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let (pairs, []) = arguments[0].as_list()?.as_chunks() else { return None };
    list_of_pairs(planner, pairs.iter().cloned())
}

pub fn enumerate(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let items = arguments[0].as_list()?.iter().enumerate();
    list_of_pairs(planner, items.map(|(index, item)| [Value::Int(index as i128), item.clone()]))
}

pub fn zip(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let items = arguments[0].as_list()?.iter().zip(arguments[1].as_list()?);
    list_of_pairs(planner, items.map(|(a, b)| [a.clone(), b.clone()]))
}

pub fn table(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let entries = arguments[0].as_list()?;
    planner.budget.spend(entries.len() as u64)?;
    entries.iter().all(|entry| matches!(entry.as_list(), Some([_, _]))).then(|| Value::Table(entries.into()))
}

pub fn on_texts(test: impl Fn(&str, &str) -> bool) -> impl Fn(&mut Planner, &[&Value]) -> Option<Value> {
    move |_, arguments| match arguments {
        [Value::Text(whole), Value::Text(part)] => Some(Value::Bool(test(whole, part))),
        _ => None,
    }
}
