//! `rewrite fuzz`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use miette::{Report, Result, bail, miette};
use serde_json::{Value, json};

use super::arguments::{Common, Fuzz};
use super::command::{Test, Verdict};
use super::console::{self, Console};
use super::inputs::{self, Stored};
use super::outputs::{self, Outputs};
use super::{Status, guarded, in_parallel, rules};
use crate::analysis::Db;
use crate::drivers::fuzz::log::{Log, hash};
use crate::drivers::fuzz::{Ending, Limits, donors, fuzz};
use crate::drivers::{Selection, Tally};
use crate::files;
use crate::language::{Purpose, Source};
use crate::spirv::binary;
use crate::text::counted;

/// A campaign goes through its variants in batches, so that its memory doesn't grow with its length.
const BATCH: usize = 4096;

/// An input, and where its variants go.
struct Subject {
    name: String,
    stored: Stored,
    hash: String,
    /// For a campaign, the path without the seed and the extension.
    output: PathBuf,
}

struct Made {
    output: Option<PathBuf>,
    ending: Ending,
    timed_out: bool,
    tally: Tally,
}

#[derive(Default)]
struct Totals {
    variants: usize,
    /// Only with a test command.
    interesting: Vec<String>,
    timed_out: usize,
    stuck: usize,
    grown: usize,
    errors: Vec<Value>,
    tally: Tally,
}

pub fn run(arguments: &Fuzz, common: &Common, console: &Console) -> Result<Status> {
    let mut sources = rules::mutation_sources(&arguments.rules)?;
    sources.extend(lent(&arguments.donors, console)?);
    let program = rules::compile_sources(sources, Purpose::Fuzzing)?;
    rules::warn(&program, console);
    let selection = rules::select(&program, common)?;
    if selection.mutations().next().is_none() {
        bail!("these rules have no `mutate` rule, and no `simplify` rule that can run backwards");
    }
    let (mut totals, seeds) = (Totals::default(), arguments.seeds.clone().map_or(common.seed..=common.seed, |it| it.0));
    let subjects = subjects(arguments, common, console, &mut totals)?;
    let progress =
        console.progress((seeds.end() - seeds.start()).saturating_add(1).saturating_mul(subjects.len() as u64));
    let mut jobs = seeds.flat_map(|seed| subjects.iter().map(move |subject| (subject, seed))).peekable();
    while !subjects.is_empty() && jobs.peek().is_some() {
        let batch: Vec<_> = jobs.by_ref().take(BATCH).collect();
        let outcomes = in_parallel(&batch, common.jobs, &progress, |&(subject, seed)| {
            let made = guarded(|| make(subject, seed, &selection, arguments));
            made.map_err(|error| error.wrap_err(format!("can't make a variant of `{}` with seed {seed}", subject.name)))
        })?;
        let errors = totals.errors.len();
        for outcome in outcomes {
            match outcome {
                Ok(made) => totals.add(&made, !arguments.command.is_empty()),
                Err(error) => progress.suspend(|| totals.fail(&error, console)),
            }
        }
        if totals.errors.len() - errors == batch.len() {
            break;
        }
    }
    progress.finish_and_clear();
    totals.report(&selection, arguments, console);
    Ok(if totals.errors.is_empty() { Status::Done } else { Status::Failed })
}

fn lent(paths: &[PathBuf], console: &Console) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for path in if paths.is_empty() { Vec::new() } else { inputs::find_all(paths, console)? } {
        match inputs::read_module(&path, None) {
            Ok(input) => sources.extend(donors::functions(&inputs::display(&path), &input.module)),
            Err(error) => console.remark_on(error.wrap_err("a donor is left out").as_ref()),
        }
    }
    if sources.is_empty() && !paths.is_empty() {
        console.remark("the donors have no function that computes with its parameters alone, so none is lent");
    }
    Ok(sources)
}

