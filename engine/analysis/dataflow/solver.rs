//! The sparse conditional solver of Wegman and Zadeck, for any lattice.
//!
//! It starts from the optimistic guess that no edge is taken, follows edges as branches allow them, and sends each
//! change of a state along the uses of its value. Only phis and branches ask for states, so code that feeds neither
//! costs nothing. The invariant: a state only ever grows, and in the end covers every value that its id has on any run.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::spirv::decorations::DecorationFlags;
use crate::spirv::uses::Use;
use crate::spirv::{Constant, FunctionId, Id, Inst, Label, Module, Numeric, Op, blocks};

/// A phi that has changed this often is widened.
const EXACT_CHANGES: u8 = 2;

/// A kind of fact about scalars and vectors. A value of which nothing is known has no state.
pub trait Client {
    type State: Clone + PartialEq;

    fn tracks(&self, ty: Numeric) -> bool;
    fn of_constant(&self, constant: Constant) -> Option<Self::State>;
    /// That of a pure instruction. `operands` has the state of each that is an id.
    fn transfer(&self, inst: Inst, ty: Numeric, operands: &[Option<Self::State>]) -> Option<Self::State>;
    /// Whether nothing is known of a result unless something is of every operand.
    fn is_strict(&self, op: Op) -> bool;
    /// What holds of a value that has either state.
    fn join(&self, a: &Self::State, b: &Self::State) -> Option<Self::State>;

    /// A state that covers `new`, and that can grow only a few more times.
    fn widen(&self, _ty: Numeric, _old: &Self::State, new: Self::State) -> Option<Self::State> {
        Some(new)
    }

    /// What more is known of a value in a block, from the branches that lead there.
    fn refine(&self, _value: Id, _block: Label, state: Self::State) -> Self::State {
        state
    }

    /// The one value that a condition or a selector has.
    fn selector(&self, _state: &Self::State) -> Option<u64> {
        None
    }
}

/// Most functions have fewer blocks, so their tables never grow.
const USUAL_SIZE: usize = 48;

struct Cell<S> {
    state: Option<S>,
    changes: u8,
}

pub struct Solver<'a, C: Client> {
    module: &'a Module,
    client: C,
    cells: FxHashMap<Id, Cell<C::State>>,
    reached: FxHashSet<Label>,
    /// By the labels of their ends.
    taken: FxHashSet<(Label, Label)>,
    pending_blocks: Vec<Label>,
    pending_values: Vec<Id>,
}

