//! `replacements`: a value from one object, copied into fields of others.

use bowline_manifest::Diagnostic;
use bowline_manifest::yaml::record::Strictness;
use bowline_manifest::yaml::{Data, MAX_DEPTH, Node, Tag, Text};
use bowline_patch::assign;

use super::{embedded, expected};
use crate::Result;
use crate::config::Gvk;
use crate::model::{FieldOptions, Replacement, Source, Target};
use crate::resource::{Id, Resource, or_default};
use crate::select::{FieldPath, Matching, Selector};
use crate::state::Budget;
use crate::steps::Turn;

const DEFAULT_PATH: &str = "metadata.name";

/// The value to copy, and the field that it is read from again if a target changes that.
struct Copied {
    node: Node,
    source: Option<(usize, FieldPath)>,
}

impl Turn<'_, '_> {
    pub(crate) fn replace(&mut self, entries: &[Replacement]) -> Result<()> {
        for entry in entries {
            let run = |turn: &mut Self, replacement: &Replacement| {
                turn.replace_one(replacement).map_err(|error| error.at(replacement.at.clone()))
            };
            let has_targets = entry.targets.as_ref().is_some_and(|targets| !targets.is_empty());
            if entry.path.text.is_empty() {
                run(self, &Replacement { targets: entry.targets.clone().filter(|_| has_targets), ..entry.clone() })?;
                continue;
            }
            if entry.source.is_some() || has_targets {
                return Err(Diagnostic::new("the replacement has both a path and content")
                    .with_hint("keep one")
                    .at(entry.at.clone()));
            }
            let content = self.scope.read(self.build, &entry.path)?;
            let document = content.document()?;
            let replacements: Vec<Replacement> = match document.is_sequence() {
                true => content.decode(&document, Strictness::Lenient)?,
                false if document.is_null() => return Err(content.error(0, "the file holds no replacement")),
                false => vec![content.decode(&document, Strictness::Lenient)?],
            };
            replacements.iter().try_for_each(|replacement| run(self, replacement))?;
        }
        Ok(())
    }

    fn replace_one(&mut self, replacement: &Replacement) -> Result<()> {
        let targets = replacement.targets.as_ref().ok_or_else(|| Diagnostic::new("the replacement has no targets"))?;
        let mut value = match (&replacement.source, &replacement.source_value) {
            (Some(source), None) => self.read_source(source).map_err(|error| error.at(source.at.clone()))?,
            (None, Some(text)) => Copied { node: Node::scalar(text.clone(), Tag::Open), source: None },
            _ => return Err(Diagnostic::new("a replacement needs either source or sourceValue")),
        };
        targets
            .iter()
            .try_for_each(|target| self.write_target(target, &mut value).map_err(|error| error.at(target.at.clone())))
    }

    fn read_source(&self, source: &Source) -> Result<Copied> {
        let gvk = Gvk::new(&source.group, &source.version, &source.kind);
        let fits = |id: &Id| {
            gvk.selects(&id.gvk)
                && (source.name.is_empty() || id.name == source.name)
                && (source.namespace.is_empty() || or_default(&id.namespace) == source.namespace)
        };
        let namespace = if source.namespace == "default" { "" } else { &source.namespace };
        let slots = self.set.find(&source.name, namespace, |resource| resource.ids().any(fits));
        let (slot, resource) = match (slots.as_slice(), slots.first().and_then(|&slot| self.set.get(slot))) {
            (&[slot], Some(resource)) => (slot, resource),
            ([], _) => {
                return Err(Diagnostic::new(format!("the source {}/{} matches no object", source.kind, source.name)));
            }
            _ => {
                return Err(Diagnostic::new(format!("the source matches {}", self.set.describe(&slots)))
                    .with_hint("narrow it to one"));
            }
        };
        let text = if source.field_path.is_empty() { DEFAULT_PATH } else { &source.field_path };
        let blame =
            |error: Diagnostic| resource.blame(Diagnostic { message: format!("{text}: {}", error.message), ..error });
        let path = FieldPath::new(&FieldPath::split(text), Matching::Exact).map_err(blame)?;
        let found = path.get(&resource.node).map_err(blame)?.filter(|node| !node.is_empty());
        let mut node = found.ok_or_else(|| blame(Diagnostic::new("the source field is missing or empty")))?.clone();
        node.detach();
        let FieldOptions { delimiter, index, .. } = &source.options;
        if delimiter.is_empty() {
            return Ok(Copied { node, source: Some((slot, path)) });
        }
        if !node.is_scalar() {
            return Err(blame(expected("a single value to split", &node)));
        }
        let part = usize::try_from(*index).ok().and_then(|index| node.text().split(delimiter.as_str()).nth(index));
        let part = part.ok_or_else(|| {
            blame(Diagnostic::new(format!("the value has no part {index} when split at {delimiter:?}")))
        })?;
        Ok(Copied { node: Node::scalar(part, node.tag), source: None })
    }

