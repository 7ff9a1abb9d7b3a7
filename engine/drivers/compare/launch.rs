//! What a device is asked to run.

use std::collections::BTreeMap;

use crate::running::{BufferKey, Shape};
use crate::spirv::Module;

#[derive(Clone)]
pub struct Contents {
    pub is_uniform: bool,
    pub bytes: Vec<u8>,
}

pub type Memory = BTreeMap<BufferKey, Contents>;

/// One dispatch of a compute shader.
pub struct Launch<'a> {
    pub module: &'a Module,
    pub entry: &'a str,
    pub shape: Shape,
}

pub trait Device {
    fn subgroup_size(&self) -> u32;

    /// Updates the memory.
    fn run(&mut self, launch: &Launch, memory: &mut Memory) -> Result<(), String>;
}
