//! The instructions that several invocations run together: subgroup operations and derivatives.

use enumerants::GroupOperation;
use smallvec::{SmallVec, smallvec};

use super::collectives::{is_of_quads, words_of};
use super::invocation::{Invocation, QUAD};
use super::run::{Interpreter, defined};
use super::stop::{Stop, Stopped};
use crate::semantics::flat::{Cell, Cells, Datum, POISON};
use crate::semantics::typing::Type;
use crate::spirv::Op::{self, *};
use crate::spirv::numbers::{float_bits, float_value};
use crate::spirv::traits::Traits;
use crate::spirv::{Class, Id, Inst, Numeric};

/// What a reduction combines with, and the identity of that.
fn reduction(op: Op, ty: Numeric) -> Option<(Op, u64)> {
    let (ones, float) = (ty.mask(), |value| float_bits(ty.width, value));
    Some(match op {
        GroupNonUniformIAdd => (IAdd, 0),
        GroupNonUniformFAdd => (FAdd, 0),
        GroupNonUniformIMul => (IMul, 1),
        GroupNonUniformFMul => (FMul, float(1.0)),
        GroupNonUniformSMin => (GlslSMin, ones >> 1),
        GroupNonUniformUMin => (GlslUMin, ones),
        GroupNonUniformFMin => (GlslNMin, float(f64::INFINITY)),
        GroupNonUniformSMax => (GlslSMax, ones ^ ones >> 1),
        GroupNonUniformUMax => (GlslUMax, 0),
        GroupNonUniformFMax => (GlslNMax, float(f64::NEG_INFINITY)),
        GroupNonUniformBitwiseAnd => (BitwiseAnd, ones),
        GroupNonUniformBitwiseOr => (BitwiseOr, 0),
        GroupNonUniformBitwiseXor => (BitwiseXor, 0),
        GroupNonUniformLogicalAnd => (LogicalAnd, 1),
        GroupNonUniformLogicalOr => (LogicalOr, 0),
        GroupNonUniformLogicalXor => (LogicalNotEqual, 0),
        _ => return None,
    })
}

/// An invocation that takes part.
struct Member {
    lane: u32,
    /// Without the scope and the group operation.
    operands: SmallVec<[Cells; 2]>,
}

impl Member {
    fn operand(&self, index: usize) -> Result<&Cells, Stop> {
        self.operands.get(index).filter(|cells| !cells.is_empty()).ok_or(Stop::Invalid)
    }
}

/// One instruction, and the invocations that run it together, in the order of their lanes.
struct Tangle {
    inst: Inst,
    op: Op,
    ty: Type,
    operation: Option<GroupOperation>,
    members: Vec<Member>,
}

impl Tangle {
    fn value_at(&self, lane: u64) -> Option<&Cells> {
        let index = self.members.binary_search_by_key(&lane, |member| member.lane.into()).ok()?;
        self.members[index].operands.first()
    }
}

fn flag_of<'c>(cells: impl IntoIterator<Item = &'c Cell>) -> u64 {
    cells.into_iter().fold(0, |flag, cell| flag | cell.undefined)
}

impl Interpreter<'_, '_> {
    /// Takes invocations past the instruction that they all wait before.
    pub(super) fn execute_together(&mut self, mut invocations: Vec<&mut Invocation>) -> Result<(), Stopped> {
        let Some(inst) = invocations[0].next else { return Ok(()) };
        let (module, at) = (self.module, |stop| (stop, inst));
        if module.op(inst) == ControlBarrier {
            invocations.iter_mut().for_each(|invocation| invocation.subgroup_barriers += 1);
        } else {
            let tangle = self.gather(inst, &mut invocations).map_err(at)?;
            for (invocation, cells) in invocations.iter_mut().zip(self.outcomes(&tangle).map_err(at)?) {
                self.as_invocation(invocation, |it| {
                    it.set(module.result(inst).ok_or(Stop::Invalid)?, cells).map(|()| it.note_result(inst, tangle.ty))
                })
                .map_err(at)?;
            }
        }
        invocations.iter_mut().for_each(|invocation| invocation.next = module.after(inst).next());
        self.results.steps += invocations.len() as u64;
        Ok(())
    }

