//! What a run did and what it nearly did, for a search to go by.

use bitflags::bitflags;
use rustc_hash::FxHashMap;

use super::Place;
use super::run::Interpreter;
use crate::semantics::flat::Cell;
use crate::semantics::typing::Type;
use crate::spirv::Op::*;
use crate::spirv::constants::integer_value;
use crate::spirv::numbers::float_value;
use crate::spirv::{Class, Id, Inst, Module, Numeric};

/// How far a condition is followed through logical operations.
const DEPTH: u8 = 6;

bitflags! {
    /// What an instruction has been seen to do.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Marks: u8 {
        const RAN = 1;
        /// A condition was so in all lanes. For a minimum or the like: its first operand was the result, or wasn't.
        const TRUE = 1 << 1;
        const FALSE = 1 << 2;
        /// It gave a number in which a fault would show: defined, finite, not zero, and none of its operands.
        const TELLING = 1 << 3;
        /// A condition was so twice running in one invocation, as that of a loop is if its body runs twice.
        const TRUE_AGAIN = 1 << 4;
        const FALSE_AGAIN = 1 << 5;
    }
}

/// What kept an instruction from a mark that it has never had: mostly a comparison that went the other way.
#[derive(Clone, Copy)]
pub struct NearMiss {
    pub ty: Numeric,
    pub operands: [u64; 2],
    /// The branch distance of search-based testing: the less, the nearer.
    pub distance: f64,
    /// How many inputs had been read by then.
    pub inputs: usize,
    pub invocation: u32,
    /// The mark that was missed.
    pub sought: Marks,
}

#[derive(Default)]
pub struct Trace {
    /// By the index of the instruction.
    pub marks: Vec<Marks>,
    /// The nearest, for each condition or case of a switch.
    pub near_misses: FxHashMap<Inst, NearMiss>,
    pub trouble: Option<Trouble>,
    /// The last invocation to run an instruction that none had.
    pub pioneer: u32,
    /// What each instruction read when it first ran.
    pub readers: Vec<(Inst, Place)>,
}

/// Where a run first left what is defined.
#[derive(Clone, Copy)]
pub struct Trouble {
    pub inst: Inst,
    pub invocation: u32,
    /// How many inputs had been read by then, and how many instructions had run.
    pub inputs: usize,
    pub progress: usize,
}

impl Trace {
    pub fn new(module: &Module) -> Trace {
        Trace { marks: vec![Marks::empty(); module.slot_count()], ..Trace::default() }
    }
}

impl Interpreter<'_, '_> {
    fn seen(&self, inst: Inst) -> Marks {
        self.manner.known[inst.index()] | self.results.trace.marks[inst.index()]
    }

    pub(super) fn note_result(&mut self, inst: Inst, ty: Type) {
        let (module, seen, id) = (self.module, self.seen(inst), self.module.result(inst));
        let Some(ty) = ty.numeric() else { return };
        let chooses = matches!(module.op(inst), GlslFMin | GlslUMin | GlslSMin | GlslNMin)
            || matches!(module.op(inst), GlslFMax | GlslUMax | GlslSMax | GlslNMax)
            || matches!(module.op(inst), GlslFClamp | GlslUClamp | GlslSClamp | GlslNClamp);
        let sought = if chooses || ty.class == Class::Bool { Marks::TRUE | Marks::FALSE } else { Marks::TELLING };
        if seen.contains(sought) {
            return;
        }
        let Some(cells) = self.peek(id).filter(|cells| cells.iter().all(|cell| cell.undefined == 0)) else { return };
        let is_operand = |id: &Id| self.peek(*id) == Some(cells);
        let is_telling =
            |cell: &Cell| cell.value != 0 && (ty.class == Class::Int || number(ty, cell.value).is_normal());
        let marks = match ty.class {
            Class::Bool if cells.iter().all(|cell| cell.value == 1) => Marks::TRUE,
            Class::Bool if cells.iter().all(|cell| cell.value == 0) => Marks::FALSE,
            Class::Bool => Marks::empty(),
            _ if chooses && is_operand(&module.operand(inst, 0)) => Marks::TRUE,
            _ if chooses => Marks::FALSE,
            _ if cells.iter().any(is_telling) && !module.operands(inst).iter().any(is_operand) => Marks::TELLING,
            _ => Marks::empty(),
        };
        self.results.trace.marks[inst.index()] |= marks;
        let wanted = !(seen | marks).contains(Marks::TRUE);
        let miss = match *module.operands(inst) {
            _ if (seen | marks).contains(sought) => None,
            _ if ty.class == Class::Bool => self.near_miss(id, wanted, DEPTH),
            // A bound that always holds a value back hides its faults.
            [first, ..] if chooses && wanted => self.between([first, id], |lanes| lanes[0] != lanes[1], None),
            // Arithmetic that tells nothing mostly has an operand that is zero.
            [a, b] if !chooses && module.op(inst).is_pure() && module.op(inst) != CompositeExtract => {
                let is_zero = |&id: &Id| self.peek(id).is_some_and(|cells| cells.iter().all(|cell| cell.value == 0));
                [a, b].iter().any(is_zero).then(|| self.miss_of(ty.scalar(), [0, 1]))
            }
            _ => None,
        };
        let sought = sought & (Marks::TELLING | if wanted { Marks::TRUE } else { Marks::FALSE });
        miss.into_iter().for_each(|miss| self.note_miss(inst, NearMiss { sought, ..miss }));
    }

