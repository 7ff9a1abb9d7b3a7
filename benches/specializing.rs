//! Specialising the project's ubershader, beside `spirv-opt`.

use std::process::Command;
use std::time::Instant;
use std::{fs, slice};

use spirv_rewrite::{Bytes, Constants, RuleSet};

use crate::inputs::scratch;
use crate::measure::{Contender, heading, race, succeed};
use crate::sizes::expanded_size;
use crate::ubershader::{self, Setting};

const VARIANTS: u64 = 20;

/// The least seconds of a few tries.
fn least(job: impl Fn()) -> f64 {
    let once = |_| {
        let start = Instant::now();
        job();
        start.elapsed().as_secs_f64()
    };
    (0..9).map(once).fold(f64::MAX, f64::min)
}

pub fn table(ours: &str) {
    let [source, module, our_output, their_output] = ["uber.comp", "uber.spv", "ours.spv", "theirs.spv"].map(scratch);
    fs::write(&source, ubershader::SOURCE).expect("the disk has room");
    succeed(Command::new("glslang").arg("-V").arg(&source).arg("-o").arg(&module));
    let (binary, rules) = (
        fs::read(&module).expect("it is there"),
        RuleSet::builder().path("builtin:opt").build().expect("it is bundled"),
    );
    let prepare = || rules.prepare(&Bytes(&binary)).expect("it is valid");
    let (prepared, mut sums, mut larger) = (prepare(), [0.0; 6], 0);
    for setting in (0..VARIANTS).map(ubershader::setting) {
        let contender = |flags: Vec<String>, output: &std::path::Path| Contender {
            command: flags.into_iter().chain(["-o".into(), output.to_string_lossy().into()]).collect(),
            inputs: slice::from_ref(&module),
        };
        let [process, peer] = race([
            contender(our_command(ours, &setting), &our_output),
            contender(peer_command(&setting), &their_output),
        ]);
        let [size, peer_size] =
            [&our_output, &their_output].map(|it| expanded_size(&fs::read(it).expect("it is written")));
        let constants = setting.iter().fold(Constants::new(), |all, (id, value)| all.set(id, value));
        let [first, further] =
            [least(|| _ = prepare().specialize(&constants)), least(|| _ = prepared.specialize(&constants))];
        let figures = [size as f64, peer_size as f64, peer.seconds, process.seconds, first, further];
        sums.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += figure / VARIANTS as f64);
        larger += usize::from(size > peer_size);
    }
    let [size, peer_size, peer, times @ ..] = sums;
    heading(
        "ubershader",
        "size | peer's size | larger than the peer's | peer, ms | a process, ms | preparing and one variant | each further variant",
    );
    let times = times.map(|seconds| format!("{:.2} ({:.0}x)", seconds * 1e3, peer / seconds)).join(" | ");
    println!("| own | {size:.0} | {peer_size:.0} | {larger} of {VARIANTS} | {:.0} | {times} |", peer * 1e3);
}

fn our_command(program: &str, setting: &Setting) -> Vec<String> {
    let constants = setting.iter().map(|(id, value)| format!("--constant={id}={value}"));
    [program, "specialize", "-q"].map(String::from).into_iter().chain(constants).collect()
}

fn peer_command(setting: &Setting) -> Vec<String> {
    [vec!["spirv-opt".into()], ubershader::peer_flags(setting), vec!["-O".into()]].concat()
}
