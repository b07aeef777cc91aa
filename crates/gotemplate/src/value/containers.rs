use std::cell::{OnceCell, Ref, RefCell};
use std::collections::BTreeMap;
use std::ops::Deref;
use std::rc::{Rc, Weak};

use super::memory::Holding;
use super::{ANY_LIST, ANY_MAP, Str, Type, Value};

const LIST_BYTES: usize = 96;
/// A B-tree allocates a whole node for its first entry, and its nodes may be half empty.
const MAP_BYTES: usize = 640;
const ENTRY_BYTES: usize = 80;

/// An immutable Go slice.
#[derive(Clone)]
pub struct List {
    ty: &'static Type,
    /// `None` is a nil slice.
    items: Option<Rc<Items>>,
}

struct Items {
    values: Vec<Value>,
    /// Takes the place of `values` once the list has been sorted in place.
    sorted: OnceCell<Vec<Value>>,
    holding: Holding,
}

impl List {
    /// A `[]interface {}`.
    pub fn new(values: Vec<Value>) -> Self {
        Self::typed(&ANY_LIST, values)
    }

    pub fn typed(ty: &'static Type, values: Vec<Value>) -> Self {
        let holding = Holding::new(LIST_BYTES + values.capacity() * size_of::<Value>());
        Self { ty, items: Some(Rc::new(Items { values, sorted: OnceCell::new(), holding })) }
    }

    pub fn nil(ty: &'static Type) -> Self {
        Self { ty, items: None }
    }

    pub fn is_nil(&self) -> bool {
        self.items.is_none()
    }

    pub fn ty(&self) -> &'static Type {
        self.ty
    }

    /// Sorts a list of strings for everyone who holds it, the one change that Sprig makes to a list.
    pub(crate) fn sort_in_place(&self) {
        let Some(items) = &self.items else { return };
        items.sorted.get_or_init(|| {
            items.holding.resize(LIST_BYTES + 2 * size_of_val(items.values.as_slice()));
            let mut sorted = items.values.clone();
            sorted.sort_by(|left, right| left.as_str().cmp(&right.as_str()));
            sorted
        });
    }
}

impl Deref for List {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        self.items.as_ref().map_or(&[], |items| items.sorted.get().unwrap_or(&items.values))
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        Self::new(values.into_iter().collect())
    }
}

/// A Go map with string keys. A clone is the same map, so a change shows through all of them.
#[derive(Clone)]
pub struct Map {
    ty: &'static Type,
    shared: Rc<Entries>,
}

struct Entries {
    map: RefCell<BTreeMap<Str, Value>>,
    nil: bool,
    holding: Holding,
}

/// A map that may be gone.
pub(crate) struct WeakMap(Weak<Entries>);

impl Map {
    /// An empty `map[string]interface {}`.
    pub fn new() -> Self {
        Self::of(BTreeMap::new())
    }

    pub(crate) fn of(map: BTreeMap<Str, Value>) -> Self {
        let holding = Holding::new(MAP_BYTES + map.len() * ENTRY_BYTES);
        Self { ty: &ANY_MAP, shared: Rc::new(Entries { map: RefCell::new(map), nil: false, holding }) }
    }

    pub fn nil(ty: &'static Type) -> Self {
        Self { ty, shared: Rc::new(Entries { map: RefCell::default(), nil: true, holding: Holding::new(LIST_BYTES) }) }
    }

    pub fn is_nil(&self) -> bool {
        self.shared.nil && self.is_empty()
    }

    /// The same map under another Go type.
    pub fn with_type(&self, ty: &'static Type) -> Self {
        Self { ty, shared: self.shared.clone() }
    }

    pub fn ty(&self) -> &'static Type {
        self.ty
    }

    pub fn same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.shared, &other.shared)
    }

    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<Value> {
        self.entries().get(key.as_ref()).cloned()
    }

    /// As `get`, with the quicker comparison of two `Str`.
    #[inline]
    pub(crate) fn find(&self, key: &Str) -> Option<Value> {
        self.entries().get(key).cloned()
    }

    pub fn insert(&self, key: impl Into<Str>, value: impl Into<Value>) -> Option<Value> {
        self.change(|map| map.insert(key.into(), value.into()))
    }

    pub fn remove(&self, key: impl AsRef<[u8]>) -> Option<Value> {
        self.change(|map| map.remove(key.as_ref()))
    }

    fn change(&self, change: impl FnOnce(&mut BTreeMap<Str, Value>) -> Option<Value>) -> Option<Value> {
        let mut map = self.shared.map.borrow_mut();
        let old = change(&mut map);
        self.shared.holding.resize(MAP_BYTES + map.len() * ENTRY_BYTES);
        old
    }

    pub fn len(&self) -> usize {
        self.entries().len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries().is_empty()
    }

    /// Must be dropped before the map is changed or a template runs.
    #[inline]
    pub fn entries(&self) -> Ref<'_, BTreeMap<Str, Value>> {
        self.shared.map.borrow()
    }

    /// The entries as they are now, for a loop that may change them.
    pub(crate) fn snapshot(&self) -> Vec<(Str, Value)> {
        self.entries().iter().map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    pub(crate) fn downgrade(&self) -> WeakMap {
        WeakMap(Rc::downgrade(&self.shared))
    }
}

impl WeakMap {
    pub(crate) fn upgrade(&self) -> Option<Map> {
        Some(Map { ty: &ANY_MAP, shared: self.0.upgrade()? })
    }

    pub(crate) fn address(&self) -> usize {
        self.0.as_ptr().addr()
    }
}

impl Default for Map {
    fn default() -> Self {
        Self::new()
    }
}

impl FromIterator<(Str, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (Str, Value)>>(entries: I) -> Self {
        Self::of(entries.into_iter().collect())
    }
}

/// A Go struct, or a pointer to one.
#[derive(Clone)]
pub struct Record(List);

impl Record {
    /// `values` are in the order of the type's fields.
    pub fn new(ty: &'static Type, values: Vec<Value>) -> Self {
        Self(List::typed(ty, values))
    }

    pub fn ty(&self) -> &'static Type {
        self.0.ty
    }

    pub fn values(&self) -> &[Value] {
        &self.0
    }

    pub fn get(&self, name: impl AsRef<[u8]>) -> Option<&Value> {
        self.values().get(self.ty().fields.iter().position(|field| field.name.as_bytes() == name.as_ref())?)
    }
}

impl Drop for Items {
    fn drop(&mut self) {
        dismantle(self.values.drain(..));
    }
}

impl Drop for Entries {
    fn drop(&mut self) {
        dismantle(std::mem::take(self.map.get_mut()).into_values());
    }
}

/// Drops values without recursion, because a template can nest them deeper than any stack.
fn dismantle(values: impl Iterator<Item = Value>) {
    let mut pending: Vec<Value> = values.filter(Value::is_container).collect();
    while let Some(value) = pending.pop() {
        match value {
            Value::List(list) | Value::Record(Record(list)) => {
                if let Some(mut items) = list.items.and_then(Rc::into_inner) {
                    pending.extend(items.values.drain(..).filter(Value::is_container));
                }
            }
            Value::Map(map) => {
                if let Some(entries) = Rc::into_inner(map.shared) {
                    pending.extend(entries.map.take().into_values().filter(Value::is_container));
                }
            }
            _ => {}
        }
    }
}
