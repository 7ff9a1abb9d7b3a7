//! What a pipeline must have for a shader: its descriptors, and a stage on the other side of its varyings.

use std::collections::BTreeMap;
use std::fmt::Write;

use ash::vk::DescriptorType;
use enumerants::{Decoration, Dim, StorageClass};

use crate::analysis::{Db, values};
use crate::spirv::assemble::assemble;
use crate::spirv::constants::literal_bits;
use crate::spirv::{Class, Id, Inst, Module, Numeric, Op, TypeId, Version};

/// How many descriptors an array gets whose length the module doesn't give.
const UNSIZED_COUNT: u32 = 16;
/// No device has more.
const MAX_LOCATIONS: u32 = 128;

pub struct Descriptor {
    pub kind: DescriptorType,
    pub count: u32,
}

/// The scalar type at each location of one side of a stage.
pub type Locations = BTreeMap<u32, Numeric>;

/// By set and binding.
pub fn descriptors(db: &Db) -> Result<BTreeMap<(u32, u32), Descriptor>, String> {
    let (module, mut found) = (&db.module, BTreeMap::new());
    for id in module.with_op(Op::Variable).filter_map(|inst| module.result(inst)) {
        let number = |decoration| module.decoration(id, decoration).and_then(|it| it.first().copied());
        let (Some(binding), Some(pointer)) = (number(Decoration::Binding), module.pointer(module.type_of(id))) else {
            continue;
        };
        let types = Vec::from_iter(module.through_arrays(Some(pointer.pointee)));
        let Some((&ty, arrays)) = types.split_last() else { continue };
        let count = arrays.iter().map(|&it| length(db, it).unwrap_or(UNSIZED_COUNT)).fold(1, u32::saturating_mul);
        let kind = kind(module, pointer.class, ty).ok_or(format!("binding {binding} is no descriptor of Vulkan"))?;
        found.entry((number(Decoration::DescriptorSet).unwrap_or(0), binding)).or_insert(Descriptor { kind, count });
    }
    Ok(found)
}

/// That of an array, with specialisation constants at their defaults.
fn length(db: &Db, array: TypeId) -> Option<u32> {
    let length = Id(*db.module.definition_of(array)?.1.get(1)?);
    let bits = match db.module.definition_of(length)? {
        (Op::SpecConstant, words) => literal_bits(words),
        _ => values::constant(db, length)?.lane(0),
    };
    bits.try_into().ok()
}

fn kind(module: &Module, class: u32, ty: TypeId) -> Option<DescriptorType> {
    let is_storage =
        class == StorageClass::StorageBuffer as u32 || module.decoration(ty, Decoration::BufferBlock).is_some();
    Some(match module.definition_of(ty)? {
        (Op::TypeStruct, _) if is_storage => DescriptorType::STORAGE_BUFFER,
        (Op::TypeStruct, _) => DescriptorType::UNIFORM_BUFFER,
        (Op::TypeSampler, _) => DescriptorType::SAMPLER,
        (Op::TypeSampledImage, &[image]) => match module.definition_of(Id(image))? {
            (Op::TypeImage, &[_, dim, ..]) if dim == Dim::DimBuffer as u32 => DescriptorType::UNIFORM_TEXEL_BUFFER,
            _ => DescriptorType::COMBINED_IMAGE_SAMPLER,
        },
        (Op::TypeImage, &[_, dim, _, _, _, sampled, ..]) => match (Dim::from_u32(dim)?, sampled == 2) {
            (Dim::DimSubpassData, _) => DescriptorType::INPUT_ATTACHMENT,
            (Dim::DimBuffer, true) => DescriptorType::STORAGE_TEXEL_BUFFER,
            (Dim::DimBuffer, false) => DescriptorType::UNIFORM_TEXEL_BUFFER,
            (_, true) => DescriptorType::STORAGE_IMAGE,
            (_, false) => DescriptorType::SAMPLED_IMAGE,
        },
        (Op::TypeAccelerationStructureKHR, _) => DescriptorType::ACCELERATION_STRUCTURE_KHR,
        _ => return None,
    })
}

/// Those of the inputs or the outputs of an entry point.
pub fn locations(db: &Db, entry_point: Inst, class: StorageClass) -> Result<Locations, String> {
    let (module, mut found) = (&db.module, Locations::new());
    for id in module.used_by(entry_point) {
        let Some(pointer) = module.pointer(module.type_of(id)).filter(|it| it.class == class as u32) else { continue };
        let first = module.decoration(id, Decoration::Location).and_then(|it| it.first().copied());
        add_locations(db, pointer.pointee, first, &mut found)
            .ok_or("it has a varying that no other stage can be made for")?;
    }
    Ok(found)
}

/// Gives the location after those of a type. A built-in has none.
fn add_locations(db: &Db, ty: TypeId, mut next: Option<u32>, found: &mut Locations) -> Option<Option<u32>> {
    let module = &db.module;
    if let Some(numeric) = module.numeric(ty) {
        let Some(location) = next else { return Some(None) };
        (location < MAX_LOCATIONS && [16, 32].contains(&numeric.width))
            .then(|| found.insert(location, numeric.scalar()))?;
        return Some(Some(location + 1));
    }
    let decorations = module.decorations(ty);
    let count = module.part_count(ty).or_else(|| length(db, ty).map(u64::from))?;
    for index in 0..count.min(MAX_LOCATIONS.into()) as u32 {
        let own =
            decorations.iter().find(|it| it.member == Some(index) && it.decoration == Decoration::Location as u32);
        let first = own.and_then(|it| it.parameters.first().copied()).or(next);
        next = add_locations(db, module.part_type(ty, Some(index))?, first, found)?;
    }
    Some(next)
}

