//! Rules as wholes.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::checker::{Binding, Checker};
use super::sorts::{Sort, Want};
use crate::language::lazy::Lazy;
use crate::language::outline::Outlines;
use crate::language::program::{Body, Rule, Switch, Variant};
use crate::language::syntax::{self, Form, Item, Name, Side, Term};
use crate::language::tree::{Condition, Expr, Pattern};
use crate::language::{Origin, Problem, RuleKind, Span, Stage, Value, lower, screening};
use crate::semantics::FastMath;
use crate::semantics::signature::{Classes, signature};
use crate::spirv::Op;
use crate::text;

/// How many variants the leading `for`s of one rule may make.
const MAX_VARIANTS: usize = 1024;

type Bindings<'a> = Vec<(&'a str, Binding)>;

impl<'a> Checker<'a> {
    pub(super) fn report_duplicate_rules(&mut self) {
        let (rules, mut first) = (std::mem::take(&mut self.program.rules), FxHashMap::default());
        for rule in &rules {
            let source = &self.program.sources[rule.span.file];
            let earlier = if source.is_asked_for {
                *first.entry((source.group, &rule.name)).or_insert(rule.span)
            } else {
                rule.span
            };
            if earlier != rule.span {
                self.report_duplicate(&rule.name, rule.span, earlier);
            }
        }
        self.program.rules = rules;
    }

    pub(super) fn rule(&mut self, file: usize, item: &'a Item, rule: &'a syntax::Rule) {
        let combinations = self.in_body(file, |checker| checker.combinations(&rule.variants));
        let is_reversed = self.program.sources[file].origin == Origin::Reversed;
        let variant = |bindings| {
            let known_problems = self.problems.len();
            let variant = self.in_body(file, |checker| {
                (checker.body.scope.variables, checker.body.kind) = (bindings, Some(rule.kind));
                checker.variant(rule)
            });
            (!is_reversed || self.problems.drain(known_problems..).count() == 0).then_some(variant)
        };
        let (variants, are_trivial): (Vec<Variant>, Vec<bool>) = combinations.into_iter().filter_map(variant).unzip();
        if is_reversed && !are_trivial.contains(&false) {
            return;
        }
        let needs = rule.needs.iter().map(|name| self.freedom(name)).collect();
        let (name, doc, span) = (item.name.text.clone(), item.doc.clone(), item.name.span);
        let kind_for = |stage| if stage == Stage::First { RuleKind::Check } else { RuleKind::Rule };
        if let Some((stage, span)) = rule.stage.filter(|it| kind_for(it.0) != rule.kind) {
            self.error(span, format!("only a `{}` can be `{}`", kind_for(stage).keyword(), stage.word()));
        }
        if let Some((duty, span)) = rule.duty.filter(|_| rule.kind != RuleKind::Rule) {
            self.error(span, format!("only a `rule` can be `{}`", duty.word()));
        }
        self.program.rules.push(Rule {
            name,
            kind: rule.kind,
            stage: rule.stage.map(|it| it.0),
            duty: rule.duty.map(|it| it.0),
            is_reversed,
            doc,
            span,
            needs,
            variants,
        });
    }

    fn freedom(&mut self, name: &Name) -> FastMath {
        let known: Vec<_> =
            FastMath::all().iter_names().map(|(name, freedom)| (name.to_lowercase(), freedom)).collect();
        known.iter().find(|entry| entry.0 == name.text).map(|entry| entry.1).unwrap_or_else(|| {
            let names: Vec<_> = known.iter().map(|entry| entry.0.as_str()).collect();
            let help = text::did_you_mean(&name.text, names.clone())
                .unwrap_or(format!("the freedoms are {}", names.join(", ")));
            self.report(Problem::new(name.span, format!("unknown float freedom `{}`", name.text)).help(help));
            FastMath::empty()
        })
    }

