//! Finding and reading what a kustomization names, through the host alone.

mod chart;
mod documents;
mod encrypted;
mod remote;
mod survey;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use bowline_manifest::yaml::record::{Decoder, Located, Strictness};
use bowline_manifest::yaml::{self, Node, Rules};
use bowline_manifest::{Answer, Diagnostic, Entry, EntryKind, Files, Position, RemoteGit, Tree, TreePath};
use bytes::Bytes;

pub(crate) use chart::ChartFiles;
pub(crate) use documents::{Content, restyle};
pub use remote::RemoteBase;

use crate::model::{self, Kustomization};
use crate::origin::Origin;
use crate::resource::Resource;
use crate::state::{Build, Input, MAX_INCLUDE_DEPTH};
use crate::{KUSTOMIZATION_FILES, LoadRestriction, Result};

/// A path in the host's files, or in a remote repository.
type Place = (Option<RemoteGit>, TreePath);

/// What a build has looked up already, so that a base used many times is read once or twice.
#[derive(Default)]
pub(crate) struct Cache {
    entries: HashMap<Place, Option<Entry>>,
    kustomizations: HashMap<Place, Rc<KustomizationFile>>,
    /// `None` after a file's first use: most have no second, and keeping their objects would cost a copy.
    objects: HashMap<Place, Option<Vec<Resource>>>,
    repositories: HashMap<RemoteGit, Arc<Tree>>,
    sizes: HashMap<Place, Input>,
}

pub(crate) struct KustomizationFile {
    pub(crate) name: String,
    pub(crate) spec: Kustomization,
}

/// What an entry of `resources` turns out to be.
pub(crate) enum Included<'p> {
    Objects(Vec<Resource>),
    Directory(Scope<'p>),
}

/// The directory of one kustomization.
pub(crate) struct Scope<'p> {
    parent: Option<&'p Scope<'p>>,
    remote: Option<(RemoteGit, Arc<Tree>)>,
    directory: TreePath,
    /// Whether this is the root or was named by URL, so that no survey has covered it.
    is_entrance: bool,
    pub(crate) origin: Origin,
}

fn is_http(path: &str) -> bool {
    path.split_once(':')
        .is_some_and(|(scheme, _)| ["http", "https"].iter().any(|known| scheme.eq_ignore_ascii_case(known)))
}

impl<'p> Scope<'p> {
    pub(crate) fn root(build: &mut Build<'_>, directory: &TreePath) -> Result<Self> {
        Self::entrance(build, None, directory)
    }

    pub(crate) fn remote_root(build: &mut Build<'_>, base: &RemoteBase) -> Result<Self> {
        let tree = match build.cache.repositories.get(&base.repository) {
            Some(tree) => tree.clone(),
            None => fetched(&base.repository.url, build.host.fetch_git(&base.repository))?,
        };
        build.cache.repositories.insert(base.repository.clone(), tree.clone());
        Self::entrance(build, Some((base.repository.clone(), tree)), &base.directory)
    }

    fn entrance(build: &mut Build<'_>, remote: Option<(RemoteGit, Arc<Tree>)>, directory: &TreePath) -> Result<Self> {
        let mut scope =
            Self { parent: None, remote, directory: directory.clone(), is_entrance: true, origin: Origin::default() };
        scope.directory = scope.existing_directory(build, directory)?;
        Ok(scope)
    }

    pub(crate) fn directory_name(&self) -> &str {
        self.directory.file_name()
    }

    fn files<'s>(&'s self, build: &Build<'s>) -> &'s dyn Files {
        self.remote.as_ref().map_or(build.host.files(), |(_, tree)| &**tree)
    }

    fn repository(&self) -> Option<&RemoteGit> {
        self.remote.as_ref().map(|(repository, _)| repository)
    }

    fn place(&self, path: &TreePath) -> Place {
        (self.repository().cloned(), path.clone())
    }

    /// How messages name a path.
    fn label(&self, build: &Build<'_>, path: &TreePath) -> Arc<str> {
        if let Some(repository) = self.repository() {
            return format!("{}//{path}", remote::without_credentials(&repository.url)).into();
        }
        let (mut base, mut ups) = (build.options.display_root.clone(), String::new());
        loop {
            match path.strip_prefix(&base) {
                Some("") if ups.is_empty() => return ".".into(),
                Some(rest) if base.is_root() && !ups.is_empty() => return format!("/{rest}").into(),
                Some(rest) => return (ups + rest).into(),
                None => (base, ups) = (base.parent().unwrap_or_default(), ups + "../"),
            }
        }
    }

