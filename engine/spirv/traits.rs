//! The columns of `grammar/opcodes.txt`, where each opcode has its one row.
//!
//! Every effect and trait grants something, so an opcode that the grammar doesn't know is granted nothing.

use bitflags::bitflags;

pub struct Row {
    pub effect: Effect,
    /// Variables and others that may also stand in a block have none.
    pub section: Option<Section>,
    pub traits: Traits,
}

impl Row {
    pub const UNKNOWN: Row = Row { effect: Effect::Unknown, section: None, traits: Traits::empty() };
}

/// What running an instruction involves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing: it declares, annotates or says where control goes.
    Describes,
    /// Its result follows from its operands.
    Computes,
    /// It also reads what can't change while the shader runs, or the operands of neighbouring invocations.
    Samples,
    /// It reads memory or state that may change.
    Reads,
    /// It communicates with the other invocations that run it.
    Tangled,
    /// It may write memory, synchronise, or do anything else.
    Acts,
    /// Nobody has said.
    Unknown,
}

/// The sections of a module, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    Sources,
    Names,
    Processes,
    Annotations,
    Globals,
    Functions,
}

impl Section {
    pub const COUNT: usize = Section::Functions as usize + 1;

    pub fn name(self) -> &'static str {
        match self {
            Section::Capabilities => "capabilities",
            Section::Extensions => "extensions",
            Section::Imports => "imports",
            Section::MemoryModel => "memory model",
            Section::EntryPoints => "entry points",
            Section::ExecutionModes => "execution modes",
            Section::Sources => "sources",
            Section::Names => "names",
            Section::Processes => "processes",
            Section::Annotations => "annotations",
            Section::Globals => "declarations",
            Section::Functions => "functions",
        }
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u32 {
        const TYPE = 1;
        /// An opaque type. Its values must be used in the block that makes them, and never go through a phi.
        const HANDLE = 1 << 1;
        /// A constant that specialisation can't change.
        const CONSTANT = 1 << 2;
        const SPEC_CONSTANT = 1 << 3;
        /// It gives no particular value, and may stand inside or outside a function.
        const UNDEFINED = 1 << 4;
        const VARIABLE = 1 << 5;
        /// It holds further operands of the instruction before it.
        const CONTINUATION = 1 << 6;
        const DECORATION = 1 << 7;
        const OF_MEMBER = 1 << 8;
        const DEBUG_INFO = 1 << 9;
        /// It tells a debugger where a variable or a value, its second operand, is.
        const DEBUG_LOCATION = 1 << 10;
        const MERGE = 1 << 11;
        const TERMINATOR = 1 << 12;
        const BRANCH = 1 << 13;
        /// It takes a typed pointer and indices into what that points to.
        const CHAIN = 1 << 14;
        /// It atomically accesses the scalar that its first operand points to.
        const ATOMIC = 1 << 15;
        const DERIVATIVE = 1 << 16;

        /// It is defined on all operands.
        const TOTAL = 1 << 17;
        /// On some operands its behaviour is undefined, and not only its result.
        const TRAPS = 1 << 18;
        /// Its first two operands may change places.
        const COMMUTATIVE = 1 << 19;
        /// An operand that is zero, or all ones, settles the result even if the other is `OpUndef`.
        const ZERO_DECIDES = 1 << 20;
        const ONES_DECIDE = 1 << 21;
        /// It takes many machine instructions.
        const SLOW = 1 << 22;

        /// Vulkan and OpenCL both want the float result that is nearest to the true one.
        const EXACT = 1 << 23;
        /// A device may err from the formula that defines it.
        const APPROXIMATE = 1 << 24;
        /// Vulkan holds it to `SignedZeroInfNanPreserve`, to `DenormPreserve`, and to `DenormFlushToZero`.
        const KEEPS_SPECIALS = 1 << 25;
        const KEEPS_SUBNORMALS = 1 << 26;
        const FLUSHES = 1 << 27;

        /// In a shader it takes only these widths.
        const ONLY_32_BITS = 1 << 28;
        const BELOW_64_BITS = 1 << 29;
        /// It also takes the narrow types that a module may only store.
        const STORAGE_ONLY = 1 << 30;
    }
}
