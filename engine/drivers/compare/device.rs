//! Comparing on a device. The interpreter still runs the first module: it finds inputs on which that is defined, and
//! tells which outputs are.

use enumerants::{ExecutionModel, StorageClass};

use super::launch::{Contents, Device, Launch, Memory};
use super::pair::{Agreement, Comparison, Pair};
use super::trial::{Mismatch, Trial, Verdict};
use crate::running::{BufferKey, Race, Results, Shape, World};
use crate::semantics::flat::Cell;
use crate::spirv::{Numeric, Op, TypeId};

const MAX_BYTES: u64 = 1 << 26;
const MAX_ELEMENTS: u64 = 64;

fn read(memory: &Memory, (buffer, offset): (BufferKey, u64), ty: Numeric) -> Option<Cell> {
    let bytes = memory.get(&buffer)?.bytes.get(offset as usize..)?.get(..usize::from(ty.width / 8))?;
    Some(Cell { value: bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)), undefined: 0 })
}

impl Pair<'_> {
    /// For a trial in which the first module was defined.
    pub(super) fn on_device(
        &self,
        device: &mut dyn Device,
        trial: &mut Trial,
        values: usize,
        agreement: &mut Agreement,
    ) -> Result<Verdict, Comparison> {
        let [first, second] = &trial.results;
        if first.trapped.is_some() {
            return Ok(Verdict::PassedOver("has undefined behaviour, which no device is given".into()));
        }
        if let Some(stopped) = second.stopped {
            // On a device that could hang it, or write anywhere.
            return Ok(Verdict::Differs(self.stop_of_second(stopped)));
        }
        Ok(match self.dispatch_both(device, &trial.results, &mut trial.world, agreement)? {
            Some(_) if first.race != Race::None => {
                Verdict::PassedOver("has a race that the device may settle either way".into())
            }
            Some(mismatch) => Verdict::Differs(mismatch),
            None => Verdict::Agrees(values),
        })
    }

    fn dispatch_both(
        &self,
        device: &mut dyn Device,
        results @ [expected, _]: &[Results; 2],
        world: &mut World,
        agreement: &mut Agreement,
    ) -> Result<Option<Mismatch>, Comparison> {
        let mut memory = Memory::new();
        for (side, results) in results.iter().enumerate() {
            self.add_buffers(side, results, world, &mut memory)
                .map_err(|why| Comparison::Undecided(side, why.into()))?;
        }
        for (&(buffer, offset), &byte) in &world.bytes {
            memory
                .get_mut(&buffer)
                .and_then(|it| it.bytes.get_mut(offset as usize))
                .into_iter()
                .for_each(|it| *it = byte);
        }
        let mut memories = [memory.clone(), memory];
        for (side, memory) in memories.iter_mut().enumerate() {
            let shape = Shape { groups: expected.shape.groups, ..results[side].shape };
            let launch = Launch { module: self.shaders[side].module, entry: &self.entries[side].name, shape };
            let ran = device.run(&launch, memory);
            memory.retain(|&buffer, _| !self.conditions.ignores_buffer(buffer));
            ran.map_err(|why| Comparison::Undecided(side, format!("can't be run: {why}")))?;
        }
        let [first, mut second] = memories;
        for (&place @ (buffer, offset), &ty) in &expected.buffers.stores {
            let Some((ours, theirs)) = read(&first, place, ty).zip(read(&second, place, ty)) else { continue };
            let (meant, name) = (expected.buffers.load(world, place, ty), || buffer.place(offset));
            if let Some(mismatch) = self.mismatch(ty, Cell { value: ours.value, ..meant }, theirs, name) {
                return Ok(Some(mismatch));
            }
            if !expected.has_stand_ins
                && expected.race == Race::None
                && meant.undefined == 0
                && agreement.device_differs.is_none()
            {
                agreement.witnessed += 1;
                let mismatch = self.mismatch(ty, meant, ours, name);
                agreement.device_differs = mismatch.map(|it| it.of(self.entries[0], world.read.clone()));
            }
            let judged = offset as usize..offset as usize + usize::from(ty.width / 8);
            second
                .entry(buffer)
                .and_modify(|it| it.bytes[judged.clone()].copy_from_slice(&first[&buffer].bytes[judged]));
        }
        Ok(first.iter().zip(second.values()).find_map(|((buffer, ours), theirs)| {
            let offset = ours.bytes.iter().zip(&theirs.bytes).position(|(a, b)| a != b)?;
            let [first, second] = [ours, theirs].map(|it| it.bytes[offset].to_string());
            Some(Mismatch { place: buffer.place(offset as u64), first, second })
        }))
    }

    /// Makes room for all that a module may reach.
    fn add_buffers(
        &self,
        side: usize,
        expected: &Results,
        world: &World,
        memory: &mut Memory,
    ) -> Result<(), &'static str> {
        let (shader, module) = (&self.shaders[side], self.shaders[side].module);
        if !self.entries[side].is(ExecutionModel::GLCompute) {
            return Err("has a stage other than compute, which only the interpreter runs");
        }
        let handles = module
            .with_op(Op::Variable)
            .any(|inst| module.literal(inst, 0) == Some(StorageClass::UniformConstant as u32));
        if handles {
            return Err("has images or samplers, which only the interpreter runs");
        }
        let count = |ty: TypeId| module.part_count(ty).or(expected.lengths.get(&ty).copied()).unwrap_or(world.length());
        for resource in module.with_op(Op::Variable).filter_map(|inst| shader.resource(module.result(inst)?)) {
            let block = shader.module.innermost(Some(resource.ty)).unwrap_or(resource.ty);
            let size = shader
                .extent(block, count)
                .filter(|&size| size <= MAX_BYTES)
                .ok_or("has a buffer of no usable size")?;
            let elements = if block == resource.ty { Some(1) } else { module.part_count(resource.ty) };
            for element in 0..elements.filter(|&it| it <= MAX_ELEMENTS).ok_or("has too long an array of buffers")? {
                let key = match resource.key {
                    BufferKey::Descriptor { set, binding, .. } => BufferKey::Descriptor { set, binding, element },
                    key => key,
                };
                let bytes =
                    &mut memory.entry(key).or_insert(Contents { is_uniform: resource.is_uniform, bytes: vec![] }).bytes;
                bytes.resize(bytes.len().max(size.next_multiple_of(4) as usize), 0);
            }
        }
        Ok(())
    }
}
