//! Running `check` rules.
//!
//! Most instructions of a large module are alike to a check: they differ only in which local values they take. So
//! the rules run once for each [`Likeness`], and again only if they reported something or looked more closely.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::directed::FUEL;
use super::selection::Chosen;
use super::{Failure, Selection};
use crate::analysis::Db;
use crate::execution::{Context, Fault, Form, Machine, State};
use crate::language::options::Options;
use crate::language::program::Action;
use crate::language::{Severity, Stage, Value};
use crate::spirv::{Id, Inst, Module, Op};

pub struct Finding {
    pub rule: usize,
    pub severity: Severity,
    pub message: String,
    pub at: Inst,
    /// The instructions that the message names, and those that the match went through.
    pub related: Vec<Inst>,
}

/// An instruction's words, where an undecorated local value is known only by its opcode and type.
type Likeness = SmallVec<[u32; 12]>;

fn likeness(module: &Module, inst: Inst) -> Likeness {
    let (op, operands) = (module.op(inst), module.operands(inst));
    let mut words = Likeness::from_slice(&[op as u32, module.result_type(inst)]);
    let mut add_id = |id: Id| match module.definition(id) {
        Some(own) if !module.is_global(own) && module.marks(id).is_empty() => {
            words.push(1 << 31 | module.op(own) as u32);
            words.push(module.type_of(id));
        }
        _ => words.push(id),
    };
    let ids = operands.len().min(op.info().leading_ids as usize);
    add_id(module.result(inst));
    operands[..ids].iter().for_each(|&id| add_id(id));
    words.extend_from_slice(&operands[ids..]);
    words
}

/// The findings in the module's order: at most one for each rule at each instruction.
pub fn run(selection: &Selection, db: &Db, stages: &[Option<Stage>]) -> Result<Vec<Finding>, Failure> {
    let (module, mut state, mut findings) = (&db.module, State::new(0), Vec::new());
    let mut machine = Machine::new(Context { sees_through: false, ..selection.context(db) }, &mut state);
    let mut by_op: Vec<Option<Vec<&Chosen>>> = vec![None; Op::COUNT];
    let mut remaining: FxHashMap<Likeness, Vec<&Chosen>> = FxHashMap::default();
    let checks: Vec<&Chosen> = selection.checks.iter().filter(|chosen| stages.contains(&chosen.rule.stage)).collect();
    for at in module.instructions().take_while(|_| !checks.is_empty()) {
        let op = module.op(at);
        let suits = |chosen: &&Chosen| chosen.variants_for(op).next().is_some();
        let all = by_op[op as usize].get_or_insert_with(|| checks.iter().copied().filter(suits).collect());
        let key = if all.is_empty() { continue } else { likeness(module, at) };
        let known = remaining.get(&key);
        // What an unknown instruction defines has no type to judge.
        if known.is_some_and(Vec::is_empty) || module.mentions(at).iter().any(|it| module.definition(it.id).is_none()) {
            continue;
        }
        let (form, mut particular) = (Form::of(db, at), Vec::new());
        for &chosen in known.unwrap_or(all) {
            let failure = |fault| Failure::of_rule(selection.program, chosen.number, fault, db, at);
            let finding = find(&mut machine, chosen, &form, at).map_err(failure)?;
            particular.extend((machine.take_particularity() || finding.is_some()).then_some(chosen));
            findings.extend(finding);
        }
        if known.is_none() {
            remaining.insert(key, particular);
        }
    }
    Ok(findings)
}

fn find(machine: &mut Machine, chosen: &Chosen, form: &Form, at: Inst) -> Result<Option<Finding>, Fault> {
    let mut finding = None;
    for variant in chosen.variants_for(form.op) {
        let (Action::Report(severity, message), None) = (&variant.action, &finding) else { break };
        machine.search(variant, chosen.rule.needs, form, FUEL, &mut |machine| {
            let (message, mut related) = machine.message(message);
            related.sort_unstable();
            related.dedup();
            related.retain(|&inst| inst != at);
            finding = Some(Finding { rule: chosen.number, severity: *severity, message, at, related });
            true
        })?;
    }
    Ok(finding)
}

/// Whether the same rule reports the same instruction in another state of the module, or under other options.
pub fn recurs(selection: &Selection, db: &Db, finding: &Finding) -> bool {
    let (mut state, at) = (State::new(0), finding.at);
    let mut machine = Machine::new(Context { sees_through: false, ..selection.context(db) }, &mut state);
    let mut own = selection.checks.iter().filter(|chosen| chosen.number == finding.rule && db.module.is_present(at));
    own.any(|chosen| !matches!(find(&mut machine, chosen, &Form::of(db, at), at), Ok(None)))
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
        let (relaxed, mut state) = (
            Selection::of(program, options, |rule| selection.checks.iter().any(|it| it.number == rule)),
            State::new(0),
        );
        let mut machine = Machine::new(Context { sees_through: false, ..relaxed.context(db) }, &mut state);
        let mut found = relaxed.checks.iter().map(|chosen| find(&mut machine, chosen, &Form::of(db, at), at));
        let objects = |it: &Finding| it.rule == finding.rule || it.severity == Severity::Error;
        found
            .all(|it| it.is_ok_and(|it| !it.as_ref().is_some_and(objects)))
            .then(|| format!("{}={text}", program.options[index].name))
    };
    selection.options.values.iter().enumerate().filter_map(remedy).collect()
}
