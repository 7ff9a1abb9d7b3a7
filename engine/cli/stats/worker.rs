//! The process that compiles one module, and its parent's side of it. They talk through temporary files.

use std::ffi::OsString;
use std::io::{self, Read, Seek, Write};
use std::process::Command;
use std::time::Duration;

use miette::{IntoDiagnostic, Result, miette};
use serde::{Deserialize, Serialize};
use wait_timeout::ChildExt;

use super::pipeline::{self, Compiled};
use crate::cli::Status;
use crate::cli::arguments::Stats;
use crate::cli::console::Console;
use crate::cli::vulkan::{Device, Duty};
use crate::files::reason;
use crate::spirv::binary;

const GETTING_ONE: &str = "with no such GPU, Mesa's compiler for AMD's serves: on Linux, install `mesa-vulkan-drivers` \
                           (Debian, Ubuntu, Fedora) or `vulkan-radeon` (Arch), and it is found by itself";

/// A GPU that Mesa's RADV knows, for when none is named.
const USUAL_FAMILY: &str = "navi21";

/// Those that make the loader look at only some drivers.
const DRIVER_VARIABLES: [&str; 2] = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"];

/// A driver may print too.
const ANSWER_MARK: &str = "answer: ";

#[derive(Serialize, Deserialize)]
struct Answer {
    device: String,
    compiled: Compiled,
}

pub struct Compiler<'a> {
    restart: &'a [OsString],
    limit: Duration,
    /// The GPU that RADV is to compile for, with none there.
    family: Option<&'a str>,
    /// The loader looks at all the drivers that the system has.
    searches_all: bool,
    pub device: String,
}

impl<'a> Compiler<'a> {
    /// The user's GPU, or else RADV with none.
    pub fn find(restart: &'a [OsString], arguments: &'a Stats) -> Result<Compiler<'a>> {
        let family = Some(arguments.amd.as_deref().unwrap_or(USUAL_FAMILY));
        let mut first_failure = None;
        for (family, searches_all) in
            [(None, false), (family, false), (family, true)].into_iter().skip(arguments.amd.iter().len())
        {
            let limit = arguments.timeout;
            let compiler = Compiler {
                restart,
                limit: limit.max(Duration::from_secs(30)),
                family,
                searches_all,
                device: String::new(),
            };
            match compiler.ask(&[]) {
                Ok(Answer { device, .. }) => return Ok(Compiler { device, limit, ..compiler }),
                Err(why) => _ = first_failure.get_or_insert(why),
            }
        }
        Err(miette!(help = GETTING_ONE, "no driver can tell its statistics: {}", first_failure.unwrap_or_default()))
    }

    pub fn compile(&self, module: &[u8]) -> Result<Compiled, String> {
        self.ask(module).map(|answer| answer.compiled)
    }

    fn ask(&self, module: &[u8]) -> Result<Answer, String> {
        self.exchange(module).unwrap_or_else(|error| Err(format!("can't start a process: {}", reason(&error))))
    }

    fn exchange(&self, module: &[u8]) -> io::Result<Result<Answer, String>> {
        let [mut input, output, complaints] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
        input.write_all(module).and_then(|()| input.rewind())?;
        let mut command = Command::new(&self.restart[0]);
        command.args(&self.restart[1..]).arg("stats-worker").args(self.family.map(|_| "--amd"));
        // A cache would answer in no time.
        command.envs([("MESA_SHADER_CACHE_DISABLE", "true"), ("__GL_SHADER_DISK_CACHE", "0")]);
        command.envs(self.family.map(|family| ("RADV_FORCE_FAMILY", family)));
        DRIVER_VARIABLES.iter().filter(|_| self.searches_all).for_each(|name| _ = command.env_remove(name));
        let mut child = command.stdin(input).stdout(output.try_clone()?).stderr(complaints.try_clone()?).spawn()?;
        let Some(status) = child.wait_timeout(self.limit)? else {
            child.kill().and_then(|()| child.wait())?;
            return Ok(Err(format!("the driver took more than {} seconds", self.limit.as_secs_f64())));
        };
        let [output, complaints] =
            [output, complaints].map(|mut file| file.rewind().and_then(|()| io::read_to_string(file)));
        let answer =
            output.unwrap_or_default().lines().find_map(|it| serde_json::from_str(it.strip_prefix(ANSWER_MARK)?).ok());
        Ok(answer.unwrap_or_else(|| {
            let complaints = complaints.unwrap_or_default();
            let last = complaints.lines().map(str::trim).rfind(|it| !it.is_empty());
            Err(format!(
                "the driver ended with {status}{}",
                last.map_or(String::new(), |it| format!(", after saying: {it}"))
            ))
        }))
    }
}

/// Compiles the module on standard input. With none, it only names the device.
pub fn serve(is_amd: bool, console: &Console) -> Result<Status> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).into_diagnostic()?;
    let answer = Device::open_for(Duty::Compiling { is_amd }).and_then(|device| {
        let compiled = match bytes.is_empty() {
            true => Compiled::default(),
            false => pipeline::compile(&device, &binary::read_bytes(&bytes).map_err(|error| error.to_string())?)?,
        };
        let name = device.abilities.properties.device_name_as_c_str().unwrap_or_default();
        Ok(Answer { device: name.to_string_lossy().into(), compiled })
    });
    console.answer(&format!("\n{ANSWER_MARK}{}", serde_json::to_string(&answer).into_diagnostic()?));
    Ok(Status::Done)
}
