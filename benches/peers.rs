//! Measures `rewrite` beside its first release and the Khronos tools, and prints tables in Markdown. `scripts/bench`
//! runs it, and sets the variables that name programs.
//!
//! Arguments name the tables that are wanted. `REWRITE_CORPUS` and `REWRITE_SHADERS` name folders of modules to add.

mod bindings;
mod inputs;
mod measure;
mod plot;
mod shaders;
mod sizes;
mod specializing;
mod ubershader;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, slice};

use inputs::{Set, generated, scratch};
use measure::{Contender, Usage, heading, race, run, succeed};

const OURS: &str = env!("CARGO_BIN_EXE_rewrite");
const OPTIMISE: &str = "apply builtin:opt --set fast_math=true -q";
const PEER: &str = "spirv-opt -O --skip-validation";
const VULKAN: &str = "vulkan1.3";
const USERS_RULE: &str = "rule shift: OpDecorate(%v, Binding, $n) => OpDecorate(%v, Binding, $n + 8)";

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from)
}

fn program(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set; use scripts/bench"))
}

fn command(words: &str, paths: &[(&str, &Path)]) -> Vec<String> {
    let paths = paths.iter().flat_map(|(flag, path)| [flag.to_string(), path.to_string_lossy().into()]);
    words.split_whitespace().map(String::from).chain(paths).collect()
}

/// This build and the release, with the same arguments.
fn both<'a>(arguments: &[String], inputs: &'a [PathBuf]) -> [Contender<'a>; 2] {
    [OURS.into(), program("REWRITE_RELEASE")].map(|own| Contender { command: [&[own], arguments].concat(), inputs })
}

const TIMES: &str = "ours, ms | 0.1, ms | peer, ms | speed-up over 0.1 | over the peer";

fn times([ours, release, peer]: [Usage; 3]) -> String {
    let over = if peer.was_stopped { "over " } else { "" };
    let [ours, release, peer] = [ours, release, peer].map(|usage| usage.seconds * 1e3);
    format!("{ours:.0} | {release:.0} | {over}{peer:.0} | {:.1} | {over}{:.1}", release / ours, peer / ours)
}

fn small(sets: &[&Set]) {
    heading("shaders | processes", TIMES);
    let (file, folder, rules) = (scratch("output.spv"), scratch("outputs/"), scratch("users.rules"));
    fs::write(&rules, USERS_RULE).expect("the disk has room");
    for Set { name, folder: input, modules } in sets {
        let [each, release_each] = both(&command(OPTIMISE, &[("-o", &file)]), modules);
        let [mut user, release_user] = both(&command(OPTIMISE, &[("-o", &file), ("--rules", &rules)]), modules);
        // Neither of the others validates. `guard` measures that.
        user.command.push("--no-check".into());
        let [all, release_all] = both(&command(OPTIMISE, &[("-o", &folder)]), slice::from_ref(input));
        let peer = Contender { command: command(PEER, &[("-o", &file)]), inputs: modules };
        let [usages @ .., peer] = race([each, release_each, user, release_user, all, release_all, peer]);
        let ways = ["one each", "one each, with a rule file", "one for the folder"];
        for (way, &[ours, release]) in ways.iter().zip(usages.as_chunks().0) {
            println!("| {name}, {} | {way} | {} |", modules.len(), times([ours, release, peer]));
        }
    }
}

fn library(sets: &[&Set]) {
    heading("shaders", "building, ms | in 0.1 | median call, ms | mean call | in 0.1 | speed-up over 0.1");
    for Set { name, modules, .. } in sets {
        let mut least = [[f64::MAX; 3]; 2];
        for side in (0..14).map(|turn| turn % 2) {
            let printed =
                succeed(Command::new(program(["REWRITE_LIBRARY", "REWRITE_RELEASE_LIBRARY"][side])).args(modules));
            let figures = printed.split_whitespace().map(|figure| figure.parse::<f64>().expect("it prints numbers"));
            least[side].iter_mut().zip(figures).for_each(|(least, figure)| *least = least.min(figure * 1e3));
        }
        let [[building, median, mean], [old_building, _, old_mean]] = least;
        println!(
            "| {name} | {building:.2} | {old_building:.1} | {median:.2} | {mean:.2} | {old_mean:.2} | {:.1} |",
            old_mean / mean
        );
    }
}

fn large() {
    heading("job | instructions", &format!("{TIMES} | ours, MB | 0.1, MB | peer, MB"));
    for (job, ours, peer) in [
        ("optimiser", &*format!("{OPTIMISE} -o /dev/null"), &*format!("{PEER} -o /dev/null")),
        ("polyfills", "apply builtin:polyfill -q -o /dev/null", "spirv-opt --skip-validation -o /dev/null"),
    ] {
        for (name, size, is_one) in
            [("100k, many functions", 100_000, false), ("100k, one", 100_000, true), ("1M, one", 1_000_000, true)]
        {
            let inputs = &[generated(size, is_one)];
            let [ours, release] = both(&command(ours, &[]), inputs);
            let usages = race([ours, release, Contender { command: command(peer, &[]), inputs }]);
            println!(
                "| {job} | {name} | {} | {} |",
                times(usages),
                usages.map(|it| format!("{:.0}", it.megabytes)).join(" | ")
            );
        }
    }
}

