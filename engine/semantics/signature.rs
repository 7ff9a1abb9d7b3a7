//! The types that each instruction takes and gives.

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

use crate::spirv::Class;
use crate::spirv::Op::{self, *};
use crate::spirv::traits::Traits;

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Classes: u32 {
        const BOOL = 1;
        const INT = 2;
        const FLOAT = 4;
        /// Any type that is not a `Numeric`.
        const OTHER = 8;
    }
}

impl From<Class> for Classes {
    fn from(class: Class) -> Classes {
        match class {
            Class::Bool => Classes::BOOL,
            Class::Int => Classes::INT,
            Class::Float => Classes::FLOAT,
        }
    }
}

/// A width or a number of lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Free,
    /// The same wherever this signature says `Shared`.
    Shared,
    /// `Shared`, and more than one lane.
    Vector,
    Is(u8),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Free,
    /// The operand must have the result's signedness.
    OfResult,
    /// The result must be unsigned.
    Unsigned,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub classes: Classes,
    /// Of the same class as every other shape of the signature that says so.
    pub shares_class: bool,
    pub width: Size,
    pub lanes: Size,
    pub sign: Sign,
    /// Whether the instruction reads this integer as signed or as unsigned, if it cares.
    pub reads_signed: Option<bool>,
}

#[derive(Clone, Copy)]
pub struct Signature {
    pub result: Shape,
    /// The leading operands that are ids.
    pub operands: &'static [Shape],
    /// Whether the result's type follows from the structure of the operands' types.
    pub derived: bool,
}

const ANY: Shape = Shape {
    classes: Classes::all(),
    shares_class: false,
    width: Size::Free,
    lanes: Size::Free,
    sign: Sign::Free,
    reads_signed: None,
};
/// One and the same type throughout the signature.
const SAME: Shape = Shape { shares_class: true, width: Size::Shared, lanes: Size::Shared, sign: Sign::OfResult, ..ANY };
const NUMERIC: Classes = Classes::all().difference(Classes::OTHER);
const VECTOR: Shape = Shape { classes: NUMERIC, lanes: Size::Vector, ..SAME };
const ELEMENT: Shape = VECTOR.lanes(Size::Is(1));
const AGGREGATE: Shape = Shape { classes: Classes::OTHER, ..ANY };

const BOOL: Shape = Shape { classes: Classes::BOOL, lanes: Size::Shared, ..ANY };
const FLOAT: Shape = Shape { classes: Classes::FLOAT, width: Size::Shared, ..BOOL };
const FLOAT_SCALAR: Shape = FLOAT.lanes(Size::Is(1));
const FLOAT_VECTOR: Shape = FLOAT.lanes(Size::Vector);
const INT: Shape = Shape { classes: Classes::INT, ..FLOAT };
const SIGNED: Shape = Shape { reads_signed: Some(true), ..INT };
const UNSIGNED: Shape = Shape { reads_signed: Some(false), ..INT };
const UNSIGNED_RESULT: Shape = Shape { sign: Sign::Unsigned, ..INT };
const INDEX: Shape = UNSIGNED.any_width().lanes(Size::Is(1));
const WORD: Shape = Shape { width: Size::Is(32), ..INDEX };

impl Shape {
    const fn lanes(self, lanes: Size) -> Shape {
        Shape { lanes, ..self }
    }

    const fn any_width(self) -> Shape {
        Shape { width: Size::Free, ..self }
    }

    const fn sized(self, width: u8, lanes: u8) -> Shape {
        Shape { width: Size::Is(width), lanes: Size::Is(lanes), ..self }
    }

    const fn like_result(self) -> Shape {
        Shape { sign: Sign::OfResult, ..self }
    }
}

macro_rules! types {
    ($($operand:expr),* => derived $result:expr) => {
        Signature { derived: true, ..types!($($operand),* => $result) }
    };
    ($($operand:expr),* => $result:expr) => {
        Signature { result: $result, operands: const { &[$($operand),*] }, derived: false }
    };
}

pub fn signature(op: Op) -> Option<Signature> {
    pure_signature(op).or_else(|| {
        Some(match op {
            Load => types!(AGGREGATE => derived ANY),
            Store => types!(AGGREGATE, ANY => derived ANY),
            _ if op.is_atomic() => types!(AGGREGATE => derived ANY),
            FunctionCall | ReturnValue | Phi | Variable => types!(=> derived ANY),
            BranchConditional => types!(BOOL.lanes(Size::Is(1)) => ANY),
            _ if op.has(Traits::DERIVATIVE) => types!(FLOAT => FLOAT),
            _ => return None,
        })
    })
}

