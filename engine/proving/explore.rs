//! Running a rule on every specimen.

use std::ops::ControlFlow;

use super::case::Case;
use super::choices::Choices;
use super::formula::Formula;
use super::gap::Gap;
use super::specimen::Specimen;
use super::universe::{self, Universe};
use crate::analysis::Db;
use crate::execution::{Classes, Context, Matcher, Origin, Scratch};
use crate::language::program::{Rule, Variant};
use crate::language::settings::Options;
use crate::language::{Program, Value};
use crate::semantics::{Dialect, FastMath};
use crate::spirv::Op;
use crate::spirv::log::Part;

/// How many random paths the number of all is estimated from.
const PROBES: u64 = 200;
/// A path with more has found a recursive `def` that goes on down the expression.
const MAX_CHOICES: usize = 256;
const FUEL: u64 = 100_000;

/// How much of a rule the cases stand for.
#[derive(Clone, Copy)]
pub struct Coverage {
    /// All vectors of up to this many lanes; `None` if even the shortest have too many cases.
    pub lanes: Option<u8>,
    pub gap: Option<Gap>,
}

/// How much is tried.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Vectors are made shorter until a variant has about this many.
    pub paths: usize,
    pub bounds: Bounds,
}

/// The widest numbers and the longest vectors that are tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bounds {
    pub width: u8,
    pub lanes: u8,
}

impl Bounds {
    pub const ALL: Bounds = Bounds { width: 64, lanes: 4 };
}

pub type Visit<'v> = &'v mut dyn FnMut(&Variant, &Case) -> ControlFlow<()>;

/// Calls `visit` with each case of a rule, until it breaks. Options that switch the rule on or off are on.
pub fn explore(program: &Program, options: &Options, rule: &Rule, effort: Effort, visit: Visit) -> Coverage {
    let mut coverage = Coverage { lanes: Some(effort.bounds.lanes), gap: None };
    for dialect in [Dialect::Shader, Dialect::Kernel] {
        let db = universe::db(dialect);
        for variant in &rule.variants {
            let mut options = options.clone();
            variant.switches.iter().for_each(|switch| options.values[switch.option.0] = Value::Bool(switch.wanted));
            let mut explorer =
                Explorer { program, options, db: &db, rule, variant, effort, coverage: &mut coverage, visit };
            if explorer.run().is_break() {
                return coverage;
            }
        }
    }
    coverage
}

struct Explorer<'a> {
    program: &'a Program,
    options: Options,
    db: &'a Db,
    rule: &'a Rule,
    variant: &'a Variant,
    effort: Effort,
    coverage: &'a mut Coverage,
    visit: Visit<'a>,
}

