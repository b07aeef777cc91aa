//! Events on their way to the API server. They wait for a backlog of deploys, and no deploy waits for them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bowline_dialects::Severity;
use bowline_manifest::Object;
use bowline_plan::PackedObject;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::hub::Hub;

pub(crate) const WRITERS: usize = 2;
/// Past this, an event that is no warning is only in the log.
const CAPACITY: usize = 5000;
const LONGEST_DELAY: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(100);

struct Queued {
    event: PackedObject,
    component: &'static str,
    since: Instant,
}

#[derive(Default)]
pub(crate) struct EventQueue {
    warnings: Mutex<VecDeque<Queued>>,
    others: Mutex<VecDeque<Queued>>,
    bell: Notify,
}

impl EventQueue {
    pub(crate) fn push(&self, event: &Object, severity: Severity, component: &'static str) {
        let mut queue = if severity == Severity::Warning { self.warnings.lock() } else { self.others.lock() };
        if queue.len() == CAPACITY {
            queue.pop_front();
        }
        queue.push_back(Queued { event: PackedObject::of(event), component, since: Instant::now() });
        self.bell.notify_one();
    }

    pub(crate) async fn keep_writing(hub: Arc<Hub>) {
        let queue = &hub.events;
        loop {
            let may_wait = hub.turns.has_backlog();
            let warning = queue.warnings.lock().pop_front();
            let is_due = |next: &mut Queued| !may_wait || next.since.elapsed() > LONGEST_DELAY;
            let next = warning.or_else(|| queue.others.lock().pop_front_if(is_due));
            match next.and_then(|next| Some((next.event.unpack()?, next.component))) {
                Some((event, component)) => crate::events::write(hub.engine.cluster(), &event, component).await,
                None if may_wait => tokio::time::sleep(PAUSE).await,
                None => queue.bell.notified().await,
            }
        }
    }
}
