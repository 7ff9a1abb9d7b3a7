//! Specialisation, by online partial evaluation.
//!
//! A module is indexed once as a [`Template`]. For a variant, its specialisation constants are frozen, and each entry
//! point is evaluated as far as constants allow: calls are entered, local variables are held as values, and only the
//! branches that can be taken are followed. What can't be computed is the *residual* code, which becomes a new module.
//! So the work follows the code that stays live.

mod dead_code;
mod evaluator;
mod freezing;
mod frontier;
mod graph;
mod memory;
mod nodes;
mod residual;
mod settings;
mod stack;
mod template;
mod writer;

use self::freezing::Frozen;
pub use self::settings::{Setting, SettingError, Settings};
pub use self::template::Template;
use crate::spirv::{Module, binary};

/// The variant, before any rule has seen it. What can't be evaluated keeps its code, and only gets its constants.
pub fn specialize(template: &Template, settings: &Settings) -> Result<Module, SettingError> {
    let mut frozen = Frozen::new(template, settings)?;
    let evaluated = evaluator::evaluate(&mut frozen).and_then(|entries| writer::write(&frozen, &entries));
    let mut module = evaluated.and_then(|words| binary::read(words).ok()).unwrap_or_else(|| frozen.in_place());
    module.inherit_hash(&template.words);
    Ok(module)
}
