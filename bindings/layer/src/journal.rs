//! What the layer tells its user: complaints, the log, and dumped shaders. Nothing here fails its caller.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

const NAME: &str = "VK_LAYER_SPIRV_rewrite";

#[derive(Default)]
pub struct Journal {
    log: Option<Log>,
    dump_folder: Option<PathBuf>,
    /// The causes that the user has been told of.
    said: Mutex<HashSet<String>>,
}

enum Log {
    StandardError,
    File(File),
}

fn to_standard_error(text: &str) {
    _ = io::stderr().write_all(format!("{NAME}: {text}\n").as_bytes());
}

impl Journal {
    pub fn new(log: Option<PathBuf>, dump_folder: Option<PathBuf>) -> Journal {
        let open = |path: PathBuf| match path.as_os_str() == "-" {
            true => Some(Log::StandardError),
            // Several processes of one program may share it.
            false => (File::options().create(true).append(true).open(&path).map(Log::File))
                .inspect_err(|error| to_standard_error(&format!("can't write the log `{}`: {error}", path.display())))
                .ok(),
        };
        // The program may change its directory.
        let dump_folder = dump_folder.map(|folder| std::path::absolute(&folder).unwrap_or(folder));
        Journal { log: log.and_then(open), dump_folder, ..Journal::default() }
    }

    pub fn is_wanted(&self) -> bool {
        self.log.is_some() || self.dump_folder.is_some()
    }

    pub fn log(&self, line: &str) {
        match &self.log {
            Some(Log::StandardError) => to_standard_error(line),
            Some(Log::File(file)) => {
                if let Err(error) = (&*file).write_all(format!("{line}\n").as_bytes())
                    && self.is_new("the log")
                {
                    to_standard_error(&format!("can't write the log: {error}"));
                }
            }
            None => {}
        }
    }

    /// Tells the user, unless that has been done for this cause.
    pub fn complain(&self, cause: &str, text: &str) {
        if self.is_new(cause) {
            self.say(text);
        }
    }

    /// The same for what may happen to each shader. After the first time, only the log gets a line.
    pub fn complain_or_log(&self, cause: &str, text: impl FnOnce() -> String, line: &str) {
        if self.is_new(cause) { self.say(&text()) } else { self.log(line) }
    }

    fn say(&self, text: &str) {
        if !matches!(self.log, Some(Log::StandardError)) {
            to_standard_error(text);
        }
        self.log(text);
    }

    fn is_new(&self, cause: &str) -> bool {
        self.said.lock().unwrap_or_else(PoisonError::into_inner).insert(cause.into())
    }

    /// What an earlier run has left must not pass for a result.
    pub fn remove_dump(&self, name: &str) {
        _ = self.dump_folder.as_ref().map(|folder| fs::remove_file(folder.join(name)));
    }

    pub fn dump(&self, name: &str, words: &[u32]) {
        if let Some(folder) = &self.dump_folder
            && let Err(error) = write_whole(folder, name, words)
        {
            self.complain("the dump", &format!("can't dump shaders to `{}`: {error}", folder.display()));
        }
    }
}

/// Other threads and processes may be writing the same shader, and the program may be killed at any time.
fn write_whole(folder: &Path, name: &str, words: &[u32]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().prefix(".rewrite").make_in(folder, |path| File::create_new(path))?;
    draft.write_all(Vec::from_iter(words.iter().map(|word| word.to_le_bytes())).as_flattened())?;
    draft.persist(folder.join(name)).map(drop).map_err(|failure| failure.error)
}
