//! Telling a fault from its consequences, so that each is reported once.
//!
//! Findings are taken in order: those of surveys, which are about the module's form; then definitions before their
//! users; and last what only describes them. One is a consequence if an earlier one is at the same instruction, at one
//! that it names, or at a type of those. The invariant: the first always stays.

use rustc_hash::{FxHashMap, FxHashSet};

use super::finding::Finding;
use crate::language::{Program, Severity};
use crate::spirv::traits::Section;
use crate::spirv::{Inst, Module};

/// It concerns what is `invalid` and the errors of bundled checks, and only among checks that came as one argument.
pub fn remove(program: &Program, module: &Module, findings: &mut Vec<Finding>) {
    let is_surveyed = |it: &Finding| program.rules[it.rule].variants.iter().any(|variant| variant.lister.is_some());
    findings.sort_by_key(|it| (!is_surveyed(it), describes(module, it.at), module.order(it.at)));
    let mut groups: FxHashMap<usize, Faulty> = FxHashMap::default();
    findings.retain(|finding| {
        let source = &program.sources[program.rules[finding.rule].span.file];
        let takes_part = finding.is_invalid || finding.severity == Severity::Error && source.is_bundled();
        !takes_part || groups.entry(source.group).or_default().add(module, finding, is_surveyed(finding))
    });
    findings.sort_by_key(|it| (module.order(it.at), it.rule));
}

fn describes(module: &Module, inst: Inst) -> bool {
    module.op(inst).section().is_some_and(|it| it > Section::MemoryModel && it < Section::Globals)
}

#[derive(Default)]
struct Faulty {
    /// The instructions with a finding, and the types that are made of those.
    instructions: FxHashSet<Inst>,
    /// What surveys have named. One definition that is out of place is so for all its users.
    named: FxHashSet<Inst>,
    /// What the module says of itself is malformed, and all else depends on that.
    has_bad_head: bool,
}

impl Faulty {
    /// False for a consequence.
    fn add(&mut self, module: &Module, finding: &Finding, is_surveyed: bool) -> bool {
        let described =
            Some(finding.at).filter(|&at| describes(module, at)).and_then(|at| module.mentions(at).first().copied());
        let target = described.and_then(|it| module.definition(it.id));
        let involved = finding.related.iter().copied().chain([finding.at]).chain(target);
        let types = involved.clone().filter_map(|inst| module.definition(module.result_type(inst)));
        let is_consequence = self.has_bad_head
            || is_surveyed && involved.clone().any(|inst| self.named.contains(&inst))
            || involved.chain(types).any(|inst| self.instructions.contains(&inst));
        let mut pending = vec![finding.at];
        if is_surveyed {
            self.has_bad_head |= module.op(finding.at).section().is_some_and(|it| it <= Section::EntryPoints);
            self.named.extend(&finding.related);
            pending.extend(target);
        }
        while let Some(inst) = pending.pop() {
            // A struct whose layout is wrong is still the type that its users take it for.
            let spreads = module.op(inst).is_type() && !module.may_be_decorated(module.result(inst));
            if self.instructions.insert(inst) && spreads {
                pending.extend(module.users(module.result(inst)).filter(|&user| module.op(user).is_type()));
            }
        }
        !is_consequence
    }
}
