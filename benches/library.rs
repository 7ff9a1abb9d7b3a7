//! Times the library on the modules that the arguments name, each once. It uses only the first release's interface, so
//! that `scripts/bench` can build it against that too.
//!
//! It prints the seconds that building the rules took, those of the median call, and those of the mean one.

use std::error::Error;
use std::time::Instant;

use spirv_rewrite::RuleSet;

fn main() -> Result<(), Box<dyn Error>> {
    let start = Instant::now();
    let rules = RuleSet::builder().path("builtin:opt").set("fast_math", true).build()?;
    let (building, mut calls) = (start.elapsed().as_secs_f64(), Vec::new());
    for path in std::env::args_os().skip(1) {
        let words = Vec::from_iter(std::fs::read(path)?.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
        let start = Instant::now();
        std::hint::black_box(rules.apply(&words[..])?);
        calls.push(start.elapsed().as_secs_f64());
    }
    calls.sort_by(f64::total_cmp);
    println!("{building} {} {}", calls[calls.len() / 2], calls.iter().sum::<f64>() / calls.len() as f64);
    Ok(())
}
