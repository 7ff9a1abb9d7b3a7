//! Compiled rules, with the options, functions and tests that go with them.

use std::collections::BTreeSet;
use std::ops::Index;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::builtins::Builtin;
use super::code::{Code, Register};
use super::lazy::{Lazy, Links, Relocate};
use super::options::OptionDeclaration;
use super::outline::Outlines;
use super::records::RecordDeclaration;
use super::tree::Slot;
use super::{DefId, Duty, FactId, HelperId, OptionId, Problem, RuleId, RuleKind, Severity, Source, Span, Stage, Value};
use crate::semantics::FastMath;
use crate::semantics::signature::Classes;
use crate::spirv::{Environment, FunctionId, Numeric, Op};
use crate::text;

#[derive(Default)]
pub struct Program {
    pub sources: Vec<Source>,
    pub rules: Vec<Rule>,
    pub options: Vec<OptionDeclaration>,
    pub helpers: Vec<Helper>,
    /// The `def`s that recurse.
    pub functions: Vec<Function>,
    pub facts: Vec<String>,
    pub records: Vec<RecordDeclaration>,
    pub tests: Vec<Test>,
    pub warnings: Vec<Problem>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static, 'static: 'de"))]
pub struct Rule {
    pub name: String,
    pub kind: RuleKind,
    pub stage: Option<Stage>,
    pub duty: Option<Duty>,
    /// It is a `simplify` rule, run backwards.
    pub is_reversed: bool,
    pub doc: String,
    /// Of its name.
    pub span: Span,
    pub needs: FastMath,
    /// One for each combination of its leading `for`s.
    pub variants: Vec<Variant>,
}

/// It holds only what choosing rules needs. The rest is decoded when an instruction may match.
#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static, 'static: 'de"))]
pub struct Variant {
    /// The opcodes of the instructions that it can match; `None` for any.
    pub roots: Option<SmallVec<[Op; 8]>>,
    /// The options that are preconditions by themselves. Its code doesn't test them.
    pub switches: SmallVec<[Switch; 1]>,
    /// A builtin among its preconditions that can list the only instructions at which it can match.
    pub lister: Option<Builtin>,
    pub outlines: Lazy<Outlines>,
    pub body: Lazy<Body>,
    /// That of a `check`, which few runs need. It takes the variables from the registers of the body.
    pub message: Option<Lazy<Code>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Switch {
    pub option: OptionId,
    pub wanted: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Body {
    pub code: Code,
    /// For a `check`.
    pub severity: Option<Severity>,
    pub pattern_span: Span,
    pub action_span: Span,
    /// The variables that are in sight after the conditions.
    pub names: Vec<(Box<str>, Register)>,
    /// Any match binds the same as every other, operands being in the written order.
    pub matches_one_way: bool,
    /// Its whole pattern is a `$name`.
    pub matches_constants: bool,
    /// It has no precondition either.
    pub matches_all_constants: bool,
}

impl Variant {
    /// False if an option keeps it from matching anything.
    pub fn is_enabled(&self, options: &[Value]) -> bool {
        self.switches
            .iter()
            .all(|switch| !matches!(options[switch.option.0], Value::Bool(value) if value != switch.wanted))
    }

    pub fn may_match(&self, op: Op) -> bool {
        self.roots.as_ref().is_none_or(|roots| roots.iter().any(|&root| op.is_a(root)))
    }
}

impl Relocate for Outlines {
    fn relocate(&mut self, _: &Links) {}
}

impl Relocate for Body {
    fn relocate(&mut self, links: &Links) {
        self.code.relocate(links);
        [&mut self.pattern_span, &mut self.action_span]
            .into_iter()
            .for_each(|span| span.file = links.sources[span.file]);
    }
}

/// A `fn`. Its parameters are in the first registers.
#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static, 'static: 'de"))]
pub struct Helper {
    pub name: String,
    /// Of its declaration.
    pub span: Span,
    pub parameters: Vec<Parameter>,
    pub result_constraint: TypeConstraint,
    pub code: Lazy<Code>,
    /// Where its code expects the types of the arguments.
    pub types: Register,
    /// A function of a used module that is its body.
    #[serde(skip)]
    pub linked: Option<Linked>,
}

#[derive(Clone, Copy)]
pub struct Linked {
    pub source: usize,
    pub function: FunctionId,
}

#[derive(Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,

    pub constraint: TypeConstraint,
}

/// What a call can tell of a parameter's or a result's type without running the `fn`'s patterns.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum TypeConstraint {
    /// A type variable, by its slot, with the classes that the body allows.
    Variable(Slot, Classes),
    Fixed(Numeric),
    Free,
}

/// A recursive `def`. Its parameters are in the first registers.
#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static, 'static: 'de"))]
pub struct Function {
    pub name: String,
    /// Of its declaration.
    pub span: Span,
    /// It may make instructions.
    pub builds: bool,
    pub code: Lazy<Code>,
}

pub struct Test {
    pub name: String,
    pub span: Span,
    pub expected_span: Span,
    /// The same with any quotes, or the word of a report.
    pub expected_whole: Span,
    /// Values for options, by their indices.
    pub settings: Vec<(OptionId, Value)>,
    pub environment: Option<Environment>,
    pub subject: Subject,
    pub expected: Expected,
}

pub enum Subject {
    Term(Example),
    /// The place of its assembly.
    Module(Span),
}

pub enum Expected {
    Term(Example),
    Module(Span),
    /// One or more findings, each with this text in its rule's name or its message.
    Report(Severity, String),
    /// The code of a list of the records, as `name(...)` makes them.
    Records(Code),
    Unchanged,
    /// Of every variant that the `mutate` rules make.
    SameResults,
}

/// A term, as a `fn` and the types of its parameters.
pub struct Example {
    pub helper: HelperId,
    pub types: Vec<Code>,
}

impl Program {
    /// Files that declare facts of one name share that fact.
    pub fn declare_fact(&mut self, name: &str) -> FactId {
        FactId(self.facts.iter().position(|fact| fact == name).unwrap_or_else(|| {
            self.facts.push(name.into());
            self.facts.len() - 1
        }))
    }

