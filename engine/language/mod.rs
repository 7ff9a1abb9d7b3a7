//! The rule language: text, to a syntax tree, to checked rules. Knows no particular module.

pub mod builtins;
pub mod bundled;
mod check;
mod errors;
mod lints;
pub mod options;
mod parse;
pub mod program;
mod reverse;
mod source;
mod syntax;
mod value;

pub use errors::{Located, Problem, RuleErrors};
pub use parse::format::format;
pub use program::Program;
pub use source::{Origin, Source, Span};
pub use syntax::{BinaryOp, Duty, Position, RuleKind, Severity, Stage, UnaryOp};
pub use value::Value;

use syntax::{File, ItemKind};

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

/// Parses, resolves and checks the rules of `sources`. The files that they `use` lend their declarations.
pub fn compile(mut sources: Vec<Source>, resolve: &Resolver, purpose: Purpose) -> Result<Program, RuleErrors> {
    let (mut files, mut problems) = (Vec::<File>::new(), Vec::new());
    while let Some(source) = sources.get(files.len()).cloned() {
        let file = match (purpose, files.len()) {
            (Purpose::Finding, 0) => {
                parse::query(&source.text).map_err(|problem| problems.push(problem)).unwrap_or_default()
            }
            (_, index) => parse::file(index, &source.text, &mut problems),
        };
        for item in file.items.iter().filter(|_| purpose != Purpose::Replaying) {
            let ItemKind::Use(path) = &item.kind else { continue };
            match resolve(&source, path) {
                Ok(used) => {
                    let index = sources.iter().position(|it| it.key == used.key).unwrap_or_else(|| {
                        sources.push(Source { is_asked_for: false, ..used });
                        sources.len() - 1
                    });
                    sources[files.len()].uses.push(index);
                }
                Err(reason) => problems.push(Problem::new(item.name.span, format!("can't use `{path}`: {reason}"))),
            }
        }
        if purpose == Purpose::Fuzzing && source.is_asked_for {
            sources.extend(reverse::mutations(&file, &sources[files.len()], files.len()));
        }
        files.push(file);
    }
    let mut program = check::program(&files, sources, purpose, &mut problems);
    program.warnings = lints::warnings(&files, &program.sources);
    if problems.is_empty() { Ok(program) } else { Err(RuleErrors::new(problems, &program.sources)) }
}
