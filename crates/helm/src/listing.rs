//! What `helm template` prints.

use std::borrow::Cow;

use bowline_manifest::{Diagnostic, Host, Inflation, yaml};

use crate::glob::{Dialect, Glob};
use crate::manifests::{SOURCE_COMMENT, framed, split};
use crate::{Chart, HookEvent, KubeVersion, Manifest, Options, Rendered, Result, Values, release_name_from, render};

/// Which parts of a release are listed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Listing {
    pub include_crds: bool,
    pub skip_hooks: bool,
    pub skip_tests: bool,
}

impl Listing {
    /// Each document, after the name of the file that it came from.
    pub fn documents(self, rendered: &Rendered) -> Result<Vec<(&str, Cow<'_, str>)>> {
        let mut documents = Vec::new();
        for crd in rendered.crds.iter().filter(|_| self.include_crds) {
            documents.push((crd.source.as_str(), yaml::decode(&crd.source, &crd.data)?));
        }
        let manifests = rendered.manifests.iter().chain(self.hooks(rendered));
        documents.extend(manifests.map(|manifest| (manifest.source.as_str(), manifest.text.as_str().into())));
        Ok(documents)
    }

    fn hooks(self, rendered: &Rendered) -> impl Iterator<Item = &Manifest> {
        let is_skipped =
            move |events: &[HookEvent]| self.skip_hooks || (self.skip_tests && events.contains(&HookEvent::Test));
        rendered.hooks.iter().filter(move |hook| !is_skipped(&hook.events)).map(|hook| &hook.manifest)
    }

    /// Hands over the text piece by piece, which spares a copy of what can be many megabytes.
    pub fn write(self, rendered: &Rendered, mut put: impl FnMut(&str)) -> Result<()> {
        let documents = self.documents(rendered)?;
        let plain = documents.len() - self.hooks(rendered).count();
        if plain == 0 {
            put("\n");
        }
        for (number, (source, text)) in (1..).zip(&documents) {
            let text = if number == plain { text.trim_end() } else { text };
            let mut pieces = framed(source, text).into_iter();
            if number == plain && text.is_empty() {
                pieces.next_back();
            }
            pieces.for_each(&mut put);
        }
        Ok(())
    }

    pub fn text(self, rendered: &Rendered) -> Result<String> {
        let mut text = String::new();
        self.write(rendered, |piece| text.push_str(piece))?;
        Ok(text)
    }
}

/// The documents of a listing whose files match each pattern in turn, as `--show-only` picks them.
pub fn show_only(listing: &str, patterns: &[String]) -> Result<String> {
    fn file(document: &str) -> Option<&str> {
        Some(document.split_once(SOURCE_COMMENT)?.1.lines().next()?.split_once('/')?.1)
    }
    let (documents, mut text) = (split(listing), String::new());
    for pattern in patterns {
        let (glob, start) = (Glob::new(pattern, Dialect::Path), text.len());
        let matches =
            |document: &&&str| file(document).zip(glob.as_ref()).is_some_and(|(file, glob)| glob.matches(file));
        documents.iter().filter(matches).for_each(|document| text.extend(["---\n", document, "\n"]));
        if text.len() == start {
            let error = Diagnostic::new(format!("no template that matches {pattern} gives any output"));
            return Err(error.with_hint("name it from the chart's directory, as in templates/service.yaml"));
        }
    }
    Ok(text)
}

/// Answers [`Host::inflate`].
pub fn inflate(host: &dyn Host, request: &Inflation<'_>) -> Result<String> {
    let mut options = Options::default();
    match (&request.release_name, &request.name_template) {
        (Some(_), Some(_)) => return Err(Diagnostic::new("give a release name or a name template, not both")),
        (Some(name), None) => options.release_name.clone_from(name),
        (None, Some(template)) => options.release_name = release_name_from(template)?,
        (None, None) => {}
    }
    if let Some(namespace) = &request.namespace {
        options.namespace.clone_from(namespace);
    }
    if let Some(version) = &request.kube_version {
        options.capabilities.kube_version = KubeVersion::parse(version)?;
    }
    options
        .capabilities
        .api_versions
        .extend(request.api_versions.iter().flat_map(|list| list.split(',')).map(String::from));
    for (file, content) in &request.values {
        options.values.merge(Values::parse(file, content)?);
    }
    let rendered = render(host, &Chart::load(request.files, &request.directory)?, &options)?;
    let &Inflation { include_crds, skip_hooks, skip_tests, .. } = request;
    Listing { include_crds, skip_hooks, skip_tests }.text(&rendered)
}
