//! Trees in flat arrays. Most of a chart is parsed and never run, so its speed is that of building and freeing them.

use std::marker::PhantomData;
use std::ops::Index;

/// Siblings that lie side by side in an arena.
#[derive(Clone, Copy)]
pub(crate) struct Run<T> {
    start: u32,
    length: u32,
    of: PhantomData<T>,
}

pub(crate) struct Arena<T> {
    items: Vec<T>,
    /// The runs that are being parsed, the innermost last.
    pending: Vec<T>,
}

impl<T> Run<T> {
    pub(crate) const EMPTY: Self = Self { start: 0, length: 0, of: PhantomData };

    pub(crate) fn is_empty(&self) -> bool {
        self.length == 0
    }
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self { items: Vec::new(), pending: Vec::new() }
    }
}

impl<T: Copy> Arena<T> {
    /// Starts a run, which takes what is pushed until `close` is given this mark.
    pub(super) fn open(&self) -> usize {
        self.pending.len()
    }

    pub(super) fn push(&mut self, item: T) {
        self.pending.push(item);
    }

    pub(super) fn close(&mut self, mark: usize) -> Run<T> {
        let run = Run { start: self.items.len() as u32, length: (self.pending.len() - mark) as u32, of: PhantomData };
        self.items.extend_from_slice(&self.pending[mark..]);
        self.pending.truncate(mark);
        run
    }

    pub(super) fn bytes(&self) -> usize {
        (self.items.capacity() + self.pending.capacity()) * size_of::<T>()
    }
}

impl<T> Index<Run<T>> for Arena<T> {
    type Output = [T];

    #[inline]
    fn index(&self, run: Run<T>) -> &[T] {
        &self.items[run.start as usize..][..run.length as usize]
    }
}
