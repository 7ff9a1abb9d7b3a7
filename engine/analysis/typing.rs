//! Whether the types of an instruction's operands and of its result agree.
//!
//! It serves to judge what a change of types has left. The invariant: where the rules of an opcode aren't stated
//! here or in its signature, there is no answer.

use enumerants::{Capability, Decoration, MemoryAccess, StorageClass};

use super::Db;
use crate::semantics::Dialect;
use crate::semantics::signature::{Sign, Signature, signature};
use crate::semantics::typing::{Solver, Type};
use crate::spirv::traits::{Effect, Traits};
use crate::spirv::{Class, Id, Inst, Module, Numeric, Op, TypeId};

/// Whether an instruction suits the types that rules have changed.
pub fn fits(db: &Db, inst: Inst) -> bool {
    !db.suspects.get(&inst).is_some_and(|it| it.needs_rewriting) && agrees(db, inst) != Some(false)
}

pub fn agrees(db: &Db, inst: Inst) -> Option<bool> {
    let (module, op) = (&db.module, db.module.op(inst));
    let (op, operands) = match (op, module.operands(inst)) {
        (Op::SpecConstantOp, [inner, operands @ ..]) => (Op::from_opcode(*inner), operands),
        (_, operands) => (op, operands),
    };
    let typing = Typing { db, module, inst, op, operands, result: module.result_type(inst) };
    match () {
        _ if op.is_type() => typing.declaration(),
        _ if op.is_debug_info() => Some(typing.has_word_constants()),
        _ if op.effect() == Effect::Tangled => typing.across_subgroup(),
        _ => typing.structural().or_else(|| typing.arithmetic(signature(op)?)),
    }
}

struct Typing<'a> {
    db: &'a Db,
    module: &'a Module,
    inst: Inst,
    op: Op,
    operands: &'a [u32],
    result: Option<TypeId>,
}

/// The type of a part, if each index is in bounds. Only a struct needs to know its index.
pub fn part_type(
    module: &Module,
    whole: Option<TypeId>,
    indices: impl IntoIterator<Item = Option<u32>>,
) -> Option<TypeId> {
    indices.into_iter().try_fold(whole?, |ty, index| {
        let is_within = index.zip(module.part_count(ty)).is_none_or(|(index, count)| u64::from(index) < count);
        module.part_type(ty, index).filter(|_| is_within)
    })
}

/// The operands of an access chain that lead into its base, by their places. `None` for any other instruction.
pub fn first_index(op: Op) -> Option<usize> {
    match op {
        Op::AccessChain | Op::InBoundsAccessChain => Some(1),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => Some(2),
        _ => None,
    }
}

/// What an access chain leads to.
pub fn chain_end(module: &Module, chain: Inst) -> Option<TypeId> {
    let (base, indices) = (module.operand(chain, 0), module.id_operands(chain).get(first_index(module.op(chain))?..)?);
    indices.iter().try_fold(module.pointee(module.type_of(base))?, |ty, &index| {
        let is_word = module.numeric_of(index).is_some_and(|ty| ty.width == 32);
        module.part_type(ty, module.scalar_constant(index).filter(|_| is_word).map(|it| it as u32))
    })
}

