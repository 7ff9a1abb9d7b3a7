//! What a match would make: a list of typed instructions, checked against the module but not yet in it.
//!
//! Evaluating a right side fills a draft (`sketching`, `control`). Its types are then inferred (`relations`), and it is
//! turned into a [`Plan`] with constants for numbers and bitcasts where signedness differs (`finish`), which must suit
//! the module's version and capabilities (`requirements`).
//!
//! The invariant: the operands and the result of every step have the types that its opcode takes.

pub(super) mod control;
pub(super) mod donors;
pub(super) mod draft;
pub(super) mod emitted;
pub(super) mod finish;
pub(super) mod planner;
pub(super) mod relations;
pub(super) mod requirements;
pub(super) mod sketching;

use std::fmt;
use std::num::NonZeroU64;
use std::rc::Rc;

use smallvec::SmallVec;

use crate::language::{FactId, HelperId, Position};
use crate::semantics::typing::Type;
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::features::{Feature, Missing, Unavailable};
use crate::spirv::{Constant, FunctionId, Id, Inst, Module, Numeric, Op, Version};
use crate::transform::{Reason, Transform};

#[derive(Default)]
pub struct Plan {
    /// Each uses only those before it.
    pub steps: Vec<Step>,
    /// What takes the matched instruction's place. With none, that stays.
    pub result: Option<Operand>,
    pub facts: Vec<(FactId, Vec<Operand>)>,
    pub emitted: Option<Box<emitted::Emitted>>,
    /// What the module must declare first.
    pub missing: Missing,
}

#[derive(Clone)]
pub struct Step {
    pub op: Op,
    pub ty: Option<Type>,
    pub operands: SmallVec<[Operand; 3]>,
    pub flags: DecorationFlags,
    pub directive: Option<Directive>,
    /// What a step within a `once` is known by, in every plan that has it.
    pub once: Option<NonZeroU64>,
}

/// A step that steers the others. Its opcode is `OpPhi` if it gives a value, and else `OpNop`.
#[derive(Clone, Copy, PartialEq)]
pub enum Directive {
    /// The steps up to the matching `Leave` go beside this instruction.
    Enter(Position, Inst),
    Leave,
    /// Takes the condition. `Else` and `Join` each take the value of the arm that they end, if there is one.
    If,
    Else,
    Join,
    /// Takes the first value that it carries, if any, and `Repeat` takes the next.
    Loop,
    Repeat,
    /// Ends an arm. For a loop of the module: its merge instruction, and which operand of that is the target.
    Break(Option<(Inst, u8)>),
    /// Gives the label of the block at hand.
    Here,
    /// Gives a copy of the function of a donor, which is known by its source.
    Borrow(usize),
    /// Each takes the new values. `Set` has the index of a word.
    Replace(Inst),
    Set(Inst, u16),
    Arguments(Inst),
    Transform(&'static Transform, Inst),
    /// Takes a new type for this one, and then perhaps for each of its members the index that it had.
    Retype(Inst),
    Region(Span),
    Outline(Span),
    /// With the merge of a loop, and how many iterations are copied.
    Peel(Inst, u32),
    /// Moves an instruction to where new code would go.
    Hoist(Inst),

    Raise(Version),
    Renumber,
}

/// The code from one instruction up to another, or else up to the matched one.
#[derive(Clone, Copy, PartialEq)]
pub struct Span {
    pub first: Inst,
    pub end: Option<Inst>,
}

/// Stands among the indices of a struct's members for one that is new.
pub const NEW_MEMBER: u32 = u32::MAX;

/// One word of an instruction.
#[derive(Clone)]
pub enum Operand {
    Id(Id),
    Class(u32),
    Step(u32),
    Constant(Constant),
    Type(Numeric),
    Helper(Rc<Instance>),
    Literal(u32),
}

#[derive(Clone)]
pub struct Typed {
    pub operand: Operand,
    /// Only a value has one.
    pub ty: Option<Type>,
}

impl Typed {
    fn literal(word: u32) -> Typed {
        Typed { operand: Operand::Literal(word), ty: None }
    }
}

/// A `fn` at one list of types.
pub struct Instance {
    /// `None` for a donor's function.
    pub helper: Option<HelperId>,
    /// The `fn`'s name, with the types.
    pub name: String,
    pub parameters: Vec<(String, Type)>,
    pub result: Type,
    /// A step for each parameter, the instructions, and an `OpReturnValue`.
    pub body: Plan,
    /// For a function that is copied from a used module instead.
    pub linked: Option<Donated>,
}

pub struct Donated {
    pub source: usize,
    pub module: Module,
    pub function: FunctionId,
}

impl Step {
    pub fn new(op: Op, ty: Option<Type>, operands: SmallVec<[Operand; 3]>, flags: DecorationFlags) -> Step {
        Step { op, ty, operands, flags, directive: None, once: None }
    }

