//! Indexes over a set of objects, each built when a look-up first needs it.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};

use bowline_manifest::yaml::Text;

use crate::resource::{Id, Resource};
use crate::select::{End, Mask};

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

/// What an index files objects under. Each key is a pair of texts, whose second may be empty.
#[derive(Clone, PartialEq)]
pub(crate) enum Facet {
    /// The present name and scope.
    Id,
    /// Each name that the object has had, alone and with each namespace that it has had.
    Names,
    /// Each name, with a dot wherever the mask has one.
    Masked(Mask),
    /// This many bytes at one end of each name.
    Affix(End, usize),
    /// The value of this key among the `labels` or the `annotations`.
    Pair(&'static str, Text),
}

impl Facet {
    pub(crate) fn follows_id(&self) -> bool {
        !matches!(self, Self::Pair(..))
    }

    pub(crate) fn file(&self, buckets: &mut Buckets, resource: &Resource, slot: usize) {
        let mut add = |first: &str, second: &str| buckets.add((first, second), slot);
        match self {
            Self::Id => add(&resource.id.name, resource.id.scope()),
            Self::Names => {
                let mut namespaces: Vec<&str> =
                    resource.ids().map(Id::scope).chain([&resource.id.namespace, ""]).collect();
                namespaces.sort_unstable();
                namespaces.dedup();
                resource.ids().for_each(|id| namespaces.iter().for_each(|namespace| add(&id.name, namespace)));
            }
            Self::Masked(mask) => resource.ids().filter_map(|id| mask.apply(&id.name)).for_each(|name| add(&name, "")),
            Self::Affix(end, length) => {
                resource.ids().filter_map(|id| end.take(&id.name, *length)).for_each(|affix| add(affix, ""))
            }
            Self::Pair(field, key) => {
                if let Some(value) = resource.metadata(field).and_then(|pairs| pairs.get(key)) {
                    add(value.text(), "");
                }
            }
        }
    }
}
