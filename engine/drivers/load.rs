//! A module from the bytes of a file: a binary of either byte order, assembly text, or a list of words.

use std::ops::Range;

use miette::{Diagnostic, NamedSource, Report};
use thiserror::Error;

use super::word_list::{WordList, has_bytes};
use crate::spirv::assemble::{Assembled, AssemblyError, assemble};
use crate::spirv::binary::{self, BinaryError};
use crate::spirv::names::Names;
use crate::spirv::{Environment, Module};
use crate::text;

#[derive(Debug, Error, Diagnostic)]
pub enum LoadError {
    #[error(transparent)]
    Binary(#[from] BinaryError),
    #[error("it is empty")]
    Empty,
    #[error("it is neither a SPIR-V binary nor SPIR-V assembly text")]
    #[diagnostic(help("shader source must be compiled first, as by `glslang -V` or `dxc -spirv`"))]
    NotSpirv,
    #[error("it is {what}, not SPIR-V")]
    Foreign {
        what: &'static str,
        #[help]
        advice: &'static str,
    },
    #[error("it is SPIR-V {}, but {} takes at most {}", .0, .1.name, .1.version)]
    TooNew(crate::spirv::Version, Environment),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Text(Box<TextError>),
}

impl LoadError {
    /// As the error of a file.
    pub fn naming(self, name: &str) -> Report {
        Report::new(self).wrap_err(format!("can't read `{name}`"))
    }
}

#[derive(Debug, Error, Diagnostic)]
#[error("{message}")]
pub struct TextError {
    message: String,
    #[source_code]
    text: NamedSource<String>,
    #[label]
    span: Range<usize>,
    #[help]
    help: Option<String>,
}

/// `name` is for errors to show.
pub fn load(name: &str, bytes: &[u8], environment: Option<Environment>) -> Result<Module, LoadError> {
    if binary::is_binary(bytes) {
        return suited(binary::read_bytes(bytes)?, environment);
    }
    let text = text::without_colours(text::decode(bytes));
    let located = |AssemblyError { message, span, help }| {
        LoadError::Text(Box::new(TextError { message, text: NamedSource::new(name, text.clone()), span, help }))
    };
    if let Some(list) = word_list(&text) {
        return suited(binary::read(list.map_err(located)?.words)?, environment);
    }
    match first_line(&text) {
        None => Err(LoadError::Empty),
        Some(first)
            if text.contains('\0') || !is_assembly(first) && (!text.contains("OpMemoryModel") || has_bytes(&text)) =>
        {
            Err(foreign(bytes, &text).map_or(LoadError::NotSpirv, |(what, advice)| LoadError::Foreign { what, advice }))
        }
        Some(_) => from_text(&text, environment).map_err(located),
    }
}

fn first_line(text: &str) -> Option<&str> {
    text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with(';'))
}

fn is_assembly(line: &str) -> bool {
    line.starts_with(['%', '!']) || line.starts_with("Op")
}

/// `None` for text of another kind.
pub fn word_list(text: &str) -> Option<Result<WordList<'_>, AssemblyError>> {
    first_line(text).filter(|line| !is_assembly(line)).and_then(|_| WordList::find(text))
}

pub fn suited(module: Module, environment: Option<Environment>) -> Result<Module, LoadError> {
    match environment {
        Some(target) if module.version > target.version => Err(LoadError::TooNew(module.version, target)),
        _ => Ok(module),
    }
}

/// What a file is that people may take for a module, and what to do with it.
fn foreign(bytes: &[u8], text: &str) -> Option<(&'static str, &'static str)> {
    let has = |signs: &[&str]| !text.contains('\0') && signs.iter().any(|sign| text.contains(sign));
    Some(match bytes {
        [b'D', b'X', b'B', b'C', ..] => {
            ("DXIL or DXBC", "compile its HLSL with `dxc -spirv`, or translate it with dxil-spirv")
        }
        [b'B', b'C', 0xc0, 0xde, ..] => ("LLVM bitcode or bare DXIL", "translate it with llvm-spirv or dxil-spirv"),
        [0xff, 0xfe, 3, 0, 2, 0, ..] => {
            ("a binary saved as text", "PowerShell's `>` does that: name the output with `-o`")
        }
        _ if has_bytes(text) => ("an array of bytes in text", "give the binary that it was made from, or 32-bit words"),
        _ if has(&["#version", "gl_Position", "layout(", "layout ("]) => {
            ("GLSL", "compile it first: `glslang -V FILE -o out.spv`")
        }
        _ if has(&["@vertex", "@fragment", "@compute", "@group(", "var<"]) => {
            ("WGSL", "compile it first: `naga FILE out.spv`")
        }
        _ if has(&["metal_stdlib"]) => {
            ("Metal source", "no compiler turns that into SPIR-V: start from GLSL, HLSL or WGSL")
        }
        _ if has(&["SV_", "cbuffer", "numthreads", "register(", "float4"]) => {
            ("HLSL", "compile it first: `dxc -spirv -T PROFILE -E main FILE -Fo out.spv`")
        }
        _ => return None,
    })
}

pub fn from_text(text: &str, environment: Option<Environment>) -> Result<Module, AssemblyError> {
    read(assemble(text, environment.map(|it| it.version))?)
}

/// With the names that the text gives to ids.
pub fn named_from_text(text: &str, environment: Option<Environment>) -> Result<(Module, Names), AssemblyError> {
    let (assembled, mut names) = (assemble(text, environment.map(|it| it.version))?, Names::numeric());
    assembled.named.iter().for_each(|(name, &id)| names.set(id, format!("%{name}")));
    Ok((read(assembled)?, names))
}

fn read(Assembled { words, places, .. }: Assembled) -> Result<Module, AssemblyError> {
    binary::read(words).map_err(|error| {
        let (message, place) = match error {
            BinaryError::Instruction { op, offset, problem } => {
                (format!("this {op} {problem}"), places.iter().rfind(|place| place.0 * 4 <= offset))
            }
            other => (other.to_string(), places.last()),
        };
        AssemblyError { message, span: place.map_or(0..0, |place| place.1.clone()), help: None }
    })
}
