//! The rules that a run uses, with their options. It is made once and shared by all modules.

use crate::analysis::Db;
use crate::egraph::{Costs, Index};
use crate::execution::Context;
use crate::language::options::Options;
use crate::language::program::{Condition, Expr, Rule, Variant};
use crate::language::{Program, RuleKind};
use crate::spirv::Op;

pub struct Selection<'a> {
    pub program: &'a Program,
    pub options: Options,
    /// `rule`s and `mutate` rules, in order.
    pub directed: Vec<Chosen<'a>>,
    /// `None` if there is no `simplify` rule.
    pub simplifying: Option<Index<'a>>,
    pub checks: Vec<Chosen<'a>>,
}

/// A rule, with the variants that its options leave on.
pub struct Chosen<'a> {
    pub number: usize,
    pub rule: &'a Rule,
    /// Each by its index, with the opcodes that it can match; `None` for any.
    variants: Vec<(usize, Option<Vec<Op>>)>,
}

impl<'a> Chosen<'a> {
    /// The opcodes that it can match; `None` for any.
    pub fn roots(&self) -> Option<Vec<Op>> {
        let mut roots = self.variants.iter().map(|it| it.1.clone()).collect::<Option<Vec<_>>>()?.concat();
        roots.sort_unstable();
        roots.dedup();
        Some(roots)
    }

    /// The first precondition that is no option, if the rule has one variant.
    pub fn first_condition(&self) -> Option<&'a Condition> {
        let [(number, _)] = self.variants[..] else { return None };
        self.rule.variants[number].conditions.iter().find(|it| !matches!(it, Condition::Holds(Expr::Option(_))))
    }

    pub fn variants_for(&self, op: Op) -> impl Iterator<Item = &'a Variant> {
        self.numbers_for(op).map(|number| &self.rule.variants[number])
    }

    pub fn numbers_for(&self, op: Op) -> impl Iterator<Item = usize> {
        let suits = move |roots: &Vec<Op>| roots.iter().any(|&root| op.is_a(root));
        self.variants.iter().filter(move |it| it.1.as_ref().is_none_or(suits)).map(|it| it.0)
    }
}

impl<'a> Selection<'a> {
    /// With no names in `only`: all rules, but `mutate` rules only from files that were asked for by name.
    pub fn new(program: &'a Program, options: Options, only: &[String]) -> Result<Selection<'a>, String> {
        program.check_names(only)?;
        let is_wanted = |rule: &Rule| match only {
            [] => rule.kind != RuleKind::Mutate || program.sources[rule.span.file].is_named,
            names => names.contains(&rule.name),
        };
        Costs::new(program, &options)?;
        Ok(Selection::of(program, options, |number| is_wanted(&program.rules[number])))
    }

    /// The rules whose indices `is_wanted` accepts.
    pub fn of(program: &'a Program, options: Options, is_wanted: impl Fn(usize) -> bool) -> Selection<'a> {
        let (mut directed, mut simplifying, mut checks) = (Vec::new(), Vec::new(), Vec::new());
        for (number, rule) in program.rules.iter().enumerate().filter(|it| is_wanted(it.0)) {
            let is_allowed = rule.needs.is_empty() || options.fast_math();
            let enabled = rule.variants.iter().enumerate().filter(|it| is_allowed && it.1.is_enabled(&options));
            let chosen =
                || Chosen { number, rule, variants: enabled.clone().map(|it| (it.0, it.1.pattern.roots())).collect() };
            match rule.kind {
                RuleKind::Rule | RuleKind::Mutate => directed.push(chosen()),
                RuleKind::Check => checks.extend(Some(chosen()).filter(|it| !it.variants.is_empty())),
                RuleKind::Simplify => simplifying.extend(enabled.map(|it| (number, rule, it.1))),
            }
        }
        let simplifying = (!simplifying.is_empty())
            .then(|| Index::new(simplifying.into_iter(), Costs::new(program, &options).unwrap_or_default()));
        Selection { program, options, directed, simplifying, checks }
    }

    pub fn context<'v>(&'v self, db: &'v Db) -> Context<'v> {
        Context::new(self.program, &self.options, db)
    }
}
