//! What the checker, the editor and the manual know of each builtin.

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
    Table,
    Enumerant(Kind),
    Any,
    /// A list or a string.
    Sequence,
    /// A step that asks for a transformation, which is not carried out.
    Step,
    /// An expression that is computed in another module.
    Question,
    /// It may be left out.
    Maybe(&'static Role),
    /// As a result: it edits the module.
    Edit,
    /// As a result: the id of something that the rewrite makes.
    Made,
}

/// What a builtin does beside giving its result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It asks only about values, which may be those of an e-graph or of a proof.
    Pure,
    /// It asks about the instructions of the module.
    Reads,
    /// The same, and has a value at so few of them that a check is tried only where its sieve says.
    Surveys,
    /// It is a step of the rewrite.
    Edits,
    /// A step that asks for a transformation of one instruction, which `can` may ask about.
    Transforms,
    /// A step that changes other instructions in ways that no plan made before it would survive.
    Restructures,
}

struct Row {
    #[cfg_attr(not(test), expect(dead_code, reason = "a test writes the manual"))]
    heading: &'static str,
    name: &'static str,
    doc: &'static str,
    parameters: &'static [Role],
    result: Role,
    effect: Effect,
    lists_places: bool,
}

macro_rules! declare {
    ($($heading:literal { $(
        $(#[doc = $doc:literal])+
        $variant:ident $name:literal ($($parameter:expr),*) -> $result:expr, $effect:ident = $function:expr $(, $lister:expr)?;
    )* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Builtin { $($($variant,)*)* }

        static ROWS: &[Row] = {
            use Role::*;
            &[$($(Row {
                heading: $heading,
                name: $name,
                doc: concat!($($doc),+),
                parameters: &[$($parameter),*],
                result: $result,
                effect: Effect::$effect,
                lists_places: !stringify!($($lister)?).is_empty(),
            },)*)*]
        };

        impl Builtin {
            pub const ALL: &[Builtin] = &[$($(Builtin::$variant,)*)*];
        }
    };
}

super::builtin_table::with_builtins!(declare);

impl Role {
    fn spelled(self) -> String {
        String::from(match self {
            Role::Id | Role::Typed => "%x",
            Role::Instruction => "%x?",
            Role::Type => "%T",
            Role::Number => "$c",
            Role::Int => "$n",
            Role::Float => "$version",
            Role::Text => "\"text\"",
            Role::Op => "$op",
            Role::List | Role::Sequence => "$list",
            Role::Enumerant(_) => "Name",
            Role::Step => "STEP",
            Role::Maybe(role) => return role.spelled() + "?",
            _ => "X",
        })
    }
}

impl Effect {
    pub fn is_step(self) -> bool {
        !matches!(self, Effect::Pure | Effect::Reads | Effect::Surveys)
    }
}

impl Builtin {
    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub fn from_name(name: &str) -> Option<Builtin> {
        Builtin::ALL.iter().copied().find(|builtin| builtin.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn doc(self) -> &'static str {
        self.row().doc.trim()
    }

    /// Those of its parameters, and of its result.
    pub fn roles(self) -> (&'static [Role], Role) {
        (self.row().parameters, self.row().result)
    }

    pub fn effect(self) -> Effect {
        self.row().effect
    }

    pub fn lists_places(self) -> bool {
        self.row().lists_places
    }

    /// How a call of it is written.
    pub fn signature(self) -> String {
        match self.roles().0 {
            [] => self.name().into(),
            roles => format!("{}({})", self.name(), Vec::from_iter(roles.iter().map(|it| it.spelled())).join(", ")),
        }
    }
}

#[test]
fn the_reference_is_up_to_date() {
    let mut page = String::from(
        "# Builtins\n\nThis page is made from `engine/language/builtin_table.rs`. An argument with `?` may be left out, and \
         `%x?` is then\nthe matched instruction. With no argument, the parentheses may go too. A declaration hides a builtin of the \
         same name.\n",
    );
    let mut last = "";
    for &builtin in Builtin::ALL {
        let heading = builtin.row().heading;
        if std::mem::replace(&mut last, heading) != heading {
            page += &format!("\n## {heading}\n\n| builtin | meaning |\n|---|---|\n");
        }
        let limit = if builtin.effect() == Effect::Restructures { " Only in `mutate` rules." } else { "" };
        page += &format!("| `{}` | {}{limit} |\n", builtin.signature(), builtin.doc());
    }
    page += "\n## Classes of opcodes\n\nMost are those of Khronos's grammar. The language server shows all the members.\n\n";
    page += "| class | size | first members |\n|---|--:|---|\n";
    for name in crate::spirv::classes::names() {
        let members = crate::spirv::classes::members(&name).unwrap();
        let first = Vec::from_iter(members.iter().take(4).map(|op| format!("`{op}`")));
        page += &format!("| `{name}` | {} | {} |\n", members.len(), first.join(", "));
    }
    expect_test::expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/docs/builtins.md")].assert_eq(&page);
}
