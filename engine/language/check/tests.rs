//! `test` items. A term is checked as the body of a `fn` whose parameters are its variables.

use super::checker::Checker;
use super::declared::Declaration;
use super::expressions::{Checked, invalid};
use super::sorts::Sort;
use crate::language::code::{Code, Register};
use crate::language::program::{Example, Expected, Helper, Parameter, Subject, Test, TypeConstraint};
use crate::language::syntax::{self, Form, Item, Name, Side, Term};
use crate::language::tree::{Expr, Pattern};
use crate::language::{HelperId, Problem, Value, lower};
use crate::semantics::typing::{Type, Unknown};
use crate::spirv::Numeric;

impl<'a> Checker<'a> {
    pub(super) fn test(&mut self, file: usize, item: &'a Item, test: &'a syntax::Test) {
        let subject = match &test.input {
            Side::Term(term) => Subject::Term(self.in_body(file, |checker| checker.example(term, None))),
            Side::Assembly(span) | Side::Report(_, Term { span, .. }) => Subject::Module(*span),
        };
        let expected = match (&test.input, &test.expected) {
            (_, Side::Term(term)) if term.word() == Some("unchanged") => Expected::Unchanged,
            (Side::Assembly(_), Side::Term(term)) if term.word() == Some("same_results") => Expected::SameResults,
            (_, Side::Report(severity, Term { form: Form::Text(text), .. })) => {
                Expected::Report(*severity, text.clone())
            }
            (Side::Term(input), Side::Term(term)) => {
                Expected::Term(self.in_body(file, |it| it.example(input, Some(term))))
            }
            (Side::Assembly(_), Side::Assembly(span)) => Expected::Module(*span),
            (Side::Assembly(_), Side::Term(Term { form: Form::List(records), .. })) => {
                Expected::Records(self.in_body(file, |checker| checker.expected_records(records)))
            }
            (_, other) => {
                let help = "a test expects a term after a term, a module, a list of records or `same_results` after a module, `unchanged`, or `error \"plain text\"`";
                return self.report(Problem::new(other.span(), "this can't be expected here").help(help.to_string()));
            }
        };
        let (name, span, expected_span) = (item.name.text.clone(), item.name.span, test.expected.span());
        let mut checked = Test {
            name,
            span,
            expected_span,
            expected_whole: test.expected_whole,
            settings: Vec::new(),
            environment: None,
            subject,
            expected,
        };
        self.in_body(file, |checker| {
            test.settings.iter().for_each(|(name, value)| checker.setting(name, value, &mut checked))
        });
        self.program.tests.push(checked);
    }

