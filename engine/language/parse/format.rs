//! Laying out a rule file. Its author's line breaks stay; spaces and indentation are set, and long lines are broken.

use std::cmp::Reverse;

use pest::Parser;
use pest::iterators::{Pair, Pairs};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Builder, Grammar, Rule};
use crate::language::Problem;

const WIDTH: usize = 120;
const INDENT: usize = 4;

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    /// The line breaks before it, at most two.
    breaks: usize,
    /// No space goes before it.
    is_tight: bool,
    starts_item: bool,
    /// How well a line may start with it; the least is best.
    rank: Option<u8>,
}

impl Token<'_> {
    fn is_comment(&self) -> bool {
        self.text.starts_with("//")
    }

    /// What it does to the depth of brackets.
    fn step(&self) -> isize {
        isize::from(matches!(self.text, "(" | "[" | "{")) - isize::from(matches!(self.text, ")" | "]" | "}"))
    }
}

/// What the syntax says of the tokens, each by where it starts.
#[derive(Default)]
struct Roles {
    tight_before: FxHashSet<usize>,
    tight_after: FxHashSet<usize>,
    items: FxHashSet<usize>,
    break_before: FxHashMap<usize, u8>,
    break_after: FxHashMap<usize, u8>,
}

impl Roles {
    fn of(items: Pairs<Rule>) -> Roles {
        let mut roles = Roles { items: items.clone().map(|item| item.as_span().start()).collect(), ..Roles::default() };
        for pair in items.flatten() {
            let (start, end) = (pair.as_span().start(), pair.as_span().end());
            match (pair.as_rule(), pair.as_str()) {
                (Rule::arguments | Rule::parameters | Rule::index | Rule::spread, _) => {
                    _ = roles.tight_before.insert(start)
                }
                (Rule::result_type, _) => {
                    roles.tight_before.extend([start, end - 1]);
                    roles.tight_after.insert(start);
                }
                (Rule::prefix, "-" | "!") => _ = roles.tight_after.insert(start),
                (Rule::operator, "..") => _ = (roles.tight_before.insert(start), roles.tight_after.insert(start)),
                (Rule::colon | Rule::equals, _) => _ = roles.break_after.insert(start, 0),
                (Rule::arrow, _) => _ = roles.break_before.insert(start, 1),
                (Rule::variants | Rule::if_clause | Rule::for_clause | Rule::choose_clause | Rule::let_clause, _) => {
                    _ = roles.break_before.insert(start, 2)
                }
                (Rule::operator, "|" | "||") => _ = roles.break_before.insert(start, 3),
                (Rule::operator, "&&") => _ = roles.break_before.insert(start, 4),
                _ => {}
            }
        }
        roles
    }
}

fn lexemes(text: &str) -> impl Iterator<Item = Pair<'_, Rule>> {
    Grammar::parse(Rule::lexemes, text).into_iter().flatten().flat_map(Pair::into_inner)
}

fn tokens<'a>(text: &'a str, roles: &Roles) -> Vec<Token<'a>> {
    let (mut tokens, mut last) = (Vec::<Token>::new(), 0..0);
    for lexeme in lexemes(text) {
        let (start, previous) = (lexeme.as_span().start(), tokens.last().map_or("", |it| it.text));
        let (own, starts_item) = (lexeme.as_str().trim_end_matches([' ', '\t', '\r']), roles.items.contains(&start));
        let is_tight = matches!(own, "," | ";" | ")" | "]" | "?" | ":")
            || matches!(previous, "(" | "[")
            || roles.tight_before.contains(&start)
            || roles.tight_after.contains(&last.start);
        let after_comma = matches!(previous, "," | ";" | "{").then_some(5).filter(|_| !is_tight);
        let rank = roles.break_after.get(&last.start).or(roles.break_before.get(&start)).copied().or(after_comma);
        let breaks = text[last.end..start].matches('\n').count().clamp(starts_item.into(), 2);
        let is_comment = own.starts_with("//");
        tokens.push(Token {
            text: own,
            breaks,
            is_tight: is_tight && !is_comment,
            starts_item,
            rank: rank.filter(|_| !is_comment),
        });
        last = start..lexeme.as_span().end();
    }
    tokens
}

/// How many of a line's tokens stay on it.
fn fitting(line: &[Token], indent: usize) -> usize {
    let (mut column, mut depth, mut best) = (indent, 0, None);
    for (index, token) in line.iter().enumerate().take_while(|it| !it.1.is_comment()) {
        if let Some(rank) = token.rank.filter(|_| index > 0) {
            best = best.into_iter().chain([(depth, rank, Reverse(index))]).min();
        }
        let first_line = token.text.lines().next().unwrap_or_default();
        column += usize::from(index > 0 && !token.is_tight) + first_line.chars().count();
        if let Some((.., Reverse(index))) = best.filter(|_| column > WIDTH) {
            return index;
        }
        if first_line != token.text {
            break;
        }
        depth += token.step();
    }
    line.len()
}

fn lay_out(mut rest: &[Token]) -> String {
    // For each open bracket, the indentation of its line.
    let (mut text, mut open) = (String::new(), Vec::<usize>::new());
    // Comments stand as far in as the code below them.
    let mut is_before_item = None;
    while let Some(first) = rest.first() {
        let is_outside = *is_before_item
            .get_or_insert_with(|| rest.iter().find(|it| !it.is_comment()).is_none_or(|it| it.starts_item));
        let indent = match open.last() {
            Some(&outer) => outer + if first.step() < 0 { 0 } else { INDENT },
            None => {
                if is_outside {
                    0
                } else {
                    INDENT
                }
            }
        };
        let length = 1 + rest[1..].iter().take(2 * WIDTH).take_while(|it| it.breaks == 0).count();
        let line;
        (line, rest) = rest.split_at(fitting(&rest[..length], indent));
        text += &"\n".repeat(if text.is_empty() { 0 } else { first.breaks.max(1) });
        text += &" ".repeat(indent);
        for (index, token) in line.iter().enumerate() {
            text += if index == 0 || token.is_tight { "" } else { " " };
            text += token.text;
            match token.step() {
                1 => open.push(indent),
                -1 => _ = open.pop(),
                _ => {}
            }
        }
        is_before_item = is_before_item.filter(|_| first.is_comment());
    }
    if text.is_empty() { text } else { text + "\n" }
}

/// The text as it should be laid out, with line feeds alone. It must have no syntax error.
pub fn format(text: &str) -> Result<String, Problem> {
    let builder = Builder { file: 0, text, offset: 0 };
    builder.items(text.len())?;
    let items = Grammar::parse(Rule::file, text).map_err(|error| builder.syntax_error(&error, text.len()))?;
    let formatted = lay_out(&tokens(text, &Roles::of(items))).replace("\r\n", "\n");
    // A few spaces have a meaning, such as one after `%`. Where setting them would change it, the file stays as it is.
    let meaning = |text| {
        let pairs = Grammar::parse(Rule::file, text).ok()?.flatten().map(|pair| pair.as_rule());
        // The grammar has a short cut past these for an operand with no space after it.
        let pairs = pairs.filter(|rule| !matches!(rule, Rule::operand | Rule::named | Rule::call));
        Some((Vec::from_iter(pairs), Vec::from_iter(lexemes(text).map(|it| it.as_str().trim_end().replace('\r', "")))))
    };
    Ok(if meaning(&formatted) == meaning(text) { formatted } else { text.into() })
}
