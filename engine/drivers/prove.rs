//! Judging a rule by its cases: by sampling alone for `test`, and with a solver for `prove`.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use rustc_hash::FxHashMap;

use crate::language::program::{Rule, Variant};
use crate::language::settings::Options;
use crate::language::{Problem, Program, RuleKind};
use crate::proving::smt::{self, Question, Script};
use crate::proving::{Assignment, Bounds, Case, Effort, Gap, Goal, Line, Query, Rigour, explore};
use crate::semantics::{Dialect, FastMath};
use crate::spirv::{Class, Numeric};

const PATHS_TO_PROVE: usize = 50_000;
const PATHS_TO_SAMPLE: usize = 2_000;

#[derive(Clone)]
pub enum Answer {
    /// With a value for each node, of which those of the variables count.
    Possible(Vec<u64>),
    Impossible,
    Unknown,
}

pub type Solver<'a> = &'a mut dyn FnMut(&Script) -> Answer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Proved,
    Refuted,
    Unknown,
    /// Its precondition can never hold.
    Vacuous,
    OutOfScope,
}

#[derive(Default)]
pub struct Verdict {
    /// For the widest scalar type of each case that can match: whether all such cases are proved.
    pub widths: BTreeMap<Numeric, bool>,
    /// The longest vectors that were all tried.
    pub lanes: Option<u8>,
    pub gap: Option<Gap>,
    /// The wider or longer types were left out.
    is_partial: bool,
    pub refutation: Option<Problem>,
    /// For a `rule` on an instruction that can be undefined: whether it leaves none that is.
    pub defines_all: bool,
}

impl Verdict {
    pub fn status(&self) -> Status {
        match self {
            Verdict { refutation: Some(_), .. } => Status::Refuted,
            Verdict { gap: Some(_), .. } => Status::OutOfScope,
            Verdict { lanes: None, .. } => Status::Unknown,
            _ if self.widths.is_empty() && self.is_partial => Status::Unknown,
            _ if self.widths.is_empty() => Status::Vacuous,
            _ if self.widths.values().all(|&is_proved| is_proved) => Status::Proved,
            _ => Status::Unknown,
        }
    }
}

/// With no solver, what sampling doesn't refute is unknown.
pub fn judge(program: &Program, options: &Options, rule: &Rule, solver: Option<Solver>, bounds: Bounds) -> Verdict {
    let roots = rule.variants.iter().flat_map(|variant| variant.roots.iter().flatten().copied());
    let defines_all = solver.is_some() && rule.kind == RuleKind::Rule && roots.into_iter().any(|op| !op.is_total());
    let paths = if solver.is_some() { PATHS_TO_PROVE } else { PATHS_TO_SAMPLE };
    let mut judge = Judge {
        rule,
        solver,
        verdict: Verdict { defines_all, ..Verdict::default() },
        answers: FxHashMap::default(),
        too_hard: Vec::new(),
    };
    let coverage =
        explore(program, options, rule, Effort { paths, bounds }, &mut |variant, case| judge.case(variant, case));
    let Judge { mut verdict, .. } = judge;
    (verdict.lanes, verdict.gap) = (coverage.lanes, verdict.gap.or(coverage.gap));
    verdict.is_partial = bounds != Bounds::ALL;
    verdict.defines_all &= verdict.gap.is_none() && verdict.lanes.is_some() && verdict.refutation.is_none();
    verdict
}

struct Judge<'a, 's> {
    rule: &'a Rule,
    solver: Option<Solver<'s>>,
    verdict: Verdict,
    answers: FxHashMap<(Question, Method), Answer>,
    /// The widths at which the solver has given up on the rule's correctness. It is not asked again there.
    too_hard: Vec<Numeric>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Method {
    Sampling { tries: usize, tame_floats: bool },
    Solving { over_reals: bool },
}

const GLANCE: Method = Method::Sampling { tries: 60, tame_floats: false };
const SAMPLE: Method = Method::Sampling { tries: 2000, tame_floats: false };
const SOLVE: Method = Method::Solving { over_reals: false };

enum Search {
    Found(Assignment),
    Nothing,
    Unknown,
}

impl Judge<'_, '_> {
    fn case(&mut self, variant: &Variant, case: &Case) -> ControlFlow<()> {
        if self.verdict.defines_all {
            self.verdict.defines_all =
                matches!(self.reach_any(case, case.undefined_after(), &[GLANCE, SOLVE]), Search::Nothing);
        }
        let is_possible =
            |judge: &mut Self| !matches!(judge.search(&case.premises(), &[GLANCE, SOLVE]), Search::Nothing);
        if case.lacks_number && self.solver.is_some() && is_possible(self) {
            self.verdict.gap = Some(Gap::LargeNumber);
        }
        let width = case.width();
        if !case.has_fired() || !self.verdict.widths.contains_key(&width) && !is_possible(self) {
            return ControlFlow::Continue(());
        }
        let search = self.find_fault(case, width);
        *self.verdict.widths.entry(width).or_insert(true) &= matches!(search, Search::Nothing);
        let Search::Found(assignment) = search else { return ControlFlow::Continue(()) };
        self.verdict.refutation = Some(refutation(self.rule, variant, case, &assignment));
        ControlFlow::Break(())
    }

