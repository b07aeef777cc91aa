//! A hub that serves a preview. It keeps to itself what a controller would write, and fetches only what is asked for.

use std::sync::Arc;

use bowline_cluster::{Error, Write};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::registry::{Incarnation, SourceResource};
use jiff::Timestamp;
use serde_json::Value;

use super::{Conclusion, Hub, State, supervise};
use crate::mailbox::Mailbox;
use crate::preview::LocalFiles;
use crate::source::{Driver, Snapshot};
use crate::unit;

impl Hub {
    pub(crate) fn is_preview(&self) -> bool {
        self.engine.cluster().is_read_only()
    }

    /// Applies a resource that the controller makes for itself. A preview takes the server's dry run for it.
    pub(crate) async fn apply_own(self: &Arc<Self>, resource: &Object, manager: &str) -> Result<Object, Error> {
        if !self.is_preview() {
            return self.engine.cluster().apply(resource, Write::by(manager)).await;
        }
        let result = self.engine.cluster().apply(resource, Write::by(manager).dry_run()).await?;
        let (id, state) = (result.id(), &mut *self.state.lock());
        if state.resources.get(&id).is_none_or(|known| Incarnation::of(&known) != Incarnation::of(&result)) {
            self.store(state, &id, Some(Arc::new(result.clone())));
            self.summon_in(state, &id);
        }
        Ok(result)
    }

    /// Gives a resource a status that only this process sees.
    pub(crate) fn pretend_status(self: &Arc<Self>, id: &ObjectId, status: Value) {
        let state = &mut *self.state.lock();
        let Some(mut json) = state.resources.get(id).map(|it| it.json().clone()) else { return };
        json["status"] = status;
        if let Ok(resource) = Object::new(json) {
            self.store(state, id, Some(Arc::new(resource)));
        }
    }

    /// Starts the task of a source, and those of all that it is made from.
    pub(crate) fn summon(self: &Arc<Self>, source: &ObjectId) {
        self.summon_in(&mut self.state.lock(), source);
    }

    fn summon_in(self: &Arc<Self>, state: &mut State, source: &ObjectId) {
        let (mut pending, mut seen) = (vec![source.clone()], Vec::new());
        while let Some(id) = pending.pop() {
            if let Some((driver, mailbox)) = Driver::for_resource(&id).zip(state.mailboxes.get(&id))
                && state.summoned.insert(id.clone())
            {
                self.spawn(supervise(driver.work, self.clone(), id.clone(), mailbox.clone()));
            }
            pending.extend(state.supply.inputs(&id).filter(|it| !seen.contains(*it)).cloned());
            seen.push(id);
        }
    }

    /// Has a source offer these files, and never fetch.
    pub(crate) fn stand_in(&self, resource: Object, files: Arc<Snapshot>) {
        let (id, incarnation, state) = (resource.id(), Incarnation::of(&resource), &mut *self.state.lock());
        state.resources.insert(&id, &Arc::new(resource));
        state.summoned.insert(id.clone());
        self.engine.update(|registry| {
            registry.observe_source(&id, Some(SourceResource::new(incarnation.clone(), Some(files.edition.origin))));
            registry.source_reading(&id, incarnation);
        });
        self.conclude_in(state, &id, Conclusion::of(Timestamp::now(), Ok(files), None));
    }

    /// Has a feed, or a GitRepository that includes others, find these files when it fetches.
    pub(crate) fn provide(&self, files: LocalFiles) {
        self.state.lock().local.insert(files.source.clone(), Arc::new(files));
    }

    pub(crate) fn local_files(&self, source: &ObjectId) -> Option<Arc<LocalFiles>> {
        self.state.lock().local.get(source).cloned()
    }

    /// Makes known a unit that will not render. Its ledger's claims stand, and nothing waits for newer ones.
    pub(crate) fn bystander(&self, resource: Object) {
        let id = resource.id();
        self.engine.update(|registry| registry.observe_unit(&id, Some(unit::describe(&resource))));
        self.state.lock().resources.insert(&id, &Arc::new(resource));
    }

    pub(crate) fn mailbox_of(&self, id: &ObjectId) -> Option<Arc<Mailbox>> {
        self.state.lock().mailboxes.get(id).cloned()
    }
}
