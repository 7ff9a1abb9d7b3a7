//! How a call ends.

use std::panic::{AssertUnwindSafe, catch_unwind};

use engine::ErrorKind;

/// How a call has ended. Later versions may add errors.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Ok = 0,
    /// The answer is no: a check has failed, or the rules can't do all that they say.
    Refused = 1,
    /// The rules can't be read or compiled, or one of them has failed or passed a limit.
    BadRules = 2,
    /// An option, a rule's name or the target environment is unknown, or a value doesn't suit its option.
    BadOptions = 3,
    /// The module can't be read.
    BadModule = 4,
    /// A pointer is null, a handle is of another type, or a string is not UTF-8.
    BadArgument = 5,
    /// A fault of the library's.
    Internal = 6,
}

pub enum Failure {
    Engine(engine::Error),
    Argument(String),
    Panic,
}

impl Failure {
    pub fn status(&self) -> Status {
        match self {
            Failure::Engine(error) => match error.kind() {
                ErrorKind::Refused => Status::Refused,
                ErrorKind::Rules => Status::BadRules,
                ErrorKind::Options => Status::BadOptions,
                ErrorKind::Module => Status::BadModule,
                _ => Status::Internal,
            },
            Failure::Argument(_) => Status::BadArgument,
            Failure::Panic => Status::Internal,
        }
    }

    pub fn message(&self) -> String {
        match self {
            Failure::Engine(error) => error.render(),
            Failure::Argument(why) => why.clone(),
            Failure::Panic => "internal error; please report it with this input".into(),
        }
    }
}

impl From<engine::Error> for Failure {
    fn from(error: engine::Error) -> Failure {
        Failure::Engine(error)
    }
}

/// No panic may reach C.
pub fn caught<T>(job: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(job)).unwrap_or(Err(Failure::Panic))
}
