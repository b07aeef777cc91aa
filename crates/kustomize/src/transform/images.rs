//! The `images` field.

use std::collections::HashSet;

use bowline_manifest::yaml::{Data, Node, Tag};

use super::{assign_scalar, expected};
use crate::Result;
use crate::config::{Create, FieldSpec};
use crate::index::Buckets;
use crate::model::Image;
use crate::resource::Resource;
use crate::select::{Mask, Pattern};
use crate::set::ResourceSet;

const TAG_AND_DIGEST: &str = "(:[a-zA-Z0-9_.{}-]*)?(@sha256:[a-zA-Z0-9_.{}-]*)?$";

struct Rule<'a> {
    image: &'a Image,
    /// `None` for a name that needs no engine.
    pattern: Option<Pattern>,
}

impl<'a> Rule<'a> {
    fn new(image: &'a Image) -> Result<Self> {
        let pattern = (!Pattern::is_plain(&image.name)).then(|| Pattern::compile(&image.name, "^", TAG_AND_DIGEST));
        Ok(Self { image, pattern: pattern.transpose().map_err(|error| error.at(image.at.clone()))? })
    }

    fn matches(&self, reference: &str) -> bool {
        if let Some(pattern) = &self.pattern {
            return pattern.matches(reference);
        }
        let is_word = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.{}-".contains(&byte));
        Pattern::strip_plain(&self.image.name, reference).is_some_and(|rest| {
            let (tag, digest) = rest.split_once("@sha256:").unwrap_or((rest, ""));
            is_word(digest) && (tag.is_empty() || tag.strip_prefix(':').is_some_and(is_word))
        })
    }

    fn rewrite(&self, reference: &str) -> String {
        // A colon before the first slash belongs to the registry's port.
        let host = reference.find('/').unwrap_or(0);
        let split = |text: &'_ str, separator| text[host..].find(separator).map(|at| host + at);
        let (rest, digest) =
            split(reference, '@').map_or((reference, ""), |at| (&reference[..at], &reference[at + 1..]));
        let (name, tag) = split(rest, ':').map_or((rest, ""), |at| (&rest[..at], &rest[at + 1..]));
        let Image { new_name, new_tag, tag_suffix, digest: new_digest, .. } = self.image;
        let (tag, digest) = if !new_tag.is_empty() || !new_digest.is_empty() {
            (new_tag.to_string(), new_digest.as_str())
        } else {
            (format!("{tag}{tag_suffix}"), if tag_suffix.is_empty() { digest } else { "" })
        };
        let part =
            |separator: &str, text: &str| if text.is_empty() { String::new() } else { format!("{separator}{text}") };
        [if new_name.is_empty() { name } else { new_name }, &part(":", &tag), &part("@", digest)].concat()
    }
}

/// Spares trying every rule on every image.
#[derive(Default)]
struct RuleIndex {
    masks: HashSet<Mask>,
    by_name: Buckets,
    with_pattern: Vec<usize>,
}

impl RuleIndex {
    fn new(rules: &[Rule<'_>]) -> Self {
        let mut index = Self::default();
        for (number, Rule { image, pattern }) in rules.iter().enumerate() {
            if pattern.is_some() {
                index.with_pattern.push(number);
            } else {
                index.masks.insert(Mask::of(&image.name));
                index.by_name.add(image.name.as_str(), number);
            }
        }
        index
    }

    fn candidates(&self, reference: &str) -> impl Iterator<Item = usize> {
        let names = self.masks.iter().filter_map(|mask| mask.apply(reference));
        names.flat_map(|name| self.by_name.get(name.as_str())).chain(&self.with_pattern).copied()
    }
}

/// Applies each entry in turn, so a later one sees what an earlier one wrote.
pub(crate) fn set_images(set: &mut ResourceSet, images: &[Image], specs: &[FieldSpec]) -> Result<()> {
    if images.is_empty() {
        return Ok(());
    }
    let rules = images.iter().map(Rule::new).collect::<Result<Vec<_>>>()?;
    let index = RuleIndex::new(&rules);
    set.edit_all(|resource| {
        if resource.id.gvk.kind == "CustomResourceDefinition" {
            return Ok(());
        }
        let mut next = 0;
        loop {
            let mut first: Option<usize> = None;
            visit_images(resource, specs, &mut |field| {
                let matching =
                    index.candidates(field.text()).filter(|&rule| rule >= next && rules[rule].matches(field.text()));
                first = matching.chain(first).min();
                Ok(())
            })?;
            let Some(number) = first else { return Ok(()) };
            let rule = &rules[number];
            visit_images(resource, specs, &mut |field| match rule.matches(field.text()) {
                true => assign_scalar(field, &rule.rewrite(field.text()), Tag::Open),
                false => Ok(()),
            })?;
            next = number + 1;
        }
    })
}

/// Visits the containers at any depth and then what the specs name, so most images twice, as kustomize does.
fn visit_images(
    resource: &mut Resource,
    specs: &[FieldSpec],
    visitor: &mut dyn FnMut(&mut Node) -> Result<()>,
) -> Result<()> {
    let mut checked = |field: &mut Node| {
        if field.is_scalar() { visitor(field) } else { Err(expected("the name of an image", field)) }
    };
    visit_containers(&mut resource.node, &mut checked)?;
    specs.iter().try_for_each(|spec| spec.visit(resource, Create::Nothing, &mut checked))
}

fn visit_containers(node: &mut Node, visitor: &mut dyn FnMut(&mut Node) -> Result<()>) -> Result<()> {
    match &mut node.data {
        Data::Scalar(_) => Ok(()),
        Data::Sequence(items) => items.iter_mut().try_for_each(|item| visit_containers(item, visitor)),
        Data::Mapping(fields) => fields.iter_mut().try_for_each(|field| {
            visit_containers(&mut field.value, visitor)?;
            let containers =
                field.value.items_mut().filter(|_| matches!(field.key.as_str(), "containers" | "initContainers"));
            containers.into_iter().flatten().try_for_each(|container| {
                match container.is_mapping() || container.is_null() {
                    true => container.get_mut("image").map_or(Ok(()), &mut *visitor),
                    false => Err(expected("a container", container)),
                }
            })
        }),
    }
}
