//! What an instruction needs because of the values and types of its operands, which the grammar doesn't say.

use enumerants::{Capability, Dim, GroupOperation, ImageFormat, MemoryModel, Scope, StorageClass};

use super::features::{Features, Missing, Unavailable};
use super::ids::TypeId;
use super::{Class, Id, Inst, Kind, Module, Numeric, Op, Version};

/// What is known of an operand.
#[derive(Clone, Copy)]
pub struct Given {
    pub kind: Kind,
    /// A literal, an enumerant, or the value of a constant.
    pub number: Option<u32>,
    pub numeric: Option<Numeric>,
    /// Any other type that the module has, or zero.
    pub ty: Option<TypeId>,
}

/// An instruction, in a module or about to be.
pub struct Usage<'a> {
    /// That of the types.
    pub module: &'a Module,
    pub op: Op,
    pub result: Option<Numeric>,
    pub operands: &'a [Given],
}

impl Module {
    pub fn givens(&self, inst: Inst) -> Vec<Given> {
        let given = |kind: Kind, word: u32| match kind.is_id() {
            true => {
                let number = self.scalar_constant(Id(word)).map(|bits| bits as u32);
                Given { kind, number, numeric: self.numeric_of(Id(word)), ty: self.type_of(Id(word)) }
            }
            false => Given { kind, number: Some(word), numeric: None, ty: None },
        };
        self.spans(inst).filter_map(|span| Some(given(span.kind?, self.literal(inst, span.words.start)?))).collect()
    }

    fn has_device_scope(&self) -> bool {
        let takes_scope = |&inst: &Inst| self.op(inst).info().operands.iter().any(|it| it.kind != Kind::IdRef);
        self.instructions().filter(takes_scope).any(|inst| self.givens(inst).iter().any(Given::is_device_scope))
    }
}

impl Given {
    fn is_device_scope(&self) -> bool {
        self.kind == Kind::IdScope && self.number == Some(Scope::Device as u32)
    }
}

impl Features {
    /// Adds to `missing` what an instruction needs beyond what the grammar lists for its opcode and enumerants.
    pub fn require_implied(&self, usage: &Usage, missing: &mut Missing) -> Result<(), Unavailable> {
        for given in usage.operands.iter().filter(|it| matches!(it.kind, Kind::IdScope | Kind::IdMemorySemantics)) {
            let parts = given.number.into_iter().flat_map(|number| given.kind.spelled_as().parts(number)).flatten();
            // Compilers set every storage bit, and validators ask for no capability of those.
            for part in parts.filter(|it| !matches!(it.name, "UniformMemory" | "AtomicCounterMemory")) {
                self.require(&part.requirements, missing)?;
            }
        }
        for capability in self.implied_capabilities(usage) {
            self.require_capability(capability as u32, missing)?;
        }
        match self.implied_version(usage) {
            Some(version) if version > self.version => Err(Unavailable::Version(version)),
            _ => Ok(()),
        }
    }

    fn implied_capabilities(&self, usage: &Usage) -> Vec<Capability> {
        use Capability::*;
        let &Usage { module, op, result, operands } = usage;
        let number = |index: usize| operands.get(index).and_then(|it| it.number);
        let mut needed = Vec::new();
        let has_device_scope = match op {
            Op::MemoryModel => number(1) == Some(MemoryModel::Vulkan as u32) && module.has_device_scope(),
            _ => self.has(VulkanMemoryModel) && operands.iter().any(Given::is_device_scope),
        };
        needed.extend(has_device_scope.then_some(VulkanMemoryModelDeviceScope));

        let accessed = result.or(operands.last().and_then(|value| value.numeric));
        let image = operands.first().and_then(|it| module.definition_of(it.ty));
        let lacks_format = self.has(Shader)
            && matches!(image, Some((Op::TypeImage, &[_, dim, _, _, _, _, format, ..]))
                if format == ImageFormat::Unknown as u32 && dim != Dim::DimSubpassData as u32);
        match op {
            _ if op.is_atomic() => needed.extend(accessed.and_then(|ty| atomic_capability(op, ty))),
            Op::ImageRead | Op::ImageSparseRead if lacks_format => needed.push(StorageImageReadWithoutFormat),
            Op::ImageWrite if lacks_format => needed.push(StorageImageWriteWithoutFormat),
            Op::TypeImage
                if let [Some(dim), Some(arrayed), Some(multisampled), Some(sampled)] = [1, 3, 4, 5].map(number) =>
            {
                let (dim, is_storage) = (Dim::from_u32(dim), sampled == 2 && dim != Dim::DimSubpassData as u32);
                needed.extend(match dim {
                    Some(Dim::Dim1D) if is_storage => Some(Image1D),
                    Some(Dim::DimRect) if is_storage => Some(ImageRect),
                    Some(Dim::DimBuffer) if is_storage => Some(ImageBuffer),
                    Some(Dim::DimCube) if arrayed == 1 => {
                        Some(if is_storage { ImageCubeArray } else { SampledCubeArray })
                    }
                    _ => None,
                });
                needed.extend((is_storage && multisampled == 1).then_some(StorageImageMultisample));
                needed.extend((is_storage && multisampled == 1 && arrayed == 1).then_some(ImageMSArray));
            }
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                needed.extend(operands.first().and_then(|it| it.numeric).and_then(|ty| match (ty.lanes, ty.width) {
                    (1, _) => Some(DotProductInput4x8BitPacked),
                    _ if self.has(DotProductInputAll) => None,
                    (4, 8) => Some(DotProductInput4x8Bit),
                    _ => Some(DotProductInputAll),
                }))
            }
            // The opcode lists this beside the capabilities of the other group operations.
            _ if op.info().requirements.capabilities.contains(&(GroupNonUniformArithmetic as u32)) => {
                let is_plain = number(1).is_some_and(|it| it <= GroupOperation::ExclusiveScan as u32);
                needed.extend(is_plain.then_some(GroupNonUniformArithmetic));
            }
            _ => {}
        }
        needed
    }

    fn implied_version(&self, &Usage { op, operands, .. }: &Usage) -> Option<Version> {
        let masks = || operands.iter().filter(|it| it.kind == Kind::MemoryAccess).count();
        let computes = |inner: Op| operands[0].number == Some(inner.info().number);
        match op {
            Op::CopyMemory | Op::CopyMemorySized if masks() > 1 => Some(Version(4)),
            Op::SpecConstantOp if computes(Op::UConvert) && self.has(Capability::Shader) => Some(Version(4)),
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast if operands.last()?.number.is_none() => {
                Some(Version(5))
            }
            _ => None,
        }
    }

    /// Whether a pointer of this storage class may be the result of a selection or a phi.
    pub fn may_choose_pointer(&self, class: u32) -> bool {
        self.has(Capability::Addresses)
            || match StorageClass::from_u32(class) {
                Some(StorageClass::PhysicalStorageBuffer) => true,
                Some(StorageClass::StorageBuffer) => self.has(Capability::VariablePointersStorageBuffer),
                Some(StorageClass::Workgroup) => self.has(Capability::VariablePointers),
                _ => false,
            }
    }
}

fn atomic_capability(op: Op, ty: Numeric) -> Option<Capability> {
    use Capability::*;
    let by_width = match op {
        Op::AtomicFAddEXT => [AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT],
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => {
            [AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT]
        }
        _ => return (ty.class == Class::Int && ty.width == 64).then_some(Int64Atomics),
    };
    let index = [16, 32, 64].iter().position(|&width| width == ty.width)?;
    Some(if ty.lanes > 1 { AtomicFloat16VectorNV } else { by_width[index] })
}
