//! The choice of statements.

use super::types::U32;
use super::values::value;
use super::writer::Writer;
use super::{Feature, buffer, control, debug, functions, swizzles, variables};

/// Writes up to `most`, with constructs in them down to a depth of `nesting`.
pub fn statements(w: &mut Writer, most: u32, nesting: u32) {
    for _ in 0..w.rng.u32(1..=most) {
        debug::statement(w);
        statement(w, nesting);
    }
}

fn statement(w: &mut Writer, nesting: u32) {
    let ty = w.any_type();
    match w.rng.u32(..20) {
        0..3 => _ = variables::local(w, ty),
        3..7 if let Some(&pointer) = w.rng.choice(&w.body.pointers) => variables::assignment(w, pointer),
        7 => {
            let (pointer, value) = (buffer::some_input(w, U32), value(w, U32, 2));
            w.store(pointer, value);
        }
        8 | 9 if nesting > 0 && w.has(Feature::Switches) => control::switch(w, ty, nesting - 1),
        9 | 10 if nesting > 0 => control::branch(w, ty, nesting - 1),
        11 | 12 if nesting > 0 => control::counted_loop(w, ty, nesting - 1),
        8..14 if let Some(exit) = control::some_exit(w) => control::conditional_exit(w, exit),
        14 | 15 if let Some(&callee) = w.rng.choice(&w.callees) => functions::call(w, callee),
        16 if w.body.joins.is_empty() => swizzles::swizzles(w),
        _ => {
            let value = value(w, ty, 3);
            debug::value(w, ty, value);
            buffer::output(w, ty, value);
        }
    }
}
