//! Rule files, and places in them.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub struct Source {
    /// As the user would write it.
    pub name: String,
    /// The same for every way of naming one file.
    pub key: PathBuf,
    pub text: Cow<'static, str>,
    /// Files that were asked for together, such as those of one directory, may not repeat a rule's name.
    pub group: usize,
    /// It was asked for by its own name, which turns its `mutate` rules on.
    pub is_named: bool,
    /// It was asked for, and not only named by a `use`.
    pub is_asked_for: bool,
    /// The files that it uses, by index.
    pub uses: Vec<usize>,
    /// For a SPIR-V module, which has no text: its binary.
    pub module: Option<Arc<[u8]>>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Written,
    /// Made from the `simplify` rules of another file. Those of its rules that don't check are dropped.
    Reversed,
    /// A module with one function for `borrow` to copy, and what that needs.
    Donor,
}

impl Source {
    pub fn new(name: &str, text: &str) -> Source {
        let (name, key, text) = (name.into(), name.into(), text.to_owned().into());
        Source {
            name,
            key,
            text,
            group: 0,
            is_named: true,
            is_asked_for: true,
            uses: Vec::new(),
            module: None,
            origin: Origin::Written,
        }
    }

    /// Whether a search passes over a file unless its tests are wanted: `x.test.rules` holds those of `x.rules`.
    pub fn is_for_tests(name: &str) -> bool {
        name.trim_end_matches(".rules").ends_with(".test")
    }

    /// Whether it has the text of a bundled file, wherever that has come from.
    pub fn is_bundled(&self) -> bool {
        let is_same = |text: &str| std::ptr::eq(text, &*self.text) || text == self.text;
        crate::bundle::files().iter().any(|&(_, text)| is_same(text))
    }

    pub fn line(&self, offset: usize) -> usize {
        1 + self.text.as_bytes()[..offset].iter().filter(|&&byte| byte == b'\n').count()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// Past any file's end. It fits in 32 bits, since bundled rules are compiled on one machine to run on another.
    pub const NOWHERE: Span = Span { file: 0, start: u32::MAX as usize, end: u32::MAX as usize };

    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}

/// Finds the file that a `use` in another names, or says why it can't.
pub type Resolver<'a> = dyn Fn(&Source, &str) -> Result<Source, String> + 'a;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Running,
    /// The files that others `use` give their rules too.
    Testing,
    /// Patterns and conditions keep their places, so that a match can tell how far it got.
    Tracing,
    /// `simplify` rules give `mutate` rules that run them backwards.
    Fuzzing,
    /// The sources are complete, and know which others they use.
    Replaying,
    /// The first source is a pattern with its preconditions, and uses the others.
    Finding,
}
