//! Flux's `OCIRepository`.

use std::ops::Not;
use std::time;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::decode::{non_empty, set_fields};
use crate::{Duration, LocalRef, ServedKind, SourceStatus, Spec};

pub const OCI_REPOSITORY: ServedKind =
    ServedKind::source("OCIRepository", "ocirepositories", &["ocirepo"], &["v1", "v1beta2"]);

/// A repository in an OCI registry to follow.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OciRepositorySpec {
    /// The repository's address, without a tag.
    #[schemars(pattern(r"^oci://.*$"))]
    pub url: String,
    /// Which artifact to pull; by default the tag latest.
    #[serde(rename = "ref")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<OciRef>,
    /// Which layer to take, and how; by default the first is extracted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layer_selector: Option<LayerSelector>,
    /// The time between two checks for a new digest.
    pub interval: Duration,
    /// The time allowed for one fetch, with its verification.
    #[schemars(extend("default" = "60s", "pattern" = r"^([0-9]+(\.[0-9]+)?(ms|s|m))+$"))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Stops all fetching until it is unset.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub suspend: bool,
    /// Who issues the credentials. Only generic, which uses Secrets as they are, is implemented.
    #[schemars(extend("default" = "generic"))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<OciProvider>,
    /// An image pull Secret.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// A ServiceAccount whose imagePullSecrets are used too.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub service_account_name: Option<String>,
    /// A Secret with ca.crt for a private authority, and tls.crt and tls.key for a client certificate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cert_secret_ref: Option<LocalRef>,
    /// A Secret with the address and credentials of a proxy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proxy_secret_ref: Option<LocalRef>,
    /// Allows plain HTTP and, unless certSecretRef is set, any certificate.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub insecure: bool,
    /// Patterns, as in .gitignore, of files to leave out. They follow those of .sourceignore files.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub ignore: Option<String>,
    /// Whose signature the artifact must have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verify: Option<OciVerification>,
}

impl OciRepositorySpec {
    /// The tags of charts spell versions in their own way.
    pub fn is_chart(&self) -> bool {
        let media_type = self.layer_selector.as_ref().and_then(|selector| selector.media_type.as_deref());
        media_type == Some("application/vnd.cncf.helm.chart.content.v1.tar+gzip")
    }

    pub fn timeout(&self) -> time::Duration {
        self.timeout.unwrap_or(Duration::from_secs(60)).to_std()
    }

    pub fn target(&self) -> OciTarget<'_> {
        self.reference.as_ref().and_then(OciRef::target).unwrap_or(OciTarget::Tag("latest"))
    }
}

impl Spec for OciRepositorySpec {
    const KIND: &'static ServedKind = &OCI_REPOSITORY;
    type Status = OciRepositoryStatus;

    fn unsupported(&self) -> Vec<String> {
        let verifier = self.verify.as_ref().map(|verify| verify.provider);
        set_fields(&[
            ("spec.provider: aws", self.provider == Some(OciProvider::Aws)),
            ("spec.provider: azure", self.provider == Some(OciProvider::Azure)),
            ("spec.provider: gcp", self.provider == Some(OciProvider::Gcp)),
            ("spec.verify.provider: notation", verifier == Some(SignatureProvider::Notation)),
        ])
    }
}

/// Which artifact to pull. The first that is set counts: digest, semver, tag.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OciRef {
    /// A manifest's digest, as sha256:HASH.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// A range of versions; the highest tag within it is taken.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub semver: Option<String>,
    /// A regular expression that a tag must match to count for semver.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub semver_filter: Option<String>,
    /// A tag.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
}

/// The field of an [`OciRef`] that takes precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OciTarget<'a> {
    Digest(&'a str),
    Semver { range: &'a str, filter: Option<&'a str> },
    Tag(&'a str),
}

impl OciRef {
    fn target(&self) -> Option<OciTarget<'_>> {
        let filter = self.semver_filter.as_deref();
        (self.digest.as_deref().map(OciTarget::Digest))
            .or(self.semver.as_deref().map(|range| OciTarget::Semver { range, filter }))
            .or(self.tag.as_deref().map(OciTarget::Tag))
    }
}

/// The choice of one layer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LayerSelector {
    /// The first layer of this media type is taken.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub media_type: Option<String>,
    /// Whether the artifact is the layer's files less the ignored ones, or the layer as it is; by default extract.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<LayerOperation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LayerOperation {
    Extract,
    Copy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OciProvider {
    Generic,
    Aws,
    Azure,
    Gcp,
}

/// A check of an OCI artifact's signature.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OciVerification {
    /// The kind of signature. Only cosign is implemented.
    #[serde(default)]
    pub provider: SignatureProvider,
    /// A Secret with the trusted public keys, whose names end in .pub. Without it, verification is keyless.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// For keyless verification, the identities of which one must have signed. Without any, anyone may have.
    #[serde(rename = "matchOIDCIdentity")]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub match_oidc_identity: Vec<OidcIdentity>,
    /// For keyless verification, a Secret with trusted_root.json; by default the root of Sigstore's public instance.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trusted_root_secret_ref: Option<LocalRef>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SignatureProvider {
    #[default]
    Cosign,
    Notation,
}

/// Whom a signing certificate must name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OidcIdentity {
    /// A regular expression for the OIDC issuer. It matches anywhere, unless it has ^ and $.
    pub issuer: String,
    /// A regular expression for the subject. It matches anywhere, unless it has ^ and $.
    pub subject: String,
}

/// The outcome of the latest fetch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OciRepositoryStatus {
    #[serde(flatten)]
    pub common: SourceStatus,
    /// The value of ignore that the artifact was made with.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub observed_ignore: Option<String>,
    /// The value of layerSelector that the artifact was made with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_layer_selector: Option<LayerSelector>,
    /// Flux's address for the latest artifact. Never written: see artifact.url.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// From v1beta2: a checksum of the settings that shaped the artifact. Never written.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub content_config_checksum: Option<String>,
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn spec(field: &str, value: &Value) -> OciRepositorySpec {
        serde_json::from_value(json!({"url": "oci://registry.example/a", "interval": "1m", field: value})).unwrap()
    }

    #[test]
    fn the_most_specific_reference_wins() {
        let mut reference = json!({"digest": "d", "semver": "s", "semverFilter": "f", "tag": "t"});
        for (field, expected) in [
            ("digest", OciTarget::Digest("d")),
            ("semver", OciTarget::Semver { range: "s", filter: Some("f") }),
            ("tag", OciTarget::Tag("t")),
            ("semverFilter", OciTarget::Tag("latest")),
        ] {
            assert_eq!(spec("ref", &reference).target(), expected);
            reference[field] = "".into();
        }
    }

    #[test]
    fn unimplemented_providers_are_named() {
        for cloud in ["aws", "azure", "gcp"] {
            assert_eq!(spec("provider", &json!(cloud)).unsupported(), [format!("spec.provider: {cloud}")]);
        }
        assert_eq!(spec("verify", &json!({"provider": "notation"})).unsupported(), ["spec.verify.provider: notation"]);
        assert!(spec("verify", &json!({})).unsupported().is_empty());
    }
}
