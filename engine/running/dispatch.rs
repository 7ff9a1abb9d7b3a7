//! Which invocations run, and in what order.

use std::rc::Rc;

use enumerants::{BuiltIn, ExecutionMode, ExecutionModel, Scope, StorageClass};
use smallvec::{SmallVec, smallvec};

use super::collectives::{is_collective, is_of_quads, words_of};
use super::invocation::{Invocation, QUAD, Shape};
use super::recipe::SCOUT;
use super::run::{Interpreter, defined};
use super::stop::{Stop, Stopped};
use crate::semantics::flat::Cell;
use crate::spirv::{FunctionId, Id, Inst, Numeric, Op};

/// A larger workgroup is the only one of its run.
const SMALL_GROUP: u32 = 16;
const LARGEST_GROUP: u64 = 1 << 16;
/// Devices go no further, so specialisation doesn't either.
const LARGEST_SPECIALISED_GROUP: u64 = 1024;

impl Interpreter<'_, '_> {
    fn workgroup_size(&mut self) -> Result<[u32; 3], Stop> {
        let module = self.module;
        let mut size = self.shader.workgroup_size.map(|id| self.value(id)).transpose()?;
        for mode in module.with_op(Op::ExecutionMode).chain(module.with_op(Op::ExecutionModeId)) {
            let [function, mode, parameters @ ..] = module.operands(mode) else { continue };
            match ExecutionMode::from_u32(*mode)
                .filter(|_| FunctionId(*function) == self.entry.function && size.is_none())
            {
                Some(ExecutionMode::LocalSize) => {
                    size = Some(parameters.iter().map(|&it| defined(it.into())).collect())
                }
                Some(ExecutionMode::LocalSizeId) => {
                    size = Some(parameters.iter().map(|&it| self.scalar(Id(it))).collect::<Result<_, _>>()?)
                }
                _ => {}
            }
        }
        // Only Vulkan insists on one.
        let size =
            size.map_or(Ok([defined(1); 3]), |size| <[Cell; 3]>::try_from(&size[..])).map_err(|_| Stop::Invalid)?;
        let largest = if self.world.specialises() { LARGEST_SPECIALISED_GROUP } else { LARGEST_GROUP };
        match size.iter().fold(1, |count: u64, it| count.saturating_mul(it.value)) {
            0 => Err(Stop::Undefined("has a workgroup with no invocations")),
            count if count > largest => Err(Stop::TooLarge),
            _ => Ok(size.map(|it| it.value as u32)),
        }
    }

    fn shape(&mut self) -> Result<Shape, Stop> {
        let size = self.entry.has_workgroup().then(|| self.workgroup_size()).transpose()?;
        let (recipe, conditions) = (self.world.recipe, self.world.conditions);
        let invocations = size.map_or(if conditions.is_tangled { QUAD } else { 1 }, |size| size.iter().product());
        let is_small = self.entry.is(ExecutionModel::GLCompute) && invocations <= SMALL_GROUP;
        let filled = recipe.subgroup_size.min(invocations.next_power_of_two()).max(QUAD);
        Ok(Shape {
            size,
            invocations,
            groups: if is_small && !self.manner.is_scout { recipe.groups } else { 1 },
            subgroup_size: conditions.device_subgroup_size.unwrap_or(filled),
            shared_bytes: if conditions.is_for_device() { self.shared_bytes() } else { 0 },
        })
    }

    fn shared_bytes(&self) -> u64 {
        let module = self.module;
        let pointers = module.with_op(Op::Variable).filter_map(|inst| module.pointer(module.result_type(inst)));
        let types =
            pointers.filter(|it| it.class == StorageClass::Workgroup as u32).map(|it| self.layout.as_type(it.pointee));
        let bytes = |ty| match self.checked_size(ty) {
            Ok(_) => {
                self.layout.scalars(ty).iter().map(|it| if it.width == 1 { 4 } else { u64::from(it.width / 8) }).sum()
            }
            Err(_) => u64::MAX,
        };
        types.map(bytes).fold(0, u64::saturating_add)
    }

    /// Those of a workgroup that run.
    fn indices(&mut self) -> std::ops::Range<u32> {
        let Shape { invocations, subgroup_size, .. } = self.results.shape;
        if !self.manner.is_scout {
            return 0..invocations;
        }
        // The first often has work that the others don't, and passes the most checks of bounds.
        let usual = Some(if self.world.hash("leads").is_multiple_of(3) {
            0
        } else {
            self.world.hash("scout") % u64::from(invocations)
        });
        let index = self.world.input_or(&SCOUT.into(), 0, Numeric::U32, usual) as u32 % invocations;
        let count = if self.world.conditions.is_tangled { subgroup_size } else { 1 };
        let first = index - index % count;
        first..(first + count).min(invocations)
    }

