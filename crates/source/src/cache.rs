//! A map that forgets what was used least recently.

use std::hash::Hash;

use indexmap::IndexMap;
use parking_lot::Mutex;

pub(crate) struct Cache<K, V> {
    capacity: u64,
    /// Values with their weights, the least recently used first.
    entries: Mutex<IndexMap<K, (V, u64)>>,
}

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    /// The weights of the entries never add up to more than `capacity`.
    pub(crate) fn new(capacity: u64) -> Self {
        Self { capacity, entries: Mutex::default() }
    }

    pub(crate) fn get(&self, key: &K) -> Option<V> {
        let mut entries = self.entries.lock();
        let (index, _, (value, _)) = entries.get_full(key)?;
        let (value, last) = (value.clone(), entries.len() - 1);
        entries.move_index(index, last);
        Some(value)
    }

    pub(crate) fn insert(&self, key: K, value: V, weight: u64) {
        if weight > self.capacity {
            return;
        }
        // Declared first so that it is dropped after the lock: dropping an HTTP client waits for its thread.
        let mut evicted = Vec::new();
        let mut entries = self.entries.lock();
        evicted.extend(entries.shift_remove(&key));
        let mut total = weight + entries.values().map(|(_, weight)| weight).sum::<u64>();
        while total > self.capacity
            && let Some((_, oldest)) = entries.shift_remove_index(0)
        {
            total -= oldest.1;
            evicted.push(oldest);
        }
        entries.insert(key, (value, weight));
    }

    pub(crate) fn remove(&self, key: &K) {
        self.entries.lock().shift_remove(key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_goes_first_and_the_oversized_never_enters() {
        let cache = Cache::new(10);
        cache.insert('a', 1, 4);
        cache.insert('b', 2, 4);
        cache.get(&'a');
        cache.insert('c', 3, 4);
        cache.insert('d', 4, 11);
        assert_eq!(['a', 'b', 'c', 'd'].map(|key| cache.get(&key)), [Some(1), None, Some(3), None]);
    }
}
