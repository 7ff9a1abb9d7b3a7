//! The syntax tree: what a rule file says, before any name is resolved.

use serde::{Deserialize, Serialize};

use super::Span;

#[derive(Default)]
pub struct File {
    pub items: Vec<Item>,

    /// The names of items with syntax errors. Using one raises no further error.
    pub broken: Vec<String>,
}

pub struct Item {
    pub name: Name,
    pub doc: String,
    pub span: Span,
    pub kind: ItemKind,
}

#[derive(Clone)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

pub enum ItemKind {
    Use(String),
    Option { ty: Name, default: Term },
    Fact { parameters: Vec<Term> },
    Record { fields: Vec<Term> },
    Def { parameters: Vec<Term>, body: Term },
    Fn { parameters: Vec<Term>, result: Term, body: Term },
    Rule(Rule),
    Test(Test),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RuleKind {
    Rule,
    Simplify,
    Mutate,
    Check,
}

impl RuleKind {
    pub fn keyword(self) -> &'static str {
        match self {
            RuleKind::Rule => "rule",
            RuleKind::Simplify => "simplify",
            RuleKind::Mutate => "mutate",
            RuleKind::Check => "check",
        }
    }
}

/// When a rule runs under `apply`, if not at the usual time for its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    /// A `check`, on the input.
    First,
    /// A `rule`, in turns with simplification.
    Repeated,
    /// A `rule`, after simplification.
    Last,
}

impl Stage {
    pub const ALL: [Stage; 3] = [Stage::First, Stage::Repeated, Stage::Last];

    pub fn word(self) -> &'static str {
        ["first", "repeated", "last"][self as usize]
    }
}

/// What it means when a `rule` matches and its right side can't be carried out, if not a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Duty {
    /// Nothing is amiss.
    Optional,
    /// The module is refused.
    Required,
}

impl Duty {
    pub const ALL: [Duty; 2] = [Duty::Optional, Duty::Required];

