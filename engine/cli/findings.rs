//! The findings of checks, shown in the module's assembly.

use std::ops::Range;
use std::sync::Arc;

use miette::{LabeledSpan, MietteDiagnostic, NamedSource, Report};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::drivers::Selection;
use crate::drivers::check::{Finding, remedies};
use crate::language::Severity;
use crate::matching::View;
use crate::spirv::names::Names;
use crate::spirv::{Inst, Module, disassemble};
use crate::text::counted;

/// How many findings of one module are drawn and explained. JSON lists them all.
const MOST_DRAWN: usize = 100;
/// An instruction is cut short here, as one that carries a shader's source must be.
const WIDEST: usize = 300;

/// A module as text with friendly names, an instruction on each line.
struct Listing {
    text: Arc<str>,
    /// Each instruction's number and its place in the text.
    lines: FxHashMap<Inst, (usize, Range<usize>)>,
}

fn printable(text: &str) -> String {
    text.chars().take(WIDEST).map(|it| if it.is_control() { ' ' } else { it }).collect()
}

impl Listing {
    fn of(module: &Module) -> Listing {
        let (names, mut text, mut lines) = (Names::friendly(module), String::new(), FxHashMap::default());
        for (number, inst) in module.instructions().enumerate() {
            let start = text.len();
            text += &printable(&disassemble::instruction(module, inst, &names));
            lines.insert(inst, (number + 1, start..text.len()));
            text.push('\n');
        }
        Listing { text: text.into(), lines }
    }

    fn to_json(&self, inst: Inst) -> Value {
        let (line, span) = self.lines[&inst].clone();
        json!({ "line": line, "instruction": self.text[span] })
    }
}

/// Under `apply`, where a finding comes from.
pub enum Cause {
    Input,
    /// With the rules, if they were looked for.
    Rules(Vec<String>),
}

#[derive(Default)]
pub struct Shown {
    pub diagnostics: Vec<Report>,
    pub json: Vec<Value>,
}

/// `causes` has one for each finding, or none.
pub fn show(findings: &[Finding], causes: &[Cause], selection: &Selection, view: &View, name: &str) -> Shown {
    let mut shown = Shown::default();
    if findings.is_empty() {
        return shown;
    }
    let listing = Listing::of(&view.module);
    for (index, finding) in findings.iter().enumerate() {
        let (rule, is_drawn) = (&selection.program.rules[finding.rule], index < MOST_DRAWN);
        let source = is_drawn.then(|| view.module.source_line(finding.at)).flatten();
        let settings = if is_drawn { remedies(selection, view, finding) } else { Vec::new() };

        let mut object = listing.to_json(finding.at);
        let fields = json!({
            "rule": rule.name,
            "severity": finding.severity.word(),
            "message": finding.message,
            "doc": rule.doc,
            "related": finding.related.iter().map(|&inst| listing.to_json(inst)).collect::<Vec<_>>(),
            "source": source.as_ref().map(|it| json!({ "file": it.file, "line": it.line, "text": it.text })),
            "allowed_by": settings,
        });
        fields.as_object().into_iter().flatten().for_each(|(key, value)| object[key] = value.clone());

        let mut help = Vec::from_iter(source.map(|it| {
            printable(&format!(
                "from {}:{}{}",
                it.file,
                it.line,
                it.text.map_or(String::new(), |text| format!(": {text}"))
            ))
        }));
        help.extend((!rule.doc.is_empty()).then(|| rule.doc.replace('\n', " ")));
        if let Some(cause) = causes.get(index) {
            let rules = if let Cause::Rules(rules) = cause { &rules[..] } else { &[] };
            (object["in_input"], object["caused_by"]) = (matches!(cause, Cause::Input).into(), rules.into());
            help.push(match cause {
                Cause::Input => "the input had this already".into(),
                _ if rules.is_empty() => "the input did not have this".into(),
                _ => format!("the rule `{}` caused this", rules.join("` then `")),
            });
        }
        help.extend(settings.iter().map(|setting| format!("`--set {setting}` would allow it")));
        shown.json.push(object);
        shown.diagnostics.extend(is_drawn.then(|| draw(finding, &rule.name, help, &listing, name)));
    }
    if findings.len() > MOST_DRAWN {
        let more =
            format!("`{name}` has {} more; `--format json` lists all", counted(findings.len() - MOST_DRAWN, "finding"));
        shown.diagnostics.push(Report::new(MietteDiagnostic::new(more).with_severity(miette::Severity::Advice)));
    }
    shown
}

fn draw(finding: &Finding, rule: &str, help: Vec<String>, listing: &Listing, name: &str) -> Report {
    let place = |inst: &Inst| listing.lines[inst].1.clone();
    let here = LabeledSpan::new_primary_with_span(Some("here".into()), place(&finding.at));
    let severity =
        if finding.severity == Severity::Error { miette::Severity::Error } else { miette::Severity::Warning };
    let diagnostic = MietteDiagnostic {
        help: (!help.is_empty()).then(|| help.join("\n")),
        ..MietteDiagnostic::new(&finding.message)
    };
    let diagnostic = diagnostic.with_code(rule).with_severity(severity).with_label(here);
    let diagnostic = diagnostic.and_labels(finding.related.iter().map(|inst| LabeledSpan::underline(place(inst))));
    Report::new(diagnostic).with_source_code(NamedSource::new(name, listing.text.clone()))
}
