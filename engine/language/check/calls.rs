//! Calls of `def`s, `fn`s and facts.

use super::checker::{Binding, Checker, Scope};
use super::declared::{Callable, Declaration};
use super::expressions::{Checked, invalid};
use super::sorts::Sort;
use crate::language::builtins::Builtin;
use crate::language::program::TypeConstraint;
use crate::language::syntax::Term;
use crate::language::tree::Expr;
use crate::language::{HelperId, Problem, RuleKind, Span};
use crate::semantics::typing::{Type, Unknown};
use crate::spirv::{Kind, Op, classes};
use crate::text;

impl<'a> Checker<'a> {
    pub(super) fn call(
        &mut self,
        callee: &'a Term,
        ty: Option<&'a Term>,
        arguments: &'a [Term],
        span: Span,
        kind: Option<Kind>,
    ) -> Checked {
        let Some(name) = callee.word().filter(|name| self.declaration(name).is_some() || Op::from_name(name).is_none())
        else {
            return self.instruction(callee, ty, arguments, span);
        };
        let checked = if let Some(declaration) = self.declaration(name) {
            self.call_declared(name, declaration, arguments, span, kind)
        } else if let Some(builtin) = Builtin::from_name(name) {
            self.call_builtin(builtin, arguments, span)
        } else if let Some((kind, bits)) = self.mask_bit(name, kind) {
            let placed = self.place_parameters(kind, bits, arguments, span);
            (
                Expr::Mask(kind, bits, placed.iter().map(|it| self.checked(it.term, &it.want)).collect()),
                Sort::Enumerant(Some(kind)),
            )
        } else {
            self.report_unknown_callee(name, callee.span);
            arguments.iter().for_each(|argument| _ = self.item(argument, None));
            return invalid();
        };
        if let Some(ty) = ty {
            self.error(ty.span, format!("only an instruction has a result type, and `{name}` is not one"));
        }
        checked
    }

    pub(super) fn report_unknown_callee(&mut self, name: &str, span: Span) {
        let with_prefix =
            ["Op", "GLSL.", "OpenCL."].iter().find_map(|prefix| Op::from_name(&format!("{prefix}{name}")));
        let classes = Vec::from_iter(classes::names());
        let (what, help) = if name.starts_with(classes::PREFIX) {
            let near = text::did_you_mean(name, classes.iter().map(String::as_str));
            ("class of opcodes", near.or_else(|| Some(format!("the classes are {}", classes.join(", ")))))
        } else if name.starts_with(char::is_uppercase) {
            (
                "opcode",
                with_prefix.map(|op| format!("did you mean `{op}`?")).or_else(|| text::did_you_mean(name, Op::names())),
            )
        } else {
            let builtins = Builtin::ALL.iter().map(|builtin| builtin.name());
            let elsewhere = self.declared.iter().position(|names| names.contains_key(name));
            let elsewhere = elsewhere.map(|file| {
                format!("`{}` declares it, and this file must `use` that", self.program.sources[file].name)
            });
            (
                "function",
                elsewhere.or_else(|| text::did_you_mean(name, self.declared_names().into_iter().chain(builtins))),
            )
        };
        self.report(Problem::new(span, format!("unknown {what} `{name}`")).help(help));
    }

    pub(super) fn has_arity(&mut self, name: &str, takes: usize, given: usize, span: Span) -> bool {
        if takes != given {
            self.error(span, format!("`{name}` takes {}, not {given}", text::counted(takes, "argument")));
        }
        takes == given
    }

