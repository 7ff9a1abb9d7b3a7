//! Options: what rule files declare, and the values that a run gives them.

use super::{Program, Span, Value};
use crate::text;

/// The option that every rule set has, at index zero. It allows the float freedoms.
pub const FAST_MATH: &str = "fast_math";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionType {
    Bool,
    Int,
    Float,
    Text,
}

pub struct OptionDeclaration {
    pub name: String,
    pub doc: String,
    pub ty: OptionType,
    pub default: Value,
    /// `None` for `fast_math`.
    pub span: Option<Span>,
}

impl OptionType {
    pub const ALL: [OptionType; 4] = [OptionType::Bool, OptionType::Int, OptionType::Float, OptionType::Text];

    pub fn name(self) -> &'static str {
        ["bool", "int", "float", "string"][self as usize]
    }

    pub fn admits(self, value: &Value) -> bool {
        matches!(
            (self, value),
            (Self::Bool, Value::Bool(_))
                | (Self::Int, Value::Int(_))
                | (Self::Float, Value::Float(_))
                | (Self::Text, Value::Text(_))
        )
    }

    fn parse(self, text: &str) -> Option<Value> {
        Some(match self {
            OptionType::Bool => Value::Bool(text.parse().ok()?),
            OptionType::Int => Value::Int(match text.strip_prefix("0x") {
                Some(hex) => u64::from_str_radix(hex, 16).ok()?.into(),
                None => text.parse().ok().filter(|value: &i128| value.unsigned_abs() <= u64::MAX.into())?,
            }),
            OptionType::Float => Value::Float(text.parse().ok()?),
            OptionType::Text => Value::Text(text.into()),
        })
    }
}

/// A value for each of a program's options.
#[derive(Clone)]
pub struct Options(pub Vec<Value>);

impl Options {
    pub fn defaults(program: &Program) -> Options {
        Options(program.options.iter().map(|option| option.default.clone()).collect())
    }

    pub fn fast_math(&self) -> bool {
        matches!(self.0[0], Value::Bool(true))
    }

    /// Sets every option of that name; several files may each declare one.
    pub fn set(&mut self, program: &Program, name: &str, text: &str) -> Result<(), String> {
        let mut declared = program.options.iter().zip(&mut self.0).filter(|(option, _)| option.name == name).peekable();
        if declared.peek().is_none() {
            let names = || program.options.iter().map(|option| option.name.as_str());
            let help = text::did_you_mean(name, names())
                .unwrap_or(format!("they have {}", names().collect::<Vec<_>>().join(", ")));
            return Err(format!("the rules have no option `{name}`; {help}"));
        }
        for (option, value) in declared {
            let wanted = ["`true` or `false`", "an integer", "a number", "text"][option.ty as usize];
            *value =
                option.ty.parse(text).ok_or_else(|| format!("the option `{name}` takes {wanted}, not `{text}`"))?;
        }
        Ok(())
    }
}
