//! Structured control flow. Each edge into a block that several may reach carries a value, which a phi there takes.

use super::buffer::output;
use super::constants::constant;
use super::module::{Id, list};
use super::statements::statements;
use super::types::{BOOL, Class, I32, Numeric, Ty, U32};
use super::values::{masked, value};
use super::writer::Writer;
use super::{Feature, debug};

/// A block that is yet to be written.
pub struct Join {
    role: Role,
    label: Id,
    ty: Ty,
    /// The operands of its phi so far.
    incoming: Vec<Id>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Only the end of an arm leads to it.
    Plain,
    SwitchMerge,
    LoopMerge,
    Continue,
}

/// The place of a join in the body's stack of them.
#[derive(Clone, Copy)]
pub struct JoinId(usize);

#[derive(Clone, Copy)]
pub enum Exit {
    To(JoinId),
    Return,
}

fn open(w: &mut Writer, role: Role, ty: Ty) -> JoinId {
    w.body.joins.push(Join { role, label: w.module.fresh(), ty, incoming: Vec::new() });
    JoinId(w.body.joins.len() - 1)
}

fn label_of(w: &Writer, join: JoinId) -> Id {
    w.body.joins[join.0].label
}

/// Computes what an edge from this block carries, and gives the label that it leads to.
fn edge(w: &mut Writer, join: JoinId, depth: u32) -> Id {
    let value = value(w, w.body.joins[join.0].ty, depth);
    w.body.joins[join.0].incoming.extend([value, w.body.block]);
    label_of(w, join)
}

/// Starts the innermost join, and gives its phi. One that is unreachable has a constant instead.
fn close(w: &mut Writer) -> Id {
    let Join { label, ty, incoming, .. } = w.body.joins.pop().unwrap();
    w.label(label);
    let phi = if incoming.is_empty() { constant(w, ty) } else { w.emit("OpPhi", ty, list(incoming)) };
    debug::block(w);
    debug::value(w, ty, phi);
    phi
}

/// The same, where the phi is mostly a result.
fn merge(w: &mut Writer, ty: Ty) {
    let phi = close(w);
    if !w.one_in(3) {
        output(w, ty, phi);
    }
}

fn start(w: &mut Writer, label: Id) {
    w.label(label);
    debug::block(w);
}

/// A `return`, or a `break` or `continue` of the innermost loop, or a `break` of the innermost switch within that.
pub fn some_exit(w: &mut Writer) -> Option<Exit> {
    let innermost = |role| w.body.joins.iter().rposition(|it| it.role == role);
    let (of_loop, of_switch) = (innermost(Role::LoopMerge), innermost(Role::SwitchMerge));
    let joins = [of_loop, innermost(Role::Continue), of_switch.filter(|_| of_switch > of_loop)].into_iter().flatten();
    let jumps = joins.map(|it| Exit::To(JoinId(it))).filter(|_| w.has(Feature::BreakAndContinue));
    let may_return = w.has(Feature::EarlyReturns) && !w.body.is_before_barrier && !w.body.joins.is_empty();
    let exits = Vec::from_iter(jumps.chain(may_return.then_some(Exit::Return)));
    w.rng.choice(exits)
}

pub fn leave(w: &mut Writer, exit: Exit) {
    let terminator = match (exit, w.body.result) {
        (Exit::To(join), _) => format!("OpBranch {}", edge(w, join, 1)),
        (Exit::Return, Some(ty)) => format!("OpReturnValue {}", value(w, ty, 2)),
        (Exit::Return, None) => "OpReturn".into(),
    };
    w.line(terminator);
}

/// Fills the block that has been started. It mostly goes on to `next`, and may have no statements.
fn arm(w: &mut Writer, next: JoinId, nesting: u32) {
    debug::lexical_block(w, |w| {
        if !w.one_in(4) {
            statements(w, 2, nesting);
        }
        let exit = some_exit(w).filter(|_| w.one_in(6));
        leave(w, exit.unwrap_or(Exit::To(next)));
    });
}

pub fn conditional_exit(w: &mut Writer, exit: Exit) {
    let (condition, taken, onward) = (value(w, BOOL, 1), w.module.fresh(), w.module.fresh());
    match exit {
        // Such a branch needs no merge.
        Exit::To(join) if w.rng.bool() => {
            let target = edge(w, join, 1);
            w.line(format!("OpBranchConditional {condition} {target} {onward}"));
        }
        _ => {
            w.line(format!("OpSelectionMerge {onward} None\nOpBranchConditional {condition} {taken} {onward}"));
            start(w, taken);
            w.scoped(|w| leave(w, exit));
        }
    }
    start(w, onward);
}

