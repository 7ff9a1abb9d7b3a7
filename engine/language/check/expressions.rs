//! Terms read as expressions.

use super::checker::{Binding, Checker};
use super::conditions::binds;
use super::declared::Declaration;
use super::sorts::{Sort, Want};
use crate::language::builtins::Builtin;
use crate::language::options::OptionType;
use crate::language::syntax::{Form, Name, Term};
use crate::language::tree::Expr;
use crate::language::{BinaryOp, Problem, Span, UnaryOp, Value};
use crate::spirv::grammar::Word;
use crate::spirv::{Kind, Numeric, Op, classes};
use crate::text;

pub type Checked = (Expr, Sort);

pub fn invalid() -> Checked {
    (Expr::Value(Value::Absent), Sort::Any)
}

impl<'a> Checker<'a> {
    /// An expression that must suit its place.
    pub(super) fn checked(&mut self, term: &'a Term, want: &Want) -> Expr {
        let (expr, sort) = self.expression(term, want.kind.map(Kind::spelled_as));
        self.expect(&sort, want, term.span);
        expr
    }

    /// An expression that must give something.
    pub(super) fn value(&mut self, term: &'a Term) -> Checked {
        let (expr, sort) = self.expression(term, None);
        self.expect(&sort, &Sort::Any.into(), term.span);
        (expr, sort)
    }

    /// A value that is known when the rules load.
    pub(super) fn constant(&mut self, term: &'a Term) -> Option<Value> {
        match self.expression(term, None).0 {
            Expr::Value(Value::Absent) => None,
            Expr::Value(value) => Some(value),
            _ => {
                self.error(
                    term.span,
                    "this must be written out: numbers, strings, opcodes, enumerants, types, or lists of them",
                );
                None
            }
        }
    }

    /// `kind` is what a bare word is first taken to be an enumerant of.
    pub(super) fn expression(&mut self, term: &'a Term, kind: Option<Kind>) -> Checked {
        self.counted(term.span, invalid(), |checker| {
            checker.uncounted_expression(term, kind.filter(|it| it.is_enumerated()))
        })
    }

    fn uncounted_expression(&mut self, term: &'a Term, kind: Option<Kind>) -> Checked {
        match &term.form {
            _ if binds(term) => (Expr::Test(Box::new(self.enclosed(|checker| checker.condition(term)))), Sort::Bool),
            Form::Int(value) => self.literal(Value::Int(*value), None),
            Form::Float(value) => self.literal(Value::Float(*value), None),
            Form::Text(text) => self.literal(Value::Text(text.as_str().into()), None),
            Form::Message(pieces) => {
                (Expr::Message(pieces.iter().map(|it| self.expression(it, None).0).collect()), Sort::Text)
            }
            Form::Variable(name) => match self.variable(name) {
                Some(Binding::Slot(slot, sort)) => (Expr::Slot(slot), sort),
                Some(Binding::Value(value)) => self.literal(value, kind),
                None => {
                    self.report_unbound(name, term);
                    invalid()
                }
            },
            Form::Word(name) => self.word(name, term.span, kind),
            Form::Call { callee, ty, arguments } => self.call(callee, ty.as_deref(), arguments, term.span, kind),

            Form::Unary(op, inner) => {
                let (expr, sort) = self.known(inner, kind);
                let is_mask = matches!(sort, Sort::Enumerant(_) | Sort::Bool) && *op == UnaryOp::Not;
                if !sort.is_number() && !is_mask {
                    self.expect(&sort, &Sort::Int.into(), inner.span);
                }
                (Expr::Unary(*op, Box::new(expr)), sort)
            }
            Form::Binary(op, left, right) => self.binary(*op, left, right, kind),
            Form::Index(whole, range) if let Form::Binary(BinaryOp::Range, from, to) = &range.form => {
                self.slice(whole, from, Some(to))
            }
            Form::Index(whole, range) if let Form::Spread(from) = &range.form => self.slice(whole, from, None),
            Form::Index(list, index) => {
                let (list, sort) = self.known(list, None);
                // A table's key may be anything.
                let key = if matches!(sort, Sort::Table | Sort::Any) { Sort::Any } else { Sort::Int };
                let index = self.checked(index, &key.into());
                let item = if let Sort::Constant(_) = sort { sort } else { sort.item() };
                (Expr::Index(Box::new([list, index])), self.loosen(&item))
            }
            Form::List(items) => self.list(items, kind),
            Form::Table(terms) => self.table(terms),
            Form::Placed(position, at, block) => self.placed(*position, at.as_deref(), block, term.span),
            Form::Once(block) => self.once(block, term.span),
            Form::Loop(carried, block) => {
                self.enclosed(|checker| checker.repetition(carried.as_ref(), block, term.span))
            }
            Form::Break => {
                self.require_editing("`break`", term.span);
                (Expr::Break, Sort::Nothing)
            }
            Form::Continue => {
                self.require_editing("`continue`", term.span);
                (Expr::Continue, Sort::Nothing)
            }
            Form::Typed(value, ty) if self.body.is_example => self.typed_example(value, ty),
            Form::Named(left, inner)
                if self.body.is_example
                    && let Some(name) = left.variable() =>
            {
                self.named_example(name, inner)
            }
            Form::Comprehension(item, clauses) => self.enclosed(|checker| {
                let condition = checker.generators(clauses);
                let (item, sort) = checker.item(item, kind);
                checker.resolve_sort(&sort);
                (Expr::Collect(Box::new(condition), Box::new(item)), Sort::List(Box::new(checker.loosen(&sort))))
            }),
            Form::If(condition, then, otherwise) => self.conditional(condition, then, otherwise.as_deref(), kind),
            Form::Block(steps, last) => self.enclosed(|checker| checker.block(steps, last.as_deref(), kind)),
            Form::Let(..) => {
                self.error(term.span, "expected `;` after this `let`");
                invalid()
            }
            _ => {
                self.error(term.span, "this can only stand in a pattern");
                invalid()
            }
        }
    }

