//! `test` items.

use super::Checker;
use super::sorts::Sort;
use crate::language::program::Test;
use crate::language::syntax::{self, Item, Side};

impl<'a> Checker<'a> {
    pub(super) fn test(&mut self, file: usize, item: &'a Item, test: &'a syntax::Test) {
        if let (Side::Term(input), Side::Term(expected)) = (&test.input, &test.expected)
            && expected.word() != Some("unchanged")
        {
            self.in_body(file, |checker| {
                let sort = Sort::Id(checker.given());
                let pattern = checker.pattern(input, &sort.clone().into());
                checker.rewrite(expected, &pattern, &sort, input.span);
            });
        }
        self.program.tests.push(Test { name: item.name.text.clone(), span: item.span });
    }
}
