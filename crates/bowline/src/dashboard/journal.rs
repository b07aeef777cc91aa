//! A resource's events, and the controller's log about it.

use std::collections::{BTreeSet, VecDeque};

use anyhow::{Context, bail};
use bowline_cluster::{LogRequest, Query};
use bowline_manifest::{GroupKind, Object, ObjectId};
use bowline_web::Board;
use bowline_web::view::{Coverage, Entry, Sight, Tone};
use futures::future::join_all;

use super::follow::{Follower, News};
use crate::commands::get::shorten_hashes;
use crate::commands::{events, logs};
use crate::controllers::{Controllers, Instance};
use crate::log::{Level, Line};
use crate::session::Session;

/// Of each controller's log, which is about all of its resources.
const LINES_READ: u64 = 20_000;
const LINES_KEPT: usize = 500;

pub(super) async fn events(session: &Session, resource: ObjectId, board: &Board) -> anyhow::Result<()> {
    // A source that may not be read must not hide the resource's own events.
    let subjects = &events::with_sources(session, vec![resource.clone()]).await.unwrap_or_else(|_| vec![resource]);
    let keep = async |namespace: &str| {
        let query = Query::new(GroupKind::new("", "Event")).namespace(namespace);
        let (mut follower, what) = (Follower::new(&session.cluster, query, None), format!("events in {namespace}"));
        while let Some(news) = follower.next().await {
            match news {
                News::Changed(event) if subjects.contains(&events::subject_of(&event)) => {
                    board.put(&event_key(&event.id()), describe(&event));
                }
                News::Changed(_) => {}
                News::Gone(id) => board.remove(&event_key(&id)),
                News::Sight(sight) => board.put(&what, Coverage { what: what.clone(), sight }),
            }
        }
    };
    let namespaces: BTreeSet<_> = subjects.iter().map(|id| id.namespace.as_str()).collect();
    join_all(namespaces.into_iter().map(&keep)).await;
    Ok(())
}

/// The end of an event's name is its time in nanoseconds.
fn event_key(id: &ObjectId) -> String {
    format!("{} {id}", id.name.rsplit('.').next().unwrap_or_default())
}

fn describe(event: &Object) -> Entry {
    let text = |field| event.json()[field].as_str().unwrap_or_default();
    Entry {
        time: events::last_seen(event),
        tone: if text("type") == "Warning" { Tone::Warning } else { Tone::Plain },
        label: format!("{} · {}", text("reason"), events::subject_of(event).kind),
        text: shorten_hashes(text("message")),
    }
}

pub(super) async fn logs(session: &Session, resource: &ObjectId, board: &Board) -> anyhow::Result<()> {
    let found = Controllers::find(session, &session.namespace).await?;
    if found.instances.is_empty() {
        bail!(logs::no_pod(&found));
    }
    let keep = async |instance: &Instance| {
        let what = format!("the log of {}", instance.pod.id());
        let tell = |sight| board.put(&what, Coverage { what: what.clone(), sight });
        tell(Sight::Loading);
        tell(match copy(session, instance, resource, board, || tell(Sight::Live)).await {
            Ok(()) => Sight::Down("it has ended, as it does when the container stops".into()),
            Err(error) => match error.downcast_ref::<bowline_cluster::Error>() {
                Some(refusal) if refusal.has_code(403) => Sight::Forbidden(refusal.to_string()),
                _ => Sight::Down(format!("{error:#}")),
            },
        });
    };
    join_all(found.instances.iter().map(&keep)).await;
    Ok(())
}

async fn copy(
    session: &Session,
    instance: &Instance,
    resource: &ObjectId,
    board: &Board,
    opened: impl FnOnce(),
) -> anyhow::Result<()> {
    let (pod, request) = (instance.pod.id(), LogRequest { follows: true, since: None, tail: Some(LINES_READ) });
    let mut lines = session.request("read it", session.cluster.log(&pod, &instance.container, request)).await?;
    opened();
    let (mut kept, mut current, mut count) = (VecDeque::new(), None::<Line>, 0_u64);
    while let Some(text) = lines.next().await.context("cannot read on")? {
        match (Line::parse(&text), &mut current) {
            (Some(line), _) => {
                let is_about_it =
                    [&line.kind, &line.namespace, &line.name] == [&resource.kind, &resource.namespace, &resource.name];
                (current, count) = (is_about_it.then_some(line), count + 1);
                kept.extend(current.as_ref().map(|line| format!("{:.9} {pod} {count:012}", line.timestamp)));
            }
            // Text that is no line of its own goes with the line before it.
            (None, Some(line)) => line.message.extend(["\n", &text]),
            (None, None) => {}
        }
        if let Some((line, key)) = current.as_ref().zip(kept.back()) {
            let tone = match line.level {
                Level::Debug | Level::Info => Tone::Plain,
                Level::Warn => Tone::Warning,
                Level::Error => Tone::Bad,
            };
            let (label, text) = (line.level.to_string(), shorten_hashes(&line.message));
            board.put(key, Entry { time: line.timestamp, tone, label, text });
        }
        kept.drain(..kept.len().saturating_sub(LINES_KEPT)).for_each(|key| board.remove(&key));
    }
    Ok(())
}
