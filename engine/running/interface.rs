//! What a module shows to the host: entry points, the names of inputs and outputs, and the layout of buffers.

use enumerants::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use super::BufferKey;
use super::collectives::is_collective;
use crate::analysis::cfg::Cfg;
use crate::spirv::traits::Traits;
use crate::spirv::types::PointerType;
use crate::spirv::{AnyId, FunctionId, Id, Inst, Kind, Label, Module, Op, TypeId, operands};

#[derive(Clone)]
pub struct EntryPoint {
    pub inst: Inst,
    pub model: u32,
    pub name: String,
    pub function: FunctionId,
}

impl EntryPoint {
    pub fn is(&self, model: ExecutionModel) -> bool {
        self.model == model as u32
    }

    pub fn has_workgroup(&self) -> bool {
        use ExecutionModel::*;
        [GLCompute, MeshEXT, TaskEXT, MeshNV, TaskNV].into_iter().any(|model| self.is(model))
    }

    /// Whether another shader has filled the variables of a storage class.
    pub(super) fn is_handed(&self, class: StorageClass) -> bool {
        match class {
            StorageClass::IncomingRayPayloadKHR | StorageClass::IncomingCallableDataKHR => true,
            StorageClass::HitAttributeKHR => !self.is(ExecutionModel::IntersectionKHR),
            StorageClass::TaskPayloadWorkgroupEXT => self.is(ExecutionModel::MeshEXT),
            _ => false,
        }
    }

    pub fn describe(&self) -> String {
        format!("the {} entry point `{}`", Kind::ExecutionModel.spell(self.model).unwrap_or_default(), self.name)
    }
}

/// How a matrix lies in a buffer: its stride, and this bit if it is stored by rows.
pub const ROW_MAJOR: u64 = 1 << 32;

pub struct Shader<'a> {
    pub module: &'a Module,
    pub entries: Vec<EntryPoint>,
    /// For each member of a struct: its offset, and how its matrices lie.
    pub(super) members: FxHashMap<(TypeId, u32), (u64, u64)>,
    /// The types and constants, in order.
    pub(super) declarations: Vec<Inst>,
    /// The constant that is the built-in of this name.
    pub(super) workgroup_size: Option<Id>,
    /// The place of each reachable block in the reverse postorder of its function.
    pub ranks: FxHashMap<Label, usize>,
    /// By header.
    pub(super) loop_merges: FxHashMap<Label, Label>,
    pub(super) float_carriers: FxHashSet<Inst>,
}

/// One binding of a descriptor set, or all of them.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub set: u32,
    pub binding: Option<u32>,
}

/// A variable that stands for buffers of the host.
pub struct Resource {
    pub key: BufferKey,
    pub is_uniform: bool,
    pub ty: TypeId,
}

