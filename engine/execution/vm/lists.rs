//! The operations that build lists, and make other things of them.

use smallvec::SmallVec;

use super::frame::Frame;
use crate::analysis::Fact;
use crate::execution::budget::Budget;
use crate::execution::plan::planner::Planner;
use crate::execution::plan::{relations, sketching};
use crate::execution::show;
use crate::language::code::Aggregate;
use crate::language::{DefId, FactId, Value};
use crate::spirv::Id;

/// The longest list, and the longest string in bytes, that a rule may build.
const MAX_ITEMS: usize = 1 << 21;
const MAX_TEXT: usize = 1 << 20;
/// How deep lists may nest. Showing, comparing and dropping them recurse.
const MAX_NESTING: usize = 256;

#[inline]
pub fn append(budget: &mut Budget, list: &mut Vec<Value>, value: &Value, spreads: bool) -> Option<()> {
    let more = if spreads { value.as_list()? } else { std::slice::from_ref(value) };
    if list.len() + more.len() > MAX_ITEMS {
        return budget.exceed(format!("a list is longer than the limit of {MAX_ITEMS} items"));
    }
    list.extend_from_slice(more);
    budget.spend(if spreads { more.len() as u64 } else { 0 })
}

/// Empties `values` into what they were gathered for.
pub fn gather(planner: &mut Planner, frame: &Frame, into: &Aggregate, values: &mut Vec<Value>) -> Option<Value> {
    let cx = planner.cx;
    match *into {
        Aggregate::List => charge(planner.budget, values).map(|()| Value::List(values.drain(..).collect())),
        Aggregate::Mask(kind, bits) => Some(Value::Enumerant(kind, bits, Some(values.drain(..).collect()))),
        Aggregate::Message => message(planner, values),
        Aggregate::Instruction { op, ty } => {
            let &Value::Op(op) = frame.get(op) else { return None };
            relations::add_instruction(planner, op, frame.get(ty), values)
        }
        Aggregate::CallHelper(helper) => relations::add_call(planner, helper, values),
        Aggregate::AskFact(index) => {
            let words: Option<Vec<u32>> = values.iter().map(|value| cx.fact_word(value)).collect();
            let is_recorded = words.is_some_and(|words| cx.db.facts().contains(&Fact { index, words }));
            Some(Value::Bool(cx.domain.suppose(is_recorded)))
        }
        Aggregate::RecordFact(fact) => sketching::add_fact(planner, fact, std::mem::take(values)),
        Aggregate::Question(DefId(index)) => {
            Some(Value::List([Value::Int(index as i128)].into_iter().chain(values.drain(..)).collect()))
        }
        Aggregate::Emit(ref ty) => sketching::add_record(planner, ty, values),
        Aggregate::Records(fact, ref are_ids) => records(planner, fact, values, are_ids),
    }
}

/// Lists share their parts, so one that holds another twice is cheap to make. It is paid for by its whole size, which
/// is what showing or comparing it takes.
fn charge(budget: &mut Budget, items: &[Value]) -> Option<()> {
    let mut pending: SmallVec<[(&[Value], usize); 4]> = SmallVec::from_slice(&[(items, 1)]);
    while let Some((values, depth)) = pending.pop() {
        if depth > MAX_NESTING {
            return budget.fail(format!("lists nest deeper than the limit of {MAX_NESTING}"));
        }
        for value in values {
            match value {
                Value::Text(text) => budget.spend(text.len() as u64 / 16)?,
                Value::List(inner) | Value::Table(inner) => {
                    budget.spend(inner.len() as u64)?;
                    pending.push((inner, depth + 1));
                }
                _ => {}
            }
        }
    }
    Some(())
}

fn message(planner: &mut Planner, pieces: &[Value]) -> Option<Value> {
    let mut text = String::new();
    for piece in pieces {
        text += &show::show(&planner.cx, piece, &mut planner.draft.evidence);
        if text.len() > MAX_TEXT {
            return planner.budget.fail(format!("a string is longer than the limit of {MAX_TEXT} bytes"));
        }
    }
    planner.budget.spend(text.len() as u64 / 16).map(|()| Value::Text(text.into()))
}

/// The rest of each record that starts with `known`: a value, or a tuple if there are several.
fn records(planner: &mut Planner, index: FactId, known: &[Value], are_ids: &[bool]) -> Option<Value> {
    let cx = planner.cx;
    cx.leave_classes();
    let start = Fact { index, words: known.iter().map(|value| cx.fact_word(value)).collect::<Option<_>>()? };
    let facts = cx.db.facts().range(&start..).take_while(|it| it.index == index && it.words.starts_with(&start.words));
    let is_current = |rest: &&[u32]| {
        rest.len() == are_ids.len()
            && rest.iter().zip(are_ids).all(|(&word, &is_id)| !is_id || cx.db.module.definition(Id(word)).is_some())
    };
    let record = |rest: &[u32]| {
        let mut values = rest
            .iter()
            .zip(are_ids)
            .map(|(&word, &is_id)| if is_id { Value::Id(Id(word)) } else { Value::Int(word.into()) });
        if are_ids.len() == 1 { values.next().unwrap_or_default() } else { Value::List(values.collect()) }
    };
    let records: Vec<Value> = facts.map(|fact| &fact.words[known.len()..]).filter(is_current).map(record).collect();
    planner.budget.spend(records.len() as u64).map(|()| Value::List(records.into()))
}
