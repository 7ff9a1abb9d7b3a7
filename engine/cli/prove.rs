//! `rewrite prove`.

use std::collections::BTreeMap;
use std::time::Duration;

use miette::{Result, miette};
use serde_json::{Value, json};

use super::arguments::{Common, Prove};
use super::console::{self, Console};
use super::solver::Z3;
use super::{Status, guarded, in_parallel, rules};
use crate::drivers::prove::{self, Verdict, judge};
use crate::files::reason;
use crate::language::program::Rule;
use crate::language::{Located, Problem, Program, Purpose};
use crate::proving::Bounds;
use crate::spirv::{Class, Numeric};

const GETTING_Z3: &str = "install z3, as by `apt install z3`, `brew install z3` or `pip install z3-solver`, or name it \
                          with `--solver`; `rewrite test` tries the rules on sample values without it";

pub fn run(arguments: &Prove, common: &Common, console: &Console) -> Result<Status> {
    let program = rules::compile(&arguments.rules, Purpose::Running, console)?;
    let (options, chosen) = (rules::options(&program, common)?, rules::named(&program, common)?);
    let solver = &arguments.solver;
    Z3::probe(solver)
        .map_err(|error| miette!(help = GETTING_Z3, "can't run `{}`: {}", solver.display(), reason(&error)))?;
    let limit =
        Duration::try_from_secs_f64(arguments.timeout).map_err(|_| miette!("the time limit must be positive"))?;
    let bounds = Bounds { width: arguments.max_width, lanes: arguments.max_lanes };
    let judged = in_parallel(&chosen, common.jobs, &console.progress(chosen.len() as u64), |rule| {
        let mut z3 = Z3::new(solver, limit);
        let verdict = guarded(|| Ok(judge(&program, &options, rule, Some(&mut |script| z3.solve(script)), bounds)))?;
        z3.trouble.map_or(Ok(verdict), |trouble| Err(miette!("the solver failed on `{}`: {trouble}", rule.name)))
    })?;
    let judged: Vec<(&Rule, Verdict)> =
        chosen.into_iter().zip(judged.into_iter().collect::<Result<Vec<_>>>()?).collect();

    if console.is_json {
        let rules: Vec<_> = judged.iter().map(|(rule, verdict)| to_json(&program, rule, verdict)).collect();
        console.answer(&format!("{:#}", json!({ "rules": rules })));
    } else {
        judged.iter().filter_map(|(rule, verdict)| problem(&program, rule, verdict)).for_each(|it| console.report(&it));
        if !common.quiet {
            console.answer(&table(&judged));
        }
    }
    let fails = |status| match status {
        prove::Status::Refuted => true,
        prove::Status::Unknown | prove::Status::Vacuous => arguments.strict,
        _ => false,
    };
    Ok(if judged.iter().any(|(_, verdict)| fails(verdict.status())) { Status::No } else { Status::Done })
}

fn word(status: prove::Status) -> &'static str {
    ["proved", "refuted", "unknown", "vacuous", "out of scope"][status as usize]
}

fn problem(program: &Program, rule: &Rule, verdict: &Verdict) -> Option<Located> {
    let vacuous = || {
        let problem = Problem::new(rule.span, format!("the precondition of `{}` can never hold", rule.name));
        problem.help("no types and values satisfy it, so the rule does nothing".to_string()).warning()
    };
    let problem = verdict.refutation.clone().or_else(|| (verdict.status() == prove::Status::Vacuous).then(vacuous));
    problem.map(|problem| problem.locate(&program.sources))
}

fn width_name(ty: Numeric) -> String {
    if ty.class == Class::Int { ty.width.to_string() } else { ty.to_string() }
}

fn widths(verdict: &Verdict, proved: bool) -> Vec<String> {
    let counts = !matches!(verdict.status(), prove::Status::Refuted | prove::Status::OutOfScope);
    let chosen = verdict.widths.iter().filter(|it| counts && (*it.1 && verdict.lanes.is_some()) == proved);
    chosen.map(|it| width_name(*it.0)).collect()
}

fn details(verdict: &Verdict) -> String {
    if let Some(gap) = verdict.gap.filter(|_| verdict.refutation.is_none()) {
        return gap.to_string();
    }
    let listed = |label: &str, names: Vec<String>| (!names.is_empty()).then(|| format!("{label} {}", names.join(", ")));
    let remarks = [
        listed(if verdict.status() == prove::Status::Proved { "at" } else { "proved at" }, widths(verdict, true)),
        listed("unknown at", widths(verdict, false)),
        verdict.lanes.is_none().then(|| "too many cases to try all".into()),
        verdict.lanes.filter(|&lanes| lanes < Bounds::ALL.lanes).map(|lanes| format!("up to {lanes} lanes")),
        verdict.defines_all.then(|| "leaves nothing undefined".into()),
    ];
    remarks.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

fn table(judged: &[(&Rule, Verdict)]) -> String {
    let widest = judged.iter().map(|it| it.0.name.len()).max().unwrap_or(0);
    let (mut text, mut counts) = (String::new(), BTreeMap::<_, usize>::new());
    for (rule, verdict) in judged {
        text += format!("{:<12}  {:<widest$}  {}", word(verdict.status()), rule.name, details(verdict)).trim_end();
        text += "\n";
        *counts.entry(verdict.status()).or_default() += 1;
    }
    let counts: Vec<_> = counts.iter().map(|(&status, count)| format!("{count} {}", word(status))).collect();
    text + &if counts.is_empty() { "there are no rules".into() } else { counts.join(", ") }
}

fn to_json(program: &Program, rule: &Rule, verdict: &Verdict) -> Value {
    json!({
        "name": rule.name,
        "kind": rule.kind.keyword(),
        "status": word(verdict.status()),
        "proved_at": widths(verdict, true),
        "unknown_at": widths(verdict, false),
        "lanes": verdict.lanes,
        "defines_all": verdict.defines_all,
        "reason": verdict.gap.map(|gap| gap.to_string()),
        "problem": problem(program, rule, verdict).map(|it| console::to_json(&it)),
    })
}
