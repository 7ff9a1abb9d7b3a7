//! The builtins that edit the module. Each adds a directive to the plan.

use crate::execution::plan::planner::Planner;
use crate::execution::plan::{Directive, Skip, control};
use crate::language::{Origin, Value};
use crate::spirv::{Inst, Kind, Op, Version};
use crate::transform::{Transform, Transformation};

/// The builtin for a directive about one instruction.
pub fn direct(directive: impl Fn(Inst) -> Directive) -> impl Fn(&mut Planner, &[&Value]) -> Option<Value> {
    move |planner, arguments| control::direct_with(planner, directive(planner.cx.inst_of(arguments[0])?), &[])
}

/// The builtin that asks for a transformation.
pub fn step<T: Transformation + 'static>(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    direct(|at| Directive::Transform(Transform::of::<T>(), at))(planner, arguments)
}

pub fn replace(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let (db, inst) = (planner.cx.db, planner.cx.inst_of(arguments[0])?);
    control::direct_with(
        planner,
        Directive::Replace(inst),
        &[(arguments[1].clone(), db.type_of(db.module.result(inst)))],
    )
}

pub fn set_arguments(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let call = planner.cx.inst_of(arguments[0]).filter(|&it| planner.cx.db.module.op(it) == Op::FunctionCall)?;
    let values = Vec::from_iter(arguments[1].as_list()?.iter().map(|it| (it.clone(), None)));
    control::direct_with(planner, Directive::Arguments(call), &values)
}

pub fn set_operand(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let (db, inst) = (planner.cx.db, planner.cx.inst_of(arguments[0])?);
    let span = db.module.spans(inst).nth(usize::try_from(planner.cx.integer(arguments[1])?).ok()?)?;
    let old = span.kind.is_some_and(Kind::is_id).then(|| db.module.operand(inst, span.words.start))?;
    let ty = db.type_of(old).filter(|_| db.module.op_of(old) != Op::Function)?;
    let word = (db.module.op(inst).head() + span.words.start) as u16;
    control::direct_with(planner, Directive::Set(inst, word), &[(arguments[2].clone(), Some(ty))])
}

pub fn borrow(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let Value::Text(name) = arguments[0] else { return None };
    let source = planner.cx.program.sources.iter().position(|it| it.origin == Origin::Donor && *it.name == **name)?;
    control::direct(planner, Directive::Borrow(source)).map(|step| Value::New(step as u32))
}

pub fn here(planner: &mut Planner, _: &[&Value]) -> Option<Value> {
    control::direct(planner, Directive::Here).map(|step| Value::New(step as u32))
}

pub fn raise_version(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let &Value::Float(number) = arguments[0] else { return None };
    let Some(version) =
        (0..=Version::HIGHEST_RAISE.0).find(|&minor| f64::from(10 + minor) / 10.0 == number).map(Version)
    else {
        return planner.budget.fail(format!("a version can be raised to {} at most", Version::HIGHEST_RAISE));
    };
    if planner.cx.db.environment.is_some_and(|target| target.version < version) {
        return planner.skip(Skip::Version(version));
    }
    control::direct_with(planner, Directive::Raise(version), &[])
}
