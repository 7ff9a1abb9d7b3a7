//! Flat code for rules: a register machine with goal-directed evaluation.
//!
//! Every instruction either succeeds, and the next one runs, or fails to its `on_failure`. A *generator*, such as the
//! loop over a list's items, is an instruction that later ones fail back to for its next result. This is Proebsting's
//! translation of Icon. The invariant: which generator a failure resumes is known when the rule is compiled, so
//! backtracking needs no stack. The one exception is the end of an `|`, which keeps that address in a cursor.

use serde::{Deserialize, Serialize};

use super::builtins::Builtin;
use super::lazy::{Links, Relocate};
use super::records::RecordType;
use super::source::Span;
use super::syntax::{BinaryOp, UnaryOp};
use super::value::Value;
use super::{DefId, FactId, HelperId, OptionId, Position};
use crate::spirv::{Kind, Op};

/// Holds a value. A rule's variables come first.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Register(pub u32);

/// Holds the state of a generator, or a list that is being built.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cursor(pub u32);

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Input {
    Register(Register),
    Constant(u32),
}

/// It starts with what matches: a rule's pattern and preconditions, or a `fn`'s types.
#[derive(Default, Serialize, Deserialize)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    pub constants: Vec<Value>,
    pub registers: u32,
    pub cursors: u32,
    /// Where the right side or the body starts.
    pub action: Address,
}

#[derive(Serialize, Deserialize)]
pub struct Instruction {
    pub operation: Operation,
    pub on_failure: Address,
}

#[derive(Serialize, Deserialize)]
pub enum Operation {
    /// Always fails, which makes it the jump.
    Fail,
    /// Reports a match, and then fails in order to find the next.
    Yield,
    Return(Input),
    /// Ends with no value, or with no further match.
    Stop,
    /// Keeps its `on_failure` in the cursor, and succeeds.
    SetResume(Cursor),
    Resume(Cursor),
    /// Notes that a condition had no value, and fails.
    Undecided,
    /// Notes that a match has reached a part of its rule, after `progress` others.
    Trace {
        span: Box<Span>,
        subject: Option<Input>,
        progress: u32,
    },

    Move {
        to: Register,
        from: Input,
    },
    Option {
        to: Register,
        option: OptionId,
    },
    Unary {
        op: UnaryOp,
        to: Register,
        from: Input,
    },
    Binary {
        op: BinaryOp,
        to: Output,
        left: Input,
        right: Input,
    },
    /// Fails if `from` is this boolean, which then is the result of an `&&` or an `||`.
    ShortCircuit {
        decisive: bool,
        to: Register,
        from: Input,
    },
    /// Takes an item and the two ends of a range, which is not built.
    InRange {
        to: Output,
        inputs: Box<[Input; 3]>,
    },
    Index {
        to: Register,
        whole: Input,
        index: Input,
    },
    Slice {
        to: Register,
        inputs: Box<[Input; 3]>,
    },
    Builtin {
        builtin: Builtin,
        to: Output,
        arguments: Box<[Input]>,
    },
    StartList(Cursor),
    Append {
        list: Cursor,
        from: Input,
        spreads: bool,
    },
    /// Makes something of the list that has been built.
    Gather {
        list: Cursor,
        to: Register,
        into: Box<Aggregate>,
    },
    /// Calls a recursive `def` with the list that has been built.
    Call {
        function: DefId,
        arguments: Cursor,
        to: Register,
    },

    /// Fails unless it is true in every lane.
    Require(Input),
    Same(Input, Input),
    /// `%name`, which no literal matches.
    Bind {
        to: Register,
        from: Input,
    },
    /// `$name`, with the signedness that its instruction reads it in.
    BindKnown {
        to: Register,
        from: Input,
        reads_signed: Option<bool>,
    },
    TypeOf {
        to: Register,
        from: Input,
    },
    /// The parameters of a mask that has these bits, and no others if `exact`.
    MaskParameters {
        to: Register,
        from: Input,
        bits: u32,
        exact: bool,
    },
    UnpackList {
        from: Input,
        layout: Box<Layout>,
    },
    /// What the search started at, as a name for it would stand for.
    Root(Register),
    /// Fails unless the value is one of these opcodes.
    IsOneOf(Register, Box<[Op]>),

    /// Finds the instructions that compute a value, or takes the root.
    OpenForms {
        cursor: Cursor,
        subject: Option<Input>,
        op: Option<Op>,
        reads_operands: bool,
    },
    /// A generator. An instruction that `is_matched` counts as part of what the rule replaces.
    NextForm {
        cursor: Cursor,
        op: Option<Op>,
        opcode: Option<Register>,
        result: Option<Register>,
        needs_result: bool,
        is_matched: bool,
    },
    /// If it `may_commute`, a [`Operation::Commute`] follows, which it skips.
    UnpackOperands {
        cursor: Cursor,
        layout: Box<Layout>,
        may_commute: bool,
    },
    /// A generator of one more result: the operands in the other order.
    Commute {
        cursor: Cursor,
        layout: Box<Layout>,
    },
    /// Tells the prover that an operand has matched its pattern.
    Observe(Cursor),
    OpenList {
        cursor: Cursor,
        list: Input,
    },
    NextItem {
        cursor: Cursor,
        to: Register,
    },
    /// Finds the module's instructions that a pattern may match.
    OpenModule {
        cursor: Cursor,
        search: Box<Search>,
    },
    NextInstruction {
        cursor: Cursor,
        to: Register,
    },
    /// For `choose`. With no list, the items are the instructions that the cursor has found.
    OpenChoice {
        cursor: Cursor,
        list: Option<Input>,
    },
    NextChoice {
        cursor: Cursor,
        to: Register,
    },

