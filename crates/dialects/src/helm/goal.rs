//! The chart and values that a release should have.

use bowline_api::helm::HelmReleaseStatus;
use bowline_helm::{Chart, Values};
use bowline_manifest::{Diagnostic, Digest, Host, yaml};
use bowline_plan::registry::Sightings;
use bytes::Bytes;
use serde::Serialize;
use serde_json::{Value, json};

use super::chart_files::{ChartFiles, METADATA};
use super::{Record, Settings, values};

/// What the chart's source has on offer, besides the files of the host.
pub struct Offered {
    pub revision: String,
    /// The packaged chart, if the source did not unpack it.
    pub archive: Option<Bytes>,
}

pub struct Goal {
    files: ChartFiles,
    /// `None` once the goal is stowed.
    chart: Option<Chart>,
    pub(super) name: String,
    /// `name@version`, as the chart states them.
    pub(super) label: String,
    /// The chart's version. A repository's word for it counts, since that is what dependents compare.
    version: String,
    pub(super) values: Values,
    pub(super) config: Value,
    /// Of the chart's artifact, unless a HelmChart's version stands for that.
    pub(super) artifact_digest: Option<String>,
    pub(super) post_renderers: Option<String>,
    pub(super) common_metadata: Option<String>,
    /// Stands for all that changes the chart's output afterwards.
    pub(super) edits: String,
    /// The values are those of an earlier release, to which `preserveValues` adds nothing.
    is_restoring: bool,
}

impl Goal {
    pub fn load(settings: &Settings, offered: &Offered, host: &dyn Host) -> Result<Self, Diagnostic> {
        Self::with_values(settings, offered, None, host)
    }

    /// The goal of a rollback: an earlier chart, with the values that it was released with.
    pub fn restore(
        settings: &Settings,
        offered: &Offered,
        config: &Value,
        host: &dyn Host,
    ) -> Result<Self, Diagnostic> {
        Self::with_values(settings, offered, Some(config), host)
    }

    fn with_values(
        settings: &Settings,
        offered: &Offered,
        earlier: Option<&Value>,
        host: &dyn Host,
    ) -> Result<Self, Diagnostic> {
        let (spec, unit) = (&settings.spec, &settings.unit);
        let is_helm_chart = settings.source.kind == bowline_api::HELM_CHART.kind;
        let artifact_digest = digest_of(&offered.revision).filter(|_| !is_helm_chart);
        let stamp = artifact_digest.clone().filter(|_| !settings.defaults.plain_chart_versions);
        let files = ChartFiles::find(offered.archive.clone(), stamp, host)?;
        let unparsed = files.read()?;
        let values = values::compose(spec, &unit.namespace, host)?;
        let values = earlier.map(|config| values::restore(spec, config, &values, host)).unwrap_or(values);
        let edits = json!([unit.to_string(), spec.post_renderers, spec.common_metadata, spec.post_render_strategy]);
        let chart = Chart::from_files(unparsed)?;
        let metadata = chart.metadata();
        Ok(Self {
            files,
            version: if is_helm_chart { offered.revision.clone() } else { metadata.version.clone() },
            name: metadata.name.clone(),
            label: format!("{}@{}", metadata.name, metadata.version),
            chart: Some(chart),
            config: values.to_json(),
            post_renderers: (!spec.post_renderers.is_empty()).then(|| digest_as_in_go(&spec.post_renderers)),
            common_metadata: spec.common_metadata.as_ref().map(digest_as_in_go),
            edits: Digest::of_json(&edits).to_hex().chars().take(32).collect(),
            values,
            artifact_digest,
            is_restoring: earlier.is_some(),
        })
    }

    /// For a goal that is kept: it lets go of the parsed chart, and each render parses that again.
    #[must_use]
    pub fn stowed(self) -> Self {
        Self { chart: None, ..self }
    }

    pub(super) fn chart(&self) -> Result<Chart, Diagnostic> {
        self.chart.clone().map_or_else(|| Chart::from_files(self.files.read()?), Ok)
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn config(&self) -> &Value {
        &self.config
    }

    /// Changes with the chart and the values, which are what a rollback brings back.
    pub fn key(&self) -> Digest {
        Digest::of_json(&json!([self.label, self.config]))
    }

    /// Changes whenever a render might.
    pub fn digest(&self) -> Digest {
        Digest::of_json(&json!([self.label, self.config, self.edits]))
    }

    /// For a goal that cannot be rendered: what stands for its files and values, and what they appear to declare.
    pub fn evidence(&self) -> (Digest, Sightings) {
        let mut files = self.files.read().unwrap_or_default();
        // Its version may follow commits that change nothing in the chart.
        files.retain(|file| file.name != METADATA);
        let digests = files.iter().map(|file| Digest::of_parts([file.name.as_bytes(), &file.data]));
        let digest = Digest::of_parts(digests.chain([Digest::of_json(&self.config)]));
        let templates = files.iter().filter(|file| file.name.split('/').any(|part| part == "templates"));
        let (mut texts, mut pending) = (Vec::new(), vec![&self.config]);
        // Values hold manifests as text or as mappings.
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) => texts.push(text.clone()),
                Value::Object(fields) if fields.contains_key("kind") && fields.contains_key("metadata") => {
                    texts.push(value.to_string());
                }
                Value::Object(fields) => pending.extend(fields.values()),
                Value::Array(items) => pending.extend(items),
                _ => {}
            }
        }
        (digest, Sightings::in_files(templates.map(|file| &file.data[..]).chain(texts.iter().map(String::as_bytes))))
    }

    /// The values of an upgrade from `last`.
    pub(super) fn values_over(&self, last: Option<&Record>, settings: &Settings) -> Values {
        let Some(last) = last.filter(|_| settings.spec.upgrade.preserve_values && !self.is_restoring) else {
            return self.values.clone();
        };
        let mut values = values::from_json(&last.config());
        values.merge(self.values.clone());
        values
    }

    /// Whether `record` is of this chart with these values and edits. One that Flux made is known by the status.
    pub fn is_met_by(&self, record: &Record, settings: &Settings, status: &HelmReleaseStatus) -> bool {
        let has_edits = match record.edits() {
            Some(edits) => edits == self.edits,
            None => {
                record.is_newest_in(status)
                    && (&status.observed_post_renderers_digest, &status.observed_common_metadata_digest)
                        == (&self.post_renderers, &self.common_metadata)
            }
        };
        has_edits
            && record.chart_label() == self.label
            && record.namespace == settings.release.namespace
            && values::from_json(&record.config()).to_json() == self.values_over(Some(record), settings).to_json()
    }
}

/// The `sha256:…` of a revision such as `1.2.3@sha256:…`.
fn digest_of(revision: &str) -> Option<String> {
    revision.rsplit('@').next().filter(|digest| digest.contains(':')).map(str::to_owned)
}

/// The digest that Flux gives a part of the spec, so that a release which it made needs no upgrade.
fn digest_as_in_go(part: &impl Serialize) -> String {
    let json = serde_json::to_string(part).unwrap_or_default();
    Digest::of(json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026") + "\n").to_string()
}

pub(super) fn config_digest(config: &Value) -> String {
    let is_empty = config.as_object().is_none_or(serde_json::Map::is_empty);
    Digest::of(if is_empty { String::new() } else { yaml::to_string(config) }).to_string()
}
