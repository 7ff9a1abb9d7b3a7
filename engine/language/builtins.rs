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
    ($($(#[doc = $doc:literal])+ $variant:ident $name:literal ($($parameter:expr),*) -> $result:expr;)*) => {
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

            pub fn doc(self) -> &'static str {
                [$(concat!($($doc),+)),*][self as usize].trim()
            }

            pub fn roles(self) -> (&'static [Role], Role) {
                use Role::*;
                match self { $(Builtin::$variant => (&[$($parameter),*], $result)),* }
            }
        }
    };
}

builtins! {
    /// The type of a value.
    TypeOf "type_of" (Typed) -> TypeOf;
    /// The type of a lane, a column or an element.
    Element "element" (Typed) -> Type;
    /// The scalar or vector type with that many lanes.
    WithLanes "with_lanes" (Typed, Int) -> Type;
    /// The bits of one lane.
    Width "width" (Typed) -> Int;
    /// The number of lanes.
    Lanes "lanes" (Typed) -> Int;
    /// Whether it is a boolean, or a vector of those.
    IsBool "is_bool" (Typed) -> Bool;
    /// Whether it is an integer, or a vector of those.
    IsInteger "is_integer" (Typed) -> Bool;
    /// Whether it is a float, or a vector of those.
    IsFloat "is_float" (Typed) -> Bool;
    /// Whether it is a signed integer, or a vector of those.
    IsSigned "is_signed" (Typed) -> Bool;

    /// The opcode that defines an id.
    Opcode "opcode" (Id) -> Op;
    /// Whether it is defined outside all functions.
    IsGlobal "is_global" (Id) -> Bool;
    /// Whether one instruction consumes it, counting through copies and local variables. Names, decorations and debug
    /// information don't count.
    SingleUse "single_use" (Id) -> Bool;
    /// The bits that are 0 on every run, in every lane.
    KnownZeros "known_zeros" (Id) -> Bits;
    /// The bits that are 1 on every run, in every lane.
    KnownOnes "known_ones" (Id) -> Bits;
    /// Whether it is sure to be neither poison nor undefined.
    IsStable "is_stable" (Id) -> Bool;
    /// Whether it or one of its members has the decoration.
    Decorated "decorated" (Id, Enumerant(Kind::Decoration)) -> Bool;

    /// Whether it is a positive power of two.
    IsPowerOfTwo "is_power_of_two" (Number) -> Bool;
    /// The place of its highest bit.
    Log2 "log2" (Number) -> Number;
    /// The number of its bits that are set.
    CountOnes "count_ones" (Number) -> Number;
    /// The place of its lowest bit.
    TrailingZeros "trailing_zeros" (Number) -> Number;
    /// Its magnitude.
    Abs "abs" (Number) -> Number;
    /// The lesser of two. Given a list instead, the least of that.
    Min "min" (Number, Number) -> Number;
    /// The greater of two. Given a list instead, the greatest of that.
    Max "max" (Number, Number) -> Number;
    /// The same bits, read as signed.
    Signed "signed" (Number) -> Number;
    /// The same bits, read as unsigned.
    Unsigned "unsigned" (Number) -> Number;
    /// What an instruction of that type gives for those constants, rounded to the nearest, even where devices may be
    /// less exact. It has no value for NaNs, infinities and subnormals.
    Evaluate "evaluate" (Op, Type, List) -> Any;

    /// The number of items.
    Len "len" (List) -> Int;
    /// The sum of the items.
    Sum "sum" (List) -> Any;
    /// Whether each lane or item is true. It also takes a comprehension without its brackets.
    All "all" (Any) -> Bool;
    /// Whether some lane or item is true. It also takes a comprehension without its brackets.
    AnyOf "any" (Any) -> Bool;

    /// Whether the module declares it, or one that implies it.
    Capability "capability" (Enumerant(Kind::Capability)) -> Bool;
    /// Whether the module declares it.
    Extension "extension" (Text) -> Bool;
    /// The module's SPIR-V version, such as `1.4`.
    Version "version" () -> Float;
    /// Whether the name of the target environment starts so.
    Targets "targets" (Text) -> Bool;

    // From here on they ask about the module, and from `remove` on they edit it.
    /// Whether the grammar lists a capability or an extension for anything in the module.
    IsNeeded "is_needed" (Any) -> Bool;

    /// The instruction at the root of the pattern.
    Matched "matched" () -> Id;
    /// The execution models of the entry points that reach it.
    Stages "stages" (Instruction) -> List;
    /// The instructions that use it, without names, decorations and debug information.
    Uses "uses" (Instruction) -> List;
    /// How many operands name it, without names and decorations. It takes no time.
    UseCount "use_count" (Instruction) -> Int;
    /// Those of a function or of a block, without debug information.
    Instructions "instructions" (Instruction) -> List;
    /// Its operands.
    Operands "operands" (Instruction) -> List;
    /// Those of its function.
    Parameters "parameters" (Instruction) -> List;
    /// Up to 16 of the nearest values that it may use.
    Available "available" (Instruction) -> List;
    /// The instruction after it, without debug information.
    Next "next" (Instruction) -> Id;
    /// Whether it does nothing but compute from its operands.
    IsPure "is_pure" (Instruction) -> Bool;
    /// Whether it is pure, and defined on all operands.
    IsTotal "is_total" (Instruction) -> Bool;
    /// The names of the functions that `--donors` lends.
    Donors "donors" () -> List;
    /// The label of its block.
    BlockOf "block_of" (Instruction) -> Id;
    /// Its function.
    FunctionOf "function_of" (Instruction) -> Id;
    /// The merge instructions of the selections and loops around it, from the innermost.
    Constructs "constructs" (Instruction) -> List;
    /// How many instructions came before it in the input.
    Position "position" (Instruction) -> Int;
    /// Whether every way to the second is through the first, or they are the same.
    Dominates "dominates" (Id, Id) -> Bool;
    /// A value that it may use instead, and that is sure to be equal: the same computation, or what was loaded from or
    /// stored to the same place.
    Earlier "earlier" (Instruction) -> Id;
    /// Whether it is a value that nothing needs, or a store that is overwritten unread or writes what is there.
    IsDead "is_dead" (Instruction) -> Bool;
    /// Whether `remove` would work.
    CanRemove "can_remove" (Instruction) -> Bool;
    /// Whether `inline` would work.
    CanInline "can_inline" (Instruction) -> Bool;
    /// Whether `promote` would work.
    CanPromote "can_promote" (Instruction) -> Bool;

    /// Removes an instruction, a variable, a parameter or a function that nothing uses. Also the branch between two
    /// blocks that can be one, a block that only leads on, and the merge of a conditional `break`.
    Remove "remove" (Instruction) -> Edit;
    /// Gives all uses of an instruction another value, and removes it.
    Replace "replace" (Id, Any) -> Edit;
    /// Changes all the arguments of a call.
    SetArguments "set_arguments" (Id, List) -> Edit;
    /// Changes one operand.
    SetOperand "set_operand" (Id, Int, Any) -> Edit;
    /// Starts a block there.
    Split "split" (Instruction) -> Edit;
    /// Exchanges an instruction, a parameter, a block or a function with the next.
    Swap "swap" (Instruction) -> Edit;
    /// Moves here the code from that instruction up to the matched one, or copies it if it has been moved already. It
    /// has whole constructs only, and at most 256 instructions.
    Region "region" (Id) -> Edit;
    /// Moves such a region into a new function, and calls that.
    Outline "outline" (Id) -> Edit;
    /// Puts the body of a function in the place of a call, without its debug information. The function may not return
    /// from within a loop or a switch.
    Inline "inline" (Instruction) -> Edit;
    /// Keeps the contents of a variable in values and phis. One function must have all its accesses, each to the whole
    /// or at constant indices.
    Promote "promote" (Instruction) -> Edit;
    /// Moves a pure instruction up to where new code would go.
    Hoist "hoist" (Instruction) -> Edit;
    /// Gives a copy of a donor's function.
    Borrow "borrow" (Text) -> Made;
    /// Gives the label of the block at hand.
    Here "here" () -> Made;
    /// Raises the module's version, to 1.3 at most, and never past `--target-env`.
    RaiseVersion "raise_version" (Float) -> Edit;
}