/// In a campaign, inputs with the same stem keep their folders and their extensions.
fn subjects(arguments: &Fuzz, common: &Common, console: &Console, totals: &mut Totals) -> Result<Vec<Subject>> {
    let files = inputs::find(&arguments.inputs, Some(&arguments.output), console)?;
    if arguments.seeds.is_none() && (files != arguments.inputs[..1] || arguments.output.is_dir()) {
        bail!(help = "`--seeds 0..1` makes one of each", "without `--seeds`, one input gives one file");
    }
    let mut stems = BTreeMap::<_, usize>::new();
    files.iter().for_each(|file| *stems.entry(file.file_stem()).or_default() += 1);
    let output = |file: &Path| match (&arguments.seeds, file.file_stem()) {
        (None, _) => Ok(arguments.output.clone()),
        (_, Some(stem)) if stems[&Some(stem)] == 1 => Ok(arguments.output.join(stem)),
        _ => Outputs::new(&arguments.inputs, Some(&arguments.output), false).map(|outputs| outputs.path_for(file)),
    };
    let mut subjects = Vec::new();
    for file in &files {
        match inputs::read_module(file, common.target_env) {
            Ok(input) => {
                let (name, hash) = (inputs::display(file), hash(&binary::to_bytes(&input.module)));
                subjects.push(Subject { name, stored: input.stored, hash, output: output(file)? });
            }
            Err(error) => totals.fail(&error, console),
        }
    }
    Ok(subjects)
}

fn make(subject: &Subject, seed: u64, selection: &Selection, arguments: &Fuzz) -> Result<Made> {
    let db = Db::new(subject.stored.load()?, subject.stored.environment);
    let (variant, ending) = fuzz(selection, db, seed, Limits { steps: arguments.steps, growth: arguments.max_growth })?;
    let binary = binary::to_bytes(&variant.db.module);
    let path = match arguments.seeds {
        Some(_) => subject.output.with_added_extension(format!("{seed}.spv")),
        None => subject.output.clone(),
    };
    let verdict = match &arguments.command[..] {
        [] => Verdict::Interesting,
        words => Test { words, limit: arguments.timeout }.run(path.file_name().unwrap_or_default(), &binary)?,
    };
    if verdict == Verdict::Interesting {
        let log = Log::new(selection, &variant, seed, [subject.hash.clone(), hash(&binary)]);
        let folder = path.parent().filter(|_| arguments.seeds.is_some());
        folder
            .map_or(Ok(()), std::fs::create_dir_all)
            .map_err(|error| miette!("can't make its folder: {}", files::reason(&error)))?;
        outputs::write_variant(&path, &variant.db.module, &log, arguments.log.as_deref())?;
    }
    let output = (verdict == Verdict::Interesting).then_some(path);
    Ok(Made { output, ending, timed_out: verdict == Verdict::TimedOut, tally: variant.tally })
}

impl Totals {
    fn add(&mut self, made: &Made, is_tested: bool) {
        self.variants += 1;
        self.interesting.extend(made.output.iter().filter(|_| is_tested).map(|path| path.display().to_string()));
        self.timed_out += usize::from(made.timed_out);
        self.stuck += usize::from(made.ending == Ending::NothingApplies);
        self.grown += usize::from(made.ending == Ending::Grown);
        self.tally.add(&made.tally);
    }

    fn fail(&mut self, error: &Report, console: &Console) {
        console.report(error.as_ref());
        self.errors.push(console::to_json(error.as_ref()));
    }

    fn report(&self, selection: &Selection, arguments: &Fuzz, console: &Console) {
        let (steps, rules) = (self.tally.fired.values().sum::<u64>(), &selection.program.rules);
        if console.is_json {
            let fired: BTreeMap<_, _> =
                self.tally.fired.iter().map(|(&rule, count)| (&rules[rule].name, count)).collect();
            let report = json!({
                "variants": self.variants, "steps": steps, "fired": fired, "interesting": self.interesting,
                "timed_out": self.timed_out, "nothing_applied": self.stuck, "reached_max_growth": self.grown,
                "errors": self.errors,
            });
            let tell = if files::is_standard(&arguments.output) { Console::aside } else { Console::answer };
            return tell(console, &format!("{report:#}"));
        }
        self.interesting.iter().for_each(|path| console.answer(path));
        let (variants, used) = (counted(self.variants, "variant"), counted(self.tally.fired.len(), "rule"));
        let mut lines = vec![format!("{variants}: {} of {used}", counted(steps as usize, "step"))];
        lines.extend((!arguments.command.is_empty()).then(|| format!("  {} interesting", self.interesting.len())));
        let notes = [
            (self.timed_out, "not kept, since the command passed --timeout"),
            (self.stuck, "ended early, since no rule applied"),
            (self.grown, "ended early, at --max-growth"),
        ];
        lines.extend(notes.iter().filter(|it| it.0 > 0).map(|(count, why)| format!("  {count} {why}")));
        if self.variants > 0 {
            console.remark(&lines.join("\n"));
        }
    }
}
