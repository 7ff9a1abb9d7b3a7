//! Terms read as patterns.

use super::checker::{Binding, Checker, Scope};
use super::declared::{Callable, Declaration};
use super::operands::{Placed, mask_parameters};
use super::sorts::{Sort, Want};
use crate::language::syntax::{Form, Term};
use crate::language::tree::{Expr, InstructionPattern, Operands, Pattern};
use crate::language::{BinaryOp, Problem, RuleKind, Span, Value};
use crate::semantics::typing::Unknown;
use crate::spirv::{Kind, Op, classes};

/// The parts of `callee<ty>(arguments)`. A bare opcode has no arguments, and matches any.
#[derive(Clone, Copy)]
struct Written<'a> {
    span: Span,
    ty: Option<&'a Term>,
    arguments: Option<&'a [Term]>,
}

impl<'a> Checker<'a> {
    pub(super) fn pattern(&mut self, term: &'a Term, want: &Want) -> Pattern {
        if let Sort::Id(ty) = want.sort {
            self.body.solver.mark_given(ty);
        }
        self.counted(term.span, Pattern::Any, |checker| checker.uncounted_pattern(term, want))
    }

    fn uncounted_pattern(&mut self, term: &'a Term, want: &Want) -> Pattern {
        match &term.form {
            Form::Wildcard => Pattern::Any,
            Form::Variable(name) if self.variable(name).is_none() => self.first_use(name, want, term.span),
            Form::Typed(value, ty) => {
                let unknown = if let Sort::Id(ty) | Sort::Constant(ty) = want.sort { ty } else { self.given() };
                let value = self.pattern(value, want);
                Pattern::All(vec![value, Pattern::OfType(Box::new(self.type_pattern(ty, unknown, want.by)))])
            }
            Form::Named(name, inner) => {
                let name = self.pattern(name, want);
                name_result(name, self.pattern(inner, want))
            }
            // Between the plain bits of a mask, `|` joins them.
            Form::Binary(BinaryOp::BitOr, _, right)
                if matches!(right.form, Form::Call { .. })
                    || !want.kind.is_some_and(|kind| kind.spelled_as().is_mask()) =>
            {
                self.either(term, want)
            }
            Form::List(items) => {
                self.expect(&Sort::List(Box::new(Sort::Any)), want, term.span);
                let placed = items
                    .iter()
                    .map(|term| Placed { term, want: self.loosen(&want.sort.item()).into(), mask: None })
                    .collect();
                Pattern::List(self.sequence(placed))
            }
            Form::Call { callee, ty, arguments } => self.call_pattern(
                term,
                callee,
                Written { span: term.span, ty: ty.as_deref(), arguments: Some(arguments) },
                want,
            ),
            Form::Word(_) | Form::Variable(_) => {
                self.call_pattern(term, term, Written { span: term.span, ty: None, arguments: None }, want)
            }
            _ => self.equal(term, want),
        }
    }

    fn equal(&mut self, term: &'a Term, want: &Want) -> Pattern {
        let builds = std::mem::take(&mut self.body.builds);
        let expr = self.checked(term, want);
        self.body.builds = builds;
        Pattern::Equal(expr)
    }

    fn first_use(&mut self, name: &'a str, want: &Want, span: Span) -> Pattern {
        if name.starts_with('$') {
            let sort = if let Sort::Id(ty) = want.sort { Sort::Constant(ty) } else { want.sort.clone() };
            return Pattern::BindKnown(self.bind(name, sort), want.reads_signed);
        }
        let sort = match want.sort {
            Sort::Id(_) | Sort::List(_) => want.sort.clone(),
            _ => Sort::Id(self.given()),
        };
        self.expect(&sort, want, span);
        Pattern::Bind(self.bind(name, sort))
    }

