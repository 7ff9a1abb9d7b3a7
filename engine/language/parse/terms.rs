//! Patterns and expressions.

use std::iter::Peekable;

use pest::Parser;
use pest::iterators::Pair;

use super::{Builder, Grammar, MAX_DEPTH, Parsed, Rule, parts, take};
use crate::language::syntax::{BinaryOp, Clause, Form, Name, Position, Term, UnaryOp};
use crate::language::{Problem, Span};

/// An operator with its precedence, which is Rust's. `None` is `is`.
fn operator(text: &str) -> (Option<BinaryOp>, u8) {
    use BinaryOp::*;
    let (op, precedence) = match text {
        "||" => (Or, 1),
        "&&" => (And, 2),
        "==" => (Equal, 3),
        "!=" => (NotEqual, 3),
        "<" => (Less, 3),
        "<=" => (LessEqual, 3),
        ">" => (Greater, 3),
        ">=" => (GreaterEqual, 3),
        "in" => (In, 3),
        ".." => (Range, 4),
        "|" => (BitOr, 5),
        "^" => (BitXor, 6),
        "&" => (BitAnd, 7),
        "<<" => (ShiftLeft, 8),
        ">>" => (ShiftRight, 8),
        "+" => (Add, 9),
        "-" => (Subtract, 9),
        "*" => (Multiply, 10),
        "/" => (Divide, 10),
        "%" => (Remainder, 10),
        "as" => (As, 11),
        _ => return (None, 3),
    };
    (Some(op), precedence)
}

pub fn too_deep(span: Span) -> Problem {
    let place = Span { end: span.start + 1, ..span };
    Problem::new(place, format!("terms are nested more than {MAX_DEPTH} deep"))
        .help("name some parts with `def`".to_string())
}

/// The `..` of `[$n + 1..]` is parsed with the last operand, and is meant for the whole.
fn with_outer_spread(Term { form, span }: Term) -> Term {
    let Form::Binary(op, left, right) = form else { return Term { form, span } };
    let form = match with_outer_spread(*right) {
        Term { form: Form::Spread(last), .. } => {
            Form::Spread(Box::new(Term { form: Form::Binary(op, left, last), span }))
        }
        right => Form::Binary(op, left, Box::new(right)),
    };
    Term { form, span }
}

