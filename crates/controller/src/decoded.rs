//! What units have decoded last, as trees. A unit at rest keeps only the text, which is a fraction of the size.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

/// Of all units together.
const KEPT: usize = 64;

#[derive(Default)]
pub(crate) struct Decoded(Mutex<VecDeque<Arc<dyn Any + Send + Sync>>>);

impl Decoded {
    pub(crate) fn keep<T: Send + Sync + 'static>(&self, value: &Arc<T>) -> Weak<T> {
        let mut kept = self.0.lock();
        kept.truncate(KEPT - 1);
        kept.push_front(value.clone());
        Arc::downgrade(value)
    }
}
