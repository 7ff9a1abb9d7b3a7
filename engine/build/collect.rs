//! Reads the SPIR-V grammar out of rspirv and completes it from the supplement.

use rspirv::binary::Disassemble;
use rspirv::dr::Operand;
use rspirv::grammar::{self, LogicalOperand};
use rspirv::spirv;

/// The minor version that stands for "no core version".
const NEVER: u8 = u8::MAX;

/// The extended sets: the name that a module imports, and the prefix that rules write.
pub const SETS: [(&str, &str); 15] = [
    ("GLSL.std.450", "GLSL"),
    ("OpenCL.std", "OpenCL"),
    ("SPV_AMD_gcn_shader", "AMD"),
    ("SPV_AMD_shader_ballot", "AMD"),
    ("SPV_AMD_shader_explicit_vertex_parameter", "AMD"),
    ("SPV_AMD_shader_trinary_minmax", "AMD"),
    ("DebugInfo", "DebugInfo"),
    ("OpenCL.DebugInfo.100", "OpenCLDebugInfo"),
    ("NonSemantic.Shader.DebugInfo.100", "ShaderDebugInfo"),
    ("NonSemantic.DebugPrintf", "NonSemantic"),
    ("NonSemantic.DebugBreak", "NonSemantic"),
    ("NonSemantic.ClspvReflection", "Clspv"),
    ("NonSemantic.VkspReflection", "Vksp"),
    ("Arm.MotionEngine.100", "ArmMotion"),
    ("TOSA.001000.1", "TOSA"),
];

/// An instruction or an enumerant.
#[derive(Default)]
pub struct Entry {
    pub name: String,
    pub aliases: Vec<String>,
    pub number: u32,
    /// The index in `SETS` of an extended instruction's set.
    pub set: Option<usize>,
    /// The name of each operand's kind and quantifier.
    pub operands: Vec<(String, String)>,
    pub capabilities: Vec<u32>,
    pub extensions: Vec<String>,
    pub since: u8,
    pub until: u8,
}

pub struct Kind {
    pub name: String,
    pub is_mask: bool,
    pub enumerants: Vec<Entry>,
}

pub struct Grammar {
    pub instructions: Vec<Entry>,
    pub kinds: Vec<Kind>,
}

pub fn grammar(supplement: &str) -> Grammar {
    let mut grammar = Grammar { instructions: instructions(), kinds: kinds() };
    for line in supplement.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        grammar.complete(&line.split_whitespace().collect::<Vec<_>>());
    }
    grammar
}

