//! Checked rules: every name is resolved, every `def` that doesn't recurse is expanded, and variables are slots.

use serde::{Deserialize, Serialize};

use super::builtins::Builtin;
use super::options::{OptionDeclaration, Options};
use super::{BinaryOp, Duty, Position, Problem, RuleKind, Severity, Source, Span, Stage, UnaryOp, Value};
use crate::semantics::Freedoms;
use crate::semantics::signature::Classes;
use crate::spirv::{Environment, Id, Kind, Numeric, Op};
use crate::text;

/// The place of a variable among those of its rule or function.
pub type Slot = usize;

#[derive(Default, Serialize, Deserialize)]
pub struct Program {
    pub sources: Vec<Source>,
    pub rules: Vec<Rule>,
    pub options: Vec<OptionDeclaration>,
    pub helpers: Vec<Helper>,
    /// The `def`s that recurse.
    pub functions: Vec<Function>,
    pub facts: Vec<String>,
    #[serde(skip)]
    pub tests: Vec<Test>,
    #[serde(skip)]
    pub warnings: Vec<Problem>,
}

#[derive(Serialize, Deserialize)]
pub struct Rule {
    pub name: String,
    pub kind: RuleKind,
    pub stage: Option<Stage>,
    pub duty: Option<Duty>,
    /// It is a `simplify` rule, run backwards.
    pub is_reversed: bool,
    pub doc: String,
    /// Of its name.
    pub span: Span,
    pub needs: Freedoms,
    /// One for each combination of its leading `for`s.
    pub variants: Vec<Variant>,
}

#[derive(Serialize, Deserialize)]
pub struct Variant {
    pub pattern: Pattern,
    /// All must hold, in order.
    pub conditions: Vec<Condition>,
    pub action: Action,
    pub pattern_span: Span,
    pub action_span: Span,
    pub slots: usize,
    /// The variables that are in sight after the conditions.
    pub names: Vec<(Box<str>, Slot)>,
}

