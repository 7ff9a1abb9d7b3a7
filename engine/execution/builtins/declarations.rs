//! The builtins about declarations as they are written: their words, their decorations and their entry points.

use rustc_hash::FxHashMap;

use crate::analysis::call_graph::CallGraph;
use crate::analysis::ids::Duplicates;
use crate::analysis::{Analysis, Db};
use crate::execution::forms;
use crate::execution::plan::planner::Planner;
use crate::language::Value;
use crate::spirv::log::Part;
use crate::spirv::{Id, Inst, Kind, Op};

/// A struct with more members has its decorations indexed, or to ask about each member would be quadratic.
const FEW_MEMBERS: usize = 16;

pub fn words(db: &Db, inst: Inst) -> Value {
    Value::List(db.module.operands(inst).iter().map(|&word| Value::Int(word.into())).collect())
}

pub fn written_opcode(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let module = &cx.db.module;
    let inst = if let Value::Inst(inst) = *arguments[0] { inst } else { module.head(cx.id_of(arguments[0])?)? };
    Some(Value::Op(Op::from_opcode(module.words(inst)[0] & 0xffff)))
}

pub fn id_bound(Planner { cx, .. }: &mut Planner, _: &[&Value]) -> Option<Value> {
    cx.db.module.reads.add(Part::Declarations);
    Some(Value::Int(cx.db.module.bound().into()))
}

pub fn duplicate_of(db: &Db, inst: Inst) -> Option<Value> {
    let op = Some(db.module.op(inst)).filter(|&op| op.section().is_some() && db.module.with_op(op).nth(1).is_some())?;
    db.get::<Duplicates>(op).0.get(&inst).copied().map(Value::Inst)
}

pub fn entry_points(db: &Db, inst: Inst) -> Vec<Inst> {
    db.get::<CallGraph>(()).reaching(&db.module, inst).into_vec()
}

pub fn listed_by(db: &Db, inst: Inst) -> Option<Vec<Inst>> {
    Some(db.get::<CallGraph>(()).listing(db.module.result(inst)?).into())
}

#[derive(PartialEq, Eq, Hash)]
struct MemberDecoration {
    owner: Id,
    member: Option<u32>,
    decoration: u32,
}

/// For the large structs.
struct MemberDecorations(FxHashMap<MemberDecoration, Inst>);

impl Analysis for MemberDecorations {
    type Scope = ();

    fn depends_on((): ()) -> Part {
        Part::Anything
    }

    fn compute(Db { module, .. }: &Db, (): ()) -> MemberDecorations {
        let large = module.with_op(Op::TypeStruct).filter(|&it| module.operands(it).len() > FEW_MEMBERS);
        let entries = large.filter_map(|it| module.result(it)).flat_map(|owner| {
            let all = module.decorations(owner).into_iter();
            all.map(move |it| (MemberDecoration { owner, member: it.member, decoration: it.decoration }, it.inst))
        });
        MemberDecorations(entries.collect())
    }
}

pub fn decoration(Planner { cx, draft, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let (module, owner) = (&cx.db.module, cx.id_of(arguments[0])?);
    let decoration = arguments[1].as_enumerant(Kind::Decoration)?;
    let member = arguments.get(2).map_or(Some(None), |it| cx.integer(it)?.try_into().ok().map(Some))?;
    let is_large = || module.definition_of(owner).is_some_and(|(_, members)| members.len() > FEW_MEMBERS);
    let inst = match member {
        Some(_) if is_large() => {
            *cx.db.get::<MemberDecorations>(()).0.get(&MemberDecoration { owner, member, decoration })?
        }
        _ => module.decoration_of(owner, member, decoration)?.inst,
    };
    draft.evidence.push(inst);
    let mut operands = Vec::new();
    forms::operands(module, inst, usize::MAX, &mut operands);
    Some(Value::List(operands.get(2 + usize::from(module.op(inst).is_member_decoration())..)?.into()))
}
