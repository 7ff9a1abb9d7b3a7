//! A test's assembly, completed to a module: sorted into sections, with what it takes for granted.

use rustc_hash::FxHashSet;

use super::Sample;
use crate::drivers::load::named_from_text;
use crate::language::{Problem, Program, Span};
use crate::spirv::assemble::{AssemblyError, statements};
use crate::spirv::traits::Section;
use crate::spirv::{Environment, Numeric, Op, Version};

/// Within `Section::Functions`, what goes into an implied `%main` comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Head,
    Variables,
    Code,
    Tail,
    Other,
}

#[derive(Default)]
struct Completion<'a> {
    /// Each with where it goes, and where it was written.
    lines: Vec<((Section, Part), String, Option<usize>)>,
    defined: FxHashSet<&'a str>,
}

fn opcode(tokens: &[&str]) -> Op {
    tokens.iter().find_map(|token| Op::from_name(token)).unwrap_or(Op::Unknown)
}

/// Also gives the completed text.
pub fn build(program: &Program, span: Span, environment: Option<Environment>) -> Result<(Sample, String), Problem> {
    let source = &program.sources[span.file].text[span.start..span.end];
    complete(source, environment).map_err(|(offset, error)| {
        let end = offset + source[offset..].lines().next().map_or(0, str::len);
        Problem::new(Span { start: span.start + offset, end: span.start + end, ..span }, error.message).help(error.help)
    })
}

/// Whether the name of its result says all that a line does.
pub fn is_implied_declaration(line: &str) -> bool {
    let mut completion = Completion::default();
    completion.declare(line.split(' ').next().unwrap_or_default());
    completion.lines.last().is_some_and(|last| last.1 == line)
}

/// Whether it is among the lines of the module that an empty text stands for.
pub fn is_implied_frame(line: &str) -> bool {
    let mut completion = Completion::default();
    completion.complete("", &[], Version::LATEST);
    completion.lines.iter().any(|it| line == it.1 || it.0.0 == Section::EntryPoints && line.starts_with(&it.1))
}

/// An error comes with the offset of its line.
pub fn complete(source: &str, environment: Option<Environment>) -> Result<(Sample, String), (usize, AssemblyError)> {
    let written = statements(source).map_err(|error| (error.span.start, error))?;
    let mut completion = Completion::default();
    let stated = (0..=Version::LATEST.0).map(Version).find(|version| source.contains(&format!("; Version: {version}")));
    stated.inspect(|version| completion.add(Section::Capabilities, Part::Head, format!("; Version: {version}")));
    completion.complete(source, &written, environment.map(|it| it.version).or(stated).unwrap_or(Version::LATEST));
    completion.lines.sort_by_key(|line| line.0);

    let text: String = completion.lines.iter().map(|line| line.1.clone() + "\n").collect();
    let (module, names) = named_from_text(&text, environment).map_err(|error| {
        let line = completion.lines.get(text[..error.span.start].matches('\n').count());
        (line.and_then(|line| line.2).unwrap_or(0), error)
    })?;
    Ok((Sample { module, function: None, names }, text))
}

impl<'a> Completion<'a> {
    fn add(&mut self, section: Section, part: Part, line: impl Into<String>) {
        self.lines.push(((section, part), line.into(), None));
    }

