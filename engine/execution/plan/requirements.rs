//! What a plan needs of the module's version, capabilities and extensions.

use enumerants::{Capability, MemoryModel};
use smallvec::SmallVec;

use super::draft::{Argument, Sketch};
use super::planner::Planner;
use super::{Directive, Operand, Plan, Skip, Typed};
use crate::language::Value;
use crate::semantics::typing::Type;
use crate::spirv::features::{Feature, Missing, Unavailable};
use crate::spirv::implied::{Given, Usage};
use crate::spirv::traits::Traits;
use crate::spirv::{Class, FunctionId, Id, Inst, Kind, Module, Numeric, Op, Version, operands};

pub fn require_step(
    planner: &mut Planner,
    plan: &mut Plan,
    sketch: &Sketch,
    ty: Option<Type>,
    operands: &[Typed],
    root: Option<Inst>,
) -> Option<()> {
    let module = &planner.cx.db.module;
    let given = |(argument, Typed { operand, ty }): (&Argument, &Typed)| Given {
        kind: argument.kind,
        number: match *operand {
            Operand::Literal(word) => Some(word),
            Operand::Constant(ref constant) => Some(constant.lanes[0] as u32),
            Operand::Id(id) => module.scalar_constant(id).map(|bits| bits as u32),
            _ => None,
        },
        numeric: ty.and_then(Type::numeric),
        ty: if let Some(Type::Declared(id)) = *ty { Some(id) } else { None },
    };
    let (op, missing) = (sketch.op, &mut plan.missing);
    let mut numerics = operands.iter().map(|operand| operand.ty).chain([ty]).flatten().filter_map(Type::numeric);
    let mut met = Ok(());
    if !op.is_pure() {
        let givens: SmallVec<[Given; 8]> = sketch.arguments.iter().zip(operands).map(given).collect();
        let usage = Usage { module, op, result: ty.and_then(Type::numeric), operands: &givens };
        met = require_usage(planner, &usage, root, missing);
    }
    let met = met
        .and_then(|()| require_op(planner, op, ty, root, missing))
        .and_then(|()| require_enumerants(planner, sketch, root, missing))
        .and_then(|()| numerics.try_for_each(|numeric| require_numeric(planner, op, numeric, missing)));
    met.inspect_err(|&why| planner.draft.skip = Skip::Unsupported(op, why)).ok()
}

/// What the matched instruction does without, one like it can do without too.
fn require_usage(
    planner: &Planner,
    usage: &Usage,
    root: Option<Inst>,
    missing: &mut Missing,
) -> Result<(), Unavailable> {
    let (module, features) = (usage.module, &planner.cx.db.features);
    if usage.op == Op::Extension {
        let words = Vec::from_iter(usage.operands.iter().filter_map(|it| it.number));
        return features.require_version_for(&operands::string(&words), missing);
    }
    let mut needed = Missing::new();
    let met = features.require_implied(usage, &mut needed);
    if let Some(root) = root.filter(|&root| module.op(root) == usage.op) {
        let (result, mut tolerated) = (module.numeric(module.result_type(root)), Missing::new());
        let own = Usage { result, operands: &module.givens(root), ..*usage };
        if features.require_implied(&own, &mut tolerated) == met && tolerated == needed {
            return Ok(());
        }
    }
    missing.extend(needed);
    met
}

/// Constants and types that the plan names.
pub fn require_operands(planner: &mut Planner, plan: &mut Plan, root: Option<Inst>) -> Option<()> {
    let mut missing = std::mem::take(&mut plan.missing);
    // Values of a type that replaces another are computed with, and not only stored.
    let retypes = plan.directives().any(|it| matches!(it, Directive::Retype(_)));
    let met = plan.operands().try_for_each(|operand| match operand {
        Operand::Type(numeric) if retypes => require_numeric(planner, Op::Constant, *numeric, &mut missing),
        Operand::Constant(constant) => require_numeric(planner, Op::Constant, constant.ty, &mut missing),
        Operand::Type(numeric) => require_numeric(planner, Op::TypePointer, *numeric, &mut missing),
        _ => Ok(()),
    });
    plan.missing = missing;
    let op = root.map_or(Op::Constant, |root| planner.cx.db.module.op(root));
    met.inspect_err(|&why| planner.draft.skip = Skip::Unsupported(op, why)).ok()?;
    let latest = planner.cx.db.environment.map_or(Version::LATEST, |target| target.version);
    let too_late = plan.missing.iter().find_map(|&feature| match feature {
        Feature::Version(version) if version > latest => Some(version),
        _ => None,
    });
    too_late.inspect(|&version| planner.draft.skip = Skip::Version(version)).is_none().then_some(())
}

