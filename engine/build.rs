//! Lists the bundled rule files.

use std::path::PathBuf;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=rules");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("bundled.rs"), bundled_rules()).expect("OUT_DIR is writable");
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
