//! Whether a term has the sort and the type that its place asks for.

use super::checker::Checker;
use super::sorts::{Sort, Want};
use crate::language::{Problem, Span, Value};
use crate::semantics::signature::Classes;
use crate::semantics::typing::{Type, Unknown};
use crate::spirv::{Kind, Op};

/// The twin of an arithmetic opcode for the other class of numbers: `OpFAdd` for `OpIAdd`.
pub fn twin(op: Op) -> Option<Op> {
    let name = op.info().name;
    let (prefix, rest) = name.split_at(name.find('.').map_or("Op".len(), |dot| dot + 1));
    let stem = ["FOrd", "FUnord", "F", "I", "S", "U"].iter().find_map(|letter| rest.strip_prefix(letter))?;
    let letters = if rest.starts_with('F') { ["I", "S"] } else { ["F", "FOrd"] };
    letters.iter().find_map(|letter| Op::from_name(&format!("{prefix}{letter}{stem}")))
}

impl Checker<'_> {
    /// A type that the match will settle.
    pub(super) fn given(&mut self) -> Unknown {
        let unknown = self.body.solver.unknown();
        self.body.solver.mark_given(unknown);
        unknown
    }

    /// The same sort, with nothing known of its type.
    pub(super) fn loosen(&mut self, sort: &Sort) -> Sort {
        match sort {
            Sort::Id(_) => Sort::Id(self.given()),
            Sort::Constant(_) => Sort::Constant(self.given()),
            other => other.clone(),
        }
    }

    pub(super) fn sort_of(&mut self, value: &Value) -> Sort {
        match value {
            Value::Bool(_) => Sort::Bool,
            Value::Int(_) => Sort::Int,
            Value::Float(_) => Sort::Float,
            Value::Text(_) => Sort::Text,
            Value::Word(_) => Sort::Enumerant(None),
            Value::Enumerant(kind, ..) => Sort::Enumerant(Some(*kind)),
            Value::Op(_) => Sort::Op,
            Value::Table(_) => Sort::Table,
            Value::Type(numeric) => Sort::Id(self.body.solver.known(Type::Numeric(*numeric))),
            Value::List(items) => {
                let sorts: Vec<_> = items.iter().map(|item| self.sort_of(item)).collect();
                Sort::List(Box::new(self.common(&sorts)))
            }
            _ => Sort::Any,
        }
    }

    /// What can be said of a value that has one of these sorts.
    pub(super) fn common(&mut self, sorts: &[Sort]) -> Sort {
        match sorts.first() {
            Some(first) if sorts.iter().all(|sort| sort == first) => first.clone(),
            Some(_) if sorts.iter().all(|sort| matches!(sort, Sort::Id(_))) => Sort::Id(self.given()),
            _ => Sort::Any,
        }
    }

    pub(super) fn describe(&self, sort: &Sort) -> String {
        match sort {
            Sort::Id(ty)
                if self.body.solver.classes(*ty) == Classes::all() && self.body.solver.admits(ty.lanes(), 1) =>
            {
                "an id".into()
            }
            Sort::Id(ty) | Sort::Constant(ty) => self.body.solver.describe(*ty),
            Sort::Int => "an integer".into(),
            Sort::Float => "a float".into(),
            Sort::Bool => "a boolean".into(),
            Sort::Text => "a string".into(),
            Sort::Enumerant(Some(kind)) => format!("an enumerant of {kind:?}"),
            Sort::Enumerant(None) => "an enumerant".into(),
            Sort::Op => "an opcode".into(),
            Sort::List(_) => "a list".into(),
            Sort::Table => "a table".into(),
            Sort::Statement(op) => format!("an {op}, which has no result"),
            Sort::Nothing => "a block with no value".into(),
            Sort::Any => "anything".into(),
        }
    }

    /// Whether a term of sort `found` can stand where `want` is asked for. Narrows both types if so.
    pub(super) fn fits(&mut self, found: &Sort, want: &Want) -> bool {
        let solver = &mut self.body.solver;
        let mut of_class = |ty: Unknown, class| solver.require_class(ty, class).is_ok();
        match (found, &want.sort) {
            (Sort::Statement(_) | Sort::Nothing, _) => false,
            (Sort::Any, &Sort::Id(ty)) => {
                solver.mark_given(ty);
                true
            }
            (Sort::Any, _) | (_, Sort::Any) => true,
            (Sort::Int, &(Sort::Id(ty) | Sort::Constant(ty))) | (&Sort::Constant(ty), Sort::Int) => {
                of_class(ty, Classes::INT)
            }
            (Sort::Float, &(Sort::Id(ty) | Sort::Constant(ty))) | (&Sort::Constant(ty), Sort::Float) => {
                of_class(ty, Classes::FLOAT)
            }
            (Sort::Bool, &(Sort::Id(ty) | Sort::Constant(ty))) | (&Sort::Constant(ty), Sort::Bool) => {
                of_class(ty, Classes::BOOL)
            }
            (Sort::Enumerant(own), &(Sort::Id(ty) | Sort::Constant(ty))) => {
                // Scopes and memory semantics are constants, which a precondition may ask about too.
                let is_asked = want.by.is_none() && matches!(own, None | Some(Kind::Scope | Kind::MemorySemantics));
                (is_asked || want.kind.is_some_and(|kind| kind.spelled_as() != kind)) && of_class(ty, Classes::INT)
            }
            (&Sort::Id(found), &Sort::Id(ty)) => solver.unify(found, ty).is_ok(),
            // A scalar constant serves any number of lanes.
            (&Sort::Constant(found), &(Sort::Id(ty) | Sort::Constant(ty))) => solver.same_element(found, ty).is_ok(),
            (Sort::Enumerant(found), Sort::Enumerant(wanted)) => found.zip(*wanted).is_none_or(|(a, b)| a == b),
            (Sort::List(_) | Sort::Table, Sort::List(_)) => true,
            (found, wanted) => found == wanted,
        }
    }

    /// Reports a term that doesn't fit its place.
    pub(super) fn expect(&mut self, found: &Sort, want: &Want, span: Span) {
        if self.fits(found, want) {
            if *found == Sort::Any {
                self.doubt(span, &want.sort, &self.describe(&want.sort));
            }
            return;
        }
        let (is, wanted) = (self.describe(found), self.describe(&want.sort));
        let problem = match (want.by, found, &want.sort) {
            (Some(op), Sort::Id(_), Sort::Int | Sort::Float | Sort::Text | Sort::Enumerant(_)) => {
                Problem::new(span, format!("{op} takes a literal here, not an id"))
                    .label(format!("expected {wanted}"))
                    .help("`$name` binds a literal, and `%name` an id".to_string())
            }
            (Some(op), ..) => {
                let mixes_classes = is.contains("float") != wanted.contains("float");
                let twin = twin(op).filter(|_| mixes_classes).map(|twin| format!("did you mean `{twin}`?"));
                let decimal = (*found == Sort::Int && mixes_classes)
                    .then(|| "a float is written with a point, as in `2.0`".into());
                Problem::new(span, format!("{op} needs {wanted} here"))
                    .label(format!("this is {is}"))
                    .help(twin)
                    .help(decimal)
            }
            _ => Problem::new(span, format!("expected {wanted}")).label(format!("this is {is}")),
        };
        self.report(problem);
    }
}