    /// The pattern of a type; `ty` is the type that it stands for.
    pub(super) fn type_pattern(&mut self, term: &'a Term, ty: Unknown, by: Option<Op>) -> Pattern {
        let kind = self.body.kind.take();
        let pattern = self.pattern(term, &Want { by, ..Sort::Id(ty).into() });
        self.body.kind = kind;
        let is_value = |op: &Op| !op.is_type();
        let is_number =
            matches!(pattern, Pattern::BindKnown(..) | Pattern::Equal(Expr::Value(Value::Int(_) | Value::Float(_))));
        if is_number || pattern.roots().is_some_and(|roots| roots.iter().any(is_value)) {
            let help =
                "a type is `%name`, a short name such as `u32`, or a pattern such as `OpTypeVector(_, 4)`".to_string();
            self.report(Problem::new(term.span, "expected a type").help(help));
        }
        self.traced(term.span, pattern, Pattern::Traced)
    }

    fn either(&mut self, mut term: &'a Term, want: &Want) -> Pattern {
        let mut sides = Vec::new();
        while let Form::Binary(BinaryOp::BitOr, left, right) = &term.form {
            sides.push(&**right);
            term = left;
        }
        Pattern::Either(self.alternatives(sides.into_iter().chain([term]).rev(), |checker, side| {
            let want = Want { sort: checker.loosen(&want.sort), ..want.clone() };
            checker.pattern(side, &want)
        }))
    }

    fn call_pattern(&mut self, term: &'a Term, callee: &'a Term, written: Written<'a>, want: &Want) -> Pattern {
        let is_call = written.arguments.is_some();
        let op = match &callee.form {
            Form::Word(name) => match self.declaration(name) {
                Some(Declaration::Def(def)) if self.function(def).is_none() => {
                    return self.expand_pattern(def, written, want);
                }
                Some(Declaration::Broken) => return self.unknown_pattern(written),
                Some(_) => return self.equal(term, want),
                None if let Some(op) = Op::from_name(name) => Some(op),
                None if let Some(ops) = classes::members(name) => return self.class_pattern(&ops, written, want),
                None if let Some(pattern) = self.bit_pattern(name, written, want) => return pattern,
                None if is_call && crate::language::builtins::Builtin::from_name(name).is_none() => {
                    self.report_unknown_callee(name, callee.span);
                    return self.unknown_pattern(written);
                }
                None => return self.equal(term, want),
            },
            Form::Variable(name) if let Some(Binding::Value(Value::Op(op))) = self.variable(name) => Some(op),
            Form::Variable(name) if let Some(ops) = self.opcodes_in(name).filter(|_| is_call) => {
                return self.class_pattern(&ops, written, want);
            }
            _ if is_call => None,
            _ => return self.equal(term, want),
        };
        match op {
            // What is matched may be an opcode or an id.
            Some(_) if !is_call && want.sort == Sort::Any => {
                Pattern::Either(vec![self.instruction_pattern(op, callee, written, want), self.equal(term, want)])
            }
            Some(_) if !is_call && !matches!(want.sort, Sort::Id(_)) => self.equal(term, want),
            _ => self.instruction_pattern(op, callee, written, want),
        }
    }

    /// Those of a variable that a leading `for` has bound to a list of opcodes.
    fn opcodes_in(&self, name: &str) -> Option<Vec<Op>> {
        let Binding::Value(Value::List(items)) = self.variable(name)? else { return None };
        items.iter().map(|item| if let Value::Op(op) = *item { Some(op) } else { None }).collect()
    }

    /// `Op.Atomic(%pointer, ..)`: an instruction with any of these opcodes, or one of the opcodes itself.
    fn class_pattern(&mut self, ops: &[Op], written: Written<'a>, want: &Want) -> Pattern {
        let opcode = || Pattern::Either(ops.iter().map(|&op| Pattern::Equal(Expr::Value(Value::Op(op)))).collect());
        let any = || Operands { rest: Some(Box::new(Pattern::Any)), ..Operands::default() };
        let instruction = |op, opcode, ty, operands| {
            Pattern::Instruction(Box::new(InstructionPattern { op, opcode, result: Pattern::Any, ty, operands }))
        };
        let member =
            Pattern::Either(ops.iter().map(|&op| instruction(Some(op), Pattern::Any, Pattern::Any, any())).collect());
        if want.sort != Sort::Op {
            let result = self.given();
            self.expect(&Sort::Id(result), want, written.span);
        }
        match (written.arguments, &want.sort) {
            (None, Sort::Op) => opcode(),
            (None, Sort::Any) => Pattern::Either(vec![member, opcode()]),
            (None, _) => member,
            (Some(terms), _) => {
                let result = self.given();
                let ty = written.ty.map_or(Pattern::Any, |ty| self.type_pattern(ty, result, None));
                let placed = terms.iter().map(|term| self.place(term, None, None)).collect();
                // A check looks through nothing, so both parts match the same instruction.
                let opcode = if self.body.kind == Some(RuleKind::Check) { Pattern::Any } else { opcode() };
                Pattern::All(vec![member, instruction(None, opcode, ty, self.sequence(placed))])
            }
        }
    }

