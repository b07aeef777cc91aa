//! The files of a source: this repository's, a mapped folder's, or fetched ones.

use std::sync::Arc;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_api::{
    BucketSpec, GIT_REPOSITORY, GitRepositorySpec, HelmChartSpec, LayerOperation, OciRepositorySpec, ServedKind, Spec,
};
use bowline_manifest::{Digest, Object, ObjectId, Tree, TreePath};
use bowline_source::{Artifact, Limits};
use serde_json::json;

use super::root::branch_of;
use super::supply::{Supplied, Supply};
use super::{Place, Visit};
use crate::checkout::moved;
use crate::fetch::{FetchError, Login, Request};
use crate::{Broken, Gap, Problem, Unknown, placeholder};

/// Of sources that are made from one another.
const MAX_DEPTH: usize = 16;
/// In place of the hash of a commit that has not been made.
const UNCOMMITTED: &str = "uncommitted";

pub(super) fn fails(source: &ObjectId, cause: impl ToString) -> Problem {
    Broken::Source(source.clone(), cause.to_string()).into()
}

/// A spec with a placeholder may be sound once that has its value.
pub(super) fn decode<S: Spec>(resource: &Object) -> Result<S, Problem> {
    let id = resource.id();
    let refuse = |cause: String| match placeholder::is_in_value(&resource.json()["spec"]) {
        true => Unknown::Unfetched(id.clone(), format!("the spec of {id} has a value that is not known")).into(),
        false => fails(&id, cause),
    };
    let spec = S::decode(resource).map_err(|error| refuse(error.to_string()))?;
    match spec.unsupported() {
        fields if fields.is_empty() => Ok(spec),
        fields => Err(refuse(bowline_api::DecodeError::Unsupported { fields }.to_string())),
    }
}

