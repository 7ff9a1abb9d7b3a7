//! A loop is evaluated until no further cell varies in it, or is unrolled if that leaves less code.

use super::{CELLS_PER_STEP, Evaluator, Site};
use crate::specializing::frontier::{Frontier, Rank, Role};
use crate::specializing::memory::{Cell, Edge, Memory};
use crate::specializing::nodes::{Node, NodeId, Operand, Operands};
use crate::specializing::residual::Mark;
use crate::specializing::stack::with_stack;
use crate::specializing::template::{Block, Function};
use crate::spirv::Op;

/// How often a loop may run that is unrolled.
const MAX_TRIPS: usize = 64;
/// The instructions that a loop takes beside its body.
const LOOP_OVERHEAD: usize = 3;

#[derive(Clone, Copy)]
struct Loop<'t> {
    function: &'t Function,
    header: &'t Block,
    merge: NodeId,
    /// The ranks of the header, the continue target, the back edge and the merge block.
    start: Rank,
    next: Rank,
    back: Rank,
    end: Rank,
}

/// How an attempt at a loop has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    /// The code goes on in the merge block.
    Left,
    NeverLeft,
    /// There are more trips to unroll.
    Unfinished,
}

/// The state in which each attempt at a loop starts.
struct Checkpoint {
    mark: Mark,
    memory: Memory,
    site: Site,
}

