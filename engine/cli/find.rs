//! `rewrite find`.

use std::path::Path;

use miette::{Report, Result};
use serde_json::{Map, Value, json};

use super::arguments::{Common, Find};
use super::console::{self, Console};
use super::{Status, guarded, in_parallel, inputs, rules};
use crate::analysis::Db;
use crate::drivers::listing::{Listing, printable};
use crate::drivers::{Selection, find};
use crate::files::{resolve, sources};
use crate::language::compile_pattern;
use crate::spirv::lines::LineFinder;
use crate::spirv::names::Names;
use crate::text::counted;

#[derive(Default)]
struct Found {
    count: usize,
    text: String,
    json: Vec<Value>,
}

pub fn run(arguments: &Find, common: &Common, console: &Console) -> Result<Status> {
    let program = compile_pattern(&arguments.pattern, sources(&arguments.rules, false)?, &resolve)?;
    let (selection, files) = (rules::select(&program, common)?, inputs::find_all(&arguments.inputs, console)?);
    let is_counting = arguments.count || common.quiet && !console.is_json;
    let outcomes = in_parallel(&files, common.jobs, &console.progress(files.len() as u64), |file| {
        guarded(|| search(file, &selection, common, is_counting))
    })?;

    let (mut modules, nothing) = (Vec::new(), Found::default());
    for (name, outcome) in files.iter().map(|file| inputs::display(file)).zip(&outcomes) {
        let found = outcome.as_ref().inspect_err(|error| console.report(error.as_ref())).unwrap_or(&nothing);
        if found.count > 0 && !console.is_json && !common.quiet {
            console.answer(&if arguments.count { format!("{name}:{}", found.count) } else { found.text.clone() });
        }
        let error = outcome.as_ref().err().map(|error| console::to_json(error.as_ref()));
        modules.push(json!({ "input": name, "count": found.count, "matches": found.json, "error": error }));
    }
    let counts: Vec<usize> = outcomes.iter().flatten().map(|found| found.count).filter(|&count| count > 0).collect();
    if console.is_json {
        console.answer(&format!("{:#}", json!({ "count": counts.iter().sum::<usize>(), "modules": modules })));
    }
    console.remark(&format!(
        "{} in {} of {}",
        counted(counts.iter().sum(), "match"),
        counts.len(),
        counted(files.len(), "module")
    ));
    Ok(match () {
        _ if outcomes.iter().any(Result::is_err) => Status::Failed,
        _ if counts.is_empty() => Status::No,
        _ => Status::Done,
    })
}

fn search(file: &Path, selection: &Selection, common: &Common, is_counting: bool) -> Result<Found> {
    let (db, name) =
        (Db::new(inputs::read_module(file, common.target_env)?.module, common.target_env), inputs::display(file));
    let matches =
        find::run(selection, &db).map_err(|failure| Report::new(failure).wrap_err(format!("can't search `{name}`")))?;
    let mut found = Found { count: matches.len(), ..Found::default() };
    if is_counting || matches.is_empty() {
        return Ok(found);
    }
    let listing = Listing::of(&db.module, &Names::friendly(&db.module));
    let mut lines = LineFinder::default();
    for find::Match { at, bindings } in matches {
        let source = lines.find(&db.module, at);
        let origin = source.as_ref().map_or(String::new(), |it| printable(&format!("  ; {}:{}", it.file, it.line)));
        found.text += &format!("{name}:{}: {}{origin}\n", listing.number(at).unwrap_or(0), listing.line(at));
        let shown: Vec<String> =
            bindings.iter().map(|(variable, value)| format!("{variable} = {}", printable(value))).collect();
        found.text.extend((!shown.is_empty()).then(|| format!("    {}\n", shown.join("; "))));
        let mut object = listing.to_json(at);
        object["bindings"] =
            bindings.into_iter().map(|(variable, value)| (variable, value.into())).collect::<Map<_, _>>().into();
        object["source"] = json!(source.map(|it| json!({ "file": it.file, "line": it.line })));
        found.json.push(object);
    }
    Ok(found)
}
