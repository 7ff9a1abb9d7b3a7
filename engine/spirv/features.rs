//! What a module's version, capabilities and extensions let it use.

use enumerants::{AddressingModel, Capability, Decoration};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::environment::first_version;
use super::float_controls::FloatControls;
use super::grammar::Requirements;
use super::ids::Inst;
use super::{Class, Kind, Module, Numeric, Op, Version, operands};

/// A capability, an extension or a version that a module would have to declare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    Capability(u32),
    Extension(&'static str),
    Version(Version),
}

pub type Missing = SmallVec<[Feature; 2]>;

/// No declaration can give a module what it was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unavailable {
    /// It is for shaders or for kernels alone, or for another memory model.
    Dialect,
    Version(Version),
    /// With the last version that has it.
    Dropped(Version),
    /// Not on such types.
    Types,
}

#[derive(Clone, PartialEq)]
pub struct Features {
    pub(super) version: Version,
    /// Those declared, and those that they imply.
    capabilities: FxHashSet<u32>,
    extensions: Vec<String>,
    /// Pointers can't be made from numbers, stored or selected.
    pub has_logical_pointers: bool,
    /// Some memory is decorated `Volatile`, or with something unknown that may mean as much.
    pub has_volatile: bool,
    /// Something is decorated `Invariant`.
    pub has_invariant: bool,
    pub floats: FloatControls,
    /// The sum of the widths that may be signed. A kernel should have none, but the validator lets some through.
    signed_widths: u32,
}

/// Whether a capability says what kind of module this is.
pub fn is_dialect(capability: u32) -> bool {
    [Capability::Shader, Capability::Kernel, Capability::Addresses].iter().any(|&it| it as u32 == capability)
}

/// What the grammar lists for any instruction or enumerant of a module. A capability doesn't count for those it implies.
pub fn needed(module: &Module) -> FxHashSet<Feature> {
    let mut needed = FxHashSet::default();
    let mut add = |requirements: &Requirements, with_capabilities: bool| {
        needed
            .extend(requirements.capabilities.iter().filter(|_| with_capabilities).map(|&it| Feature::Capability(it)));
        needed.extend(
            requirements
                .extensions
                .iter()
                .filter(|_| module.version.0 < requirements.since)
                .map(|it| Feature::Extension(it)),
        );
    };
    for inst in module.instructions() {
        add(&module.op(inst).info().requirements, true);
        for (kind, word) in
            module.spans(inst).filter_map(|span| Some((span.kind?, module.literal(inst, span.words.start)?)))
        {
            if kind.is_enumerated() {
                kind.parts(word).flatten().for_each(|it| add(&it.requirements, kind != Kind::Capability));
            }
        }
    }
    needed
}

impl Features {
    pub fn of(module: &Module) -> Features {
        let mut capabilities = FxHashSet::default();
        let mut pending: Vec<u32> = module.with_op(Op::Capability).filter_map(|inst| module.literal(inst, 0)).collect();
        while let Some(capability) = pending.pop() {
            if capabilities.insert(capability) {
                pending
                    .extend(Kind::Capability.enumerant(capability).map_or(&[][..], |it| it.requirements.capabilities));
            }
        }
        let physical = [AddressingModel::Physical32 as u32, AddressingModel::Physical64 as u32];
        let may_be_volatile = |it: u32| it == Decoration::Volatile as u32 || Kind::Decoration.enumerant(it).is_none();
        let signed_types = module.with_op(Op::TypeInt).filter(|&inst| module.literal(inst, 1) == Some(1));
        Features {
            version: module.version,
            extensions: module.with_op(Op::Extension).map(|inst| operands::string(module.operands(inst))).collect(),
            has_logical_pointers: !capabilities.contains(&(Capability::VariablePointersStorageBuffer as u32))
                && module.with_op(Op::MemoryModel).all(|inst| !physical.contains(&module.operands(inst)[0])),
            has_volatile: module.all_decorations().any(may_be_volatile),
            has_invariant: module.all_decorations().any(|it| it == Decoration::Invariant as u32),
            floats: FloatControls::of(module),
            signed_widths: match capabilities.contains(&(Capability::Kernel as u32)) {
                true => signed_types.fold(0, |widths, inst| widths | module.operands(inst)[0]),
                false => u32::MAX,
            },
            capabilities,
        }
    }

    /// Whether a change to an instruction, which may have been removed, may make these out of date.
    pub fn may_depend_on(&self, module: &Module, inst: Inst) -> bool {
        use Decoration::{Flat, NoContraction, NonUniform, RelaxedPrecision};
        let op = module.op(inst);
        let is_plain =
            |word: &u32| [RelaxedPrecision, NoContraction, NonUniform, Flat].iter().any(|&it| it as u32 == *word);
        match op {
            Op::Decorate | Op::DecorateId | Op::MemberDecorate => {
                let decoration = module.operands(inst).get(1 + usize::from(op == Op::MemberDecorate));
                self.has_volatile || self.has_invariant || self.floats.is_unusual || !decoration.is_none_or(is_plain)
            }
            Op::TypeInt => self.has(Capability::Kernel),
            _ => {
                matches!(op, Op::Capability | Op::Extension | Op::MemoryModel | Op::ExecutionMode | Op::ExecutionModeId)
            }
        }
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.has_capability(capability as u32)
    }

