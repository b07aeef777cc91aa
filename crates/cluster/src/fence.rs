//! Keeping a process from writing once its Lease may have passed to another.

use std::time::{Duration, Instant, SystemTime};

use tokio::sync::watch;

/// A moment by two clocks: the steady one stands still while the machine sleeps, and the other can be set back.
#[derive(Clone, Copy, Debug)]
pub struct Moment(Instant, SystemTime);

impl Moment {
    pub fn now() -> Self {
        Self(Instant::now(), SystemTime::now())
    }

    fn age(self) -> Duration {
        self.0.elapsed().max(self.1.elapsed().unwrap_or_default())
    }
}

/// While it is closed, writes wait. It starts closed.
#[derive(Clone, Debug, Default)]
pub struct Fence {
    opening: watch::Sender<Option<(Moment, Duration)>>,
    /// It never opens: dry runs pass at once, and writes fail.
    pub(crate) is_read_only: bool,
}

impl Fence {
    pub(crate) fn read_only() -> Self {
        Self { is_read_only: true, ..Self::default() }
    }

    pub fn open(&self, from: Moment, period: Duration) {
        self.opening.send_replace(Some((from, period)));
    }

    pub fn close(&self) {
        self.opening.send_replace(None);
    }

    pub fn is_open(&self) -> bool {
        self.opening.borrow().is_some_and(|(from, period)| from.age() < period)
    }

    pub(crate) async fn pass(&self) {
        let mut changes = self.opening.subscribe();
        while !self.is_open() && changes.changed().await.is_ok() {}
    }
}
