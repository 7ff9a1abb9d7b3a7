//! Tests of the `rewrite` program, as a user runs it. Most are driven by the files beside this folder.

mod authoring;
mod cases;
mod checks;
mod command_line;
mod compare;
mod corpus;
mod differential;
mod docs;
mod editors;
mod errors;
mod files;
mod fuzz;
mod guard;
mod habits;
mod hashes;
mod incremental;
mod int64;
mod invalid;
mod khronos;
mod layers;
mod library;
mod omissions;
mod opt;
mod optimiser;
mod patches;
mod planted;
mod polyfill;
mod programs;
mod proofs;
mod random;
mod released;
mod reports;
mod robustness;
mod shrink;
#[path = "../../benches/sizes.rs"]
mod sizes;
mod specialize;
mod spoiler;
mod stats;
mod subgroups;
mod support;
mod tables;
#[path = "../../benches/ubershader.rs"]
mod ubershader;
#[expect(dead_code, reason = "only `compare` asks what the device can do")]
#[path = "../../engine/cli/vulkan/mod.rs"]
mod vulkan;
