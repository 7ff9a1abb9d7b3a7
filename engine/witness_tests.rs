//! The stated meaning of each pure instruction, against what a Vulkan driver computes on edge values.

use crate::cli::vulkan::{Buffer, Device, Dispatch};
use crate::drivers::load::named_from_text;
use crate::semantics::flat::{Cell, Datum, Evaluator, Layout};
use crate::semantics::samples::edges;
use crate::semantics::typing::Type;
use crate::semantics::{Concrete, Dialect, Domain, Primitive};
use crate::spirv::numbers::{float_bits, float_value};
use crate::spirv::traits::Traits;
use crate::spirv::{Class, Lane, Numeric, Op, binary};

/// Instructions, then their operand types, `>`, their result type and any literals. `I`, `U` and `F` stand for each
/// width of signed, unsigned and float types, `mN` for a square matrix, and `A+B` for a struct. lavapipe rounds the
/// double 1.5 to 1, so it is no witness to `RoundEven` at that width.
const TABLE: &str = "
    IAdd ISub IMul SDiv SRem SMod BitwiseAnd BitwiseOr BitwiseXor GLSL.SMin GLSL.SMax GLSL.UMin GLSL.UMax: I I > I
    ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic: I u32 > I
    UDiv UMod: U U > U
    SNegate Not GLSL.SAbs GLSL.SSign CopyObject: I > I
    GLSL.SClamp GLSL.UClamp: I I I > I
    IEqual INotEqual SLessThan SLessThanEqual SGreaterThan SGreaterThanEqual: I I > bool
    ULessThan ULessThanEqual UGreaterThan UGreaterThanEqual: U U > bool
    BitReverse BitCount GLSL.FindILsb GLSL.FindSMsb GLSL.FindUMsb: i32 > i32
    BitFieldSExtract BitFieldUExtract: i32 u32 u32 > i32
    BitFieldInsert: u32 u32 u32 u32 > u32
    IAddCarry ISubBorrow UMulExtended: u32 u32 > u32+u32
    SMulExtended: i32 i32 > i32+i32
    UConvert SConvert: u16 > u64
    UConvert SConvert: u32 > u8
    LogicalAnd LogicalOr LogicalEqual LogicalNotEqual: bool bool > bool
    LogicalNot: bool > bool
    Any All: v3bool > bool
    Select: v2bool v2i32 v2i32 > v2i32
    Bitcast: v2u32 > u64
    Bitcast: u32 > v4u8
    ConvertSToF ConvertUToF: U > f32
    ConvertFToS ConvertFToU: f32 > U
    ConvertFToS ConvertFToU: F > u32
    FConvert: f64 > f32
    FConvert: f16 > f64
    FNegate GLSL.FAbs GLSL.FSign GLSL.Floor GLSL.Ceil GLSL.Trunc GLSL.Fract GLSL.Sqrt GLSL.InverseSqrt: F > F
    GLSL.RoundEven: f16 > f16
    GLSL.RoundEven GLSL.Round: f32 > f32
    QuantizeToF16 GLSL.Radians GLSL.Degrees GLSL.Sin GLSL.Cos GLSL.Tan GLSL.Asin GLSL.Acos GLSL.Atan: f32 > f32
    GLSL.Sinh GLSL.Cosh GLSL.Tanh GLSL.Asinh GLSL.Acosh GLSL.Atanh GLSL.Exp GLSL.Log GLSL.Exp2 GLSL.Log2: f32 > f32
    IsNan IsInf: F > bool
    FAdd FSub FMul FDiv GLSL.FMin GLSL.FMax GLSL.NMin GLSL.NMax GLSL.Step: F F > F
    FRem FMod GLSL.Pow GLSL.Atan2: f32 f32 > f32
    FOrdEqual FOrdNotEqual FOrdLessThan FOrdGreaterThan FOrdLessThanEqual FOrdGreaterThanEqual: F F > bool
    FUnordEqual FUnordNotEqual FUnordLessThan FUnordGreaterThan FUnordLessThanEqual FUnordGreaterThanEqual: F F > bool
    GLSL.FClamp GLSL.NClamp GLSL.FMix GLSL.SmoothStep GLSL.Fma: f32 f32 f32 > f32
    GLSL.Ldexp: f32 i32 > f32
    GLSL.ModfStruct: f32 > f32+f32
    GLSL.FrexpStruct: f32 > f32+i32
    GLSL.PackSnorm4x8 GLSL.PackUnorm4x8: v4f32 > u32
    GLSL.PackSnorm2x16 GLSL.PackUnorm2x16 GLSL.PackHalf2x16: v2f32 > u32
    GLSL.UnpackSnorm4x8 GLSL.UnpackUnorm4x8: u32 > v4f32
    GLSL.UnpackSnorm2x16 GLSL.UnpackUnorm2x16 GLSL.UnpackHalf2x16: u32 > v2f32
    GLSL.PackDouble2x32: v2u32 > f64
    GLSL.UnpackDouble2x32: f64 > v2u32
    Dot GLSL.Distance: v3f32 v3f32 > f32
    GLSL.Length: v3f32 > f32
    GLSL.Normalize: v3f32 > v3f32
    GLSL.Cross GLSL.Reflect: v3f32 v3f32 > v3f32
    GLSL.FaceForward: v2f32 v2f32 v2f32 > v2f32
    GLSL.Refract: v2f32 v2f32 f32 > v2f32
    VectorTimesScalar: v2f32 f32 > v2f32
    VectorExtractDynamic: v3u32 u32 > u32
    VectorInsertDynamic: v3u32 u32 u32 > v3u32
    VectorShuffle: v2u32 v3u32 > v4u32 4 0 2 1
    CompositeConstruct: u32 v2u32 > v3u32
    CompositeExtract: m3 > f32 2 1
    CompositeInsert: v3f32 m3 > m3 1
    Transpose GLSL.MatrixInverse: m3 > m3
    GLSL.Determinant: m4 > f32
    MatrixTimesScalar: m2 f32 > m2
    MatrixTimesVector: m3 v3f32 > v3f32
    VectorTimesMatrix: v3f32 m3 > v3f32
    MatrixTimesMatrix: m2 m2 > m2
    OuterProduct: v3f32 v3f32 > m3";

