//! The record of a variant, as JSON. It holds the text of its rules, so it outlives changes to their files.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use miette::Diagnostic;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use thiserror::Error;

use super::layout::TwoLevels;
use crate::analysis::Db;
use crate::drivers::{Selection, Tally};
use crate::language::{Origin, Source};
use crate::spirv::{Id, Module};

const FORMAT: u64 = 1;
/// In revision 0, only images and samplers were made again when a block was cut. Such a log still replays that way.
const REVISION: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Log {
    format: u64,
    #[serde(default)]
    revision: u64,
    /// The hash of the input, as a little-endian binary.
    pub input: String,
    /// A log that someone has edited may lack it.
    pub result: Option<Outcome>,
    pub seed: u64,
    pub target_env: Option<String>,
    /// Options and their values, as for `--set`.
    pub settings: Vec<(String, String)>,
    pub steps: Vec<Step>,
    files: Vec<File>,
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub steps: usize,
    pub hash: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// Stays the same when other steps are left out.
    #[serde(rename = "step")]
    pub number: u32,
    pub rule: String,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub variant: usize,
    pub at: Place,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ids: Vec<Id>,
    /// For types and constants, which a step makes only if no earlier one has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared_ids: Vec<Id>,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

/// An instruction, by a name that other steps don't change.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Place {
    Result(Id),
    /// One with no result: the step that made it, and how many such that made before. The input is step zero.
    Made(u32, u32),
}

/// Rules, or a donor's function.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    name: String,
    kind: Kind,
    /// Other files, by index.
    uses: Vec<usize>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    text: String,
    /// A binary, in hexadecimal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    module: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Rules,
    Backwards,
    Declarations,
    Donor,
}

#[derive(Debug, Error, Diagnostic)]
pub enum LogError {
    #[error("{0}")]
    Syntax(#[from] serde_json::Error),
    #[error("it is no log of `rewrite fuzz`, since it has no `format`")]
    Foreign,
    #[error("it has format {0}, and this version of `rewrite` knows only format {FORMAT}")]
    Format(u64),
    #[error("it has revision {0}, and this version of `rewrite` knows none later than {REVISION}")]
    Revision(u64),
    #[error("step {0} is out of order: the numbers must grow from 1")]
    Order(u32),
    #[error("step {0} has the id {1}, which is not fresh or is past SPIR-V's limit")]
    Id(u32, Id),
    #[error("its file `{0}` uses one that it lacks, or holds a damaged module")]
    File(String),
}

pub fn hash(binary: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(binary)))
}

impl Log {
    /// `input` and `output` are hashes.
    pub fn new(selection: &Selection, variant: &Variant, seed: u64, [input, output]: [String; 2]) -> Log {
        let (program, steps) = (selection.program, variant.steps.clone());
        let kept = Vec::from_iter(program.with_used(variant.sources.iter().copied()));
        let is_declared = |name: &str| {
            let mut options = program.options.iter().filter(|option| option.name == name);
            options.any(|option| option.span.is_none_or(|span| kept.contains(&span.file)))
        };
        let file = |&index: &usize| {
            let source = &program.sources[index];
            let kind = match source.origin {
                Origin::Donor => Kind::Donor,
                Origin::Reversed => Kind::Backwards,
                Origin::Written if variant.sources.contains(&index) => Kind::Rules,
                Origin::Written => Kind::Declarations,
            };
            let uses = source.uses.iter().map(|used| kept.partition_point(|it| it < used)).collect();
            let (text, module) = (source.text.to_string(), source.module.as_ref().map(hex::encode));
            File { name: source.name.clone(), kind, uses, text, module }
        };
        Log {
            format: FORMAT,
            revision: if variant.db.module.has_image_handles_only { 0 } else { REVISION },
            input,
            result: Some(Outcome { steps: steps.len(), hash: output }),
            seed,
            target_env: variant.db.environment.map(|it| it.name.into()),
            settings: selection.options.settings.iter().filter(|it| is_declared(&it.0)).cloned().collect(),
            steps,
            files: kept.iter().map(file).collect(),
        }
    }

