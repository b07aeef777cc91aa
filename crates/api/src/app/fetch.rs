//! Where an App's files come from.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::LocalRef;
use crate::decode::non_empty;

/// One source of files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Fetch {
    /// The folder to put them in; by default the position in the list, or the root for a lone entry.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Files given here, or in Secrets and ConfigMaps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inline: Option<Inline>,
    /// A Git repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git: Option<GitFetch>,
    /// An archive or a single file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http: Option<HttpFetch>,
    /// The files of a container image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<ImageFetch>,
    /// An imgpkg bundle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imgpkg_bundle: Option<BundleFetch>,
    /// A chart from a Helm repository or a registry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_chart: Option<ChartFetch>,
}

/// Files that need no server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Inline {
    /// Contents by path.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub paths: BTreeMap<String, String>,
    /// Objects whose keys become files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths_from: Vec<InlineSource>,
}

/// An object in the App's namespace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct InlineSource {
    /// A Secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<InlineRef>,
    /// A ConfigMap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map_ref: Option<InlineRef>,
}

/// An object whose keys become files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct InlineRef {
    /// The object's name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The folder to put the files in.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub directory_path: String,
}

/// One commit of a Git repository, with its submodules.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct GitFetch {
    /// The repository's HTTP or SSH address.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub url: String,
    /// A branch, such as origin/main, a tag or a commit.
    #[serde(rename = "ref", deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// Chooses a tag, unless ref is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ref_selection: Option<VersionSelection>,
    /// A Secret with username and password, or with ssh-privatekey and ssh-knownhosts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// The folder to keep, in place of all that was fetched.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub sub_path: Option<String>,
    /// Has no effect: only the commit is fetched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<i64>,
    /// Has no effect: Git LFS files always stay pointers.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lfs_skip_smudge: bool,
    /// Has no effect: credentials are always sent with the first request.
    #[serde(rename = "forceHTTPBasicAuth", skip_serializing_if = "std::ops::Not::not")]
    pub force_http_basic_auth: bool,
}

/// A zip, tar or tar.gz archive, or any other file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct HttpFetch {
    /// Its address.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub url: String,
    /// The checksum that it must have.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// A Secret with username and password.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// The folder to keep, in place of all that was fetched.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub sub_path: Option<String>,
}

/// A container image.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ImageFetch {
    /// Its name, with a tag or digest unless tagSelection is set.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub url: String,
    /// Chooses a tag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag_selection: Option<VersionSelection>,
    /// A pull Secret, or one with username and password, or token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// The folder to keep, in place of all that was fetched.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub sub_path: Option<String>,
}

/// An imgpkg bundle.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct BundleFetch {
    /// Its name, with a tag or digest unless tagSelection is set.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub image: String,
    /// Chooses a tag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag_selection: Option<VersionSelection>,
    /// A pull Secret, or one with username and password, or token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
}

/// A Helm chart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ChartFetch {
    /// The chart's name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// A version or a range; by default the highest.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Where it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<ChartRepository>,
}

/// A Helm repository.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ChartRepository {
    /// Its address, which begins with oci:// for a registry.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub url: String,
    /// A Secret with username and password.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
}

/// A way to choose among tags.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct VersionSelection {
    /// The highest semantic version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub semver: Option<SemverSelection>,
}

/// The versions to choose from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct SemverSelection {
    /// Such as `>=1.2.0 <2.0.0` or `1.x`.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub constraints: Option<String>,
    /// Admits prereleases.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prereleases: Option<Prereleases>,
}

/// The prereleases to admit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Prereleases {
    /// Words such as rc, of which a prerelease must have one. Empty admits all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub identifiers: Vec<String>,
}
