//! Finding the rules that may match an instruction: by its opcode, and then by the shapes of its operands.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cost::Costs;
use super::import::{is_transparent, source};
use super::node::{Head, Key};
use super::saturate::FUEL;
use super::site::Site;
use crate::analysis::{Db, values};
use crate::execution::{Context, Form, Machine, State};
use crate::language::Value;
use crate::language::program::{Expr, Pattern, Rule, Variant};
use crate::spirv::numbers::float_bits;
use crate::spirv::{Class, Constant, Id, Inst, Op};

/// A summary of the ways to write a value, a bit for each trait. As a demand: any of the traits will do.
pub(super) type Shape = u128;

const ANY: Shape = 1;
const CONSTANT: Shape = 2;
const ZERO: Shape = 4;
const ONE: Shape = 8;
const ALL_ONES: Shape = 16;
/// The other bits stand for opcodes, several for each.
const OPCODES: Shape = !31;

/// How many operands have their shapes compared.
const COMPARED: usize = 3;
/// Every graph reaches this far below its root.
const MIN_DEPTH: usize = 2;

fn of_op(op: Op) -> Shape {
    static BITS: LazyLock<Vec<u8>> = LazyLock::new(|| {
        // Only the pure ones need to be told apart. The first bit is for all others.
        let mut bits = vec![0; Op::COUNT];
        Op::pure().zip((1..OPCODES.count_ones() as u8).cycle()).for_each(|(op, bit)| bits[op as usize] = bit);
        bits
    });
    if op.is_constant() { CONSTANT } else { 32 << BITS[op as usize] }
}

fn of_constant(Constant { ty, lanes }: &Constant) -> Shape {
    let one = if ty.class == Class::Float { float_bits(ty.width, 1.0) } else { 1 };
    let traits = [(0, ZERO), (one, ONE), (ty.mask(), ALL_ONES)];
    traits.iter().filter(|it| it.0 == lanes[0]).fold(ANY | CONSTANT, |shape, it| shape | it.1)
}

fn demand(pattern: &Pattern) -> Shape {
    match pattern {
        Pattern::Instruction(instruction) => instruction.op.map_or(OPCODES | CONSTANT, of_op),
        Pattern::BindKnown(..) => CONSTANT,
        Pattern::Equal(Expr::Value(Value::Int(0) | Value::Bool(false))) => ZERO,
        Pattern::Equal(Expr::Value(Value::Int(1) | Value::Bool(true) | Value::Float(1.0))) => ONE,
        Pattern::Equal(Expr::Value(Value::Int(-1))) => ALL_ONES,
        Pattern::Equal(Expr::Value(Value::Int(_) | Value::Float(_))) => CONSTANT,
        Pattern::All(all) => all.iter().map(demand).find(|&shape| shape != ANY).unwrap_or(ANY),
        Pattern::Either(any) => any.iter().map(demand).fold(0, |all, shape| all | shape),
        _ => ANY,
    }
}

/// How many levels of instructions a pattern spans.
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

/// What the index knows of an instruction.
pub struct Outline {
    op: Op,
    is_constant: bool,
    operands: [Shape; COMPARED],
    /// Its first two operands may be the same value.
    may_repeat: bool,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    /// The rule's index in the program.
    pub number: usize,
    pub rule: &'a Rule,
    pub variant: &'a Variant,
    /// How many levels of instructions its pattern spans.
    depth: usize,
    needs_constant: bool,
    needs_repeat: bool,
    demands: [Shape; COMPARED],
}

impl<'a> Entry<'a> {
    /// For one of the alternatives that a variant's pattern has.
    fn new(number: usize, rule: &'a Rule, variant: &'a Variant, pattern: &Pattern) -> Entry<'a> {
        let (operands, are_known) = match pattern {
            Pattern::Instruction(it) if it.operands.defaults.is_empty() => {
                let (ids, leading) = (it.op.map_or(0, |op| op.info().leading_ids as usize), &it.operands.leading);
                (
                    &leading[..ids.min(leading.len())],
                    ids > 0
                        && leading.is_empty()
                        && matches!(it.operands.rest.as_deref(), Some(Pattern::BindKnown(..))),
                )
            }
            _ => (&[][..], false),
        };
        Entry {
            number,
            rule,
            variant,
            depth: depth(&variant.pattern),
            needs_constant: demand(pattern) & (ANY | OPCODES) == 0,
            needs_repeat: matches!(operands, [Pattern::Bind(first), Pattern::Equal(Expr::Slot(second)), ..] if first == second),
            demands: std::array::from_fn(|index| {
                operands.get(index).map_or(if are_known && index == 0 { CONSTANT } else { ANY }, demand)
            }),
        }
    }

    fn admits(&self, outline: &Outline) -> bool {
        let ([a, b, c], [x, y, z]) = (self.demands, outline.operands);
        (a & x != 0 && b & y != 0 || a & y != 0 && b & x != 0 && outline.op.is_commutative())
            && c & z != 0
            && (outline.is_constant || !self.needs_constant)
            && (outline.may_repeat || !self.needs_repeat)
    }
}

