//! What a shader hands on, other than through buffers: the outputs of its stage, and effects with their operands.

use enumerants::StorageClass;

use super::run::{Interpreter, defined};
use super::stop::Stop;
use crate::semantics::typing::Type;
use crate::spirv::{Id, Inst, Numeric, Op};

impl Interpreter<'_, '_> {
    fn number_in_run(&self) -> u32 {
        self.invocation.group * self.results.shape.invocations + self.invocation.index
    }

    /// What the names of the invocation's own outputs start with.
    pub(super) fn whose(&self) -> String {
        match self.number_in_run() {
            0 => String::new(),
            number => format!("invocation {number}, "),
        }
    }

    pub(super) fn own_effects(&self) -> usize {
        self.results.effects.get(&self.number_in_run()).map_or(0, Vec::len)
    }

    /// An instruction that acts on the world outside.
    pub(super) fn effect(&mut self, inst: Inst) -> Result<(), Stop> {
        use Op::*;
        let (op, number) = (self.module.op(inst), self.number_in_run());
        match op {
            _ if op.info().name.starts_with("OpRayQuery") => return self.change_query(inst),
            _ if self.invocation.is_discarded => return Ok(()),
            Kill | TerminateInvocation | DemoteToHelperInvocation => {
                self.invocation.is_discarded = true;
                self.results.effects.entry(number).or_default().push(Kill);
                return Ok(());
            }
            ImageWrite
                if self.scalar(self.module.id_operands(inst)[0]).is_ok_and(|it| self.ignores_image(it.value)) =>
            {
                return Ok(());
            }
            ImageWrite | CooperativeMatrixStoreKHR | CooperativeMatrixStoreNV => {}
            EmitVertex | EmitStreamVertex | EndPrimitive | EndStreamPrimitive => {}
            SetMeshOutputsEXT | EmitMeshTasksEXT | WritePackedPrimitiveIndices4x8NV => {}
            TraceRayKHR | ExecuteCallableKHR | ReportIntersectionKHR | IgnoreIntersectionKHR | TerminateRayKHR => {}
            _ => return Err(Stop::Unsupported),
        }
        let name = format!("{}effect {} ({op}), ", self.whose(), self.own_effects() + 1);
        let mut arguments = self.arguments(inst)?;
        if op == EmitMeshTasksEXT {
            // The payload is an output of the whole workgroup.
            arguments.truncate(3);
        }
        self.spend(arguments.len() as u64)?;
        let numbered = arguments.iter().enumerate();
        self.results.outputs.extend(numbered.map(|(index, &cell)| ((format!("{name}operands"), index), cell)));
        self.results.effects.entry(number).or_default().push(op);
        self.results.has_stand_ins = true;
        match (op, self.module.operands(inst)) {
            (EmitVertex | EmitStreamVertex | ReportIntersectionKHR, _) => self.record_outputs(&name),
            (TraceRayKHR | ExecuteCallableKHR, &[.., payload]) => {
                // Its operands have been recorded, so the other shader's answer need not depend on them.
                let target = self.pointer(Id(payload))?;
                let answer = self.make_up(inst, target.1, &[(Numeric::U32, defined(self.own_effects() as u64))])?;
                self.store(target, &answer)
            }
            _ => Ok(()),
        }
    }

    /// Keeps what the stage's outputs hold, under names that start with `prefix`. Those never touched are left out,
    /// unless they came with contents.
    pub(super) fn record_outputs(&mut self, prefix: &str) -> Result<(), Stop> {
        use StorageClass::*;
        let (module, shader) = (self.module, self.shader);
        for id in module.mentions(self.entry.inst).iter().map(|mention| mention.id) {
            let Some((Op::Variable, &[class, ref initialiser @ ..])) = module.definition_of(id) else { continue };
            let (kind, has_contents) = match StorageClass::from_u32(class) {
                Some(Output) => ("output".into(), !initialiser.is_empty()),
                Some(class @ (IncomingRayPayloadKHR | IncomingCallableDataKHR)) => (format!("{class:?}"), true),
                Some(class @ (HitAttributeKHR | TaskPayloadWorkgroupEXT)) if !self.entry.is_handed(class) => {
                    (format!("{class:?}"), false)
                }
                _ => continue,
            };
            if !has_contents && self.peek(id).is_none() {
                continue;
            }
            let (target, own) = (self.pointer(id)?, shader.label(id, None));
            let cells = self.load(target)?;
            self.spend(cells.len() as u64)?;
            let mut cells = self.layout.scalars(target.1).into_iter().zip(cells);
            let members: Vec<_> = match target.1 {
                ty @ Type::Declared(block) if own.is_empty() && module.op_of(block) == Op::TypeStruct => {
                    let parts = (0..).zip(self.layout.parts(ty));
                    parts.map(|(index, part)| (shader.label(block, Some(index)), part)).collect()
                }
                ty => vec![(own, ty)],
            };
            for (label, ty) in members {
                let name = format!("{prefix}{kind} {label}").trim_end().to_owned();
                let known = self.results.outputs.range((name.clone(), 0)..=(name.clone(), usize::MAX)).count();
                let named = (known..).zip(cells.by_ref().take(self.layout.size(ty)));
                self.results.outputs.extend(named.map(|(index, cell)| ((name.clone(), index), cell)));
            }
        }
        Ok(())
    }
}
