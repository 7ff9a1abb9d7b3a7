//! The typing rules that a signature can't state, because they follow the structure of types.

use smallvec::SmallVec;

use super::draft::{Demand, sign_of};
use super::planner::Planner;
use super::{Skip, sketching};
use crate::language::program::TypeConstraint;
use crate::language::{HelperId, Value};
use crate::semantics::signature::Classes;
use crate::semantics::typing::{Conflict, Type, Unknown};
use crate::spirv::{Kind, Numeric, Op, TypeId};

/// Why a relation was not established.
pub enum Open {
    /// It needs a type that isn't known yet.
    Waiting,
    Conflict,
    /// The body of a `fn` can't be made.
    Skipped(Skip),
}

impl From<Conflict> for Open {
    fn from(_: Conflict) -> Open {
        Open::Conflict
    }
}

pub type Related<T = ()> = Result<T, Open>;

fn require(holds: bool) -> Related {
    if holds { Ok(()) } else { Err(Open::Conflict) }
}

/// Drafts an instruction, with what is known of its types so far.
pub fn add_instruction(planner: &mut Planner, op: Op, ty: &Value, operands: &mut Vec<Value>) -> Option<Value> {
    sketching::sketch_instruction(planner, op, ty, operands).and_then(|value| related(planner, value))
}

/// The same for a call of a `fn`.
pub fn add_call(planner: &mut Planner, helper: HelperId, arguments: &mut Vec<Value>) -> Option<Value> {
    sketching::sketch_call(planner, helper, arguments).and_then(|value| related(planner, value))
}

fn related(planner: &mut Planner, value: Value) -> Option<Value> {
    if let Value::New(step) = value {
        relate(planner, step as usize, false)?;
    }
    Some(value)
}

/// Relates a step's types if it can. With `force` it must, and takes defaults where it has a choice.
pub fn relate(planner: &mut Planner, step: usize, force: bool) -> Option<()> {
    if planner.draft.steps[step].is_related {
        return Some(());
    }
    match relation(planner, step, force) {
        Ok(()) => planner.draft.steps[step].is_related = true,
        Err(Open::Waiting) if !force => {}
        Err(Open::Skipped(skip)) => {
            planner.draft.skip = skip;
            return None;
        }
        Err(_) => return planner.typed(Err(Conflict)),
    }
    Some(())
}

/// Settles the types of the steps up to `last`, as far as what is known so far decides them.
pub fn infer_through(planner: &mut Planner, last: u32) -> Option<()> {
    // Types flow outwards from operands and inwards from the result, so each direction gets a pass.
    (0..=last as usize).rev().try_for_each(|step| relate(planner, step, false))?;
    (0..=last as usize).try_for_each(|step| relate(planner, step, true))
}

/// The storage class and the pointee. `None` for an untyped pointer, or no pointer.
fn pointer(planner: &Planner, ty: Type) -> Option<(u32, Type)> {
    let (Op::TypePointer, operands) = planner.declaration(ty)? else { return None };
    let class =
        operands[0].as_enumerant(Kind::StorageClass).or_else(|| planner.cx.integer(&operands[0])?.try_into().ok())?;
    Some((class, planner.as_type(&operands[1])?))
}

/// The type of a column, and the number of columns.
fn matrix(planner: &Planner, ty: Type) -> Related<(Numeric, u8)> {
    let Some((Op::TypeMatrix, operands)) = planner.declaration(ty) else { return Err(Open::Conflict) };
    planner
        .numeric_of(&operands[0])
        .zip(planner.cx.integer(&operands[1]).map(|count| count as u8))
        .ok_or(Open::Conflict)
}

fn declare(planner: &mut Planner, op: Op, operands: &[Value]) -> Related<Type> {
    let value = add_instruction(planner, op, &Value::Absent, &mut operands.to_vec());
    value.and_then(|value| planner.as_type(&value)).ok_or(Open::Conflict)
}

fn unknown(planner: &Planner, step: usize, index: usize) -> Related<Unknown> {
    planner.draft.steps[step].arguments.get(index).and_then(|argument| argument.ty).ok_or(Open::Conflict)
}

/// The type that an operand has so far, with its signedness.
pub fn operand_type(planner: &Planner, step: usize, index: usize) -> Related<Type> {
    let resolved = planner.draft.solver.resolve(unknown(planner, step, index)?).ok_or(Open::Waiting)?;
    let signed = planner.type_of(&planner.draft.steps[step].arguments[index].value).and_then(sign_of).unwrap_or(false);
    Ok(if let Type::Numeric(numeric) = resolved { Type::Numeric(numeric.with_sign(signed)) } else { resolved })
}

