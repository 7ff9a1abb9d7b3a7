//! One run of an entry point: its state, its constants, and what it leaves behind.

use std::collections::BTreeMap;
use std::rc::Rc;

use enumerants::{Decoration, ExecutionModel};
use fastrand::Rng;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::invocation::{Invocation, Shape};
use super::objects::{Accesses, CELLS_PER_STEP, Descriptor, Object};
use super::recipe::SPECIALISATION;
use super::stop::{Stop, Stopped};
use super::{BufferKey, Buffers, EntryPoint, Observed, Race, Shader, Trace, World};
use crate::semantics::flat::{Cell, Cells, Layout};
use crate::spirv::constants::{integer_value, literal_bits};
use crate::spirv::{Id, Inst, Module, Numeric, Op, TypeId};

pub fn defined(value: u64) -> Cell {
    Cell { value, undefined: 0 }
}

/// How one module is run in a world.
#[derive(Clone, Copy)]
pub struct Manner<'a> {
    /// It is the module that says what is defined, so it stops where it would branch on an undefined value.
    pub is_reference: bool,
    /// Only one invocation of the workgroup runs, or one subgroup.
    pub is_scout: bool,
    pub watches_races: bool,
    /// The device makes the other choices than the recipe says.
    pub flips_choices: bool,
    /// Changes the doubtful made-up functions.
    pub salt: u64,
    /// With a seed, each computed float is a little off, to show what hangs on rounding.
    pub jitter: Option<u64>,
    pub step_limit: u64,
    pub invocation_step_limit: u64,
    /// What other runs have done, and the trace need not look for, by instruction.
    pub known: &'a [Observed],
}

#[derive(Default)]
pub struct Results {
    /// The outputs of the stage and the operands of its effects, by name and index.
    pub outputs: BTreeMap<(String, usize), (Numeric, Cell)>,
    pub buffers: Buffers,
    /// Writes to images, emitted vertices, discarding and the like, in order, for each invocation that has some.
    pub effects: BTreeMap<u32, Vec<Op>>,

    pub stopped: Option<Stopped>,
    /// The first undefined behaviour that the run went on from, as with an undefined value.
    pub trapped: Option<Stopped>,
    pub trace: Trace,
    pub steps: u64,
    /// Those of the invocation that took most.
    pub most_steps: u64,
    pub shape: Shape,
    /// Something was computed otherwise than a device would.
    pub has_stand_ins: bool,
    pub has_doubtful_stand_ins: bool,
    /// A device could have given another result for some instruction.
    pub has_choices: bool,
    /// How many times invocations waited for others of their subgroup.
    pub tangles: u64,
    pub race: Race,
    /// The number of elements of each array type.
    pub lengths: FxHashMap<TypeId, u64>,
}

pub struct Interpreter<'a, 'w> {
    pub shader: &'a Shader<'a>,
    pub module: &'a Module,
    pub entry: &'a EntryPoint,
    pub world: &'a mut World<'w>,
    pub manner: Manner<'a>,
    pub layout: Layout<'a>,
    /// Constants, and the variables that invocations share.
    pub globals: FxHashMap<Id, Cells>,
    pub objects: Vec<Object>,
    pub buffer_objects: FxHashMap<BufferKey, usize>,
    pub allocated: usize,
    /// What each handle that has been loaded stands for.
    pub descriptors: FxHashMap<u32, Rc<Descriptor>>,
    pub invocation: Invocation,
    pub current: Inst,
    pub results: Results,
    /// The latest accesses to each place, by object and offset.
    pub accesses: FxHashMap<(usize, u64), Accesses>,
    /// Gives undefined values their bits.
    pub noise: Rng,
}

pub fn run(shader: &Shader, entry: &EntryPoint, world: &mut World, manner: Manner) -> Results {
    let (module, (globals, buffer_objects, descriptors, invocation, accesses)) = (shader.module, Default::default());
    let mut interpreter = Interpreter {
        shader,
        module,
        entry,
        noise: Rng::with_seed(world.hash("noise")),
        world,
        manner,
        layout: Layout::new(module),
        globals,
        objects: vec![Object::Buffer(BufferKey::Device)],
        buffer_objects,
        allocated: 0,
        descriptors,
        invocation,
        current: entry.inst,
        results: Results { trace: Trace::new(module), ..Results::default() },
        accesses,
    };
    let stopped = interpreter.declare_all().and_then(|()| interpreter.dispatch()).err();
    if stopped.is_some() {
        interpreter.note_trouble();
    }
    interpreter.results.trace.readers = std::mem::take(&mut interpreter.world.readers);
    Results { stopped, ..interpreter.results }
}

impl Interpreter<'_, '_> {
    fn declare_all(&mut self) -> Result<(), Stopped> {
        if self.entry.is(ExecutionModel::Kernel) {
            return Err((Stop::Unsupported, self.entry.inst));
        }
        self.shader.declarations.iter().try_for_each(|&inst| self.declare(inst).map_err(|stop| (stop, inst)))
    }