    Control(Box<Control>),
}

#[derive(Serialize, Deserialize)]
pub enum Aggregate {
    List,
    Mask(Kind, u32),
    Message,
    Instruction {
        op: Input,
        ty: Input,
    },
    CallHelper(HelperId),
    /// A list of the index and the arguments, for a builtin to call.
    Question(DefId),
    Emit(RecordType),
    AskFact(FactId),
    RecordFact(FactId),
    /// The records of a fact that start with the values, with whether each further parameter is an id.
    Records(FactId, Vec<bool>),
}

/// The forms that say where the code of a right side goes, and when it runs.
#[derive(Serialize, Deserialize)]
pub enum Control {
    /// An `if`. It fails to the `else` unless the test is true, or is a value of the shader. Then both arms run, and
    /// the cursor remembers that.
    Branch {
        cursor: Cursor,
        test: Input,
    },
    /// Fails past the `else`, unless both arms run.
    EndThen {
        cursor: Cursor,
        value: Register,
    },
    EndElse {
        cursor: Cursor,
        value: Register,
    },
    /// Makes the cursor say that one arm runs, before a test that may have no value.
    StartBranch(Cursor),
    Enter {
        position: Position,
        at: Input,
    },
    Leave {
        value: Register,
    },
    OpenLoop {
        first: Input,
        carried: Option<Register>,
    },
    CloseLoop {
        value: Register,
    },
    OpenOnce {
        span: Span,
        mentioned: Vec<Register>,
    },
    CloseOnce,
    Break {
        continues: bool,
        to: Register,
    },
}

/// What becomes of the value of an operation.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Output {
    Register(Register),
    /// The operation fails unless it is true.
    Required,
}

/// Where a sequence of values goes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Layout {
    /// For each leading and then each trailing value, its register if anything looks at it.
    pub places: Box<[Option<Register>]>,
    pub leading: u32,
    /// The last leading values may be missing; these stand in for them.
    pub defaults: Vec<Value>,
    pub rest: Rest,
}

impl Layout {
    /// How many values from the start decide whether a sequence suits it, and what the registers get.
    pub fn deciding(&self) -> usize {
        match self.rest {
            Rest::Forbidden => self.places.len() + 1,
            Rest::Ignored if self.places.len() == self.leading as usize => self.places.len(),
            Rest::Ignored | Rest::Listed(_) => usize::MAX,
        }
    }
}

/// What becomes of the values between the leading and the trailing ones.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rest {
    Forbidden,
    Ignored,
    Listed(Register),
}

#[derive(Serialize, Deserialize)]
pub enum Search {
    Everything,
    Among(Vec<Wanted>),
}

#[derive(Serialize, Deserialize)]
pub struct Wanted {
    pub op: Op,
    pub known: Vec<KnownOperand>,
}

/// How many operands, from the first, a search goes by.
pub const KNOWN_OPERANDS: usize = 3;

/// An operand of one word that must equal a value.
#[derive(Serialize, Deserialize)]
pub struct KnownOperand {
    pub index: u8,
    pub value: Input,
}

impl Operation {
    pub fn output(&mut self) -> Option<&mut Output> {
        if let Operation::Binary { to, .. } | Operation::InRange { to, .. } | Operation::Builtin { to, .. } = self {
            Some(to)
        } else {
            None
        }
    }
}

impl Relocate for Code {
    fn relocate(&mut self, links: &Links) {
        for instruction in &mut self.instructions {
            let (index, table) = match &mut instruction.operation {
                Operation::Option { option, .. } => (&mut option.0, &links.options),
                Operation::Call { function, .. } => (&mut function.0, &links.functions),
                Operation::Gather { into, .. } => match &mut **into {
                    Aggregate::CallHelper(helper) => (&mut helper.0, &links.helpers),
                    Aggregate::AskFact(fact) | Aggregate::RecordFact(fact) | Aggregate::Records(fact, _) => {
                        (&mut fact.0, &links.facts)
                    }
                    Aggregate::Question(function) => (&mut function.0, &links.functions),
                    Aggregate::List
                    | Aggregate::Mask(..)
                    | Aggregate::Message
                    | Aggregate::Instruction { .. }
                    | Aggregate::Emit(_) => {
                        continue;
                    }
                },
                Operation::Control(control) => match &mut **control {
                    Control::OpenOnce { span, .. } => (&mut span.file, &links.sources),
                    _ => continue,
                },
                _ => continue,
            };
            *index = table[*index];
        }
    }
}
