//! What a check has found.

use crate::language::{RuleId, Severity};
use crate::spirv::Inst;

pub struct Finding {
    pub rule: RuleId,
    pub severity: Severity,
    /// Its check says `invalid`.
    pub is_invalid: bool,
    pub message: String,
    pub at: Inst,
    /// The instructions that the message names, and those that the match went through.
    pub related: Vec<Inst>,
}
