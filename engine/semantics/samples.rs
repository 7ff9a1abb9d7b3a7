//! Values to try instructions on.

use fastrand::Rng;
use smallvec::{SmallVec, smallvec};

use crate::spirv::numbers::float_bits;
use crate::spirv::{Class, Numeric};

/// Values of a scalar type at which instructions change their ways. So they do at their negations.
fn landmarks(ty: Numeric) -> SmallVec<[u64; 20]> {
    let (width, sign) = (u64::from(ty.width), 1 << (ty.width - 1));
    let float = |value: f64| float_bits(ty.width, value);
    match ty.class {
        Class::Bool => smallvec![0, 1],
        Class::Int => smallvec![0, 1, 2, 3, 4, 7, 8, width - 1, width, width + 1, sign / 2, sign - 1, sign],
        Class::Float => {
            let infinity = float(f64::INFINITY);
            let least_normal = 1 << infinity.trailing_zeros();
            let ordinary = [0.0, 0.1, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 128.0, 256.0, 2147483648.0, f64::NAN].map(float);
            ordinary.into_iter().chain([1, least_normal, float(1.0) + 1, infinity - 1, infinity]).collect()
        }
    }
}

fn negated(ty: Numeric, bits: u64) -> u64 {
    if ty.class == Class::Float { bits ^ 1 << (ty.width - 1) } else { bits.wrapping_neg() & ty.mask() }
}

#[cfg(test)]
pub fn edges(ty: Numeric) -> Vec<u64> {
    let all = landmarks(ty).into_iter().flat_map(|bits| [bits, negated(ty, bits)]);
    all.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

pub fn edge(ty: Numeric, rng: &mut Rng) -> u64 {
    let bits = match ty.class {
        Class::Int if rng.u8(..4) == 0 => (1 << rng.u8(..ty.width)) - rng.u64(..2),
        _ => rng.choice(landmarks(ty)).unwrap_or(0),
    };
    if rng.u8(..3) == 0 { negated(ty, bits) } else { bits }
}

/// Any bits, with short integers as likely as long ones, and floats near one as likely as all others.
pub fn random(ty: Numeric, rng: &mut Rng) -> u64 {
    match (ty.class, rng.bool()) {
        (Class::Int, true) => (rng.i64(..) >> (64 - rng.u8(1..=ty.width))) as u64 & ty.mask(),
        (Class::Float, true) => float_bits(ty.width, rng.f64() * 8.0 - 4.0),
        _ => rng.u64(..) & ty.mask(),
    }
}

/// A float on which a few operations hardly round, or one that is special.
pub fn tame(ty: Numeric, rng: &mut Rng) -> u64 {
    let value = rng.choice([0.0, 0.5, 1.0, 1.0, 2.0, 2.0, 3.0, 4.0, f64::INFINITY, f64::NAN]).unwrap_or(0.0);
    float_bits(ty.width, if rng.bool() { value } else { -value })
}
