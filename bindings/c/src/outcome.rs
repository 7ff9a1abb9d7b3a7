//! What a call gives, which the header calls a result.

use std::ffi::{CString, c_char};
use std::ptr::null;

use crate::arguments::{Handle, output};
use crate::records::Record;
use crate::reports::{Arena, Finding, Fired, Match, Problem, c_string};
use crate::status::{Failure, Status, caught};

/// How many findings a message shows.
const MOST_SHOWN: usize = 100;

/// What a call gives. It stores one in `*result` whether it succeeds or fails.
#[derive(Default)]
pub struct Outcome {
    is_refusal: bool,
    message: CString,
    code: Vec<u32>,
    text: CString,
    findings: Vec<Finding>,
    problems: Vec<Problem>,
    fired: Vec<Fired>,
    matches: Vec<Match>,
    records: Vec<Record>,
    stages: Vec<Stage>,
    arena: Arena,
}

/// The result for one stage of a pipeline, as a handle that the whole result owns.
struct Stage(*mut Outcome);

impl Drop for Stage {
    fn drop(&mut self) {
        unsafe { Outcome::free(self.0) }
    }
}

impl Handle for Outcome {
    const TAG: [u8; 8] = *b"rw:resul";
}

/// Does a job, and gives C its outcome.
pub unsafe fn answer(result: *mut *mut Outcome, job: impl FnOnce() -> Result<Outcome, Failure>) -> Status {
    let Ok(place) = (unsafe { output(result, "result") }) else { return Status::BadArgument };
    let (status, outcome) = match caught(job) {
        Ok(outcome) => (if outcome.is_refusal { Status::Refused } else { Status::Ok }, outcome),
        Err(failure) => (failure.status(), caught(|| Ok(Outcome::of_failure(&failure))).unwrap_or_default()),
    };
    *place = outcome.into_handle();
    status
}

/// The same where `result` may be null.
pub unsafe fn answer_if_wanted(result: *mut *mut Outcome, job: impl FnOnce() -> Result<Outcome, Failure>) -> Status {
    if result.is_null() {
        caught(job).map_or_else(|it| it.status(), |_| Status::Ok)
    } else {
        unsafe { answer(result, job) }
    }
}

impl Outcome {
    fn of_failure(failure: &Failure) -> Outcome {
        let mut outcome = Outcome { message: c_string(failure.message()), ..Outcome::default() };
        if let Failure::Engine(error) = failure {
            outcome.findings = error.findings().iter().map(|it| outcome.arena.finding(it)).collect();
            outcome.problems = error.problems().iter().map(|it| outcome.arena.problem(it)).collect();
        }
        outcome
    }

    pub fn of_findings(findings: Vec<engine::Finding>) -> Outcome {
        let mut arena = Arena::default();
        let mut shown = Vec::from_iter(findings.iter().take(MOST_SHOWN).map(engine::Finding::render));
        shown.extend((findings.len() > MOST_SHOWN).then(|| format!("and {} more", findings.len() - MOST_SHOWN)));
        Outcome {
            is_refusal: findings.iter().any(|finding| finding.is_error),
            message: c_string(shown.join("\n\n")),
            findings: findings.iter().map(|finding| arena.finding(finding)).collect(),
            arena,
            ..Outcome::default()
        }
    }

    pub fn of_warnings(warnings: Vec<engine::Problem>) -> Outcome {
        let mut arena = Arena::default();
        Outcome {
            message: c_string(Vec::from_iter(warnings.iter().map(ToString::to_string)).join("\n")),
            problems: warnings.iter().map(|warning| arena.problem(warning)).collect(),
            arena,
            ..Outcome::default()
        }
    }

    pub fn of_matches(matches: Vec<engine::Match>) -> Outcome {
        let mut arena = Arena::default();
        Outcome { matches: matches.into_iter().map(|it| arena.matched(it)).collect(), arena, ..Outcome::default() }
    }

    pub fn of_text(text: String) -> Outcome {
        Outcome { text: c_string(text), ..Outcome::default() }
    }

    pub fn with_code(self, code: Vec<u32>) -> Outcome {
        Outcome { code, ..self }
    }

    pub fn of_applied(applied: engine::Applied<Vec<u32>>) -> Outcome {
        let mut outcome = Outcome::of_findings(applied.warnings).with_code(applied.module);
        outcome.fired = applied.fired.into_iter().map(|(rule, count)| outcome.arena.fired(rule, count)).collect();
        outcome.records = applied.records.iter().map(|record| outcome.arena.record(record)).collect();
        outcome
    }

    pub fn of_stages(stages: Vec<engine::Applied<Vec<u32>>>) -> Outcome {
        let stages = stages.into_iter().map(|it| Stage(Outcome::of_applied(it).into_handle())).collect();
        Outcome { stages, ..Outcome::default() }
    }
}

unsafe fn read<'a>(result: *const Outcome) -> Option<&'a Outcome> {
    unsafe { Outcome::borrow(result, "result") }.ok()
}

unsafe fn item<T>(result: *const Outcome, list: fn(&Outcome) -> &[T], index: usize) -> *const T {
    unsafe { read(result) }.and_then(|outcome| list(outcome).get(index)).map_or(null(), std::ptr::from_ref)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_result_free(result: *mut Outcome) {
    unsafe { Outcome::free(result) }
}

/// The error, or else the warnings, as text for a person. It may be empty, and is never NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_result_message(result: *const Outcome) -> *const c_char {
    unsafe { read(result) }.map_or(c"there is no result", |it| &it.message).as_ptr()
}

/// The words of the module that the call has made. NULL if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_result_code(result: *const Outcome) -> *const u32 {
    unsafe { read(result) }.filter(|it| !it.code.is_empty()).map_or(null(), |it| it.code.as_ptr())
}

/// Their size in bytes, as Vulkan takes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_result_code_size(result: *const Outcome) -> usize {
    unsafe { read(result) }.map_or(0, |it| size_of_val(&*it.code))
}

/// The text that the call has made. It may be empty, and is never NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_result_text(result: *const Outcome) -> *const c_char {
    unsafe { read(result) }.map_or(c"", |it| &it.text).as_ptr()
}

/// A finding by its index from 0, or NULL after the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_result_finding(result: *const Outcome, index: usize) -> *const Finding {
    unsafe { item(result, |it| &it.findings, index) }
}

/// A problem by its index from 0, or NULL after the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_result_problem(result: *const Outcome, index: usize) -> *const Problem {
    unsafe { item(result, |it| &it.problems, index) }
}

/// A rule that has fired, by its index from 0 in the order of their names, or NULL after the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_result_fired(result: *const Outcome, index: usize) -> *const Fired {
    unsafe { item(result, |it| &it.fired, index) }
}

/// A match by its index from 0, or NULL after the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_result_match(result: *const Outcome, index: usize) -> *const Match {
    unsafe { item(result, |it| &it.matches, index) }
}

/// A record by its index from 0, in the order of the rules and then of the module, or NULL after the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_result_record(result: *const Outcome, index: usize) -> *const Record {
    unsafe { item(result, |it| &it.records, index) }
}

/// The result for a stage of a pipeline by its index from 0, or NULL after the last. It is freed with `result`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_rewrite_result_stage(result: *const Outcome, index: usize) -> *const Outcome {
    unsafe { read(result) }.and_then(|it| it.stages.get(index)).map_or(null(), |stage| stage.0.cast_const())
}
