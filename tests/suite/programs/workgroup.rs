//! Workgroup memory: an array with an element for each invocation.
//!
//! Between two barriers each element has one owner, so there are no races. At a barrier, neighbours swap their
//! elements. So an invocation finds its element changed when it gets it back, by stores that its own code doesn't show.

use super::functions::{call_procedure, define};
use super::module::{Id, list};
use super::statements::statements;
use super::types::{Ty, U32};
use super::variables::{assignment, fill, observe};
use super::writer::{Pointer, Writer};
use super::{control, debug};

const WORKGROUP_SCOPE: u32 = 2;
/// `AcquireRelease | WorkgroupMemory`.
const SEMANTICS: u32 = 0x108;

#[derive(Clone, Copy)]
pub struct Group {
    pub size: u32,
    variable: Id,
    element: Ty,
    /// A function that has only a barrier.
    waiting: Option<Id>,
}

pub fn declare(w: &mut Writer) -> Group {
    let (size, element) = (w.pick(&[2, 2, 4]), w.any_type());
    let pointee = Ty::array(element, size, None);
    let type_id = w.module.ty(pointee);
    let variable = w.module.global("Workgroup", type_id, None);
    debug::global(w, Pointer { storage: "Workgroup", pointee, id: variable });
    let waiting = w.one_in(3).then(|| w.module.fresh());
    if let Some(id) = waiting {
        define(w, id, None, &[], barrier);
    }
    Group { size, variable, element, waiting }
}

fn barrier(w: &mut Writer) {
    let operands = [WORKGROUP_SCOPE, WORKGROUP_SCOPE, SEMANTICS].map(|it| w.module.word(it));
    w.line(format!("OpControlBarrier {}", list(operands)));
}

/// Leaves the invocation's own element in scope.
pub fn exchanges(w: &mut Writer, group: Group) {
    let (mask, one) = (w.module.word(group.size - 1), w.module.word(1));
    let own = w.emit("OpBitwiseAnd", U32, list([w.buffer.part, mask]));
    let neighbour = w.emit("OpBitwiseXor", U32, list([own, one]));
    let [own, neighbour] =
        [own, neighbour].map(|it| w.access_chain("Workgroup", group.element, list([group.variable, it])));
    fill(w, own, 1);

    let there_and_back = |w: &mut Writer| [neighbour, own].into_iter().for_each(|it| phase(w, group, it));
    w.body.is_before_barrier = true;
    if w.one_in(3) {
        control::uniform_loop(w, there_and_back)
    } else {
        there_and_back(w)
    }
    w.body.is_before_barrier = false;
    w.body.pointers.push(own);
}

/// A barrier, and code that owns an element.
fn phase(w: &mut Writer, group: Group, element: Pointer) {
    match group.waiting {
        Some(function) => call_procedure(w, function),
        None => barrier(w),
    }
    observe(w, element);
    w.body.pointers.push(element);
    statements(w, 1, 1);
    assignment(w, element);
    w.body.pointers.retain(|it| it.id != element.id);
}
