//! `rewrite hash`.

use std::path::PathBuf;

use miette::Result;
use serde_json::json;

use super::arguments::Common;
use super::console::{self, Console};
use super::{Status, guarded, in_parallel, inputs};

pub fn run(paths: &[PathBuf], common: &Common, console: &Console) -> Result<Status> {
    let files = inputs::find_all(paths, console)?;
    let hashes = in_parallel(&files, common.jobs, &console.progress(files.len() as u64), |file| {
        guarded(|| Ok(inputs::read_module(file, common.target_env)?.module.input_hash().to_string()))
    })?;
    let mut modules = Vec::new();
    for (name, hash) in files.iter().map(|file| inputs::display(file)).zip(&hashes) {
        match hash {
            Ok(hash) if !console.is_json => console.answer(&format!("{hash}  {name}")),
            Ok(_) => {}
            Err(error) => console.report(error.as_ref()),
        }
        let error = hash.as_ref().err().map(|error| console::to_json(error.as_ref()));
        modules.push(json!({ "input": name, "hash": hash.as_ref().ok(), "error": error }));
    }
    if console.is_json {
        console.answer(&format!("{:#}", json!({ "modules": modules })));
    }
    Ok(if hashes.iter().all(Result::is_ok) { Status::Done } else { Status::Failed })
}
