//! Declaring records, and emitting them.

use super::checker::Checker;
use super::declared::Declaration;
use super::expressions::Checked;
use super::sorts::Sort;
use crate::language::options::OptionType;
use crate::language::records::{Field, RecordDeclaration, RecordType};
use crate::language::syntax::{Form, Item, Term};
use crate::language::tree::{Condition, Expr};
use crate::language::{Problem, Span, Value};

impl<'a> Checker<'a> {
    pub(super) fn declare_record(&mut self, item: &'a Item, terms: &[Term]) -> Declaration<'a> {
        let span = item.name.span;
        // That of a precompiled file is there already.
        if let Some(index) = self.program.records.iter().position(|it| it.span == span) {
            return Declaration::Record(index);
        }
        let mut fields: Vec<Field> = Vec::new();
        for term in terms {
            match field(term) {
                Some(field) if fields.iter().all(|it| it.name != field.name) => fields.push(field),
                Some(field) => self.error(term.span, format!("duplicate name `{}`", field.name)),
                None => {
                    let help = "the types are `bool`, `int`, `float`, `string`, `list`, `table` and `any`".to_string();
                    self.report(Problem::new(term.span, "a field is written `name: TYPE`").help(help));
                }
            }
        }
        if fields.len() < terms.len() {
            return Declaration::Broken;
        }
        let ty = RecordType { name: item.name.text.as_str().into(), fields: fields.into() };
        self.program.records.push(RecordDeclaration { ty, doc: item.doc.clone(), span });
        Declaration::Record(self.program.records.len() - 1)
    }

    pub(super) fn emit(&mut self, index: usize, arguments: &'a [Term], span: Span) -> Checked {
        self.require_editing("emit a record", span);
        let ty = self.program.records[index].ty.clone();
        let value = |(field, term): (&Field, &'a Term)| {
            let wanted = match field.ty {
                Some(OptionType::Bool) => Sort::Bool,
                Some(OptionType::Int) => Sort::Int,
                Some(OptionType::Float) => Sort::Float,
                Some(OptionType::List | OptionType::Table) => Sort::List(Box::new(Sort::Any)),
                Some(OptionType::Text) | None => Sort::Any,
            };
            let (expr, sort) = self.expression(term, None);

            if sort != Sort::Nothing {
                self.expect(&sort, &wanted.into(), term.span);
            }
            // A field with no value is left empty.
            let slot = self.fresh_slot();
            Expr::If(Box::new(Condition::Let(slot, expr)), Box::new([Expr::Slot(slot), Expr::Value(Value::Absent)]))
        };
        let values = ty.fields.iter().zip(arguments).map(value).collect();
        (Expr::Emit(ty, values), Sort::Nothing)
    }
}

fn field(term: &Term) -> Option<Field> {
    let Form::Typed(name, ty) = &term.form else { return None };
    let ty = match ty.word()? {
        "any" => None,
        word => Some(OptionType::ALL.into_iter().find(|it| it.name() == word)?),
    };
    Some(Field { name: name.word()?.into(), ty })
}
