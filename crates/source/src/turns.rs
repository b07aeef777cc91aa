//! Lets one thread at a time do the work for a key, so that the others find its result.

use std::collections::HashSet;
use std::hash::Hash;

use parking_lot::{Condvar, Mutex};

use crate::Error;
use crate::limits::Deadline;

pub(crate) struct Turns<K> {
    taken: Mutex<HashSet<K>>,
    freed: Condvar,
}

impl<K: Hash + Eq + Clone> Turns<K> {
    pub(crate) fn new() -> Self {
        Self { taken: Mutex::default(), freed: Condvar::new() }
    }

    pub(crate) fn wait_for(&self, key: K, deadline: Deadline) -> Result<Turn<'_, K>, Error> {
        let mut taken = self.taken.lock();
        while taken.contains(&key) {
            self.freed.wait_for(&mut taken, deadline.remaining()?);
        }
        taken.insert(key.clone());
        Ok(Turn { turns: self, key })
    }
}

pub(crate) struct Turn<'a, K: Hash + Eq> {
    turns: &'a Turns<K>,
    key: K,
}

impl<K: Hash + Eq> Drop for Turn<'_, K> {
    fn drop(&mut self) {
        self.turns.taken.lock().remove(&self.key);
        self.turns.freed.notify_all();
    }
}