    fn complete(&mut self, source: &'a str, written: &[Vec<&'a str>], version: Version) {
        let has = |op: Op| written.iter().any(|tokens| opcode(tokens) == op);
        self.defined.extend(written.iter().map(|tokens| tokens[0]));
        let implies_main = !(self.defined.contains("%main") || has(Op::MemoryModel) && has(Op::Function));
        let (mut in_function, mut interface) = (false, String::new());
        for tokens in written {
            let (op, class) = (opcode(tokens), tokens.get(3).copied().unwrap_or_default());
            in_function |= op == Op::Function;
            let place = match op.section() {
                _ if in_function => (Section::Functions, Part::Other),
                Some(section) => (section, Part::Other),
                None if op.is_variable() && class == "Function" && implies_main => {
                    (Section::Functions, Part::Variables)
                }
                None if op.is_variable() || op == Op::Undef || !implies_main => (Section::Globals, Part::Other),
                None => (Section::Functions, Part::Code),
            };
            in_function &= op != Op::FunctionEnd;
            if op.is_variable()
                && place.0 == Section::Globals
                && (version >= Version(4) || matches!(class, "Input" | "Output"))
            {
                interface += &format!(" {}", tokens[0]);
            }
            // What a declaration uses must come before it. Names and decorations may speak of what comes later.
            tokens.iter().filter(|_| place.0 >= Section::Globals).for_each(|token| self.declare(token));
            let line = if tokens[0].starts_with('%') {
                format!("{} = {}", tokens[0], tokens[1..].join(" "))
            } else {
                tokens.join(" ")
            };
            self.lines.push((place, line, Some(tokens[0].as_ptr() as usize - source.as_ptr() as usize)));
        }
        written.iter().flatten().for_each(|token| self.declare(token));

        let is_kernel = written.iter().any(|tokens| tokens[..] == ["OpCapability", "Kernel"]);
        if !is_kernel && !written.iter().any(|tokens| tokens[..] == ["OpCapability", "Shader"]) {
            self.add(Section::Capabilities, Part::Head, "OpCapability Shader");
        }
        if !has(Op::MemoryModel) {
            self.add(
                Section::MemoryModel,
                Part::Head,
                format!("OpMemoryModel Logical {}", if is_kernel { "OpenCL" } else { "GLSL450" }),
            );
        }
        if implies_main {
            self.add_main();
        }
        if !has(Op::EntryPoint) && (implies_main || self.defined.contains("%main")) {
            let model = if is_kernel { "Kernel" } else { "GLCompute" };
            self.add(Section::EntryPoints, Part::Head, format!("OpEntryPoint {model} %main \"main\"{interface}"));
            self.add(Section::ExecutionModes, Part::Head, "OpExecutionMode %main LocalSize 1 1 1");
        }
    }

    fn add_main(&mut self) {
        ["%void", "%procedure"].into_iter().for_each(|name| self.declare(name));
        self.add(Section::Functions, Part::Head, "%main = OpFunction %void None %procedure");
        self.add(Section::Functions, Part::Head, "%entry = OpLabel");
        self.add(Section::Functions, Part::Tail, "OpReturn");
        self.add(Section::Functions, Part::Tail, "OpFunctionEnd");
    }

    /// Declares an id that nothing defines, if its name says what it is.
    fn declare(&mut self, token: &str) {
        let is_declared =
            |line: &(_, String, _)| line.1.strip_prefix(token).is_some_and(|rest| rest.starts_with(" = "));
        let Some(name) = token.strip_prefix('%').filter(|_| !self.defined.contains(token)) else { return };
        let declaration = match (name, name.split_once('_')) {
            _ if self.lines.iter().any(is_declared) => return,
            ("glsl", _) => return self.add(Section::Imports, Part::Other, "%glsl = OpExtInstImport \"GLSL.std.450\""),
            ("void", _) => "OpTypeVoid".into(),
            ("procedure", _) => "OpTypeFunction %void".into(),
            ("true", _) => "OpConstantTrue %bool".into(),
            ("false", _) => "OpConstantFalse %bool".into(),
            _ if let Some(ty) = Numeric::from_name(name) => ty.declaration(),
            (_, Some(("ptr", rest))) if let Some((class, pointee)) = rest.split_once('_') => {
                format!("OpTypePointer {class} %{pointee}")
            }
            (_, Some(("null", ty))) => format!("OpConstantNull %{ty}"),
            (_, Some((ty, number))) if Numeric::from_name(ty).is_some() => {
                format!("OpConstant %{ty} {}", number.replace('n', "-").replace('_', "."))
            }
            _ => return,
        };
        declaration.split(' ').for_each(|used| self.declare(used));
        self.add(Section::Globals, Part::Other, format!("{token} = {declaration}"));
    }
}
