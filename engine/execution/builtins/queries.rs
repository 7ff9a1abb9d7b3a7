//! The builtins that ask about the module: what it declares, where an instruction stands, and what stands around it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::constructs::blocks_of;
use crate::analysis::dataflow::constants::ConstantPhis;
use crate::analysis::insertions::MemberSources;
use crate::analysis::liveness::DeadValues;
use crate::analysis::numbering::ValueNumbering;
use crate::analysis::types::PhiTypes;
use crate::analysis::{Analysis, Db, dominance};
use crate::execution::forms;
use crate::execution::plan::planner::Planner;
use crate::language::{self, Value};
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::features::{self, Feature, is_dialect};
use crate::spirv::lines::{LineFinder, SourceLine};
use crate::spirv::log::Part;
use crate::spirv::{FunctionId, Inst, Kind, Label, Module, Op, Version};
use crate::transform::Transformation;
use crate::transform::mem2reg::Mem2Reg;

/// How many values `available` gives, and how many instructions it looks at for them.
const MOST_AVAILABLE: usize = 16;
const MOST_PASSED: usize = 64;

/// What a question about an instruction can give.
pub trait Answer {
    fn into_value(self, planner: &mut Planner) -> Option<Value>;
}

impl Answer for bool {
    fn into_value(self, _: &mut Planner) -> Option<Value> {
        Some(Value::Bool(self))
    }
}

impl Answer for Value {
    fn into_value(self, planner: &mut Planner) -> Option<Value> {
        Some(if let Value::Inst(_) = self { planner.cx.by_result(&self) } else { self })
    }
}

impl Answer for Vec<Inst> {
    fn into_value(self, planner: &mut Planner) -> Option<Value> {
        planner.budget.spend(self.len() as u64).map(|()| Value::List(self.into_iter().map(Value::Inst).collect()))
    }
}

impl<T: Answer> Answer for Option<T> {
    fn into_value(self, planner: &mut Planner) -> Option<Value> {
        self?.into_value(planner)
    }
}

/// The builtin for a question about one instruction.
pub fn at<T: Answer>(question: impl Fn(&Db, Inst) -> T) -> impl Fn(&mut Planner, &[&Value]) -> Option<Value> {
    move |planner, arguments| question(planner.cx.db, planner.cx.inst_of(arguments[0])?).into_value(planner)
}

/// The builtin that tells whether a transformation is legal.
pub fn can<T: Transformation>(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    Some(Value::Bool(T::check(cx.db, cx.inst_of(arguments[0])?).is_ok()))
}

pub fn can_promote_within(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let values = cx.integer(arguments[1])?.clamp(0, u32::MAX.into()) as usize;
    let promotion = Mem2Reg::check(cx.db, cx.inst_of(arguments[0])?);
    Some(Value::Bool(promotion.is_ok_and(|promotion| promotion.needs_at_most(cx.db, values))))
}

pub fn capability(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let capability = arguments[0].as_enumerant(Kind::Capability)?;
    let has = cx.db.features.has_capability(capability);
    if is_dialect(capability) { Some(Value::Bool(has)) } else { cx.suppose(has) }
}

pub fn extension(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let Value::Text(name) = arguments[0] else { return None };
    cx.suppose(cx.db.features.has_extension(name))
}

pub fn version(Planner { cx, .. }: &mut Planner, _: &[&Value]) -> Option<Value> {
    let mut earlier = 0..Version::LATEST.0;
    let minor = earlier.find(|&minor| cx.domain.suppose(minor == cx.db.module.version.0)).unwrap_or(earlier.end);
    Some(Value::Float(f64::from(10 + minor) / 10.0))
}

pub fn targets(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let Value::Text(start) = arguments[0] else { return None };
    cx.suppose(cx.db.target().name.starts_with(&**start))
}

pub fn input_hash(Planner { cx, .. }: &mut Planner, _: &[&Value]) -> Option<Value> {
    Some(Value::Text(cx.db.module.input_hash().into()))
}

/// What the grammar lists for the instructions of a module.
struct NeededFeatures(FxHashSet<Feature>);

impl Analysis for NeededFeatures {
    type Scope = ();

    fn depends_on((): ()) -> Part {
        Part::Anything
    }

    fn compute(db: &Db, (): ()) -> NeededFeatures {
        NeededFeatures(features::needed(&db.module))
    }
}

pub fn is_needed(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let NeededFeatures(needed) = &*cx.db.get(());
    Some(Value::Bool(match arguments[0] {
        Value::Text(name) => needed.iter().any(|it| matches!(it, Feature::Extension(own) if **own == **name)),
        value => needed.contains(&Feature::Capability(value.as_enumerant(Kind::Capability)?)),
    }))
}

