//! The stored ledgers, read without any of the controller's code.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::kinds::SECRET;
use crate::{Fields, World};

pub(super) struct Ledger {
    pub(super) unit: String,
    /// By the object's name.
    pub(super) entries: BTreeMap<String, Entry>,
    secret: Value,
    stored: Value,
}

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) state: State,
    pub(super) uid: String,
}

#[derive(Debug, PartialEq)]
pub(super) enum State {
    Owned,
    Held(String),
    Orphan(String),
    /// Intended or being deleted.
    InTransit,
}

impl Ledger {
    pub(super) fn read_all(world: &World) -> Result<Vec<Self>> {
        let path =
            format!("{}?labelSelector=bowline.dev/ledger=head", world.cluster.path(SECRET, &world.namespace, ""));
        world.cluster.request("GET", &path, None)?.items("/items").iter().map(Self::decode).collect()
    }

    fn decode(secret: &Value) -> Result<Self> {
        let packed = BASE64_STANDARD.decode(secret.text("/data/ledger"))?;
        let stored: Value = serde_json::from_reader(GzDecoder::new(packed.as_slice()))?;
        let entries = stored["ledger"]["entries"].as_object().into_iter().flatten();
        let entries = entries.map(|(key, entry)| (name_in(key).to_owned(), Entry::of(&entry["state"]))).collect();
        Ok(Self { unit: stored.text("/ledger/unit/name").to_owned(), entries, secret: secret.clone(), stored })
    }

    pub(super) fn secret_name(&self) -> &str {
        self.secret.name()
    }

    pub(super) fn has_holds(&self) -> bool {
        self.entries.values().any(|entry| matches!(entry.state, State::Held(_)))
    }

    /// Asks for the deletion of held or orphaned objects. Does nothing if the ledger has changed since it was read.
    pub(super) fn approve(&self, world: &World, names: &BTreeSet<&str>) -> Result<()> {
        let mut stored = self.stored.clone();
        for (key, entry) in stored["ledger"]["entries"].as_object_mut().into_iter().flatten() {
            if names.contains(name_in(key)) {
                entry["approved"] = true.into();
            }
        }
        if stored == self.stored {
            return Ok(());
        }
        let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        serde_json::to_writer(&mut packer, &stored)?;
        let patch = json!({
            "metadata": {"resourceVersion": self.secret["metadata"]["resourceVersion"]},
            "data": {"ledger": BASE64_STANDARD.encode(packer.finish()?)},
        });
        let path = world.cluster.path(SECRET, &world.namespace, self.secret_name());
        match world.cluster.request("PATCH", &path, Some(&patch)) {
            Err(error) if !matches!(error.status, Some(404 | 409)) => Err(error.into()),
            _ => Ok(()),
        }
    }
}

impl Entry {
    fn of(stored: &Value) -> Self {
        let state = match stored.text("/is") {
            "owned" => State::Owned,
            "held" => State::Held(stored.text("/hold/for").to_owned()),
            "orphan" => State::Orphan(stored.text("/reason").to_owned()),
            _ => State::InTransit,
        };
        Self { state, uid: stored.text("/uid").to_owned() }
    }
}

/// The last part of `GROUP/KIND/NAMESPACE/NAME`.
fn name_in(key: &str) -> &str {
    key.rsplit('/').next().unwrap_or(key)
}
