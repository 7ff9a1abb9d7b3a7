//! Reading and writing binary modules.

use rustc_hash::{FxHashMap, FxHashSet};
use thiserror::Error;

use super::ids::{FunctionId, Label, MAX_BOUND};
use super::module::Parent;
use super::traits::{Section, Traits};
use super::use_lists::Role;
use super::uses::Mention;
use super::{Id, Inst, Module, Op, Version};

pub const MAGIC: u32 = 0x0723_0203;
pub const HEADER_WORDS: usize = 5;

/// Positions of words are 32 bits wide, with room left for edits.
pub const MAX_BYTES: usize = 1 << 30;
/// How deep types may nest, and selections and loops. The specification asks for 255 and 1,023.
const MAX_NESTING: usize = 4096;

#[derive(Debug, Error, miette::Diagnostic)]
pub enum BinaryError {
    #[error("it does not start with SPIR-V's magic number")]
    NotSpirv,
    #[error("it is cut short: {0}")]
    Truncated(&'static str),
    #[error("it has {0} bytes, which is not a multiple of four: it is cut short, or something was added to it")]
    Ragged(usize),
    #[error("it is larger than the limit of {MAX_BYTES} bytes")]
    TooLarge,
    #[error("its header gives the version {0:#010x}, but only SPIR-V 1.0 to 1.6 can be read")]
    Version(u32),
    #[error("its id bound is {0}, above the limit of {MAX_BOUND}")]
    Bound(u32),
    #[error("{op} at byte {offset} {problem}")]
    Instruction { op: Op, offset: usize, problem: String },
}

pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}

/// Reads a module of either byte order.
pub fn read_bytes(bytes: &[u8]) -> Result<Module, BinaryError> {
    let (whole, rest) = bytes.as_chunks::<4>();
    if is_binary(bytes) && rest.iter().any(|&byte| byte != 0) {
        return Err(BinaryError::Ragged(bytes.len()));
    }
    // Edits append their words.
    let mut words = Vec::with_capacity(whole.len() * 2);
    words.extend(whole.iter().map(|&word| u32::from_le_bytes(word)));
    read(words)
}

pub fn read(mut words: Vec<u32>) -> Result<Module, BinaryError> {
    match words.first() {
        Some(&MAGIC) => {}
        Some(&word) if word.swap_bytes() == MAGIC => words.iter_mut().for_each(|word| *word = word.swap_bytes()),
        _ => return Err(BinaryError::NotSpirv),
    }
    let &[_, version, _, bound, _, ..] = words.as_slice() else {
        return Err(BinaryError::Truncated("the header is incomplete"));
    };
    if words.len() > MAX_BYTES / 4 {
        return Err(BinaryError::TooLarge);
    }
    let version = Version::from_word(version).ok_or(BinaryError::Version(version))?;
    if bound > MAX_BOUND {
        return Err(BinaryError::Bound(bound));
    }
    let mut reader = Reader {
        module: Module::empty(version, words),
        bound,
        function: None,
        block: None,
        forward: Vec::new(),
        depths: FxHashMap::default(),
        merges: FxHashSet::default(),
    };
    let mut start = HEADER_WORDS;
    while let Some(&first) = reader.module.arena().get(start) {
        // Archives and aligned buffers pad a module with zeros.
        if first == 0 && reader.module.arena()[start..].iter().all(|&word| word == 0) {
            break;
        }
        reader
            .instruction(start, first)
            .map_err(|problem| error_at(Op::from_opcode(first & 0xffff), start, problem))?;
        start += first as usize >> 16;
    }
    reader.finish()
}

fn error_at(op: Op, word: usize, problem: String) -> BinaryError {
    BinaryError::Instruction { op, offset: word * 4, problem }
}

struct Reader {
    module: Module,

    bound: u32,
    /// The open function and block.
    function: Option<FunctionId>,
    block: Option<Label>,
    /// Ids used before their definition, with the user.
    forward: Vec<(Id, Inst)>,
    /// How deep each type nests.
    depths: FxHashMap<Id, usize>,
    /// The blocks at which the open constructs end.
    merges: FxHashSet<Label>,
}

