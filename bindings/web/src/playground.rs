//! The playground's calls. `page/engine/worker.ts` gives them their types.

use engine::playground::{self, Experiment, Trial};
use serde_bytes::ByteBuf;
use wasm_bindgen::prelude::*;

use crate::reports::{Thrown, applied, findings, from_js, to_js};

#[wasm_bindgen]
pub fn run(experiment: JsValue, modules: JsValue) -> Thrown<JsValue> {
    let modules = Vec::from_iter(from_js::<Vec<ByteBuf>>(modules)?.into_iter().map(ByteBuf::into_vec));
    let Trial { applied: result, findings: found, account } = from_js::<Experiment>(experiment)?.run(&modules);
    to_js((result.as_ref().map(applied), findings(&found), account))
}

#[wasm_bindgen]
pub fn open(name: &str, bytes: &[u8], most_shown: usize) -> Thrown<JsValue> {
    to_js(playground::open(name, bytes, most_shown))
}

#[wasm_bindgen(js_name = highlightRules)]
pub fn highlight_rules(text: &str) -> Thrown<JsValue> {
    to_js(playground::highlight_rules(text))
}

#[wasm_bindgen(js_name = highlightAssembly)]
pub fn highlight_assembly(text: &str) -> Thrown<JsValue> {
    to_js(playground::highlight_assembly(text))
}

#[wasm_bindgen]
pub fn complete(rules: JsValue, offset: usize) -> Thrown<JsValue> {
    to_js(playground::complete(&from_js(rules)?, offset))
}

#[wasm_bindgen]
pub fn describe(rules: JsValue, offset: usize) -> Thrown<JsValue> {
    to_js(playground::describe(&from_js(rules)?, offset))
}

#[wasm_bindgen]
pub fn format(text: &str) -> Option<String> {
    playground::format(text)
}

#[wasm_bindgen(js_name = instructionPlaces)]
pub fn instruction_places(text: &str, positions: &[usize]) -> Thrown<JsValue> {
    to_js(playground::instruction_places(text, positions))
}

#[wasm_bindgen]
pub fn decode(bytes: &[u8]) -> String {
    playground::decode(bytes)
}

#[wasm_bindgen]
pub fn environments() -> Vec<String> {
    playground::environments()
}
