//! The library's calls. `package/index.ts` gives them their types.

use engine::{Bytes, Constants, Options};
use serde::Deserialize;
use serde_bytes::ByteBuf;
use wasm_bindgen::prelude::*;

use crate::reports::{Thrown, applied, binary, findings, from_js, problems, thrown, to_js};

#[derive(Deserialize)]
#[serde(untagged)]
enum Rules {
    Bundled(String),
    Text { name: String, text: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    options: Vec<(String, String)>,
    only: Vec<String>,
    target_env: Option<String>,
    strict: Option<bool>,
    check: Option<bool>,
    seed: Option<u64>,
}

fn options(settings: JsValue) -> Thrown<Options> {
    let Settings { options, only, target_env, strict, check, seed } = from_js(settings)?;
    let options = options.iter().fold(Options::new(), |it, (name, value)| it.set(name, value));
    let options = only.iter().map(String::as_str).fold(options, Options::only);
    let options = target_env.as_deref().into_iter().fold(options, Options::target_env);
    let options = strict.into_iter().fold(options, Options::strict);
    let options = check.into_iter().fold(options, Options::check);
    Ok(seed.into_iter().fold(options, Options::seed))
}

#[wasm_bindgen]
pub struct RuleSet(engine::RuleSet);

#[wasm_bindgen]
impl RuleSet {
    #[wasm_bindgen(constructor)]
    pub fn new(rules: JsValue, files: JsValue, settings: JsValue) -> Thrown<RuleSet> {
        let mut builder = engine::RuleSet::builder().strict(true).options(&options(settings)?);
        for rules in from_js::<Vec<Rules>>(rules)? {
            builder = match rules {
                Rules::Bundled(path) => builder.path(path),
                Rules::Text { name, text } => builder.text(&name, &text),
            };
        }
        for (name, contents) in from_js::<Vec<(String, ByteBuf)>>(files)? {
            builder = builder.file(&name, contents);
        }
        builder.build().map(RuleSet).map_err(thrown)
    }

    pub fn warnings(&self) -> Thrown<JsValue> {
        to_js(problems(&self.0.warnings()))
    }

    pub fn apply(&self, module: &[u8], settings: JsValue) -> Thrown<JsValue> {
        to_js(applied(&self.with(settings)?.apply(&Bytes(module)).map_err(thrown)?))
    }

    #[wasm_bindgen(js_name = applyPipeline)]
    pub fn apply_pipeline(&self, stages: JsValue, settings: JsValue) -> Thrown<JsValue> {
        let stages: Vec<ByteBuf> = from_js(stages)?;
        let stages = Vec::from_iter(stages.iter().map(|stage| Bytes(stage)));
        let results = self.with(settings)?.apply_pipeline(&Vec::from_iter(&stages)).map_err(thrown)?;
        to_js(Vec::from_iter(results.iter().map(applied)))
    }

    pub fn check(&self, module: &[u8], settings: JsValue) -> Thrown<JsValue> {
        to_js(findings(&self.with(settings)?.check(&Bytes(module)).map_err(thrown)?))
    }

    pub fn prepare(&self, module: &[u8], settings: JsValue) -> Thrown<Ubershader> {
        self.with(settings)?.prepare(&Bytes(module)).map(Ubershader).map_err(thrown)
    }

    fn with(&self, settings: JsValue) -> Thrown<engine::RuleSet> {
        self.0.with(&options(settings)?).map_err(thrown)
    }
}

#[wasm_bindgen]
pub struct Ubershader(engine::Ubershader);

#[wasm_bindgen]
impl Ubershader {
    pub fn specialize(&self, values: JsValue, keeps_others: bool) -> Thrown<JsValue> {
        let (values, constants): (Vec<(String, String)>, _) =
            (from_js(values)?, Constants::new().keep_others(keeps_others));
        let constants = values.iter().fold(constants, |it, (constant, value)| it.set(constant, value));
        to_js(applied(&self.0.specialize(&constants).map_err(thrown)?))
    }
}

#[wasm_bindgen]
pub fn assemble(text: &str, target_env: Option<String>) -> Thrown<Vec<u8>> {
    Ok(binary(&engine::assemble(text, target_env.as_deref()).map_err(thrown)?))
}

#[wasm_bindgen]
pub fn disassemble(module: &[u8]) -> Thrown<String> {
    engine::disassemble(&Bytes(module)).map_err(thrown)
}
