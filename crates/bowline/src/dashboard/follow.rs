//! A watch, as the changes that a page needs to hear of.

use std::collections::BTreeSet;

use bowline_cluster::{Cluster, Error, Query, WatchEvent};
use bowline_manifest::{Object, ObjectId};
use bowline_web::view::Sight;
use tokio::sync::mpsc::Receiver;

pub(super) enum News {
    Changed(Object),
    Gone(ObjectId),
    Sight(Sight),
}

pub(super) struct Follower {
    cluster: Cluster,
    query: Query,
    events: Receiver<WatchEvent>,
    /// The namespace to make do with if the query is forbidden.
    fallback: Option<String>,
    /// What is said when the watch is in order.
    sight: Sight,
    known: BTreeSet<ObjectId>,
    /// During a listing, those that it has yet to repeat.
    unconfirmed: BTreeSet<ObjectId>,
    pending: Vec<News>,
}

impl Follower {
    pub(super) fn new(cluster: &Cluster, query: Query, fallback: Option<&str>) -> Self {
        Self {
            events: cluster.watch(query.clone()),
            cluster: cluster.clone(),
            query,
            fallback: fallback.map(str::to_owned),
            sight: Sight::Live,
            known: BTreeSet::new(),
            unconfirmed: BTreeSet::new(),
            pending: vec![News::Sight(Sight::Loading)],
        }
    }

    pub(super) async fn next(&mut self) -> Option<News> {
        loop {
            if let Some(news) = self.pending.pop() {
                return Some(news);
            }
            let event = self.events.recv().await?;
            self.take_in(event);
        }
    }

    fn take_in(&mut self, event: WatchEvent) {
        match event {
            WatchEvent::Listing => self.unconfirmed = self.known.clone(),
            WatchEvent::Changed(object) => {
                self.unconfirmed.remove(&object.id());
                self.known.insert(object.id());
                self.pending.push(News::Changed(object));
            }
            WatchEvent::Deleted(object) => self.forget(object.id()),
            WatchEvent::Listed => {
                self.pending.push(News::Sight(self.sight.clone()));
                std::mem::take(&mut self.unconfirmed).into_iter().for_each(|id| self.forget(id));
            }
            WatchEvent::Resumed => self.pending.push(News::Sight(self.sight.clone())),
            WatchEvent::Failed(Error::UnknownKind { .. }) => {
                self.pending.push(News::Sight(Sight::Absent));
                self.known.clone().into_iter().for_each(|id| self.forget(id));
            }
            WatchEvent::Failed(error) if error.has_code(403) => match self.fallback.take() {
                Some(namespace) => {
                    self.events = self.cluster.watch(self.query.clone().namespace(namespace.as_str()));
                    self.sight = Sight::Narrowed(namespace);
                }
                None => self.pending.push(News::Sight(Sight::Forbidden(error.to_string()))),
            },
            WatchEvent::Failed(error) => self.pending.push(News::Sight(Sight::Down(error.to_string()))),
        }
    }

    fn forget(&mut self, id: ObjectId) {
        self.known.remove(&id);
        self.pending.push(News::Gone(id));
    }
}
