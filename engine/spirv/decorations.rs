//! Asking about decorations, also those that come through a decoration group.

use bitflags::bitflags;
use enumerants::Decoration;
use smallvec::SmallVec;

use super::ids::AnyId;
use super::traits::Traits;
use super::use_lists::decoration_bit;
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
        /// Any other decoration, one of a member, or a continuation, which may change what the instruction computes.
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
        if self.may_be_decorated(id) {
            self.own_decorations(id).chain(self.member_decorations(id)).for_each(|it| found.push(it));
        }
        found
    }

    fn own_decorations(&self, id: impl AnyId) -> impl Iterator<Item = Decorated<'_>> {
        self.own_annotations(id).flat_map(|annotation| {
            let group = self.operand(annotation, 0).filter(|_| self.op(annotation) == Op::GroupDecorate);
            self.decorated(annotation).into_iter().chain(self.of_group(group))
        })
    }

    fn member_decorations(&self, id: impl AnyId) -> impl Iterator<Item = Decorated<'_>> {
        self.member_annotations(id).flat_map(move |annotation| {
            let (group, targets) = match (self.op(annotation), self.operands(annotation)) {
                (Op::GroupMemberDecorate, &[group, ref targets @ ..]) => (Some(Id(group)), targets),
                _ => (None, &[][..]),
            };
            let members = targets.as_chunks().0.iter().filter(move |&&[target, _]| Some(Id(target)) == id.any());
            let grouped = members.flat_map(move |&[_, member]| {
                self.of_group(group).map(move |it| Decorated { member: Some(member), ..it })
            });
            self.decorated(annotation).into_iter().chain(grouped)
        })
    }

    fn of_group(&self, group: Option<Id>) -> impl Iterator<Item = Decorated<'_>> {
        self.own_annotations(group).filter_map(|annotation| self.decorated(annotation))
    }

    /// A decoration that `id` has, or else one of its members.
    pub fn find_decoration(&self, id: Id, decoration: u32) -> Option<Decorated<'_>> {
        let is_wanted = |it: &Decorated| it.decoration == decoration;
        let members_may = self.uses.of(id).member_decorations & decoration_bit(decoration) != 0;
        self.may_be_decorated(id).then_some(())?;
        self.own_decorations(id)
            .find(is_wanted)
            .or_else(|| members_may.then(|| self.member_decorations(id).find(is_wanted))?)
    }

    /// One that `id` itself has, or that this member has.
    pub fn decoration_of(&self, id: Id, member: Option<u32>, decoration: u32) -> Option<Decorated<'_>> {
        let is_wanted = |it: &Decorated| it.decoration == decoration && it.member == member;
        self.may_be_decorated(id).then_some(())?;
        match member {
            None => self.own_decorations(id).find(is_wanted),
            Some(_) if self.uses.of(id).member_decorations & decoration_bit(decoration) == 0 => None,
            Some(_) => self.member_decorations(id).find(is_wanted),
        }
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
        self.may_be_decorated(id).then_some(())?;
        self.own_decorations(id).find(|it| it.decoration == decoration as u32).map(|it| it.parameters)
    }

    #[inline]
    pub fn flags(&self, id: impl AnyId) -> DecorationFlags {
        if self.may_be_decorated(id) { self.decorated_flags(id.any()) } else { DecorationFlags::empty() }
    }

    fn decorated_flags(&self, id: Option<Id>) -> DecorationFlags {
        let mut flags = DecorationFlags::empty();
        for annotation in self.own_annotations(id) {
            match (self.op(annotation), self.operands(annotation)) {
                (Op::GroupDecorate, &[group, ..]) => {
                    flags.extend(self.of_group(Some(Id(group))).map(|it| DecorationFlags::of(it.decoration)))
                }
                (op, _) if op.has(Traits::CONTINUATION) => flags |= DecorationFlags::OTHER,
                (op, &[_, decoration, ..]) if op.is_decoration() => flags |= DecorationFlags::of(decoration),
                _ => {}
            }
        }
        if self.uses.of(id).member_decorations != 0 && self.member_decorations(id).next().is_some() {
            flags |= DecorationFlags::OTHER;
        }
        flags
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
