//! Syntax highlighting. The parsers' own grammars cut the text, and the engine's tables tell what each word is.

use std::ops::Range;

use serde::Serialize;

use crate::language::builtins::Builtin;
use crate::language::{self, Lexical};
use crate::spirv::grammar::Word;
use crate::spirv::{Numeric, Op, assemble, classes};

/// What a word is, to a reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Comment,
    String,
    Number,
    Keyword,
    Operator,
    /// The name of an item.
    Declaration,
    /// `%x`
    Id,
    /// `$x`
    Constant,
    Opcode,
    Class,
    Enumerant,
    Type,
    Builtin,
    File,
}

/// A stretch of text that has a colour.
pub struct Token {
    pub bytes: Range<usize>,
    pub category: Category,
}

/// The tokens of a rule file, in order.
pub fn highlight_rules(text: &str) -> Vec<Token> {
    let token = |(bytes, lexical): (Range<usize>, Lexical)| {
        let category = match lexical {
            Lexical::Comment => Category::Comment,
            Lexical::String => Category::String,
            Lexical::Keyword => Category::Keyword,
            Lexical::Operator => Category::Operator,
            Lexical::Name => Category::Declaration,
            Lexical::Word => category(&text[bytes.clone()])?,
        };
        Some(Token { bytes, category })
    };
    language::scan(text).filter_map(token).collect()
}

/// The tokens of SPIR-V assembly, in order.
pub fn highlight_assembly(text: &str) -> Vec<Token> {
    let token = |bytes: Range<usize>| {
        let category = match &text[bytes.clone()] {
            word if word.starts_with(';') => Category::Comment,
            word if word.starts_with('"') => Category::String,
            // A mask joins its bits with bars.
            word => category(word.trim_start_matches('-').split('|').next()?)?,
        };
        Some(Token { bytes, category })
    };
    assemble::scan(text).filter_map(token).collect()
}

fn category(word: &str) -> Option<Category> {
    Some(match word {
        _ if word.starts_with('%') => Category::Id,
        _ if word.starts_with('$') => Category::Constant,
        _ if Op::from_name(word).is_some() => Category::Opcode,
        _ if !Word::meanings(word).is_empty() => Category::Enumerant,
        _ if word.starts_with(|it: char| it.is_ascii_digit()) => Category::Number,
        "true" | "false" => Category::Number,
        _ if Numeric::from_name(word).is_some() => Category::Type,
        _ if Builtin::from_name(word).is_some() => Category::Builtin,
        _ if classes::members(word).is_some() => Category::Class,
        _ => return None,
    })
}

#[test]
fn words_are_keywords_only_where_the_grammar_takes_them_so() {
    let text = "check a first: OpLoad<u32>(%p) if first($n) > 1 => error \"b\" // c\ndef error = Op.Atomic | (Input";
    let shown =
        Vec::from_iter(highlight_rules(text).iter().map(|it| format!("{} {:?}", &text[it.bytes.clone()], it.category)));
    let expected = "check Keyword, a Declaration, first Keyword, OpLoad Opcode, u32 Type, %p Id, if Keyword, \
                    first Builtin, $n Constant, 1 Number, => Operator, error Keyword, \"b\" String, // c Comment, \
                    def Keyword, error Declaration, Op.Atomic Class, Input Enumerant";
    assert_eq!(shown.join(", "), expected);
}
