//! `emulate_int64` on a real Vulkan implementation, against its own 64-bit arithmetic and against Rust's.

use crate::support::*;
use crate::vulkan::{Buffer, Device, Dispatch};

/// Code that computes `%r`, and the same in Rust. It may use `%a` and `%b`; `%n`, which is `%b` modulo 64; `%d`, which is
/// `%b` unless that is 0 or -1; and `%k`, which is `%a` modulo the bits above `%n`.
type Operation = (&'static str, fn(u64, u64) -> u64);

fn divisor(b: u64) -> u64 {
    if b == 0 || b == u64::MAX { 7 } else { b }
}

fn modulo(a: i64, b: i64) -> i64 {
    if a % b != 0 && (a % b < 0) != (b < 0) { a % b + b } else { a % b }
}

fn field_width(a: u64, b: u64) -> u64 {
    a % (65 - b % 64)
}

fn low_bits(count: u64) -> u64 {
    ((1u128 << count) - 1) as u64
}

const NATIVE: [Operation; 38] = [
    ("%r = OpIAdd %U %a %b", u64::wrapping_add),
    ("%r = OpISub %U %a %b", u64::wrapping_sub),
    ("%r = OpIMul %U %a %b", u64::wrapping_mul),
    ("%r = OpSNegate %U %a", |a, _| a.wrapping_neg()),
    ("%r = OpUDiv %U %a %d", |a, b| a / divisor(b)),
    ("%r = OpUMod %U %a %d", |a, b| a % divisor(b)),
    ("%r = OpSDiv %U %a %d", |a, b| (a as i64 / divisor(b) as i64) as u64),
    ("%r = OpShiftLeftLogical %U %a %n", |a, b| a << (b % 64)),
    ("%r = OpShiftRightLogical %U %a %n", |a, b| a >> (b % 64)),
    ("%r = OpShiftRightArithmetic %U %a %n", |a, b| (a as i64 >> (b % 64)) as u64),
    ("%x = OpNot %U %a %y = OpBitwiseXor %U %x %b %r = OpBitwiseOr %U %y %n", |a, b| (!a ^ b) | (b % 64)),
    ("%c = OpIEqual %B %a %b", |a, b| (a == b).into()),
    ("%c = OpINotEqual %B %a %b", |a, b| (a != b).into()),
    ("%c = OpULessThan %B %a %b", |a, b| (a < b).into()),
    ("%c = OpULessThanEqual %B %a %b", |a, b| (a <= b).into()),
    ("%c = OpUGreaterThan %B %a %b", |a, b| (a > b).into()),
    ("%c = OpUGreaterThanEqual %B %a %b", |a, b| (a >= b).into()),
    ("%c = OpSLessThan %B %a %b", |a, b| ((a as i64) < b as i64).into()),
    ("%c = OpSLessThanEqual %B %a %b", |a, b| (a as i64 <= b as i64).into()),
    ("%c = OpSGreaterThan %B %a %b", |a, b| (a as i64 > b as i64).into()),
    ("%c = OpSGreaterThanEqual %B %a %b", |a, b| (a as i64 >= b as i64).into()),
    ("%r = OpExtInst %U %glsl SAbs %a", |a, _| (a as i64).unsigned_abs()),
    ("%r = OpExtInst %U %glsl SSign %a", |a, _| (a as i64).signum() as u64),
    ("%r = OpExtInst %U %glsl UMax %a %b", u64::max),
    ("%r = OpExtInst %U %glsl SMin %a %b", |a, b| (a as i64).min(b as i64) as u64),
    ("%x = OpExtInst %U %glsl SMax %b %n %r = OpExtInst %U %glsl SClamp %a %n %x", |a, b| {
        (a as i64).clamp((b % 64) as i64, (b as i64).max((b % 64) as i64)) as u64
    }),
    ("%x = OpUConvert %W %a %r = OpUConvert %U %x", |a, _| (a as u32).into()),
    ("%x = OpSConvert %W %a %r = OpSConvert %U %x", |a, _| a as i32 as u64),
    ("%x = OpSConvert %H %a %r = OpSConvert %U %x", |a, _| a as i16 as u64),
    ("%x = OpUConvert %H %a %r = OpUConvert %U %x", |a, _| (a as u16).into()),
    ("%x = OpConvertUToF %F %a %y = OpBitcast %W %x %r = OpUConvert %U %y", |a, _| (a as f32).to_bits().into()),
    ("%x = OpConvertSToF %F %a %y = OpBitcast %W %x %r = OpUConvert %U %y", |a, _| (a as i64 as f32).to_bits().into()),
    ("%x = OpConvertUToF %D %a %r = OpBitcast %U %x", |a, _| (a as f64).to_bits()),
    ("%x = OpConvertSToF %D %a %r = OpBitcast %U %x", |a, _| (a as i64 as f64).to_bits()),
    ("%x = OpConvertUToF %F %a %y = OpFMul %F %x %most %r = OpConvertFToU %U %y", |a, _| (a as f32 * 0.75) as u64),
    ("%x = OpConvertSToF %F %a %y = OpFMul %F %x %most %r = OpConvertFToS %U %y", |a, _| {
        (a as i64 as f32 * 0.75) as i64 as u64
    }),
    ("%x = OpConvertUToF %D %a %z = OpFConvert %D %most %y = OpFMul %D %x %z %r = OpConvertFToU %U %y", |a, _| {
        (a as f64 * 0.75) as u64
    }),
    ("%x = OpConvertSToF %D %a %z = OpFConvert %D %most %y = OpFMul %D %x %z %r = OpConvertFToS %U %y", |a, _| {
        (a as i64 as f64 * 0.75) as i64 as u64
    }),
];

/// Vulkan leaves these undefined on negative numbers, or lets a device lack them at 64 bits.
const OPTIONAL: [Operation; 9] = [
    ("%r = OpSRem %U %a %d", |a, b| (a as i64 % divisor(b) as i64) as u64),
    ("%r = OpSMod %U %a %d", |a, b| modulo(a as i64, divisor(b) as i64) as u64),
    ("%r = OpBitCount %U %a", |a, _| a.count_ones().into()),
    ("%r = OpBitReverse %U %a", |a, _| a.reverse_bits()),
    ("%r = OpExtInst %U %glsl FindILsb %a", |a, _| if a == 0 { u64::MAX } else { a.trailing_zeros().into() }),
    ("%x = OpIAddCarry %Two %a %b %r = OpCompositeExtract %U %x 1", |a, b| a.overflowing_add(b).1.into()),
    ("%x = OpISubBorrow %Two %a %b %r = OpCompositeExtract %U %x 1", |a, b| (a < b).into()),
    ("%x = OpUMulExtended %Two %a %b %r = OpCompositeExtract %U %x 1", |a, b| {
        ((u128::from(a) * u128::from(b)) >> 64) as u64
    }),
    ("%x = OpSMulExtended %Two %a %b %r = OpCompositeExtract %U %x 1", |a, b| {
        ((i128::from(a as i64) * i128::from(b as i64)) >> 64) as u64
    }),
];

/// These take scalars, whatever else they take.
const SCALAR: [Operation; 4] = [
    ("%r = OpBitFieldUExtract %U %a %n %k", |a, b| (a >> (b % 64)) & low_bits(field_width(a, b))),
    ("%r = OpBitFieldSExtract %U %a %n %k", |a, b| match field_width(a, b) {
        0 => 0,
        width => ((a << (64 - width - b % 64)) as i64 >> (64 - width)) as u64,
    }),
    ("%r = OpBitFieldInsert %U %a %b %n %k", |a, b| {
        let mask = low_bits(field_width(a, b)) << (b % 64);
        a & !mask | (b << (b % 64)) & mask
    }),
    (
        "OpSelectionMerge %end None OpSwitch %a %end 1 %first 0x100000000 %second
         %first = OpLabel OpBranch %end %second = OpLabel OpBranch %end
         %end = OpLabel %r = OpPhi %U %a %entry %b %first %n %second",
        |a, b| {
            if a == 1 {
                b
            } else if a == 1 << 32 {
                b % 64
            } else {
                a
            }
        },
    ),
];

fn shader(code: &str, lanes: usize) -> String {
    let scalars =
        [("U", "Int 64 0"), ("W", "Int 32 0"), ("H", "Int 16 0"), ("F", "Float 32"), ("D", "Float 64"), ("B", "Bool")];
    let types = scalars.map(|(name, ty)| match lanes {
        1 => format!("%{name} = OpType{ty}\n"),
        _ => format!("%{name}1 = OpType{ty} %{name} = OpTypeVector %{name}1 {lanes}\n"),
    });
    let numbers = [
        ("zero", "U", "0"),
        ("one", "U", "1"),
        ("seven", "U", "7"),
        ("mask", "U", "63"),
        ("past", "U", "65"),
        ("most", "F", "0.75"),
    ];
    let constants = numbers.map(|(name, ty, value)| match lanes {
        1 => format!("%{name} = OpConstant %{ty} {value}\n"),
        _ => format!(
            "%{name}1 = OpConstant %{ty}1 {value} %{name} = OpConstantComposite %{ty}{}\n",
            format!(" %{name}1").repeat(lanes)
        ),
    });
    let (word, stride) = (if lanes == 1 { "%W" } else { "%W1" }, 8 * lanes);
    let result = if code.starts_with("%c") { "%r = OpSelect %U %c %one %zero" } else { "" };
    format!(
        "OpCapability Shader OpCapability Int64 OpCapability Int16 OpCapability Float64
         %glsl = OpExtInstImport \"GLSL.std.450\" OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" %id %as %bs OpExecutionMode %main LocalSize 1 1 1
         OpDecorate %id BuiltIn GlobalInvocationId OpDecorate %Array ArrayStride {stride}
         OpDecorate %Block Block OpMemberDecorate %Block 0 Offset 0
         OpDecorate %as DescriptorSet 0 OpDecorate %as Binding 0 OpDecorate %bs DescriptorSet 0 OpDecorate %bs Binding 1
         %void = OpTypeVoid %Main = OpTypeFunction %void {} {}
         %Two = OpTypeStruct %U %U %Array = OpTypeRuntimeArray %U %Block = OpTypeStruct %Array %Ids = OpTypeVector {word} 3
         %Whole = OpTypePointer StorageBuffer %Block %Item = OpTypePointer StorageBuffer %U %In = OpTypePointer Input %Ids
         %as = OpVariable %Whole StorageBuffer %bs = OpVariable %Whole StorageBuffer %id = OpVariable %In Input
         %member = OpConstant {word} 0
         %main = OpFunction %void None %Main %entry = OpLabel
         %ids = OpLoad %Ids %id %i = OpCompositeExtract {word} %ids 0
         %pa = OpAccessChain %Item %as %member %i %a = OpLoad %U %pa %pb = OpAccessChain %Item %bs %member %i %b = OpLoad %U %pb
         %n = OpBitwiseAnd %U %b %mask %room = OpISub %U %past %n %k = OpUMod %U %a %room
         %next = OpIAdd %U %b %one %is_bad = OpULessThanEqual %B %next %one %d = OpSelect %U %is_bad %seven %b
         {code} {result} OpStore %pa %r OpReturn OpFunctionEnd",
        types.concat(),
        constants.concat()
    )
}

/// All pairs of edges, and random numbers of all lengths.
fn operands() -> Vec<(u64, u64)> {
    let around =
        [0, 1, 24, 31, 32, 33, 53, 63].into_iter().flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1u64 << bit) + 1]);
    // These lie at and beside the middle between two floats.
    let ties = [(1 << 40) + (1 << 16), (1 << 40) + (1 << 16) + 1, (1 << 60) + (1 << 7), (1 << 60) + (3 << 7) - 1];
    let edges = Vec::from_iter(around.chain(ties).chain([31, 32, 63]).flat_map(|it| [it, it.wrapping_neg()]));
    let mut random = fastrand::Rng::with_seed(1);
    let mut number = || (random.i64(..) >> random.u32(0..64)) as u64;
    edges
        .iter()
        .flat_map(|&a| edges.iter().map(move |&b| (a, b)))
        .chain((0..4000).map(|_| (number(), number())))
        .collect()
}

