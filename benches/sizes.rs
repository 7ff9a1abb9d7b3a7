//! The measure by which optimisers are compared.

use rspirv::spirv::Op;

/// The numbers of `DebugLine` and `DebugNoLine`, which no other extended set that shaders use has.
const DEBUG_LINES: [u32; 2] = [103, 104];

/// The instructions in a binary's function bodies, without labels and line information.
pub fn body_size(module: &[u8]) -> usize {
    let words: Vec<u32> = module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let (mut rest, mut is_inside, mut count) = (&words[5..], false, 0);
    while let Some(first) = rest.first() {
        match Op::from_u32(first & 0xffff) {
            Some(op @ (Op::Function | Op::FunctionEnd)) => is_inside = op == Op::Function,
            Some(Op::Label | Op::Line | Op::NoLine) => {}
            Some(Op::ExtInst) if DEBUG_LINES.contains(&rest[4]) => {}
            _ => count += usize::from(is_inside),
        }
        rest = &rest[(first >> 16) as usize..];
    }
    count
}
