//! Where in the shader's source an instruction comes from, as debug information tells.

use super::{Id, Inst, Module, Op, operands};

pub struct SourceLine {
    pub file: String,
    pub line: u64,
    /// The line itself, if the module carries its source.
    pub text: Option<String>,
}

impl Module {
    pub fn source_line(&self, inst: Inst) -> Option<SourceLine> {
        let is_in_reach = |&earlier: &Inst| !self.op(earlier).is_terminator() && self.op(earlier) != Op::FunctionEnd;
        let is_marker = |&earlier: &Inst| {
            matches!(
                self.op(earlier),
                Op::Line | Op::NoLine | Op::ShaderDebugInfo_DebugLine | Op::ShaderDebugInfo_DebugNoLine
            )
        };
        let marker = self.before(inst).take_while(is_in_reach).find(is_marker)?;
        let (file, line, source) = match (self.op(marker), self.operands(marker)) {
            (Op::Line, &[file, line, ..]) => {
                let source = self.with_op(Op::Source).find(|&source| self.literal(source, 2) == Some(file));
                (file, line.into(), source.and_then(|it| Some(operands::string(self.operands(it).get(3..)?))))
            }
            (Op::ShaderDebugInfo_DebugLine, &[source, line, ..]) => {
                let (_, parts) = self.definition_of(Id(source))?;
                (*parts.first()?, self.scalar_constant(Id(line))?, parts.get(1).and_then(|&text| self.string(Id(text))))
            }
            _ => return None,
        };
        Some(SourceLine {
            file: self.string(Id(file))?,
            line,
            text: source.and_then(|source| numbered_line(&source, line)),
        })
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