    /// A constant that can't be computed is unsupported only where it is used.
    fn declare(&mut self, inst: Inst) -> Result<(), Stop> {
        let (module, op, Some(id)) = (self.module, self.module.op(inst), self.module.result(inst)) else {
            return Ok(());
        };
        (self.current, self.world.reader) = (inst, Some(inst));
        if op.is_type() {
            let length = if op == Op::TypeArray { self.array_length(module.id_operands(inst)[1])? } else { None };
            self.results.lengths.extend(length.map(|length| (id.as_type(), length)));
            self.layout.declare(id.as_type(), length);
            return Ok(());
        }
        match self.constant(inst) {
            Ok(cells) => _ = self.globals.insert(id, cells),
            Err(stop @ (Stop::TooLarge | Stop::StepLimit)) if self.world.specialises() => return Err(stop),
            Err(_) => {}
        }
        Ok(())
    }

    fn array_length(&mut self, id: Id) -> Result<Option<u64>, Stop> {
        const UNDEFINED_LENGTH: &str = "has an array of undefined length";
        match (self.scalar(id), self.module.numeric_of(id)) {
            (Ok(cell), Some(ty)) if integer_value(ty, cell.value) <= 0 => {
                Err(Stop::Undefined("has an array that its specialisation constants leave without elements"))
            }
            (Ok(cell), _) if cell.undefined != 0 && self.world.specialises() => Err(Stop::Undefined(UNDEFINED_LENGTH)),
            (Ok(cell), _) if cell.undefined != 0 => {
                self.trap(UNDEFINED_LENGTH, self.current);
                Ok(Some(cell.value))
            }
            (cell, _) => Ok(cell.ok().map(|cell| cell.value)),
        }
    }

    fn constant(&mut self, inst: Inst) -> Result<Cells, Stop> {
        let (module, id) = (self.module, self.module.result(inst).ok_or(Stop::Invalid)?);
        let (op, operands, ty) = (module.op(inst), module.operands(inst), self.type_of(id)?);
        let default = match (op, ty.numeric()) {
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => 1,
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => 0,
            (Op::Constant | Op::SpecConstant, Some(ty)) => literal_bits(operands) & ty.mask(),
            (Op::ConstantNull, _) => {
                let size = self.checked_size(ty)?;
                return self.spend(size as u64 / CELLS_PER_STEP).map(|()| smallvec![defined(0); size]);
            }
            (Op::SpecConstantOp, _) => return self.compute(inst, Op::from_opcode(operands[0]), ty, &operands[1..]),
            _ => return self.compute(inst, op, ty, operands),
        };
        let is_open = op.is_spec_constant() && !self.world.conditions.is_for_device();
        let bits = match (is_open.then(|| self.shader.number(id, Decoration::SpecId)).flatten(), ty.numeric()) {
            (Some(number), Some(ty)) => {
                // Constants often have to suit one another, so half of them keep their defaults.
                let is_default = !self.world.recipe.specialises || self.world.hash(number).is_multiple_of(2);
                self.world.input_or(&SPECIALISATION.into(), number.into(), ty, is_default.then_some(default))
            }
            _ => default,
        };
        Ok(smallvec![defined(bits)])
    }

    /// A value that needs nothing to be allocated.
    pub fn peek(&self, id: Id) -> Option<&Cells> {
        self.invocation.values.get(&id).or_else(|| self.globals.get(&id))
    }

    pub fn value(&mut self, id: Id) -> Result<Cells, Stop> {
        if let Some(cells) = self.peek(id) {
            return Ok(Cells::from_slice(cells));
        }
        match self.module.definition(id).map(|inst| (self.module.op(inst), self.module.is_global(inst))) {
            // An initialiser comes before its variable, so this ends.
            Some((Op::Variable, true))
                if self.module.definition_of(id).is_some_and(|it| self.precede(Id::all(&it.1[1..]), id)) =>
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

    /// Counts work against both limits.
    pub fn spend(&mut self, steps: u64) -> Result<(), Stop> {
        self.results.steps += steps;
        self.invocation.steps += steps;
        self.results.most_steps = self.results.most_steps.max(self.invocation.steps);
        let is_over =
            self.results.steps > self.manner.step_limit || self.invocation.steps > self.manner.invocation_step_limit;
        if is_over { Err(Stop::StepLimit) } else { Ok(()) }
    }

    pub fn trap(&mut self, what: &'static str, inst: Inst) {
        if self.results.trapped.is_none() {
            self.results.trapped = Some((Stop::Undefined(what), inst));
            self.note_trouble();
        }
    }

    pub fn chooses_other(&self) -> bool {
        self.world.recipe.chooses_other != self.manner.flips_choices
    }
}