impl Reader {
    fn instruction(&mut self, start: usize, first: u32) -> Result<(), String> {
        let len = first as usize >> 16;
        let Some(words) = self.module.arena().get(start..start + len) else {
            return Err(format!("claims {len} words, but the module ends before that: it is cut short"));
        };
        if len == 0 {
            return Err("has a word count of zero".into());
        }
        let op = self.module.classify(words);
        if len < op.head() + usize::from(op.info().required) {
            return Err(format!("has too few words ({len})"));
        }
        let parent = self.place(op)?;
        let inst = self.module.link_new(op, start, len, parent, 0);
        if let Some(id) = self.module.result(inst) {
            self.check_range(id)?;
            if self.module.is_defined(id) {
                return Err(format!("defines %{id} a second time"));
            }
            self.module.define(inst);
        }
        self.operands(inst)?;
        match op {
            Op::Function => self.function = self.module.started_function(inst),
            Op::Label => {
                self.block = self.module.label(inst);
                self.block.inspect(|label| _ = self.merges.remove(label));
            }
            _ if op.has(Traits::CONTINUATION) => self.module.add_continuation(inst),
            _ if op.is_merge() || op.is_type() => self.check_nesting(inst)?,
            Op::FunctionEnd => {
                (self.function, self.block) = (None, None);
                self.merges.clear();
                self.module.end_functions_here();
            }
            _ => {}
        }
        Ok(())
    }

    fn check_nesting(&mut self, inst: Inst) -> Result<(), String> {
        let module = &self.module;
        let depth = if module.op(inst).is_merge() {
            self.merges.extend(module.label_operand(inst, 0).filter(|&end| module.definition(end).is_none()));
            self.merges.len()
        } else {
            let mut depth = 1;
            module.each_mention(inst, |part| depth = depth.max(1 + self.depths.get(&part.id).unwrap_or(&0)));
            module.result(inst).map_or(depth, |ty| *self.depths.entry(ty).or_insert(depth))
        };
        if depth > MAX_NESTING { Err(format!("is nested deeper than the limit of {MAX_NESTING}")) } else { Ok(()) }
    }

    /// Checks that the instruction may stand here, and gives its parent.
    fn place(&mut self, op: Op) -> Result<Parent, String> {
        let is_outside_blocks = matches!(op, Op::Label | Op::FunctionParameter | Op::FunctionEnd);
        match (op, self.function, self.block) {
            (Op::Function, None, _) => self.module.end_sections_before(Section::Functions as usize),
            (Op::Function, ..) => return Err("is inside another function".into()),
            (_, None, _) if is_outside_blocks || op.is_terminator() => return Err("is outside any function".into()),
            (Op::Unknown | Op::Nop, None, _) => {}
            (_, None, _) => self.module.end_sections_before(op.section().unwrap_or(Section::Globals) as usize),
            (_, Some(_), Some(block)) if !is_outside_blocks => return Ok(block.into()),
            (_, Some(function), _) => return Ok(function.into()),
        }
        Ok(Parent::Module)
    }

    fn operands(&mut self, inst: Inst) -> Result<(), String> {
        let known = self.forward.len();
        let is_whole = self.module.add_uses_if(inst, |module, Mention { id, role, .. }| {
            if role != Role::Possible && !module.is_defined(id) {
                self.forward.push((id, inst));
            }
            id.word() < self.bound
        });
        if !is_whole {
            return Err("ends in the middle of its operands".into());
        }
        self.forward[known..].iter().try_for_each(|&(id, _)| self.check_range(id))
    }

    fn check_range(&self, Id(id): Id) -> Result<(), String> {
        match id {
            0 => Err("has the id 0, but ids start at 1".into()),
            _ if id >= self.bound => Err(format!("has the id {id}, out of range for the id bound {}", self.bound)),
            _ => Ok(()),
        }
    }

    fn finish(mut self) -> Result<Module, BinaryError> {
        let module = &mut self.module;
        if self.function.is_some() {
            return Err(BinaryError::Truncated("the last function has no OpFunctionEnd"));
        }
        if module.with_op(Op::MemoryModel).next().is_none() {
            return Err(BinaryError::Truncated("it has no OpMemoryModel"));
        }
        // An unknown instruction may be what defines an id.
        let undefined = |id: Id| module.definition(id).is_none() && !module.is_pinned(id);
        if let Some(&(id, user)) = self.forward.iter().find(|&&(id, _)| undefined(id)) {
            let problem = format!("uses %{id}, which nothing defines");
            return Err(error_at(module.op(user), module.start(user), problem));
        }
        module.end_sections_before(Section::COUNT);
        module.input_slots = module.slot_count();
        Ok(self.module)
    }
}

pub fn to_words(module: &Module) -> Vec<u32> {
    let mut words = Vec::with_capacity(HEADER_WORDS + module.word_count());
    words.extend([MAGIC, module.version.word(), module.generator, module.bound(), module.schema]);
    module.instructions().for_each(|inst| words.extend_from_slice(module.words(inst)));
    words
}

/// Little-endian.
pub fn to_bytes(module: &Module) -> Vec<u8> {
    to_words(module).into_iter().map(u32::to_le_bytes).collect::<Vec<_>>().into_flattened()
}
