//! Text to a syntax tree.

mod errors;
pub mod format;
pub mod scan;
mod terms;

use pest::Parser;
use pest::iterators::Pair;

use super::syntax::{self, Duty, File, Item, ItemKind, Name, RuleKind, Severity, Side, Stage, Term, Test};
use super::{Problem, Span};

#[derive(pest_derive::Parser)]
#[grammar = "grammar/rules.pest"]
struct Grammar;

/// The words that start an item.
pub const ITEM_KEYWORDS: [&str; 11] =
    ["rule", "simplify", "mutate", "check", "test", "def", "fn", "option", "use", "fact", "record"];

/// How deep terms may nest. Everything that walks a rule recurses, and this bounds it.
const MAX_DEPTH: usize = 128;

type Parsed<T> = Result<T, Problem>;

/// Parses as much of a file as can be parsed, and adds its syntax errors to `problems`.
pub fn file(index: usize, text: &str, problems: &mut Vec<Problem>) -> File {
    let mut file = File::default();
    let whole = Builder { file: index, text, offset: 0 };
    if let Ok(items) = whole.items(text.len()) {
        file.items = items;
        return file;
    }
    let chunks = Grammar::parse(Rule::chunks, text).into_iter().flatten().flat_map(Pair::into_inner);
    let starts = chunks.filter(|pair| pair.as_rule() == Rule::chunk).map(|pair| pair.as_span().start());
    let bounds: Vec<usize> = [0].into_iter().chain(starts).chain([text.len()]).collect();
    for chunk in bounds.windows(2) {
        match (Builder { offset: chunk[0], ..whole }).items(chunk[1]) {
            Ok(items) => file.items.extend(items),
            Err(problem) => {
                let mut words = text[chunk[0]..chunk[1]].split(|c: char| !c.is_alphanumeric() && c != '_');
                file.broken.extend(words.nth(1).map(String::from));
                problems.push(problem);
            }
        }
    }
    file
}

/// Parses a pattern with its preconditions, as the one `check` of a file.
pub fn query(text: &str) -> Parsed<File> {
    let (builder, span) = (Builder { file: 0, text, offset: 0 }, Span { file: 0, start: 0, end: text.len() });
    let pairs = Grammar::parse(Rule::query, text).map_err(|error| builder.syntax_error(&error, text.len()))?;
    let kind = ItemKind::Rule(builder.rule("check", pairs.peekable())?);
    let item = Item { name: Name { text: "the pattern".into(), span }, doc: String::new(), span, kind };
    Ok(File { items: vec![item], broken: Vec::new() })
}

/// Parses a text that is one expression.
pub fn expression(text: &str) -> Parsed<Term> {
    let builder = Builder { file: 0, text, offset: 0 };
    builder
        .next(&mut Grammar::parse(Rule::interpolation, text).map_err(|error| builder.syntax_error(&error, text.len()))?)
}

/// Parses a text of the form `name = value ...`.
pub fn settings(text: &str) -> Parsed<Vec<(Name, Term)>> {
    let builder = Builder { file: 0, text, offset: 0 };
    let pairs = Grammar::parse(Rule::settings, text).map_err(|error| builder.syntax_error(&error, text.len()))?;
    pairs.filter(|pair| pair.as_rule() != Rule::EOI).map(|pair| builder.setting(pair)).collect()
}

/// Builds the tree for the part of a file that starts at `offset`.
#[derive(Clone, Copy)]
struct Builder<'a> {
    file: usize,
    text: &'a str,
    offset: usize,
}

/// The parts of a pair, without its punctuation.
fn parts(pair: Pair<'_, Rule>) -> std::iter::Peekable<impl Iterator<Item = Pair<'_, Rule>>> {
    pair.into_inner().filter(|part| errors::token(part.as_rule()).is_none() && part.as_rule() != Rule::with).peekable()
}

/// Takes a part that the grammar guarantees.
fn take<'i>(parts: &mut impl Iterator<Item = Pair<'i, Rule>>) -> Pair<'i, Rule> {
    parts.next().expect("the grammar requires this part")
}