pub struct Index<'a> {
    by_op: Vec<Vec<Entry<'a>>>,
    pub costs: Costs,
    /// To test the graph: the last form that was found of each value is taken, whatever it costs.
    pub takes_worst: bool,
}

impl<'a> Index<'a> {
    pub fn new(variants: impl Iterator<Item = (usize, &'a Rule, &'a Variant)>, costs: Costs) -> Index<'a> {
        let mut index = Index { by_op: vec![Vec::new(); Op::COUNT], costs, takes_worst: false };
        for (number, rule, variant) in variants {
            let alternatives = if let Pattern::Either(any) = &variant.pattern {
                &any[..]
            } else {
                std::slice::from_ref(&variant.pattern)
            };
            for pattern in alternatives {
                let (entry, ops) = (
                    Entry::new(number, rule, variant, pattern),
                    pattern.roots().unwrap_or_else(|| Op::all().collect()),
                );
                ops.into_iter().filter(|op| op.is_pure()).for_each(|op| index.by_op[op as usize].push(entry));
            }
        }
        index
    }

    pub fn has(&self, op: Op) -> bool {
        !self.by_op[op as usize].is_empty()
    }

    pub fn entries(&self, outline: &Outline) -> impl Iterator<Item = &Entry<'a>> {
        let (admitted, mut last) = (self.by_op[outline.op as usize].iter().filter(|entry| entry.admits(outline)), None);
        admitted.filter(move |entry| last.replace(std::ptr::from_ref(entry.variant)) != Some(entry.variant))
    }
}

/// The shapes of a module's values.
#[derive(Default)]
pub struct Shapes {
    /// For values whose other forms were found and turned down: the shapes of those.
    alternatives: FxHashMap<Id, Shape>,
}

impl Shapes {
    pub fn has_alternatives(&self, id: Id) -> bool {
        self.alternatives.contains_key(&id)
    }

    pub fn forget(&mut self, id: Id) {
        self.alternatives.remove(&id);
    }

    pub(super) fn record_alternatives(&mut self, id: Id, shape: Shape) {
        self.alternatives.insert(id, shape);
    }

    fn of(&self, db: &Db, source: Id) -> Shape {
        let written = ANY | of_op(db.module.op_of(source)) | self.alternatives.get(&source).unwrap_or(&0);
        values::constant(db, source).map_or(written, |constant| written | of_constant(&constant))
    }

    /// If some rule may match an instruction: how far below it a graph should reach. That is as far as a pattern does
    /// after one step has brought more in sight.
    pub fn depth_to_explore(&self, index: &Index, cx: Context, state: &mut State, inst: Inst) -> Option<usize> {
        let (db, module) = (cx.db, &cx.db.module);
        let sources: SmallVec<[Id; COMPARED]> =
            db.module.split_operands(inst).0.iter().take(COMPARED).map(|&id| source(db, id)).collect();
        let operands = std::array::from_fn(|position| sources.get(position).map_or(ANY, |&id| self.of(db, id)));
        let may_repeat = matches!(sources[..], [a, b, ..] if a == b
            || operands[0] & operands[1] & CONSTANT != 0
            || operands[0] & operands[1] & OPCODES != 0 && module.op_of(a).is_pure()
            || self.has_alternatives(a) || self.has_alternatives(b));
        let is_constant = operands[..sources.len()].iter().all(|shape| shape & CONSTANT != 0);
        let outline = Outline { op: module.op(inst), is_constant, operands, may_repeat };
        let depth = index
            .entries(&outline)
            .map(|entry| entry.depth.max(MIN_DEPTH))
            .max()
            .filter(|_| is_transparent(db, inst))?;
        // Most matches fail, and to find that out in the module is far quicker than to build a graph.
        let (form, mut machine) = (Form::of(db, inst), Machine::new(Context { joins_congruent: true, ..cx }, state));
        let matches = |entry: &Entry| {
            let mut is_found = false;
            let outcome = machine.search(entry.variant, entry.rule.needs, &form, FUEL, &mut |_| {
                is_found = true;
                true
            });
            is_found || outcome.is_err()
        };
        (sources.iter().any(|&id| self.has_alternatives(id)) || index.entries(&outline).any(matches)).then_some(depth)
    }
}

impl Site<'_> {
    pub(super) fn shape(&self, class: Key) -> Shape {
        let nodes = self.graph.stand_ins(class).into_iter().flat_map(|(class, _)| self.graph.members(class));
        let known = self.egraph[class].data.constant.as_ref().map_or(ANY, of_constant);
        let op = |node| if let Head::Leaf(_, op) = self.graph.node(node).head { op } else { self.graph.op(node) };
        nodes.filter_map(op).map(of_op).fold(known, |all, shape| all | shape)
    }

    pub(super) fn outline(&self, key: Key, op: Op) -> Outline {
        let children = &self.graph.node(key).children;
        let operands = std::array::from_fn(|position| children.get(position).map_or(ANY, |&child| self.shape(child)));
        let may_repeat = matches!(children[..], [a, b, ..] if self.graph.find(a) == self.graph.find(b) || operands[0] & operands[1] & CONSTANT != 0);
        Outline { op, is_constant: self.egraph[key].data.constant.is_some(), operands, may_repeat }
    }
}
