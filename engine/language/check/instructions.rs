//! New instructions.

use super::checker::Checker;
use super::expressions::Checked;
use super::operands::{Placed, is_variadic};
use super::sorts::{Sort, Want};
use crate::language::syntax::Term;
use crate::language::tree::Expr;
use crate::language::{Problem, RuleKind, Span, Value};
use crate::spirv::{Kind, Op};

impl<'a> Checker<'a> {
    pub(super) fn require_building(&mut self, what: &str, span: Span) {
        self.body.has_built = true;
        if !self.body.builds {
            let problem = Problem::new(span, format!("only a rewrite can {what}"));
            self.report(problem.help("to test what a value is, write `%x is PATTERN`".to_string()));
        }
    }

    pub(super) fn instruction(
        &mut self,
        callee: &'a Term,
        ty: Option<&'a Term>,
        arguments: &'a [Term],
        span: Span,
    ) -> Checked {
        let opcode = self.checked(callee, &Sort::Op.into());
        let op = if let Expr::Value(Value::Op(op)) = opcode { Some(op) } else { None };
        let result = if op.is_some() { self.body.solver.unknown() } else { self.given() };
        let placed = match op {
            Some(op) => self.place_operands(op, result, arguments, span),
            None => arguments.iter().map(|term| self.place(term, None, None)).collect(),
        };
        if !op.is_some_and(|op| op.is_type() || op.is_constant()) {
            self.require_building("make an instruction", span);
        }
        let ty = match (ty, op) {
            (Some(ty), Some(op)) if !op.has_type() => {
                self.error(ty.span, format!("{op} has no result type"));
                Expr::Value(Value::Absent)
            }
            (Some(ty), _) => self.checked(ty, &Want { by: op, ..Sort::Id(result).into() }),
            (None, _) => Expr::Value(Value::Absent),
        };
        let first = placed.first().map(|it| it.want.sort.clone());
        let operands = placed.into_iter().map(|operand| self.operand(operand)).collect();
        let expr = Expr::Instruction(Box::new([opcode, ty]), operands);
        let Some(op) = op else { return (expr, Sort::Any) };
        self.check_buildable(op, callee.span);
        self.relate_to_operands(op, result, first);
        if op.has_type() {
            self.body.made.push((op, result, span));
        }
        (expr, if op.has_result() { Sort::Id(result) } else { Sort::Statement(op) })
    }

    fn check_buildable(&mut self, op: Op, span: Span) {
        let is_declaration = op.is_type() || op.is_constant();
        if matches!(op, Op::Label | Op::FunctionEnd) {
            self.error(span, format!("a rule can't make an {op}"));
        } else if self.body.kind == Some(RuleKind::Simplify) && !op.is_pure() && !is_declaration {
            self.error(span, format!("`simplify` makes pure instructions, and {op} is not one"));
        } else if self.body.kind == Some(RuleKind::Mutate) && matches!(op, Op::Capability | Op::Extension) {
            self.error(span, format!("only a `rule` can add an {op}"));
        }
    }

    fn operand(&mut self, Placed { term, want, mask }: Placed<'a>) -> Expr {
        if is_variadic(term) {
            return self.item(term, None).0;
        }
        if let (Some((bits, parameters)), Some(kind)) = (mask, want.kind) {
            return Expr::Mask(kind, bits, parameters.into_iter().map(|it| self.operand(it)).collect());
        }
        let expr = self.checked(term, &want);
        if let (Expr::Value(Value::Int(value)), Some(Kind::LiteralInteger)) = (&expr, want.kind)
            && u32::try_from(*value).is_err()
        {
            self.error(term.span, format!("a literal operand runs from 0 to {}", u32::MAX));
        }
        expr
    }
}
