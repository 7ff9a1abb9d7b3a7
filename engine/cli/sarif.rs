//! Findings in the Static Analysis Results Interchange Format, version 2.1.0.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::faults::{Fault, Place};
use super::lsp::uris::PathStyle;

/// Each fault comes with the name of its module.
pub fn log<'a>(faults: impl Iterator<Item = (&'a str, &'a Fault)>) -> Value {
    let (mut rules, mut results, mut notifications) = (BTreeMap::new(), Vec::new(), Vec::new());
    for (module, fault) in faults {
        let in_module = json!({ "physicalLocation": { "artifactLocation": artifact(module) } });
        let mut object =
            json!({ "level": fault.severity(), "message": message(&fault.message), "locations": [&in_module] });
        let Some(Place { rule, doc, instruction, number, source }) = &fault.place else {
            notifications.push(object);
            continue;
        };
        rules.insert(rule, doc);
        (object["ruleId"], object["properties"]) =
            (json!(rule), json!({ "instruction": instruction, "number": number }));
        if let Some(source) = source.as_ref().filter(|it| it.line > 0) {
            let place = json!({ "artifactLocation": artifact(&source.file), "region": { "startLine": source.line } });
            (object["locations"], object["relatedLocations"]) =
                (json!([{ "physicalLocation": place }]), json!([in_module]));
        }
        results.push(object);
    }
    let rule = |(id, doc): (&String, &String)| json!({ "id": id, "shortDescription": message(if doc.is_empty() { id } else { doc }) });
    let driver = json!({ "name": "rewrite", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules.into_iter().map(rule)) });
    let invocation =
        json!({ "executionSuccessful": notifications.is_empty(), "toolExecutionNotifications": notifications });
    json!({ "version": "2.1.0", "runs": [{ "tool": { "driver": driver }, "invocations": [invocation], "results": results }] })
}

/// A single brace would start a placeholder.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}

fn artifact(path: &str) -> Value {
    json!({ "uri": PathStyle::NATIVE.reference_to(path) })
}
