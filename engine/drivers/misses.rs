//! Why a rule did not fire: the places where it came nearest, and the part of it that failed there.

use std::cmp::Reverse;

use crate::analysis::Db;
use crate::execution::commit::admit;
use crate::execution::plan::Plan;
use crate::execution::{Context, FUEL, Furthest, Matcher, Origin, Scratch};
use crate::language::program::{Rule, Variant};
use crate::language::settings::Options;
use crate::language::{Problem, Program, RuleKind};
use crate::semantics::FastMath;
use crate::spirv::names::Names;
use crate::spirv::{Inst, disassemble};

const MOST_SHOWN: usize = 3;

/// `program` must be traced.
pub fn explain(program: &Program, options: &Options, rule: &Rule, db: &Db) -> Vec<Problem> {
    let (mut scratch, mut misses) = (Scratch::default(), Vec::new());
    let cx = Context { sees_through: rule.kind != RuleKind::Check, ..Context::new(program, options, db) };
    let mut matcher = Matcher::new(cx, &mut scratch);
    for variant in &rule.variants {
        let candidates = db.module.instructions_with(variant.roots.as_deref());
        misses.extend(candidates.into_iter().map(|at| (miss(&mut matcher, rule, variant, at), at)));
    }
    misses.sort_by_key(|&((progress, _), at)| (Reverse(progress), db.module.order(at)));
    let (names, count) = (Names::friendly(&db.module), misses.len());
    if misses.is_empty() {
        let problem = Problem::new(
            rule.variants.first().map_or(rule.span, |it| it.body.pattern_span),
            format!("`{}` did not fire", rule.name),
        );
        return vec![problem.label("the module has no such instruction").warning()];
    }
    let located = |((_, mut problem), at): ((usize, Problem), Inst)| {
        problem.message =
            format!("`{}` did not fire at `{}`", rule.name, disassemble::instruction(&db.module, at, &names));
        problem
            .help((count > MOST_SHOWN).then(|| format!("this is among its nearest {MOST_SHOWN} of {count} misses")))
            .warning()
    };
    misses.into_iter().take(MOST_SHOWN).map(located).collect()
}

/// How far a variant gets at an instruction, and what stops it.
fn miss(matcher: &mut Matcher, rule: &Rule, variant: &Variant, at: Inst) -> (usize, Problem) {
    let (db, mut obstacle) = (matcher.cx().db, None);
    let _ = matcher.search(variant, FastMath::empty(), Origin::Inst(at), FUEL, |matcher| {
        if rule.kind == RuleKind::Check {
            return true;
        }
        let plan = matcher.plan(variant, db.type_of(db.module.result(at)));
        let plan = if rule.kind == RuleKind::Rule { plan } else { plan.and_then(Plan::needing_nothing) };
        let is_equality = rule.kind == RuleKind::Simplify || !rule.needs.is_empty();
        let is_forbidden = is_equality && plan.as_ref().is_ok_and(|plan| !matcher.allows_plan(rule.needs, plan));
        obstacle = Some(match plan.and_then(|plan| admit(db, &plan, at)) {
            _ if !rule.needs.is_empty() && !matcher.cx().options.fast_math() => {
                "it needs `--set fast_math=true`".into()
            }
            _ if !matcher.allows(rule.needs) => "the module doesn't allow the freedoms that it needs".into(),
            _ if is_forbidden => "the module's float controls don't allow it".into(),
            Err(skip) => skip.to_string(),
            Ok(()) if rule.kind == RuleKind::Simplify => "it matches, but this is no cheaper".into(),
            Ok(()) => "it matches the input, which an earlier rule has changed".into(),
        });
        true
    });
    let (progress, span, label) = match (obstacle, matcher.take_furthest()) {
        (Some(obstacle), _) => (usize::MAX, variant.body.action_span, obstacle),
        (_, Some(Furthest { progress, span, subject: Some(value) })) => {
            (progress, span, format!("this doesn't match {}", matcher.describe(&value)))
        }
        (_, Some(Furthest { progress, span, subject: None })) => (progress, span, "this doesn't hold".into()),
        (None, None) => (0, variant.body.pattern_span, "it has another number of operands".into()),
    };
    (progress, Problem::new(span, "").label(label))
}
