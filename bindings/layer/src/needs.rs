//! What a rewritten shader asks for that its original did not, as `needs.rules` finds it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use engine::{Error, RuleSet};

static CHECKS: LazyLock<RuleSet> = LazyLock::new(|| {
    RuleSet::builder().text("needs.rules", include_str!("needs.rules")).build().expect("a test compiles them")
});

pub struct Needs {
    /// Such as `capability Int64` or `feature maintenance4`.
    pub of_device: Vec<String>,
    /// Such as `a sampler at set 0, binding 1`.
    pub of_layout: Vec<String>,
    pub lost_entry_points: Vec<String>,
}

impl Needs {
    pub fn added(original: &[u32], rewritten: &[u32]) -> Result<Needs, Error> {
        let all = |words| CHECKS.check(words).map(|found| BTreeSet::from_iter(found.into_iter().map(|it| it.message)));
        let (before, after) = (all(original)?, all(rewritten)?);
        let only_in = |one: &BTreeSet<String>, other, word| {
            one.difference(other).filter_map(|message| Some(message.strip_prefix(word)?.into())).collect()
        };
        Ok(Needs {
            of_device: only_in(&after, &before, "device "),
            of_layout: only_in(&after, &before, "layout "),
            lost_entry_points: only_in(&before, &after, "entry "),
        })
    }
}
