//! Whether a source or unit that no rendered unit declares is really missing.

use bowline_manifest::{ObjectId, split_api_version, yaml};
use serde_json::Value;

use super::Linter;
use crate::{Location, Problem, Unit, Unknown, kinds, placeholder};

pub(super) enum Absence {
    /// With what was perhaps meant.
    Certain(Option<String>),
    /// With the way in which it may come to exist.
    Doubtful(String),
}

impl Linter<'_> {
    pub(super) fn absence(&self, id: &ObjectId) -> Absence {
        let units = || self.survey.units.values();
        let is_namesake = |other: &ObjectId| other.kind == id.kind && other.name == id.name;
        let written = self.written().iter().find(|(other, _)| is_namesake(other)).map(|(_, place)| place);
        let mut expanded = units().flat_map(Unit::objects).filter(|it| kinds::is_expanded_elsewhere(&it.id));
        // Charts hardly ever bring units or sources, and a unit that lacks its own source brings nothing.
        let may_declare = |unit: &&Unit| match &unit.outcome {
            _ if unit.id.kind == "HelmRelease" || unit.cluster.is_some() => false,
            Err(Problem::Unknown(Unknown::Undeclared(needed))) => needed != id,
            Err(Problem::Unknown(_)) => true,
            Err(Problem::Broken(_)) => written.is_some() || id.kind == "ExternalArtifact",
            Ok(_) => false,
        };
        if id.name == "flux-system" || placeholder::is_in_text(&id.to_string()) {
            Absence::Doubtful("it may come with the installation, or have its name from a variable".to_owned())
        } else if let Some(maker) = expanded.find(|it| may_make(&it.object.json()["spec"], id)) {
            Absence::Doubtful(format!("{} may make it", maker.id))
        } else if let Some(unit) = units().find(may_declare) {
            Absence::Doubtful(format!("{} may declare it, and cannot be rendered", unit.id))
        } else if let Some(other) = units().flat_map(Unit::objects).find(|it| is_namesake(&it.id)) {
            Absence::Certain(Some(format!("name the namespace if {} is meant", other.id)))
        } else {
            Absence::Certain(
                written.map(|place| format!("have a unit of this cluster build {}, which declares one", place.file)),
            )
        }
    }

    pub(super) fn written(&self) -> &[(ObjectId, Location)] {
        self.written.get_or_init(|| {
            let files = self.survey.revision.files().iter();
            let manifests = files.filter(|(path, _)| [".yaml", ".yml"].iter().any(|end| path.as_str().ends_with(end)));
            let documents =
                manifests.flat_map(|(path, content)| yaml::parse_json(path.as_str(), content).unwrap_or_default());
            let identify = |(json, place): (Value, bowline_manifest::Position)| {
                let (group, metadata) = (split_api_version(json["apiVersion"].as_str()?).0, &json["metadata"]);
                let namespace = metadata["namespace"].as_str().unwrap_or_default();
                let id = ObjectId::new(group, json["kind"].as_str()?, namespace, metadata["name"].as_str()?);
                Some((id, Location { file: place.file.to_string(), line: place.line, is_local: true }))
            };
            documents.filter_map(identify).collect()
        })
    }
}

/// Whether a template in the value has the kind, and the name or one that is filled in.
fn may_make(value: &Value, id: &ObjectId) -> bool {
    let is_open = |name: &str| name == id.name || name.contains("<<") || name.contains("{{");
    match value {
        Value::Object(_) if value["kind"] == id.kind && value["metadata"]["name"].as_str().is_some_and(is_open) => true,
        Value::Object(fields) => fields.values().any(|field| may_make(field, id)),
        Value::Array(items) => items.iter().any(|item| may_make(item, id)),
        Value::String(text) => text.contains(&format!("kind: {}", id.kind)),
        _ => false,
    }
}
