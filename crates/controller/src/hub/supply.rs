//! Which sources each unit and source reads, looked up from either end.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bowline_manifest::ObjectId;

#[derive(Default)]
pub(super) struct Supply {
    inputs: HashMap<Arc<ObjectId>, Box<[Arc<ObjectId>]>>,
    consumers: HashMap<Arc<ObjectId>, HashSet<Arc<ObjectId>>>,
}

impl Supply {
    /// Returns the inputs that `consumer` had.
    pub(super) fn set(&mut self, consumer: Arc<ObjectId>, inputs: Box<[Arc<ObjectId>]>) -> Vec<ObjectId> {
        let before = self.inputs.remove(&consumer).unwrap_or_default();
        for input in &before {
            if self.consumers.get_mut(input).is_some_and(|all| all.remove(&consumer) && all.is_empty()) {
                self.consumers.remove(input);
            }
        }
        for input in &inputs {
            self.consumers.entry(input.clone()).or_default().insert(consumer.clone());
        }
        if !inputs.is_empty() {
            self.inputs.insert(consumer, inputs);
        }
        before.into_iter().map(Arc::unwrap_or_clone).collect()
    }

    pub(super) fn inputs(&self, consumer: &ObjectId) -> impl Iterator<Item = &ObjectId> + use<'_> {
        self.inputs.get(consumer).into_iter().flatten().map(Arc::as_ref)
    }

    pub(super) fn consumers(&self, source: &ObjectId) -> impl Iterator<Item = &ObjectId> {
        self.consumers.get(source).into_iter().flatten().map(Arc::as_ref)
    }

    /// Whether the files of `source` are made, in any number of steps, from those of `consumer`.
    pub(super) fn is_fed_by(&self, source: &ObjectId, consumer: &ObjectId) -> bool {
        let (mut seen, mut frontier) = (HashSet::from([source]), vec![source]);
        while let Some(next) = frontier.pop() {
            frontier.extend(self.inputs(next).filter(|input| seen.insert(input)));
        }
        seen.contains(consumer)
    }
}
