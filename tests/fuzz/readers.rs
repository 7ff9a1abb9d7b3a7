//! `READER` names the one to fuzz, so that one build serves for all. `scripts/fuzz` runs this.

#![no_main]

use std::sync::LazyLock;

use spirv_rewrite::fuzzing;

static READER: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("READER").as_deref() {
    Ok("binary" | "assembly") => fuzzing::module,
    Ok("rules") => fuzzing::rules,
    Ok("log") => fuzzing::log,
    _ => panic!("READER must be binary, assembly, rules or log"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| READER(bytes));
