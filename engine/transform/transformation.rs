//! What every transformation that a rule can ask for has in common.

use super::editor::{Editor, Refusal};
use crate::analysis::Db;
use crate::spirv::Inst;

/// An edit at one instruction. A value of the type is the proof that it is legal there, with all that it needs to know.
pub trait Transformation: Sized {
    const PHASE: Phase;

    fn check(db: &Db, at: Inst) -> Result<Self, Reason>;
    fn apply(self, editor: &mut Editor);

    /// Applies it wherever it is still legal: each edit may have changed that for the next.
    fn apply_all(editor: &mut Editor, places: Vec<Inst>) -> Result<(), Refusal> {
        for at in places {
            if editor.db.module.is_present(at)
                && let Ok(ready) = Self::check(&editor.db, at)
            {
                ready.apply(editor);
            }
        }
        Ok(())
    }
}

/// When a transformation runs. All but the first wait until every match of the rule is in, since those matches name
/// instructions that they would remove.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    AtOnce,
    /// It brings code into a function.
    Expanding,
    /// It changes the code of a function, including any that has just come.
    Rewriting,
    /// It removes what the others may have left unused.
    Removing,
}

/// Why a transformation is not legal, as the user reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reason(pub &'static str);

impl Reason {
    pub const IMMOVABLE: Reason = Reason("that code can't be cut, moved or copied");

    pub fn unless(self, is_legal: bool) -> Result<(), Reason> {
        if is_legal { Ok(()) } else { Err(self) }
    }
}

/// A [`Transformation`] as a value, for plans to hold.
#[derive(Clone, Copy)]
pub struct Transform {
    pub identity: std::any::TypeId,
    pub phase: Phase,
    pub check: fn(&Db, Inst) -> Result<(), Reason>,
    pub apply_all: fn(&mut Editor, Vec<Inst>) -> Result<(), Refusal>,
}

impl Transform {
    pub fn of<T: Transformation + 'static>() -> &'static Transform {
        const {
            &Transform {
                identity: std::any::TypeId::of::<T>(),
                phase: T::PHASE,
                check: |db, at| T::check(db, at).map(drop),
                apply_all: T::apply_all,
            }
        }
    }
}

impl PartialEq for Transform {
    fn eq(&self, other: &Transform) -> bool {
        self.identity == other.identity
    }
}
