//! Keeping each entry point's list of global variables complete.
//!
//! The invariant: after an update, each lists once every such variable that its call tree mentions.

use enumerants::StorageClass;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Refusal;
use crate::analysis::Db;
use crate::spirv::module::statement;
use crate::spirv::uses::Use;
use crate::spirv::{FunctionId, Id, Inst, Module, Op, Version};

/// Before SPIR-V 1.4, only inputs and outputs are listed.
fn belongs_in_interface(module: &Module, id: Id) -> bool {
    let Some(inst) = module.definition(id).filter(|&inst| module.op(inst).is_variable()) else { return false };
    let crosses_stages = [StorageClass::Input as u32, StorageClass::Output as u32].contains(&module.operands(inst)[0]);
    module.is_global(inst) && (crosses_stages || module.version >= Version(4))
}

/// For each function, the functions and listable variables that it mentions, in the order of their first mentions.
struct Reach(FxHashMap<FunctionId, Vec<FirstMention>>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FirstMention {
    order: u64,
    word: usize,
    id: Id,
}

impl Reach {
    /// It goes by the uses of those ids, which are far fewer than the instructions.
    fn of(module: &Module) -> Reach {
        let mut reach = FxHashMap::<FunctionId, Vec<FirstMention>>::default();
        let globals =
            [Op::Function, Op::Variable, Op::UntypedVariableKHR].into_iter().flat_map(|op| module.with_op(op));
        let globals = globals.filter(|&inst| module.is_global(inst)).filter_map(|inst| module.result(inst));
        for id in globals.filter(|&id| module.op_of(id) == Op::Function || belongs_in_interface(module, id)) {
            for Use { user, word } in module.uses(id).chain(module.annotating_uses(id)) {
                let Some(function) = module.function(user) else { continue };
                let (mention, all) =
                    (FirstMention { order: module.order(user), word, id }, reach.entry(function).or_default());
                let earlier = all.pop_if(|last| last.id == id);
                all.extend(earlier.into_iter().chain([mention]).min());
            }
        }
        reach.values_mut().for_each(|mentions| mentions.sort_unstable());
        Reach(reach)
    }

    /// The variables that a function's call tree uses.
    fn variables(&self, module: &Module, entry: Id) -> Vec<Id> {
        let (mut seen, mut pending, mut variables) = (FxHashSet::from_iter([entry]), vec![entry], Vec::new());
        while let Some(function) = pending.pop() {
            for id in
                self.0.get(&function.as_function()).into_iter().flatten().map(|it| it.id).filter(|&id| seen.insert(id))
            {
                if module.op_of(id) == Op::Function { &mut pending } else { &mut variables }.push(id);
            }
        }
        variables
    }
}

/// `new` are the global variables that have been made since the last call.
pub fn update(db: &mut Db, mut new: Vec<Id>) -> Result<(), Refusal> {
    let (is_stale, module) = (std::mem::take(&mut db.has_stale_interfaces), &mut db.module);
    let is_used = new.iter().any(|&id| module.use_count(id) > 0);
    // A new variable that no function uses yet is for all entry points.
    new.retain(|&id| belongs_in_interface(module, id) && module.use_count(id) == 0);
    let must_walk = is_used || is_stale;
    if !must_walk && new.is_empty() {
        return Ok(());
    }
    let reach = must_walk.then(|| Reach::of(module));
    for entry in module.with_op(Op::EntryPoint).collect::<Vec<Inst>>() {
        let operands = module.operands(entry);
        let start = module.spans(entry).nth(2).map_or(operands.len(), |name| name.words.end);
        let used = reach.as_ref().map_or(Vec::new(), |reach| reach.variables(module, Id(operands[1])));
        let mut seen = FxHashSet::default();
        let listed = Id::all(&operands[start..]).iter().chain(&used).chain(&new);
        let listed = listed.filter(|&&id| belongs_in_interface(module, id) && seen.insert(id));
        let updated: Vec<u32> = operands[..start].iter().copied().chain(listed.map(|id| id.word())).collect();
        if updated.len() >= u16::MAX.into() {
            return Err(Refusal::Interface);
        }
        if updated != operands {
            module.rewrite(entry, &statement(Op::EntryPoint, &updated));
        }
    }
    Ok(())
}
