//! Texels, rays, cooperative matrices and vendors' instructions, as made-up functions of their operands.

use std::rc::Rc;

use enumerants::ImageOperands;
use rustc_hash::{FxHashMap, FxHashSet};

use super::collectives::is_collective;
use super::invocation::Arguments;
use super::run::{Interpreter, defined};
use super::stop::Stop;
use super::world::StandIn;
use crate::semantics::flat::{Cell, Cells};
use crate::semantics::typing::Type;
use crate::spirv::Op::{self, *};
use crate::spirv::numbers::{float_bits, float_value};
use crate::spirv::traits::Effect;
use crate::spirv::{Class, Id, Inst, Kind, Module, Numeric};

/// `None` for an instruction that has a meaning of its own.
fn stand_in_of(module: &Module, inst: Inst) -> Option<StandIn> {
    let (op, name) = (module.op(inst), module.op(inst).info().name);
    let is_cooperative = |ty| matches!(module.op_of(ty), TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV);
    let is_made_up = match op.effect() {
        _ if is_collective(op) => matches!(op, GroupNonUniformFAdd | GroupNonUniformFMul),
        _ if matches!(op, Load | CopyObject | SampledImage | Image | IsHelperInvocationEXT) => false,
        Effect::Samples | Effect::Reads | Effect::Tangled => true,
        Effect::Computes => {
            [module.result_type(inst), module.type_of(module.operand(inst, 0))].into_iter().any(is_cooperative)
                || name.starts_with("OpImage")
                || (SDotAccSat..=SUDotAccSat).contains(&op)
                || op == ConvertUToAccelerationStructureKHR
                || !op.is_pure() && name.starts_with("AMD.")
        }
        _ => name.starts_with("OpRayQuery") || op == ReportIntersectionKHR,
    };
    let mask = || module.spans(inst).find(|span| span.kind == Some(Kind::ImageOperands));
    is_made_up.then(|| (op, mask().map_or(0, |span| module.operands(inst)[span.words.start])))
}

/// Whether it depends on something that the host can fill at will, so that other operands can give another result.
fn is_arbitrary(op: Op) -> bool {
    let families = ["OpImage", "OpFragment", "OpRayQuery", "OpReportIntersection", "GLSL.InterpolateAt"];
    is_collective(op) || families.iter().any(|family| op.info().name.starts_with(family))
}

/// The made-up functions that could explain a difference between two modules: those with laws that the interpreter
/// doesn't know, those that only one module has, and those of which one seems to have been traded for another.
pub fn doubtful_stand_ins(modules: [&Module; 2]) -> FxHashSet<StandIn> {
    let mut counts = FxHashMap::<StandIn, [usize; 2]>::default();
    for (side, module) in modules.into_iter().enumerate() {
        let all = module.instructions().filter_map(|inst| stand_in_of(module, inst));
        all.for_each(|stand_in| counts.entry(stand_in).or_default()[side] += 1);
    }
    let are_traded = counts.values().any(|[a, b]| a < b) && counts.values().any(|[a, b]| a > b);
    counts.retain(|&(op, _), &mut [a, b]| !is_arbitrary(op) || a.min(b) == 0 || are_traded && a != b);
    counts.into_keys().collect()
}

const ORDERING: ImageOperands = ImageOperands::MAKE_TEXEL_AVAILABLE
    .union(ImageOperands::MAKE_TEXEL_VISIBLE)
    .union(ImageOperands::NON_PRIVATE_TEXEL)
    .union(ImageOperands::VOLATILE_TEXEL);

impl Interpreter<'_, '_> {
    /// The scalars of all operands. A pointer counts as its offset and what it points to.
    pub(super) fn arguments(&mut self, inst: Inst) -> Result<Arguments, Stop> {
        let (module, mut all) = (self.module, Vec::new());
        for span in module.spans(inst) {
            let word = module.operands(inst)[span.words.start];
            let (ty, cells) = match span.kind {
                // These order an access among invocations, and don't change what it reads or writes.
                Some(Kind::IdScope)
                    if matches!(module.op(inst), Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite) =>
                {
                    continue;
                }
                Some(Kind::ImageOperands) => match word & !ORDERING.bits() {
                    0 => continue,
                    rest => (Type::Numeric(Numeric::U32), Cells::from_slice(&[defined(rest.into())])),
                },
                Some(kind) if kind.is_id() && module.pointer(module.type_of(Id(word))).is_some() => {
                    let target = self.pointer(Id(word))?;
                    all.push((Numeric::int(64, false), target.0.cells()[1]));
                    (target.1, self.load(target)?)
                }
                Some(kind) if kind.is_id() && module.op_of(Id(word)).is_type() => continue,
                Some(kind) if kind.is_id() => {
                    let cells = self.value(Id(word))?;
                    (self.type_of(Id(word))?, cells)
                }
                _ => (Type::Numeric(Numeric::U32), Cells::from_slice(&[defined(word.into())])),
            };
            let lanes = self.coordinate_lanes(inst).filter(|_| span.words.start == 1).unwrap_or(usize::MAX);
            all.extend(self.layout.scalars(ty).into_iter().zip(cells).take(lanes));
        }
        Ok(all)
    }

