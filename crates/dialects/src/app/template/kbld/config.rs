//! kbld's `Config` documents and imgpkg's lock files.

use std::collections::BTreeMap;

use bowline_manifest::{Diagnostic, yaml};
use serde::Deserialize;
use serde_json::{Value, json};

use super::search::{Rule, repository_of};

const KINDS: [&str; 5] = ["Config", "Sources", "ImageOverrides", "ImageDestinations", "ImageKeys"];
/// In a lock file: the name that manifests use for an image, and what kbld knows of where it came from.
const LOCK_ID: &str = "kbld.carvel.dev/id";
const LOCK_ORIGINS: &str = "kbld.carvel.dev/origins";

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Config {
    sources: Vec<Subject>,
    overrides: Vec<Override>,
    keys: Vec<String>,
    search_rules: Vec<Rule>,
}

/// The images that an entry is about.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Subject {
    image: Option<String>,
    image_repo: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Override {
    #[serde(flatten)]
    subject: Subject,
    new_image: String,
    preresolved: bool,
    tag_selection: Option<Value>,
    platform_selection: Option<Value>,
    origins: Vec<Value>,
}

#[derive(Deserialize)]
struct Lock {
    images: Option<Vec<Locked>>,
}

#[derive(Deserialize)]
struct Locked {
    image: String,
    annotations: Option<BTreeMap<String, String>>,
}

pub(super) struct Image {
    pub(super) url: String,
    pub(super) origins: Vec<Value>,
}

impl Subject {
    pub(super) fn includes(&self, name: &str) -> bool {
        match &self.image {
            Some(image) => image == name,
            None => self.image_repo.as_deref() == Some(repository_of(name)),
        }
    }
}

impl Config {
    /// Adds what the document says, and returns false if it is not for kbld.
    pub(super) fn take_in(&mut self, document: &Value) -> Result<bool, Diagnostic> {
        let kind = document["kind"].as_str().unwrap_or_default();
        let unreadable = |error| Diagnostic::new(format!("the {kind} cannot be read: {error}"));
        if document["apiVersion"] == "kbld.k14s.io/v1alpha1" && KINDS.contains(&kind) {
            let mut document = document.clone();
            document.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
            let Self { sources, overrides, keys, search_rules } = Self::deserialize(&document).map_err(unreadable)?;
            self.sources.extend(sources);
            self.overrides.extend(overrides);
            self.keys.extend(keys);
            self.search_rules.extend(search_rules);
        } else if document["apiVersion"] == "imgpkg.carvel.dev/v1alpha1" && kind == "ImagesLock" {
            for Locked { image, annotations } in
                Lock::deserialize(document).map_err(unreadable)?.images.unwrap_or_default()
            {
                let mut annotations = annotations.unwrap_or_default();
                let origins =
                    yaml::parse_json(LOCK_ORIGINS, annotations.remove(LOCK_ORIGINS).unwrap_or_default().as_bytes())?;
                self.overrides.push(Override {
                    subject: Subject { image: annotations.remove(LOCK_ID), image_repo: None },
                    origins: origins.iter().filter_map(|(list, _)| list.as_array()).flatten().cloned().collect(),
                    new_image: image,
                    preresolved: true,
                    ..Override::default()
                });
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// In the order in which they are tried.
    pub(super) fn rules(&self) -> Vec<Rule> {
        let named = self.keys.iter().map(|key| Rule::for_key(key));
        named.chain(self.search_rules.iter().cloned()).chain([Rule::for_key("image")]).collect()
    }

    pub(super) fn resolve(&self, name: &str) -> Result<Image, Diagnostic> {
        let found = self.overrides.iter().find(|it| it.subject.includes(name));
        let url = found.map(|it| it.new_image.as_str()).filter(|url| !url.is_empty()).unwrap_or(name);
        let is_selected = found.is_some_and(|it| it.tag_selection.is_some() || it.platform_selection.is_some());
        let refuse = |what: &str| {
            let message =
                format!("kbld would {what} the image {url}, which this release of Bowline does not implement");
            Diagnostic::new(message).with_hint(
                "add a lock file that lists it, such as .imgpkg/images.yml, to the step's paths; or give the image by \
                 its digest; or remove the step",
            )
        };
        match (found.filter(|it| it.preresolved), url.split_once('@')) {
            (Some(found), _) => {
                let mut origins = found.origins.clone();
                if !origins.iter().any(|origin| origin["preresolved"]["url"] == url) {
                    origins.push(json!({"preresolved": {"url": url}}));
                }
                Ok(Image { url: url.to_owned(), origins })
            }
            _ if self.sources.iter().any(|source| source.includes(url)) => Err(refuse("build")),
            (None, Some((_, digest))) if !is_selected => {
                Ok(Image { url: format!("{}@{digest}", qualified(repository_of(url))), origins: Vec::new() })
            }
            _ => Err(refuse("ask a registry to resolve")),
        }
    }
}

/// With Docker Hub spelt out, as kbld writes an image that has a digest already.
fn qualified(repository: &str) -> String {
    match repository.split_once('/') {
        Some(("docker.io" | "index.docker.io", path)) if !path.contains('/') => {
            format!("index.docker.io/library/{path}")
        }
        Some(("docker.io", path)) => format!("index.docker.io/{path}"),
        Some((host, _)) if host.contains(['.', ':']) => repository.to_owned(),
        Some(_) => format!("index.docker.io/{repository}"),
        None => format!("index.docker.io/library/{repository}"),
    }
}