fn results(device: &mut Device, module: &[u8], operands: &[(u64, u64)], lanes: usize) -> Vec<u64> {
    let (a, b): (Vec<_>, Vec<_>) = operands.iter().map(|(a, b)| (a.to_le_bytes(), b.to_le_bytes())).unzip();
    let mut buffers =
        [(0, a), (1, b)].map(|(binding, it)| Buffer { set: 0, binding, is_uniform: false, bytes: it.concat() });
    let groups = [(operands.len() / lanes) as u32, 1, 1];
    device.run(&Dispatch { module: &words(module), entry: "main", push_constants: &[], groups }, &mut buffers).unwrap();
    buffers[0].bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()
}

#[test]
fn pairs_of_words_compute_what_64_bits_do() {
    let (mut device, operands) = (Device::open().expect("scripts/test installs lavapipe"), operands());
    for (operations, all_lanes, is_native) in
        [(&NATIVE[..], &[1, 2][..], true), (&OPTIONAL, &[1, 2], false), (&SCALAR, &[1], false)]
    {
        for ((code, reference), &lanes) in
            operations.iter().flat_map(|it| all_lanes.iter().map(move |lanes| (it, lanes)))
        {
            let native = assemble(shader(code, lanes).as_bytes(), "vulkan1.2");
            let emulated = apply(&["builtin:patch/emulate_int64", "--strict"], &native).unwrap();
            validate(&emulated, "vulkan1.2", &[]).unwrap();
            assert!(!disassemble(&emulated, &[]).contains("OpTypeInt 64"));
            let found = results(&mut device, &emulated, &operands, lanes);
            for (&(a, b), &found) in operands.iter().zip(&found) {
                assert_eq!(found, reference(a, b), "{code} on {a:#x} and {b:#x}, with {lanes} lanes");
            }
            assert!(!is_native || found == results(&mut device, &native, &operands, lanes), "{code} on the device");
        }
    }
}
