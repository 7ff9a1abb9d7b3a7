//! Collecting the instructions of a right side while it is evaluated.

use smallvec::SmallVec;

use super::Operand;
use super::draft::{Argument, Demand, Draft, Sketch, sign_of};
use super::emitted::Emitted;
use super::planner::Planner;
use crate::execution::budget::Budget;
use crate::execution::records::Record;
use crate::execution::{operators, show};
use crate::language::program::TypeConstraint;
use crate::language::records::RecordType;
use crate::language::{FactId, HelperId, Value};
use crate::semantics::signature::{Classes, Sign, signature};
use crate::semantics::typing::{Conflict, Type};
use crate::spirv::operands::{Expected, string_words};
use crate::spirv::{Class, Id, Kind, Numeric, Op};
use crate::text;

/// How many instructions one match may make.
const MAX_STEPS: usize = 1 << 16;
const MAX_FACTS: usize = 1 << 20;

pub fn add_fact(planner: &mut Planner, fact: FactId, arguments: Vec<Value>) -> Option<Value> {
    if planner.draft.facts.len() == MAX_FACTS {
        return planner.budget.exceed(format!("one match records more facts than the limit of {MAX_FACTS}"));
    }
    planner.draft.facts.push((fact, arguments));
    Some(Value::Absent)
}

/// What the plan at hand gives beside instructions. The body of a `fn` is planned once for many matches, so has none.
pub fn emitted<'a>(draft: &'a mut Draft, budget: &mut Budget, depth: u32) -> Option<&'a mut Emitted> {
    if depth > 0 {
        return budget.fail("a `fn` can't emit a record or take a number; pass it what it needs".into());
    }
    Some(draft.emitted.get_or_insert_default())
}

pub fn add_record(planner: &mut Planner, ty: &RecordType, values: &[Value]) -> Option<Value> {
    let record = Record::new(&planner.cx, ty, values).map_err(|why| planner.budget.fail::<()>(why)).ok()?;
    let key = planner.draft.nesting.next_key(Op::Nop);
    planner.budget.spend(values.iter().map(|it| 4 + it.as_list().map_or(0, <[_]>::len) as u64).sum())?;
    emitted(planner.draft, planner.budget, planner.depth)?.records.push((key, record));
    Some(Value::Absent)
}

pub fn sketch_instruction(planner: &mut Planner, op: Op, ty: &Value, operands: &mut Vec<Value>) -> Option<Value> {
    let stated = match ty {
        Value::Absent => None,
        _ => Some(planner.typed(planner.as_type(ty).ok_or(Conflict))?),
    };
    if let Some(value) = plain_declaration(planner, op, stated, operands) {
        return value;
    }
    let (mut expected, mut arguments) = (Some(Expected::new(op)), SmallVec::new());
    for operand in operands.drain(..).filter(|operand| !matches!(operand, Value::Absent)) {
        add_argument(planner, op, operand, &mut expected, &mut arguments)?;
    }
    if expected.is_some_and(|expected| !expected.is_complete()) {
        return planner.budget.fail(format!("{op} lacks an operand"));
    }
    if let Some(id) = op.is_type().then(|| find_type(planner, op, &arguments)).flatten() {
        return Some(Value::Id(id));
    }
    let solver = &mut planner.draft.solver;
    let ty = match stated {
        Some(ty) => solver.known(ty),
        None => solver.unknown(),
    };
    let mut sketch = Sketch::new(op, ty, stated.and_then(sign_of), arguments);
    if let Some(signature) = signature(op) {
        let types: SmallVec<[_; 4]> = sketch.arguments.iter().map_while(|argument| argument.ty).collect();
        let applied = solver.apply(&signature, ty, &types).ok().filter(|()| types.len() >= signature.operands.len());
        planner.typed(applied.ok_or(Conflict))?;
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
    add_sketch(planner, sketch)
}

pub fn add_sketch(planner: &mut Planner, mut sketch: Sketch) -> Option<Value> {
    let step = planner.draft.steps.len();
    if step == MAX_STEPS {
        return planner.budget.exceed(format!("one match makes more instructions than the limit of {MAX_STEPS}"));
    }
    if let Err(why) = planner.draft.nesting.admit(&mut sketch) {
        return planner.budget.fail(why.into());
    }
    planner.budget.spend(4 * (sketch.arguments.len() as u64).saturating_sub(8))?;
    planner.draft.steps.push(sketch);
    Some(Value::New(step as u32))
}

/// Scalar and vector types, and scalar constants, are plain values until they are needed in the module.
fn plain_declaration(planner: &Planner, op: Op, stated: Option<Type>, operands: &[Value]) -> Option<Option<Value>> {
    let size = |value| u8::try_from(planner.cx.integer(value)?).ok();
    let width = |value| size(value).filter(|width| [8, 16, 32, 64].contains(width));
    let ty = match (op, operands) {
        (Op::ConstantTrue | Op::ConstantFalse, []) => return Some(Some(Value::Bool(op == Op::ConstantTrue))),
        (Op::Constant, [number]) if let Some(Type::Numeric(ty)) = stated => {
            return Some(operators::convert(&planner.cx, number, ty));
        }
        (Op::Constant, [number]) => return Some(Some(number.clone())),
        (Op::TypeBool, []) => Numeric::BOOL,
        (Op::TypeInt, [bits, signed]) => Numeric::int(width(bits)?, size(signed)? != 0),
        (Op::TypeFloat, [bits]) => Numeric::float(width(bits).filter(|&width| width > 8)?),
        (Op::TypeVector, [element, lanes]) => {
            let lanes = size(lanes).filter(|lanes| Numeric::LANE_COUNTS[1..].contains(lanes));
            return Some(
                planner.numeric_of(element).zip(lanes).map(|(element, lanes)| Value::Type(element.with_lanes(lanes))),
            );
        }
        _ => return None,
    };
    Some(Some(Value::Type(ty)))
}

/// The module's own declaration of a type. A struct may be about to get decorations, so that is decided later.
fn find_type(planner: &Planner, op: Op, arguments: &[Argument]) -> Option<Id> {
    let word = |argument: &Argument| match argument.value {
        Value::Int(word) if !argument.kind.is_id() => Some(word as u32),
        ref value => planner.cx.id_of(value).map(Id::word),
    };
    let words: SmallVec<[u32; 8]> = arguments.iter().map(word).collect::<Option<_>>()?;
    planner.cx.db.find_declaration(op, None, &words).filter(|_| !op.is_aggregate())
}

pub fn id_argument(planner: &mut Planner, value: Value, kind: Kind) -> Option<Argument> {
    let value = match value {
        Value::Word(_) => Value::Int(value.as_enumerant(kind.spelled_as())?.into()),
        Value::Enumerant(_, number, _) => Value::Int(number.into()),
        Value::Inst(_) => planner.cx.by_result(&value),
        value => value,
    };
    let known = if let Value::New(_) = value { None } else { planner.type_of(&value) };
    let draft = &mut planner.draft;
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
        Value::Constant(_) | Value::Id(_) | Value::Class(_) | Value::Type(_) => known.map(|ty| draft.solver.known(ty)),
        _ => return planner.typed(Err(Conflict)),
    };
    Some(Argument { value, kind, ty, demand: Demand::Nothing })
}

