//! The modules that are measured. They are made once, below Cargo's folder for such files.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::measure::succeed;
use crate::{shaders, sizes};

/// A folder of nothing but binary modules.
pub struct Set {
    pub name: &'static str,
    pub folder: PathBuf,
    pub modules: Vec<PathBuf>,
}

pub fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    let entries = entries.map(|entry| entry.unwrap_or_else(|error| panic!("{error}")));
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

/// `make` turns each source into the module at a path.
fn set<T>(name: &'static str, sources: impl IntoIterator<Item = T>, make: impl Fn(T, &Path)) -> Set {
    let folder = scratch(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).expect("the folder is writable");
    (0..).zip(sources).for_each(|(index, source)| make(source, &folder.join(format!("{index}.spv"))));
    Set { name, modules: files_below(&folder), folder }
}

fn copy(from: PathBuf, to: &Path) {
    fs::write(to, fs::read(from).expect("the module is readable")).expect("the disk has room");
}

/// glslang's output for the project's own shaders.
pub fn own() -> Set {
    set("own", files_below(Path::new("tests/shaders")), |source, module| {
        succeed(Command::new("glslang").arg("-V").arg(source).arg("-o").arg(module));
    })
}

/// The Vulkan shaders of the corpus that need no flags to be valid.
pub fn corpus(corpus: &Path) -> Set {
    let manifest = fs::read_to_string(corpus.join("MANIFEST.tsv")).expect("the corpus has a manifest");
    let rows = manifest.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
    set("corpus", rows.filter(|row| row[1].starts_with("vulkan") && row[2] == "-"), |row, module| {
        match row[0].ends_with(".spv") {
            true => copy(corpus.join(row[0]), module),
            false => {
                _ = succeed(
                    Command::new("spirv-as").args(["--target-env", row[1], "-o"]).arg(module).arg(corpus.join(row[0])),
                )
            }
        }
    })
}

/// Those of a size that applications have. Most of the corpus is tests of a few instructions.
pub fn medium(all: &Set) -> Set {
    let size = |module: &PathBuf| sizes::body_size(&fs::read(module).expect("the module is readable"));
    set("medium", all.modules.iter().filter(|module| (50..=500).contains(&size(module))).cloned(), copy)
}

/// Those that `spirv-val` accepts in an environment. It would stop early at the others.
pub fn valid(all: &Set, environment: &str) -> Set {
    let is_valid = |module: &&PathBuf| {
        let verdict = Command::new("spirv-val").args(["--target-env", environment]).arg(module).output();
        verdict.expect("spirv-val is installed").status.success()
    };
    set("valid", all.modules.iter().filter(is_valid).cloned(), copy)
}

/// What ncnn compiles for a small net, as lavapipe writes it out.
pub fn ncnn(python: &Path) -> Set {
    let dump = scratch("ncnn-dump");
    if !dump.exists() {
        fs::create_dir_all(&dump).expect("the folder is writable");
        let mut command = Command::new(python);
        succeed(
            command
                .arg("benches/ncnn_shaders.py")
                .env("MESA_SHADER_CACHE_DISABLE", "true")
                .env("MESA_SPIRV_DUMP_PATH", &dump),
        );
    }
    set("ncnn", files_below(&dump), copy)
}

/// The `.spv` files below a folder.
pub fn named(folder: &Path) -> Set {
    set("yours", files_below(folder).into_iter().filter(|file| file.extension().is_some_and(|it| it == "spv")), copy)
}

/// Compiles a generated shader, unless an earlier run has.
pub fn generated(instructions: usize, is_one_function: bool) -> PathBuf {
    let source = scratch(&format!("{instructions}-{}.comp", if is_one_function { "one" } else { "many" }));
    let module = source.with_extension("spv");
    if !module.exists() {
        let mut file = BufWriter::new(File::create(&source).expect("the folder is writable"));
        shaders::write(&mut file, instructions, is_one_function)
            .and_then(|()| file.flush())
            .expect("the disk has room");
        succeed(Command::new("glslang").arg("-V").arg(&source).arg("-o").arg(&module));
    }
    module
}
