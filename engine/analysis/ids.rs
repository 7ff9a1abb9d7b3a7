//! How the ids that an instruction mentions relate to their definitions, in a module that may be invalid.

use rustc_hash::FxHashMap;

use super::cfg::Cfg;
use super::{Analysis, Db};
use crate::spirv::log::Part;
use crate::spirv::traits::{Effect, Section, Traits};
use crate::spirv::use_lists::Role;
use crate::spirv::uses::Mention;
use crate::spirv::{Id, Inst, Label, Op};

/// The ids that an instruction uses although their definitions don't come first on every way to it. Functions, the
/// labels of its own function, and what the head of the module names are available anywhere.
pub fn unavailable(db: &Db, inst: Inst) -> Vec<Id> {
    let (module, op, mut found) = (&db.module, db.module.op(inst), Vec::new());
    if op.section().is_some_and(|section| section < Section::Globals) {
        return found;
    }
    module.each_mention(
        inst,
        #[inline(always)]
        |mention| {
            let Some(definition) = module.head(mention.id).filter(|_| mention.role != Role::Possible) else { return };
            let is_near =
                module.is_global(definition) || module.parent(definition) == module.parent(inst) && op != Op::Phi;
            if !(is_near && module.order(definition) < module.order(inst)
                || is_available(db, definition, inst, mention))
            {
                found.push(mention.id);
            }
        },
    );
    found
}

fn is_available(db: &Db, definition: Inst, user: Inst, mention: Mention) -> bool {
    let (module, is_phi) = (&db.module, db.module.op(user) == Op::Phi);
    let is_earlier = module.order(definition) < module.order(user);
    match (module.block(definition), module.block(user)) {
        _ if module.is_global(definition) => is_earlier || is_phi || module.op(definition) == Op::Function,
        _ if module.function(definition) != module.function(user) => false,
        (Some(home), Some(_)) if is_phi => {
            let parent = module.words(user).get(usize::from(mention.index) + 1);
            parent.is_none_or(|&parent| dominates(db, user, home, Id(parent).as_label()))
        }
        (Some(home), Some(here)) => is_earlier && dominates(db, user, home, here),
        _ => true,
    }
}

/// Every block dominates one that can't be reached.
fn dominates(db: &Db, within: Inst, above: Label, below: Label) -> bool {
    db.module.function(within).is_none_or(|function| {
        let cfg = db.get::<Cfg>(function);
        cfg.block(below).is_none_or(|below| cfg.block(above).is_some_and(|above| cfg.dominates(above, below)))
    })
}

/// Its result type if that is no type. For code and constants, also the operands that have no type, apart from the
/// labels of control flow.
pub fn typeless(Db { module, .. }: &Db, inst: Inst) -> Vec<Id> {
    let op = module.op(inst);
    let mut found =
        Vec::from_iter(module.result_type(inst).filter(|&ty| !module.op_of(ty).is_type()).map(|it| it.id()));
    let takes_labels = op == Op::Phi || op.has(Traits::BRANCH | Traits::MERGE);
    let computes = op.effect() != Effect::Describes && !matches!(op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR);
    if computes || takes_labels || op.has(Traits::CONSTANT | Traits::SPEC_CONSTANT | Traits::TERMINATOR) {
        module.each_mention(inst, |mention| {
            if module.type_of(mention.id).is_none()
                && usize::from(mention.index) >= op.head()
                && mention.role == Role::Use
                && !(takes_labels && module.op_of(mention.id) == Op::Label)
            {
                found.push(mention.id);
            }
        });
    }
    // An unknown instruction may be what defines one.
    found.retain(|&id| module.definition(id).is_some());
    found
}

/// For each declaration with one opcode that repeats the type and the operands of another, the first such.
pub struct Duplicates(pub FxHashMap<Inst, Inst>);

impl Analysis for Duplicates {
    type Scope = Op;

    fn depends_on(op: Op) -> Part {
        Part::Opcode(op)
    }

    fn compute(Db { module, .. }: &Db, op: Op) -> Duplicates {
        let mut firsts = FxHashMap::default();
        let repeated = module.instructions_with(Some(&[op])).into_iter().filter_map(|inst| {
            let first = *firsts.entry((module.result_type(inst), module.operands(inst))).or_insert(inst);
            (first != inst).then_some((inst, first))
        });
        Duplicates(repeated.collect())
    }
}
