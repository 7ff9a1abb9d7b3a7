//! The builtins that edit the module. Each adds a directive to the plan.

use rustc_hash::FxHashSet;

use crate::execution::plan::planner::Planner;
use crate::execution::plan::{Directive, NEW_MEMBER, Skip, Span, control, relations, sketching};
use crate::language::{Origin, Position, Value};
use crate::spirv::{Inst, Kind, Op, Version};

use crate::transform::placement::{beside, first_code};

/// The builtin for a directive about one instruction.
pub fn direct(directive: impl Fn(Inst) -> Directive) -> impl Fn(&mut Planner, &[&Value]) -> Option<Value> {
    move |planner, arguments| control::direct_with(planner, directive(planner.cx.inst_of(arguments[0])?), &[])
}

/// The builtin for a directive about the code between two instructions. A label stands for the start of its code.
pub fn region(directive: impl Fn(Span) -> Directive) -> impl Fn(&mut Planner, &[&Value]) -> Option<Value> {
    move |planner, arguments| {
        let (cx, module) = (&planner.cx, &planner.cx.db.module);
        let first = cx.inst_of(arguments[0])?;
        let first = module.label(first).map_or(Some(first), |label| first_code(module, label))?;
        let end = match arguments.get(1) {
            Some(end) => Some(beside(module, Position::Before, cx.inst_of(end)?)?),
            None => None,
        };
        control::direct_with(planner, directive(Span { first, end }), &[])
    }
}

pub fn peel(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let (merge, count) = (planner.cx.inst_of(arguments[0])?, planner.cx.integer(arguments[1])?);
    control::direct_with(planner, Directive::Peel(merge, count.min(u32::MAX.into()).try_into().ok()?), &[])
}

pub fn set_members(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let (cx, module) = (planner.cx, &planner.cx.db.module);
    let old = cx.inst_of(arguments[0]).filter(|&it| module.op(it) == Op::TypeStruct)?;
    let (mut types, mut sources, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    for member in arguments[1].as_list()? {
        let (index, ty) = match member.as_list() {
            Some([index, ty]) => (Some(cx.integer(index)?), Some(ty.clone())),
            _ => cx.integer(member).map_or((None, Some(member.clone())), |index| (Some(index), None)),
        };
        let kept = index.and_then(|index| module.operand(old, index.try_into().ok()?).filter(|_| seen.insert(index)));
        if let Some(index) = index.filter(|_| kept.is_none()) {
            return planner
                .budget
                .fail(format!("`set_members` is given member {index} twice, or the struct has none such"));
        }
        types.push(ty.or(kept.map(Value::Id)).filter(|ty| planner.as_type(ty).is_some())?);
        sources.push(index.map_or(NEW_MEMBER, |index| index as u32));
    }
    let new = relations::add_instruction(planner, Op::TypeStruct, &Value::Absent, &mut types)?;
    control::retype(planner, old, new, &sources)
}

pub fn counter(Planner { cx, draft, budget, depth, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let Value::Text(name) = arguments[0] else { return None };
    let count = arguments.get(1).map_or(Some(1), |count| cx.integer(count)?.try_into().ok())?;
    let (key, kept) = (draft.nesting.next_key(Op::Nop), std::mem::take(&mut draft.counters));
    let number = sketching::emitted(draft, budget, *depth).and_then(|it| it.numbers.take(&kept, name, count, key));
    draft.counters = kept;
    number.map(|number| Value::Int(number.into()))
}

pub fn renumber(planner: &mut Planner, _: &[&Value]) -> Option<Value> {
    control::direct_with(planner, Directive::Renumber, &[])
}

pub fn replace(planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let (db, inst) = (planner.cx.db, planner.cx.inst_of(arguments[0])?);
    if db.module.op(inst).is_type() {
        return control::retype(planner, inst, arguments[1].clone(), &[]);
    }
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
    let Some(version) = (0..=Version::LATEST.0).find(|&minor| f64::from(10 + minor) / 10.0 == number).map(Version)
    else {
        return planner.budget.fail(format!("the versions are 1.0 to {}", Version::LATEST));
    };
    if planner.cx.db.environment.is_some_and(|target| target.version < version) {
        return planner.skip(Skip::Version(version));
    }
    control::direct_with(planner, Directive::Raise(version), &[])
}
