//! The loop that runs flat code.
//!
//! Recursive `def`s run on a stack of the interpreter's own. The invariant: the native stack is as shallow for any
//! rule and any module as for the smallest.

use super::choices::Chooser;
use super::frame::{CursorState, Frame};
use super::memo::{Lookup, Memo, Pending};
use super::{lists, patterns, searches};
use crate::analysis::Db;
use crate::execution::context::Context;
use crate::execution::forms::{Matched, Origin};
use crate::execution::plan::control;
use crate::execution::plan::planner::Planner;
use crate::execution::{builtins, operators};
use crate::language::code::{Address, Code, Control, Cursor, Input, Instruction, Operation, Output, Register};
use crate::language::{BinaryOp, DefId, Span, Value};
use crate::spirv::decorations::DecorationFlags;

/// How deep recursive `def`s may call one another, and how many registers they may have in all.
const MAX_RECURSION: usize = 1 << 14;
const MAX_REGISTERS: usize = 1 << 22;

/// It is kept from one search to the next, for its allocations and its memo.
#[derive(Default)]
pub struct Interpreter {
    pub registers: Vec<Value>,
    cursors: Vec<CursorState>,
    memo: Memo,
    pub search: SearchState,
}

/// What a search has found on its way.
#[derive(Default)]
pub struct SearchState {
    /// A `fn` has none.
    pub root: Option<Origin>,
    /// The instructions of the match in progress.
    pub trail: Vec<Matched>,
    pub chooser: Chooser,
    pub furthest: Option<Furthest>,
    /// Some condition had no value.
    pub is_undecided: bool,
    long_lists: patterns::LongLists,
}

/// The traced part of a rule at which a search got furthest.
pub struct Furthest {
    pub progress: usize,
    pub span: Span,
    /// What it was matched against, if it is a pattern.
    pub subject: Option<Value>,
}

pub enum Outcome {
    /// A match, with the address that looks for the next.
    Yielded(Address),
    /// `None` for no value, no further match, or a fault.
    Ended(Option<Value>),
}

/// Why the code of one frame has stopped.
enum Exit {
    Done(Outcome),
    Call { function: DefId, arguments: Cursor, to: Register, on_failure: Address },
}

/// Where some code is running.
#[derive(Clone, Copy)]
struct Activation<'a> {
    code: &'a Code,
    next: usize,
    registers: usize,
    cursors: usize,
}

/// A call in progress.
struct Caller<'a> {
    activation: Activation<'a>,
    to: Register,
    on_failure: Address,
    pending: Option<Pending>,
    /// How many steps the draft had.
    steps: usize,
}

impl Interpreter {
    #[inline]
    pub fn make_room(&mut self, code: &Code) {
        self.reserve(Activation { code, next: 0, registers: 0, cursors: 0 });
    }

    /// Starts a search or a function.
    #[inline]
    pub fn prepare(&mut self, db: &Db, code: &Code) {
        self.make_room(code);
        if self.memo.refresh(db) {
            self.search.long_lists.clear();
        }
        self.search.is_undecided = false;
        self.search.trail.clear();
        self.search.chooser.taken.clear();
    }

    #[inline]
    fn reserve(&mut self, Activation { code, registers, cursors, .. }: Activation) {
        let (registers, cursors) = (registers + code.registers as usize, cursors + code.cursors as usize);
        if self.registers.len() < registers || self.cursors.len() < cursors {
            self.registers.resize(registers.max(self.registers.len()), Value::Absent);
            self.cursors.resize_with(cursors.max(self.cursors.len()), CursorState::default);
        }
    }