    /// The values of the leading `for`s' variables, for each variant.
    fn combinations(&mut self, loops: &'a [(Term, Term)]) -> Vec<Bindings<'a>> {
        let mut combinations = vec![Bindings::new()];
        for (names, list) in loops {
            let mut extended = Vec::new();
            for bindings in combinations {
                self.body.scope.variables.clone_from(&bindings);
                self.body.terms = 0;
                let Some(value) = self.constant(list) else { return Vec::new() };
                let Some(items) = value.as_list() else {
                    self.error(list.span, "expected a list, such as `[OpIAdd, OpIMul]`");
                    return Vec::new();
                };
                if extended.len() + items.len() > MAX_VARIANTS {
                    self.error(list.span, format!("this makes more than {MAX_VARIANTS} variants of the rule"));
                    return Vec::new();
                }
                for item in items {
                    let mut bindings = bindings.clone();
                    if !destructure(names, item, &mut bindings) {
                        self.report(
                            Problem::new(names.span, "these variables don't fit each item")
                                .also(list.span, "of this list"),
                        );
                        return Vec::new();
                    }
                    extended.push(bindings);
                }
            }
            combinations = extended;
        }
        combinations
    }

    /// With whether it matches only constants.
    fn variant(&mut self, rule: &'a syntax::Rule) -> (Variant, bool) {
        let known_problems = self.problems.len();
        let matched = Sort::Id(self.given());
        let pattern = self.pattern(&rule.pattern, &matched.clone().into());
        let conditions = self.clauses(&rule.clauses);
        let (severity, action) = match (&rule.right, rule.kind == RuleKind::Check) {
            (Side::Report(severity, message), true) => (Some(*severity), self.expression(message, None).0),
            (Side::Term(term), false) => (None, self.rewrite(term, &pattern, &matched, rule.pattern.span)),
            (side, is_check) => {
                let message = if is_check {
                    "a `check` ends in `error \"...\"` or `warning \"...\"`"
                } else {
                    "only a `check` can report"
                };
                self.error(side.span(), message);
                (None, Expr::Value(Value::Absent))
            }
        };
        self.report_unsettled_types(known_problems);
        let message = severity.map(|_| lower::expression(&action, self.body.slots).into());
        let action = if message.is_some() { Expr::NoValue } else { action };
        let is_plain = |it: &Condition| matches!(it, Condition::Holds(_) | Condition::Not(_) | Condition::Let(..));
        let body = Body {
            code: lower::variant(
                &pattern,
                conditions.iter().filter(|it| it.switch().is_none()),
                &action,
                self.body.slots,
                severity.is_some(),
            ),
            severity,
            pattern_span: rule.pattern.span,
            action_span: rule.right.span(),
            names: self.slot_names(),
            matches_one_way: pattern.matches_one_way() && conditions.iter().all(is_plain),
            matches_constants: matches!(pattern, Pattern::BindKnown(..)),
            matches_all_constants: matches!(pattern, Pattern::BindKnown(..)) && conditions.is_empty(),
        };
        let variant = Variant {
            roots: pattern.roots().map(SmallVec::from_vec),
            switches: conditions
                .iter()
                .filter_map(Condition::switch)
                .map(|(option, wanted)| Switch { option, wanted })
                .collect(),
            lister: conditions.iter().find_map(Condition::lister),
            outlines: Lazy::from(match rule.kind {
                RuleKind::Check => screening::outlines(&pattern, &conditions),
                kind => Outlines::of(&pattern, kind == RuleKind::Simplify),
            }),
            body: body.into(),
            message,
        };
        (variant, matches!(pattern, Pattern::Equal(_) | Pattern::BindKnown(..)))
    }

    fn rewrite(&mut self, term: &'a Term, pattern: &Pattern, matched: &Sort, left: Span) -> Expr {
        self.body.builds = true;
        let known_problems = self.problems.len();
        let (expr, sort) = self.expression(term, None);
        if self.problems.len() > known_problems {
            return expr;
        }
        let roots = pattern.roots().unwrap_or_default();
        let mismatch = |problem: &str, left_is: String, right_is: String| {
            Problem::new(term.span, problem)
                .label(format!("this is {right_is}"))
                .also(left, format!("this is {left_is}"))
        };
        let problem = match (roots.first(), &sort) {
            (_, Sort::Nothing) if self.body.kind == Some(RuleKind::Simplify) => {
                Problem::new(term.span, "a `simplify` rule must give a value")
            }
            (_, Sort::Nothing) => return expr,
            (_, Sort::Id(_) | Sort::Any) if pattern.is_of_type() && self.body.kind != Some(RuleKind::Simplify) => {
                return expr;
            }
            _ if pattern.is_of_type() && self.body.kind != Some(RuleKind::Simplify) => {
                mismatch("only a type can replace a type", "a type".into(), self.describe(&sort))
            }
            (Some(&op), _)
                if !op.has_type() && op.has_result() || matches!(op, Op::FunctionParameter | Op::FunctionEnd) =>
            {
                let help = "end the block with `;` to keep the instruction and add others".to_string();
                Problem::new(left, format!("an {op} can't be replaced")).help(help)
            }
            (Some(&root), &Sort::Statement(op)) if !root.has_result() => {
                if root.is_terminator() == op.is_terminator() && root.is_merge() == op.is_merge() {
                    return expr;
                }
                mismatch(
                    "the right side can't stand where the left side does",
                    format!("an {root}"),
                    format!("an {op}"),
                )
            }
            (Some(root), Sort::Any) if !root.has_result() => return expr,
            (Some(&root), _) if !root.has_result() => mismatch(
                "a value can't replace an instruction with no result",
                format!("an {root}"),
                self.describe(&sort),
            ),
            (None, Sort::Statement(_)) => return expr,
            _ if self.fits(&sort, &Want::from(matched.clone())) => return expr,
            _ => {
                mismatch("the right side has another type than the left", self.describe(matched), self.describe(&sort))
            }
        };
        self.report(problem);
        expr
    }

    /// Reports new instructions whose types no match would settle, unless another mistake may be the cause.
    pub(super) fn report_unsettled_types(&mut self, known_problems: usize) {
        if self.problems.len() > known_problems {
            return;
        }
        let solver = &self.body.solver;
        let unsettled = self.body.made.iter().find(|&&(op, ty, _)| {
            let classes = solver.classes(ty);
            // Integers default to 32 bits and anything to one lane, but only where the instruction's types are stated.
            let defaults = signature(op).is_some();
            let width =
                solver.is_settled(ty.width()) || classes == Classes::BOOL || defaults && classes == Classes::INT;
            let lanes = solver.is_settled(ty.lanes()) || defaults && solver.admits(ty.lanes(), 1);
            !(solver.is_settled(ty.class()) && width && lanes)
        });
        if let Some(&(op, _, span)) = unsettled {
            let help = format!("state it, as in `{op}<f32>(...)` or `{op}<type_of(%x)>(...)`");
            self.report(Problem::new(span, format!("the type of this {op} can't be inferred")).help(help));
        }
    }
}

fn destructure<'a>(names: &'a Term, value: &Value, bindings: &mut Bindings<'a>) -> bool {
    match (&names.form, value) {
        (Form::Wildcard, _) => true,
        (Form::Variable(name), _) => {
            bindings.push((name, Binding::Value(value.clone())));
            true
        }
        (Form::List(names), Value::List(values)) => {
            names.len() == values.len()
                && names.iter().zip(values.iter()).all(|(name, value)| destructure(name, value, bindings))
        }
        _ => false,
    }
}
