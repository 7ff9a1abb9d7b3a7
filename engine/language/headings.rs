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

#[test]
fn the_reference_of_the_prelude_is_up_to_date() {
    let mut page = String::from(
        "# The prelude\n\nThree bundled files hold helpers that many rules need. They are ordinary [`def`s](language.md#declarations), \
         so\ntheir source also shows how to write your own. This page is made from the comments in those files.\n",
    );
    for name in ["prelude", "resources", "loops"] {
        let text = &super::bundled::find(name, false).unwrap()[0].text;
        let introduction = Vec::from_iter(text.lines().map_while(|line| line.strip_prefix("// "))).join("\n");
        page += &format!(
            "\n## `builtin:{name}`\n\n{introduction}\n\nSource: [`rules/{name}.rules`](../rules/{name}.rules).\n"
        );
        for Heading { name, doc, span, .. } in headings(text).into_iter().filter(|it| !it.is_use) {
            assert!(!doc.is_empty(), "`{name}` has no comment");
            let head = text[span.start..span.end].trim_start_matches("def ").split(" =").next().unwrap();
            page += &format!("\n### `{head}`\n\n{doc}\n");
        }
    }
    expect_test::expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/docs/prelude.md")].assert_eq(&page);
}