    /// Some sources, and all that they use.
    pub fn with_used(&self, sources: impl Iterator<Item = usize>) -> BTreeSet<usize> {
        let (mut all, mut pending) = (BTreeSet::new(), Vec::from_iter(sources));
        while let Some(index) = pending.pop() {
            if all.insert(index) {
                pending.extend(&self.sources[index].uses);
            }
        }
        all
    }

    /// Whether `file` is `from`, or is used by it.
    pub fn is_in_sight(&self, from: usize, file: usize) -> bool {
        from == file || self.sources[from].uses.contains(&file)
    }

    pub fn rule_ids(&self) -> impl Iterator<Item = RuleId> + use<> {
        (0..self.rules.len()).map(RuleId)
    }

    pub fn rule_named(&self, name: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.name == name)
    }

    /// Says which name, if any, no rule has.
    pub fn check_names(&self, only: &[String]) -> Result<(), String> {
        let names = || self.rules.iter().map(|rule| rule.name.as_str());
        if let Some(unknown) = only.iter().find(|name| !names().any(|known| known == *name)) {
            let help = text::did_you_mean(unknown, names()).unwrap_or("`rewrite list` shows them".into());
            return Err(format!("no rule is named `{unknown}`; {help}"));
        }
        Ok(())
    }
}

/// Lets only the right kind of index into each table.
macro_rules! tables {
    ($($index:ty => $item:ty),*) => {$(
        impl Index<$index> for Vec<$item> {
            type Output = $item;

            #[inline]
            fn index(&self, index: $index) -> &$item {
                &self[index.0]
            }
        }
    )*};
}

tables!(RuleId => Rule, HelperId => Helper, DefId => Function, FactId => String);
tables!(OptionId => OptionDeclaration, OptionId => Value);
