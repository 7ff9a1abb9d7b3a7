//! The forms that say where code goes and when it runs.

use super::checker::{Binding, Checker};
use super::conditions::binds;
use super::expressions::Checked;
use super::sorts::Sort;
use crate::language::builtins::Builtin;
use crate::language::syntax::{Form, Name, Term};
use crate::language::tree::{Condition, Expr};
use crate::language::{Position, Problem, RuleKind, Span, Value};
use crate::semantics::typing::Type;
use crate::spirv::{Kind, Numeric};

/// A statement is no value of the form around it.
fn value_sort(sort: Sort) -> Sort {
    if let Sort::Statement(_) = sort { Sort::Nothing } else { sort }
}

impl<'a> Checker<'a> {
    /// For what does more than compute a value.
    pub(super) fn require_editing(&mut self, what: &str, span: Span) {
        let what = if what.starts_with('`') { format!("use {what}") } else { what.into() };
        self.require_building(&what, span);
        if self.body.kind == Some(RuleKind::Simplify) {
            self.report(Problem::new(span, format!("a `simplify` rule can't {what}")).help("a `rule` can".to_string()));
        }
    }

    pub(super) fn conditional(
        &mut self,
        test: &'a Term,
        then: &'a Term,
        otherwise: Option<&'a Term>,
        kind: Option<Kind>,
    ) -> Checked {
        let ((condition, is_branch), (then, a)) =
            self.enclosed(|checker| (checker.test_of_if(test), checker.expression(then, kind)));
        let (otherwise, b) =
            otherwise.map_or((Expr::Value(Value::Absent), Sort::Nothing), |term| self.expression(term, kind));
        self.resolve_sort(&a);
        self.resolve_sort(&b);
        let sorts = if is_branch { [a, b].map(value_sort) } else { [a, b] };
        let sort = match self.common(&sorts) {
            Sort::Nothing => Sort::Nothing,
            _ if is_branch && sorts.contains(&Sort::Nothing) => Sort::Nothing,
            _ if is_branch => Sort::Id(self.given()),
            sort => sort,
        };
        (Expr::If(Box::new(condition), Box::new([then, otherwise])), sort)
    }

    /// Also tells whether it is sure to be a value of the shader, which makes the `if` a branch.
    fn test_of_if(&mut self, test: &'a Term) -> (Condition, bool) {
        if !self.body.builds
            || binds(test)
            || !matches!(test.form, Form::Call { .. } | Form::Variable(_) | Form::Word(_))
        {
            return (self.condition(test), false);
        }
        let (expr, sort) = self.expression(test, None);
        let is_branch = matches!(sort, Sort::Id(_));
        let mut wanted = Sort::Bool;
        if is_branch {
            self.require_editing("branch on a value", test.span);
            wanted = Sort::Id(self.body.solver.known(Type::Numeric(Numeric::BOOL)));
        }
        self.expect(&sort, &wanted.into(), test.span);
        (Condition::Holds(expr), is_branch)
    }

    pub(super) fn placed(&mut self, position: Position, at: Option<&'a Term>, block: &'a Term, span: Span) -> Checked {
        self.require_editing(if position == Position::Before { "`before`" } else { "`after`" }, span);
        let (want, builds) = (Sort::Id(self.given()).into(), std::mem::take(&mut self.body.builds));
        let at = at.map_or(Expr::Builtin(Builtin::Matched, Vec::new()), |term| self.checked(term, &want));
        self.body.builds = builds;
        let (code, sort) = self.expression(block, None);
        (Expr::Placed(position, Box::new([at, code])), value_sort(sort))
    }

    pub(super) fn once(&mut self, block: &'a Term, span: Span) -> Checked {
        self.require_editing("`once`", span);
        let mut mentioned = Vec::new();
        let mut steps = Vec::new();
        for binding in
            block.walk().filter_map(Term::variable).filter_map(|name| self.variable(name)).collect::<Vec<_>>()
        {
            mentioned.push(match binding {
                Binding::Slot(slot, _) => slot,
                Binding::Value(value) => {
                    steps.push((Some(self.fresh_slot()), Expr::Value(value)));
                    self.body.slots - 1
                }
            });
        }
        let (code, sort) = self.expression(block, None);
        (Expr::Block(steps, Box::new(Expr::Once(span, mentioned, Box::new(code)))), sort)
    }

    pub(super) fn repetition(
        &mut self,
        carried: Option<&'a (Name, Box<Term>)>,
        block: &'a Term,
        span: Span,
    ) -> Checked {
        self.require_editing("`loop`", span);
        let Some((name, first)) = carried else {
            return (
                Expr::Loop(None, Box::new([Expr::Value(Value::Absent), self.expression(block, None).0])),
                Sort::Nothing,
            );
        };
        let sort = Sort::Id(self.given());
        let first = self.checked(first, &sort.clone().into());
        let slot = self.bind(&name.text, sort.clone());
        (Expr::Loop(Some(slot), Box::new([first, self.checked(block, &sort.clone().into())])), sort)
    }
}
