//! What can be asked for.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::spirv::Environment;

/// Rewrites SPIR-V by declarative rules.
#[derive(Parser)]
#[command(name = "rewrite", version, after_help = NOTES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

const NOTES: &str = "\
RULES is a file, a directory of .rules files, or a bundled set such as builtin:opt or builtin:polyfill/binary.
INPUT is a binary module, assembly text, a directory of .spv and .spvasm files, or - for standard input.

Exit status: 0 done; 1 the answer is no; 2 the job could not be done.";

#[derive(Subcommand)]
pub enum Command {
    /// Rewrite modules by rules
    #[command(after_help = NOTES)]
    Apply(Apply),
    /// Show the rules and options of rule files
    List(List),
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Set an option of the rules
    #[arg(long, global = true, value_name = "NAME=VALUE", value_parser = setting)]
    pub set: Vec<(String, String)>,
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
    /// Print only errors and findings
    #[arg(short, long, global = true)]
    pub quiet: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("it must have the form NAME=VALUE")
}

#[derive(Args)]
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
}

#[derive(Args)]
pub struct List {
    /// The rules to show
    #[arg(required = true)]
    pub rules: Vec<PathBuf>,
}