/// This is also the list of the pure instructions.
pub const fn pure_signature(op: Op) -> Option<Signature> {
    match (integer(op), float(op)) {
        (signature @ Some(_), _) | (_, signature @ Some(_)) => signature,
        _ => structural(op),
    }
}

const fn integer(op: Op) -> Option<Signature> {
    Some(match op {
        IAdd | ISub | IMul | BitwiseAnd | BitwiseOr | BitwiseXor => types!(INT, INT => INT),
        Not => types!(INT => INT),
        SNegate | GlslSAbs | GlslSSign => types!(SIGNED => INT),
        SDiv | SRem | SMod | GlslSMin | GlslSMax => types!(SIGNED, SIGNED => INT),
        UDiv | UMod => types!(UNSIGNED.like_result(), UNSIGNED.like_result() => UNSIGNED_RESULT),
        GlslUMin | GlslUMax => types!(UNSIGNED, UNSIGNED => INT),
        GlslSClamp | AMD_SMin3AMD | AMD_SMax3AMD | AMD_SMid3AMD => types!(SIGNED, SIGNED, SIGNED => INT),
        GlslUClamp | AMD_UMin3AMD | AMD_UMax3AMD | AMD_UMid3AMD => types!(UNSIGNED, UNSIGNED, UNSIGNED => INT),
        ShiftLeftLogical => types!(INT, UNSIGNED.any_width() => INT),
        ShiftRightLogical => types!(UNSIGNED, UNSIGNED.any_width() => INT),
        ShiftRightArithmetic => types!(SIGNED, UNSIGNED.any_width() => INT),
        BitFieldInsert => types!(INT.like_result(), INT.like_result(), INDEX, INDEX => INT),
        BitFieldSExtract => types!(SIGNED.like_result(), INDEX, INDEX => INT),
        BitFieldUExtract => types!(UNSIGNED.like_result(), INDEX, INDEX => INT),
        BitReverse => types!(INT.like_result() => INT),
        BitCount => types!(INT.any_width() => INT),
        GlslFindILsb | GlslFindSMsb | GlslFindUMsb => types!(INT => INT),
        UConvert => types!(UNSIGNED.any_width() => UNSIGNED_RESULT),
        SConvert => types!(SIGNED.any_width() => INT),
        IEqual | INotEqual => types!(INT, INT => BOOL),
        SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual => types!(SIGNED, SIGNED => BOOL),
        ULessThan | ULessThanEqual | UGreaterThan | UGreaterThanEqual => types!(UNSIGNED, UNSIGNED => BOOL),
        LogicalAnd | LogicalOr | LogicalEqual | LogicalNotEqual => types!(BOOL, BOOL => BOOL),
        LogicalNot => types!(BOOL => BOOL),
        Any | All => types!(BOOL.lanes(Size::Vector) => BOOL.lanes(Size::Is(1))),
        IAddCarry | ISubBorrow | UMulExtended | SMulExtended => types!(INT, INT => derived AGGREGATE),
        _ => return None,
    })
}