fn add_argument(
    planner: &mut Planner,
    op: Op,
    value: Value,
    expected: &mut Option<Expected>,
    arguments: &mut SmallVec<[Argument; 3]>,
) -> Option<()> {
    // After an enumerant that the grammar doesn't know, words pass through as they are.
    let kind = match expected.as_mut().map(Expected::take) {
        Some(None) => return planner.budget.fail(format!("{op} is given too many operands")),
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
        _ if kind.is_id() => return id_argument(planner, value, kind).map(|argument| arguments.push(argument)),
        (Kind::LiteralContextDependentNumber, _) => {
            arguments.push(Argument { value, ..literal(0) });
            return Some(());
        }
        (Kind::LiteralString, Value::Text(string)) => {
            let mut bytes = Vec::new();
            string.chars().for_each(|character| text::encode(character, &mut bytes));
            planner.budget.spend(bytes.len() as u64)?;
            arguments.extend(string_words(&bytes).map(literal));
            return Some(());
        }
        (Kind::LiteralFloat, Value::Float(float)) => Some((*float as f32).to_bits()),
        (Kind::LiteralSpecConstantOpInteger, Value::Op(op)) => Some(op.info().number),
        (Kind::LiteralInteger | Kind::LiteralExtInstInteger, _) if let Some(int) = planner.cx.integer(&value) => {
            let out_of_range =
                || format!("the literal operand {int} of {op} is out of range: it must be from 0 to {}", u32::MAX);
            Some(u32::try_from(int).ok().or_else(|| planner.budget.fail(out_of_range()))?)
        }
        _ => value.as_enumerant(kind),
    };
    let Some(word) = word else {
        let shown = show::show(&planner.cx, &value, &mut Vec::new());
        return planner.budget.fail(format!("{op} takes a {kind:?} where it is given {shown}"));
    };
    arguments.push(literal(word));
    expected.take_if(|expected| !expected.follow(kind, word));
    let needed: usize = kind.parts(word).flatten().map(|bit| bit.parameters.len()).sum();
    if kind.is_mask() && needed != value.parameters().len() {
        let shown = show::show(&planner.cx, &value, &mut Vec::new());
        return planner.budget.fail(format!("the mask {shown} of {op} needs {}", text::counted(needed, "parameter")));
    }
    value
        .parameters()
        .iter()
        .try_for_each(|parameter| add_argument(planner, op, parameter.clone(), expected, arguments))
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

pub fn sketch_call(planner: &mut Planner, index: HelperId, values: &mut Vec<Value>) -> Option<Value> {
    let helper = &planner.cx.program.helpers[index];
    let arguments = values.drain(..).map(|value| id_argument(planner, value, Kind::IdRef)).collect::<Option<_>>()?;
    let ty = planner.draft.solver.unknown();
    let mut sketch = Sketch { helper: Some(index), ..Sketch::new(Op::FunctionCall, ty, None, arguments) };
    let types: Option<SmallVec<[_; 4]>> =
        sketch.arguments.iter().map(|argument| argument.ty).chain([Some(ty)]).collect();
    let types = planner.typed(types.ok_or(Conflict))?;
    let constraints =
        || helper.parameters.iter().map(|parameter| parameter.constraint).chain([helper.result_constraint]);
    for (constraint, &own) in constraints().zip(&types) {
        let solver = &mut planner.draft.solver;
        let tied = match constraint {
            TypeConstraint::Fixed(numeric) => solver.assign(own, Type::Numeric(numeric)),
            TypeConstraint::Variable(..) => {
                solver.unify(own, types[constraints().position(|other| other == constraint)?])
            }
            TypeConstraint::Free => Ok(()),
        };
        planner.typed(tied)?;
    }
    for (argument, constraint) in sketch.arguments.iter_mut().zip(constraints()) {
        if constraint == helper.result_constraint && constraint != TypeConstraint::Free {
            argument.demand = Demand::OfResult;
        }
    }
    if let TypeConstraint::Fixed(numeric) = helper.result_constraint {
        sketch.signed = Some(numeric.signed);
    }
    add_sketch(planner, sketch)
}
