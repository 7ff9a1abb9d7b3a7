//! What can be told of a pattern without running it: the tests that a decision tree is made of.
//!
//! The invariant: an instruction that fails a test of every outline of a pattern doesn't match that pattern.

use std::ops::{BitOr, RangeInclusive};
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::tree::{Expr, Operands, Pattern};
use super::value::Value;
use crate::spirv::grammar::Count;
use crate::spirv::numbers::float_bits;
use crate::spirv::{Class, Constant, Kind, Op};

/// A summary of the ways to write a value, a bit for each trait. As a demand: any of the traits will do.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape(u128);

impl Shape {
    pub const ANY: Shape = Shape(1);
    pub const CONSTANT: Shape = Shape(2);
    const ZERO: Shape = Shape(4);
    const ONE: Shape = Shape(8);
    const ALL_ONES: Shape = Shape(16);
    /// The other bits stand for opcodes, several for each.
    pub const OPCODES: Shape = Shape(!31);

    pub fn of_op(op: Op) -> Shape {
        static BITS: LazyLock<Vec<u8>> = LazyLock::new(|| {
            // Only the pure ones need to be told apart. The first bit is for all others.
            let mut bits = vec![0; Op::COUNT];
            Op::pure()
                .zip((1..Shape::OPCODES.0.count_ones() as u8).cycle())
                .for_each(|(op, bit)| bits[op as usize] = bit);
            bits
        });
        if op.is_constant() { Shape::CONSTANT } else { Shape(32 << BITS[op as usize]) }
    }

    pub fn of_constant(Constant { ty, lanes }: &Constant) -> Shape {
        let one = if ty.class == Class::Float { float_bits(ty.width, 1.0) } else { 1 };
        let traits = [(0, Shape::ZERO), (one, Shape::ONE), (ty.mask(), Shape::ALL_ONES)];
        traits
            .iter()
            .filter(|&&(bits, _)| bits == lanes[0])
            .fold(Shape::ANY | Shape::CONSTANT, |all, &(_, shape)| all | shape)
    }

    pub fn meets(self, other: Shape) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether both have one of these traits.
    pub fn shares(self, other: Shape, traits: Shape) -> bool {
        self.0 & other.0 & traits.0 != 0
    }

    fn demanded_by(pattern: &Pattern) -> Shape {
        match pattern {
            Pattern::Instruction(instruction) => instruction.op.map_or(Shape::OPCODES | Shape::CONSTANT, Shape::of_op),
            Pattern::BindKnown(..) => Shape::CONSTANT,
            Pattern::Equal(Expr::Value(Value::Int(0) | Value::Bool(false))) => Shape::ZERO,
            Pattern::Equal(Expr::Value(Value::Int(1) | Value::Bool(true) | Value::Float(1.0))) => Shape::ONE,
            Pattern::Equal(Expr::Value(Value::Int(-1))) => Shape::ALL_ONES,
            Pattern::Equal(Expr::Value(Value::Int(_) | Value::Float(_))) => Shape::CONSTANT,
            Pattern::All(all) => {
                all.iter().map(Shape::demanded_by).find(|&shape| shape != Shape::ANY).unwrap_or(Shape::ANY)
            }
            Pattern::Either(any) => any.iter().map(Shape::demanded_by).fold(Shape::default(), BitOr::bitor),
            _ => Shape::ANY,
        }
    }
}

impl BitOr for Shape {
    type Output = Shape;

    fn bitor(self, other: Shape) -> Shape {
        Shape(self.0 | other.0)
    }
}

/// How many operands have their shapes tested.
pub const SHAPED_OPERANDS: usize = 3;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Test {
    /// It has so many words of operands.
    Length(RangeInclusive<u16>),
    /// The word of this operand is one of these.
    Word {
        operand: u8,
        values: SmallVec<[u32; 3]>,
    },
    /// It is none of these. This and the next three are only in the outlines of checks.
    OtherWord {
        operand: u8,
        values: SmallVec<[u32; 3]>,
    },
    /// The module has one of these.
    Capabilities(SmallVec<[u32; 3]>),
    Exists(Vec<Op>),
    /// The name of the target environment starts so.
    Targets(Arc<str>),
    /// The others are about the values of its operands, and only simplification asks them.
    Shape {
        operand: u8,
        demand: Shape,
    },
    IsConstant,
    /// Its first two operands are the same.
    Repeats,
}

/// One way in which a pattern can match.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outline {
    /// `None` for any.
    pub op: Option<Op>,
    pub tests: Vec<Test>,
}

#[derive(Serialize, Deserialize)]
pub struct Outlines {
    pub alternatives: Vec<Outline>,
    /// How many levels of instructions the pattern spans.
    pub depth: usize,
}

