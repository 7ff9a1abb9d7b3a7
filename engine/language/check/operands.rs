//! Lining up written operands with the grammar. Patterns and new instructions share this.

use super::checker::{Binding, Checker};
use super::sorts::{Sort, Want};
use crate::language::syntax::{Form, Term};
use crate::language::{BinaryOp, Problem, Span, Value};
use crate::semantics::signature::{Classes, signature};
use crate::semantics::typing::Unknown;
use crate::spirv::grammar::{Count, Operand, Word};
use crate::spirv::operands::Expected;
use crate::spirv::{Kind, Op};
use crate::text::counted;

/// A written operand, with what the grammar wants there.
pub struct Placed<'a> {
    pub term: &'a Term,
    pub want: Want,
    /// A mask that is spelled out takes the operands after it as its parameters.
    pub mask: Option<(u32, Vec<Placed<'a>>)>,
}

pub fn is_variadic(term: &Term) -> bool {
    matches!(term.form, Form::Rest | Form::Spread(_))
}

/// The operands that the bits of a mask bring.
pub fn mask_parameters(kind: Kind, bits: u32) -> Vec<Operand> {
    kind.parts(bits).flatten().flat_map(|part| part.parameters).copied().collect()
}

fn describe(operands: &[Operand]) -> String {
    let one = |operand: &Operand| {
        let name = match operand.kind {
            Kind::IdRef => "id".into(),
            kind => format!("{kind:?}").replace("Literal", "literal ").replace("IdRef", "Id"),
        };
        format!("{name}{}", ["", "?", ".."][operand.count as usize])
    };
    operands.iter().map(one).collect::<Vec<_>>().join(", ")
}

impl<'a> Checker<'a> {
    /// The number of an enumerant or a mask that is spelled out.
    pub(super) fn spelled(&self, term: &Term, kind: Kind) -> Option<u32> {
        match &term.form {
            Form::Word(name) if self.declaration(name).is_none() => {
                Value::Word(Word::qualified(name)).as_enumerant(kind)
            }
            Form::Variable(name) if let Some(Binding::Value(value)) = self.variable(name) => value.as_enumerant(kind),
            Form::Binary(BinaryOp::BitOr, a, b) if kind.is_mask() => {
                Some(self.spelled(a, kind)? | self.spelled(b, kind)?)
            }
            _ => None,
        }
    }

