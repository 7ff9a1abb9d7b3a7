//! Writes the grammar as the Rust tables that `engine/spirv/grammar.rs` includes.

use std::collections::BTreeMap;

use super::read::{Entry, Grammar, Operand, Row};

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
    let header = "// Generated from spirv.txt and opcodes.txt by `UPDATE_EXPECT=1 scripts/test look_up_tables`.".into();
    [header, instructions(grammar), classes(grammar), sets(grammar), kinds(grammar), String::new()].join("\n")
}

fn list<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

/// The same with a line for each item.
fn lines<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).map(|item| format!("\n{item}")).collect::<Vec<_>>().join(",")
}

fn variant(instruction: &Entry) -> String {
    match instruction.set {
        None => instruction.name["Op".len()..].into(),
        Some(_) => instruction.name.replace("GLSL.", "Glsl").replace('.', "_"),
    }
}

fn requirements(grammar: &Grammar, entry: &Entry) -> String {
    let Entry { extensions, since, until, .. } = entry;
    let all = &grammar.kinds.iter().find(|kind| kind.name == "Capability").expect("there are capabilities").enumerants;
    let capabilities = list(&entry.capabilities, |name| {
        all.iter().find(|it| spellings(it).any(|own| own == name)).expect("a known capability").number.to_string()
    });
    format!("needs(&[{capabilities}], &{extensions:?}, {since}..={until})")
}

/// The operands after the result type and the result.
fn written(entry: &Entry) -> impl Iterator<Item = &Operand> + Clone {
    entry.operands.iter().filter(|it| !it.kind.starts_with("IdResult"))
}

fn operands(entry: &Entry) -> String {
    list(written(entry), |Operand { kind, count }| format!("Kind::{kind}.{count}()"))
}

fn row(row: &Option<Row>) -> String {
    let Some(Row { effect, section, traits }) = row else { return "Row::UNKNOWN".into() };
    let effect = effect[..1].to_uppercase() + &effect[1..];
    let section = section.as_ref().map_or("None".into(), |name| format!("Some(Section::{name})"));
    let traits: String = traits.iter().map(|name| format!(".union(Traits::{})", name.to_uppercase())).collect();
    format!("Row {{ effect: Effect::{effect}, section: {section}, traits: Traits::empty(){traits} }}")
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

fn classes(grammar: &Grammar) -> String {
    let mut members = BTreeMap::<&str, Vec<&Entry>>::new();
    for instruction in &grammar.instructions {
        instruction.class.iter().for_each(|class| members.entry(class).or_default().push(instruction));
    }
    let rows =
        lines(members, |(name, all)| format!("({name:?}, &[{}])", list(all, |it| format!("Op::{}", variant(it)))));
    format!("pub static CLASSES: &[(&str, &[Op])] = &[{rows}];")
}

fn instructions(grammar: &Grammar) -> String {
    let all = &grammar.instructions;
    let rows = lines(all, |it| {
        let has = |kind: &str| it.set.is_some() || it.operands.iter().any(|operand| operand.kind == kind);
        let is_id = |operand: &&Operand| operand.kind.starts_with("Id") || operand.kind == "PairIdRefIdRef";
        let ends_in_numbers = written(it).skip_while(is_id).map(|it| it.kind.as_str()).eq(["LiteralInteger"]);
        let (has_type, has_result) = (has("IdResultType"), has("IdResult"));
        let head = 1 + u8::from(has_type) + u8::from(has_result) + 2 * u8::from(it.set.is_some());
        let ids = written(it).take_while(is_id);
        let leading_ids: usize = ids.map(|it| if it.count == "many" { 1 << 16 } else { 1 }).sum();
        format!(
            "Instruction {{ name: {:?}, number: {}, set: {:?}, has_type: {has_type}, has_result: {has_result}, \
             head: {head}, row: {}, operands: &[{}], leading_ids: {leading_ids}, \
             ends_in_numbers: {ends_in_numbers}, required: {}, requirements: {} }}",
            it.name,
            it.number,
            it.set,
            row(&it.row),
            operands(it),
            written(it).filter(|it| it.count == "one").count(),
            requirements(grammar, it),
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
        lines(names, |(name, variant)| format!("({name:?}, Op::{variant})")),
    )
}

fn sets(grammar: &Grammar) -> String {
    let rows = lines(grammar.sets.iter().enumerate(), |(index, set)| {
        let (import, stem) = (set.import.replace('*', ""), set.import.split_once('*').map(|(stem, _)| stem));
        let (prefix, table) = (&set.prefix, by_number(&grammar.instructions, Some(index)));
        format!("Set {{ import: {import:?}, stem: {stem:?}, prefix: {prefix:?}, by_number: &[{table}] }}")
    });
    format!("static SETS: &[Set] = &[{rows}];")
}

fn kinds(grammar: &Grammar) -> String {
    let enumerated = grammar.kinds.iter().map(|kind| kind.name.as_str());
    let plain = list(PLAIN_KINDS, |_| "KindInfo { is_mask: false, enumerants: &[] }".into());
    let rows = lines(&grammar.kinds, |kind| {
        let enumerants = lines(&kind.enumerants, |it| {
            let (name, value, parameters, needs) = (&it.name, it.number, operands(it), requirements(grammar, it));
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
        lines(words, |(name, _, kind, value)| format!("Word {{ name: {name:?}, kind: Kind::{kind}, value: {value} }}")),
    )
}
