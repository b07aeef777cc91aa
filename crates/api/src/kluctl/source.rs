//! Where a project comes from, and the credentials for that.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::LocalRef;
use crate::decode::non_empty;
use crate::schema::AnyJson;

/// One of git, oci and url.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectSource {
    /// A Git repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git: Option<GitProject>,
    /// An OCI artifact.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub oci: Option<OciProject>,
    /// The older spelling of git.url.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The older spelling of git.ref.
    #[serde(default, rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<GitRef>,
    /// The older spelling of git.path.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The Secret for the source's host. Prefer spec.credentials.git.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// Not implemented: use spec.credentials.git.
    #[schemars(with = "Vec<AnyJson>")]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub credentials: Vec<Value>,
}

/// A project in a Git repository.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitProject {
    /// The repository's address.
    pub url: String,
    /// What to check out; by default the repository's default branch.
    #[serde(default, rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<GitRef>,
    /// The project's folder; by default the root.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

/// One of branch, tag and commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitRef {
    /// A branch's name.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// A tag's name.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    /// A commit's full id.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

/// A project in an OCI artifact.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OciProject {
    /// The repository, as oci://registry/path.
    pub url: String,
    /// What to pull; by default the tag latest.
    #[serde(default, rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<OciRef>,
    /// The project's folder; by default the root.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

/// A tag or a digest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OciRef {
    /// The tag.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    /// The manifest's digest, which overrides the tag.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

/// A repository that is served from elsewhere.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SourceOverride {
    /// The repository, as git://host/path.
    pub repo_key: String,
    /// Where it is served.
    pub url: String,
    /// Whether the repositories below that path are meant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub is_group: Option<bool>,
}

/// Secrets by the addresses that they are for. The first entry that matches is used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Credentials {
    /// For Git repositories.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub git: Vec<HostCredential>,
    /// For OCI artifacts and charts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub oci: Vec<RegistryCredential>,
    /// For chart repositories.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub helm: Vec<HostCredential>,
}

/// A Secret for one host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HostCredential {
    /// The host, with its port unless that is the usual one. For Git over SSH, * or none means any.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// A pattern for the path; by default any.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The Secret.
    pub secret_ref: LocalRef,
}

/// A Secret for one registry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RegistryCredential {
    /// The registry's host and port.
    pub registry: String,
    /// A pattern for the repository; by default any.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// The Secret.
    pub secret_ref: LocalRef,
}
