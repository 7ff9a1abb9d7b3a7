//! The measures by which optimisers are compared.

use std::collections::HashMap;

use rspirv::spirv::Op;

/// The numbers of `DebugLine` and `DebugNoLine`, which no other extended set that shaders use has.
const DEBUG_LINES: [u32; 2] = [103, 104];

#[derive(Default)]
struct Function {
    size: usize,
    callees: Vec<u32>,
}

/// By their ids, with those of the entry points.
fn functions(module: &[u8]) -> (HashMap<u32, Function>, Vec<u32>) {
    let words: Vec<u32> = module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let (mut rest, mut open, mut all, mut entries) = (&words[5..], None, HashMap::<_, Function>::new(), Vec::new());
    while let Some(first) = rest.first() {
        match (Op::from_u32(first & 0xffff), open) {
            (Some(Op::EntryPoint), _) => entries.push(rest[2]),
            (Some(Op::Function), _) => open = Some(rest[2]),
            (Some(Op::FunctionEnd), _) => open = None,
            (Some(Op::Label | Op::Line | Op::NoLine), _) | (_, None) => {}
            (Some(Op::ExtInst), _) if DEBUG_LINES.contains(&rest[4]) => {}
            (op, Some(id)) => {
                let function = all.entry(id).or_default();
                function.size += 1;
                function.callees.extend((op == Some(Op::FunctionCall)).then(|| rest[3]));
            }
        }
        rest = &rest[(first >> 16) as usize..];
    }
    (all, entries)
}

/// The instructions in a binary's function bodies, without labels and line information.
pub fn body_size(module: &[u8]) -> usize {
    functions(module).0.values().map(|function| function.size).sum()
}

/// The same for its entry points, where each call also counts as all of its function.
pub fn expanded_size(module: &[u8]) -> usize {
    fn expand(id: u32, all: &HashMap<u32, Function>, known: &mut HashMap<u32, usize>) -> usize {
        let (None, Some(function)) = (known.get(&id), all.get(&id)) else { return known.get(&id).map_or(0, |&it| it) };
        let size = function.callees.iter().fold(function.size, |sum, &it| sum.saturating_add(expand(it, all, known)));
        *known.entry(id).or_insert(size)
    }
    let ((all, entries), mut known) = (functions(module), HashMap::new());
    entries.into_iter().map(|id| expand(id, &all, &mut known)).sum()
}
