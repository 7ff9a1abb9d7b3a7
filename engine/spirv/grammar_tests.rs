//! Checks the tables, which are rspirv's plus the supplement, against the Khronos grammar.

use serde_json::Value;

use super::grammar::{Operand, Requirements, Set, Word};
use super::{Kind, Op};

fn khronos(file: &str) -> Value {
    let headers = std::env::var("SPIRV_HEADERS").expect("SPIRV_HEADERS is unset: run the tests with scripts/test");
    let text = std::fs::read_to_string(format!("{headers}/spirv/unified1/{file}.grammar.json")).unwrap();
    serde_json::from_str(&text).unwrap()
}

fn items<'a>(entry: &'a Value, key: &str) -> &'a [Value] {
    entry[key].as_array().map_or(&[], Vec::as_slice)
}

fn strings<'a>(entry: &'a Value, key: &str) -> Vec<&'a str> {
    items(entry, key).iter().map(|item| item.as_str().unwrap()).collect()
}

fn assert_operands(ours: &[Operand], theirs: &[Value], prefix: &str, name: &str) {
    let ours: Vec<_> =
        ours.iter().map(|it| (format!("{:?}", it.kind).replace(prefix, ""), it.count as usize)).collect();
    let count = |it: &Value| [None, Some("?"), Some("*")].iter().position(|&mark| it["quantifier"].as_str() == mark);
    let theirs = theirs.iter().map(|it| (it["kind"].as_str().unwrap().to_string(), count(it).unwrap()));
    assert_eq!(ours, theirs.filter(|it| !it.0.starts_with("IdResult")).collect::<Vec<_>>(), "{name}");
}

fn assert_requirements(ours: &Requirements, theirs: &Value, name: &str) {
    let minor = |version: &str| version.strip_prefix("1.").map_or(u8::MAX, |minor| minor.parse().unwrap());
    assert_eq!(ours.since, theirs["version"].as_str().map_or(0, minor), "{name}");
    assert_eq!(ours.until, theirs["lastVersion"].as_str().map_or(u8::MAX, minor), "{name}");
    assert_eq!(ours.extensions, strings(theirs, "extensions"), "{name}");
    let capabilities = strings(theirs, "capabilities").into_iter().map(|it| Kind::Capability.value_named(it).unwrap());
    assert_eq!(ours.capabilities, capabilities.collect::<Vec<_>>(), "{name}");
}

fn assert_kinds(grammar: &Value, prefix: &str) {
    for theirs in items(grammar, "operand_kinds").iter().filter(|kind| kind["enumerants"].is_array()) {
        let kind_name = format!("{prefix}{}", theirs["kind"].as_str().unwrap());
        let kind = Word::all().iter().map(|word| word.kind).find(|kind| format!("{kind:?}") == kind_name).unwrap();
        assert_eq!(kind.is_mask(), theirs["category"] == "BitEnum", "{kind_name}");
        for entry in items(theirs, "enumerants") {
            let name = entry["enumerant"].as_str().unwrap();
            let value = match &entry["value"] {
                Value::String(text) if text.starts_with("0x") => u32::from_str_radix(&text[2..], 16).unwrap(),
                other => other.to_string().trim_matches('"').parse().unwrap(),
            };
            for spelling in strings(entry, "aliases").into_iter().chain([name]) {
                assert_eq!(kind.value_named(spelling), Some(value), "{kind_name} {spelling}");
            }
            let ours = kind.enumerant(value).unwrap();
            assert_operands(ours.parameters, items(entry, "parameters"), "", name);
            // An empty mask has no bit that could need anything.
            if value != 0 || !kind.is_mask() {
                assert_requirements(&ours.requirements, entry, name);
            }
        }
    }
}

#[test]
fn core_grammar_agrees_with_khronos() {
    let grammar = khronos("spirv.core");
    assert!(items(&grammar, "instructions").len() > 800);
    for theirs in items(&grammar, "instructions") {
        let name = theirs["opname"].as_str().unwrap();
        let op = Op::from_opcode(theirs["opcode"].as_u64().unwrap() as u32);
        for spelling in strings(theirs, "aliases").into_iter().chain([name]) {
            assert_eq!(Op::from_name(spelling), Some(op), "{spelling}");
        }
        assert_operands(op.info().operands, items(theirs, "operands"), "", name);
        assert_requirements(&op.info().requirements, theirs, name);
    }
    assert_kinds(&grammar, "");
}

#[test]
fn extended_sets_agree_with_khronos() {
    for (import, file, prefix) in [
        ("GLSL.std.450", "glsl.std.450", ""),
        ("OpenCL.std", "opencl.std.100", ""),
        ("DebugInfo", "debuginfo", "Debuginfo"),
        ("OpenCL.DebugInfo.100", "opencl.debuginfo.100", "OpenclDebuginfo100"),
    ] {
        let (set, grammar) = (Set::from_import(import).unwrap(), khronos(&format!("extinst.{file}")));
        for theirs in items(&grammar, "instructions") {
            let name = theirs["opname"].as_str().unwrap();
            let op = set.op_named(name).unwrap();
            assert_eq!(set.op(theirs["opcode"].as_u64().unwrap() as u32), Some(op));
            assert_operands(op.info().operands, items(theirs, "operands"), prefix, name);
        }
        assert_kinds(&grammar, prefix);
    }
}
