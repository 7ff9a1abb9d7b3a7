//! Checks the tables against the installed Khronos headers, which may be older, and that no opcode lacks its row.

use serde_json::Value;

use super::Op;
use super::grammar::{Operand, Set, Word};
use super::traits::Effect;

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

fn assert_operands(ours: &[Operand], theirs: &[Value], name: &str) {
    let count = |it: &Value| [None, Some("?"), Some("*")].iter().position(|&mark| it["quantifier"].as_str() == mark);
    let theirs = theirs.iter().filter(|it| !it["kind"].as_str().unwrap().starts_with("IdResult"));
    let theirs = Vec::from_iter(theirs.map(|it| (it["kind"].as_str().unwrap().starts_with("Id"), count(it).unwrap())));
    // A later revision may add operands.
    let ours = Vec::from_iter(ours.iter().map(|it| (it.kind.is_id(), it.count as usize)).take(theirs.len()));
    assert_eq!(ours, theirs, "{name}");
}

#[test]
fn core_names_mean_what_khronos_says() {
    let grammar = khronos("spirv.core");
    assert!(items(&grammar, "instructions").len() > 800);
    for theirs in items(&grammar, "instructions") {
        let name = theirs["opname"].as_str().unwrap();
        let op = Op::from_opcode(theirs["opcode"].as_u64().unwrap() as u32);
        for spelling in strings(theirs, "aliases").into_iter().chain([name]) {
            assert_eq!(Op::from_name(spelling), Some(op), "{spelling}");
        }
        assert_operands(op.info().operands, items(theirs, "operands"), name);
    }
    for theirs in items(&grammar, "operand_kinds").iter().filter(|kind| kind["enumerants"].is_array()) {
        let kind = Word::all().iter().map(|word| word.kind).find(|kind| format!("{kind:?}") == theirs["kind"]).unwrap();
        assert_eq!(kind.is_mask(), theirs["category"] == "BitEnum", "{kind:?}");
        for entry in items(theirs, "enumerants") {
            let name = entry["enumerant"].as_str().unwrap();
            let value = match &entry["value"] {
                Value::String(text) => u32::from_str_radix(&text[2..], 16).unwrap(),
                number => number.as_u64().unwrap() as u32,
            };
            for spelling in strings(entry, "aliases").into_iter().chain([name]) {
                assert_eq!(kind.value_named(spelling), Some(value), "{kind:?} {spelling}");
            }
            assert_operands(kind.enumerant(value).unwrap().parameters, items(entry, "parameters"), name);
        }
    }
}

#[test]
fn extended_names_mean_what_khronos_says() {
    for (import, file) in [
        ("GLSL.std.450", "glsl.std.450"),
        ("OpenCL.std", "opencl.std.100"),
        ("DebugInfo", "debuginfo"),
        ("OpenCL.DebugInfo.100", "opencl.debuginfo.100"),
    ] {
        let set = Set::from_import(import).unwrap();
        for theirs in items(&khronos(&format!("extinst.{file}")), "instructions") {
            let name = theirs["opname"].as_str().unwrap();
            let op = set.op_named(name).unwrap();
            assert_eq!(set.op(theirs["opcode"].as_u64().unwrap() as u32), Some(op));
            assert_operands(op.info().operands, items(theirs, "operands"), name);
        }
    }
}

#[test]
fn every_opcode_is_classified() {
    let unclassified = Op::all().filter(|&op| op != Op::Unknown && op.effect() == Effect::Unknown);
    assert_eq!(Vec::from_iter(unclassified), [], "give each a row in grammar/opcodes.txt");
}

#[test]
fn what_has_a_signature_only_computes() {
    assert_eq!(Vec::from_iter(Op::pure().filter(|op| op.effect() != Effect::Computes)), []);
    assert_eq!(Vec::from_iter(Op::all().filter(|op| op.is_total() && !op.is_pure())), []);
}