    fn slice(&mut self, whole: &'a Term, from: &'a Term, to: Option<&'a Term>) -> Checked {
        let (expr, sort) = self.known(whole, None);
        if sort != Sort::Text && !self.gives_text(whole.span) {
            self.expect(&sort, &Sort::List(Box::new(Sort::Any)).into(), whole.span);
        }
        let from = self.checked(from, &Sort::Int.into());
        let to = to.map_or(Expr::Value(Value::Absent), |to| self.checked(to, &Sort::Int.into()));
        (Expr::Slice(Box::new([expr, from, to])), sort)
    }

    fn literal(&mut self, value: Value, kind: Option<Kind>) -> Checked {
        let value = kind.and_then(|kind| Some(Value::enumerant(kind, value.as_enumerant(kind)?))).unwrap_or(value);
        let sort = self.sort_of(&value);
        (Expr::Value(value), sort)
    }

    /// Leaves a type to be settled by the match, where the checker loses sight of a value.
    pub(super) fn resolve_sort(&mut self, sort: &Sort) {
        if let Sort::Id(ty) = sort {
            self.body.solver.mark_given(*ty);
        }
    }

    fn word(&mut self, name: &'a str, span: Span, kind: Option<Kind>) -> Checked {
        let meanings = Word::qualified(name);
        let value = match self.declaration(name) {
            Some(Declaration::Option(index)) => {
                let sort = match self.program.options[index].ty {
                    OptionType::List => Sort::List(Box::new(Sort::Any)),
                    OptionType::Table => Sort::Table,
                    _ => self.sort_of(&self.program.options[index].default.clone()),
                };
                return (Expr::Option(index), sort);
            }
            Some(declaration) => return self.call_declared(name, declaration, &[], span, kind),
            None if let Some(builtin) = Builtin::from_name(name) => return self.call_builtin(builtin, &[], span),
            None if let Some(ops) = classes::members(name) => {
                Some(Value::List(ops.into_iter().map(Value::Op).collect()))
            }
            None if let Some(kind) = kind => {
                Value::Word(meanings).as_enumerant(kind).map(|value| Value::enumerant(kind, value))
            }
            None if let Ok(truth) = name.parse() => Some(Value::Bool(truth)),
            None if let Some(op) = Op::from_name(name) => Some(Value::Op(op)),
            None if let Some(numeric) = Numeric::from_name(name) => Some(Value::Type(numeric)),
            None if let [only] = meanings => Some(Value::enumerant(only.kind, only.value)),
            None => (!meanings.is_empty()).then_some(Value::Word(meanings)),
        };
        value.map(|value| self.literal(value, None)).unwrap_or_else(|| {
            self.report_unknown_word(name, span, kind);
            invalid()
        })
    }

