//! Checking values against `values.schema.json`.

use std::error::Error;

use bowline_gotemplate::Map;
use bowline_manifest::{Diagnostic, Position};
use jsonschema::{Draft, PatternOptions, Retrieve, Uri, ValidationError};
use serde_json::Value;

use super::Values;
use super::shared::to_object;
use crate::dependencies::Member;
use crate::{Chart, Result};

const FILE: &str = "values.schema.json";
const MAX_REPORTED: usize = 20;

/// Checks each chart's values against its schema. `directory` names the chart in errors, and `path` its values.
pub(crate) fn validate(member: &Member, values: &Map, directory: &str, path: &str) -> Result<()> {
    if let Some(schema) = member.chart.schema() {
        check(&member.chart, schema, &Values(to_object(values)).to_json(), path)
            .map_err(|error| error.at(Position::whole_file(format!("{directory}/{FILE}"))))?;
    }
    for subchart in &member.subcharts {
        let name = subchart.name();
        if let Some(own) = values.get(name).as_ref().and_then(|own| own.as_map()) {
            validate(subchart, own, &format!("{directory}/charts/{name}"), &format!("{path}.{name}"))?;
        }
    }
    Ok(())
}

fn check(chart: &Chart, schema: &[u8], values: &Value, path: &str) -> Result<()> {
    let unusable = |cause: String| {
        Diagnostic::new(format!("the schema cannot be used: {cause}"))
            .with_hint("correct it, or skip schema validation")
    };
    let mut schema: Value = serde_json::from_slice(schema).map_err(|error| unusable(error.to_string()))?;
    let validator = jsonschema::options()
        .with_draft(take_draft(&mut schema).map_err(unusable)?)
        .with_base_uri(format!("file:///{FILE}"))
        .with_retriever(ChartFiles(chart.clone()))
        .with_pattern_options(PatternOptions::regex())
        .build(&schema)
        .map_err(|error| unusable(error.to_string()))?;
    let problems: Vec<String> =
        validator.iter_errors(values).take(MAX_REPORTED).map(|error| describe(&error, path)).collect();
    if problems.is_empty() {
        return Ok(());
    }
    Err(Diagnostic::new(format!("the values do not meet the schema: {}", problems.join("; "))))
}

/// The value itself is left out, since it may be secret.
fn describe(error: &ValidationError<'_>, path: &str) -> String {
    let pointer = error.instance_path().as_str().replace('/', ".").replace("~1", "/").replace("~0", "~");
    format!("at {path}{pointer}: {}", error.masked_with("the value"))
}

/// Helm knows a draft by either scheme, and takes a URL with no draft in it for the newest.
fn take_draft(schema: &mut Value) -> Result<Draft, String> {
    let Some(Value::String(url)) = schema.as_object_mut().and_then(|schema| schema.remove("$schema")) else {
        return Ok(Draft::Draft202012);
    };
    let bare = url.trim_end_matches('#').split_once("://").map_or("", |(_, rest)| rest);
    Ok(match bare.strip_prefix("json-schema.org/") {
        Some("draft-04/schema") => Draft::Draft4,
        Some("draft-06/schema") => Draft::Draft6,
        Some("draft-07/schema") => Draft::Draft7,
        Some("draft/2019-09/schema") => Draft::Draft201909,
        Some("draft/2020-12/schema" | "schema") => Draft::Draft202012,
        _ => return Err(format!("{url} is not a known draft of JSON Schema")),
    })
}

struct ChartFiles(Chart);

impl Retrieve for ChartFiles {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Value, Box<dyn Error + Send + Sync>> {
        // Helm lets anything pass for a URN.
        if uri.as_str().starts_with("urn:") {
            return Ok(Value::Bool(true));
        }
        let name = uri.as_str().strip_prefix("file:///");
        let file = self.0.files().iter().find(|file| Some(file.name.as_str()) == name);
        Ok(serde_json::from_slice(&file.ok_or("only files of the chart can be referred to")?.data)?)
    }
}
