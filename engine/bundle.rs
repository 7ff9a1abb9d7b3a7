//! The bundled rules, as the build script has left them.

/// What `language::precompile` has made of them.
pub static UNITS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/units"));

/// The path of each file after `builtin:`, with its text. Those of one folder are sorted.
pub fn files() -> &'static [(&'static str, &'static str)] {
    static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
    FILES
}