impl Builder<'_> {
    pub(super) fn term(&self, pair: Pair<Rule>, depth: usize) -> Parsed<Term> {
        let (span, text, rule) = (self.span(&pair), pair.as_str(), pair.as_rule());
        if depth > MAX_DEPTH {
            return Err(too_deep(span));
        }
        let form = match rule {
            Rule::expression | Rule::alternatives | Rule::types => return self.operators(&mut parts(pair), 0, depth),
            Rule::operand => return self.operand(pair, depth),
            Rule::named => return self.named(pair, depth),
            Rule::call => return self.call(pair, depth),
            Rule::annotation | Rule::result_type | Rule::index => return self.term(take(&mut parts(pair)), depth + 1),
            Rule::variable => Form::Variable(text.into()),
            Rule::word if text == "_" => Form::Wildcard,
            Rule::word => Form::Word(text.into()),
            Rule::number => number(text).ok_or_else(|| Problem::new(span, "this number is out of range"))?,
            Rule::string => self.string(span, depth)?,
            Rule::list if pair.clone().into_inner().nth(1).is_some_and(|part| part.as_rule() == Rule::entries) => {
                let mut parts = parts(pair);
                let all = [take(&mut parts)].into_iter().chain(self::parts(take(&mut parts)));
                Form::Table(all.map(|part| self.term(part, depth + 1)).collect::<Parsed<_>>()?)
            }
            Rule::each | Rule::placed | Rule::once | Rule::repetition => self.around_block(pair, depth + 1)?,
            Rule::exit if text == "break" => Form::Break,
            Rule::exit => Form::Continue,
            Rule::list | Rule::group => {
                let (mut items, is_comprehension) = self.list(pair, depth)?;
                if is_comprehension || rule == Rule::group && items.len() == 1 {
                    items.remove(0).form
                } else {
                    Form::List(items)
                }
            }
            Rule::block => self.block(pair, depth)?,
            Rule::conditional => {
                let mut terms =
                    parts(pair).map(|part| self.term(part, depth + 1).map(Box::new)).collect::<Parsed<Vec<_>>>()?;
                let (condition, then) = (terms.remove(0), terms.remove(0));
                let end = terms.last().unwrap_or(&then).span;
                return Ok(Term { form: Form::If(condition, then, terms.pop()), span: span.to(end) });
            }
            _ => Form::Rest,
        };
        Ok(Term { form, span })
    }

    /// Precedence climbing over operands and the operators between them.
    fn operators<'i>(
        &self,
        parts: &mut Peekable<impl Iterator<Item = Pair<'i, Rule>>>,
        lowest: u8,
        mut depth: usize,
    ) -> Parsed<Term> {
        let mut left = self.term(take(parts), depth)?;
        while let Some(pair) = parts.next_if(|pair| operator(pair.as_str()).1 >= lowest) {
            depth += 1;
            let (op, precedence) = operator(pair.as_str());
            let right = Box::new(self.operators(parts, precedence + 1, depth)?);
            let span = left.span.to(right.span);
            let form = match op {
                // `exists` takes all the alternatives of its pattern.
                Some(BinaryOp::BitOr) if let Form::Exists(first) = left.form => Form::Exists(Box::new(Term {
                    span: first.span.to(span),
                    form: Form::Binary(BinaryOp::BitOr, first, right),
                })),
                Some(op) => Form::Binary(op, Box::new(left), right),
                None => Form::Is(Box::new(left), right),
            };
            left = Term { form, span };
        }
        Ok(left)
    }

    fn operand(&self, pair: Pair<Rule>, depth: usize) -> Parsed<Term> {
        let depth = depth + pair.clone().into_inner().len() - 1;
        let mut parts = parts(pair);
        let prefixes: Vec<_> = std::iter::from_fn(|| parts.next_if(|part| part.as_rule() == Rule::prefix)).collect();
        let mut term = self.term(take(&mut parts), depth)?;
        for postfix in parts {
            let (span, inner) = (term.span.to(self.span(&postfix)), Box::new(term));
            let form = match postfix.as_rule() {
                Rule::optional => Form::Optional(inner),
                Rule::index => Form::Index(inner, Box::new(with_outer_spread(self.term(postfix, depth)?))),
                _ => Form::Spread(inner),
            };
            term = Term { form, span };
        }
        for prefix in prefixes.iter().rev() {
            let span = self.span(prefix).to(term.span);
            let form = match (prefix.as_str(), &term.form) {
                ("-", Form::Int(value)) => Form::Int(-value),
                ("-", Form::Float(value)) => Form::Float(-value),
                ("-", _) => Form::Unary(UnaryOp::Negate, Box::new(term)),
                ("!", _) => Form::Unary(UnaryOp::Not, Box::new(term)),
                _ => Form::Exists(Box::new(term)),
            };
            term = Term { form, span };
        }
        Ok(term)
    }

    fn named(&self, pair: Pair<Rule>, depth: usize) -> Parsed<Term> {
        let mut parts = parts(pair);
        let mut term = self.term(take(&mut parts), depth)?;
        for part in parts {
            let make = if part.as_rule() == Rule::annotation { Form::Typed } else { Form::Named };
            let right = self.term(part, depth + 1)?;
            term = Term { span: term.span.to(right.span), form: make(Box::new(term), Box::new(right)) };
        }
        Ok(term)
    }

    fn call(&self, pair: Pair<Rule>, depth: usize) -> Parsed<Term> {
        let mut parts = parts(pair);
        let callee = self.term(take(&mut parts), depth)?;
        let ty = parts.next_if(|part| part.as_rule() == Rule::result_type).map(|it| self.term(it, depth).map(Box::new));
        let Some(arguments) = parts.next() else { return Ok(callee) };
        let span = callee.span.to(self.span(&arguments));
        let arguments = self.list(arguments, depth)?.0;
        Ok(Term { form: Form::Call { callee: Box::new(callee), ty: ty.transpose()?, arguments }, span })
    }

    /// What stands between brackets, and whether that is a single comprehension.
    fn list(&self, pair: Pair<Rule>, depth: usize) -> Parsed<(Vec<Term>, bool)> {
        let (span, mut parts) = (self.span(&pair), parts(pair));
        let expressions = std::iter::from_fn(|| parts.next_if(|part| part.as_rule() == Rule::expression));
        let mut items = expressions.map(|part| self.term(part, depth + 1)).collect::<Parsed<Vec<_>>>()?;
        let clauses = self.clauses(&mut parts, depth + 1)?;
        if clauses.is_empty() {
            return Ok((items, false));
        }
        Ok((vec![Term { form: Form::Comprehension(Box::new(items.remove(0)), clauses), span }], true))
    }

    pub(super) fn clauses<'i>(
        &self,
        pairs: &mut Peekable<impl Iterator<Item = Pair<'i, Rule>>>,
        depth: usize,
    ) -> Parsed<Vec<Clause>> {
        let mut clauses = Vec::new();
        while let Some(pair) = pairs.next_if(|it| {
            matches!(it.as_rule(), Rule::if_clause | Rule::for_clause | Rule::choose_clause | Rule::let_clause)
        }) {
            let (rule, mut parts) = (pair.as_rule(), parts(pair));
            let mut next = || self.term(take(&mut parts), depth + clauses.len());
            clauses.push(match rule {
                Rule::if_clause => Clause::If(next()?),
                Rule::for_clause => Clause::For(next()?, next()?),
                Rule::let_clause => Clause::Let(next()?, next()?),
                _ => Clause::Choose(next()?, next()?),
            });
        }
        Ok(clauses)
    }

    fn block(&self, pair: Pair<Rule>, depth: usize) -> Parsed<Form> {
        let (mut steps, mut is_open) = (Vec::<(_, Term)>::new(), false);
        for part in pair.into_inner().filter(|part| part.as_rule() != Rule::close_block) {
            let follows_step = std::mem::replace(&mut is_open, part.as_rule() == Rule::step);
            if !is_open {
                continue;
            }
            // As in Rust, a step that ends in a block needs no semicolon.
            if let Some((_, Term { span, .. })) =
                steps.last().filter(|it| follows_step && !self.text[..it.1.span.end].ends_with('}'))
            {
                return Err(Problem::new(*span, "expected `;` or `}`").label("after this"));
            }
            steps.push(self.step(part, depth + 1)?);
        }
        let value = steps.pop_if(|_| is_open).map(|step| Box::new(step.1));
        Ok(Form::Block(steps, value))
    }

    /// With the name that it gives to its value.
    fn step(&self, pair: Pair<Rule>, depth: usize) -> Parsed<(Option<Name>, Term)> {
        let (span, mut parts) = (self.span(&pair), parts(pair));
        if let Some(Clause::Let(left, value)) = self.clauses(&mut parts, depth)?.pop() {
            return Ok(match left.form {
                Form::Variable(text) => (Some(Name { text, span: left.span }), value),
                _ => (None, Term { span: span.to(value.span), form: Form::Let(left.into(), value.into()) }),
            });
        }
        let name = parts.next_if(|part| part.as_rule() == Rule::variable).map(|name| self.name(&name));
        Ok((name, self.term(take(&mut parts), depth)?))
    }

    /// The forms that end in a block.
    fn around_block(&self, pair: Pair<Rule>, depth: usize) -> Parsed<Form> {
        let (rule, span, mut parts) = (pair.as_rule(), self.span(&pair), parts(pair));
        let clauses = self.clauses(&mut parts, depth)?;
        let word = parts.next_if(|part| matches!(part.as_rule(), Rule::side | Rule::variable)).map(|it| self.name(&it));
        let operand = parts
            .next_if(|part| part.as_rule() == Rule::operand)
            .map(|it| self.term(it, depth).map(Box::new))
            .transpose()?;
        let block = Box::new(self.term(take(&mut parts), depth)?);
        Ok(match rule {
            Rule::each => {
                let statement = Box::new(Term { form: Form::Block(vec![(None, *block)], None), span });
                Form::Block(vec![(None, Term { form: Form::Comprehension(statement, clauses), span })], None)
            }
            Rule::once => Form::Once(block),
            Rule::repetition => Form::Loop(word.zip(operand), block),
            _ if word.is_some_and(|it| it.text == "before") => Form::Placed(Position::Before, operand, block),
            _ => Form::Placed(Position::After, operand, block),
        })
    }

    fn string(&self, span: Span, depth: usize) -> Parsed<Form> {
        let (mut pieces, mut literal) = (Vec::new(), String::new());
        let (mut position, end) = (span.start + 1, span.end - 1);
        while let Some(character) = self.text[position..end].chars().next() {
            position += character.len_utf8();
            let rest = &self.text[position..end];
            match (character, rest.chars().next()) {
                ('\\', Some(next)) | ('{', Some(next @ '{')) | ('}', Some(next @ '}')) => {
                    position += next.len_utf8();
                    literal.push(if next == 'n' { '\n' } else { next });
                }
                ('{', _) => {
                    let unclosed = || {
                        Problem::new(span, "expected `}` in this message").help("a brace is written `{{`".to_string())
                    };
                    let close = position + rest.find('}').ok_or_else(unclosed)?;
                    let inner = Builder { offset: position, ..*self };
                    let parsed = Grammar::parse(Rule::interpolation, &self.text[position..close]);
                    let mut pairs = parsed.map_err(|error| inner.syntax_error(&error, close))?;
                    pieces.push(Term { form: Form::Text(std::mem::take(&mut literal)), span });
                    pieces.push(inner.term(take(&mut pairs), depth + 1)?);
                    position = close + 1;
                }
                _ => literal.push(character),
            }
        }
        if pieces.is_empty() {
            return Ok(Form::Text(literal));
        }
        pieces.push(Term { form: Form::Text(literal), span });
        Ok(Form::Message(pieces))
    }
}

fn number(text: &str) -> Option<Form> {
    let digits = text.replace('_', "");
    let (digits, radix) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (rest, 16),
        Some(("0b", rest)) => (rest, 2),
        _ if digits.contains(['.', 'e', 'E']) => {
            return digits.parse().ok().filter(|it: &f64| it.is_finite()).map(Form::Float);
        }
        _ => (digits.as_str(), 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|value| Form::Int(value.into()))
}
