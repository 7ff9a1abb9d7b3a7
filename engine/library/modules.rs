//! The forms in which callers have their modules.

use miette::{Result, miette};
use rspirv::binary::Assemble;
use rspirv::dr;

/// A module: its words, in either byte order, or an [`rspirv::dr::Module`]. Results have the same form.
pub trait Spirv: sealed::Sealed {
    /// `Vec<u32>` for words.
    type Output;

    #[doc(hidden)]
    fn to_words(&self) -> Vec<u32>;
    #[doc(hidden)]
    fn from_words(words: Vec<u32>) -> Result<Self::Output>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for [u32] {}
    impl Sealed for Vec<u32> {}
    impl Sealed for rspirv::dr::Module {}
}

macro_rules! as_words {
    ($($ty:ty),*) => {$(
        impl Spirv for $ty {
            type Output = Vec<u32>;

            fn to_words(&self) -> Vec<u32> {
                self.to_vec()
            }

            fn from_words(words: Vec<u32>) -> Result<Vec<u32>> {
                Ok(words)
            }
        }
    )*};
}

as_words!([u32], Vec<u32>);

impl Spirv for dr::Module {
    type Output = dr::Module;

    fn to_words(&self) -> Vec<u32> {
        self.assemble()
    }

    fn from_words(words: Vec<u32>) -> Result<dr::Module> {
        dr::load_words(words)
            .map_err(|error| miette!(help = "pass words instead", "rspirv can't hold the result: {error}"))
    }
}
