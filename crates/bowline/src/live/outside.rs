//! A cluster that answers a local render's questions, as the user.

use std::sync::Mutex;
use std::time::Duration;

use bowline_cluster::{Catalogue, Cluster, Error, Scope};
use bowline_forecast::Outside;
use bowline_manifest::{Answer, GroupKind, Object, ObjectId, Query, Selection};
use bowline_plan::Redactor;
use serde_json::Value;
use tokio::runtime::Handle;

use crate::session::Session;

/// It blocks, so it must be asked from another thread than the session's.
pub(crate) struct ClusterReader {
    pub(crate) catalogue: Catalogue,
    cluster: Cluster,
    runtime: Handle,
    patience: Duration,
    secrets: Mutex<Redactor>,
}

impl ClusterReader {
    pub(crate) async fn new(session: &Session) -> anyhow::Result<Self> {
        let (catalogue, cluster) = (session.catalogue().await?, session.cluster.read_only());
        let (runtime, patience) = (Handle::current(), session.patience());
        Ok(Self { catalogue, cluster, runtime, patience, secrets: Mutex::default() })
    }

    /// The values of the Secrets that templates have looked up.
    pub(crate) fn secrets(&self) -> Redactor {
        self.secrets.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).clone()
    }

    fn ask<T>(&self, question: impl Future<Output = Result<Option<T>, Error>>) -> Answer<T> {
        match self.runtime.block_on(async { tokio::time::timeout(self.patience, question).await }) {
            Ok(Ok(found)) => found.into(),
            Ok(Err(Error::UnknownKind { .. })) => Answer::Absent,
            Ok(Err(error)) => Answer::Failed(error.to_string()),
            Err(_) => Answer::Failed(format!("timed out waiting for the API server at {}", self.cluster.server())),
        }
    }
}

impl Outside for ClusterReader {
    fn lookup(&self, id: &ObjectId) -> Answer<Object> {
        self.ask(self.cluster.get(id))
    }

    fn query(&self, query: &Query) -> Answer<Value> {
        let answer = self.ask(self.cluster.answer(query));
        if let (Answer::Found(found), "Secret") = (&answer, query.kind.as_str()) {
            let mut secrets = self.secrets.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            let items = found["items"].as_array().into_iter().flatten().chain([found]);
            let values = items.filter_map(|item| item["data"].as_object()).flat_map(|data| data.values());
            values.filter_map(Value::as_str).for_each(|value| secrets.add(value));
        }
        answer
    }

    fn select(&self, selection: &Selection) -> Answer<Vec<Object>> {
        self.ask(async { self.cluster.select(selection).await.map(Some) })
    }

    fn is_namespaced(&self, kind: &GroupKind) -> Option<bool> {
        self.catalogue.resources.iter().find(|it| it.kind == *kind).map(|it| it.scope == Scope::Namespaced)
    }
}
