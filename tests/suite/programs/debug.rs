//! Debug information: `OpLine` and `OpName`, and NonSemantic.Shader.DebugInfo.100. It is valid, but describes no source.
//!
//! Each public function writes nothing in a program without those features.

use std::fmt::Display;

use super::Feature;
use super::module::{Id, list};
use super::types::{Class, Numeric, Ty};
use super::writer::{Pointer, Writer};

#[derive(Default)]
pub struct DebugInfo {
    /// The one string, which names the file and all that is in it.
    name: Option<Id>,
    /// The function or lexical block being written.
    scope: Id,
    line: u32,
}

pub fn function(w: &mut Writer, function: impl Display) {
    name(w, &function);
    if w.has(Feature::DebugInfo) {
        let (name, place, unit, zero, void) = (string(w), place(w), unit(w), w.module.word(0), w.module.void());
        let ty = declare(w, format!("DebugTypeFunction {zero} {void}"));
        let line = w.module.word(w.debug.line);
        w.debug.scope = declare(w, format!("DebugFunction {name} {ty} {place} {unit} {name} {zero} {line}"));
        block(w);
        emit(w, format!("DebugFunctionDefinition {} {function}", w.debug.scope));
    }
}

/// A scope ends with its block, so each block states it again, after its phis.
pub fn block(w: &mut Writer) {
    if w.has(Feature::DebugInfo) {
        emit(w, format!("DebugScope {}", w.debug.scope));
    }
}

pub fn lexical_block(w: &mut Writer, write: impl FnOnce(&mut Writer)) {
    let outer = w.debug.scope;
    if w.uses(Feature::DebugInfo, 2) {
        let place = place(w);
        w.debug.scope = declare(w, format!("DebugLexicalBlock {place} {outer}"));
        block(w);
    }
    write(w);
    w.debug.scope = outer;
}

pub fn statement(w: &mut Writer) {
    w.debug.line += 1;
    if w.has(Feature::Lines) {
        let line = if w.one_in(6) { "OpNoLine".into() } else { format!("OpLine {} {} 0", string(w), w.debug.line) };
        w.line(line);
    }
    if w.uses(Feature::DebugInfo, 2) {
        let (source, line, zero) = (source(w), w.module.word(w.debug.line), w.module.word(0));
        let instruction = format!("DebugLine {source} {line} {line} {zero} {zero}");
        let instruction = if w.one_in(6) { "DebugNoLine".into() } else { instruction };
        emit(w, instruction);
    }
}

pub fn local(w: &mut Writer, variable: Pointer) {
    describe(w, "DebugDeclare", variable.pointee, variable.id);
}

pub fn value(w: &mut Writer, ty: Ty, id: Id) {
    describe(w, "DebugValue", ty, id);
}

pub fn global(w: &mut Writer, variable: Pointer) {
    name(w, variable);
    if w.has(Feature::DebugInfo) {
        let (name, ty, place, unit) = (string(w), debug_type(w, variable.pointee), place(w), unit(w));
        let flags = w.module.word(0);
        declare(w, format!("DebugGlobalVariable {name} {ty} {place} {unit} {name} {variable} {flags}"));
    }
}

fn describe(w: &mut Writer, instruction: &str, ty: Ty, id: Id) {
    name(w, id);
    if w.has(Feature::DebugInfo) {
        let (name, ty, place, flags) = (string(w), debug_type(w, ty), place(w), w.module.word(0));
        let variable = declare(w, format!("DebugLocalVariable {name} {ty} {place} {} {flags}", w.debug.scope));
        let expression = declare(w, "DebugExpression".into());
        emit(w, format!("{instruction} {variable} {id} {expression}"));
    }
}

fn name(w: &mut Writer, target: impl Display) {
    if w.has(Feature::Lines) {
        w.module.names.add(format!("OpName {target} \"named\""));
    }
}

fn debug_type(w: &mut Writer, ty: Ty) -> Id {
    let instruction = match ty {
        Ty::Numeric(Numeric { class, width, lanes: 1 }) => {
            let encoding = match class {
                Class::Bool => 2,
                Class::Float => 3,
                Class::Signed => 4,
                Class::Unsigned => 6,
            };
            format!("DebugTypeBasic {} {}", string(w), list([width, encoding, 0].map(|it| w.module.word(it))))
        }
        Ty::Numeric(vector) => {
            format!("DebugTypeVector {} {}", debug_type(w, vector.with_lanes(1).into()), w.module.word(vector.lanes))
        }
        // An opaque struct.
        _ => {
            let (name, place, unit, zero, one) = (string(w), place(w), unit(w), w.module.word(0), w.module.word(1));
            format!("DebugTypeComposite {name} {one} {place} {unit} {name} {zero} {zero}")
        }
    };
    declare(w, instruction)
}

fn string(w: &mut Writer) -> Id {
    if let Some(name) = w.debug.name {
        return name;
    }
    let name = w.module.fresh();
    w.module.strings.add(format!("{name} = OpString \"random\""));
    if w.has(Feature::DebugInfo) {
        w.module.extensions.add("OpExtension \"SPV_KHR_non_semantic_info\"");
        w.module.extensions.add("%debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"");
    }
    *w.debug.name.insert(name)
}

fn source(w: &mut Writer) -> Id {
    let name = string(w);
    declare(w, format!("DebugSource {name}"))
}

/// The operands for a source, a line and a column.
fn place(w: &mut Writer) -> String {
    list([source(w), w.module.word(w.debug.line + 1), w.module.word(0)])
}

fn unit(w: &mut Writer) -> Id {
    let (source, [version, dwarf, glsl]) = (source(w), [1, 4, 2].map(|it| w.module.word(it)));
    declare(w, format!("DebugCompilationUnit {version} {dwarf} {source} {glsl}"))
}

fn declare(w: &mut Writer, instruction: String) -> Id {
    let void = w.module.void();
    w.module.declare(format!("OpExtInst {void} %debug {instruction}"))
}

fn emit(w: &mut Writer, instruction: String) {
    let (id, void) = (w.module.fresh(), w.module.void());
    w.line(format!("{id} = OpExtInst {void} %debug {instruction}"));
}
