//! The engine as WebAssembly. `package/` wraps the library's part of it, and `page/` uses the playground's.

mod library;
mod playground;
mod reports;
