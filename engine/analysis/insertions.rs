//! Which insertion gives the member that an extraction takes.
//!
//! The `OpCompositeInsert`s of a function form a forest, each below the one that it inserts into. One walk of that
//! keeps the latest insertion into each member, so a chain of any length costs each extraction the same. The
//! invariant: no insertion between an extraction's source and its operand touches its member.

use rustc_hash::FxHashMap;

use super::db::{Analysis, Db};
use super::values::origin;
use crate::spirv::log::Part;
use crate::spirv::{FunctionId, Id, Inst, Op};

/// For each extraction from an insertion: the nearest insertion into its member, or else what they all start from.
pub struct MemberSources(pub FxHashMap<Inst, Id>);

enum Visit {
    Enter(Inst),
    /// The walk leaves an insertion, and its member has the earlier source again.
    Leave {
        member: u32,
        earlier: Option<Id>,
    },
}

impl Analysis for MemberSources {
    type Scope = FunctionId;

    fn depends_on(function: FunctionId) -> Part {
        Part::Code(function)
    }

    fn compute(db: &Db, function: FunctionId) -> MemberSources {
        let module = &db.module;
        let mut users: FxHashMap<Id, Vec<Inst>> = FxHashMap::default();
        for inst in module.body(function) {
            if let (Op::CompositeInsert, &[_, whole, _, ..]) | (Op::CompositeExtract, &[whole, _, ..]) =
                (module.op(inst), module.id_operands(inst))
            {
                users.entry(origin(db, whole)).or_default().push(inst);
            }
        }
        let (mut sources, mut latest) = (FxHashMap::default(), FxHashMap::<u32, Id>::default());
        let below = |id: Id| users.get(&id).into_iter().flatten().copied().map(Visit::Enter);
        for &start in users.keys().filter(|&&id| module.op_of(id) != Op::CompositeInsert) {
            let mut pending = Vec::from_iter(below(start));
            while let Some(visit) = pending.pop() {
                match visit {
                    Visit::Leave { member, earlier: Some(earlier) } => _ = latest.insert(member, earlier),
                    Visit::Leave { member, earlier: None } => _ = latest.remove(&member),
                    Visit::Enter(inst)
                        if let (Op::CompositeInsert, Some(id)) = (module.op(inst), module.result(inst)) =>
                    {
                        let member = module.operands(inst)[2];
                        pending.push(Visit::Leave { member, earlier: latest.insert(member, id) });
                        pending.extend(below(id));
                    }
                    Visit::Enter(inst) => {
                        _ = sources.insert(inst, *latest.get(&module.operands(inst)[1]).unwrap_or(&start))
                    }
                }
            }
        }
        MemberSources(sources)
    }
}
