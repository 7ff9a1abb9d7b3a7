//! The builtins that have a value at few instructions of a valid module: where one departs from the grammar, from
//! the order of definitions or from the nesting of constructs. Rules say which departures are faults.
//!
//! Each has a *sieve*, which picks those instructions out of many far faster than a rule could ask at each.

use crate::analysis::call_graph::CallGraph;
use crate::analysis::cfg::Cfg;
use crate::analysis::structure::{Construct, ConstructKind, Structure};
use crate::analysis::{Db, ids};
use crate::execution::plan::planner::Planner;
use crate::language::Value;
use crate::spirv::blocks::targets;
use crate::spirv::conformance::{Stray, Term, is_known_extension};
use crate::spirv::grammar::Requirements;
use crate::spirv::{Id, Inst, Kind, Op, Version, operands};

/// Some instructions, in the module's order.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub all: &'a [Inst],
    /// The first of those that differ only in which local values of the same opcodes and types they take.
    pub unlike: &'a [Inst],
}

/// The sieve that asks a question of each instruction.
pub fn sieve(question: impl Fn(&Db, Inst) -> Option<Value>) -> impl Fn(&Db, Places) -> Vec<Inst> {
    move |db, places| places.all.iter().copied().filter(|&inst| question(db, inst).is_some()).collect()
}

/// The same for a question that has a value at all instructions that are alike, or at none.
pub fn sieve_by_likeness(question: impl Fn(&Db, Inst) -> Option<Value> + Copy) -> impl Fn(&Db, Places) -> Vec<Inst> {
    move |db, places| match places.unlike.iter().any(|&inst| question(db, inst).is_some()) {
        true => sieve(question)(db, places),
        false => Vec::new(),
    }
}

fn unless_empty(items: Vec<Value>) -> Option<Value> {
    (!items.is_empty()).then(|| Value::List(items.into()))
}

fn of_ids(ids: Vec<Id>) -> Option<Value> {
    (!ids.is_empty()).then(|| ids.into_iter().map(Value::Id).collect()).map(Value::List)
}

fn text(text: &str) -> Value {
    Value::Text(text.into())
}

#[inline]
pub fn unavailable_operands(db: &Db, inst: Inst) -> Option<Value> {
    of_ids(ids::unavailable(db, inst))
}

#[inline]
pub fn typeless_operands(db: &Db, inst: Inst) -> Option<Value> {
    of_ids(ids::typeless(db, inst))
}

#[inline]
pub fn proper_section(db: &Db, inst: Inst) -> Option<Value> {
    db.module.proper_section(inst).map(|section| text(section.name()))
}

#[inline]
pub fn stray_word(Db { module, .. }: &Db, inst: Inst) -> Option<Value> {
    let (place, word) = match module.stray_word(inst)? {
        Stray::Opcode(word) => ("opcode".into(), word),
        Stray::Enumerant(kind, word) => (format!("{kind:?}"), word),
        Stray::Surplus(word) => ("further operand".into(), word),
    };
    Some(Value::List([text(&place), Value::Int(word.into())].into()))
}

pub fn unknown_extensions(Planner { cx, .. }: &mut Planner, _: &[&Value]) -> Option<Value> {
    let module = &cx.db.module;
    let declared = module.with_op(Op::Extension).map(|inst| operands::string(module.operands(inst)));
    Some(Value::List(declared.filter(|name| !is_known_extension(name)).map(|name| text(&name)).collect()))
}

/// One half of what the grammar requires.
pub trait Demand {
    fn is_unmet(db: &Db, term: Term, requirements: &Requirements) -> bool;
    fn shown(term: Value, requirements: &Requirements) -> Value;
}

pub struct Capabilities;
pub struct Versions;

impl Demand for Capabilities {
    #[inline]
    fn is_unmet(db: &Db, term: Term, Requirements { capabilities, .. }: &Requirements) -> bool {
        // A capability implies those that it lists.
        !(capabilities.is_empty()
            || matches!(term, Term::Enumerant(Kind::Capability, _))
            || capabilities.iter().any(|&it| db.features.has_capability(it)))
    }

    fn shown(term: Value, requirements: &Requirements) -> Value {
        let capabilities = requirements.capabilities.iter().map(|&it| Value::enumerant(Kind::Capability, it));
        Value::List([term, Value::List(capabilities.collect())].into())
    }
}