    pub fn parse(text: &str) -> Result<Log, LogError> {
        #[derive(Deserialize)]
        struct Head {
            format: Option<u64>,
        }
        match serde_json::from_str::<Head>(text)?.format.ok_or(LogError::Foreign)? {
            FORMAT => {}
            other => return Err(LogError::Format(other)),
        }
        let (log, mut last): (Log, _) = (serde_json::from_str(text)?, 0);
        if log.revision > REVISION {
            return Err(LogError::Revision(log.revision));
        }
        let late = log.steps.iter().find(|step| step.number <= std::mem::replace(&mut last, step.number));
        late.map(|step| step.number).map_or(Ok(log), |number| Err(LogError::Order(number)))
    }

    /// Makes the input ready for the steps, whose ids must be free in it and differ from one another.
    pub fn prepare(&self, input: &mut Module) -> Result<(), LogError> {
        let mut seen = FxHashSet::default();
        for step in &self.steps {
            for &id in step.ids.iter().chain(&step.shared_ids) {
                if !input.is_free(id) || !seen.insert(id) {
                    return Err(LogError::Id(step.number, id));
                }
                input.reserve(id);
            }
        }
        input.has_image_handles_only = self.revision == 0;
        Ok(())
    }

    pub fn sources(&self) -> Result<Vec<Source>, LogError> {
        let source = |file: &File| {
            let damaged = || LogError::File(file.name.clone());
            let module = file.module.as_ref().map(hex::decode).transpose().map_err(|_| damaged())?;
            let origin = match file.kind {
                Kind::Donor => Origin::Donor,
                Kind::Backwards => Origin::Reversed,
                Kind::Rules | Kind::Declarations => Origin::Written,
            };
            file.uses.iter().all(|&used| used < self.files.len()).then_some(()).ok_or_else(damaged)?;
            let (uses, is_asked_for) = (file.uses.clone(), matches!(file.kind, Kind::Rules | Kind::Backwards));
            Ok(Source {
                uses,
                is_asked_for,
                origin,
                module: module.map(Into::into),
                ..Source::new(&file.name, &file.text)
            })
        };
        self.files.iter().map(source).collect()
    }

    /// With a line for each step, so that an editor can leave some out.
    pub fn to_json(&self) -> Vec<u8> {
        let mut json = Vec::new();
        let mut serializer = serde_json::Serializer::with_formatter(&mut json, TwoLevels::default());
        self.serialize(&mut serializer).expect("a log is plain data");
        json.push(b'\n');
        json
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Place::Result(id) => write!(formatter, "%{id}"),
            Place::Made(step, index) => write!(formatter, "@{step}.{index}"),
        }
    }
}

impl FromStr for Place {
    type Err = String;

    fn from_str(text: &str) -> Result<Place, String> {
        let result = || Some(Place::Result(Id(text.strip_prefix('%')?.parse().ok()?)));
        let made = || {
            let (step, index) = text.strip_prefix('@')?.split_once('.')?;
            Some(Place::Made(step.parse().ok()?, index.parse().ok()?))
        };
        result().or_else(made).ok_or_else(|| format!("{text:?} is no place such as \"%12\" or \"@3.0\""))
    }
}

impl From<Place> for String {
    fn from(place: Place) -> String {
        place.to_string()
    }
}

impl TryFrom<String> for Place {
    type Error = String;

    fn try_from(text: String) -> Result<Place, String> {
        text.parse()
    }
}

pub struct Variant {
    pub db: Db,
    /// Those that were carried out, with the ids that they took.
    pub steps: Vec<Step>,
    /// The files of their rules, and their donors.
    pub sources: BTreeSet<usize>,
    pub tally: Tally,
}
