//! The builtins that edit the module. Each adds a directive to the plan.

use super::Machine;
use super::plan::Directive;
use crate::language::builtins::Builtin::{self, *};
use crate::language::{Origin, Value};
use crate::semantics::typing::Type;
use crate::spirv::{Kind, Op};
use crate::transform::Transform;

impl Machine<'_> {
    pub(super) fn edit(&mut self, builtin: Builtin, arguments: &[Value]) -> Option<Value> {
        self.state.has_read_module = true;
        let (db, module) = (self.cx.db, &self.cx.db.module);
        let inst = match (builtin, arguments) {
            (RaiseVersion, [Value::Float(version)]) => return self.raise_version(*version),
            (Here, _) => return self.direct(Directive::Here).map(|step| Value::New(step as u32)),
            (Borrow, [Value::Text(name)]) => {
                let source =
                    self.cx.program.sources.iter().position(|it| it.origin == Origin::Donor && *it.name == **name)?;
                return self.direct(Directive::Borrow(source)).map(|step| Value::New(step as u32));
            }
            _ => self.inst_of(arguments.first()?)?,
        };
        match builtin {
            Replace => {
                self.direct_with(Directive::Replace(inst), &[(arguments[1].clone(), db.type_of(module.result(inst)))])
            }
            SetOperand => {
                let span = module.spans(inst).nth(usize::try_from(self.integer(&arguments[1])?).ok()?)?;
                let ty = db.type_of(module.operand(inst, span.words.start)).filter(|_| {
                    span.kind.is_some_and(Kind::is_id)
                        && module.op_of(module.operand(inst, span.words.start)) != Op::Function
                })?;
                let word = (module.op(inst).head() + span.words.start) as u16;
                self.direct_with(Directive::Set(inst, word), &[(arguments[2].clone(), Some(ty))])
            }
            SetArguments => {
                let values: Vec<(Value, Option<Type>)> =
                    arguments[1].as_list()?.iter().map(|it| (it.clone(), None)).collect();
                self.direct_with(
                    Directive::Arguments(Some(inst).filter(|&it| module.op(it) == Op::FunctionCall)?),
                    &values,
                )
            }
            _ => self.direct_with(
                match builtin {
                    Split => Directive::Transform(Transform::of::<crate::transform::split::Split>(), inst),
                    Swap => Directive::Transform(Transform::of::<crate::transform::swap::Swap>(), inst),
                    Region => Directive::Region(inst),
                    Outline => Directive::Outline(inst),
                    Inline => Directive::Transform(Transform::of::<crate::transform::inlining::Inlining>(), inst),
                    Promote => Directive::Transform(Transform::of::<crate::transform::mem2reg::Mem2Reg>(), inst),
                    Hoist => Directive::Hoist(inst),
                    _ => Directive::Transform(Transform::of::<crate::transform::removal::Removal>(), inst),
                },
                &[],
            ),
        }
    }
}