    /// For a condition that the invocation has computed before, with the outcome `earlier`.
    pub(super) fn note_repetition(&mut self, inst: Inst, earlier: bool) {
        let sought = if earlier { Marks::TRUE_AGAIN } else { Marks::FALSE_AGAIN };
        if !self.seen(inst).contains(sought) {
            match self.near_miss(self.module.result(inst), earlier, DEPTH) {
                Some(miss) => self.note_miss(inst, NearMiss { sought, ..miss }),
                None => self.results.trace.marks[inst.index()] |= sought,
            }
        }
    }

    pub(super) fn note_trouble(&mut self) {
        let (inst, inputs, trace) = (self.current, self.world.read.len(), &mut self.results.trace);
        let progress = || trace.marks.iter().filter(|marks| !marks.is_empty()).count();
        trace.trouble.get_or_insert_with(|| Trouble {
            inst,
            invocation: self.invocation.index,
            inputs,
            progress: progress(),
        });
    }

    pub(super) fn note_case(&mut self, label: Id, ty: Numeric, operands: [u64; 2]) {
        if let Some(inst) = self.module.definition(label).filter(|&inst| self.seen(inst).is_empty()) {
            self.note_miss(inst, self.miss_of(ty, operands));
        }
    }

    fn note_miss(&mut self, inst: Inst, miss: NearMiss) {
        let nearest = self.results.trace.near_misses.entry(inst).or_insert(miss);
        if miss.distance < nearest.distance || miss.sought != nearest.sought {
            *nearest = miss;
        }
    }

    fn miss_of(&self, ty: Numeric, operands: [u64; 2]) -> NearMiss {
        // Between one and two, so that one comparison fewer is always nearer.
        let gap = (number(ty, operands[0]) - number(ty, operands[1])).abs().min(f64::MAX).ln_1p();
        let (inputs, invocation) = (self.world.read.len(), self.invocation.index);
        NearMiss { ty, operands, distance: 1.0 + gap / (1.0 + gap), inputs, invocation, sought: Marks::RAN }
    }

    /// The sum over the lanes in which two values are wrong, by themselves or by their comparison's result.
    fn between(&self, ids: [Id; 2], is_wrong: impl Fn([u64; 3]) -> bool, result: Option<&[Cell]>) -> Option<NearMiss> {
        let (ty, a, b) = (self.module.numeric_of(ids[0])?.scalar(), self.peek(ids[0])?, self.peek(ids[1])?);
        let lanes = a.iter().zip(b).zip(result.unwrap_or(a)).map(|((a, b), result)| [a.value, b.value, result.value]);
        lanes.filter(|&lanes| is_wrong(lanes)).map(|[a, b, _]| self.miss_of(ty, [a, b])).reduce(sum)
    }

    /// Why a condition isn't as wanted. `None` if it is.
    fn near_miss(&self, id: Id, wanted: bool, depth: u8) -> Option<NearMiss> {
        let cells = self.peek(id).filter(|cells| cells.iter().any(|cell| cell.value != u64::from(wanted)))?;
        let compares = |id: Id| self.module.numeric_of(id).is_some_and(|ty| ty.class != Class::Bool);
        match self.module.definition_of(id).filter(|_| depth > 0) {
            Some((LogicalNot, &[a])) => self.near_miss(a, !wanted, depth - 1),
            Some((All | Any, &[a])) => self.near_miss(a, wanted, depth - 1),
            Some((op @ (LogicalAnd | LogicalOr), &[a, b])) => {
                let both = [a, b].into_iter().filter_map(|it| self.near_miss(it, wanted, depth - 1));
                let needs_both = (op == LogicalAnd) == wanted;
                if needs_both { both.reduce(sum) } else { both.min_by(|a, b| a.distance.total_cmp(&b.distance)) }
            }
            Some((op, &[a, b])) if op.is_pure() && op != CompositeExtract && compares(a) => {
                self.between([a, b], |lanes| lanes[2] != u64::from(wanted), Some(cells))
            }
            _ => Some(self.miss_of(Numeric::BOOL, [(!wanted).into(), wanted.into()])),
        }
    }
}

fn sum(first: NearMiss, second: NearMiss) -> NearMiss {
    NearMiss { distance: first.distance + second.distance, ..first }
}

/// A scalar on the number line.
pub fn number(ty: Numeric, bits: u64) -> f64 {
    match ty.class {
        Class::Float => float_value(ty.width, bits),
        Class::Int => integer_value(ty.with_sign(true), bits) as f64,
        Class::Bool => bits as f64,
    }
}
