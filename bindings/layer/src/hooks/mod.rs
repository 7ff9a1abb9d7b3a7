//! The functions of a device that the layer stands in for, if it has anything to do.

pub mod layouts;
pub mod pipelines;
pub mod shaders;
