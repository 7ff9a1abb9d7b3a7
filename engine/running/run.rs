//! One run of an entry point: its constants, its invocations, and what they leave behind.

use std::collections::BTreeMap;

use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::memory::Object;
use super::races::Accesses;
use super::{BufferKey, Buffers, Entry, Shader, Stop, Stopped, World};
use crate::semantics::flat::{Cell, Cells, Layout};
use crate::spirv::{Class, Id, Inst, Module, Numeric, Op};

pub const UNDEFINED: Cell = Cell { value: 0, undefined: 1 };
/// A larger workgroup is the only one of its dispatch.
const SMALL_GROUP: u32 = 16;
const LARGEST_GROUP: u64 = 1 << 16;

pub fn defined(value: u64) -> Cell {
    Cell { value, undefined: 0 }
}

#[derive(Default)]
pub struct Results {
    /// The outputs of the stage and the operands of its effects, by name and index.
    pub outputs: BTreeMap<(String, usize), (Numeric, Cell)>,
    pub buffers: Buffers,
    /// Writes to images, emitted vertices and discarding, in order.
    pub effects: Vec<Op>,

    pub groups: u32,
    /// Something was computed otherwise than a device would.
    pub has_stand_ins: bool,
    /// The results may depend on the order of the invocations.
    pub has_race: bool,
    /// The number of elements of each array type.
    pub lengths: FxHashMap<Id, u64>,
}

#[derive(Default)]
pub struct Invocation {
    pub index: u32,
    pub group: u32,
    pub values: FxHashMap<Id, Cells>,
    /// The calls in progress.
    pub calls: Vec<Inst>,
    /// `None` once it has ended.
    pub next: Option<Inst>,
    pub is_discarded: bool,
    /// How many it has passed.
    pub barriers: u32,
}

pub struct Interpreter<'a> {
    pub shader: &'a Shader<'a>,
    pub module: &'a Module,
    pub entry: &'a Entry,
    pub world: &'a mut World,
    pub layout: Layout<'a>,
    /// Constants, and the variables that invocations share.
    pub globals: FxHashMap<Id, Cells>,
    pub objects: Vec<Object>,
    pub buffer_objects: FxHashMap<BufferKey, usize>,
    pub allocated: usize,
    /// That of a compute shader's workgroup.
    pub size: Option<[u32; 3]>,
    pub invocation: Invocation,
    pub results: Results,
    pub step_limit: u64,
    /// The latest accesses to each place, by object and offset.
    pub accesses: FxHashMap<(usize, u64), Accesses>,
}

pub fn run(shader: &Shader, entry: &Entry, world: &mut World, step_limit: u64) -> Result<Results, Stopped> {
    let (module, (globals, buffer_objects, invocation, results)) = (shader.module, Default::default());
    let step_limit = step_limit.saturating_add(world.steps);
    let (layout, objects) = (Layout::new(module), vec![Object::Buffer(BufferKey::Device)]);
    let mut interpreter = Interpreter {
        shader,
        module,
        entry,
        world,
        layout,
        globals,
        objects,
        buffer_objects,
        allocated: 0,
        size: None,
        invocation,
        results,
        step_limit,
        accesses: FxHashMap::default(),
    };
    if entry.model == ExecutionModel::Kernel as u32 {
        return Err((Stop::Unsupported, entry.inst));
    }
    for inst in module.instructions().take_while(|&inst| module.op(inst) != Op::Function) {
        interpreter.declare(inst);
    }
    interpreter.dispatch()?;
    Ok(interpreter.results)
}

