//! The rules that a run uses, with their options. It is made once and shared by all modules.

use smallvec::SmallVec;

use crate::analysis::Db;
use crate::egraph::{Costs, Index};
use crate::execution::Context;
use crate::execution::tree::{DecisionTree, Leaf};
use crate::execution::worklist::Feed;
use crate::language::builtins::{Builtin, Effect};
use crate::language::options::{COSTS, FAST_MATH, MAX_GROWTH, OptionDeclaration};
use crate::language::program::{Rule, Variant};
use crate::language::settings::Options;
use crate::language::{Program, RuleId, RuleKind, Severity, Stage};
use crate::spirv::Op;

pub struct Selection<'a> {
    pub program: &'a Program,
    pub options: Options,
    /// `rule`s and `mutate` rules: those that run first, the `repeated` ones, and the `last` ones.
    pub stages: [Rules<'a>; 3],
    /// `None` if there is no `simplify` rule.
    pub simplifying: Option<Index<'a>>,
    pub checks: Rules<'a>,
    /// Whether a check of some severity warns where one of its conditions has no value.
    pub tells_undecided: fn(Severity) -> bool,
}

/// Rules that run together, in order. The tree knows each by its place among them.
pub struct Rules<'a> {
    pub all: Vec<Chosen<'a>>,
    pub tree: DecisionTree<'a>,
}

/// A rule, with the variants that its options leave on.
pub struct Chosen<'a> {
    pub id: RuleId,
    pub rule: &'a Rule,
    /// Each by its index in the rule.
    enabled: SmallVec<[usize; 4]>,
    /// How the places to try it at are found.
    pub feed: Feed,
}

impl<'a> Chosen<'a> {
    pub fn variants(&self) -> impl Iterator<Item = &'a Variant> {
        self.enabled.iter().map(|&number| &self.rule.variants[number])
    }

    pub fn variants_for(&self, op: Op) -> impl Iterator<Item = &'a Variant> {
        self.variants().filter(move |variant| variant.may_match(op))
    }

    pub fn numbers_for(&self, op: Op) -> impl Iterator<Item = usize> {
        self.enabled.iter().copied().filter(move |&number| self.rule.variants[number].may_match(op))
    }

    /// The opcodes that it can match; `None` for any.
    pub fn roots(&self) -> Option<Vec<Op>> {
        let mut roots = self.variants().map(|variant| variant.roots.as_deref()).collect::<Option<Vec<_>>>()?.concat();
        roots.sort_unstable();
        roots.dedup();
        Some(roots)
    }

    fn new(id: RuleId, rule: &'a Rule, enabled: SmallVec<[usize; 4]>) -> Chosen<'a> {
        let lister = enabled.iter().map(|&it| rule.variants[it].lister).reduce(|a, b| a.filter(|_| a == b));
        let kind_for = |it: &Builtin| if it.effect() == Effect::Surveys { RuleKind::Check } else { RuleKind::Rule };
        let feed = lister.flatten().filter(|it| rule.kind == kind_for(it)).map_or(Feed::Tree, Feed::Lister);
        Chosen { id, rule, enabled, feed }
    }
}

impl<'a> Rules<'a> {
    fn new(all: Vec<Chosen<'a>>) -> Rules<'a> {
        let fed = all.iter().enumerate().filter(|(_, chosen)| matches!(chosen.feed, Feed::Tree));
        let leaves = fed.flat_map(|(rule, chosen)| chosen.variants().map(move |variant| Leaf { rule, variant }));
        Rules { tree: DecisionTree::new(leaves.collect()), all }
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
        Ok(Selection::of(program, options, |id| is_wanted(&program.rules[id])))
    }

    /// The rules that `is_wanted` accepts.
    pub fn of(program: &'a Program, options: Options, is_wanted: impl Fn(RuleId) -> bool) -> Selection<'a> {
        let (mut stages, mut simplifying, mut checks) = ([const { Vec::new() }; 3], Vec::new(), Vec::new());
        for id in program.rule_ids().filter(|&id| is_wanted(id)) {
            let rule = &program.rules[id];
            let is_allowed = rule.needs.is_empty() || options.fast_math();
            let enabled =
                (0..rule.variants.len()).filter(|&it| is_allowed && rule.variants[it].is_enabled(&options.values));
            let chosen = Chosen::new(id, rule, enabled.collect());
            match (rule.kind, rule.stage) {
                (RuleKind::Simplify, _) => {
                    simplifying.extend(chosen.variants().map(|variant| Leaf { rule: id.0, variant }))
                }
                (RuleKind::Check, _) => checks.extend(Some(chosen).filter(|it| !it.enabled.is_empty())),
                (_, None | Some(Stage::First)) => stages[0].push(chosen),
                (_, Some(Stage::Repeated)) => stages[1].push(chosen),
                (_, Some(Stage::Last)) => stages[2].push(chosen),
            }
        }
        let simplifying = (!simplifying.is_empty())
            .then(|| Index::new(simplifying, Costs::new(program, &options).unwrap_or_default()));
        Selection {
            program,
            options,
            stages: stages.map(Rules::new),
            simplifying,
            checks: Rules::new(checks),
            tells_undecided: |_| false,
        }
    }

    /// Its checks alone, under other options.
    pub fn checks_with(&self, options: Options) -> Selection<'a> {
        Selection::of(self.program, options, |rule| self.checks.all.binary_search_by_key(&rule, |it| it.id).is_ok())
    }

    /// Leaves out the checks of these names.
    pub fn allow(&mut self, names: &[String]) {
        if !names.is_empty() {
            self.checks = Rules::new(self.checks.all.drain(..).filter(|it| !names.contains(&it.rule.name)).collect());
        }
    }

    /// Goes on with the decision trees and the graphs that another selection from the same program has made, as far as
    /// they hold here.
    pub fn reuse(&mut self, other: &Selection) {
        for (own, other) in self.stages.iter_mut().zip(&other.stages).chain([(&mut self.checks, &other.checks)]) {
            own.tree.reuse(&other.tree);
        }
        let has_same_options = self.simplifies_with_the_options_of(other);
        if let (Some(own), Some(other)) = (&mut self.simplifying, &other.simplifying) {
            own.reuse(other, has_same_options);
        }
    }

    /// Whether the two agree on each option that simplification can see.
    fn simplifies_with_the_options_of(&self, other: &Selection) -> bool {
        let (program, settings) = (self.program, [&self.options.settings, &other.options.settings]);
        let simplifying = program.rules.iter().filter(|rule| rule.kind == RuleKind::Simplify);
        let visible = program.with_used(simplifying.map(|rule| rule.span.file));
        let is_alike = |option: &OptionDeclaration| {
            let [own, other] = settings.map(|all| all.iter().find(|(name, _)| *name == option.name));
            let is_general = [FAST_MATH, COSTS, MAX_GROWTH].contains(&&*option.name);
            own == other || !is_general && option.span.is_some_and(|span| !visible.contains(&span.file))
        };
        program.options.iter().all(is_alike)
    }

    pub fn mutations(&self) -> impl Iterator<Item = &Chosen<'a>> {
        self.stages[0].all.iter().filter(|chosen| chosen.rule.kind == RuleKind::Mutate)
    }

    pub fn context<'v>(&'v self, db: &'v Db) -> Context<'v> {
        Context::new(self.program, &self.options, db)
    }
}
