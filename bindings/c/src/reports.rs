//! The library's reports as plain structs. C gets them only by pointer, one at a time, so they may gain fields.

use std::any::Any;
use std::ffi::{CString, c_char};

/// A line of a file. Where there is none, `file` is NULL.
#[repr(C)]
pub struct Location {
    file: *const c_char,
    /// From 1.
    line: u64,
    /// From 1, in bytes. 0 if it isn't known.
    column: u64,
}

/// A match of a `check` rule, or one that a `rule` left undone.
#[repr(C)]
pub struct Finding {
    rule: *const c_char,
    message: *const c_char,
    /// As assembly.
    instruction: *const c_char,
    /// How many instructions came before it in the input. -1 if a rule made it.
    position: i64,
    /// Its place in the shader's source.
    source: Location,
    /// Otherwise it is a warning.
    is_error: bool,
}

/// One cause of an error, or one warning about rules.
#[repr(C)]
pub struct Problem {
    message: *const c_char,
    /// What to try. It may be empty.
    help: *const c_char,
    /// Its place in a rule file or in assembly text.
    location: Location,
}

/// How often a rule has fired.
#[repr(C)]
pub struct Fired {
    rule: *const c_char,
    count: u64,
}

/// An instruction that a pattern matches.
#[repr(C)]
pub struct Match {
    /// As assembly.
    instruction: *const c_char,
    /// How many instructions come before it.
    position: i64,
    /// The pattern's variables with their `%` or `$`, and the value of each as text.
    variables: *const *const c_char,
    values: *const *const c_char,
    variable_count: usize,
    /// Its place in the shader's source.
    source: Location,
}

/// Owns what reports point at. What it holds is on the heap, and stays where it is.
#[derive(Default)]
pub struct Arena {
    strings: Vec<CString>,
    arrays: Vec<Box<dyn Any>>,
}

pub fn c_string(text: impl Into<String>) -> CString {
    let text = text.into();
    CString::new(if text.contains('\0') { text.replace('\0', r"\u0000") } else { text }).unwrap_or_default()
}

impl Arena {
    pub fn string(&mut self, text: impl Into<String>) -> *const c_char {
        self.strings.push_mut(c_string(text)).as_ptr()
    }

    pub fn array<T: 'static>(&mut self, items: Vec<T>) -> *const T {
        let start = items.as_ptr();
        self.arrays.push(Box::new(items));
        start
    }

    pub fn list(&mut self, texts: impl Iterator<Item = impl Into<String>>) -> *const *const c_char {
        let list = texts.map(|text| self.string(text)).collect();
        self.array(list)
    }

    fn location(&mut self, location: Option<&engine::Location>) -> Location {
        match location {
            Some(it) => Location { file: self.string(&it.file), line: it.line, column: it.column.unwrap_or(0) },
            None => Location { file: std::ptr::null(), line: 0, column: 0 },
        }
    }

    pub fn finding(&mut self, finding: &engine::Finding) -> Finding {
        Finding {
            rule: self.string(&finding.rule),
            message: self.string(&finding.message),
            instruction: self.string(&finding.instruction),
            position: finding.position.map_or(-1, |it| it as i64),
            source: self.location(finding.source.as_ref()),
            is_error: finding.is_error,
        }
    }

    pub fn problem(&mut self, problem: &engine::Problem) -> Problem {
        Problem {
            message: self.string(&problem.message),
            help: self.string(problem.help.as_deref().unwrap_or_default()),
            location: self.location(problem.location.as_ref()),
        }
    }

    pub fn fired(&mut self, rule: String, count: u64) -> Fired {
        Fired { rule: self.string(rule), count }
    }

    pub fn matched(&mut self, found: engine::Match) -> Match {
        Match {
            position: found.position as i64,
            variables: self.list(found.bindings.keys()),
            values: self.list(found.bindings.values()),
            variable_count: found.bindings.len(),
            source: self.location(found.source.as_ref()),
            instruction: self.string(found.instruction),
        }
    }
}
