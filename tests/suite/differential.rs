//! Real modules with one thing spoiled: our checks and the Khronos validator must reject the same ones.
//!
//! `REWRITE_ROUNDS=25` makes it 100,000 modules, and `--nocapture` shows each disagreement.

use std::collections::BTreeMap;

use fastrand::Rng;
use rayon::prelude::*;

use crate::checks::is_rejected;
use crate::corpus::{SAMPLES, Sample};
use crate::spoiler::spoiled;
use crate::support::*;

const BATCH: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    BothAccept,
    BothReject,
    OnlyWeReject,
    OnlyWeAccept,
    /// The validator has crashed.
    NoVerdict,
    /// Both accept, but some check had no value.
    Undecided,
}

fn judge(sample: &Sample, seed: u64) -> Vec<Outcome> {
    let (scratch, mut random) = (Scratch::new(), Rng::with_seed(seed));
    let modules = [(); BATCH].map(|()| bytes(&spoiled(&words(&sample.binary), &mut random)));
    modules.iter().enumerate().for_each(|(number, module)| _ = scratch.write(&format!("in/{number}.spv"), module));
    let arguments = ["check", "in", "--format", "json", "--undecided", "-j", "1"];
    let report = scratch.rewrite(&[&arguments[..], &sample.arguments()].concat()).json();
    let outcome = |(module, ours): (&Vec<u8>, &serde_json::Value)| {
        let (verdict, finding) = (sample.validate(module), &ours["findings"][0]);
        let outcome = match (&verdict, is_rejected(ours)) {
            (Err(why), _) if !why.starts_with("exit 1:") => return Outcome::NoVerdict,
            (Ok(()), false) if finding.is_null() => return Outcome::BothAccept,
            (Err(_), true) => return Outcome::BothReject,
            (Ok(()), false) => Outcome::Undecided,
            (Ok(()), true) => Outcome::OnlyWeReject,
            (Err(_), false) => Outcome::OnlyWeAccept,
        };
        let ours = format!("{} {} {}", finding["rule"], finding["message"], ours["error"]["message"]);
        let reason = verdict.err().unwrap_or(ours).replace('\n', " ");
        println!("{outcome:?}: {reason:.400} / {} with seed {seed}", sample.path);
        outcome
    };
    modules.iter().zip(report["modules"].as_array().unwrap()).map(outcome).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn we_reject_what_the_validator_rejects() {
    let small: Vec<&Sample> = SAMPLES.iter().filter(|sample| sample.binary.len() < 40_000).collect();
    let batch = |seed: u64| judge(small[seed as usize * 631 % small.len()], seed);
    let outcomes: Vec<Outcome> = (0..rounds(400)).into_par_iter().flat_map_iter(batch).collect();
    let mut counts = BTreeMap::<Outcome, usize>::new();
    outcomes.iter().for_each(|&outcome| *counts.entry(outcome).or_default() += 1);
    println!("{counts:?}");
    let [accepted, rejected] = [Outcome::BothAccept, Outcome::BothReject].map(|it| counts[&it]);
    assert!(accepted.min(rejected) * 10 > outcomes.len(), "the spoiler is one-sided");
    assert!((accepted + rejected) * 1000 >= outcomes.len() * 995 && !counts.contains_key(&Outcome::Undecided));
}