/// The start of a shader with a variable `%at_N` of four lanes for each location.
fn head(model: &str, class: &str, locations: &Locations, [own, decorations]: [&str; 2]) -> String {
    let (mut names, mut annotations, mut variables) = (String::new(), String::new(), String::new());
    let mut scalars = Vec::from_iter(locations.values().copied().chain([Numeric::float(32), Numeric::int(32, true)]));
    scalars.sort_unstable();
    scalars.dedup();
    for ty in scalars.iter().flat_map(|ty| [*ty, ty.with_lanes(4)]) {
        _ = writeln!(variables, "%{ty} = {}\n%to_{ty} = OpTypePointer {class} %{ty}", ty.declaration());
    }
    for (location, ty) in locations {
        _ = write!(names, " %at_{location}");
        _ = writeln!(annotations, "OpDecorate %at_{location} Location {location}");
        if class == "Input" && ty.class == Class::Int {
            _ = writeln!(annotations, "OpDecorate %at_{location} Flat");
        }
        _ = writeln!(variables, "%at_{location} = OpVariable %to_v4{ty} {class}");
    }
    let is_narrow = scalars.iter().any(|ty| ty.width == 16);
    format!(
        "OpCapability Shader\n{}OpMemoryModel Logical GLSL450\nOpEntryPoint {model} %main \"main\" %result{names} {own}\n\
         {decorations}\n{annotations}{variables}%void = OpTypeVoid\n%signature = OpTypeFunction %void\n\
         %to_result = OpTypePointer Output %v4f32\n%result = OpVariable %to_result Output\n",
        if is_narrow { "OpCapability StorageInputOutput16\nOpCapability Float16\nOpCapability Int16\n" } else { "" },
    )
}

fn assembled(text: &str) -> Vec<u32> {
    let text = format!("{text}OpReturn\nOpFunctionEnd\n");
    assemble(&text, Some(Version(3))).unwrap_or_else(|error| panic!("{}", error.message)).words
}

const START: &str = "%main = OpFunction %void None %signature\n%start = OpLabel\n";

/// A vertex shader that gives each lane another value, of which the driver can know nothing.
pub fn producer(locations: &Locations) -> Vec<u32> {
    let decorations = "OpDecorate %result BuiltIn Position\nOpDecorate %index BuiltIn VertexIndex";
    let mut text = head("Vertex", "Output", locations, ["%index", decorations]);
    text += "%to_index = OpTypePointer Input %i32\n%index = OpVariable %to_index Input\n";
    (0..4 * locations.len() + 4)
        .for_each(|lane| _ = writeln!(text, "%factor_{lane} = OpConstant %i32 {}", 2 * lane + 3));
    _ = writeln!(text, "{START}%seed = OpLoad %i32 %index");
    let outputs = locations.iter().map(|(location, &ty)| (format!("at_{location}"), ty));
    for (place, (name, ty)) in outputs.chain([("result".into(), Numeric::float(32))]).enumerate() {
        let lanes = 4 * place..4 * place + 4;
        lanes.clone().for_each(|lane| _ = writeln!(text, "%lane_{lane} = OpIMul %i32 %seed %factor_{lane}"));
        let conversion = match (ty.class, ty.width) {
            (Class::Float, _) => "OpConvertSToF",
            (_, 16) => "OpSConvert",
            _ => "OpBitcast",
        };
        let lanes = String::from_iter(lanes.map(|lane| format!(" %lane_{lane}")));
        _ = writeln!(text, "%whole_{place} = OpCompositeConstruct %v4i32{lanes}");
        _ = writeln!(text, "%value_{place} = {conversion} %v4{ty} %whole_{place}\nOpStore %{name} %value_{place}");
    }
    assembled(&text)
}

/// A fragment shader that needs every lane.
pub fn consumer(locations: &Locations) -> Vec<u32> {
    let declarations = "OpExecutionMode %main OriginUpperLeft\nOpDecorate %result Location 0";
    let mut text = head("Fragment", "Input", locations, ["", declarations]);
    _ = write!(text, "%sum_0 = OpConstantNull %v4f32\n{START}");
    for (place, (location, ty)) in locations.iter().enumerate() {
        let conversion = match (ty.class, ty.width) {
            (Class::Float, 16) => "OpFConvert",
            (Class::Float, _) => "OpCopyObject",
            _ => "OpConvertSToF",
        };
        _ = writeln!(
            text,
            "%read_{place} = OpLoad %v4{ty} %at_{location}\n%term_{place} = {conversion} %v4f32 %read_{place}"
        );
        _ = writeln!(text, "%sum_{} = OpFAdd %v4f32 %sum_{place} %term_{place}", place + 1);
    }
    assembled(&format!("{text}OpStore %result %sum_{}\n", locations.len()))
}