impl Explorer<'_> {
    fn run(&mut self) -> ControlFlow<()> {
        let paths = self.effort.paths;
        let roots = match &self.variant.roots {
            Some(roots) => roots.iter().copied().map(Some).collect(),
            None if self.variant.body.matches_constants => vec![None],
            None => Op::pure().filter(|op| !op.is_access_chain()).map(Some).collect::<Vec<_>>(),
        };
        let is_value = |op: &Op| op.is_pure() && !op.is_access_chain();
        if !roots.iter().flatten().all(is_value) || self.variant.body.severity.is_some() {
            self.coverage.gap = Some(Gap::NotAnExpression);
            return ControlFlow::Break(());
        }
        let shortest = self.exhaust(2, &roots, 4 * paths)?;
        let mut reached = shortest.map(|_| 2);
        for lanes in (3..=self.effort.bounds.lanes).rev() {
            let budget = shortest
                .filter(|&count| count * usize::from(lanes) <= paths && reached == Some(2))
                .map_or(0, |_| paths);
            reached = reached.max(self.exhaust(lanes, &roots, budget)?.map(|_| lanes));
        }
        self.coverage.lanes = self.coverage.lanes.min(reached);
        ControlFlow::Continue(())
    }

    /// Follows some random paths, and then all if they are within the budget. Gives their number if so.
    fn exhaust(&mut self, lanes: u8, roots: &[Option<Op>], budget: usize) -> ControlFlow<(), Option<usize>> {
        let (universe, mut estimate) = (Universe::new(self.db, lanes, self.effort.bounds.width), 0.0);
        for seed in 0..PROBES {
            estimate += self.follow(&universe, roots, Choices::at_random(seed))?.breadth() / PROBES as f64;
        }
        // No number of paths would prove it.
        if matches!(self.coverage.gap, Some(Gap::ReadsModule)) {
            return ControlFlow::Break(());
        }
        let mut choices = Choices::default();
        for count in (1..=budget).take_while(|_| estimate <= budget as f64) {
            choices = self.follow(&universe, roots, choices)?;
            if !choices.advance() {
                return ControlFlow::Continue(Some(count));
            }
            if choices.depth() > MAX_CHOICES {
                break;
            }
        }
        ControlFlow::Continue(None)
    }

    /// Follows one path, and gives back the choices on it.
    fn follow(&mut self, universe: &Universe, roots: &[Option<Op>], choices: Choices) -> ControlFlow<(), Choices> {
        let formula = Formula::new(choices, self.rule.needs.contains(FastMath::CONTRACTION));
        let root = roots[formula.pick(roots.len())];
        let ty = universe.types[formula.pick(universe.types.len())];
        let specimen = Specimen::new(&formula, universe, self.db.dialect(), ty);
        if root.is_none_or(|op| specimen.compute(0, op)) {
            match self.case(&specimen) {
                Ok(case) if specimen.in_vain.borrow().is_empty() => (self.visit)(self.variant, &case)?,
                Ok(_) => {}
                Err(gap) => specimen.gap.set(Some(gap)),
            }
        }
        self.coverage.gap = self.coverage.gap.or(specimen.gap.get());
        ControlFlow::Continue(formula.choices.take())
    }

    fn case<'s>(&self, specimen: &'s Specimen<'s>) -> Result<Case<'s>, Gap>
    where
        Self: 's,
    {
        let (formula, variant) = (specimen.formula, self.variant);

        // A match with its operands exchanged is the plain match of another specimen.
        let plain = Context::new(self.program, &self.options, self.db);
        let observer = |origin| specimen.in_vain.borrow_mut().retain(|&part| origin != Origin::Node(part, None));
        let cx =
            Context { classes: Some(specimen), domain: formula, commutes: false, observer: Some(&observer), ..plain };
        let (mut scratch, mut taken) = (Scratch::default(), None);
        let recording = self.db.module.reads.start();
        let outcome =
            Matcher::new(cx, &mut scratch).search(variant, FastMath::empty(), Origin::Node(0, None), FUEL, |matcher| {
                let Ok(plan) = matcher.plan(variant, Some(specimen.ty(0))) else { return false };
                taken = Some((plan, matcher.bindings(variant)));
                // There may be several matches, and each must be right.
                variant.body.matches_one_way || formula.pick(2) == 0
            });
        let reads_module = self.db.module.reads.finish(recording, |reads| reads.contains(&Part::Anything));
        if outcome.is_err() && !formula.lacks_number.get() {
            return Err(Gap::Fails);
        }
        if reads_module {
            return Err(Gap::ReadsModule);
        }
        let mut case = Case::new(specimen, taken.as_ref().map(|it| &it.0), self.rule.needs)?;
        for (name, value) in taken.into_iter().flat_map(|it| it.1) {
            let holds = |class: &u32| {
                let part = specimen.part(*class);
                matches!(&value, Value::Constant(it) if it.lanes.iter().eq(part.cells.iter().map(|cell| &cell.value)))
            };
            let class = if let Value::Class(class) = value { Some(class) } else { None };
            case.names
                .extend(class.or_else(|| (0..specimen.parts.borrow().len() as u32).find(holds)).map(|it| (it, name)));
        }

        Ok(case)
    }
}
