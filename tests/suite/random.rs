//! The bundled rules keep random programs valid, and keep their results. `REWRITE_ROUNDS` multiplies their number.

use crate::programs::program;
use crate::support::*;

const BATCH: u64 = 250;

#[test]
fn rules_keep_programs_valid_and_their_results_the_same() {
    check_programs(rounds(6), &[]);
}

#[test]
fn so_does_the_worst_form_of_each_value() {
    check_programs(rounds(2), &["--worst-forms"]);
}

fn check_programs(batches: u64, more: &[&str]) {
    check_all(&Vec::from_iter(0..batches), |&number| {
        let scratch = Scratch::new();
        for seed in number * BATCH..(number + 1) * BATCH {
            let (text, binary) =
                (scratch.write("program.spvasm", program(seed)), scratch.write(&format!("in/{seed}.spv"), ""));
            scratch.rewrite(&["apply", "/dev/null", &text, "-o", &binary]).ok()?;
        }
        // Without the polyfills, the optimiser meets what is undefined.
        let mutations = MUTATIONS_FOR_APPLY.map(project);
        let mut arguments =
            vec!["apply", ["builtin:opt", "builtin:"][number as usize % 2], "in", "-o", "out", "-j", "1"];
        arguments.extend(mutations.iter().flat_map(|file| ["-r", file.to_str().unwrap()]).filter(|_| number % 3 == 2));
        scratch.rewrite(&[&arguments[..], more].concat()).ok()?;
        validate_folder(&scratch.path("out"), "vulkan1.2")?;
        let pairs =
            scratch.rewrite(&["compare", "in", "out", "--runs", "8", "-j", "1", "--format", "json"]).json()["pairs"]
                .take();
        let with = |result: &'static str| pairs.as_array().unwrap().iter().filter(move |pair| pair["result"] == result);
        let only_undefined =
            |pair: &&serde_json::Value| pair["reason"].as_str().unwrap().contains("does nothing defined");
        match with("different").chain(with("undecided").filter(|pair| !only_undefined(pair))).next() {
            Some(pair) => Err(format!("{pair:#}")),
            None if with("same").count() < BATCH as usize * 3 / 4 => Err("too few programs do anything defined".into()),
            None => Ok(()),
        }
    });
}

#[test]
fn the_interpreter_agrees_with_lavapipe_on_random_programs() {
    let scratch = Scratch::new();
    (0..60).for_each(|seed| _ = scratch.write(&format!("in/{seed}.spvasm"), program(seed)));
    scratch.rewrite(&["apply", "builtin:polyfill", "in", "-o", "out"]).ok().unwrap();
    let run = scratch.rewrite(&["compare", "in", "out", "--vulkan", "--runs", "4", "--format", "json"]);
    let pairs = run.json()["pairs"].take();
    let pairs = pairs.as_array().unwrap();
    assert!(
        pairs.iter().all(|pair| pair["result"] != "different" && pair["device"]["differs"].is_null()),
        "{}",
        run.text()
    );
    assert!(pairs.iter().filter_map(|pair| pair["device"]["witnessed"].as_u64()).sum::<u64>() > 1000);
}
