//! Flux's `HelmRepository`.

use std::ops::Not;
use std::time;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::decode::{non_empty, set_fields};
use crate::{AccessFrom, Duration, LocalRef, OciProvider, ServedKind, SourceStatus, Spec};

pub const HELM_REPOSITORY: ServedKind =
    ServedKind::source("HelmRepository", "helmrepositories", &["helmrepo"], &["v1", "v1beta2", "v1beta1"]);

/// A repository of Helm charts: an index to follow, or a place in a registry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HelmRepositorySpec {
    /// The folder that holds index.yaml, or oci://HOST/PATH.
    #[schemars(pattern(r"^(http|https|oci)://.*$"))]
    pub url: String,
    /// Whether the repository has an index or is a registry; by default an index.
    #[serde(rename = "type")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository_type: Option<HelmRepositoryType>,
    /// The time between two checks for a new index; by default a minute. Has no effect on a registry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<Duration>,
    /// The time allowed for fetching the index or a chart; by default 60s.
    #[schemars(extend("pattern" = r"^([0-9]+(\.[0-9]+)?(ms|s|m))+$"))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Stops fetching the index until it is unset.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub suspend: bool,
    /// A Secret with username and password; for a registry, it may hold .dockerconfigjson instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// A Secret with ca.crt for a private authority, and tls.crt and tls.key for a client certificate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cert_secret_ref: Option<LocalRef>,
    /// Sends the credentials also to other hosts that the index links to.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub pass_credentials: bool,
    /// Speaks plain HTTP to a registry.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub insecure: bool,
    /// Who issues a registry's credentials when there is no secretRef.
    #[schemars(extend("default" = "generic"))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<OciProvider>,
    /// Has no effect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub access_from: Option<AccessFrom>,
}

impl HelmRepositorySpec {
    pub fn interval(&self) -> Duration {
        self.interval.filter(|interval| !interval.to_std().is_zero()).unwrap_or(Duration::from_secs(60))
    }

    pub fn timeout(&self) -> time::Duration {
        self.timeout.unwrap_or(Duration::from_secs(60)).to_std()
    }

    /// A registry has nothing to follow, and so no status and no artifact.
    pub fn is_registry(&self) -> bool {
        self.repository_type == Some(HelmRepositoryType::Oci)
    }
}

impl Spec for HelmRepositorySpec {
    const KIND: &'static ServedKind = &HELM_REPOSITORY;
    type Status = HelmRepositoryStatus;

    fn unsupported(&self) -> Vec<String> {
        let ambient = |provider| self.is_registry() && self.secret_ref.is_none() && self.provider == Some(provider);
        set_fields(&[
            ("spec.provider: aws (workload identity)", ambient(OciProvider::Aws)),
            ("spec.provider: azure (workload identity)", ambient(OciProvider::Azure)),
            ("spec.provider: gcp (workload identity)", ambient(OciProvider::Gcp)),
        ])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum HelmRepositoryType {
    Default,
    Oci,
}

/// The outcome of the latest fetch of the index.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HelmRepositoryStatus {
    #[serde(flatten)]
    pub common: SourceStatus,
    /// Flux's address for the latest artifact. Never written.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}