impl Role {
    fn spelled(self) -> &'static str {
        match self {
            Role::Id => "%x",
            Role::Instruction => "%x?",
            Role::Typed => "%x",
            Role::Type => "%T",
            Role::Number => "$c",
            Role::Int => "$n",
            Role::Float => "$version",
            Role::Text => "\"text\"",
            Role::Op => "$op",
            Role::List => "$list",
            Role::Enumerant(_) => "Name",
            _ => "X",
        }
    }
}

impl Builtin {
    /// How a call of it is written.
    pub fn signature(self) -> String {
        match self.roles().0 {
            [] => self.name().into(),
            roles => format!("{}({})", self.name(), Vec::from_iter(roles.iter().map(|it| it.spelled())).join(", ")),
        }
    }

    /// Whether it edits, moves or copies other instructions in ways that no plan made before it would survive.
    pub fn restructures(self) -> bool {
        (Builtin::SetOperand as usize..=Builtin::Outline as usize).contains(&(self as usize))
    }
}

#[test]
fn the_reference_is_up_to_date() {
    let mut page = String::from(
        "# Builtins\n\nThis page is made from `engine/language/builtins.rs`. An argument with `?` is an instruction, and \
         is the matched one if the\nparentheses are left out. A declaration hides a builtin of the same name.\n",
    );
    for &builtin in Builtin::ALL {
        let heading = match builtin {
            Builtin::TypeOf => "Values and types",
            Builtin::IsPowerOfTwo => "Numbers and lists",
            Builtin::Capability => "The module",
            Builtin::Remove => "Steps of a rewrite",
            _ => "",
        };
        if !heading.is_empty() {
            page += &format!("\n## {heading}\n\n| builtin | meaning |\n|---|---|\n");
        }
        let limit = if builtin.restructures() { " Only in `mutate` rules." } else { "" };
        page += &format!("| `{}` | {}{limit} |\n", builtin.signature(), builtin.doc());
    }
    expect_test::expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/docs/builtins.md")].assert_eq(&page);
}
