//! Seeded random compute shaders that are valid, as assembly. They repeat values and favour edge constants, so that
//! rules find much to match.
//!
//! This is swarm testing: each program has its own random subset of the [`Feature`]s, which keeps it small. Code is
//! written in one pass, from a wanted type down to its operands, and uses only what dominates it. All loops are
//! bounded. Only a program with [`Feature::Hazards`] can do anything undefined.

mod buffer;
mod composites;
mod constants;
mod control;
mod debug;
mod functions;
mod module;
mod operations;
mod statements;
mod swizzles;
mod types;
mod values;
mod variables;
mod workgroup;
mod writer;

use self::writer::Writer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// Each device must compute the same bits: floats round in only one way, and no two workgroups share memory.
    Device,
    /// Anything that has a meaning in the interpreter.
    Interpreter,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Feature {
    Matrices,
    /// Structs and arrays.
    Aggregates,
    PrivateVariables,
    /// The instructions of GLSL.std.450, and the rarer ones of the core.
    Library,
    Switches,
    BreakAndContinue,
    EarlyReturns,
    Specialisation,
    Workgroup,
    /// `OpLine` and `OpName`.
    Lines,
    /// NonSemantic.Shader.DebugInfo.100.
    DebugInfo,
    /// Some operands have no guard, and some variables no first value.
    Hazards,
}

/// Each with the percentage of programs that have it.
const FEATURES: [(Feature, u32); 12] = [
    (Feature::Matrices, 30),
    (Feature::Aggregates, 45),
    (Feature::PrivateVariables, 35),
    (Feature::Library, 50),
    (Feature::Switches, 40),
    (Feature::BreakAndContinue, 50),
    (Feature::EarlyReturns, 40),
    (Feature::Specialisation, 30),
    (Feature::Workgroup, 15),
    (Feature::Lines, 20),
    (Feature::DebugInfo, 20),
    (Feature::Hazards, 15),
];

/// One that suits any test.
pub fn program(seed: u64) -> String {
    program_for(Target::Device, seed)
}

pub fn program_for(target: Target, seed: u64) -> String {
    let w = &mut Writer::new(target, seed);
    w.features = FEATURES.iter().filter(|(_, share)| w.rng.u32(..100) < *share).map(|&(feature, _)| feature).collect();
    composites::choose_types(w);
    buffer::declare(w);
    variables::declare_private(w);
    for _ in 0..w.rng.u32(..3) {
        functions::callee(w);
    }
    functions::main(w);
    w.module.text()
}
