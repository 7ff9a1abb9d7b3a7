//! The extension behind the Python package. `spirv_rewrite/_native.pyi` has its types.

mod reports;

#[pyo3::pymodule(gil_used = false)]
mod _native {
    use std::ffi::OsString;
    use std::mem::take;
    use std::path::PathBuf;

    use engine::Bytes;
    use pyo3::prelude::*;
    use pyo3::types::PyBytes;

    use crate::reports::{Object, applied, binary, detached, finding, list, make, matched};

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "it is Python's name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pyclass(frozen)]
    struct Options(engine::Options);

    #[pymethods]
    impl Options {
        #[new]
        fn new(
            settings: Vec<(String, String)>,
            only: Vec<String>,
            target_env: Option<&str>,
            strict: Option<bool>,
            check: Option<bool>,
            seed: Option<u64>,
        ) -> Options {
            let options = settings.iter().fold(engine::Options::new(), |it, (name, value)| it.set(name, value));
            let options = only.iter().map(String::as_str).fold(options, engine::Options::only);
            let options = target_env.into_iter().fold(options, engine::Options::target_env);
            let options = strict.into_iter().fold(options, engine::Options::strict);
            let options = check.into_iter().fold(options, engine::Options::check);
            Options(seed.into_iter().fold(options, engine::Options::seed))
        }
    }

    #[pyclass]
    struct Builder(engine::Builder);

    #[pymethods]
    impl Builder {
        #[new]
        fn new() -> Builder {
            Builder(engine::RuleSet::builder().strict(true))
        }

        fn path(&mut self, path: PathBuf) {
            self.0 = take(&mut self.0).path(path);
        }

        fn text(&mut self, name: &str, text: &str) {
            self.0 = take(&mut self.0).text(name, text);
        }

        fn file(&mut self, name: &str, contents: &[u8]) {
            self.0 = take(&mut self.0).file(name, contents);
        }

        fn build(&self, py: Python, options: &Options) -> PyResult<RuleSet> {
            detached(py, || self.0.clone().options(&options.0).build()).map(RuleSet)
        }

        fn pattern(&self, py: Python, pattern: &str, options: &Options) -> PyResult<Pattern> {
            detached(py, || self.0.clone().options(&options.0).pattern(pattern)).map(Pattern)
        }
    }

    #[pyclass(frozen)]
    struct RuleSet(engine::RuleSet);

    #[pymethods]
    impl RuleSet {
        fn warnings(&self) -> Vec<String> {
            self.0.warnings().iter().map(ToString::to_string).collect()
        }

        fn apply<'py>(&self, py: Python<'py>, module: &[u8], options: &Options) -> Object<'py> {
            applied(py, &detached(py, || self.0.with(&options.0)?.apply(&Bytes(module)))?)
        }

        fn apply_pipeline<'py>(
            &self,
            py: Python<'py>,
            stages: Vec<Bound<'py, PyBytes>>,
            options: &Options,
        ) -> PyResult<Vec<Bound<'py, PyAny>>> {
            let stages = Vec::from_iter(stages.iter().map(|stage| Bytes(stage.as_bytes())));
            list(py, &detached(py, || self.0.with(&options.0)?.apply_pipeline(&Vec::from_iter(&stages)))?, applied)
        }

        fn prepare(&self, py: Python, module: &[u8], options: &Options) -> PyResult<Ubershader> {
            detached(py, || self.0.with(&options.0)?.prepare(&Bytes(module))).map(Ubershader)
        }

        fn check<'py>(&self, py: Python<'py>, module: &[u8], options: &Options) -> PyResult<Vec<Bound<'py, PyAny>>> {
            list(py, &detached(py, || self.0.with(&options.0)?.check(&Bytes(module)))?, finding)
        }

        fn fuzz<'py>(&self, py: Python<'py>, module: &[u8], options: &Options, seed: u64, steps: usize) -> Object<'py> {
            let variant = detached(py, || self.0.with(&options.0)?.fuzz(&Bytes(module), seed, steps))?;
            make(py, "Variant", (binary(py, &variant.module), variant.log))
        }
    }

    #[pyclass(frozen)]
    struct Ubershader(engine::Ubershader);

    #[pymethods]
    impl Ubershader {
        fn specialize<'py>(&self, py: Python<'py>, values: Vec<(String, String)>, keep_others: bool) -> Object<'py> {
            let constants = engine::Constants::new().keep_others(keep_others);
            let constants = values.iter().fold(constants, |it, (constant, value)| it.set(constant, value));
            applied(py, &detached(py, || self.0.specialize(&constants))?)
        }
    }

    #[pyclass(frozen)]
    struct Pattern(engine::Pattern);

    #[pymethods]
    impl Pattern {
        fn find<'py>(&self, py: Python<'py>, module: &[u8], options: &Options) -> PyResult<Vec<Bound<'py, PyAny>>> {
            list(py, &detached(py, || self.0.with(&options.0)?.find(&Bytes(module)))?, matched)
        }
    }

    #[pyfunction]
    fn assemble<'py>(py: Python<'py>, text: &str, target_env: Option<&str>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(binary(py, &detached(py, || engine::assemble(text, target_env))?))
    }

    #[pyfunction]
    fn disassemble(py: Python, module: &[u8]) -> PyResult<String> {
        detached(py, || engine::disassemble(&Bytes(module)))
    }

    #[pyfunction]
    fn hash(py: Python, module: &[u8]) -> PyResult<String> {
        detached(py, || engine::hash(&Bytes(module)))
    }

    /// The command. It ends the process on `--help` or a wrong argument.
    #[pyfunction]
    fn run(py: Python, restart: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| engine::run_with(&restart, arguments))
    }
}
