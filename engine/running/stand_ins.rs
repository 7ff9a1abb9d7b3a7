//! Images, derivatives, subgroups and the like, as made-up functions of their operands and as recorded effects.

use super::Stop;
use super::run::{Interpreter, defined};
use crate::semantics::flat::{Cell, Cells};
use crate::semantics::typing::Type;
use crate::spirv::Op::{self, *};
use crate::spirv::numbers::{float_bits, float_value};
use crate::spirv::{Class, Inst, Numeric};

/// Whether an instruction's result depends on what the interpreter doesn't model, and it does nothing else.
fn is_made_up(op: Op) -> bool {
    let families =
        ["OpImage", "OpGroup", "OpSubgroup", "OpFragment", "OpCooperativeMatrix", "AMD.", "GLSL.InterpolateAt"];
    families.iter().any(|family| op.info().name.starts_with(family))
        || (DPdx..=FwidthCoarse).contains(&op)
        || (SDotAccSat..=SUDotAccSat).contains(&op)
        || matches!(op, SampledImage | ReadClockKHR)
}

impl Interpreter<'_> {
    /// The scalars of all operands. A pointer counts as its offset and what it points to.
    fn arguments(&mut self, inst: Inst) -> Result<Vec<(Numeric, Cell)>, Stop> {
        let (module, mut all) = (self.module, Vec::new());
        for span in module.spans(inst) {
            let word = module.operand(inst, span.words.start);
            let (ty, cells) = match span.kind {
                Some(kind) if kind.is_id() && module.pointer(module.type_of(word)).is_some() => {
                    let target = self.pointer(word)?;
                    all.push((Numeric::int(64, false), target.0.cells()[1]));
                    (target.1, self.load(target)?)
                }
                Some(kind) if kind.is_id() && module.op_of(word).is_type() => continue,
                Some(kind) if kind.is_id() => (self.layout.as_type(module.type_of(word)), self.value(word)?),
                _ => (Type::Numeric(Numeric::U32), Cells::from_slice(&[defined(word.into())])),
            };
            let lanes = self.coordinate_lanes(inst).filter(|_| span.words.start == 1).unwrap_or(usize::MAX);
            all.extend(self.layout.scalars(ty).into_iter().zip(cells).take(lanes));
        }
        Ok(all)
    }

    /// `None` for an instruction that has a meaning of its own.
    pub(super) fn stand_in(&mut self, inst: Inst, ty: Type) -> Result<Option<Cells>, Stop> {
        let op = self.module.op(inst);
        if op == IsHelperInvocationEXT {
            return Ok(Some(Cells::from_slice(&[defined(self.invocation.is_discarded.into())])));
        }
        let is_cooperative = |ty| matches!(self.module.op_of(ty), TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV);
        let types = [self.module.result_type(inst), self.module.type_of(self.module.operand(inst, 0))];
        if if op.is_pure() { op == CopyObject || !types.into_iter().any(is_cooperative) } else { !is_made_up(op) } {
            return Ok(None);
        }
        self.results.has_stand_ins = true;
        match (op, self.module.operands(inst)) {
            // Loops wait for these to single out an invocation.
            (GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR, &[.., value]) => {
                return self.value(value).map(Some);
            }
            (GroupNonUniformElect, _) => return Ok(Some(Cells::from_slice(&[defined(1)]))),
            _ => {}
        }
        if let Some(sizes) = self.query_image(inst)? {
            return Ok(Some(sizes));
        }
        let arguments = self.texel(inst).transpose().unwrap_or_else(|| self.arguments(inst))?;
        // Floats act smoothly, so that a small difference stays small.
        let (mut exact, mut smooth) =
            (self.world.hash((op, self.results.effects.len() * usize::from(op == ImageRead))), 0.0);
        for (position, (ty, cell)) in (2..).zip(&arguments) {
            match (ty.class == Class::Float).then(|| float_value(ty.width, cell.value)) {
                Some(value) if value.is_finite() => smooth += value.atan() * f64::from(position).sqrt(),
                Some(value) => exact = self.world.hash((exact, position, value.is_nan(), value > 0.0)),
                None => exact = self.world.hash((exact, position, cell.value)),
            }
        }
        let undefined = arguments.iter().any(|it| it.1.undefined != 0).into();
        let is_handle = ty.numeric().is_none() && self.layout.part_count(ty) == 0;
        let cell = |(index, scalar): (usize, Numeric)| {
            let phase = self.world.hash((exact, index));
            let level = 0.5 + 0.45 * (smooth + (phase % 6283) as f64 / 1000.0).sin();
            let value = match scalar.class {
                _ if is_handle => phase,
                Class::Float => float_bits(scalar.width, level),
                Class::Int => (level * 12.0).ceil() as u64,
                Class::Bool => (level > 0.5).into(),
            };
            Cell { value, undefined }
        };
        Ok(Some(self.layout.scalars(ty).into_iter().enumerate().map(cell).collect()))
    }

    /// An instruction that only acts on the world outside.
    pub(super) fn effect(&mut self, inst: Inst) -> Result<(), Stop> {
        let op = self.module.op(inst);
        let name = format!("effect {} ({op}), ", self.results.effects.len() + 1);
        match op {
            _ if self.invocation.is_discarded => {}
            Kill | TerminateInvocation | DemoteToHelperInvocation => {
                self.invocation.is_discarded = true;
                self.results.effects.push(Kill);
            }
            ImageWrite
            | CooperativeMatrixStoreKHR
            | CooperativeMatrixStoreNV
            | EmitVertex
            | EmitStreamVertex
            | EndPrimitive
            | EndStreamPrimitive => {
                let arguments = self.arguments(inst)?.into_iter().enumerate();
                self.results.outputs.extend(arguments.map(|(index, cell)| ((format!("{name}operands"), index), cell)));
                self.results.effects.push(op);
                self.results.has_stand_ins = true;
                if matches!(op, EmitVertex | EmitStreamVertex) {
                    self.record_outputs(&name)?;
                }
            }
            _ => return Err(Stop::Unsupported),
        }
        Ok(())
    }
}
