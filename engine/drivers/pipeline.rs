//! The modules of one graphics pipeline, each knowing the others.

use std::rc::Rc;

use enumerants::ExecutionModel::{self, *};

use crate::analysis::{Db, Pipeline};
use crate::spirv::{Kind, Module, Op};

/// The stages that may follow one another, in their order.
const PIPELINES: [&[ExecutionModel]; 3] = [
    &[Vertex, TessellationControl, TessellationEvaluation, Geometry, Fragment],
    &[TaskEXT, MeshEXT, Fragment],
    &[TaskNV, MeshNV, Fragment],
];

/// Why some modules are no pipeline, with the index of the one at fault.
pub struct Unlinked {
    pub index: usize,
    pub reason: String,
}

/// The modules may come in any order.
pub fn link(stages: &mut [Db]) -> Result<(), Unlinked> {
    let mut models: Vec<u32> = Vec::new();
    let place = |pipeline: &[ExecutionModel], model: u32| pipeline.iter().position(|&it| it as u32 == model);
    let pipeline_of =
        |models: &[u32]| PIPELINES.into_iter().find(|&all| models.iter().all(|&it| place(all, it).is_some()));
    for (index, db) in stages.iter().enumerate() {
        let unlinked = |reason| Unlinked { index, reason };
        let model = model(&db.module).map_err(unlinked)?;
        let name = Kind::ExecutionModel.spell(model).unwrap_or_else(|| model.to_string());
        if models.contains(&model) {
            return Err(unlinked(format!("it is a second {name} stage")));
        }
        models.push(model);
        pipeline_of(&models).ok_or_else(|| unlinked(format!("a graphics pipeline can't have this {name} stage")))?;
    }
    let (pipeline, mut order) = (pipeline_of(&models).unwrap_or_default(), Vec::from_iter(0..stages.len()));
    order.sort_by_key(|&index| place(pipeline, models[index]));
    let all: Rc<[Db]> = order.iter().map(|&index| stages[index].with_module(stages[index].module.clone())).collect();
    for (index, &given) in order.iter().enumerate() {
        stages[given].pipeline = Some(Pipeline { stages: all.clone(), index });
    }
    Ok(())
}

fn model(module: &Module) -> Result<u32, String> {
    match module.instructions_with(Some(&[Op::EntryPoint]))[..] {
        [only] => Ok(module.operands(only)[0]),
        ref all => Err(format!(
            "it has {} entry points, and a stage has one; `builtin:patch/select_entry_point` keeps one",
            all.len()
        )),
    }
}
