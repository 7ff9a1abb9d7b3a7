//! Uniformity, or divergence analysis: how far each value, and the control flow at each instruction, is sure to agree
//! among invocations.
//!
//! Inputs, writable memory and instructions with effects are the sources of divergence, which spreads along the
//! [dependence graph](super::dependence). The invariant: a node is no more uniform than any that affects it, unless it
//! is a subgroup operation that gives all invocations one result.

use enumerants::{BuiltIn, Decoration, GroupOperation, Scope, StorageClass};

use super::dependence::{Dependences, Node};
use super::{Analysis, Db};
use crate::spirv::log::Part;
use crate::spirv::traits::Effect;
use crate::spirv::{Id, Inst, Kind, Module, Op};

/// The invocations among which something is the same. Each group lies within one of those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Dispatch,
    Workgroup,
    Subgroup,
    Quad,
    Invocation,
}

impl Group {
    pub const NAMED: [(&str, Group); 4] = [
        ("dispatch", Group::Dispatch),
        ("workgroup", Group::Workgroup),
        ("subgroup", Group::Subgroup),
        ("quad", Group::Quad),
    ];
}

pub struct Uniformity(Vec<Group>);

impl Analysis for Uniformity {
    type Scope = ();

    fn depends_on((): ()) -> Part {
        Part::Anything
    }

    fn compute(db: &Db, (): ()) -> Uniformity {
        let (module, graph) = (&db.module, db.get::<Dependences>(()));
        let mut groups = vec![Group::Dispatch; graph.affected.len()];
        // The control flow of each subgroup operation that evens out its operands. Nothing else can part its results.
        let mut evening = vec![None; groups.len()];
        let mut edges = graph.affected.clone();
        for inst in module.instructions().filter(|&inst| module.op(inst).has_type()) {
            let (node, evened) = (Node::of(inst), evened(module, inst));
            groups[node.0] = evened.unwrap_or_else(|| own_group(module, inst));
            evening[node.0] = graph.control[inst.index()].filter(|_| evened.is_some());
            evening[node.0].into_iter().flatten().for_each(|cause: Node| edges[cause.0].push(node));
        }
        graph.roots.iter().for_each(|&root| groups[Node::contents(root).0] = group_of_contents(module, root));
        let mut pending = Vec::from_iter((0..groups.len()).filter(|&node| groups[node] != Group::Dispatch));
        while let Some(cause) = pending.pop() {
            for &Node(effect) in &edges[cause] {
                if groups[effect] < groups[cause] && evening[effect].is_none_or(|own| own.contains(&Node(cause))) {
                    groups[effect] = groups[cause];
                    pending.push(effect);
                }
            }
        }
        Uniformity(groups)
    }
}

impl Uniformity {
    pub fn of_value(db: &Db, inst: Inst) -> Option<Group> {
        db.module.op(inst).has_type().then(|| db.get::<Uniformity>(()).0[Node::of(inst).0])
    }

    /// No invocation runs what can't be reached.
    pub fn of_control(db: &Db, inst: Inst) -> Option<Group> {
        db.module.function(inst)?;
        let (Uniformity(groups), control) = (&*db.get(()), db.get::<Dependences>(()).control[inst.index()]);
        Some(control.into_iter().flatten().map(|node| groups[node.0]).max().unwrap_or(Group::Dispatch))
    }
}

/// Whether another module calls a function, or has its body.
fn is_linked(module: &Module, function: Option<Id>) -> bool {
    module.decoration(function, Decoration::LinkageAttributes).is_some()
}

/// What an instruction gives from uniform operands.
fn own_group(module: &Module, inst: Inst) -> Group {
    let op = module.op(inst);
    let is_uniform = match op {
        Op::Function | Op::FunctionParameter => !is_linked(module, module.enclosing_function(inst).map(|it| it.id())),
        Op::Load | Op::FunctionCall => true,
        _ => matches!(op.effect(), Effect::Describes | Effect::Computes | Effect::Samples),
    };
    if is_uniform { Group::Dispatch } else { Group::Invocation }
}

/// The group in which a subgroup operation gives one result, whatever its operands.
fn evened(module: &Module, inst: Inst) -> Option<Group> {
    let word = |kind| module.literal(inst, module.spans(inst).find(|span| span.kind == Some(kind))?.words.start);
    let is_of_subgroup =
        || word(Kind::IdScope).and_then(|id| module.scalar_constant(Id(id))) == Some(Scope::Subgroup as u64);
    match module.op(inst) {
        op if op.effect() != Effect::Tangled => None,
        Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => {
            Some(Group::Quad)
        }
        Op::GroupNonUniformAll
        | Op::GroupNonUniformAny
        | Op::GroupNonUniformAllEqual
        | Op::GroupNonUniformBallot
        | Op::GroupNonUniformBroadcast
        | Op::GroupNonUniformBroadcastFirst
        | Op::SubgroupAllKHR
        | Op::SubgroupAnyKHR
        | Op::SubgroupAllEqualKHR
        | Op::SubgroupBallotKHR
        | Op::SubgroupFirstInvocationKHR
        | Op::SubgroupReadInvocationKHR => Some(Group::Subgroup),
        // It counts the bits of its own operand alone.
        Op::GroupNonUniformBallotBitCount => None,
        _ => (word(Kind::GroupOperation) == Some(GroupOperation::Reduce as u32) && is_of_subgroup())
            .then_some(Group::Subgroup),
    }
}

/// What memory holds before the shader's own stores.
fn group_of_contents(module: &Module, root: Inst) -> Group {
    let (id, ty) = (module.result(root), module.result_type(root));
    let block = module.innermost(module.pointee(ty));
    let is_all = |decoration: Decoration| {
        let members =
            || module.decorations(block).iter().filter(|it| it.decoration == decoration as u32).count() as u64;
        module.decoration(id, decoration).is_some()
            || module.op_of(block) == Op::TypeStruct && Some(members()) == module.part_count(block)
    };
    match module.storage_class(ty).and_then(StorageClass::from_u32) {
        _ if module.op(root) == Op::FunctionParameter => own_group(module, root),
        _ if !module.op(root).is_variable() || module.decoration(id, Decoration::Volatile).is_some() => {
            Group::Invocation
        }
        Some(
            StorageClass::Function | StorageClass::Private | StorageClass::PushConstant | StorageClass::UniformConstant,
        ) => Group::Dispatch,
        Some(StorageClass::Uniform) if module.decoration(block, Decoration::Block).is_some() => Group::Dispatch,
        Some(StorageClass::Uniform | StorageClass::StorageBuffer) if is_all(Decoration::NonWritable) => Group::Dispatch,
        Some(StorageClass::Input) => match module.decoration(id, Decoration::BuiltIn) {
            Some(&[name]) => group_of_built_in(BuiltIn::from_u32(name)),
            _ if is_all(Decoration::Flat) || is_all(Decoration::PerPrimitiveEXT) => Group::Quad,
            _ => Group::Invocation,
        },
        _ => Group::Invocation,
    }
}

fn group_of_built_in(name: Option<BuiltIn>) -> Group {
    use BuiltIn::*;
    match name {
        Some(NumWorkgroups | WorkgroupSize | GlobalSize | BaseVertex | BaseInstance | DrawIndex | LaunchSizeKHR) => {
            Group::Dispatch
        }
        Some(WorkgroupId | NumSubgroups) => Group::Workgroup,
        Some(SubgroupId | SubgroupSize) => Group::Subgroup,
        Some(FrontFacing | PrimitiveId | Layer | ViewportIndex | ViewIndex) => Group::Quad,
        _ => Group::Invocation,
    }
}
