//! The CustomResourceDefinitions of the served kinds.

use bowline_manifest::Object;
use serde_json::{Value, json};

use crate::{Spec, schema};

/// A name, a type and a JSON path.
type Column = (&'static str, &'static str, &'static str);

const AGE: Column = ("Age", "date", ".metadata.creationTimestamp");
const READY: Column = ("Ready", "string", r#".status.conditions[?(@.type=="Ready")].status"#);
const STATUS: Column = ("Status", "string", r#".status.conditions[?(@.type=="Ready")].message"#);

/// One CRD a served kind. All versions share one schema, so a write through an old version drops nothing.
pub fn crds() -> Vec<Object> {
    let crds = [
        // With the columns that `kubectl get` shows besides the usual ones.
        crd::<crate::GitRepositorySpec>(&[("URL", ".spec.url")]),
        crd::<crate::BucketSpec>(&[("Endpoint", ".spec.endpoint")]),
        crd::<crate::HelmRepositorySpec>(&[("URL", ".spec.url")]),
        crd::<crate::HelmChartSpec>(&[
            ("Chart", ".spec.chart"),
            ("Version", ".spec.version"),
            ("Source Kind", ".spec.sourceRef.kind"),
            ("Source Name", ".spec.sourceRef.name"),
        ]),
        crd::<crate::OciRepositorySpec>(&[("URL", ".spec.url")]),
        crd::<crate::ExternalArtifactSpec>(&[("Source", ".spec.sourceRef.name")]),
        crd::<crate::ArtifactGeneratorSpec>(&[]),
        crd::<crate::KustomizationSpec>(&[]),
        crd::<crate::helm::HelmReleaseSpec>(&[]),
        crd_with_columns::<crate::app::AppSpec>(&[
            ("Description", "string", ".status.friendlyDescription"),
            ("Since-Deploy", "date", ".status.deploy.startedAt"),
            AGE,
        ]),
        crd_with_columns::<crate::kluctl::DeploymentSpec>(&[
            ("Suspend", "boolean", ".spec.suspend"),
            ("DryRun", "boolean", ".spec.dryRun"),
            ("Deployed", "date", ".status.lastDeployResult.commandInfo.endTime"),
            READY,
            ("Drift", "string", ".status.lastDriftDetectionResultMessage"),
            STATUS,
            AGE,
        ]),
        crd_with_columns::<crate::kluctl::LegacySpec>(&[
            ("DryRun", "boolean", ".spec.dryRun"),
            ("Deployed", "date", ".status.lastDeployResult.time"),
            ("Pruned", "date", ".status.lastPruneResult.time"),
            ("Validated", "date", ".status.lastValidateResult.time"),
            READY,
            STATUS,
            AGE,
        ]),
        crd::<crate::notification::ProviderSpec>(&[("Type", ".spec.type")]),
        crd::<crate::notification::AlertSpec>(&[]),
        crd::<crate::notification::ReceiverSpec>(&[]),
    ];
    crds.into_iter().filter_map(|crd| Object::new(crd).ok()).collect()
}

fn crd<S: Spec>(columns: &[(&'static str, &'static str)]) -> Value {
    let own = columns.iter().map(|(name, path)| (*name, "string", *path));
    crd_with_columns::<S>(&own.chain([AGE, READY, STATUS]).collect::<Vec<_>>())
}

fn crd_with_columns<S: Spec>(columns: &[Column]) -> Value {
    let kind = S::KIND;
    let columns: Vec<_> =
        columns.iter().map(|(name, type_, path)| json!({"name": name, "type": type_, "jsonPath": path})).collect();
    let schema = resource_schema::<S>();
    let version = |name: &&str| {
        json!({
            "name": name,
            "served": true,
            "storage": *name == kind.storage_version,
            "schema": {"openAPIV3Schema": schema},
            "subresources": {"status": {}},
            "additionalPrinterColumns": columns,
        })
    };
    let mut names = json!({
        "kind": kind.kind,
        "listKind": format!("{}List", kind.kind),
        "singular": kind.kind.to_lowercase(),
        "plural": kind.plural,
    });
    // The server drops an empty list, so an export with one would always differ from the cluster.
    for (key, list) in [("shortNames", kind.short_names), ("categories", kind.categories)] {
        if !list.is_empty() {
            names[key] = json!(list);
        }
    }
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": kind.crd_name(), "labels": {"app.kubernetes.io/part-of": "bowline"}},
        "spec": {
            "group": kind.group,
            "scope": "Namespaced",
            "names": names,
            "conversion": {"strategy": "None"},
            "versions": kind.served_versions.iter().map(version).collect::<Vec<_>>(),
        },
    })
}

fn resource_schema<S: Spec>() -> Value {
    let spec = schema::structural::<S>();
    let mut status = schema::structural::<S::Status>();
    // Without it, kstatus takes a resource that no controller has seen yet for ready.
    if status["properties"].get("observedGeneration").is_some() {
        status["default"] = json!({"observedGeneration": -1});
    }
    json!({
        "type": "object",
        "description": spec["description"],
        "properties": {
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {"type": "object"},
            "spec": spec,
            "status": status,
        },
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{GitRepositorySpec, KustomizationSpec, defined_kinds};

    fn assert_structural(schema: &Value, path: &str) {
        let open = schema["x-kubernetes-preserve-unknown-fields"] == true;
        assert!(open || schema["type"].is_string(), "{path} has no single type: {schema}");
        for keyword in ["$ref", "anyOf", "oneOf", "allOf", "const"] {
            assert!(schema.get(keyword).is_none(), "{path} uses {keyword}: {schema}");
        }
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            assert!(field["description"].is_string(), "{path}.{name} has no description");
            assert_structural(field, &format!("{path}.{name}"));
        }
        for nested in ["items", "additionalProperties"].into_iter().filter_map(|key| schema.get(key)) {
            assert_structural(nested, path);
        }
    }

    #[test]
    fn every_served_kind_has_a_structural_described_schema() {
        let crds = crds();
        let names: Vec<_> = defined_kinds().map(|kind| kind.crd_name()).collect();
        assert_eq!(crds.iter().map(Object::name).collect::<Vec<_>>(), names);
        for crd in &crds {
            let fields = &crd.json()["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"];
            assert_structural(&fields["spec"], "spec");
            assert_structural(&fields["status"], "status");
        }
    }

    #[test]
    fn only_what_every_version_requires_is_required() {
        let git = &resource_schema::<GitRepositorySpec>()["properties"];
        assert_eq!(git["spec"]["required"], json!(["url", "interval"]));
        assert_eq!(git["spec"]["properties"]["verify"]["required"], Value::Null);
        assert_eq!(git["status"]["properties"]["artifact"]["required"], json!(["url", "path", "lastUpdateTime"]));
        let kustomization = &resource_schema::<KustomizationSpec>()["properties"];
        assert_eq!(kustomization["spec"]["required"], json!(["sourceRef", "interval", "prune"]));
    }
}
