//! What a name in a rule file can stand for.

use crate::language::syntax::{Form, Item, Term};
use crate::language::{DefId, FactId, HelperId, OptionId};

#[derive(Clone, Copy)]
pub enum Declaration<'a> {
    Option(OptionId),
    Fact(FactId, &'a [Term]),
    /// By its index among the program's.
    Record(usize),
    Def(Callable<'a>),
    Fn(Callable<'a>, &'a Term),
    /// A function of a used module, by its index among the helpers.
    Linked(HelperId),
    /// An item with a syntax error.
    Broken,
}

#[derive(Clone, Copy)]
pub struct Callable<'a> {
    pub item: &'a Item,
    pub parameters: &'a [Term],
    pub body: &'a Term,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// A `def` that is expanded where it is used.
    Expanded,
    /// A `fn` whose body is being checked.
    Started,

    Function(DefId),
    Helper(HelperId),
}

impl<'a> Callable<'a> {
    pub fn file(&self) -> usize {
        self.item.span.file
    }

    pub fn key(&self) -> (usize, usize) {
        (self.file(), self.item.span.start)
    }

    pub fn parameter_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.parameters.iter().map(|parameter| parameter_name(parameter).unwrap_or("_"))
    }
}

pub fn parameter_name(parameter: &Term) -> Option<&str> {
    match &parameter.form {
        Form::Variable(name) => Some(name),
        Form::Typed(inner, _) => parameter_name(inner),
        _ => None,
    }
}
