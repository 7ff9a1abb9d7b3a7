//! Syntax errors in plain words.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::{Builder, ITEM_KEYWORDS, Rule, terms};
use crate::language::{Problem, Span};
use crate::text;

/// The text of a rule that is only punctuation.
pub fn token(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::open => "(",
        Rule::close => ")",
        Rule::close_list => "]",
        Rule::close_block => "}",
        Rule::colon => ":",
        Rule::semicolon => ";",
        Rule::equals => "=",
        Rule::arrow => "=>",
        Rule::returns => "->",
        Rule::within => "in",
        _ => return None,
    })
}

/// What is missing, from all that could have come next. Much is always allowed, so what is required comes first.
fn expectation(allowed: &[Rule]) -> Option<String> {
    let mut tokens: Vec<_> = allowed.iter().filter_map(|&rule| token(rule)).map(|it| format!("`{it}`")).collect();
    let has = |rules: &[Rule]| rules.iter().any(|rule| allowed.contains(rule));
    if has(&[Rule::operand, Rule::expression, Rule::call, Rule::named, Rule::annotation]) {
        tokens.insert(0, "a pattern or an expression".into());
    } else if has(&[Rule::close, Rule::close_list]) {
        tokens.insert(0, "`,`".into());
    }
    Some(match () {
        _ if !tokens.is_empty() => tokens.join(" or "),
        _ if has(&[Rule::name]) => "a name".into(),
        _ if has(&[Rule::block]) => "`{`".into(),
        _ if has(&[Rule::string]) => "a string".into(),
        _ => return None,
    })
}

impl Builder<'_> {
    /// `end` is where the parsed text stops.
    pub(super) fn syntax_error(&self, error: &Error<Rule>, end: usize) -> Problem {
        let (InputLocation::Pos(position) | InputLocation::Span((position, _))) = error.location;
        let start = self.offset + position;
        let span = |start, end| Span { file: self.file, start, end };
        let ErrorVariant::ParsingError { positives, .. } = &error.variant else {
            return terms::too_deep(span(self.offset, self.offset));
        };
        let rest = &self.text[start..end];
        let is_letter = |c: char| c.is_alphanumeric() || matches!(c, '_' | '%' | '$');
        let word = rest.find(|c| !is_letter(c)).unwrap_or(rest.len());
        let found = &rest[..word.max(rest.chars().next().map_or(0, char::len_utf8))];
        let here = span(start, start + found.len());
        match expectation(positives) {
            _ if found == "\"" && !rest[1..].contains('"') => Problem::new(here, "expected `\"` to close this string"),
            Some(expected) if found.is_empty() => {
                // Nothing is there to point at, so point at the last token, past any comments.
                let code = self.text[self.offset..start].split_inclusive('\n').scan(self.offset, |next, line| {
                    let from = std::mem::replace(next, *next + line.len());
                    Some((from, line.split("//").next().unwrap_or_default().trim_end()))
                });
                let last = code.filter_map(|(from, line)| Some((from + line.len(), line.chars().last()?))).last();
                let place = last.map_or(here, |(end, character)| span(end - character.len_utf8(), end));
                let next = self.text[end..].split(|c| !is_letter(c)).next().filter(|word| ITEM_KEYWORDS.contains(word));
                let reserved = next
                    .filter(|_| !self.text[place.end..end].contains('\n'))
                    .map(|word| format!("`{word}` is a keyword"));
                Problem::new(place, format!("expected {expected}")).label("after this").help(reserved)
            }
            Some(expected) => Problem::new(here, format!("expected {expected}, found `{}`", found.escape_debug())),
            None => {
                let help = text::did_you_mean(found, ITEM_KEYWORDS)
                    .unwrap_or(format!("an item starts with one of: {}", ITEM_KEYWORDS.join(", ")));
                Problem::new(here, format!("unexpected `{}`", found.escape_debug())).help(help)
            }
        }
    }
}
