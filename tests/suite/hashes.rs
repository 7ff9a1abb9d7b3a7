//! The hash of a module is the same to the command, to the library and to rules.

use sha2::{Digest, Sha256};
use spirv_rewrite::{Bytes, RuleSet, hash};

use crate::support::*;

fn expected(module: &[u8]) -> String {
    hex::encode(&Sha256::digest(module)[..8])
}

#[test]
fn every_form_of_a_module_has_the_start_of_its_sha256() {
    let (scratch, module) = (Scratch::new(), example());
    let swapped = Vec::from_iter(words(&module).into_iter().map(u32::swap_bytes));
    let text = apply(&["/dev/null", "-o", &scratch.path("a.spvasm")], &module).map(|_| scratch.read("a.spvasm"));
    for form in [module.clone(), bytes(&swapped), [&module[..], &[0; 10]].concat(), text.unwrap()] {
        assert_eq!(rewrite(&["hash", "-"], &form).text(), format!("{}  standard input\n", expected(&module)));
        assert_eq!(hash(&Bytes(&form)).unwrap(), expected(&module));
    }
    assert_eq!(hash(&swapped).unwrap(), expected(&module));
    assert_eq!(hash(&words(&module)[..3]).unwrap(), expected(&module[..12]));

    let run = scratch.rewrite(&["hash", "a.spvasm", &scratch.write("cut.spv", &module[..99]), "--format", "json"]);
    let modules = &run.json()["modules"];
    assert!(run.status == 2 && modules[0]["hash"] == expected(&module) && modules[1]["error"].is_object());
}

#[test]
fn rules_see_the_hash_of_the_input_after_any_edits() {
    let show = r#"check show: OpMemoryModel => warning "{input_hash()}""#;
    let rules = RuleSet::builder().path("builtin:opt").text("show.rules", show).build().unwrap();
    let applied = rules.apply(&Bytes(&example())).unwrap();
    assert!(applied.fired.len() > 3 && applied.warnings[0].message == expected(&example()));
}

#[test]
fn a_simplification_for_one_module_is_not_memoised_for_another() {
    let one = example();
    let other = bytes(&[&words(&one)[..2], &[7], &words(&one)[3..]].concat());
    let rule = format!("simplify skip: OpIMul(%x, 1) if input_hash() == \"{}\" => %x", expected(&one));
    let rules = RuleSet::builder().text("a.rules", &rule).build().unwrap();
    let fires = |module: &Vec<u8>| !rules.apply(&Bytes(module)).unwrap().fired.is_empty();
    assert_eq!([&other, &one, &other, &one].map(fires), [false, true, false, true]);

    // What holds for one module alone is neither proved nor passed as never matching.
    let scratch = Scratch::new();
    let proof = scratch.rewrite(&["prove", &scratch.write("a.rules", rule.replace("=> %x", "=> 0"))]);
    assert!((proof.text() + &proof.stderr).contains("it looks at other parts of the module"), "{}", proof.text());
}
