//! `rewrite stats`: what a Vulkan driver's compiler makes of modules.
//!
//! Each is compiled in a process of its own, since a driver may abort or hang on one.

mod interface;
mod pipeline;
mod report;
mod worker;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use miette::{Result, bail};

use self::report::Row;
use self::worker::Compiler;
pub use self::worker::serve;
use super::arguments::{Common, Stats};
use super::console::Console;
use super::{Status, guarded, in_parallel, inputs};
use crate::spirv::binary;

/// `restart` is the command that starts this program.
pub fn run(arguments: &Stats, restart: &[OsString], common: &Common, console: &Console) -> Result<Status> {
    let sides = Vec::from_iter([&arguments.first].into_iter().chain(&arguments.second).map(PathBuf::as_path));
    let names = names(&sides, console)?;
    let compiler = Compiler::find(restart, arguments)?;
    let compile = |side: &Path, name: &Path| {
        let file = if side.is_dir() { side.join(name) } else { side.into() };
        let module = guarded(|| inputs::read_module(&file, common.target_env))
            .map_err(|it| crate::diagnostics::message(it.as_ref()))?;
        compiler.compile(&binary::to_bytes(&module.module))
    };
    let rows = in_parallel(&names, common.jobs, &console.progress(names.len() as u64), |name| Row {
        name: name.display().to_string(),
        sides: sides.iter().map(|side| compile(side, name)).collect(),
    })?;
    match console.is_json {
        true => console.answer(&format!("{:#}", report::json(&compiler.device, &rows))),
        false => console.answer(&report::text(&compiler.device, &rows)),
    }
    Ok(match rows.iter().filter(|row| row.is_whole()).count() {
        0 => Status::Failed,
        whole if whole < rows.len() => Status::No,
        _ => Status::Done,
    })
}

/// The paths of the modules below either folder, or else that of the first module.
fn names(sides: &[&Path], console: &Console) -> Result<Vec<PathBuf>> {
    if sides.iter().all(|side| !side.is_dir()) {
        return Ok(vec![sides[0].into()]);
    }
    let mut names = BTreeSet::new();
    for &side in sides {
        if !side.is_dir() {
            bail!("`{}` is no directory, as the other is", side.display());
        }
        let files = inputs::find_all(&[side.into()], console)?;
        names.extend(files.iter().filter_map(|file| file.strip_prefix(side).ok()).map(PathBuf::from));
    }
    Ok(names.into_iter().collect())
}
