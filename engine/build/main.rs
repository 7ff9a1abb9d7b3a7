//! Generates the grammar's look-up tables, and the list of bundled rule files.

mod emit;
mod tables;

use std::path::PathBuf;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=rules");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let grammar = tables::read(&table("grammar/spirv.txt"), &table("grammar/opcodes.txt"));
    fs::write(out.join("grammar.rs"), emit::tables(&grammar)).expect("OUT_DIR is writable");
    fs::write(out.join("bundled.rs"), bundled_rules()).expect("OUT_DIR is writable");
}

fn table(path: &str) -> String {
    println!("cargo::rerun-if-changed={path}");
    // Git may have checked it out with other line ends.
    fs::read_to_string(path).expect("the table is readable").replace("\r\n", "\n")
}

/// A Rust expression that lists each file below `rules/` with its text, sorted by path.
fn bundled_rules() -> String {
    let mut entries = String::new();
    for entry in walkdir::WalkDir::new("rules").sort_by_file_name() {
        let path = entry.expect("rules/ is readable").into_path();
        let name = path.to_string_lossy().replace('\\', "/");
        if let Some(name) = name.strip_prefix("rules/").filter(|name| name.ends_with(".rules")) {
            entries +=
                &format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/rules/{name}\"))),\n");
        }
    }
    format!("&[{entries}]")
}