impl<'a, C: Client> Solver<'a, C> {
    pub fn solve(module: &'a Module, function: FunctionId, client: C) -> Solver<'a, C> {
        let (cells, reached, taken, pending_blocks, pending_values) = Default::default();
        let mut solver = Solver { module, client, cells, reached, taken, pending_blocks, pending_values };
        solver.cells.reserve(USUAL_SIZE);
        solver.reached.reserve(USUAL_SIZE);
        solver.taken.reserve(USUAL_SIZE);
        let entry = module.labels(function).next();
        solver.reached.extend(entry);
        solver.pending_blocks.extend(entry);
        loop {
            if let Some(value) = solver.pending_values.pop() {
                solver.visit_users(value);
            } else if let Some(block) = solver.pending_blocks.pop() {
                solver.visit_branch(block);
            } else {
                return solver;
            }
        }
    }

    /// The phis of which something is known. Each state is the join of its operands', which undoes any widening.
    pub fn into_phis(mut self) -> FxHashMap<Id, C::State> {
        let module = self.module;
        let known = self.cells.iter().filter(|&(&id, cell)| cell.state.is_some() && module.op_of(id) == Op::Phi);
        let known = Vec::from_iter(known.map(|(&id, _)| id));
        let narrowed = |phi: Id| {
            let (inst, mut all) = (module.definition(phi)?, None);
            for (value, from) in module.incoming(inst) {
                if self.taken.contains(&(from, module.block(inst)?)) {
                    let state = self.state_in(value, from)?;
                    all = Some(all.map_or(Some(state.clone()), |all| self.client.join(&all, &state))?);
                }
            }
            Some((phi, all?))
        };
        known.into_iter().filter_map(narrowed).collect()
    }

    fn visit_branch(&mut self, block: Label) {
        let module = self.module;
        // An unknown instruction may be a branch.
        let Some(branch) = module.terminator(block).or_else(|| module.block_body(block).last()) else { return };
        let (op, operands) = (module.op(branch), module.id_operands(branch));
        let state =
            matches!(op, Op::BranchConditional | Op::Switch).then(|| self.state_in(operands[0], block)).flatten();
        match (op, state.and_then(|state| self.client.selector(&state))) {
            (Op::BranchConditional, Some(truth)) => {
                self.take(block, operands[if truth != 0 { 1 } else { 2 }].as_label())
            }
            (Op::Switch, Some(selector)) => self.take(block, blocks::switch_target(module, branch, selector)),
            _ => blocks::targets(module, branch).for_each(|target| self.take(block, target)),
        }
    }

    fn take(&mut self, from: Label, to: Label) {
        if !self.taken.insert((from, to)) {
            return;
        }
        let module = self.module;
        // Both lists have the phis that the edge feeds. One is long at a big switch, and the other at its merge.
        let phis: SmallVec<[Use; 4]> = if module.use_count(from) <= module.use_count(to) * 4 {
            module
                .uses(from)
                .filter(|&Use { user, .. }| module.op(user) == Op::Phi && module.block(user) == Some(to))
                .collect()
        } else {
            let place = |phi: Inst| {
                Some(Use { user: phi, word: 4 + 2 * module.incoming(phi).position(|(_, own)| own == from)? })
            };
            module.phis(to).filter_map(place).collect()
        };
        phis.into_iter().for_each(|Use { user, word }| self.feed(user, Id(module.words(user)[word - 1]), from));
        if self.reached.insert(to) {
            self.pending_blocks.push(to);
        }
    }

    /// Joins the value that comes on one edge into a phi.
    fn feed(&mut self, phi: Inst, value: Id, from: Label) {
        let Some(id) = self.module.result(phi) else { return };
        if self.cells.get(&id).is_none_or(|cell| cell.state.is_some()) {
            let state = self.tracked_type(id).and_then(|_| self.state_in(value, from));
            self.grow(id, state, true);
        }
    }

    fn grow(&mut self, id: Id, state: Option<C::State>, may_widen: bool) {
        let Some(cell) = self.cells.get_mut(&id) else {
            self.cells.insert(id, Cell { state, changes: 0 });
            return;
        };
        let Some(old) = &cell.state else { return };
        let mut new = state.and_then(|state| self.client.join(old, &state));
        if new != cell.state {
            if may_widen && cell.changes >= EXACT_CHANGES {
                new = new.and_then(|new| self.client.widen(self.module.numeric_of(id)?, old, new));
            }
            *cell = Cell { state: new, changes: cell.changes.saturating_add(1) };
            self.pending_values.push(id);
        }
    }

    fn visit_users(&mut self, value: Id) {
        let module = self.module;
        for Use { user, word } in module.uses(value) {
            let (Some(block), id) =
                (module.block(user).filter(|block| self.reached.contains(block)), module.result(user))
            else {
                continue;
            };
            match module.op(user) {
                Op::Phi
                    if let Some(from) = module.words(user).get(word + 1).copied().map(Label)
                        && self.taken.contains(&(from, block)) =>
                {
                    self.feed(user, value, from)
                }
                Op::Phi => {}
                Op::BranchConditional | Op::Switch => self.pending_blocks.push(block),
                _ if let Some(id) = id
                    && self.cells.get(&id).is_some_and(|cell| cell.state.is_some()) =>
                {
                    module.inputs(user).iter().for_each(|&operand| self.demand(operand));
                    let state = self.transfer(user);
                    self.grow(id, state, false);
                }
                _ => {}
            }
        }
    }

    /// The upper bits of a relaxed value are up to the device, and other decorations may change what it is.
    fn tracked_type(&self, id: Id) -> Option<Numeric> {
        let is_plain = || {
            !self
                .module
                .flags(id)
                .intersects(DecorationFlags::RELAXED | DecorationFlags::NON_UNIFORM | DecorationFlags::OTHER)
        };
        self.module.numeric_of(id).filter(|&ty| self.client.tracks(ty) && is_plain())
    }

    fn state_in(&mut self, value: Id, block: Label) -> Option<C::State> {
        self.demand(value);
        self.known_in(value, block)
    }

    fn known_in(&self, value: Id, block: Label) -> Option<C::State> {
        Some(self.client.refine(value, block, self.cells.get(&value)?.state.clone()?))
    }

    fn transfer(&self, inst: Inst) -> Option<C::State> {
        let (block, ty) = (self.module.block(inst)?, self.tracked_type(self.module.result(inst)?)?);
        let operands: SmallVec<[_; 4]> = self.module.inputs(inst).iter().map(|&id| self.known_in(id, block)).collect();
        self.client.transfer(inst, ty, &operands)
    }

    /// Gives a value an cell, after the operands that it needs. The phis among those have theirs already, since they
    /// dominate a block that has been reached.
    fn demand(&mut self, value: Id) {
        let module = self.module;
        let mut open: SmallVec<[(Inst, usize); 8]> = SmallVec::from_iter(self.enter(value).map(|inst| (inst, 0)));
        while let Some((inst, next)) = open.last_mut() {
            let (inst, operands) = (*inst, module.inputs(*inst));
            let is_lost =
                *next > 0 && self.client.is_strict(module.op(inst)) && self.cells[&operands[*next - 1]].state.is_none();
            match operands.get(*next) {
                _ if is_lost => _ = open.pop(),
                Some(&operand) => {
                    *next += 1;
                    open.extend(self.enter(operand).map(|inst| (inst, 0)));
                }
                None => {
                    let state = self.transfer(inst);
                    self.cells.extend(module.result(inst).map(|id| (id, Cell { state, changes: 0 })));
                    open.pop();
                }
            }
        }
    }

    /// Makes the first cell of a value, and gives its instruction if its state must still be computed.
    fn enter(&mut self, value: Id) -> Option<Inst> {
        if self.cells.contains_key(&value) {
            return None;
        }
        let ty = self.tracked_type(value);
        let state = ty.and_then(|_| self.client.of_constant(self.module.constant(value)?));
        self.cells.insert(value, Cell { state, changes: 0 });
        ty.and(self.module.definition(value)).filter(|&inst| self.module.op(inst).is_pure())
    }
}
