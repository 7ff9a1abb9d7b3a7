//! Readable names for ids, for people to read in reports.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ids::AnyId;
use super::{Id, Kind, Module, Op, operands};

/// Longer names, such as those of deeply nested types, give way to numbers.
const LONGEST: usize = 60;

#[derive(Default)]
pub struct Names(FxHashMap<Id, String>);

impl Names {
    pub fn numeric() -> Names {
        Names::default()
    }

    /// Names from `OpName`, and made-up ones for types and constants.
    pub fn friendly(module: &Module) -> Names {
        Names::friendly_after(module, &Names::numeric())
    }

    /// The same, where ids keep the names that they had in an earlier state of the module.
    pub fn friendly_after(module: &Module, earlier: &Names) -> Names {
        let mut names = Names(earlier.0.clone());
        let mut taken: FxHashSet<String> = earlier.0.values().map(|name| name[1..].into()).collect();
        for id in module.instructions().filter_map(|inst| module.result(inst)).filter(|id| !earlier.0.contains_key(id))
        {
            let Some(name) = module.name(id).or_else(|| names.make_up(module, id)) else { continue };
            let legible = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
            let mut name: String = name.split('(').next().unwrap_or_default().chars().map(legible).collect();
            if name.len() <= LONGEST && name.starts_with(|c: char| !c.is_ascii_digit()) {
                while taken.contains(&name) {
                    name += &format!("_{id}");
                }
                taken.insert(name.clone());
                names.set(id, format!("%{name}"));
            }
        }
        names
    }

    pub fn set(&mut self, id: Id, name: String) {
        self.0.insert(id, name);
    }

    /// With its `%`.
    pub fn of(&self, id: Id) -> String {
        self.0.get(&id).cloned().unwrap_or_else(|| format!("%{id}"))
    }

    fn make_up(&self, module: &Module, id: Id) -> Option<String> {
        if let Some(numeric) = module.numeric(id.as_type()) {
            return Some(numeric.to_string());
        }
        if let Some(constant) = module.constant(id).filter(|constant| constant.ty.lanes == 1) {
            return Some(format!("{}_{}", constant.ty, constant.to_string().replace('-', "n")));
        }
        let part = |word: u32| self.of(Id(word)).split_off(1);
        Some(match module.definition_of(id)? {
            (Op::TypeVoid, _) => "void".into(),
            (Op::TypeMatrix, &[column, count]) => format!("mat{count}{}", part(column)),
            (Op::TypeArray | Op::TypeRuntimeArray, &[element, ..]) => format!("array_{}", part(element)),
            (Op::TypePointer, &[class, pointee]) => {
                format!("ptr_{}_{}", Kind::StorageClass.spell(class)?, part(pointee))
            }
            _ => return None,
        })
    }
}

impl Module {
    pub fn name(&self, id: impl AnyId) -> Option<String> {
        let annotation = self.annotations(id).find(|&annotation| self.op(annotation) == Op::Name)?;
        Some(operands::string(&self.operands(annotation)[1..])).filter(|name| !name.is_empty())
    }
}
