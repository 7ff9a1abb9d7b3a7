//! `choose`: taking items in a random order, or the one that a log names.

use super::frame::CursorState;
use crate::execution::context::Context;
use crate::execution::show;
use crate::language::Value;
use crate::spirv::Inst;

/// What was chosen, in a form that means the same in a module with other edits.
#[derive(Clone, PartialEq, Eq)]
pub enum Choice {
    Place(Inst),
    Text(String),
}

pub struct Chooser {
    pub random: fastrand::Rng,
    /// What each `choose` of the match in progress has taken.
    pub taken: Vec<Value>,
    /// What each must take, in a replay.
    pub forced: Option<Vec<Choice>>,
}

impl Default for Chooser {
    fn default() -> Chooser {
        Chooser { random: fastrand::Rng::with_seed(0), taken: Vec::new(), forced: None }
    }
}

impl Chooser {
    /// Starts on the values that the cursor holds.
    pub fn open(&self, cx: &Context, cursor: &mut CursorState) {
        cursor.height = self.taken.len();
        if let Some(forced) = &self.forced {
            let wanted = forced.get(self.taken.len());
            let item = cursor.values.drain(..).find(|item| Some(&Choice::of(cx, item)) == wanted);
            cursor.values.extend(item);
        }
    }

    pub fn next(&mut self, cursor: &mut CursorState) -> Option<Value> {
        self.taken.truncate(cursor.height);
        // A random `usize` would differ between 32 and 64 bits.
        let index = (!cursor.values.is_empty()).then(|| self.random.u64(..cursor.values.len() as u64) as usize)?;
        self.taken.push(cursor.values.swap_remove(index));
        self.taken.last().cloned()
    }
}

impl Choice {
    pub fn of(cx: &Context, value: &Value) -> Choice {
        let place = matches!(value, Value::Id(_) | Value::Inst(_)).then(|| cx.inst_of(value)).flatten();
        place.map_or_else(|| Choice::Text(spell(cx, value)), Choice::Place)
    }
}

fn spell(cx: &Context, value: &Value) -> String {
    match value {
        Value::List(items) => format!("[{}]", items.iter().map(|it| spell(cx, it)).collect::<Vec<_>>().join(", ")),
        Value::Type(ty) => ty.to_string(),
        Value::Text(text) => format!("'{text}'"),
        _ if let Some(id) = cx.id_of(value) => format!("%{id}"),
        _ => show::show(cx, value, &mut Vec::new()),
    }
}
