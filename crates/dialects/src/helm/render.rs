//! From a goal to the record of the revision that would reach it.

use std::ops::Not;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_api::helm::{ApplyMode, CrdPolicy, Deployment};
use bowline_helm::{Action, Capabilities, Chart, File, Options, Rendered};
use bowline_manifest::{Diagnostic, Host, Object, yaml};
use bowline_plan::guards::crd_kind;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::record::{Hook, Info};
use super::{Goal, Operation, Record, Settings, Status, Unplaced, post_render};

/// A revision that has not been released.
pub struct Draft {
    pub record: Record,
    pub contents: Unplaced,
    pub warnings: Vec<Diagnostic>,
    /// A template used the clock or randomness, so another render may differ.
    pub is_volatile: bool,
}

/// `last` is the release's newest record, and `capabilities` are the cluster's as it is now.
pub fn render(
    settings: &Settings,
    goal: &Goal,
    (operation, last): (Operation, Option<&Record>),
    mut capabilities: Capabilities,
    now: Timestamp,
    host: &dyn Host,
) -> Result<Draft, Diagnostic> {
    let is_upgrade = operation == Operation::Upgrade;
    let common = if is_upgrade { &settings.spec.upgrade.common } else { &settings.spec.install.common };
    let values = goal.values_over(last.filter(|_| is_upgrade), settings);
    let chart = goal.chart()?;
    let skips_definitions = skips_definitions(common, !is_upgrade && settings.spec.install.skip_crds);
    let definitions = if skips_definitions { Vec::new() } else { definitions(&chart, &values)? };
    let (definitions, strays): (Vec<_>, Vec<_>) = definitions.into_iter().partition(|it| crd_kind(it).is_some());
    let stray =
        |it: &Object| Diagnostic::new(format!("{} is no CRD, so it is left out", it.id())).at(it.origin().cloned());
    // Helm creates a chart's CRDs before it asks the cluster what it serves.
    capabilities.api_versions.extend(definitions.iter().flat_map(served_by));
    let number = last.map_or(1, |last| last.version.saturating_add(1));
    let options = Options {
        release_name: settings.release.name.clone(),
        namespace: settings.release.namespace.clone(),
        revision: number,
        action: if is_upgrade { Action::Upgrade } else { Action::Install },
        skip_schema_validation: common.disable_schema_validation,
        values: values.clone(),
        capabilities,
        ..Options::default()
    };
    let rendered = bowline_helm::render(host, &chart, &options)?;
    let hooks: Vec<_> = rendered.hooks.iter().map(|hook| hook.manifest.clone()).collect();
    let arranged = post_render::apply(settings, &rendered.manifests, &hooks)?;

    let (status, description) = match is_upgrade {
        true => (Status::PendingUpgrade, "Preparing upgrade"),
        false => (Status::PendingInstall, "Initial install underway"),
    };
    let installed = last.filter(|_| is_upgrade).and_then(|last| last.info.first_deployed.get());
    let mut record = Record {
        name: options.release_name,
        namespace: options.namespace,
        info: Info {
            first_deployed: installed.unwrap_or(now).into(),
            notes: rendered.notes.clone(),
            ..Info::default()
        },
        chart: stored_chart(&chart, &rendered),
        config: Some(values.to_json()).filter(|config| *config != json!({})).unwrap_or_default(),
        manifest: bowline_helm::manifest_text(&arranged.manifests),
        hooks: arranged.hooks.into_iter().map(stored_hook).collect(),
        ..Record::default()
    }
    .with_status(status, description);
    record.begin(&settings.unit, number, Some(&goal.edits), now);
    record.set_client_side(match settings.spec.upgrade.server_side_apply {
        _ if !is_upgrade => settings.spec.install.server_side_apply.map_or(settings.defaults.as_in_helm_3, Not::not),
        Some(ApplyMode::Enabled) => false,
        Some(ApplyMode::Disabled) => true,
        Some(ApplyMode::Auto) | None => last.is_some_and(Record::is_client_side),
    });
    let contents = Unplaced::of(&record)?.with_definitions(definitions)?;
    Ok(Draft {
        record,
        contents,
        is_volatile: rendered.is_volatile,
        warnings: [rendered.warnings, arranged.warnings, strays.iter().map(stray).collect()].concat(),
    })
}

fn skips_definitions(common: &Deployment, by_default: bool) -> bool {
    common.crds.map_or(by_default, |policy| policy == CrdPolicy::Skip)
}

fn definitions(chart: &Chart, values: &bowline_helm::Values) -> Result<Vec<Object>, Diagnostic> {
    let mut objects = Vec::new();
    for file in bowline_helm::crds(chart, values)? {
        for (json, position) in yaml::parse_json(&file.source, &file.data)? {
            let object = Object::new(json).map_err(|error| Diagnostic::new(error.to_string()).at(position.clone()))?;
            objects.push(object.with_origin(position));
        }
    }
    Ok(objects)
}

/// The entries that a CRD adds to `.Capabilities.APIVersions`.
fn served_by(definition: &Object) -> Vec<String> {
    let spec = &definition.json()["spec"];
    let (Some(group), Some(kind)) = (spec["group"].as_str(), spec["names"]["kind"].as_str()) else { return Vec::new() };
    let served = spec["versions"].as_array().into_iter().flatten().filter(|version| version["served"] == true);
    let versions = served.filter_map(|version| version["name"].as_str());
    versions.flat_map(|version| [format!("{group}/{version}"), format!("{group}/{version}/{kind}")]).collect()
}

fn stored_chart(chart: &Chart, rendered: &Rendered) -> Value {
    let files = |files: &[File]| -> Value {
        files.iter().map(|file| json!({"name": file.name, "data": STANDARD.encode(&file.data)})).collect()
    };
    json!({
        "metadata": rendered.metadata,
        "lock": chart.lock(),
        "templates": files(chart.templates()),
        "values": rendered.default_values.to_json(),
        "schema": chart.schema().map(|schema| STANDARD.encode(schema)),
        "files": files(chart.files()),
    })
}

fn stored_hook(hook: bowline_helm::Hook) -> Hook {
    let bowline_helm::Hook { manifest, events, weight, delete_policies, output_log_policies } = hook;
    Hook {
        name: manifest.name,
        kind: manifest.kind,
        path: manifest.source,
        manifest: manifest.text,
        events,
        weight,
        delete_policies,
        output_log_policies,
        ..Hook::default()
    }
}
