//! Searching modules.

use super::error::Error;
use super::guard;
use super::modules::Spirv;
use super::options::Options;
use super::reports::Match;
use super::rule_set::RuleSet;
use crate::drivers::find;

/// A compiled pattern, from [`Builder::pattern`](crate::Builder::pattern). Any number of threads may use it at once.
#[derive(Clone, Debug)]
pub struct Pattern(pub(super) RuleSet);

impl Pattern {
    /// The same pattern with other options. Nothing is compiled again.
    pub fn with(&self, options: &Options) -> Result<Pattern, Error> {
        self.0.with(options).map(Pattern)
    }

    /// Each instruction that matches, in the module's order.
    pub fn find<M: Spirv + ?Sized>(&self, module: &M) -> Result<Vec<Match>, Error> {
        guard::running(|| {
            let db = self.0.db(module)?;
            Ok(Match::all(find::run(self.0.selection(), &db).map_err(Error::of_failure)?, &db.module))
        })
    }
}