    fn report_unknown_word(&mut self, name: &str, span: Span, kind: Option<Kind>) {
        let enumerants =
            Word::all().iter().filter(|word| kind.is_none_or(|kind| word.kind == kind)).map(|word| word.name);
        let variables = self.body.scope.variables.iter().map(|&(name, _)| name).filter(|it| &it[1..] == name);
        let forgot_sigil = variables.map(|it| format!("did you mean `{it}`?")).next();
        let (what, help) = match kind {
            Some(kind) => {
                let elsewhere = Word::meanings(name).first().map(|word| format!("`{name}` belongs to {:?}", word.kind));
                (
                    format!("{kind:?} enumerant"),
                    elsewhere.or_else(|| text::did_you_mean(name, enumerants.chain(self.declared_names()))),
                )
            }
            None if name.starts_with("Op") || name.contains('.') => return self.report_unknown_callee(name, span),
            None if name.starts_with(char::is_uppercase) => ("enumerant".into(), text::did_you_mean(name, enumerants)),
            None => {
                let others = Numeric::SCALAR_NAMES.into_iter().chain(["true", "false", "version"]);
                let help = text::did_you_mean(name, self.declared_names().into_iter().chain(others));
                (
                    "option or name".into(),
                    help.or(Some(format!("a variable is `%{name}` or `${name}`; an option is declared with `option`"))),
                )
            }
        };
        self.report(Problem::new(span, format!("unknown {what} `{name}`")).help(help).help(forgot_sigil));
    }

    /// An expression to compute with, which an id is not.
    pub(super) fn known(&mut self, term: &'a Term, kind: Option<Kind>) -> Checked {
        let (expr, sort) = self.expression(term, kind);
        if let Sort::Id(_) = sort {
            let help = "`$name` binds a constant's value; to compute in the shader, write an instruction such as `OpIAdd(...)`";
            self.report(
                Problem::new(term.span, "the value of an id is not known while rewriting").help(help.to_string()),
            );
            return invalid();
        }
        (expr, sort)
    }

    fn binary(&mut self, op: BinaryOp, left: &'a Term, right: &'a Term, kind: Option<Kind>) -> Checked {
        let compares = op.is_equality() || op == BinaryOp::In;
        let (a, a_sort) = if compares { self.expression(left, None) } else { self.known(left, kind) };
        let kind = if let Sort::Enumerant(Some(kind)) = a_sort { Some(kind) } else { kind.filter(|_| !compares) };
        let (b, b_sort) =
            if compares || op == BinaryOp::As { self.expression(right, kind) } else { self.known(right, kind) };
        let sort = match op {
            BinaryOp::As => {
                let ty = self.given();
                self.expect(&b_sort, &Sort::Id(ty).into(), right.span);
                Sort::Constant(ty)
            }
            BinaryOp::In if b_sort == Sort::Text || self.gives_text(right.span) => {
                self.expect(&a_sort, &Sort::Text.into(), left.span);
                Sort::Bool
            }
            BinaryOp::In => {
                self.expect(&b_sort, &Sort::List(Box::new(Sort::Any)).into(), right.span);
                Sort::Bool
            }
            BinaryOp::And | BinaryOp::Or | BinaryOp::Range => {
                let each = if op == BinaryOp::Range { Sort::Int } else { Sort::Bool };
                self.expect(&a_sort, &each.clone().into(), left.span);
                self.expect(&b_sort, &each.clone().into(), right.span);
                if op == BinaryOp::Range { Sort::List(Box::new(each)) } else { each }
            }
            _ => {
                let sort = self.combine(op, (&a_sort, left.span), (&b_sort, right.span));
                if compares || op.is_ordering() { Sort::Bool } else { sort }
            }
        };
        match (op, &a, &b) {
            (BinaryOp::Range, &Expr::Value(Value::Int(from)), &Expr::Value(Value::Int(to))) if to - from <= 1024 => {
                (Expr::Value(Value::List((from..to).map(Value::Int).collect())), sort)
            }
            _ => (Expr::Binary(op, Box::new([a, b])), sort),
        }
    }

