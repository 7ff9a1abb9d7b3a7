//! Typed ids: the names of what a module holds.
//!
//! A word becomes an id only where an instruction is decoded, and a word again only where one is encoded. The invariant:
//! no id stands for none. What may be missing is an `Option`, and the module answers a question about `None` as it
//! does one about an id that nothing defines.

use std::fmt;
use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

/// An id of any kind, or an `Option` of one.
pub trait AnyId: Copy {
    fn any(self) -> Option<Id>;
}

/// What can be one word of an instruction.
pub trait Encode: Copy {
    fn word(self) -> u32;
}

macro_rules! id_types {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[repr(transparent)]
        pub struct $name(pub u32);

        impl $name {
            #[inline]
            pub fn word(self) -> u32 {
                self.0
            }

            /// Its place in a table that has an entry for each id.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }

            /// Without its kind.
            #[inline]
            pub fn id(self) -> Id {
                Id(self.0)
            }
        }

        impl AnyId for $name {
            #[inline]
            fn any(self) -> Option<Id> {
                Some(self.id())
            }
        }

        impl Encode for $name {
            fn word(self) -> u32 {
                self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}

id_types! {
    /// That of a value, or of a thing whose kind doesn't matter.
    Id;
    TypeId;
    /// That of a block.
    Label;
    FunctionId;
}

impl Id {
    /// Words that the grammar says are ids.
    #[inline]
    pub fn all(words: &[u32]) -> &[Id] {
        // SAFETY: an `Id` is a transparent wrapper of a word, and may hold any.
        unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), words.len()) }
    }

    #[inline]
    pub fn as_type(self) -> TypeId {
        TypeId(self.0)
    }

    #[inline]
    pub fn as_label(self) -> Label {
        Label(self.0)
    }

    #[inline]
    pub fn as_function(self) -> FunctionId {
        FunctionId(self.0)
    }
}

impl<T: AnyId> AnyId for Option<T> {
    #[inline]
    fn any(self) -> Option<Id> {
        self?.any()
    }
}

impl Encode for u32 {
    fn word(self) -> u32 {
        self
    }
}

/// An array of the words of some ids and literals.
macro_rules! words {
    ($($item:expr),* $(,)?) => { [$($crate::spirv::Encode::word($item)),*] };
}

pub(crate) use words;

/// An instruction of one module. It stays the same while the instruction is rewritten or moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(pub(super) NonZeroU32);

impl Inst {
    /// Below the module's count of slots.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize
    }
}

/// The specification's limit on the id bound. It also bounds the tables that are indexed by id.
pub const MAX_BOUND: u32 = 0x3f_ffff;

/// Tables that are indexed by id grow by this much at a time.
pub const TABLE_STEP: usize = 256;
