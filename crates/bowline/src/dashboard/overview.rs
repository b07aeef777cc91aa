//! What every page follows: the units, the sources and the ledgers.

use std::collections::BTreeMap;
use std::time::Duration;

use bowline_cluster::{LedgerStore, Query};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::marks::Qualified;
use bowline_web::Board;
use bowline_web::view::{About, Coverage};
use futures::future::{join_all, join3};

use super::follow::{Follower, News};
use super::{records, resources};
use crate::globals::Globals;
use crate::kinds::{KINDS, Kind};
use crate::resource::Resource;
use crate::session::Session;

const RETRY_PAUSE: Duration = Duration::from_secs(10);

pub(super) async fn keep(session: &Session, globals: &Globals, board: &Board) {
    let only = globals.namespace.as_deref();
    let kinds = KINDS.iter().flat_map(|kind| kind.groups()).map(|kind| keep_kind(session, kind, only, board));
    join3(introduce(session, globals, board), join_all(kinds), keep_ledgers(session, only, board)).await;
}

async fn introduce(session: &Session, globals: &Globals, board: &Board) {
    let about = |user| About {
        context: globals.connection().context_in_use().name,
        server: session.cluster.server().to_owned(),
        namespace: globals.namespace.clone(),
        user,
    };
    board.put("about", about(None));
    if let Ok(user) = session.request("ask who you are", session.cluster.user()).await {
        board.put("about", about(Some(user.name)));
    }
}

fn key(id: &ObjectId) -> String {
    Qualified(id).to_string()
}

async fn keep_kind(session: &Session, kind: &'static Kind, only: Option<&str>, board: &Board) {
    let query = Query::new(kind.api.group_kind()).namespace(only);
    let mut follower = Follower::new(&session.cluster, query, only.is_none().then_some(&session.namespace));
    while let Some(news) = follower.next().await {
        match news {
            News::Changed(object) => board.put(&key(&object.id()), resources::describe(&Resource { kind, object })),
            News::Gone(id) => board.remove(&key(&id)),
            News::Sight(sight) => board.put(&kind.api.crd_name(), Coverage { what: kind.api.kind.into(), sight }),
        }
    }
}

/// As the commands do, it looks in all namespaces whichever is shown, since ledgers are in the controller's.
async fn keep_ledgers(session: &Session, only: Option<&str>, board: &Board) {
    let heads = LedgerStore::new(session.cluster.clone(), "").heads_and_reports();
    let mut follower = Follower::new(&session.cluster, heads, Some(&session.namespace));
    let mut unread = BTreeMap::<ObjectId, Object>::new();
    loop {
        let news = tokio::select! {
            news = follower.next() => news,
            () = tokio::time::sleep(RETRY_PAUSE), if !unread.is_empty() => {
                for head in std::mem::take(&mut unread).into_values() {
                    unread.extend(open(session, head, only, board).await);
                }
                continue;
            }
        };
        match news {
            Some(News::Changed(head)) => {
                unread.remove(&head.id());
                unread.extend(open(session, head, only, board).await);
            }
            Some(News::Gone(id)) => {
                unread.remove(&id);
                board.remove(&key(&id));
            }
            Some(News::Sight(sight)) => board.put("ledgers", Coverage { what: "ledgers".into(), sight }),
            None => return,
        }
    }
}

/// Gives the head back if the chunks of a large ledger could not be read.
async fn open(session: &Session, head: Object, only: Option<&str>, board: &Board) -> Option<(ObjectId, Object)> {
    let unit = LedgerStore::unit_of(&head).filter(|unit| only.is_none_or(|only| only == unit.namespace))?;
    let (id, store) = (head.id(), LedgerStore::new(session.cluster.clone(), head.namespace()));
    match session.request(format_args!("read the ledger of {unit}"), store.open(head.clone())).await {
        Ok(stored) => board.put(&key(&id), records::describe(stored?)),
        Err(error) => {
            board.put(&key(&id), records::unreadable(unit, &id.namespace, &error));
            return Some((id, head));
        }
    }
    None
}
