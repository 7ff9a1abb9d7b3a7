//! Writes a WebAssembly module with its JavaScript and its types: `bindgen MODULE FOLDER`.

fn main() -> anyhow::Result<()> {
    let [_, module, folder] = &Vec::from_iter(std::env::args_os())[..] else {
        anyhow::bail!("usage: bindgen MODULE FOLDER")
    };
    let mut generator = wasm_bindgen_cli_support::Bindgen::new();
    generator
        .input_path(module)
        .out_name("engine")
        .web(true)?
        .typescript(true)
        .remove_name_section(true)
        .omit_default_module_path(false)
        .generate(folder)
}