impl Typing<'_> {
    fn type_of(&self, index: usize) -> Option<TypeId> {
        self.module.type_of(self.operands.get(index).copied().map(Id))
    }

    fn numeric(&self, index: usize) -> Option<Numeric> {
        self.module.numeric(self.type_of(index))
    }

    fn is_index(&self, index: usize) -> bool {
        self.numeric(index).is_some_and(|ty| ty.class == Class::Int && ty.lanes == 1)
    }

    fn literals(&self, first: usize) -> impl Iterator<Item = Option<u32>> {
        self.operands.iter().skip(first).copied().map(Some)
    }

    fn declaration(&self) -> Option<bool> {
        let module = self.module;
        let part = module.numeric(self.operands.first().copied().map(TypeId));
        let holds_data = |&ty: &u32| !matches!(module.op_of(TypeId(ty)), Op::TypeVoid | Op::TypeFunction);
        Some(match self.op {
            Op::TypeVector => part?.lanes == 1,
            Op::TypeMatrix => part.is_some_and(|ty| ty.class == Class::Float && ty.lanes > 1),
            Op::TypeArray => holds_data(self.operands.first()?) && self.is_index(1),
            Op::TypeRuntimeArray => holds_data(self.operands.first()?),
            Op::TypeStruct => {
                let is_unsized = |&ty: &u32| module.op_of(TypeId(ty)) == Op::TypeRuntimeArray;
                let is_laid_out =
                    module.find_decoration(module.result(self.inst)?, Decoration::Offset as u32).is_some();
                let is_bool = |&ty: &u32| module.numeric(TypeId(ty)).is_some_and(|ty| ty.class == Class::Bool);
                self.operands.iter().all(|member| holds_data(member) && !(is_laid_out && is_bool(member)))
                    && !self.operands.iter().rev().skip(1).any(is_unsized)
            }
            Op::TypeSampledImage => module.op_of(TypeId(*self.operands.first()?)) == Op::TypeImage,
            Op::TypePointer | Op::TypeFunction | Op::TypeForwardPointer => true,
            _ => return None,
        })
    }

    /// Debug information has its numbers as 32-bit constants.
    fn has_word_constants(&self) -> bool {
        let is_other = |index| self.is_index(index) && self.numeric(index) != Some(Numeric::U32);
        let is_number = |&index: &usize| self.module.op_of(Id(self.operands[index])) == Op::Constant;
        let takes_ids = self.op.set().is_some_and(|set| set.import.starts_with("NonSemantic."));
        !takes_ids || self.op.is_debug_location() || !(0..self.operands.len()).filter(is_number).any(is_other)
    }

    fn across_subgroup(&self) -> Option<bool> {
        let name = self.op.info().name.strip_prefix("OpGroupNonUniform")?;
        let (value, class) = match name {
            "FAdd" | "FMul" | "FMin" | "FMax" => (2, Some(Class::Float)),
            "IAdd" | "IMul" | "SMin" | "SMax" | "UMin" | "UMax" => (2, Some(Class::Int)),
            _ if name.starts_with("Bitwise") => (2, Some(Class::Int)),
            _ if ["Broadcast", "Shuffle", "QuadBroadcast", "QuadSwap"].iter().any(|it| name.starts_with(it)) => {
                (1, None)
            }
            _ => return None,
        };
        let has_class = self.numeric(value).is_some_and(|ty| class.is_none_or(|class| class == ty.class));
        let has_indices = (value + 1..self.operands.len()).all(|index| self.is_index(index));
        Some(has_class && has_indices && self.result == self.type_of(value) && self.numeric(0)?.width == 32)
    }

    /// The instructions whose types follow the structure of others.
    fn structural(&self) -> Option<bool> {
        let (module, result, count) = (self.module, self.result, self.operands.len());
        let pointee = |index| module.pointee(self.type_of(index));
        let is_untyped = |index| module.op_of(self.type_of(index)) == Op::TypeUntypedPointerKHR;
        let is_void = |ty| module.op_of(ty) == Op::TypeVoid;
        Some(match self.op {
            Op::Undef | Op::Function | Op::FunctionParameter | Op::ConstantNull => true,
            Op::Constant | Op::SpecConstant => {
                let ty = module.numeric(result).filter(|ty| ty.lanes == 1 && ty.class != Class::Bool);
                ty.is_some_and(|ty| usize::from(ty.width.div_ceil(32)) == count)
            }
            Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                module.numeric(result) == Some(Numeric::BOOL)
            }
            Op::Variable => {
                let pointer = module.pointer(result);
                let block = module.innermost(module.pointee(result));
                let is_buffer = [StorageClass::Uniform, StorageClass::StorageBuffer, StorageClass::PushConstant]
                    .iter()
                    .any(|&it| it as u32 == self.operands[0]);
                pointer.is_some_and(|it| {
                    it.class == self.operands[0] && (count < 2 || self.type_of(1) == Some(it.pointee))
                }) && (!is_buffer || module.is_block(block))
            }
            Op::Load | Op::Store | Op::CopyMemory if is_untyped(0) => return None,
            Op::Load => pointee(0) == result && self.is_aligned(1, result),
            Op::Store => pointee(0) == self.type_of(1) && self.is_aligned(2, pointee(0)),
            Op::CopyMemory => pointee(0) == pointee(1),
            _ if let Some(first) = first_index(self.op) => {
                let (own, end) = (module.pointer(result), chain_end(module, self.inst));
                own.is_some_and(|it| Some(it.pointee) == end && Some(it.class) == module.storage_class(self.type_of(0)))
                    && (first.min(1)..count).all(|index| self.is_index(index))
            }
            Op::ArrayLength => {
                let member = part_type(module, pointee(0), self.literals(1));
                module.op_of(member) == Op::TypeRuntimeArray && module.numeric(result) == Some(Numeric::U32)
            }
            Op::CompositeExtract => part_type(module, self.type_of(0), self.literals(1)) == result,
            Op::CompositeInsert => {
                self.type_of(1) == result && part_type(module, result, self.literals(2)) == self.type_of(0)
            }
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => self.has_parts()?,
            Op::CopyObject => self.type_of(0) == result,
            Op::CopyLogical => result != self.type_of(0) && are_alike(module, result?, self.type_of(0)?),
            Op::Phi => (0..count).step_by(2).all(|index| self.type_of(index) == result),
            Op::Select => {
                let lanes = module.numeric(result).map_or(1, |ty| ty.lanes);
                let is_mixed = module.version.0 >= 4;
                let suits = |ty: Numeric| ty.class == Class::Bool && (ty.lanes == lanes || ty.lanes == 1 && is_mixed);
                let is_choosable =
                    is_mixed || module.numeric(result).is_some() || module.storage_class(result).is_some();
                self.numeric(0).is_some_and(suits) && is_choosable && [1, 2].map(|it| self.type_of(it)) == [result; 2]
            }
            Op::BranchConditional => self.numeric(0) == Some(Numeric::BOOL),
            Op::Switch => self.is_index(0),
            Op::Return => is_void(module.type_of(module.function(self.inst))),
            Op::ReturnValue => self.type_of(0) == module.type_of(module.function(self.inst)),
            Op::FunctionCall => {
                let given = [result].into_iter().chain((1..count).map(|index| self.type_of(index)));
                given.eq(self.signature_of(0)?.iter().map(|&ty| Some(TypeId(ty))))
            }
            Op::EntryPoint => self.db.dialect() == Dialect::Kernel || self.signature_of(1)?.len() == 1,
            Op::SampledImage => {
                let image =
                    module.definition_of(result).and_then(|(_, operands)| operands.first().copied().map(TypeId));
                module.op_of(result) == Op::TypeSampledImage && image == self.type_of(0)
            }
            Op::Image => module.definition_of(self.type_of(0)) == Some((Op::TypeSampledImage, &[result?.word()])),
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                let part = self.type_of(0)?;
                self.numeric(0).is_some_and(|ty| ty.class == Class::Int && (!ty.signed || self.op == Op::SMulExtended))
                    && self.type_of(1) == Some(part)
                    && module.definition_of(result) == Some((Op::TypeStruct, &[part.word(); 2]))
            }
            Op::GlslModfStruct | Op::GlslFrexpStruct => {
                let [first, second] = [0, 1].map(|index| module.part_type(result, Some(index)));
                let exponent = module.numeric(second).filter(|ty| ty.class == Class::Int && ty.width == 32);
                let has_second = match self.op {
                    Op::GlslModfStruct => second == first,
                    _ => exponent.map(|ty| ty.lanes) == self.numeric(0).map(|ty| ty.lanes),
                };
                self.numeric(0).is_some_and(|ty| ty.class == Class::Float) && first == self.type_of(0) && has_second
            }
            _ => return self.on_matrices(),
        })
    }

    fn signature_of(&self, index: usize) -> Option<&[u32]> {
        let function = self.module.definition(Id(*self.operands.get(index)?))?;
        Some(self.module.operands(self.module.definition(self.module.operand(function, 1))?))
    }

    /// An access through an address must be aligned to its scalars.
    fn is_aligned(&self, mask: usize, ty: Option<TypeId>) -> bool {
        let stated = self.operands.get(mask).filter(|&bits| bits & MemoryAccess::ALIGNED.bits() != 0);
        let is_physical =
            self.module.storage_class(self.type_of(0)) == Some(StorageClass::PhysicalStorageBuffer as u32);
        let bytes = stated.and(self.operands.get(mask + 1)).zip(self.module.numeric(ty)).filter(|_| is_physical);
        bytes.is_none_or(|(&bytes, ty)| bytes >= u32::from(ty.width / 8))
    }

    fn has_parts(&self) -> Option<bool> {
        let (module, parts) = (self.module, 0..self.operands.len());
        match module.numeric(self.result) {
            Some(whole) if self.op == Op::CompositeConstruct => {
                let lanes = parts.map(|index| {
                    self.numeric(index).filter(|ty| ty.scalar() == whole.scalar()).map(|ty| u32::from(ty.lanes))
                });
                Some(self.operands.len() > 1 && lanes.sum::<Option<u32>>() == Some(whole.lanes.into()))
            }
            _ if !module.is_regular(self.result) => None,
            _ => Some(
                module.part_count(self.result).is_none_or(|count| count == parts.len() as u64)
                    && parts
                        .into_iter()
                        .all(|index| self.type_of(index) == module.part_type(self.result, Some(index as u32))),
            ),
        }
    }

    fn on_matrices(&self) -> Option<bool> {
        // A vector counts as one column.
        let shape = |ty: Option<TypeId>| match self.module.definition_of(ty)? {
            (Op::TypeMatrix, &[column, count]) => Some((self.module.numeric(TypeId(column))?, count as u8)),
            _ => Some((self.module.numeric(ty).filter(|it| it.class == Class::Float)?, 1)),
        };
        let transposed = |(column, count): (Numeric, u8)| (column.with_lanes(count), column.lanes);
        let product = |(left, inner): (Numeric, u8), (right, count): (Numeric, u8)| {
            (left.with_lanes(inner) == right).then_some((left, count))
        };
        let (a, b) = (shape(self.type_of(0)), shape(self.type_of(1)));
        let given = match self.op {
            Op::Transpose => a.map(transposed),
            Op::MatrixTimesVector | Op::MatrixTimesMatrix => a.zip(b).and_then(|(a, b)| product(a, b)),
            Op::VectorTimesMatrix => a.zip(b).and_then(|(a, b)| product(transposed(b), a)),
            Op::OuterProduct => a.zip(b).and_then(|(a, b)| product(a, transposed(b))),
            Op::MatrixTimesScalar => Some(a?).filter(|(column, _)| b == Some((column.scalar(), 1))),
            Op::GlslMatrixInverse => a.filter(|&it| it == transposed(it)),
            Op::GlslDeterminant => a.filter(|&it| it == transposed(it)).map(|(column, _)| (column.scalar(), 1)),
            _ => return None,
        };
        Some(given.is_some() && given == shape(self.result))
    }

    fn arithmetic(&self, signature: Signature) -> Option<bool> {
        let (module, op, count) = (self.module, self.op, signature.operands.len());
        let types: Vec<TypeId> =
            (0..count).map(|index| self.type_of(index)).chain([self.result]).collect::<Option<_>>()?;
        // Cooperative matrices and the like share these opcodes, and have rules of their own.
        (!op.is_atomic() && types.iter().all(|&ty| module.is_regular(ty))).then_some(())?;
        let mut solver = Solver::default();
        let unknowns = Vec::from_iter(types.iter().map(|&ty| solver.known(self.db.as_type(ty))));
        if solver.apply(&signature, unknowns[count], &unknowns[..count]).is_err() {
            return Some(false);
        }
        let (result, first) = (module.numeric(self.result), self.numeric(0));
        let is_signed = |ty: Option<Numeric>| ty.is_some_and(|ty| ty.signed);
        let like_result = |(index, _)| is_signed(self.numeric(index)) == is_signed(result);
        let has_signs =
            signature.operands.iter().enumerate().filter(|(_, it)| it.sign == Sign::OfResult).all(like_result)
                && !(signature.result.sign == Sign::Unsigned && is_signed(result));
        let width = first.map_or(32, |ty| ty.width);
        let has_width = !self.db.features.has(Capability::Shader)
            || !(op.has(Traits::BELOW_64_BITS) && width == 64 || op.has(Traits::ONLY_32_BITS) && width != 32);
        let bits = |ty: Option<TypeId>| match ty.map(|ty| self.db.as_type(ty))? {
            Type::Numeric(ty) => Some(u32::from(ty.width) * u32::from(ty.lanes)),
            _ => module.storage_class(ty).map(|_| 64),
        };
        let is_own_suited = match op {
            Op::UConvert | Op::SConvert | Op::FConvert => result?.width != width,
            Op::QuantizeToF16 => width == 32,
            Op::Bitcast => {
                let is_mixed = result.is_some() != first.is_some() && result.or(first)?.lanes > 1;
                let may_mix =
                    module.version.0 >= 5 || self.db.features.has_extension("SPV_KHR_physical_storage_buffer");
                bits(self.result).is_some() && bits(self.result) == bits(self.type_of(0)) && (!is_mixed || may_mix)
            }
            Op::VectorShuffle => {
                let lanes = u32::from(first?.lanes) + u32::from(self.numeric(1)?.lanes);
                usize::from(result?.lanes) + 2 == self.operands.len()
                    && self.operands[2..].iter().all(|&it| it < lanes || it == u32::MAX)
            }
            _ => true,
        };
        Some(has_signs && has_width && is_own_suited)
    }
}

/// Whether two types differ in nothing but their decorations.
fn are_alike(module: &Module, a: TypeId, b: TypeId) -> bool {
    let (mut pending, mut seen) = (vec![(a, b)], rustc_hash::FxHashSet::default());
    while let Some((a, b)) = pending.pop() {
        match (module.definition_of(a), module.definition_of(b)) {
            _ if a == b || !seen.insert((a, b)) => {}
            (Some((Op::TypeStruct, ours)), Some((Op::TypeStruct, theirs))) if ours.len() == theirs.len() => {
                pending.extend(ours.iter().zip(theirs).map(|(&a, &b)| (TypeId(a), TypeId(b))))
            }
            (Some((Op::TypeArray, &[ours, length])), Some((Op::TypeArray, &[theirs, other])))
                if length == other
                    || module.part_count(a).is_some() && module.part_count(a) == module.part_count(b) =>
            {
                pending.push((TypeId(ours), TypeId(theirs)))
            }
            _ => return false,
        }
    }
    true
}
