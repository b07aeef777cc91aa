//! Counts the bytes that this thread's values hold. Values are not `Send`, so the count is exact for a render.

use std::cell::Cell;

thread_local! {
    static HELD: Cell<usize> = const { Cell::new(0) };
}

pub(crate) fn held() -> usize {
    HELD.get()
}

pub(crate) fn hold(bytes: usize) {
    HELD.set(HELD.get() + bytes);
}

pub(crate) fn release(bytes: usize) {
    HELD.set(HELD.get().saturating_sub(bytes));
}

/// Bytes that count until this is dropped.
pub(crate) struct Holding(Cell<usize>);

impl Holding {
    pub(crate) fn new(bytes: usize) -> Self {
        hold(bytes);
        Self(Cell::new(bytes))
    }

    pub(crate) fn resize(&self, bytes: usize) {
        hold(bytes);
        release(self.0.replace(bytes));
    }
}

impl Drop for Holding {
    fn drop(&mut self) {
        release(self.0.get());
    }
}
