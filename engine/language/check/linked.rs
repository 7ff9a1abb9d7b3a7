//! The functions that a used SPIR-V module exports, which rules call as they do a `fn`.

use enumerants::{Decoration, LinkageType};

use super::checker::{Checker, Export};
use crate::language::code::Register;
use crate::language::program::{Helper, Linked, Parameter, TypeConstraint};
use crate::language::tree::{Expr, Pattern};
use crate::language::{HelperId, Span, Value, lower};
use crate::spirv::{Inst, Module, Op, TypeId, binary, operands};

/// `None` unless it is exported, and takes and gives only scalars and vectors.
fn export(module: &Module, file: usize, function: Inst) -> Option<Helper> {
    let id = module.started_function(function)?;
    let linkage = module
        .decoration(id, Decoration::LinkageAttributes)
        .filter(|it| it.last() == Some(&(LinkageType::Export as u32)))?;
    let (returned, taken) = module.operands(module.definition(module.operand(function, 1))?).split_first()?;
    let parameter = |&ty: &u32| {
        Some(Parameter { name: String::new(), constraint: TypeConstraint::Fixed(module.numeric(TypeId(ty))?) })
    };
    let (name, result) = (operands::string(linkage), module.numeric(TypeId(*returned))?);
    let types = Vec::from_iter(taken.iter().map(|_| Pattern::Any));
    Some(Helper {
        // glslang adds the parameters' types after a bracket.
        name: name.split('(').next()?.into(),
        span: Span { file, ..Span::default() },
        parameters: taken.iter().map(parameter).collect::<Option<_>>()?,

        result_constraint: TypeConstraint::Fixed(result),
        code: lower::helper(&types, &Expr::Value(Value::Type(result)), &Expr::Value(Value::Absent), taken.len()).into(),
        types: Register(taken.len() as u32),
        linked: Some(Linked { source: file, function: id }),
    })
}

impl Checker<'_> {
    pub(super) fn declare_exports(&mut self, file: usize) {
        let Some(Ok(module)) = self.program.sources[file].module.as_ref().map(|bytes| binary::read_bytes(bytes)) else {
            return;
        };
        for helper in module.with_op(Op::Function).filter_map(|function| export(&module, file, function)) {
            self.linked.push(Export { file, name: helper.name.clone(), helper: HelperId(self.program.helpers.len()) });
            self.program.helpers.push(helper);
        }
    }
}
