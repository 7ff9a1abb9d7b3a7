//! Running the `test` items of rule files.

mod expectation;
mod fragment;
mod listing;
mod term;
mod variants;

use similar::TextDiff;

use super::apply::{Applied, apply};
use super::fuzz::donors;
use super::{Failure, Selection};
use crate::analysis::Db;
use crate::execution::{Matcher, Scratch};
use crate::language::program::{Expected, Subject, Test};
use crate::language::settings::Options;
use crate::language::{Located, Problem, Program, RuleId, Severity};
use crate::spirv::names::Names;
use crate::spirv::{FunctionId, Module};

/// A test of `mutate` rules passes if one of this many seeds gives what it expects.
const SEEDS: u64 = 64;

pub struct Outcome {
    pub failure: Option<Located>,
    /// The rules that fired or reported.
    pub fired: Vec<RuleId>,
    /// For a test of a module: that module, completed.
    pub input: Option<String>,
    /// For a test that fails: what it would have to expect in order to pass, if that can be written.
    pub actual: Option<String>,
}

/// A module that a test has built, with the function that stands for its term or the names that its text has.
struct Sample {
    module: Module,
    function: Option<FunctionId>,
    names: Names,
}

/// Makes donors of the modules that `same_results` tests vary.
pub fn add_donors(program: &mut Program) {
    let lent = |test: &Test| match (&test.subject, &test.expected) {
        (Subject::Module(span), Expected::SameResults) => {
            let (sample, _) = fragment::build(program, *span, test.environment).ok()?;
            Some(donors::functions(&format!("test {}", test.name), &sample.module))
        }
        _ => None,
    };
    let donors: Vec<_> = program.tests.iter().filter_map(lent).flatten().collect();
    program.sources.extend(donors);
}

/// A test runs the rules of its file and of the files that this uses, or all rules if those have none.
pub fn run(program: &Program, options: &Options, test: &Test) -> Outcome {
    let mut options = options.clone();
    test.settings.iter().for_each(|(index, value)| options.values[index.0] = value.clone());
    let is_near = |rule: RuleId| program.is_in_sight(test.span.file, program.rules[rule].span.file);
    let has_own = program.rule_ids().any(is_near);
    let mut selection = Selection::of(program, options, |rule| is_near(rule) || !has_own);
    selection.tells_undecided = |severity| severity == Severity::Invalid;
    // A test's module is too small to pay for its constants.
    selection.simplifying.iter_mut().for_each(|index| index.costs.max_growth = None);
    let mut outcome = Outcome { failure: None, fired: Vec::new(), input: None, actual: None };
    outcome.failure = judge(&selection, test, &mut outcome).err().map(|problem| problem.locate(&program.sources));
    outcome
}

fn judge(selection: &Selection, test: &Test, outcome: &mut Outcome) -> Result<(), Problem> {
    let program = selection.program;
    let input = match &test.subject {
        Subject::Term(example) => term::build(selection, test, example, None)?,
        Subject::Module(span) => {
            let (sample, text) = fragment::build(program, *span, test.environment)?;
            outcome.input = Some(text);
            sample
        }
    };
    let expected = match &test.expected {
        Expected::Term(example) => Some(term::build(selection, test, example, Some(&input))?),
        Expected::Module(span) => Some(fragment::build(program, *span, test.environment)?.0),
        Expected::SameResults => {
            let db = || Db::new(input.module.clone(), test.environment);
            return variants::agree(selection, db, &mut outcome.fired).map_err(|why| failed(test, why));
        }
        _ => None,
    };
    let is_random = selection.mutations().next().is_some() && expected.is_some();
    let mut first_failure = None;
    for seed in 0..if is_random { SEEDS } else { 1 } {
        let applied = apply(selection, Db::new(input.module.clone(), test.environment), seed, false);
        let mut applied = applied.map_err(|failure: Failure| failed(test, failure.to_string()))?;
        match (applied.refusal.take().map(|it| it.to_string()), &test.expected) {
            (Some(refusal), Expected::Report(Severity::Error, text)) if refusal.contains(text) => return Ok(()),
            (Some(refusal), _) => return Err(failed(test, refusal)),
            _ => {}
        }
        outcome.fired.extend(applied.tally.fired.keys().copied().chain(applied.findings.iter().map(|it| it.rule)));
        match complaint(selection, test, &input, expected.as_ref(), &applied) {
            Some(_) if first_failure.is_some() => {}
            Some(complaint) => {
                (first_failure, outcome.actual) = (Some(complaint), expectation::of(program, test, &input, &applied))
            }
            None => return Ok(()),
        }
    }
    Err(failed(test, first_failure.unwrap_or_default()))
}

fn failed(test: &Test, why: String) -> Problem {
    let name = if test.name.is_empty() { String::new() } else { format!(" `{}`", test.name) };
    Problem::new(test.expected_span, format!("the test{name} failed")).label("expected").help(why)
}

/// `None` if the result is as expected.
fn complaint(
    selection: &Selection,
    test: &Test,
    input: &Sample,
    expected: Option<&Sample>,
    applied: &Applied,
) -> Option<String> {
    let program = selection.program;
    let refusals = applied.tally.omissions.iter().filter(|it| it.is_error(program, false));
    let reports: Vec<String> = (applied.findings.iter())
        .map(|it| format!("{} {}: {}", it.severity.word(), program.rules[it.rule].name, it.message))
        .chain(refusals.map(|it| format!("error {}", it.message(program))))
        .collect();
    let reported = || {
        Some(if reports.is_empty() {
            "nothing is reported".into()
        } else {
            format!("it reports\n{}", reports.join("\n"))
        })
    };
    if let Expected::Report(severity, text) = &test.expected {
        let is_expected = |report: &String| report.starts_with(severity.word()) && report.contains(text);
        return if !reports.is_empty() && reports.iter().all(is_expected) { None } else { reported() };
    }
    if !reports.is_empty() {
        return reported();
    }
    if let Expected::Records(code) = &test.expected {
        let wanted = Matcher::new(selection.context(&applied.db), &mut Scratch::default()).records(code);
        let wanted = wanted.map_or_else(|| "a record with no value".into(), |all| expectation::of_records(&all));
        return differences(&(wanted + "\n"), &(expectation::of_records(&applied.tally.records) + "\n"));
    }
    let (expected, module) = (expected.unwrap_or(input), &applied.db.module);
    let [wanted, found] = match expected.function.zip(input.function) {
        Some((wanted, found)) => term::show([(&expected.module, wanted), (module, found)]),
        None => listing::align(expected, module),
    };
    let fired: Vec<&str> = applied.tally.fired.keys().map(|&rule| program.rules[rule].name.as_str()).collect();
    if wanted == found && (fired.is_empty() || !matches!(test.expected, Expected::Unchanged)) {
        return None;
    }
    let mut lines = vec![if fired.is_empty() { "no rule fired".into() } else { format!("after {}", fired.join(", ")) }];
    let skips = applied.tally.skipped.keys();
    lines.extend(skips.map(|&(rule, skip)| format!("`{}` left a match alone: {skip}", program.rules[rule].name)));
    let diff = differences(&wanted, &found).unwrap_or_default();
    lines.extend(diff.lines().filter(|line| input.function.is_none() || !line.starts_with("@@")).map(String::from));
    Some(lines.join("\n"))
}

fn differences(wanted: &str, found: &str) -> Option<String> {
    (wanted != found)
        .then(|| TextDiff::from_lines(wanted, found).unified_diff().header("expected", "actual").to_string())
}