fn numeric_operand(planner: &Planner, step: usize, index: usize) -> Related<Numeric> {
    if let Type::Numeric(numeric) = operand_type(planner, step, index)? { Ok(numeric) } else { Err(Open::Conflict) }
}

/// Makes an operand have exactly this type.
pub fn takes(planner: &mut Planner, step: usize, index: usize, ty: Type) -> Related {
    let unknown = unknown(planner, step, index)?;
    planner.draft.steps[step].arguments[index].demand = sign_of(ty).map_or(Demand::Nothing, Demand::Is);
    Ok(planner.draft.solver.assign(unknown, ty)?)
}

/// Makes the result have exactly this type.
pub fn gives(planner: &mut Planner, step: usize, ty: Type) -> Related {
    let draft = &mut planner.draft;
    draft.steps[step].signed = sign_of(ty);
    Ok(draft.solver.assign(draft.steps[step].ty, ty)?)
}

/// The literal or constant operands from `first` on. `None` for one that is computed at run time.
fn indices(planner: &Planner, step: usize, first: usize) -> SmallVec<[Option<i128>; 4]> {
    let index = |value: &Value| {
        planner.cx.integer(value).or_else(|| planner.cx.integer(&Value::Constant(planner.cx.constant_of(value)?)))
    };
    planner.draft.steps[step].arguments.iter().skip(first).map(|argument| index(&argument.value)).collect()
}

fn relation(planner: &mut Planner, step: usize, force: bool) -> Related {
    let sketch = &planner.draft.steps[step];
    let (op, result, count) = (sketch.op, sketch.ty, sketch.arguments.len());
    if let Some(helper) = sketch.helper {
        return relate_call(planner, step, helper, force);
    }
    match op {
        Op::Load | Op::Store => match pointer(planner, operand_type(planner, step, 0)?) {
            Some((_, pointee)) if op == Op::Load => gives(planner, step, pointee),
            Some((_, pointee)) => takes(planner, step, 1, pointee),
            None => Ok(()),
        },
        _ if op.is_atomic() => {
            let Some((_, pointee)) = pointer(planner, operand_type(planner, step, 0)?) else { return Ok(()) };
            let is_value = |&index: &usize| op.info().operands[index].kind == Kind::IdRef;
            (1..count).filter(is_value).try_for_each(|index| takes(planner, step, index, pointee))?;
            if op.has_type() { gives(planner, step, pointee) } else { Ok(()) }
        }
        Op::Variable => {
            let ty = planner.draft.solver.resolve(result).ok_or(Open::Waiting)?;
            let (class, pointee) = pointer(planner, ty).ok_or(Open::Conflict)?;
            require(indices(planner, step, 0)[0] == Some(class.into()))?;
            if count > 1 { takes(planner, step, 1, pointee) } else { Ok(()) }
        }
        Op::AccessChain | Op::InBoundsAccessChain => relate_chain(planner, step, force),
        Op::CompositeExtract | Op::CompositeInsert => relate_part(planner, step, op),
        Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
            relate_construct(planner, step, force)
        }
        Op::VectorShuffle => {
            planner.draft.solver.require_size(result.lanes(), count as u64 - 2)?;
            let (a, b) = (numeric_operand(planner, step, 0)?.lanes, numeric_operand(planner, step, 1)?.lanes);
            let in_range = |lane: &Option<i128>| *lane < Some((a + b).into()) || *lane == Some(u32::MAX.into());
            require(a.min(b) > 1 && indices(planner, step, 2).iter().all(in_range))
        }
        Op::Phi => (0..count).step_by(2).try_for_each(|index| {
            planner.draft.steps[step].arguments[index].demand = Demand::OfResult;
            let incoming = unknown(planner, step, index)?;
            Ok(planner.draft.solver.unify(incoming, result)?)
        }),
        Op::FunctionCall => {
            let module = &planner.cx.db.module;
            let callee = planner.cx.id_of(&sketch.arguments[0].value).ok_or(Open::Conflict)?.as_function();
            let Some((Op::Function, &[_, ty])) = module.definition_of(callee) else { return Err(Open::Conflict) };
            let types = module.definition_of(TypeId(ty)).map_or(&[][..], |(_, types)| types);
            if types.len() == count {
                (1..count)
                    .try_for_each(|index| takes(planner, step, index, planner.cx.db.as_type(TypeId(types[index]))))?;
            } else {
                require(planner.cx.db.changed_signatures.contains(&callee))?;
            }
            gives(planner, step, planner.cx.db.as_type(TypeId(types[0])))
        }
        Op::Select | Op::Bitcast | Op::BitCount if !force => Err(Open::Waiting),
        Op::Select | Op::Bitcast | Op::BitCount => relate_sizes(planner, step, op),
        Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
            let part = numeric_operand(planner, step, 0)?;
            let part = Type::Numeric(part.with_sign(part.signed && op == Op::SMulExtended));
            (0..2).try_for_each(|index| takes(planner, step, index, part))?;
            gives_declared(planner, step, force, Op::TypeStruct, &[part.into(), part.into()])
        }
        _ => relate_matrices(planner, step, op, force),
    }
}