pub fn matched(planner: &mut Planner, _: &[&Value]) -> Option<Value> {
    Some(planner.cx.by_result(&Value::Inst(planner.root?)))
}

pub fn donors(Planner { cx, .. }: &mut Planner, _: &[&Value]) -> Option<Value> {
    let donors = cx.program.sources.iter().filter(|source| source.origin == language::Origin::Donor);
    Some(Value::List(donors.map(|source| Value::Text(source.name.as_str().into())).collect()))
}

pub fn stages(db: &Db, inst: Inst) -> Value {
    let stages = db.module.enclosing_function(inst).map_or(Vec::new(), |function| db.module.stages(function));
    Value::List(stages.into_iter().map(|it| Value::enumerant(Kind::ExecutionModel, it)).collect())
}

pub fn uses(Db { module, .. }: &Db, inst: Inst) -> Vec<Inst> {
    let users = module.users(module.result(inst));
    let mut users = Vec::from_iter(users.filter(|&user| !module.op(user).is_debug_info()));
    module.sort(&mut users);
    users
}

pub fn use_count(Db { module, .. }: &Db, inst: Inst) -> Value {
    Value::Int(module.use_count(module.result(inst)).into())
}

fn is_code(module: &Module, inst: Inst) -> bool {
    !module.op(inst).is_debug_info() && !matches!(module.op(inst), Op::Line | Op::NoLine)
}

pub fn instructions(db: &Db, inst: Inst) -> Option<Vec<Inst>> {
    let module = &db.module;
    match module.op(inst) {
        op if op.is_merge() => {
            let whole = |label| module.definition(label).into_iter().chain(module.block_body(label));
            // A selection starts at its merge instruction, and a loop with its whole header.
            let is_within = |&it: &Inst| op == Op::LoopMerge || module.order(it) >= module.order(inst);
            Some(
                blocks_of(db, inst)
                    .into_iter()
                    .flat_map(whole)
                    .filter(is_within)
                    .filter(|&it| is_code(module, it))
                    .collect(),
            )
        }
        Op::Function => Some(module.body(module.started_function(inst)).filter(|&it| is_code(module, it)).collect()),
        Op::Label => Some(module.block_body(module.label(inst)).filter(|&it| is_code(module, it)).collect()),
        _ => None,
    }
}

pub fn operands(db: &Db, inst: Inst) -> Value {
    let mut operands = Vec::new();
    forms::operands(&db.module, inst, usize::MAX, &mut operands);
    Value::List(operands.into())
}

pub fn parameters(Db { module, .. }: &Db, inst: Inst) -> Option<Vec<Inst>> {
    Some(module.parameters(module.enclosing_function(inst)?).collect())
}

pub fn available(Db { module, .. }: &Db, inst: Inst) -> Vec<Inst> {
    let own = module.block(inst).or(module.label(inst));
    let above = std::iter::successors(own, |&it| module.near_dominator(it));
    let ends = [inst].into_iter().chain(above.skip(1).filter_map(|label| module.terminator(label)));
    let earlier = ends.flat_map(|end| {
        module.before(end).take_while(move |&it| module.block(it).is_some() && module.block(it) == module.block(end))
    });
    let parameters = module.enclosing_function(inst).into_iter().flat_map(|it| module.parameters(it));
    // A decoration such as a rounding mode limits what may use a value.
    let is_free =
        |&it: &Inst| module.op(it).has_type() && !module.flags(module.result(it)).contains(DecorationFlags::OTHER);
    earlier.take(MOST_PASSED).chain(parameters).filter(is_free).take(MOST_AVAILABLE).collect()
}

pub fn next(Db { module, .. }: &Db, inst: Inst) -> Option<Value> {
    module.after(inst).find(|&it| is_code(module, it)).map(Value::Inst)
}

pub fn is_pure(Db { module, .. }: &Db, inst: Inst) -> bool {
    module.block(inst).is_some()
        && module.op(inst).is_pure()
        && !module.flags(module.result(inst)).intersects(DecorationFlags::OTHER | DecorationFlags::NO_WRAP)
}

pub fn is_total(db: &Db, inst: Inst) -> bool {
    db.module.op(inst).is_total() && is_pure(db, inst)
}

pub fn block_of(db: &Db, inst: Inst) -> Option<Value> {
    Some(Value::Id(db.module.block(inst)?.id()))
}

pub fn function_of(db: &Db, inst: Inst) -> Option<Value> {
    Some(Value::Id(db.module.enclosing_function(inst)?.id()))
}

