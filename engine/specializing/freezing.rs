//! Freezing: specialisation constants become plain ones, and so do the operations on them.

use rustc_hash::FxHashMap;

use super::graph::Graph;
use super::nodes::{NodeId, Operand, Operands};
use super::settings::{SettingError, Settings};
use super::stack::with_stack;
use super::template::Template;
use crate::analysis::Db;
use crate::semantics::{Concrete, Operation};
use crate::spirv::decorations::DecorationFlags;
use crate::spirv::module::{Words, encode};
use crate::spirv::{Constant, Id, Module, Op, TypeId, binary};
use crate::transform::{Editor, declarations};

/// An instruction has at most 65,535 words.
const MAX_PARTS: u32 = u16::MAX as u32 - 3;

pub struct Frozen<'t> {
    pub graph: Graph<'t>,
    /// What stands for each node of the template.
    pub values: Vec<NodeId>,
}

impl<'t> Frozen<'t> {
    pub fn new(template: &'t Template, settings: &Settings) -> Result<Frozen<'t>, SettingError> {
        let mut frozen = Frozen { graph: Graph::new(template), values: template.leaders.clone() };
        for setting in &settings.values {
            for target in setting.targets(template)? {
                let ((op, operands), ty) = (setting.spell(template, target)?, template.node(target.node).ty);
                frozen.values[target.node.index()] =
                    ty.map_or(target.node, |ty| frozen.graph.declare(op, ty, &operands));
            }
        }
        for constant in &template.spec_constants {
            let is_kept = settings.keeps_others && constant.spec_id.is_some();
            if !is_kept && frozen.value_of(constant.node).is_none() {
                frozen.values[constant.node.index()] = frozen.freeze(constant.node).unwrap_or(constant.node);
            }
        }
        Ok(frozen)
    }

    /// The plain constant that a specialisation constant has become.
    pub fn value_of(&self, node: NodeId) -> Option<NodeId> {
        let value = self.graph.op(node).is_spec_constant().then(|| self.values[node.index()])?;
        self.graph.op(value).is_constant().then_some(value)
    }

    fn freeze(&mut self, node: NodeId) -> Option<NodeId> {
        let template = self.graph.template;
        let (op, ty, mut operands) = (template.node(node).op, template.node(node).ty?, Operands::new());
        for &operand in template.operands(node) {
            operands.push(match operand.node().map(|id| self.values[id.index()]) {
                Some(id) if self.graph.op(id) == Op::Undef => {
                    Operand::Node(self.graph.declare(Op::ConstantNull, self.graph.node(id).ty?, &[]))
                }
                value => value.map_or(operand, Operand::Node),
            });
        }
        let plain = match (op, &operands[..]) {
            (Op::SpecConstantOp, [opcode, operands @ ..]) => {
                return self.operate(Op::from_opcode(opcode.literal()?), ty, operands);
            }
            (Op::SpecConstant, _) => Op::Constant,
            (Op::SpecConstantTrue, _) => Op::ConstantTrue,
            (Op::SpecConstantFalse, _) => Op::ConstantFalse,
            (Op::SpecConstantComposite, _) => Op::ConstantComposite,
            (Op::SpecConstantCompositeReplicateEXT, _) => Op::ConstantCompositeReplicateEXT,
            _ => return None,
        };
        operands.iter().all(|&it| self.graph.is_constant(it)).then(|| self.graph.declare(plain, ty, &operands))
    }

    fn operate(&mut self, op: Op, ty: NodeId, operands: &[Operand]) -> Option<NodeId> {
        if !operands.iter().all(|&it| self.graph.is_constant(it)) {
            return self.graph.fold(op, ty, operands).filter(|&it| self.graph.op(it).is_constant());
        }
        match (op, operands) {
            (Op::CompositeExtract, [whole, path @ ..]) => {
                path.iter().try_fold(whole.node()?, |whole, index| self.part(whole, index.literal()?))
            }
            (Op::CompositeInsert, [part, whole, path @ ..]) => self.insert(part.node()?, whole.node()?, path),
            _ => self.graph.fold(op, ty, operands).or_else(|| {
                // The host computes these, so any result that it may give will do: also where that is undefined.
                let dialect = self.graph.template.folding.dialect;
                self.graph.compute((op, ty), operands, |operation: &Operation| {
                    let lanes = operation.evaluate(&Concrete, dialect)?.iter().map(|it| it.value.lane).collect();
                    Some(Constant { ty: operation.ty, lanes })
                })
            }),
        }
    }

    /// The length of an array may have been frozen too.
    fn part_count(&self, ty: NodeId) -> Option<u32> {
        let template = self.graph.template;
        let length = || self.graph.scalar(self.values[template.operand(ty, 1)?.index()])?.try_into().ok();
        template.ty(ty)?.part_count.or_else(|| length().filter(|_| template.node(ty).op == Op::TypeArray))
    }

    fn part(&mut self, whole: NodeId, index: u32) -> Option<NodeId> {
        let (template, ty) = (self.graph.template, self.graph.node(whole).ty?);
        (index < self.part_count(ty)?).then_some(())?;
        let part_type = template.part_type(ty, index).or(template.operand(ty, 0))?;
        let part = match self.graph.op(whole) {
            Op::ConstantNull => None,
            Op::ConstantComposite => self.graph.operands(whole).get(index as usize)?.node(),
            _ => self.graph.operands(whole).first()?.node(),
        };
        let part = part.filter(|&it| self.graph.op(it) != Op::Undef);
        Some(part.unwrap_or_else(|| self.graph.declare(Op::ConstantNull, part_type, &[])))
    }

    fn insert(&mut self, part: NodeId, whole: NodeId, path: &[Operand]) -> Option<NodeId> {
        let [index, rest @ ..] = path else { return Some(part) };
        let (ty, index) = (self.graph.node(whole).ty?, index.literal()?);
        let count = self.part_count(ty).filter(|&count| count <= MAX_PARTS)?;
        let old = self.part(whole, index)?;
        let new = with_stack(|| self.insert(part, old, rest))?;
        let parts = (0..count).map(|at| if at == index { Some(new) } else { self.part(whole, at) }.map(Operand::Node));
        let parts: Operands = parts.collect::<Option<_>>()?;
        Some(self.graph.declare(Op::ConstantComposite, ty, &parts))
    }

    /// The module as it came in, but for these constants.
    pub fn in_place(&self) -> Module {
        let template = self.graph.template;
        let module = binary::read(template.words.to_vec()).expect("the template was read from these words");
        let (mut editor, mut declared) = (Editor::new(Db::new(module, None)), FxHashMap::default());
        for constant in &template.spec_constants {
            let Some(value) = self.value_of(constant.node) else { continue };
            let (ty, operands) = self.spell(&mut editor, value, &mut declared);
            if let Some(inst) = editor.db.module.definition(constant.id) {
                let words = encode(self.graph.op(value), ty, constant.id, &operands);
                editor.overwrite(inst, &words, DecorationFlags::empty());
                declared.entry(value).or_insert(constant.id);
            }
        }
        editor.db.module
    }

    /// The type and the operands of a constant, whose parts are declared if need be.
    fn spell(&self, editor: &mut Editor, constant: NodeId, declared: &mut FxHashMap<NodeId, Id>) -> (TypeId, Words) {
        let mut id_of = |node: NodeId| match (self.graph.template.ids.get(node.index()), declared.get(&node)) {
            (Some(&Some(id)), _) | (_, Some(&id)) => id,
            _ => {
                let (ty, operands) = with_stack(|| self.spell(editor, node, declared));
                *declared.entry(node).or_insert(declarations::declare(editor, self.graph.op(node), ty, &operands))
            }
        };
        let ty = id_of(self.graph.node(constant).ty.expect("a constant is declared with a type")).as_type();
        let word = |operand: &Operand| match *operand {
            Operand::Node(node) => id_of(node).word(),
            Operand::Literal(word) => word,
        };
        (ty, self.graph.operands(constant).iter().map(word).collect())
    }
}
