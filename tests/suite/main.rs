//! Tests of the `rewrite` program, as a user runs it. Most are driven by the files beside this folder.

mod cases;
mod command_line;
mod corpus;
mod errors;
mod polyfill;
mod robustness;
mod support;
#[path = "../../engine/cli/vulkan.rs"]
mod vulkan;
