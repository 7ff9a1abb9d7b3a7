//! Running our program and the oracles.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rayon::prelude::*;

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files of one of the project's folders, sorted.
pub fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(project(folder)).sort_by_file_name().into_iter().map(Result::unwrap);
    let files: Vec<_> = entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect();
    assert!(!files.is_empty(), "{folder} is empty");
    files
}

/// The same without the files of tests.
pub fn rule_files(folder: &str) -> Vec<PathBuf> {
    files_in(folder).into_iter().filter(|file| !file.to_str().unwrap().ends_with(".test.rules")).collect()
}

/// Those that stay small when they fire at every match.
pub const MUTATIONS_FOR_APPLY: [&str; 3] = [
    "rules/fuzz/add_global_variable.rules",
    "rules/fuzz/make_vector_operation_dynamic.rules",
    "rules/fuzz/set_memory_operands_mask.rules",
];

/// Runs a check on every item, and fails with all that went wrong.
pub fn check_all<T: Sync>(items: &[T], check: impl Fn(&T) -> Result<(), String> + Sync + Send) {
    let failures: Vec<String> = items.par_iter().filter_map(|item| check(item).err()).collect();
    assert!(failures.is_empty(), "{} of {} failed:\n{}", failures.len(), items.len(), failures.join("\n"));
}

pub const KILLED: i32 = -1;

pub struct Run {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Run {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}{}", self.text(), self.stderr))
    }

    /// Its output, or what it said on failing.
    pub fn ok(self) -> Result<Vec<u8>, String> {
        if self.status == 0 {
            Ok(self.stdout)
        } else {
            Err(format!("exit {}: {}{}", self.status, self.stderr, self.text()))
        }
    }
}

pub fn run(command: &mut Command, input: &[u8]) -> Run {
    let program = command.get_program().to_owned();
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.unwrap_or_else(|error| panic!("{program:?}: {error}; scripts/test installs the oracles"));
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(!stderr.contains("panicked"), "{command:?}: {stderr}");
    // An oracle that dies on a damaged module has no verdict.
    let status = output.status.code().or((program != env!("CARGO_BIN_EXE_rewrite")).then_some(KILLED));
    let status = status.unwrap_or_else(|| panic!("{command:?} was killed: {stderr}"));
    Run { status, stdout: output.stdout, stderr }
}

/// Puts our program on a command's path, and has it verify each module.
pub fn for_tests(mut command: Command) -> Command {
    let folder = Path::new(env!("CARGO_BIN_EXE_rewrite")).parent().unwrap().display();
    command.env("PATH", format!("{folder}:{}", std::env::var("PATH").unwrap())).env("REWRITE_VERIFY", "1");
    command
}

pub fn command<S: AsRef<OsStr>>(arguments: impl IntoIterator<Item = S>) -> Command {
    let mut command = for_tests(Command::new(env!("CARGO_BIN_EXE_rewrite")));
    command.args(arguments).current_dir(project(""));
    command
}

/// Runs `rewrite` in the project's folder.
pub fn rewrite(arguments: &[&str], input: &[u8]) -> Run {
    run(&mut command(arguments), input)
}

/// Pipes a module through `rewrite apply`.
pub fn apply(arguments: &[&str], module: &[u8]) -> Result<Vec<u8>, String> {
    rewrite(&[&["apply"], arguments, &["-"]].concat(), module).ok()
}

pub fn assemble(text: &[u8], environment: &str) -> Vec<u8> {
    let arguments = ["--preserve-numeric-ids", "--target-env", environment, "-o", "-", "-"];
    run(Command::new("spirv-as").args(arguments), text).ok().unwrap()
}

pub fn disassemble(module: &[u8], flags: &[&str]) -> String {
    run(Command::new("spirv-dis").args(["--no-header", "--no-indent"]).args(flags).arg("-"), module).text()
}

pub fn validate(module: &[u8], environment: &str, flags: &[&str]) -> Result<(), String> {
    run(Command::new("spirv-val").args(["--target-env", environment]).args(flags).arg("-"), module).ok().map(drop)
}

/// Validates every `.spv` file of a folder, in one process.
pub fn validate_folder(folder: &str, environment: &str) -> Result<(), String> {
    run(Command::new("spirv-val").args(["--target-env", environment, folder]), b"").ok().map(drop)
}

/// `REWRITE_ROUNDS` multiplies the tries of the seeded tests.
pub fn rounds(usual: u64) -> u64 {
    usual * std::env::var("REWRITE_ROUNDS").map_or(1, |factor| factor.parse().unwrap())
}

/// Compiles GLSL without optimisation. `stage` is `comp`, `frag` or the like.
pub fn glslang(source: &str, stage: &str, environment: &str, flags: &[&str]) -> Vec<u8> {
    let scratch = Scratch::new();
    let (input, output) = (scratch.write(&format!("shader.{stage}"), source), scratch.path("shader.spv"));
    let mut command = Command::new("glslang");
    run(command.args(["-V", "--target-env", environment, &input, "-o", &output]).args(flags), b"").ok().unwrap();
    scratch.read("shader.spv")
}

/// A temporary folder.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Scratch {
        Scratch(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        std::fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The paths of all its files, sorted.
    pub fn files(&self) -> Vec<String> {
        let entries = walkdir::WalkDir::new(self.0.path()).sort_by_file_name().into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| !entry.file_type().is_dir());
        files.map(|entry| entry.path().strip_prefix(self.0.path()).unwrap().to_str().unwrap().into()).collect()
    }

    /// Runs `rewrite` here.
    pub fn rewrite(&self, arguments: &[&str]) -> Run {
        run(command(arguments).current_dir(self.0.path()), b"")
    }
}

pub fn words(module: &[u8]) -> Vec<u32> {
    module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// Where each instruction starts.
pub fn starts(module: &[u32]) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(5), |&at| Some(at + (module[at] >> 16) as usize).filter(|&next| next < module.len()))
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The shader that ships in `examples/`, as a binary.
pub fn example() -> Vec<u8> {
    assemble(&std::fs::read(project("examples/blur/blur.spvasm")).unwrap(), "vulkan1.0")
}