    pub(super) fn dispatch(&mut self) -> Result<(), Stopped> {
        let (module, entry) = (self.module, self.entry);
        let at_entry = |stop| (stop, entry.inst);
        self.results.shape = self.shape().map_err(at_entry)?;
        let next = Some(module.body(entry.function).next().ok_or(at_entry(Stop::Invalid))?);
        let (Shape { groups, subgroup_size, .. }, indices) = (self.results.shape, self.indices());
        for group in 0..groups {
            let shared = |id: &Id| {
                module.pointer(module.type_of(*id)).is_some_and(|it| it.class == StorageClass::Workgroup as u32)
            };
            if group > 0 {
                self.globals.retain(|id, _| !(shared(id) && module.op_of(*id) == Op::Variable));
            }
            let mut all: Vec<_> =
                indices.clone().map(|index| Invocation { index, group, next, ..Invocation::default() }).collect();
            while all.iter().any(|it| it.next.is_some()) {
                all.chunks_mut(subgroup_size as usize).try_for_each(|subgroup| self.run_to_barrier(subgroup))?;
                for invocation in &mut all {
                    invocation.next = invocation.next.and_then(|barrier| module.after(barrier).next());
                    invocation.barriers += 1;
                }
            }
        }
        // The invocations of a workgroup share their outputs.
        self.invocation = Invocation::default();
        if entry.has_workgroup() { self.record_outputs("").map_err(at_entry) } else { Ok(()) }
    }

    /// Makes an invocation the one at hand for a while.
    pub(super) fn as_invocation<T>(&mut self, invocation: &mut Invocation, act: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(&mut self.invocation, invocation);
        let result = act(self);
        std::mem::swap(&mut self.invocation, invocation);
        result
    }

    /// Whether an invocation waits before an instruction for others of its subgroup.
    pub(super) fn is_tangle(&self, inst: Inst) -> bool {
        let is_of_subgroup = || {
            self.peek(self.module.id_operands(inst)[0]).is_some_and(|it| it[..] == [defined(Scope::Subgroup as u64)])
        };
        is_collective(self.module.op(inst)) || self.module.op(inst) == Op::ControlBarrier && is_of_subgroup()
    }

    /// Leaves each invocation of a subgroup at its end or before a barrier of the workgroup. Those that are furthest
    /// behind go first, so invocations reconverge as early as they can.
    fn run_to_barrier(&mut self, subgroup: &mut [Invocation]) -> Result<(), Stopped> {
        loop {
            subgroup.iter_mut().try_for_each(|invocation| self.as_invocation(invocation, Self::resume))?;
            let place = |invocation: &Invocation| {
                let inst = invocation.next.filter(|&inst| self.is_tangle(inst))?;
                // Helper invocations take part only in what a quad does.
                let is_apart = invocation.is_discarded && !is_of_quads(self.module.op(inst));
                Some((self.progress(invocation, inst), is_apart))
            };
            let places: Vec<_> = subgroup.iter().map(place).collect();
            let Some(first) = places.iter().flatten().min() else { return Ok(()) };
            let there = subgroup.iter_mut().zip(&places).filter(|(_, place)| place.as_ref() == Some(first));
            self.execute_together(there.map(|it| it.0).collect())?;
            self.results.tangles += 1;
        }
    }

    /// A run is a part of a larger dispatch, except where a device repeats it.
    fn first_group(&mut self, axis: u64) -> u32 {
        if self.world.conditions.is_for_device() {
            return 0;
        }
        let (name, is_origin) = (Rc::from("the first workgroup"), self.world.hash(("origin", axis)).is_multiple_of(2));
        self.world.input_or(&name, axis, Numeric::U32, is_origin.then_some(0)) as u32 % (1 << 15)
    }

    /// The built-in inputs that tell invocations apart.
    pub(super) fn place_in_dispatch(&mut self, built_in: BuiltIn) -> Option<SmallVec<[u32; 4]>> {
        let Shape { size, invocations, groups, subgroup_size, .. } = self.results.shape;
        let (index, group) = (self.invocation.index, self.invocation.group);
        let (own, all) = (1u128 << (index % subgroup_size), u128::MAX >> (128 - subgroup_size));
        let local = |[width, height, _]: [u32; 3]| [index % width, index / width % height, index / width / height];
        let mut group_plus = |x: u32| [self.first_group(0) + x, self.first_group(1), self.first_group(2)];
        Some(match built_in {
            BuiltIn::LocalInvocationId => local(size?)[..].into(),
            BuiltIn::LocalInvocationIndex => smallvec![index],
            BuiltIn::GlobalInvocationId => {
                let (size, group) = (size?, group_plus(group));
                (0..3).map(|axis| group[axis] * size[axis] + local(size)[axis]).collect()
            }
            BuiltIn::WorkgroupId => group_plus(group)[..].into(),
            BuiltIn::NumWorkgroups => group_plus(groups - 1).into_iter().map(|last| last + 1).collect(),
            BuiltIn::WorkgroupSize => size?[..].into(),
            BuiltIn::SubgroupSize => smallvec![subgroup_size],
            BuiltIn::SubgroupLocalInvocationId => smallvec![index % subgroup_size],
            BuiltIn::SubgroupId => smallvec![index / subgroup_size],
            BuiltIn::NumSubgroups => smallvec![invocations.div_ceil(subgroup_size)],
            BuiltIn::SubgroupEqMask => words_of(own).into(),
            BuiltIn::SubgroupGeMask => words_of(all & !(own - 1)).into(),
            BuiltIn::SubgroupGtMask => words_of(all & !(own - 1) & !own).into(),
            BuiltIn::SubgroupLeMask => words_of(own | (own - 1)).into(),
            BuiltIn::SubgroupLtMask => words_of(own - 1).into(),
            _ => return None,
        })
    }
}
