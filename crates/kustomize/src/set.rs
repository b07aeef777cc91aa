//! The objects gathered so far, in order, with indexes so that a look-up seldom scans them all.

use std::cell::RefCell;
use std::rc::Rc;

use bowline_manifest::Diagnostic;
use bowline_patch::Schemas;

use crate::Result;
use crate::index::{Buckets, Facet};
use crate::resource::{Id, Resource};

/// A set this small is quicker to scan than to index.
const MAX_SCANNED: usize = 16;
/// Each index makes every edit slower, so past this many a look-up scans.
const MAX_INDEXES: usize = 32;

/// A slot number stays valid while objects are edited, added and removed.
pub(crate) struct ResourceSet {
    slots: Vec<Option<Resource>>,
    schemas: Rc<Schemas>,
    /// An object stays filed under what it no longer has, too.
    indexes: RefCell<Vec<(Facet, Buckets)>>,
    /// Slots whose id has changed since [`Self::check_unique`].
    renamed: Vec<usize>,
    /// Slots edited since [`Self::take_edited`].
    edited: Vec<usize>,
}

impl ResourceSet {
    pub(crate) fn new(schemas: Rc<Schemas>) -> Self {
        Self { slots: Vec::new(), schemas, indexes: RefCell::default(), renamed: Vec::new(), edited: Vec::new() }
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
        self.find_under((!name.is_empty()).then_some(Facet::Names), (name, namespace), test)
    }

    /// Likewise, for objects that must be filed under `key` of `facet`.
    pub(crate) fn find_under(
        &self,
        facet: Option<Facet>,
        key: (&str, &str),
        test: impl Fn(&Resource) -> bool,
    ) -> Vec<usize> {
        let mut indexes = self.indexes.borrow_mut();
        let facet = facet.filter(|_| self.slots.len() > MAX_SCANNED);
        if let Some(facet) = &facet
            && (indexes.len() < MAX_INDEXES || matches!(facet, Facet::Id | Facet::Names))
            && !indexes.iter().any(|(built, _)| built == facet)
        {
            let mut buckets = Buckets::default();
            self.iter().for_each(|(slot, resource)| facet.file(&mut buckets, resource, slot));
            indexes.push((facet.clone(), buckets));
        }
        let Some((_, buckets)) = indexes.iter().find(|(built, _)| Some(built) == facet.as_ref()) else {
            return self.iter().filter(|(_, resource)| test(resource)).map(|(slot, _)| slot).collect();
        };
        let mut slots: Vec<usize> =
            buckets.get(key).iter().copied().filter(|&slot| self.get(slot).is_some_and(&test)).collect();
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
        self.indexes.get_mut().iter_mut().for_each(|(facet, buckets)| facet.file(buckets, &resource, slot));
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
        let twins = self.find_under(Some(Facet::Id), (&id.name, id.scope()), |other| other.id.same(id));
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
        let renamed = resource.settle(&self.schemas);
        self.renamed.extend(renamed.then_some(slot));
        let stale = self.indexes.get_mut().iter_mut().filter(|(facet, _)| renamed || !facet.follows_id());
        stale.for_each(|(facet, buckets)| facet.file(buckets, resource, slot));
        Ok(())
    }

    pub(crate) fn edit_all(&mut self, mut change: impl FnMut(&mut Resource) -> Result<()>) -> Result<()> {
        // Building an index again costs no more than keeping it, and it may not be needed.
        self.indexes.get_mut().clear();
        (0..self.slots.len()).try_for_each(|slot| self.edit(slot, &mut change))
    }

    pub(crate) fn take_edited(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.edited)
    }
}