impl Visit<'_> {
    pub(super) fn source(&self, id: &ObjectId, depth: usize) -> Supplied {
        if depth > MAX_DEPTH {
            return Err(fails(id, "it is made from itself"));
        }
        let resource = self.view.object(id);
        let is_suspended =
            resource.as_ref().zip(ServedKind::of(id)).is_some_and(|(it, kind)| kind.is_suspended(&it.object));
        let supply = match self.walk.earlier.and_then(|it| it.supplies.get(id)).filter(|_| is_suspended) {
            Some(held) => return Ok(held.with_doubt(format!("{id} is suspended, so its files stay as they are"))),
            None => self.newest(id, resource.as_deref().map(|it| &it.object), depth)?,
        };
        self.walk.supplies.lock().insert(id.clone(), supply.clone());
        Ok(supply)
    }

    /// The folder that a source is mapped to, or the repository if it is the root's.
    pub(super) fn folder_for(&self, id: &ObjectId, resource: Option<&Object>) -> Option<Arc<Supply>> {
        let walk = self.walk;
        let url = resource.and_then(|it| it.json()["spec"]["url"].as_str());
        let home = (walk.home.source.as_ref() == Some(id)).then(|| walk.home.top.clone());
        let home = home.or_else(|| walk.presumed_folder(id).filter(|_| resource.is_none()));
        let folder = walk.walker.mapped(Some(id), url).map(|place| self.place(place));
        folder.or_else(|| home.map(|top| self.folder(&top)))
    }

    /// The repository, if the spec follows it.
    pub(super) fn own_folder_for(&self, spec: &GitRepositorySpec) -> Option<Arc<Supply>> {
        Some(self.folder(&self.walk.own_folder(&spec.url, Some(branch_of(&spec.target())?))?))
    }

    fn newest(&self, id: &ObjectId, resource: Option<&Object>, depth: usize) -> Supplied {
        match (id.kind.as_str(), resource, self.folder_for(id, resource)) {
            ("GitRepository", Some(resource), folder) => self.git(id, &decode(resource)?, folder, depth),
            ("OCIRepository", Some(resource), folder) => self.oci(id, &decode(resource)?, folder),
            ("Bucket", Some(resource), None) => {
                let spec: BucketSpec = decode(resource)?;
                self.download(
                    id,
                    &Request::Bucket(&spec),
                    &self.login(&id.namespace, spec.secret_ref.iter().map(|it| &*it.name)),
                )
            }
            ("HelmChart" | "ExternalArtifact", _, Some(folder)) => Ok(folder),
            (_, _, Some(folder)) => self.without_ignored(id, &folder, None),
            ("HelmChart", Some(resource), None) => self.chart(id, &decode::<HelmChartSpec>(resource)?, depth),
            ("ExternalArtifact", ..) => self.generated(id, depth),
            _ => Err(Unknown::Undeclared(id.clone()).into()),
        }
    }

    pub(super) fn place(&self, place: &Place) -> Arc<Supply> {
        match place {
            Place::Versioned(path) => self.folder(path),
            Place::Fixed(tree) => {
                Supply::new(Digest::of(format!("{:p}", *tree)), tree.clone(), Some("mapped".into())).into()
            }
        }
    }

    /// A folder of the revision, with its links and submodules.
    pub(super) fn folder(&self, top: &TreePath) -> Arc<Supply> {
        let revision = self.walk.revision;
        let key = Digest::of_parts([revision.key().as_ref(), top.as_str().as_bytes()]);
        let make = || {
            let inside = |path: &TreePath| TreePath::parse(path.strip_prefix(top)?).ok();
            let tree = if top.is_root() { revision.files().clone() } else { moved(revision.files(), inside).into() };
            let hash = revision.commit().unwrap_or(UNCOMMITTED).to_owned();
            Arc::new(Supply { is_local: true, ..Supply::new(key, tree, Some(hash)) })
        };
        self.walk.walker.supplies.get(key, || Ok(make())).unwrap_or_else(|_| make())
    }

    pub(super) fn without_ignored(&self, id: &ObjectId, files: &Arc<Supply>, ignore: Option<&str>) -> Supplied {
        self.derived(files, &json!(["ignore", ignore]), || {
            let artifact = Artifact::build(Tree::clone(&files.tree), ignore).map_err(|error| fails(id, error))?;
            Ok(Supply { tree: artifact.tree, ..Supply::clone(files) })
        })
    }

    /// Makes a supply once for each input and recipe.
    pub(super) fn derived(
        &self,
        input: &Supply,
        recipe: &serde_json::Value,
        make: impl FnOnce() -> Result<Supply, Problem>,
    ) -> Supplied {
        let key = Digest::of_parts([input.key, Digest::of_json(recipe)]);
        self.walk.walker.supplies.get(key, || make().map(|supply| Supply { key, ..supply }.into()))
    }

    pub(super) fn standing_for(&self, folder: &Arc<Supply>, request: &Request<'_>) -> Supplied {
        let asked = request.to_string();
        self.derived(folder, &json!(["for", asked]), || {
            Ok(Supply { stands_for: vec![asked.clone()], ..Supply::clone(folder) })
        })
    }

    pub(super) fn download(&self, id: &ObjectId, request: &Request<'_>, login: &Login) -> Supplied {
        if placeholder::is_in_text(&request.to_string()) {
            return Err(Unknown::Unfetched(id.clone(), format!("{request} has a part that is not known")).into());
        }
        let download = self.walk.walker.downloads.get(request, login).map_err(|error| match error {
            FetchError::Absent(cause) => fails(id, cause),
            FetchError::Unavailable(cause) => Unknown::Unfetched(id.clone(), cause).into(),
        })?;
        let stale = download.is_stale.then(|| Gap::Source(format!("{request} is as it was last fetched")));
        let supply = Supply::new(request.key(), download.tree, Some(download.revision));
        Ok(Supply { archive: download.archive, gaps: stale.into_iter().collect(), ..supply }.into())
    }

    /// The data of those Secrets that Git has in the clear, or whose key is at hand.
    pub(super) fn login<'a>(&self, namespace: &str, secrets: impl Iterator<Item = &'a str>) -> Login {
        let found = secrets.filter_map(|name| self.view.object(&ObjectId::new("", "Secret", namespace, name)));
        let mut login = Login::new();
        for secret in found.filter(|it| !placeholder::is_in_object(&it.object)) {
            let data = secret.object.json()["data"].as_object().into_iter().flatten();
            login.extend(data.filter_map(|(key, value)| Some((key.clone(), STANDARD.decode(value.as_str()?).ok()?))));
        }
        login
    }

    fn git(&self, id: &ObjectId, spec: &GitRepositorySpec, folder: Option<Arc<Supply>>, depth: usize) -> Supplied {
        let mut files = match folder.or_else(|| self.own_folder_for(spec)) {
            Some(folder) => self.standing_for(&self.checked_out(id, spec, &folder)?, &Request::Git(spec))?,
            None => self.download(
                id,
                &Request::Git(spec),
                &self.login(&id.namespace, spec.secret_ref.iter().map(|it| &*it.name)),
            )?,
        };
        for include in &spec.include {
            let name = &include.repository.name;
            let other = self.source(&GIT_REPOSITORY.id(&id.namespace, name), depth + 1)?;
            let (from, to) =
                (include.from_path.as_deref().unwrap_or_default(), include.to_path.as_ref().unwrap_or(name));
            files = self.derived(&files, &json!(["include", other.key, from, to]), || {
                let tree = bowline_source::include(&files.tree, &other.tree, from, to, &Limits::default());
                let tree = tree.map_err(|error| fails(id, format!("cannot include GitRepository {name}: {error}")))?;
                Ok(Supply { tree: tree.into(), ..Supply::clone(&files) }.made_from([&other]))
            })?;
        }
        self.without_ignored(id, &files, spec.ignore.as_deref())
    }

    /// What a fetch by this spec would take of a local folder.
    pub(super) fn checked_out(&self, id: &ObjectId, spec: &GitRepositorySpec, folder: &Arc<Supply>) -> Supplied {
        let submodules =
            if folder.is_local && !spec.recurse_submodules { self.walk.revision.submodules() } else { &[] };
        if spec.recurse_submodules && folder.tree.lacks_a_submodule() {
            let cause = format!("{id} has a submodule that is not checked out; run `git submodule update --init`");
            return Err(Unknown::Unfetched(id.clone(), cause).into());
        } else if submodules.is_empty() && spec.sparse_checkout.is_empty() {
            return Ok(folder.clone());
        }
        self.derived(folder, &json!(["checkout", spec.recurse_submodules, spec.sparse_checkout]), || {
            let is_named = |path: &TreePath| {
                let mut prefixes = spec.sparse_checkout.iter().map(|it| it.strip_prefix("./").unwrap_or(it));
                spec.sparse_checkout.is_empty() || prefixes.any(|it| it == "." || path.as_str().starts_with(it))
            };
            let is_taken =
                |path: &&TreePath| is_named(path) && submodules.iter().all(|it| path.strip_prefix(it).is_none());
            Ok(Supply {
                tree: moved(&folder.tree, |path| Some(path).filter(is_taken).cloned()).into(),
                ..Supply::clone(folder)
            })
        })
    }

    fn oci(&self, id: &ObjectId, spec: &OciRepositorySpec, folder: Option<Arc<Supply>>) -> Supplied {
        let secrets = spec.secret_ref.iter().chain(&spec.cert_secret_ref).map(|it| &*it.name);
        let files = match folder {
            Some(folder) => self.standing_for(&folder, &Request::Oci(spec))?,
            None => self.download(id, &Request::Oci(spec), &self.login(&id.namespace, secrets))?,
        };
        let is_copied = spec.layer_selector.as_ref().is_some_and(|it| it.operation == Some(LayerOperation::Copy));
        if is_copied { Ok(files) } else { self.without_ignored(id, &files, spec.ignore.as_deref()) }
    }
}