    pub fn run(&mut self, planner: &mut Planner, code: &Code, start: Address) -> Outcome {
        let mut now = Activation { code, next: start.0 as usize, registers: 0, cursors: 0 };
        let mut callers: Vec<Caller> = Vec::new();
        let reads = &planner.cx.db.module.reads;
        loop {
            let mut frame = Frame { registers: &mut self.registers[now.registers..], constants: &now.code.constants };
            let cursors = &mut self.cursors[now.cursors..];
            match execute(planner, &mut self.search, &mut frame, cursors, &now.code.instructions, &mut now.next) {
                Exit::Done(outcome) => {
                    let Some(caller) = callers.pop() else { return outcome };
                    let value = if let Outcome::Ended(value) = outcome { value } else { None };
                    let is_general = planner.draft.steps.len() == caller.steps;
                    self.memo.finish(reads, caller.pending, value.as_ref().filter(|_| is_general), callers.is_empty());
                    now = caller.activation;
                    match value {
                        Some(value) => self.registers[now.registers + caller.to.0 as usize] = value,
                        None => now.next = caller.on_failure.0 as usize,
                    }
                }
                Exit::Call { function: index, arguments, to, on_failure } => {
                    let function = &planner.cx.program.functions[index];
                    let arguments = now.cursors + arguments.0 as usize;
                    // Each call that makes instructions makes its own.
                    let pending = match (!function.builds)
                        .then(|| self.memo.look_up(reads, index, &self.cursors[arguments].values))
                    {
                        Some(Lookup::Known(value)) => {
                            self.registers[now.registers + to.0 as usize] = value;
                            continue;
                        }
                        Some(Lookup::Unknown(pending)) => pending,
                        None => None,
                    };
                    callers.push(Caller { activation: now, to, on_failure, pending, steps: planner.draft.steps.len() });
                    let (registers, cursors) =
                        (now.registers + now.code.registers as usize, now.cursors + now.code.cursors as usize);
                    now = Activation { code: &function.code, next: 0, registers, cursors };
                    if callers.len() > MAX_RECURSION || registers > MAX_REGISTERS {
                        let limit = callers.len() - 1;
                        planner
                            .budget
                            .exceed::<()>(format!("`{}` recurses deeper than the limit of {limit}", function.name));
                    }
                    planner.budget.spend(1);
                    self.reserve(now);
                    self.registers[registers..]
                        .iter_mut()
                        .zip(self.cursors[arguments].values.drain(..))
                        .for_each(|(to, value)| *to = value);
                }
            }
        }
    }
}

/// Runs the code of one frame until it ends or calls.
#[inline]
fn execute(
    planner: &mut Planner,
    search: &mut SearchState,
    frame: &mut Frame,
    cursors: &mut [CursorState],
    code: &[Instruction],
    next: &mut usize,
) -> Exit {
    if planner.budget.fault.is_some() {
        return Exit::Done(Outcome::Ended(None));
    }
    let mut at = *next;
    loop {
        let Instruction { ref operation, on_failure } = code[at];
        at += 1;
        let succeeded = match *operation {
            Operation::Yield => return Exit::Done(Outcome::Yielded(on_failure)),
            Operation::Return(value) => return Exit::Done(Outcome::Ended(Some(frame.get(value).clone()))),
            Operation::Stop => return Exit::Done(Outcome::Ended(None)),
            Operation::Call { function, arguments, to } => {
                *next = at;
                return Exit::Call { function, arguments, to, on_failure };
            }
            _ => step(planner, search, frame, cursors, operation, on_failure, &mut at).is_some(),
        };
        if !succeeded {
            if planner.budget.fault.is_some() {
                return Exit::Done(Outcome::Ended(None));
            }
            at = on_failure.0 as usize;
        }
    }
}

