//! What a module's version, capabilities and extensions let it use.

use rspirv::spirv::{AddressingModel, Capability, ExecutionMode};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::grammar::Requirements;
use super::{Class, Kind, Module, Numeric, Op, Version, operands};

/// A capability or an extension that a module would have to declare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    Capability(u32),
    Extension(&'static str),
}

pub type Missing = SmallVec<[Feature; 2]>;

/// No declaration can give a module what it was asked for.
#[derive(Debug)]
pub struct Unavailable;

pub struct Features {
    version: Version,
    /// Those declared, and those that they imply.
    capabilities: FxHashSet<u32>,
    extensions: Vec<String>,
    /// Pointers can't be made from numbers, stored or selected.
    pub has_logical_pointers: bool,
    /// Some memory is decorated `Volatile`.
    pub has_volatile: bool,
    /// The sum of the widths that may be signed. A kernel should have none, but the validator lets some through.
    signed_widths: u32,
    /// The modes of all entry points together, each with its parameters: a function takes the strictest.
    modes: Vec<SmallVec<[u32; 4]>>,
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
            module.spans(inst).filter_map(|span| Some((span.kind?, module.operand(inst, span.words.start))))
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
        let mut pending: Vec<u32> = module.with_op(Op::Capability).map(|inst| module.operand(inst, 0)).collect();
        while let Some(capability) = pending.pop() {
            if capabilities.insert(capability) {
                pending
                    .extend(Kind::Capability.enumerant(capability).map_or(&[][..], |it| it.requirements.capabilities));
            }
        }
        let physical = [AddressingModel::Physical32 as u32, AddressingModel::Physical64 as u32];
        let modes = module.with_op(Op::ExecutionMode).chain(module.with_op(Op::ExecutionModeId));
        let signed_types = module.with_op(Op::TypeInt).filter(|&inst| module.operand(inst, 1) == 1);
        Features {
            version: module.version,
            extensions: module.with_op(Op::Extension).map(|inst| operands::string(module.operands(inst))).collect(),
            has_logical_pointers: !capabilities.contains(&(Capability::VariablePointersStorageBuffer as u32))
                && module.with_op(Op::MemoryModel).all(|inst| !physical.contains(&module.operand(inst, 0))),
            has_volatile: module.declares_volatile(),
            signed_widths: match capabilities.contains(&(Capability::Kernel as u32)) {
                true => signed_types.fold(0, |widths, inst| widths | module.operand(inst, 0)),
                false => u32::MAX,
            },
            modes: modes.map(|inst| SmallVec::from_slice(&module.operands(inst)[1..])).collect(),
            capabilities,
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

    /// The parameters of each declaration of a mode.
    pub fn modes(&self, mode: ExecutionMode) -> impl Iterator<Item = &[u32]> {
        self.modes.iter().filter(move |it| it[0] == mode as u32).map(|it| &it[1..])
    }

    /// The type that stands for `ty` here: kernels have no signed types.
    pub fn declarable(&self, ty: Numeric) -> Numeric {
        ty.with_sign(ty.signed && self.signed_widths & u32::from(ty.width) != 0)
    }

    /// Adds to `missing` what the module must declare to meet `requirements`.
    pub fn require(&self, requirements: &Requirements, missing: &mut Missing) -> Result<(), Unavailable> {
        if !requirements.capabilities.is_empty() && !requirements.capabilities.iter().any(|&it| self.has_capability(it))
        {
            let attempt = |&capability: &u32| {
                let mut needed = Missing::new();
                self.require_capability(capability, &mut needed).ok().map(|()| needed)
            };
            missing.extend(requirements.capabilities.iter().find_map(attempt).ok_or(Unavailable)?);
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
            return Err(Unavailable);
        }
        if self.version.0 >= since || extensions.iter().any(|name| self.has_extension(name)) {
            return Ok(());
        }
        match extensions.iter().find(|name| name.starts_with("SPV_KHR")).or(extensions.first()) {
            Some(name) => missing.push(Feature::Extension(name)),
            // With no version and no extension of its own, it comes with its capability.
            None if since == u8::MAX => {}
            None => return Err(Unavailable),
        }
        Ok(())
    }

    pub fn require_capability(&self, capability: u32, missing: &mut Missing) -> Result<(), Unavailable> {
        if self.has_capability(capability) {
            return Ok(());
        }
        // A shader never becomes a kernel, nor a kernel a shader.
        if is_dialect(capability) {
            return Err(Unavailable);
        }
        let requirements = &Kind::Capability.enumerant(capability).ok_or(Unavailable)?.requirements;
        for &implied in requirements.capabilities {
            self.require_capability(implied, &mut Missing::new())?;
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
        }
    }
}