    /// Binds the variables within a pattern that made no sense, so that they raise no errors of their own.
    fn unknown_pattern(&mut self, written: Written<'a>) -> Pattern {
        for term in written.ty.into_iter().chain(written.arguments.unwrap_or_default()).flat_map(Term::walk) {
            if let Form::Variable(name) = &term.form {
                self.bind(name, Sort::Any);
            }
        }
        Pattern::Any
    }

    /// `Aligned($n)`: a mask that has this bit, with its parameters.
    fn bit_pattern(&mut self, name: &str, written: Written<'a>, want: &Want) -> Option<Pattern> {
        let (kind, bits) = self.mask_bit(name, want.kind)?;
        let placed = self.place_parameters(kind, bits, written.arguments?, written.span);
        Some(Pattern::Mask { bits, exact: false, parameters: self.sequence(placed) })
    }

    pub(super) fn mask_bit(&self, name: &str, kind: Option<Kind>) -> Option<(Kind, u32)> {
        let meanings = crate::spirv::grammar::Word::qualified(name).iter();
        let mut masks = meanings.filter(|word| word.kind.is_mask() && kind.is_none_or(|kind| kind == word.kind));
        masks.next().map(|word| (word.kind, word.value))
    }

    pub(super) fn place_parameters(&mut self, kind: Kind, bits: u32, terms: &'a [Term], span: Span) -> Vec<Placed<'a>> {
        let kinds = mask_parameters(kind, bits);
        if kinds.len() != terms.len() {
            self.error(span, format!("this bit takes {}", crate::text::counted(kinds.len(), "parameter")));
        }
        terms
            .iter()
            .enumerate()
            .map(|(index, term)| self.place(term, kinds.get(index).map(|it| it.kind), None))
            .collect()
    }

    fn instruction_pattern(&mut self, op: Option<Op>, callee: &'a Term, written: Written<'a>, want: &Want) -> Pattern {
        let opcode = if op.is_some() { Pattern::Any } else { self.pattern(callee, &Sort::Op.into()) };
        let result = self.given();
        let placed: Vec<_> = match (op, written.arguments) {
            (Some(op), Some(terms)) => self.place_operands(op, result, terms, written.span),
            (_, terms) => terms.unwrap_or_default().iter().map(|term| self.place(term, None, None)).collect(),
        };
        if let Some(op) = op {
            self.check_matchable(op, written, want, callee.span);
        }
        let ty = written.ty.map_or(Pattern::Any, |ty| self.type_pattern(ty, result, op));
        let first = placed.first().map(|it| it.want.sort.clone());
        if op.is_none_or(Op::has_result) {
            self.expect(&Sort::Id(result), want, written.span);
        }
        let mut operands = self.sequence(placed);
        if written.arguments.is_none() {
            operands.rest = Some(Box::new(Pattern::Any));
        }
        if let Some(op) = op {
            self.relate_to_operands(op, result, first);
        }
        Pattern::Instruction(Box::new(InstructionPattern { op, opcode, result: Pattern::Any, ty, operands }))
    }

    fn check_matchable(&mut self, op: Op, written: Written, want: &Want, span: Span) {
        if !op.has_result() && want.by.is_some() {
            self.error(span, format!("{op} has no result, so it can't be an operand"));
        } else if let Some(ty) = written.ty.filter(|_| !op.has_type()) {
            self.error(ty.span, format!("{op} has no result type"));
        } else if self.body.kind == Some(RuleKind::Simplify)
            && !(op.is_pure() || op.is_type() || op.is_constant() || op == Op::Undef)
        {
            let problem = Problem::new(span, format!("`simplify` matches pure instructions, and {op} is not one"));
            self.report(problem.help("a `rule` can match it".to_string()));
        }
    }

    fn sequence(&mut self, placed: Vec<Placed<'a>>) -> Operands {
        let mut operands = Operands::default();
        for Placed { term, want, mask } in placed {
            let pattern = match (&term.form, mask) {
                (Form::Rest | Form::Spread(_), _) => {
                    let item = if want.kind == Some(Kind::LiteralInteger) { Sort::Int } else { Sort::Any };
                    let list = Sort::List(Box::new(item)).into();
                    let rest =
                        if let Form::Spread(inner) = &term.form { self.pattern(inner, &list) } else { Pattern::Any };
                    if operands.rest.replace(Box::new(rest)).is_some() {
                        self.error(term.span, "only one `..` can stand among these");
                    }
                    continue;
                }
                (Form::Optional(inner), _) if operands.rest.is_none() => {
                    let empty_mask = want.kind.filter(|kind| kind.is_mask()).map(|kind| Value::enumerant(kind, 0));
                    operands.defaults.push(empty_mask.unwrap_or_default());
                    self.pattern(inner, &want)
                }
                _ if !operands.defaults.is_empty() => {
                    self.error(term.span, "an operand after an optional one must be optional too");
                    self.pattern(term, &want)
                }
                (_, Some((bits, parameters))) => {
                    let parameters = Operands { rest: Some(Box::new(Pattern::Any)), ..self.sequence(parameters) };
                    Pattern::Mask { bits, exact: true, parameters }
                }
                _ => self.pattern(term, &want),
            };
            let pattern = self.traced(term.span, pattern, Pattern::Traced);
            if operands.rest.is_some() { &mut operands.trailing } else { &mut operands.leading }.push(pattern);
        }
        operands
    }

    /// Expands a `def` as a sub-pattern: its body matches first, and then each argument matches what its parameter bound.
    fn expand_pattern(&mut self, def: Callable<'a>, written: Written<'a>, want: &Want) -> Pattern {
        let arguments = written.arguments.unwrap_or_default();
        if !self.has_arity(&def.item.name.text, def.parameters.len(), arguments.len(), written.span) {
            return self.unknown_pattern(written);
        }
        let (mut scope, mut open) = (Scope { file: def.file(), ..Scope::default() }, Vec::new());
        for (name, argument) in def.parameter_names().zip(arguments) {
            match &argument.form {
                Form::Variable(passed) if let Some(binding) = self.variable(passed) => {
                    scope.variables.push((name, binding))
                }
                Form::Word(word) if let Some(op) = Op::from_name(word) => {
                    scope.variables.push((name, Binding::Value(Value::Op(op))))
                }
                _ => open.push((name, argument)),
            }
        }
        let caller = std::mem::replace(&mut self.body.scope, scope);
        let mut parts = vec![self.pattern(def.body, want)];
        let bound: Vec<_> = open.iter().map(|(name, _)| self.variable(name)).collect();
        self.body.scope = caller;
        for ((name, argument), binding) in open.into_iter().zip(bound) {
            match binding {
                Some(Binding::Slot(slot, sort)) => {
                    parts.push(Pattern::At(slot, Box::new(self.pattern(argument, &sort.into()))))
                }
                _ => self.error(argument.span, format!("`{}` doesn't match anything as `{name}`", def.item.name.text)),
            }
        }
        if parts.len() == 1 { parts.remove(0) } else { Pattern::All(parts) }
    }
}

/// `%name = OpX(...)` names that instruction's own result, which may be behind a copy or a variable.
fn name_result(name: Pattern, inner: Pattern) -> Pattern {
    match inner {
        Pattern::Instruction(mut instruction) if matches!(instruction.result, Pattern::Any) => {
            instruction.result = name;
            Pattern::Instruction(instruction)
        }
        inner => Pattern::All(vec![name, inner]),
    }
}
