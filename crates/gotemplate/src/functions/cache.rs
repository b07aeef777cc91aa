//! What functions have compiled during one engine's life.

use std::rc::Rc;

use bowline_gostd::regexp::Pattern;

use bowline_expr::VersionRange;
use foldhash::HashMap;

use crate::engine::Budget;
use crate::{Error, Str};

/// A cache that is full starts again, which bounds its memory.
const CAPACITY: usize = 128;
const COMPILE_STEPS: usize = 10_000;

#[derive(Default)]
pub(crate) struct Caches {
    pub(super) patterns: Cache<Pattern>,
    pub(super) ranges: Cache<VersionRange>,
}

pub(super) struct Cache<T>(HashMap<Str, Rc<T>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T> Cache<T> {
    pub(super) fn get(
        &mut self,
        budget: &mut Budget,
        text: &Str,
        compile: impl FnOnce() -> Result<T, Error>,
    ) -> Result<Rc<T>, Error> {
        if let Some(compiled) = self.0.get(text) {
            return Ok(compiled.clone());
        }
        budget.spend(COMPILE_STEPS + 16 * text.len())?;
        let compiled = Rc::new(compile()?);
        if self.0.len() == CAPACITY {
            self.0.clear();
        }
        self.0.insert(text.clone(), compiled.clone());
        Ok(compiled)
    }
}
