//! The annotations that `buildMetadata` adds.

use std::fmt::Write as _;

use bowline_manifest::yaml::{self, Node, Text};

use crate::RemoteBase;
use crate::resource::{Id, Resource};

pub(crate) const ORIGIN: &str = "config.kubernetes.io/origin";
pub(crate) const TRANSFORMATIONS: &str = "alpha.config.kubernetes.io/transformations";

/// A file or directory, named from the root kustomization or from the root of a remote repository.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    path: Text,
    repository: Text,
    reference: Text,
}

impl Origin {
    pub(crate) fn join(&self, path: &str) -> Self {
        match RemoteBase::parse(path) {
            Some(RemoteBase { repository, directory, .. }) => Self {
                // Kustomize shows the placeholder of its clone directory for the top of a repository.
                path: if directory.is_root() { "notCloned" } else { directory.as_str() }.into(),
                repository: repository.url.into(),
                reference: repository.reference.unwrap_or_default().into(),
            },
            None => Self { path: join_paths(&self.path, path).into(), ..self.clone() },
        }
    }

    /// The annotation of an object that this file holds.
    pub(crate) fn of_file(&self) -> String {
        lines("", &[("path", &self.path), ("repo", &self.repository), ("ref", &self.reference)])
    }

    /// The annotation for a generator or transformer that this file configures.
    pub(crate) fn of_plugin(&self, kind: &str, config: Option<&Id>) -> String {
        let (name, namespace) = config.map_or(("", ""), |id| (&id.name, &id.namespace));
        lines("", &[("repo", &self.repository), ("ref", &self.reference), ("configuredIn", &self.path)])
            + "configuredBy:\n"
            + &lines("  ", &[("apiVersion", "builtin"), ("kind", kind), ("name", name), ("namespace", namespace)])
    }

    /// The reverse of [`Self::of_file`].
    pub(crate) fn of(resource: &Resource) -> Option<Self> {
        let document = yaml::parse("", resource.annotation(ORIGIN)?.as_bytes(), yaml::Rules::V3).ok()?.pop()?;
        let [path, repository, reference] = ["path", "repo", "ref"].map(|key| document.text_of(key).into());
        Some(Self { path, repository, reference })
    }
}

fn lines(indent: &str, fields: &[(&str, &str)]) -> String {
    fields.iter().filter(|(_, value)| !value.is_empty()).fold(String::new(), |mut text, (key, value)| {
        let value = yaml::to_string(&(*value).into()).replace("\n  ", " ");
        // Writing to a string cannot fail.
        let _ = write!(text, "{indent}{key}: {value}");
        text
    })
}

/// Joins and simplifies, keeping a leading `..` or `/`.
pub(crate) fn join_paths(base: &str, path: &str) -> String {
    let absolute = if base.is_empty() { path } else { base }.starts_with('/');
    let mut segments: Vec<&str> = Vec::new();
    for segment in base.split('/').chain(path.split('/')) {
        match segment {
            "" | "." => {}
            ".." if absolute || segments.last().is_some_and(|&last| last != "..") => drop(segments.pop()),
            name => segments.push(name),
        }
    }
    match (absolute, segments.join("/")) {
        (true, joined) => format!("/{joined}"),
        (false, joined) if joined.is_empty() => ".".into(),
        (false, joined) => joined,
    }
}

/// Notes that a transformer has run. An object that has lost its origin gets the transformer as one.
pub(crate) fn record_transformer(resource: &mut Resource, transformer: &str, list_it: bool) {
    if list_it {
        resource.stringify("annotations");
    }
    if resource.annotation(ORIGIN).is_none() {
        resource.annotate(ORIGIN, Node::string(transformer));
    } else if list_it {
        let earlier = resource.annotation(TRANSFORMATIONS).unwrap_or_default();
        let list = format!("{earlier}- {}\n", transformer.trim_end().replace('\n', "\n  "));
        resource.annotate(TRANSFORMATIONS, Node::string(list));
    }
}