impl<'t> Evaluator<'_, 't> {
    /// Evaluates the loop that a block heads.
    pub(super) fn loop_at(
        &mut self,
        function: &'t Function,
        block: &'t Block,
        merge: NodeId,
        frontier: &mut Frontier,
    ) -> Option<()> {
        let rank = |index| self.rank(function, self.template.operand(merge, index)?);
        let (start, end) = (self.rank(function, block.label)?, rank(0)?);
        let next = rank(1).map(|next| if next == start { end.back_edge_before() } else { next })?;
        let found = Loop { function, header: block, merge, start, next, back: end.back_edge_before(), end };
        (start < next && next < end).then_some(())?;
        if with_stack(|| self.evaluate_loop(found))? == Ending::Left {
            let (target, cells) = (frontier.target(end, &mut self.code), std::mem::take(&mut self.memory.cells));
            target.edges.push(Edge { branch: self.code.branch(target.label), cells });
        }
        Some(())
    }

    /// Takes the smaller of the two forms of a loop. Each attempt has the size of another for its budget, so the work
    /// follows the form that wins.
    fn evaluate_loop(&mut self, it: Loop<'t>) -> Option<Ending> {
        let start = Checkpoint { mark: self.code.mark(), memory: self.memory.clone(), site: self.site };
        let key = (self.site.context, it.header.label);
        if !self.loops.entry(key).or_default().stays_rolled
            && let Some(ending) = self.try_both_forms(it, &start)
        {
            return Some(ending);
        }
        self.loops.entry(key).or_default().stays_rolled = true;
        self.roll(it, &start)
    }

    /// `None` if constants don't decide the trips.
    fn try_both_forms(&mut self, it: Loop<'t>, start: &Checkpoint) -> Option<Ending> {
        if let ending @ (Ending::Left | Ending::NeverLeft) = self.unroll(it, 1)? {
            return Some(ending);
        }
        let (first_trip, cells) = (self.code.size - start.mark.size, self.memory.cells.clone());
        self.note_varying(it, start, &start.memory.cells, &cells)?;
        // The second time round, a loop of one trip only meets its test.
        if let Some(ending @ (Ending::Left | Ending::NeverLeft)) = self.within(self.code.size, |own| own.unroll(it, 1))
        {
            return Some(ending);
        }
        if let Some(ending) = self.roll_within(it, start, start.mark.size + 2 * first_trip + LOOP_OVERHEAD) {
            return Some(ending);
        }
        self.restore(start)?;
        let ending = self.unroll(it, MAX_TRIPS + 1).filter(|&it| it != Ending::Unfinished)?;
        self.spend(self.values.len() / CELLS_PER_STEP)?;
        let (size, values, memory) = (self.code.size, self.values.clone(), self.memory.clone());
        let unrolled = self.code.rewind(start.mark);
        self.roll_within(it, start, size.saturating_sub(1)).or_else(|| {
            self.restore(start)?;
            self.code.code.extend(unrolled);
            (self.code.size, *self.values, self.memory) = (size, values, memory);
            Some(ending)
        })
    }

    /// Makes an attempt that fails once the code is larger than this.
    fn within(&mut self, most: usize, attempt: impl FnOnce(&mut Self) -> Option<Ending>) -> Option<Ending> {
        let outer = self.most;
        self.most = outer.min(most);
        let ending = attempt(self).filter(|_| self.code.size <= most);
        self.most = outer;
        ending
    }

    fn roll_within(&mut self, it: Loop<'t>, start: &Checkpoint, most: usize) -> Option<Ending> {
        let ending = self.within(most, |own| own.roll(it, start))?;
        self.loops.entry((start.site.context, it.header.label)).or_default().stays_rolled = true;
        Some(ending)
    }

    /// Notes the cells that a trip has changed. False if all were known to vary.
    fn note_varying(&mut self, it: Loop<'t>, start: &Checkpoint, before: &[Cell], after: &[Cell]) -> Option<bool> {
        let known = &mut self.loops.entry((start.site.context, it.header.label)).or_default().varying;
        let count = known.len();
        for (cell, (&first, &later)) in before.iter().zip(after).enumerate().filter(|(_, (a, b))| a != b) {
            known.insert(cell, self.code.graph.node(first.or(later)?).ty?);
        }
        (before.len() == after.len()).then_some(known.len() > count)
    }

    fn restore(&mut self, start: &Checkpoint) -> Option<()> {
        self.code.rewind(start.mark);
        (self.memory, self.site) = (start.memory.clone(), start.site);
        self.spend(self.memory.cells.len() / CELLS_PER_STEP)
    }

    /// `None` unless constants decide where each trip ends.
    fn unroll(&mut self, it: Loop<'t>, trips: usize) -> Option<Ending> {
        for _ in 0..trips {
            let mut frontier = Frontier::default();
            frontier.back_edge = (it.start, it.back);
            for rank in [it.end, it.back].into_iter().chain((it.next != it.back).then_some(it.next)) {
                frontier.expect(rank, self.code.new_label(), Role::Unrolled)?;
            }
            self.straight_line(it.function, it.header, &mut frontier)?;
            self.walk(it.function, &mut frontier, it.back)?;
            let (back, end) = (frontier.take(it.back)?, frontier.take(it.end)?);
            (frontier.is_empty() && (back.edges.is_empty() || end.edges.is_empty())).then_some(())?;
            if !self.enter(back)? {
                return Some(if self.enter(end)? { Ending::Left } else { Ending::NeverLeft });
            }
        }
        Some(Ending::Unfinished)
    }

    /// Evaluates a loop as one, on the hope that a cell keeps its value until a trip shows that it doesn't.
    fn roll(&mut self, it: Loop<'t>, start: &Checkpoint) -> Option<Ending> {
        let key = (start.site.context, it.header.label);
        loop {
            self.restore(start)?;
            let [header, body, next, end] = [(); 4].map(|()| self.code.new_label());
            let entering = self.code.branch(header);
            self.code.code.push(header);
            let varying = self.loops.entry(key).or_default().varying.clone();
            for (&cell, &ty) in &varying {
                let first = (*self.memory.cells.get(cell)?, entering);
                self.memory.cells[cell] = Some(self.memory.phi(&mut self.code, cell, ty, &[first; 2]));
            }
            let mut operands = Operands::from_slice(self.template.operands(it.merge));
            operands[..2].copy_from_slice(&[end, next].map(Operand::Node));
            self.code.push(self.template.node(it.merge).clone(), &operands);
            self.code.branch(body);
            self.code.code.push(body);

            let (before, mut frontier) = (self.memory.cells.clone(), Frontier::default());
            frontier.expect(it.end, end, Role::Named)?;
            let back = self.trip(it, [header, next], &mut frontier)?;
            let cells = back.cells.get(..).filter(|cells| !cells.is_empty()).unwrap_or(&before);
            if self.note_varying(it, start, &before, cells)? {
                continue;
            }
            for (cell, ty) in varying {
                let later = cells[cell].unwrap_or_else(|| self.code.graph.declare(Op::Undef, ty, &[]));
                self.code.graph.operands_mut(before[cell]?)[2..]
                    .copy_from_slice(&[later, back.branch].map(Operand::Node));
            }
            self.site = start.site;
            if self.enter(frontier.take(it.end).filter(|_| frontier.is_empty())?)? {
                return Some(Ending::Left);
            }
            return self.end(Node::new(Op::Unreachable), &[]).map(|()| Ending::NeverLeft);
        }
    }

    /// Evaluates the code of a residual loop once, and gives its back edge. That has no cells if it can't be reached.
    fn trip(&mut self, it: Loop<'t>, [header, next]: [NodeId; 2], frontier: &mut Frontier) -> Option<Edge> {
        frontier.back_edge = (it.start, it.back);
        frontier.expect(it.next, next, Role::Named)?;
        // A header that is its own continue target gets a block for that.
        let has_own_continue = it.next != it.back;
        if has_own_continue {
            frontier.expect(it.back, header, Role::Named)?;
        }
        self.straight_line(it.function, it.header, frontier)?;
        self.walk(it.function, frontier, it.next)?;
        let is_reached = self.enter(frontier.take(it.next)?)?;
        if is_reached && has_own_continue {
            self.site.continues = true;
            self.block(it.function, &it.function.blocks[it.next.block()], frontier)?;
            self.walk(it.function, frontier, it.back)?;
            return <[Edge; 1]>::try_from(frontier.take(it.back)?.edges).ok().map(|[only]| only);
        }
        frontier.take(it.back);
        let cells = if is_reached { std::mem::take(&mut self.memory.cells) } else { Vec::new() };
        Some(Edge { branch: self.code.branch(header), cells })
    }
}
