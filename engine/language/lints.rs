//! What is allowed in a rule file, but is probably a slip.

use rustc_hash::{FxHashMap, FxHashSet};

use super::builtins::Builtin;
use super::options::{COSTS, MAX_GROWTH};
use super::syntax::{File, Form, Item, ItemKind, Rule, Side, Term};
use super::{Origin, Problem, RuleKind, Source, Span};
use crate::spirv::Op;

pub fn warnings(files: &[File], sources: &[Source], units: &[Option<usize>]) -> Vec<Problem> {
    let is_own = |&index: &usize| {
        sources[index].is_asked_for && sources[index].origin == Origin::Written && units[index].is_none()
    };
    let own = (0..files.len()).filter(is_own).flat_map(|index| &files[index].items);
    let (mut warnings, mut replacing) = (Vec::new(), Vec::<(&Item, &Rule)>::new());
    let mut words: Option<FxHashSet<&str>> = None;
    for item in own {
        match &item.kind {
            ItemKind::Option { .. } if ![COSTS, MAX_GROWTH].contains(&&*item.name.text) => {
                let terms =
                    files.iter().flat_map(|file| &file.items).flat_map(|it| it.kind.terms()).flat_map(Term::walk);
                if !words.get_or_insert_with(|| terms.filter_map(Term::word).collect()).contains(&*item.name.text) {
                    warnings
                        .push(Problem::new(item.name.span, format!("nothing uses the option `{}`", item.name.text)));
                }
            }
            ItemKind::Rule(rule) => {
                warnings.extend(unused_variables(item));
                let text = |term: &Term| &sources[term.span.file].text[term.span.start..term.span.end];
                let shadows = |earlier: &&(&Item, &Rule)| {
                    rule.kind != RuleKind::Check && covers(&earlier.1.pattern, &rule.pattern, &text)
                };
                warnings.extend(replacing.iter().find(shadows).map(|(earlier, _)| {
                    let message = format!("`{}` leaves nothing for `{}` to match", earlier.name.text, item.name.text);
                    Problem::new(item.name.span, message).also(earlier.name.span, "this runs first")
                }));
                replacing.extend(always_replaces(rule).then_some((item, rule)));
            }
            _ => {}
        }
    }
    warnings.into_iter().map(Problem::warning).collect()
}

/// How often each variable is written, and where.
fn mentions<'a>(terms: impl IntoIterator<Item = &'a Term>) -> FxHashMap<&'a str, (usize, Span)> {
    let mut counts = FxHashMap::default();
    let mut count = |name: &'a str, span| counts.entry(name).or_insert((0, span)).0 += 1;
    for term in terms.into_iter().flat_map(Term::walk) {
        match &term.form {
            Form::Variable(name) => count(name, term.span),
            Form::Block(steps, _) => {
                steps.iter().flat_map(|step| &step.0).for_each(|name| count(&name.text, name.span))
            }
            Form::Loop(Some((name, _)), _) => count(&name.text, name.span),
            _ => {}
        }
    }
    counts
}

fn unused_variables(item: &Item) -> Vec<Problem> {
    let once =
        mentions(item.kind.terms()).into_iter().filter(|(name, (count, _))| *count == 1 && !name[1..].starts_with('_'));
    let problem = |(name, (_, span)): (&str, (usize, Span))| {
        let help = if name.starts_with('$') { "`$_` matches any constant or literal" } else { "`_` matches anything" };
        Problem::new(span, format!("`{name}` is never used")).help(help.to_string())
    };
    let mut problems: Vec<Problem> = once.map(problem).collect();
    problems.sort_by_key(Problem::span);
    problems
}

/// Whether a `rule` surely leaves none of the instructions that its pattern matches.
fn always_replaces(rule: &Rule) -> bool {
    let (Form::Call { callee, .. }, Side::Term(right)) = (&rule.pattern.form, &rule.right) else { return false };
    let is_foreign = |word: &str| {
        Some(word) != callee.word() && (Op::from_name(word).is_some() || Builtin::from_name(word).is_some())
    };
    let makes_none = right.walk().all(|term| match &term.form {
        Form::Call { callee, .. } => callee.word().is_some_and(is_foreign),
        Form::Block(..) | Form::If(..) => false,
        _ => true,
    });
    let is_plain = rule.kind == RuleKind::Rule
        && rule.stage.is_none()
        && rule.needs.is_empty()
        && rule.variants.is_empty()
        && rule.clauses.is_empty();
    is_plain && makes_none && mentions([&rule.pattern]).values().all(|it| it.0 == 1)
}

/// Whether `general` matches all that `special` does, as far as their text shows.
fn covers<'s>(general: &Term, special: &Term, text: &impl Fn(&Term) -> &'s str) -> bool {
    match (&general.form, &special.form) {
        (_, Form::Rest | Form::Spread(_) | Form::Optional(_)) => false,
        (Form::Wildcard, _) => true,
        (Form::Variable(name), other) => {
            name.starts_with('%') || matches!(other, Form::Int(_) | Form::Float(_)) || text(special).starts_with('$')
        }
        (_, Form::Named(_, inner)) => covers(general, inner, text),
        (Form::Call { callee, ty, arguments }, Form::Call { callee: other, ty: other_ty, arguments: others }) => {
            let (fixed, is_open) = match arguments.split_last() {
                Some((Term { form: Form::Rest, .. }, fixed)) => (fixed, true),
                _ => (&arguments[..], false),
            };
            callee.word().is_some_and(|word| Op::from_name(word).is_some() && other.word() == Some(word))
                && ty.as_ref().is_none_or(|ty| other_ty.as_ref().is_some_and(|other| covers(ty, other, text)))
                && (fixed.len() == others.len() || is_open && fixed.len() < others.len())
                && fixed.iter().zip(others).all(|(general, special)| covers(general, special, text))
        }
        _ => text(general) == text(special),
    }
}
