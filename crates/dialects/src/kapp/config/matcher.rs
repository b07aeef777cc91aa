//! Which objects a rule is for.

use bowline_manifest::{Object, split_api_version};
use serde::Deserialize;
use serde_json::Value;

use super::path::{self, Path};
use crate::kapp::names::has;

/// What these start is followed by `.k8s.io`. Other groups of that domain are served by CRDs.
const BUILT_IN_STEMS: &str = "admissionregistration apiextensions apiregistration authentication authorization \
    certificates coordination discovery events flowcontrol.apiserver internal.apiserver metrics migration networking \
    node rbac.authorization scheduling storage";

/// Matches what any of its members does.
#[derive(Clone, Debug, Default, Deserialize)]
pub(in crate::kapp) struct Matchers(pub(super) Vec<Matcher>);

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all_fields = "camelCase", deny_unknown_fields)]
pub(super) enum Matcher {
    #[serde(rename = "allMatcher")]
    All {},
    #[serde(rename = "anyMatcher")]
    Any {
        #[serde(default)]
        matchers: Vec<Self>,
    },
    #[serde(rename = "andMatcher")]
    And {
        #[serde(default)]
        matchers: Vec<Self>,
    },
    #[serde(rename = "notMatcher")]
    Not { matcher: Box<Self> },
    #[serde(rename = "apiGroupKindMatcher")]
    GroupKind {
        #[serde(default)]
        api_group: String,
        kind: String,
    },
    #[serde(rename = "apiVersionKindMatcher")]
    VersionKind { api_version: String, kind: String },
    #[serde(rename = "kindNamespaceNameMatcher")]
    Named {
        kind: String,
        #[serde(default)]
        namespace: String,
        name: String,
    },
    #[serde(rename = "hasAnnotationMatcher")]
    Annotated {
        #[serde(default)]
        keys: Vec<String>,
    },
    #[serde(rename = "hasNamespaceMatcher")]
    Namespaced {
        #[serde(default)]
        names: Vec<String>,
    },
    #[serde(rename = "customResourceMatcher")]
    Custom {},
    #[serde(rename = "emptyFieldMatcher")]
    Empty { path: Path },
}

impl Matchers {
    pub(in crate::kapp) fn matches(&self, object: &Object) -> bool {
        self.0.iter().any(|matcher| matcher.matches(object))
    }
}

impl Matcher {
    fn matches(&self, object: &Object) -> bool {
        let group = || split_api_version(object.api_version()).0;
        match self {
            Self::All {} => true,
            Self::Any { matchers } => matchers.iter().any(|it| it.matches(object)),
            Self::And { matchers } => matchers.iter().all(|it| it.matches(object)),
            Self::Not { matcher } => !matcher.matches(object),
            Self::GroupKind { api_group, kind } => object.kind() == kind && group() == api_group,
            Self::VersionKind { api_version, kind } => object.kind() == kind && object.api_version() == api_version,
            Self::Named { kind, namespace, name } => {
                object.kind() == kind && object.namespace() == namespace && object.name() == name
            }
            Self::Annotated { keys } => keys.iter().all(|key| has(object, key)),
            Self::Namespaced { names } => {
                !object.namespace().is_empty() && (names.is_empty() || names.iter().any(|it| it == object.namespace()))
            }
            Self::Custom {} => !is_built_in(group()),
            Self::Empty { path } => {
                path.places(object.json()).iter().filter_map(|place| path::get(object.json(), place)).all(is_empty)
            }
        }
    }
}

fn is_built_in(group: &str) -> bool {
    match group.strip_suffix(".k8s.io") {
        Some(stem) => BUILT_IN_STEMS.split_whitespace().any(|it| it == stem),
        None => !group.contains('.'),
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(|it| it.is_empty())
}
