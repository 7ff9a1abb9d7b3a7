//! Handles, and the made-up extents of images. A texel outside them is undefined.

use std::rc::Rc;

use enumerants::{Decoration, Dim, ImageOperands};

use super::objects::Descriptor;
use super::recipe::hash;
use super::run::{Interpreter, defined};
use super::stop::Stop;
use crate::semantics::flat::{Cell, Cells};
use crate::spirv::Op::*;
use crate::spirv::constants::integer_value;
use crate::spirv::{Id, Inst, Kind, Numeric, TypeId};

const LEVELS: u64 = 4;
const SAMPLES: u64 = 4;
const FACES: u64 = 6;
/// One half of a handle tells the image and the other the sampler, so it is the same however the two were joined.
const IMAGE_HALF: u64 = u64::MAX << 32;

impl Interpreter<'_, '_> {
    pub(super) fn descriptor(&self, variable: Id, ty: Id) -> Descriptor {
        let number = |decoration| self.shader.number(variable, decoration).unwrap_or(0);
        Descriptor {
            name: format!("the image at {}", self.shader.label(variable, None)).into(),
            halves: match self.module.op_of(ty) {
                TypeSampler => !IMAGE_HALF,
                TypeImage => IMAGE_HALF,
                _ => u64::MAX,
            },
            is_ignored: self.world.conditions.ignores(number(Decoration::DescriptorSet), number(Decoration::Binding)),
        }
    }

    /// That of an element of a descriptor.
    pub(super) fn handle(&mut self, descriptor: &Rc<Descriptor>, index: u64) -> Cell {
        let half = hash((&descriptor.name, index)) as u32;
        self.descriptors.entry(half).or_insert_with(|| descriptor.clone());
        defined((u64::from(half) << 32 | u64::from(half)) & descriptor.halves)
    }

    pub(super) fn image_of(&self, handle: u64) -> Option<&Rc<Descriptor>> {
        self.descriptors.get(&((handle >> 32) as u32))
    }

    pub(super) fn ignores_image(&self, handle: u64) -> bool {
        self.image_of(handle).is_some_and(|it| it.is_ignored)
    }

    /// What `OpImageQuerySize` gives at a level. `None` for an attachment, which has no extent of its own.
    fn extent(&mut self, image: Id, level: u64) -> Result<Option<(Dim, Vec<u64>)>, Stop> {
        let Some((TypeImage, &[_, dim, _, arrayed, ..])) = self.module.definition_of(self.module.type_of(image)) else {
            return Ok(None);
        };
        let (dim, axes) = match Dim::from_u32(dim) {
            Some(dim @ (Dim::Dim1D | Dim::DimBuffer)) => (dim, 1),
            Some(dim @ (Dim::Dim2D | Dim::DimRect | Dim::DimCube)) => (dim, 2),
            Some(dim @ Dim::Dim3D) => (dim, 3),
            _ => return Ok(None),
        };
        let handle = self.scalar(image)?.value;
        // Some are large enough for the coordinates of a whole workgroup.
        let least = if self.world.hash("extents").is_multiple_of(2) { 16 } else { 1024 };
        let size = |axis: u32| {
            (least + self.world.hash((handle, axis)) % 16) >> if axis < axes { level.min(LEVELS) } else { 0 }
        };
        Ok(Some((dim, (0..axes + arrayed.min(1)).map(size).collect())))
    }

