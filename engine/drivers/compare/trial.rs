//! One run of two modules in one world, and what came of it.

use super::pair::Difference;
use crate::running::{EntryPoint, Input, Results, Stop, World};

/// A place, and what each of two runs left there.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Mismatch {
    pub place: String,
    pub first: String,
    pub second: String,
}

impl Mismatch {
    pub fn of(self, entry: &EntryPoint, inputs: Vec<Input>) -> Difference {
        Difference { entry: entry.describe(), place: self.place, first: self.first, second: self.second, inputs }
    }

    /// Infinite unless both are finite numbers.
    pub fn distance(&self) -> f64 {
        let [first, second] = [&self.first, &self.second].map(|it| it.parse().unwrap_or(f64::NAN));
        (first - second).abs().min(f64::INFINITY)
    }

    pub fn doubt(&self, cause: &str) -> Verdict {
        let Mismatch { place, first, second } = self;
        Verdict::Doubtful(format!("may differ in {place} ({second}, and not {first}), but {cause} could explain that"))
    }
}

pub enum Verdict {
    /// On this many defined values.
    Agrees(usize),
    Differs(Mismatch),
    /// With what to say of the second module.
    Doubtful(String),
    /// With what the first module does, that leaves nothing to compare.
    PassedOver(String),
}

pub struct Trial<'a> {
    pub world: World<'a>,
    /// The second are empty if that module wasn't run.
    pub results: [Results; 2],
    pub verdict: Verdict,
    pub is_scout: bool,
}

impl<'a> Trial<'a> {
    /// Whether the first module had no undefined behaviour, and left something to compare.
    pub fn is_clean(&self) -> bool {
        self.results[0].trapped.is_none() && !matches!(self.verdict, Verdict::PassedOver(_))
    }

    pub fn is_fruitful(&self) -> bool {
        self.is_clean() && !matches!(self.verdict, Verdict::Agrees(0))
    }

    /// A whole workgroup has the last word. Where it has none, a scout that depends on no other invocation has it.
    pub fn or_scout(self, scout: Trial<'a>, cooperate: bool) -> Trial<'a> {
        let is_alike = scout.results[0].shape.size == scout.results[1].shape.size;
        match (&scout.verdict, self.results[0].stopped) {
            _ if cooperate || !is_alike => self,
            (Verdict::Differs(_), Some((Stop::StepLimit, _))) => scout,
            (Verdict::Differs(mismatch), Some(_)) => {
                Trial { verdict: mismatch.doubt("undefined behaviour in another invocation"), ..scout }
            }
            _ => self,
        }
    }
}
