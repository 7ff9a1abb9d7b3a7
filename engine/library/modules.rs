//! The forms in which callers have their modules, and the ways between them.

use miette::{Report, miette};
use rspirv::binary::Assemble;
use rspirv::dr;

use super::error::{Error, ErrorKind};
use super::guard;
use super::options::environment;
use crate::drivers::load::{LoadError, load, suited};
use crate::spirv::{self, Environment, Module, binary};

/// A module: its words in either byte order, an [`rspirv::dr::Module`], or [`Bytes`].
pub trait Spirv: sealed::Sealed {
    /// The form of results: a `dr::Module` for one of those, and else `Vec<u32>`.
    type Output;

    #[doc(hidden)]
    fn from_words(words: Vec<u32>) -> Result<Self::Output, Error>;
}

/// A module as a file has it: a binary, assembly text or a list of hexadecimal words.
#[derive(Clone, Copy, Debug)]
pub struct Bytes<'a>(pub &'a [u8]);

mod sealed {
    use std::borrow::Cow;

    pub enum Form<'a> {
        Words(Cow<'a, [u32]>),
        File(&'a [u8]),
    }

    pub trait Sealed {
        fn form(&self) -> Form<'_>;
    }
}

use sealed::{Form, Sealed};

macro_rules! giving_words {
    ($($ty:ty),*) => {$(
        impl Spirv for $ty {
            type Output = Vec<u32>;

            fn from_words(words: Vec<u32>) -> Result<Vec<u32>, Error> {
                Ok(words)
            }
        }
    )*};
}

giving_words!([u32], Vec<u32>, Bytes<'_>);

impl Spirv for dr::Module {
    type Output = dr::Module;

    fn from_words(words: Vec<u32>) -> Result<dr::Module, Error> {
        let unheld = |error| miette!(help = "pass words instead", "rspirv can't hold the result: {error}");
        dr::load_words(words).map_err(|error| ErrorKind::Module.because(unheld(error)))
    }
}

impl Sealed for [u32] {
    fn form(&self) -> Form<'_> {
        Form::Words(self.into())
    }
}

impl Sealed for Vec<u32> {
    fn form(&self) -> Form<'_> {
        Form::Words(self.into())
    }
}

impl Sealed for Bytes<'_> {
    fn form(&self) -> Form<'_> {
        Form::File(self.0)
    }
}

impl Sealed for dr::Module {
    fn form(&self) -> Form<'_> {
        Form::Words(self.assemble().into())
    }
}

pub fn read<M: Spirv + ?Sized>(module: &M, environment: Option<Environment>) -> Result<Module, Error> {
    let read = match module.form() {
        Form::File(bytes) => load("the module", bytes, environment),
        Form::Words(words) => {
            binary::read(words.into()).map_err(LoadError::from).and_then(|it| suited(it, environment))
        }
    };
    read.map_err(|error| ErrorKind::Module.because(Report::new(error).wrap_err("can't read the module")))
}

/// The words of assembly text. The version is that of `target_env`, else that of a `; Version:` comment, else 1.6.
pub fn assemble(text: &str, target_env: Option<&str>) -> Result<Vec<u32>, Error> {
    guard::running(|| Ok(binary::to_words(&read(&Bytes(text.as_bytes()), environment(target_env)?)?)))
}

/// Assembly text with numeric ids, which assembles back to the same words.
pub fn disassemble<M: Spirv + ?Sized>(module: &M) -> Result<String, Error> {
    guard::running(|| Ok(spirv::disassemble::disassemble(&read(module, None)?)))
}

/// What `rewrite hash` shows, and what `input_hash()` is to rules. Words have one even if they can't be read.
pub fn hash<M: Spirv + ?Sized>(module: &M) -> Result<String, Error> {
    guard::running(|| match module.form() {
        Form::Words(words) if words.first() == Some(&binary::MAGIC.swap_bytes()) => {
            Ok(spirv::hash::of_words(&Vec::from_iter(words.iter().map(|word| word.swap_bytes()))))
        }
        Form::Words(words) => Ok(spirv::hash::of_words(&words)),
        Form::File(_) => Ok(read(module, None)?.input_hash().into()),
    })
}
