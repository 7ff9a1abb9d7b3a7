//! Executing the instructions of one invocation.

use smallvec::SmallVec;

use super::Observed;
use super::objects::CELLS_PER_STEP;
use super::recipe::hash;
use super::run::Interpreter;
use super::stop::{Stop, Stopped};
use crate::semantics::flat::{Cells, Datum, Evaluator, POISON, UNDEFINED};
use crate::semantics::typing::Type;
use crate::semantics::{Concrete, Dialect, Domain, Primitive};
use crate::spirv::Op::{self, *};
use crate::spirv::numbers::float_value;
use crate::spirv::{AnyId, Class, Id, Inst, Lane, Numeric};

/// The domain of actual bits on one device, which notices when another could differ.
struct Choosing {
    takes_other: bool,
    has_chosen: std::cell::Cell<bool>,
}

impl Domain for Choosing {
    fn literal(&self, width: u8, bits: u64) -> Lane {
        Concrete.literal(width, bits)
    }

    fn apply(&self, primitive: Primitive, width: u8, operands: &[Lane]) -> Lane {
        Concrete.apply(primitive, width, operands)
    }

    fn either(&self, usual: Lane, other: Lane) -> Lane {
        self.has_chosen.update(|has| has || usual != other);
        if self.takes_other { other } else { usual }
    }

    fn known(&self, lane: Lane) -> Option<u64> {
        Concrete.known(lane)
    }

    fn decide(&self, lane: Lane) -> bool {
        Concrete.decide(lane)
    }
}

impl Interpreter<'_, '_> {
    /// Runs the invocation at hand until it has to wait for others, or ends.
    pub(super) fn resume(&mut self) -> Result<(), Stopped> {
        while let Some(inst) = self.invocation.next {
            let observed = &mut self.results.trace.observed[inst.index()];
            (self.current, self.world.reader) = (inst, observed.is_empty().then_some(inst));
            *observed |= Observed::RAN;
            if self.world.reader.is_some() && !self.module.op(inst).is_terminator() && self.module.op(inst) != Label {
                self.results.trace.pioneer = self.invocation.index;
            }
            if self.module.op(inst) == ControlBarrier || self.world.conditions.is_tangled && self.is_tangle(inst) {
                return self.spend(u64::from(!self.is_tangle(inst))).map_err(|stop| (stop, inst));
            }
            self.invocation.next = self.module.after(inst).next();
            self.spend(1)
                .and_then(|()| self.execute(inst))
                .inspect_err(|_| self.note_trouble())
                .map_err(|stop| (stop, inst))?;
            if self.invocation.next.is_none() && !self.invocation.is_discarded && !self.entry.has_workgroup() {
                self.record_outputs(&self.whose()).map_err(|stop| (stop, inst))?;
            }
        }
        Ok(())
    }

    pub(super) fn set(&mut self, id: Id, cells: Cells) -> Result<(), Stop> {
        let steps = cells.len() as u64 / CELLS_PER_STEP;
        self.invocation.values.insert(id, cells);
        self.spend(steps)
    }

    fn execute(&mut self, inst: Inst) -> Result<(), Stop> {
        let (module, op) = (self.module, self.module.op(inst));
        match (op, module.id_operands(inst)) {
            (Label | Phi | SelectionMerge | LoopMerge | Line | NoLine | Nop | MemoryBarrier, _) => {}
            (LifetimeStart | LifetimeStop | AssumeTrueKHR, _) => {}
            (BeginInvocationInterlockEXT | EndInvocationInterlockEXT, _) => {}
            _ if op.is_debug_info() || op.set().is_some_and(|set| set.import.starts_with("NonSemantic.")) => {}
            (ExtInst | ExtInstWithForwardRefsKHR, &[set, ..]) if self.shader.module.is_non_semantic(set) => {}
            (Variable, _) => self.allocate(module.result(inst).ok_or(Stop::Invalid)?)?,
            (Store, &[pointer, value, ..]) | (AtomicStore, &[pointer, _, _, value]) => {
                let (target, cells) = (self.pointer(pointer)?, self.value(value)?);
                self.store(target, &cells)?;
            }
            (CopyMemory, &[target, source, ..]) => {
                let (target, cells) = (self.pointer(target)?, self.pointer(source).and_then(|it| self.load(it))?);
                self.store(target, &cells)?;
            }
            (FunctionCall, &[callee, ref arguments @ ..]) => self.call(inst, callee.as_function(), arguments)?,
            _ if op.is_terminator() => self.leave_block(inst)?,
            _ if !op.has_type() => self.effect(inst)?,
            _ => {
                let (id, operands) = (module.result(inst).ok_or(Stop::Invalid)?, module.operands(inst));
                let ty = self.type_of(id)?;
                let cells = match self.access(op, ty, operands)? {
                    Some(cells) => cells,
                    None if let Some(cells) = self.stand_in(inst, ty)? => cells,
                    None => self.compute(inst, op, ty, operands)?,
                };
                let is_condition = ty.numeric() == Some(Numeric::BOOL);
                let earlier = is_condition.then(|| self.peek(id)?.first().copied()).flatten();
                self.set(id, cells)?;
                self.note_result(inst, ty);
                earlier.into_iter().for_each(|earlier| self.note_repetition(inst, earlier.value == 1));
            }
        }
        Ok(())
    }