    fn stat(&self, build: &mut Build<'_>, path: &TreePath) -> Result<Option<Entry>> {
        let place = self.place(path);
        if let Some(known) = build.cache.entries.get(&place) {
            return Ok(known.clone());
        }
        let entry = self.files(build).stat(path).optional().map_err(Diagnostic::new)?;
        build.cache.entries.insert(place, entry.clone());
        Ok(entry)
    }

    fn existing_directory(&self, build: &mut Build<'_>, path: &TreePath) -> Result<TreePath> {
        match self.stat(build, path)? {
            Some(Entry { path, kind: EntryKind::Directory }) => Ok(path),
            Some(_) => Err(Diagnostic::new(format!("{} is a file, not a directory", self.label(build, path)))),
            None => Err(self.missing(build, path)),
        }
    }

    fn missing(&self, build: &Build<'_>, path: &TreePath) -> Diagnostic {
        Diagnostic::new(format!("{} does not exist", self.label(build, path)))
    }

    fn resolve(&self, path: &str) -> Result<TreePath> {
        if path.is_empty() {
            return Err(Diagnostic::new("a path is empty"));
        }
        self.directory.join(path).map_err(|error| Diagnostic::new(error.to_string()))
    }

    /// The real path of a file that this kustomization may read.
    fn permitted_file(&self, build: &mut Build<'_>, path: &TreePath) -> Result<TreePath> {
        let entry = self.stat(build, path)?.ok_or_else(|| self.missing(build, path))?;
        if entry.kind == EntryKind::Directory {
            return Err(Diagnostic::new(format!("{} is a directory, not a file", self.label(build, path))));
        }
        let restricted = self.remote.is_some() || build.options.load_restriction == LoadRestriction::RootOnly;
        if restricted && entry.path.strip_prefix(&self.directory).is_none() {
            let message = format!("{} is outside the kustomization's directory", self.label(build, &entry.path));
            let flag = if self.remote.is_some() { "" } else { ", or use --load-restrictor LoadRestrictionsNone" };
            return Err(
                Diagnostic::new(message).with_hint(format!("move it inside, or include it through a base{flag}"))
            );
        }
        Ok(entry.path)
    }

    fn read_path(&self, build: &mut Build<'_>, path: &TreePath) -> Result<Content> {
        let real = self.permitted_file(build, path)?;
        let bytes = self.files(build).read(&real).optional().map_err(Diagnostic::new)?;
        Ok(Content::file(self.label(build, path), bytes.ok_or_else(|| self.missing(build, path))?))
    }

    /// Reads a file or a URL.
    pub(crate) fn read(&self, build: &mut Build<'_>, path: &Located) -> Result<Content> {
        let content = if is_http(&path.text) {
            fetched(&path.text, build.host.fetch_url(&path.text)).map(|bytes| url_content(&path.text, bytes))
        } else {
            self.resolve(&path.text).and_then(|resolved| self.read_path(build, &resolved))
        };
        content.map_err(|error| error.at(path.at.clone()))
    }

