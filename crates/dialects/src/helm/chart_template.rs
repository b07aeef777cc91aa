//! The HelmChart that `spec.chart` asks for.

use bowline_api::HELM_CHART;
use bowline_manifest::Object;
use bowline_plan::UnitId;
use serde_json::json;

use super::{Settings, owner_labels};

/// `None` if the resource refers to a source of its own.
pub fn helm_chart(settings: &Settings) -> Option<Object> {
    let template = settings.spec.chart.as_ref()?;
    let mut spec = json!(template.spec);
    spec["interval"] = json!(template.spec.interval.unwrap_or(settings.spec.interval));
    spec["sourceRef"] = json!({"kind": template.spec.source_ref.kind, "name": template.spec.source_ref.name});
    let mut metadata = json!(template.metadata.clone().unwrap_or_default());
    (metadata["name"], metadata["namespace"]) = (json!(settings.source.name), json!(settings.source.namespace));
    let chart =
        json!({"apiVersion": HELM_CHART.api_version(), "kind": HELM_CHART.kind, "metadata": metadata, "spec": spec});
    let mut chart = Object::new(chart).ok()?;
    owner_labels(&settings.unit).iter().for_each(|(key, value)| chart.set_label(key, value));
    Some(chart)
}

/// Names can collide, as those of `a-b/c` and `a/b-c` do, so the labels decide whose a HelmChart is.
pub fn is_chart_of(unit: &UnitId, chart: &Object) -> bool {
    owner_labels(unit).iter().all(|(key, value)| chart.label(key) == Some(value))
}
