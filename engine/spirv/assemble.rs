//! Assembly text to words, as `spirv-as --preserve-numeric-ids` does it.

use std::ops::Range;

use pest::Parser;
use rustc_hash::{FxHashMap, FxHashSet};

use super::binary::{HEADER_WORDS, MAGIC};
use super::grammar::{Set, Word};
use super::ids::MAX_BOUND;
use super::numbers::{Format, NumberType, parse_unsigned};
use super::operands::{self, Expected};
use super::{Id, Kind, Op, Version};
use crate::text;

#[derive(pest_derive::Parser)]
#[grammar = "grammar/assembly.pest"]
struct Tokens;

#[derive(Debug)]
pub struct AssemblyError {
    pub message: String,
    pub span: Range<usize>,
    pub help: Option<String>,
}

pub struct Assembled<'a> {
    pub named: FxHashMap<&'a str, Id>,
    pub words: Vec<u32>,
    /// For each instruction, the index of its first word and the place of its opcode in the text.
    pub places: Vec<(usize, Range<usize>)>,
}

/// Without a `version`, takes that of the `; Version:` comment, or else the latest.
pub fn assemble(text: &str, version: Option<Version>) -> Result<Assembled<'_>, AssemblyError> {
    let statements = split(text)?;
    let mut assembler = Assembler::new(text, &statements.tokens);
    let mut places = Vec::with_capacity(statements.starts.len());
    for bounds in statements.starts.windows(2) {
        let tokens = &statements.tokens[bounds[0]..bounds[1]];
        let (result, tokens) = tokens.split_at(usize::from(tokens.len() > 1 && tokens[0].starts_with('%')));
        places.push((assembler.words.len(), assembler.span(tokens[0])));
        assembler.instruction(result.first().copied(), tokens[0], &tokens[1..])?;
    }
    let number = |key| header_comment(text, key).and_then(parse_unsigned).and_then(|it| u32::try_from(it).ok());
    let stated = header_comment(text, "Version").and_then(|it| it.strip_prefix("1.")?.parse().ok()).map(Version);
    let version = version.or(stated).unwrap_or(Version::LATEST);
    // The ids in an `OpUnknown` can't be told from numbers, so only the comment covers them.
    let bound = assembler.bound.max(number("Bound").filter(|_| assembler.has_raw_words).unwrap_or(0));
    let header = [MAGIC, version.word(), number("Generator").unwrap_or(0), bound, number("Schema").unwrap_or(0)];
    assembler.words[..HEADER_WORDS].copy_from_slice(&header);
    Ok(Assembled { named: assembler.named, words: assembler.words, places })
}

/// The tokens of each instruction, without the `=`.
pub fn statements(text: &str) -> Result<Vec<Vec<&str>>, AssemblyError> {
    let Statements { tokens, starts } = split(text)?;
    Ok(starts.windows(2).map(|bounds| tokens[bounds[0]..bounds[1]].to_vec()).collect())
}

/// The places of the comments, strings and words of any text.
pub fn scan(text: &str) -> impl Iterator<Item = Range<usize>> {
    let tokens = Tokens::parse(Rule::scan, text).into_iter().flatten().flat_map(|all| all.into_inner());
    tokens.map(|token| token.as_span().start()..token.as_span().end())
}

/// The value of a comment such as `; Version: 1.3` before the first instruction.
fn header_comment<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut comments = text.lines().map(str::trim).take_while(|line| line.is_empty() || line.starts_with(';'));
    comments.find_map(|line| Some(line.strip_prefix(';')?.trim().strip_prefix(key)?.strip_prefix(':')?.trim()))
}

struct Statements<'a> {
    tokens: Vec<&'a str>,
    /// The index of each instruction's first token, and of the end.
    starts: Vec<usize>,
}

fn split(text: &str) -> Result<Statements<'_>, AssemblyError> {
    let mut statements = Statements { tokens: Vec::new(), starts: vec![0] };
    let mut offset = 0;
    loop {
        let rest = &text[offset..];
        let Some(instruction) = Tokens::parse(Rule::instruction, rest).ok().and_then(|mut pairs| pairs.next()) else {
            let start = text.len() - rest.trim_start().len();
            let span = start..start + text[start..].lines().next().map_or(0, str::len);
            return Err(AssemblyError {
                message: "a string is not closed, or has no instruction".into(),
                span,
                help: None,
            });
        };
        offset += instruction.as_span().end();
        for token in instruction.into_inner() {
            match token.as_rule() {
                Rule::EOI => return Ok(statements),
                _ => statements.tokens.push(token.as_str()),
            }
        }
        statements.starts.push(statements.tokens.len());
    }
}

