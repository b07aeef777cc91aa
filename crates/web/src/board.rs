//! An answer that keeps changing.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::{Stream, stream};
use serde::Serialize;
use tokio::sync::watch;

use crate::view::Item;

/// Changes within this time reach the page as one.
const GATHERING: Duration = Duration::from_millis(100);

type Items = BTreeMap<Arc<str>, Arc<Item>>;

/// Items under keys. A reader gets them all and then what changes, so a slow one skips states and costs no memory.
#[derive(Default)]
pub struct Board(watch::Sender<Items>);

#[derive(Serialize)]
struct Delta<'a> {
    put: BTreeMap<&'a str, &'a Item>,
    drop: Vec<&'a str>,
}

impl Board {
    pub fn put(&self, key: &str, item: impl Into<Item>) {
        let item = item.into();
        self.0.send_if_modified(|items| {
            let is_news = items.get(key).is_none_or(|known| **known != item);
            if is_news {
                items.insert(key.into(), Arc::new(item));
            }
            is_news
        });
    }

    pub fn remove(&self, key: &str) {
        self.0.send_if_modified(|items| items.remove(key).is_some());
    }

    /// Ends when the last reader has gone.
    pub async fn abandoned(&self) {
        self.0.closed().await;
    }

    /// Lines of JSON, which end after the last change to a board that is dropped.
    pub(crate) fn lines(&self) -> impl Stream<Item = serde_json::Result<String>> + use<> {
        let mut changes = self.0.subscribe();
        changes.mark_changed();
        stream::unfold((changes, None::<Items>), async |(mut changes, sent)| {
            if sent.as_ref().is_some_and(|sent| !sent.is_empty()) {
                tokio::time::sleep(GATHERING).await;
            }
            changes.changed().await.ok()?;
            let now = changes.borrow_and_update().clone();
            let line = serde_json::to_string(&delta(&sent.unwrap_or_default(), &now)).map(|line| line + "\n");
            Some((line, (changes, Some(now))))
        })
    }
}

fn delta<'a>(before: &'a Items, now: &'a Items) -> Delta<'a> {
    let changed = now.iter().filter(|(key, item)| before.get(*key).is_none_or(|old| !Arc::ptr_eq(old, item)));
    Delta {
        put: changed.map(|(key, item)| (&**key, &**item)).collect(),
        drop: before.keys().filter(|key| !now.contains_key(*key)).map(|key| &**key).collect(),
    }
}
