//! The test that mutations keep a module's results.

use super::SEEDS;
use crate::analysis::Db;
use crate::drivers::Selection;
use crate::drivers::compare::{Comparison, Settings, compare};
use crate::drivers::fuzz::{Limits, fuzz};
use crate::language::RuleId;

const LIMITS: Limits = Limits { steps: 200, growth: 10_000 };
const SETTINGS: Settings =
    Settings { seed: 0, runs: 4, step_limit: 1_000_000, tolerance: 0.0, fast_math: false, ignored: &[] };

/// Says how the first variant that differs does.
pub fn agree(selection: &Selection, input: impl Fn() -> Db, fired: &mut Vec<RuleId>) -> Result<(), String> {
    let original = input().module;
    for seed in 0..SEEDS {
        let (variant, _) = fuzz(selection, input(), seed, LIMITS).map_err(|failure| failure.to_string())?;
        fired.extend(variant.tally.fired.keys());
        let why = match compare([&original, &variant.db.module], &SETTINGS, None) {
            Comparison::Same(_) if variant.steps.is_empty() => return Err("no `mutate` rule applies".into()),
            Comparison::Same(_) => continue,
            Comparison::Undecided(0, why) => return Err(format!("the module {why}")),
            Comparison::Undecided(_, why) => why,
            Comparison::Differs(it) => format!("has {} in {}, and not {}", it.second, it.place, it.first),
        };
        return Err(format!("the variant of `fuzz --seed {seed} --steps {}` {why}", LIMITS.steps));
    }
    Ok(())
}
