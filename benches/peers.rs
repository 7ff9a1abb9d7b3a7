//! Measures `rewrite` beside the Khronos tools, and prints a table in Markdown. `scripts/bench` runs it.
//!
//! An argument keeps only the rows that contain it. `REWRITE_CORPUS` names a folder of real modules to add.

mod plot;
mod shaders;
mod sizes;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A run is stopped at this much CPU time or address space.
const LIMIT_SECONDS: u64 = 20;
const LIMIT_BYTES: u64 = 8 << 30;
/// Each figure is the least of this many runs, or of fewer once they have taken `ENOUGH_SECONDS`.
const RUNS: usize = 9;
const ENOUGH_SECONDS: f64 = 4.0;

/// A name, our command and the peer's. The input comes last.
const JOBS: [(&str, &str, &str); 4] = [
    (
        "optimiser",
        "apply builtin:opt --set fast_math=true -q -o /dev/null",
        "spirv-opt -O --skip-validation -o /dev/null",
    ),
    ("checks", "check -q", "spirv-val"),
    ("polyfills", "apply builtin:polyfill -q -o /dev/null", "spirv-opt --skip-validation -o /dev/null"),
    (
        "all rules",
        "apply builtin: -q -o /dev/null",
        "spirv-opt --skip-validation -o /dev/null --simplify-instructions --redundancy-elimination \
         --eliminate-dead-code-aggressive",
    ),
];

/// Makes the modules of one row.
type Inputs = Box<dyn Fn() -> Vec<PathBuf>>;

#[derive(Clone, Copy, Default)]
struct Usage {
    seconds: f64,
    megabytes: f64,
    was_stopped: bool,
}

/// CPU time and peak memory of one process, with all its threads.
#[expect(clippy::zombie_processes, reason = "`wait4` reaps it")]
fn run(command: &[&str], input: &Path) -> Usage {
    let mut process = Command::new(command[0]);
    process.args(&command[1..]).arg(input).stdout(Stdio::null()).stderr(Stdio::null());
    let limits = [(libc::RLIMIT_CPU, LIMIT_SECONDS), (libc::RLIMIT_AS, LIMIT_BYTES)];
    // SAFETY: `setrlimit` may be called between fork and exec, and `wait4` fills the structures that it is given.
    let (status, usage) = unsafe {
        process.pre_exec(move || {
            for (resource, limit) in limits {
                libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit, rlim_max: limit });
            }
            Ok(())
        });
        let child = process.spawn().unwrap_or_else(|error| panic!("{}: {error}", command[0]));
        let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        (status, usage)
    };
    assert!(status == 0 || command[0].starts_with("spirv-"), "{command:?} failed on {}", input.display());
    let seconds = [usage.ru_utime, usage.ru_stime].iter().map(|it| it.tv_sec as f64 + it.tv_usec as f64 / 1e6).sum();
    Usage { seconds, megabytes: usage.ru_maxrss as f64 / 1024.0, was_stopped: libc::WIFSIGNALED(status) }
}

/// One process for each input.
fn run_all(command: &[&str], inputs: &[PathBuf]) -> Usage {
    inputs.iter().map(|input| run(command, input)).fold(Usage::default(), |all, one| Usage {
        seconds: all.seconds + one.seconds,
        megabytes: all.megabytes.max(one.megabytes),
        // The peer aborts at once on one module of the corpus, which is no limit of ours.
        was_stopped: one.was_stopped && inputs.len() == 1,
    })
}

/// The two commands take turns, so that a busy machine slows both.
fn race(commands: [&[&str]; 2], inputs: &[PathBuf]) -> [Usage; 2] {
    let mut runs: [Vec<Usage>; 2] = Default::default();
    for turn in (0..2 * RUNS).map(|turn| turn % 2) {
        if runs[turn].iter().map(|usage| usage.seconds).sum::<f64>() < ENOUGH_SECONDS {
            runs[turn].push(run_all(commands[turn], inputs));
        }
    }
    runs.map(|runs| runs.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).expect("each has run"))
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stdout));
}

