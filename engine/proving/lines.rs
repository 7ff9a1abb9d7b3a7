//! A case with values for its inputs, for people to read.

use super::case::{Case, CaseValue};
use super::query::{Assignment, Query};
use super::specimen::State;
use crate::semantics::flat::{Cell, UNDEFINED};
use crate::spirv::{Constant, Lane, Numeric};

/// A value on the left or on the right, for people to read.
pub struct Line {
    pub name: String,
    /// The instruction that gives it. Inputs and constants have none.
    pub source: Option<String>,
    pub ty: String,
    pub value: String,
}

impl Case<'_> {
    /// The values of the left side, the root last, and those that the rule makes, its result last.
    pub fn lines(&self, assignment: &Assignment) -> [Vec<Line>; 2] {
        let mut shown = Vec::new();
        self.in_order(0, &mut shown);
        let left = shown.len();
        let result = self.result.unwrap_or(0);
        (self.matched..self.entries.len())
            .filter(|&it| self.entries[it].op.is_some())
            .for_each(|it| self.in_order(it, &mut shown));
        if shown[left..].last() != Some(&result) {
            shown.push(result);
        }
        let line = |&index: &usize| {
            let CaseValue { ty, op, operands, literals, .. } = &self.entries[index];
            let operands = operands.iter().map(|&it| self.name(it, &shown, assignment));
            let operands: Vec<_> = operands.chain(literals.iter().map(u32::to_string)).collect();
            Line {
                name: self.name(index, &shown, assignment),
                source: op.map(|op| format!("{op}({})", operands.join(", "))),
                ty: self.specimen.universe.name(*ty),
                value: self.value(index, assignment),
            }
        };
        [&shown[..left], &shown[left..]].map(|side| side.iter().map(line).collect())
    }

    /// Lists an entry after its operands. Constants that the rule doesn't name are shown in place.
    fn in_order(&self, index: usize, shown: &mut Vec<usize>) {
        let is_constant = index >= self.matched || matches!(self.specimen.part(index as u32).state, State::Constant);
        let is_inline = is_constant && self.entries[index].op.is_none() && self.given_name(index).is_none();
        if !shown.contains(&index) && (index == 0 || !is_inline) {
            self.entries[index].operands.iter().for_each(|&operand| self.in_order(operand, shown));
            shown.push(index);
        }
    }

    fn given_name(&self, index: usize) -> Option<&str> {
        self.names.iter().find(|it| self.specimen.find(it.0) as usize == index).map(|it| it.1)
    }

    fn name(&self, index: usize, shown: &[usize], assignment: &Assignment) -> String {
        let mut unnamed = shown.iter().filter(|&&it| self.given_name(it).is_none());
        let numbered = unnamed.position(|&it| it == index).map(|number| format!("%{}", number + 1));
        self.given_name(index).map(String::from).or(numbered).unwrap_or_else(|| self.value(index, assignment))
    }

    fn value(&self, index: usize, assignment: &Assignment) -> String {
        let entry = &self.entries[index];
        let bits = |lane: Lane| self.bits(lane, assignment);
        let show = |(ty, cell): (Numeric, &Cell)| match bits(cell.undefined) {
            0 => Constant::splat(ty, bits(cell.value)).to_string(),
            UNDEFINED => "undefined".into(),
            _ => "poison".into(),
        };
        let lanes: Vec<_> =
            self.specimen.universe.layout.scalars(entry.ty).into_iter().zip(&entry.cells).map(show).collect();
        if lanes.len() == 1 { lanes.concat() } else { format!("({})", lanes.join(", ")) }
    }

    pub(super) fn bits(&self, lane: Lane, assignment: &Assignment) -> u64 {
        Query::new(self.formula, &[self.formula.resolve(lane)]).value(assignment)
    }
}
