//! Kustomize's way of choosing objects, for those who hold finished ones.

use bowline_manifest::Object;
use bowline_manifest::yaml::Node;

use super::{LabelSelector, Pattern, Selector};
use crate::Result;

pub struct ObjectSelector(Selector);

impl ObjectSelector {
    /// `patterns` are regular expressions for the whole group, version, kind, name and namespace. Empty text takes any.
    pub fn new(patterns: [&str; 5], labels: &str, annotations: &str) -> Result<Self> {
        let [group, version, kind, name, namespace] =
            patterns.map(|text| (!text.is_empty()).then(|| Pattern::whole(text)).transpose());
        Ok(Self(Selector {
            parts: [group?, version?, kind?, name?, namespace?],
            labels: LabelSelector::parse(labels)?,
            annotations: LabelSelector::parse(annotations)?,
        }))
    }

    pub fn matches(&self, object: &Object) -> bool {
        let id = object.id();
        let texts = [&id.group, object.version(), &id.kind, &id.name, &id.namespace];
        let has = |selector: &LabelSelector, field: &str| {
            let pairs = Node::from_json(&object.json()["metadata"][field]);
            selector.matches(|| Some(&pairs))
        };
        self.0.parts.iter().zip(texts).all(|(part, text)| Selector::passes(part.as_ref(), text))
            && has(&self.0.labels, "labels")
            && has(&self.0.annotations, "annotations")
    }
}
