//! What the grammar and the opcode rows say of one instruction: its words, its requirements and its section.

use super::grammar::{Requirements, Word};
use super::traits::{Effect, Section, Traits};
use super::{Inst, Kind, Module, Op, operands};

/// An opcode, an enumerant or one bit of a mask.
#[derive(Clone, Copy)]
pub enum Term {
    Opcode(Op),
    Enumerant(Kind, u32),
}

/// A word that the grammar gives no meaning.
pub enum Stray {
    Opcode(u32),
    Enumerant(Kind, u32),
    /// It follows the last operand.
    Surplus(u32),
}

impl Module {
    /// Visits the terms of an instruction, each with what a module must declare to use it.
    #[inline]
    pub fn each_term(&self, inst: Inst, mut visit: impl FnMut(Term, &'static Requirements)) {
        let (op, words) = (self.op(inst), self.operands(inst));
        visit(Term::Opcode(op), &op.info().requirements);
        if op.plain_ids(words.len()).is_some() || op.section() == Some(Section::Names) {
            return;
        }
        for span in self.spans(inst) {
            let Some(kind) = span.kind.filter(|kind| kind.is_enumerated()) else { continue };
            for part in kind.parts(words[span.words.start]).flatten() {
                visit(Term::Enumerant(kind, part.value), &part.requirements);
            }
        }
    }

    #[inline]
    pub fn stray_word(&self, inst: Inst) -> Option<Stray> {
        let (op, words) = (self.op(inst), self.operands(inst));
        match op {
            Op::Unknown => return Some(Stray::Opcode(self.words(inst)[0] & 0xffff)),
            _ if words.len() <= op.leading_ids() || self.is_plain_name(inst) => return None,
            _ => {}
        }
        self.spans(inst).find_map(|span| match (span.kind, words[span.words.start]) {
            (None, word) => Some(Stray::Surplus(word)),
            (Some(Kind::LiteralSpecConstantOpInteger), word) => {
                (Op::from_opcode(word) == Op::Unknown).then_some(Stray::Opcode(word))
            }
            (Some(kind), word) => (kind.is_enumerated() && kind.parts(word).any(|part| part.is_none()))
                .then_some(Stray::Enumerant(kind, word)),
        })
    }

    /// The section that an instruction belongs in, if it stands elsewhere. Of a run that comes too late, only the first.
    #[inline]
    pub fn proper_section(&self, inst: Inst) -> Option<Section> {
        if !self.is_global(inst) {
            return self.op(inst).section();
        }
        let own = match self.home(inst)? {
            // The bodies of graphs stand outside all functions.
            Section::Functions if self.op(inst) != Op::Function => {
                return self.with_op(Op::GraphARM).next().is_none().then_some(Section::Functions);
            }
            _ if self.may_follow_functions(inst) => return None,
            own => own,
        };
        let is_placed = |&it: &Inst| self.op(it) == Op::FunctionEnd || self.home(it) < Some(Section::Functions);
        (self.before(inst).find(is_placed).and_then(|it| self.home(it)) > Some(own)).then_some(own)
    }

    /// The first section that may hold it.
    fn home(&self, inst: Inst) -> Option<Section> {
        let op = self.op(inst);
        let is_code = op.effect() != Effect::Describes
            || op.has(Traits::MERGE | Traits::TERMINATOR)
            || matches!(op, Op::Nop | Op::Phi | Op::Function | Op::FunctionEnd);
        match op.section() {
            _ if op == Op::Unknown => None,
            Some(section) => Some(section),
            None if op.has(Traits::VARIABLE | Traits::UNDEFINED) || self.may_follow_functions(inst) => {
                Some(Section::Globals)
            }
            None => Some(if is_code { Section::Functions } else { Section::Globals }),
        }
    }

    fn may_follow_functions(&self, inst: Inst) -> bool {
        let op = self.op(inst);
        let is_extended = op.set().is_some() || matches!(op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR);
        let is_non_semantic = || self.words(inst).get(3).is_some_and(|&set| self.is_non_semantic(super::Id(set)));
        matches!(op, Op::Line | Op::NoLine) || is_extended && is_non_semantic()
    }

    /// Whether an imported set is one whose instructions have no effect.
    pub fn is_non_semantic(&self, set: super::Id) -> bool {
        self.definition_of(set).is_some_and(|(_, name)| operands::string(name).starts_with("NonSemantic."))
    }
}

/// Whether the grammar lists an extension for anything.
pub fn is_known_extension(name: &str) -> bool {
    let of_enumerants = Word::all().iter().filter_map(|it| Some(&it.kind.enumerant(it.value)?.requirements));
    let mut all = of_enumerants.chain(Op::EACH.iter().map(|op| &op.info().requirements));
    all.any(|requirements| requirements.extensions.contains(&name))
}