/// Compiles a generated shader, unless an earlier run has.
fn generated(folder: &Path, instructions: usize, is_one_function: bool) -> PathBuf {
    let source = folder.join(format!("{instructions}-{}.comp", if is_one_function { "one" } else { "many" }));
    let module = source.with_extension("spv");
    if !module.exists() {
        let mut file = BufWriter::new(File::create(&source).expect("the folder is writable"));
        shaders::write(&mut file, instructions, is_one_function)
            .and_then(|()| file.flush())
            .expect("the disk has room");
        succeed(Command::new("glslang").arg("-V").arg(&source).arg("-o").arg(&module));
    }
    module
}

/// The Vulkan shaders of the corpus that need no flags to be valid, as binaries.
fn corpus(folder: &Path, corpus: &Path) -> Vec<PathBuf> {
    let manifest = fs::read_to_string(corpus.join("MANIFEST.tsv")).expect("the corpus has a manifest");
    let rows = manifest.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
    let binary = |(index, row): (usize, Vec<&str>)| {
        let (stored, copy) = (corpus.join(row[0]), folder.join(format!("corpus/{index}.spv")));
        match row[0].ends_with(".spv") {
            _ if copy.exists() => {}
            true => _ = fs::copy(stored, &copy).expect("the disk has room"),
            false => succeed(Command::new("spirv-as").args(["--target-env", row[1], "-o"]).arg(&copy).arg(stored)),
        }
        copy
    };
    fs::create_dir_all(folder.join("corpus")).expect("the folder is writable");
    rows.filter(|row| row[1].starts_with("vulkan") && row[2] == "-").enumerate().map(binary).collect()
}

/// glslang's output for the project's own shaders.
fn own_shaders(folder: &Path) -> Vec<PathBuf> {
    fs::create_dir_all(folder.join("own")).expect("the folder is writable");
    let compile = |source: PathBuf| {
        let module = folder.join("own").join(source.file_name().unwrap_or_default()).with_extension("spv");
        succeed(Command::new("glslang").arg("-V").arg(source).arg("-o").arg(&module));
        module
    };
    fs::read_dir("tests/shaders").into_iter().flatten().flatten().map(|entry| compile(entry.path())).collect()
}

/// Optimises modules that fill a folder. Prints their sizes, and the time of one process for all beside the peer's of
/// one for each. Gives each module's size after the peer, and after us.
fn optimise(name: &str, inputs: &[PathBuf], folder: &Path) -> Vec<[usize; 2]> {
    let [theirs, fast, both] = ["theirs", "fast", "both"].map(|it| folder.join(format!("{name}-{it}")));
    let within = |folder: &Path, input: &Path| folder.join(input.file_name().unwrap_or_default());
    fs::create_dir_all(&theirs).expect("the folder is writable");
    let mut seconds = 0.0;
    for input in inputs {
        // The peer refuses a few.
        fs::write(within(&theirs, input), fs::read(input).unwrap_or_default()).expect("the disk has room");
        seconds +=
            run(&["spirv-opt", "-O", "--skip-validation", "-o", &within(&theirs, input).to_string_lossy()], input)
                .seconds;
    }
    let ours = |output: &Path, setting: &str, input: &Path| {
        let command =
            [env!("CARGO_BIN_EXE_rewrite"), "apply", "builtin:opt", "--set", setting, "-o", &output.to_string_lossy()];
        (0..3).map(|_| run(&command, input).seconds).fold(f64::MAX, f64::min)
    };
    let all = inputs[0].parent().unwrap_or(folder);
    let (own_seconds, _) = (ours(&fast, "fast_math=true", all), ours(&both, "fast_math=false", &theirs));
    let read = |folder: &Path| Vec::from_iter(inputs.iter().map(|it| fs::read(within(folder, it)).unwrap_or_default()));
    let modules = [all, &theirs, &fast, &both].map(read);
    let totals = modules.each_ref().map(|all| {
        let sum = |measure: fn(&[u8]) -> usize| all.iter().map(|it| measure(it)).sum::<usize>();
        format!("{} ({} kB)", sum(sizes::body_size), sum(<[u8]>::len) / 1000)
    });
    let times = format!("{:.0} | {:.0} | {:.1}", own_seconds * 1e3, seconds * 1e3, seconds / own_seconds);
    println!("| {name}, {} modules | {} | {times} |", inputs.len(), totals.join(" | "));
    modules[1].iter().zip(&modules[2]).map(|(theirs, ours)| [theirs, ours].map(|it| sizes::body_size(it))).collect()
}

