//! The served resources as last seen. Each is kept as text, and as a tree only while some task holds it.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use bowline_manifest::{Object, ObjectId};
use bowline_plan::PackedObject;
use parking_lot::Mutex;

#[derive(Default)]
pub(super) struct Resources(HashMap<Arc<ObjectId>, (PackedObject, Mutex<Weak<Object>>)>);

impl Resources {
    pub(super) fn get(&self, id: &ObjectId) -> Option<Arc<Object>> {
        let (packed, shared) = self.0.get(id)?;
        let mut shared = shared.lock();
        let resource = shared.upgrade().or_else(|| packed.unpack().map(Arc::new))?;
        *shared = Arc::downgrade(&resource);
        Some(resource)
    }

    pub(super) fn contains_key(&self, id: &ObjectId) -> bool {
        self.0.contains_key(id)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &ObjectId> {
        self.0.keys().map(Arc::as_ref)
    }

    /// For the keys of other maps: the copy that is kept here, if there is one.
    pub(super) fn shared(&self, id: &ObjectId) -> Arc<ObjectId> {
        self.0.get_key_value(id).map_or_else(|| Arc::new(id.clone()), |(known, _)| known.clone())
    }

    pub(super) fn insert(&mut self, id: &ObjectId, resource: &Arc<Object>) {
        self.0.insert(self.shared(id), (PackedObject::of(resource), Mutex::new(Arc::downgrade(resource))));
    }

    pub(super) fn remove(&mut self, id: &ObjectId) {
        self.0.remove(id);
    }
}