    /// The inherited flags that suit this instruction. Integers on the way to a relaxed result may need all their bits.
    pub fn kept_flags(&self, is_result: bool) -> DecorationFlags {
        if self.flags.is_empty() {
            return self.flags;
        }
        let numeric = self.ty.and_then(Type::numeric);
        let on_floats = self.op.computes_with_floats();
        let mut suits = DecorationFlags::empty();
        suits.set(DecorationFlags::PRECISE, on_floats);
        suits.set(DecorationFlags::NON_UNIFORM, is_result || numeric.is_none());
        suits.set(
            DecorationFlags::RELAXED,
            is_result || on_floats && numeric == numeric.map(|ty| Numeric::float(32).with_lanes(ty.lanes)),
        );
        self.flags & suits
    }
}

impl Operand {
    pub fn id(&self) -> Option<Id> {
        if let Operand::Id(id) = *self { Some(id) } else { None }
    }
}

impl From<Type> for Operand {
    fn from(ty: Type) -> Operand {
        match ty {
            Type::Numeric(numeric) => Operand::Type(numeric),
            Type::Declared(ty) => Operand::Id(ty.id()),
            Type::Planned(step) => Operand::Step(step),
        }
    }
}

impl Plan {
    /// Only a `rule` may add a capability or an extension.
    pub fn needing_nothing(self) -> Result<Plan, Skip> {
        self.missing.first().copied().map_or(Ok(self), |feature| Err(Skip::Needs(feature)))
    }

    pub fn directives(&self) -> impl Iterator<Item = Directive> {
        self.steps.iter().filter_map(|step| step.directive)
    }

    /// A measure of the memory that it takes, in instructions of a usual length.
    pub fn size(&self) -> usize {
        self.steps.iter().map(|step| 1 + step.operands.len() / 8).sum::<usize>()
            + self.facts.len()
            + self.emitted.as_ref().map_or(0, |it| it.records.len())
    }

    /// The code that it moves, and whether that goes into a function of its own.
    pub fn region(&self) -> Option<(Span, bool)> {
        self.directives().find_map(|directive| match directive {
            Directive::Region(span) => Some((span, false)),
            Directive::Outline(span) => Some((span, true)),
            _ => None,
        })
    }

    pub fn adds_blocks(&self) -> bool {
        self.directives().any(|it| matches!(it, Directive::If | Directive::Loop))
    }

    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.steps.iter().flat_map(|step| &step.operands).chain(&self.result)
    }
}

/// Why a match was left as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    #[default]
    NoValue,
    IllTyped,
    Needs(Feature),
    Unsupported(Op, Unavailable),
    Unavailable,
    Misplaced(Op),
    NewType,
    Illegal(Reason),
    NoLoop,
    Version(Version),
    StrandsHandle,

    Overtaken,
    /// It was carried out, but in the last round.
    Unsettled,
}

impl fmt::Display for Skip {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Skip::NoValue => write!(formatter, "an expression on the right side has no value"),
            Skip::IllTyped => write!(formatter, "the right side doesn't suit the matched types"),
            Skip::Needs(feature) => write!(formatter, "the module lacks the {feature}"),
            Skip::Unsupported(op, why) => match why {
                Unavailable::Dialect => write!(formatter, "this kind of module can't have the {op}"),
                Unavailable::Version(first) => write!(formatter, "the {op} needs SPIR-V {first} or later"),
                Unavailable::Dropped(last) => write!(formatter, "the {op} needs SPIR-V {last} or earlier"),
                Unavailable::Types => write!(formatter, "this module can't have the {op} on such types"),
            },
            Skip::Unavailable => write!(formatter, "the right side uses a value that isn't available there"),
            Skip::NewType => write!(formatter, "the right side needs a pointer or aggregate type that isn't declared"),
            Skip::Illegal(Reason(why)) => formatter.write_str(why),
            Skip::NoLoop => write!(formatter, "no loop can be left from there"),
            Skip::Version(version) => write!(formatter, "the target environment doesn't take SPIR-V {version}"),
            Skip::StrandsHandle => write!(
                formatter,
                "the block can't be cut there, since an image or another handle would be parted from its user"
            ),

            Skip::Overtaken => write!(formatter, "another match of the rule has changed what this one rests on"),
            Skip::Unsettled => write!(formatter, "it still fires in the last round"),
            Skip::Misplaced(op) => write!(formatter, "the {op} can't stand there"),
        }
    }
}
