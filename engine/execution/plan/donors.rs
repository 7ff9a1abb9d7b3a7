//! The modules whose functions a plan copies in.

use super::planner::Planner;
use super::requirements::require_copy;
use super::{Donated, Instance, Plan, Skip};
use crate::semantics::typing::Type;
use crate::spirv::{Module, Numeric, Version, binary};

/// The module that is one of the program's sources.
pub fn read(planner: &Planner, source: usize) -> Result<Module, Skip> {
    let bytes = planner.cx.program.sources[source].module.as_deref().unwrap_or_default();
    binary::read_bytes(bytes).map_err(|_| Skip::NoValue)
}

/// The function of a donor that nothing in that calls.
pub fn borrow(planner: &mut Planner, source: usize) -> Result<Instance, Skip> {
    let donor = read(planner, source)?;
    let function = donor.functions().find(|&id| donor.use_count(id) == 0).ok_or(Skip::NoValue)?;
    // Up to 1.3, a version adds only what the grammar tells of.
    if donor.version > planner.cx.db.module.version.max(Version::HIGHEST_RAISE) {
        return Err(Skip::Version(donor.version));
    }
    let body = Plan { missing: require_copy(planner, &donor, function)?, ..Plan::default() };
    // A copy brings its own signature, so these are never looked at.
    let (name, parameters, result) = (String::new(), Vec::new(), Type::Numeric(Numeric::BOOL));
    Ok(Instance {
        helper: None,
        name,
        parameters,
        result,
        body,
        linked: Some(Donated { source, module: donor, function }),
    })
}