/// Gives the result a type that is declared if need be, unless it has one of that shape already.
fn gives_declared(planner: &mut Planner, step: usize, force: bool, op: Op, operands: &[Value]) -> Related {
    match planner.draft.solver.resolve(planner.draft.steps[step].ty).and_then(|ty| planner.declaration(ty)) {
        Some((own, parts)) => {
            let number = |value: &Value| {
                if let Value::Enumerant(_, number, _) = value { Value::Int((*number).into()) } else { value.clone() }
            };
            require(
                own == op
                    && parts.len() == operands.len()
                    && parts.iter().zip(operands).all(|(a, b)| planner.cx.same(&number(a), &number(b))),
            )
        }
        None if force => declare(planner, op, operands).and_then(|ty| gives(planner, step, ty)),
        None => Err(Open::Waiting),
    }
}

fn relate_chain(planner: &mut Planner, step: usize, force: bool) -> Related {
    let (class, mut pointee) = pointer(planner, operand_type(planner, step, 0)?).ok_or(Open::Conflict)?;
    for (position, index) in (1..).zip(indices(planner, step, 1)) {
        let ty = unknown(planner, step, position)?;
        planner.draft.solver.require_class(ty, Classes::INT)?;
        planner.draft.solver.require_size(ty.lanes(), 1)?;
        // Only a struct needs its index; any other may be out of bounds at run time.
        pointee =
            planner.part_type(pointee, None).or_else(|| planner.part_type(pointee, index)).ok_or(Open::Conflict)?;
    }
    gives_declared(
        planner,
        step,
        force,
        Op::TypePointer,
        &[Value::enumerant(Kind::StorageClass, class), pointee.into()],
    )
}

fn relate_part(planner: &mut Planner, step: usize, op: Op) -> Related {
    let position = usize::from(op == Op::CompositeInsert);
    let (whole, indices) = (operand_type(planner, step, position)?, indices(planner, step, position + 1));
    let part =
        indices.iter().try_fold(whole, |ty, &index| planner.part_type(ty, index)).filter(|_| !indices.is_empty());
    let part = part.ok_or(Open::Conflict)?;
    if op == Op::CompositeInsert {
        takes(planner, step, 0, part)?;
    }
    takes(planner, step, position, whole)?;
    gives(planner, step, if op == Op::CompositeInsert { whole } else { part })
}

fn relate_construct(planner: &mut Planner, step: usize, force: bool) -> Related {
    let (result, count) = (planner.draft.steps[step].ty, planner.draft.steps[step].arguments.len());
    let solver = &planner.draft.solver;
    match solver.resolve(result) {
        Some(ty @ (Type::Declared(_) | Type::Planned(_))) => {
            let module = &planner.cx.db.module;
            let is_fixed = !matches!(ty, Type::Declared(id) if module.part_count(id).is_none());
            // A cooperative matrix is filled with one value.
            let is_cooperative =
                |id| matches!(module.op_of(id), Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV);
            require(count == 1 || !matches!(ty, Type::Declared(id) if is_cooperative(id)))?;
            require(
                !is_fixed || matches!(ty, Type::Planned(_)) || planner.part_type(ty, Some(count as i128)).is_none(),
            )?;
            return (0..count).try_for_each(|index| {
                let part = planner.part_type(ty, Some(index as i128)).ok_or(Open::Conflict)?;
                takes(planner, step, index, part)
            });
        }
        _ if solver.classes(result).contains(Classes::OTHER) && !force => return Err(Open::Waiting),
        _ => {}
    }
    let parts: SmallVec<[_; 4]> = (0..count).map(|index| unknown(planner, step, index)).collect::<Result<_, _>>()?;
    let draft = &mut planner.draft;
    draft.steps[step].arguments.iter_mut().for_each(|argument| argument.demand = Demand::OfResult);
    draft.solver.require_class(result, Classes::all() - Classes::OTHER)?;
    let mut lanes = 0;
    for part in parts {
        draft.solver.same_element(part, result)?;
        if force {
            draft.solver.prefer(part.lanes(), 1);
        }
        lanes += u64::from(draft.solver.size(part.lanes()).ok_or(Open::Waiting)?);
    }
    require(count > 1)?;
    Ok(draft.solver.require_size(result.lanes(), lanes)?)
}

