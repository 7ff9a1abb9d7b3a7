//! The items of a file, for editors.

use super::parse;
use super::source::Span;
use super::syntax::{self, ItemKind};

/// An item of a file, as an editor needs it.
pub struct Heading {
    /// For a `use`, its path.
    pub name: String,
    pub is_use: bool,
    pub doc: String,
    pub name_span: Span,
    pub span: Span,
}

/// The items that can be made out, even among syntax errors.
pub fn headings(text: &str) -> Vec<Heading> {
    let heading = |syntax::Item { name, doc, span, kind }| match kind {
        ItemKind::Use(path) => Heading { name: path, is_use: true, doc, name_span: name.span, span },
        _ => Heading { name: name.text, is_use: false, doc, name_span: name.span, span },
    };
    parse::file(0, text, &mut Vec::new()).items.into_iter().map(heading).collect()
}