fn checks(sets: &[&Set]) {
    heading("input | our processes | the peer's", "ours, ms | peer, ms | speed-up");
    let [ours, peer] = [&format!("{OURS} check -q"), "spirv-val"].map(|it| format!("{it} --target-env {VULKAN}"));
    let row = |label: &str, our_inputs: &[PathBuf], peer_inputs: &[PathBuf]| {
        let sides = [(&ours, our_inputs), (&peer, peer_inputs)];
        let usages = race(sides.map(|(words, inputs)| Contender { command: command(words, &[]), inputs }));
        let [ours, peer] = usages.map(|it| it.seconds * 1e3);
        println!("| {label} | {ours:.0} | {peer:.0} | {:.1} |", peer / ours);
    };
    for set in sets {
        let Set { folder, modules, .. } = &inputs::valid(set, VULKAN);
        let (name, all) = (format!("{}, {}", set.name, modules.len()), slice::from_ref(folder));
        row(&format!("{name} | one each | one each"), modules, modules);
        row(&format!("{name} | one | one each"), all, modules);
        row(&format!("{name} | one | one"), all, all);
    }
    for (name, is_one) in [("100k, many functions", false), ("100k, one", true)] {
        let inputs = &[generated(100_000, is_one)];
        row(&format!("{name} | one | one"), inputs, inputs);
    }
}

/// What it costs that users' rules are checked.
fn guard(sets: &[&Set]) {
    heading("input | processes | further rules", "ms | with `--no-check` | added");
    let rules = scratch("users.rules");
    fs::write(&rules, USERS_RULE).expect("the disk has room");
    let row = |label: &str, flags: &str, output: &str, inputs: &[PathBuf]| {
        let contender = |switch| {
            let paths = [("-q", rules.as_path()), ("-o", &scratch(output))];
            Contender { command: command(&format!("{OURS} apply {flags} {switch}"), &paths), inputs }
        };
        let [checked, plain] = race(["", "--no-check"].map(contender)).map(|it| it.seconds * 1e3);
        println!("| {label} | {checked:.0} | {plain:.0} | {:.0}% |", (checked / plain - 1.0) * 100.0);
    };
    for Set { name, folder, modules } in sets {
        row(&format!("{name} | one each | none"), "", "output.spv", modules);
        row(&format!("{name} | one | none"), "", "outputs/", slice::from_ref(folder));
        row(&format!("{name} | one each | `builtin:opt`"), "-r builtin:opt", "output.spv", modules);
    }
    row("100k, many functions | one | none", "", "output.spv", &[generated(100_000, false)]);
}

fn within(folder: &Path, input: &Path) -> PathBuf {
    folder.join(input.file_name().unwrap_or_default())
}

/// The folders of what the peer makes of a set, and of what we do.
fn optimised(Set { name, folder, modules }: &Set) -> [PathBuf; 2] {
    let [theirs, ours] = ["theirs", "fast"].map(|it| scratch(&format!("{name}-{it}")));
    fs::create_dir_all(&theirs).expect("the folder is writable");
    for module in modules {
        // The peer refuses a few.
        fs::copy(module, within(&theirs, module)).expect("the disk has room");
        run(&command(PEER, &[("-o", &within(&theirs, module))]), module);
    }
    succeed(Command::new(OURS).args(command(OPTIMISE, &[("-o", &ours)])).arg(folder));
    [theirs, ours]
}

/// What AMD's compiler makes of the results, as geometric means against the input.
fn driver(sets: &[&Set]) {
    heading("shaders | optimiser", "compiled | machine instructions | helped | hurt | worst | compile time");
    for set in sets {
        for (optimiser, folder) in ["`-O`", "ours"].into_iter().zip(optimised(set)) {
            let stats = command("stats --amd navi21 --timeout 20 -j 1 --format json", &[]);
            let output = Command::new(OURS).args(stats).args([&set.folder, &folder]).output().expect("it is built");
            let report: serde_json::Value = serde_json::from_slice(&output.stdout).expect("it reports");
            let modules = report["modules"].as_array().unwrap_or_else(|| panic!("{report:#}"));
            let count = |side: &serde_json::Value| side["statistics"]["Instructions"].as_f64();
            let ratios = Vec::from_iter(modules.iter().filter_map(|it| Some(count(&it["b"])? / count(&it["a"])?)));
            let [code, time] = ["Instructions", "compile time, ms"].map(|name| &report["totals"][name]);
            let [mean, time] = [code, time].map(|it| it["geomean"].as_f64().unwrap_or(f64::NAN));
            let (worst, changed) =
                (ratios.iter().copied().fold(0.0, f64::max), format!("{} | {}", code["helped"], code["hurt"]));
            println!(
                "| {} | {optimiser} | {} | {mean:.3} | {changed} | {worst:.2} | {time:.2} |",
                set.name,
                ratios.len()
            );
        }
    }
}

