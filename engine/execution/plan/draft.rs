//! Collecting the instructions of a right side while it is evaluated.

use std::num::NonZeroU64;

use smallvec::SmallVec;

use super::control::Nesting;
use super::{Directive, Operand, Skip};
use crate::execution::Machine;
use crate::execution::evaluate::Values;
use crate::language::Value;
use crate::semantics::signature::{Classes, Sign, signature};
use crate::semantics::typing::{Conflict, Solver, Type, Unknown};
use crate::spirv::operands::{Expected, string_words};
use crate::spirv::{Class, Kind, Numeric, Op};
use crate::text;

/// How many instructions one match may make.
const MAX_STEPS: usize = 1 << 16;
const MAX_FACTS: usize = 1 << 20;

#[derive(Default)]
pub struct Draft {
    pub(super) steps: Vec<Sketch>,
    pub(super) facts: Vec<(usize, Values)>,
    pub(super) solver: Solver,
    pub(super) nesting: Nesting,
}

/// An instruction whose types are being inferred.
#[derive(Clone)]
pub struct Sketch {
    pub op: Op,
    /// The `fn` that it calls.
    pub helper: Option<usize>,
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

impl Draft {
    pub fn clear(&mut self) {
        self.steps.clear();
        self.facts.clear();
        self.solver.clear();
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn op(&self, step: u32) -> Option<Op> {
        self.steps.get(step as usize).map(|sketch| sketch.op)
    }
}

impl Machine<'_> {
    /// Notes that the types don't agree, as the reason for the `None` that this gives.
    pub(super) fn typed<T, E>(&mut self, outcome: Result<T, E>) -> Option<T> {
        outcome.inspect_err(|_| self.state.skip = Skip::IllTyped).ok()
    }

    pub(in crate::execution) fn add_fact(&mut self, fact: usize, arguments: Values) -> Option<Value> {
        if self.state.draft.facts.len() == MAX_FACTS {
            return self.fail(format!("one match records more facts than the limit of {MAX_FACTS}"));
        }
        self.state.draft.facts.push((fact, arguments));
        Some(Value::Absent)
    }

    pub(in crate::execution) fn add_instruction(&mut self, op: Op, ty: &Value, operands: Values) -> Option<Value> {
        let stated = match ty {
            Value::Absent => None,
            _ => Some(self.typed(self.as_type(ty).ok_or(Conflict))?),
        };
        if let Some(value) = self.plain_declaration(op, stated, &operands) {
            return value;
        }
        let (mut expected, mut arguments) = (Some(Expected::new(op)), SmallVec::new());
        for operand in operands.into_iter().filter(|operand| !matches!(operand, Value::Absent)) {
            self.add_argument(op, operand, &mut expected, &mut arguments)?;
        }
        if expected.is_some_and(|expected| !expected.is_complete()) {
            return self.fail(format!("{op} lacks an operand"));
        }
        if let Some(id) = op.is_type().then(|| self.find_type(op, &arguments)).flatten() {
            return Some(Value::Id(id));
        }
        let solver = &mut self.state.draft.solver;
        let ty = match stated {
            Some(ty) => solver.known(ty),
            None => solver.unknown(),
        };
        let mut sketch = Sketch::new(op, ty, stated.and_then(sign_of), arguments);
        if let Some(signature) = signature(op) {
            let types: SmallVec<[_; 4]> = sketch.arguments.iter().map_while(|argument| argument.ty).collect();
            let applied =
                solver.apply(&signature, ty, &types).ok().filter(|()| types.len() >= signature.operands.len());
            self.typed(applied.ok_or(Conflict))?;
            for (argument, shape) in sketch.arguments.iter_mut().zip(signature.operands) {
                argument.demand = match shape.sign {
                    Sign::OfResult => Demand::OfResult,
                    _ if shape.width == crate::semantics::signature::Size::Shared => Demand::Alike,
                    _ => Demand::Nothing,
                };
            }
            if signature.result.sign == Sign::Unsigned {
                sketch.signed = Some(false);
            }
        }
        self.add_sketch(sketch)
    }

    pub(super) fn add_sketch(&mut self, mut sketch: Sketch) -> Option<Value> {
        let step = self.state.draft.steps.len();
        if step == MAX_STEPS {
            return self.fail(format!("one match makes more instructions than the limit of {MAX_STEPS}"));
        }
        if let Err(why) = self.state.draft.nesting.admit(&mut sketch) {
            return self.fail(why.into());
        }
        self.spend(4 * (sketch.arguments.len() as u64).saturating_sub(8)).then_some(())?;
        self.state.draft.steps.push(sketch);
        self.relate(step, false)?;
        Some(Value::New(step as u32))
    }

    /// Scalar and vector types, and scalar constants, are plain values until they are needed in the module.
    fn plain_declaration(&self, op: Op, stated: Option<Type>, operands: &[Value]) -> Option<Option<Value>> {
        let size = |value| u8::try_from(self.integer(value)?).ok();
        let width = |value| size(value).filter(|width| [8, 16, 32, 64].contains(width));
        let ty = match (op, operands) {
            (Op::ConstantTrue | Op::ConstantFalse, []) => return Some(Some(Value::Bool(op == Op::ConstantTrue))),
            (Op::Constant, [number]) if let Some(Type::Numeric(ty)) = stated => return Some(self.convert(number, ty)),
            (Op::Constant, [number]) => return Some(Some(number.clone())),
            (Op::TypeBool, []) => Numeric::BOOL,
            (Op::TypeInt, [bits, signed]) => Numeric::int(width(bits)?, size(signed)? != 0),
            (Op::TypeFloat, [bits]) => Numeric::float(width(bits).filter(|&width| width > 8)?),
            (Op::TypeVector, [element, lanes]) => {
                let lanes = size(lanes).filter(|lanes| Numeric::LANE_COUNTS[1..].contains(lanes));
                return Some(
                    self.numeric_of(element).zip(lanes).map(|(element, lanes)| Value::Type(element.with_lanes(lanes))),
                );
            }
            _ => return None,
        };
        Some(Some(Value::Type(ty)))
    }

