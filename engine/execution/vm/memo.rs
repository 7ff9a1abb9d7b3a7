//! Memoising the calls of recursive `def`s.
//!
//! A result is kept with what it read, and a later call that takes it counts as having read that too. A call that
//! meets itself again, as on a cyclic type, is false there.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::analysis::Db;
use crate::language::{DefId, Value};
use crate::spirv::log::{Part, ReadSet, Recording};

/// With more, a result is taken to have read everything.
const MAX_READS: usize = 16;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    function: DefId,
    arguments: SmallVec<[u64; 4]>,
}

enum CallState {
    InProgress,
    Done { value: Value, reads: SmallVec<[Part; 2]> },
}

#[derive(Default)]
pub struct Memo {
    entries: FxHashMap<Key, CallState>,
    /// That of the module for which the entries hold.
    revision: u64,
    /// A call in progress has been taken to be false, so what is computed from that may not be the true answer.
    has_assumed: bool,
}

/// A call whose result is not known yet.
pub struct Pending {
    key: Key,
    recording: Option<Recording>,
}

pub enum Lookup {
    Known(Value),
    Unknown(Option<Pending>),
}

impl Memo {
    /// Whether it had to forget.
    #[inline]
    pub fn refresh(&mut self, db: &Db) -> bool {
        let is_stale = std::mem::replace(&mut self.revision, db.revision()) != db.revision() || !db.is_incremental;
        if is_stale {
            self.entries.clear();
        }
        is_stale
    }

    pub fn look_up(&mut self, reads: &ReadSet, function: DefId, arguments: &[Value]) -> Lookup {
        let Some(arguments) = arguments.iter().map(identity).collect() else { return Lookup::Unknown(None) };
        let key = Key { function, arguments };
        match self.entries.get(&key) {
            Some(CallState::Done { value, reads: parts }) => {
                parts.iter().for_each(|&part| reads.add(part));
                Lookup::Known(value.clone())
            }
            Some(CallState::InProgress) => {
                self.has_assumed = true;
                Lookup::Known(Value::Bool(false))
            }
            None => {
                self.entries.insert(key.clone(), CallState::InProgress);
                Lookup::Unknown(Some(Pending { key, recording: reads.is_recording().then(|| reads.start()) }))
            }
        }
    }

    /// Ends a call. `value` is `None` if it must not be kept.
    pub fn finish(&mut self, reads: &ReadSet, pending: Option<Pending>, value: Option<&Value>, is_outermost: bool) {
        self.has_assumed &= !is_outermost;
        let Some(Pending { key, recording }) = pending else { return };
        let summarise = |parts: &[Part]| (parts.len() <= MAX_READS).then(|| SmallVec::from_slice(parts));
        let reads = recording.and_then(|it| reads.finish(it, summarise)).unwrap_or_else(|| smallvec![Part::Anything]);
        match value.filter(|_| !self.has_assumed) {
            Some(value) => self.entries.insert(key, CallState::Done { value: value.clone(), reads }),
            None => self.entries.remove(&key),
        };
    }
}

/// A number that tells an argument from every other, for those that have one.
fn identity(value: &Value) -> Option<u64> {
    let (tag, payload): (u64, u64) = match *value {
        Value::Id(id) => (0, id.word().into()),
        Value::Bool(truth) => (1, truth.into()),
        Value::Int(int) => (2, u32::try_from(int).ok()?.into()),
        Value::Op(op) => (3, op as u64),
        Value::Enumerant(kind, number, None) => (4, (kind as u64) << 32 | u64::from(number)),
        Value::Word(meanings) => (5, (meanings[0].kind as u64) << 32 | u64::from(meanings[0].value)),
        Value::Type(ty) => (6, u32::from_le_bytes([ty.class as u8, ty.signed.into(), ty.width, ty.lanes]).into()),
        _ => return None,
    };
    Some(tag << 56 | payload)
}