/// Carries out one operation. `None` is failure. `next` is the address that follows success.
#[inline(always)]
fn step(
    planner: &mut Planner,
    search: &mut SearchState,
    frame: &mut Frame,
    cursors: &mut [CursorState],
    operation: &Operation,
    on_failure: Address,
    next: &mut usize,
) -> Option<()> {
    let (cx, index) = (&planner.cx, |cursor: Cursor| cursor.0 as usize);
    match *operation {
        Operation::Fail | Operation::Yield | Operation::Return(_) | Operation::Stop | Operation::Call { .. } => {
            return None;
        }
        Operation::Undecided => return give(cx, search, frame, Output::Required, None),
        Operation::SetResume(cursor) => cursors[index(cursor)].next = on_failure.0 as usize,
        Operation::Resume(cursor) => *next = cursors[index(cursor)].next,
        Operation::Trace { ref span, subject, progress } => {
            if search.furthest.as_ref().is_none_or(|furthest| furthest.progress < progress as usize) {
                let subject = subject.map(|it| frame.get(it).clone());
                search.furthest = Some(Furthest { progress: progress as usize, span: **span, subject });
            }
        }

        Operation::Move { to, from } => frame.set(to, frame.get(from).clone()),
        Operation::Option { to, option } => frame.set(to, cx.options.values[option].clone()),
        Operation::Unary { op, to, from } => frame.set(to, operators::unary(cx, op, frame.get(from))?),
        Operation::Binary { op: BinaryOp::As, to, left, right } => {
            let value = planner.numeric_of(frame.get(right)).and_then(|ty| operators::convert(cx, frame.get(left), ty));
            give(cx, search, frame, to, value)?
        }
        Operation::Binary { op, to, left, right } => {
            give(cx, search, frame, to, operators::binary(cx, planner.budget, op, frame.get(left), frame.get(right)))?
        }
        Operation::ShortCircuit { decisive, to, from } => {
            if matches!(*frame.get(from), Value::Bool(value) if value == decisive) {
                frame.set(to, Value::Bool(decisive));
                return None;
            }
        }
        Operation::InRange { to, ref inputs } => {
            let truth = operators::is_in_range(cx, planner.budget, inputs.map(|it| frame.get(it)));
            give(cx, search, frame, to, truth.map(Value::Bool))?
        }
        Operation::Index { to, whole, index } => {
            frame.set(to, operators::index(cx, frame.get(whole), frame.get(index))?)
        }
        Operation::Slice { to, ref inputs } => {
            frame.set(to, operators::slice(cx, planner.budget, inputs.map(|it| frame.get(it)))?)
        }
        Operation::Builtin { builtin, to, ref arguments } => {
            let all: [&Value; 3] =
                std::array::from_fn(|at| arguments.get(at).map_or(&Value::Absent, |&it| frame.get(it)));
            let value = builtins::call(planner, builtin, &all[..arguments.len()]);
            give(&planner.cx, search, frame, to, value)?;
        }
        Operation::StartList(list) => cursors[index(list)].values.clear(),
        Operation::Append { list, from, spreads } => {
            lists::append(planner.budget, &mut cursors[index(list)].values, frame.get(from), spreads)?
        }
        Operation::Gather { list, to, ref into } => {
            frame.set(to, lists::gather(planner, frame, into, &mut cursors[index(list)].values)?)
        }

        Operation::Require(value) => cx.is_true(frame.get(value)).then_some(())?,
        Operation::Same(a, b) => cx.same(frame.get(a), frame.get(b)).then_some(())?,
        Operation::Bind { to, from } => match frame.get(from) {
            Value::Int(_) | Value::Float(_) | Value::Text(_) | Value::Enumerant(..) => return None,
            value => frame.set(to, cx.by_result(value)),
        },
        Operation::BindKnown { to, from, reads_signed } => {
            frame.set(to, patterns::known(cx, frame.get(from), reads_signed)?)
        }
        Operation::TypeOf { to, from } => frame.set(to, planner.type_of(frame.get(from))?.into()),
        Operation::MaskParameters { to, from, bits, exact } => {
            frame.set(to, patterns::mask_parameters(frame.get(from), bits, exact)?)
        }
        Operation::UnpackList { from, ref layout } => {
            let (Value::List(items) | Value::Table(items)) = frame.get(from) else { return None };
            let items = items.clone();
            frame.unpack(layout, items.len(), |at| items[at].clone())?;
        }
        Operation::IsOneOf(opcode, ref ops) => {
            matches!(frame.get(Input::Register(opcode)), Value::Op(op) if ops.contains(op)).then_some(())?
        }
        Operation::Root(to) => frame.set(to, cx.subject(search.root?)),

        Operation::OpenForms { cursor, subject, op, reads_operands } => {
            let cursor = &mut cursors[index(cursor)];
            cursor.origins.clear();
            (cursor.next, cursor.height, cursor.passed) = (0, search.trail.len(), DecorationFlags::empty());
            match subject {
                Some(value) => patterns::open_forms(cx, cursor, frame.get(value), op, reads_operands),
                None => cursor.origins.extend(search.root.filter(|&root| op.is_none_or(|op| cx.op(root).is_a(op)))),
            }
            (!cursor.origins.is_empty()).then_some(())?;
        }
        Operation::NextForm { cursor, op, opcode, result, needs_result, is_matched } => {
            let cursor = &mut cursors[index(cursor)];
            search.trail.truncate(cursor.height);
            let (origin, own) = loop {
                let origin = *cursor.origins.get(cursor.next)?;
                let own = cx.op(origin);
                (cursor.next, cursor.prefix, cursor.is_second) = (cursor.next + 1, 0, false);
                let suits = op.is_none_or(|op| op == own) || patterns::unextend(cx, cursor, own).is_some();
                if suits && (!needs_result || own.has_result()) {
                    break (origin, op.unwrap_or(own));
                }
            };
            planner.budget.spend(1)?;
            if is_matched {
                search.trail.push(Matched { op: own, origin, passed: cursor.passed });
            }
            opcode.into_iter().for_each(|to| frame.set(to, Value::Op(own)));
            result.into_iter().for_each(|to| frame.set(to, cx.subject(origin)));
        }
        Operation::UnpackOperands { cursor, ref layout, may_commute } => {
            let cursor = &mut cursors[index(cursor)];
            cursor.is_second = false;
            patterns::unpack_operands(cx, frame, cursor, layout, &mut search.long_lists)?;
            *next += usize::from(may_commute);
        }
        Operation::Commute { cursor, ref layout } => {
            let cursor = &mut cursors[index(cursor)];
            (cx.commutes && !std::mem::replace(&mut cursor.is_second, true)).then_some(())?;
            patterns::unpack_operands(cx, frame, cursor, layout, &mut search.long_lists)?;
        }
        Operation::Observe(cursor) => {
            let cursor = &cursors[index(cursor)];
            cx.observer.into_iter().for_each(|observe| observe(cursor.origins[cursor.next - 1]));
        }
        Operation::OpenList { cursor, list } => {
            (cursors[index(cursor)].list, cursors[index(cursor)].next) = (Some(list), 0)
        }
        Operation::NextItem { cursor, to } => {
            let cursor = &mut cursors[index(cursor)];
            let item = frame.get(cursor.list?).as_list()?.get(cursor.next)?.clone();
            cursor.next += 1;
            planner.budget.spend(1)?;
            frame.set(to, item);
        }
        Operation::OpenModule { cursor, search: ref wanted } => {
            cx.leave_classes();
            let found = searches::candidates(cx, wanted, frame);
            let cursor = &mut cursors[index(cursor)];
            cursor.origins.clear();
            cursor.origins.extend(found.into_iter().map(Origin::Inst));
            cursor.next = 0;
        }
        Operation::NextInstruction { cursor, to } => {
            let cursor = &mut cursors[index(cursor)];
            planner.budget.spend(if cursor.next == 0 { cursor.origins.len() as u64 } else { 0 })?;
            frame.set(to, Value::Inst(cursor.origins.get(cursor.next)?.inst()?));
            cursor.next += 1;
        }
        Operation::OpenChoice { cursor, list } => {
            let cursor = &mut cursors[index(cursor)];
            cursor.values.clear();
            match list {
                Some(list) => cursor.values.extend_from_slice(frame.get(list).as_list()?),
                None => cursor.values.extend(cursor.origins.iter().filter_map(|origin| origin.inst()).map(Value::Inst)),
            }
            search.chooser.open(cx, cursor);
        }
        Operation::NextChoice { cursor, to } => {
            frame.set(to, search.chooser.next(&mut cursors[index(cursor)])?);
            planner.budget.spend(1)?;
        }

        Operation::Control(ref form) => steer(planner, frame, cursors, form)?,
    }
    Some(())
}

