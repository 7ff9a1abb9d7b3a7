//! Options: what rule files declare, and the values that a run gives them.

use serde::{Deserialize, Serialize};

use super::{Located, Problem, Program, Source, Span, Value, check, parse};
use crate::text;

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

    fn wanted(self) -> &'static str {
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

    fn parse(self, text: &str) -> Option<Value> {
        Some(match self {
            OptionType::Bool => Value::Bool(text.parse().ok()?),
            OptionType::Int => Value::Int(match text.strip_prefix("0x") {
                Some(hex) => u64::from_str_radix(hex, 16).ok()?.into(),
                None => text.parse().ok().filter(|value: &i128| value.unsigned_abs() <= u64::MAX.into())?,
            }),
            OptionType::Float => Value::Float(text.parse().ok()?),
            OptionType::Text => Value::Text(text.into()),
            OptionType::List | OptionType::Table => {
                check::literal(&parse::expression(text).ok()?).ok().filter(|it| self.admits(it))?
            }
        })
    }
}

#[derive(Clone)]
pub struct Options {
    /// One for each of a program's options.
    pub values: Vec<Value>,
    /// What has been set, as `--set` would say it.
    pub settings: Vec<(String, String)>,
}

impl Options {
    pub fn defaults(program: &Program) -> Options {
        Options { values: program.options.iter().map(|option| option.default.clone()).collect(), settings: Vec::new() }
    }

    pub fn fast_math(&self) -> bool {
        matches!(self.values[0], Value::Bool(true))
    }

    /// From the text of a command line.
    pub fn set(&mut self, program: &Program, name: &str, text: &str) -> Result<(), String> {
        self.assign(program, name, text, |ty| ty.parse(text))
    }

    /// From a file of `name = value` entries.
    pub fn read(&mut self, program: &Program, source: Source) -> Result<(), Box<Located>> {
        let outcome = parse::settings(&source.text).and_then(|settings| {
            settings.iter().try_for_each(|(name, term)| {
                let (value, text) = (check::literal(term)?, &source.text[term.span.start..term.span.end]);
                let assigned = self.assign(program, &name.text, text, |ty| ty.admits(&value).then(|| value.clone()));
                assigned.map_err(|why| Problem::new(name.span.to(term.span), why))
            })
        });
        outcome.map_err(|problem| problem.locate(&[source]).into())
    }

    /// Sets every option of that name; several files may each declare one.
    fn assign(
        &mut self,
        program: &Program,
        name: &str,
        text: &str,
        read: impl Fn(OptionType) -> Option<Value>,
    ) -> Result<(), String> {
        let mut declared =
            program.options.iter().zip(&mut self.values).filter(|(option, _)| option.name == name).peekable();
        if declared.peek().is_none() {
            let names = || program.options.iter().map(|option| option.name.as_str());
            let help = text::did_you_mean(name, names())
                .unwrap_or(format!("they have {}", names().collect::<Vec<_>>().join(", ")));
            return Err(format!("the rules have no option `{name}`; {help}"));
        }
        for (option, value) in declared {
            *value = read(option.ty)
                .ok_or_else(|| format!("the option `{name}` takes {}, not `{text}`", option.ty.wanted()))?;
            let spelled = match value {
                Value::Int(number) => number.to_string(),
                Value::Float(number) => number.to_string(),
                Value::Text(text) => text.to_string(),
                _ => text.into(),
            };
            self.settings.retain(|setting| setting.0 != name);
            self.settings.push((name.into(), spelled));
        }
        Ok(())
    }
}
