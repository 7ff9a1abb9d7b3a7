//! Running `check` rules.
//!
//! Most instructions of a large module are alike to a check: they differ only in which local values they take. So
//! the rules run once for each [`Likeness`], and again only if they reported something or read more than that holds.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::selection::{Chosen, Rules};
use super::{Failure, Selection};
use crate::analysis::Db;
use crate::execution::{Context, FUEL, Fault, Matcher, Origin, Scratch};
use crate::language::settings::Options;
use crate::language::{RuleId, Severity, Stage, Value};
use crate::spirv::log::Part;
use crate::spirv::{Id, Inst, Module, Op, TypeId};

/// How many operands may differ between instructions that are alike.
const MAX_ALIKE: usize = 8;

pub struct Finding {
    pub rule: RuleId,
    pub severity: Severity,
    pub message: String,
    pub at: Inst,
    /// The instructions that the message names, and those that the match went through.
    pub related: Vec<Inst>,
}

/// An instruction's words, where a local value with no decoration is known only by its opcode, its type and the first
/// place where the instruction mentions it.
type Likeness = SmallVec<[u32; 12]>;

fn likeness(module: &Module, inst: Inst) -> Likeness {
    let (op, operands) = (module.op(inst), module.operands(inst));
    let mut words = Likeness::from_slice(&[op as u32]);
    words.extend(module.result_type(inst).map(TypeId::word));
    let (ids, literals) = operands.split_at(operands.len().min(op.leading_ids()).min(MAX_ALIKE));
    let all = || module.result(inst).into_iter().chain(Id::all(ids).iter().copied());
    for id in all() {
        match module.head(id) {
            Some(own) if !module.is_global(own) && !module.may_be_decorated(id) => {
                let first = all().position(|it| it == id).unwrap_or_default() as u32;
                words.push(1 << 31 | first << 16 | module.op(own) as u32);
                words.extend(module.type_of(id).map(TypeId::word));
            }
            _ => words.push(id.word()),
        }
    }
    words.extend_from_slice(literals);
    words
}

/// Whether a search would end the same at every instruction with the same likeness.
fn is_general(module: &Module, reads: &[Part]) -> bool {
    reads.iter().all(|&part| match part {
        // To reach a local value that is no operand takes a read of more than a head.
        Part::Head(_) | Part::Declarations | Part::Globals => true,
        Part::Instruction(inst) => module.is_global(inst),
        Part::Uses(id) => module.is_global_id(id),
        // Most local variables have names, so a likeness leaves those out.
        Part::Opcode(op) => op.section().is_some() && op != Op::Name,
        Part::Block(_) | Part::Cfg(_) | Part::Memory(_) | Part::Code(_) => false,
        Part::Interfaces | Part::Facts | Part::Anything => false,
    })
}

/// The findings in the module's order: at most one for each rule at each instruction.
pub fn run(selection: &Selection, db: &Db, stages: &[Option<Stage>]) -> Result<Vec<Finding>, Failure> {
    let (module, mut scratch, mut findings) = (&db.module, Scratch::default(), Vec::new());
    let mut matcher = Matcher::new(Context { sees_through: false, ..selection.context(db) }, &mut scratch);
    let Rules { all: checks, tree } = &selection.checks;
    let mut remaining: FxHashMap<Likeness, SmallVec<[usize; 4]>> = FxHashMap::default();
    let is_wanted = |&place: &usize| stages.contains(&checks[place].rule.stage);
    if !(0..checks.len()).any(|place| is_wanted(&place)) {
        return Ok(findings);
    }
    for at in module.instructions().filter(|&at| tree.has(module.op(at))) {
        let key = likeness(module, at);
        let known = remaining.get(&key).filter(|_| db.is_incremental);
        // What an unknown instruction defines has no type to judge.
        if known.is_some_and(SmallVec::is_empty)
            || module.mentions(at).iter().any(|it| module.definition(it.id).is_none())
        {
            continue;
        }
        let mut places: SmallVec<[usize; 4]> = known.cloned().unwrap_or_else(|| {
            tree.find_for(module, at).into_iter().map(|leaf| tree.leaf(leaf).rule).filter(is_wanted).collect()
        });
        places.dedup();
        let mut particular = SmallVec::new();
        for place in places {
            let (chosen, recording) = (&checks[place], module.reads.start());
            let finding = find(&mut matcher, chosen, at);
            let is_general = module.reads.finish(recording, |reads| is_general(module, reads));
            let finding = finding.map_err(|fault| Failure::of_rule(selection.program, chosen.id, fault, db, at))?;
            particular.extend((!is_general || finding.is_some()).then_some(place));
            findings.extend(finding);
        }
        if known.is_none() {
            remaining.insert(key, particular);
        }
    }
    Ok(findings)
}

fn find(matcher: &mut Matcher, chosen: &Chosen, at: Inst) -> Result<Option<Finding>, Fault> {
    let mut finding = None;
    for variant in chosen.variants_for(matcher.cx().db.module.op(at)) {
        let (Some(severity), None) = (variant.body.severity, &finding) else { break };
        matcher.search(variant, chosen.rule.needs, Origin::Inst(at), FUEL, |matcher| {
            let (message, mut related) = matcher.message(variant);
            related.sort_unstable();
            related.dedup();
            related.retain(|&inst| inst != at);
            finding = Some(Finding { rule: chosen.id, severity, message, at, related });
            true
        })?;
    }
    Ok(finding)
}

/// Whether the same rule reports the same instruction in another state of the module, or under other options.
pub fn recurs(selection: &Selection, db: &Db, finding: &Finding) -> bool {
    let (mut scratch, at) = (Scratch::default(), finding.at);
    let mut matcher = Matcher::new(Context { sees_through: false, ..selection.context(db) }, &mut scratch);
    let mut own = selection.checks.all.iter().filter(|chosen| chosen.id == finding.rule && db.module.is_present(at));
    own.any(|chosen| !matches!(find(&mut matcher, chosen, at), Ok(None)))
}

/// The settings that would each leave no error at a finding's instruction: a switch the other way, or a higher limit.
pub fn remedies(selection: &Selection, db: &Db, finding: &Finding) -> Vec<String> {
    let (program, at) = (selection.program, finding.at);
    let remedy = |(index, value): (usize, &Value)| {
        let (other, text) = match *value {
            Value::Bool(truth) => (Value::Bool(!truth), (!truth).to_string()),
            Value::Int(limit) => (Value::Int(limit.max(0) + i128::from(u32::MAX)), "MORE".into()),
            _ => return None,
        };
        let mut options: Options = selection.options.clone();
        options.values[index] = other;
        let (relaxed, mut scratch) = (
            Selection::of(program, options, |rule| selection.checks.all.iter().any(|it| it.id == rule)),
            Scratch::default(),
        );
        let mut matcher = Matcher::new(Context { sees_through: false, ..relaxed.context(db) }, &mut scratch);
        let mut found = relaxed.checks.all.iter().map(|chosen| find(&mut matcher, chosen, at));
        let objects = |it: &Finding| it.rule == finding.rule || it.severity == Severity::Error;
        found
            .all(|it| it.is_ok_and(|it| !it.as_ref().is_some_and(objects)))
            .then(|| format!("{}={text}", program.options[index].name))
    };
    selection.options.values.iter().enumerate().filter_map(remedy).collect()
}