pub fn branch(w: &mut Writer, ty: Ty, nesting: u32) {
    let (condition, end) = (value(w, BOOL, 2), open(w, Role::Plain, ty));
    let end_label = label_of(w, end);
    let mut targets = [w.module.fresh(), if w.one_in(3) { edge(w, end, 0) } else { w.module.fresh() }];
    w.rng.shuffle(&mut targets);
    w.line(format!("OpSelectionMerge {end_label} None\nOpBranchConditional {condition} {}", list(targets)));
    for label in targets.into_iter().filter(|&it| it != end_label) {
        start(w, label);
        w.scoped(|w| arm(w, end, nesting));
    }
    merge(w, ty);
}

/// Any case may be the default, have two literals, or fall through to the next.
pub fn switch(w: &mut Writer, ty: Ty, nesting: u32) {
    let selector_type = w.pick(&[U32, I32, I32, Numeric::scalar(Class::Unsigned, 64)]);
    let selector = if w.one_in(3) { value(w, selector_type, 1) } else { masked(w, selector_type, 3, 1) };
    let end = open(w, Role::SwitchMerge, ty);
    let mut cases = Vec::from_iter((0..w.rng.u32(1..=3)).map(|_| open(w, Role::Plain, ty)));
    cases.reverse();

    let labels = Vec::from_iter(cases.iter().map(|&case| edge(w, case, 0)));
    let default = if w.one_in(3) { edge(w, end, 0) } else { w.pick(&labels) };
    let mut literals = [0, 1, 2, 3, 4, 7];
    w.rng.shuffle(&mut literals);
    let targets = labels.into_iter().flat_map(|label| vec![label; w.rng.usize(usize::from(label != default)..=2)]);
    let targets = list(literals.into_iter().zip(targets).map(|(literal, label)| format!("{literal} {label}")));
    w.line(format!("OpSelectionMerge {} None\nOpSwitch {selector} {default} {targets}", label_of(w, end)));

    for index in 0..cases.len() {
        let next = cases.get(index + 1).copied().filter(|_| w.one_in(3));
        w.scoped(|w| {
            close(w);
            arm(w, next.unwrap_or(end), nesting);
        });
    }
    merge(w, ty);
}

pub fn counted_loop(w: &mut Writer, ty: Ty, nesting: u32) {
    let limit = if w.one_in(4) { w.module.word(2) } else { masked(w, U32, 3, 0) };
    repeat(w, ty, limit, [Role::LoopMerge, Role::Continue], |w, latch| arm(w, latch, nesting));
}

/// A loop that all invocations go round together.
pub fn uniform_loop(w: &mut Writer, body: impl FnOnce(&mut Writer)) {
    let (ty, limit) = (w.any_type(), w.module.word(2));
    repeat(w, ty, limit, [Role::Plain; 2], |w, latch| {
        body(w);
        leave(w, Exit::To(latch));
    });
}

/// A `for` or a `do`-`while` with a counter, and with a value that each round hands to the next.
fn repeat(w: &mut Writer, ty: Ty, limit: Id, roles: [Role; 2], body: impl FnOnce(&mut Writer, JoinId)) {
    let (first, before, tests_first) = (value(w, ty, 1), w.body.block, !w.one_in(3));
    let [end, latch] = roles.map(|role| open(w, role, ty));
    let (end_label, latch_label) = (label_of(w, end), label_of(w, latch));
    let [header, entry, next_count, carried] = [(); 4].map(|()| w.module.fresh());
    let (zero, one, word, type_id) = (w.module.word(0), w.module.word(1), w.module.ty(U32), w.module.ty(ty));
    let onward = |w: &mut Writer, count: Id, target: Id| {
        let goes_on = w.emit("OpULessThan", BOOL, list([count, limit]));
        format!("OpBranchConditional {goes_on} {target} {}", edge(w, end, 0))
    };

    w.line(format!("OpBranch {header}"));
    w.label(header);
    let count = w.emit("OpPhi", U32, list([zero, before, next_count, latch_label]));
    w.emit("OpPhi", ty, list([first, before, carried, latch_label]));
    debug::block(w);
    let branch = if tests_first { onward(w, count, entry) } else { format!("OpBranch {entry}") };
    w.line(format!("OpLoopMerge {end_label} {latch_label} None\n{branch}"));

    start(w, entry);
    w.scoped(|w| body(w, latch));
    w.scoped(|w| {
        let phi = close(w);
        w.line(format!("{carried} = OpCopyObject {type_id} {phi}\n{next_count} = OpIAdd {word} {count} {one}"));
        let branch = if tests_first { format!("OpBranch {header}") } else { onward(w, next_count, header) };
        w.line(branch);
    });
    merge(w, ty);
}
