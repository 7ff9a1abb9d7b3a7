//! What the builtins compute. [`with_builtins`] names the function of each.

mod numbers;
mod queries;
mod steps;
mod values;

use self::queries::{at, can};
use self::steps::step;
use super::plan::planner::Planner;
use super::plan::{Directive, relations};
use crate::analysis::Db;
use crate::language::Value;
use crate::language::builtin_table::with_builtins;
use crate::language::builtins::{Builtin, Effect};
use crate::spirv::{Class, FunctionId, Inst};
use crate::transform;

macro_rules! dispatch {
    ($($heading:literal { $(
        $(#[doc = $doc:literal])+
        $variant:ident $name:literal ($($parameter:expr),*) -> $result:expr, $effect:ident = $function:expr $(, $lister:expr)?;
    )* })*) => {
        fn compute(planner: &mut Planner, builtin: Builtin, arguments: &[&Value]) -> Option<Value> {
            match builtin { $($(Builtin::$variant => ($function)(planner, arguments),)*)* }
        }

        /// Adds the only instructions of a function of which a builtin is true or has a value, if it can list them.
        pub fn list_places(builtin: Builtin, db: &Db, function: FunctionId, places: &mut Vec<Inst>) {
            match builtin { $($(Builtin::$variant => { $(($lister)(db, function, places))? })*)* }
        }
    };
}

with_builtins!(dispatch);

#[inline]
pub fn call(planner: &mut Planner, builtin: Builtin, arguments: &[&Value]) -> Option<Value> {
    match (builtin.effect(), arguments) {
        (Effect::Pure, [Value::New(step), ..]) => relations::infer_through(planner, *step)?,
        (Effect::Pure, _) => {}
        (Effect::Reads | Effect::Edits | Effect::Restructures, _) => planner.cx.leave_classes(),
    }
    compute(planner, builtin, arguments)
}
