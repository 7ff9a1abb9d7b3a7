//! Explicit layout after types have changed, by Vulkan's "Offset and Stride Assignment".
//!
//! The host sees offsets and strides, so the invariant is that none changes unless it must, and then it only grows. What
//! it must do is taken from the strictest rules that the module kept to before.

use enumerants::{Capability, Decoration, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Editor, annotations, declarations, retype};
use crate::spirv::module::Words;
use crate::spirv::{Inst, Module, Numeric, Op, TypeId, Version, words};

/// From the strictest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Rules {
    /// std140 in uniform buffers, and std430 elsewhere.
    Standard,
    /// A vector needs only the alignment of its scalar, unless it would straddle 16 bytes.
    Relaxed,
    /// The same with std430 everywhere.
    UniformStandard,
    Scalar,
}

impl Rules {
    pub fn of(module: &Module) -> Rules {
        let stricter = [Rules::Standard, Rules::Relaxed, Rules::UniformStandard];
        stricter.into_iter().find(|&rules| !Layout::of(module, rules, None).has_moved).unwrap_or(Rules::Scalar)
    }
}

/// Gives the `changed` types the offsets and strides that they need.
pub fn repair(editor: &mut Editor, rules: Rules, changed: &FxHashSet<TypeId>) {
    let Layout { stated, obsolete, .. } = Layout::of(&editor.db.module, rules, Some(changed));
    obsolete.into_iter().for_each(|inst| editor.db.module.remove(inst));
    stated.into_iter().for_each(|(op, operands)| annotations::annotate(&mut editor.db.module, op, &operands));
}

#[derive(Clone, Copy)]
struct Extent {
    size: u64,
    alignment: u64,
    /// The next member may not start before a multiple of the alignment.
    is_padded: bool,
}

/// The decorations of one member.
#[derive(Clone, Copy, Default)]
struct Member {
    offset: Option<Stated>,
    matrix_stride: Option<Stated>,
    /// `RowMajor` or `ColMajor`.
    order: Option<Inst>,
    is_row_major: bool,
}

#[derive(Clone, Copy)]
struct Stated {
    inst: Inst,
    value: u64,
}

struct Layout<'a> {
    module: &'a Module,
    rules: Rules,
    /// The types that have the extended alignment of std140.
    extended: FxHashSet<TypeId>,
    structs: FxHashMap<TypeId, Extent>,
    strides: FxHashMap<TypeId, u64>,
    /// The type at hand may be changed.
    is_open: bool,
    /// The decorations to add, and those to remove.
    stated: Vec<(Op, Words)>,
    obsolete: Vec<Inst>,
    /// A number that was there has had to change.
    has_moved: bool,
}

