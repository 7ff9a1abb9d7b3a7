//! What a plan needs of the module's version, capabilities and extensions.

use rspirv::spirv::{Capability, StorageClass};

use super::draft::Sketch;
use super::{Operand, Plan, Skip};
use crate::language::Value;
use crate::matching::Machine;
use crate::semantics::typing::Type;
use crate::spirv::features::{Feature, Missing, Unavailable};
use crate::spirv::{Id, Inst, Kind, Module, Numeric, Op, Version};

impl Machine<'_> {
    pub(super) fn require_step(
        &mut self,
        plan: &mut Plan,
        sketch: &Sketch,
        ty: Option<Type>,
        operands: &[(Operand, Option<Type>)],
        root: Option<Inst>,
    ) -> Option<()> {
        let types = operands.iter().map(|operand| operand.1).chain([ty]).flatten();
        let numerics = types.filter_map(Type::numeric);
        let met = self.require_op(sketch.op, ty, root, &mut plan.missing).and_then(|()| {
            self.require_enumerants(sketch, root, &mut plan.missing)?;
            numerics.into_iter().try_for_each(|numeric| self.require_numeric(sketch.op, numeric, &mut plan.missing))
        });
        met.inspect_err(|_| self.state.skip = Skip::Unsupported(sketch.op)).ok()
    }

    /// Constants and types that the plan names.
    pub(super) fn require_operands(&mut self, plan: &mut Plan, root: Option<Inst>) -> Option<()> {
        let mut missing = std::mem::take(&mut plan.missing);
        let met = plan.operands().try_for_each(|operand| match operand {
            Operand::Constant(constant) => self.require_numeric(Op::Constant, constant.ty, &mut missing),
            Operand::Type(numeric) => self.require_numeric(Op::TypePointer, *numeric, &mut missing),
            _ => Ok(()),
        });
        plan.missing = missing;
        let op = root.map_or(Op::Constant, |root| self.cx.view.module.op(root));
        met.inspect_err(|_| self.state.skip = Skip::Unsupported(op)).ok()
    }

    /// What a copy of another module's function needs.
    pub(super) fn require_copy(&self, donor: &Module, function: Id) -> Result<Missing, Skip> {
        let (features, mut missing) = (&self.cx.view.features, Missing::new());
        for inst in donor.closure(function).into_iter().filter(|&inst| !donor.is_linkage(inst)) {
            let op = donor.op(inst);
            let unsupported = |_| Skip::Unsupported(op);
            let numeric = donor.numeric(donor.result(inst));
            if numeric.is_some_and(|ty| features.declarable(ty) != ty) {
                return Err(Skip::Unsupported(op));
            }
            numeric.map_or(Ok(()), |ty| features.require_arithmetic(ty, &mut missing)).map_err(unsupported)?;
            self.require_op(op, None, None, &mut missing).map_err(unsupported)?;
            let words = donor.spans(inst).filter_map(|span| Some((span.kind?, donor.operand(inst, span.words.start))));
            let mut enumerants =
                words.filter(|it| it.0.is_enumerated()).flat_map(|(kind, word)| kind.parts(word).flatten());
            enumerants.try_for_each(|it| features.require(&it.requirements, &mut missing)).map_err(unsupported)?;
        }
        Ok(missing)
    }

    fn require_op(
        &self,
        op: Op,
        ty: Option<Type>,
        root: Option<Inst>,
        missing: &mut Missing,
    ) -> Result<(), Unavailable> {
        let (module, features) = (&self.cx.view.module, &self.cx.view.features);
        if root.is_some_and(|root| module.op(root) == op && self.cx.view.type_of(module.result(root)) == ty) {
            return Ok(());
        }
        let is_possible = match (op.set().map(|set| set.import), ty) {
            (Some("GLSL.std.450"), _) => features.has(Capability::Shader),
            (Some("OpenCL.std"), _) => features.has(Capability::Kernel),
            (Some(import), _) if import.starts_with("NonSemantic.") => {
                let extension = "SPV_KHR_non_semantic_info";
                missing.extend(
                    (module.version < Version(6) && !features.has_extension(extension))
                        .then_some(Feature::Extension(extension)),
                );
                true
            }
            (_, Some(Type::Declared(ty))) if op == Op::Phi => {
                !module.is_handle(ty)
                    && module.pointer(ty).is_none_or(|it| {
                        !features.has_logical_pointers || it.0 == StorageClass::PhysicalStorageBuffer as u32
                    })
            }
            (_, Some(Type::Declared(ty))) if op == Op::Select => match module.op_of(ty) {
                Op::TypePointer => !features.has_logical_pointers,
                _ => module.version >= Version(4) && !module.is_handle(ty),
            },
            _ => true,
        };
        if is_possible { features.require(&op.info().requirements, missing) } else { Err(Unavailable) }
    }

    /// What the matched instruction says already needs nothing more, whatever the grammar lists.
    fn require_enumerants(
        &self,
        sketch: &Sketch,
        root: Option<Inst>,
        missing: &mut Missing,
    ) -> Result<(), Unavailable> {
        let (module, features) = (&self.cx.view.module, &self.cx.view.features);
        let in_root = |kind: Kind, value: u32| {
            let has = |word: u32| if kind.is_mask() { word & value == value } else { word == value };
            root.is_some_and(|root| {
                module.spans(root).any(|span| span.kind == Some(kind) && has(module.operand(root, span.words.start)))
            })
        };
        for argument in sketch.arguments.iter().filter(|argument| argument.kind.is_enumerated()) {
            let Value::Int(word) = argument.value else { continue };
            for enumerant in argument.kind.parts(word as u32).flatten().filter(|it| !in_root(argument.kind, it.value)) {
                match argument.kind {
                    Kind::Capability => features.require_capability(enumerant.value, missing)?,
                    _ => features.require(&enumerant.requirements, missing)?,
                }
            }
        }
        Ok(())
    }

    fn require_numeric(&self, op: Op, ty: Numeric, missing: &mut Missing) -> Result<(), Unavailable> {
        use Op::*;
        let view = self.cx.view;
        let is_shader = view.features.has(rspirv::spirv::Capability::Shader);
        let is_elementary = (GlslRadians..=GlslLog2).contains(&op);
        let wants_words = (BitFieldInsert..=BitCount).contains(&op)
            || matches!(op, GlslFindILsb | GlslFindSMsb | GlslFindUMsb)
            || (DPdx..=FwidthCoarse).contains(&op);
        if is_shader && (is_elementary && ty.width == 64 || wants_words && ty.width != 32) {
            return Err(Unavailable);
        }
        // A storage capability lets a declared type be moved and converted, and no more.
        let only_moves = matches!(op, Load | Store | CopyObject | UConvert | SConvert | FConvert | TypePointer);
        if only_moves && view.module.find_numeric(ty.scalar()).is_some() && ty.lanes <= 4 {
            return Ok(());
        }
        view.features.require_arithmetic(ty, missing)
    }
}
