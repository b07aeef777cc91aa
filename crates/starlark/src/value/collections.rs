use std::cell::{Cell, Ref, RefCell};
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use indexmap::IndexMap;

use super::heap::{self, OVERHEAD, Suspect};
use crate::budget::{charge, refund};
use crate::error::bail;
use crate::{Held, Result, Value, reserve, spend};

/// A hashable value, with its hash.
#[derive(Clone)]
pub(crate) struct Key {
    hash: u64,
    pub(crate) value: Value,
}

impl Key {
    pub(crate) fn new(value: Value) -> Result<Self> {
        Ok(Self { hash: value.hash()?, value })
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl PartialEq for Key {
    /// Keys fail to compare only at a limit, which the next step meets again.
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && self.value.equals(&other.value).unwrap_or(false)
    }
}

impl Eq for Key {}

pub(crate) type Table = IndexMap<Key, Value, foldhash::fast::FixedState>;

pub(crate) trait Contents: Default + 'static {
    const NAME: &str;
    const ITEM_BYTES: usize;
    fn len(&self) -> usize;
    fn capacity(&self) -> usize;
}

impl Contents for Vec<Value> {
    const NAME: &str = "list";
    const ITEM_BYTES: usize = size_of::<Value>();

    fn len(&self) -> usize {
        self.len()
    }

    fn capacity(&self) -> usize {
        self.capacity()
    }
}

impl Contents for Table {
    const NAME: &str = "hash table";
    const ITEM_BYTES: usize = size_of::<(Key, Value)>() + 24;

    fn len(&self) -> usize {
        self.len()
    }

    fn capacity(&self) -> usize {
        self.capacity()
    }
}

/// Asks for a list of `count` items, and pays for filling it.
pub(crate) fn reserve_items(count: usize) -> Result<()> {
    reserve(count.saturating_mul(size_of::<Value>()))?;
    spend(1 + count / 4)
}

/// Adds to a list that is being built, within the limits.
pub(crate) fn push(items: &mut Vec<Value>, item: Value) -> Result<()> {
    spend(1)?;
    reserve((items.len() + 1) * size_of::<Value>())?;
    items.push(item);
    Ok(())
}

/// The contents of a list, dictionary or set, and what forbids changing them.
pub(crate) struct Shared<T: Contents> {
    contents: RefCell<T>,
    is_frozen: Cell<bool>,
    is_watched: Cell<bool>,
    pub(super) iterators: Cell<usize>,
    bytes: Cell<usize>,
}

impl<T: Contents> Shared<T> {
    fn new(contents: T) -> Rc<Self> {
        let shared = Self {
            contents: contents.into(),
            is_frozen: false.into(),
            is_watched: false.into(),
            iterators: 0.into(),
            bytes: 0.into(),
        };
        shared.account();
        Rc::new(shared)
    }

    fn account(&self) {
        let bytes = 2 * OVERHEAD + size_of::<Self>() + self.read().capacity() * T::ITEM_BYTES;
        refund(self.bytes.replace(bytes));
        charge(bytes);
    }

    pub(crate) fn read(&self) -> Ref<'_, T> {
        self.contents.borrow()
    }

    /// `change` must not look at other containers, since this one may be among them.
    pub(crate) fn edit<R>(self: &Rc<Self>, verb: &str, change: impl FnOnce(&mut T) -> R) -> Result<R> {
        if self.is_frozen.get() {
            bail!("cannot {verb} frozen {}", T::NAME);
        }
        let Some(mut contents) = self.contents.try_borrow_mut().ok().filter(|_| self.iterators.get() == 0) else {
            bail!("cannot {verb} {} during iteration", T::NAME);
        };
        let capacity = contents.capacity();
        let outcome = change(&mut contents);
        let (length, has_grown) = (contents.len(), contents.capacity() != capacity);
        drop(contents);
        if !self.is_watched.replace(true) {
            heap::watch(self);
        }
        if has_grown {
            self.account();
            reserve(length * T::ITEM_BYTES)?;
        }
        Ok(outcome)
    }

    /// Whether it was not frozen yet.
    pub(super) fn freeze(&self) -> bool {
        !self.is_frozen.replace(true)
    }
}

impl<T: Contents> Suspect for Shared<T> {
    fn empty(&self) {
        heap::release(self.contents.take());
    }
}

impl<T: Contents> Drop for Shared<T> {
    fn drop(&mut self) {
        refund(self.bytes.get());
        self.empty();
    }
}

#[derive(Clone)]
pub struct List(pub(crate) Rc<Shared<Vec<Value>>>);

impl List {
    pub fn new(items: Vec<Value>) -> Self {
        Self(Shared::new(items))
    }

    pub fn to_vec(&self) -> Vec<Value> {
        self.0.read().clone()
    }

    pub(crate) fn extend(&self, verb: &str, iterable: &Value) -> Result<()> {
        let more = iterable.to_vec()?;
        reserve((self.0.read().len() + more.len()) * size_of::<Value>())?;
        self.0.edit(verb, |items| items.extend(more))
    }
}

/// It keeps the order of insertion.
#[derive(Clone)]
pub struct Dict(pub(crate) Rc<Shared<Table>>);

impl Dict {
    pub fn new() -> Self {
        Self::of(Table::default())
    }

    pub(crate) fn of(table: Table) -> Self {
        Self(Shared::new(table))
    }

    pub fn insert(&self, key: Value, value: Value) -> Result<()> {
        let key = Key::new(key)?;
        self.0.edit("insert into", |table| table.insert(key, value)).map(drop)
    }

    pub fn get(&self, key: &Value) -> Result<Option<Value>> {
        Ok(self.0.read().get(&Key::new(key.clone())?).cloned())
    }

    pub fn items(&self) -> Vec<(Value, Value)> {
        self.0.read().iter().map(|(key, value)| (key.value.clone(), value.clone())).collect()
    }
}

impl Default for Dict {
    fn default() -> Self {
        Self::new()
    }
}

/// It keeps the order of insertion.
#[derive(Clone)]
pub struct Set(pub(crate) Rc<Shared<Table>>);

impl Set {
    pub(crate) fn of(members: impl Iterator<Item = Value>) -> Result<Self> {
        let set = Self(Shared::new(Table::default()));
        for member in members {
            let key = Key::new(member)?;
            set.0.edit("insert into", |table| table.insert(key, Value::None))?;
        }
        Ok(set)
    }
}

#[derive(Clone)]
pub struct Tuple(Rc<TupleItems>);

struct TupleItems {
    items: Box<[Value]>,
    /// Freezing visits a tuple once, however many paths lead to it.
    is_frozen: Cell<bool>,
    _held: Held,
}

impl Tuple {
    pub(super) fn new(items: Vec<Value>) -> Self {
        let held = Held::new(3 * OVERHEAD + items.len() * size_of::<Value>());
        Self(Rc::new(TupleItems { items: items.into(), is_frozen: false.into(), _held: held }))
    }

    pub(super) fn freeze(&self) -> bool {
        !self.0.is_frozen.replace(true)
    }
}

impl Deref for Tuple {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.0.items
    }
}

impl Drop for TupleItems {
    fn drop(&mut self) {
        heap::release(std::mem::take(&mut self.items));
    }
}