/// Sizes that are free to differ from the first operand's, but need not.
fn relate_sizes(planner: &mut Planner, step: usize, op: Op) -> Related {
    let (result, operand) = (planner.draft.steps[step].ty, unknown(planner, step, 0)?);
    let solver = &mut planner.draft.solver;
    if op != Op::Select {
        let _ = solver.join(result.width(), operand.width());
    }
    let _ = match (solver.size(operand.width()), solver.size(operand.lanes()), solver.size(result.width())) {
        (Some(from), Some(lanes), Some(to)) if op == Op::Bitcast => {
            solver.require_size(result.lanes(), u64::from(from) * u64::from(lanes) / u64::from(to))
        }
        // A scalar condition serves a vector too.
        (_, Some(1), _) => Ok(()),
        _ => solver.join(result.lanes(), operand.lanes()),
    };
    Ok(())
}

fn relate_matrices(planner: &mut Planner, step: usize, op: Op, force: bool) -> Related {
    let matrix = |planner: &Planner, index| matrix(planner, operand_type(planner, step, index)?);
    let (column, count) = match op {
        Op::MatrixTimesScalar => return takes(planner, step, 1, Type::Numeric(matrix(planner, 0)?.0.scalar())),
        Op::GlslDeterminant => return gives(planner, step, Type::Numeric(matrix(planner, 0)?.0.scalar())),
        Op::MatrixTimesVector | Op::VectorTimesMatrix => {
            let position = usize::from(op == Op::VectorTimesMatrix);
            let (column, count) = matrix(planner, position)?;
            let (taken, given) =
                if position == 0 { (column.with_lanes(count), column) } else { (column, column.with_lanes(count)) };
            takes(planner, step, 1 - position, Type::Numeric(taken))?;
            return gives(planner, step, Type::Numeric(given));
        }
        Op::Transpose => matrix(planner, 0).map(|(column, count)| (column.with_lanes(count), column.lanes))?,
        Op::OuterProduct => (numeric_operand(planner, step, 0)?, numeric_operand(planner, step, 1)?.lanes),
        Op::MatrixTimesMatrix => {
            let (left, right) = (matrix(planner, 0)?, matrix(planner, 1)?);
            require(left.0.with_lanes(left.1) == right.0)?;
            (left.0, right.1)
        }
        _ => return Ok(()),
    };
    gives_declared(planner, step, force, Op::TypeMatrix, &[Value::Type(column), Value::Int(count.into())])
}

/// Parameters that don't have the result's type take that of the first argument for their type variable.
pub fn relate_call(planner: &mut Planner, step: usize, index: HelperId, force: bool) -> Related {
    let helper = &planner.cx.program.helpers[index];
    let mut types = Vec::new();
    for (position, parameter) in helper.parameters.iter().enumerate() {
        let argument = &planner.draft.steps[step].arguments[position];
        if argument.demand == Demand::OfResult {
            types.extend(operand_type(planner, step, position).ok());
            continue;
        }
        if let Some(ty) = argument.ty.filter(|_| force) {
            planner.draft.solver.prefer(ty.width(), 32);
            planner.draft.solver.prefer(ty.lanes(), 1);
        }
        let ty = match parameter.constraint {
            TypeConstraint::Fixed(numeric) => Type::Numeric(numeric),
            TypeConstraint::Free => operand_type(planner, step, position)?,
            constraint => operand_type(
                planner,
                step,
                helper.parameters.iter().position(|other| other.constraint == constraint).unwrap_or(position),
            )?,
        };
        takes(planner, step, position, ty)?;
        types.push(ty);
    }
    let is_tied = matches!(helper.result_constraint, TypeConstraint::Fixed(_))
        || planner.draft.steps[step].arguments.iter().any(|it| it.demand == Demand::OfResult);
    if is_tied {
        return Ok(());
    }
    let instance = (planner.services.instantiate)(planner, index, types, None).map_err(Open::Skipped)?;
    gives(planner, step, instance.result)
}
