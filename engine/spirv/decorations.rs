//! Asking about decorations, also those that come through a decoration group.

use bitflags::bitflags;
use enumerants::Decoration;
use smallvec::SmallVec;

use super::ids::AnyId;
use super::{Id, Inst, Module, Op};

/// One decoration of an id or of one of its members.
#[derive(Clone, Copy)]
pub struct Decorated<'a> {
    pub inst: Inst,
    pub member: Option<u32>,
    pub decoration: u32,
    pub parameters: &'a [u32],
}

bitflags! {
    /// What the decorations of a value mean to a rewrite.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct DecorationFlags: u8 {
        /// `RelaxedPrecision`.
        const RELAXED = 1;
        /// `NoContraction`.
        const PRECISE = 2;
        /// `NoSignedWrap` or `NoUnsignedWrap`: a promise that holds for these operands only.
        const NO_WRAP = 4;
        const NON_UNIFORM = 8;
        /// Any other decoration, or a continuation, which may change what the instruction computes.
        const OTHER = 16;
    }
}

impl DecorationFlags {
    pub fn of(decoration: u32) -> DecorationFlags {
        match Decoration::from_u32(decoration) {
            Some(Decoration::RelaxedPrecision) => DecorationFlags::RELAXED,
            Some(Decoration::NoContraction) => DecorationFlags::PRECISE,
            Some(Decoration::NoSignedWrap | Decoration::NoUnsignedWrap) => DecorationFlags::NO_WRAP,
            Some(Decoration::NonUniform) => DecorationFlags::NON_UNIFORM,
            _ => DecorationFlags::OTHER,
        }
    }

    /// Whether the value can't be exchanged for an equal one.
    pub fn is_opaque(self) -> bool {
        self.intersects(DecorationFlags::NON_UNIFORM | DecorationFlags::OTHER)
    }
}

impl Module {
    /// The decorations of `id` and of its members.
    pub fn decorations(&self, id: impl AnyId) -> SmallVec<[Decorated<'_>; 2]> {
        let mut found = SmallVec::new();
        if !self.may_be_decorated(id) {
            return found;
        }
        for annotation in self.annotations(id) {
            let of_group = |group: u32| self.annotations(Id(group)).filter_map(|annotation| self.decorated(annotation));
            match (self.op(annotation), self.operands(annotation)) {
                (Op::GroupDecorate, &[group, ..]) => found.extend(of_group(group)),
                (Op::GroupMemberDecorate, &[group, ref targets @ ..]) => {
                    for &[_, member] in targets.as_chunks().0.iter().filter(|[target, _]| Some(Id(*target)) == id.any())
                    {
                        found.extend(of_group(group).map(|it| Decorated { member: Some(member), ..it }));
                    }
                }
                _ => found.extend(self.decorated(annotation)),
            }
        }
        found
    }

    fn decorated(&self, inst: Inst) -> Option<Decorated<'_>> {
        match (self.op(inst), self.operands(inst)) {
            (op, &[_, member, decoration, ref parameters @ ..]) if op.is_member_decoration() => {
                Some(Decorated { inst, member: Some(member), decoration, parameters })
            }
            (op, &[_, decoration, ref parameters @ ..]) if op.is_decoration() => {
                Some(Decorated { inst, member: None, decoration, parameters })
            }
            _ => None,
        }
    }

    /// The parameters of a decoration that `id` itself has.
    pub fn decoration(&self, id: impl AnyId, decoration: Decoration) -> Option<&[u32]> {
        let all = self.decorations(id);
        all.iter().find(|it| it.member.is_none() && it.decoration == decoration as u32).map(|it| it.parameters)
    }

    #[inline]
    pub fn flags(&self, id: impl AnyId) -> DecorationFlags {
        if !self.may_be_decorated(id) {
            return DecorationFlags::empty();
        }
        let continued = self.is_continued(id).then_some(DecorationFlags::OTHER);
        self.decorations(id).iter().map(|it| DecorationFlags::of(it.decoration)).chain(continued).collect()
    }

    /// Whether an instruction says that something is exported or imported.
    pub fn is_linkage(&self, inst: Inst) -> bool {
        self.op(inst) == Op::Decorate && self.literal(inst, 1) == Some(Decoration::LinkageAttributes as u32)
    }

    /// The number of each decoration in the module.
    pub fn all_decorations(&self) -> impl Iterator<Item = u32> {
        let ops = [Op::Decorate, Op::DecorateId, Op::MemberDecorate];
        ops.into_iter().flat_map(|op| self.with_op(op)).filter_map(|inst| Some(self.decorated(inst)?.decoration))
    }
}
