//! What a stage shares with its neighbours and with the device, so that a change of types can be held to it.

use enumerants::{Decoration, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Editor;
use crate::spirv::{Class, Id, Inst, Module, Op, TypeId};

pub struct Interface {
    variables: Vec<(Inst, Footprint)>,
    /// Each `BuiltIn` decoration, with the type of what it is on.
    built_ins: Vec<(Inst, Option<TypeId>)>,
}

#[derive(Clone, Copy, Default)]
struct Footprint {
    locations: u64,
    /// It has something that can't be interpolated, or that can't be passed at all.
    is_flat: bool,
    has_bool: bool,
}

impl Interface {
    pub fn of(module: &Module) -> Interface {
        let mut footprints = FxHashMap::<TypeId, Footprint>::default();
        for ty in module.types() {
            let of_parts = || {
                let parts = module.definition(ty).into_iter().flat_map(|inst| module.used_by(inst));
                let sum =
                    parts.filter_map(|part| footprints.get(&part.as_type())).fold(Footprint::default(), |a, b| {
                        Footprint {
                            locations: a.locations.saturating_add(b.locations),
                            is_flat: a.is_flat || b.is_flat,
                            has_bool: a.has_bool || b.has_bool,
                        }
                    });
                let count = module.part_count(ty).filter(|_| module.op_of(ty) != Op::TypeStruct).unwrap_or(1);
                Footprint { locations: sum.locations.saturating_mul(count), ..sum }
            };
            let footprint = module.numeric(ty).map_or_else(of_parts, |it| Footprint {
                locations: (u64::from(it.width) * u64::from(it.lanes)).div_ceil(128),
                is_flat: it.class != Class::Float || it.width == 64,
                has_bool: it.class == Class::Bool,
            });
            footprints.insert(ty, footprint);
        }
        let crosses = |&inst: &Inst| {
            [StorageClass::Input as u32, StorageClass::Output as u32].contains(&module.operands(inst)[0])
        };
        let footprint = |inst| Some((inst, *footprints.get(&module.result_type(inst)?)?));
        let built_in = |inst| match (module.op(inst), module.operands(inst)) {
            (Op::Decorate, &[target, name, _]) if name == Decoration::BuiltIn as u32 => {
                let ty = module.type_of(Id(target));
                Some((inst, module.pointee(ty).or(ty)))
            }
            (Op::MemberDecorate, &[target, member, name, _]) if name == Decoration::BuiltIn as u32 => {
                Some((inst, module.part_type(TypeId(target), Some(member))))
            }
            _ => None,
        };
        Interface {
            variables: module
                .instructions_with(Some(&[Op::Variable]))
                .into_iter()
                .filter(crosses)
                .filter_map(footprint)
                .collect(),
            built_ins: module
                .instructions_with(Some(&[Op::Decorate, Op::MemberDecorate]))
                .into_iter()
                .filter_map(built_in)
                .collect(),
        }
    }

    /// A built-in has one type, and a variable that grows may run into the next or need other decorations.
    pub fn suspect_changes(self, editor: &mut Editor, changed: &FxHashSet<TypeId>) {
        let Interface { variables, built_ins } = Interface::of(&editor.db.module);
        let (footprints, types) = (FxHashMap::from_iter(self.variables), FxHashMap::from_iter(self.built_ins));
        for (inst, new) in variables {
            let has_grown = |old: &Footprint| {
                new.locations > old.locations || new.is_flat & !old.is_flat || new.has_bool & !old.has_bool
            };
            footprints.get(&inst).into_iter().filter(|old| has_grown(old)).for_each(|_| editor.suspect(inst, true));
        }
        for (inst, new) in built_ins {
            if types.get(&inst).is_some_and(|&old| old != new || old.is_some_and(|ty| changed.contains(&ty))) {
                editor.suspect(inst, true);
            }
        }
    }
}
