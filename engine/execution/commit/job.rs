//! Putting one plan's instructions into the module, in place of the one that it matched.

use std::num::NonZeroU64;

use enumerants::{Capability, FunctionControl, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::destination::{Destination, anchor, builds_on, current_span};
use crate::analysis::Fact;
use crate::execution::plan::{Directive, Donated, Instance, NEW_MEMBER, Operand, Plan, Span, Step};
use crate::language::{HelperId, Position};
use crate::semantics::typing::Type;
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::module::{Words, encode, statement};
use crate::spirv::traits::Section;
use crate::spirv::{FunctionId, Id, Inst, Label, Op, TypeId, blocks, words};
use crate::transform::builder::{Builder, Made};
use crate::transform::cloning::{self, DetachedRegion, Renaming};
use crate::transform::link::Linker;
use crate::transform::peeling::Peeling;
use crate::transform::placement::{beside, hoist_declarations};
use crate::transform::removal::Removal;
use crate::transform::{Editor, NarrowedBranch, Phase, Retyped, Transform, TypeChange, annotations, declarations};

/// What the plans of a run share.
#[derive(Default)]
pub struct Shared {
    /// The function made for each `fn` and list of parameter types.
    helpers: FxHashMap<(Option<HelperId>, Vec<Type>), FunctionId>,
    linker: Linker,
    /// What each step within a `once` has made.
    made_once: FxHashMap<NonZeroU64, Option<Id>>,
    /// The transformations that wait for the end of the batch.
    pub deferred: Vec<(&'static Transform, Inst)>,
    pub peelings: Vec<Peeling>,
    pub renumbers: bool,
    /// The global variables that no interface lists yet.
    pub new_globals: Vec<Id>,
}

pub struct Job<'a> {
    editor: &'a mut Editor,
    shared: &'a mut Shared,
    plan: &'a Plan,
    builder: Builder,
    /// The result of each step so far.
    ids: SmallVec<[Option<Id>; 4]>,
    /// The instruction that the plan's result is to become, keeping its id.
    target: Option<Inst>,
    /// The code that the plan moves.
    region: Option<Box<DetachedRegion>>,
    /// The directives that lead to where it ended, each with the place for code there now.
    entrances: Vec<(Directive, Inst)>,
}

impl<'a> Job<'a> {
    pub fn new(editor: &'a mut Editor, shared: &'a mut Shared, plan: &'a Plan) -> Job<'a> {
        Job {
            editor,
            shared,
            plan,
            builder: Builder::default(),
            ids: SmallVec::new(),
            target: None,
            region: None,
            entrances: Vec::new(),
        }
    }

    /// Carries out the plan at `root`, and gives the instructions that it made.
    pub fn replace(mut self, root: Inst) -> Made {
        let (plan, module) = (self.plan, &self.editor.db.module);
        let (old, keeps_root) = (module.result(root), builds_on(module, plan, root));
        let (former_op, former_type) = (module.op(root), module.result_type(root));
        let former_targets = Vec::from_iter(blocks::targets(module, root));
        let has_own_mask = self.editor.db.features.has(Capability::FloatControls2);
        let fast_math = has_own_mask.then(|| annotations::stated_fast_math(module, old)).flatten();
        self.builder.anchor = anchor(module, plan, self.editor.forwarding.place(root));
        self.target = (!keeps_root).then_some(root);
        plan.region().into_iter().for_each(|(span, _)| self.detach(span, root));
        if plan.result.is_some() {
            self.editor.db.suspects.entry(root).and_modify(|it| it.needs_rewriting = false);
        }
        self.run();
        fast_math.inspect(|&fast_math| {
            annotations::hand_down_fast_math(&mut self.editor.db.module, fast_math, &self.builder.made)
        });
        match &plan.result {
            Some(_) if former_op.is_branch() => self.note_narrowing(root, former_op, former_targets),
            Some(result)
                if former_op.is_variable()
                    && let Some(value) = self.id(result) =>
            {
                let is_retyped = self.editor.db.module.type_of(value) != former_type;
                self.editor.repairs.retyped.extend(is_retyped.then_some(Retyped { value, former_type }));
            }
            _ => {}
        }
        for (index, operands) in &plan.facts {
            let words = operands.iter().filter_map(|operand| self.word(operand)).collect();
            self.editor.db.record(Fact { index: *index, words });
        }
        match &plan.result {
            None => {}
            Some(_) if self.builder.made.contains(&root) => {}
            Some(_) if old.is_none() => self.editor.discard(root),
            Some(Operand::Constant(constant)) if self.editor.db.module.is_global(root) && !keeps_root => {
                let (op, ty, operands) = declarations::spell_constant(self.editor, constant);
                self.editor.overwrite(root, &encode(op, ty, old, &operands), DecorationFlags::empty());
            }
            Some(result) => {
                if let Some((old, new)) = old.zip(self.id(result)).filter(|(old, new)| old != new) {
                    self.substitute(root, old, new, keeps_root);
                }
            }
        }
        self.builder.made
    }

    /// Takes the plan's region out of the module. What was to go before its end goes in its place.
    fn detach(&mut self, span: Span, root: Inst) {
        let Some(Span { first, end: Some(end) }) = current_span(self.editor, self.plan, root, span) else { return };
        let (module, forwarding) = (&self.editor.db.module, &self.editor.forwarding);
        let is_at_end = |anchor: Option<Inst>| anchor.is_some_and(|it| forwarding.region_edge(it) == end);
        let leads_there = |it: &Directive| matches!(*it, Directive::Enter(side, at) if is_at_end(beside(module, side, forwarding.place(at))));
        let (entrances, starts_there) =
            (Vec::from_iter(self.plan.directives().filter(leads_there)), is_at_end(self.builder.anchor));
        let mut builder = Builder::at(Some(end));
        self.region = Some(cloning::detach(self.editor, &mut builder, first).into());
        self.entrances = entrances.into_iter().map(|it| (it, builder.place())).collect();
        if starts_there {
            self.builder.anchor = builder.anchor;
        }
    }

    /// Carries out a plan that only declares, and gives its result.
    pub fn declare(mut self) -> Option<Id> {
        self.run();
        self.plan.result.as_ref().and_then(|result| self.id(result))
    }

    /// Asks for a repair if a branch has lost targets, or is another kind of branch now.
    fn note_narrowing(&mut self, branch: Inst, former_op: Op, former_targets: Vec<Label>) {
        let module = &self.editor.db.module;
        let targets = FxHashSet::from_iter(blocks::targets(module, branch));
        let is_narrowed = module.op(branch) != former_op || !former_targets.iter().all(|to| targets.contains(to));
        if let Some(function) = module.function(branch).filter(|_| is_narrowed) {
            self.editor.repairs.narrowed.entry(function).or_default().push(NarrowedBranch { branch, former_op });
        }
    }

    /// Gives the step's result, if it has a type.
    fn direct(&mut self, step: &Step, directive: Directive, ty: Option<TypeId>, operands: &[u32]) -> Option<Id> {
        let (editor, builder) = (&mut *self.editor, &mut self.builder);
        let (module, operand) = (&mut editor.db.module, operands.first().copied().map(Id));
        match directive {
            _ if let Some(&(_, place)) = self.entrances.iter().find(|&&(own, _)| own == directive) => {
                builder.enter(editor, Position::Before, place)
            }
            Directive::Enter(position, at) => builder.enter(editor, position, at),
            Directive::Retype(old) => {
                let members = operands.get(1..).filter(|it| !it.is_empty());
                editor.repairs.type_changes.push(TypeChange {
                    old: module.result(old)?.as_type(),
                    new: operand?.as_type(),
                    is_model: matches!(step.operands[0], Operand::Step(_)),
                    members: members.map(|all| all.iter().map(|&it| Some(it).filter(|_| it != NEW_MEMBER)).collect()),
                });
            }
            Directive::Peel(merge, count) => self.shared.peelings.push(Peeling { merge, count: count.into() }),
            Directive::Renumber => self.shared.renumbers = true,
            Directive::If => builder.open_branch(editor, operand?),
            Directive::Else => builder.open_else(operand),
            Directive::Loop => return builder.open_loop(editor, ty.zip(operand)),
            Directive::Leave | Directive::Join | Directive::Repeat => return builder.close(editor, ty, operand),
            Directive::Break(outer) => {
                let target = outer.and_then(|(merge, operand)| module.label_operand(merge, operand.into()));
                builder.leave_loop(editor, target);
            }
            Directive::Here => return module.block(builder.place()).map(Label::id),
            Directive::Borrow(_) => return operand,
            Directive::Replace(inst) if module.result(inst) == operand => {}
            Directive::Replace(inst) => {
                editor.replace_uses(editor.db.module.result(inst)?, operand?, &builder.made);
                self.shared.deferred.push((Transform::of::<Removal>(), inst));
            }
            Directive::Set(inst, word) => module.set_word(inst, word.into(), operand?),
            Directive::Arguments(call) => {
                let (callee, id) = (module.callee(call)?, module.result(call));
                let words =
                    encode(Op::FunctionCall, module.result_type(call), id, &[&[callee.word()], operands].concat());
                editor.overwrite(call, &words, editor.db.module.flags(id));
                editor.db.changed_signatures.insert(callee);
            }
            Directive::Region(_) => self
                .region
                .iter_mut()
                .for_each(|region| _ = cloning::put_at(editor, builder, region, &mut Renaming::default())),
            Directive::Outline(_) => {
                self.region.iter_mut().for_each(|region| cloning::outline(editor, builder, region))
            }
            Directive::Hoist(inst) if !module.is_present(inst) => {}
            Directive::Hoist(inst) => module.move_into(inst, builder.place(), module.parent(builder.place())),
            Directive::Transform(transform, at) if transform.phase == Phase::AtOnce => {
                // One that runs at once adds too little to pass a limit, and the end of the batch checks those.
                _ = (transform.apply_all)(editor, vec![at]);
            }
            Directive::Transform(transform, at) => self.shared.deferred.push((transform, at)),
            Directive::Raise(version) => {
                editor.repairs.raised_from.get_or_insert(module.version);
                module.raise_version(version);
            }
        }
        None
    }

    /// Makes the steps that are not made yet.
    fn run(&mut self) {
        let plan = self.plan;
        for (index, step) in plan.steps.iter().enumerate().skip(self.ids.len()) {
            let is_result = matches!(plan.result, Some(Operand::Step(result)) if result as usize == index);
            let once = step.once.filter(|_| matches!(Destination::of(step), Destination::Section(_)));
            let is_there = |&id: &Option<Id>| id.is_none() || self.editor.db.module.definition(id).is_some();
            let known = once.and_then(|key| self.shared.made_once.get(&key).copied()).filter(is_there);
            let id = known.unwrap_or_else(|| self.make(step, is_result));
            self.shared.made_once.extend(once.map(|key| (key, id)));
            self.ids.push(id);
        }
    }

    fn make(&mut self, step: &Step, is_result: bool) -> Option<Id> {
        let ty = step.ty.filter(|_| step.op.has_type()).and_then(|ty| self.declare_type(ty));
        let mut operands: Words = step.operands.iter().filter_map(|operand| self.word(operand)).collect();
        let (place, flags) = (Destination::of(step), step.kept_flags(is_result));
        if let Some(directive) = step.directive {
            let id = self.direct(step, directive, ty, &operands);
            if ty.is_some() {
                annotations::decorate(&mut self.editor.db.module, id, flags);
            }
            return id;
        }
        let module = &self.editor.db.module;
        if self.builder.is_nested()
            && step.operands.iter().filter_map(Operand::id).any(|id| module.is_handle(module.type_of(id)))
        {
            self.editor.repairs.dominance.extend(self.builder.anchor.and_then(|anchor| module.function(anchor)));
        }
        match step.op {
            Op::Phi => operands
                .iter_mut()
                .skip(1)
                .step_by(2)
                .for_each(|from| *from = self.editor.forwarding.block_end(Label(*from)).word()),
            // Workgroup memory takes no other spelling of zero.
            Op::Variable
                if let [Operand::Literal(class), Operand::Constant(first)] = &step.operands[..]
                    && *class == StorageClass::Workgroup as u32
                    && first.lanes.iter().all(|&lane| lane == 0) =>
            {
                let spelled = Id(operands[1]);
                self.editor.db.module.orphans.push(spelled);
                let ty = self.editor.db.module.type_of(spelled);
                operands[1] = declarations::declare(self.editor, Op::ConstantNull, ty, &[]).word();
            }
            Op::SampledImage => {
                self.editor.repairs.dominance.extend(self.editor.db.module.function(self.builder.place()))
            }
            Op::FunctionParameter => self
                .editor
                .repairs
                .signatures
                .extend(self.builder.parameters.and_then(|next| self.editor.db.module.function(next))),
            op if op.is_terminator() && self.builder.is_nested() => {
                let words = declarations::encode_any(self.editor, op, None, None, &operands);
                self.builder.terminate(self.editor, &words);
                self.builder.made.push(self.builder.place());
                return None;
            }
            _ => {}
        }
        let is_at_root = !self.builder.is_nested() || matches!(place, Destination::Section(_));
        if let Some(root) = self.target.filter(|&root| is_result && is_at_root && self.may_become(root, place)) {
            let id = self.editor.db.module.result(root);
            let words = declarations::encode_any(self.editor, step.op, ty, id, &operands);
            self.become_result(root, place, &words, flags);
            return id;
        }
        if let Some(id) = self.find_equal(step.op, ty, &operands) {
            return Some(id);
        }
        let id = step.op.has_result().then(|| self.editor.db.module.fresh(step.op.is_shared()));
        let words = declarations::encode_any(self.editor, step.op, ty, id, &operands);
        let inst = match place {
            Destination::Section(section) => declarations::add_to(self.editor, section, &words),
            _ => {
                let next = self.position(place);
                self.editor.db.module.insert_before(next, &words)
            }
        };
        self.builder.made.push(inst);
        if !matches!(place, Destination::Section(_)) {
            annotations::decorate(&mut self.editor.db.module, id, flags);
        } else if step.op.is_variable() {
            self.shared.new_globals.extend(id);
        }
        id
    }

    /// Whether an instruction can turn into one that belongs in `place`, and stay in its section or block.
    fn may_become(&self, root: Inst, place: Destination) -> bool {
        let module = &self.editor.db.module;
        match (place, module.op(root)) {
            (_, Op::Function) => true,
            (Destination::Parameters, _) => false,
            (Destination::Section(section), op) => {
                module.is_global(root) && op.section().unwrap_or(Section::Globals) == section
            }
            (Destination::Variables, op) => op.is_variable() && !module.is_global(root),
            _ => module.block(root).is_some(),
        }
    }

    fn become_result(&mut self, root: Inst, place: Destination, words: &[u32], flags: DecorationFlags) {
        let old_op = self.editor.db.module.op(root);
        self.editor.overwrite(root, words, flags);
        self.builder.made.push(root);
        let op = self.editor.db.module.op(root);
        if self.builder.anchor == Some(root) && !op.is_terminator() && !op.is_merge() {
            self.builder.anchor = self.editor.db.module.after(root).next();
        }
        let was_head = old_op == Op::Phi || old_op.is_variable();
        if place == Destination::Code && was_head || place == Destination::Phis && old_op != Op::Phi {
            let next = self.position(place);
            self.editor.db.module.move_into(root, next, self.editor.db.module.parent(next));
        }
    }

    /// The instruction before which one of a function's goes.
    fn position(&self, place: Destination) -> Inst {
        let module = &self.editor.db.module;
        if let (Destination::Parameters, Some(next)) = (place, self.builder.parameters) {
            return next;
        }
        let anchor = self.builder.place();
        let block = match place {
            Destination::Variables => module.labels(module.function(anchor)).next(),
            Destination::Phis => module.block(anchor),
            _ => None,
        };
        block.and_then(|label| module.block_body(label).next()).unwrap_or(anchor)
    }

    /// Makes the users of `root` use `new`.
    fn substitute(&mut self, root: Inst, old: Id, new: Id, keeps_root: bool) {
        let module = &mut self.editor.db.module;
        let loses_flag = (module.flags(old) - module.flags(new)).contains(DecorationFlags::NON_UNIFORM);
        if !keeps_root
            && self.builder.anchor.is_some()
            && (module.is_pinned(old) || loses_flag && !module.op_of(new).is_constant())
        {
            let copy = encode(Op::CopyObject, module.type_of(old), old, &[new.word()]);
            return self.become_result(root, Destination::Code, &copy, DecorationFlags::empty());
        }
        if module.is_global(root) {
            // Other declarations may use it, so the new one must come as early.
            let next = module
                .after(root)
                .next()
                .filter(|&next| module.order(next) < module.order(module.end_of(Section::Globals)));
            self.builder
                .made
                .extend(next.map_or(Vec::new(), |next| hoist_declarations(&mut self.editor.db.module, &[new], next)));
        }
        self.editor.replace_uses(old, new, &self.builder.made);
        if !keeps_root && self.editor.db.module.use_count(old) == 0 {
            annotations::hand_over(&mut self.editor.db.module, old, new);
            self.editor.discard(root);
        }
    }

    /// The id that an operand has in the module. Whatever it needs is declared.
    fn id(&mut self, operand: &Operand) -> Option<Id> {
        match *operand {
            Operand::Id(id) => Some(self.editor.forwarding.value(id)),
            Operand::Step(step) => self.ids[step as usize],
            Operand::Constant(ref constant) => Some(declarations::declare_constant(self.editor, constant)),
            Operand::Type(numeric) => Some(declarations::declare_numeric(self.editor, numeric).id()),
            Operand::Helper(ref helper) => Some(self.declare_helper(helper).id()),
            Operand::Literal(_) => None,
            Operand::Class(_) => unreachable!("extraction turns classes into values"),
        }
    }

    fn word(&mut self, operand: &Operand) -> Option<u32> {
        if let Operand::Literal(word) = *operand { Some(word) } else { self.id(operand).map(Id::word) }
    }

    fn declare_type(&mut self, ty: Type) -> Option<TypeId> {
        self.id(&ty.into()).map(Id::as_type)
    }

    /// An instruction of the module that a step would only repeat.
    fn find_equal(&self, op: Op, ty: Option<TypeId>, operands: &[u32]) -> Option<Id> {
        let (module, index) = (&self.editor.db.module, self.ids.len() as u32);
        if matches!(op, Op::ExtInstImport | Op::String) {
            return module
                .with_op(op)
                .find(|&inst| module.operands(inst) == operands)
                .and_then(|inst| module.result(inst));
        }
        if !op.is_shared() {
            return None;
        }
        // What the plan goes on to decorate is a thing of its own.
        let mut decorations = self.plan.steps.iter().filter(|step| step.op.is_decoration());
        let is_own = decorations.any(|step| matches!(step.operands[0], Operand::Step(target) if target == index));
        // So is a model for another type, which must stay as it is while others change.
        let is_model = |step: &Step| matches!((step.directive, step.operands.first()), (Some(Directive::Retype(_)), Some(&Operand::Step(it))) if it == index);
        let is_aggregate = op.is_aggregate();
        self.editor
            .db
            .find_declaration(op, ty, operands)
            .filter(|_| !(is_own || is_aggregate && self.plan.steps.iter().any(is_model)))
    }

    /// The function for a `fn` at some types.
    pub fn declare_helper(&mut self, helper: &Instance) -> FunctionId {
        let key = (helper.helper, helper.parameters.iter().map(|&(_, ty)| ty).collect::<Vec<Type>>());
        let is_intact = |id: &&FunctionId| {
            self.editor.db.module.definition(**id).is_some() && !self.editor.db.changed_signatures.contains(id)
        };
        if let Some(&id) = self.shared.helpers.get(&key).filter(is_intact) {
            return id;
        }
        if let Some(Donated { source, module: donor, function }) = &helper.linked {
            // Mutations may have been at work on an earlier copy.
            if self.editor.is_replayable {
                self.shared.linker = Linker::default();
            }
            return self.shared.linker.link(self.editor, *source, donor, *function);
        }
        let function = Job::new(self.editor, self.shared, &helper.body).define(helper);
        self.shared.helpers.insert(key, function);
        function
    }

    /// Makes a function whose body is the plan.
    fn define(mut self, helper: &Instance) -> FunctionId {
        let declared = |ty| self.declare_type(ty).expect("the types of a `fn` exist");
        let types = Vec::from_iter(
            [helper.result].into_iter().chain(helper.parameters.iter().map(|&(_, ty)| ty)).map(declared),
        );
        let signature = declarations::declare_signature(self.editor, types[0], types[1..].iter().copied());

        let module = &mut self.editor.db.module;
        let (end, function) = (module.end_of(Section::Functions), module.fresh_id().as_function());
        module.insert_before(
            end,
            &encode(Op::Function, types[0], function, &words![FunctionControl::NONE.bits(), signature]),
        );
        for &ty in &types[1..] {
            let parameter = module.fresh_id();
            self.ids.push(Some(parameter));
            module.insert(end, function, &encode(Op::FunctionParameter, ty, parameter, &[]));
        }
        let label = module.fresh_label();
        module.insert(end, function, &encode(Op::Label, None, label, &[]));
        let placeholder = module.insert(end, label, &statement(Op::Unreachable, &[]));
        module.insert(end, function, &statement(Op::FunctionEnd, &[]));

        annotations::name(&mut self.editor.db.module, function.id(), &helper.name);
        self.ids
            .iter()
            .flatten()
            .zip(&helper.parameters)
            .for_each(|(&id, (name, _))| annotations::name(&mut self.editor.db.module, id, name));
        self.builder.anchor = Some(placeholder);
        self.run();
        self.editor.db.module.remove(placeholder);
        function
    }
}
