//! Copies of a whole tree, each with the newest items of the fragments in it. What does not change stays shared.

use bowline_manifest::Position;
use bowline_starlark::{Result, spend};

use super::{Annotation, Node};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    Refresh,
    Detach,
    Settle,
    Overlay,
}

impl Node {
    pub(crate) fn refreshed(&self) -> Result<Self> {
        self.after(Pass::Refresh, None)
    }

    /// Linked to nothing.
    pub(crate) fn detached(&self) -> Result<Self> {
        self.after(Pass::Detach, None)
    }

    /// Detached, with no dicts and lists left. Items that were written nowhere take the position of what holds them.
    pub(crate) fn settled(&self, position: Option<&Position>) -> Result<Self> {
        self.after(Pass::Settle, position)
    }

    /// As an overlay leaves it: settled, but still linked, and without the annotations of overlays.
    pub(crate) fn overlaid(&self, position: Option<&Position>) -> Result<Self> {
        self.after(Pass::Overlay, position)
    }

    fn after(&self, pass: Pass, position: Option<&Position>) -> Result<Self> {
        Ok(self.rewrite(pass, position)?.unwrap_or_else(|| self.clone()))
    }

    /// `None` if nothing changes.
    fn rewrite(&self, pass: Pass, position: Option<&Position>) -> Result<Option<Self>> {
        let Some((kind, items)) = self.collection() else { return Ok(None) };
        let (mut changed, mut items) = (items.is_outdated(), items.current());
        spend(1 + items.len() / 4)?;
        if matches!(pass, Pass::Detach | Pass::Settle) {
            changed |= items.link.take().is_some();
        }
        if matches!(pass, Pass::Settle | Pass::Overlay) {
            changed |= std::mem::take(&mut items.plain);
        }
        for index in 0..items.len() {
            let item = &items[index];
            let placed = position.filter(|_| item.position.is_none() && matches!(pass, Pass::Settle | Pass::Overlay));
            let value = item.value.rewrite(pass, item.at().or(position))?;
            let strip = pass == Pass::Overlay && item.annotations().iter().any(Annotation::is_for_overlay);
            if value.is_some() || strip || placed.is_some() {
                changed = true;
                let item = &mut items.as_mut_slice()[index];
                item.position = item.position.take().or_else(|| placed.cloned());
                if let Some(value) = value {
                    item.value = value;
                }
                if strip {
                    item.drop_overlay_annotations();
                }
            }
        }
        if pass == Pass::Overlay {
            items.publish();
        }
        Ok(changed.then(|| kind.of(items)))
    }
}
