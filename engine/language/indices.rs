//! Typed indices into the tables of a [`Program`](super::Program).

use serde::{Deserialize, Serialize};

macro_rules! index_types {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub usize);
    )*};
}

index_types! {
    RuleId;
    OptionId;
    FactId;
    /// That of a `fn`.
    HelperId;
    /// That of a recursive `def`.
    DefId;
}
