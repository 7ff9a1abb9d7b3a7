//! The library's results and errors as plain JavaScript values. `package/types.ts` has their types.

use std::collections::BTreeMap;

use engine::{ErrorKind, Value};
use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};
use serde_bytes::ByteBuf;
use wasm_bindgen::JsValue;

pub type Thrown<T> = Result<T, JsValue>;

pub fn to_js(value: impl Serialize) -> Thrown<JsValue> {
    let serializer =
        serde_wasm_bindgen::Serializer::new().serialize_maps_as_objects(true).serialize_missing_as_null(true);
    Ok(value.serialize(&serializer)?)
}

pub fn from_js<T: DeserializeOwned>(value: JsValue) -> Thrown<T> {
    Ok(serde_wasm_bindgen::from_value(value)?)
}

/// Little-endian, as the command writes it.
pub fn binary(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[derive(Serialize)]
pub struct Applied<'a> {
    module: ByteBuf,
    fired: &'a BTreeMap<String, u64>,
    warnings: Vec<Finding<'a>>,
    records: Vec<Record<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding<'a> {
    rule: &'a str,
    is_error: bool,
    message: &'a str,
    instruction: &'a str,
    position: Option<usize>,
    source: Option<Location<'a>>,
}

#[derive(Serialize)]
struct Problem<'a> {
    message: &'a str,
    help: Option<&'a str>,
    location: Option<Location<'a>>,
}

#[derive(Serialize)]
struct Location<'a> {
    file: &'a str,
    line: u64,
    column: Option<u64>,
}

#[derive(Serialize)]
struct Record<'a> {
    name: &'a str,
    fields: Fields<'a>,
}

struct Fields<'a>(&'a engine::Record);

struct Field<'a>(&'a Value);

pub fn applied(it: &engine::Applied<Vec<u32>>) -> Applied<'_> {
    Applied {
        module: binary(&it.module).into(),
        fired: &it.fired,
        warnings: findings(&it.warnings),
        records: it.records.iter().map(|it| Record { name: &it.name, fields: Fields(it) }).collect(),
    }
}

pub fn findings<'a>(all: &'a [engine::Finding]) -> Vec<Finding<'a>> {
    let finding = |it: &'a engine::Finding| Finding {
        rule: &it.rule,
        is_error: it.is_error,
        message: &it.message,
        instruction: &it.instruction,
        position: it.position,
        source: it.source.as_ref().map(location),
    };
    all.iter().map(finding).collect()
}

pub fn problems<'a>(all: &'a [engine::Problem]) -> impl Serialize + 'a {
    let problem = |it: &'a engine::Problem| Problem {
        message: &it.message,
        help: it.help.as_deref(),
        location: it.location.as_ref().map(location),
    };
    Vec::from_iter(all.iter().map(problem))
}

fn location(it: &engine::Location) -> Location<'_> {
    Location { file: &it.file, line: it.line, column: it.column }
}

/// The arguments for a `RewriteError`, which the package throws in their place.
pub fn thrown(error: engine::Error) -> JsValue {
    let kind = match error.kind() {
        ErrorKind::Rules => "rules",
        ErrorKind::Options => "options",
        ErrorKind::Module => "module",
        ErrorKind::Refused => "refused",
        _ => "internal",
    };
    let causes = error.problems();
    to_js((kind, error.render(), problems(&causes), findings(error.findings()))).unwrap_or_else(|failure| failure)
}

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.fields.iter().map(|(name, value)| (&**name, Field(value))))
    }
}

impl Serialize for Field<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self.0 {
            Value::Bool(truth) => serializer.serialize_bool(truth),
            Value::Int(int) if int.unsigned_abs() < 1 << f64::MANTISSA_DIGITS => serializer.serialize_f64(int as f64),
            // A number would round it, so it becomes a `bigint`.
            Value::Int(int) => serializer.serialize_i128(int),
            Value::Float(float) => serializer.serialize_f64(float),
            Value::Text(ref text) => serializer.serialize_str(text),
            Value::List(ref items) => serializer.collect_seq(items.iter().map(Field)),
            _ => serializer.serialize_none(),
        }
    }
}