    fn gather(&mut self, inst: Inst, invocations: &mut [&mut Invocation]) -> Result<Tangle, Stop> {
        let (op, ty) = (self.module.op(inst), self.type_of(self.module.result(inst))?);
        let has_scope =
            (GroupNonUniformElect..=GroupNonUniformQuadSwap).contains(&op) || op == GroupNonUniformRotateKHR;
        let has_operation =
            op == GroupNonUniformBallotBitCount || (GroupNonUniformIAdd..=GroupNonUniformLogicalXor).contains(&op);
        let operation = self.module.literal(inst, 1).and_then(GroupOperation::from_u32).filter(|_| has_operation);
        let ids = self.module.operands(inst).iter().skip(usize::from(has_scope) + usize::from(has_operation));
        let member = |invocation: &mut &mut Invocation| {
            let operands = self.as_invocation(invocation, |it| ids.clone().map(|&id| it.value(Id(id))).collect());
            Result::map(operands, |operands| Member {
                lane: invocation.index % self.results.shape.subgroup_size,
                operands,
            })
        };
        Ok(Tangle { inst, op, ty, operation, members: invocations.iter_mut().map(member).collect::<Result<_, _>>()? })
    }

    /// The result for each member.
    fn outcomes(&mut self, tangle: &Tangle) -> Result<Vec<Cells>, Stop> {
        match tangle.ty.numeric().and_then(|ty| reduction(tangle.op, ty.scalar())) {
            Some((op, identity)) => self.reduce(tangle, op, identity),
            None => tangle.members.iter().map(|member| self.outcome(tangle, member)).collect(),
        }
    }

    fn apply(&self, op: Op, ty: Type, operands: &[&Cells]) -> Result<Cells, Stop> {
        let data: SmallVec<[Datum; 2]> = operands.iter().map(|cells| Datum { ty, cells }).collect();
        self.evaluator().evaluate(op, ty, &data, &[]).ok_or(Stop::Invalid)
    }

    fn reduce(&mut self, tangle: &Tangle, op: Op, identity: u64) -> Result<Vec<Cells>, Stop> {
        let cluster = match tangle.operation {
            Some(GroupOperation::ClusteredReduce) => tangle.members[0].operand(1)?[0].value,
            Some(GroupOperation::Reduce | GroupOperation::InclusiveScan | GroupOperation::ExclusiveScan) => {
                self.results.shape.subgroup_size.into()
            }
            _ => return Err(Stop::Unsupported),
        };
        if !cluster.is_power_of_two() || cluster > self.results.shape.subgroup_size.into() {
            return Err(Stop::Undefined("has a cluster that doesn't fit the subgroup"));
        }
        let mut results = Vec::new();
        for members in tangle.members.chunk_by(|a, b| u64::from(a.lane ^ b.lane) < cluster) {
            let mut scan =
                vec![smallvec![defined(identity); self.layout.size(tangle.ty)], members[0].operand(0)?.clone()];
            for member in &members[1..] {
                scan.push(self.apply(op, tangle.ty, &[&scan[scan.len() - 1], member.operand(0)?])?);
            }
            results.extend((0..members.len()).map(|index| match tangle.operation {
                Some(GroupOperation::ExclusiveScan) => scan[index].clone(),
                Some(GroupOperation::InclusiveScan) => scan[index + 1].clone(),
                _ => scan[members.len()].clone(),
            }));
        }
        // A device rounds in an order of its own, so these floats are as good as made up.
        if let (FAdd | FMul, Some(ty)) = (op, tangle.ty.numeric()) {
            let factor = 1.0 + self.salt_of(tangle.inst) as f64 / 64.0;
            let cells = results.iter_mut().flatten().filter(|_| factor != 1.0);
            cells.for_each(|cell| cell.value = float_bits(ty.width, float_value(ty.width, cell.value) * factor));
        }
        Ok(results)
    }

    fn outcome(&mut self, tangle: &Tangle, member: &Member) -> Result<Cells, Stop> {
        let (op, lane, size) = (tangle.op, u64::from(member.lane), u64::from(self.results.shape.subgroup_size));
        let number = |index: usize| member.operand(index).map(|cells| cells[0].value);
        let within = |cluster: u64, lane_there: u64| (lane & !(cluster - 1)) + (lane_there & (cluster - 1));
        let source = match op {
            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => tangle.members[0].lane.into(),
            GroupNonUniformBroadcast | GroupNonUniformShuffle | SubgroupReadInvocationKHR => number(1)?,
            GroupNonUniformShuffleXor => lane ^ number(1)?,
            GroupNonUniformShuffleUp => lane.wrapping_sub(number(1)?),
            GroupNonUniformShuffleDown => lane.saturating_add(number(1)?),
            GroupNonUniformRotateKHR => within(number(2).unwrap_or(size).max(1), lane.wrapping_add(number(1)?)),
            GroupNonUniformQuadBroadcast if number(1)? >= QUAD.into() => size,
            GroupNonUniformQuadBroadcast => within(QUAD.into(), number(1)?),
            GroupNonUniformQuadSwap => lane ^ number(1)?.saturating_add(1),
            _ if op.has(Traits::DERIVATIVE) => return self.derivative(tangle, lane),
            _ => return self.vote(tangle, member),
        };
        match tangle.value_at(source).filter(|_| flag_of(member.operands[1..].iter().flatten()) == 0) {
            Some(cells) => Ok(cells.clone()),
            None => self.undefined(tangle.ty, POISON),
        }
    }