#[inline(always)]
fn give(cx: &Context, search: &mut SearchState, frame: &mut Frame, to: Output, value: Option<Value>) -> Option<()> {
    match (to, value) {
        (Output::Register(to), value) => frame.set(to, value?),
        (Output::Required, Some(Value::Bool(truth))) => truth.then_some(())?,
        (Output::Required, value) => {
            search.is_undecided |= value.is_none();
            cx.is_true(&value?).then_some(())?
        }
    }
    Some(())
}

fn steer(planner: &mut Planner, frame: &mut Frame, cursors: &mut [CursorState], form: &Control) -> Option<()> {
    let read = |register: Register| frame.get(Input::Register(register)).clone();
    let (to, value) = match *form {
        Control::StartBranch(cursor) => {
            cursors[cursor.0 as usize].is_second = false;
            return Some(());
        }
        Control::Branch { cursor, test } => {
            let (test, has_both) = (frame.get(test), &mut cursors[cursor.0 as usize].is_second);
            *has_both = test.is_id();
            return if *has_both {
                control::open_branch(planner, test.clone())
            } else {
                planner.cx.is_true(test).then_some(())
            };
        }
        Control::EndThen { cursor, value } => {
            return cursors[cursor.0 as usize].is_second.then(|| control::open_else(planner, read(value)))?;
        }
        Control::EndElse { cursor, .. } if !cursors[cursor.0 as usize].is_second => return Some(()),
        Control::EndElse { value, .. } => (value, control::close_branch(planner, read(value))?),
        Control::Enter { position, at } => return control::enter(planner, position, frame.get(at)),
        Control::Leave { value } => (value, control::leave(planner, read(value))?),
        Control::OpenLoop { first, carried: Some(to) } => {
            (to, control::open_loop(planner, Some(frame.get(first).clone()))?)
        }
        Control::OpenLoop { carried: None, .. } => return control::open_loop(planner, None).map(drop),
        Control::CloseLoop { value } => (value, control::close_loop(planner, read(value))?),
        Control::OpenOnce { span, ref mentioned } => {
            return control::open_once(planner, span, mentioned.iter().copied().map(read));
        }
        Control::CloseOnce => return planner.draft.nesting.onces.pop().map(drop),
        Control::Break { continues, to } => (to, control::leave_loop(planner, continues)?),
    };
    frame.set(to, value);
    Some(())
}
