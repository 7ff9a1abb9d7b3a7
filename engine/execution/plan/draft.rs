//! A right side while it is evaluated: instructions whose types are still being inferred.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroU64;

use smallvec::SmallVec;

use super::emitted::{Counters, Emitted};
use super::{Directive, Skip};
use crate::language::{FactId, HelperId, Value};
use crate::semantics::typing::{Solver, Type, Unknown};
use crate::spirv::{Class, Inst, Kind, Numeric, Op};

#[derive(Default)]
pub struct Draft {
    pub steps: Vec<Sketch>,
    pub facts: Vec<(FactId, Vec<Value>)>,
    pub emitted: Option<Box<Emitted>>,
    /// What the accepted plans of the run have taken.
    pub counters: Counters,
    pub solver: Solver,
    pub nesting: Nesting,
    /// Why the latest expression had no value.
    pub skip: Skip,
    /// The decorations that the search has found, and the instructions that its message has named.
    pub evidence: Vec<Inst>,
}

/// How much a draft had before a right side.
#[derive(Clone, Copy)]
pub struct Height {
    steps: usize,
    facts: usize,
}

impl Draft {
    #[inline]
    pub fn clear(&mut self) {
        self.truncate(Height { steps: 0, facts: 0 });
        self.solver.clear();
        self.evidence.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.facts.is_empty()
    }

    /// Starts a right side. What the preconditions have drafted stays.
    pub fn begin(&mut self) -> Height {
        (self.skip, self.nesting, self.emitted) = Default::default();
        Height { steps: self.steps.len(), facts: self.facts.len() }
    }

    #[inline]
    pub fn truncate(&mut self, height: Height) {
        self.steps.truncate(height.steps);
        self.facts.truncate(height.facts);
    }

    pub fn op(&self, step: u32) -> Option<Op> {
        self.steps.get(step as usize).map(|sketch| sketch.op)
    }
}

/// An instruction whose types are being inferred.
#[derive(Clone)]
pub struct Sketch {
    pub op: Op,
    /// The `fn` that it calls.
    pub helper: Option<HelperId>,
    pub ty: Unknown,
    /// The result's signedness, where there is no choice.
    pub signed: Option<bool>,
    pub arguments: SmallVec<[Argument; 3]>,
    /// What its types must be beyond its signature has been told to the solver.
    pub is_related: bool,
    pub directive: Option<Directive>,
    pub once: Option<NonZeroU64>,
}

impl Sketch {
    pub fn new(op: Op, ty: Unknown, signed: Option<bool>, arguments: SmallVec<[Argument; 3]>) -> Sketch {
        Sketch { op, helper: None, ty, signed, arguments, is_related: false, directive: None, once: None }
    }
}

#[derive(Clone)]
pub struct Argument {
    /// `Int` for any literal word.
    pub value: Value,
    pub kind: Kind,
    /// For a value, as opposed to a literal, a type or a label.
    pub ty: Option<Unknown>,
    pub demand: Demand,
}

/// What an instruction asks of an operand's signedness.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    Nothing,
    /// Nothing, but a number looks best with that of its neighbours.
    Alike,
    OfResult,
    Is(bool),
}

pub fn sign_of(ty: Type) -> Option<bool> {
    if let Type::Numeric(Numeric { class: Class::Int, signed, .. }) = ty { Some(signed) } else { None }
}

/// The forms around the step that is being drafted.
#[derive(Default)]
pub struct Nesting {
    pub open: Vec<OpenForm>,
    /// The arm at hand has ended in a `break` or a terminator.
    has_left: bool,
    /// For each open `once`: a digest of which it is, and of its steps so far.
    pub onces: Vec<DefaultHasher>,
}

pub struct OpenForm {
    pub directive: Directive,
    /// The step that opened it, or its second arm.
    pub step: usize,
    /// What the first arm has given, or what a loop carries.
    pub value: Value,
}

impl Nesting {
    /// What the next step of the innermost `once` is known by, in every plan that has it.
    pub fn next_key(&mut self, op: Op) -> Option<NonZeroU64> {
        let digest = self.onces.last_mut()?;
        op.hash(digest);
        NonZeroU64::new(digest.finish())
    }

    /// Notes a step, or says why it can't stand here.
    pub fn admit(&mut self, sketch: &mut Sketch) -> Result<(), &'static str> {
        let op = sketch.op;
        // Whether these are steps depends on what the module has declared by now.
        if op.is_shared() && !op.is_aggregate() {
            return Ok(());
        }
        sketch.once = self.next_key(op);
        let (is_in_arm, runs_always) = (
            self.open.last().is_some_and(|it| it.directive == Directive::If),
            self.open.iter().all(|it| matches!(it.directive, Directive::Enter(..))),
        );
        match sketch.directive {
            Some(Directive::Else | Directive::Join) => self.has_left = false,
            _ if self.has_left && op.section().is_none() && sketch.directive != Some(Directive::Here) => {
                return Err("code follows the `break` or the terminator that ends an arm");
            }
            Some(Directive::Enter(..)) if !runs_always => {
                return Err("`before` and `after` can't stand within a branch or a `loop`");
            }
            Some(Directive::Break(_)) if !is_in_arm => return Err("`break` must end an arm of an `if` on a value"),
            Some(Directive::Break(_)) => self.has_left = true,
            _ => self.has_left |= op.is_terminator() && is_in_arm,
        }
        Ok(())
    }
}