impl Builder<'_> {
    fn items(&self, end: usize) -> Parsed<Vec<Item>> {
        let pairs =
            Grammar::parse(Rule::file, &self.text[self.offset..end]).map_err(|error| self.syntax_error(&error, end))?;
        pairs.filter(|pair| pair.as_rule() != Rule::EOI).map(|pair| self.item(pair)).collect()
    }

    fn span(&self, pair: &Pair<Rule>) -> Span {
        let span = pair.as_span();
        Span { file: self.file, start: self.offset + span.start(), end: self.offset + span.end() }
    }

    fn name(&self, pair: &Pair<Rule>) -> Name {
        Name { text: pair.as_str().into(), span: self.span(pair) }
    }

    /// The `///` lines directly above an item.
    fn doc(&self, start: usize) -> String {
        let above = self.text[..start].trim_end_matches([' ', '\t']).lines().rev();
        let mut lines: Vec<_> = above.map_while(|line| line.trim().strip_prefix("///")).map(str::trim).collect();
        lines.reverse();
        lines.join("\n")
    }

    fn item(&self, pair: Pair<Rule>) -> Parsed<Item> {
        let (span, rule) = (self.span(&pair), pair.as_rule());
        let mut parts = parts(pair);
        let keyword = parts.next_if(|part| part.as_rule() == Rule::kind);
        let mut name = match parts.next_if(|_| rule != Rule::test_item) {
            Some(name) => self.name(&name),
            None => Name { text: String::new(), span: Span { end: span.start + "test".len(), ..span } },
        };
        let parameters = parts.next_if(|part| part.as_rule() == Rule::parameters);
        let parameters =
            parameters.map_or(Ok(Vec::new()), |it| self::parts(it).map(|it| self.term(it, 0)).collect())?;
        let kind = match (rule, keyword) {
            (_, Some(keyword)) => ItemKind::Rule(self.rule(keyword.as_str(), parts)?),
            (Rule::use_item, _) => ItemKind::Use(name.text.trim_matches('"').into()),
            (Rule::fact_item, _) => ItemKind::Fact { parameters },
            (Rule::record_item, _) => ItemKind::Record { fields: parameters },
            (Rule::def_item, _) => ItemKind::Def { parameters, body: self.next(&mut parts)? },
            (Rule::fn_item, _) => {
                ItemKind::Fn { parameters, result: self.next(&mut parts)?, body: self.next(&mut parts)? }
            }
            (Rule::option_item, _) => {
                ItemKind::Option { ty: self.name(&take(&mut parts)), default: self.next(&mut parts)? }
            }
            _ => {
                let mut settings = Vec::new();
                for part in parts.next_if(|part| part.as_rule() == Rule::test_head).into_iter().flat_map(self::parts) {
                    if part.as_rule() == Rule::name {
                        name = self.name(&part);
                    } else {
                        settings.push(self.setting(part)?);
                    }
                }
                let (input, expected) = (self.side(take(&mut parts))?, take(&mut parts));
                let (whole, expected) = (self.span(&expected), self.side(expected)?);
                // The pair of an expression takes in the comments after it.
                let expected_whole = if let Side::Term(term) = &expected { whole.to(term.span) } else { whole };
                ItemKind::Test(Test { settings, input, expected, expected_whole })
            }
        };
        Ok(Item { name, doc: self.doc(span.start), span, kind })
    }

    fn setting(&self, pair: Pair<Rule>) -> Parsed<(Name, Term)> {
        let mut parts = parts(pair);
        Ok((self.name(&take(&mut parts)), self.next(&mut parts)?))
    }

    fn next<'i>(&self, parts: &mut impl Iterator<Item = Pair<'i, Rule>>) -> Parsed<Term> {
        self.term(take(parts), 0)
    }

    fn rule<'i>(
        &self,
        keyword: &str,
        mut parts: std::iter::Peekable<impl Iterator<Item = Pair<'i, Rule>>>,
    ) -> Parsed<syntax::Rule> {
        let kinds = [RuleKind::Simplify, RuleKind::Mutate, RuleKind::Check];
        let kind = kinds.into_iter().find(|kind| kind.keyword() == keyword).unwrap_or(RuleKind::Rule);
        let stage = parts.next_if(|part| part.as_rule() == Rule::stage);
        let stage = stage
            .and_then(|it| Some((Stage::ALL.into_iter().find(|stage| stage.word() == it.as_str())?, self.span(&it))));
        let duty = parts.next_if(|part| part.as_rule() == Rule::duty);
        let duty =
            duty.and_then(|it| Some((Duty::ALL.into_iter().find(|duty| duty.word() == it.as_str())?, self.span(&it))));
        let needs = parts.next_if(|part| part.as_rule() == Rule::needs).into_iter().flat_map(self::parts);
        let needs = needs.map(|name| self.name(&name)).collect();
        let mut variants = Vec::new();
        while let Some(pair) = parts.next_if(|part| part.as_rule() == Rule::variants) {
            let mut inner = self::parts(pair);
            variants.push((self.next(&mut inner)?, self.next(&mut inner)?));
        }
        let pattern = self.next(&mut parts)?;
        let clauses = self.clauses(&mut parts, 0)?;
        Ok(syntax::Rule { kind, stage, duty, needs, variants, pattern, clauses, right: self.side(take(&mut parts))? })
    }

    fn side(&self, pair: Pair<Rule>) -> Parsed<Side> {
        let span = self.span(&pair);
        Ok(match pair.as_rule() {
            Rule::assembly => Side::Assembly(Span { start: span.start + 3, end: span.end - 3, ..span }),
            Rule::EOI => Side::Report(Severity::Warning, Term { form: syntax::Form::Text(String::new()), span }),
            Rule::report => {
                let mut parts = parts(pair);
                let severity = match take(&mut parts).as_str() {
                    "error" => Severity::Error,
                    "invalid" => Severity::Invalid,
                    _ => Severity::Warning,
                };
                Side::Report(severity, self.next(&mut parts)?)
            }
            _ => Side::Term(self.term(pair, 0)?),
        })
    }
}