    /// The module's own declaration of a type. A struct may be about to get decorations, so that is decided later.
    fn find_type(&self, op: Op, arguments: &[Argument]) -> Option<u32> {
        let word = |argument: &Argument| match argument.value {
            Value::Int(word) if !argument.kind.is_id() => Some(word as u32),
            ref value => self.id_of(value),
        };
        let words: SmallVec<[u32; 8]> = arguments.iter().map(word).collect::<Option<_>>()?;
        self.cx
            .db
            .find_declaration(op, 0, &words)
            .filter(|_| !matches!(op, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray))
    }

    pub(super) fn id_argument(&mut self, value: Value, kind: Kind) -> Option<Argument> {
        let value = match value {
            Value::Word(_) => Value::Int(value.as_enumerant(kind.spelled_as())?.into()),
            Value::Enumerant(_, number, _) => Value::Int(number.into()),
            Value::Inst(_) => self.by_result(&value),
            value => value,
        };
        let known = if let Value::New(_) = value { None } else { self.type_of(&value) };
        let draft = &mut self.state.draft;
        let mut of_class = |class: Class| {
            let ty = draft.solver.unknown();
            draft.solver.require_class(ty, Classes::from(class)).ok().map(|()| ty)
        };
        let ty = match &value {
            Value::Int(_) => of_class(Class::Int),
            Value::Float(_) => of_class(Class::Float),
            Value::Bool(_) => of_class(Class::Bool),
            // A scalar constant fills as many lanes as are needed.
            Value::Constant(constant) if constant.ty.lanes == 1 => {
                of_class(constant.ty.class).inspect(|ty| draft.solver.prefer(ty.width(), constant.ty.width))
            }
            Value::New(step) => {
                Some(&draft.steps[*step as usize]).filter(|sketch| sketch.op.has_type()).map(|sketch| sketch.ty)
            }
            Value::Constant(_) | Value::Id(_) | Value::Class(_) | Value::Type(_) => {
                known.map(|ty| draft.solver.known(ty))
            }
            _ => return self.typed(Err(Conflict)),
        };
        Some(Argument { value, kind, ty, demand: Demand::Nothing })
    }

    fn add_argument(
        &mut self,
        op: Op,
        value: Value,
        expected: &mut Option<Expected>,
        arguments: &mut SmallVec<[Argument; 3]>,
    ) -> Option<()> {
        // After an enumerant that the grammar doesn't know, words pass through as they are.
        let kind = match expected.as_mut().map(Expected::take) {
            Some(None) => return self.fail(format!("{op} is given too many operands")),
            Some(Some(kind)) => kind,
            None => {
                if value.is_id() {
                    Kind::IdRef
                } else {
                    Kind::LiteralInteger
                }
            }
        };
        let literal = |word: u32| Argument { value: Value::Int(word.into()), kind, ty: None, demand: Demand::Nothing };
        let word = match (kind, &value) {
            _ if kind.is_id() => return self.id_argument(value, kind).map(|argument| arguments.push(argument)),
            (Kind::LiteralContextDependentNumber, _) => {
                arguments.push(Argument { value, ..literal(0) });
                return Some(());
            }
            (Kind::LiteralString, Value::Text(string)) => {
                let mut bytes = Vec::new();
                string.chars().for_each(|character| text::encode(character, &mut bytes));
                self.spend(bytes.len() as u64).then_some(())?;
                arguments.extend(string_words(&bytes).map(literal));
                return Some(());
            }
            (Kind::LiteralFloat, Value::Float(float)) => Some((*float as f32).to_bits()),
            (Kind::LiteralSpecConstantOpInteger, Value::Op(op)) => Some(op.info().number),
            (Kind::LiteralInteger | Kind::LiteralExtInstInteger, _) if let Some(int) = self.integer(&value) => {
                let out_of_range =
                    || format!("the literal operand {int} of {op} is out of range: it must be from 0 to {}", u32::MAX);
                Some(u32::try_from(int).ok().or_else(|| self.fail(out_of_range()))?)
            }
            _ => value.as_enumerant(kind),
        };
        let Some(word) = word else {
            let shown = self.show(&value);
            return self.fail(format!("{op} takes a {kind:?} where it is given {shown}"));
        };
        arguments.push(literal(word));
        expected.take_if(|expected| !expected.follow(kind, word));
        let needed: usize = kind.parts(word).flatten().map(|bit| bit.parameters.len()).sum();
        if kind.is_mask() && needed != value.parameters().len() {
            let shown = self.show(&value);
            return self.fail(format!("the mask {shown} of {op} needs {}", text::counted(needed, "parameter")));
        }
        value
            .parameters()
            .iter()
            .try_for_each(|parameter| self.add_argument(op, parameter.clone(), expected, arguments))
    }
}

pub fn sign_of(ty: Type) -> Option<bool> {
    if let Type::Numeric(Numeric { class: Class::Int, signed, .. }) = ty { Some(signed) } else { None }
}

/// An existing value, type or step as an operand.
pub fn as_operand(value: &Value) -> Option<Operand> {
    Some(match *value {
        Value::Id(id) => Operand::Id(id),
        Value::Class(class) => Operand::Class(class),
        Value::Type(numeric) => Operand::Type(numeric),
        _ => return None,
    })
}
