//! Checked trees: every name is resolved, every `def` that doesn't recurse is expanded, and variables are slots.

use super::builtins::{Builtin, Role};
use super::records::RecordType;
use super::source::Span;
use super::syntax::{BinaryOp, UnaryOp};
use super::value::Value;
use super::{DefId, FactId, HelperId, OptionId, Position};
use crate::spirv::{Kind, Op};

/// The place of a variable among those of its rule or function.
pub type Slot = usize;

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
#[derive(Default)]
pub struct Operands {
    pub leading: Vec<Pattern>,
    /// The last of `leading` may be missing; these stand in for them.
    pub defaults: Vec<Value>,
    /// Takes what the others leave, as a list.
    pub rest: Option<Box<Pattern>>,
    pub trailing: Vec<Pattern>,
}

/// A test that may bind variables, and may hold in several ways.
pub enum Condition {
    /// True in every lane.
    Holds(Expr),
    Is(Expr, Pattern),
    /// Holds if the expression has a value.
    Let(Slot, Expr),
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

pub enum Items {
    List(Expr),
    /// The module's instructions.
    Module,
}

pub enum Expr {
    Value(Value),
    Slot(Slot),
    Option(OptionId),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
    Index(Box<[Expr; 2]>),
    /// The whole, the start, and the end or `Absent`.
    Slice(Box<[Expr; 3]>),
    NoValue,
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
    CallHelper(HelperId, Vec<Expr>),
    CallFunction(DefId, Vec<Expr>),
    /// A call that a builtin makes, in another module.
    Question(DefId, Vec<Expr>),
    Emit(RecordType, Vec<Expr>),
    AskFact(FactId, Vec<Expr>),
    RecordFact(FactId, Vec<Expr>),
    /// The records of a fact that start with some values, with whether each further parameter is an id.
    Records(FactId, Vec<Expr>, Vec<bool>),
    /// The instruction, and the code that goes beside it.
    Placed(Position, Box<[Expr; 2]>),
    /// Known by its place and by the values of the variables that it mentions.
    Once(Span, Vec<Slot>, Box<Expr>),
    /// The slot of what it carries, the first value of that, and the body.
    Loop(Option<Slot>, Box<[Expr; 2]>),
    Break,
    Continue,
}

impl Operands {
    /// Whether these match any operands, and bind none.
    pub fn is_free(&self) -> bool {
        self.leading.is_empty() && self.trailing.is_empty() && matches!(self.rest.as_deref(), Some(Pattern::Any))
    }
}

impl Pattern {
    /// The instruction patterns of which one must match at its root; `None` if anything may.
    pub fn alternatives(&self) -> Option<Vec<(Op, &InstructionPattern)>> {
        match self {
            Pattern::Instruction(instruction) => Some(vec![(instruction.op?, instruction)]),
            Pattern::All(all) => all.iter().find_map(Pattern::alternatives),
            Pattern::Either(any) => Some(any.iter().map(Pattern::alternatives).collect::<Option<Vec<_>>>()?.concat()),
            _ => None,
        }
    }

    /// Whether its root is a type's declaration.
    pub fn is_of_type(&self) -> bool {
        match self {
            Pattern::Instruction(instruction) => instruction.op.is_some_and(Op::is_type),
            Pattern::Equal(Expr::Value(Value::Type(_))) => true,
            Pattern::All(all) => all.iter().any(Pattern::is_of_type),
            Pattern::Either(any) => any.iter().all(Pattern::is_of_type),
            Pattern::Traced(_, inner) => inner.is_of_type(),
            _ => false,
        }
    }

    pub fn binds(&self, slot: Slot) -> bool {
        let within =
            |it: &Operands| it.leading.iter().chain(it.rest.as_deref()).chain(&it.trailing).any(|it| it.binds(slot));
        match self {
            Pattern::Any | Pattern::Equal(_) => false,
            Pattern::Bind(own) | Pattern::BindKnown(own, _) => *own == slot,
            Pattern::Instruction(it) => {
                [&it.opcode, &it.result, &it.ty].iter().any(|it| it.binds(slot)) || within(&it.operands)
            }
            Pattern::OfType(inner) | Pattern::At(_, inner) | Pattern::Traced(_, inner) => inner.binds(slot),
            Pattern::Mask { parameters: operands, .. } | Pattern::List(operands) => within(operands),
            Pattern::All(parts) | Pattern::Either(parts) => parts.iter().any(|it| it.binds(slot)),
        }
    }

    /// Its opcode, if it asks for nothing else.
    pub fn bare_opcode(&self) -> Option<Op> {
        let Pattern::Instruction(it) = self else { return None };
        let asks_nothing = [&it.opcode, &it.result, &it.ty].iter().all(|it| matches!(it, Pattern::Any));
        it.op.filter(|&op| op != Op::ExtInst && asks_nothing && it.operands.is_free())
    }

    pub fn matches_one_way(&self) -> bool {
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
        Some(self.alternatives()?.into_iter().map(|(op, _)| op).collect())
    }
}

impl Condition {
    /// The option that is the whole condition, with the value that it must have.
    pub fn switch(&self) -> Option<(OptionId, bool)> {
        match self {
            Condition::Holds(Expr::Option(option)) => Some((*option, true)),
            Condition::Holds(Expr::Unary(UnaryOp::Not, inner)) if let Expr::Option(option) = **inner => {
                Some((option, false))
            }
            _ => None,
        }
    }

    /// A builtin that must be true of the matched instruction, or have a value there, and that can list where it does.
    pub fn lister(&self) -> Option<Builtin> {
        let (Condition::Holds(Expr::Builtin(builtin, arguments))
        | Condition::Is(Expr::Builtin(builtin, arguments), _)
        | Condition::Let(_, Expr::Builtin(builtin, arguments))) = self
        else {
            return None;
        };
        let is_of_root = matches!(arguments[..], [Expr::Builtin(Builtin::Matched, _)]);
        // To be false is to have a value too.
        let needs_truth = matches!(self, Condition::Holds(_)) || builtin.roles().1 != Role::Bool;
        (is_of_root && needs_truth && builtin.lists_places()).then_some(*builtin)
    }
}

impl Expr {
    /// False if it is sure to be known when the rule runs.
    pub fn may_be_id(&self) -> bool {
        match self {
            Expr::Binary(BinaryOp::And | BinaryOp::Or, operands) => operands[1].may_be_id(),
            Expr::Builtin(builtin, _) => builtin.roles().1 != Role::Bool,
            Expr::Binary(..) | Expr::Unary(..) | Expr::Test(_) | Expr::Option(_) | Expr::AskFact(..) => false,
            _ => true,
        }
    }
}
