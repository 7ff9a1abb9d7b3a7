//! The meaning of the instructions whose lanes depend on one another.

use smallvec::{SmallVec, smallvec};

use super::{Domain, Operation, Outcomes, Primitive, Term, floats};
use crate::spirv::Op::{self, *};
use crate::spirv::{Constant, Numeric};

/// In `OpVectorShuffle`, a lane with no source.
const UNDEFINED_LANE: u32 = u32::MAX;

type Vector<'a> = SmallVec<[Term<'a>; 4]>;

pub fn evaluate<'a>(domain: &'a dyn Domain, operation: &Operation) -> Option<Outcomes<'a>> {
    let &Operation { op, ty, operands, literals } = operation;
    let lanes = |it: &Constant| -> Vector<'a> { (0..it.lanes.len()).map(|lane| Term::of(domain, it, lane)).collect() };
    let all = || -> Vector<'a> { operands.iter().flat_map(lanes).collect() };
    let defined: Vector = match (op, operands, literals) {
        (CompositeConstruct, ..) => all(),
        (CompositeExtract, [vector], &[lane]) => smallvec![*lanes(vector).get(lane as usize)?],
        (CompositeInsert, [part, vector], &[lane]) => {
            let mut vector = lanes(vector);
            *vector.get_mut(lane as usize)? = Term::of(domain, part, 0);
            vector
        }
        (VectorShuffle, [_, _], picks) => {
            let all = all();
            let pick = |&lane: &u32| match lane {
                UNDEFINED_LANE => Some(all[0].int(0).unless(all[0].truth(true))),
                _ => Some(all.get(lane as usize)?.always()),
            };
            return picks.iter().map(pick).collect();
        }
        (VectorExtractDynamic, [vector, index], _) => {
            let (vector, index) = (lanes(vector), Term::of(domain, index, 0));
            let value = (0..).zip(&vector).fold(vector[0], |rest, (lane, &it)| index.is(lane).choose(it, rest));
            return Some(smallvec![value.unless(!index.below(index.int(vector.len() as i128)))]);
        }
        (VectorInsertDynamic, [vector, part, index], _) => {
            let (part, index) = (Term::of(domain, part, 0), Term::of(domain, index, 0));
            let outside = !index.below(index.int(vector.lanes.len() as i128));
            return Some(
                (0..).zip(lanes(vector)).map(|(lane, it)| index.is(lane).choose(part, it).unless(outside)).collect(),
            );
        }
        (Bitcast, [_], _) => regroup(&all(), ty.width)?,
        (SDot | UDot | SUDot, [a, b], _) => {
            // A scalar is four packed bytes.
            let [a, b] = [a, b].map(|it| if it.ty.lanes == 1 { regroup(&lanes(it), 8) } else { Some(lanes(it)) });
            let products =
                a?.into_iter().zip(b?).map(|(x, y)| x.resize(ty.width, op != UDot) * y.resize(ty.width, op == SDot));
            smallvec![products.reduce(|sum, product| sum + product)?]
        }
        (Any, [_], _) => smallvec![all().into_iter().reduce(|a, b| a | b)?],
        (All, [_], _) => smallvec![all().into_iter().reduce(|a, b| a & b)?],
        (GlslPackDouble2x32 | GlslUnpackDouble2x32, [_], _) => regroup(&all(), ty.width)?,
        (_, [_], _) if let Some(format) = Packed::of(op) => return format.convert(&all(), ty),
        (
            Dot | GlslLength | GlslDistance | GlslCross | GlslNormalize | GlslFaceForward | GlslReflect | GlslRefract,
            ..,
        ) => geometry(op, &operands.iter().map(lanes).collect::<Vec<_>>())?,
        _ => return None,
    };
    Some(defined.into_iter().map(Term::always).collect())
}

/// The same bits in lanes of another width; the lower lanes hold the lower bits.
fn regroup<'a>(lanes: &[Term<'a>], width: u8) -> Option<Vector<'a>> {
    let from = lanes.first()?.width;
    if from >= width {
        let split = |&lane: &Term<'a>| {
            (0..from / width).map(move |part| (lane >> lane.int((part * width).into())).resize(width, false))
        };
        return Some(lanes.iter().flat_map(split).collect());
    }
    let join = |parts: &[Term<'a>]| {
        parts.iter().rev().map(|part| part.resize(width, false)).reduce(|high, low| high << high.int(from.into()) | low)
    };
    lanes.chunks(usize::from(width / from)).map(join).collect()
}