/// What a copy of another module's function needs.
pub fn require_copy(planner: &Planner, donor: &Module, function: FunctionId) -> Result<Missing, Skip> {
    let (features, mut missing) = (&planner.cx.db.features, Missing::new());
    for inst in donor.closure(function).into_iter().filter(|&inst| !donor.is_linkage(inst)) {
        let op = donor.op(inst);
        let unsupported = |why| Skip::Unsupported(op, why);
        let numeric = donor.numeric(donor.result(inst).map(Id::as_type));
        if numeric.is_some_and(|ty| features.declarable(ty) != ty) {
            return Err(Skip::Unsupported(op, Unavailable::Types));
        }
        numeric.map_or(Ok(()), |ty| features.require_arithmetic(ty, &mut missing)).map_err(unsupported)?;
        let result = donor.numeric(donor.result_type(inst));
        let usage = Usage { module: donor, op, result, operands: &donor.givens(inst) };
        features.require_implied(&usage, &mut missing).map_err(unsupported)?;
        require_op(planner, op, None, None, &mut missing).map_err(unsupported)?;
        let words = donor.spans(inst).filter_map(|span| Some((span.kind?, donor.literal(inst, span.words.start)?)));
        let mut enumerants =
            words.filter(|(kind, _)| kind.is_enumerated()).flat_map(|(kind, word)| kind.parts(word).flatten());
        enumerants.try_for_each(|it| features.require(&it.requirements, &mut missing)).map_err(unsupported)?;
    }
    Ok(missing)
}

fn require_op(
    planner: &Planner,
    op: Op,
    ty: Option<Type>,
    root: Option<Inst>,
    missing: &mut Missing,
) -> Result<(), Unavailable> {
    let (module, features) = (&planner.cx.db.module, &planner.cx.db.features);
    if root.is_some_and(|root| module.op(root) == op && planner.cx.db.type_of(module.result(root)) == ty) {
        return Ok(());
    }
    match (op.set().map(|set| set.import), ty) {
        (Some("GLSL.std.450"), _) if !features.has(Capability::Shader) => return Err(Unavailable::Dialect),
        (Some("OpenCL.std"), _) if !features.has(Capability::Kernel) => return Err(Unavailable::Dialect),
        (Some(import), _) if import.starts_with("NonSemantic.") => {
            let extension = "SPV_KHR_non_semantic_info";
            missing.extend(
                (module.version < Version(6) && !features.has_extension(extension))
                    .then_some(Feature::Extension(extension)),
            );
        }
        (Some(import), _) if import.starts_with("SPV_") && !features.has_extension(import) => {
            missing.push(Feature::Extension(import))
        }
        (_, Some(Type::Declared(ty))) if matches!(op, Op::Phi | Op::Select) => match module.storage_class(ty) {
            Some(class) if features.may_choose_pointer(class) => {}
            None if op == Op::Phi && !module.is_handle(ty) => {}
            None if module.is_regular(ty) && module.version < Version(4) => {
                return Err(Unavailable::Version(Version(4)));
            }
            None if module.is_regular(ty) => {}
            _ => return Err(Unavailable::Types),
        },
        _ => {}
    }
    features.require(&op.info().requirements, missing)
}

/// What the matched instruction says already needs nothing more, whatever the grammar lists.
fn require_enumerants(
    planner: &Planner,
    sketch: &Sketch,
    root: Option<Inst>,
    missing: &mut Missing,
) -> Result<(), Unavailable> {
    let (module, features) = (&planner.cx.db.module, &planner.cx.db.features);
    let in_root = |kind: Kind, value: u32| {
        let has = |word: u32| if kind.is_mask() { word & value == value } else { word == value };
        root.is_some_and(|root| {
            module.spans(root).any(|span| span.kind == Some(kind) && has(module.operands(root)[span.words.start]))
        })
    };
    for argument in sketch.arguments.iter().filter(|argument| argument.kind.is_enumerated()) {
        let Value::Int(word) = argument.value else { continue };
        for enumerant in argument.kind.parts(word as u32).flatten().filter(|it| !in_root(argument.kind, it.value)) {
            match argument.kind {
                Kind::Capability => features.require_capability(enumerant.value, missing)?,
                Kind::MemoryModel if enumerant.value == MemoryModel::Vulkan as u32 => {
                    features.require_capability(Capability::VulkanMemoryModel as u32, missing)?
                }
                _ => features.require(&enumerant.requirements, missing)?,
            }
        }
    }
    Ok(())
}

fn require_numeric(planner: &Planner, op: Op, ty: Numeric, missing: &mut Missing) -> Result<(), Unavailable> {
    let db = planner.cx.db;
    let is_too_wide = op.has(Traits::BELOW_64_BITS) && ty.width == 64;
    if (is_too_wide || op.has(Traits::ONLY_32_BITS) && ty.width != 32) && db.features.has(Capability::Shader) {
        return Err(Unavailable::Types);
    }
    // A storage capability lets a declared type be moved and converted, and no more.
    let may_need_more = ty.class != Class::Bool && ty.width != 32;
    if may_need_more && op.has(Traits::STORAGE_ONLY) && ty.lanes <= 4 && db.module.find_numeric(ty.scalar()).is_some() {
        return Ok(());
    }
    db.features.require_arithmetic(ty, missing)
}
