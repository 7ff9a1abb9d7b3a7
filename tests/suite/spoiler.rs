//! One random change to a module: of an operand, an opcode, a decoration or the position of an instruction.

use fastrand::Rng;
use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use rspirv::spirv::Op;

const HEADER: usize = 5;

/// The core decorations that take no parameter, and those that take one.
const PLAIN: [u32; 27] =
    [0, 2, 3, 4, 5, 8, 9, 10, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 28, 42, 4469, 5271, 5300];
const NUMBERED: [u32; 17] = [1, 6, 7, 11, 29, 30, 31, 32, 33, 34, 35, 36, 37, 39, 40, 43, 44];

#[derive(Clone)]
struct Instruction(Vec<u32>);

impl Instruction {
    fn opcode(&self) -> u32 {
        self.0[0] & 0xffff
    }

    fn is(&self, op: Op) -> bool {
        self.opcode() == op as u32
    }

    /// The kind of a word, as far as the opcode alone tells.
    fn kind(&self, word: usize) -> Option<OperandKind> {
        let operands = INSTRUCTION_TABLE.lookup_opcode(self.opcode())?.operands;
        let repeated = operands.last().filter(|it| it.quantifier == OperandQuantifier::ZeroOrMore);
        operands.get(word - 1).or(repeated).map(|it| it.kind)
    }

    fn result(&self) -> Option<u32> {
        (1..self.0.len().min(3)).find(|&word| self.kind(word) == Some(OperandKind::IdResult)).map(|word| self.0[word])
    }
}

struct Spoiler<'a> {
    all: Vec<Instruction>,
    random: &'a mut Rng,
}

/// The result differs from the module, and may still be valid.
pub fn spoiled(module: &[u32], random: &mut Rng) -> Vec<u32> {
    let (mut rest, mut all) = (&module[HEADER..], Vec::new());
    while let Some(first) = rest.first() {
        all.push(Instruction(rest.split_off(..*first as usize >> 16).unwrap().to_vec()));
    }
    loop {
        let mut spoiler = Spoiler { all: all.clone(), random };
        let at = spoiler.pick();
        let done = match spoiler.random.u8(..10) {
            0..5 => spoiler.operand(at),
            5 | 6 => spoiler.opcode(at),
            7 => spoiler.decoration(at),
            _ => spoiler.position(at),
        };
        spoiler.all.iter_mut().for_each(|it| it.0[0] = (it.0.len() as u32) << 16 | it.opcode());
        let result =
            Vec::from_iter(module[..HEADER].iter().copied().chain(spoiler.all.into_iter().flat_map(|it| it.0)));
        if done.is_some() && result != module {
            return result;
        }
    }
}

impl Spoiler<'_> {
    /// Each opcode of the module is as likely as any other.
    fn pick(&mut self) -> usize {
        let mut opcodes = Vec::from_iter(self.all.iter().map(Instruction::opcode));
        opcodes.sort_unstable();
        opcodes.dedup();
        let opcode = self.random.choice(opcodes).unwrap();
        self.random.choice(Vec::from_iter((0..self.all.len()).filter(|&at| self.all[at].opcode() == opcode))).unwrap()
    }

    fn operand(&mut self, at: usize) -> Option<()> {
        let word = self.random.choice(1..self.all[at].0.len())?;
        let (old, kind) = (self.all[at].0[word], self.all[at].kind(word));
        let is_id = |kind| format!("{kind:?}").contains("Id");
        match self.random.u8(..16) {
            0 => _ = self.all[at].0.pop(),
            1 => self.all[at].0.push(old),
            _ if matches!(kind, Some(OperandKind::IdResult | OperandKind::LiteralString)) => return None,
            _ if kind.is_some_and(is_id) => self.all[at].0[word] = self.other_id(at, old)?,
            2..6 => self.all[at].0[word] = self.random.u32(..16),
            6..8 => self.all[at].0[word] = self.random.u32(..48),
            8..12 => self.all[at].0[word] = old.wrapping_add_signed(self.random.i32(-2..=2)),
            _ => self.all[at].0[word] ^= 1 << self.random.u8(..8),
        }
        Some(())
    }

    /// Mostly one that is defined earlier, and by the same opcode, since nearly any other is plainly wrong.
    fn other_id(&mut self, at: usize, old: u32) -> Option<u32> {
        let definition = self.all.iter().position(|it| it.result() == Some(old))?;
        let end = if definition > at || self.random.u8(..8) == 0 { self.all.len() } else { at };
        let (own, likeness) = (&self.all[definition], self.random.u8(..8));
        let is_alike = |it: &&Instruction| match likeness {
            0 => true,
            1..4 => it.kind(1) == own.kind(1),
            _ => it.opcode() == own.opcode(),
        };
        self.random.choice(Vec::from_iter(self.all[..end].iter().filter(is_alike).filter_map(Instruction::result)))
    }

    fn opcode(&mut self, at: usize) -> Option<()> {
        let (other, own) = (self.pick(), &self.all[at]);
        let opcode = match self.random.u8(..4) {
            0 => self.all[other].opcode(),
            1 => self.random.u32(..404),
            _ => own.opcode().checked_add_signed(self.random.i32(-8..=8))?,
        };
        let mut new = own.clone();
        new.0[0] = opcode;
        if own.is(Op::ExtInst) && self.random.u8(..8) > 0 {
            (new.0[0], new.0[4]) = (own.0[0], self.random.u32(..own.0[4] + 40));
        }
        (new.result() == own.result()).then(|| self.all[at] = new)
    }

    fn decoration(&mut self, at: usize) -> Option<()> {
        let (target, words) = (self.all[at].result()?, self.all[at].0.len() as u32);
        let mut new = match self.all[at].is(Op::TypeStruct) && self.random.bool() {
            true => vec![Op::MemberDecorate as u32, target, self.random.u32(..words - 1)],
            false => vec![Op::Decorate as u32, target],
        };
        match self.random.bool() {
            true => new.push(self.random.choice(PLAIN)?),
            false => new.extend([self.random.choice(NUMBERED)?, self.random.u32(..44) >> self.random.u8(..4)]),
        }
        let first_type = self
            .all
            .iter()
            .position(|it| (Op::TypeVoid as u32..=Op::TypeForwardPointer as u32).contains(&it.opcode()))?;
        self.all.insert(first_type, Instruction(new));
        Some(())
    }

    fn position(&mut self, at: usize) -> Option<()> {
        let instruction = self.all.remove(at);
        let place = match self.random.u8(..8) {
            0..3 => return Some(()),
            3 if instruction.result().is_none() => {
                self.all.insert(at, instruction.clone());
                at
            }
            3..7 => at.checked_add_signed(self.random.isize(-4..=4))?.min(self.all.len()),
            _ => self.random.usize(..=self.all.len()),
        };
        self.all.insert(place, instruction);
        Some(())
    }
}