const CASES: usize = 2048;

/// Builds the code that moves values between a buffer of 64-bit words and a type, a scalar at a time.
#[derive(Default)]
struct Shader {
    code: String,
    words: usize,
}

fn parts(ty: &str) -> Vec<String> {
    match (Numeric::from_name(ty), ty.split_once('_')) {
        (Some(numeric), _) => {
            vec![numeric.scalar().to_string(); if numeric.lanes > 1 { numeric.lanes.into() } else { 0 }]
        }
        (_, Some((first, second))) => vec![first.into(), second.into()],
        _ => vec![format!("v{}f32", &ty[1..]); ty[1..].parse().unwrap()],
    }
}

impl Shader {
    fn emit(&mut self, instruction: String) -> String {
        let id = format!("%n{}", self.code.len());
        self.code += &format!("{id} = {instruction}\n");
        id
    }

    fn next_word(&mut self) -> String {
        self.words += 1;
        let index = self.emit(format!("OpIAdd %u32 %first %c{}", self.words - 1));
        self.emit(format!("OpAccessChain %word %data %c0 {index}"))
    }

    fn load(&mut self, ty: &str) -> String {
        let Some(scalar) = Numeric::from_name(ty).filter(|it| it.lanes == 1) else {
            let parts: Vec<_> = parts(ty).iter().map(|part| self.load(part)).collect();
            return self.emit(format!("OpCompositeConstruct %{ty} {}", parts.join(" ")));
        };
        let pointer = self.next_word();
        let word = self.emit(format!("OpLoad %u64 {pointer}"));
        let bits = match scalar.width {
            1 => return self.emit(format!("OpINotEqual %bool {word} %no")),
            64 => word,
            width => self.emit(format!("OpUConvert %u{width} {word}")),
        };
        self.emit(format!("OpBitcast %{ty} {bits}"))
    }

    fn store(&mut self, ty: &str, value: &str) {
        let Some(scalar) = Numeric::from_name(ty).filter(|it| it.lanes == 1) else {
            return parts(ty).iter().enumerate().for_each(|(index, part)| {
                let value = self.emit(format!("OpCompositeExtract %{part} {value} {index}"));
                self.store(part, &value);
            });
        };
        let mut word = match scalar.width {
            1 => self.emit(format!("OpSelect %u64 {value} %yes %no")),
            width => self.emit(format!("OpBitcast %u{width} {value}")),
        };
        if !matches!(scalar.width, 1 | 64) {
            word = self.emit(format!("OpUConvert %u64 {word}"));
        }
        let pointer = self.next_word();
        self.code += &format!("OpStore {pointer} {word}\n");
    }

