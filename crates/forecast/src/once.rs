//! Work that several threads may ask for, and that is done once.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use bowline_manifest::Digest;
use parking_lot::Mutex;

pub(crate) struct OnceMap<T>(Mutex<HashMap<Digest, Arc<OnceLock<T>>>>);

impl<T> Default for OnceMap<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> OnceMap<T> {
    /// `make` may use the map, but not with the same key.
    pub(crate) fn get(&self, key: Digest, make: impl FnOnce() -> T) -> T {
        let cell = self.0.lock().entry(key).or_default().clone();
        cell.get_or_init(make).clone()
    }
}
