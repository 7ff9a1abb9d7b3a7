//! The blocks of a function or a loop that residual code leads to, and that are yet to be evaluated.

use super::memory::Edge;
use super::nodes::NodeId;
use super::residual::Residual;

/// A place in structured order. That of a block is even, and a loop's back edge leads just before its merge block.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(u32);

impl Rank {
    /// Where the returns of a function lead.
    pub const EXIT: Rank = Rank(u32::MAX);

    pub fn of(block: u32) -> Rank {
        Rank(2 * block)
    }

    pub fn block(self) -> usize {
        self.0 as usize / 2
    }

    pub fn back_edge_before(self) -> Rank {
        Rank(self.0.saturating_sub(1))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// A merge instruction of the residual code names it.
    Named,
    /// It ends a construct that is always entered. That is written, at this position, only if it is left early.
    Latent {
        position: usize,
        is_switch: bool,
    },
    /// It belongs to a loop that is being unrolled, so the code must run straight into it.
    Unrolled,
}

pub struct Target {
    pub rank: Rank,
    pub label: NodeId,
    pub role: Role,
    pub edges: Vec<Edge>,
}

#[derive(Default)]
pub struct Frontier {
    /// The next is last.
    targets: Vec<Target>,
    /// Those of the loop's header, and of its back edge. For a function they are equal, and so lead nowhere else.
    pub back_edge: (Rank, Rank),
}

impl Frontier {
    /// `None` if the block has a role already.
    pub fn expect(&mut self, rank: Rank, label: NodeId, role: Role) -> Option<()> {
        let place = self.targets.binary_search_by(|it| rank.cmp(&it.rank)).err()?;
        self.targets.insert(place, Target { rank, label, role, edges: Vec::new() });
        Some(())
    }

    pub fn target(&mut self, rank: Rank, code: &mut Residual) -> &mut Target {
        let rank = if rank == self.back_edge.0 { self.back_edge.1 } else { rank };
        let place = self.targets.binary_search_by(|it| rank.cmp(&it.rank)).unwrap_or_else(|place| {
            self.targets.insert(place, Target { rank, label: code.new_label(), role: Role::Plain, edges: Vec::new() });
            place
        });
        &mut self.targets[place]
    }

    pub fn next_before(&mut self, end: Rank) -> Option<Target> {
        self.targets.pop_if(|it| it.rank < end)
    }

    /// `None` unless it is the next.
    pub fn take(&mut self, rank: Rank) -> Option<Target> {
        self.targets.pop_if(|it| it.rank == rank)
    }

    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }
}
