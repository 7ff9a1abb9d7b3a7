//! The text of a module, section by section. Types and constants are hash-consed, and declared on their first use.

use std::collections::HashMap;
use std::fmt::{self, Display, Write};

use super::types::{Class, F32, Numeric, Ty, U32};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Id(u32);

impl Id {
    pub fn number(self) -> u32 {
        self.0
    }
}

impl Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "%{}", self.0)
    }
}

/// Operands, with a space between each two.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(" ")
}

#[derive(Default)]
pub struct Section(String);

impl Section {
    pub fn add(&mut self, line: impl Display) {
        writeln!(self.0, "{line}").unwrap();
    }
}

impl Display for Section {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[derive(Default)]
pub struct Module {
    pub extensions: Section,
    pub modes: Section,
    pub strings: Section,
    pub names: Section,
    pub decorations: Section,
    pub declarations: Section,
    pub functions: Section,
    interface: Vec<Id>,
    declared: HashMap<String, Id>,
    last: Id,
}

impl Module {
    pub fn fresh(&mut self) -> Id {
        self.last.0 += 1;
        self.last
    }

    /// A new declaration, even where there is an equal one.
    pub fn distinct(&mut self, instruction: impl Display) -> Id {
        let id = self.fresh();
        self.declarations.add(format_args!("{id} = {instruction}"));
        id
    }

    pub fn declare(&mut self, instruction: impl ToString) -> Id {
        let instruction = instruction.to_string();
        self.declared.get(&instruction).copied().unwrap_or_else(|| {
            let id = self.distinct(&instruction);
            self.declared.insert(instruction, id);
            id
        })
    }

    pub fn decorate(&mut self, id: Id, decoration: impl Display) {
        self.decorations.add(format_args!("OpDecorate {id} {decoration}"));
    }

    pub fn void(&mut self) -> Id {
        self.declare("OpTypeVoid")
    }

    pub fn ty(&mut self, ty: impl Into<Ty>) -> Id {
        let instruction = match ty.into() {
            Ty::Numeric(it) if it.lanes > 1 => format!("OpTypeVector {} {}", self.ty(it.with_lanes(1)), it.lanes),
            Ty::Numeric(Numeric { class: Class::Bool, .. }) => "OpTypeBool".into(),
            Ty::Numeric(Numeric { class: Class::Float, width, .. }) => format!("OpTypeFloat {width}"),
            Ty::Numeric(it) => format!("OpTypeInt {} {}", it.width, u8::from(it.class == Class::Signed)),
            Ty::Matrix { rows, columns } => format!("OpTypeMatrix {} {columns}", self.ty(F32.with_lanes(rows))),
            Ty::Array { element, length, specialised } => {
                format!("OpTypeArray {} {}", self.ty(*element), specialised.unwrap_or_else(|| self.word(length)))
            }
            Ty::Struct(members) => format!("OpTypeStruct {}", list(members.iter().map(|&it| self.ty(it)))),
        };
        self.declare(instruction)
    }

    pub fn pointer(&mut self, storage: &str, pointee: Id) -> Id {
        self.declare(format!("OpTypePointer {storage} {pointee}"))
    }

    /// A constant with the same number in each lane.
    pub fn splat(&mut self, ty: Numeric, number: impl ToString) -> Id {
        let (type_id, number) = (self.ty(ty), number.to_string());
        let instruction = match ty.class {
            _ if ty.lanes > 1 => {
                let lane = self.splat(ty.with_lanes(1), number);
                format!("OpConstantComposite {type_id} {}", list(vec![lane; ty.lanes as usize]))
            }
            Class::Bool if number == "0" => format!("OpConstantFalse {type_id}"),
            Class::Bool => format!("OpConstantTrue {type_id}"),
            _ => format!("OpConstant {type_id} {number}"),
        };
        self.declare(instruction)
    }

    pub fn word(&mut self, number: u32) -> Id {
        self.splat(U32, number)
    }

    pub fn global(&mut self, storage: &str, pointee: Id, initialiser: Option<Id>) -> Id {
        let pointer = self.pointer(storage, pointee);
        let id = self.distinct(format!("OpVariable {pointer} {storage} {}", list(initialiser)));
        self.interface.push(id);
        id
    }

    pub fn text(&self) -> String {
        let Module { extensions, modes, strings, names, decorations, declarations, functions, .. } = self;
        let interface = list(&self.interface);
        format!(
            "; Version: 1.5\n\
             OpCapability Shader\nOpCapability Int8\nOpCapability Int16\nOpCapability Int64\n\
             OpCapability SignedZeroInfNanPreserve\n\
             {extensions}%glsl = OpExtInstImport \"GLSL.std.450\"\n\
             OpMemoryModel Logical GLSL450\n\
             OpEntryPoint GLCompute %main \"main\" {interface}\n\
             OpExecutionMode %main SignedZeroInfNanPreserve 32\n\
             {modes}{strings}{names}{decorations}{declarations}{functions}"
        )
    }
}
