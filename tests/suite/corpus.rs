//! Real modules from public test suites. `REWRITE_CORPUS` names a folder of them with a `MANIFEST.tsv`, whose columns
//! are the path, the target environment, the further flags of `spirv-val`, the version, the generator and the stages.

use std::path::Path;
use std::sync::LazyLock;

use crate::support::*;

const RELAXED: [&str; 2] = ["--set", "relax_logical_pointer=true"];

pub struct Sample {
    pub path: String,
    pub environment: String,
    pub flags: Vec<String>,
    pub stages: Vec<String>,
    /// The file as it is stored.
    pub stored: Vec<u8>,
    /// As `spirv-as` makes it, if the file is text.
    pub binary: Vec<u8>,
}

impl Sample {
    /// As both `spirv-val` and `rewrite check` take them.
    pub fn arguments(&self) -> Vec<&str> {
        ["--target-env", &self.environment].into_iter().chain(self.flags.iter().map(String::as_str)).collect()
    }

    pub fn validate(&self, module: &[u8]) -> Result<(), String> {
        validate(module, &self.environment, &self.flags.iter().map(String::as_str).collect::<Vec<_>>())
    }
}

pub static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let folder = std::env::var("REWRITE_CORPUS").expect("REWRITE_CORPUS names the corpus");
    let manifest = std::fs::read_to_string(Path::new(&folder).join("MANIFEST.tsv")).unwrap();
    let sample = |line: &str| {
        let columns: Vec<&str> = line.split('\t').collect();
        let stored = std::fs::read(Path::new(&folder).join(columns[0])).unwrap();
        let binary = if columns[0].ends_with(".spv") { stored.clone() } else { assemble(&stored, columns[1]) };
        let flags = columns[2].split(' ').filter(|&flag| flag != "-").map(String::from).collect();
        Sample {
            path: columns[0].into(),
            environment: columns[1].into(),
            flags,
            stages: columns[5].split(',').map(String::from).collect(),
            stored,
            binary,
        }
    };
    let samples: Vec<_> = manifest.lines().skip(1).map(sample).collect();
    assert!(!samples.is_empty());
    samples
});

pub fn check_samples(check: impl Fn(usize, &Sample) -> Result<(), String> + Sync + Send) {
    let numbered: Vec<_> = SAMPLES.iter().enumerate().collect();
    check_all(&numbered, |&(index, sample)| check(index, sample).map_err(|why| format!("{}: {why}", sample.path)));
}

/// All samples as binaries in one folder, named by their index.
pub fn binaries() -> Scratch {
    let scratch = Scratch::new();
    SAMPLES
        .iter()
        .enumerate()
        .for_each(|(index, sample)| _ = scratch.write(&format!("in/{index}.spv"), &sample.binary));
    scratch
}

/// Rewrites the folder `from` into `to`, and tells how many modules a rule fired in.
pub fn apply_to_all(scratch: &Scratch, rules: &str, from: &str, to: &str, more: &[&str]) -> usize {
    let (more, rules) = ([more, if rules == "rules" { &RELAXED } else { &[] }].concat(), project(rules));
    let run =
        scratch.rewrite(&[&["apply", rules.to_str().unwrap(), from, "-o", to, "--format", "json"], &more[..]].concat());
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.json()["modules"].as_array().unwrap().iter().filter(|it| !it["fired"].as_object().unwrap().is_empty()).count()
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

const HEADER: usize = 20;

#[test]
#[ignore = "needs the corpus"]
fn without_rules_a_module_comes_out_as_it_went_in() {
    let scratch = Scratch::new();
    let rules = scratch.write("empty.rules", "");
    check_samples(|_, sample| {
        let output = apply(&[&rules, "--target-env", &sample.environment], &sample.stored)?;
        let start = if sample.path.ends_with(".spv") { 0 } else { HEADER };
        require(output[start..] == sample.binary[start..] && output[4..8] == sample.binary[4..8], "differs")
    });
}

#[test]
#[ignore = "needs the corpus"]
fn our_text_assembles_back() {
    let scratch = Scratch::new();
    let rules = scratch.write("empty.rules", "");
    check_samples(|index, sample| {
        let name = format!("{index}.spvasm");
        apply(&[&rules, "-o", &scratch.path(&name)], &sample.binary)?;
        let text = scratch.read(&name);
        require(apply(&[&rules], &text)?[HEADER..] == sample.binary[HEADER..], "we read our text differently")?;
        require(
            assemble(&text, &sample.environment)[HEADER..] == sample.binary[HEADER..],
            "spirv-as reads it differently",
        )
    });
}

fn outputs_are_valid(rules: &str, more: &[&str]) -> Scratch {
    let scratch = binaries();
    assert!(apply_to_all(&scratch, rules, "in", "out", more) > 20, "{rules} hardly fired");
    check_samples(|index, sample| {
        let output = scratch.read(&format!("out/{index}.spv"));
        if output == sample.binary { Ok(()) } else { sample.validate(&output) }
    });
    scratch
}

fn assert_same_folders(scratch: &Scratch, a: &str, b: &str) {
    check_samples(|index, _| {
        require(scratch.read(&format!("{a}/{index}.spv")) == scratch.read(&format!("{b}/{index}.spv")), "differs")
    });
}

#[test]
#[ignore = "needs the corpus"]
fn all_rules_give_valid_modules_whatever_the_threads() {
    let scratch = outputs_are_valid("rules", &["-j", "4"]);
    apply_to_all(&scratch, "rules", "in", "serial", &["-j", "1"]);
    assert_same_folders(&scratch, "out", "serial");
}

#[test]
#[ignore = "needs the corpus"]
fn polyfills_and_simplification_are_done_in_one_run() {
    for rules in ["rules/polyfill", "rules/opt", "rules"] {
        let scratch = outputs_are_valid(rules, &[]);
        apply_to_all(&scratch, rules, "out", "again", &[]);
        assert_same_folders(&scratch, "out", "again");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn mutations_give_valid_modules() {
    for file in MUTATIONS_FOR_APPLY.map(project) {
        let scratch = outputs_are_valid(file.to_str().unwrap(), &["--seed", "7"]);
        // What a mutation makes must be fit for the other rules too.
        apply_to_all(&scratch, "rules", "out", "simplified", &[]);
        check_samples(|index, sample| sample.validate(&scratch.read(&format!("simplified/{index}.spv"))));
    }
}
