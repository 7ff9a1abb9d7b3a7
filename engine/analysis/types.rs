//! Which types can be held in values like any other, and which a block's phis hold.

use smallvec::SmallVec;

use super::db::{Analysis, Db};
use crate::spirv::features::Missing;
use crate::spirv::log::Part;
use crate::spirv::{Label, Op, TypeId};

/// How many of the types within one are looked at.
const MAX_TYPES: usize = 1024;

/// The types of a block's phis, each once.
pub struct PhiTypes(pub Vec<TypeId>);

impl Analysis for PhiTypes {
    type Scope = Label;

    fn depends_on(block: Label) -> Part {
        Part::Block(block.id())
    }

    fn compute(db: &Db, block: Label) -> PhiTypes {
        let mut types = Vec::from_iter(db.module.phis(block).filter_map(|phi| db.module.result_type(phi)));
        types.sort_unstable();
        types.dedup();
        PhiTypes(types)
    }
}

/// Whether a phi may have this type.
pub fn is_joinable(db: &Db, ty: TypeId) -> bool {
    is_first_class(db, ty) || db.module.storage_class(ty).is_some_and(|class| db.features.may_choose_pointer(class))
}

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