impl Outlines {
    pub fn of(pattern: &Pattern, is_simplifying: bool) -> Outlines {
        let alternatives = if let Pattern::Either(any) = pattern { &any[..] } else { std::slice::from_ref(pattern) };
        let mut outlines = Vec::new();
        for pattern in alternatives {
            for op in pattern.roots().map_or(vec![None], |ops| ops.into_iter().map(Some).collect()) {
                match is_simplifying {
                    true => outlines.extend(on_shapes(pattern, op).map(|tests| Outline { op, tests })),
                    false => outlines.push(Outline { op, tests: on_words(pattern) }),
                }
            }
        }
        Outlines { alternatives: outlines, depth: depth(pattern) }
    }
}

/// The tests of an instruction's own words.
pub(super) fn on_words(pattern: &Pattern) -> Vec<Test> {
    let Pattern::Instruction(instruction) = pattern else { return Vec::new() };
    let Some(op) = instruction.op.filter(|&op| op != Op::ExtInst) else { return Vec::new() };
    let Operands { leading, defaults, rest, trailing } = &instruction.operands;
    let (least, listed) = ((leading.len() - defaults.len() + trailing.len()) as u16, op.info().operands);
    // An operand takes at least a word, and just one if all are ids.
    let is_exact = rest.is_none() && leading.len() <= op.leading_ids();
    let most = if is_exact { leading.len() as u16 } else { u16::MAX };
    let mut tests =
        Vec::from_iter((least > op.info().required.into() || is_exact).then_some(Test::Length(least..=most)));
    for (operand, (pattern, listed)) in
        (0..).zip(leading.iter().zip(listed)).take_while(|(_, (_, it))| it.count == Count::One)
    {
        tests.extend(enumerants(pattern, listed.kind).map(|values| Test::Word { operand, values }));
        if !listed.kind.is_id() && listed.kind != Kind::LiteralInteger {
            break;
        }
    }
    tests
}

/// The only enumerants that a pattern matches.
pub(super) fn enumerants(pattern: &Pattern, kind: Kind) -> Option<SmallVec<[u32; 3]>> {
    match pattern {
        Pattern::Equal(Expr::Value(value)) if kind.is_enumerated() => Some(smallvec![value.as_enumerant(kind)?]),
        Pattern::All(all) => all.iter().find_map(|pattern| enumerants(pattern, kind)),
        Pattern::Either(any) => any
            .iter()
            .map(|pattern| enumerants(pattern, kind))
            .try_fold(SmallVec::new(), |all, more| Some(all.into_iter().chain(more?).collect())),
        _ => None,
    }
}

/// The tests of an instruction's operands, for each order in which they may match.
fn on_shapes(pattern: &Pattern, op: Option<Op>) -> impl Iterator<Item = Vec<Test>> {
    let (mut demands, mut others) = ([Shape::ANY; SHAPED_OPERANDS], Vec::new());
    if let Pattern::Instruction(instruction) = pattern
        && instruction.operands.defaults.is_empty()
    {
        let Operands { leading, rest, .. } = &instruction.operands;
        let ids = instruction.op.map_or(0, |op| op.leading_ids());
        let operands = &leading[..ids.min(leading.len())];
        demands.iter_mut().zip(operands).for_each(|(demand, pattern)| *demand = Shape::demanded_by(pattern));
        if ids > 0 && leading.is_empty() && matches!(rest.as_deref(), Some(Pattern::BindKnown(..))) {
            demands[0] = Shape::CONSTANT;
        }
        if matches!(operands, [Pattern::Bind(first), Pattern::Equal(Expr::Slot(second)), ..] if first == second) {
            others.push(Test::Repeats);
        }
    }
    others.extend((!Shape::demanded_by(pattern).meets(Shape::ANY | Shape::OPCODES)).then_some(Test::IsConstant));
    let [first, second, third] = demands;
    let swapped = (op.is_some_and(Op::is_commutative) && first != second).then_some([second, first, third]);
    [demands].into_iter().chain(swapped).map(move |demands| {
        let demanded = (0..).zip(demands).filter(|(_, demand)| !demand.meets(Shape::ANY));
        demanded.map(|(operand, demand)| Test::Shape { operand, demand }).chain(others.iter().cloned()).collect()
    })
}

fn depth(pattern: &Pattern) -> usize {
    match pattern {
        Pattern::Instruction(it) => {
            1 + it.operands.leading.iter().chain(&it.operands.trailing).map(depth).max().unwrap_or(0)
        }
        Pattern::All(parts) | Pattern::Either(parts) => parts.iter().map(depth).max().unwrap_or(0),
        Pattern::At(_, inner) => 1 + depth(inner),
        _ => 0,
    }
}
