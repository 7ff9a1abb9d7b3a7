//! The instructions that take or give a pointer.

use smallvec::smallvec;

use super::BufferKey;
use super::memory::Pointer;
use super::run::{Interpreter, defined};
use super::stop::Stop;
use crate::semantics::flat::{Cell, Cells, Datum, POISON};
use crate::semantics::typing::Type;
use crate::spirv::Op::{self, *};
use crate::spirv::{Id, Numeric};

impl Interpreter<'_, '_> {
    /// `None` for any other instruction.
    pub(super) fn access(&mut self, op: Op, ty: Type, operands: &[u32]) -> Result<Option<Cells>, Stop> {
        let is_pointer = |id: Id| self.module.op_of(self.module.type_of(id)) == TypePointer;
        Ok(Some(match (op, Id::all(operands)) {
            (Load | GlslInterpolateAtCentroid, &[pointer, ..]) => self.pointer(pointer).and_then(|it| self.load(it))?,
            (AtomicLoad, &[pointer, ..]) => self.pointer(pointer).and_then(|it| self.load_atomically(it))?,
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
            (ArrayLength, _) => smallvec![defined(self.world.length())],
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
                let is_ignored = self.ignores_image(values[0]);
                Pointer { offset, is_wild, ..self.buffer(BufferKey::Texels { image: values[0], is_ignored }) }.cells()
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
            (_, &[pointer, _, _, ref values @ ..]) if op.is_atomic() => self.atomic(op, pointer, values)?,
            _ => return Ok(None),
        }))
    }

    fn convert_address(&mut self, value: Id, to: Type) -> Result<Cells, Stop> {
        let (cells, address) = (self.value(value)?, Type::Numeric(Numeric::int(64, false)));
        let from = self.type_of(value)?;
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
        let old = self.load_atomically(target)?;
        let operand = operands.last().map_or(Ok(smallvec![defined(1)]), |&id| self.value(id))?;
        let replacement = operands.get(1).map(|&id| self.value(id)).transpose()?;
        let apply = |op: Op, result: Type| {
            self.evaluator().evaluate(op, result, &[Datum { ty, cells: &old }, Datum { ty, cells: &operand }], &[])
        };
        let new = match op {
            AtomicExchange => Some(operand.clone()),
            AtomicCompareExchange | AtomicCompareExchangeWeak => {
                match apply(IEqual, Type::Numeric(Numeric::BOOL)).as_deref() {
                    Some([Cell { undefined: 1.., .. }]) => Some(smallvec![Cell { undefined: POISON, ..old[0] }]),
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