pub fn dot<'a>(a: &[Term<'a>], b: &[Term<'a>]) -> Option<Term<'a>> {
    a.iter().zip(b).map(|(&a, &b)| a.fmul(b)).reduce(Term::fadd)
}

fn geometry<'a>(op: Op, operands: &[Vector<'a>]) -> Option<Vector<'a>> {
    let length = |v: &[Term<'a>]| if let [x] = v { Some(x.fabs()) } else { Some(dot(v, v)?.map(Primitive::FloatSqrt)) };
    let minus = |a: &[Term<'a>], b: &[Term<'a>]| -> Vector<'a> { a.iter().zip(b).map(|(&a, &b)| a.fsub(b)).collect() };
    let times = |v: &[Term<'a>], factor: Term<'a>| -> Vector<'a> { v.iter().map(|x| x.fmul(factor)).collect() };
    let constant = |value| operands[0][0].float(value);
    Some(match (op, operands) {
        (Dot, [a, b]) => smallvec![dot(a, b)?],
        (GlslLength, [v]) => smallvec![length(v)?],
        (GlslDistance, [a, b]) => smallvec![length(&minus(a, b))?],
        (GlslNormalize, [v]) => length(v).map(|length| v.iter().map(|x| x.fdiv(length)).collect())?,
        (GlslCross, [a, b]) if a.len() == 3 && b.len() == 3 => {
            [(1, 2), (2, 0), (0, 1)].into_iter().map(|(i, j)| a[i].fmul(b[j]).fsub(b[i].fmul(a[j]))).collect()
        }
        (GlslFaceForward, [normal, incident, reference]) => {
            let facing = dot(reference, incident)?.flt(constant(0.0));
            normal.iter().map(|&x| facing.choose(x, x.fneg())).collect()
        }
        (GlslReflect, [incident, normal]) => {
            minus(incident, &times(normal, constant(2.0).fmul(dot(normal, incident)?)))
        }
        (GlslRefract, [incident, normal, eta]) => {
            let (cosine, one) = (dot(normal, incident)?, constant(1.0));
            let eta = eta[0].map(Primitive::FloatResize { to: one.width });
            let k = one.fsub(eta.fmul(eta).fmul(one.fsub(cosine.fmul(cosine))));
            let bent = minus(&times(incident, eta), &times(normal, eta.fmul(cosine).fadd(k.map(Primitive::FloatSqrt))));
            bent.into_iter().map(|x| k.flt(constant(0.0)).choose(constant(0.0), x)).collect()
        }
        _ => return None,
    })
}

/// How floats are packed into a word.
struct Packed {
    width: u8,
    /// Whether a normalised integer is signed; `None` for a half-precision float.
    signed: Option<bool>,
}

impl Packed {
    fn of(op: Op) -> Option<Packed> {
        let (width, signed) = match op {
            GlslPackSnorm4x8 | GlslUnpackSnorm4x8 => (8, Some(true)),
            GlslPackUnorm4x8 | GlslUnpackUnorm4x8 => (8, Some(false)),
            GlslPackSnorm2x16 | GlslUnpackSnorm2x16 => (16, Some(true)),
            GlslPackUnorm2x16 | GlslUnpackUnorm2x16 => (16, Some(false)),
            GlslPackHalf2x16 | GlslUnpackHalf2x16 => (16, None),
            _ => return None,
        };
        Some(Packed { width, signed })
    }

    fn convert<'a>(&self, lanes: &[Term<'a>], ty: Numeric) -> Option<Outcomes<'a>> {
        if ty.lanes > 1 {
            return Some(regroup(lanes, self.width)?.into_iter().map(|part| self.unpack(part).always()).collect());
        }
        let parts: Vector = lanes.iter().map(|&x| self.pack(x)).collect();
        let nan = lanes.iter().map(|x| x.is_nan()).reduce(|a, b| a | b)?;
        Some(smallvec![regroup(&parts, 32)?[0].unless(nan & nan.truth(self.signed.is_some()))])
    }

    fn scale(&self, signed: bool) -> f64 {
        f64::from((1 << (self.width - u8::from(signed))) - 1)
    }

    fn pack<'a>(&self, x: Term<'a>) -> Term<'a> {
        let Some(signed) = self.signed else {
            let half = x.map(Primitive::FloatResize { to: 16 });
            return half.either(x.is_nan().choose(half.int(-1), half));
        };
        let clamped = floats::min(floats::max(x, x.float(if signed { -1.0 } else { 0.0 })), x.float(1.0));
        let scaled = floats::round(clamped.fmul(x.float(self.scale(signed))));
        scaled.map(Primitive::FloatToInt { to: self.width, signed })
    }

    fn unpack<'a>(&self, part: Term<'a>) -> Term<'a> {
        let Some(signed) = self.signed else { return part.map(Primitive::FloatResize { to: 32 }) };
        let x = part.map(Primitive::IntToFloat { to: 32, signed });
        floats::max(x.fdiv(x.float(self.scale(signed))), x.float(-1.0))
    }
}
