//! Answering what a render asks about the cluster.

use bowline_manifest::{Choice, GroupKind, Object, ObjectId, Selection, split_api_version};
use serde_json::{Value, json};

use crate::{Cluster, Error, Query};

impl Cluster {
    /// An object, or a list as the server sends it.
    pub async fn answer(&self, query: &bowline_manifest::Query) -> Result<Option<Value>, Error> {
        let (group, version) = split_api_version(&query.api_version);
        let id = ObjectId::new(group, &query.kind, &query.namespace, &query.name);
        if !query.name.is_empty() {
            return match self.get_as(version, &id).await {
                // The server has no such path either, and so answers 404.
                Err(Error::BadName(_)) => Ok(None),
                live => Ok(live?.map(Object::into_json)),
            };
        }
        let items = self.list(&Query::new(id.group_kind()).version(version).namespace(id.namespace.as_str())).await?;
        let (kind, items) =
            (format!("{}List", query.kind), items.into_iter().map(Object::into_json).collect::<Vec<_>>());
        Ok(Some(json!({"apiVersion": query.api_version, "kind": kind, "metadata": {}, "items": items})))
    }

    pub async fn select(&self, selection: &Selection) -> Result<Vec<Object>, Error> {
        let Selection { api_version, kind, namespace, choice } = selection;
        let (kind, version) = match api_version.as_deref().map(split_api_version) {
            Some((group, version)) => (GroupKind::new(group, kind), Some(version)),
            None => (self.only_group_with(kind).await?, None),
        };
        match choice {
            Choice::Name(name) => {
                let id = ObjectId::new(kind.group, kind.kind, namespace, name);
                Ok(self.get_as(version, &id).await?.into_iter().collect())
            }
            Choice::Labels(labels) => {
                let selector = labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",");
                self.list(&Query::new(kind).version(version).namespace(namespace.as_str()).labels(selector.as_str()))
                    .await
            }
        }
    }

    async fn only_group_with(&self, kind: &str) -> Result<GroupKind, Error> {
        let resources = self.catalogue().await?.resources.into_iter();
        let mut kinds: Vec<_> = resources.map(|resource| resource.kind).filter(|own| own.kind == kind).collect();
        match (kinds.pop(), kinds.pop()) {
            (Some(only), None) => Ok(only),
            (Some(one), Some(other)) => {
                Err(Error::BadName(format!("{kind} may be {one} or {other}; give its apiVersion")))
            }
            (None, _) => Err(Error::BadName(format!("the cluster has no kind {kind}"))),
        }
    }
}