    /// An instruction that needs no texel. `None` for another.
    pub(super) fn query_image(&mut self, inst: Inst) -> Result<Option<Cells>, Stop> {
        let (image, level) = match (self.module.op(inst), self.module.operands(inst)) {
            (SampledImage, &[image, sampler]) => {
                let (image, sampler) = (self.scalar(Id(image))?, self.scalar(Id(sampler))?);
                let value = image.value & IMAGE_HALF | sampler.value & !IMAGE_HALF;
                return Ok(Some(Cells::from_slice(&[Cell { value, undefined: image.undefined | sampler.undefined }])));
            }
            (Image, &[both]) => {
                let both = self.scalar(Id(both))?;
                return Ok(Some(Cells::from_slice(&[Cell { value: both.value & IMAGE_HALF, ..both }])));
            }
            (ImageQueryLevels, _) => return Ok(Some(Cells::from_slice(&[defined(LEVELS)]))),
            (ImageQuerySamples, _) => return Ok(Some(Cells::from_slice(&[defined(SAMPLES)]))),
            (ImageQuerySize, &[image]) => (image, defined(0)),
            (ImageQuerySizeLod, &[image, level]) => (image, self.scalar(Id(level))?),
            _ => return Ok(None),
        };
        let undefined = level.undefined | u64::from(level.value >= LEVELS);
        Ok(self
            .extent(Id(image), level.value)?
            .map(|(_, sizes)| sizes.into_iter().map(|value| Cell { value, undefined }).collect()))
    }

    /// How many lanes of its coordinate an instruction that samples an image looks at.
    pub(super) fn coordinate_lanes(&self, inst: Inst) -> Option<usize> {
        let module = self.module;
        let sampled =
            module.definition_of(module.type_of(module.operand(inst, 0))).filter(|it| it.0 == TypeSampledImage)?;
        let (TypeImage, &[_, dim, _, arrayed, ..]) = module.definition_of(TypeId(sampled.1[0]))? else { return None };
        let axes = match Dim::from_u32(dim)? {
            Dim::Dim1D => 1,
            Dim::Dim2D | Dim::DimRect => 2,
            _ => 3,
        };
        (ImageSampleImplicitLod..=ImageSampleDrefExplicitLod)
            .contains(&module.op(inst))
            .then_some(axes + arrayed as usize)
    }

    fn integers(&mut self, id: Id) -> Result<Vec<Cell>, Stop> {
        let ty = self.module.numeric_of(id).ok_or(Stop::Invalid)?.with_sign(true);
        Ok(self.value(id)?.iter().map(|&cell| Cell { value: integer_value(ty, cell.value) as u64, ..cell }).collect())
    }

    /// For a fetch or a read: the image, and which texel of it that is, however that is written.
    pub(super) fn texel(&mut self, inst: Inst) -> Result<Option<Vec<(Numeric, Cell)>>, Stop> {
        let (ImageFetch | ImageRead, &[image, coordinate, ref rest @ ..]) =
            (self.module.op(inst), self.module.operands(inst))
        else {
            return Ok(None);
        };
        let (mut place, mut level, mut sample) = (self.integers(Id(coordinate))?, defined(0), defined(0));
        let bits = Kind::ImageOperands.parts(rest.first().copied().unwrap_or(0)).flatten();
        for (bit, &id) in bits.flat_map(|bit| bit.parameters.iter().map(|_| bit.value)).zip(rest.iter().skip(1)) {
            match ImageOperands::from_bits_retain(bit) {
                ImageOperands::LOD => level = self.integers(Id(id))?[0],
                ImageOperands::SAMPLE => sample = self.integers(Id(id))?[0],
                ImageOperands::OFFSET | ImageOperands::CONST_OFFSET => {
                    for (cell, offset) in place.iter_mut().zip(self.integers(Id(id))?) {
                        *cell = Cell {
                            value: cell.value.wrapping_add(offset.value),
                            undefined: cell.undefined | offset.undefined,
                        };
                    }
                }
                _ => {}
            }
        }
        let Some((dim, mut limits)) = self.extent(Id(image), level.value)? else { return Ok(None) };
        if dim == Dim::DimCube {
            limits.resize(3, 1);
            limits[2] *= FACES;
        }
        let all = place.into_iter().zip(limits).chain([(level, LEVELS), (sample, SAMPLES)]);
        if all.clone().any(|(cell, limit)| cell.value >= limit) {
            self.note_trouble();
        }
        let checked =
            all.map(|(cell, limit)| Cell { undefined: cell.undefined | u64::from(cell.value >= limit), ..cell });
        Ok(Some(
            [self.scalar(Id(image))?].into_iter().chain(checked).map(|cell| (Numeric::int(64, false), cell)).collect(),
        ))
    }
}
