//! Bringing each value to its uses again after a function's blocks have changed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Editor;
use crate::matching::handles;
use crate::spirv::cfg::{Block, Cfg};
use crate::spirv::module::{Words, encode};
use crate::spirv::uses::Role;
use crate::spirv::{Id, Inst, Module, Op};

/// Takes every word for an id, which is quicker than to ask the grammar.
fn uses_another_block(module: &Module, inst: Inst) -> bool {
    let is_elsewhere = |home: Id| module.op(inst) == Op::Phi || Some(home) != module.block(inst);
    module.operands(inst).iter().filter_map(|&id| module.block(module.definition(id)?)).any(is_elsewhere)
}

struct Mending<'a> {
    cfg: &'a Cfg,
    pending: Vec<Inst>,
    /// For a block, those in which a value of it meets ways that don't have it.
    joins: FxHashMap<Block, FxHashSet<Block>>,
    frontiers: Option<Vec<smallvec::SmallVec<[Block; 2]>>>,
    phis: FxHashMap<(Id, Block), Id>,
}

impl Editor {
    /// Handles and pointers are made again where they are used. Other values go through new phis.
    pub(super) fn mend_uses(&mut self, function: Id, cfg: &Cfg) {
        let module = &self.view.module;
        let pending = module.body(function).filter(|&inst| uses_another_block(module, inst)).collect();
        let mut mending =
            Mending { cfg, pending, joins: FxHashMap::default(), frontiers: None, phis: FxHashMap::default() };
        while let Some(user) = mending.pending.pop() {
            for mention in self.view.module.mentions(user).into_iter().filter(|it| it.role != Role::Possible) {
                let (module, index) = (&self.view.module, usize::from(mention.index));
                let is_phi = module.op(user) == Op::Phi;
                let place = if is_phi { module.words(user).get(index + 1).copied() } else { module.block(user) };
                let Some(definition) = module.definition(mention.id) else { continue };
                let Some(home) = module.block(definition).filter(|&home| Some(home) != place) else { continue };
                let Some(below) = place.and_then(|label| cfg.block(label)) else { continue };
                // A block that could not be reached may have used values of another such.
                let Some(above) = cfg.block(home) else {
                    let filler = self.filler(module.result_type(definition));
                    self.view.module.set_word(user, index, filler);
                    continue;
                };
                let is_handle =
                    !is_phi && !module.op(user).is_debug_info() && handles::is_repeatable(module, definition);
                let is_pointer = !is_phi
                    && module.op(definition).is_pure()
                    && module.pointer(module.result_type(definition)).is_some();
                let new = match () {
                    _ if !is_handle && cfg.dominates(above, below) => continue,
                    _ if is_handle || is_pointer => self.repeat(definition, user, &mut mending),
                    _ => self.reaching(mention.id, above, below, &mut mending),
                };
                self.view.module.set_word(user, index, new);
                self.pending.orphans.push(mention.id);
            }
        }
    }

    fn repeat(&mut self, inst: Inst, user: Inst, mending: &mut Mending) -> Id {
        let module = &mut self.view.module;
        let (mut words, id) = (Words::from_slice(module.words(inst)), module.fresh_id());
        let marks = module.marks(std::mem::replace(&mut words[2], id));
        mending.pending.push(module.insert_before(user, &words));
        self.decorate(id, marks);
        id
    }

    /// What stands for a value of the block `home` in `block`.
    fn reaching(&mut self, value: Id, home: Block, mut block: Block, mending: &mut Mending) -> Id {
        let Mending { cfg, pending, joins, frontiers, phis } = mending;
        let joins = joins.entry(home).or_insert_with(|| {
            let (frontiers, mut found, mut open) =
                (frontiers.get_or_insert_with(|| cfg.frontiers()), FxHashSet::default(), vec![home]);
            while let Some(block) = open.pop() {
                open.extend(frontiers[block].iter().filter(|&&join| found.insert(join)));
            }
            found
        });
        let ty = self.view.module.type_of(value);
        while !joins.contains(&block) {
            if block == 0 {
                return self.filler(ty);
            }
            block = cfg.parents[block];
        }
        // Its operands are uses like any other, and are mended in their turn.
        *phis.entry((value, block)).or_insert_with(|| {
            let (module, label) = (&mut self.view.module, cfg.labels[block]);
            let incoming = module.branches_to(label).into_iter().filter_map(|branch| module.block(branch));
            let (operands, id): (Words, Id) = (incoming.flat_map(|from| [value, from]).collect(), module.fresh_id());
            let first = module.block_body(label).next();
            pending.extend(first.map(|next| module.insert_before(next, &encode(Op::Phi, ty, id, &operands))));
            id
        })
    }
}
