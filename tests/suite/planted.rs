//! How strong a judge `compare` is: it is given real shaders in which one addition has become a subtraction.
//! `REWRITE_ROUNDS` multiplies the faults that are planted in each.

use std::ops::RangeInclusive;

use rspirv::spirv::Op;
use serde_json::Value;

use crate::corpus::{SAMPLES, Sample, apply_to_all, binaries};
use crate::support::*;

/// In instructions, after optimisation.
const MID_SIZED: RangeInclusive<usize> = 300..=3000;
const SUBTRACTIONS: [(Op, Op); 2] = [(Op::IAdd, Op::ISub), (Op::FAdd, Op::FSub)];

/// The module with each of its additions turned round, in a seeded order.
fn mutants(module: &[u32]) -> impl Iterator<Item = Vec<u32>> {
    let mut places = Vec::from_iter(starts(module));
    fastrand::Rng::with_seed(1).shuffle(&mut places);
    places.into_iter().filter_map(|at| {
        let (_, subtraction) = SUBTRACTIONS.into_iter().find(|it| it.0 as u32 == module[at] & 0xffff)?;
        let mut mutant = module.to_vec();
        mutant[at] = module[at] & !0xffff | subtraction as u32;
        Some(mutant)
    })
}

fn compare(scratch: &Scratch, first: &str, second: &str) -> Vec<Value> {
    scratch.rewrite(&["compare", first, second, "--format", "json"]).json()["pairs"].as_array().unwrap().clone()
}

#[test]
#[ignore = "needs the corpus"]
fn compare_runs_mid_sized_shaders_and_catches_planted_faults() {
    let scratch = binaries();
    apply_to_all(&scratch, "rules/opt", "in", "out", &[]);
    let is_shader = |sample: &Sample| sample.stages.iter().all(|stage| !["Kernel", "-"].contains(&stage.as_str()));
    for (index, sample) in SAMPLES.iter().enumerate().filter(|it| is_shader(it.1)) {
        let optimised = scratch.read(&format!("out/{index}.spv"));
        let module = words(&optimised);
        if MID_SIZED.contains(&starts(&module).count()) {
            scratch.write(&format!("original/{index}.spv"), &sample.binary);
            scratch.write(&format!("optimised/{index}.spv"), &optimised);
            for (number, mutant) in (0..rounds(4)).zip(mutants(&module)) {
                scratch.write(&format!("right/{index}-{number}.spv"), &optimised);
                scratch.write(&format!("wrong/{index}-{number}.spv"), bytes(&mutant));
            }
        }
    }
    let (shaders, faults) = (compare(&scratch, "original", "optimised"), compare(&scratch, "right", "wrong"));
    assert_eq!(shaders.iter().find(|pair| pair["result"] == "different"), None);
    let ran = shaders.iter().filter(|pair| pair["result"] == "same").count();
    let caught = faults.iter().filter(|pair| pair["result"] == "different").count();
    println!("{ran} of {} shaders run; {caught} of {} faults are caught", shaders.len(), faults.len());
    assert!(shaders.len() >= 20 && ran * 100 >= shaders.len() * 95);
    assert!(faults.len() >= 50 && caught * 100 >= faults.len() * 85);
}
