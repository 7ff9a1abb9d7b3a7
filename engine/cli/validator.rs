//! The Khronos validator as a subprocess.

use std::io::Write;
use std::process::{Command, Stdio};

use enumerants::Capability;
use miette::{Result, miette};

use crate::files::reason;
use crate::spirv::{Environment, Module, Op, binary};

const GETTING_IT: &str = "it comes with the Vulkan SDK, and in the package spirv-tools; it must be on the PATH";
/// Each allows more than the one before.
const VULKANS: [&str; 4] = ["vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3"];

#[derive(Clone, Copy)]
pub struct Validator<'a> {
    /// Without one, a module's own version.
    pub environment: Option<Environment>,
    pub flags: &'a [String],
}

impl Validator<'_> {
    /// What it says against a result, and under which rules. With no environment, Vulkan's hold if the input kept them.
    pub fn judge(self, result: &Module, input: impl Fn() -> Result<Module>) -> Result<Option<(Self, String)>> {
        let is_shader =
            result.with_op(Op::Capability).all(|it| result.literal(it, 0) != Some(Capability::Kernel as u32));
        let vulkans = VULKANS.iter().filter_map(|name| name.parse::<Environment>().ok());
        for environment in vulkans.filter(|it| self.environment.is_none() && is_shader && it.version >= result.version)
        {
            let stricter = Validator { environment: Some(environment), ..self };
            let Some(complaint) = stricter.complaint(result)? else { return Ok(None) };
            if stricter.complaint(&input()?)?.is_none() {
                return Ok(Some((stricter, complaint)));
            }
        }
        Ok(self.complaint(result)?.map(|complaint| (self, complaint)))
    }

    /// What it says against a module. `None` if that is valid.
    pub fn complaint(&self, module: &Module) -> Result<Option<String>> {
        let known = self.environment.map(|it| it.name).filter(|name| !name.starts_with("webgpu"));
        let environment = known.map_or(format!("spv{}", module.version), String::from);
        let mut command = Command::new("spirv-val");
        command.args(["--target-env", &environment]).args(self.flags).arg("-");
        let failed = |error| miette!(help = GETTING_IT, "can't run `spirv-val`: {}", reason(&error));
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(failed)?;
        // It reads all before it writes, or ends at once over a bad flag.
        let _ = child.stdin.take().map(|mut input| input.write_all(&binary::to_bytes(module)));
        let output = child.wait_with_output().map_err(failed)?;
        let said = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).trim().to_string();
        match output.status.code() {
            Some(0) => Ok(None),
            Some(1) if said.starts_with("error: ") && !said.contains("Usage:") => Ok(Some(said)),
            _ => Err(miette!("`spirv-val` failed: {}", said.lines().next().unwrap_or("it was killed"))),
        }
    }
}
