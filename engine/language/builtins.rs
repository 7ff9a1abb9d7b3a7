//! The functions that every rule can call. `matching/builtins.rs` computes them.

use serde::{Deserialize, Serialize};

use crate::spirv::Kind;

/// What a builtin takes or gives, for the checker.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Id,
    /// An id or an instruction. Left out, it is the matched one.
    Instruction,
    /// A value, a constant or a type.
    Typed,
    /// A number or a constant. As a result: like the first argument.
    Number,
    /// A constant with the first argument's type.
    Bits,
    /// The first argument's type.
    TypeOf,
    Type,
    Int,
    Float,
    Bool,
    Text,
    Op,
    List,
    Enumerant(Kind),
    Any,
    /// As a result: it edits the module.
    Edit,
    /// As a result: the id of something that the rewrite makes.
    Made,
}

macro_rules! builtins {
    ($($variant:ident $name:literal ($($parameter:expr),*) -> $result:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Builtin { $($variant),* }

        impl Builtin {
            pub const ALL: &[Builtin] = &[$(Builtin::$variant),*];

            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub fn from_name(name: &str) -> Option<Builtin> {
                match name { $($name => Some(Builtin::$variant),)* _ => None }
            }

            pub fn roles(self) -> (&'static [Role], Role) {
                use Role::*;
                match self { $(Builtin::$variant => (&[$($parameter),*], $result)),* }
            }
        }
    };
}

builtins! {
    TypeOf "type_of" (Typed) -> TypeOf;
    Element "element" (Typed) -> Type;
    WithLanes "with_lanes" (Typed, Int) -> Type;
    Width "width" (Typed) -> Int;
    Lanes "lanes" (Typed) -> Int;
    IsBool "is_bool" (Typed) -> Bool;
    IsInteger "is_integer" (Typed) -> Bool;
    IsFloat "is_float" (Typed) -> Bool;
    IsSigned "is_signed" (Typed) -> Bool;

    Opcode "opcode" (Id) -> Op;
    IsGlobal "is_global" (Id) -> Bool;
    SingleUse "single_use" (Id) -> Bool;
    KnownZeros "known_zeros" (Id) -> Bits;
    KnownOnes "known_ones" (Id) -> Bits;
    Decorated "decorated" (Id, Enumerant(Kind::Decoration)) -> Bool;

    IsPowerOfTwo "is_power_of_two" (Number) -> Bool;
    Log2 "log2" (Number) -> Number;
    CountOnes "count_ones" (Number) -> Number;
    TrailingZeros "trailing_zeros" (Number) -> Number;
    Abs "abs" (Number) -> Number;
    Min "min" (Number, Number) -> Number;
    Max "max" (Number, Number) -> Number;
    Signed "signed" (Number) -> Number;
    Unsigned "unsigned" (Number) -> Number;
    Evaluate "evaluate" (Op, Type, List) -> Any;

    Len "len" (List) -> Int;
    Sum "sum" (List) -> Any;
    Least "least" (List) -> Any;
    Greatest "greatest" (List) -> Any;
    All "all" (Any) -> Bool;
    AnyOf "any" (Any) -> Bool;

    Capability "capability" (Enumerant(Kind::Capability)) -> Bool;
    Extension "extension" (Text) -> Bool;
    Version "version" () -> Float;
    Targets "targets" (Text) -> Bool;

    // From here on they ask about the module, and from `remove` on they edit it.
    IsNeeded "is_needed" (Any) -> Bool;

    Matched "matched" () -> Id;
    Stages "stages" (Instruction) -> List;
    Uses "uses" (Instruction) -> List;
    UseCount "use_count" (Instruction) -> Int;
    Instructions "instructions" (Instruction) -> List;
    Operands "operands" (Instruction) -> List;
    Parameters "parameters" (Instruction) -> List;
    Available "available" (Instruction) -> List;
    Next "next" (Instruction) -> Id;
    IsPure "is_pure" (Instruction) -> Bool;
    IsTotal "is_total" (Instruction) -> Bool;
    Donors "donors" () -> List;
    BlockOf "block_of" (Instruction) -> Id;
    FunctionOf "function_of" (Instruction) -> Id;
    Constructs "constructs" (Instruction) -> List;
    Position "position" (Instruction) -> Int;
    Dominates "dominates" (Id, Id) -> Bool;
    Earlier "earlier" (Instruction) -> Id;
    IsDead "is_dead" (Instruction) -> Bool;
    CanRemove "can_remove" (Instruction) -> Bool;
    CanInline "can_inline" (Instruction) -> Bool;
    CanPromote "can_promote" (Instruction) -> Bool;

    Remove "remove" (Instruction) -> Edit;
    Replace "replace" (Id, Any) -> Edit;
    SetArguments "set_arguments" (Id, List) -> Edit;
    SetOperand "set_operand" (Id, Int, Any) -> Edit;
    Split "split" (Instruction) -> Edit;
    Swap "swap" (Instruction) -> Edit;
    Region "region" (Id) -> Edit;
    Outline "outline" (Id) -> Edit;
    Inline "inline" (Instruction) -> Edit;
    Promote "promote" (Instruction) -> Edit;
    Hoist "hoist" (Instruction) -> Edit;
    Borrow "borrow" (Text) -> Made;
    Here "here" () -> Made;
    RaiseVersion "raise_version" (Float) -> Edit;
}

impl Builtin {
    /// Whether it edits, moves or copies other instructions in ways that no plan made before it would survive.
    pub fn restructures(self) -> bool {
        (Builtin::SetOperand as usize..=Builtin::Outline as usize).contains(&(self as usize))
    }
}
