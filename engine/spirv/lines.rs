//! Where in the shader's source an instruction comes from, as debug information tells.

use rustc_hash::FxHashMap;

use super::{Id, Inst, Module, Op, operands};

#[derive(Clone)]
pub struct SourceLine {
    pub file: String,
    pub line: u64,
    /// The line itself, if the module carries its source.
    pub text: Option<String>,
}

/// Finds the files and lines of many instructions. Asked in the module's order, it goes through each block once.
#[derive(Default)]
pub struct LineFinder {
    /// The marker that holds for each instruction that has been asked about.
    markers: FxHashMap<Inst, Option<Inst>>,
}

/// What an `OpLine` or a `DebugLine` names.
struct Marker {
    file: Id,
    line: u64,
}

impl LineFinder {
    /// Without the line's text.
    pub fn find(&mut self, module: &Module, inst: Inst) -> Option<SourceLine> {
        let Marker { file, line } = module.marked(self.marker(module, inst)?)?;
        Some(SourceLine { file: module.string(file)?, line, text: None })
    }

    fn marker(&mut self, module: &Module, inst: Inst) -> Option<Inst> {
        let found = module.before(inst).find_map(|earlier| match module.op(earlier) {
            Op::Line | Op::NoLine | Op::ShaderDebugInfo_DebugLine | Op::ShaderDebugInfo_DebugNoLine => {
                Some(Some(earlier))
            }
            op if op.is_terminator() || op == Op::FunctionEnd => Some(None),
            _ => self.markers.get(&earlier).copied(),
        });
        self.markers.insert(inst, found.flatten());
        found.flatten()
    }
}

impl Module {
    pub fn source_line(&self, inst: Inst) -> Option<SourceLine> {
        let marker = LineFinder::default().marker(self, inst)?;
        let Marker { file, line } = self.marked(marker)?;
        let source = if self.op(marker) == Op::Line {
            let source = self.with_op(Op::Source).find(|&source| self.literal(source, 2) == Some(file.word()));
            source.and_then(|it| Some(operands::string(self.operands(it).get(3..)?)))
        } else {
            let (_, parts) = self.definition_of(Id(self.operands(marker)[0]))?;
            parts.get(1).and_then(|&text| self.string(Id(text)))
        };
        Some(SourceLine { file: self.string(file)?, line, text: source.and_then(|it| numbered_line(&it, line)) })
    }

    fn marked(&self, marker: Inst) -> Option<Marker> {
        match (self.op(marker), self.operands(marker)) {
            (Op::Line, &[file, line, ..]) => Some(Marker { file: Id(file), line: line.into() }),
            (Op::ShaderDebugInfo_DebugLine, &[source, line, ..]) => {
                let (_, parts) = self.definition_of(Id(source))?;
                Some(Marker { file: Id(*parts.first()?), line: self.scalar_constant(Id(line))? })
            }
            _ => None,
        }
    }

    fn string(&self, id: Id) -> Option<String> {
        let (Op::String, words) = self.definition_of(id)? else { return None };
        Some(operands::string(words))
    }
}

/// A compiler may put lines of its own first, and a `#line` after them.
fn numbered_line(source: &str, wanted: u64) -> Option<String> {
    let (mut number, mut found) = (1u64, None);
    for line in source.lines() {
        let restart = line.trim().strip_prefix("#line ").and_then(|rest| rest.split_whitespace().next()?.parse().ok());
        if restart.is_none() && number == wanted {
            found = Some(line.trim().into());
        }
        number = restart.unwrap_or(number.saturating_add(1));
    }
    found
}
