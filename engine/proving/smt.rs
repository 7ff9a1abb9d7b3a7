//! Questions in SMT-LIB.

use std::fmt::Write;

use super::formula::Node;
use crate::semantics::Primitive::{self, *};
use crate::spirv::Class;
use crate::spirv::numbers::{float_bits, float_value};

pub use super::query::Question;

pub struct Script {
    /// Declarations and assertions.
    pub text: String,
    /// The name of each variable that is bits, and its node.
    pub variables: Vec<(String, usize)>,
    pub nodes: usize,
}

/// With `over_reals`, floats are real numbers. `None` if the question then needs their bits.
pub fn script(question: &Question, over_reals: bool) -> Option<Script> {
    let script = Script { text: String::new(), variables: Vec::new(), nodes: question.nodes.len() };
    let mut writer = Writer { nodes: &question.nodes, is_float: Vec::new(), over_reals, functions: Vec::new(), script };
    (0..question.nodes.len()).try_for_each(|index| writer.node(index))?;
    for &root in &question.roots {
        let line = format!("(assert (= {} #b1))\n", writer.bits(root)?);
        writer.script.text += &line;
    }
    Some(writer.script)
}

struct Writer<'a> {
    nodes: &'a [Node],
    /// For each node so far: whether it is declared as a float, and not as bits.
    is_float: Vec<bool>,
    over_reals: bool,
    functions: Vec<String>,
    script: Script,
}

/// The bits of the exponent and of the significand.
fn format(width: u8) -> &'static str {
    match width {
        16 => "5 11",
        32 => "8 24",
        _ => "11 53",
    }
}

fn literal(width: u8, bits: u64) -> String {
    format!("(_ bv{bits} {width})")
}

fn truth(formula: String) -> String {
    format!("(ite {formula} #b1 #b0)")
}