#[derive(Serialize, Deserialize)]
pub enum Action {
    Rewrite(Expr),
    Report(Severity, Expr),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Pattern {
    Any,
    /// The first `%name`.
    Bind(Slot),
    /// The first `$name`, with the signedness that its instruction reads it in.
    BindKnown(Slot, Option<bool>),
    /// A number, an enumerant, a short type name, a variable that is bound already, or any other expression.
    Equal(Expr),
    Instruction(Box<InstructionPattern>),
    /// The pattern that the value's type must match.
    OfType(Box<Pattern>),
    /// A mask with these bits (exactly, or at least), and the patterns of their parameters.
    Mask {
        bits: u32,
        exact: bool,
        parameters: Operands,
    },
    List(Operands),
    All(Vec<Pattern>),
    Either(Vec<Pattern>),
    /// Matches the value in a slot instead of the one at hand.
    At(Slot, Box<Pattern>),
    /// With its place, when compiled for tracing.
    Traced(Span, Box<Pattern>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct InstructionPattern {
    /// `None` matches any opcode.
    pub op: Option<Op>,
    /// Matched against the opcode, the result and the result type, before the operands.
    pub opcode: Pattern,
    pub result: Pattern,
    pub ty: Pattern,
    pub operands: Operands,
}

/// Patterns for a sequence of values.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Operands {
    pub leading: Vec<Pattern>,
    /// The last of `leading` may be missing; these stand in for them.
    pub defaults: Vec<Value>,
    /// Takes what the others leave, as a list.
    pub rest: Option<Box<Pattern>>,
    pub trailing: Vec<Pattern>,
}

/// A test that may bind variables, and may hold in several ways.
#[derive(Debug, Serialize, Deserialize)]
pub enum Condition {
    /// True in every lane.
    Holds(Expr),
    Is(Expr, Pattern),
    /// For each item that matches; in random order for `choose`.
    Each {
        pattern: Pattern,
        items: Items,
        shuffled: bool,
        /// In a comprehension: the conditions up to its next `for`. An item then counts once, in however many ways
        /// it meets the pattern and these.
        filter: Option<Vec<Condition>>,
    },
    All(Vec<Condition>),
    Either(Vec<Condition>),
    Not(Box<Condition>),
    Traced(Span, Box<Condition>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Items {
    List(Expr),
    /// The module's instructions.
    Module,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Expr {
    Value(Value),
    Slot(Slot),
    Option(usize),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
    Index(Box<[Expr; 2]>),
    Builtin(Builtin, Vec<Expr>),
    /// Whether a condition holds.
    Test(Box<Condition>),
    If(Box<Condition>, Box<[Expr; 2]>),
    List(Vec<Expr>),
    /// Among operands or in a list: each item of a list.
    Spread(Box<Expr>),
    /// The expression's value for each way in which the condition holds.
    Collect(Box<Condition>, Box<Expr>),
    Mask(Kind, u32, Vec<Expr>),
    Message(Vec<Expr>),
    Block(Vec<(Option<Slot>, Expr)>, Box<Expr>),
    /// The opcode and the result type, which may be absent; then the operands.
    Instruction(Box<[Expr; 2]>, Vec<Expr>),
    CallHelper(usize, Vec<Expr>),
    CallFunction(usize, Vec<Expr>),
    AskFact(usize, Vec<Expr>),
    RecordFact(usize, Vec<Expr>),
    /// The records of a fact that start with some values, with whether each further parameter is an id.
    Records(usize, Vec<Expr>, Vec<bool>),
    /// The instruction, and the code that goes beside it.
    Placed(Position, Box<[Expr; 2]>),
    /// Known by its place and by the values of the variables that it mentions.
    Once(Span, Vec<Slot>, Box<Expr>),
    /// The slot of what it carries, the first value of that, and the body.
    Loop(Option<Slot>, Box<[Expr; 2]>),
    Break,
    Continue,
    /// As the body of a `fn`: a function of the module in a source.
    Linked(usize, Id),
}

/// A `fn`. Its parameters are in the first slots.
#[derive(Serialize, Deserialize)]
pub struct Helper {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub result: Expr,
    pub result_tie: Tie,
    pub body: Expr,
    pub slots: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub ty: Pattern,
    pub tie: Tie,
}

/// What a call can tell of a parameter's or a result's type without running the `fn`'s patterns.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tie {
    /// A type variable, by its slot, with the classes that the body allows.
    Variable(Slot, Classes),
    Fixed(Numeric),
    Free,
}

/// A recursive `def`. Its parameters are in the first slots.
#[derive(Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// It may make instructions.
    pub builds: bool,
    pub body: Expr,
    pub slots: usize,
}

pub struct Test {
    pub name: String,
    pub span: Span,
    pub expected_span: Span,
    /// Values for options, by their indices.
    pub settings: Vec<(usize, Value)>,
    pub environment: Option<Environment>,
    pub subject: Subject,
    pub expected: Expected,
}

pub enum Subject {
    Term(Example),
    /// The place of its assembly.
    Module(Span),
}

pub enum Expected {
    Term(Example),
    Module(Span),
    /// One or more findings, each with this text in its rule's name or its message.
    Report(Severity, String),
    Unchanged,
    /// Of every variant that the `mutate` rules make.
    SameResults,
}

/// A term, as a `fn` and the types of its parameters.
pub struct Example {
    pub helper: usize,
    pub types: Vec<Expr>,
}

impl Program {
    /// Whether `file` is `from`, or is used by it.
    pub fn is_in_sight(&self, from: usize, file: usize) -> bool {
        from == file || self.sources[from].uses.contains(&file)
    }

    pub fn rule_named(&self, name: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.name == name)
    }

    /// Says which name, if any, no rule has.
    pub fn check_names(&self, only: &[String]) -> Result<(), String> {
        let names = || self.rules.iter().map(|rule| rule.name.as_str());
        if let Some(unknown) = only.iter().find(|name| !names().any(|known| known == *name)) {
            let help = text::did_you_mean(unknown, names()).unwrap_or("`rewrite list` shows them".into());
            return Err(format!("no rule is named `{unknown}`; {help}"));
        }
        Ok(())
    }
}

impl Operands {
    /// Whether these match any operands, and bind none.
    pub fn is_free(&self) -> bool {
        self.leading.is_empty() && self.trailing.is_empty() && matches!(self.rest.as_deref(), Some(Pattern::Any))
    }
}

impl Pattern {
    fn matches_one_way(&self) -> bool {
        match self {
            Pattern::Either(_) => false,
            Pattern::Instruction(it) => {
                it.operands.leading.iter().chain(&it.operands.trailing).all(Pattern::matches_one_way)
            }
            Pattern::All(all) => all.iter().all(Pattern::matches_one_way),
            Pattern::At(_, inner) => inner.matches_one_way(),
            _ => true,
        }
    }

    /// The opcodes of the instructions that it can match as a root; `None` for any.
    pub fn roots(&self) -> Option<Vec<Op>> {
        match self {
            Pattern::Instruction(instruction) => instruction.op.map(|op| vec![op]),
            Pattern::All(all) => all.iter().find_map(Pattern::roots),
            Pattern::Either(any) => Some(any.iter().map(Pattern::roots).collect::<Option<Vec<_>>>()?.concat()),
            _ => None,
        }
    }
}

impl Variant {
    /// Whether any match binds the same as every other, operands being in the written order.
    pub fn matches_one_way(&self) -> bool {
        self.pattern.matches_one_way()
            && self.conditions.iter().all(|it| matches!(it, Condition::Holds(_) | Condition::Not(_)))
    }

    /// The options that are preconditions by themselves, each with the value that it must have.
    pub fn switches(&self) -> impl Iterator<Item = (usize, bool)> {
        self.conditions.iter().filter_map(|condition| match condition {
            Condition::Holds(Expr::Option(index)) => Some((*index, true)),
            Condition::Holds(Expr::Unary(UnaryOp::Not, inner)) if let Expr::Option(index) = **inner => {
                Some((index, false))
            }
            _ => None,
        })
    }

    /// False if an option keeps it from matching anything.
    pub fn is_enabled(&self, options: &Options) -> bool {
        self.switches().all(|(index, wanted)| !matches!(options.values[index], Value::Bool(value) if value != wanted))
    }
}
