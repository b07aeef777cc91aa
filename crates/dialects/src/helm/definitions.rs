//! Telling that a CRD in the cluster is older than the chart's.

use bowline_manifest::Object;
use serde_json::Value;

/// What to tell of a CRD that lacks a version or a field of the chart's, and that the policy leaves alone.
pub fn staleness(wanted: &Object, live: &Object) -> Option<String> {
    let versions =
        |definition: &'_ Object| definition.json()["spec"]["versions"].as_array().cloned().unwrap_or_default();
    let (wanted_versions, served) = (versions(wanted), versions(live));
    let lack = wanted_versions.iter().find_map(|version| {
        let name = version["name"].as_str()?;
        let Some(live) = served.iter().find(|live| live["name"] == name) else {
            return Some(format!("the version {name}"));
        };
        let field = missing_field(&version["schema"]["openAPIV3Schema"], &live["schema"]["openAPIV3Schema"])?;
        Some(format!("the field {field}"))
    })?;
    Some(format!(
        "{} lacks {lack}, which the chart's has; to have it upgraded, set spec.upgrade.crds to CreateReplace",
        wanted.id()
    ))
}

fn missing_field(wanted: &Value, live: &Value) -> Option<String> {
    let mut properties = wanted["properties"].as_object().into_iter().flatten();
    let in_properties = properties.find_map(|(name, schema)| match live["properties"].get(name) {
        Some(live) => missing_field(schema, live).map(|rest| format!(".{name}{rest}")),
        None => Some(format!(".{name}")),
    });
    in_properties.or_else(|| {
        ["items", "additionalProperties"].iter().find_map(|key| missing_field(wanted.get(key)?, &live[key]))
    })
}