impl Writer<'_> {
    fn sort(&self, is_float: bool, width: u8) -> String {
        match (is_float, self.over_reals) {
            (true, true) => "Real".into(),
            (true, false) => format!("(_ FloatingPoint {})", format(width)),
            (false, _) => format!("(_ BitVec {width})"),
        }
    }

    fn bits(&self, index: usize) -> Option<String> {
        match (&self.nodes[index], self.is_float[index]) {
            (&Node::Literal(width, bits), _) => Some(literal(width, bits)),
            (_, false) => Some(format!("n{index}")),
            _ if self.over_reals => None,
            (node, _) => {
                let nan = literal(node.width(), float_bits(node.width(), f64::NAN));
                Some(format!("(ite (fp.isNaN n{index}) {nan} (fp.to_ieee_bv n{index}))"))
            }
        }
    }

    fn float(&self, index: usize) -> Option<String> {
        match self.nodes[index] {
            _ if self.is_float[index] => Some(format!("n{index}")),
            Node::Literal(width, bits) if self.over_reals => {
                let value = Some(float_value(width, bits)).filter(|value| value.is_finite())?;
                let digits = format!("{:.1074}", value.abs());
                Some(format!("({} 0.0 {}0)", if value < 0.0 { '-' } else { '+' }, digits.trim_end_matches('0')))
            }
            _ if self.over_reals => None,
            ref node => Some(format!("((_ to_fp {}) {})", format(node.width()), self.bits(index)?)),
        }
    }

    fn node(&mut self, index: usize) -> Option<()> {
        let (is_float, line) = match &self.nodes[index] {
            Node::Literal(..) => (false, String::new()),
            Node::Variable(ty) => {
                let is_float = self.over_reals && ty.class == Class::Float;
                self.script.variables.extend((!is_float).then(|| (format!("n{index}"), index)));
                (is_float, format!("(declare-const n{index} {})\n", self.sort(is_float, ty.width)))
            }
            node @ Node::Apply(primitive, width, operands) => {
                let operands: Vec<usize> = operands.iter().map(|&operand| operand as usize).collect();
                let (is_float, body) = self.application(*primitive, *width, &operands)?;
                (is_float, format!("(define-fun n{index} () {} {body})\n", self.sort(is_float, node.width())))
            }
        };
        self.is_float.push(is_float);
        self.script.text.write_str(&line).ok()
    }

    /// Whether it is a float, and its text.
    fn application(&mut self, primitive: Primitive, width: u8, operands: &[usize]) -> Option<(bool, String)> {
        let has_float = operands.iter().any(|&operand| self.is_float[operand]);
        let floats = |count: usize| operands[..count].iter().map(|&it| self.float(it)).collect::<Option<Vec<_>>>();
        Some(match primitive {
            Choose if has_float || self.over_reals && width > 1 && operands[..2].iter().all(|&it| self.is_unit(it)) => {
                (true, format!("(ite (= {} #b1) {})", self.bits(operands[2])?, floats(2)?.join(" ")))
            }
            Equal if has_float && self.over_reals => (false, truth(format!("(= {})", floats(2)?.join(" ")))),
            SignedLess if has_float && self.over_reals => (false, truth(format!("(< {})", floats(2)?.join(" ")))),
            FloatNegate | FloatAbs if !has_float && !self.over_reals => {
                let (operator, mask) = if primitive == FloatAbs { ("bvand", 1) } else { ("bvxor", 0) };
                (
                    false,
                    format!("({operator} {} {})", self.bits(operands[0])?, literal(width, (1 << (width - 1)) - mask)),
                )
            }
            IntToFloat { to, signed } if !self.over_reals => {
                let function = if signed { "to_fp" } else { "to_fp_unsigned" };
                (true, format!("((_ {function} {}) RNE {})", format(to), self.bits(operands[0])?))
            }
            _ if let Some(text) = self.on_bits(primitive, width, operands) => (false, text),
            _ => {
                let arguments = floats(operands.len())?;
                let text = if self.over_reals {
                    self.on_reals(primitive, &arguments)
                } else {
                    on_floats(primitive, &arguments)
                };
                let text = text.or_else(|| self.uninterpreted(primitive, width, &arguments))?;
                (!matches!(primitive, IsNan | IsInfinite | FloatEqual | FloatLess | FloatToInt { .. }), text)
            }
        })
    }

    /// Whether a node is the bits of 1.0, or of 0.0 beside it, as a step function chooses between.
    fn is_unit(&self, index: usize) -> bool {
        matches!(self.nodes[index], Node::Literal(width @ 16.., bits) if bits == 0 || bits == float_bits(width, 1.0))
    }

    fn on_bits(&self, primitive: Primitive, width: u8, operands: &[usize]) -> Option<String> {
        let arguments: Vec<String> = operands.iter().map(|&operand| self.bits(operand)).collect::<Option<_>>()?;
        let call = |name: &str| format!("({name} {})", arguments.join(" "));
        let bit = |index: u8| format!("((_ extract {index} {index}) {})", arguments[0]);
        let joined = |each: &dyn Fn(u8) -> String| (0..width).map(each).collect::<Vec<_>>().join(" ");
        Some(match primitive {
            Add => call("bvadd"),
            Sub => call("bvsub"),
            Mul => call("bvmul"),
            UnsignedDiv => call("bvudiv"),
            SignedDiv => call("bvsdiv"),
            UnsignedRem => call("bvurem"),
            SignedRem => call("bvsrem"),
            And => call("bvand"),
            Or => call("bvor"),
            Xor => call("bvxor"),
            ShiftLeft => call("bvshl"),
            ShiftRight => call("bvlshr"),
            SignedShiftRight => call("bvashr"),
            Equal => truth(call("=")),
            UnsignedLess => truth(call("bvult")),
            SignedLess => truth(call("bvslt")),
            Choose => format!("(ite (= {} #b1) {} {})", arguments[2], arguments[0], arguments[1]),
            CountOnes => {
                format!("(bvadd {})", joined(&|index| format!("((_ zero_extend {}) {})", width - 1, bit(index))))
            }
            Reverse => format!("(concat {})", joined(&bit)),
            LeadingZeros => (0..width).fold(literal(width, width.into()), |lower, index| {
                format!("(ite (= {} #b1) {} {lower})", bit(index), literal(width, (width - 1 - index).into()))
            }),
            Resize { to, .. } if to < width => call(&format!("(_ extract {} 0)", to - 1)),
            Resize { to, signed } => {
                call(&format!("(_ {}_extend {})", if signed { "sign" } else { "zero" }, to - width))
            }
            _ => return None,
        })
    }

    /// Dividing by zero is left to the sampler, which has infinities.
    fn on_reals(&mut self, primitive: Primitive, arguments: &[String]) -> Option<String> {
        let call = |name: &str| format!("({name} {})", arguments.join(" "));
        Some(match (primitive, arguments) {
            (FloatNegate, _) => call("-"),
            (FloatAbs, [x]) => format!("(ite (< {x} 0.0) (- {x}) {x})"),
            (FloatAdd, _) => call("+"),
            (FloatMul, _) => call("*"),
            (FloatFma, [a, b, c]) => format!("(+ (* {a} {b}) {c})"),
            (FloatDiv, [_, divisor]) => {
                writeln!(self.script.text, "(assert (distinct {divisor} 0.0))").ok()?;
                call("/")
            }
            (FloatEqual, _) => truth(call("=")),
            (FloatLess, _) => truth(call("<")),
            (IsNan | IsInfinite, _) => "#b0".into(),
            (FloatResize { .. }, [x]) => x.clone(),
            _ => return None,
        })
    }

    /// A function of which the solver knows only that it is one.
    fn uninterpreted(&mut self, primitive: Primitive, width: u8, arguments: &[String]) -> Option<String> {
        matches!(primitive, Function(_) | FloatSqrt | Floor | Truncate | RoundEven).then_some(())?;
        let (name, sort) = (format!("|{primitive:?} {width}|"), self.sort(true, width));
        if !self.functions.contains(&name) {
            writeln!(self.script.text, "(declare-fun {name} ({}) {sort})", vec![&sort[..]; arguments.len()].join(" "))
                .ok()?;
            self.functions.push(name.clone());
        }
        Some(format!("({name} {})", arguments.join(" ")))
    }
}

fn on_floats(primitive: Primitive, arguments: &[String]) -> Option<String> {
    let call = |name: &str| format!("({name} {})", arguments.join(" "));
    Some(match primitive {
        FloatNegate => call("fp.neg"),
        FloatAbs => call("fp.abs"),
        IsNan => truth(call("fp.isNaN")),
        IsInfinite => truth(call("fp.isInfinite")),
        FloatAdd => call("fp.add RNE"),
        FloatMul => call("fp.mul RNE"),
        FloatDiv => call("fp.div RNE"),
        FloatFma => call("fp.fma RNE"),
        FloatSqrt => call("fp.sqrt RNE"),
        FloatEqual => truth(call("fp.eq")),
        FloatLess => truth(call("fp.lt")),
        Floor => call("fp.roundToIntegral RTN"),
        Truncate => call("fp.roundToIntegral RTZ"),
        RoundEven => call("fp.roundToIntegral RNE"),
        FloatResize { to } => call(&format!("(_ to_fp {}) RNE", format(to))),
        FloatToInt { to, signed } => call(&format!("(_ fp.to_{}bv {to}) RTZ", if signed { 's' } else { 'u' })),
        _ => return None,
    })
}
