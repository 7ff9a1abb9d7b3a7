//! Options: what rule files declare, and the values that a run gives them.

use serde::{Deserialize, Serialize};

use super::{Span, Value};

/// The option that every rule set has, at index zero. It allows the float freedoms.
pub const FAST_MATH: &str = "fast_math";
/// The option that simplification reads the costs of operations from. Every rule set has it at index one, and a file
/// may declare its own.
pub const COSTS: &str = "costs";
/// Where a file declares it: the bytes that simplification may add to a module in order to save instructions.
pub const MAX_GROWTH: &str = "max_growth";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OptionType {
    Bool,
    Int,
    Float,
    Text,
    List,
    Table,
}

#[derive(Serialize, Deserialize)]
pub struct OptionDeclaration {
    pub name: String,
    pub doc: String,
    pub ty: OptionType,
    pub default: Value,
    /// `None` for those that every rule set has.
    pub span: Option<Span>,
}

impl OptionType {
    pub const ALL: [OptionType; 6] = [Self::Bool, Self::Int, Self::Float, Self::Text, Self::List, Self::Table];

    pub fn name(self) -> &'static str {
        ["bool", "int", "float", "string", "list", "table"][self as usize]
    }

    pub fn wanted(self) -> &'static str {
        [
            "`true` or `false`",
            "an integer",
            "a number",
            "text",
            "a list such as `[1, 2]`",
            "a table such as `[1 => 2, 3 => 4]`",
        ][self as usize]
    }

    pub fn admits(self, value: &Value) -> bool {
        matches!(
            (self, value),
            (Self::Bool, Value::Bool(_))
                | (Self::Int, Value::Int(_))
                | (Self::Float, Value::Float(_))
                | (Self::Text, Value::Text(_))
                | (Self::List, Value::List(_))
                | (Self::Table, Value::Table(_))
        ) || self == Self::Table && value.as_list().is_some_and(<[_]>::is_empty)
    }
}