    fn derivative(&mut self, tangle: &Tangle, lane: u64) -> Result<Cells, Stop> {
        let (op, ty) = (tangle.op, tangle.ty);
        let is_open = matches!(op, DPdx | DPdy | Fwidth);
        self.results.has_choices |= is_open;
        let is_coarse = matches!(op, DPdxCoarse | DPdyCoarse | FwidthCoarse) || is_open && self.chooses_other();
        let from = if is_coarse { lane & !u64::from(QUAD - 1) } else { lane };
        let mut along = |axis: u64| match (tangle.value_at(from | axis), tangle.value_at(from & !axis)) {
            (Some(after), Some(before)) => self.apply(FSub, ty, &[after, before]),
            _ => self.undefined(ty, POISON),
        };
        match op {
            DPdx | DPdxFine | DPdxCoarse => along(1),
            DPdy | DPdyFine | DPdyCoarse => along(2),
            _ => {
                let (x, y) = (along(1)?, along(2)?);
                self.apply(FAdd, ty, &[&self.apply(GlslFAbs, ty, &[&x])?, &self.apply(GlslFAbs, ty, &[&y])?])
            }
        }
    }

    /// Elections, votes, and ballots with what is asked of them.
    fn vote(&mut self, tangle: &Tangle, member: &Member) -> Result<Cells, Stop> {
        let (op, lane) = (tangle.op, member.lane);
        if op == GroupNonUniformElect {
            return Ok(smallvec![defined((lane == tangle.members[0].lane).into())]);
        }
        let (own, size) = (member.operand(0)?, self.results.shape.subgroup_size);
        let voters = tangle.members.iter().filter(|it| !is_of_quads(op) || it.lane / QUAD == lane / QUAD);
        let mut votes = voters.filter_map(|it| Some((it.lane, it.operand(0).ok()?)));
        let undefined = flag_of(votes.clone().flat_map(|vote| vote.1));
        let voted = |truth: bool| Ok(smallvec![Cell { value: truth.into(), undefined }]);
        let ballot = own.iter().take(4).rev().fold(0, |all, cell| all << 32 | u128::from(cell.value as u32));
        let ballot = ballot & u128::MAX >> (128 - size);
        let answer = match op {
            GroupNonUniformAll | SubgroupAllKHR | GroupNonUniformQuadAllKHR => {
                return voted(votes.all(|vote| vote.1[0].value != 0));
            }
            GroupNonUniformAny | SubgroupAnyKHR | GroupNonUniformQuadAnyKHR => {
                return voted(votes.any(|vote| vote.1[0].value != 0));
            }
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => {
                let ty = self.module.id_operands(tangle.inst).last().and_then(|&id| self.module.numeric_of(id));
                let are_equal = |(a, b): (&Cell, &Cell)| match ty.filter(|ty| ty.class == Class::Float) {
                    Some(ty) => float_value(ty.width, a.value) == float_value(ty.width, b.value),
                    None => a.value == b.value,
                };
                return voted(votes.all(|vote| vote.1.iter().zip(own).all(are_equal)));
            }
            GroupNonUniformBallot | SubgroupBallotKHR => {
                let lanes = votes.fold(0, |lanes, vote| lanes | u128::from(vote.1[0].value & 1) << vote.0);
                return Ok(words_of(lanes).map(|word| Cell { value: word.into(), undefined }).into());
            }
            GroupNonUniformInverseBallot => Some((ballot >> lane) as u32 & 1),
            GroupNonUniformBallotBitExtract => {
                let index = member.operand(1)?[0].value;
                (index < size.into()).then(|| (ballot >> index) as u32 & 1)
            }
            GroupNonUniformBallotBitCount => Some(match tangle.operation {
                Some(GroupOperation::InclusiveScan) => (ballot << (127 - lane)).count_ones(),
                Some(GroupOperation::ExclusiveScan) => (ballot & ((1 << lane) - 1)).count_ones(),
                _ => ballot.count_ones(),
            }),
            GroupNonUniformBallotFindLSB => (ballot != 0).then(|| ballot.trailing_zeros()),
            GroupNonUniformBallotFindMSB => ballot.checked_ilog2(),
            _ => return Err(Stop::Invalid),
        };
        match answer {
            Some(it) => Ok(smallvec![Cell { value: it.into(), undefined: flag_of(member.operands.iter().flatten()) }]),
            None => self.undefined(tangle.ty, POISON),
        }
    }
}