pub fn constructs(db: &Db, inst: Inst) -> Vec<Inst> {
    dominance::constructs_around(db, inst).unwrap_or_default()
}

pub fn position(db: &Db, inst: Inst) -> Value {
    Value::Int(db.module.position(inst) as i128)
}

pub fn precedes(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let (module, first, second) = (&cx.db.module, cx.inst_of(arguments[0])?, cx.inst_of(arguments[1])?);
    // Code moves along with its block or its function, which logs nothing of the code itself.
    if !module.is_global(first) && !module.is_global(second) {
        module.reads.add(Part::Anything);
    }
    Some(Value::Bool(module.order(first) < module.order(second)))
}

/// The line of each instruction of a block that has one.
struct SourceLines(FxHashMap<Inst, Value>);

impl Analysis for SourceLines {
    type Scope = Label;

    fn depends_on(block: Label) -> Part {
        Part::Block(block.id())
    }

    fn compute(db: &Db, block: Label) -> SourceLines {
        let (module, mut finder) = (&db.module, LineFinder::default());
        let mut lines = Vec::from_iter(module.block_body(block).filter_map(|inst| {
            let SourceLine { file, line, .. } = finder.find(module, inst).filter(|_| is_code(module, inst))?;
            Some((inst, Value::List([Value::Text(file.into()), Value::Int(line.into())].into())))
        }));
        // What holds at the start of a function is the line of its declaration.
        let is_own = |inst: Inst| !module.op(inst).is_variable();
        let first = lines.iter().find(|&&(inst, _)| is_own(inst)).map(|(_, line)| line.clone());
        lines.extend(module.definition(block).zip(first));
        SourceLines(lines.into_iter().collect())
    }
}

pub fn source_line(db: &Db, inst: Inst) -> Option<Value> {
    db.get::<SourceLines>(db.module.block(inst).or(db.module.label(inst))?).0.get(&inst).cloned()
}

/// The builtin that asks the stage which is so many further on.
pub fn in_stage(distance: isize) -> impl Fn(&mut Planner, &[&Value]) -> Option<Value> {
    move |planner, arguments| (planner.services.ask)(planner, distance, arguments[0].as_list()?)
}

pub fn dominates(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    Some(Value::Bool(dominance::dominates(cx.db, cx.inst_of(arguments[0])?, cx.inst_of(arguments[1])?)))
}

pub fn earlier(db: &Db, inst: Inst) -> Option<Value> {
    let numbering = db.get::<ValueNumbering>(db.module.enclosing_function(inst)?);
    numbering.leaders.get(&db.module.result(inst)?).copied().map(Value::Id)
}

pub fn repeated_places(db: &Db, function: FunctionId, places: &mut Vec<Inst>) {
    places.extend(db.get::<ValueNumbering>(function).leaders.keys().filter_map(|&id| db.module.definition(id)));
}

pub fn twin(db: &Db, inst: Inst) -> Option<Value> {
    db.get::<ValueNumbering>(db.module.function(inst)?).twins.get(&inst).copied().map(Value::Inst)
}

pub fn twin_places(db: &Db, function: FunctionId, places: &mut Vec<Inst>) {
    places.extend(db.get::<ValueNumbering>(function).twins.keys());
}

pub fn is_dead(db: &Db, inst: Inst) -> bool {
    db.module.function(inst).is_some_and(|function| match db.module.op(inst) {
        Op::Store => db.get::<ValueNumbering>(function).dead_stores.contains(&inst),
        _ => db.get::<DeadValues>(function).0.contains(&inst),
    })
}

pub fn dead_places(db: &Db, function: FunctionId, places: &mut Vec<Inst>) {
    places.extend(db.get::<DeadValues>(function).0.iter().chain(&db.get::<ValueNumbering>(function).dead_stores));
}

pub fn phi_types(db: &Db, inst: Inst) -> Option<Value> {
    let PhiTypes(types) = &*db.get(db.module.label(inst)?);
    Some(Value::List(types.iter().map(|&ty| db.as_type(ty).into()).collect()))
}

pub fn member_source(db: &Db, inst: Inst) -> Option<Value> {
    let MemberSources(sources) = &*db.get(db.module.function(inst)?);
    sources.get(&inst).copied().map(Value::Id)
}

pub fn known_value(db: &Db, inst: Inst) -> Option<Value> {
    let ConstantPhis(constants) = &*db.get(db.module.function(inst)?);
    constants.get(&db.module.result(inst)?).cloned().map(Value::Constant)
}

pub fn constant_places(db: &Db, function: FunctionId, places: &mut Vec<Inst>) {
    places.extend(db.get::<ConstantPhis>(function).0.keys().filter_map(|&id| db.module.definition(id)));
}