    pub(super) fn place(&mut self, term: &'a Term, kind: Option<Kind>, by: Option<Op>) -> Placed<'a> {
        let sort = match kind {
            Some(kind) if kind.is_id() => Sort::Id(self.body.solver.unknown()),
            kind => kind.map_or(Sort::Any, Sort::of_kind),
        };
        Placed { term, want: Want { sort, kind, reads_signed: None, by }, mask: None }
    }

    /// Gives each operand its kind, and its type as far as `op` decides it. Reports a wrong count.
    pub(super) fn place_operands(&mut self, op: Op, result: Unknown, terms: &'a [Term], span: Span) -> Vec<Placed<'a>> {
        let mut expected = Some(Expected::new(op));
        let (mut placed, mut rest) = (Vec::new(), terms);
        while let [term, following @ ..] = rest {
            rest = following;
            let kind = expected.as_mut().and_then(Expected::take);
            if kind.is_none() && expected.is_some() && !is_variadic(term) {
                self.report_count(op, terms.len(), Problem::new(term.span, "").label("one too many"));
            }
            let mut operand = self.place(term, kind, Some(op));
            let spelled = kind.and_then(|kind| self.spelled(term, kind));
            match (kind, spelled, &mut expected) {
                _ if is_variadic(term) => expected = None,
                (Some(kind), Some(bits), _) if kind.is_mask() => {
                    let kinds = mask_parameters(kind, bits);
                    let count = rest.iter().take(kinds.len()).take_while(|it| !is_variadic(it)).count();
                    if count < kinds.len() && count == rest.len() {
                        self.error(term.span, format!("this mask must be followed by: {}", describe(&kinds)));
                    }
                    let parameters =
                        rest[..count].iter().zip(kinds).map(|(it, to)| self.place(it, Some(to.kind), Some(op)));
                    (operand.mask, rest) = (Some((bits, parameters.collect())), &rest[count..]);
                }
                (Some(kind), Some(value), Some(expected)) => _ = expected.follow(kind, value),
                (Some(kind), ..) if kind.is_mask() => {}
                (Some(kind), ..)
                    if kind != Kind::LiteralSpecConstantOpInteger
                        && kind.enumerants().iter().all(|it| it.parameters.is_empty()) => {}
                // What comes next depends on a value that only a match will give.
                _ => expected = None,
            }
            placed.push(operand);
        }
        if expected.is_some_and(|expected| !expected.is_complete()) {
            self.report_count(op, terms.len(), Problem::new(span, "").label("an operand is missing"));
        }
        self.type_operands(op, result, &mut placed);
        placed
    }

    fn report_count(&mut self, op: Op, written: usize, mut problem: Problem) {
        let operands = op.info().operands;
        let is_fixed = operands.iter().all(|it| it.count == Count::One && !it.kind.is_enumerated());
        problem.message = match is_fixed {
            true => format!("{op} takes {}, not {written}", counted(operands.len(), "operand")),
            false => format!("{op} can't take {} here", counted(written, "operand")),
        };
        let result_type =
            if op.has_type() && written > operands.len() { "; a result type goes in `<...>`" } else { "" };
        self.report(problem.help(format!("it is written `{op}({})`{result_type}", describe(operands))));
    }

    /// Ties the fresh types of the result and the operands together.
    fn type_operands(&mut self, op: Op, result: Unknown, placed: &mut [Placed]) {
        let solver = &mut self.body.solver;
        let ids = placed.iter().map_while(|it| {
            if let Sort::Id(ty) = it.want.sort
                && !is_variadic(it.term)
            {
                Some(ty)
            } else {
                None
            }
        });
        let ids: Vec<_> = ids.collect();
        let written_size = |index: usize| {
            placed.get(index).and_then(|it| if let Form::Int(size) = it.term.form { Some(size as u8) } else { None })
        };
        if let Some(signature) = signature(op) {
            let _ = solver.apply(&signature, result, &ids);
            if signature.derived {
                ids.iter().chain([&result]).for_each(|&ty| solver.mark_given(ty));
            }
            placed
                .iter_mut()
                .zip(signature.operands)
                .for_each(|(operand, shape)| operand.want.reads_signed = shape.reads_signed);
        } else if op.is_type() {
            solver.mark_given(result);
            let _ = match (op, ids.first()) {
                (Op::TypeVector, Some(&element)) => solver.same_element(result, element),
                (Op::TypeBool, _) => solver.require_class(result, Classes::BOOL),
                (Op::TypeInt, _) => solver.require_class(result, Classes::INT),
                (Op::TypeFloat, _) => solver.require_class(result, Classes::FLOAT),
                (Op::TypeVector, _) => Ok(()),
                _ => solver.require_class(result, Classes::OTHER),
            };
            if op == Op::TypeVector {
                let _ = solver.require_vector(result);
                written_size(1).inspect(|&lanes| solver.prefer(result.lanes(), lanes));
            } else if solver.classes(result) != Classes::OTHER {
                solver.prefer(result.lanes(), 1);
                written_size(0).inspect(|&width| solver.prefer(result.width(), width));
            }
        }
    }

    /// What follows once the operands' types are in: a vector's part is its scalar.
    pub(super) fn relate_to_operands(&mut self, op: Op, result: Unknown, first: Option<Sort>) {
        let solver = &mut self.body.solver;
        match (op, first) {
            (Op::CompositeExtract, Some(Sort::Id(whole))) if !solver.admits(whole.lanes(), 1) => {
                let _ = solver.same_element(result, whole);
                solver.prefer(result.lanes(), 1);
            }
            // It takes the operand's sizes unless something asks for others.
            (Op::Bitcast, _) => {
                [result.width(), result.lanes()].into_iter().for_each(|part| solver.mark_part_given(part))
            }
            _ => {}
        }
    }
}