    /// Notes that a made-up function is used, and gives what changes it in this run.
    pub(super) fn salt_of(&mut self, inst: Inst) -> u64 {
        let is_doubtful = stand_in_of(self.module, inst).is_some_and(|it| self.world.conditions.doubtful.contains(&it));
        self.results.has_stand_ins = true;
        self.results.has_doubtful_stand_ins |= is_doubtful;
        if is_doubtful { self.manner.salt } else { 0 }
    }

    /// `None` for an instruction that has a meaning of its own.
    pub(super) fn stand_in(&mut self, inst: Inst, ty: Type) -> Result<Option<Cells>, Stop> {
        let op = self.module.op(inst);
        if op == IsHelperInvocationEXT {
            return Ok(Some(Cells::from_slice(&[defined(self.invocation.is_discarded.into())])));
        }
        if let Some(cells) = self.query_image(inst)? {
            return Ok(Some(cells));
        }
        if stand_in_of(self.module, inst).is_none() {
            return Ok(None);
        }
        if op.info().name.starts_with("OpRayQuery") {
            return self.ask_query(inst, ty).map(Some);
        }
        if op == ReportIntersectionKHR {
            self.effect(inst)?;
        }
        let mut arguments = self.texel(inst).transpose().unwrap_or_else(|| self.arguments(inst))?;
        if op.effect() != Effect::Samples && op.effect() != Effect::Computes {
            arguments.push((Numeric::U32, defined(self.own_effects() as u64)));
        }
        self.make_up(inst, ty, &arguments).map(Some)
    }

    /// Each scalar of the result ripples around a level, which is an input. Where a search has chosen the level, the
    /// result is just that, since the search wants it to equal something.
    pub(super) fn make_up(&mut self, inst: Inst, ty: Type, arguments: &[(Numeric, Cell)]) -> Result<Cells, Stop> {
        let (op, salt) = (self.module.op(inst), self.salt_of(inst));
        self.checked_size(ty)?;
        // Floats act smoothly, so that a small difference stays small.
        let (mut exact, mut smooth) = (self.world.hash((op, salt)), 0.0);
        for (position, (ty, cell)) in (2..).zip(arguments) {
            match (ty.class == Class::Float).then(|| float_value(ty.width, cell.value)) {
                Some(value) if value.is_finite() => smooth += value.asinh() * f64::from(position).sqrt(),
                Some(value) => exact = self.world.hash((exact, position, value.is_nan(), value > 0.0)),
                None => exact = self.world.hash((exact, position, cell.value)),
            }
        }
        let undefined = arguments.iter().fold(0, |flag, it| flag | it.1.undefined);
        if ty.numeric().is_none() && self.layout.part_count(ty) == 0 {
            return Ok((0..self.layout.size(ty))
                .map(|_| Cell { value: exact ^ smooth.to_bits(), undefined })
                .collect());
        }
        let image = arguments.first().and_then(|it| self.image_of(it.1.value)).filter(|_| op != ImageQueryLod);
        let image = image.filter(|_| op.info().name.starts_with("OpImage"));
        let name = image.map_or_else(|| Rc::from(op.info().name), |image| image.name.clone());
        let cell = |(index, scalar): (u64, Numeric)| {
            let level = self.world.input(&name, index, scalar);
            let ripple = (smooth + (self.world.hash((exact, index)) % 6283) as f64 / 1000.0).sin();
            let value = match scalar.class {
                _ if salt == 0 && self.world.is_chosen(&name, index) => level,
                Class::Float => float_bits(scalar.width, float_value(scalar.width, level) * (1.0 + 0.5 * ripple)),
                Class::Int => level.wrapping_add((2.0 * ripple + 2.0) as u64) & scalar.mask(),
                Class::Bool => (ripple > 0.0).into(),
            };
            Cell { value, undefined }
        };
        Ok((0..).zip(self.layout.scalars(ty)).map(cell).collect())
    }
}
