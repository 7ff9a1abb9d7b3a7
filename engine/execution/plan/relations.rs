//! The typing rules that a signature can't state, because they follow the structure of types.

use smallvec::SmallVec;

use super::Skip;
use super::draft::{Demand, sign_of};
use crate::execution::Machine;
use crate::language::Value;
use crate::semantics::signature::Classes;
use crate::semantics::typing::{Conflict, Type, Unknown};
use crate::spirv::{Kind, Numeric, Op};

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

impl Machine<'_> {
    /// Relates a step's types if it can. With `force` it must, and takes defaults where it has a choice.
    pub(super) fn relate(&mut self, step: usize, force: bool) -> Option<()> {
        if self.state.draft.steps[step].is_related {
            return Some(());
        }
        match self.relation(step, force) {
            Ok(()) => self.state.draft.steps[step].is_related = true,
            Err(Open::Waiting) if !force => {}
            Err(Open::Skipped(skip)) => {
                self.state.skip = skip;
                return None;
            }
            Err(_) => return self.typed(Err(Conflict)),
        }
        Some(())
    }

    /// Settles the types of the steps up to `last`, as far as what is known so far decides them.
    pub(in crate::execution) fn settle_through(&mut self, last: u32) -> Option<()> {
        // Types flow outwards from operands and inwards from the result, so each direction gets a pass.
        (0..=last as usize).rev().try_for_each(|step| self.relate(step, false))?;
        (0..=last as usize).try_for_each(|step| self.relate(step, true))
    }

    pub(in crate::execution) fn planned_type(&self, step: u32) -> Option<Type> {
        let sketch = self.state.draft.steps.get(step as usize)?;
        Some(match self.state.draft.solver.resolve(sketch.ty)? {
            Type::Numeric(numeric) => Type::Numeric(numeric.with_sign(self.leaning(step as usize).unwrap_or(false))),
            other => other,
        })
    }

    /// The signedness that a step has unless its user asks for another: that of its first integer operand.
    pub(super) fn leaning(&self, mut step: usize) -> Option<bool> {
        loop {
            let sketch = &self.state.draft.steps[step];
            let alike = sketch.arguments.iter().filter(|it| matches!(it.demand, Demand::Alike | Demand::OfResult));
            let existing = alike
                .clone()
                .filter(|it| !matches!(it.value, Value::New(_)))
                .find_map(|it| sign_of(self.type_of(&it.value)?));
            if let Some(signed) =
                sketch.signed.or(existing).or(matches!(sketch.op, Op::ConvertFToS | Op::SConvert).then_some(true))
            {
                return Some(signed);
            }
            step = alike
                .into_iter()
                .find_map(|it| if let Value::New(inner) = it.value { Some(inner as usize) } else { None })?;
        }
    }

    /// The opcode and the operands of a type.
    fn declaration(&self, ty: Type) -> Option<(Op, SmallVec<[Value; 3]>)> {
        match ty {
            Type::Planned(step) => {
                let sketch = &self.state.draft.steps[step as usize];
                Some((sketch.op, sketch.arguments.iter().map(|argument| argument.value.clone()).collect()))
            }
            _ => self
                .origins(&ty.into(), None)
                .0
                .first()
                .map(|&origin| self.form_at(origin))
                .map(|form| (form.op, form.operands)),
        }
    }

    /// The type of a composite's part. An index that is given must be in bounds.
    pub(in crate::execution) fn part_type(&self, ty: Type, index: Option<i128>) -> Option<Type> {
        if let Type::Declared(id) = ty {
            let module = &self.cx.db.module;
            let in_bounds = index.zip(module.part_count(id)).is_none_or(|(index, count)| index < count.into());
            return module
                .part_type(id, index.and_then(|it| it.try_into().ok()))
                .filter(|_| in_bounds)
                .map(|part| self.cx.db.as_type(part));
        }
        match self.declaration(ty)? {
            (Op::TypeStruct, members) => self.as_type(members.get(usize::try_from(index?).ok()?)?),
            (Op::TypeVector | Op::TypeMatrix, operands) if index.is_some() && index >= self.integer(&operands[1]) => {
                None
            }
            (Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray, operands) => {
                self.as_type(&operands[0])
            }
            _ => None,
        }
    }

    /// The storage class and the pointee. `None` for an untyped pointer, or no pointer.
    fn pointer(&self, ty: Type) -> Option<(u32, Type)> {
        let (Op::TypePointer, operands) = self.declaration(ty)? else { return None };
        let class =
            operands[0].as_enumerant(Kind::StorageClass).or_else(|| self.integer(&operands[0])?.try_into().ok())?;
        Some((class, self.as_type(&operands[1])?))
    }

    /// The type of a column, and the number of columns.
    fn matrix(&self, ty: Type) -> Related<(Numeric, u8)> {
        let Some((Op::TypeMatrix, operands)) = self.declaration(ty) else { return Err(Open::Conflict) };
        self.numeric_of(&operands[0]).zip(self.integer(&operands[1]).map(|count| count as u8)).ok_or(Open::Conflict)
    }

    fn declare(&mut self, op: Op, operands: &[Value]) -> Related<Type> {
        let value = self.add_instruction(op, &Value::Absent, operands.iter().cloned().collect());
        value.and_then(|value| self.as_type(&value)).ok_or(Open::Conflict)
    }

    fn unknown(&self, step: usize, index: usize) -> Related<Unknown> {
        self.state.draft.steps[step].arguments.get(index).and_then(|argument| argument.ty).ok_or(Open::Conflict)
    }

    /// The type that an operand has so far, with its signedness.
    pub(super) fn operand_type(&self, step: usize, index: usize) -> Related<Type> {
        let resolved = self.state.draft.solver.resolve(self.unknown(step, index)?).ok_or(Open::Waiting)?;
        let signed =
            self.type_of(&self.state.draft.steps[step].arguments[index].value).and_then(sign_of).unwrap_or(false);
        Ok(if let Type::Numeric(numeric) = resolved { Type::Numeric(numeric.with_sign(signed)) } else { resolved })
    }

    fn numeric_operand(&self, step: usize, index: usize) -> Related<Numeric> {
        if let Type::Numeric(numeric) = self.operand_type(step, index)? { Ok(numeric) } else { Err(Open::Conflict) }
    }

    /// Makes an operand have exactly this type.
    pub(super) fn takes(&mut self, step: usize, index: usize, ty: Type) -> Related {
        let unknown = self.unknown(step, index)?;
        self.state.draft.steps[step].arguments[index].demand = sign_of(ty).map_or(Demand::Nothing, Demand::Is);
        Ok(self.state.draft.solver.assign(unknown, ty)?)
    }

    /// Makes the result have exactly this type.
    pub(super) fn gives(&mut self, step: usize, ty: Type) -> Related {
        let draft = &mut self.state.draft;
        draft.steps[step].signed = sign_of(ty);
        Ok(draft.solver.assign(draft.steps[step].ty, ty)?)
    }

    /// The literal or constant operands from `first` on. `None` for one that is computed at run time.
    fn indices(&self, step: usize, first: usize) -> SmallVec<[Option<i128>; 4]> {
        let index =
            |value: &Value| self.integer(value).or_else(|| self.integer(&Value::Constant(self.constant_of(value)?)));
        self.state.draft.steps[step].arguments.iter().skip(first).map(|argument| index(&argument.value)).collect()
    }

    fn relation(&mut self, step: usize, force: bool) -> Related {
        let sketch = &self.state.draft.steps[step];
        let (op, result, count) = (sketch.op, sketch.ty, sketch.arguments.len());
        if let Some(helper) = sketch.helper {
            return self.relate_call(step, helper, force);
        }
        match op {
            Op::Load | Op::Store => match self.pointer(self.operand_type(step, 0)?) {
                Some((_, pointee)) if op == Op::Load => self.gives(step, pointee),
                Some((_, pointee)) => self.takes(step, 1, pointee),
                None => Ok(()),
            },
            _ if op.is_atomic() => {
                let Some((_, pointee)) = self.pointer(self.operand_type(step, 0)?) else { return Ok(()) };
                let is_value = |&index: &usize| op.info().operands[index].kind == Kind::IdRef;
                (1..count).filter(is_value).try_for_each(|index| self.takes(step, index, pointee))?;
                if op.has_type() { self.gives(step, pointee) } else { Ok(()) }
            }
            Op::Variable => {
                let ty = self.state.draft.solver.resolve(result).ok_or(Open::Waiting)?;
                let (class, pointee) = self.pointer(ty).ok_or(Open::Conflict)?;
                require(self.indices(step, 0)[0] == Some(class.into()))?;
                if count > 1 { self.takes(step, 1, pointee) } else { Ok(()) }
            }
            Op::AccessChain | Op::InBoundsAccessChain => self.relate_chain(step, force),
            Op::CompositeExtract | Op::CompositeInsert => self.relate_part(step, op),
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
                self.relate_construct(step, force)
            }
            Op::VectorShuffle => {
                self.state.draft.solver.require_size(result.lanes(), count as u64 - 2)?;
                let (a, b) = (self.numeric_operand(step, 0)?.lanes, self.numeric_operand(step, 1)?.lanes);
                let in_range = |lane: &Option<i128>| *lane < Some((a + b).into()) || *lane == Some(u32::MAX.into());
                require(a.min(b) > 1 && self.indices(step, 2).iter().all(in_range))
            }
            Op::Phi => (0..count).step_by(2).try_for_each(|index| {
                self.state.draft.steps[step].arguments[index].demand = Demand::OfResult;
                let incoming = self.unknown(step, index)?;
                Ok(self.state.draft.solver.unify(incoming, result)?)
            }),
            Op::FunctionCall => {
                let module = &self.cx.db.module;
                let callee = self.id_of(&sketch.arguments[0].value).unwrap_or(0);
                let Some((Op::Function, &[_, ty])) = module.definition_of(callee) else { return Err(Open::Conflict) };
                let types = module.definition_of(ty).map_or(&[][..], |(_, types)| types);
                if types.len() == count {
                    (1..count).try_for_each(|index| self.takes(step, index, self.cx.db.as_type(types[index])))?;
                } else {
                    require(self.cx.db.changed_signatures.contains(&callee))?;
                }
                self.gives(step, self.cx.db.as_type(types[0]))
            }
            Op::Select | Op::Bitcast | Op::BitCount if !force => Err(Open::Waiting),
            Op::Select | Op::Bitcast | Op::BitCount => self.relate_sizes(step, op),
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                let part = self.numeric_operand(step, 0)?;
                let part = Type::Numeric(part.with_sign(part.signed && op == Op::SMulExtended));
                (0..2).try_for_each(|index| self.takes(step, index, part))?;
                self.gives_declared(step, force, Op::TypeStruct, &[part.into(), part.into()])
            }
            _ => self.relate_matrices(step, op, force),
        }
    }

    /// Gives the result a type that is declared if need be, unless it has one of that shape already.
    fn gives_declared(&mut self, step: usize, force: bool, op: Op, operands: &[Value]) -> Related {
        match self.state.draft.solver.resolve(self.state.draft.steps[step].ty).and_then(|ty| self.declaration(ty)) {
            Some((own, parts)) => {
                let number = |value: &Value| {
                    if let Value::Enumerant(_, number, _) = value {
                        Value::Int((*number).into())
                    } else {
                        value.clone()
                    }
                };
                require(
                    own == op
                        && parts.len() == operands.len()
                        && parts.iter().zip(operands).all(|(a, b)| self.same(&number(a), &number(b))),
                )
            }
            None if force => self.declare(op, operands).and_then(|ty| self.gives(step, ty)),
            None => Err(Open::Waiting),
        }
    }

    fn relate_chain(&mut self, step: usize, force: bool) -> Related {
        let (class, mut pointee) = self.pointer(self.operand_type(step, 0)?).ok_or(Open::Conflict)?;
        for (position, index) in (1..).zip(self.indices(step, 1)) {
            let ty = self.unknown(step, position)?;
            self.state.draft.solver.require_class(ty, Classes::INT)?;
            self.state.draft.solver.require_size(ty.lanes(), 1)?;
            // Only a struct needs its index; any other may be out of bounds at run time.
            pointee = self.part_type(pointee, None).or_else(|| self.part_type(pointee, index)).ok_or(Open::Conflict)?;
        }
        self.gives_declared(
            step,
            force,
            Op::TypePointer,
            &[Value::enumerant(Kind::StorageClass, class), pointee.into()],
        )
    }

    fn relate_part(&mut self, step: usize, op: Op) -> Related {
        let position = usize::from(op == Op::CompositeInsert);
        let (whole, indices) = (self.operand_type(step, position)?, self.indices(step, position + 1));
        let part =
            indices.iter().try_fold(whole, |ty, &index| self.part_type(ty, index)).filter(|_| !indices.is_empty());
        let part = part.ok_or(Open::Conflict)?;
        if op == Op::CompositeInsert {
            self.takes(step, 0, part)?;
        }
        self.takes(step, position, whole)?;
        self.gives(step, if op == Op::CompositeInsert { whole } else { part })
    }

    fn relate_construct(&mut self, step: usize, force: bool) -> Related {
        let (result, count) = (self.state.draft.steps[step].ty, self.state.draft.steps[step].arguments.len());
        let solver = &self.state.draft.solver;
        match solver.resolve(result) {
            Some(ty @ (Type::Declared(_) | Type::Planned(_))) => {
                let module = &self.cx.db.module;
                let is_fixed = !matches!(ty, Type::Declared(id) if module.part_count(id).is_none());
                // A cooperative matrix is filled with one value.
                let is_cooperative =
                    |id| matches!(module.op_of(id), Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV);
                require(count == 1 || !matches!(ty, Type::Declared(id) if is_cooperative(id)))?;
                require(
                    !is_fixed || matches!(ty, Type::Planned(_)) || self.part_type(ty, Some(count as i128)).is_none(),
                )?;
                return (0..count).try_for_each(|index| {
                    let part = self.part_type(ty, Some(index as i128)).ok_or(Open::Conflict)?;
                    self.takes(step, index, part)
                });
            }
            _ if solver.classes(result).contains(Classes::OTHER) && !force => return Err(Open::Waiting),
            _ => {}
        }
        let parts: SmallVec<[_; 4]> = (0..count).map(|index| self.unknown(step, index)).collect::<Result<_, _>>()?;
        let draft = &mut self.state.draft;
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
    fn relate_sizes(&mut self, step: usize, op: Op) -> Related {
        let (result, operand) = (self.state.draft.steps[step].ty, self.unknown(step, 0)?);
        let solver = &mut self.state.draft.solver;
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

    fn relate_matrices(&mut self, step: usize, op: Op, force: bool) -> Related {
        let matrix = |machine: &Self, index| machine.matrix(machine.operand_type(step, index)?);
        let (column, count) = match op {
            Op::MatrixTimesScalar => return self.takes(step, 1, Type::Numeric(matrix(self, 0)?.0.scalar())),
            Op::GlslDeterminant => return self.gives(step, Type::Numeric(matrix(self, 0)?.0.scalar())),
            Op::MatrixTimesVector | Op::VectorTimesMatrix => {
                let position = usize::from(op == Op::VectorTimesMatrix);
                let (column, count) = matrix(self, position)?;
                let (takes, gives) =
                    if position == 0 { (column.with_lanes(count), column) } else { (column, column.with_lanes(count)) };
                self.takes(step, 1 - position, Type::Numeric(takes))?;
                return self.gives(step, Type::Numeric(gives));
            }
            Op::Transpose => matrix(self, 0).map(|(column, count)| (column.with_lanes(count), column.lanes))?,
            Op::OuterProduct => (self.numeric_operand(step, 0)?, self.numeric_operand(step, 1)?.lanes),
            Op::MatrixTimesMatrix => {
                let (left, right) = (matrix(self, 0)?, matrix(self, 1)?);
                require(left.0.with_lanes(left.1) == right.0)?;
                (left.0, right.1)
            }
            _ => return Ok(()),
        };
        self.gives_declared(step, force, Op::TypeMatrix, &[Value::Type(column), Value::Int(count.into())])
    }
}