    fn write_target(&mut self, target: &Target, value: &mut Copied) -> Result<()> {
        let select = Selector::new(target.select.as_ref().ok_or_else(|| Diagnostic::new("the target has no select"))?)?;
        let rejects = target.reject.iter().map(Selector::new).collect::<Result<Vec<_>>>()?;
        let rejected = |resource: &Resource, reject: &Selector| {
            (reject.asks_for_metadata() && reject.matches_metadata(resource))
                || (reject.asks_for_id() && resource.ids().any(|id| reject.matches_id(id)))
        };
        let slots = select.find(self.set, |resource| {
            resource.ids().any(|id| select.matches_id(id))
                && select.matches_metadata(resource)
                && !rejects.iter().any(|reject| rejected(resource, reject))
        });
        let default = [Text::from(DEFAULT_PATH)];
        let texts = if target.field_paths.is_empty() { &default[..] } else { &target.field_paths };
        let paths: Vec<_> =
            texts.iter().map(|text| (text, FieldPath::new(&FieldPath::split(text), Matching::Regex))).collect();
        for (slot, (text, path)) in slots.into_iter().flat_map(|slot| paths.iter().map(move |path| (slot, path))) {
            self.set.edit(slot, |resource| {
                let mut writer =
                    Writer { value: &value.node, options: &target.options, budget: &mut self.build.budget };
                let written =
                    path.as_ref().map_err(Clone::clone).and_then(|path| writer.write(&mut resource.node, path));
                written.map_err(|error| Diagnostic { message: format!("{text}: {}", error.message), ..error })
            })?;
            let source = value.source.as_ref().filter(|(source, _)| *source == slot);
            if let Some(fresh) = source.and_then(|(_, path)| path.get(&self.set.get(slot)?.node).ok()?) {
                value.node = fresh.clone();
                value.node.detach();
            }
        }
        Ok(())
    }
}

struct Writer<'a> {
    value: &'a Node,
    options: &'a FieldOptions,
    budget: &'a mut Budget,
}

impl Writer<'_> {
    fn write(&mut self, root: &mut Node, path: &FieldPath) -> Result<()> {
        if path.len() + self.value.depth() > MAX_DEPTH {
            return Err(Diagnostic::new(format!("values would be nested deeper than the limit of {MAX_DEPTH} levels")));
        }
        let Some((holder, steps)) = path.scalar_on_the_way(root).filter(|(holder, _)| !holder.is_null()) else {
            return self.write_matches(root, path, 0, &self.options.delimiter);
        };
        // The rest of the path leads into a JSON or YAML document held in a string. Delimiters do not apply there.
        let text = embedded::edit(holder.text(), |document| self.write_matches(document, path, steps, ""))?;
        self.budget.add_copy(text.len().saturating_sub(holder.text().len()))?;
        assign(holder, Node::scalar(text, holder.tag));
        Ok(())
    }

    fn write_matches(&mut self, root: &mut Node, path: &FieldPath, from: usize, delimiter: &str) -> Result<()> {
        let blank = self.options.create.then(|| match self.value.data {
            Data::Scalar(_) => Node::scalar("", Tag::Open),
            Data::Sequence(_) => Node::sequence(Vec::new()),
            Data::Mapping(_) => Node::mapping(Vec::new()),
        });
        match path.visit(root, from, blank.as_ref(), &mut |field| self.write_field(field, delimiter))? {
            0 if self.options.create => Err(Diagnostic::new("the target field can be neither found nor created")),
            0 => {
                Err(Diagnostic::new("the target field is missing")
                    .with_hint("set options.create, or reject this object"))
            }
            _ => Ok(()),
        }
    }

    /// A scalar keeps its type, whatever the type of the source.
    fn write_field(&mut self, field: &mut Node, delimiter: &str) -> Result<()> {
        self.budget.add_copy(self.value.weight())?;
        if delimiter.is_empty() && !field.is_scalar() {
            *field = self.value.clone();
            return Ok(());
        }
        if !field.is_scalar() {
            return Err(expected("a single value to split", field));
        }
        let mut parts: Vec<&str> =
            if delimiter.is_empty() { Vec::new() } else { field.text().split(delimiter).collect() };
        match usize::try_from(self.options.index) {
            Err(_) => parts.insert(0, self.value.text()),
            Ok(index) if index >= parts.len() => parts.push(self.value.text()),
            Ok(index) => parts[index] = self.value.text(),
        }
        assign(field, Node::scalar(parts.join(delimiter), field.tag));
        Ok(())
    }
}
