//! Filling in the trace of a run.

use super::run::Interpreter;
use super::trace::{NearMiss, Observed, Trouble, number};
use crate::semantics::flat::Cell;
use crate::semantics::typing::Type;
use crate::spirv::Op::*;
use crate::spirv::{Class, Id, Inst, Numeric};

/// How far a condition is followed through logical operations.
pub const DEPTH: u8 = 6;

impl Interpreter<'_, '_> {
    pub fn seen(&self, inst: Inst) -> Observed {
        self.manner.known[inst.index()] | self.results.trace.observed[inst.index()]
    }

    pub(super) fn note_result(&mut self, inst: Inst, ty: Type) {
        let (module, seen, id) = (self.module, self.seen(inst), self.module.result(inst));
        let Some(ty) = ty.numeric() else { return };
        let chooses = matches!(module.op(inst), GlslFMin | GlslUMin | GlslSMin | GlslNMin)
            || matches!(module.op(inst), GlslFMax | GlslUMax | GlslSMax | GlslNMax)
            || matches!(module.op(inst), GlslFClamp | GlslUClamp | GlslSClamp | GlslNClamp);
        let sought =
            if chooses || ty.class == Class::Bool { Observed::TRUE | Observed::FALSE } else { Observed::TELLING };
        if seen.contains(sought) {
            return;
        }
        let Some(id) = id else { return };
        let Some(cells) = self.peek(id).filter(|cells| cells.iter().all(|cell| cell.undefined == 0)) else { return };
        let is_operand = |id: &Id| self.peek(*id) == Some(cells);
        let is_telling =
            |cell: &Cell| cell.value != 0 && (ty.class == Class::Int || number(ty, cell.value).is_normal());
        let observed = match ty.class {
            Class::Bool if cells.iter().all(|cell| cell.value == 1) => Observed::TRUE,
            Class::Bool if cells.iter().all(|cell| cell.value == 0) => Observed::FALSE,
            Class::Bool => Observed::empty(),
            _ if chooses && is_operand(&module.id_operands(inst)[0]) => Observed::TRUE,
            _ if chooses => Observed::FALSE,
            _ if cells.iter().any(is_telling) && !module.id_operands(inst).iter().any(is_operand) => Observed::TELLING,
            _ => Observed::empty(),
        };
        self.results.trace.observed[inst.index()] |= observed;
        let wanted = !(seen | observed).contains(Observed::TRUE);
        let miss = match *module.id_operands(inst) {
            _ if (seen | observed).contains(sought) => None,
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
        let sought = sought & (Observed::TELLING | if wanted { Observed::TRUE } else { Observed::FALSE });
        miss.into_iter().for_each(|miss| self.note_miss(inst, NearMiss { sought, ..miss }));
    }

    /// For a condition that the invocation has computed before, with the outcome `earlier`.
    pub(super) fn note_repetition(&mut self, inst: Inst, earlier: bool) {
        let sought = if earlier { Observed::TRUE_AGAIN } else { Observed::FALSE_AGAIN };
        if !self.seen(inst).contains(sought) {
            match self.module.result(inst).and_then(|id| self.near_miss(id, earlier, DEPTH)) {
                Some(miss) => self.note_miss(inst, NearMiss { sought, ..miss }),
                None => self.results.trace.observed[inst.index()] |= sought,
            }
        }
    }

    pub(super) fn note_trouble(&mut self) {
        let (inst, inputs, trace) = (self.current, self.world.read.len(), &mut self.results.trace);
        let progress = || trace.observed.iter().filter(|observed| !observed.is_empty()).count();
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

    pub fn note_miss(&mut self, inst: Inst, miss: NearMiss) {
        let nearest = self.results.trace.near_misses.entry(inst).or_insert(miss);
        if miss.distance < nearest.distance || miss.sought != nearest.sought {
            *nearest = miss;
        }
    }

    pub fn miss_of(&self, ty: Numeric, operands: [u64; 2]) -> NearMiss {
        // Between one and two, so that one comparison fewer is always nearer.
        let gap = (number(ty, operands[0]) - number(ty, operands[1])).abs().min(f64::MAX).ln_1p();
        let (inputs, invocation) = (self.world.read.len(), self.invocation.index);
        NearMiss { ty, operands, distance: 1.0 + gap / (1.0 + gap), inputs, invocation, sought: Observed::RAN }
    }

    /// The sum over the lanes in which two values are wrong, by themselves or by their comparison's result.
    pub fn between(
        &self,
        ids: [Id; 2],
        is_wrong: impl Fn([u64; 3]) -> bool,
        result: Option<&[Cell]>,
    ) -> Option<NearMiss> {
        let (ty, a, b) = (self.module.numeric_of(ids[0])?.scalar(), self.peek(ids[0])?, self.peek(ids[1])?);
        let lanes = a.iter().zip(b).zip(result.unwrap_or(a)).map(|((a, b), result)| [a.value, b.value, result.value]);
        lanes.filter(|&lanes| is_wrong(lanes)).map(|[a, b, _]| self.miss_of(ty, [a, b])).reduce(sum)
    }

    /// Why a condition isn't as wanted. `None` if it is.
    pub fn near_miss(&self, id: Id, wanted: bool, depth: u8) -> Option<NearMiss> {
        let cells = self.peek(id).filter(|cells| cells.iter().any(|cell| cell.value != u64::from(wanted)))?;
        let compares = |id: Id| self.module.numeric_of(id).is_some_and(|ty| ty.class != Class::Bool);
        match self.module.definition_of(id).filter(|_| depth > 0) {
            Some((LogicalNot, &[a])) => self.near_miss(Id(a), !wanted, depth - 1),
            Some((All | Any, &[a])) => self.near_miss(Id(a), wanted, depth - 1),
            Some((op @ (LogicalAnd | LogicalOr), &[a, b])) => {
                let both = [a, b].into_iter().filter_map(|it| self.near_miss(Id(it), wanted, depth - 1));
                let needs_both = (op == LogicalAnd) == wanted;
                if needs_both { both.reduce(sum) } else { both.min_by(|a, b| a.distance.total_cmp(&b.distance)) }
            }
            Some((op, &[a, b])) if op.is_pure() && op != CompositeExtract && compares(Id(a)) => {
                self.between([Id(a), Id(b)], |lanes| lanes[2] != u64::from(wanted), Some(cells))
            }
            _ => Some(self.miss_of(Numeric::BOOL, [(!wanted).into(), wanted.into()])),
        }
    }
}

pub fn sum(first: NearMiss, second: NearMiss) -> NearMiss {
    NearMiss { distance: first.distance + second.distance, ..first }
}