    pub(crate) fn include(&'p self, build: &mut Build<'_>, entry: &str) -> Result<Included<'p>> {
        if is_http(entry) {
            return self.include_url(build, entry);
        }
        let path = self.resolve(entry)?;
        if self.stat(build, &path)?.is_none_or(|found| found.kind != EntryKind::File) {
            return self.enter(build, entry).map(Included::Directory);
        }
        let place = self.place(&self.permitted_file(build, &path)?);
        if let Some(Some(objects)) = build.cache.objects.get(&place) {
            return Ok(Included::Objects(objects.clone()));
        }
        let objects = self.read_path(build, &path)?.objects(build)?;
        let keep = build.cache.objects.contains_key(&place).then(|| objects.clone());
        build.cache.objects.insert(place, keep);
        Ok(Included::Objects(objects))
    }

    /// A URL is a file if it serves objects, and otherwise a repository.
    fn include_url(&'p self, build: &mut Build<'_>, url: &str) -> Result<Included<'p>> {
        let answer = build.host.fetch_url(url);
        let may_be_repository = !matches!(answer, Answer::Unknown(_)) && RemoteBase::parse(url).is_some();
        let objects = fetched(url, answer).and_then(|bytes| {
            build.budget.add_input(Input::of(&bytes))?;
            url_content(url, bytes).objects(build)
        });
        match objects {
            Ok(objects) => Ok(Included::Objects(objects)),
            Err(as_file) if may_be_repository => self
                .enter(build, url)
                .map(Included::Directory)
                .map_err(|as_git| Diagnostic::new(format!("as a file: {as_file}; as a Git repository: {as_git}"))),
            Err(as_file) => Err(as_file),
        }
    }

    /// The scope of a base or a component.
    pub(crate) fn enter(&'p self, build: &mut Build<'_>, entry: &str) -> Result<Scope<'p>> {
        let mut child = match RemoteBase::parse(entry) {
            Some(base) => Scope::remote_root(build, &base)?,
            None if entry.starts_with('/') => {
                return Err(Diagnostic::new(format!("{entry} is not a file, and a directory's path must be relative")));
            }
            None => {
                let directory = self.existing_directory(build, &self.resolve(entry)?)?;
                Scope {
                    parent: None,
                    remote: self.remote.clone(),
                    directory,
                    is_entrance: false,
                    origin: Origin::default(),
                }
            }
        };
        child.parent = Some(self);
        if build.tracking.origins {
            child.origin = self.origin.join(entry);
        }
        for (depth, outer) in std::iter::successors(Some(self), |scope| scope.parent).enumerate() {
            if outer.repository() == child.repository() && outer.directory.strip_prefix(&child.directory).is_some() {
                let [inner, outer] = [&child, outer].map(|scope| scope.label(build, &scope.directory));
                return Err(Diagnostic::new(format!("cycle: {inner} is, or contains, {outer}, which includes it")));
            }
            if depth >= MAX_INCLUDE_DEPTH {
                return Err(Diagnostic::new(format!("bases are nested deeper than the limit of {MAX_INCLUDE_DEPTH}")));
            }
        }
        Ok(child)
    }

    pub(crate) fn kustomization(&self, build: &mut Build<'_>) -> Result<Rc<KustomizationFile>> {
        if let Some(root) = build.options.root_kustomization.as_ref().filter(|_| self.parent.is_none()) {
            let decoder = Decoder::new(self.label(build, &root.file), Strictness::Lenient);
            let spec = Kustomization::read(&root.document, &decoder, &mut build.deprecations)?;
            build.warnings.extend(decoder.into_warnings());
            return Ok(Rc::new(KustomizationFile { name: root.file.file_name().into(), spec }));
        }
        let place = self.place(&self.directory);
        if let Some(known) = build.cache.kustomizations.get(&place) {
            return Ok(known.clone());
        }
        let path = self.find_kustomization(build)?;
        let Content { file, bytes, .. } = self.read_path(build, &path)?;
        let documents = yaml::parse(&file, &bytes, Rules::V2)?;
        if let Some(second) = documents.get(1) {
            let warning = Diagnostic::new("only the first document of a kustomization file is read");
            build.warnings.push(warning.at(Position::new(file.clone(), second.line)));
        }
        let document = documents.into_iter().next().unwrap_or_else(Node::null);
        let decoder = Decoder::new(file.clone(), Strictness::Strict);
        let spec = Kustomization::read(&document, &decoder, &mut build.deprecations)?;
        if let Some(typed) = spec.config_map_generator.iter().find(|generator| generator.secret_type.is_some()) {
            return Err(Diagnostic::new("unknown field \"type\" in configMapGenerator").at(typed.at.clone()));
        }
        if model::is_blank(&document) {
            let error = Diagnostic::new("the kustomization is empty").with_hint("write resources: [] if that is meant");
            return Err(error.at(Position::whole_file(file)));
        }
        let loaded = Rc::new(KustomizationFile { name: path.file_name().into(), spec });
        build.cache.kustomizations.insert(place, loaded.clone());
        Ok(loaded)
    }

    fn find_kustomization(&self, build: &mut Build<'_>) -> Result<TreePath> {
        let mut found = Vec::new();
        for name in KUSTOMIZATION_FILES {
            let path = self.resolve(name)?;
            found.extend(self.stat(build, &path)?.filter(|entry| entry.kind == EntryKind::File).map(|_| path));
        }
        let directory = || self.label(build, &self.directory);
        match found.as_slice() {
            [path] => Ok(path.clone()),
            [] => Err(Diagnostic::new(format!(
                "the directory {} has none of {}",
                directory(),
                KUSTOMIZATION_FILES.join(", ")
            ))),
            _ => Err(Diagnostic::new(format!("the directory {} has more than one kustomization file", directory()))
                .with_hint("keep one")),
        }
    }
}

fn url_content(url: &str, bytes: Bytes) -> Content {
    Content::file(remote::without_credentials(url).into(), bytes)
}

fn fetched<T>(url: &str, answer: Answer<T>) -> Result<T> {
    let error =
        |reason: String| Diagnostic::new(format!("cannot fetch {}: {reason}", remote::without_credentials(url)));
    answer.optional().map_err(error)?.ok_or_else(|| error("it does not exist".into()))
}