impl Demand for Versions {
    #[inline]
    fn is_unmet(db: &Db, _: Term, &Requirements { extensions, since, until, .. }: &Requirements) -> bool {
        let Version(own) = db.module.version;
        let comes_with_capability = since == u8::MAX && extensions.is_empty();
        own > until
            || own < since && !comes_with_capability && !extensions.iter().any(|it| db.features.has_extension(it))
    }

    fn shown(term: Value, &Requirements { capabilities, extensions, since, until }: &Requirements) -> Value {
        let versions = (since..=until.min(Version::LATEST.0)).map(|minor| Value::Float(f64::from(10 + minor) / 10.0));
        let (extensions, needs_capability) = (extensions.iter().map(|it| text(it)), !capabilities.is_empty());
        Value::List(
            [term, Value::List(versions.collect()), Value::List(extensions.collect()), Value::Bool(needs_capability)]
                .into(),
        )
    }
}

pub fn unmet<D: Demand>(db: &Db, inst: Inst) -> Option<Value> {
    let mut found = Vec::new();
    db.module.each_term(inst, |term, requirements| {
        let shown = match term {
            Term::Opcode(op) => Value::Op(op),
            Term::Enumerant(kind, value) => Value::enumerant(kind, value),
        };
        found.extend(D::is_unmet(db, term, requirements).then(|| D::shown(shown, requirements)));
    });
    unless_empty(found)
}

/// One missing declaration is one fault, so this keeps only the first instruction that needs each.
pub fn first_unmet<D: Demand>(db: &Db, Places { unlike, .. }: Places) -> Vec<Inst> {
    let (mut places, mut known) = (Vec::new(), Vec::new());
    for &inst in unlike {
        db.module.each_term(inst, |term, needed @ &Requirements { capabilities, extensions, since, until }| {
            if D::is_unmet(db, term, needed) && !known.contains(&(capabilities, extensions, since, until)) {
                known.push((capabilities, extensions, since, until));
                places.push(inst);
            }
        });
    }
    places.dedup();
    places
}

#[inline]
pub fn later_dominator(db: &Db, inst: Inst) -> Option<Value> {
    let (module, label) = (&db.module, db.module.label(inst)?);
    let cfg = db.get::<Cfg>(module.function(inst)?);
    let dominator = cfg.labels[cfg.immediate_dominators[cfg.block(label)?]];
    (module.order(module.definition(dominator)?) > module.order(inst)).then_some(Value::Id(dominator.id()))
}

#[inline]
pub fn crossings(db: &Db, inst: Inst) -> Option<Value> {
    let module = Some(&db.module).filter(|module| module.op(inst).is_branch())?;
    let structure = db.get::<Structure>(module.function(inst)?);
    let shown = |constructs: Vec<Construct>| {
        let pair = |Construct { kind, merge, .. }| {
            let kind = match kind {
                ConstructKind::Selection => "selection",
                ConstructKind::Switch => "switch",
                ConstructKind::Case => "case",
                ConstructKind::Loop => "loop",
                ConstructKind::Continue => "continue",
            };
            Value::List([text(kind), Value::Inst(merge)].into())
        };
        Value::List(constructs.into_iter().map(pair).collect())
    };
    let all = structure.crossings(module, structure.cfg.block(module.block(inst))?, inst).into_iter();
    unless_empty(
        all.map(|it| Value::List([Value::Id(it.target.id()), shown(it.left), shown(it.entered)].into())).collect(),
    )
}

#[inline]
pub fn back_edges(db: &Db, inst: Inst) -> Option<Value> {
    let module = Some(&db.module).filter(|module| module.op(inst).is_branch())?;
    let (Structure { cfg, stranded_back_edges, .. }, from) = (&*db.get(module.function(inst)?), module.block(inst)?);
    let own = cfg.block(from);
    let goes_back = |&to: &_| match own {
        Some(own) => cfg.block(to).is_some_and(|it| it <= own),
        None => stranded_back_edges.contains(&[from, to]),
    };
    of_ids(targets(module, inst).filter(goes_back).map(|it| it.id()).collect())
}

#[inline]
pub fn recursive_callee(db: &Db, inst: Inst) -> Option<Value> {
    let callee = db.module.callee(inst)?;
    db.get::<CallGraph>(()).recursive_calls.contains(&inst).then_some(Value::Id(callee.id()))
}
