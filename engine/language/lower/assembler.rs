//! Labels, registers and constants of the code that is being written.

use crate::language::code::{Address, Code, Cursor, Input, Instruction, Operation, Register};
use crate::language::value::Value;

/// An address that may not be known yet.
#[derive(Clone, Copy)]
pub struct Label(u32);

/// How many registers and cursors are in use. They are allocated as on a stack.
#[derive(Clone, Copy)]
pub struct Height {
    registers: u32,
    cursors: u32,
}

pub struct Assembler {
    code: Code,
    labels: Vec<Address>,
    pub height: Height,
}

impl Assembler {
    /// The first `variables` registers are taken.
    pub fn new(variables: usize) -> Assembler {
        let height = Height { registers: variables as u32, cursors: 0 };
        Assembler {
            code: Code { registers: height.registers, ..Code::default() },
            labels: vec![Address::default()],
            height,
        }
    }

    /// That of the [`Operation::Stop`] at the end.
    pub fn stop(&self) -> Label {
        Label(0)
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(Address::default());
        Label(self.labels.len() as u32 - 1)
    }

    pub fn address(&self) -> Address {
        Address(self.code.instructions.len() as u32)
    }

    pub fn place(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.address();
    }

    pub fn emit(&mut self, operation: Operation, on_failure: Label) {
        self.code.instructions.push(Instruction { operation, on_failure: Address(on_failure.0) });
    }

    /// Emits a generator, and gives the label that resumes it.
    pub fn generator(&mut self, operation: Operation, exhausted: Label) -> Label {
        let resume = self.label();
        self.place(resume);
        self.emit(operation, exhausted);
        resume
    }

    /// The first of some consecutive ones.
    pub fn registers(&mut self, count: u32) -> Register {
        self.height.registers += count;
        self.code.registers = self.code.registers.max(self.height.registers);
        Register(self.height.registers - count)
    }

    pub fn register(&mut self) -> Register {
        self.registers(1)
    }

    pub fn cursor(&mut self) -> Cursor {
        self.height.cursors += 1;
        self.code.cursors = self.code.cursors.max(self.height.cursors);
        Cursor(self.height.cursors - 1)
    }

    pub fn constant(&mut self, value: Value) -> Input {
        let is_same = |own: &Value| match (own, &value) {
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Text(a), Value::Text(b)) => a == b,
            _ => false,
        };
        let index = self.code.constants.iter().take(64).position(is_same).unwrap_or_else(|| {
            self.code.constants.push(value);
            self.code.constants.len() - 1
        });
        Input::Constant(index as u32)
    }

    pub fn finish(mut self, action: Address) -> Code {
        self.place(self.stop());
        self.emit(Operation::Stop, self.stop());
        self.code.instructions.iter_mut().for_each(|it| it.on_failure = self.labels[it.on_failure.0 as usize]);
        // Jump threading. A chain of jumps leads to the generator that they all retry, so it has an end.
        let instructions = &mut self.code.instructions;
        for index in 0..instructions.len() {
            while let Instruction { operation: Operation::Fail, on_failure } =
                instructions[instructions[index].on_failure.0 as usize]
            {
                instructions[index].on_failure = on_failure;
            }
        }
        Code { action, ..self.code }
    }
}
