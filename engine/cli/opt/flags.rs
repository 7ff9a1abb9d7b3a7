//! The flags of `spirv-opt`, as `flags.txt` maps them to rules and options.

use std::ffi::OsString;
use std::path::Path;

use miette::{Result, bail, miette};

use crate::files::{self, reason};
use crate::text;

const TABLE: &str = include_str!("flags.txt");
const MAX_FILE_BYTES: usize = 1 << 20;

/// What a command line asks for.
#[derive(Default)]
pub struct Plan {
    pub runs: Vec<Run>,
    pub validator_flags: Vec<String>,
    /// Those that take no run, each with what becomes of it.
    pub remarks: Vec<String>,
    /// The words that are no flags of the table.
    pub rest: Vec<OsString>,
}

pub struct Run {
    pub flags: Vec<String>,
    pub rules: &'static str,
    settings: Vec<(String, String)>,
}

/// Each flag as the table spells it, or else the rules that have a row of their own, with the rest of the row.
fn rows() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = TABLE.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "));
    rows.flat_map(|(flags, meaning)| flags.split(' ').map(move |flag| (flag, meaning)))
}

/// One command line for each flag.
pub fn all() -> impl Iterator<Item = Vec<OsString>> {
    let words =
        |flag: &str| flag.strip_suffix(':').map_or(vec![flag.into()], |name| vec![name.into(), "ID:VALUE".into()]);
    rows().filter(|(flag, _)| flag.starts_with('-')).map(move |(flag, _)| words(flag))
}

fn settings(text: &str, value: &str) -> impl Iterator<Item = (String, String)> {
    text.split(' ').filter_map(|it| it.split_once('=')).map(move |(name, own)| (name.into(), own.replace("{}", value)))
}

impl Run {
    pub fn settings(&self) -> Vec<(String, String)> {
        let usual = rows().filter(|&(rules, _)| rules == self.rules).flat_map(|(_, text)| settings(text, ""));
        let usual = usual.filter(|(name, _)| self.settings.iter().all(|(own, _)| own != name));
        self.settings.iter().cloned().chain(usual).collect()
    }
}

impl Plan {
    pub fn of(words: impl IntoIterator<Item = OsString>) -> Result<Plan> {
        let mut plan = Plan::default();
        plan.read(&mut words.into_iter(), None)?;
        Ok(plan)
    }

    fn read(&mut self, words: &mut dyn Iterator<Item = OsString>, file: Option<&str>) -> Result<()> {
        while let Some(word) = words.next() {
            let text = word.to_str().unwrap_or_default();
            let (name, value) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
            let row = rows()
                .find(|&(flag, _)| name.starts_with('-') && (flag == text || flag.strip_suffix(':') == Some(name)));
            match (row, value, file) {
                (Some((flag, meaning)), ..) if flag.ends_with(':') => {
                    let pairs = value.map(OsString::from).or_else(|| words.next());
                    let pairs = pairs.ok_or_else(|| miette!("`{name}` needs a list of ID:VALUE pairs"))?;
                    self.add(name, meaning, &table(name, &pairs.to_string_lossy())?);
                }
                (Some((flag, meaning)), ..) => self.add(flag, meaning, ""),
                (None, Some(path), None) if name == "-Oconfig" => {
                    self.read(&mut config(path)?.into_iter(), Some(path))?
                }
                (None, _, Some(file)) if name == "-Oconfig" || !name.starts_with('-') => {
                    bail!("`{file}` may have only the flags of passes, and `{text}` is none")
                }
                _ => self.rest.push(word),
            }
        }
        Ok(())
    }

    fn add(&mut self, flag: &str, meaning: &'static str, value: &str) {
        match meaning.split_once(' ').unwrap_or((meaning, "")) {
            ("always", why) => self.remarks.push(format!("{flag}: nothing, since {why}")),
            ("validator", _) => {
                self.validator_flags.push(flag.into());
                self.remarks.push(format!("{flag}: goes to spirv-val under --validate-after-all"));
            }
            (rules, text) => {
                let new = Vec::from_iter(settings(text, value));
                // Options that only add to one another's work may share a run.
                let adds = |all: &[(String, String)]| all.iter().all(|(_, value)| value == "true");
                if !self.runs.last().is_some_and(|last| last.rules == rules && adds(&last.settings) && adds(&new)) {
                    self.runs.push(Run { flags: Vec::new(), rules, settings: Vec::new() });
                }
                let Some(run) = self.runs.last_mut() else { return };
                run.flags.push(flag.into());
                run.settings.retain(|it| !new.contains(it));
                run.settings.extend(new);
            }
        }
    }
}

/// `1:true 2:0.5` becomes `[1=>true,2=>0.5]`.
fn table(flag: &str, pairs: &str) -> Result<String> {
    let entry = |pair: &str| {
        let (key, value) =
            pair.split_once(':').ok_or_else(|| miette!("`{flag}` takes ID:VALUE pairs, not `{pair}`"))?;
        Ok(format!("{key}=>{value}"))
    };
    Ok(format!("[{}]", pairs.split_whitespace().map(entry).collect::<Result<Vec<_>>>()?.join(",")))
}

/// The words of a file, without its comments. Quotes keep spaces within a word.
fn config(path: &str) -> Result<Vec<OsString>> {
    let bytes =
        files::read(Path::new(path), MAX_FILE_BYTES).map_err(|it| miette!("can't read `{path}`: {}", reason(&it)))?;
    // A backslash is part of a path, and no escape.
    let words = shlex::split(&text::decode(&bytes).replace('\r', "").replace('\\', "\\\\"));
    Ok(words
        .ok_or_else(|| miette!("`{path}` has a quote that is never closed"))?
        .into_iter()
        .map(OsString::from)
        .collect())
}
