//! `specialize`: a variant of a prepared module, unless its constants would make it invalid. Rules are then applied to it.

use std::sync::LazyLock;

use miette::Diagnostic;
use thiserror::Error;

use super::{Failure, Selection, check};
use crate::analysis::Db;
use crate::language::settings::Options;
use crate::language::{self, Program, RuleKind, Severity};
use crate::specializing::{self, SettingError, Settings, Template};
use crate::spirv::Environment;
use crate::transform::{Editor, indices};

/// The bundled file whose checks say what a constant may be.
const LIMITS: &str = "patch/freeze_constants";

#[derive(Debug, Error, Diagnostic)]
pub enum Unspecialized {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Setting(#[from] SettingError),
    #[error("these constants would make the module invalid: {0}")]
    Invalid(String),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Failure(#[from] Failure),
}

pub fn variant(
    template: &Template,
    settings: &Settings,
    environment: Option<Environment>,
) -> Result<Db, Unspecialized> {
    let mut editor = Editor::new(Db::new(specializing::specialize(template, settings)?, environment));
    let findings = if template.has_limits { check::run(limits(), &editor.db, &[None])? } else { Vec::new() };
    if let Some(finding) = findings.into_iter().find(|it| it.severity == Severity::Error) {
        return Err(Unspecialized::Invalid(finding.message));
    }
    indices::hide_negative_constants(&mut editor);
    Ok(editor.db)
}

fn limits() -> &'static Selection<'static> {
    static PROGRAM: LazyLock<Program> = LazyLock::new(|| language::compile_bundled(LIMITS));
    static CHECKS: LazyLock<Selection> = LazyLock::new(|| {
        Selection::of(&PROGRAM, Options::defaults(&PROGRAM), |id| PROGRAM.rules[id].kind == RuleKind::Check)
    });
    &CHECKS
}
