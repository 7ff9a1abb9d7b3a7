//! Adding precompiled units to a program.

use std::sync::Arc;

use crate::language::lazy::Links;
use crate::language::options::OptionDeclaration;
use crate::language::precompiled::{self, Declarations};
use crate::language::program::{Function, Helper, Program, Rule};
use crate::language::records::RecordDeclaration;
use crate::language::{OptionId, Span};

/// Notes that what units know by `index` is at `place` in the program.
fn map(table: &mut Vec<usize>, index: usize, place: usize) {
    table.resize(table.len().max(index + 1), usize::MAX);
    table[index] = place;
}

/// Adds what a unit declares, as the source with the index `file`.
pub fn declare(program: &mut Program, links: &mut Links, unit: usize, file: usize) {
    let Declarations { options, facts, records, helpers, functions } = precompiled::unit(unit).declarations();
    map(&mut links.sources, unit, file);
    map(&mut links.options, 0, 0);
    for (index, option) in options {
        map(&mut links.options, index, program.options.len());
        program.options.push(OptionDeclaration { span: option.span.map(|span| Span { file, ..span }), ..option });
    }
    for (index, name) in facts {
        map(&mut links.facts, index, program.declare_fact(&name).0);
    }
    program.records.extend(records.into_iter().map(|it| RecordDeclaration { span: Span { file, ..it.span }, ..it }));
    for (index, helper) in helpers {
        map(&mut links.helpers, index, program.helpers.len());
        program.helpers.push(Helper { span: Span { file, ..helper.span }, ..helper });
    }
    for (index, function) in functions {
        map(&mut links.functions, index, program.functions.len());
        program.functions.push(Function { span: Span { file, ..function.span }, ..function });
    }
}

pub fn rules(unit: usize, links: &Arc<Links>) -> Vec<Rule> {
    let mut rules = precompiled::unit(unit).rules();
    for rule in &mut rules {
        rule.span.file = links.sources[unit];
        for variant in &mut rule.variants {
            variant.switches.iter_mut().for_each(|switch| switch.option = OptionId(links.options[switch.option.0]));
            variant.body.link(links);
            variant.message.iter_mut().for_each(|message| message.link(links));
        }
    }
    rules
}
