//! The record of an adoption: what `bowline adopt` has changed, and how it was before.
//!
//! It is a Secret, like the ledgers: the controller may read those, and the variables in it may hold credentials.

use std::collections::BTreeMap;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_cluster::{Cluster, Error, Query};
use bowline_manifest::{GroupKind, ObjectId};
use bowline_plan::{Override, Overrides};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::source::secret_data;

const NAME: &str = "bowline-adoption";
const LABEL: &str = "bowline.dev/adoption";
const KEY: &str = "adoption.json";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Adoption {
    pub changes: Vec<Alteration>,
    /// What the old controllers' flags have become. `bowline install` keeps them.
    pub flags: Vec<String>,
    /// Their variables that Bowline reads too.
    pub variables: BTreeMap<String, String>,
    /// What the cluster lacked, and was added besides the installation itself.
    pub additions: Vec<ObjectId>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Alteration {
    pub object: ObjectId,
    pub becomes: Override,
    /// The replicas, the selector or the whole object.
    pub before: Value,
}

impl Adoption {
    pub fn id(namespace: &str) -> ObjectId {
        ObjectId::new("", "Secret", namespace, NAME)
    }

    /// Selects the records of all namespaces.
    pub fn query() -> Query {
        Query::new(GroupKind::new("", "Secret")).labels(LABEL).metadata_only()
    }

    pub async fn read(cluster: &Cluster, namespace: &str) -> Result<Option<Self>, Error> {
        let Some(secret) = cluster.get(&Self::id(namespace)).await? else { return Ok(None) };
        // The parser's own message may quote a variable.
        let record = secret_data(&secret).get(KEY).and_then(|text| serde_json::from_slice(text).ok());
        record.map(Some).ok_or_else(|| {
            Error::Malformed(format!("{} is damaged, or from a newer release; restore it from a backup", secret.id()))
        })
    }

    pub(crate) async fn overrides_in(cluster: &Cluster, namespace: &str) -> Result<Overrides, Error> {
        Ok(Self::read(cluster, namespace).await?.map(|it| it.overrides()).unwrap_or_default())
    }

    pub fn overrides(&self) -> Overrides {
        self.changes.iter().map(|change| (change.object.clone(), change.becomes.clone())).collect()
    }

    pub fn to_secret(&self, namespace: &str) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "type": LABEL,
            "metadata": {"name": NAME, "namespace": namespace, "labels": {LABEL: "true"}},
            "data": {KEY: STANDARD.encode(json!(self).to_string())},
        })
    }
}
