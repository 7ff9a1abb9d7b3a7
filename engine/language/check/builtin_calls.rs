//! Calls of builtins.

use super::checker::{Binding, Checker};
use super::expressions::{Checked, invalid};
use super::sorts::{Sort, Want};
use crate::language::builtins::{Builtin, Effect, Role};
use crate::language::program::Function;
use crate::language::syntax::{BinaryOp, Clause, Form, RuleKind, Term};
use crate::language::tree::{Condition, Expr};
use crate::language::{DefId, Problem, Span, Value, lower};

impl<'a> Checker<'a> {
    pub(super) fn call_builtin(&mut self, builtin: Builtin, arguments: &'a [Term], span: Span) -> Checked {
        let (roles, result) = builtin.roles();
        if builtin.effect().is_step() {
            self.require_editing(&format!("`{}`", builtin.name()), span);
        }
        if builtin.effect() == Effect::Restructures && self.body.kind.is_some_and(|kind| kind != RuleKind::Mutate) {
            let help =
                "a `rule` plans all its matches before it carries out any, and this may move the others".to_string();
            self.report(Problem::new(span, format!("only a `mutate` rule can use `{}`", builtin.name())).help(help));
        }
        if roles == [Role::Instruction] && arguments.is_empty() {
            return (Expr::Builtin(builtin, vec![Expr::Builtin(Builtin::Matched, Vec::new())]), self.sort_for(result));
        }
        if let (Builtin::Min | Builtin::Max, [list]) = (builtin, arguments) {
            return (Expr::Builtin(builtin, vec![self.argument(builtin, list, Role::List).0]), Sort::Any);
        }
        let required = roles.iter().filter(|role| !matches!(role, Role::Maybe(_))).count();
        if !self.has_arity(builtin.name(), arguments.len().clamp(required, roles.len()), arguments.len(), span) {
            return invalid();
        }
        match (builtin, arguments.first().map(|it| &it.form)) {
            (Builtin::All | Builtin::AnyOf, Some(Form::Comprehension(test, clauses))) => {
                return self.witness(builtin == Builtin::All, test, clauses);
            }
            (Builtin::First, Some(Form::Comprehension(item, clauses))) if !matches!(item.form, Form::Spread(_)) => {
                return self.first_found(item, clauses, arguments.get(1));
            }
            (Builtin::Can, _) => return self.ability(&arguments[0]),
            _ => {}
        }
        let (values, sorts): (Vec<_>, Vec<_>) =
            arguments.iter().zip(roles).map(|(term, &role)| self.argument(builtin, term, role)).unzip();
        let sort = match (result, sorts.as_slice()) {
            (Role::Number, [a, b]) => self.combine(BinaryOp::Add, (a, arguments[0].span), (b, arguments[1].span)),
            (Role::Number, [first]) => first.clone(),
            (Role::TypeOf, [Sort::Id(ty)]) => Sort::Id(*ty),
            (Role::Bits, [Sort::Id(ty)]) => Sort::Constant(*ty),
            _ => self.sort_for(result),
        };
        (Expr::Builtin(builtin, values), sort)
    }

    /// `any` or `all` as a search for a witness, which stops at the first.
    fn witness(&mut self, is_for_all: bool, test: &'a Term, clauses: &'a [Clause]) -> Checked {
        let not = |condition| if is_for_all { Condition::Not(Box::new(condition)) } else { condition };
        let search = self.enclosed(|checker| {
            let mut all = checker.clauses(clauses);
            all.push(not(checker.condition(test)));
            Condition::All(all)
        });
        (Expr::Test(Box::new(not(search))), Sort::Bool)
    }

    /// The same for `first`.
    fn first_found(&mut self, item: &'a Term, clauses: &'a [Clause], otherwise: Option<&'a Term>) -> Checked {
        let (search, (item, sort)) =
            self.enclosed(|checker| (Condition::All(checker.clauses(clauses)), checker.value(item)));
        let (otherwise, other_sort) =
            otherwise.map_or((Expr::NoValue, sort.clone()), |term| self.expression(term, None));
        [&sort, &other_sort].into_iter().for_each(|sort| self.resolve_sort(sort));
        let sort = self.common(&[sort, other_sort]);
        (Expr::If(Box::new(search), Box::new([item, otherwise])), self.loosen(&sort))
    }

