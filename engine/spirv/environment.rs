//! SPIR-V versions, and the target environments that the Khronos tools name.

use std::fmt;
use std::str::FromStr;

/// SPIR-V 1.x, by its minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u8);

impl Version {
    pub const LATEST: Version = Version(6);
    /// How far a module can be raised as it is. Later versions drop forms that it may have.
    pub const HIGHEST_RAISE: Version = Version(3);

    pub fn word(self) -> u32 {
        0x0001_0000 | u32::from(self.0) << 8
    }

    pub fn from_word(word: u32) -> Option<Version> {
        (0..=Version::LATEST.0).map(Version).find(|version| version.word() == word)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "1.{}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Environment {
    pub name: &'static str,
    /// The latest version that it accepts.
    pub version: Version,
}

const ENVIRONMENTS: [(&str, u8); 27] = [
    ("spv1.0", 0),
    ("spv1.1", 1),
    ("spv1.2", 2),
    ("spv1.3", 3),
    ("spv1.4", 4),
    ("spv1.5", 5),
    ("spv1.6", 6),
    ("vulkan1.0", 0),
    ("vulkan1.1", 3),
    ("vulkan1.1spv1.4", 4),
    ("vulkan1.2", 5),
    ("vulkan1.3", 6),
    ("vulkan1.4", 6),
    ("opencl1.2", 0),
    ("opencl1.2embedded", 0),
    ("opencl2.0", 0),
    ("opencl2.0embedded", 0),
    ("opencl2.1", 0),
    ("opencl2.1embedded", 0),
    ("opencl2.2", 2),
    ("opencl2.2embedded", 2),
    ("opengl4.0", 0),
    ("opengl4.1", 0),
    ("opengl4.2", 0),
    ("opengl4.3", 0),
    ("opengl4.5", 0),
    ("webgpu0", 3),
];

impl FromStr for Environment {
    type Err = String;

    fn from_str(name: &str) -> Result<Environment, String> {
        match ENVIRONMENTS.iter().find(|entry| entry.0 == name) {
            Some(&(name, minor)) => Ok(Environment { name, version: Version(minor) }),
            None => Err(format!("the environments are {}", ENVIRONMENTS.map(|entry| entry.0).join(", "))),
        }
    }
}