impl<'a> Shader<'a> {
    pub fn new(module: &'a Module) -> Shader<'a> {
        let entry = |inst: Inst| {
            let (model, function) = (module.operands(inst)[0], FunctionId(module.operands(inst)[1]));
            EntryPoint { inst, model, function, name: operands::string(&module.operands(inst)[2..]) }
        };
        let mut members = FxHashMap::<_, (u64, u64)>::default();
        for ty in module.with_op(Op::TypeStruct).filter_map(|inst| module.result(inst)).map(Id::as_type) {
            for (member, it) in module.decorations(ty).iter().filter_map(|it| Some((it.member?, it))) {
                let (offset, matrices) = members.entry((ty, member)).or_default();
                match (Decoration::from_u32(it.decoration), it.parameters) {
                    (Some(Decoration::Offset), &[bytes]) => *offset = bytes.into(),
                    (Some(Decoration::MatrixStride), &[bytes]) => *matrices |= u64::from(bytes),
                    (Some(Decoration::RowMajor), _) => *matrices |= ROW_MAJOR,
                    _ => {}
                }
            }
        }
        let globals = module.instructions().take_while(|&inst| module.op(inst) != Op::Function);
        let declares = Traits::TYPE | Traits::CONSTANT | Traits::SPEC_CONSTANT | Traits::UNDEFINED;
        let blocks = |function| Cfg::of(module, function).labels.into_iter().zip(0..);
        let merge = |inst: Inst| Some((module.block(inst)?, module.label_operand(inst, 0)?));
        let mut shader = Shader {
            module,
            entries: module.with_op(Op::EntryPoint).map(entry).collect(),
            members,
            declarations: globals.filter(|&inst| module.op(inst).has(declares)).collect(),
            workgroup_size: None,
            ranks: module.functions().flat_map(blocks).collect(),
            float_carriers: super::punning::float_carriers(module),
            loop_merges: module.with_op(Op::LoopMerge).filter_map(merge).collect(),
        };
        let mut constants = shader.declarations.iter().filter_map(|&inst| module.result(inst));
        shader.workgroup_size = constants.find(|&id| shader.built_in(id) == Some(BuiltIn::WorkgroupSize));
        shader
    }

    /// Whether invocations see one another's values.
    pub fn is_tangled(&self) -> bool {
        self.module.instructions().any(|inst| is_collective(self.module.op(inst)))
    }

    /// Whether the invocations of a workgroup work together in any way.
    pub fn cooperates(&self) -> bool {
        let module = self.module;
        let is_shared = |inst: Inst| module.literal(inst, 0) == Some(StorageClass::Workgroup as u32);
        self.is_tangled()
            || module.with_op(Op::ControlBarrier).next().is_some()
            || module.with_op(Op::Variable).any(is_shared)
    }

    pub(super) fn number(&self, id: impl AnyId, decoration: Decoration) -> Option<u32> {
        self.module.decoration(id, decoration)?.first().copied()
    }

    pub(super) fn built_in(&self, id: Id) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.number(id, Decoration::BuiltIn)?)
    }

    pub fn resource(&self, variable: Id) -> Option<Resource> {
        let PointerType { class, pointee: ty } = self.module.pointer(self.module.type_of(variable))?;
        let number = |decoration| self.number(variable, decoration).unwrap_or(0);
        let key = match StorageClass::from_u32(class)? {
            StorageClass::PushConstant => BufferKey::PushConstants,
            StorageClass::ShaderRecordBufferKHR => BufferKey::ShaderRecord,
            StorageClass::Uniform | StorageClass::StorageBuffer => BufferKey::Descriptor {
                set: number(Decoration::DescriptorSet),
                binding: number(Decoration::Binding),
                element: 0,
            },
            _ => return None,
        };
        let is_block = self.module.decoration(self.module.innermost(Some(ty)), Decoration::BufferBlock).is_none();
        Some(Resource { key, is_uniform: class == StorageClass::Uniform as u32 && is_block, ty })
    }

    /// The name by which the host knows a variable, or a member of a struct. Empty if it has none of its own.
    pub(super) fn label(&self, id: impl AnyId, member: Option<u32>) -> String {
        use Decoration::{Binding, Component, DescriptorSet, Index, Location};
        let all = self.module.decorations(id);
        let number = |wanted: Decoration| {
            all.iter().find(|it| it.member == member && it.decoration == wanted as u32)?.parameters.first().copied()
        };
        let places = [
            (Location, "location"),
            (Component, "component"),
            (Index, "index"),
            (DescriptorSet, "set"),
            (Binding, "binding"),
        ];
        let places =
            places.into_iter().filter_map(|(decoration, word)| Some(format!("{word} {}", number(decoration)?)));
        let built_in = number(Decoration::BuiltIn).and_then(|value| Kind::BuiltIn.spell(value));
        built_in.unwrap_or_else(|| places.collect::<Vec<_>>().join(" "))
    }

    /// The bytes that a type takes in a buffer. `count` gives the length of an array.
    pub fn extent(&self, mut ty: TypeId, count: impl Fn(TypeId) -> u64) -> Option<u64> {
        let (module, mut start, mut matrices) = (self.module, 0u64, 0);
        loop {
            let stride = |ty: TypeId| self.number(ty, Decoration::ArrayStride).map(u64::from);
            let size = match module.definition_of(ty)? {
                (Op::TypeStruct, members) if !members.is_empty() => {
                    let placed =
                        (0..).zip(members).filter_map(|(index, &it)| Some((*self.members.get(&(ty, index))?, it)));
                    let ((offset, layout), member) = placed.max()?;
                    (start, matrices, ty) = (start + offset, layout, TypeId(member));
                    continue;
                }
                (Op::TypeArray | Op::TypeRuntimeArray, _) => stride(ty)?.checked_mul(count(ty))?,
                (Op::TypeMatrix, &[column, _]) if matrices & ROW_MAJOR != 0 => {
                    (matrices ^ ROW_MAJOR) * module.part_count(TypeId(column))?
                }
                (Op::TypeMatrix, &[_, columns]) => matrices * u64::from(columns),
                _ => module.numeric(ty).map(|it| u64::from(it.width / 8) * u64::from(it.lanes))?,
            };
            return start.checked_add(size);
        }
    }
}
