//! Two modules as text that is equal if they differ only in ids, in the order of what has no order, and in which
//! unused types and constants they declare.

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::Sample;
use crate::spirv::names::Names;
use crate::spirv::traits::Section;
use crate::spirv::{Id, Inst, Module, Op, disassemble};

/// `actual` takes the names of `expected` wherever the two line up.
pub fn align(expected: &Sample, actual: &Module) -> [String; 2] {
    let mut shared = FxHashMap::default();
    let friendly = Names::friendly(actual);
    let sides = [(&expected.module, &expected.names), (actual, &friendly)];
    let mut names = sides.map(|(module, own)| name_shared(module, own, &mut shared));
    let [wanted, found] = [0, 1].map(|side| outline(sides[side].0, &names[side]));
    wanted.0.iter().for_each(|&id| names[0].set(id, expected.names.of(id)));
    found.0.iter().for_each(|&id| names[1].set(id, format!("%new{id}")));
    for step in capture_diff_slices(Algorithm::Myers, &wanted.1, &found.1) {
        if let DiffOp::Equal { .. } | DiffOp::Replace { .. } = step {
            step.old_range()
                .zip(step.new_range())
                .for_each(|(old, new)| names[1].set(found.0[new], expected.names.of(wanted.0[old])));
        }
    }
    let has_names = expected.module.with_op(Op::Name).next().is_some();
    [0, 1].map(|side| text(sides[side].0, &names[side], has_names))
}

/// Equal types and constants get one name in both modules. Every other id is blank.
fn name_shared(module: &Module, own: &Names, shared: &mut FxHashMap<String, String>) -> Names {
    let mut names = Names::numeric();
    module.instructions().filter_map(|inst| module.result(inst)).for_each(|id| names.set(id, "%".into()));
    for inst in module.instructions().filter(|&inst| module.op(inst).is_shared()) {
        let (Some(id), shape) = (module.result(inst), disassemble::instruction(module, inst, &names)) else { continue };
        let is_taken = shared.values().any(|name| *name == own.of(id));
        let fresh = if is_taken { format!("{}_{}", own.of(id), shared.len()) } else { own.of(id) };
        names.set(id, shared.entry(shape).or_insert(fresh).clone());
    }
    names
}

/// The other ids, and the instruction of each.
fn outline(module: &Module, names: &Names) -> (Vec<Id>, Vec<String>) {
    let own = module.instructions().filter(|&inst| !module.op(inst).is_shared());
    own.filter_map(|inst| Some((module.result(inst)?, disassemble::instruction(module, inst, names)))).unzip()
}

fn text(module: &Module, names: &Names, has_names: bool) -> String {
    let section = |inst: Inst| module.op(inst).section().filter(|&section| section < Section::Globals);
    let is_shown = |&inst: &Inst| !module.op(inst).is_shared() && (has_names || section(inst) != Some(Section::Names));
    let line = |inst| (section(inst), disassemble::instruction(module, inst, names) + "\n");
    let mut lines: Vec<_> = module.instructions().filter(is_shown).map(line).collect();
    lines.chunk_by_mut(|a, b| a.0.is_some() && a.0 == b.0).for_each(<[_]>::sort);
    lines.into_iter().map(|line| line.1).collect()
}
