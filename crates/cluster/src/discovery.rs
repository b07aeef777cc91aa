//! Which kinds the server has, and where. Groups are read one by one, so a broken one affects only its own kinds.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bowline_manifest::{GroupKind, ObjectId};
use futures::future::join_all;
use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::transport::Call;
use crate::{Cluster, Error, Query};

/// Spares each object of a removed kind a listing of all CRDs. A CRD made meanwhile has none of the old objects.
const REMOVAL_TRUSTED: Duration = Duration::from_secs(2);
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

pub(crate) fn escape(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Cluster,
    Namespaced,
}

/// One kind at one served version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub kind: GroupKind,
    pub version: String,
    pub scope: Scope,
    pub(crate) plural: String,
    short_names: Vec<String>,
    verbs: Vec<String>,
}

impl Resource {
    pub fn api_version(&self) -> String {
        match self.kind.group.as_str() {
            "" => self.version.clone(),
            group => format!("{group}/{}", self.version),
        }
    }

    /// False for computed views such as metrics, which hold nothing that could be lost.
    pub fn is_stored(&self) -> bool {
        ["list", "delete"].iter().all(|verb| self.verbs.iter().any(|it| it == verb))
    }

    /// Whether `word` names this kind as on kubectl's command line: `Deployment`, `deployments.apps` or `deploy`.
    pub fn answers_to(&self, word: &str) -> bool {
        let (name, group) = word.split_once('.').map_or((word, None), |(name, group)| (name, Some(group)));
        let mut names = [&self.kind.kind, &self.plural].into_iter().chain(&self.short_names);
        names.any(|it| it.eq_ignore_ascii_case(name)) && group.is_none_or(|group| group == self.kind.group)
    }

    pub(crate) fn collection_path(&self, namespace: Option<&str>) -> String {
        let base = format!("{}/{}", group_path(&self.kind.group), escape(&self.version));
        match namespace.filter(|_| self.scope == Scope::Namespaced) {
            Some(namespace) => format!("{base}/namespaces/{}/{}", escape(namespace), self.plural),
            None => format!("{base}/{}", self.plural),
        }
    }

    pub(crate) fn object_path(&self, id: &ObjectId) -> Result<String, Error> {
        let is_segment = |text: &str| !matches!(text, "" | "." | "..") && !text.contains(['/', '%']);
        if !is_segment(&id.name) {
            return Err(Error::BadName(format!("{:?} is not a valid name", id.name)));
        }
        if self.scope == Scope::Namespaced && id.namespace.is_empty() {
            return Err(Error::BadName(format!("a {} needs a namespace, and none is given", id.kind)));
        }
        if self.scope == Scope::Namespaced && !is_segment(&id.namespace) {
            return Err(Error::BadName(format!("{:?} is not a valid namespace", id.namespace)));
        }
        Ok(format!("{}/{}", self.collection_path(Some(&id.namespace)), escape(&id.name)))
    }
}

/// Every kind at its preferred version, and the groups that could not be read.
#[derive(Debug, Default)]
pub struct Catalogue {
    pub resources: Vec<Resource>,
    pub failures: Vec<(String, Error)>,
    /// Each served `group/version` and `group/version/Kind`, preferred or not.
    pub api_versions: std::collections::BTreeSet<String>,
}

/// One group's resources, the preferred version first.
struct Group {
    asked_at: Instant,
    resources: Vec<Resource>,
    /// A version that did not answer: kinds of the group may exist that are not listed.
    failure: Option<Error>,
}

impl Group {
    fn find(&self, kind: &GroupKind, version: Option<&str>) -> Option<&Resource> {
        self.resources.iter().find(|it| it.kind == *kind && version.is_none_or(|version| version == it.version))
    }
}

type Slot = Arc<tokio::sync::Mutex<Option<Group>>>;

#[derive(Default)]
pub(crate) struct Discovery {
    groups: Mutex<HashMap<String, Slot>>,
    /// When each kind was last found to have no CRD.
    removed: Mutex<HashMap<GroupKind, Instant>>,
}

impl Discovery {
    fn slot(&self, group: &str) -> Slot {
        self.groups.lock().entry(group.to_owned()).or_default().clone()
    }

    pub(crate) fn forget(&self, group: &str) {
        self.groups.lock().remove(group);
    }
}

impl Cluster {
    /// Finds a kind at `version`, or else at the preferred one. Only a fresh, complete answer makes it unknown.
    pub async fn resource(&self, kind: &GroupKind, version: Option<&str>) -> Result<Resource, Error> {
        let needed_at = Instant::now();
        let slot = self.discovery.slot(&kind.group);
        let mut slot = slot.lock().await;
        let cached = slot.take_if(|group| group.asked_at >= needed_at || group.find(kind, version).is_some());
        let group = match cached {
            Some(group) => slot.insert(group),
            None => slot.insert(self.read_group(&kind.group).await?),
        };
        if let Some(resource) = group.find(kind, version) {
            return Ok(resource.clone());
        }
        Err(group.failure.clone().unwrap_or_else(|| Error::UnknownKind {
            kind: kind.clone(),
            version: version.map(str::to_owned),
            served: group.resources.iter().filter(|it| it.kind == *kind).map(|it| it.version.clone()).collect(),
        }))
    }

