//! Named classes of opcodes, such as `Op.Atomic`: those of Khronos's grammar, and those of `grammar/opcodes.txt`.

use super::Op;
use super::grammar::CLASSES;
use super::traits::Traits;

pub const PREFIX: &str = "Op.";

/// A class by what its members have in common.
struct Kin {
    name: &'static str,
    has: fn(Op) -> bool,
}

const KIN: [Kin; 11] = [
    Kin { name: "Type", has: |op| op.is_type() && op.has_result() },
    Kin { name: "Constant", has: |op| op.is_constant() && op.has_result() },
    Kin { name: "SpecConstant", has: |op| op.is_spec_constant() && op.has_result() },
    Kin { name: "Variable", has: Op::is_variable },
    Kin { name: "Chain", has: Op::is_access_chain },
    Kin { name: "Decoration", has: Op::is_decoration },
    Kin { name: "DebugInfo", has: Op::is_debug_info },
    Kin { name: "Merge", has: Op::is_merge },
    Kin { name: "Branch", has: Op::is_branch },
    Kin { name: "Terminator", has: |op| op.has(Traits::TERMINATOR) },
    Kin { name: "ImplicitLod", has: |op| op.info().name.ends_with("ImplicitLod") },
];

/// Each with its prefix.
pub fn names() -> impl Iterator<Item = String> {
    let all = KIN.iter().map(|kin| kin.name).chain(CLASSES.iter().map(|&(name, _)| name));
    all.map(|name| format!("{PREFIX}{name}"))
}

pub fn members(name: &str) -> Option<Vec<Op>> {
    let name = name.strip_prefix(PREFIX)?;
    match KIN.iter().find(|kin| kin.name == name) {
        Some(kin) => Some(Op::EACH.iter().copied().filter(|&op| (kin.has)(op)).collect()),
        None => CLASSES.iter().find(|&&(own, _)| own == name).map(|(_, members)| members.to_vec()),
    }
}
