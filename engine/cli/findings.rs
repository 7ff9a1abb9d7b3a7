//! The findings of checks, shown in the module's assembly.

use miette::{LabeledSpan, MietteDiagnostic, NamedSource, Report};
use serde_json::{Value, json};

use super::faults::{Fault, Place};
use crate::analysis::Db;
use crate::drivers::Selection;
use crate::drivers::check::{Finding, remedies};
use crate::drivers::listing::{Listing, printable};
use crate::language::{Severity, Stage};
use crate::spirv::lines::LineFinder;
use crate::spirv::names::Names;

/// How many findings of one module are drawn and explained. JSON lists them all.
const MOST_DRAWN: usize = 100;

/// Under `apply`, where a finding comes from.
pub enum Cause {
    Input,
    /// With the rules, if they were looked for.
    Rules(Vec<String>),
    /// The same for a check that the user has not asked for. Its message names the rules.
    Breach(Vec<String>),
}

#[derive(Default)]
pub struct Shown {
    pub faults: Vec<Fault>,
    pub json: Vec<Value>,
}

/// `causes` has one for each finding, or none.
pub fn show(findings: &[Finding], causes: &[Cause], selection: &Selection, db: &Db, name: &str) -> Shown {
    let mut shown = Shown::default();
    if findings.is_empty() {
        return shown;
    }
    let listing = Listing::of(&db.module, &Names::friendly(&db.module));
    let mut lines = LineFinder::default();
    for (index, finding) in findings.iter().enumerate() {
        let (rule, is_drawn) = (&selection.program.rules[finding.rule], index < MOST_DRAWN);
        let source = if is_drawn { db.module.source_line(finding.at) } else { lines.find(&db.module, finding.at) };
        let is_breach = matches!(causes.get(index), Some(Cause::Breach(_)));
        let settings = if is_drawn && !is_breach { remedies(selection, db, finding) } else { Vec::new() };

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

        let mut help = Vec::from_iter(source.as_ref().map(|it| {
            printable(&format!(
                "from {}:{}{}",
                it.file,
                it.line,
                it.text.as_ref().map_or(String::new(), |text| format!(": {text}"))
            ))
        }));
        help.extend((!rule.doc.is_empty()).then(|| rule.doc.replace('\n', " ")));
        if let Some(cause) = causes.get(index) {
            let rules = if let Cause::Rules(rules) | Cause::Breach(rules) = cause { &rules[..] } else { &[] };
            (object["in_input"], object["caused_by"]) = (matches!(cause, Cause::Input).into(), rules.into());
            help.extend(match cause {
                // Such a check sees nothing but the input.
                Cause::Input if rule.stage == Some(Stage::First) => None,
                Cause::Input => Some("the input had this already".into()),
                Cause::Breach(_) => Some(format!("`--allow {}` or `--no-check` would let it pass", rule.name)),
                _ if rules.is_empty() => Some("the input did not have this".into()),
                _ => Some(format!("the rule `{}` caused this", rules.join("` then `"))),
            });
        }
        help.extend(settings.iter().map(|setting| format!("`--set {setting}` would allow it")));
        shown.json.push(object);
        // These formats name the input, so the number is the one that it has there.
        let number = db.module.is_original(finding.at).then(|| db.module.position(finding.at) + 1);
        let instruction = listing.line(finding.at).into();
        shown.faults.push(Fault {
            place: Some(Place { rule: rule.name.clone(), doc: rule.doc.clone(), instruction, number, source }),
            is_error: finding.severity == Severity::Error,
            message: finding.message.clone(),
            report: is_drawn.then(|| draw(finding, &rule.name, help, &listing, name)),
        });
    }
    shown
}

fn draw(finding: &Finding, rule: &str, help: Vec<String>, listing: &Listing, name: &str) -> Report {
    let here = LabeledSpan::new_primary_with_span(Some("here".into()), listing.place(finding.at));
    let severity =
        if finding.severity == Severity::Error { miette::Severity::Error } else { miette::Severity::Warning };
    let diagnostic = MietteDiagnostic {
        help: (!help.is_empty()).then(|| help.join("\n")),
        ..MietteDiagnostic::new(finding.message.lines().map(printable).collect::<Vec<_>>().join("\n"))
    };
    let diagnostic = diagnostic.with_code(rule).with_severity(severity).with_label(here);
    let diagnostic =
        diagnostic.and_labels(finding.related.iter().map(|&inst| LabeledSpan::underline(listing.place(inst))));
    Report::new(diagnostic).with_source_code(NamedSource::new(name, listing.text.clone()))
}

/// Makes each warning an error.
pub fn deny_warnings(findings: &mut [Finding]) {
    findings.iter_mut().for_each(|finding| finding.severity = Severity::Error);
}