impl<'a> Layout<'a> {
    fn of(module: &'a Module, rules: Rules, changed: Option<&FxHashSet<TypeId>>) -> Layout<'a> {
        let (types, (mut laid_out, mut extended)) = (module.types(), <(FxHashSet<_>, FxHashSet<_>)>::default());
        for pointer in types.iter().filter_map(|&ty| module.pointer(ty)) {
            let (class, inner) = (StorageClass::from_u32(pointer.class), module.innermost(Some(pointer.pointee)));
            // An array of buffers has no stride.
            let root = if module.is_block(inner) {
                inner
            } else {
                Some(pointer.pointee).filter(|_| class == Some(StorageClass::PhysicalStorageBuffer))
            };
            laid_out.extend(root.filter(|_| !matches!(class, Some(StorageClass::Input | StorageClass::Output))));
            let is_uniform =
                class == Some(StorageClass::Uniform) && module.decoration(inner, Decoration::Block).is_some();
            extended.extend(root.filter(|_| is_uniform && rules < Rules::UniformStandard));
        }
        for &ty in types.iter().rev() {
            for set in [&mut laid_out, &mut extended].into_iter().filter(|set| set.contains(&ty)) {
                set.extend(parts(module, ty));
            }
        }
        let (structs, strides, stated, obsolete) = Default::default();
        let mut layout =
            Layout { module, rules, extended, structs, strides, is_open: true, stated, obsolete, has_moved: false };
        for ty in types.into_iter().filter(|ty| laid_out.contains(ty)) {
            layout.is_open = changed.is_none_or(|changed| changed.contains(&ty));
            match module.op_of(ty) {
                Op::TypeStruct => _ = layout.place_members(ty),
                _ => _ = layout.extent(ty, None),
            }
        }
        layout
    }

    /// Keeps a stated number if it `is_right`, and else states `needed` in its place. `head` has the other operands.
    fn settle(&mut self, head: &[u32], stated: Option<Stated>, is_right: impl Fn(u64) -> bool, needed: u64) -> u64 {
        match stated {
            Some(Stated { value, .. }) if is_right(value) || !self.is_open => return value,
            Some(Stated { inst, .. }) => {
                self.obsolete.push(inst);
                self.has_moved = true;
            }
            None if !self.is_open => return needed,
            None => {}
        }
        let op = if head.len() == 2 { Op::Decorate } else { Op::MemberDecorate };
        self.stated.push((op, head.iter().copied().chain([needed.min(u32::MAX.into()) as u32]).collect()));
        needed
    }

    fn settle_stride(&mut self, head: &[u32], stated: Option<Stated>, part: Extent) -> u64 {
        let needed = stated.map_or(part.size, |it| it.value.max(part.size)).max(1).next_multiple_of(part.alignment);
        self.settle(head, stated, |stride| stride == needed, needed)
    }

    fn of_numeric(&self, ty: Numeric) -> Extent {
        let (scalar, lanes) = (u64::from(ty.width.div_ceil(8)), u64::from(ty.lanes));
        let alignment = if self.rules == Rules::Scalar { scalar } else { scalar * lanes.next_power_of_two() };
        Extent { size: scalar * lanes, alignment, is_padded: false }
    }

    /// That of a part of `holder`, as an array or a struct rounds it up.
    fn aggregated(&self, holder: TypeId, part: Extent) -> Extent {
        let least = if self.extended.contains(&holder) { 16 } else { 1 };
        Extent { alignment: part.alignment.max(least), is_padded: self.rules != Rules::Scalar, ..part }
    }

    /// A matrix has one only as a member, which is given by its struct and its index.
    fn extent(&mut self, ty: TypeId, member: Option<(TypeId, u32, Member)>) -> Option<Extent> {
        let (module, mut arrays) = (self.module, Vec::from_iter(self.module.through_arrays(Some(ty))));
        let innermost = arrays.pop()?;
        let mut extent = match module.definition_of(innermost)? {
            _ if let Some(numeric) = module.numeric(innermost) => self.of_numeric(numeric),
            (Op::TypePointer | Op::TypeUntypedPointerKHR, _) => Extent { size: 8, alignment: 8, is_padded: false },
            (Op::TypeMatrix, &[column, count]) => self.of_matrix(module.numeric(TypeId(column))?, count as u8, member?),
            _ => *self.structs.get(&innermost)?,
        };
        for array in arrays.into_iter().rev() {
            let element = self.aggregated(array, extent);
            let stride = self.strides.get(&array).copied().unwrap_or_else(|| {
                let stated = module.find_decoration(array.id(), Decoration::ArrayStride as u32);
                let stated =
                    stated.and_then(|it| Some(Stated { inst: it.inst, value: (*it.parameters.first()?).into() }));
                self.settle_stride(&words![array, Decoration::ArrayStride as u32], stated, element)
            });
            self.strides.insert(array, stride);
            let others = module.part_count(array).unwrap_or(1).saturating_sub(1);
            extent =
                Extent { size: stride.saturating_mul(others).saturating_add(element.size).min(1 << 40), ..element };
        }
        Some(extent)
    }

    fn of_matrix(&mut self, column: Numeric, columns: u8, (holder, index, member): (TypeId, u32, Member)) -> Extent {
        let (vector, count) =
            if member.is_row_major { (column.with_lanes(columns), column.lanes) } else { (column, columns) };
        if member.order.is_none() && self.is_open {
            self.stated
                .push((Op::MemberDecorate, Words::from_slice(&words![holder, index, Decoration::ColMajor as u32])));
        }
        let vector = self.aggregated(holder, self.of_numeric(vector));
        let stride =
            self.settle_stride(&words![holder, index, Decoration::MatrixStride as u32], member.matrix_stride, vector);
        Extent { size: stride * u64::from(count), ..vector }
    }

    fn place_members(&mut self, ty: TypeId) -> Option<()> {
        let (module, types) = (self.module, Vec::from_iter(parts(self.module, ty)));
        let members = members(module, ty, types.len());
        // A new member comes after the one that is declared before it.
        let mut last = 0;
        let mut order = Vec::from_iter((0..).zip(&members).map(|(index, member)| {
            last = member.offset.map_or(last, |it| it.value);
            (last, index)
        }));
        order.sort_unstable();
        let (mut whole, mut end) = (Extent { size: 0, alignment: 1, is_padded: false }, 0u64);
        for (_, index) in order {
            let (own, member) = (types[index as usize], members[index as usize]);
            if self.is_open && module.op_of(module.innermost(Some(own))) != Op::TypeMatrix {
                self.obsolete.extend(member.order.into_iter().chain(member.matrix_stride.map(|it| it.inst)));
            }
            let extent = self.extent(own, Some((ty, index, member)))?;
            let relaxed =
                module.numeric(own).filter(|_| self.rules != Rules::Standard).map(|it| u64::from(it.width.div_ceil(8)));
            let is_relaxed = |offset: u64| {
                let stays_within =
                    if extent.size <= 16 { offset % 16 + extent.size <= 16 } else { offset.is_multiple_of(16) };
                relaxed.is_some_and(|scalar| offset.is_multiple_of(scalar) && stays_within)
            };
            let is_right =
                |offset: u64| offset >= end && (offset.is_multiple_of(extent.alignment) || is_relaxed(offset));
            let needed = member.offset.map_or(end, |it| it.value.max(end)).next_multiple_of(extent.alignment);
            let offset = self.settle(&words![ty, index, Decoration::Offset as u32], member.offset, is_right, needed);
            whole = Extent { size: offset + extent.size, alignment: whole.alignment.max(extent.alignment), ..whole };
            end = whole.size.next_multiple_of(if extent.is_padded { extent.alignment } else { 1 });
        }
        self.structs.insert(ty, self.aggregated(ty, whole));
        Some(())
    }
}

/// The types that the memory of an array or a struct holds.
fn parts(module: &Module, ty: TypeId) -> impl Iterator<Item = TypeId> {
    let parts = match module.definition_of(ty) {
        Some((Op::TypeStruct, members)) => members,
        Some((Op::TypeArray | Op::TypeRuntimeArray, operands)) => &operands[..1],
        _ => &[],
    };
    parts.iter().copied().map(TypeId)
}

fn members(module: &Module, ty: TypeId, count: usize) -> Vec<Member> {
    let mut members = vec![Member::default(); count];
    for it in module.decorations(ty) {
        let Some(member) = it.member.and_then(|index| members.get_mut(index as usize)) else { continue };
        let stated = it.parameters.first().map(|&value| Stated { inst: it.inst, value: value.into() });
        match Decoration::from_u32(it.decoration) {
            Some(Decoration::Offset) => member.offset = stated,
            Some(Decoration::MatrixStride) => member.matrix_stride = stated,
            Some(Decoration::RowMajor) => (member.order, member.is_row_major) = (Some(it.inst), true),
            Some(Decoration::ColMajor) => member.order = Some(it.inst),
            _ => {}
        }
    }
    members
}

/// Gives each variable whose storage class allows no explicit layout a type without one.
pub fn strip_from_variables(editor: &mut Editor) {
    let (module, features) = (&editor.db.module, &editor.db.features);
    let forbids = |class: u32| match StorageClass::from_u32(class) {
        Some(StorageClass::Function | StorageClass::Private) => module.version >= Version(5),
        Some(StorageClass::Workgroup) => !features.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
        _ => false,
    };
    let variables = module.instructions_with(Some(&[Op::Variable])).into_iter();
    let variables = variables.filter_map(|inst| Some((inst, module.pointer(module.result_type(inst))?)));
    let variables = Vec::from_iter(variables.filter(|(_, it)| features.has(Capability::Shader) && forbids(it.class)));
    let (types, mut held) = (module.types(), FxHashSet::from_iter(variables.iter().map(|(_, it)| it.pointee)));
    for &ty in types.iter().rev() {
        held.extend(held.contains(&ty).then(|| parts(module, ty)).into_iter().flatten());
    }
    let mut twins = FxHashMap::<u32, u32>::default();
    for ty in types.into_iter().filter(|ty| held.contains(ty)) {
        let module = &editor.db.module;
        let Some((op, operands)) = module.definition_of(ty).filter(|_| parts(module, ty).next().is_some()) else {
            continue;
        };
        let plain: Words = operands.iter().map(|part| *twins.get(part).unwrap_or(part)).collect();
        let layout = [Decoration::Offset, Decoration::ArrayStride, Decoration::MatrixStride, Decoration::Block];
        if *plain != *operands || layout.into_iter().any(|it| module.find_decoration(ty.id(), it as u32).is_some()) {
            twins.insert(ty.word(), declarations::declare_type(editor, op, &plain).word());
        }
    }
    for (variable, pointer) in variables {
        if let Some(&twin) = twins.get(&pointer.pointee.word()) {
            retype::retype_variable(editor, variable, pointer.class, TypeId(twin));
        }
    }
}