    fn text(&self) -> String {
        let mut text =
            "OpCapability Shader OpCapability Int8 OpCapability Int16 OpCapability Int64 OpCapability Float16
            OpCapability Float64 OpCapability SignedZeroInfNanPreserve %glsl = OpExtInstImport \"GLSL.std.450\"
            OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\" %id %data
            OpExecutionMode %main LocalSize 64 1 1 OpExecutionMode %main SignedZeroInfNanPreserve 16
            OpExecutionMode %main SignedZeroInfNanPreserve 32 OpExecutionMode %main SignedZeroInfNanPreserve 64
            OpDecorate %id BuiltIn GlobalInvocationId OpDecorate %words ArrayStride 8 OpDecorate %block Block
            OpMemberDecorate %block 0 Offset 0 OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0\n"
                .to_string();
        for lanes in 1..=4 {
            let types = Numeric::SCALAR_NAMES.map(|name| Numeric::from_name(name).unwrap().with_lanes(lanes));
            text.extend(types.map(|ty| format!("%{ty} = {}\n", ty.declaration())));
        }
        text.extend((2..=4).map(|size| format!("%m{size} = OpTypeMatrix %v{size}f32 {size}\n")));
        text.extend(
            [("u32", "u32"), ("i32", "i32"), ("f32", "f32"), ("f32", "i32")]
                .map(|(a, b)| format!("%{a}_{b} = OpTypeStruct %{a} %{b}\n")),
        );
        text.extend((0..=self.words).map(|number| format!("%c{number} = OpConstant %u32 {number}\n")));
        text + &format!(
            "%no = OpConstant %u64 0 %yes = OpConstant %u64 1 %void = OpTypeVoid %procedure = OpTypeFunction %void
             %words = OpTypeRuntimeArray %u64 %block = OpTypeStruct %words %buffer = OpTypePointer StorageBuffer %block
             %word = OpTypePointer StorageBuffer %u64 %data = OpVariable %buffer StorageBuffer
             %input = OpTypePointer Input %v3u32 %id = OpVariable %input Input
             %main = OpFunction %void None %procedure %entry = OpLabel %xyz = OpLoad %v3u32 %id
             %x = OpCompositeExtract %u32 %xyz 0 %first = OpIMul %u32 %x %c{}\n{}OpReturn OpFunctionEnd",
            self.words, self.code
        )
    }
}

/// Whether Vulkan leaves a device no choice about a float: it may flush subnormals, and approximate near the limits.
fn is_firm(op: Op, ty: Numeric, bits: u64) -> bool {
    if ty.class != Class::Float {
        return true;
    }
    let (size, infinity) = (float_value(ty.width, bits).abs(), float_bits(ty.width, f64::INFINITY));
    let is_exact = op.has(Traits::EXACT) || !op.computes_with_floats();
    size == 0.0 || if is_exact { bits & infinity != 0 } else { (0.01..=3.0).contains(&size) }
}

/// Concrete values, where each choice that is left to a device takes the next of these bits.
struct Choosing(std::cell::Cell<u32>);

/// Enough for the two choices of a clamp.
const WAYS_TO_CHOOSE: u32 = 4;

impl Domain for Choosing {
    fn literal(&self, width: u8, bits: u64) -> Lane {
        Concrete.literal(width, bits)
    }

    fn apply(&self, primitive: Primitive, width: u8, operands: &[Lane]) -> Lane {
        Concrete.apply(primitive, width, operands)
    }

    fn either(&self, usual: Lane, other: Lane) -> Lane {
        if self.0.replace(self.0.get() >> 1) & 1 == 0 { usual } else { other }
    }

    fn known(&self, lane: Lane) -> Option<u64> {
        Concrete.known(lane)
    }

    fn decide(&self, lane: Lane) -> bool {
        Concrete.decide(lane)
    }
}

