//! Choosing rules and places at random.

use fastrand::Rng;

use super::log::Variant;
use super::stepper::{Effort, Found, Stepper};
use crate::analysis::Db;
use crate::drivers::selection::Chosen;
use crate::drivers::{Failure, Selection, Tally};
use crate::spirv::{Inst, Module, Op};

/// How many places a rule is tried at when its turn comes.
const TRIES: usize = 8;
/// How many instructions count as new.
const RECENT: u32 = 24;
/// After this many turns in vain, all places are searched.
const PATIENCE: usize = 256;

#[derive(Clone, Copy)]
pub struct Limits {
    pub steps: usize,
    /// How many instructions may be made.
    pub growth: usize,
}

impl Limits {
    pub const USUAL_GROWTH: usize = 100_000;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Done,
    NothingApplies,
    Grown,
}

struct Candidate<'a> {
    chosen: &'a Chosen<'a>,
    /// `None` for any.
    roots: Option<Vec<Op>>,
    /// Its turns in vain since it last applied. The more there are, the more it passes.
    misses: u32,
}

/// Each run takes its own share of the rules, since faults hide in combinations that the others would crowd out.
pub fn fuzz(selection: &Selection, db: Db, seed: u64, limits: Limits) -> Result<(Variant, Ending), Failure> {
    // With the size, one seed takes other rules for other modules.
    let size = db.module.slot_count();
    let mut random = Rng::with_seed(Rng::with_seed(seed).u64(..) ^ size as u64);
    let mut stepper = Stepper::new(selection, db, random.u64(..), Tally::up_to(u64::MAX));
    let mutations = selection.mutations();
    let candidates = mutations.map(|chosen| Candidate {
        chosen,
        roots: chosen.roots().filter(|roots| !roots.contains(&Op::ExtInst)),
        misses: 0,
    });
    let share = random.u8(30..=90);
    let (mut enabled, mut spare): (Vec<_>, Vec<_>) = candidates.partition(|_| random.u8(..100) < share);
    let ending = loop {
        if stepper.count() >= limits.steps {
            break Ending::Done;
        }
        if stepper.db().module.slot_count() - size >= limits.growth {
            break Ending::Grown;
        }
        match next(&mut stepper, &mut enabled, &mut random)? {
            Some(found) => stepper.take(found, stepper.count() as u32 + 1, [&[], &[]])?,
            None if spare.is_empty() => break Ending::NothingApplies,
            None => enabled.append(&mut spare),
        }
    };
    Ok((stepper.finish()?, ending))
}

fn next<'a>(
    stepper: &mut Stepper<'a>,
    enabled: &mut [Candidate<'a>],
    random: &mut Rng,
) -> Result<Option<Found<'a>>, Failure> {
    for _ in 0..PATIENCE {
        let Some(candidate) = random.choice(enabled.iter_mut()) else { break };
        if random.u32(..=candidate.misses) > 0 {
            continue;
        }
        for _ in 0..TRIES {
            let Some(root) = any_root(&stepper.db().module, candidate.roots.as_deref(), random) else { continue };
            if let Some(found) = attempt(stepper, candidate.chosen, root, Effort::TRY, random)? {
                candidate.misses = 0;
                return Ok(Some(found));
            }
        }
        candidate.misses += 1;
    }
    random.shuffle(enabled);
    for candidate in enabled {
        let mut roots = stepper.db().module.instructions_with(candidate.roots.as_deref());
        random.shuffle(&mut roots);
        for root in roots {
            if let Some(found) = attempt(stepper, candidate.chosen, root, Effort::FULL, random)? {
                candidate.misses = 0;
                return Ok(Some(found));
            }
        }
    }
    Ok(None)
}

/// `None` if the draw is an instruction that has gone.
fn any_root(module: &Module, ops: Option<&[Op]>, random: &mut Rng) -> Option<Inst> {
    let Some(ops) = ops else {
        // Mutations build on one another, as when a dead block is filled, so new code gets more than its share.
        let count = module.slot_count() as u32;
        let first = if random.bool() { count.saturating_sub(RECENT) } else { 0 };
        return module.at_slot(random.u32(first..count) as usize);
    };
    let total: usize = ops.iter().map(|&op| module.history_len(op)).sum();
    let mut index = random.u32(..total.max(1) as u32) as usize;
    for &op in ops {
        match index.checked_sub(module.history_len(op)) {
            Some(rest) => index = rest,
            None => return module.in_history(op, index),
        }
    }
    None
}

/// Tries the variants that suit an instruction, from a random one on.
fn attempt<'a>(
    stepper: &mut Stepper<'a>,
    chosen: &'a Chosen<'a>,
    root: Inst,
    effort: Effort,
    random: &mut Rng,
) -> Result<Option<Found<'a>>, Failure> {
    let suitable: smallvec::SmallVec<[usize; 8]> = chosen.numbers_for(stepper.db().module.op(root)).collect();
    let (before, after) = suitable.split_at(random.u32(..suitable.len().max(1) as u32) as usize);
    let mut outcomes = after.iter().chain(before).map(|&variant| stepper.find((chosen, variant), root, None, effort));
    outcomes.find_map(Result::transpose).transpose()
}
