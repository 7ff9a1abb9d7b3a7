//! Finding the one rewrite after which a module has some fault, by running ever more or fewer of them.

use super::apply::{Applied, rewrite};
use super::journal::Event;
use super::{Failure, Selection, Tally};
use crate::analysis::Db;

/// Each search takes several runs, so it is made for only this many faults of a module.
pub const MOST_BLAMED: usize = 20;

/// `input` lacks the fault, and has it after all its `rewrites`.
pub fn blame<E: From<Failure>>(
    selection: &Selection,
    input: &Db,
    seed: u64,
    rewrites: u64,
    mut has_fault: impl FnMut(&mut Db) -> Result<bool, E>,
) -> Result<Option<Event>, E> {
    let run = |limit| -> Result<Applied, Failure> {
        rewrite(selection, input.with_module(input.module.clone()), seed, Tally::up_to(limit))
    };
    let (mut good, mut bad) = (0, rewrites);
    while good + 1 < bad {
        let middle = good.midpoint(bad);
        *if has_fault(&mut run(middle)?.db)? { &mut bad } else { &mut good } = middle;
    }
    Ok(run(bad)?.tally.last)
}
