//! The outlines of a check, which also have the simple tests among its preconditions.
//!
//! A module meets hundreds of checks, and most fail on an enumerant or on what the module declares. In the decision
//! tree such a test costs a comparison, and spares the check's code from being decoded and run. The invariant: each
//! test follows from the pattern and the preconditions, which still run.

use smallvec::SmallVec;

use super::builtins::Builtin;
use super::outline::{Outline, Outlines, Test, enumerants, on_words};
use super::tree::{Condition, Expr, InstructionPattern, Items, Pattern, Slot};
use super::value::Value;
use super::{BinaryOp, UnaryOp};
use crate::spirv::{Kind, Op};

/// What is sure to hold of a variable.
#[derive(Clone, Copy)]
enum Constraint<'a> {
    Matches(&'a Pattern),
    /// Whether it is among some values.
    Among(&'a [Value], bool),
}

#[derive(Clone, Default)]
struct Known<'a> {
    of_module: Vec<Test>,
    of_variables: Vec<(Slot, Constraint<'a>)>,
}

pub fn outlines(pattern: &Pattern, conditions: &[Condition]) -> Outlines {
    let (mut known, mut alternatives) = (Known::default(), Vec::new());
    conditions.iter().for_each(|condition| known.learn(condition));
    known.add_outlines(pattern, &mut alternatives);
    Outlines { alternatives, depth: 1 }
}

impl<'a> Known<'a> {
    fn learn(&mut self, condition: &'a Condition) {
        match condition {
            Condition::All(all) => all.iter().for_each(|part| self.learn(part)),
            Condition::Holds(expr) => self.learn_of(expr, true),
            &Condition::Is(Expr::Slot(slot), ref pattern) => {
                self.of_variables.push((slot, Constraint::Matches(pattern)))
            }
            Condition::Each { pattern, items: Items::Module, .. } => {
                self.of_module.extend(pattern.roots().filter(|ops| !ops.contains(&Op::ExtInst)).map(Test::Exists))
            }
            _ => {}
        }
    }

    fn learn_of(&mut self, expr: &'a Expr, is_true: bool) {
        match expr {
            Expr::Unary(UnaryOp::Not, inner) => self.learn_of(inner, !is_true),
            Expr::Test(condition) if is_true => self.learn(condition),
            Expr::Binary(BinaryOp::And, both) if is_true => both.iter().for_each(|side| self.learn_of(side, true)),
            Expr::Binary(op, both) if let [Expr::Slot(slot), Expr::Value(value)] = &**both => {
                let constraint = match (op, value) {
                    (BinaryOp::In, Value::List(values)) => Constraint::Among(values, is_true),
                    (BinaryOp::Equal, _) => Constraint::Among(std::slice::from_ref(value), is_true),
                    (BinaryOp::NotEqual, _) => Constraint::Among(std::slice::from_ref(value), !is_true),
                    _ => return,
                };
                self.of_variables.push((*slot, constraint));
            }
            Expr::Builtin(Builtin::Targets, arguments) if let [Expr::Value(Value::Text(start))] = &arguments[..] => {
                self.of_module.extend(is_true.then(|| Test::Targets(start.clone())))
            }
            _ => self.of_module.extend(capabilities(expr).filter(|_| is_true).map(Test::Capabilities)),
        }
    }

    fn add_outlines(&self, pattern: &'a Pattern, outlines: &mut Vec<Outline>) {
        match pattern {
            Pattern::Either(any) if pattern.roots().is_some() => {
                any.iter().for_each(|one| self.add_outlines(one, outlines))
            }
            Pattern::All(all) if let Some(root) = all.iter().find(|part| part.roots().is_some()) => {
                let mut known = self.clone();
                // The parameters of a `def`, each with the pattern or the name that its caller has for it.
                for part in all {
                    let &Pattern::At(parameter, ref argument) = part else { continue };
                    let is_alias = |slot| matches!(**argument, Pattern::BindKnown(own, _) if own == slot);
                    let inherited = self.of_variables.iter().filter(|&&(slot, _)| is_alias(slot)).map(|&(_, it)| it);
                    known
                        .of_variables
                        .extend(inherited.chain([Constraint::Matches(argument)]).map(|it| (parameter, it)));
                }
                known.add_outlines(root, outlines)
            }
            _ => {
                let mut tests = on_words(pattern);
                if let Pattern::Instruction(instruction) = pattern {
                    tests.extend(self.on_variables(instruction));
                }
                let ops = pattern.roots().map_or(vec![None], |ops| ops.into_iter().map(Some).collect());
                outlines
                    .extend(ops.into_iter().map(|op| Outline { op, tests: [&self.of_module[..], &tests].concat() }));
            }
        }
    }

    /// The tests of those operands that are enumerants, and that the pattern names.
    fn on_variables(&self, &InstructionPattern { op, ref operands, .. }: &InstructionPattern) -> Vec<Test> {
        let Some(op) = op.filter(|&op| op != Op::ExtInst) else { return Vec::new() };
        let mut tests = Vec::new();
        for (operand, (pattern, listed)) in
            (0..).zip(operands.leading.iter().zip(op.info().operands)).take(op.one_word_operands())
        {
            let (&Pattern::BindKnown(own, _) | &Pattern::Equal(Expr::Slot(own))) = pattern else { continue };
            let constraints = self.of_variables.iter().filter(|&&(slot, _)| slot == own && listed.kind.is_enumerated());
            tests.extend(constraints.filter_map(|&(_, constraint)| match constraint {
                Constraint::Matches(pattern) => Some(Test::Word { operand, values: enumerants(pattern, listed.kind)? }),
                Constraint::Among(values, is_among) => {
                    let values = values.iter().map(|it| it.as_enumerant(listed.kind)).collect::<Option<_>>()?;
                    Some(if is_among { Test::Word { operand, values } } else { Test::OtherWord { operand, values } })
                }
            }));
        }
        tests
    }
}

/// Those of an expression that holds if the module has any of them.
fn capabilities(expr: &Expr) -> Option<SmallVec<[u32; 3]>> {
    match expr {
        Expr::Builtin(Builtin::Capability, arguments) if let [Expr::Value(name)] = &arguments[..] => {
            Some(SmallVec::from_slice(&[name.as_enumerant(Kind::Capability)?]))
        }
        Expr::Binary(BinaryOp::Or, both) => {
            Some(capabilities(&both[0])?.into_iter().chain(capabilities(&both[1])?).collect())
        }
        _ => None,
    }
}