    pub(super) fn type_of(&self, value: impl AnyId) -> Result<Type, Stop> {
        self.layout.type_of(value).ok_or(Stop::Invalid)
    }

    pub(super) fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { layout: &self.layout, domain: &Concrete, dialect: Dialect::Shader }
    }

    /// An instruction whose result follows from the values of its operands.
    pub(super) fn compute(&mut self, inst: Inst, op: Op, ty: Type, operands: &[u32]) -> Result<Cells, Stop> {
        let size = self.checked_size(ty)?;
        // An integer dot product may end in a format.
        let ids = op.plain_ids(operands.len()).or(matches!(op, SDot | UDot | SUDot).then_some(2));
        let (ids, literals) = operands.split_at(ids.ok_or(Stop::Unsupported)?);
        let values: SmallVec<[Cells; 3]> = ids.iter().map(|&id| self.value(Id(id))).collect::<Result<_, _>>()?;
        let types: SmallVec<[Type; 3]> = ids.iter().map(|&id| self.type_of(Id(id))).collect::<Result<_, _>>()?;
        let data: SmallVec<[Datum; 3]> =
            types.into_iter().zip(&values).map(|(ty, cells)| Datum { ty, cells }).collect();
        match (op, &data[..]) {
            (Undef, _) => self.undefined(ty, UNDEFINED),
            (ExpectKHR | ArithmeticFenceEXT, [value, ..]) => Ok(value.cells.into()),
            (
                ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT | CompositeConstructReplicateEXT,
                [part],
            ) => Ok(part.cells.iter().copied().cycle().take(size).collect()),
            _ => self.evaluate(inst, op, ty, &data, literals),
        }
    }

    fn evaluate(&mut self, inst: Inst, op: Op, ty: Type, data: &[Datum], literals: &[u32]) -> Result<Cells, Stop> {
        let domain = Choosing { takes_other: self.chooses_other(), has_chosen: false.into() };
        let evaluator = Evaluator { domain: &domain, ..self.evaluator() };
        let mut cells = evaluator.evaluate(op, ty, data, literals).ok_or(Stop::Unsupported)?;
        if cells.iter().any(|cell| cell.undefined != 0) {
            if evaluator.traps(op, ty, data).lane != 0 {
                self.trap("has undefined behaviour", inst);
            }
            // A constant keeps its bits, which are those of a device that defines it.
            if data.iter().flat_map(|it| it.cells).all(|cell| cell.undefined == 0) && !self.module.is_global(inst) {
                self.note_trouble();
                let fresh = cells.iter_mut().zip(self.undefined(ty, POISON)?).filter(|it| it.0.undefined != 0);
                fresh.for_each(|(cell, noise)| cell.value = noise.value);
            }
        }
        self.results.has_choices |= domain.has_chosen.get();
        if let Some(seed) = self.manner.jitter.filter(|_| op.computes_with_floats()) {
            for (cell, scalar) in cells.iter_mut().zip(self.layout.scalars(ty)).filter(|it| it.1.class == Class::Float)
            {
                let ulps = [-2, -1, 1, 2][hash((seed, inst, cell.value)) as usize % 4];
                let near = cell.value.wrapping_add_signed(ulps) & scalar.mask();
                if [cell.value, near].iter().all(|&bits| float_value(scalar.width, bits).is_normal()) {
                    cell.value = near;
                }
            }
        }
        let conditions = self.world.conditions;
        if self.manner.is_reference && (conditions.fast_math || conditions.is_for_device()) {
            // Only rounding tells a fused operation from the other choice, and the tolerance is for that.
            let is_unknown = conditions.is_for_device() && domain.has_chosen.get() && op != GlslFma;
            for (cell, scalar) in cells.iter_mut().zip(self.layout.scalars(ty)) {
                let is_special = scalar.class == Class::Float && !float_value(scalar.width, cell.value).is_finite();
                if is_unknown || is_special && op.computes_with_floats() {
                    cell.undefined = POISON;
                }
            }
        }
        Ok(cells)
    }
}
