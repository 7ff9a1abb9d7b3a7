//! What a module's execution modes ask of its float arithmetic.
//!
//! Modes belong to entry points, and a function may serve several, so each answer is the strictest of them all.

use enumerants::{Decoration, ExecutionMode, FPFastMathMode as Flags};

use super::ids::{FunctionId, TypeId};
use super::{Id, Kind, Module, Numeric, Op};

/// A set of float widths: their sum, since each is a power of two.
pub type Widths = u32;

#[derive(Clone, Default, PartialEq)]
pub struct FloatControls {
    /// Floats may round to other than the nearest, or follow a mode that nobody has described.
    pub is_unusual: bool,
    pub flushes: Widths,
    pub keeps_subnormals: Widths,
    /// Signed zeros, infinities and NaNs.
    pub keeps_specials: Widths,
    is_contraction_off: bool,
    defaults: Vec<FastMathDefault>,
}

#[derive(Clone, PartialEq)]
struct FastMathDefault {
    entry: FunctionId,
    ty: Option<Numeric>,
    flags: Flags,
}

/// The flags that a mask stands for: `Fast` implies all the others.
pub fn fast_math_flags(mask: u32) -> Flags {
    Some(Flags::from_bits_truncate(mask)).filter(|flags| !flags.contains(Flags::FAST)).unwrap_or(Flags::all())
}

impl FloatControls {
    pub fn of(module: &Module) -> FloatControls {
        use Decoration::{FunctionDenormModeINTEL, FunctionFloatingPointModeINTEL, FunctionRoundingModeINTEL};
        use ExecutionMode::*;
        let of_functions = [FunctionRoundingModeINTEL, FunctionDenormModeINTEL, FunctionFloatingPointModeINTEL];
        let is_unusual = module.all_decorations().any(|decoration| {
            of_functions.iter().any(|&it| it as u32 == decoration) || Kind::Decoration.enumerant(decoration).is_none()
        });
        let mut controls = FloatControls { is_unusual, ..FloatControls::default() };
        for inst in module.with_op(Op::ExecutionMode).chain(module.with_op(Op::ExecutionModeId)) {
            let &[entry, mode, ref parameters @ ..] = module.operands(inst) else { continue };
            match (ExecutionMode::from_u32(mode), parameters) {
                (Some(DenormFlushToZero), &[width]) => controls.flushes |= width,
                (Some(DenormPreserve), &[width]) => controls.keeps_subnormals |= width,
                (Some(SignedZeroInfNanPreserve), &[width]) => controls.keeps_specials |= width,
                (Some(ContractionOff), _) => controls.is_contraction_off = true,
                (Some(FPFastMathDefault), &[ty, mask]) => {
                    let flags =
                        module.scalar_constant(Id(mask)).map_or(Flags::empty(), |it| fast_math_flags(it as u32));
                    controls.defaults.push(FastMathDefault {
                        entry: FunctionId(entry),
                        ty: module.numeric(TypeId(ty)),
                        flags,
                    });
                }
                (
                    Some(RoundingModeRTZ | RoundingModeRTPINTEL | RoundingModeRTNINTEL | FloatingPointModeALTINTEL),
                    _,
                ) => controls.is_unusual = true,
                _ => controls.is_unusual |= Kind::ExecutionMode.enumerant(mode).is_none(),
            }
        }
        controls
    }

    /// The fast-math flags of an instruction of this width that has none of its own.
    pub fn default_flags(&self, width: u8) -> Flags {
        let mut flags = Flags::all();
        if self.keeps_specials & Widths::from(width) != 0 {
            flags -= Flags::NOT_NAN | Flags::NOT_INF | Flags::NSZ;
        }
        if self.is_contraction_off {
            flags &= Flags::NOT_NAN | Flags::NOT_INF | Flags::NSZ;
        }
        // Once an entry point states a default for any type, a type without one has no flags.
        for entry in self.defaults.iter().map(|it| it.entry) {
            let own = self.defaults.iter().find(|it| it.entry == entry && it.ty == Some(Numeric::float(width)));
            flags &= own.map_or(Flags::empty(), |it| it.flags);
        }
        flags
    }
}