    pub fn has_capability(&self, capability: u32) -> bool {
        self.capabilities.contains(&capability)
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|extension| extension == name)
    }

    /// The type that stands for `ty` here: kernels have no signed types.
    pub fn declarable(&self, ty: Numeric) -> Numeric {
        ty.with_sign(ty.signed && self.signed_widths & u32::from(ty.width) != 0)
    }

    /// Adds to `missing` what the module must declare to meet `requirements`.
    pub fn require(&self, requirements: &Requirements, missing: &mut Missing) -> Result<(), Unavailable> {
        let is_met = |&it: &u32| self.has_capability(it) || missing.contains(&Feature::Capability(it));
        if !requirements.capabilities.iter().any(is_met) {
            let attempt = |&capability: &u32| {
                let mut needed = Missing::new();
                match capability == Capability::VulkanMemoryModel as u32 {
                    // It comes only with its memory model.
                    true => Err(Unavailable::Dialect),
                    false => self.require_capability(capability, &mut needed).map(|()| needed),
                }
            };
            let first_met = requirements.capabilities.iter().map(attempt).reduce(|best, next| best.or(next));
            missing.extend(first_met.transpose()?.into_iter().flatten());
        }
        // An extension that brings a capability also brings what needs that.
        let comes_early = |&capability: &u32| {
            Kind::Capability.enumerant(capability).is_some_and(|it| !it.requirements.extensions.is_empty())
        };
        if requirements.extensions.is_empty()
            && self.version.0 <= requirements.until
            && requirements.capabilities.first().is_some_and(comes_early)
        {
            return Ok(());
        }
        self.require_version(requirements, missing)
    }

    fn require_version(&self, requirements: &Requirements, missing: &mut Missing) -> Result<(), Unavailable> {
        let Requirements { extensions, since, until, .. } = *requirements;
        if self.version.0 > until {
            return Err(Unavailable::Dropped(Version(until)));
        }
        if self.version.0 >= since || extensions.iter().any(|name| self.has_extension(name)) {
            return Ok(());
        }
        match extensions.iter().find(|name| name.starts_with("SPV_KHR")).or(extensions.first()) {
            Some(name) => {
                self.require_version_for(name, missing)?;
                missing.push(Feature::Extension(name));
            }
            // With no version and no extension of its own, it comes with its capability.
            None if since == u8::MAX => {}
            None => return Err(Unavailable::Version(Version(since))),
        }
        Ok(())
    }

    /// Adds to `missing` the version that an extension needs.
    pub fn require_version_for(&self, extension: &str, missing: &mut Missing) -> Result<(), Unavailable> {
        match first_version(extension) {
            version if version <= self.version => {}
            version if version <= Version::HIGHEST_RAISE => missing.push(Feature::Version(version)),
            version => return Err(Unavailable::Version(version)),
        }
        Ok(())
    }

    pub fn require_capability(&self, capability: u32, missing: &mut Missing) -> Result<(), Unavailable> {
        if self.has_capability(capability) {
            return Ok(());
        }
        // A shader never becomes a kernel, nor a kernel a shader.
        if is_dialect(capability) {
            return Err(Unavailable::Dialect);
        }
        let requirements = &Kind::Capability.enumerant(capability).ok_or(Unavailable::Dialect)?.requirements;
        for &implied in requirements.capabilities {
            // It needs no declaration of its own, but its extension and version do.
            self.require_capability(implied, missing)?;
            missing.retain(|it| *it != Feature::Capability(implied));
        }
        missing.push(Feature::Capability(capability));
        self.require_version(requirements, missing)
    }

    /// Adds to `missing` what computing with `ty` needs. A storage capability doesn't allow that.
    pub fn require_arithmetic(&self, ty: Numeric, missing: &mut Missing) -> Result<(), Unavailable> {
        if ty.lanes > 4 {
            self.require_capability(Capability::Vector16 as u32, missing)?;
        }
        let capability = match (ty.class, ty.width) {
            (Class::Int, 8) => Capability::Int8,
            (Class::Int, 16) => Capability::Int16,
            (Class::Int, 64) => Capability::Int64,
            (Class::Float, 16) => Capability::Float16,
            (Class::Float, 64) => Capability::Float64,
            _ => return Ok(()),
        };
        self.require_capability(capability as u32, missing)
    }
}

impl std::fmt::Display for Feature {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Feature::Capability(value) => {
                write!(formatter, "capability {}", Kind::Capability.spell(value).unwrap_or_default())
            }
            Feature::Extension(name) => write!(formatter, "extension {name}"),
            Feature::Version(version) => write!(formatter, "version {version}"),
        }
    }
}