/// Prints the sizes of a set's modules. Gives the size of each after the peer, and after us.
fn optimise(set @ Set { name, folder, modules }: &Set) -> Vec<[usize; 2]> {
    let ([theirs, fast], exact) = (optimised(set), scratch(&format!("{name}-both")));
    succeed(Command::new(OURS).args(command("apply builtin:opt", &[("-o", &exact)])).arg(&theirs));
    let read =
        |folder: &PathBuf| Vec::from_iter(modules.iter().map(|it| fs::read(within(folder, it)).unwrap_or_default()));
    let results = [folder, &theirs, &fast, &exact].map(read);
    let totals = results.each_ref().map(|all| {
        let sum = |measure: fn(&[u8]) -> usize| all.iter().map(|it| measure(it)).sum::<usize>();
        format!("{} ({} kB)", sum(sizes::body_size), sum(<[u8]>::len) / 1000)
    });
    let [theirs, ours] = [1, 2].map(|side| results[side].iter().map(|it| sizes::expanded_size(it)).sum::<usize>());
    println!("| {name}, {} | {} | {:.2} |", modules.len(), totals.join(" | "), ours as f64 / theirs as f64);
    results[1].iter().zip(&results[2]).map(|(theirs, ours)| [theirs, ours].map(|it| sizes::body_size(it))).collect()
}

fn sizes(sets: &[&Set]) {
    heading("shaders", "size | after `-O` | after ours | after both | ours / `-O`, calls expanded");
    let points = Vec::from_iter(sets.iter().flat_map(|set| optimise(set)));
    fs::write("docs/sizes.svg", plot::scatter(&points)).expect("the docs are writable");
}

/// No package has spirv-fuzz, so this has no peer. The time includes loading the rules and writing the logs.
fn fuzz(sets: &[&Set]) {
    heading("input", "steps a second | in 0.1 | speed-up over 0.1");
    let large = [("100k, many functions", false), ("100k, one", true)]
        .map(|(name, is_one)| (name, generated(100_000, is_one), 3000));
    for (name, input, steps) in sets.iter().map(|set| (set.name, set.folder.clone(), 300)).chain(large) {
        let arguments =
            command(&format!("fuzz --seeds 0..1 --format json --steps {steps}"), &[("-o", &scratch("variants"))]);
        let contenders = both(&arguments, slice::from_ref(&input));
        let steps = contenders.each_ref().map(|Contender { command, .. }| {
            let report = succeed(Command::new(&command[0]).args(&command[1..]).arg(&input));
            serde_json::from_str::<serde_json::Value>(&report).expect("it reports")["steps"]
                .as_f64()
                .expect("it counts")
        });
        let usages = race(contenders);
        let [ours, release] = [0, 1].map(|side| steps[side] / usages[side].seconds);
        println!("| {name} | {ours:.0} | {release:.0} | {:.1} |", ours / release);
    }
}

fn main() {
    if env::args().nth(1).is_some_and(|argument| argument == bindings::PIPELINES) {
        return bindings::time_pipelines();
    }
    let wanted: Vec<String> = env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let (own, ncnn) = (inputs::own(), inputs::ncnn(Path::new(&program("REWRITE_PYTHON"))));
    let corpus = variable("REWRITE_CORPUS").map(|folder| inputs::corpus(&folder));
    let (medium, yours) =
        (corpus.as_ref().map(inputs::medium), variable("REWRITE_SHADERS").map(|it| inputs::named(&it)));
    if corpus.is_none() {
        eprintln!("REWRITE_CORPUS is not set, so its modules are not measured");
    }
    let real = Vec::from_iter(medium.iter().chain([&ncnn]).chain(&yours));
    let all = Vec::from_iter([&own].into_iter().chain(&corpus).chain([&ncnn]).chain(&yours));
    let tables: [(&str, &dyn Fn()); 10] = [
        ("specialize", &|| specializing::table(OURS)),
        ("driver", &|| driver(&real)),
        ("small", &|| small(&real)),
        ("library", &|| library(&real)),
        ("bindings", &|| bindings::tables(&real, Path::new(&program("REWRITE_DIST")))),
        ("large", &large),
        ("checks", &|| checks(&real)),
        ("guard", &|| guard(&real)),
        ("sizes", &|| sizes(&all)),
        ("fuzz", &|| fuzz(&real)),
    ];
    assert!(
        wanted.iter().all(|name| tables.iter().any(|(own, _)| own == name)),
        "the tables are {:?}",
        tables.map(|(name, _)| name)
    );
    tables
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name))
        .for_each(|(_, print)| print());
}
