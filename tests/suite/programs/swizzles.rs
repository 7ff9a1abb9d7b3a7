//! A row of moves among the lanes of a few values, which it uses again and again. So values have several forms.

use super::buffer::output;
use super::constants::constant;
use super::module::{Id, list};
use super::types::{F32, I32, Numeric};
use super::values::input;
use super::writer::Writer;

#[derive(Clone, Copy)]
struct Lanes {
    ty: Numeric,
    id: Id,
}

pub fn swizzles(w: &mut Writer) {
    let scalar = w.pick(&[F32, F32, I32]);
    let mut pool = Vec::from([1, w.rng.u32(2..=4), 4].map(|lanes| opaque(w, scalar.with_lanes(lanes))));
    for _ in 0..w.rng.u32(2..8) {
        let made = vector(w, &mut pool);
        pool.push(made);
    }
    for Lanes { ty, id } in [pool[pool.len() - 1], w.pick(&pool)] {
        output(w, ty.into(), id);
    }
}

fn emit(w: &mut Writer, op: &str, ty: Numeric, operands: String) -> Lanes {
    Lanes { ty, id: w.emit(op, ty, operands) }
}

/// A value that no rule sees into.
fn opaque(w: &mut Writer, ty: Numeric) -> Lanes {
    let operands = list([input(w, ty.into()), input(w, ty.into())]);
    emit(w, if ty.is_int() { "OpISub" } else { "OpFSub" }, ty, operands)
}

fn recent_vector(w: &mut Writer, pool: &[Lanes]) -> Lanes {
    w.pick(&Vec::from_iter(pool.iter().copied().rev().filter(|it| it.ty.lanes > 1).take(2)))
}

fn vector(w: &mut Writer, pool: &mut Vec<Lanes>) -> Lanes {
    let (a, b) = (recent_vector(w, pool), recent_vector(w, pool));
    let ty = a.ty.with_lanes(w.rng.u32(2..=4));
    match w.rng.u32(..8) {
        0..3 => {
            let below = a.ty.lanes + if a.id == b.id { 0 } else { b.ty.lanes };
            let lanes = list((0..ty.lanes).map(|_| w.rng.u32(..below)));
            emit(w, "OpVectorShuffle", ty, format!("{} {} {lanes}", a.id, b.id))
        }
        3 | 4 => {
            let (new, lane) = (part(w, pool, 1).id, w.rng.u32(..a.ty.lanes));
            emit(w, "OpCompositeInsert", a.ty, format!("{new} {} {lane}", a.id))
        }
        _ => {
            let (mut parts, mut room) = (Vec::new(), ty.lanes);
            while room > 0 {
                let next = part(w, pool, room.min(ty.lanes - 1));
                parts.push(next.id);
                room -= next.ty.lanes;
            }
            emit(w, "OpCompositeConstruct", ty, list(parts))
        }
    }
}

/// Mostly a lane of a recent vector, now and then with an operation on it.
fn part(w: &mut Writer, pool: &mut Vec<Lanes>, most_lanes: u32) -> Lanes {
    if w.one_in(3) {
        return w.pick(&Vec::from_iter(pool.iter().copied().filter(|it| it.ty.lanes <= most_lanes)));
    }
    let from = recent_vector(w, pool);
    let (ty, index) = (from.ty.with_lanes(1), w.rng.u32(..from.ty.lanes));
    let lane = emit(w, "OpCompositeExtract", ty, format!("{} {index}", from.id));
    let made = match w.rng.u32(..8) {
        0 if ty == F32 => emit(w, "OpFNegate", ty, list([lane.id])),
        1 if ty == F32 => {
            let factor = constant(w, ty.into());
            emit(w, "OpFMul", ty, list([lane.id, factor]))
        }
        _ => lane,
    };
    pool.push(made);
    made
}
