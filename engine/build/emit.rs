//! Writes the grammar as the Rust tables that `engine/spirv/grammar.rs` includes.

use crate::collect::{Entry, Grammar, SETS};

/// The operand kinds that have no enumerants.
const PLAIN_KINDS: [&str; 12] = [
    "IdRef",
    "IdScope",
    "IdMemorySemantics",
    "LiteralInteger",
    "LiteralString",
    "LiteralFloat",
    "LiteralContextDependentNumber",
    "LiteralExtInstInteger",
    "LiteralSpecConstantOpInteger",
    "PairLiteralIntegerIdRef",
    "PairIdRefLiteralInteger",
    "PairIdRefIdRef",
];

pub fn tables(grammar: &Grammar) -> String {
    [instructions(&grammar.instructions), sets(&grammar.instructions), kinds(grammar)].join("\n")
}

fn list<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(",\n")
}

fn variant(instruction: &Entry) -> String {
    match instruction.set {
        None => instruction.name["Op".len()..].into(),
        Some(_) => instruction.name.replace("GLSL.", "Glsl").replace('.', "_"),
    }
}

fn requirements(entry: &Entry) -> String {
    let Entry { capabilities, extensions, since, until, .. } = entry;
    format!(
        "Requirements {{ capabilities: &{capabilities:?}, extensions: &{extensions:?}, since: {since}, until: {until} }}"
    )
}

fn operands(entry: &Entry) -> String {
    let written = entry.operands.iter().filter(|(kind, _)| !kind.starts_with("IdResult"));
    list(written, |(kind, count)| format!("Operand {{ kind: Kind::{kind}, count: Count::{count} }}"))
}

fn spellings(entry: &Entry) -> impl Iterator<Item = &String> {
    std::iter::once(&entry.name).chain(&entry.aliases)
}

/// An array of `Op`s indexed by the number that each instruction has in binaries.
fn by_number(instructions: &[Entry], set: Option<usize>) -> String {
    let mut table = Vec::new();
    for instruction in instructions.iter().filter(|instruction| instruction.set == set) {
        let number = instruction.number as usize;
        table.resize(table.len().max(number + 1), "Unknown".to_string());
        table[number] = variant(instruction);
    }
    list(table, |variant| format!("Op::{variant}"))
}

fn instructions(all: &[Entry]) -> String {
    let rows = list(all, |it| {
        let has = |kind: &str| it.operands.iter().any(|operand| operand.0 == kind);
        let written = it.operands.iter().filter(|(kind, _)| !kind.starts_with("IdResult"));
        let is_id = |(kind, _): &&(String, String)| kind.starts_with("Id") || kind == "PairIdRefIdRef";
        let ids = written.clone().take_while(is_id);
        let ends_in_numbers = written.skip_while(is_id).map(|it| it.0.as_str()).eq(["LiteralInteger"]);
        let family = ["Type", "Constant", "SpecConstant"].into_iter().find(|family| it.name[2..].starts_with(family));
        let (has_type, has_result) = (it.set.is_some() || has("IdResultType"), it.set.is_some() || has("IdResult"));
        let head = 1 + u8::from(has_type) + u8::from(has_result) + 2 * u8::from(it.set.is_some());
        let leading_ids: usize = ids.map(|(_, count)| if count == "ZeroOrMore" { 1 << 16 } else { 1 }).sum();
        let required = it.operands.iter().filter(|(kind, count)| !kind.starts_with("IdResult") && count == "One");
        format!(
            "Instruction {{ name: {:?}, number: {}, set: {:?}, has_type: {has_type}, has_result: {has_result}, \
             head: {head}, family: Family::{}, operands: &[{}], leading_ids: {leading_ids}, \
             ends_in_numbers: {ends_in_numbers}, required: {}, requirements: {} }}",
            it.name,
            it.number,
            it.set,
            family.unwrap_or("Other"),
            operands(it),
            required.count(),
            requirements(it),
        )
    });
    let mut names: Vec<_> = all.iter().flat_map(|it| spellings(it).map(move |name| (name, variant(it)))).collect();
    names.sort();
    format!(
        "/// A core or extended instruction.
         #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
         #[allow(non_camel_case_types, clippy::upper_case_acronyms, clippy::enum_variant_names)]
         pub enum Op {{ {}, Unknown }}
         static INSTRUCTIONS: [Instruction; Op::COUNT] = [{rows}, UNKNOWN];
         static EACH_OP: [Op; Op::COUNT] = [{}, Op::Unknown];
         static BY_OPCODE: &[Op] = &[{}];
         static BY_NAME: &[(&str, Op)] = &[{}];",
        list(all, variant),
        list(all, |it| format!("Op::{}", variant(it))),
        by_number(all, None),
        list(names, |(name, variant)| format!("({name:?}, Op::{variant})")),
    )
}

fn sets(instructions: &[Entry]) -> String {
    let rows = list(SETS.iter().enumerate(), |(index, (import, prefix))| {
        let table = by_number(instructions, Some(index));
        format!("Set {{ import: {import:?}, prefix: {prefix:?}, by_number: &[{table}] }}")
    });
    format!("static SETS: &[Set] = &[{rows}];")
}

fn kinds(grammar: &Grammar) -> String {
    let enumerated = grammar.kinds.iter().map(|kind| kind.name.as_str());
    let plain = list(PLAIN_KINDS, |_| "KindInfo { is_mask: false, enumerants: &[] }".into());
    let rows = list(&grammar.kinds, |kind| {
        let mut sorted: Vec<_> = kind.enumerants.iter().collect();
        sorted.sort_by_key(|entry| entry.number);
        let enumerants = list(sorted, |it| {
            let (name, value, parameters, needs) = (&it.name, it.number, operands(it), requirements(it));
            format!(
                "Enumerant {{ name: {name:?}, value: {value}, parameters: &[{parameters}], requirements: {needs} }}"
            )
        });
        format!("KindInfo {{ is_mask: {}, enumerants: &[{enumerants}] }}", kind.is_mask)
    });
    let mut words = Vec::new();
    for (index, kind) in grammar.kinds.iter().enumerate() {
        for entry in &kind.enumerants {
            words.extend(spellings(entry).map(|name| (name, index, &kind.name, entry.number)));
        }
    }
    words.sort();
    format!(
        "/// What an operand is.
         #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
         #[allow(clippy::enum_variant_names)]
         pub enum Kind {{ {} }}
         static KINDS: &[KindInfo] = &[{plain}, {rows}];
         static EACH_KIND: &[Kind] = &[{}];
         static WORDS: &[Word] = &[{}];",
        list(PLAIN_KINDS.into_iter().chain(enumerated.clone()), String::from),
        list(PLAIN_KINDS.into_iter().chain(enumerated), |name| format!("Kind::{name}")),
        list(words, |(name, _, kind, value)| format!("Word {{ name: {name:?}, kind: Kind::{kind}, value: {value} }}")),
    )
}
