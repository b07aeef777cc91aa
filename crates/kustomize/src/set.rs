//! The objects gathered so far, in order, with an index by name so that no look-up scans them all.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::rc::Rc;

use bowline_manifest::Diagnostic;
use bowline_patch::Schemas;

use crate::Result;
use crate::resource::{Id, Resource};

/// Lists of numbers under the hashes of their keys. Keys may collide, so a caller checks what it finds.
#[derive(Default)]
pub(crate) struct Buckets {
    hasher: RandomState,
    lists: HashMap<u64, Vec<usize>>,
}

impl Buckets {
    pub(crate) fn add(&mut self, key: impl Hash, number: usize) {
        let list = self.lists.entry(self.hasher.hash_one(key)).or_default();
        if list.last() != Some(&number) {
            list.push(number);
        }
    }

    pub(crate) fn get(&self, key: impl Hash) -> &[usize] {
        self.lists.get(&self.hasher.hash_one(key)).map_or(&[], Vec::as_slice)
    }
}

/// A slot number stays valid while objects are edited, added and removed.
pub(crate) struct ResourceSet {
    slots: Vec<Option<Resource>>,
    schemas: Rc<Schemas>,
    /// Slots by every name, and every pair of name and namespace, that their objects have had.
    index: OnceCell<Buckets>,
    /// Slots whose id has changed since [`Self::check_unique`].
    renamed: Vec<usize>,
    /// Slots edited since [`Self::take_edited`].
    edited: Vec<usize>,
}

fn add_to_index(index: &mut Buckets, resource: &Resource, slot: usize) {
    for named in resource.ids() {
        index.add((named.name.as_str(), ""), slot);
        for namespace in resource.ids().map(Id::scope).chain([resource.id.namespace.as_str()]) {
            index.add((named.name.as_str(), namespace), slot);
        }
    }
}

impl ResourceSet {
    pub(crate) fn new(schemas: Rc<Schemas>) -> Self {
        Self { slots: Vec::new(), schemas, index: OnceCell::new(), renamed: Vec::new(), edited: Vec::new() }
    }

    pub(crate) fn use_schemas(&mut self, schemas: &Rc<Schemas>) -> Result<()> {
        if Rc::ptr_eq(&self.schemas, schemas) {
            return Ok(());
        }
        self.schemas = schemas.clone();
        self.edit_all(|_| Ok(()))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, &Resource)> {
        self.slots.iter().enumerate().filter_map(|(slot, resource)| Some((slot, resource.as_ref()?)))
    }

    pub(crate) fn get(&self, slot: usize) -> Option<&Resource> {
        self.slots.get(slot)?.as_ref()
    }

    pub(crate) fn into_resources(self) -> impl Iterator<Item = Resource> {
        self.slots.into_iter().flatten()
    }

    /// The slots, in order, of the objects that pass `test`. To spare a scan, give the name that they must have or
    /// have had, and likewise the namespace; an empty one asks nothing.
    pub(crate) fn find(&self, name: &str, namespace: &str, test: impl Fn(&Resource) -> bool) -> Vec<usize> {
        if name.is_empty() {
            return self.iter().filter(|(_, resource)| test(resource)).map(|(slot, _)| slot).collect();
        }
        let index = self.index.get_or_init(|| {
            let mut index = Buckets::default();
            self.iter().for_each(|(slot, resource)| add_to_index(&mut index, resource, slot));
            index
        });
        let passes = |slot: &usize| self.get(*slot).is_some_and(&test);
        let mut slots: Vec<usize> = index.get((name, namespace)).iter().copied().filter(passes).collect();
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    /// The objects that have or have had this id.
    pub(crate) fn find_by_any_id(&self, id: &Id) -> Vec<usize> {
        self.find(&id.name, id.scope(), |resource| resource.ids().any(|known| known.same(id)))
    }

    /// Names the objects in some slots, for messages.
    pub(crate) fn describe(&self, slots: &[usize]) -> String {
        let named = slots.iter().take(5).filter_map(|&slot| self.get(slot));
        let list =
            named.map(|resource| format!("{} ({})", resource.id, resource.position)).collect::<Vec<_>>().join(", ");
        if slots.len() > 5 { format!("{list} and {} more", slots.len() - 5) } else { list }
    }

    pub(crate) fn push(&mut self, resource: Resource) -> Result<()> {
        let slot = self.slots.len();
        if let Some(index) = self.index.get_mut() {
            add_to_index(index, &resource, slot);
        }
        self.slots.push(Some(resource));
        self.check_slot(slot)
    }

    pub(crate) fn append(&mut self, mut other: Self) -> Result<()> {
        if self.slots.is_empty() {
            other.check_unique()?;
            *self = other;
            return Ok(());
        }
        other.into_resources().try_for_each(|resource| self.push(resource))
    }

    /// Fails if a renamed object has come to have the id of another.
    pub(crate) fn check_unique(&mut self) -> Result<()> {
        std::mem::take(&mut self.renamed).into_iter().try_for_each(|slot| self.check_slot(slot))
    }

    fn check_slot(&self, slot: usize) -> Result<()> {
        let Some(Resource { id, position, .. }) = self.get(slot) else { return Ok(()) };
        let twins = self.find(&id.name, id.scope(), |other| other.id.same(id));
        match twins.into_iter().filter(|&twin| twin != slot).find_map(|twin| self.get(twin)) {
            None => Ok(()),
            Some(twin) if twin.position == *position => {
                Err(Diagnostic::new(format!("{id} ({position}) is included twice"))
                    .with_hint("include it once, or give each use its own namespace or prefix"))
            }
            Some(twin) => {
                Err(Diagnostic::new(format!("two objects are both {id}, from {} and {position}", twin.position))
                    .with_hint("remove or rename one, or make it a patch"))
            }
        }
    }

    /// Changes one object. If `change` leaves its tree empty, the object is removed.
    pub(crate) fn edit(&mut self, slot: usize, change: impl FnOnce(&mut Resource) -> Result<()>) -> Result<()> {
        let Some(Some(resource)) = self.slots.get_mut(slot) else { return Ok(()) };
        change(resource).map_err(|error| resource.blame(error))?;
        if resource.node.is_empty() {
            self.slots[slot] = None;
            return Ok(());
        }
        self.edited.push(slot);
        if resource.settle(&self.schemas) {
            self.renamed.push(slot);
            if let Some(index) = self.index.get_mut() {
                add_to_index(index, resource, slot);
            }
        }
        Ok(())
    }

    pub(crate) fn edit_all(&mut self, mut change: impl FnMut(&mut Resource) -> Result<()>) -> Result<()> {
        (0..self.slots.len()).try_for_each(|slot| self.edit(slot, &mut change))
    }

    pub(crate) fn take_edited(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.edited)
    }
}
