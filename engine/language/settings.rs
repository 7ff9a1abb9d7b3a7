//! The values of the options for one run.

use super::options::OptionType;
use super::{Located, Problem, Program, Source, Value, check, parse};
use crate::text;

impl OptionType {
    pub fn parse(self, text: &str) -> Option<Value> {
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

/// The value of an option as `--set` would take it.
pub fn spell(value: &Value) -> String {
    let item = |it: &Value| if let Value::Text(text) = it { format!("{text:?}") } else { spell(it) };
    let joined = |items: &[Value], separator| Vec::from_iter(items.iter().map(item)).join(separator);
    match value {
        Value::Bool(truth) => truth.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Text(text) => text.to_string(),
        Value::List(items) => format!("[{}]", joined(items, ", ")),
        Value::Table(entries) => {
            format!(
                "[{}]",
                Vec::from_iter(entries.iter().filter_map(|it| Some(joined(it.as_list()?, " => ")))).join(", ")
            )
        }
        Value::Word(meanings) => meanings[0].name.into(),
        Value::Enumerant(kind, number, _) => kind.spell(*number).unwrap_or_default(),
        Value::Op(op) => op.to_string(),
        Value::Type(ty) => ty.to_string(),
        _ => String::new(),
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

    /// From the settings of a command line, in order.
    pub fn set_all(&mut self, program: &Program, settings: &[(String, String)]) -> Result<(), String> {
        settings.iter().try_for_each(|(name, value)| self.set(program, name, value))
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
    pub fn assign(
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
            let spelled = if value.as_list().is_some() { text.into() } else { spell(value) };
            self.settings.retain(|setting| setting.0 != name);
            self.settings.push((name.into(), spelled));
        }
        Ok(())
    }
}
