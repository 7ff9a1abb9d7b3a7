//! What the builtins compute. [`with_builtins`] names the function of each.

mod blocks;
mod declarations;
mod flow;
mod numbers;
mod queries;
mod sequences;
mod steps;
mod surveys;
mod types;
mod values;

use self::queries::{at, can};
pub use self::surveys::Places;
use self::surveys::{sieve, sieve_by_likeness};

use super::plan::planner::Planner;
use super::plan::{Directive, relations};
use crate::analysis::structure::Structure;
use crate::analysis::uniformity::Uniformity;
use crate::analysis::{Db, typing};
use crate::language::Value;
use crate::language::builtin_table::with_builtins;
use crate::language::builtins::{Builtin, Effect};
use crate::spirv::{Class, FunctionId, Inst};
use crate::transform;
use crate::transform::{Transform, Transformation};

/// What may stand in the table's column of functions.
trait Column {
    fn compute(&self, planner: &mut Planner, arguments: &[&Value]) -> Option<Value>;

    fn transform(&self) -> Option<&'static Transform> {
        None
    }
}

impl<F: Fn(&mut Planner, &[&Value]) -> Option<Value>> Column for F {
    #[inline(always)]
    fn compute(&self, planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
        self(planner, arguments)
    }
}

/// A step that asks for a transformation.
struct Step(&'static Transform);

impl Step {
    fn of<T: Transformation + 'static>() -> Step {
        Step(Transform::of::<T>())
    }
}

impl Column for Step {
    fn compute(&self, planner: &mut Planner, arguments: &[&Value]) -> Option<Value> {
        steps::direct(|at| Directive::Transform(self.0, at))(planner, arguments)
    }

    fn transform(&self) -> Option<&'static Transform> {
        Some(self.0)
    }
}

/// The step comes as its place in the table.
fn can_step(Planner { cx, .. }: &mut Planner, arguments: &[&Value]) -> Option<Value> {
    let transform = transform_of(*Builtin::ALL.get(usize::try_from(cx.integer(arguments[0])?).ok()?)?)?;
    Some(Value::Bool((transform.check)(cx.db, cx.inst_of(arguments[1])?).is_ok()))
}

/// The table's last column is a sieve for a survey, and a lister for any other builtin.
macro_rules! list {
    (Surveys, $sieve:expr, $arguments:tt) => { () };
    ($effect:ident, $lister:expr, $arguments:tt) => { $lister $arguments };
}

macro_rules! sift {
    (Surveys, $sieve:expr, $arguments:tt) => { return $sieve $arguments };
    ($effect:ident, $lister:expr, $arguments:tt) => { () };
}

macro_rules! dispatch {
    ($($heading:literal { $(
        $(#[doc = $doc:literal])+
        $variant:ident $name:literal ($($parameter:expr),*) -> $result:expr, $effect:ident = $function:expr $(, $lister:expr)?;
    )* })*) => {
        fn compute(planner: &mut Planner, builtin: Builtin, arguments: &[&Value]) -> Option<Value> {
            match builtin { $($(Builtin::$variant => Column::compute(&$function, planner, arguments),)*)* }
        }

        fn transform_of(builtin: Builtin) -> Option<&'static Transform> {
            match builtin { $($(Builtin::$variant => Column::transform(&$function),)*)* }
        }

        /// Adds the only instructions of a function of which a builtin is true or has a value, if it can list them.
        pub fn list_places(builtin: Builtin, db: &Db, function: FunctionId, places: &mut Vec<Inst>) {
            match builtin { $($(Builtin::$variant => { $(list!($effect, $lister, (db, function, places)))? })*)* }
        }

        /// Those among some instructions at which a survey has a value.
        pub fn sift(builtin: Builtin, db: &Db, places: Places) -> Vec<Inst> {
            match builtin { $($(Builtin::$variant => { $(sift!($effect, $lister, (db, places));)? })*)* }
            Vec::new()
        }
    };
}

with_builtins!(dispatch);

#[inline]
pub fn call(planner: &mut Planner, builtin: Builtin, arguments: &[&Value]) -> Option<Value> {
    match (builtin.effect(), arguments) {
        (Effect::Pure, [Value::New(step), ..]) => relations::infer_through(planner, *step)?,
        (Effect::Pure, _) => {}
        _ => planner.cx.leave_classes(),
    }
    compute(planner, builtin, arguments)
}