/// No package has spirv-fuzz, so this has no peer. The time includes loading the rules and writing the logs.
fn fuzz(name: &str, inputs: &[PathBuf], steps: usize, folder: &Path) {
    let (steps, output) = (steps.to_string(), folder.join("variants"));
    let mut command =
        vec![env!("CARGO_BIN_EXE_rewrite"), "fuzz", "--seeds", "0..1", "--format", "json", "--steps", &steps];
    command.extend(["-o"].into_iter().chain([&output].into_iter().chain(&inputs[1..]).filter_map(|it| it.to_str())));
    let report = Command::new(command[0]).args(&command[1..]).arg(&inputs[0]).output().expect("it is built").stdout;
    let steps = serde_json::from_slice::<serde_json::Value>(&report).expect("it reports")["steps"].take();
    let rate = steps.as_f64().unwrap_or(0.0) / run(&command, &inputs[0]).seconds;
    println!("| {name} | {steps} | {rate:.0} |");
}

fn main() {
    let filters: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let mut workloads: Vec<(String, Inputs)> = Vec::new();
    for (is_one, shape) in [(false, "many functions"), (true, "one function")] {
        for (size, name) in [(10_000, "10k"), (100_000, "100k"), (1_000_000, "1M")] {
            workloads.push((format!("{name}, {shape}"), Box::new(move || vec![generated(folder, size, is_one)])));
        }
    }
    match std::env::var_os("REWRITE_CORPUS") {
        Some(path) => workloads.push(("corpus".into(), Box::new(move || corpus(folder, Path::new(&path))))),
        None => eprintln!("REWRITE_CORPUS is not set, so only generated modules are measured"),
    }

    println!("| job | input | CPU ms | peer's | times faster | peak MB | peer's |\n|---|---|--:|--:|--:|--:|--:|");
    for (job, ours, peer) in JOBS {
        let ours: Vec<&str> = [env!("CARGO_BIN_EXE_rewrite")].into_iter().chain(ours.split_whitespace()).collect();
        let peer: Vec<&str> = peer.split_whitespace().collect();
        for (name, inputs) in workloads.iter().filter(|it| filters.iter().all(|f| job.contains(f) || it.0.contains(f)))
        {
            let [ours, peer] = race([&ours, &peer], &inputs());
            let over = if peer.was_stopped { "over " } else { "" };
            println!(
                "| {job} | {name} | {:.1} | {over}{:.0} | {over}{:.1} | {:.0} | {over}{:.0} |",
                ours.seconds * 1e3,
                peer.seconds * 1e3,
                peer.seconds / ours.seconds,
                ours.megabytes,
                peer.megabytes
            );
        }
    }
    if filters.iter().all(|filter| "sizes".contains(filter)) {
        println!(
            "\n| input | size | after `-O` | after ours | after both | CPU ms | peer's | times faster |\n|---|{}",
            "--:|".repeat(7)
        );
        let mut points = optimise("own", &own_shaders(folder), folder);
        points
            .extend(workloads.iter().filter(|it| it.0 == "corpus").flat_map(|it| optimise("corpus", &it.1(), folder)));
        fs::write("docs/sizes.svg", plot::scatter(&points)).expect("the docs are writable");
    }
    if filters.iter().all(|filter| "fuzz".contains(filter)) {
        println!("\n| fuzz | steps | steps a CPU second |\n|---|--:|--:|");
        for (name, inputs) in workloads.iter().filter(|it| !it.0.starts_with("1M")) {
            fuzz(name, &inputs(), if name == "corpus" { 300 } else { 10_000 }, folder);
        }
    }
}
