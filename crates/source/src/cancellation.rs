//! Stopping a fetch whose result nobody waits for.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

thread_local! {
    static WATCHED: RefCell<Option<Cancellation>> = const { RefCell::new(None) };
}

/// Ends a fetch when it next looks at its deadline. A wait for a silent server is not cut short.
#[derive(Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Applies to the fetches that `work` makes on this thread.
    pub fn watch<T>(self, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Cancellation>);
        impl Drop for Restore {
            fn drop(&mut self) {
                WATCHED.set(self.0.take());
            }
        }
        let _restore = Restore(WATCHED.replace(Some(self)));
        work()
    }
}

pub(crate) fn is_cancelled() -> bool {
    WATCHED.with_borrow(|watched| watched.as_ref().is_some_and(|it| it.0.load(Ordering::Relaxed)))
}