    pub(super) fn call_declared(
        &mut self,
        name: &str,
        declaration: Declaration<'a>,
        arguments: &'a [Term],
        span: Span,
        kind: Option<Kind>,
    ) -> Checked {
        let takes = match declaration {
            Declaration::Def(callable) | Declaration::Fn(callable, _) => callable.parameters.len(),
            Declaration::Fact(index, parameters) if arguments.len() < parameters.len() => {
                let are_ids = parameters[arguments.len()..]
                    .iter()
                    .map(|it| it.variable().is_some_and(|name| name.starts_with('%')));
                let known = arguments.iter().map(|it| self.checked(it, &Sort::Any.into())).collect();
                return (Expr::Records(index, known, are_ids.collect()), Sort::List(Box::new(Sort::Any)));
            }
            Declaration::Fact(_, parameters) => parameters.len(),
            Declaration::Record(index) => self.program.records[index].ty.fields.len(),
            Declaration::Linked(index) => self.program.helpers[index].parameters.len(),
            Declaration::Option(_) => {
                self.error(span, format!("`{name}` is an option, and can't be called"));
                return invalid();
            }
            Declaration::Broken => return invalid(),
        };
        if !self.has_arity(name, takes, arguments.len(), span) {
            return invalid();
        }
        let values = |checker: &mut Self| arguments.iter().map(|it| checker.checked(it, &Sort::Any.into())).collect();
        match declaration {
            Declaration::Fact(index, _) => (Expr::AskFact(index, values(self)), Sort::Bool),
            Declaration::Record(index) => self.emit(index, arguments, span),
            Declaration::Def(def) if let Some(index) = self.function(def) => {
                if self.program.functions[index].builds {
                    self.require_editing(&format!("call `{name}`, which makes instructions"), span);
                }
                let (values, sorts): (_, Vec<_>) = arguments.iter().map(|it| self.value(it)).unzip();
                (Expr::CallFunction(index, values), self.recursive_result(def, &sorts, span))
            }
            Declaration::Def(def) => self.expand(def, arguments, span, kind),
            Declaration::Fn(function, result) => {
                let index = self.helper(function, result);
                self.call_helper(index, arguments, span)
            }
            Declaration::Linked(index) => self.call_helper(Some(index), arguments, span),
            _ => invalid(),
        }
    }

    fn expand(&mut self, def: Callable<'a>, arguments: &'a [Term], span: Span, kind: Option<Kind>) -> Checked {
        let (mut scope, mut steps) = (Scope { file: def.file(), ..Scope::default() }, Vec::new());
        for (name, argument) in def.parameter_names().zip(arguments) {
            let binding = match self.expression(argument, None) {
                (Expr::Value(value), _) => Binding::Value(value),
                (Expr::Slot(slot), sort) => Binding::Slot(slot, sort),
                (expr, sort) => {
                    let slot = self.fresh_slot();
                    steps.push((Some(slot), expr));
                    Binding::Slot(slot, sort)
                }
            };
            scope.variables.push((name, binding));
        }
        let known_problems = self.problems.len();
        let caller = std::mem::replace(&mut self.body.scope, scope);
        let (body, sort) = self.expression(def.body, kind);
        self.body.scope = caller;
        let within = self.problems.split_off(known_problems);
        self.problems.extend(within.into_iter().map(|problem| problem.also(span, "as used here")));
        (if steps.is_empty() { body } else { Expr::Block(steps, Box::new(body)) }, sort)
    }

    fn call_helper(&mut self, index: Option<HelperId>, arguments: &'a [Term], span: Span) -> Checked {
        self.require_building("call a `fn`", span);
        if self.body.kind == Some(RuleKind::Simplify) {
            self.report(
                Problem::new(span, "a `simplify` rule can't call a `fn`")
                    .help("a `def` is expanded in place".to_string()),
            );
        }
        let Some(index) = index else {
            self.error(span, "a `fn` can't call itself, since SPIR-V has no recursion");
            return invalid();
        };
        let helper = &self.program.helpers[index];
        let constraints: Vec<_> =
            helper.parameters.iter().map(|it| it.constraint).chain([helper.result_constraint]).collect();
        let mut types: Vec<Unknown> = Vec::new();
        for (position, &constraint) in constraints.iter().enumerate() {
            let earlier = constraints[..position]
                .iter()
                .position(|&other| other == constraint && constraint != TypeConstraint::Free);
            types.push(match (earlier, constraint) {
                (Some(earlier), _) => types[earlier],
                (_, TypeConstraint::Fixed(numeric)) => self.body.solver.known(Type::Numeric(numeric)),
                (_, TypeConstraint::Variable(_, classes)) => {
                    let ty = self.given();
                    let _ = self.body.solver.require_class(ty, classes);
                    ty
                }
                _ => self.given(),
            });
        }
        let values =
            arguments.iter().zip(&types).map(|(argument, &ty)| self.checked(argument, &Sort::Id(ty).into())).collect();
        (Expr::CallHelper(index, values), Sort::Id(types[arguments.len()]))
    }
}
