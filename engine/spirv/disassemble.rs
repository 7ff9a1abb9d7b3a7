//! A module as assembly text that assembles back to the same words.

use std::fmt::Write;

use super::constants::literal_bits;
use super::ids::Id;
use super::names::Names;
use super::numbers::{Format, NumberType};
use super::operands::{self, Span};
use super::{Inst, Kind, Module, Op};

/// The whole module with its numeric ids, laid out as by `spirv-dis --raw-id`.
pub fn disassemble(module: &Module) -> String {
    with_names(module, &Names::numeric())
}

/// The same with friendly names, which take other numbers when assembled. So a module keeps its numbers if it has an
/// instruction that can only be shown as raw words.
pub fn friendly(module: &Module) -> String {
    let names = Names::friendly(module);
    let is_spelled = module.instructions().all(|inst| spelled(module, inst, &names).is_some());
    if is_spelled { with_names(module, &names) } else { disassemble(module) }
}

fn with_names(module: &Module, names: &Names) -> String {
    let (version, generator, bound, schema) = (module.version, module.generator, module.bound(), module.schema);
    let mut text = format!(
        "; SPIR-V\n; Version: {version}\n; Generator: {generator:#010x}\n; Bound: {bound}\n; Schema: {schema}\n"
    );
    for inst in module.instructions() {
        let line = instruction(module, inst, names);
        let result = if line.starts_with('%') { line.find(" = ").map_or(0, |end| end + 3) } else { 0 };
        let _ = writeln!(text, "{:indent$}{line}", "", indent = 15usize.saturating_sub(result));
    }
    text
}

pub fn instruction(module: &Module, inst: Inst, names: &Names) -> String {
    spelled(module, inst, names).unwrap_or_else(|| {
        let (first, rest) = module.words(inst).split_first().unwrap_or((&0, &[]));
        let words: String = rest.iter().map(|word| format!(" {word}")).collect();
        format!("OpUnknown({}, {}){words}", first & 0xffff, first >> 16)
    })
}

/// `None` if names and numbers can't say exactly what the words do.
fn spelled(module: &Module, inst: Inst, names: &Names) -> Option<String> {
    let (op, words) = (module.op(inst), module.words(inst));
    if op == Op::Unknown {
        return None;
    }
    let mut line = String::new();
    if op.has_result() {
        write!(line, "{} = ", names.of(module.result(inst)?)).ok()?;
    }
    line += Op::from_opcode(words.first()? & 0xffff).info().name;
    if op.has_type() {
        write!(line, " {}", names.of(module.result_type(inst)?.id())).ok()?;
    }
    if let Some((_, name)) = op.info().name.split_once('.') {
        write!(line, " {} {name}", names.of(Id(words[3]))).ok()?;
    }
    for span in module.spans(inst) {
        write!(line, " {}", operand(module, inst, &span, names)?).ok()?;
    }
    Some(line)
}

pub fn operand(module: &Module, inst: Inst, span: &Span, names: &Names) -> Option<String> {
    let words = &module.operands(inst)[span.words.clone()];
    let number = |ty: NumberType| {
        let text = ty.print(literal_bits(words));
        (ty.words() == words.len() && ty.parse(&text) == Some(literal_bits(words))).then_some(text)
    };
    match span.kind? {
        kind if kind.is_id() => (1..module.next_id()).contains(&words[0]).then(|| names.of(Id(words[0]))),
        Kind::LiteralInteger | Kind::LiteralExtInstInteger => Some(words[0].to_string()),
        Kind::LiteralFloat => number(NumberType::Float(Format::ieee(32))),
        Kind::LiteralContextDependentNumber => {
            let ty = if module.op(inst) == Op::Switch {
                module.type_of(module.operand(inst, 0))
            } else {
                module.result_type(inst)
            };
            number(module.definition_of(ty).and_then(|(op, operands)| NumberType::declared_by(op, operands))?)
        }
        Kind::LiteralString => {
            let bytes = operands::string_bytes(words);
            let text = std::str::from_utf8(&bytes)
                .ok()
                .filter(|_| operands::string_words(&bytes).eq(words.iter().copied()))?;
            Some(format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")))
        }
        Kind::LiteralSpecConstantOpInteger => {
            Some(Op::from_opcode(words[0])).filter(|&op| op != Op::Unknown).map(|op| op.info().name[2..].into())
        }
        kind => kind.spell(words[0]),
    }
}
