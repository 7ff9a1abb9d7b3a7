//! Executing instructions.

use smallvec::{SmallVec, smallvec};

use super::memory::{MAX_CELLS, Pointer};
use super::run::{Interpreter, UNDEFINED, defined};
use super::{BufferKey, Stop, Stopped};
use crate::semantics::flat::{Cell, Cells, Datum, Evaluator};
use crate::semantics::typing::Type;
use crate::semantics::{Concrete, Dialect};
use crate::spirv::Op::{self, *};
use crate::spirv::constants::literal_bits;
use crate::spirv::{Id, Inst, Numeric};

/// SPIR-V has no recursion, so deeper calls are invalid.
const MAX_CALLS: usize = 1 << 16;

impl Interpreter<'_> {
    /// Runs the invocation at hand to its next barrier, or to its end.
    pub(super) fn resume(&mut self) -> Result<(), Stopped> {
        while let Some(inst) = self.invocation.next {
            self.invocation.next = self.module.after(inst).next();
            self.world.steps += 1;
            if self.world.steps > self.step_limit {
                return Err((Stop::StepLimit, inst));
            }
            if self.module.op(inst) == ControlBarrier {
                self.invocation.barriers += 1;
                break;
            }
            self.execute(inst).map_err(|stop| (stop, inst))?;
        }
        Ok(())
    }

    fn set(&mut self, id: Id, cells: Cells) {
        self.world.steps += cells.len() as u64 / 16;
        self.invocation.values.insert(id, cells);
    }

    fn execute(&mut self, inst: Inst) -> Result<(), Stop> {
        let (module, op) = (self.module, self.module.op(inst));
        match (op, module.operands(inst)) {
            (Label | Phi | SelectionMerge | LoopMerge | Line | NoLine | Nop | MemoryBarrier, _) => {}
            (LifetimeStart | LifetimeStop | AssumeTrueKHR, _) => {}
            (BeginInvocationInterlockEXT | EndInvocationInterlockEXT, _) => {}
            _ if op.is_debug_info() || op.set().is_some_and(|set| set.import.starts_with("NonSemantic.")) => {}
            (Variable, _) => self.allocate(module.result(inst))?,
            (Store, &[pointer, value, ..]) | (AtomicStore, &[pointer, _, _, value]) => {
                let (target, cells) = (self.pointer(pointer)?, self.value(value)?);
                self.world.steps += cells.len() as u64 / 16;
                self.store(target, &cells)?;
            }
            (CopyMemory, &[target, source, ..]) => {
                let (target, cells) = (self.pointer(target)?, self.pointer(source).and_then(|it| self.load(it))?);
                self.world.steps += cells.len() as u64 / 16;
                self.store(target, &cells)?;
            }
            (FunctionCall, &[callee, ref arguments @ ..]) => self.call(inst, callee, arguments)?,
            _ if op.is_terminator() => self.leave_block(inst)?,
            _ if !op.has_type() => self.effect(inst)?,
            (_, operands) => {
                let ty = self.layout.as_type(module.result_type(inst));
                let cells = match self.access(op, ty, operands)? {
                    Some(cells) => cells,
                    None if let Some(cells) = self.stand_in(inst, ty)? => cells,
                    None => self.compute(op, ty, operands)?,
                };
                self.set(module.result(inst), cells);
            }
        }
        Ok(())
    }

    fn call(&mut self, inst: Inst, callee: Id, arguments: &[Id]) -> Result<(), Stop> {
        let module = self.module;
        let mut header = module.body(callee).filter(|&it| !matches!(module.op(it), Line | NoLine));
        for &argument in arguments {
            let (parameter, cells) = (header.next().ok_or(Stop::Invalid)?, self.value(argument)?);
            self.set(module.result(parameter), cells);
        }
        self.invocation.next = Some(header.next().ok_or(Stop::Unsupported)?);
        self.invocation.calls.push(inst);
        if self.invocation.calls.len() > MAX_CALLS { Err(Stop::Invalid) } else { Ok(()) }
    }

    fn leave_block(&mut self, inst: Inst) -> Result<(), Stop> {
        let module = self.module;
        let decided = |cell: Cell| {
            (cell.undefined == 0).then_some(cell.value).ok_or(Stop::Undefined("branches on an undefined value"))
        };
        let target = match (module.op(inst), module.operands(inst)) {
            (Branch, &[target]) => target,
            (BranchConditional, &[_, then, otherwise, ..]) if then == otherwise => then,
            (BranchConditional, &[condition, then, otherwise, ..]) => {
                [otherwise, then][decided(self.scalar(condition)?)? as usize & 1]
            }
            (Switch, &[selector, default, ref cases @ ..]) => {
                let (ty, value) = (module.numeric_of(selector).ok_or(Stop::Invalid)?, decided(self.scalar(selector)?)?);
                let mut cases = cases.chunks(1 + usize::from(ty.width.div_ceil(32))).filter_map(<[u32]>::split_last);
                cases.find(|case| literal_bits(case.1) & ty.mask() == value).map_or(default, |case| *case.0)
            }
            (Return | ReturnValue, returned) => {
                let (cells, call) =
                    (returned.first().map(|&id| self.value(id)).transpose()?, self.invocation.calls.pop());
                self.invocation.next = call.and_then(|call| module.after(call).next());
                call.zip(cells).into_iter().for_each(|(call, cells)| self.set(module.result(call), cells));
                return Ok(());
            }
            (Kill | TerminateInvocation, _) => {
                self.invocation.next = None;
                return self.effect(inst);
            }
            (Unreachable, _) => return Err(Stop::Undefined("reaches OpUnreachable")),
            _ => return Err(Stop::Unsupported),
        };
        // Phis read their operands all at once.
        let (from, mut incoming) = (module.block(inst), SmallVec::<[_; 4]>::new());
        let head = module
            .block_body(target)
            .take_while(|&it| matches!(module.op(it), Phi | Line | NoLine) || module.op(it).is_debug_info());
        for phi in head.filter(|&it| module.op(it) == Phi) {
            let pair = module.operands(phi).as_chunks().0.iter().find(|[_, label]| Some(*label) == from);
            incoming.push((module.result(phi), self.value(pair.ok_or(Stop::Invalid)?[0])?));
        }
        incoming.into_iter().for_each(|(id, cells)| self.set(id, cells));
        self.invocation.next = Some(module.definition(target).ok_or(Stop::Invalid)?);
        Ok(())
    }

    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { layout: &self.layout, domain: &Concrete, dialect: Dialect::Shader }
    }

    /// An instruction whose result follows from the values of its operands.
    pub(super) fn compute(&mut self, op: Op, ty: Type, operands: &[u32]) -> Result<Cells, Stop> {
        if self.layout.size(ty) > MAX_CELLS {
            return Err(Stop::TooLarge);
        }
        // An integer dot product may end in a format.
        let ids = op.plain_ids(operands.len()).or(matches!(op, SDot | UDot | SUDot).then_some(2));
        let (ids, literals) = operands.split_at(ids.ok_or(Stop::Unsupported)?);
        let values: SmallVec<[Cells; 3]> = ids.iter().map(|&id| self.value(id)).collect::<Result<_, _>>()?;
        let datum = |(&id, cells)| Datum { ty: self.layout.as_type(self.module.type_of(id)), cells };
        let data: SmallVec<[Datum; 3]> = ids.iter().zip(values.iter().map(|it| &it[..])).map(datum).collect();
        match (op, &data[..]) {
            (Undef, _) => self.filled(ty, UNDEFINED),
            (ExpectKHR | ArithmeticFenceEXT, [value, ..]) => Ok(value.cells.into()),
            (
                ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT | CompositeConstructReplicateEXT,
                [part],
            ) => Ok(part.cells.iter().copied().cycle().take(self.layout.size(ty)).collect()),
            _ => self.evaluator().evaluate(op, ty, &data, literals).ok_or(Stop::Unsupported),
        }
    }

    /// An instruction that takes or gives a pointer. `None` for any other.
    fn access(&mut self, op: Op, ty: Type, operands: &[u32]) -> Result<Option<Cells>, Stop> {
        let is_pointer = |id: Id| self.module.op_of(self.module.type_of(id)) == TypePointer;
        Ok(Some(match (op, operands) {
            (Load | AtomicLoad | GlslInterpolateAtCentroid, &[pointer, ..]) => {
                self.pointer(pointer).and_then(|it| self.load(it))?
            }
            (AccessChain | InBoundsAccessChain, &[base, ref indices @ ..]) => self.chain(base, None, indices)?.cells(),
            (PtrAccessChain | InBoundsPtrAccessChain, &[base, element, ref indices @ ..]) => {
                self.chain(base, Some(element), indices)?.cells()
            }
            (RawAccessChainNV, &[base, stride, index, offset, ..]) => {
                let ((mut pointer, _), cells) =
                    (self.pointer(base)?, [self.scalar(stride)?, self.scalar(index)?, self.scalar(offset)?]);
                pointer.offset = pointer
                    .offset
                    .wrapping_add(cells[0].value.wrapping_mul(cells[1].value))
                    .wrapping_add(cells[2].value);
                Pointer { is_wild: pointer.is_wild || cells.iter().any(|cell| cell.undefined != 0), ..pointer }.cells()
            }
            (ArrayLength, _) => smallvec![defined(self.world.length)],
            (ConvertPtrToU | ConvertUToPtr | Bitcast, &[value])
                if is_pointer(value) || self.layout.op(ty) == TypePointer =>
            {
                self.convert_address(value, ty)?
            }
            (PtrEqual | PtrNotEqual | PtrDiff, &[left, right]) => {
                let ((a, _), (b, _)) = (self.pointer(left)?, self.pointer(right)?);
                let (is_equal, is_apart) = ((a.object, a.offset) == (b.object, b.offset), a.object != b.object);
                let value = match ty.numeric().filter(|_| op == PtrDiff) {
                    Some(ty) => {
                        let stride = self.element_stride(left)?.max(1);
                        (a.offset.wrapping_sub(b.offset) as i64 / stride as i64) as u64 & ty.mask()
                    }
                    None => (is_equal == (op == PtrEqual)).into(),
                };
                smallvec![Cell { value, undefined: (a.is_wild || b.is_wild || op == PtrDiff && is_apart).into() }]
            }
            (ImageTexelPointer, &[image, coordinate, sample]) => {
                let image = self.pointer(image).and_then(|it| self.load(it))?;
                let cells: Cells =
                    image.into_iter().chain(self.value(coordinate)?).chain(self.value(sample)?).collect();
                let values: Vec<u64> = cells.iter().map(|cell| cell.value).collect();
                let (offset, is_wild) = (self.world.hash(&values) << 3, cells.iter().any(|cell| cell.undefined != 0));
                self.results.has_stand_ins = true;
                Pointer { offset, is_wild, ..self.buffer(BufferKey::Texels(values[0])) }.cells()
            }
            (GlslModf | GlslFrexp, &[value, pointer]) => {
                let (target, cells) = (self.pointer(pointer)?, self.value(value)?);
                let op = if op == GlslModf { GlslModfStruct } else { GlslFrexpStruct };
                let both = target
                    .1
                    .numeric()
                    .and_then(|second| self.evaluator().pair(op, second, &[Datum { ty, cells: &cells }]));
                let both = both.ok_or(Stop::Invalid)?;
                self.store(target, &both[both.len() / 2..])?;
                both[..both.len() / 2].into()
            }
            (_, &[pointer, _, _, ref values @ ..]) if op.info().name.starts_with("OpAtomic") => {
                self.atomic(op, pointer, values)?
            }
            _ => return Ok(None),
        }))
    }

    fn convert_address(&mut self, value: Id, to: Type) -> Result<Cells, Stop> {
        let (cells, address) = (self.value(value)?, Type::Numeric(Numeric::int(64, false)));
        let from = self.layout.as_type(self.module.type_of(value));
        let convert = |from: Type, cells: &[Cell], to: Type| {
            let op = if self.layout.size(from) == self.layout.size(to) { UConvert } else { Bitcast };
            self.evaluator().evaluate(op, to, &[Datum { ty: from, cells }], &[]).ok_or(Stop::Invalid)
        };
        Ok(match (from.numeric(), to.numeric()) {
            (Some(_), _) => Pointer::address(convert(from, &cells, address)?[0]).cells(),
            (_, Some(_)) => convert(address, cells.get(1..2).ok_or(Stop::Invalid)?, to)?,
            _ => cells,
        })
    }

    /// Gives the old value.
    fn atomic(&mut self, op: Op, pointer: Id, operands: &[Id]) -> Result<Cells, Stop> {
        let target @ (_, ty) = self.pointer(pointer)?;
        let old = self.load(target)?;
        let operand = operands.last().map_or(Ok(smallvec![defined(1)]), |&id| self.value(id))?;
        let replacement = operands.get(1).map(|&id| self.value(id)).transpose()?;
        let apply = |op: Op, result: Type| {
            self.evaluator().evaluate(op, result, &[Datum { ty, cells: &old }, Datum { ty, cells: &operand }], &[])
        };
        let new = match op {
            AtomicExchange => Some(operand.clone()),
            AtomicCompareExchange | AtomicCompareExchangeWeak => {
                match apply(IEqual, Type::Numeric(Numeric::BOOL)).as_deref() {
                    Some([Cell { undefined: 1, .. }]) => Some(smallvec![UNDEFINED]),
                    Some([Cell { value: 1, .. }]) => replacement,
                    _ => Some(old.clone()),
                }
            }
            AtomicIIncrement | AtomicIAdd => apply(IAdd, ty),
            AtomicIDecrement | AtomicISub => apply(ISub, ty),
            AtomicSMin => apply(GlslSMin, ty),
            AtomicUMin => apply(GlslUMin, ty),
            AtomicSMax => apply(GlslSMax, ty),
            AtomicUMax => apply(GlslUMax, ty),
            AtomicAnd => apply(BitwiseAnd, ty),
            AtomicOr => apply(BitwiseOr, ty),
            AtomicXor => apply(BitwiseXor, ty),
            AtomicFAddEXT => apply(FAdd, ty),
            AtomicFMinEXT => apply(GlslNMin, ty),
            AtomicFMaxEXT => apply(GlslNMax, ty),
            _ => None,
        };
        self.store(target, &new.ok_or(Stop::Unsupported)?).map(|()| old)
    }
}
