//! The findings of checks, shown in the module's assembly.

use std::ops::Range;
use std::sync::Arc;

use miette::{LabeledSpan, MietteDiagnostic, NamedSource, Report};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::drivers::check::Finding;
use crate::language::{Program, Severity};
use crate::spirv::names::Names;
use crate::spirv::{Inst, Module, disassemble};

/// How many findings of one module are drawn. JSON has them all.
const MOST_DRAWN: usize = 100;

/// A module as text with friendly names, an instruction on each line.
struct Listing {
    text: Arc<str>,
    /// Each instruction's number and its place in the text.
    lines: FxHashMap<Inst, (usize, Range<usize>)>,
}

impl Listing {
    fn of(module: &Module) -> Listing {
        let (names, mut text, mut lines) = (Names::friendly(module), String::new(), FxHashMap::default());
        for (number, inst) in module.instructions().enumerate() {
            let start = text.len();
            text.extend(
                disassemble::instruction(module, inst, &names).chars().map(|it| if it.is_control() { ' ' } else { it }),
            );
            lines.insert(inst, (number + 1, start..text.len()));
            text.push('\n');
        }
        Listing { text: text.into(), lines }
    }
}

#[derive(Default)]
pub struct Shown {
    pub diagnostics: Vec<Report>,
    pub json: Vec<Value>,
}

pub fn show(findings: &[Finding], program: &Program, module: &Module, name: &str) -> Shown {
    let mut shown = Shown::default();
    if findings.is_empty() {
        return shown;
    }
    let listing = Listing::of(module);
    for finding in findings {
        let (rule, (line, span)) = (&program.rules[finding.rule].name, listing.lines[&finding.at].clone());
        let (severity, word) = match finding.severity {
            Severity::Error => (miette::Severity::Error, "error"),
            Severity::Warning => (miette::Severity::Warning, "warning"),
        };
        let instruction = &listing.text[span.clone()];
        shown.json.push(json!({ "rule": rule, "severity": word, "message": finding.message, "line": line, "instruction": instruction }));
        if shown.diagnostics.len() < MOST_DRAWN {
            let mut related: Vec<Inst> = finding.related.iter().filter_map(|&id| module.definition(id)).collect();
            related.retain(|&inst| inst != finding.at);
            related.sort_unstable();
            related.dedup();
            let labels = related.iter().map(|inst| LabeledSpan::underline(listing.lines[inst].1.clone()));
            let diagnostic = MietteDiagnostic::new(&finding.message).with_code(rule).with_severity(severity);
            let diagnostic =
                diagnostic.with_label(LabeledSpan::new_primary_with_span(Some("here".into()), span)).and_labels(labels);
            shown
                .diagnostics
                .push(Report::new(diagnostic).with_source_code(NamedSource::new(name, listing.text.clone())));
        }
    }
    if findings.len() > MOST_DRAWN {
        let more = format!("`{name}` has {} more findings; `--format json` lists all", findings.len() - MOST_DRAWN);
        shown.diagnostics.push(Report::new(MietteDiagnostic::new(more).with_severity(miette::Severity::Advice)));
    }
    shown
}
