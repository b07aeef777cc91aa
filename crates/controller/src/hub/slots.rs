//! How many fetches run at once, shared out so that servers which hang cannot keep every source waiting.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use bowline_api::GIT_REPOSITORY;
use bowline_manifest::ObjectId;
use bowline_source::Cancellation;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinError;

/// A permit from each of the pools that a fetch counts towards.
type Slot = Vec<OwnedSemaphorePermit>;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Pool {
    Kind { namespace: String, kind: String },
    OtherThanGit { namespace: String },
    All,
    // For abandoned fetches, whose threads may be waiting for a server, and for those that replace them.
    Spares { namespace: String },
    AllSpares,
    HomeSpares,
}

impl Pool {
    fn size(&self) -> usize {
        match self {
            Self::Kind { .. } => 6,
            Self::OtherThanGit { .. } => 8,
            Self::All | Self::Spares { .. } | Self::HomeSpares => 16,
            Self::AllSpares => 128,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Urgency {
    Usual,
    /// It replaces a fetch that was abandoned, and does not wait behind others that hang.
    Remedy,
}

impl Urgency {
    pub(crate) fn after(was_abandoned: bool) -> Self {
        if was_abandoned { Self::Remedy } else { Self::Usual }
    }
}

pub(crate) struct Slots {
    /// The controller's namespace. Its GitRepositories, through which all else is mended, share with nothing.
    home: String,
    pools: Mutex<HashMap<Pool, Weak<Semaphore>>>,
}

impl Slots {
    pub(super) fn new(home: String) -> Self {
        Self { home, pools: Mutex::default() }
    }

    /// Runs `work` on a thread that may block, and that holds a slot until it ends, even if the future is dropped.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        source: &ObjectId,
        urgency: Urgency,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, JoinError> {
        let [usual, spare] = self.pools_of(source);
        let slot = Arc::new(Mutex::new(match urgency {
            Urgency::Usual => acquire(&usual).await,
            Urgency::Remedy => tokio::select! {
                biased;
                slot = acquire(&usual) => slot,
                slot = acquire(&spare) => slot,
            },
        }));
        let cancellation = Cancellation::default();
        let _running = Running { slot: Arc::downgrade(&slot), spare, cancellation: cancellation.clone() };
        let done = tokio::task::spawn_blocking(move || {
            let _slot = slot;
            cancellation.watch(work)
        });
        done.await
    }

    /// The usual ones and the spare ones, each from the narrowest, so that a queue holds nothing that others need.
    fn pools_of(&self, source: &ObjectId) -> [Vec<Arc<Semaphore>>; 2] {
        let namespace = || source.namespace.clone();
        let kind = Pool::Kind { namespace: namespace(), kind: source.kind.clone() };
        let spares = vec![Pool::Spares { namespace: namespace() }, Pool::AllSpares];
        let wanted = match (source.kind == GIT_REPOSITORY.kind, source.namespace == self.home) {
            (true, true) => [vec![kind], vec![Pool::HomeSpares]],
            (true, false) => [vec![kind, Pool::All], spares],
            (false, _) => [vec![kind, Pool::OtherThanGit { namespace: namespace() }, Pool::All], spares],
        };
        let mut pools = self.pools.lock();
        pools.retain(|_, pool| pool.strong_count() > 0);
        let mut open = |pool: Pool| {
            let known = pools.get(&pool).and_then(Weak::upgrade);
            let semaphore = known.unwrap_or_else(|| Arc::new(Semaphore::new(pool.size())));
            pools.insert(pool, Arc::downgrade(&semaphore));
            semaphore
        };
        wanted.map(|list| list.into_iter().map(&mut open).collect())
    }
}

async fn acquire(pools: &[Arc<Semaphore>]) -> Slot {
    let mut slot = Slot::new();
    for pool in pools {
        slot.extend(pool.clone().acquire_owned().await.ok());
    }
    slot
}

/// When dropped, tells a thread that is still at work to stop, and moves it to a spare slot if there is one.
struct Running {
    slot: Weak<Mutex<Slot>>,
    spare: Vec<Arc<Semaphore>>,
    cancellation: Cancellation,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.cancellation.cancel();
        if let Some(slot) = self.slot.upgrade()
            && let Ok(spare) = self.spare.iter().map(|pool| pool.clone().try_acquire_owned()).collect()
        {
            *slot.lock() = spare;
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt as _;

    use super::*;

    fn source(namespace: &str, kind: &str) -> ObjectId {
        ObjectId::new(GIT_REPOSITORY.group, kind, namespace, "a")
    }

    /// Takes every usual slot that such sources can get.
    fn take_all(slots: &Slots, namespace: &str, kind: &str) -> Vec<Slot> {
        let [usual, _] = slots.pools_of(&source(namespace, kind));
        std::iter::from_fn(|| acquire(&usual).now_or_never()).collect()
    }

    #[test]
    fn no_kind_or_namespace_takes_every_slot() {
        let slots = Slots::new("home".into());
        let taken = [
            ("a", "HelmRepository"),
            ("a", "Bucket"),
            ("a", "OCIRepository"),
            ("a", "GitRepository"),
            ("b", "GitRepository"),
            ("home", "GitRepository"),
        ]
        .map(|(namespace, kind)| take_all(&slots, namespace, kind));
        assert_eq!(taken.each_ref().map(Vec::len), [6, 2, 0, 6, 2, 6]);
    }

    #[tokio::test]
    async fn abandoned_threads_are_counted_and_do_not_delay_a_remedy() {
        let (slots, id) = (Slots::new("home".into()), source("a", "GitRepository"));
        let abandon = || {
            let (server, answer) = std::sync::mpsc::channel::<()>();
            assert!(slots.run(&id, Urgency::Usual, move || answer.recv()).now_or_never().is_none());
            server
        };
        let mut hanging = vec![abandon()];
        let others = take_all(&slots, "a", "GitRepository");
        assert_eq!(others.len(), 6);
        assert_eq!(slots.run(&id, Urgency::Remedy, || "mended").await.unwrap(), "mended");
        drop(others);
        hanging.extend(std::iter::repeat_with(abandon).take(17));
        assert_eq!(take_all(&slots, "a", "GitRepository").len(), 4);
    }
}
