//! Choosing objects, and fields within them.

mod labels;
mod object;
mod path;
mod pattern;

use bowline_manifest::Diagnostic;

use labels::LabelSelector;
pub use object::ObjectSelector;
pub(crate) use path::{FieldPath, Matching, split_escaped};
pub(crate) use pattern::{End, Mask, Pattern};

use crate::Result;
use crate::config::Gvk;
use crate::index::Facet;
use crate::model;
use crate::resource::{Id, Resource};
use crate::set::ResourceSet;

/// A `target` or `select`: each part is a regular expression for the whole value, and an empty one takes any.
pub(crate) struct Selector {
    parts: [Option<Pattern>; 5],
    labels: LabelSelector,
    annotations: LabelSelector,
}

impl Selector {
    pub(crate) fn new(written: &model::Selector) -> Result<Self> {
        let located = |error: Diagnostic| error.at(written.at.clone());
        let whole = |text: &str| (!text.is_empty()).then(|| Pattern::whole(text)).transpose().map_err(located);
        Ok(Self {
            parts: [
                whole(&written.group)?,
                whole(&written.version)?,
                whole(&written.kind)?,
                whole(&written.name)?,
                whole(&written.namespace)?,
            ],
            labels: LabelSelector::parse(&written.labels).map_err(located)?,
            annotations: LabelSelector::parse(&written.annotations).map_err(located)?,
        })
    }

    fn passes(part: Option<&Pattern>, text: &str) -> bool {
        part.is_none_or(|pattern| pattern.matches(text))
    }

    fn matches_type(&self, gvk: &Gvk) -> bool {
        let [group, version, kind, ..] = self.parts.each_ref().map(Option::as_ref);
        Self::passes(kind, &gvk.kind) && Self::passes(group, &gvk.group) && Self::passes(version, &gvk.version)
    }

    pub(crate) fn matches_id(&self, id: &Id) -> bool {
        let [.., name, namespace] = self.parts.each_ref().map(Option::as_ref);
        self.matches_type(&id.gvk) && Self::passes(name, &id.name) && Self::passes(namespace, &id.namespace)
    }

    pub(crate) fn matches_metadata(&self, resource: &Resource) -> bool {
        self.labels.matches(|| resource.metadata("labels"))
            && self.annotations.matches(|| resource.metadata("annotations"))
    }

    pub(crate) fn asks_for_id(&self) -> bool {
        self.parts.iter().any(Option::is_some)
    }

    pub(crate) fn asks_for_metadata(&self) -> bool {
        !self.labels.is_empty() || !self.annotations.is_empty()
    }

    /// The objects that pass `test`, which must ask for this selector's name and namespace, now or earlier.
    pub(crate) fn find(&self, set: &ResourceSet, test: impl Fn(&Resource) -> bool) -> Vec<usize> {
        let [.., name, namespace] = self.parts.each_ref().map(|part| part.as_ref().and_then(Pattern::plain));
        let pairs = [("labels", &self.labels), ("annotations", &self.annotations)];
        let pair = pairs.into_iter().find_map(|(field, selector)| Some((field, selector.required_pair()?)));
        match (name, pair) {
            (Some(name), _) if name.contains('.') => {
                set.find_under(Some(Facet::Masked(Mask::of(name))), (name, ""), test)
            }
            (Some(name), _) => {
                set.find(name, namespace.filter(|namespace| !namespace.contains('.')).unwrap_or_default(), test)
            }
            (None, Some((field, (key, value)))) => {
                set.find_under(Some(Facet::Pair(field, key.into())), (value, ""), test)
            }
            (None, None) => self.find_by_affix(set, test),
        }
    }

    fn find_by_affix(&self, set: &ResourceSet, test: impl Fn(&Resource) -> bool) -> Vec<usize> {
        let [.., name, _] = &self.parts;
        let Some((end, affixes)) = name.as_ref().and_then(Pattern::affixes) else { return set.find("", "", test) };
        let under = |affix: &String| set.find_under(Some(Facet::Affix(end, affix.len())), (affix, ""), &test);
        let mut slots: Vec<usize> = affixes.iter().flat_map(under).collect();
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    /// The targets of a patch, which may be named as they were at first or as they are now, but not as in between.
    pub(crate) fn select(&self, set: &ResourceSet) -> Vec<usize> {
        let [.., name, namespace] = self.parts.each_ref().map(Option::as_ref);
        self.find(set, |resource| {
            let ids = [&resource.id, resource.original_id()];
            self.matches_type(&resource.id.gvk)
                && ids.iter().any(|id| Self::passes(name, &id.name))
                && ids.iter().any(|id| Self::passes(namespace, id.scope()))
                && self.matches_metadata(resource)
        })
    }
}
