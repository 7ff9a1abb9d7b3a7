//! Real modules with one memory instruction, variable or pointer type spoiled: our checks and the Khronos validator
//! must reject the same ones, as far as the validator's reason is about memory instructions.

use std::collections::BTreeMap;
use std::sync::Mutex;

use fastrand::Rng;
use rspirv::spirv::Op;

use crate::corpus::{SAMPLES, Sample};
use crate::support::*;

const BATCH: u64 = 25;
const CLASSES: [u32; 14] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 5349, 12];

/// Parts of the validator's messages about memory instructions, one to a line.
const IN_SCOPE: &str = include_str!("../memory_reasons.txt");

fn is_target(op: Op) -> bool {
    use Op::*;
    matches!(op, Variable | TypePointer | Load | Store | CopyMemory | CopyMemorySized | ArrayLength)
        || matches!(op, AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain)
        || matches!(op, PtrEqual | PtrNotEqual | PtrDiff | CooperativeMatrixLengthKHR | CooperativeMatrixLengthNV)
        || matches!(
            op,
            CooperativeMatrixLoadKHR | CooperativeMatrixStoreKHR | CooperativeMatrixLoadNV | CooperativeMatrixStoreNV
        )
}

struct Instruction {
    op: Op,
    words: Vec<u32>,
}

impl Instruction {
    /// How many of its words after the first are its type and its result.
    fn head(&self) -> usize {
        let operands = rspirv::grammar::INSTRUCTION_TABLE.get(self.op).operands;
        operands.iter().filter(|it| format!("{:?}", it.kind).starts_with("IdResult")).count()
    }
}

fn split(module: &[u32]) -> Vec<Instruction> {
    let (mut rest, mut all) = (&module[5..], Vec::new());
    while let Some(first) = rest.first() {
        let words = rest.split_off(..*first as usize >> 16).unwrap().to_vec();
        all.push(Instruction { op: Op::from_u32(words[0] & 0xffff).unwrap_or(Op::Nop), words });
    }
    all
}

/// `None` if the module has nothing to spoil.
fn spoiled(module: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let (header, mut all) = (&module[..20], split(&words(module)));
    let mut ops: Vec<Op> = all.iter().map(|it| it.op).filter(|&op| is_target(op)).collect();
    ops.sort_unstable();
    ops.dedup();
    let op = random.choice(ops)?;
    let at = random.choice(Vec::from_iter((0..all.len()).filter(|&index| all[index].op == op)))?;

    // What the instruction may name without breaking the rules on ids: globals, and what its block has made.
    let (globals, block) = (
        all.iter().position(|it| it.op == Op::Function).unwrap_or(at).min(at),
        all[..at].iter().rposition(|it| it.op == Op::Label),
    );
    let before = all[..globals].iter().chain(&all[block.map_or(at, |label| label + 1)..at]);
    let is_type = |it: &&Instruction| format!("{:?}", it.op).starts_with("Type") && it.op != Op::TypeForwardPointer;
    let types: Vec<(Op, u32)> = before.clone().filter(is_type).map(|it| (it.op, it.words[1])).collect();
    let values: Vec<(Op, u32)> =
        before.filter(|it| it.head() == 2 && it.op != Op::ExtInst).map(|it| (it.op, it.words[2])).collect();
    let other = |pool: &[(Op, u32)], old: u32, random: &mut Rng| {
        let kind = pool.iter().find(|it| it.1 == old).map(|it| it.0).filter(|_| random.bool());
        random
            .choice(Vec::from_iter(pool.iter().filter(|it| it.1 != old && kind.is_none_or(|kind| kind == it.0))))
            .map(|it| it.1)
    };

    let (head, words) = (all[at].head(), &mut all[at].words);
    // The last word before any masks.
    let (last, plain) = (
        words.len() - 1,
        match op {
            Op::Store | Op::CopyMemory => 2,
            Op::Load | Op::CopyMemorySized | Op::ArrayLength => 3,
            _ => head + 3,
        },
    );
    let operand = random.usize(head + 1..=last.min(plain));
    match (op, random.u8(..4)) {
        (Op::TypePointer, 0 | 1) => words[2] = random.choice(CLASSES)?,
        (Op::TypePointer, _) => words[3] = other(&types, words[3], random)?,
        (_, 0) if head == 2 => words[1] = other(&types, words[1], random)?,
        (Op::Variable, 1) => words[3] = random.choice(CLASSES)?,
        (Op::Variable, 2) => {
            words.truncate(4);
            words.push(other(&values, 0, random)?);
        }
        (Op::Variable, _) => {
            let (_, pointer) = random.choice(Vec::from_iter(types.iter().filter(|it| it.0 == Op::TypePointer)))?;
            let class = all.iter().find(|it| it.op == Op::TypePointer && it.words[1] == *pointer)?.words[2];
            (all[at].words[1], all[at].words[3]) = (*pointer, class);
        }
        (Op::Load | Op::Store | Op::CopyMemory | Op::CopyMemorySized, 1) => {
            words.truncate(plain + 1);
            for _ in 0..random.usize(..=if matches!(op, Op::Load | Op::Store) { 1 } else { 2 }) {
                let mask = random.u32(..64) & random.u32(..64);
                words.push(mask);
                words.extend((mask & 2 != 0).then(|| [0, 1, 2, 3, 4, 8, 12, 16][random.usize(..8)]));
                for _ in 0..(mask & 24).count_ones() {
                    words.push(other(&values, 0, random)?);
                }
            }
        }
        (Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain, 1) => {
            if random.bool() && last > 4 { _ = words.pop() } else { words.push(other(&values, 0, random)?) }
        }
        (Op::ArrayLength, 1) => words[4] += 1,
        _ => words[operand] = other(&values, words[operand], random)?,
    }
    let words = &mut all[at].words;
    words[0] = (words.len() as u32) << 16 | op as u32;
    Some(header.iter().copied().chain(all.iter().flat_map(|it| bytes(&it.words))).collect())
}

