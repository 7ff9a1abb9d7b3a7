//! Where each instruction may stand in a module.

use super::Op;
use super::grammar::Family;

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
}

impl Op {
    /// The section that this instruction belongs to. Variables and others that may also stand in a block have none.
    pub fn section(self) -> Option<Section> {
        use Op::*;
        Some(match self {
            Capability | ConditionalCapabilityINTEL => Section::Capabilities,
            Extension | ConditionalExtensionINTEL => Section::Extensions,
            ExtInstImport => Section::Imports,
            MemoryModel | SamplerImageAddressingModeNV => Section::MemoryModel,
            EntryPoint | ConditionalEntryPointINTEL => Section::EntryPoints,
            ExecutionMode | ExecutionModeId => Section::ExecutionModes,
            String | Source | SourceContinued | SourceExtension => Section::Sources,
            Name | MemberName => Section::Names,
            ModuleProcessed => Section::Processes,
            DecorationGroup | GroupDecorate | GroupMemberDecorate => Section::Annotations,
            GraphARM | GraphEntryPointARM => Section::Functions,
            _ if self.is_decoration() => Section::Annotations,
            _ if self.is_type() || self.is_constant() || self.is_spec_constant() => Section::Globals,
            _ => return None,
        })
    }

    pub fn is_decoration(self) -> bool {
        matches!(self, Op::Decorate | Op::DecorateId | Op::DecorateString) || self.is_member_decoration()
    }

    pub fn is_member_decoration(self) -> bool {
        matches!(self, Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT)
    }

    pub fn is_type(self) -> bool {
        self.info().family == Family::Type
    }

    /// Whether it declares a constant that specialisation can't change.
    pub fn is_constant(self) -> bool {
        self.info().family == Family::Constant
    }

    pub fn is_spec_constant(self) -> bool {
        self.info().family == Family::SpecConstant
    }

    /// Whether one declaration serves wherever an equal one is needed.
    pub fn is_shared(self) -> bool {
        self.has_result() && (self.is_type() || self.is_constant() || self == Op::Undef)
    }

    pub fn is_variable(self) -> bool {
        matches!(self, Op::Variable | Op::UntypedVariableKHR)
    }

    pub fn is_access_chain(self) -> bool {
        matches!(self, Op::AccessChain | Op::InBoundsAccessChain)
    }

    /// Whether it atomically accesses the scalar that its first operand points to.
    pub fn is_atomic(self) -> bool {
        (Op::AtomicLoad..=Op::AtomicXor).contains(&self)
            || matches!(self, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
    }

    pub fn is_merge(self) -> bool {
        matches!(self, Op::SelectionMerge | Op::LoopMerge)
    }

    pub fn is_branch(self) -> bool {
        matches!(self, Op::Branch | Op::BranchConditional | Op::Switch)
    }

    pub fn is_terminator(self) -> bool {
        use Op::*;
        self.is_branch()
            || matches!(self, Return | ReturnValue | Unreachable | Kill | TerminateInvocation)
            || matches!(self, IgnoreIntersectionKHR | TerminateRayKHR | EmitMeshTasksEXT | AbortKHR)
    }

    pub fn is_debug_info(self) -> bool {
        self.set().is_some_and(|set| set.import.contains("DebugInfo"))
    }

    /// Whether it tells a debugger where a variable or a value, its second operand, is.
    pub fn is_debug_location(self) -> bool {
        use Op::*;
        matches!(self, DebugInfo_DebugDeclare | OpenCLDebugInfo_DebugDeclare | ShaderDebugInfo_DebugDeclare)
            || matches!(self, DebugInfo_DebugValue | OpenCLDebugInfo_DebugValue | ShaderDebugInfo_DebugValue)
    }
}
