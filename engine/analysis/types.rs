//! Which types can be held in values like any other.

use smallvec::SmallVec;

use super::db::Db;
use crate::spirv::features::Missing;
use crate::spirv::{Op, TypeId};

/// How many of the types within one are looked at.
const MAX_TYPES: usize = 1024;

/// Whether values of a type can be built, taken apart and joined by phis.
pub fn is_first_class(db: &Db, ty: TypeId) -> bool {
    let (module, mut pending, mut missing) = (&db.module, SmallVec::<[TypeId; 8]>::from_slice(&[ty]), Missing::new());
    for _ in 0..MAX_TYPES {
        let Some(ty) = pending.pop() else { return missing.is_empty() };
        match (module.numeric(ty), module.definition_of(ty)) {
            (Some(numeric), _) if db.features.require_arithmetic(numeric, &mut missing).is_ok() => {}
            (_, Some((Op::TypeStruct, members))) if !module.is_continued(ty) => {
                pending.extend(members.iter().copied().map(TypeId))
            }
            (_, Some((Op::TypeMatrix | Op::TypeArray, &[part, _]))) => pending.push(TypeId(part)),
            _ => return false,
        }
    }
    false
}
