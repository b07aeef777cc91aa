//! Kluctl's `KluctlDeployment`, in the current group and in that of its first controller.

mod common;
mod legacy;
mod source;
mod status;

use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::common::{CommonSpec, Decryption, DeployMode, FixedImage, ImageOwner, KubeConfig, Period, SecretHolder};
pub use self::legacy::{ContextRename, LEGACY_KLUCTL_DEPLOYMENT, LegacyResult, LegacySource, LegacySpec, LegacyStatus};
pub use self::source::{
    Credentials, GitProject, GitRef, HostCredential, OciProject, OciRef, ProjectSource, RegistryCredential,
    SourceOverride,
};
pub use self::status::{DeploymentStatus, ProjectKey, Request, RequestResult, TargetKey};
use crate::decode::{non_empty, set_fields};
use crate::{ServedKind, Spec};

pub const KLUCTL_DEPLOYMENT: ServedKind = ServedKind {
    group: "gitops.kluctl.io",
    kind: "KluctlDeployment",
    plural: "kluctldeployments",
    short_names: &[],
    categories: &[],
    storage_version: "v1beta1",
    served_versions: &["v1beta1"],
};

pub const FINALIZER: &str = "finalizers.gitops.kluctl.io";
pub const LEGACY_FINALIZER: &str = "finalizers.flux.kluctl.io";
/// A new value of this annotation asks a resource of the legacy group to deploy.
pub const DEPLOY_REQUESTED_AT: &str = "deploy.flux.kluctl.io/requestedAt";

/// What an annotation can ask for. Its value is a [`Request`] as JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Diff,
    Deploy,
    Prune,
    Validate,
    Reconcile,
}

impl Command {
    /// In the order in which they are answered.
    pub const ALL: [Self; 5] = [Self::Diff, Self::Deploy, Self::Prune, Self::Validate, Self::Reconcile];

    pub fn name(self) -> &'static str {
        match self {
            Self::Diff => "diff",
            Self::Deploy => "deploy",
            Self::Prune => "prune",
            Self::Validate => "validate",
            Self::Reconcile => "reconcile",
        }
    }

    pub fn annotation(self) -> String {
        format!("kluctl.io/request-{}", self.name())
    }
}

/// A target of a Kluctl project, to be deployed whenever its objects change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeploymentSpec {
    /// Where the project is.
    pub source: ProjectSource,
    /// Repositories to be served by a running `kluctl gitops` command. Not implemented.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub source_overrides: Vec<SourceOverride>,
    /// The Secrets for the project's source, its includes and its charts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credentials: Option<Credentials>,
    /// Whether each new set of objects needs approval through manualObjectsHash.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub manual: bool,
    /// The approved objects, as status.lastObjectsHash names them.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub manual_objects_hash: Option<String>,
    #[serde(flatten)]
    pub common: CommonSpec,
}

impl Spec for DeploymentSpec {
    const KIND: &'static ServedKind = &KLUCTL_DEPLOYMENT;
    type Status = DeploymentStatus;

    fn unsupported(&self) -> Vec<String> {
        let mut fields = set_fields(&[
            ("spec.sourceOverrides", !self.source_overrides.is_empty()),
            ("spec.source.credentials (use spec.credentials.git)", !self.source.credentials.is_empty()),
        ]);
        fields.extend(self.common.unsupported());
        fields
    }
}

#[cfg(test)]
mod tests {
    use bowline_manifest::Object;
    use serde_json::{Value, json};

    use super::*;

    fn resource(spec: &Value) -> Object {
        Object::new(json!({"kind": "KluctlDeployment", "metadata": {"name": "a"}, "spec": spec})).unwrap()
    }

    #[test]
    fn each_group_refuses_the_fields_of_the_other_by_name() {
        let current = resource(&json!({"interval": "1m", "source": {"git": {"url": "u"}}, "manual": true}));
        assert!(DeploymentSpec::decode(&current).unwrap().common.validate);
        let error = LegacySpec::decode(&current).unwrap_err().to_string();
        assert!(error.ends_with("spec.manual, spec.source.git"), "{error}");

        let legacy = resource(&json!({"interval": "1m", "source": {"url": "u"}, "deployOnChanges": false}));
        assert!(!LegacySpec::decode(&legacy).unwrap().deploy_on_changes);
        assert!(DeploymentSpec::decode(&legacy).unwrap_err().to_string().ends_with("spec.deployOnChanges"));
    }

    #[test]
    fn unimplemented_fields_are_named() {
        let spec = DeploymentSpec::decode(&resource(&json!({
            "interval": "1m",
            "deployInterval": "never",
            "args": {"any": {"thing": 1}},
            "source": {"url": "u"},
            "sourceOverrides": [{"repoKey": "git://a/b", "url": "u"}],
            "deployMode": "poke-images",
            "decryption": {"provider": "sops", "serviceAccount": "kms"},
        })));
        assert_eq!(
            spec.unwrap().unsupported(),
            ["spec.sourceOverrides", "spec.deployMode poke-images", "spec.decryption.serviceAccount"]
        );
    }
}
