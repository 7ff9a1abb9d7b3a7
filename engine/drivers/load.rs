//! A module from the bytes of a file: a binary of either byte order, or assembly text.

use std::ops::Range;

use miette::{Diagnostic, NamedSource};
use thiserror::Error;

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
    #[error("it is SPIR-V {}, but {} takes at most {}", .0, .1.name, .1.version)]
    TooNew(crate::spirv::Version, Environment),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Text(Box<TextError>),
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
        let module = binary::read_bytes(bytes)?;
        return match environment {
            Some(target) if module.version > target.version => Err(LoadError::TooNew(module.version, target)),
            _ => Ok(module),
        };
    }
    let text = text::decode(bytes);
    let mut code = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(';'));
    match code.next() {
        None => return Err(LoadError::Empty),
        Some(first)
            if text.contains('\0') || !first.starts_with(['%', 'O', '!']) && !text.contains("OpMemoryModel") =>
        {
            return Err(LoadError::NotSpirv);
        }
        Some(_) => {}
    }
    from_text(&text, environment).map_err(|AssemblyError { message, span, help }| {
        LoadError::Text(Box::new(TextError { message, text: NamedSource::new(name, text.clone()), span, help }))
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