    fn expected_records(&mut self, records: &'a [Term]) -> Code {
        self.body.builds = true;
        let step = |term: &'a Term| {
            // A record is small however many there are.
            self.body.terms = 0;
            let (expr, _) = self.expression(term, None);
            if !matches!(expr, Expr::Emit(..) | Expr::Value(Value::Absent)) {
                self.error(term.span, "expected a record");
            }
            (None, expr)
        };
        let steps = records.iter().map(step).collect();
        lower::expression(&Expr::Block(steps, Box::new(Expr::Value(Value::Absent))), self.body.slots)
    }

    fn setting(&mut self, name: &Name, term: &'a Term, test: &mut Test) {
        let Some(value) = self.constant(term) else { return };
        match (self.declaration(&name.text), &value) {
            (Some(Declaration::Option(index)), _) if self.program.options[index].ty.admits(&value) => {
                test.settings.push((index, value))
            }
            (Some(Declaration::Option(index)), _) => {
                self.error(
                    term.span,
                    format!("`{}` is of type `{}`", name.text, self.program.options[index].ty.name()),
                );
            }
            (None, Value::Text(text)) if name.text == "target_env" => match text.parse() {
                Ok(environment) => test.environment = Some(environment),
                Err(known) => self.report(Problem::new(term.span, "unknown environment").help(known)),
            },
            _ => {
                let help =
                    crate::text::did_you_mean(&name.text, self.declared_names().into_iter().chain(["target_env"]));
                self.report(Problem::new(name.span, format!("unknown option `{}`", name.text)).help(help));
            }
        }
    }

    /// The input, or else what is expected of it, which may use the names that the input gives.
    fn example(&mut self, input: &'a Term, expected: Option<&'a Term>) -> Example {
        let mut terms: Vec<&Term> = input.walk().collect();
        terms.sort_by_key(|term| term.span.start);
        let is_named = |name: &str| {
            terms.iter().any(|it| matches!(&it.form, Form::Named(left, _) if left.variable() == Some(name)))
        };
        let mut variables: Vec<(&Term, &str, Unknown)> = Vec::new();
        for (term, name) in terms.iter().filter_map(|&term| Some((term, term.variable()?))) {
            if name.starts_with('%') && !is_named(name) && self.variable(name).is_none() {
                let ty = self.given();
                self.bind(name, Sort::Id(ty));
                variables.push((term, name, ty));
            }
        }
        (self.body.builds, self.body.is_example) = (true, true);
        let known_problems = self.problems.len();
        let result = Sort::Id(self.given()).into();
        let mut body = self.checked(input, &result);
        // A variable with no stated type has the signedness of the first integer type that is stated.
        let stated = terms.iter().filter_map(|term| Numeric::from_name(term.word()?));
        let signed = stated.into_iter().find(|ty| ty.class == crate::spirv::Class::Int).is_some_and(|ty| ty.signed);
        let mut types = Vec::new();
        for &(term, name, ty) in &variables {
            let annotation = terms.iter().find_map(|it| match &it.form {
                Form::Typed(left, ty) if left.variable() == Some(name) => Some(&**ty),
                _ => None,
            });
            self.body.solver.prefer(ty.width(), 32);
            self.body.solver.prefer(ty.lanes(), 1);
            types.push(match (annotation, self.body.solver.resolve(ty).and_then(Type::numeric)) {
                (Some(annotation), _) => self.expression(annotation, None).0,
                (_, Some(numeric)) => Expr::Value(Value::Type(numeric.with_sign(signed))),
                _ if self.problems.len() > known_problems => invalid().0,
                _ => {
                    let problem = Problem::new(term.span, format!("the type of `{name}` can't be inferred"));
                    self.report(problem.help(format!("state it, as in `{name}: f32`")));
                    invalid().0
                }
            });
        }
        if let Some(expected) = expected {
            body = Expr::Block(vec![(None, body)], Box::new(self.checked(expected, &result)));
        }
        let parameter = |it: &(_, &str, _)| Parameter { name: it.1[1..].into(), constraint: TypeConstraint::Free };
        let (parameters, slots) = (variables.iter().map(parameter).collect(), self.body.slots);
        let patterns = Vec::from_iter(variables.iter().map(|_| Pattern::Any));
        self.program.helpers.push(Helper {
            name: "term".into(),
            span: input.span,
            parameters,
            result_constraint: TypeConstraint::Free,
            code: lower::helper(&patterns, &invalid().0, &body, slots).into(),
            types: Register(slots as u32),
            linked: None,
        });
        Example {
            helper: HelperId(self.program.helpers.len() - 1),
            types: types.iter().map(|ty| lower::expression(ty, slots)).collect(),
        }
    }

    /// `%x: TYPE` in a test.
    pub(super) fn typed_example(&mut self, value: &'a Term, ty: &'a Term) -> Checked {
        let (expr, sort) = self.expression(value, None);
        self.checked(ty, &sort.clone().into());
        (expr, sort)
    }

    /// `%x = TERM` in a test.
    pub(super) fn named_example(&mut self, name: &'a str, term: &'a Term) -> Checked {
        let (expr, sort) = self.expression(term, None);
        let slot = self.bind(name, sort.clone());
        (Expr::Block(vec![(Some(slot), expr)], Box::new(Expr::Slot(slot))), sort)
    }
}
