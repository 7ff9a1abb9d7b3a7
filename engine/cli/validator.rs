//! `--validate`: the Khronos validator as a subprocess, or the bundled checks where there is none.

use std::io::{ErrorKind, Write};
use std::process::{Command, Stdio};

use enumerants::Capability;
use miette::{Report, Result, WrapErr, miette};

use super::validator_flags::ValidatorFlags;
use crate::analysis::Db;
use crate::drivers::check;
use crate::drivers::validity::bundled_checks;
use crate::files::reason;
use crate::spirv::names::Names;
use crate::spirv::{Environment, Module, Op, binary, disassemble};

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
        for environment in Environment::vulkans(result.version).filter(|_| self.environment.is_none() && is_shader) {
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
        let failed = |error| miette!("can't run `spirv-val`: {}", reason(&error));
        let mut child = match command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => return self.own_complaint(module),
            spawned => spawned.map_err(failed)?,
        };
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

    fn own_complaint(&self, module: &Module) -> Result<Option<String>> {
        let (checks, db) = (bundled_checks(), Db::new(module.clone(), self.environment));
        let unknown = |error: clap::Error| miette!("{}", error.to_string().lines().next().unwrap_or_default());
        let ValidatorFlags(settings) =
            ValidatorFlags::parse(self.flags).map_err(unknown).wrap_err("bad `--validator-flag`")?;
        let mut options = checks.options.clone();
        options.set_all(checks.program, &settings).map_err(Report::msg)?;
        let findings = check::run(&checks.checks_with(options), &db, &[None])?;
        Ok(findings.first().map(|it| {
            let instruction = disassemble::instruction(module, it.at, &Names::friendly(module));
            format!("error: {} [{}]\n  {instruction}", it.message, checks.program.rules[it.rule].name)
        }))
    }
}