    fn find_fault(&mut self, case: &Case, width: Numeric) -> Search {
        let is_too_hard = self.too_hard.iter().any(|hard| hard.class == width.class && hard.width <= width.width);
        let methods: &[Method] = if is_too_hard { &[SAMPLE] } else { &[GLANCE, SOLVE, SAMPLE] };
        let search = if self.rule.needs.contains(FastMath::REASSOCIATION) {
            // The reals have no NaN, infinity or negative zero, so those are sampled.
            match self.reach_fault(case, Rigour::Rough, &[Method::Sampling { tries: 4000, tame_floats: true }]) {
                Search::Unknown if !is_too_hard => {
                    self.reach_fault(case, Rigour::Exact, &[Method::Solving { over_reals: true }])
                }
                search => search,
            }
        } else {
            self.reach_fault(case, Rigour::Exact, methods)
        };
        // Another value than zero might still make the rule right.
        if matches!(search, Search::Nothing)
            && case.narrows_undefined()
            && !matches!(self.reach_fault(case, Rigour::ZeroForUndefined, methods), Search::Nothing)
        {
            return Search::Unknown;
        }
        self.too_hard.extend((matches!(search, Search::Unknown) && !is_too_hard).then_some(width));
        search
    }

    fn reach_fault(&mut self, case: &Case, rigour: Rigour, methods: &[Method]) -> Search {
        let goals = case.faults(rigour).inspect_err(|&gap| self.verdict.gap = Some(gap));
        goals.map_or(Search::Unknown, |goals| self.reach_any(case, goals, methods))
    }

    /// Looks for inputs on which one of the goals holds, with all of a case's assumptions.
    fn reach_any(&mut self, case: &Case, goals: Vec<Goal>, methods: &[Method]) -> Search {
        let mut all = Search::Nothing;
        for goal in &goals {
            // Many cases share the questions that assume less, so those come first.
            let mut search = self.search(&case.bare_query(goal), methods);
            if let Search::Found(_) = search {
                search = self.search(&case.narrow_query(goal), methods);
            }
            if let Search::Found(_) = search {
                search = self.search(&case.full_query(goal), methods);
            }
            match search {
                Search::Nothing => {}
                Search::Unknown => all = Search::Unknown,
                Search::Found(mut assignment) => {
                    assignment.extend(goal.given.iter().map(|&(variable, value)| (variable, value.into())));
                    return Search::Found(assignment);
                }
            }
        }
        all
    }

    fn search(&mut self, query: &Query, methods: &[Method]) -> Search {
        let mut answers = methods.iter().map(|&method| self.ask(&query.question, method));
        match answers.find(|answer| !matches!(answer, Answer::Unknown)) {
            Some(Answer::Possible(values)) => Search::Found(query.assignment(&values)),
            Some(_) => Search::Nothing,
            None => Search::Unknown,
        }
    }

    fn ask(&mut self, question: &Question, method: Method) -> Answer {
        let answer = || match (method, &mut self.solver) {
            (Method::Sampling { tries, tame_floats }, _) => {
                question.sample(tries, tame_floats).map_or(Answer::Unknown, Answer::Possible)
            }
            (Method::Solving { over_reals }, Some(solver)) => {
                match smt::script(question, over_reals).map_or(Answer::Unknown, |script| solver(&script)) {
                    // The solver's word alone refutes nothing: it doesn't know the elementary functions.
                    Answer::Possible(values) if over_reals || question.evaluate(&mut values.clone()).is_some() => {
                        Answer::Unknown
                    }
                    answer => answer,
                }
            }
            (_, None) => Answer::Unknown,
        };
        self.answers.entry((question.clone(), method)).or_insert_with(answer).clone()
    }
}

fn refutation(rule: &Rule, variant: &Variant, case: &Case, assignment: &Assignment) -> Problem {
    let [left, right] = case.lines(assignment);
    let result = |lines: &[Line]| lines.last().map_or(String::new(), |line| line.value.clone());
    let show = |line: &Line| match &line.source {
        Some(source) => format!("\n  {}: {} = {source} = {}", line.name, line.ty, line.value),
        None if line.name == line.value => format!("\n  {}", line.value),
        None => format!("\n  {}: {} = {}", line.name, line.ty, line.value),
    };
    let [shown_left, shown_right] = [&left, &right].map(|lines| lines.iter().map(show).collect::<String>());
    let gives = if case.has_trapped(assignment) { "has undefined behaviour on the way to" } else { "gives" };
    let advice = if case.has_trapped(assignment) {
        "\na division, a conversion to an integer or a dynamic index must be guarded even if its result is not taken"
    } else if left.iter().any(|line| line.source.is_none() && line.value.contains("poison")) {
        "\nan operand that the left side ignores may be poison; `if is_stable(%x)` leaves those out"
    } else if case.has_erred(assignment) {
        "\nthe device may approximate an instruction on the right; `needs contraction` lets a rule round otherwise"
    } else if case.dialect() == Dialect::Kernel {
        "\nthis is in an OpenCL kernel, which defines the remainders of negative numbers; `if !capability(Kernel)` leaves those out"
    } else if case.width().class == Class::Float && rule.needs.is_empty() {
        "\na float rule may state what it assumes, as in `needs no_nan, no_signed_zero`"
    } else {
        ""
    };
    Problem::new(variant.body.action_span, format!("`{}` is wrong", rule.name))
        .label(format!("{gives} {}", result(&right)))
        .also(variant.body.pattern_span, format!("is {}", result(&left)))
        .help(format!("on the left{shown_left}\non the right{shown_right}{advice}"))
}
