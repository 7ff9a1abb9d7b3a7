//! The library's reports and errors as the classes of `spirv_rewrite/_reports.py`.

use engine::{Applied, ErrorKind, Finding, Location, Match, Problem, Record, Value};
use pyo3::IntoPyObjectExt;
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

pub type Object<'py> = PyResult<Bound<'py, PyAny>>;

pub fn make<'py>(py: Python<'py>, class: &str, fields: impl PyCallArgs<'py>) -> Object<'py> {
    py.import("spirv_rewrite._reports")?.call_method1(class, fields)
}

pub fn list<'py, T>(
    py: Python<'py>,
    items: &[T],
    convert: fn(Python<'py>, &T) -> Object<'py>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    items.iter().map(|item| convert(py, item)).collect()
}

/// Little-endian, as the command writes it.
pub fn binary<'py>(py: Python<'py>, words: &[u32]) -> Bound<'py, PyBytes> {
    PyBytes::new(py, Vec::from_iter(words.iter().map(|word| word.to_le_bytes())).as_flattened())
}

fn location<'py>(py: Python<'py>, location: Option<&Location>) -> PyResult<Option<Bound<'py, PyAny>>> {
    location.map(|it| make(py, "Location", (&it.file, it.line, it.column))).transpose()
}

pub fn finding<'py>(py: Python<'py>, it: &Finding) -> Object<'py> {
    let source = location(py, it.source.as_ref())?;
    make(py, "Finding", (&it.rule, it.is_error, &it.message, &it.instruction, it.position, source))
}

pub fn matched<'py>(py: Python<'py>, it: &Match) -> Object<'py> {
    make(py, "Match", (&it.instruction, it.position, &it.bindings, location(py, it.source.as_ref())?))
}

pub fn applied<'py>(py: Python<'py>, it: &Applied<Vec<u32>>) -> Object<'py> {
    let (warnings, records) = (list(py, &it.warnings, finding)?, list(py, &it.records, record)?);
    make(py, "Applied", (binary(py, &it.module), &it.fired, warnings, records))
}

fn record<'py>(py: Python<'py>, it: &Record) -> Object<'py> {
    let fields = PyDict::new(py);
    it.fields.iter().try_for_each(|(name, field)| fields.set_item(&**name, value(py, field)?))?;
    make(py, "Record", (&*it.name, fields))
}

fn value<'py>(py: Python<'py>, it: &Value) -> Object<'py> {
    match it {
        Value::Bool(truth) => truth.into_bound_py_any(py),
        Value::Int(int) => int.into_bound_py_any(py),
        Value::Float(float) => float.into_bound_py_any(py),
        Value::Text(text) => text.into_bound_py_any(py),
        Value::List(items) => list(py, items, value)?.into_bound_py_any(py),
        _ => Ok(py.None().into_bound(py)),
    }
}

fn problem<'py>(py: Python<'py>, it: &Problem) -> Object<'py> {
    make(py, "Problem", (&it.message, &it.help, location(py, it.location.as_ref())?))
}

/// Does a job without the GIL, and raises its error.
pub fn detached<T: Send>(py: Python, job: impl FnOnce() -> Result<T, engine::Error> + Send) -> PyResult<T> {
    py.detach(job).or_else(|error| {
        let class = match error.kind() {
            ErrorKind::Rules => "RuleError",
            ErrorKind::Options => "OptionError",
            ErrorKind::Module => "ModuleError",
            ErrorKind::Refused => "Refused",
            _ => "Error",
        };
        let (problems, findings) = (list(py, &error.problems(), problem)?, list(py, error.findings(), finding)?);
        Err(PyErr::from_value(make(py, class, (error.render(), problems, findings))?))
    })
}
