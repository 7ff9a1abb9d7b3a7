//! What a shader asks of its device and its layout, as `needs.rules` finds it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::sync::LazyLock;

use ash::vk::ShaderStageFlags as Stage;
use engine::{Error, RuleSet};

static CHECKS: LazyLock<RuleSet> = LazyLock::new(|| {
    RuleSet::builder().text("needs.rules", include_str!("needs.rules")).build().expect("a test compiles them")
});

/// The stage of each execution model.
pub const STAGES: [(&str, Stage); 16] = [
    ("Vertex", Stage::VERTEX),
    ("TessellationControl", Stage::TESSELLATION_CONTROL),
    ("TessellationEvaluation", Stage::TESSELLATION_EVALUATION),
    ("Geometry", Stage::GEOMETRY),
    ("Fragment", Stage::FRAGMENT),
    ("GLCompute", Stage::COMPUTE),
    ("TaskNV", Stage::TASK_NV),
    ("MeshNV", Stage::MESH_NV),
    ("TaskEXT", Stage::TASK_EXT),
    ("MeshEXT", Stage::MESH_EXT),
    ("RayGenerationKHR", Stage::RAYGEN_KHR),
    ("IntersectionKHR", Stage::INTERSECTION_KHR),
    ("AnyHitKHR", Stage::ANY_HIT_KHR),
    ("ClosestHitKHR", Stage::CLOSEST_HIT_KHR),
    ("MissKHR", Stage::MISS_KHR),
    ("CallableKHR", Stage::CALLABLE_KHR),
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct EntryPoint {
    pub model: String,
    pub name: String,
}

/// A program chooses a layout for each entry point, so what one of those uses says nothing of the others.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct LayoutNeed {
    pub user: EntryPoint,
    /// Such as `a sampler at set 0, binding 1`.
    pub resource: String,
}

#[derive(Default)]
pub struct Needs {
    /// Such as `capability Int64` or `feature maintenance4`.
    pub of_device: BTreeSet<String>,
    pub of_layout: BTreeSet<LayoutNeed>,
    pub entry_points: BTreeSet<EntryPoint>,
}

impl Needs {
    pub fn of(module: &[u32]) -> Result<Needs, Error> {
        let (mut needs, mut entry_points) = (Needs::default(), BTreeMap::new());
        // Entry points come before the decorations and variables that name their positions.
        for finding in CHECKS.check(module)? {
            match finding.message.split_once(' ') {
                Some(("device", need)) => _ = needs.of_device.insert(need.into()),
                Some(("entry", rest)) if let Some((model, name)) = rest.split_once(' ') => {
                    entry_points.insert(finding.position, EntryPoint { model: model.into(), name: name.into() });
                }
                Some(("layout", rest)) if let Some((resource, positions)) = rest.split_once(" for ") => {
                    let users = positions.split(", ").filter_map(|position| entry_points.get(&position.parse().ok()));
                    needs
                        .of_layout
                        .extend(users.map(|user| LayoutNeed { user: user.clone(), resource: resource.into() }));
                }
                _ => unreachable!("`needs.rules` says nothing else"),
            }
        }
        Ok(Needs { entry_points: entry_points.into_values().collect(), ..needs })
    }
}

impl EntryPoint {
    /// In doubt, it is.
    pub fn may_be(&self, stage: Stage, name: &CStr) -> bool {
        let own_stage = STAGES.iter().find(|(model, _)| *model == self.model);
        own_stage.is_none_or(|&(_, own)| own == stage) && name.to_str().map_or(true, |name| name == self.name)
    }
}