/// Gives the cases that differ, and the number that were compared.
fn witness(device: &mut Device, op: Op, operands: &[&str], result: &str, literals: &[u32]) -> (Vec<String>, usize) {
    let mut shader = Shader::default();
    let ids: Vec<String> = operands.iter().map(|ty| shader.load(ty)).collect();
    let head = op
        .info()
        .name
        .strip_prefix("GLSL.")
        .map_or(format!("{op} %{result}"), |name| format!("OpExtInst %{result} %glsl {name}"));
    let arguments: Vec<String> = ids.into_iter().chain(literals.iter().map(u32::to_string)).collect();
    let value = shader.emit(format!("{head} {}", arguments.join(" ")));
    shader.store(result, &value);
    let (module, names) = named_from_text(&shader.text(), "vulkan1.2".parse().ok()).unwrap();

    let mut layout = Layout::new(&module);
    module.instructions().filter_map(|inst| module.result(inst)).for_each(|id| layout.declare(id.as_type(), None));
    let inst = module.instructions().find(|&inst| module.result(inst).is_some_and(|id| names.of(id) == value)).unwrap();
    let types: Vec<Type> =
        module.id_operands(inst)[..operands.len()].iter().map(|&id| layout.type_of(id).unwrap()).collect();
    let (ty, inputs) =
        (layout.type_of(module.result(inst)).unwrap(), Vec::from_iter(types.iter().flat_map(|&ty| layout.scalars(ty))));

    // Two scalars take every pair of edges, and more take a seeded choice.
    let choices: Vec<Vec<u64>> =
        inputs.iter().map(|&ty| edges(ty).into_iter().filter(|&it| is_firm(op, ty, it)).collect()).collect();
    let (mut rng, mut words) = (fastrand::Rng::with_seed(1), vec![0u64; CASES * shader.words]);
    for (case, row) in words.chunks_mut(shader.words).enumerate() {
        for (index, (word, all)) in row.iter_mut().zip(&choices).enumerate() {
            let pick = if choices.len() <= 2 { case / [1, choices[0].len()][index] } else { rng.usize(..) };
            *word = all[pick % all.len()];
        }
    }
    let mut buffers = [Buffer {
        set: 0,
        binding: 0,
        is_uniform: false,
        bytes: words.iter().flat_map(|it| it.to_le_bytes()).collect(),
    }];
    let code: Vec<u32> = binary::to_bytes(&module).as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let dispatch = Dispatch { module: &code, entry: "main", push_constants: &[], groups: [CASES as u32 / 64, 1, 1] };
    device.run(&dispatch, &mut buffers).unwrap();

    let (mut differences, mut compared) = (Vec::new(), 0);
    for row in buffers[0].bytes.as_chunks().0.chunks(shader.words) {
        let cells: Vec<Cell> = row.iter().map(|&word| Cell { value: u64::from_le_bytes(word), undefined: 0 }).collect();
        let mut rest = &cells[..];
        let data: Vec<Datum> =
            types.iter().map(|&ty| Datum { ty, cells: rest.split_off(..layout.size(ty)).unwrap() }).collect();
        let evaluate = |choices: u32| {
            let evaluator = Evaluator { layout: &layout, domain: &Choosing(choices.into()), dialect: Dialect::Shader };
            evaluator.evaluate(op, ty, &data, literals).unwrap()
        };
        for (index, (scalar, (ours, theirs))) in
            layout.scalars(ty).into_iter().zip(evaluate(0).iter().zip(rest)).enumerate()
        {
            let is_close = |ours: u64| {
                let (a, b) = (float_value(scalar.width, ours), float_value(scalar.width, theirs.value));
                let may_take_either_zero = matches!(op, Op::GlslFClamp | Op::GlslNClamp);
                a.is_nan() && b.is_nan()
                    || a == b && may_take_either_zero
                    || !op.has(Traits::EXACT) && (a - b).abs() <= 2e-3 * a.abs().max(1.0)
            };
            if ours.undefined == 0 && is_firm(op, scalar, ours.value) {
                compared += 1;
                let agrees = |ours: u64| ours == theirs.value || scalar.class == Class::Float && is_close(ours);
                if !(0..WAYS_TO_CHOOSE).any(|choices| agrees(evaluate(choices)[index].value)) {
                    let given: Vec<_> = cells[..inputs.len()].iter().map(|cell| cell.value).collect();
                    differences
                        .push(format!("{op} {operands:?} of {given:x?}: {:x}, not {:x}", ours.value, theirs.value));
                }
            }
        }
    }
    (differences, compared)
}

#[test]
fn meanings_agree_with_a_driver_on_edge_values() {
    let (mut device, mut failures, mut covered) =
        (Device::open().expect("scripts/test installs lavapipe"), Vec::new(), Vec::new());
    for (names, signature) in TABLE.lines().filter_map(|line| line.split_once(':')) {
        let widths: &[u8] = if signature.contains(['I', 'U']) {
            &[8, 16, 32, 64]
        } else if signature.contains('F') {
            &[16, 32, 64]
        } else {
            &[32]
        };
        for (name, width) in names.split_whitespace().flat_map(|name| widths.iter().map(move |width| (name, width))) {
            let op = Op::from_name(name).or(Op::from_name(&format!("Op{name}"))).unwrap();
            let signature = ['I', 'U', 'F'].iter().fold(signature.replace('+', "_"), |text, it| {
                text.replace(*it, &format!("{}{width}", it.to_lowercase()))
            });
            let (operands, result) = signature.split_once('>').unwrap();
            let (operands, mut result) = (Vec::from_iter(operands.split_whitespace()), result.split_whitespace());
            let (ty, literals) = (result.next().unwrap(), Vec::from_iter(result.map(|it| it.parse().unwrap())));
            let (differences, compared) = witness(&mut device, op, &operands, ty, &literals);
            assert!(compared > 20, "{op} is hardly ever defined");
            failures.extend(differences.into_iter().take(3));
            covered.push(op);
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    // Lavapipe has neither kernels nor the instructions of AMD.
    let is_foreign = |op: &Op| ["OpenCL.", "AMD."].iter().any(|set| op.info().name.starts_with(set));
    let is_for_shaders = |op: &Op| !op.is_access_chain() && !is_foreign(op) && *op != Op::FmaKHR;
    assert_eq!(Vec::from_iter(Op::pure().filter(is_for_shaders).filter(|op| !covered.contains(op))), []);
}
