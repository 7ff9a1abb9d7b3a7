//! What can be asked for.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};

use super::validator_flags::ValidatorFlags;
use crate::drivers::fuzz::Limits;
use crate::running::Binding;
use crate::spirv::Environment;

/// Rewrites SPIR-V by declarative rules.
#[derive(Parser)]
#[command(name = "rewrite", version, after_help = format!("{APPLY_EXAMPLES}\n\n{NOTES}"))]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

const NOTES: &str = "\
RULES is a file, a directory of .rules files, or a bundled set such as builtin:opt or builtin:patch/strip_debug.
INPUT is a binary module, assembly text, a list of hexadecimal words, a directory of .spv, .spirv and .spvasm files,
or - for standard input.

Exit status: 0 done; 1 the answer is no; 2 the job could not be done.";

const APPLY_EXAMPLES: &str = "\
Examples:
  rewrite apply builtin:opt in.spv -o out.spv
  rewrite apply my.rules shaders/ -o patched/ --set binding_offset=8
  rewrite apply my.rules in.spv --diff";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Rewrite modules by rules
    #[command(after_help = format!("{APPLY_EXAMPLES}\n\n{NOTES}"))]
    Apply(Apply),
    /// Make variants of a module for values of its specialisation constants, and optimise them
    #[command(
        after_help = "Examples:\n  rewrite specialize uber.spv --constant 0=true --constant 1=4 -o variant.spv\n  \
                            rewrite specialize uber.spv --variants pipelines.txt -o variants/"
    )]
    Specialize(Specialize),
    /// Take a command line of spirv-opt
    #[command(
        after_help = "Examples:\n  rewrite opt -O --strip-debug in.spv -o out.spv\n  rewrite opt --print-mapping"
    )]
    #[command(override_usage = "rewrite opt [FLAG OF SPIRV-OPT]... [INPUT] -o OUT")]
    Opt(AnyOpt),
    /// Show what a Vulkan driver's compiler makes of modules, or of two sets of them
    #[command(after_help = "Example: rewrite stats shaders/ optimised/")]
    Stats(Stats),
    /// Compile the module on standard input, for `stats`
    #[command(hide = true)]
    StatsWorker {
        #[arg(long)]
        amd: bool,
    },
    /// Show each instruction that a pattern matches
    #[command(after_help = "Example: rewrite find 'OpUDiv(_, $c) if !is_power_of_two($c)' shaders/")]
    Find(Find),
    /// Report what `check` rules find; by default, all that makes a module invalid
    #[command(after_help = "Example: rewrite check shaders/ --target-env vulkan1.3")]
    Check(Check),
    /// Make variants of modules that compute the same, each with a log
    #[command(after_help = "Example: rewrite fuzz shaders/ --seeds 0..1000 -o found/ -- ./crashes-the-driver")]
    Fuzz(Fuzz),
    /// Make a variant again from its log, or from some of its steps
    #[command(after_help = "Example: rewrite replay v.spv.json in.spv -o v.spv")]
    Replay(Replay),
    /// Find the few steps of a log that keep a variant interesting
    #[command(after_help = "Example: rewrite shrink v.spv.json in.spv -o small.spv -- ./crashes-the-driver")]
    Shrink(Shrink),
    /// Run two modules on the same inputs, and show the first output that differs
    #[command(after_help = "Example: rewrite compare in.spv in.rewritten.spv")]
    Compare(Compare),
    /// Run the tests in rule files, and try each `simplify` rule on sample values
    #[command(after_help = "Example: rewrite test my.rules")]
    Test(Test),
    /// Prove rules right with the z3 solver, or show inputs on which they are wrong
    #[command(after_help = "Example: rewrite prove my.rules --max-width 16")]
    Prove(Prove),
    /// Show the rules and options of rule files, or the patches that are built in
    #[command(after_help = "Example: rewrite list builtin:opt")]
    List {
        /// Files or directories of rules [default: the patches]
        rules: Vec<PathBuf>,
    },
    /// Show the hash of each module, as `input_hash()` and the Vulkan layer have it
    #[command(after_help = "Example: rewrite hash shaders/")]
    Hash {
        /// The modules
        #[arg(required = true, value_name = "INPUT")]
        inputs: Vec<PathBuf>,
    },
    /// Lay out rule files in the one style
    #[command(after_help = "Example: rewrite fmt --check rules/")]
    Fmt(Fmt),
    /// Serve an editor, by the Language Server Protocol on standard input and output
    Lsp {
        /// Has no effect; some editors pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print the completions for a shell
    #[command(after_help = "Example: rewrite completions bash > ~/.local/share/bash-completion/completions/rewrite")]
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    #[command(after_help = "Example: rewrite man | man -l -")]
    Man,
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Set an option of the rules
    #[arg(long, global = true, value_name = "NAME=VALUE", value_parser = setting)]
    pub set: Vec<(String, String)>,
    /// Set options from a file of NAME = VALUE entries, before --set
    #[arg(long, global = true, value_name = "FILE")]
    pub options: Vec<PathBuf>,
    /// Use only the rule of this name; may be repeated
    #[arg(long, global = true, value_name = "NAME")]
    pub only: Vec<String>,
    /// Decides every random choice
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The environment, as the Khronos tools name it [default: the module's own version]
    #[arg(long, global = true, value_name = "ENV")]
    pub target_env: Option<Environment>,
    /// How to report
    #[arg(long, global = true, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    /// The number of threads [default: one for each core]
    #[arg(short, long, global = true, value_name = "N")]
    pub jobs: Option<usize>,
    /// Print only errors, findings, and what the rules left undone
    #[arg(short, long, global = true)]
    pub quiet: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// A line for each finding, as a compiler prints them. For `check` and `apply`
    Line,
    /// The findings as SARIF 2.1.0. For `check` and `apply`
    Sarif,
}

#[derive(Args, Default)]
pub struct Judging {
    /// Treat the warnings of checks as errors
    #[arg(long)]
    pub deny_warnings: bool,
    /// Don't run the check of this name; may be repeated
    #[arg(long, value_name = "NAME")]
    pub allow: Vec<String>,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("it must have the form NAME=VALUE")
}

#[derive(Args, Default)]
pub struct Apply {
    /// The rules to apply
    pub rules: PathBuf,
    /// The modules to rewrite
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Further rules, which run after the first
    #[arg(short = 'r', long = "rules", value_name = "MORE_RULES")]
    pub more_rules: Vec<PathBuf>,
    /// A file (text if it ends in .spvasm), a directory, or - [default: in.spv gives in.rewritten.spv]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Replace each input
    #[arg(long, conflicts_with = "output")]
    pub in_place: bool,
    /// The inputs are the stages of one graphics pipeline, and rules see the others. All are written, or none
    #[arg(long)]
    pub pipeline: bool,
    /// Write the records that rules emit as JSON, to a file or to -, and write no module unless asked to
    #[arg(long, value_name = "FILE")]
    pub records: Option<PathBuf>,
    #[command(flatten)]
    pub judging: Judging,
    /// Fail, and write nothing, for a module in which a rule leaves a match alone, never settles or breaks validity
    #[arg(long)]
    pub strict: bool,
    #[command(flatten)]
    pub validation: Validation,
    /// Show the changes to the assembly, each with its rule, and write no module unless asked to
    #[arg(long)]
    pub diff: bool,
    /// Tell which rules fired where; with --only, also why a rule did not
    #[arg(long)]
    pub explain: bool,
    /// Fail, and write nothing, for a module in which this rule does not fire; may be repeated
    #[arg(long, value_name = "NAME")]
    pub require: Vec<String>,
    /// Write the files that each output depends on, in the syntax of Make
    #[arg(long, value_name = "FILE", conflicts_with = "in_place")]
    pub depfile: Option<PathBuf>,
    /// For testing: simplify to the most roundabout form of each value
    #[arg(long, hide = true)]
    pub worst_forms: bool,
    /// For testing: memoise nothing, and try every rule everywhere in each round
    #[arg(long, hide = true)]
    pub exhaustive: bool,
}

#[derive(Args, Clone, Default)]
pub struct Validation {
    /// Don't check what rules that aren't bundled have changed
    #[arg(long)]
    pub no_check: bool,
    /// Run spirv-val on each result, or else the bundled checks. If it is invalid, find the rule at fault and write nothing
    #[arg(long)]
    pub validate: bool,
    /// A flag for spirv-val, such as --scalar-block-layout; may be repeated
    #[arg(long, value_name = "FLAG", requires = "validate", allow_hyphen_values = true)]
    pub validator_flag: Vec<String>,
}

#[derive(Args)]
pub struct Specialize {
    /// The module
    pub input: PathBuf,
    /// A file (text if it ends in .spvasm) or -; with --variants, a directory
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// The value of the constant with this SpecId or name; may be repeated
    #[arg(long, value_name = "ID=VALUE", value_parser = setting)]
    pub constant: Vec<(String, String)>,
    /// Make a variant for each line, which has ID=VALUE pairs between spaces. Line N, from 0, gives OUT/STEM.N.spv
    #[arg(long, value_name = "FILE")]
    pub variants: Option<PathBuf>,
    /// Leave the other specialisation constants as they are [default: freeze them at their defaults]
    #[arg(long)]
    pub keep_others: bool,
    /// Rules to apply to each variant besides builtin:opt; may be repeated
    #[arg(short, long)]
    pub rules: Vec<PathBuf>,
    /// Fail, and write nothing, for a variant in which a rule leaves a match alone, never settles or breaks validity
    #[arg(long)]
    pub strict: bool,
    #[command(flatten)]
    pub validation: Validation,
}

// What the help shows of `opt`. The flags of spirv-opt have an order, so they are read apart.
#[derive(Args)]
pub struct AnyOpt {
    /// Flags of spirv-opt, the input, and `-o OUT`. `--print-mapping` shows the rules that flags become instead, and
    /// `--validate-after-all` runs spirv-val after each
    #[arg(allow_hyphen_values = true, trailing_var_arg = true, value_name = "WORD")]
    words: Vec<OsString>,
}

// What is left of its command line without those flags.
#[derive(Parser)]
#[command(name = "rewrite opt", version, args_override_self = true)]
pub struct OptCommandLine {
    #[command(flatten)]
    pub opt: Opt,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Opt {
    /// The module [default: standard input]
    pub input: Option<PathBuf>,
    /// A file (text if it ends in .spvasm), or -
    #[arg(short, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Show the rules and options that the flags become, or with none that all do
    #[arg(long)]
    pub print_mapping: bool,
    /// Run spirv-val after each run of rules
    #[arg(long)]
    pub validate_after_all: bool,
}

#[derive(Args)]
pub struct Stats {
    /// A module, or a directory of modules
    #[arg(value_name = "A")]
    pub first: PathBuf,
    /// A module to set beside it, or a directory with the same paths
    #[arg(value_name = "B")]
    pub second: Option<PathBuf>,
    /// Use Mesa's compiler for this AMD GPU, such as navi21 or polaris10, even if there is a GPU
    #[arg(long, value_name = "FAMILY")]
    pub amd: Option<String>,
    /// The time that the driver has for each module
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,
}

#[derive(Args)]
pub struct Test {
    /// Files or directories of rules
    #[arg(required = true)]
    pub rules: Vec<PathBuf>,
    /// Make each test that fails expect what the rules give
    #[arg(long)]
    pub update: bool,
}

#[derive(Args)]
pub struct Fmt {
    /// Files or directories of rules, or - for standard input
    #[arg(required = true)]
    pub rules: Vec<PathBuf>,
    /// Change nothing, and fail if a file would change
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub struct Prove {
    /// The rules to prove
    #[arg(required = true)]
    pub rules: Vec<PathBuf>,
    /// Fail also if a rule is unknown at some width, or can never match
    #[arg(long)]
    pub strict: bool,
    /// The time that the solver has for each question
    #[arg(long, value_name = "SECONDS", default_value_t = 3.0)]
    pub timeout: f64,
    /// Leave out wider numbers, for a quick run
    #[arg(long, value_name = "BITS", default_value_t = 64, value_parser = clap::value_parser!(u8).range(8..=64))]
    pub max_width: u8,
    /// Leave out longer vectors, for a quick run
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(2..=4))]
    pub max_lanes: u8,
    /// The z3 program
    #[arg(long, value_name = "PROGRAM", default_value = "z3")]
    pub solver: PathBuf,
}

#[derive(Args)]
pub struct Compare {
    /// The module that says what is defined, or a directory of modules
    #[arg(value_name = "A")]
    pub first: PathBuf,
    /// The module that must do the same, or a directory with the same paths
    #[arg(value_name = "B")]
    pub second: PathBuf,
    /// Run compute shaders on a Vulkan device instead of in the interpreter
    #[arg(long)]
    pub vulkan: bool,
    /// How far floats may differ: relatively, or absolutely below one
    #[arg(long, value_name = "X", default_value_t = 0.0)]
    pub tolerance: f64,
    /// Don't compare what is written to a descriptor set, or to one of its bindings; may be repeated
    #[arg(long, value_name = "SET[:BINDING]", value_parser = binding)]
    pub ignore: Vec<Binding>,
    /// The number of inputs to start from; the search for more goes on for longer the more there are
    #[arg(long, value_name = "N", default_value = "32")]
    pub runs: NonZeroUsize,
    /// The instructions that A may execute on one input, in all its invocations together
    #[arg(long, value_name = "N", default_value_t = 2_000_000)]
    pub max_steps: u64,
}

fn binding(text: &str) -> Result<Binding, std::num::ParseIntError> {
    let (set, binding) = text.split_once(':').map_or((text, None), |(set, binding)| (set, Some(binding)));
    Ok(Binding { set: set.parse()?, binding: binding.map(str::parse).transpose()? })
}

#[derive(Args)]
pub struct Check {
    /// The modules to check
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The checks to run instead of the bundled ones; may be repeated
    #[arg(short, long, default_value = "builtin:check")]
    pub rules: Vec<PathBuf>,
    #[command(flatten)]
    pub judging: Judging,
    /// Warn wherever a condition of a check has no value, and so lets an instruction pass
    #[arg(long)]
    pub undecided: bool,
    #[command(flatten)]
    pub flags: ValidatorFlags,
}

#[derive(Args)]
pub struct Find {
    /// A pattern with any preconditions, as before the `=>` of a rule
    pub pattern: String,
    /// The modules to search
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// A rule file whose declarations the pattern may use; may be repeated
    #[arg(short, long, value_name = "FILE")]
    pub rules: Vec<PathBuf>,
    /// Show only the number of matches in each module that has any
    #[arg(short, long)]
    pub count: bool,
}

#[derive(Args)]
pub struct Fuzz {
    /// The modules to vary
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The variant; with --seeds, a directory for all
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// `mutate` rules, and `simplify` rules to run backwards; may be repeated
    #[arg(short, long, default_value = "builtin:fuzz")]
    pub rules: Vec<PathBuf>,
    /// The number of mutations in each variant
    #[arg(long, value_name = "N", default_value_t = 300)]
    pub steps: usize,
    /// End a variant early once this many instructions have been made
    #[arg(long, value_name = "N", default_value_t = Limits::USUAL_GROWTH)]
    pub max_growth: usize,
    /// Where the log goes [default: x.spv logs to x.spv.json]
    #[arg(long, value_name = "FILE", conflicts_with = "seeds")]
    pub log: Option<PathBuf>,
    /// Make a variant of each input for each seed from A up to, but without, B
    #[arg(long, value_name = "A..B", value_parser = seeds)]
    pub seeds: Option<Seeds>,
    /// Modules that lend their functions; may be repeated
    #[arg(long, value_name = "DIR")]
    pub donors: Vec<PathBuf>,
    /// The time that the command has for each variant
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,
    /// Keep only the variants for which this exits with 0. The variant's path is appended
    #[arg(last = true, requires = "seeds")]
    pub command: Vec<OsString>,
}

#[derive(Clone)]
pub struct Seeds(pub RangeInclusive<u64>);

fn seeds(text: &str) -> Result<Seeds, &'static str> {
    let ends = text.split_once("..").and_then(|(a, b)| a.parse::<u64>().ok().zip(b.parse::<u64>().ok()));
    let (start, end) = ends.filter(|(a, b)| a < b).ok_or("it must have the form A..B, with A less than B")?;
    Ok(Seeds(start..=end - 1))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.parse().ok().filter(|&it: &f64| it > 0.0 && it <= 1e9);
    number.map(Duration::from_secs_f64).ok_or("it must be a positive number of seconds, up to a billion")
}

#[derive(Args)]
pub struct Logged {
    /// A log of `rewrite fuzz`
    pub log: PathBuf,
    /// The module that it started from
    pub input: PathBuf,
    /// The variant
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// Rules to use instead of those in the log; may be repeated
    #[arg(short, long)]
    pub rules: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Replay {
    #[command(flatten)]
    pub logged: Logged,
}

#[derive(Args)]
pub struct Shrink {
    #[command(flatten)]
    pub logged: Logged,
    /// Where the shrunk log goes [default: x.spv logs to x.spv.json]
    #[arg(long = "log", value_name = "FILE")]
    pub new_log: Option<PathBuf>,
    /// The time that the command has for each test
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,
    /// Exits with 0 if a variant is still interesting. The variant's path is appended
    #[arg(last = true, required = true)]
    pub command: Vec<OsString>,
}