impl Interpreter<'_> {
    /// A constant that can't be computed is unsupported only where it is used.
    fn declare(&mut self, inst: Inst) {
        let (module, op, id) = (self.module, self.module.op(inst), self.module.result(inst));
        if op.is_type() {
            let length = (op == Op::TypeArray).then(|| self.scalar(module.operand(inst, 1)).ok()).flatten();
            self.results.lengths.extend(length.map(|length| (id, length.value)));
            self.layout.declare(id, length.map(|length| length.value));
        } else if (op.is_constant() || op.is_spec_constant() || op == Op::Undef)
            && let Ok(cells) = self.constant(inst)
        {
            self.globals.insert(id, cells);
        }
    }

    fn constant(&mut self, inst: Inst) -> Result<Cells, Stop> {
        let (module, id) = (self.module, self.module.result(inst));
        let (op, operands, ty) = (module.op(inst), module.operands(inst), self.layout.as_type(module.type_of(id)));
        let specialised = self.shader.number(id, Decoration::SpecId).filter(|_| self.world.specialises);
        let bits = match (op, ty.numeric()) {
            (_, Some(ty)) if let Some(number) = specialised => {
                // It may be the length of an array.
                self.world.input("specialisation constant", number.into(), ty).max((ty.class == Class::Int).into())
            }
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => 1,
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => 0,
            (Op::Constant | Op::SpecConstant, Some(ty)) => crate::spirv::constants::literal_bits(operands) & ty.mask(),
            (Op::ConstantNull, _) => return self.filled(ty, defined(0)),
            (Op::SpecConstantOp, _) => return self.compute(Op::from_opcode(operands[0]), ty, &operands[1..]),
            _ => return self.compute(op, ty, operands),
        };
        Ok(smallvec![defined(bits)])
    }

    pub fn value(&mut self, id: Id) -> Result<Cells, Stop> {
        if let Some(cells) = self.invocation.values.get(&id).or_else(|| self.globals.get(&id)) {
            return Ok(cells.clone());
        }
        match self.module.definition(id).map(|inst| (self.module.op(inst), self.module.is_global(inst))) {
            // An initialiser comes before its variable, so this ends.
            Some((Op::Variable, true))
                if self.module.definition_of(id).is_some_and(|it| self.precede(&it.1[1..], id)) =>
            {
                self.allocate(id).and_then(|()| self.value(id))
            }
            Some((_, true)) => Err(Stop::Unsupported),
            _ => Err(Stop::Invalid),
        }
    }

    fn precede(&self, ids: &[Id], later: Id) -> bool {
        let order = |id: Id| self.module.definition(id).map(|inst| self.module.order(inst));
        ids.iter().all(|&id| order(id) < order(later))
    }

    pub fn scalar(&mut self, id: Id) -> Result<Cell, Stop> {
        self.value(id)?.first().copied().ok_or(Stop::Invalid)
    }

    fn workgroup_size(&mut self) -> Result<[u32; 3], Stop> {
        let module = self.module;
        let constants = module.with_op(Op::ConstantComposite).chain(module.with_op(Op::SpecConstantComposite));
        let named =
            constants.map(|it| module.result(it)).find(|&id| self.shader.built_in(id) == Some(BuiltIn::WorkgroupSize));
        let mut size = named.map(|id| self.value(id)).transpose()?;
        for mode in module.with_op(Op::ExecutionMode).chain(module.with_op(Op::ExecutionModeId)) {
            let [function, mode, parameters @ ..] = module.operands(mode) else { continue };
            match ExecutionMode::from_u32(*mode).filter(|_| *function == self.entry.function && size.is_none()) {
                Some(ExecutionMode::LocalSize) => {
                    size = Some(parameters.iter().map(|&it| defined(it.into())).collect())
                }
                Some(ExecutionMode::LocalSizeId) => {
                    size = Some(parameters.iter().map(|&it| self.scalar(it)).collect::<Result<_, _>>()?)
                }
                _ => {}
            }
        }
        // Only Vulkan insists on one.
        let size =
            size.map_or(Ok([defined(1); 3]), |size| <[Cell; 3]>::try_from(&size[..])).map_err(|_| Stop::Invalid)?;
        let count = size.iter().fold(1, |count: u64, it| count.saturating_mul(it.value));
        if (1..=LARGEST_GROUP).contains(&count) { Ok(size.map(|it| it.value as u32)) } else { Err(Stop::TooLarge) }
    }

    fn dispatch(&mut self) -> Result<(), Stopped> {
        let (module, entry) = (self.module, self.entry);
        self.size = entry.is_compute().then(|| self.workgroup_size()).transpose().map_err(|stop| (stop, entry.inst))?;
        let count: u32 = self.size.map_or(1, |size| size.iter().product());
        self.results.groups = if entry.is_compute() && count <= SMALL_GROUP { self.world.groups } else { 1 };
        let next = Some(module.body(entry.function).next().ok_or((Stop::Invalid, entry.inst))?);
        for group in 0..self.results.groups {
            let shared =
                |id: &Id| module.pointer(module.type_of(*id)).is_some_and(|it| it.0 == StorageClass::Workgroup as u32);
            self.globals.retain(|id, _| !(shared(id) && module.op_of(*id) == Op::Variable));
            let mut waiting: Vec<_> =
                (0..count).map(|index| Invocation { index, group, next, ..Invocation::default() }).collect();
            while !waiting.is_empty() {
                for invocation in std::mem::take(&mut waiting) {
                    self.invocation = invocation;
                    self.resume()?;
                    if self.invocation.next.is_some() {
                        waiting.push(std::mem::take(&mut self.invocation));
                    }
                }
            }
        }
        if !self.invocation.is_discarded {
            self.record_outputs("").map_err(|stop| (stop, entry.inst))?;
        }
        Ok(())
    }

    /// Keeps what the stage's outputs hold, under names that start with `prefix`. Those never touched are left out.
    pub fn record_outputs(&mut self, prefix: &str) -> Result<(), Stop> {
        let (module, shader) = (self.module, self.shader);
        for id in module.mentions(self.entry.inst).iter().map(|mention| mention.id) {
            let Some((Op::Variable, [class, initialiser @ ..])) = module.definition_of(id) else { continue };
            if *class != StorageClass::Output as u32
                || initialiser.is_empty() && !self.invocation.values.contains_key(&id)
            {
                continue;
            }
            let (target, own) = (self.pointer(id)?, shader.label(id, None));
            let mut cells = self.layout.scalars(target.1).into_iter().zip(self.load(target)?);
            let members: Vec<_> = match target.1 {
                ty @ crate::semantics::typing::Type::Declared(block)
                    if own.is_empty() && module.op_of(block) == Op::TypeStruct =>
                {
                    (0..)
                        .zip(self.layout.parts(ty))
                        .map(|(index, part)| (shader.label(block, Some(index)), part))
                        .collect()
                }
                ty => vec![(own, ty)],
            };
            for (label, ty) in members {
                let name = format!("{prefix}output {label}");
                let known = self.results.outputs.range((name.clone(), 0)..=(name.clone(), usize::MAX)).count();
                let named = (known..).zip(cells.by_ref().take(self.layout.size(ty)));
                self.results.outputs.extend(named.map(|(index, cell)| ((name.clone(), index), cell)));
            }
        }
        Ok(())
    }
}