struct Assembler<'a> {
    text: &'a str,
    words: Vec<u32>,
    /// The numeric ids anywhere in the text; names fill the gaps among them.
    numbered: FxHashSet<u64>,
    named: FxHashMap<&'a str, Id>,
    last_named: u32,
    bound: u32,
    has_raw_words: bool,
    /// The type of the literals that go with a scalar type, or with a value of one.
    number_types: FxHashMap<u32, NumberType>,
    imports: FxHashMap<u32, &'static Set>,
}

impl<'a> Assembler<'a> {
    fn new(text: &'a str, tokens: &[&'a str]) -> Assembler<'a> {
        Assembler {
            text,
            words: vec![0; HEADER_WORDS],
            numbered: tokens.iter().filter_map(|token| parse_unsigned(token.strip_prefix('%')?)).collect(),
            named: FxHashMap::default(),
            last_named: 0,
            bound: 1,
            has_raw_words: false,
            number_types: FxHashMap::default(),
            imports: FxHashMap::default(),
        }
    }

    /// Where a token is in the text, which it is a slice of.
    fn span(&self, token: &str) -> Range<usize> {
        let start = token.as_ptr() as usize - self.text.as_ptr() as usize;
        start..start + token.len()
    }

    fn error(&self, token: &str, message: String) -> AssemblyError {
        AssemblyError { message, span: self.span(token), help: None }
    }

    fn unknown<'b>(&self, token: &str, what: &str, candidates: impl Iterator<Item = &'b str>) -> AssemblyError {
        let shown: String = token.chars().take(60).collect();
        let error = self.error(token, format!("unknown {what} `{}`", shown.escape_debug()));
        AssemblyError { help: text::did_you_mean(token, candidates), ..error }
    }

    fn instruction(
        &mut self,
        result: Option<&'a str>,
        opcode: &'a str,
        tokens: &[&'a str],
    ) -> Result<(), AssemblyError> {
        let start = self.words.len();
        if opcode.starts_with('!') || opcode == "OpUnknown" {
            return self.raw_instruction(opcode, tokens);
        }
        let op = Op::from_name(opcode).filter(|op| op.set().is_none());
        let op = op.ok_or_else(|| self.unknown(opcode, "opcode", Op::names()))?;
        if op.has_result() != result.is_some() {
            let problem = if op.has_result() { "needs a result, as in `%name = ...`" } else { "has no result" };
            return Err(self.error(opcode, format!("{op} {problem}")));
        }
        self.words.push(0);
        let missing = |this: &Self| this.error(opcode, format!("{op} needs more operands"));
        let (ty, tokens) = tokens.split_at_checked(op.has_type().into()).ok_or_else(|| missing(self))?;
        ty.iter().chain(&result).try_for_each(|token| self.id(token))?;

        let mut expected = Expected::new(op);
        for (index, &token) in tokens.iter().enumerate() {
            if token.starts_with('!') {
                expected = Expected::list(&[]);
                self.raw_operands(&tokens[index..])?;
                break;
            }
            let kind = expected.take().ok_or_else(|| self.error(token, format!("{op} takes no more operands")))?;
            self.operand(start, kind, token, &mut expected)?;
        }
        if !expected.is_complete() {
            return Err(missing(self));
        }
        let len = u16::try_from(self.words.len() - start);
        let len = len.map_err(|_| self.error(opcode, "an instruction can't have more than 65535 words".into()))?;
        self.words[start] = u32::from(len) << 16 | op.info().number;
        self.remember(op, start);
        Ok(())
    }

    /// `OpUnknown(opcode, word count) ...`, or `!first_word ...`.
    fn raw_instruction(&mut self, opcode: &'a str, tokens: &[&'a str]) -> Result<(), AssemblyError> {
        if opcode.starts_with('!') {
            return self.raw_operands(&[&[opcode], tokens].concat());
        }
        let half = |index: usize| tokens.get(index).and_then(|token| u16::try_from(parse_unsigned(token)?).ok());
        let (Some(number), Some(len)) = (half(0), half(1)) else {
            return Err(self.error(opcode, "OpUnknown needs `(opcode, word count)`".into()));
        };
        self.words.push(u32::from(len) << 16 | u32::from(number));
        self.raw_operands(&tokens[2..])
    }

    fn raw_operands(&mut self, tokens: &[&'a str]) -> Result<(), AssemblyError> {
        self.has_raw_words = true;
        tokens.iter().try_for_each(|token| match token.as_bytes()[0] {
            b'%' => self.id(token),
            b'"' => self.string(token),
            _ => {
                let digits = token.strip_prefix('!').unwrap_or(token);
                let signed = NumberType::Int { width: 32, signed: digits.starts_with('-') };
                self.number(digits, signed).or_else(|_| self.number(digits, NumberType::Float(Format::ieee(32))))
            }
        })
    }

    fn operand(
        &mut self,
        start: usize,
        kind: Kind,
        token: &'a str,
        expected: &mut Expected,
    ) -> Result<(), AssemblyError> {
        let value = match kind {
            _ if kind.is_id() => return self.id(token),
            Kind::LiteralString => return self.string(token),
            Kind::LiteralInteger => return self.number(token, NumberType::WORD),
            Kind::LiteralFloat => return self.number(token, NumberType::Float(Format::ieee(32))),
            Kind::LiteralContextDependentNumber => {
                let ty = self.number_types.get(&self.words[start + 1]).copied();
                let problem = "a number here needs an integer or float type of at most 64 bits";
                return self.number(token, ty.ok_or_else(|| self.error(token, problem.into()))?);
            }
            Kind::LiteralExtInstInteger => {
                let set = self.words.last().and_then(|set| self.imports.get(set));
                let Some(op) = set.and_then(|set| set.op_named(token)) else {
                    let names = Op::names().filter_map(|name| Some(name.split_once('.')?.1));
                    return self
                        .number(token, NumberType::WORD)
                        .map_err(|_| self.unknown(token, "extended instruction", names));
                };
                *expected = Expected::new(op);
                op.info().number
            }
            Kind::LiteralSpecConstantOpInteger => {
                let names = Op::names().filter_map(|name| name.strip_prefix("Op"));
                Op::from_name(&format!("Op{token}")).ok_or_else(|| self.unknown(token, "opcode", names))?.info().number
            }
            _ => token.split('|').try_fold(0, |mask, name| {
                let names = Word::all().iter().filter(|word| word.kind == kind).map(|word| word.name);
                let value = kind.value_named(name).filter(|_| kind.is_mask() || name == token);
                value.map(|value| mask | value).ok_or_else(|| self.unknown(name, &format!("{kind:?}"), names))
            })?,
        };
        self.words.push(value);
        expected.follow(kind, value);
        Ok(())
    }

    fn id(&mut self, token: &'a str) -> Result<(), AssemblyError> {
        let name = token.strip_prefix('%').filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| self.error(token, "expected an id, such as `%name`".into()))?;
        let id = parse_unsigned(name).unwrap_or_else(|| {
            let free = || {
                self.last_named = (self.last_named + 1..).find(|&id| !self.numbered.contains(&id.into())).unwrap_or(0);
                Id(self.last_named)
            };
            self.named.entry(name).or_insert_with(free).word().into()
        });
        if !(1..MAX_BOUND.into()).contains(&id) {
            return Err(self.error(token, format!("ids run from 1 to {}", MAX_BOUND - 1)));
        }
        self.bound = self.bound.max(id as u32 + 1);
        self.words.push(id as u32);
        Ok(())
    }

    fn string(&mut self, token: &str) -> Result<(), AssemblyError> {
        let quoted = token.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let mut characters =
            quoted.ok_or_else(|| self.error(token, "expected a string in double quotes".into()))?.chars();
        let mut bytes = Vec::new();
        while let Some(character) = characters.next() {
            text::encode(if character == '\\' { characters.next().unwrap_or('\\') } else { character }, &mut bytes);
        }
        self.words.extend(operands::string_words(&bytes));
        Ok(())
    }

    fn number(&mut self, token: &str, ty: NumberType) -> Result<(), AssemblyError> {
        let bits = ty.parse(token).ok_or_else(|| {
            let wanted = match ty {
                NumberType::Int { width, signed: true } => format!("a signed {width}-bit integer"),
                NumberType::Int { width, .. } => format!("an unsigned {width}-bit integer"),
                _ => "a float in its type's range".into(),
            };
            self.error(token, format!("expected {wanted}"))
        })?;
        self.words.extend([bits as u32, (bits >> 32) as u32].into_iter().take(ty.words()));
        Ok(())
    }

    /// Keeps what later instructions need to know of the one at `start`.
    fn remember(&mut self, op: Op, start: usize) {
        let known = match self.words[start + 1..] {
            [id, ref name @ ..] if op == Op::ExtInstImport => {
                return self.imports.extend(Set::from_import(&operands::string(name)).map(|set| (id, set)));
            }
            [ty, id, ..] if op.has_type() => self.number_types.get(&ty).map(|&number| (id, number)),
            [id, ref operands @ ..] => NumberType::declared_by(op, operands).map(|number| (id, number)),
            [] => None,
        };
        self.number_types.extend(known);
    }
}