    /// The sort of arithmetic on two operands, which must go together.
    pub(super) fn combine(&mut self, op: BinaryOp, (a, left): (&Sort, Span), (b, right): (&Sort, Span)) -> Sort {
        let is_bitwise = matches!(op, BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor);
        let agree = match (a, b) {
            (Sort::Any, _) | (_, Sort::Any) => return Sort::Any,
            // Constants of different widths meet at the wider.
            (Sort::Constant(x), Sort::Constant(y)) => return if x == y { a.clone() } else { self.loosen(a) },
            (Sort::Id(_), Sort::Id(_)) => true,
            (Sort::Id(_), _) | (_, Sort::Id(_)) => false,
            (Sort::Constant(_), Sort::Enumerant(_)) | (Sort::Enumerant(_), Sort::Constant(_)) => true,
            (Sort::Enumerant(_) | Sort::Bool, _) if !is_bitwise && !op.is_equality() => false,
            (Sort::Text | Sort::Op | Sort::List(_), _) if !op.is_equality() => false,
            _ => self.fits(a, &b.clone().into()),
        };
        if !agree {
            let (first, second) = (format!("this is {}", self.describe(a)), format!("this is {}", self.describe(b)));
            self.report(Problem::new(right, "this operator can't take these operands").label(second).also(left, first));
            return Sort::Any;
        }
        if matches!(b, Sort::Constant(_)) || *a == Sort::Enumerant(None) { b.clone() } else { a.clone() }
    }

    /// An item of a list or an operand, which `..` may spread.
    pub(super) fn item(&mut self, term: &'a Term, kind: Option<Kind>) -> Checked {
        let Form::Spread(list) = &term.form else { return self.expression(term, kind) };
        let (expr, sort) = self.expression(list, kind);
        self.expect(&sort, &Sort::List(Box::new(Sort::Any)).into(), list.span);
        (Expr::Spread(Box::new(expr)), sort.item())
    }

    fn list(&mut self, items: &'a [Term], kind: Option<Kind>) -> Checked {
        let (exprs, sorts): (Vec<_>, Vec<_>) = items.iter().map(|item| self.item(item, kind)).unzip();
        sorts.iter().for_each(|sort| self.resolve_sort(sort));
        let sort = Sort::List(Box::new(self.common(&sorts)));
        let values: Option<_> =
            exprs.iter().map(|it| if let Expr::Value(value) = it { Some(value.clone()) } else { None }).collect();
        (values.map_or(Expr::List(exprs), |values| Expr::Value(Value::List(values))), sort)
    }

    fn table(&mut self, terms: &'a [Term]) -> Checked {
        // An entry is small however many there are.
        let counted = self.body.terms;
        let mut value = |term| {
            self.body.terms = counted;
            self.constant(term).unwrap_or_default()
        };
        let pairs = terms.chunks(2).map(|pair| Value::List(pair.iter().map(&mut value).collect()));
        (Expr::Value(Value::Table(pairs.collect())), Sort::Table)
    }

    fn block(&mut self, steps: &'a [(Option<Name>, Term)], last: Option<&'a Term>, kind: Option<Kind>) -> Checked {
        let mut checked = Vec::new();
        for (index, (name, term)) in steps.iter().enumerate() {
            if let Form::Let(pattern, value) = &term.form {
                let binding = Box::new(self.binding(pattern, value));
                let (rest, sort) = self.counted(term.span, invalid(), |it| it.block(&steps[index + 1..], last, kind));
                return (Expr::Block(checked, Box::new(Expr::If(binding, Box::new([rest, Expr::NoValue])))), sort);
            }
            let (expr, sort) = self.expression(term, None);
            let slot = name.as_ref().map(|name| {
                if self.variable(&name.text).is_some() {
                    self.error(name.span, format!("`{}` is bound already", name.text));
                }
                self.expect(&sort, &Sort::Any.into(), term.span);
                self.bind(&name.text, sort)
            });
            checked.push(match (slot, expr) {
                (None, Expr::AskFact(fact, arguments)) => {
                    self.require_building("record a fact", term.span);
                    (None, Expr::RecordFact(fact, arguments))
                }
                step => step,
            });
        }
        let (value, sort) =
            last.map_or((Expr::Value(Value::Absent), Sort::Nothing), |term| self.expression(term, kind));
        (if checked.is_empty() { value } else { Expr::Block(checked, Box::new(value)) }, sort)
    }
}
