//! Writing a variant: its residual code, what that needs, and all that the host can see. Ids are numbered anew.

use enumerants::{Decoration, StorageClass};

use super::dead_code::Entry;
use super::freezing::Frozen;
use super::graph::Graph;
use super::nodes::{NodeId, Operand};
use super::stack::with_stack;
use crate::spirv::binary::MAGIC;
use crate::spirv::traits::Section;
use crate::spirv::{MAX_BOUND, Op};

struct Writer<'w> {
    frozen: &'w Frozen<'w>,
    graph: &'w Graph<'w>,
    /// The id of each node that is needed, or else zero. A branch has that of its block.
    ids: Vec<u32>,
    bound: u32,
    /// The nodes outside functions that have been written.
    is_declared: Vec<bool>,
    /// Those that are needed, in the order of their ids.
    needed: Vec<NodeId>,
    words: Vec<u32>,
}

/// `None` if it would pass a limit of SPIR-V.
pub fn write(frozen: &Frozen, entries: &[Entry]) -> Option<Vec<u32>> {
    let (graph, template) = (&frozen.graph, frozen.graph.template);
    let mut writer = Writer {
        frozen,
        graph,
        ids: vec![0; graph.len()],
        bound: 1,
        is_declared: vec![false; graph.len()],
        needed: Vec::with_capacity(256),
        words: Vec::with_capacity(4096),
    };
    writer.number(entries);
    writer.words.extend([MAGIC, template.version.word(), template.words[2], writer.bound, template.words[4]]);
    let in_head = |&&id: &&NodeId| graph.op(id).section().is_some_and(|it| it < Section::Names);
    let (head, rest) = template.globals.split_at(template.globals.iter().take_while(in_head).count());
    let (processes, declarations) =
        rest.split_at(rest.iter().take_while(|&&it| graph.op(it) == Op::ModuleProcessed).count());
    head.iter().try_for_each(|&id| writer.global(id))?;
    writer.annotations(Section::Names)?;
    processes.iter().try_for_each(|&id| writer.global(id))?;
    writer.annotations(Section::Annotations)?;
    declarations.iter().try_for_each(|&id| writer.global(id))?;
    for index in 0..writer.needed.len() {
        Some(writer.needed[index]).filter(|&it| graph.op(it).is_shared()).map_or(Some(()), |it| writer.global(it))?;
    }
    entries.iter().try_for_each(|entry| writer.function(entry))?;
    (writer.bound <= MAX_BOUND).then_some(writer.words)
}

