//! The values that a caller gives to specialisation constants.

use thiserror::Error;

use super::nodes::{NodeId, Operand, Operands};
use super::template::{SpecConstant, Template};
use crate::spirv::numbers::NumberType;
use crate::spirv::{Op, constants};
use crate::text;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Of several for one constant, the last counts.
    pub values: Vec<Setting>,
    /// Otherwise the constants that get no value are frozen at their defaults.
    pub keeps_others: bool,
}

#[derive(Clone, Debug)]
pub enum Setting {
    /// As a user writes it. The constant is named by its `SpecId` or its `OpName`, and must be there.
    Text { constant: String, value: String },
    /// As Vulkan has it, which passes over a `SpecId` that the module lacks.
    Bytes { spec_id: u32, bytes: Vec<u8> },
}

#[derive(Debug, Error, miette::Diagnostic)]
#[error("{message}")]
pub struct SettingError {
    message: String,
    #[help]
    help: Option<String>,
}

/// How many constants an error lists.
const MOST_LISTED: usize = 24;

impl Setting {
    /// The constants that it is for. Several may share a `SpecId`.
    pub(super) fn targets<'t>(
        &self,
        template: &'t Template,
    ) -> Result<impl Iterator<Item = &'t SpecConstant> + use<'t>, SettingError> {
        let all = || template.spec_constants.iter().filter(|it| it.spec_id.is_some());
        let spec_id = match self {
            &Setting::Bytes { spec_id, .. } => Some(spec_id),
            Setting::Text { constant, .. } => {
                let number = constant.parse().ok();
                let found =
                    all().find(|it| it.spec_id == number || number.is_none() && it.name.as_ref() == Some(constant));
                found.ok_or_else(|| unknown(constant, &Vec::from_iter(all())))?.spec_id
            }
        };
        Ok(all().filter(move |it| it.spec_id == spec_id))
    }

    /// The opcode and operands that declare it as a value of that constant's type.
    pub(super) fn spell(&self, template: &Template, target: &SpecConstant) -> Result<(Op, Operands), SettingError> {
        let ty = template.node(target.node).ty.and_then(|ty| Scalar::of(template, ty));
        let refusal =
            |why: String| SettingError { message: format!("the constant {} {why}", target.title()), help: None };
        let ty = ty.ok_or_else(|| refusal("is neither a boolean nor a number".into()))?;
        let bits = match self {
            Setting::Text { value, .. } => {
                ty.parse(value).ok_or_else(|| refusal(format!("is {}, so it can't be `{value}`", ty.title())))?
            }
            Setting::Bytes { bytes, .. } => ty.read(bytes).ok_or_else(|| {
                refusal(format!("is {}, so it can't have {}", ty.title(), text::counted(bytes.len(), "byte")))
            })?,
        };
        Ok(match ty {
            Scalar::Bool => (if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, Operands::new()),
            Scalar::Number { ty, .. } => {
                let words = [bits as u32, (bits >> 32) as u32].into_iter().take(ty.words());
                (Op::Constant, words.map(Operand::Literal).collect())
            }
        })
    }
}

fn unknown(constant: &str, all: &[&SpecConstant]) -> SettingError {
    let listed = Vec::from_iter(all.iter().take(MOST_LISTED).map(|it| it.title())).join(", ");
    let help = match all.len() {
        0 => "it has none".into(),
        1..=MOST_LISTED => format!("it has {listed}"),
        count => format!("it has {listed} and {} more", count - MOST_LISTED),
    };
    SettingError { message: format!("the module has no specialisation constant `{constant}`"), help: Some(help) }
}

impl SpecConstant {
    fn title(&self) -> String {
        let spec_id = self.spec_id.unwrap_or_default();
        self.name.as_ref().map_or(spec_id.to_string(), |name| format!("{spec_id} (`{name}`)"))
    }
}

#[derive(Clone, Copy)]
enum Scalar {
    Bool,
    Number { ty: NumberType, width: u32 },
}

impl Scalar {
    fn of(template: &Template, ty: NodeId) -> Option<Scalar> {
        let (op, words) =
            (template.node(ty).op, Vec::from_iter(template.operands(ty).iter().map_while(|it| it.literal())));
        match op {
            Op::TypeBool => Some(Scalar::Bool),
            _ => NumberType::declared_by(op, &words).map(|ty| Scalar::Number { ty, width: words[0] }),
        }
    }

    fn title(self) -> String {
        match self {
            Scalar::Bool => "a boolean".into(),
            Scalar::Number { ty: NumberType::Int { signed: true, .. }, width } => {
                format!("a signed integer of {width} bits")
            }
            Scalar::Number { ty: NumberType::Int { .. }, width } => format!("an unsigned integer of {width} bits"),
            Scalar::Number { width, .. } => format!("a float of {width} bits"),
        }
    }

    fn parse(self, text: &str) -> Option<u64> {
        match self {
            Scalar::Bool => ["false", "true", "0", "1"].iter().position(|&it| it == text).map(|place| place as u64 % 2),
            Scalar::Number { ty, .. } => ty.parse(text),
        }
    }

    /// A boolean is a `VkBool32`.
    fn read(self, bytes: &[u8]) -> Option<u64> {
        let bits = match *bytes {
            [byte] => byte.into(),
            [a, b] => u16::from_ne_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
            _ => u64::from_ne_bytes(bytes.try_into().ok()?),
        };
        match self {
            Scalar::Bool => (bytes.len() == 4).then_some(bits),
            Scalar::Number { width, .. } if bytes.len() != width.div_ceil(8) as usize => None,
            Scalar::Number { ty: NumberType::Int { signed, .. }, width } => {
                Some(constants::integer_value(crate::spirv::Numeric::int(width as u8, signed), bits) as u64)
            }
            Scalar::Number { .. } => Some(bits),
        }
    }
}
