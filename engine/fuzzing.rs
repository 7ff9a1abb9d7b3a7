//! What the targets of `cargo fuzz` call: each reader, and what stands behind it. A panic is a fault.

use std::sync::LazyLock;

use crate::analysis::Db;
use crate::drivers::fuzz::log::Log;
use crate::drivers::fuzz::replay::Replayer;
use crate::drivers::{Selection, apply, load};
use crate::language::settings::Options;
use crate::language::{self, Program, Purpose, Source, bundled};
use crate::spirv::{Module, binary, disassemble};
use crate::text;

fn compile(sources: Vec<Source>, purpose: Purpose) -> Option<Program> {
    let resolve = |from: &Source, path: &str| bundled::resolve(from, path).unwrap_or(Err("no such file".into()));
    language::compile(sources, &resolve, purpose).ok()
}

fn example() -> Module {
    load::from_text(include_str!("../examples/blur/blur.spvasm"), None).expect("the example is well formed")
}

fn rewrite(selection: &Selection, module: Module) {
    if let Ok(applied) = apply::apply(selection, Db::new(module, None), 0, false) {
        binary::to_bytes(&applied.db.module);
        disassemble::disassemble(&applied.db.module);
    }
}

/// A binary, or assembly.
pub fn module(bytes: &[u8]) {
    static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
        bundled::find("", false).ok().and_then(|it| compile(it, Purpose::Running)).expect("they compile")
    });
    static SELECTION: LazyLock<Selection> =
        LazyLock::new(|| Selection::new(&PROGRAM, Options::defaults(&PROGRAM), &[]).expect("no rule is named"));
    stacker::grow(crate::language::COMPILING_STACK, || {
        load::load("input", bytes, None).map(|module| rewrite(&SELECTION, module)).ok()
    });
}

pub fn rules(bytes: &[u8]) {
    stacker::grow(crate::language::COMPILING_STACK, || {
        let source = Source::new("input", &text::decode(bytes));
        if let Ok(formatted) = language::format(&source.text) {
            assert!(language::format(&formatted).is_ok_and(|again| again == formatted), "formatting goes on");
        }
        let program = compile(vec![source], Purpose::Running)?;
        rewrite(&Selection::new(&program, Options::defaults(&program), &[]).ok()?, example());
        Some(())
    });
}

pub fn log(bytes: &[u8]) {
    stacker::grow(crate::language::COMPILING_STACK, || {
        let log = Log::parse(&text::decode(bytes)).ok()?;
        let program = compile(log.sources().ok()?, Purpose::Replaying)?;
        let selection = Selection::of(&program, Options::defaults(&program), |_| true);
        Replayer::new(&log, &selection, example(), None).ok()?.replay(0..log.steps.len(), false).ok().map(drop)
    });
}
