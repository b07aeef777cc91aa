//! What survives a crash: the objects and the stored ledgers.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use bowline_manifest::Object;
use bowline_plan::{Ledger, OwnerMark};
use jiff::Timestamp;

use super::git::{Manifest, Name};

#[derive(Clone)]
pub(super) struct Record {
    pub(super) uid: u64,
    pub(super) generation: i64,
    pub(super) created: Timestamp,
    pub(super) manifest: Manifest,
    pub(super) mark: Option<OwnerMark>,
    pub(super) finalizer: bool,
    pub(super) terminating: bool,
}

impl Record {
    pub(super) fn holder(&self) -> Option<Name> {
        self.mark.as_ref().map(|mark| Name::of(&mark.unit))
    }
}

/// One resource version of an object.
pub(super) struct Live {
    pub(super) version: u64,
    pub(super) record: Record,
    pub(super) object: Object,
}

#[derive(Default)]
pub(super) struct Cluster {
    pub(super) id: String,
    pub(super) objects: BTreeMap<Name, Rc<Live>>,
    pub(super) ledgers: BTreeMap<Name, Arc<Ledger>>,
    /// Writes that the controller's watches have yet to be told of.
    pub(super) events: Vec<(Name, Option<Rc<Live>>)>,
    serial: u64,
}

impl Cluster {
    pub(super) fn serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub(super) fn get(&self, name: Name) -> Option<Rc<Live>> {
        self.objects.get(&name).cloned()
    }

    pub(super) fn version(&self, name: Name) -> Option<u64> {
        self.objects.get(&name).map(|live| live.version)
    }

    pub(super) fn apply(
        &mut self,
        name: Name,
        manifest: Manifest,
        mark: Option<OwnerMark>,
        now: Timestamp,
    ) -> Rc<Live> {
        let record = match self.get(name).map(|live| live.record.clone()) {
            Some(old) => {
                let generation = old.generation + i64::from(old.manifest != manifest);
                Record { generation, manifest, mark: mark.or(old.mark), ..old }
            }
            None => {
                let uid = self.serial();
                Record { uid, generation: 1, created: now, manifest, mark, finalizer: false, terminating: false }
            }
        };
        self.put(name, record)
    }

    pub(super) fn delete(&mut self, name: Name) {
        match self.get(name).map(|live| live.record.clone()) {
            Some(old) if old.terminating => {}
            Some(old) if old.finalizer => {
                self.put(name, Record { terminating: true, generation: old.generation + 1, ..old });
            }
            _ => self.remove(name),
        }
    }

    pub(super) fn remove(&mut self, name: Name) {
        if self.objects.remove(&name).is_some() {
            self.events.push((name, None));
        }
    }

    pub(super) fn put(&mut self, name: Name, record: Record) -> Rc<Live> {
        let mut object = Object::new(record.manifest.json(name)).unwrap();
        object.set_metadata("uid", Some(record.uid.to_string().into()));
        object.set_metadata("creationTimestamp", Some(record.created.to_string().into()));
        if record.terminating {
            object.set_metadata("deletionTimestamp", Some(record.created.to_string().into()));
        }
        if let Some(mark) = &record.mark {
            mark.stamp(&mut object);
        }
        let live = Rc::new(Live { version: self.serial(), record, object });
        self.objects.insert(name, live.clone());
        self.events.push((name, Some(live.clone())));
        live
    }

    /// As from a backup: everything is as it was, under new UIDs.
    pub(super) fn restore(&mut self, now: Timestamp) {
        for (name, live) in self.objects.clone() {
            let uid = self.serial();
            self.put(name, Record { uid, created: now, generation: 1, ..live.record.clone() });
        }
    }
}