    /// `can(STEP)`. The builtin gets the step by its place in the table, and the instruction.
    fn ability(&mut self, step: &'a Term) -> Checked {
        let (callee, arguments) = match &step.form {
            Form::Call { callee, arguments, .. } => (&**callee, &arguments[..]),
            _ => (step, &[][..]),
        };
        let builtin = callee.word().filter(|name| self.declaration(name).is_none()).and_then(Builtin::from_name);
        let transforms = |builtin: &Builtin| builtin.effect() == Effect::Transforms;
        let (Some(builtin), [] | [_]) = (builtin.filter(transforms), arguments) else {
            let steps = Vec::from_iter(Builtin::ALL.iter().copied().filter(transforms).map(Builtin::signature));
            let help = format!("it can ask about {}", steps.join(", "));
            self.report(Problem::new(step.span, "`can` takes a step of a rewrite").help(help));
            return invalid();
        };
        let matched = Expr::Builtin(Builtin::Matched, Vec::new());
        let at = arguments.first().map_or(matched, |term| self.argument(builtin, term, Role::Id).0);
        (Expr::Builtin(Builtin::Can, vec![Expr::Value(Value::Int(builtin as i128)), at]), Sort::Bool)
    }

    /// An expression for another module becomes a function of the variables that it mentions.
    fn question(&mut self, term: &'a Term) -> Checked {
        let mut mentioned: Vec<(&str, Binding)> = Vec::new();
        for (part, name) in term.walk().filter_map(|part| Some((part, part.variable()?))) {
            match self.variable(name) {
                Some(Binding::Slot(..)) if name.starts_with('%') => {
                    let help = "ask by a number or a name, such as a location".to_string();
                    self.report(Problem::new(part.span, format!("`{name}` is an id of this stage only")).help(help));
                    return invalid();
                }
                Some(binding) if mentioned.iter().all(|&(own, _)| own != name) => mentioned.push((name, binding)),
                _ => {}
            }
        }
        let mut arguments = Vec::new();
        let code = self.in_body(self.body.scope.file, |checker| {
            for (name, binding) in mentioned {
                match binding {
                    Binding::Slot(slot, sort) => {
                        checker.bind(name, sort.general());
                        arguments.push(Expr::Slot(slot));
                    }
                    value => checker.body.scope.variables.push((name, value)),
                }
            }
            let (body, _) = checker.value(term);
            lower::expression(&body, checker.body.slots)
        });
        // A `def` of another file may have brought it here.
        let span = Span { file: self.body.home, ..Span::NOWHERE };
        self.program.functions.push(Function { name: "a question".into(), span, builds: false, code: code.into() });
        (Expr::Question(DefId(self.program.functions.len() - 1), arguments), Sort::Any)
    }

    fn sort_for(&mut self, role: Role) -> Sort {
        match role {
            Role::Id | Role::Instruction | Role::Made | Role::Type | Role::TypeOf => Sort::Id(self.given()),
            Role::Edit => Sort::Nothing,
            Role::Int => Sort::Int,
            Role::Float => Sort::Float,
            Role::Bool => Sort::Bool,
            Role::Text => Sort::Text,
            Role::Op => Sort::Op,
            Role::List | Role::Sequence => Sort::List(Box::new(Sort::Any)),
            Role::Table => Sort::Table,
            Role::Enumerant(kind) => Sort::Enumerant(Some(kind)),
            Role::Maybe(role) => self.sort_for(*role),
            Role::Typed | Role::Number | Role::Bits | Role::Any | Role::Step | Role::Question => Sort::Any,
        }
    }

    fn argument(&mut self, builtin: Builtin, term: &'a Term, role: Role) -> Checked {
        let want = Want::from(self.sort_for(role));
        let (expr, sort) = match role {
            Role::Maybe(role) => return self.argument(builtin, term, *role),
            Role::Question => return self.question(term),
            Role::Number => self.known(term, None),
            _ => self.expression(term, want.kind),
        };
        let mut judge = |sort: &Sort| match role {
            Role::Id | Role::Instruction => (matches!(sort, Sort::Id(_) | Sort::Any), "an id".into()),
            Role::Typed => {
                (matches!(sort, Sort::Id(_) | Sort::Constant(_) | Sort::Any), "a value, a constant or a type".into())
            }
            Role::Number => (sort.is_number(), "a number or a constant".into()),
            Role::Sequence => (*sort == Sort::Text || self.fits(sort, &want), "a list or a string".into()),
            _ => (self.fits(sort, &want), self.describe(&want.sort)),
        };
        let (suits, wanted): (bool, String) = judge(&sort);
        if !suits {
            let problem = Problem::new(term.span, format!("`{}` takes {wanted} here", builtin.name()));
            self.report(problem.label(format!("this is {}", self.describe(&sort))));
            return (Expr::Value(Value::Absent), Sort::Any);
        }
        if role != Role::Sequence || !self.gives_text(term.span) {
            self.doubt(term.span, &want.sort, &wanted);
        }
        (expr, sort)
    }
}
