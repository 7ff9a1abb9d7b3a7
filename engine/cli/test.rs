//! `rewrite test`.

use miette::{Result, bail};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::arguments::{self, Common};
use super::console::{self, Console};
use super::outputs::{self, Old};
use super::{Status, guarded, in_parallel, list, rules};
use crate::drivers::prove::judge;
use crate::drivers::test::{self, Outcome};
use crate::language::program::{Expected, Rule, Test};
use crate::language::{Located, Program, Purpose, RuleKind, bundled};
use crate::proving::Bounds;
use crate::text::{self, counted};

pub fn run(arguments: &arguments::Test, common: &Common, console: &Console) -> Result<Status> {
    let mut program = rules::compile(&arguments.rules, Purpose::Testing, console)?;
    test::add_donors(&mut program);
    let (options, mut chosen) = (rules::options(&program, common)?, rules::named(&program, common)?);
    chosen.retain(|rule| program.sources[rule.span.file].is_asked_for);
    let outcomes = in_parallel(&program.tests, common.jobs, &console.progress(program.tests.len() as u64), |test| {
        guarded(|| Ok(test::run(&program, &options, test)))
    })?;
    let outcomes: Vec<Outcome> = outcomes.into_iter().collect::<Result<_>>()?;
    if arguments.update && update(&program, &outcomes, console)? {
        // What has been written is judged like any other test.
        return run(&arguments::Test { rules: arguments.rules.clone(), update: false }, common, console);
    }

    let sampled: Vec<&Rule> = chosen.iter().copied().filter(|rule| rule.kind == RuleKind::Simplify).collect();
    let verdicts = in_parallel(&sampled, common.jobs, &console.progress(sampled.len() as u64), |rule| {
        guarded(|| Ok(judge(&program, &options, rule, None, Bounds::ALL)))
    })?;
    let verdicts: Vec<_> = verdicts.into_iter().collect::<Result<_>>()?;
    let refutations = verdicts.iter().filter_map(|verdict| verdict.refutation.clone());
    let wrong: Vec<Located> = refutations.map(|problem| problem.locate(&program.sources)).collect();
    let unsampled = sampled.iter().zip(&verdicts).filter(|it| it.1.widths.is_empty() && it.1.refutation.is_none());
    let unsampled: Vec<&str> = unsampled.map(|it| it.0.name.as_str()).collect();

    let fired: FxHashSet<_> = outcomes.iter().flat_map(|it| &it.fired).map(|&rule| program.rules[rule].span).collect();
    let unfired: Vec<&str> = chosen.iter().filter(|it| !fired.contains(&it.span)).map(|it| it.name.as_str()).collect();
    let failures: Vec<&Located> = outcomes.iter().filter_map(|outcome| outcome.failure.as_ref()).collect();
    if console.is_json {
        let tests: Vec<_> = program.tests.iter().zip(&outcomes).map(|(test, it)| to_json(&program, test, it)).collect();
        let wrong: Vec<_> = wrong.iter().map(|problem| console::to_json(problem)).collect();
        console.answer(&format!(
            "{:#}",
            json!({ "tests": tests, "wrong": wrong, "unsampled": unsampled, "unfired": unfired })
        ));
    } else {
        failures.iter().copied().chain(&wrong).for_each(|problem| console.report(problem));
        let (passed, tried) = (outcomes.len() - failures.len(), sampled.len() - unsampled.len());
        let mut lines = vec![format!("{passed} of {} passed", counted(outcomes.len(), "test"))];
        lines.extend((tried > 0).then(|| {
            format!("{} of {} held on sample values", tried - wrong.len(), counted(tried, "`simplify` rule"))
        }));
        lines.extend((!unsampled.is_empty()).then(|| format!("no sample values fit: {}", unsampled.join(", "))));
        lines.extend((!unfired.is_empty()).then(|| format!("no test makes these fire: {}", unfired.join(", "))));
        if !common.quiet {
            console.answer(&lines.join("\n"));
        }
    }
    Ok(if failures.is_empty() && wrong.is_empty() { Status::Done } else { Status::No })
}

/// Makes the tests that fail expect what the rules give. Tells whether a file has changed.
fn update(program: &Program, outcomes: &[Outcome], console: &Console) -> Result<bool> {
    let mut edits = Vec::from_iter(
        program.tests.iter().zip(outcomes).filter_map(|(test, it)| Some((test.expected_whole, it.actual.as_ref()?))),
    );
    edits.sort_by_key(|&(span, _)| span);
    for edits in edits.chunk_by(|(a, _), (b, _)| a.file == b.file) {
        let source = &program.sources[edits[0].0.file];
        if source.name.starts_with(bundled::PREFIX) {
            bail!("`{}` is built in, so its tests can't be updated", source.name);
        }
        let mut text = source.text.to_string();
        for (span, actual) in edits.iter().rev() {
            text.replace_range(span.start..span.end, &text::with_line_ends_of(&source.text, actual));
        }
        outputs::write(source.name.as_ref(), &text::encoded(&text), Old::Precious)?;
        console.remark(&format!("updated {} in `{}`", counted(edits.len(), "test"), source.name));
    }
    Ok(!edits.is_empty())
}

fn to_json(program: &Program, test: &Test, outcome: &Outcome) -> Value {
    let source = &program.sources[test.span.file];
    let settings =
        test.settings.iter().map(|(index, value)| (program.options[*index].name.clone(), list::to_json_value(value)));
    json!({
        "name": test.name,
        "file": source.name,
        "line": source.line(test.span.start),
        "passed": outcome.failure.is_none(),
        "failure": outcome.failure.as_ref().map(|problem| console::to_json(problem)),
        "fired": outcome.fired.iter().map(|&rule| &program.rules[rule].name).collect::<std::collections::BTreeSet<_>>(),
        "module": outcome.input,
        "target_env": test.environment.map(|environment| environment.name),
        "settings": settings.collect::<serde_json::Map<_, _>>(),
        "expects": if let Expected::Report(severity, _) = test.expected { Some(severity.word()) } else { None },
    })
}
