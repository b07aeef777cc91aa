//! The task of one feed: keep its newest revision on offer for the units that fetch it.

mod git;
mod remote;

use std::sync::Arc;

use bowline_dialects::feed::{Feed, Remote};
use bowline_manifest::{Digest, ObjectId, Tree, TreePath};
use bowline_plan::registry::Edition;
use tokio::time::Instant;

pub(super) use self::remote::earlier;
pub(crate) use super::own_origin;
use super::{Offer, Snapshot};
use crate::hub::{Conclusion, Errand, Hub};
use crate::mailbox::Mailbox;
use crate::schedule::{self, Backoff};

/// The revision of a unit that fetches nothing.
const NO_REVISION: &str = "inline";

pub(crate) async fn work(hub: Arc<Hub>, id: ObjectId, mailbox: Arc<Mailbox>) {
    let (mut due, mut backoff, mut round) = (None, Backoff::default(), 0);
    // When the last check began, and when another is called for ahead of the interval.
    let (mut started, mut early) = (Instant::now(), None);
    loop {
        let (mail, interrupt) = mailbox.receive(due).await;
        let Some((errand, interval)) = hub.errand(&id) else {
            (due, early) = (None, None);
            if hub.dismiss(&id) {
                return;
            }
            continue;
        };
        if let Some(behind) = mail.behind {
            round = round.max(behind);
            early = early.into_iter().chain([schedule::catch_up(behind)]).min();
        }
        if mail.is_woken {
            (started, early) = (Instant::now(), None);
            let check = check(&hub, &id, &errand, std::mem::take(&mut round));
            match interrupt.run_until_cancelled(check).await {
                Some(Checked::Failed) => early = Some(backoff.next_retry()),
                Some(Checked::Succeeded) => backoff.reset(),
                Some(Checked::AwaitsInputs) | None => {}
            }
        }
        let scheduled = schedule::after(started, interval).filter(|_| matches!(errand, Errand::Fetch(_)));
        due = scheduled.into_iter().chain(early).min();
    }
}

enum Checked {
    Succeeded,
    Failed,
    /// The task is woken when they have news.
    AwaitsInputs,
}

async fn check(hub: &Hub, id: &ObjectId, errand: &Errand, round: u32) -> Checked {
    let (checked, inputs) = hub.begin_check(id);
    let held = hub.offer(id).and_then(Offer::files);
    let result = match (errand, inputs.into_iter().collect::<Option<Vec<_>>>()) {
        _ if let Some(local) = hub.local_files(id) => {
            let content = Digest::of_parts(local.tree.iter().flat_map(|(path, it)| [path.as_str().as_bytes(), it]));
            let edition = Edition { origin: own_origin(id), revision: local.revision.clone(), content };
            Ok(Snapshot::unserved(edition, local.tree.clone(), None, Vec::new()))
        }
        (Errand::Fetch(feed), _) => remote::fetch(hub, id, feed, held.clone()).await,
        (Errand::Combine(_), Some(inputs)) => {
            let origin = own_origin(id);
            let combined = tokio::task::spawn_blocking(move || combine(origin, inputs));
            combined.await.unwrap_or_else(|crash| Err(crash.to_string()))
        }
        (Errand::Combine(_), None) => return Checked::AwaitsInputs,
    };
    let failure = result.as_ref().err().cloned();
    let outcome = match (errand, &failure) {
        (_, None) => Checked::Succeeded,
        (Errand::Fetch(_), Some(_)) => Checked::Failed,
        (Errand::Combine(_), Some(_)) => Checked::AwaitsInputs,
    };
    hub.end_check(id, Conclusion { round, ..Conclusion::of(checked, result, held) }, failure);
    outcome
}

/// The files of each input in a folder named by its index.
pub(super) fn combine(origin: Digest, inputs: Vec<Offer>) -> Result<Arc<Snapshot>, String> {
    let (mut files, mut links, mut made_from) = (Vec::new(), Vec::new(), Vec::new());
    for (index, offer) in inputs.into_iter().enumerate() {
        let input = match offer {
            Offer::Nothing { cause } => return Err(cause),
            offer => offer.files().ok_or("a feed has no files")?,
        };
        let moved = |path: &TreePath| TreePath::parse(&format!("{index}/{path}")).ok();
        files.extend(input.artifact.tree.iter().filter_map(|(path, content)| Some((moved(path)?, content.clone()))));
        links.extend(input.artifact.tree.links().filter_map(|(path, link)| Some((moved(path)?, link.clone()))));
        made_from.push(input.provenance());
    }
    let revisions: Vec<_> = made_from.iter().map(|input| input.revision.as_str()).collect();
    let revision = if revisions.is_empty() { NO_REVISION.to_owned() } else { revisions.join(", ") };
    let edition = Edition { origin, revision, content: Digest::of_parts(made_from.iter().map(|it| it.content)) };
    Ok(Snapshot::unserved(edition, Tree::from_iter(files).with_links(links), None, made_from))
}

/// The origin that a feed is taken to follow until its server has answered.
pub(crate) fn presumed_origin(id: &ObjectId, feed: &Feed) -> Digest {
    match &feed.remote {
        Remote::Git { url, reference } => git::presumed_origin(url, reference),
        _ => remote::origin(id, feed),
    }
}
