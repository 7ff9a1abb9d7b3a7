//! A user's program for the Rust library of release 0.2. It takes this folder, and gives `output.spvasm` as words.

use std::path::Path;

use spirv_rewrite::{Bytes, Constants, ErrorKind, Options, RuleSet, Value, assemble, disassemble, hash};

pub fn run(folder: &Path) -> Result<Vec<u32>, Box<dyn std::error::Error>> {
    let input = assemble(&std::fs::read_to_string(folder.join("input.spvasm"))?, None)?;
    let rules = RuleSet::builder().path(folder.join("forms.rules")).set("counters_at", "[2, 1]").strict(true).build()?;
    assert!(rules.warnings().is_empty() && rules.check(&input)?.is_empty());

    let applied = rules.with(&Options::new().set("offset", 8).check(true).seed(0))?.apply(&input)?;
    assert_eq!((applied.fired["shift"], &*applied.records[0].name), (1, "descriptor"));
    assert_eq!(applied.records[0].get("binding"), Some(&Value::Int(8)));
    assert_eq!(applied.warnings[0].rule, "atomic");
    assert_ne!(hash(&applied.module)?, hash(&input)?);

    let refusal = rules.with(&Options::new().set("counters_at", "[0, 0]"))?.apply(&input).unwrap_err();
    assert_eq!((refusal.kind(), &*refusal.findings()[0].message), (ErrorKind::Refused, "the binding is taken"));
    assert_eq!(rules.apply_pipeline(&[&Bytes(b"")]).unwrap_err().stage(), Some(0));
    let typo = RuleSet::builder().text("a.rules", "rule a: OpIAd => 0").build().unwrap_err();
    assert!(typo.render().contains("OpIAdd") && typo.problems()[0].location.as_ref().unwrap().line == 1);

    let pattern = RuleSet::builder().text("a.rules", "def eight = 8").pattern("OpUDiv(_, $c) if $c == eight")?;
    assert_eq!(pattern.find(&input)?[0].bindings["$c"], "8");
    let optimiser = RuleSet::builder().path("builtin:opt").target_env("vulkan1.0").build()?;
    let variant = optimiser.prepare(&input)?.specialize(&Constants::new().set(0, 4).keep_others(false))?;
    assert!(!disassemble(&variant.module)?.contains("OpUDiv"));
    assert!(RuleSet::builder().path("builtin:fuzz").build()?.fuzz(&input, 1, 10)?.log.contains("\"steps\""));
    Ok(applied.module)
}
