//! The items of a collection.

use std::cell::RefCell;
use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

use bowline_starlark::{Held, Result, spend};

use super::{Item, Node};

type Shared = Rc<(Vec<Item>, Held)>;

/// A clone shares the items until one side changes them.
#[derive(Clone, Default)]
pub(crate) struct Items {
    shared: Shared,
    /// The newest items of a fragment, which overlays change in every place where it is used. Overlays add no links,
    /// so these form no cycles.
    pub(super) link: Option<Rc<RefCell<Shared>>>,
    /// Made from a dict or a list. Such a value comes back out of a fragment as one, and is printed even when empty.
    pub(super) plain: bool,
}

impl Items {
    pub(super) fn plain(items: Vec<Item>) -> Self {
        Self { plain: true, ..items.into() }
    }

    /// Makes the clones from here on one collection, as the uses of one fragment are in ytt.
    pub(crate) fn link(&mut self) {
        self.link.get_or_insert_with(|| Rc::new(RefCell::new(self.shared.clone())));
    }

    /// With what overlays have done to the collections that this is linked to. The values in it may still be outdated.
    pub(crate) fn current(&self) -> Self {
        match &self.link {
            Some(link) => Self { shared: link.borrow().clone(), ..self.clone() },
            None => self.clone(),
        }
    }

    /// Changes the items, for the linked collections too.
    pub(crate) fn edit<T>(&mut self, change: impl FnOnce(&mut Vec<Item>) -> T) -> T {
        let link = self.link.take();
        let own = std::mem::take(&mut self.shared);
        let mut items = Rc::unwrap_or_clone(link.as_ref().map_or(own, |link| link.borrow().clone())).0;
        let result = change(&mut items);
        *self = Self { link, ..items.into() };
        self.publish();
        result
    }

    pub(super) fn publish(&self) {
        if let Some(link) = &self.link {
            link.replace(self.shared.clone());
        }
    }

    pub(super) fn is_outdated(&self) -> bool {
        self.link.as_ref().is_some_and(|link| !Rc::ptr_eq(&link.borrow(), &self.shared))
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.plain
    }

    pub(crate) fn into_vec(self) -> Vec<Item> {
        Rc::unwrap_or_clone(self.shared).0
    }

    pub(crate) fn as_mut_slice(&mut self) -> &mut [Item] {
        &mut Rc::make_mut(&mut self.shared).0
    }

    pub(crate) fn push(&mut self, item: Item) {
        let (items, held) = Rc::make_mut(&mut self.shared);
        held.add(size_of::<Item>());
        items.push(item);
    }

    pub(crate) fn remove(&mut self, index: usize) {
        Rc::make_mut(&mut self.shared).0.remove(index);
    }

    /// Where a map has this key.
    pub(crate) fn find(&self, key: &Node) -> Result<Option<usize>> {
        spend(self.len() / 16)?;
        Ok(self.iter().position(|item| item.key == *key))
    }

    pub(crate) fn value_of(&self, key: &Node) -> Result<Option<&Node>> {
        Ok(self.find(key)?.map(|index| &self[index].value))
    }
}

impl From<Vec<Item>> for Items {
    fn from(items: Vec<Item>) -> Self {
        let held = Held::new(size_of::<Item>() * (1 + items.len()));
        Self { shared: Rc::new((items, held)), link: None, plain: false }
    }
}

impl FromIterator<Item> for Items {
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl Deref for Items {
    type Target = [Item];

    fn deref(&self) -> &[Item] {
        &self.shared.0
    }
}

impl fmt::Debug for Items {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
