//! Terms read as preconditions.

use super::checker::Checker;
use super::sorts::Sort;
use crate::language::syntax::{Clause, Form, Term};
use crate::language::tree::{Condition, Items};
use crate::language::{BinaryOp, RuleKind, UnaryOp};

/// Whether a term binds variables. One that doesn't is a plain expression, and is computed lane by lane.
pub fn binds(term: &Term) -> bool {
    match &term.form {
        Form::Is(..) | Form::Exists(_) => true,
        Form::Binary(BinaryOp::And | BinaryOp::Or, a, b) => binds(a) || binds(b),
        Form::Unary(UnaryOp::Not, inner) => binds(inner),
        _ => false,
    }
}

impl<'a> Checker<'a> {
    /// The conditions that must all hold.
    pub(super) fn clauses(&mut self, clauses: &'a [Clause]) -> Vec<Condition> {
        let builds = std::mem::take(&mut self.body.builds);
        let mut all = Vec::new();
        for clause in clauses {
            match clause {
                Clause::If(term) => self.conjuncts(term, &mut all),
                Clause::For(pattern, items) => {
                    // Within a rewrite, the list may be of new instructions.
                    self.body.builds = builds;
                    let each = self.each(pattern, Some(items), false);
                    all.push(self.traced(pattern.span.to(items.span), each, Condition::Traced));
                }
                Clause::Let(pattern, value) => {
                    self.body.builds = builds;
                    let binding = self.binding(pattern, value);
                    self.body.builds = false;
                    all.push(self.traced(pattern.span.to(value.span), binding, Condition::Traced));
                }
                Clause::Choose(pattern, items) => {
                    if self.body.kind != Some(RuleKind::Mutate) {
                        self.error(pattern.span, "only a `mutate` rule can `choose`");
                    } else if self.body.depth > 0 {
                        self.error(
                            pattern.span,
                            "`choose` stands among a rule's own preconditions, and not within a term",
                        );
                    }
                    all.push(self.each(pattern, Some(items), true));
                }
            }
        }
        self.body.builds = builds;
        all
    }

    /// `let`. A variable alone takes the value as it is.
    pub(super) fn binding(&mut self, pattern: &'a Term, value: &'a Term) -> Condition {
        let (expr, sort) = self.value(value);
        let Some(name) = pattern.variable() else {
            let (want, builds) = (self.loosen(&sort).into(), std::mem::take(&mut self.body.builds));
            let pattern = self.pattern(pattern, &want);
            self.body.builds = builds;
            return Condition::Is(expr, pattern);
        };
        if self.variable(name).is_some() {
            self.error(pattern.span, format!("`{name}` is bound already"));
        }
        Condition::Let(self.bind(name, sort), expr)
    }

    /// The clauses of a comprehension, each `if` and `let` within the `for` before it.
    pub(super) fn generators(&mut self, clauses: &'a [Clause]) -> Condition {
        let (builds, mut all) = (self.body.builds, Vec::new());
        for clause in clauses {
            match (clause, all.last_mut()) {
                (Clause::For(pattern, items), _) => {
                    let mut each = self.each(pattern, Some(items), false);
                    if let Condition::Each { filter, .. } = &mut each {
                        *filter = Some(Vec::new());
                    }
                    all.push(each);
                    self.body.builds = builds;
                }
                (Clause::If(_) | Clause::Let(..), Some(Condition::Each { filter: Some(filter), .. })) => {
                    filter.extend(self.clauses(std::slice::from_ref(clause)))
                }
                _ => all.extend(self.clauses(std::slice::from_ref(clause))),
            }
        }
        Condition::All(all)
    }

    pub(super) fn condition(&mut self, term: &'a Term) -> Condition {
        let builds = std::mem::take(&mut self.body.builds);
        let mut all = Vec::new();
        self.conjuncts(term, &mut all);
        self.body.builds = builds;
        if all.len() == 1 { all.remove(0) } else { Condition::All(all) }
    }

    fn conjuncts(&mut self, term: &'a Term, all: &mut Vec<Condition>) {
        let condition = match &term.form {
            Form::Binary(BinaryOp::And, a, b) => {
                self.conjuncts(a, all);
                return self.conjuncts(b, all);
            }
            Form::Binary(BinaryOp::Or, a, b) if binds(term) => {
                Condition::Either(self.alternatives([a, b], |checker, side| checker.condition(side)))
            }
            Form::Unary(UnaryOp::Not, inner) if binds(term) => {
                Condition::Not(Box::new(self.enclosed(|checker| checker.condition(inner))))
            }
            Form::Is(subject, pattern) => {
                let (subject, sort) = self.expression(subject, None);
                // The pattern may fail, so what it says of the type holds only within it.
                let want = self.loosen(&sort).into();
                Condition::Is(subject, self.pattern(pattern, &want))
            }
            Form::Exists(pattern) => self.each(pattern, None, false),
            _ => Condition::Holds(self.checked(term, &Sort::Bool.into())),
        };
        all.push(self.traced(term.span, condition, Condition::Traced));
    }

    fn each(&mut self, pattern: &'a Term, items: Option<&'a Term>, shuffled: bool) -> Condition {
        let Some(list) = items.filter(|it| it.word() != Some("module") || self.declaration("module").is_some()) else {
            self.body.builds = false;
            // Any instruction may be asked about, even by a rule that only replaces pure ones.
            let (kind, want) = (self.body.kind.take(), Sort::Id(self.given()).into());
            let pattern = self.pattern(pattern, &want);
            self.body.kind = kind;
            return Condition::Each { pattern, items: Items::Module, shuffled, filter: None };
        };
        let (items, sort) = self.expression(list, None);
        self.body.builds = false;
        self.expect(&sort, &Sort::List(Box::new(Sort::Any)).into(), list.span);
        let want = self.loosen(&sort.item()).into();
        Condition::Each { pattern: self.pattern(pattern, &want), items: Items::List(items), shuffled, filter: None }
    }
}