    pub fn word(self) -> &'static str {
        ["optional", "required"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Position {
    Before,
    After,
}

pub struct Rule {
    pub kind: RuleKind,
    pub stage: Option<(Stage, Span)>,
    pub duty: Option<(Duty, Span)>,
    pub needs: Vec<Name>,
    /// Each leading `for`: what it binds, and its list.
    pub variants: Vec<(Term, Term)>,
    pub pattern: Term,
    pub clauses: Vec<Clause>,
    pub right: Side,
}

pub struct Test {
    pub settings: Vec<(Name, Term)>,
    pub input: Side,
    pub expected: Side,
    pub expected_whole: Span,
}

/// One side of an arrow.
pub enum Side {
    Term(Term),
    Report(Severity, Term),
    /// The text between triple quotes.
    Assembly(Span),
}

impl Side {
    pub fn span(&self) -> Span {
        match self {
            Side::Term(term) | Side::Report(_, term) => term.span,
            Side::Assembly(span) => *span,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Error,
    Warning,
    /// An error that says the module breaks the specification. Findings have it as `Error`, with a mark.
    Invalid,
}

impl Severity {
    pub fn word(self) -> &'static str {
        if self == Severity::Warning { "warning" } else { "error" }
    }
}

pub enum Clause {
    If(Term),
    For(Term, Term),
    Choose(Term, Term),
    Let(Term, Term),
}

/// A pattern or an expression.
pub struct Term {
    pub form: Form,
    pub span: Span,
}

pub enum Form {
    Int(i128),
    Float(f64),
    Text(String),
    /// A string with `{...}` in it, in pieces.
    Message(Vec<Term>),
    /// With its `%` or `$`.
    Variable(String),
    Word(String),
    Wildcard,
    Rest,
    Call {
        callee: Box<Term>,
        ty: Option<Box<Term>>,
        arguments: Vec<Term>,
    },
    /// `%x: TYPE`.
    Typed(Box<Term>, Box<Term>),
    /// `%x = PATTERN`.
    Named(Box<Term>, Box<Term>),
    Optional(Box<Term>),
    Spread(Box<Term>),
    Index(Box<Term>, Box<Term>),
    Unary(UnaryOp, Box<Term>),
    Binary(BinaryOp, Box<Term>, Box<Term>),
    Is(Box<Term>, Box<Term>),
    Exists(Box<Term>),
    /// A list or a tuple.
    List(Vec<Term>),
    Comprehension(Box<Term>, Vec<Clause>),
    If(Box<Term>, Box<Term>, Option<Box<Term>>),
    /// Steps, each perhaps named, and the value.
    Block(Vec<(Option<Name>, Term)>, Option<Box<Term>>),
    /// A step that takes a value apart.
    Let(Box<Term>, Box<Term>),
    /// Keys and values in turn.
    Table(Vec<Term>),
    /// With the instruction beside which the block's code goes, unless that is the matched one.
    Placed(Position, Option<Box<Term>>, Box<Term>),
    Once(Box<Term>),
    /// With the variable that it carries, and that one's first value.
    Loop(Option<(Name, Box<Term>)>, Box<Term>),
    Break,
    Continue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnaryOp {
    Negate,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinaryOp {
    Range,
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    In,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    As,
}

impl BinaryOp {
    pub fn is_ordering(self) -> bool {
        matches!(self, BinaryOp::Less | BinaryOp::LessEqual | BinaryOp::Greater | BinaryOp::GreaterEqual)
    }

    pub fn is_equality(self) -> bool {
        matches!(self, BinaryOp::Equal | BinaryOp::NotEqual)
    }
}

impl ItemKind {
    /// The terms that say what it does.
    pub fn terms(&self) -> Vec<&Term> {
        match self {
            ItemKind::Def { body, .. } | ItemKind::Fn { body, .. } => vec![body],
            ItemKind::Rule(Rule { variants, pattern, clauses, right, .. }) => {
                let right = if let Side::Term(term) | Side::Report(_, term) = right { Some(term) } else { None };
                let variants = variants.iter().flat_map(|(names, list)| [names, list]);
                variants.chain([pattern]).chain(clauses.iter().flat_map(Clause::terms)).chain(right).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Clause {
    fn terms(&self) -> impl Iterator<Item = &Term> {
        let (first, second) = match self {
            Clause::If(term) => (term, None),
            Clause::For(pattern, value) | Clause::Choose(pattern, value) | Clause::Let(pattern, value) => {
                (pattern, Some(value))
            }
        };
        std::iter::once(first).chain(second)
    }
}

impl Term {
    pub fn word(&self) -> Option<&str> {
        if let Form::Word(word) = &self.form { Some(word) } else { None }
    }

    pub fn variable(&self) -> Option<&str> {
        if let Form::Variable(name) = &self.form { Some(name) } else { None }
    }

    /// This term and all those within it.
    pub fn walk(&self) -> impl Iterator<Item = &Term> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let term = pending.pop()?;
            match &term.form {
                Form::Message(terms) | Form::List(terms) | Form::Table(terms) => pending.extend(terms),
                Form::Call { callee, ty, arguments } => {
                    pending.extend(arguments.iter().chain([&**callee]).chain(ty.as_deref()))
                }
                Form::Typed(a, b)
                | Form::Named(a, b)
                | Form::Index(a, b)
                | Form::Binary(_, a, b)
                | Form::Is(a, b)
                | Form::Let(a, b) => {
                    pending.extend([&**a, &**b]);
                }
                Form::Optional(a) | Form::Spread(a) | Form::Unary(_, a) | Form::Exists(a) | Form::Once(a) => {
                    pending.push(a)
                }
                Form::Placed(_, at, block) => pending.extend(at.as_deref().into_iter().chain([&**block])),
                Form::Loop(carried, block) => pending.extend(carried.iter().map(|it| &*it.1).chain([&**block])),
                Form::Comprehension(element, clauses) => {
                    pending.extend(clauses.iter().flat_map(Clause::terms).chain([&**element]))
                }
                Form::If(a, b, c) => pending.extend([&**a, &**b].into_iter().chain(c.as_deref())),
                Form::Block(steps, last) => pending.extend(steps.iter().map(|step| &step.1).chain(last.as_deref())),
                _ => {}
            }
            Some(term)
        })
    }
}

impl File {
    /// The path of each `use`, with its place.
    pub fn uses(&self) -> impl Iterator<Item = (&str, Span)> {
        self.items.iter().filter_map(|item| {
            if let ItemKind::Use(path) = &item.kind { Some((path.as_str(), item.name.span)) } else { None }
        })
    }
}