const fn float(op: Op) -> Option<Signature> {
    Some(match op {
        FNegate | QuantizeToF16 | GlslRound | GlslRoundEven | GlslTrunc | GlslFAbs | GlslFSign | GlslFloor
        | GlslCeil | GlslFract | GlslRadians | GlslDegrees | GlslSin | GlslCos | GlslTan | GlslAsin | GlslAcos
        | GlslAtan | GlslSinh | GlslCosh | GlslTanh | GlslAsinh | GlslAcosh | GlslAtanh | GlslExp | GlslLog
        | GlslExp2 | GlslLog2 | GlslSqrt | GlslInverseSqrt | GlslNormalize | OpenCL_fabs | OpenCL_floor
        | OpenCL_ceil | OpenCL_trunc | OpenCL_rint | OpenCL_sqrt | OpenCL_rsqrt | OpenCL_sin | OpenCL_cos
        | OpenCL_tan | OpenCL_exp | OpenCL_exp2 | OpenCL_log | OpenCL_log2 => types!(FLOAT => FLOAT),
        FAdd | FSub | FMul | FDiv | FRem | FMod | GlslAtan2 | GlslPow | GlslFMin | GlslFMax | GlslNMin | GlslNMax
        | GlslStep | GlslReflect | OpenCL_fmin | OpenCL_fmax | OpenCL_pow | OpenCL_powr => {
            types!(FLOAT, FLOAT => FLOAT)
        }
        GlslFClamp | GlslNClamp | GlslFMix | GlslSmoothStep | GlslFma | FmaKHR | GlslFaceForward | OpenCL_fma
        | OpenCL_mad | OpenCL_fclamp | OpenCL_mix | AMD_FMin3AMD | AMD_FMax3AMD | AMD_FMid3AMD => {
            types!(FLOAT, FLOAT, FLOAT => FLOAT)
        }
        GlslCross => types!(FLOAT.lanes(Size::Is(3)), FLOAT.lanes(Size::Is(3)) => FLOAT.lanes(Size::Is(3))),
        GlslRefract => types!(FLOAT, FLOAT, FLOAT_SCALAR => FLOAT),
        GlslLdexp => types!(FLOAT, SIGNED.any_width() => FLOAT),
        GlslModfStruct | GlslFrexpStruct => types!(FLOAT => derived AGGREGATE),
        GlslLength => types!(FLOAT => FLOAT_SCALAR),
        GlslDistance => types!(FLOAT, FLOAT => FLOAT_SCALAR),
        Dot => types!(FLOAT_VECTOR, FLOAT_VECTOR => FLOAT_SCALAR),
        VectorTimesScalar => types!(FLOAT_VECTOR, FLOAT_SCALAR => FLOAT_VECTOR),
        IsNan | IsInf => types!(FLOAT => BOOL),
        FOrdEqual
        | FOrdNotEqual
        | FOrdLessThan
        | FOrdGreaterThan
        | FOrdLessThanEqual
        | FOrdGreaterThanEqual
        | FUnordEqual
        | FUnordNotEqual
        | FUnordLessThan
        | FUnordGreaterThan
        | FUnordLessThanEqual
        | FUnordGreaterThanEqual => types!(FLOAT, FLOAT => BOOL),
        FConvert => types!(FLOAT.any_width() => FLOAT),
        ConvertFToS => types!(FLOAT.any_width() => INT),
        ConvertFToU => types!(FLOAT.any_width() => UNSIGNED_RESULT),
        ConvertSToF => types!(SIGNED.any_width() => FLOAT),
        ConvertUToF => types!(UNSIGNED.any_width() => FLOAT),
        GlslPackSnorm4x8 | GlslPackUnorm4x8 => types!(FLOAT.sized(32, 4) => WORD),
        GlslPackSnorm2x16 | GlslPackUnorm2x16 | GlslPackHalf2x16 => types!(FLOAT.sized(32, 2) => WORD),
        GlslUnpackSnorm4x8 | GlslUnpackUnorm4x8 => types!(WORD => FLOAT.sized(32, 4)),
        GlslUnpackSnorm2x16 | GlslUnpackUnorm2x16 | GlslUnpackHalf2x16 => types!(WORD => FLOAT.sized(32, 2)),
        GlslPackDouble2x32 => types!(INT.sized(32, 2) => FLOAT.sized(64, 1)),
        GlslUnpackDouble2x32 => types!(FLOAT.sized(64, 1) => INT.sized(32, 2)),
        _ => return None,
    })
}

const fn structural(op: Op) -> Option<Signature> {
    const NOT_BOOL: Shape = Shape { classes: Classes::all().difference(Classes::BOOL), ..ANY };
    Some(match op {
        CopyObject => types!(SAME => SAME),
        Select => types!(BOOL.lanes(Size::Free), SAME, SAME => SAME),
        Bitcast => types!(NOT_BOOL => NOT_BOOL),
        VectorExtractDynamic => types!(VECTOR, INDEX => ELEMENT),
        VectorInsertDynamic => types!(VECTOR, ELEMENT, INDEX => VECTOR),
        VectorShuffle => types!(VECTOR.lanes(Size::Free), VECTOR.lanes(Size::Free) => derived VECTOR),
        CompositeConstruct => types!(=> derived ANY),
        CompositeExtract => types!(ANY => derived ANY),
        CompositeInsert => types!(ANY, SAME => derived SAME),
        AccessChain | InBoundsAccessChain | Transpose => types!(AGGREGATE => derived AGGREGATE),
        MatrixTimesScalar => types!(SAME, FLOAT_SCALAR.any_width() => derived SAME),
        GlslMatrixInverse => types!(SAME => SAME),
        GlslDeterminant => types!(AGGREGATE => derived FLOAT_SCALAR),
        MatrixTimesVector => types!(AGGREGATE, FLOAT.lanes(Size::Free) => derived FLOAT_VECTOR),
        VectorTimesMatrix => types!(FLOAT.lanes(Size::Free), AGGREGATE => derived FLOAT_VECTOR),
        MatrixTimesMatrix => types!(AGGREGATE, AGGREGATE => derived AGGREGATE),
        OuterProduct => types!(FLOAT.lanes(Size::Free), FLOAT.lanes(Size::Free) => derived AGGREGATE),
        _ => return None,
    })
}
