//! Optimises `shader.spv` while a crate is built. The crate gets the result by
//! `include_bytes!(concat!(env!("OUT_DIR"), "/shader.spv"))`.

use std::path::PathBuf;
use std::{env, fs};

use spirv_rewrite::RuleSet;
use spirv_rewrite::miette::{IntoDiagnostic, Result};

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=shader.spv");
    let rules = RuleSet::builder().path("builtin:polyfill").path("builtin:opt").build()?;
    let bytes = fs::read("shader.spv").into_diagnostic()?;
    let words: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let result: Vec<u8> = rules.apply(&words)?.module.iter().flat_map(|word| word.to_le_bytes()).collect();
    let folder = PathBuf::from(env::var("OUT_DIR").into_diagnostic()?);
    fs::write(folder.join("shader.spv"), result).into_diagnostic()
}
