//! The builtins that take lists and strings apart.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::execution::context::Context;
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

/// Numbers that tell an item from every other of its sort.
type Key = SmallVec<[i128; 3]>;

/// Closes a list or a string, so that its items can't be taken for those of the next. A shorter one sorts first.
const END: i128 = i128::MIN;

fn key(cx: &Context, item: &Value) -> Option<Key> {
    Some(match *item {
        Value::List(ref items) => {
            let parts = items.iter().map(|it| key(cx, it)).collect::<Option<Vec<_>>>()?;
            parts.into_iter().flatten().chain([END]).collect()
        }
        Value::Text(ref text) => text.bytes().map(i128::from).chain([END]).collect(),
        Value::Enumerant(_, number, _) => smallvec![number.into()],
        Value::Op(op) => smallvec![op as i128],
        _ => smallvec![cx.integer(item).or_else(|| Some(cx.id_of(item)?.word().into()))?],
    })
}

fn keys(Planner { cx, budget, .. }: &mut Planner, items: &[Value]) -> Option<Vec<Key>> {
    budget.spend(items.len() as u64)?;
    items.iter().map(|item| key(cx, item)).collect()
}

/// The builtin that keeps the first of all equal items, or else the others.
pub fn firsts(keeps: bool) -> impl Fn(&mut Planner, &[&Value]) -> Option<Value> {
    move |planner, arguments| {
        let (items, mut seen) = (arguments[0].as_list()?, FxHashSet::default());
        let kept =
            items.iter().zip(keys(planner, items)?).filter_map(|(it, key)| (seen.insert(key) == keeps).then_some(it));
        Some(Value::List(kept.cloned().collect()))
    }
}

pub fn sorted(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let items = arguments[0].as_list()?;
    let mut keyed = Vec::from_iter(keys(planner, items)?.into_iter().zip(items));
    keyed.sort_by(|(a, _), (b, _)| a.cmp(b));
    Some(Value::List(keyed.into_iter().map(|(_, item)| item.clone()).collect()))
}

pub fn without(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let (items, mut others) = (arguments[0].as_list()?, keys(planner, arguments[1].as_list()?)?);
    others.sort_unstable();
    let kept = items.iter().zip(keys(planner, items)?).filter(|(_, key)| others.binary_search(key).is_err());
    Some(Value::List(kept.map(|(item, _)| item.clone()).collect()))
}
