//! `simplify` rules as mutations, with their sides exchanged.

use std::borrow::Cow;

use super::syntax::{self, File, Form, ItemKind, Side, Term};
use super::{Origin, RuleKind, Source};

/// What a variable may be that only the left side has. Any value will do, and a constant is sure to be defined.
const VALUES: &str = "[0, 1, 2, -1, 7, 100, true, false]";

/// The rules of a file that are exact and unconditional, backwards.
pub fn mutations(file: &File, text: &str) -> Option<Cow<'static, str>> {
    let reversed = |item: &syntax::Item| match &item.kind {
        ItemKind::Rule(rule) if rule.kind == RuleKind::Simplify && rule.needs.is_empty() && rule.clauses.is_empty() => {
            Some(format!("mutate {}_backwards:\n    {}\n", item.name.text, reverse(rule, text)?))
        }
        _ => None,
    };
    Some(file.items.iter().filter_map(reversed).collect::<Cow<str>>()).filter(|text| !text.is_empty())
}

/// Those as a file that uses the one that they come from, which has this index.
pub fn source(text: Cow<'static, str>, original: &Source, index: usize) -> Source {
    let uses = [index].into_iter().chain(original.uses.iter().copied()).collect();
    Source {
        uses,
        origin: Origin::Reversed,
        group: original.group,
        text,
        ..Source::new(&format!("{}, backwards", original.name), "")
    }
}

fn reverse(rule: &syntax::Rule, text: &str) -> Option<String> {
    let (Side::Term(right), of) = (&rule.right, |term: &Term| &text[term.span.start..term.span.end]) else {
        return None;
    };
    let bound = rule.variants.iter().map(|it| &it.0).chain([right]).flat_map(Term::walk);
    let bound: Vec<&str> = bound.filter_map(Term::variable).collect();
    let mut terms: Vec<&Term> = rule.pattern.walk().collect();
    terms.sort_by_key(|term| term.span.start);
    let (mut free, mut left, mut done) = (Vec::<String>::new(), String::new(), rule.pattern.span.start);
    for term in terms {
        let name = match &term.form {
            Form::Wildcard => format!("$any{}", term.span.start - rule.pattern.span.start),
            Form::Variable(name) if !bound.contains(&name.as_str()) => format!("$free_{}", &name[1..]),
            _ => continue,
        };
        left += &text[std::mem::replace(&mut done, term.span.end)..term.span.start];
        left += &name;
        free.extend(Some(name).filter(|name| !free.contains(name)));
    }
    let variants: String =
        rule.variants.iter().map(|(names, list)| format!("for {} in {} ", of(names), of(list))).collect();
    let choices: String = free.iter().map(|name| format!(" choose {name} in {VALUES}")).collect();
    Some(format!(
        "{variants}{} if is_pure || opcode(matched) == OpLoad if lanes(matched) > 0{choices}\n    => {left}{}",
        of(right),
        &text[done..rule.pattern.span.end]
    ))
}
