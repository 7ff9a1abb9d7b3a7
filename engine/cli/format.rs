//! `rewrite fmt`.

use std::path::{Path, PathBuf};

use miette::{Result, miette};
use serde_json::json;

use super::arguments::Fmt;
use super::console::{self, Console};
use super::{Status, inputs, outputs};
use crate::{files, language, text};

pub fn run(arguments: &Fmt, console: &Console) -> Result<Status> {
    let mut paths = Vec::<PathBuf>::new();
    for path in &arguments.rules {
        paths.extend(if path.is_dir() {
            files::search(path, &["rules"]).map_err(|why| miette!(why))?
        } else {
            vec![path.clone()]
        });
    }
    let (mut changed, mut errors) = (Vec::new(), Vec::new());
    for path in &paths {
        match format(path, arguments.check) {
            Ok(has_changed) => changed.extend(has_changed.then(|| inputs::display(path))),
            Err(error) => {
                console.report(error.as_ref());
                errors.push(console::to_json(error.as_ref()));
            }
        }
    }
    match (console.is_json, arguments.check) {
        (true, _) => console.answer(&format!("{:#}", json!({ "changed": changed, "errors": errors }))),
        (_, true) => changed.iter().for_each(|name| console.answer(&format!("{name} is not formatted"))),
        _ => console.remark(&format!("{} of {} changed", changed.len(), text::counted(paths.len(), "file"))),
    }
    Ok(match () {
        _ if !errors.is_empty() => Status::Failed,
        _ if arguments.check && !changed.is_empty() => Status::No,
        _ => Status::Done,
    })
}

/// Tells whether a file needed it. It keeps its kind of line ends, and is written as UTF-8.
fn format(path: &Path, only_checks: bool) -> Result<bool> {
    let source = files::source(path).map_err(|why| miette!("can't read the rules `{}`: {why}", path.display()))?;
    let formatted = language::format(&source.text).map_err(|problem| problem.locate(std::slice::from_ref(&source)))?;
    let has_changed = formatted.replace("\r\n", "\n") != source.text.replace("\r\n", "\n");
    if !only_checks && (has_changed || files::is_standard(path)) {
        let bytes = text::encoded(&text::with_line_ends_of(&source.text, &formatted));
        outputs::write(path, &bytes, outputs::Old::Precious)?;
    }
    Ok(has_changed)
}
