//! Finding a few steps of a log that are still interesting, with few tests.
//!
//! A binary search finds the last step that is needed. What that one needs in order to apply is found by replays,
//! which cost no test. If these steps aren't interesting alone, the search goes on among the earlier ones.

use miette::Diagnostic;
use rustc_hash::FxHashMap;
use thiserror::Error;

use super::Variant;
use super::log::hash;
use super::replay::Replayer;
use crate::drivers::Failure;
use crate::spirv::binary;

/// The user's test, and where results go.
pub trait Judge {
    type Error: From<Failure> + From<Hopeless>;

    fn is_interesting(&mut self, binary: &[u8]) -> Result<bool, Self::Error>;
    /// Is given each interesting variant with fewer steps than those before.
    fn keep(&mut self, variant: &Variant) -> Result<(), Self::Error>;
}

#[derive(Debug, Error, Diagnostic)]
pub enum Hopeless {
    #[error("the variant is not interesting")]
    #[diagnostic(help("the command must exit with 0, within the time limit, for a module that shows the fault"))]
    Variant,
    #[error("the original is interesting already, so no step is to blame")]
    #[diagnostic(help("the command must exit with 0 only for a module that shows the fault"))]
    Original,
}

/// Indices of steps, in order.
type Steps = Vec<usize>;

struct Shrinker<'a, J> {
    replayer: &'a Replayer<'a>,
    judge: &'a mut J,
    /// By the hash of the module.
    verdicts: FxHashMap<String, bool>,
    best: Option<Steps>,
}

/// Gives the steps that remain.
pub fn shrink<J: Judge>(replayer: &Replayer, judge: &mut J) -> Result<Steps, J::Error> {
    let mut shrinker = Shrinker { replayer, judge, verdicts: FxHashMap::default(), best: None };
    let mut pool = Vec::from_iter(0..replayer.log.steps.len());
    if shrinker.is_interesting(&[])? {
        return Err(Hopeless::Original.into());
    }
    if !shrinker.is_interesting(&pool)? {
        return Err(Hopeless::Variant.into());
    }
    let (mut kept, mut culprits) = (Steps::new(), Steps::new());
    while !pool.is_empty() && !shrinker.is_interesting(&kept)? {
        culprits.push(take_last_needed(&mut pool, &kept, |steps| shrinker.is_interesting(steps))?);
        kept = shrinker.with_support(union(&kept, &culprits), pool.clone())?;
        pool.retain(|step| !kept.contains(step));
    }
    // A step that was needed among all those before it may not be among these few.
    for step in shrinker.best.clone().unwrap_or_default().into_iter().rev() {
        let rest: Steps = shrinker.best.iter().flatten().copied().filter(|&it| it != step).collect();
        let applied = shrinker.applied(&replayer.replay(rest.iter().copied(), false)?);
        if culprits.len() > 1 || culprits.iter().all(|culprit| applied.contains(culprit)) {
            shrinker.is_interesting(&applied)?;
        }
    }
    Ok(shrinker.best.unwrap_or_default())
}

fn union(a: &[usize], b: &[usize]) -> Steps {
    let mut all = [a, b].concat();
    all.sort_unstable();
    all.dedup();
    all
}

/// Given that `holds` is true of `kept` with all of `pool` and false of `kept` alone, cuts the pool before a step
/// with which it turns true, and gives that step.
fn take_last_needed<E>(
    pool: &mut Steps,
    kept: &[usize],
    mut holds: impl FnMut(&[usize]) -> Result<bool, E>,
) -> Result<usize, E> {
    let (mut too_few, mut enough) = (0, pool.len());
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        *if holds(&union(&pool[..middle], kept))? { &mut enough } else { &mut too_few } = middle;
    }
    Ok(pool.split_off(too_few)[0])
}

impl<J: Judge> Shrinker<'_, J> {
    fn applied(&self, variant: &Variant) -> Steps {
        let all = &self.replayer.log.steps;
        variant.steps.iter().map(|step| all.partition_point(|it| it.number < step.number)).collect()
    }

    /// Some steps, with those of `pool` that they need in order to apply.
    fn with_support(&self, mut kept: Steps, mut pool: Steps) -> Result<Steps, Failure> {
        let applied =
            |steps: &[usize]| Ok::<_, Failure>(self.applied(&self.replayer.replay(steps.iter().copied(), false)?));
        let wanted = Vec::from_iter(applied(&union(&pool, &kept))?.into_iter().filter(|step| kept.contains(step)));
        let all_apply = |steps: &[usize]| applied(steps).map(|applied| wanted.iter().all(|it| applied.contains(it)));
        while !pool.is_empty() && !all_apply(&kept)? {
            kept = union(&kept, &[take_last_needed(&mut pool, &kept, all_apply)?]);
        }
        Ok(kept)
    }

    fn is_interesting(&mut self, steps: &[usize]) -> Result<bool, J::Error> {
        let variant = self.replayer.replay(steps.iter().copied(), false)?;
        let binary = binary::to_bytes(&variant.db.module);
        let key = hash(&binary);
        let verdict = match self.verdicts.get(&key) {
            Some(&known) => known,
            None => self.judge.is_interesting(&binary)?,
        };
        self.verdicts.insert(key, verdict);
        if verdict && !steps.is_empty() && self.best.as_ref().is_none_or(|best| variant.steps.len() < best.len()) {
            self.judge.keep(&variant)?;
            self.best = Some(self.applied(&variant));
        }
        Ok(verdict)
    }
}