impl Entry {
    fn new(
        name: String,
        number: u32,
        operands: &[LogicalOperand],
        capabilities: &[spirv::Capability],
        extensions: &[&'static str],
    ) -> Entry {
        let describe = |operand: &LogicalOperand| {
            (format!("{:?}", operand.kind).replace(['(', ')'], ""), format!("{:?}", operand.quantifier))
        };
        Entry {
            name,
            number,
            operands: operands.iter().map(describe).collect(),
            capabilities: capabilities.iter().map(|&capability| capability as u32).collect(),
            extensions: extensions.iter().map(|&name| name.into()).collect(),
            since: if extensions.is_empty() && number < 4096 { 0 } else { NEVER },
            until: NEVER,
            ..Entry::default()
        }
    }
}

fn instructions() -> Vec<Entry> {
    let mut all: Vec<Entry> = grammar::INSTRUCTION_TABLE
        .iter()
        .map(|it| Entry::new(format!("Op{}", it.opname), it.opcode as u32, it.operands, it.capabilities, it.extensions))
        .collect();
    for (set, (import, prefix)) in SETS.iter().enumerate() {
        for it in grammar::ext_inst_table(import).expect("rspirv knows the set").iter() {
            let name = format!("{prefix}.{}", it.opname);
            let entry = Entry::new(name, it.opcode.into(), it.operands, it.capabilities, it.extensions);
            all.push(Entry { set: Some(set), ..entry });
        }
    }
    all
}

fn enumerant(name: String, number: u32, operand: &Operand) -> Entry {
    let (capabilities, extensions) = (operand.required_capabilities(), operand.required_extensions());
    Entry::new(name, number, &operand.additional_operands(), &capabilities, &extensions)
}

macro_rules! values {
    ($($kind:ident)*) => {[$(Kind {
        name: stringify!($kind).into(),
        is_mask: false,
        enumerants: (0..8192)
            .filter_map(spirv::$kind::from_u32)
            .map(|value| {
                let name = format!("{value:?}");
                // rspirv prefixes the names of this one kind, since some start with a digit.
                let prefix = if stringify!($kind) == "Dim" { "Dim" } else { "" };
                enumerant(name[prefix.len()..].into(), value as u32, &Operand::$kind(value))
            })
            .collect(),
    }),*]};
}

macro_rules! masks {
    ($($kind:ident)*) => {[$(Kind {
        name: stringify!($kind).into(),
        is_mask: true,
        enumerants: std::iter::once(0)
            .chain((0..32).map(|bit| 1 << bit))
            .filter_map(spirv::$kind::from_bits)
            .map(|mask| enumerant(mask.disassemble(), mask.bits(), &Operand::$kind(mask)))
            .collect(),
    }),*]};
}

fn kinds() -> Vec<Kind> {
    let masks = masks!(
        ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl MemorySemantics MemoryAccess
        KernelProfilingInfo RayFlags FragmentShadingRate RawAccessChainOperands CooperativeMatrixOperands
        CooperativeMatrixReduce TensorAddressingOperands MatrixMultiplyAccumulateOperands TensorOperands
    );
    let values = values!(
        SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass Dim SamplerAddressingMode
        SamplerFilterMode ImageFormat ImageChannelOrder ImageChannelDataType FPRoundingMode FPDenormMode
        QuantizationModes FPOperationMode OverflowModes LinkageType AccessQualifier HostAccessQualifier
        FunctionParameterAttribute Decoration BuiltIn Scope GroupOperation KernelEnqueueFlags Capability
        RayQueryIntersection RayQueryCommittedIntersectionType RayQueryCandidateIntersectionType PackedVectorFormat
        CooperativeMatrixLayout CooperativeMatrixUse TensorClampMode InitializationModeQualifier LoadCacheControl
        StoreCacheControl NamedMaximumNumberOfRegisters FPEncoding CooperativeVectorMatrixLayout ComponentType
    );
    masks.into_iter().chain(values).collect()
}

impl Grammar {
    /// Carries out one line of the supplement.
    fn complete(&mut self, line: &[&str]) {
        let minor = |version: &str| version.strip_prefix("1.").map_or(NEVER, |minor| minor.parse().expect("a version"));
        match *line {
            ["since", kind, version, ref names @ ..] => {
                names.iter().for_each(|name| self.entry(kind, name).since = minor(version));
            }
            ["until", kind, version, ref names @ ..] => {
                names.iter().for_each(|name| self.entry(kind, name).until = minor(version));
            }
            ["alias", kind, ref pairs @ ..] => {
                for (alias, name) in pairs.iter().filter_map(|pair| pair.split_once('=')) {
                    self.entry(kind, name).aliases.push(alias.into());
                }
            }
            [category @ ("value" | "mask"), kind, ref pairs @ ..] => {
                for (name, number) in pairs.iter().filter_map(|pair| pair.split_once('=')) {
                    let (number, parameters) = number.split_once('+').unwrap_or((number, "0"));
                    let literal = ("LiteralInteger".to_string(), "One".to_string());
                    let operands = vec![literal; parameters.parse().expect("a count")];
                    let number = number.parse().expect("a number");
                    let enumerants = &mut self.kind(kind, category == "mask").enumerants;
                    // rspirv calls every empty mask `None`.
                    enumerants.retain(|entry| entry.number != number);
                    enumerants.push(Entry { name: name.into(), number, operands, until: NEVER, ..Entry::default() });
                }
            }
            ["new", kind, pair, ref parts @ ..] => self.add(kind, pair, parts),
            _ => panic!("the supplement has a bad line: {line:?}"),
        }
    }

    fn add(&mut self, kind: &str, pair: &str, parts: &[&str]) {
        let (name, number) = pair.split_once('=').expect("NAME=NUMBER");
        let mut entry = Entry::new(name.into(), number.parse().expect("a number"), &[], &[], &[]);
        for &part in parts {
            match (part.strip_prefix('+'), part.strip_suffix('*')) {
                (Some(capability), _) => entry.capabilities.push(self.entry("Capability", capability).number),
                (_, Some(kind)) => entry.operands.push((kind.into(), "ZeroOrMore".into())),
                _ if part.starts_with("SPV_") => entry.extensions.push(part.into()),
                _ => entry.operands.push((part.into(), "One".into())),
            }
        }
        self.entries(kind).push(entry);
    }

    fn entries(&mut self, kind: &str) -> &mut Vec<Entry> {
        if kind == "Op" { &mut self.instructions } else { &mut self.kind(kind, false).enumerants }
    }

    fn kind(&mut self, name: &str, is_mask: bool) -> &mut Kind {
        if !self.kinds.iter().any(|kind| kind.name == name) {
            self.kinds.push(Kind { name: name.into(), is_mask, enumerants: Vec::new() });
        }
        self.kinds.iter_mut().find(|kind| kind.name == name).expect("it was just added")
    }

    fn entry(&mut self, kind: &str, name: &str) -> &mut Entry {
        self.entries(kind)
            .iter_mut()
            .find(|entry| entry.name == name)
            .unwrap_or_else(|| panic!("rspirv lacks {kind} {name}"))
    }
}
