//! Flux's `GitRepository`.

use std::ops::Not;
use std::time;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::decode::{non_empty, set_fields};
use crate::{AccessFrom, Artifact, Duration, LocalRef, ServedKind, SourceStatus, Spec};

pub const GIT_REPOSITORY: ServedKind =
    ServedKind::source("GitRepository", "gitrepositories", &["gitrepo"], &["v1", "v1beta2", "v1beta1"]);

/// A Git repository to follow.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.serviceAccountName) || (has(self.provider) && self.provider in ['aws', 'azure'])",
    "message": "serviceAccountName needs the provider aws or azure",
}]))]
pub struct GitRepositorySpec {
    /// The repository's address.
    #[schemars(pattern(r"^(http|https|ssh)://.*$"))]
    pub url: String,
    /// What to check out; by default the branch master.
    #[serde(rename = "ref")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<GitRef>,
    /// The time between two checks for a new commit.
    pub interval: Duration,
    /// The time allowed for one fetch.
    #[schemars(extend("default" = "60s", "pattern" = r"^([0-9]+(\.[0-9]+)?(ms|s|m))+$"))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Stops all fetching until it is unset.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub suspend: bool,
    /// A Secret with credentials: a password, token, SSH key, client certificate or GitHub App, and any authority.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// Patterns, as in .gitignore, of files to leave out. They follow those of .sourceignore files.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub ignore: Option<String>,
    /// Who issues the credentials; by default generic, which uses the Secret as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<GitProvider>,
    /// The ServiceAccount whose cloud identity is used.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub service_account_name: Option<String>,
    /// A Secret with the address and credentials of a proxy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proxy_secret_ref: Option<LocalRef>,
    /// Other GitRepositories whose files are copied in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub include: Vec<GitInclude>,
    /// Whether to fetch submodules too.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub recurse_submodules: bool,
    /// The only folders to check out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sparse_checkout: Vec<String>,
    /// Which signatures must be valid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verify: Option<GitVerification>,
    /// From v1beta1 and v1beta2. Has no effect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git_implementation: Option<GitImplementation>,
    /// From v1beta1 and v1beta2. Has no effect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub access_from: Option<AccessFrom>,
}

impl GitRepositorySpec {
    pub fn timeout(&self) -> time::Duration {
        self.timeout.unwrap_or(Duration::from_secs(60)).to_std()
    }

    pub fn target(&self) -> GitTarget<'_> {
        self.reference.as_ref().and_then(GitRef::target).unwrap_or(GitTarget::Branch("master"))
    }
}

impl Spec for GitRepositorySpec {
    const KIND: &'static ServedKind = &GIT_REPOSITORY;
    type Status = GitRepositoryStatus;

    fn unsupported(&self) -> Vec<String> {
        set_fields(&[
            ("spec.provider: aws", self.provider == Some(GitProvider::Aws)),
            ("spec.provider: azure", self.provider == Some(GitProvider::Azure)),
            ("spec.serviceAccountName", self.service_account_name.is_some()),
        ])
    }
}

/// What to check out. The first that is set counts: commit, name, tag, semver, branch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitRef {
    /// A commit's full hash. It is looked for on the branch, if one is given.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// A full reference, such as refs/pull/7/head.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// A tag.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    /// A range of versions; the highest tag within it is taken.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub semver: Option<String>,
    /// A branch.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

/// The field of a [`GitRef`] that takes precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitTarget<'a> {
    Commit { commit: &'a str, branch: Option<&'a str> },
    Name(&'a str),
    Tag(&'a str),
    Semver(&'a str),
    Branch(&'a str),
}

impl GitRef {
    fn target(&self) -> Option<GitTarget<'_>> {
        let branch = self.branch.as_deref();
        (self.commit.as_deref().map(|commit| GitTarget::Commit { commit, branch }))
            .or(self.name.as_deref().map(GitTarget::Name))
            .or(self.tag.as_deref().map(GitTarget::Tag))
            .or(self.semver.as_deref().map(GitTarget::Semver))
            .or(branch.map(GitTarget::Branch))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum GitProvider {
    Generic,
    Aws,
    Azure,
    Github,
}

/// Files to copy from another GitRepository.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitInclude {
    /// The GitRepository to copy from.
    pub repository: LocalRef,
    /// The folder to copy; by default its root.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub from_path: Option<String>,
    /// The folder to copy to; by default the other GitRepository's name.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub to_path: Option<String>,
}

/// A check of signatures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitVerification {
    /// Whether the commit, the tag or both must be signed.
    #[schemars(extend("default" = "HEAD"))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<GitVerificationMode>,
    /// A Secret with the trusted public keys.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum GitVerificationMode {
    #[serde(rename = "head")]
    LowercaseHead,
    #[serde(rename = "HEAD")]
    Head,
    Tag,
    #[serde(rename = "TagAndHEAD")]
    TagAndHead,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum GitImplementation {
    GoGit,
    Libgit2,
}

/// The outcome of the latest fetch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitRepositoryStatus {
    #[serde(flatten)]
    pub common: SourceStatus,
    /// The artifacts that were copied in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub included_artifacts: Vec<Artifact>,
    /// The value of ignore that the artifact was made with.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub observed_ignore: Option<String>,
    /// The value of include that the artifact was made with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub observed_include: Vec<GitInclude>,
    /// The value of recurseSubmodules that the artifact was made with.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub observed_recurse_submodules: bool,
    /// The value of sparseCheckout that the artifact was made with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub observed_sparse_checkout: Vec<String>,
    /// The signatures that were checked for the artifact.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub source_verification_mode: Option<String>,
    /// From v1beta1 and v1beta2: the address of the latest artifact. Never written.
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

    fn spec(mut fields: Value) -> GitRepositorySpec {
        fields["interval"] = "1m".into();
        fields.as_object_mut().unwrap().entry("url").or_insert("https://git.example/a".into());
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn the_most_specific_reference_wins() {
        let mut reference = json!({"commit": "c", "name": "n", "tag": "t", "semver": "s", "branch": "b"});
        for (field, expected) in [
            ("commit", GitTarget::Commit { commit: "c", branch: Some("b") }),
            ("name", GitTarget::Name("n")),
            ("tag", GitTarget::Tag("t")),
            ("semver", GitTarget::Semver("s")),
            ("branch", GitTarget::Branch("b")),
        ] {
            assert_eq!(spec(json!({"ref": reference})).target(), expected);
            reference[field] = "".into();
        }
        assert_eq!(spec(json!({"ref": reference})).target(), GitTarget::Branch("master"));
        assert_eq!(spec(json!({})).target(), GitTarget::Branch("master"));
    }

    #[test]
    fn fields_without_effect_are_accepted() {
        let old = spec(json!({
            "gitImplementation": "libgit2",
            "accessFrom": {"namespaceSelectors": [{}]},
            "provider": "generic",
            "recurseSubmodules": false,
            "include": [],
        }));
        assert!(old.unsupported().is_empty());
    }

    #[test]
    fn unimplemented_fields_are_named() {
        for (field, value, name) in [
            ("provider", json!("aws"), "spec.provider: aws"),
            ("provider", json!("azure"), "spec.provider: azure"),
            ("serviceAccountName", json!("a"), "spec.serviceAccountName"),
        ] {
            assert_eq!(spec(json!({field: value})).unsupported(), [name]);
        }
    }
}
