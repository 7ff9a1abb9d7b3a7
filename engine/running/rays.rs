//! Ray queries. What a ray meets is a made-up function of the ray and of what has been done with the query.

use smallvec::smallvec;

use super::invocation::{Arguments, Query};
use super::run::{Interpreter, defined};
use super::stop::Stop;
use crate::semantics::flat::{Cell, Cells};
use crate::semantics::typing::Type;
use crate::spirv::Op::*;
use crate::spirv::{Inst, Numeric};

const MOST_CANDIDATES: u64 = 3;

impl Interpreter<'_, '_> {
    /// Takes the query out of the invocation, and gives its key and the instruction's other operands too.
    fn take_query(&mut self, inst: Inst) -> Result<((usize, u64), Query, Arguments), Stop> {
        let (pointer, _) = self.pointer(self.module.id_operands(inst)[0])?;
        let (key, operands) = ((pointer.object, pointer.offset), self.arguments(inst)?.into_iter().skip(2).collect());
        match self.invocation.queries.remove(&key) {
            _ if self.module.op(inst) == RayQueryInitializeKHR => Ok((key, Query::default(), operands)),
            Some(query) => Ok((key, query, operands)),
            None => Err(Stop::Undefined("uses a ray query that has no ray")),
        }
    }

    /// An instruction on a query that has no result.
    pub(super) fn change_query(&mut self, inst: Inst) -> Result<(), Stop> {
        let ((key, mut query, operands), op) = (self.take_query(inst)?, self.module.op(inst));
        query.is_over |= op == RayQueryTerminateKHR;
        query.arguments.extend(operands);
        if op != RayQueryTerminateKHR {
            query.arguments.push((Numeric::U32, defined(op as u64)));
        }
        self.spend(query.arguments.len() as u64)?;
        self.invocation.queries.insert(key, query);
        Ok(())
    }

    pub(super) fn ask_query(&mut self, inst: Inst, ty: Type) -> Result<Cells, Stop> {
        let ((key, mut query, operands), op) = (self.take_query(inst)?, self.module.op(inst));
        let given =
            |start: usize, count: usize| query.arguments.iter().skip(start).take(count).map(|it| it.1).collect();
        let candidates = [(Numeric::U32, defined(query.candidates))];
        let mut made_up = || self.make_up(inst, ty, &[&query.arguments[..], &candidates, &operands].concat());
        let cells: Cells = match op {
            RayQueryGetRayFlagsKHR => given(1, 1),
            RayQueryGetWorldRayOriginKHR => given(3, 3),
            RayQueryGetRayTMinKHR => given(6, 1),
            RayQueryGetWorldRayDirectionKHR => given(7, 3),
            RayQueryProceedKHR if query.is_over || query.candidates == MOST_CANDIDATES => smallvec![defined(0)],
            RayQueryGetIntersectionTypeKHR => {
                // A candidate is of two kinds, and what is committed may also be nothing.
                let kinds = 2 + operands.first().map_or(0, |committed| committed.1.value & 1);
                made_up()?.iter().map(|&cell| Cell { value: cell.value % kinds, ..cell }).collect()
            }
            _ => made_up()?,
        };
        if op == RayQueryProceedKHR {
            query.is_over = cells.iter().all(|cell| cell.value == 0);
            query.candidates += u64::from(!query.is_over);
        }
        self.invocation.queries.insert(key, query);
        Ok(cells)
    }
}
