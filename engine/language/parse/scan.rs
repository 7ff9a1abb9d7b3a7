//! The tokens of any text, for editors to colour.

use std::ops::Range;

use pest::Parser;
use pest::iterators::Pair;

use super::{Grammar, Rule};

/// What the grammar alone says of a token.
pub enum Lexical {
    Comment,
    String,
    Keyword,
    Operator,
    /// What an item declares.
    Name,
    /// A variable, a number or any other word.
    Word,
}

/// Punctuation is left out.
pub fn scan(text: &str) -> impl Iterator<Item = (Range<usize>, Lexical)> {
    let token = |pair: Pair<Rule>| {
        let lexical = match pair.as_rule() {
            Rule::comment => Lexical::Comment,
            Rule::string | Rule::assembly => Lexical::String,
            Rule::arrow | Rule::returns => Lexical::Operator,
            Rule::name => Lexical::Name,
            Rule::variable | Rule::number | Rule::word => Lexical::Word,
            _ => Lexical::Keyword,
        };
        (pair.as_span().start()..pair.as_span().end(), lexical)
    };
    Grammar::parse(Rule::scan, text).into_iter().flatten().flat_map(Pair::into_inner).map(token)
}
