//! SSA repair after a function's blocks have changed.
//!
//! A value that no longer dominates a use reaches it through phis at its iterated dominance frontier. The invariant
//! that it restores: each definition dominates its uses, and each handle is made in the block of its users.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Editor, annotations, declarations};
use crate::analysis::cfg::{Block, Cfg, Edges};
use crate::analysis::handles;
use crate::spirv::module::{Words, encode};
use crate::spirv::use_lists::Role;
use crate::spirv::{FunctionId, Id, Inst, Label, Module, Op, words};

/// Takes every word for an id, which is quicker than to ask the grammar.
fn uses_another_block(module: &Module, inst: Inst) -> bool {
    let is_elsewhere = |home: Label| module.op(inst) == Op::Phi || Some(home) != module.block(inst);
    module.id_operands(inst).iter().filter_map(|&id| module.block(module.definition(id)?)).any(is_elsewhere)
}

struct Repair<'a> {
    cfg: &'a Cfg,
    pending: Vec<Inst>,
    /// For a block, those in which a value of it meets ways that don't have it.
    joins: FxHashMap<Block, FxHashSet<Block>>,
    frontiers: Option<Edges>,
    phis: FxHashMap<(Id, Block), Id>,
}

/// Handles and pointers are made again where they are used. Other values go through new phis.
pub fn repair(editor: &mut Editor, function: FunctionId, cfg: &Cfg) {
    let module = &editor.db.module;
    let pending = module.body(function).filter(|&inst| uses_another_block(module, inst)).collect();
    let mut repair = Repair { cfg, pending, joins: FxHashMap::default(), frontiers: None, phis: FxHashMap::default() };
    while let Some(user) = repair.pending.pop() {
        // A phi may have thousands of operands, so it is rewritten once for all.
        let mut words = Words::from_slice(editor.db.module.words(user));
        for mention in editor.db.module.mentions(user).into_iter().filter(|it| it.role != Role::Possible) {
            let (module, index) = (&editor.db.module, usize::from(mention.index));
            let is_phi = module.op(user) == Op::Phi;
            let place = if is_phi { module.words(user).get(index + 1).copied().map(Label) } else { module.block(user) };
            let Some(definition) = module.definition(mention.id) else { continue };
            let Some(home) = module.block(definition).filter(|&home| Some(home) != place) else { continue };
            let Some(below) = place.and_then(|label| cfg.block(label)) else { continue };
            // A block that could not be reached may have used values of another such.
            let Some(above) = cfg.block(home) else {
                words[index] = declarations::undef_or_zero(editor, module.result_type(definition)).word();
                continue;
            };
            let is_handle = !is_phi && !module.op(user).is_debug_info() && handles::is_repeatable(module, definition);
            let is_pointer =
                !is_phi && module.op(definition).is_pure() && module.pointer(module.result_type(definition)).is_some();
            let new = match () {
                _ if !is_handle && cfg.dominates(above, below) => continue,
                _ if is_handle || is_pointer => repeat(editor, definition, user, &mut repair),
                _ => reaching(editor, mention.id, above, below, &mut repair),
            };
            words[index] = new.word();
        }
        if *words != *editor.db.module.words(user) {
            editor.db.module.rewrite(user, &words);
        }
    }
}

fn repeat(editor: &mut Editor, inst: Inst, user: Inst, repair: &mut Repair) -> Id {
    let module = &mut editor.db.module;
    let (mut words, id) = (Words::from_slice(module.words(inst)), module.fresh_id());
    let flags = module.flags(Id(std::mem::replace(&mut words[2], id.word())));
    repair.pending.push(module.insert_before(user, &words));
    annotations::decorate(&mut editor.db.module, id, flags);
    id
}

/// What stands for a value of the block `home` in `block`.
fn reaching(editor: &mut Editor, value: Id, home: Block, mut block: Block, repair: &mut Repair) -> Id {
    let Repair { cfg, pending, joins, frontiers, phis } = repair;
    let joins = joins.entry(home).or_insert_with(|| {
        let (frontiers, mut found, mut open) =
            (frontiers.get_or_insert_with(|| cfg.frontiers()), FxHashSet::default(), vec![home]);
        while let Some(block) = open.pop() {
            open.extend(frontiers[block].iter().filter(|&&join| found.insert(join)));
        }
        found
    });
    let ty = editor.db.module.type_of(value);
    while !joins.contains(&block) {
        if block == 0 {
            return declarations::undef_or_zero(editor, ty);
        }
        block = cfg.immediate_dominators[block];
    }
    // Its operands are uses like any other, and are repaired in their turn.
    *phis.entry((value, block)).or_insert_with(|| {
        let (module, label) = (&mut editor.db.module, cfg.labels[block]);
        let incoming = module.predecessors(label);
        let (operands, id): (Words, Id) = (incoming.flat_map(|from| words![value, from]).collect(), module.fresh_id());
        let first = module.block_body(label).next();
        pending.extend(first.map(|next| module.insert_before(next, &encode(Op::Phi, ty, id, &operands))));
        id
    })
}
