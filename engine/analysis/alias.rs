//! Alias analysis by storage class, root variable and constant indices.
//!
//! A pointer is followed through its access chains to a root. The invariant: [`MemoryLocation::may_alias`] is false
//! only for two pointers that overlap on no run, whatever the host binds.

use enumerants::{BuiltIn, Capability, Decoration, StorageClass};
use rustc_hash::FxHashMap;

use super::Db;
use crate::spirv::{Id, Op};

/// How many access chains a pointer is followed through.
const MAX_CHAINS: usize = 16;
/// Stands for an index that is computed, or that a path doesn't have.
const ANY: u32 = u32::MAX;

/// Memory of different kinds never overlaps, but for the last.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Nothing writes it while the shader runs.
    Fixed,
    Function,
    Private,
    Output,
    Workgroup,
    /// Buffers and the like. The host may bind one twice.
    Outside,
    Any,
}

#[derive(Clone, Copy)]
pub struct MemoryLocation {
    kind: Kind,
    root: Id,
    root_op: Op,
    /// The first indices from the root.
    path: [u32; 4],
    /// How many there are in all, up to 255; `None` where they tell nothing.
    depth: Option<u8>,
    /// It doesn't change unless the shader, or another invocation that it waits for, writes it.
    pub is_steady: bool,
}

impl MemoryLocation {
    /// `roots` keeps what has been found out about variables.
    pub fn of(db: &Db, pointer: Id, roots: &mut FxHashMap<Id, MemoryLocation>) -> MemoryLocation {
        let module = &db.module;
        let base = |&id: &Id| module.operand(module.definition(id).filter(|&it| module.op(it).is_access_chain())?, 0);
        let mut chains = smallvec::SmallVec::<[Id; 4]>::new();
        std::iter::successors(Some(pointer), base).take(MAX_CHAINS).for_each(|chain| chains.push(chain));
        let root = chains[chains.len() - 1];
        let mut location = *roots.entry(root).or_insert_with(|| MemoryLocation::of_root(db, root));
        let (class, mut ty) = module.pointer(module.type_of(root)).map(|it| (it.class, it.pointee)).unzip();
        let is_physical =
            class == Some(StorageClass::PhysicalStorageBuffer as u32) || db.features.has(Capability::Addresses);
        for &index in chains
            .iter()
            .rev()
            .skip(1)
            .filter_map(|&chain| module.definition(chain))
            .flat_map(|chain| &module.id_operands(chain)[1..])
        {
            let index = module.scalar_constant(index).and_then(|it| u32::try_from(it).ok());
            if is_physical {
                // An index out of bounds is defined there, and may lead into any other part.
                if index.zip(module.part_count(ty)).is_none_or(|(index, count)| u64::from(index) >= count) {
                    return MemoryLocation { path: [ANY; 4], depth: None, ..location };
                }
                ty = module.part_type(ty, index);
            }
            if let Some(slot) = location.depth.and_then(|depth| location.path.get_mut(usize::from(depth))) {
                *slot = index.unwrap_or(ANY);
            }
            location.depth = location.depth.map(|depth| depth.saturating_add(1));
        }
        location
    }

    fn of_root(db: &Db, root: Id) -> MemoryLocation {
        let module = &db.module;
        let pointer = module.pointer(module.type_of(root));
        let (class, mut whole) =
            (pointer.and_then(|it| StorageClass::from_u32(it.class)), pointer.map(|it| it.pointee));
        let root_op = module.op_of(root);
        let is_variable = root_op == Op::Variable;
        let is_array = |ty| matches!(module.op_of(ty), Op::TypeArray | Op::TypeRuntimeArray);
        let (is_numeric, has_descriptors) = (module.numeric(whole).is_some(), is_array(whole));
        whole = module.part_type(whole, None).filter(|_| has_descriptors).or(whole);
        // Demotion and the calls of ray tracing change some built-ins.
        let may_change = || match module.decoration(root, Decoration::BuiltIn) {
            Some(&[name]) if name == BuiltIn::HelperInvocation as u32 => true,
            _ => db.features.has(Capability::RayTracingKHR) || db.features.has(Capability::RayTracingNV),
        };
        // A buffer that is only read here may be written through another binding.
        let is_aliased =
            [Decoration::Aliased, Decoration::Coherent].iter().any(|&it| module.decoration(root, it).is_some());
        let kind = match class {
            Some(StorageClass::Function) => Kind::Function,
            Some(StorageClass::Private) => Kind::Private,
            Some(StorageClass::Output) => Kind::Output,
            Some(StorageClass::Workgroup) => Kind::Workgroup,
            Some(StorageClass::UniformConstant | StorageClass::PushConstant) => Kind::Fixed,
            Some(StorageClass::Input) if is_variable && !may_change() => Kind::Fixed,
            Some(StorageClass::Uniform)
                if is_variable && !is_aliased && module.decoration(whole, Decoration::Block).is_some() =>
            {
                Kind::Fixed
            }
            None | Some(StorageClass::Generic) => Kind::Any,
            Some(_) => Kind::Outside,
        };
        let depth = (kind != Kind::Outside || !has_descriptors).then_some(0);
        let is_known = || is_variable && is_numeric && module.decoration(root, Decoration::Volatile).is_none();
        MemoryLocation {
            kind,
            root,
            root_op,
            path: [ANY; 4],
            depth,
            is_steady: !db.features.has_volatile || is_known(),
        }
    }

    pub fn is_fixed(&self) -> bool {
        self.kind == Kind::Fixed
    }

    /// Whether no other invocation can see it.
    pub fn is_own(&self) -> bool {
        matches!(self.kind, Kind::Function | Kind::Private)
    }

    #[inline]
    pub fn may_alias(&self, other: &MemoryLocation, db: &Db) -> bool {
        if self.kind != other.kind {
            return self.kind == Kind::Any || other.kind == Kind::Any;
        }
        if self.root == other.root {
            return self.path.iter().zip(other.path).all(|(&a, b)| a == b || a == ANY || b == ANY);
        }
        match (self.kind, [self.root_op, other.root_op]) {
            (Kind::Outside | Kind::Any, _) => true,
            (Kind::Workgroup, _) if db.features.has(Capability::WorkgroupMemoryExplicitLayoutKHR) => true,
            (Kind::Function, [Op::Variable, Op::FunctionParameter] | [Op::FunctionParameter, Op::Variable]) => false,
            (_, roots) => roots != [Op::Variable; 2],
        }
    }
}
