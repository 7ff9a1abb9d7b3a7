//! The polyfills on a real Vulkan implementation, against Rust's arithmetic.

use crate::support::*;
use crate::vulkan::{Buffer, Device, Dispatch};

const OPS: [&str; 8] = [
    "OpUDiv",
    "OpUMod",
    "OpSDiv",
    "OpSRem",
    "OpSMod",
    "OpShiftLeftLogical",
    "OpShiftRightLogical",
    "OpShiftRightArithmetic",
];

fn expected(op: &str, width: u32, a: u64, b: u64) -> u64 {
    let signed = |bits: u64| i128::from(((bits << (64 - width)) as i64) >> (64 - width));
    let (x, y) = (signed(a), signed(b));
    let divisor = if y == 0 || (x == -(1 << (width - 1)) && y == -1) { 1 } else { y };
    let value = match op {
        "OpUDiv" => a / b.max(1),
        "OpUMod" => a % b.max(1),
        "OpSDiv" => (x / divisor) as u64,
        "OpSRem" => (x % divisor) as u64,
        "OpSMod" => ((x % divisor + divisor) % divisor) as u64,
        "OpShiftLeftLogical" => a << (b % u64::from(width)),
        "OpShiftRightLogical" => a >> (b % u64::from(width)),
        _ => (x >> (b % u64::from(width))) as u64,
    };
    value & u64::MAX >> (64 - width)
}

/// A shader that computes `results[n] = op(a, b)` for each op, where `signs` are those of a, b and the result.
fn shader(ops: &[&str], width: u32, lanes: u32, signs: [u8; 3]) -> String {
    let [a, b, result] = signs.map(|sign| format!("%{}{sign}", if lanes == 1 { "s" } else { "v" }));
    let stride = width / 8 * lanes;
    let mut text = String::from(
        "OpCapability Shader OpCapability Int8 OpCapability Int16 OpCapability Int64
         OpCapability StorageBuffer8BitAccess OpCapability StorageBuffer16BitAccess
         OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" %id %as %bs %results
         OpExecutionMode %main LocalSize 1 1 1
         OpDecorate %id BuiltIn GlobalInvocationId\n",
    );
    let buffers = [("as", &a), ("bs", &b), ("results", &result)];
    for (binding, (name, _)) in buffers.iter().enumerate() {
        text += &format!(
            "OpDecorate %{name} DescriptorSet 0 OpDecorate %{name} Binding {binding} OpDecorate %{name}_block Block
             OpMemberDecorate %{name}_block 0 Offset 0 OpDecorate %{name}_array ArrayStride {stride}\n"
        );
    }
    let index = if width == 32 { "%s0" } else { "%index" };
    text += &format!(
        "%void = OpTypeVoid %signature = OpTypeFunction %void {}
         %s0 = OpTypeInt {width} 0 %s1 = OpTypeInt {width} 1 %v0 = OpTypeVector %s0 4 %v1 = OpTypeVector %s1 4
         %ids = OpTypeVector {index} 3 %ids_pointer = OpTypePointer Input %ids %id = OpVariable %ids_pointer Input
         %count = OpConstant {index} {}\n",
        if width == 32 { "" } else { "%index = OpTypeInt 32 0" },
        ops.len(),
    );
    text.extend((0..ops.len()).map(|number| format!("%c{number} = OpConstant {index} {number}\n")));
    for (name, ty) in buffers {
        text += &format!(
            "%{name}_array = OpTypeRuntimeArray {ty} %{name}_block = OpTypeStruct %{name}_array
             %{name}_pointer = OpTypePointer StorageBuffer %{name}_block %{name}_item = OpTypePointer StorageBuffer {ty}
             %{name} = OpVariable %{name}_pointer StorageBuffer\n"
        );
    }
    text += &format!(
        "%main = OpFunction %void None %signature %entry = OpLabel
         %xyz = OpLoad %ids %id %x = OpCompositeExtract {index} %xyz 0 %first = OpIMul {index} %x %count
         %pa = OpAccessChain %as_item %as %c0 %x %a = OpLoad {a} %pa
         %pb = OpAccessChain %bs_item %bs %c0 %x %b = OpLoad {b} %pb\n"
    );
    for (n, op) in ops.iter().enumerate() {
        text += &format!(
            "%r{n} = {op} {result} %a %b %i{n} = OpIAdd {index} %first %c{n}
             %p{n} = OpAccessChain %results_item %results %c0 %i{n} OpStore %p{n} %r{n}\n"
        );
    }
    text + "OpReturn OpFunctionEnd"
}

fn check(device: &mut Device, width: u32, lanes: u32, signs: [u8; 3]) {
    let ops = if signs == [0; 3] { &OPS[..] } else { &OPS[2..] };
    let original = assemble(shader(ops, width, lanes, signs).as_bytes(), "vulkan1.2");
    validate(&original, "vulkan1.2", &[]).unwrap();
    let module = apply(&["builtin:polyfill/binary"], &original).unwrap();
    validate(&module, "vulkan1.2", &[]).unwrap();
    assert_eq!(apply(&["builtin:polyfill/binary"], &module).unwrap(), module, "a second run changes nothing");
    let text = disassemble(&module, &[]);
    assert!(!text.contains("OpSRem") && !text.contains("OpSMod"), "{text}");

    let (all, lowest) = (u64::MAX >> (64 - width), 1 << (width - 1));
    let edges = [
        0,
        1,
        2,
        3,
        7,
        width.into(),
        u64::from(width) + 1,
        lowest - 1,
        lowest,
        lowest + 1,
        all - 6,
        all - 2,
        all - 1,
        all,
    ];
    let pairs: Vec<(u64, u64)> = edges.iter().flat_map(|&a| edges.map(|b| (a, b))).collect();
    let size = width as usize / 8;
    let pack = |values: Vec<u64>| values.iter().flat_map(|value| value.to_le_bytes()[..size].to_vec()).collect();
    let (a, b) = pairs.iter().copied().unzip();
    let contents = [pack(a), pack(b), vec![0xAA; pairs.len() * ops.len() * size]];
    let mut buffers: Vec<_> =
        (0..).zip(contents).map(|(binding, bytes)| Buffer { set: 0, binding, is_uniform: false, bytes }).collect();
    let groups = [pairs.len() as u32 / lanes, 1, 1];
    device
        .run(&Dispatch { module: &words(&module), entry: "main", push_constants: &[], groups }, &mut buffers)
        .unwrap();

    let lanes = lanes as usize;
    for (index, &(a, b)) in pairs.iter().enumerate() {
        for (number, op) in ops.iter().enumerate() {
            let at = ((index / lanes * ops.len() + number) * lanes + index % lanes) * size;
            let found =
                buffers[2].bytes[at..at + size].iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
            assert_eq!(
                found,
                expected(op, width, a, b),
                "{op}({a:#x}, {b:#x}) at {width} bits, {lanes} lanes, signs {signs:?}"
            );
        }
    }
}

#[test]
fn division_and_shifts_have_their_defined_values_at_the_edges() {
    let mut device = Device::open().expect("scripts/test installs lavapipe");
    for width in [8, 16, 32, 64] {
        for lanes in [1, 4] {
            for signs in [[0, 0, 0], [1, 1, 1], [0, 1, 1], [1, 0, 0], [1, 1, 0]] {
                check(&mut device, width, lanes, signs);
            }
        }
    }
}
