//! The types of the records that rules emit.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::options::OptionType;
use super::source::Span;

#[derive(Clone, Serialize, Deserialize)]
pub struct RecordType {
    pub name: Arc<str>,
    pub fields: Arc<[Field]>,
}

#[derive(Serialize, Deserialize)]
pub struct Field {
    pub name: Arc<str>,
    /// `None` for `any`.
    pub ty: Option<OptionType>,
}

#[derive(Serialize, Deserialize)]
pub struct RecordDeclaration {
    pub ty: RecordType,
    pub doc: String,
    pub span: Span,
}

impl Field {
    pub fn type_name(&self) -> &'static str {
        self.ty.map_or("any", OptionType::name)
    }
}