impl Writer<'_> {
    /// A frozen constant keeps its place and its decorations, and has the words of its value.
    fn source(&self, id: NodeId) -> NodeId {
        self.frozen.value_of(id).unwrap_or(id)
    }

    fn need(&mut self, id: NodeId) {
        if self.ids[id.index()] == 0 {
            self.ids[id.index()] = self.bound;
            self.bound += 1;
            self.needed.push(id);
        }
    }

    /// Whether a node outside functions stays even if no code needs it.
    fn is_visible(&self, id: NodeId) -> bool {
        let (graph, node) = (self.graph, self.graph.node(id));
        let is_hidden = |class: &Operand| match class.literal().and_then(StorageClass::from_u32) {
            Some(StorageClass::Private) => true,
            // Blocks of it may overlap, and then an initialiser is seen through the others.
            Some(StorageClass::Workgroup) => graph.operands(id).len() == 1,
            _ => false,
        };
        match node.op {
            Op::Variable => !graph.operands(id).first().is_some_and(is_hidden),
            Op::String | Op::Undef => false,
            // The checks must see what the constants have made of it.
            op if op.is_type() && node.origin.is_some() => graph.used_by(id).any(|it| graph.op(it).is_spec_constant()),
            op if op.is_constant() || op.is_spec_constant() => {
                self.annotations_of(id).any(|it| graph.op(it) != Op::Name && node.flags.is_opaque())
            }
            _ => true,
        }
    }

    fn number(&mut self, entries: &[Entry]) {
        let (graph, template) = (self.graph, self.graph.template);
        template.globals.iter().for_each(|&id| {
            if self.is_visible(id) {
                self.need(id)
            }
        });
        for Entry { function, code } in entries {
            self.need(*function);
            let mut block = 0;
            for &id in code {
                self.need(id);
                block = if graph.op(id) == Op::Label { self.ids[id.index()] } else { block };
                self.ids[id.index()] = if graph.op(id).is_branch() { block } else { self.ids[id.index()] };
            }
        }
        let mut next = 0;
        while let Some(&id) = self.needed.get(next) {
            next += 1;
            // An entry point lists only the variables that stay for another reason.
            let count = if graph.op(id) == Op::EntryPoint { 1 } else { usize::MAX };
            graph.used_by(self.source(id)).take(count).chain(graph.node(id).line).for_each(|it| self.need(it));
            let described =
                Vec::from_iter(self.annotations_of(id).filter(|&it| {
                    !matches!(graph.op(it), Op::Name | Op::MemberName | Op::Decorate | Op::MemberDecorate)
                }));
            described.into_iter().flat_map(|it| graph.used_by(it).skip(1)).for_each(|it| self.need(it));
        }
    }

    fn annotations_of(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let (graph, is_frozen) = (self.graph, self.frozen.value_of(id).is_some());
        let all = graph.node(id).origin.and_then(|origin| graph.template.annotations.get(&origin));
        let spec_id = Operand::Literal(Decoration::SpecId as u32);
        let is_spec_id = move |it: NodeId| graph.op(it) == Op::Decorate && graph.operands(it).get(1) == Some(&spec_id);
        all.into_iter().flatten().copied().filter(move |&it| !(is_frozen && is_spec_id(it)))
    }

    fn annotations(&mut self, section: Section) -> Option<()> {
        for index in 0..self.needed.len() {
            let (graph, target) = (self.graph, self.needed[index]);
            let all = self.annotations_of(target).filter(|&it| graph.op(it).section() == Some(section));
            for annotation in smallvec::SmallVec::<[NodeId; 8]>::from_iter(all) {
                let start = self.words.len();
                self.instruction(annotation)?;
                self.words[start + 1] = self.ids[target.index()];
            }
        }
        Some(())
    }

    /// Writes a node that is needed, after those constants of its own that have no place yet.
    fn global(&mut self, id: NodeId) -> Option<()> {
        if self.ids[id.index()] == 0 || std::mem::replace(&mut self.is_declared[id.index()], true) {
            return Some(());
        }
        let (graph, source) = (self.graph, self.source(id));
        if graph.op(source).is_constant() {
            graph.used_by(source).try_for_each(|part| with_stack(|| self.global(part)))?;
        }
        self.instruction(id)
    }

    fn function(&mut self, Entry { function, code }: &Entry) -> Option<()> {
        let (graph, mut line) = (self.graph, None);
        self.instruction(*function)?;
        for &id in code {
            let node = graph.node(id);
            match node.op {
                Op::Label => line = None,
                op if op == Op::Phi || op.is_variable() || op.is_branch() || op.is_merge() || node.line == line => {}
                _ => {
                    line = node.line;
                    line.map_or(Some(()), |line| self.instruction(line))?;
                    self.words.extend(line.is_none().then(|| 1 << 16 | Op::NoLine.info().number));
                }
            }
            self.instruction(id)?;
        }
        self.words.push(1 << 16 | Op::FunctionEnd.info().number);
        Some(())
    }

    fn instruction(&mut self, id: NodeId) -> Option<()> {
        let (graph, source, start) = (self.graph, self.source(id), self.words.len());
        let (node, ids) = (graph.node(source), &self.ids);
        self.words.push(if node.op.set().is_some() { Op::ExtInst } else { node.op }.info().number);
        self.words.extend(node.ty.map(|ty| ids[ty.index()]));
        self.words.extend(node.op.has_result().then(|| ids[id.index()]));
        if let Some(set) = node.op.set() {
            let (_, import) = graph.template.imports.iter().find(|(own, _)| std::ptr::eq(*own, set))?;
            self.words.extend([ids[import.index()], node.op.info().number]);
        }
        for &operand in graph.operands(source) {
            match operand {
                Operand::Node(variable) if node.op == Op::EntryPoint && ids[variable.index()] == 0 => {}
                Operand::Node(other) => self.words.push(ids[other.index()]),
                Operand::Literal(word) => self.words.push(word),
            }
        }
        self.words[start] |= u32::from(u16::try_from(self.words.len() - start).ok()?) << 16;
        Some(())
    }
}
