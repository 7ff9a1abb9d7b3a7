//! `choose`: taking items in a random order, or the one that a log names.

use super::Machine;
use crate::language::Value;
use crate::spirv::Inst;

/// What was chosen, in a form that means the same in a module with other edits.
#[derive(Clone, PartialEq, Eq)]
pub enum Choice {
    Place(Inst),
    Text(String),
}

impl Machine<'_> {
    /// Tries items until `attempt` returns true.
    pub(super) fn choose(&mut self, mut items: Vec<Value>, mut attempt: impl FnMut(&mut Self, &Value) -> bool) -> bool {
        if let Some(forced) = &self.state.forced {
            let wanted = forced.get(self.state.chosen.len()).cloned();
            items = Vec::from_iter(items.into_iter().find(|item| Some(self.as_choice(item)) == wanted));
        }
        while !items.is_empty() {
            let item = items.swap_remove(self.state.random.usize(..items.len()));
            self.state.chosen.push(item.clone());
            let is_done = !self.spend(1) || attempt(self, &item);
            self.state.chosen.pop();
            if is_done {
                return true;
            }
        }
        false
    }

    /// Those of the match in progress.
    pub fn choices(&mut self) -> Vec<Choice> {
        self.state.chosen.clone().iter().map(|item| self.as_choice(item)).collect()
    }

    fn as_choice(&mut self, value: &Value) -> Choice {
        let place = matches!(value, Value::Id(_) | Value::Inst(_)).then(|| self.inst_of(value)).flatten();
        place.map_or_else(|| Choice::Text(self.spell(value)), Choice::Place)
    }

    fn spell(&mut self, value: &Value) -> String {
        match value {
            Value::List(items) => format!("[{}]", items.iter().map(|it| self.spell(it)).collect::<Vec<_>>().join(", ")),
            Value::Type(ty) => ty.to_string(),
            Value::Text(text) => format!("'{text}'"),
            _ if let Some(id) = self.id_of(value) => format!("%{id}"),
            _ => self.show(value),
        }
    }
}