    /// Reads all of discovery afresh.
    pub async fn catalogue(&self) -> Result<Catalogue, Error> {
        let listed = self.discover("/apis").await?;
        let mut groups = vec![("", vec!["v1".to_owned()])];
        groups.extend(items(&listed["groups"]).filter_map(|it| Some((it["name"].as_str()?, versions(it)))));
        let read = join_all(groups.iter().map(|(name, versions)| self.read_versions(name, versions))).await;

        let mut catalogue = Catalogue::default();
        for ((name, versions), group) in groups.iter().zip(read) {
            let preferred = group.resources.iter().filter(|it| group.find(&it.kind, None) == Some(it));
            catalogue.resources.extend(preferred.cloned());
            let served = |it: &Resource| [it.api_version(), format!("{}/{}", it.api_version(), it.kind.kind)];
            catalogue.api_versions.extend(group.resources.iter().flat_map(served));
            // An aggregated API that is down for a moment must not make charts drop what they have for it.
            catalogue
                .api_versions
                .extend(versions.iter().filter(|_| !name.is_empty()).map(|it| format!("{name}/{it}")));
            catalogue.failures.extend(group.failure.clone().map(|error| ((*name).to_owned(), error)));
            *self.discovery.slot(name).lock().await = Some(group);
        }
        Ok(catalogue)
    }

    /// Whether no object of a kind that discovery lacks can exist. Its CRD may be there and not served, or not yet.
    pub async fn is_kind_removed(&self, kind: &GroupKind) -> Result<bool, Error> {
        let asked_at = Instant::now();
        self.discovery.removed.lock().retain(|_, found_at| found_at.elapsed() < REMOVAL_TRUSTED);
        if self.discovery.removed.lock().contains_key(kind) {
            return Ok(true);
        }
        let definitions = GroupKind::new("apiextensions.k8s.io", "CustomResourceDefinition");
        let cluster = self.without_account();
        let listing = match cluster.list(&Query::new(definitions).metadata_only()).await {
            // Discovery is all that such a client can ever go by.
            Err(error) if error.is_denied() => Vec::new(),
            listing => listing?,
        };
        for listed in listing {
            if listed.name().split_once('.').is_some_and(|(_, group)| group == kind.group)
                && let Some(definition) = cluster.get(&listed.id()).await?
                && definition.json()["spec"]["names"]["kind"] == kind.kind
            {
                return Ok(false);
            }
        }
        self.discovery.removed.lock().insert(kind.clone(), asked_at);
        Ok(true)
    }

    async fn discover(&self, path: impl Into<String>) -> Result<Value, Error> {
        self.without_account().transport.json(&Call::get(path)).await
    }

    async fn read_group(&self, name: &str) -> Result<Group, Error> {
        let asked_at = Instant::now();
        let versions = match name {
            "" => vec!["v1".to_owned()],
            _ => match self.discover(group_path(name)).await {
                Ok(group) => versions(&group),
                Err(error) if error.has_code(404) => Vec::new(),
                Err(error) => return Err(error),
            },
        };
        Ok(Group { asked_at, ..self.read_versions(name, &versions).await })
    }

    async fn read_versions(&self, name: &str, versions: &[String]) -> Group {
        let mut group = Group { asked_at: Instant::now(), resources: Vec::new(), failure: None };
        for version in versions {
            match self.discover(format!("{}/{}", group_path(name), escape(version))).await {
                Ok(list) => group.resources.extend(items(&list["resources"]).filter_map(|it| parse(name, version, it))),
                Err(error) if error.has_code(404) => {}
                Err(error) => group.failure = Some(error),
            }
        }
        group
    }
}

fn group_path(group: &str) -> String {
    if group.is_empty() { "/api".to_owned() } else { format!("/apis/{}", escape(group)) }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn versions(group: &Value) -> Vec<String> {
    let mut versions: Vec<_> = items(&group["versions"]).filter_map(|it| it["version"].as_str()).collect();
    versions.sort_by_key(|version| group["preferredVersion"]["version"] != *version);
    versions.into_iter().map(str::to_owned).collect()
}

fn parse(group: &str, version: &str, entry: &Value) -> Option<Resource> {
    let words = |field: &str| items(&entry[field]).filter_map(Value::as_str).map(str::to_owned).collect();
    Some(Resource {
        plural: entry["name"].as_str().filter(|name| !name.contains('/'))?.to_owned(),
        kind: GroupKind::new(group, entry["kind"].as_str()?),
        version: version.to_owned(),
        scope: if entry["namespaced"] == true { Scope::Namespaced } else { Scope::Cluster },
        short_names: words("shortNames"),
        verbs: words("verbs"),
    })
}
