//! Findings as SARIF 2.1.0, which code hosts show on the lines of a pull request.

use bowline_forecast::{Finding, Location, Report, Rule, Unchecked};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::level;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

pub(super) fn render(report: &Report) -> Value {
    let rules = Rule::ALL.map(|rule| {
        let summary = json!({"text": rule.summary()});
        json!({
            "id": rule.name(), "shortDescription": summary, "fullDescription": summary, "help": summary,
            "defaultConfiguration": {"level": level(rule)},
        })
    });
    let result = |Finding { location, rule, problem, consequence, fix, .. }: &Finding| {
        json!({
            "ruleId": rule.name(),
            "ruleIndex": Rule::ALL.iter().position(|known| known == rule),
            "level": level(*rule),
            "message": message(&format!("{problem}.\nConsequence: {consequence}.\nFix: {fix}.")),
            "locations": locations(location.as_ref()),
        })
    };
    let note = |Unchecked { subject, location, reason }: &Unchecked| {
        let text = format!("{subject} is not checked in full: {reason}");
        json!({"level": "note", "message": message(&text), "locations": locations(location.as_ref())})
    };
    let notes = Value::from_iter(report.unchecked.iter().map(note));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Bowline", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notes}],
            "results": Value::from_iter(report.findings.iter().map(result)),
        }],
    })
}

/// Brackets would make a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('[', "\\[").replace(']', "\\]")})
}

fn locations(location: Option<&Location>) -> Value {
    let physical = |Location { file, line, .. }: &Location| {
        let artifact = json!({"uri": utf8_percent_encode(file, ESCAPED).to_string(), "uriBaseId": "%SRCROOT%"});
        json!({"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line.max(&1)}}})
    };
    location.into_iter().map(physical).collect()
}
