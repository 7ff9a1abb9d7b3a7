//! Compiles the bundled rules, with the lower layers of the engine itself, so that no run has to.

#![allow(dead_code, unused_imports, unused_macros, reason = "it needs only a part of each layer")]

mod language;
mod semantics;
mod spirv;
mod text;

use std::path::PathBuf;
use std::{env, fs};

/// What `bundle.rs` is to the library.
mod bundle {
    use std::sync::LazyLock;

    pub static UNITS: &[u8] = &[];

    /// A patch is a folder of `examples/` with rules of its own name. It has its tests, and the modules that it uses.
    fn bundled_name(path: &str) -> Option<String> {
        if let Some(name) = path.strip_prefix("rules/") {
            return name.ends_with(".rules").then(|| name.into());
        }
        let (folder, name) = path.strip_prefix("examples/")?.split_once('/')?;
        let rules = std::fs::read_to_string(format!("examples/{folder}/{folder}.rules")).ok()?;
        (name.ends_with(".rules") || rules.contains(&format!("use \"{name}\""))).then(|| format!("patch/{name}"))
    }

    pub fn files() -> &'static [(&'static str, &'static str)] {
        static FILES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
            let entries =
                ["rules", "examples"].into_iter().flat_map(|it| walkdir::WalkDir::new(it).sort_by_file_name());
            let paths =
                entries.map(|entry| entry.expect("the folder is readable").path().to_string_lossy().replace('\\', "/"));
            let read = |path: String| {
                let name = &*bundled_name(&path)?.leak();
                Some((name, &*std::fs::read_to_string(&path).expect("a bundled file is UTF-8").leak()))
            };
            paths.filter_map(read).collect()
        });
        &FILES
    }
}

fn main() -> miette::Result<()> {
    println!("cargo::rerun-if-changed=rules");
    println!("cargo::rerun-if-changed=examples");
    // The grammar's tables are full of pointers, and to relocate them would take longer than to rewrite a shader.
    if env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    // Unoptimised code takes more stack than the main thread has on some systems.
    let units = stacker::grow(64 << 20, language::precompile)?;
    fs::write(out.join("units"), units).expect("OUT_DIR is writable");
    fs::write(out.join("files.rs"), format!("&{:?}", bundle::files())).expect("OUT_DIR is writable");
    Ok(())
}