/// Counts the modules with each outcome.
fn judge(sample: &Sample, seed: u64, counts: &Mutex<BTreeMap<&str, usize>>) -> Result<(), String> {
    let (scratch, mut random) = (Scratch::new(), Rng::with_seed(seed));
    let modules: Vec<_> =
        (0..4 * BATCH).filter_map(|_| spoiled(&sample.binary, &mut random)).take(BATCH as usize).collect();
    modules.iter().enumerate().for_each(|(number, module)| _ = scratch.write(&format!("in/{number:02}.spv"), module));
    if modules.is_empty() {
        return Ok(());
    }
    let arguments = ["check", "in", "--format", "json", "-j", "1", "--target-env", &sample.environment];
    let ours = scratch.rewrite(&[&arguments, sample.settings()].concat()).json()["modules"].take();
    let mut failures = Vec::new();
    for (module, ours) in modules.iter().zip(ours.as_array().unwrap()) {
        let we_reject = !ours["error"].is_null() || !ours["findings"].as_array().unwrap().is_empty();
        let verdict = sample.validate(module);
        let outcome = match (&verdict, we_reject) {
            (Err(why), _) if why.starts_with(&format!("exit {KILLED}:")) => "no verdict",
            (Ok(()), false) => "both accept",
            (Err(_), true) => "both reject",
            (Err(why), false) if !IN_SCOPE.lines().any(|reason| why.contains(reason)) => "out of scope",
            _ => "disagree",
        };
        if outcome == "disagree" || outcome == "out of scope" && std::env::var_os("REWRITE_VERBOSE").is_some() {
            let (theirs, ours) = (verdict.err().unwrap_or_default().replace('\n', " "), &ours["findings"][0]);
            failures.push(format!(
                "{outcome}: {theirs:.400} / {} {} / {} with seed {seed}",
                ours["rule"], ours["instruction"], sample.path
            ));
        }
        *counts.lock().unwrap().entry(outcome).or_default() += 1;
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n")) }
}

#[test]
#[ignore = "needs the corpus"]
fn we_reject_what_the_validator_rejects_about_memory_and_nothing_that_it_accepts() {
    let small: Vec<&Sample> = SAMPLES.iter().filter(|sample| sample.binary.len() < 40_000).collect();
    let counts = Mutex::new(BTreeMap::new());
    check_all(&Vec::from_iter(0..rounds(100)), |&seed| judge(small[seed as usize * 631 % small.len()], seed, &counts));
    let counts = counts.into_inner().unwrap();
    println!("{counts:?}");
    assert!(counts["both accept"] > 100 && counts["both reject"] > 1000, "{counts:?}");
}
