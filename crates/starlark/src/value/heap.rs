//! What reference counts alone do not give: drops that do not recurse, and an end to cycles.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

/// What an allocation costs besides its contents.
pub(super) const OVERHEAD: usize = 32;
const MAX_DROP_DEPTH: usize = 64;

thread_local! {
    static DROP_DEPTH: Cell<usize> = const { Cell::new(0) };
    static POSTPONED: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
    static SUSPECTS: RefCell<Option<Suspects>> = const { RefCell::new(None) };
}

/// Drops the contents of a value. Deep inside another drop, it leaves that to the outermost one.
pub(super) fn release<T: 'static>(contents: T) {
    let depth = DROP_DEPTH.get();
    if depth >= MAX_DROP_DEPTH {
        let _ = POSTPONED.try_with(|postponed| postponed.borrow_mut().push(Box::new(contents)));
        return;
    }
    DROP_DEPTH.set(depth + 1);
    drop(contents);
    while depth == 0
        && let Ok(Some(next)) = POSTPONED.try_with(|postponed| postponed.borrow_mut().pop())
    {
        drop(next);
    }
    DROP_DEPTH.set(depth);
}

/// What can be changed after it is made. Every cycle passes through one.
pub(super) trait Suspect {
    fn empty(&self);
}

/// Those of one [`Thread`](crate::Thread).
#[derive(Default)]
pub(crate) struct Suspects(Vec<Weak<dyn Suspect>>);

impl Suspects {
    /// Starts a list, and returns the one that was being kept.
    pub(crate) fn open() -> Option<Self> {
        SUSPECTS.replace(Some(Self::default()))
    }

    /// Empties all that is on the list, and goes back to `outer`.
    pub(crate) fn close(outer: Option<Self>) {
        let Ok(Some(Self(suspects))) = SUSPECTS.try_with(|current| current.replace(outer)) else { return };
        suspects.iter().filter_map(Weak::upgrade).for_each(|suspect| suspect.empty());
    }
}

pub(super) fn watch<T: Suspect + 'static>(suspect: &Rc<T>) {
    SUSPECTS.with_borrow_mut(|current| {
        let Some(Suspects(suspects)) = current else { return };
        if suspects.len() == suspects.capacity() {
            suspects.retain(|suspect| suspect.strong_count() > 0);
            suspects.reserve(suspects.len());
        }
        suspects.push(Rc::<T>::downgrade(suspect));
    });
}
