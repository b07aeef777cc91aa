//! Where a walk begins, and which source is this very repository.

use std::collections::BTreeSet;
use std::sync::Arc;

use bowline_api::{
    GIT_REPOSITORY, GitRepositorySpec, GitTarget, KUSTOMIZATION, KustomizationSpec, ServedKind, Spec as _,
};
use bowline_dialects::{flux, kapp};
use bowline_manifest::{Files as _, Object, ObjectId, TreePath};
use bowline_plan::{Desired, Lineage, Nested, UnitId};
use serde_json::{Value, json};

use super::world::{Placement, World, is_unit};
use super::{Place, Root, Walk};
use crate::options::is_same_address;
use crate::{Unit, kinds};

/// What `flux bootstrap` calls the root and its source.
const BOOTSTRAPPED: &str = "flux-system";
const FOLDER: (&str, &str) = ("bowline.dev", "Folder");

/// The root of a walk that began at a folder.
#[derive(Clone, Default)]
pub(crate) struct Home {
    pub(super) unit: Option<UnitId>,
    /// The root's source, whose files are those of `top`.
    pub(super) source: Option<ObjectId>,
    pub(super) top: TreePath,
    /// For a root that is declared elsewhere: the source that it is taken to have, and the folder with its files.
    presumed: Option<ObjectId>,
    presumed_top: TreePath,
    /// The address and branch of that source, if it is a GitRepository.
    url: Option<String>,
    branch: Option<String>,
}

impl Home {
    pub(super) fn follow(&mut self, source: &Object) {
        let git = GitRepositorySpec::decode(source).ok().filter(|_| source.kind() == GIT_REPOSITORY.kind);
        self.branch = git.as_ref().and_then(|git| branch_of(&git.target()).map(str::to_owned));
        (self.source, self.url) = (Some(source.id()), git.map(|git| git.url));
    }
}

/// The resources that are in the cluster before any unit has run.
#[derive(Default)]
pub(super) struct Given {
    units: Vec<(UnitId, Arc<Desired>)>,
    others: Vec<Arc<Desired>>,
    edited: BTreeSet<UnitId>,
}

impl Given {
    fn of(resources: impl IntoIterator<Item = Arc<Desired>>) -> Self {
        let (units, others): (Vec<_>, _) = resources.into_iter().partition(|it| is_unit(&it.id));
        Self { units: units.into_iter().map(|it| (it.id.clone(), it)).collect(), others, edited: BTreeSet::new() }
    }

    pub(super) fn placements(&self) -> impl Iterator<Item = Placement> {
        self.units.iter().map(|(id, resource)| Placement { id: id.clone(), resource: resource.clone(), parent: None })
    }

    pub(super) fn resources(&self) -> Vec<Arc<Desired>> {
        let units = self.units.iter().filter(|(id, resource)| *id == resource.id).map(|(_, resource)| resource);
        units.chain(&self.others).cloned().collect()
    }

    /// A unit may edit its own resource: its source and path only from the file that has declared it so far.
    pub(super) fn follow_edits<'a>(&mut self, visited: &impl Fn(&UnitId) -> Option<&'a Unit>) {
        let lineage =
            |desired: &Desired| bowline_dialects::nested(desired, |_| true).filter(|it| *it != Nested::Unit(None));
        let file = |desired: &Desired| desired.object.origin().map(|origin| origin.file.clone());
        for (id, resource) in &mut self.units {
            let declared = visited(id).and_then(|unit| unit.objects().iter().find(|it| it.id == *id));
            let edit = declared.filter(|it| {
                it.digest != resource.digest && (file(it) == file(resource) || lineage(it) == lineage(resource))
            });
            if let Some(edit) = edit.filter(|_| self.edited.insert(id.clone())) {
                *resource = edit.clone();
            }
        }
    }
}

pub(super) fn is_folder(id: &UnitId) -> bool {
    id.is(FOLDER.0, FOLDER.1)
}

impl Walk<'_> {
    pub(super) fn begin(&mut self, root: &Root) -> Given {
        match root {
            Root::Resources(objects) => self.given(objects.clone()),
            Root::Folder(path) if !self.revision.has(path) && self.earlier.is_none() => Given::default(),
            Root::Folder(path) => self.begin_at_folder(path),
            Root::File(path) => {
                let content = self.revision.files().read(path).optional().ok().flatten().unwrap_or_default();
                self.given(kapp::read(path.as_str(), content).unwrap_or_default())
            }
        }
    }

    /// As `kubectl apply` would store them.
    fn given(&self, objects: Vec<Object>) -> Given {
        Given::of(objects.into_iter().map(|mut object| {
            if object.namespace().is_empty() && kinds::is_namespaced(&object.id().group_kind()) == Some(true) {
                object.set_metadata("namespace", Some(self.walker.options.namespace.as_str().into()));
            }
            Desired::new(flux::without_string_data(object))
        }))
    }

    /// Builds the folder as it is, to see whether it declares the Kustomization that builds it.
    fn begin_at_folder(&mut self, path: &TreePath) -> Given {
        let versioned = self.walker.mapped.iter().filter_map(|it| match &it.place {
            Place::Versioned(top) => path.strip_prefix(top).map(|_| top),
            Place::Fixed(_) => None,
        });
        let top = versioned.max_by_key(|top| top.as_str().len()).cloned().unwrap_or_default();
        let id = ObjectId::new(FOLDER.0, FOLDER.1, "", path.to_string());
        self.home = Home { unit: Some(id.clone()), top: top.clone(), ..Home::default() };
        let inner = path.strip_prefix(&top).unwrap_or_default();
        let attempt = |more: Value| {
            let placement = Placement { id: id.clone(), resource: self.stand_in(inner, more)?, parent: None };
            Some((self.visit_all(&[&placement], &World::default()).pop()?.0, placement.resource))
        };
        let plain = attempt(json!({})).filter(|(unit, _)| unit.outcome.is_ok());
        let Some((unit, resource)) = plain.or_else(|| attempt(json!({"decryption": {"provider": "sops"}}))) else {
            return Given::default();
        };
        if let Some((own, home)) = self.own_declaration(unit.objects(), path) {
            self.home = home;
            let is_read = |id: &ObjectId| id.group.is_empty() || ServedKind::of(id).is_some_and(ServedKind::is_source);
            let groundwork = unit.objects().iter().filter(|it| is_read(&it.id) && it.id.namespace == own.id.namespace);
            return Given::of(groundwork.chain([own]).cloned());
        }
        if let Some(earlier) = self.earlier.filter(|it| it.root.as_ref().is_some_and(|root| !is_folder(root))) {
            self.home = earlier.home.clone();
            let is_root = |desired: &&Arc<Desired>| {
                Some(&desired.id) == earlier.root.as_ref() || ServedKind::of(&desired.id).is_some()
            };
            return Given::of(earlier.given.iter().filter(is_root).cloned());
        }
        if let Some((source, top)) = self.presumed_source(unit.objects(), path) {
            (self.home.presumed, self.home.presumed_top) = (Some(source), top);
        }
        Given { units: vec![(id, self.with_variables(resource))], ..Given::default() }
    }

    fn stand_in(&self, path: &str, mut spec: Value) -> Option<Arc<Desired>> {
        (spec["path"], spec["prune"], spec["interval"]) = (path.into(), true.into(), "10m".into());
        spec["sourceRef"] = json!({"kind": GIT_REPOSITORY.kind, "name": BOOTSTRAPPED});
        let metadata = json!({"name": BOOTSTRAPPED, "namespace": self.walker.options.namespace});
        let json = json!({"apiVersion": KUSTOMIZATION.api_version(), "kind": KUSTOMIZATION.kind, "metadata": metadata, "spec": spec});
        Object::new(json).ok().map(Desired::new)
    }

    /// A root that is declared elsewhere is taken to substitute if there are variables to do it with.
    fn with_variables(&self, resource: Arc<Desired>) -> Arc<Desired> {
        if self.walker.options.variables.is_empty() {
            return resource;
        }
        let mut json = resource.object.json().clone();
        json["spec"]["postBuild"] = json!({"substituteStrategy": "Always"});
        Object::new(json).map_or(resource, Desired::new)
    }

    fn own_declaration<'a>(&self, objects: &'a [Arc<Desired>], path: &TreePath) -> Option<(&'a Arc<Desired>, Home)> {
        let candidates = objects.iter().filter(|it| ServedKind::of(&it.id) == Some(&KUSTOMIZATION)).filter_map(|own| {
            let lineage = flux::lineage(&own.id.namespace, &KustomizationSpec::decode(&own.object).ok()?);
            let top = std::iter::successors(Some(path.clone()), TreePath::parent)
                .find(|top| path.strip_prefix(top) == Some(&lineage.path))?;
            let source = objects.iter().find(|it| it.id == lineage.source && it.id.kind == GIT_REPOSITORY.kind);
            let git = source.and_then(|it| GitRepositorySpec::decode(&it.object).ok());
            let is_remote =
                git.as_ref().is_some_and(|git| self.walker.remotes.iter().any(|it| is_same_address(it, &git.url)));
            let is_named_so = own.id.name == own.id.namespace || own.id.name == BOOTSTRAPPED;
            let is_exact = top == self.home.top
                && lineage.source.kind != "ExternalArtifact"
                && (is_remote || !lineage.path.is_empty());
            let branch = git.as_ref().and_then(|git| branch_of(&git.target()).map(str::to_owned));
            let home = Home {
                unit: Some(own.id.clone()),
                source: Some(lineage.source),
                top,
                url: git.map(|it| it.url),
                branch,
                ..Home::default()
            };
            (is_exact || is_named_so).then_some((!is_named_so, !is_exact, own, home))
        });
        candidates.min_by_key(|it| (it.0, it.1)).map(|(.., own, home)| (own, home))
    }

    /// An installation makes a source `flux-system`. Its top is the folder above the root in which most of the paths
    /// exist that the root's Kustomizations have in it.
    fn presumed_source(&self, objects: &[Arc<Desired>], path: &TreePath) -> Option<(ObjectId, TreePath)> {
        let units = objects.iter().filter(|it| ServedKind::of(&it.id) == Some(&KUSTOMIZATION));
        let lineages =
            units.filter_map(|it| Some(flux::lineage(&it.id.namespace, &KustomizationSpec::decode(&it.object).ok()?)));
        let is_installed = |it: &Lineage| {
            it.source.name == BOOTSTRAPPED && it.source.kind != "ExternalArtifact" && !it.path.is_empty()
        };
        let lineages: Vec<_> = lineages.filter(is_installed).collect();
        let found = |top: &TreePath| {
            lineages.iter().filter(|it| top.join(&it.path).is_ok_and(|it| self.revision.has(&it))).count()
        };
        let top = std::iter::successors(Some(path.clone()), TreePath::parent).max_by_key(found)?;
        Some((lineages.first()?.source.clone(), top.clone())).filter(|_| found(&top) > 0)
    }

    /// The folder with the files of a source that Git does not declare, if it is the root's.
    pub(super) fn presumed_folder(&self, source: &ObjectId) -> Option<TreePath> {
        let homes = [Some(&self.home), self.earlier.map(|earlier| &earlier.home)].into_iter().flatten();
        let found =
            homes.filter(|home| home.presumed.as_ref() == Some(source)).map(|home| home.presumed_top.clone()).next();
        let is_bootstrapped =
            source.kind == GIT_REPOSITORY.kind && source.name == BOOTSTRAPPED && self.home.source.is_none();
        found.or_else(|| is_bootstrapped.then(|| self.home.top.clone()))
    }

    /// The folder whose files are those at `url`. `branch` is `None` for the default one.
    pub(super) fn own_folder(&self, url: &str, branch: Option<&str>) -> Option<TreePath> {
        let is_home = self.home.url.as_deref().is_some_and(|home| is_same_address(home, url));
        let is_followed = |branch: &str| match &self.home.branch {
            Some(own) if is_home => own == branch,
            _ => {
                let is_base = |base: &String| base == branch || base.ends_with(&format!("/{branch}"));
                self.walker.branches.iter().any(|it| it == branch) || self.walker.options.base.iter().any(is_base)
            }
        };
        let is_own = is_home || self.walker.remotes.iter().any(|remote| is_same_address(remote, url));
        (is_own && branch.is_none_or(is_followed))
            .then(|| if is_home { self.home.top.clone() } else { TreePath::root() })
    }
}

pub(super) fn branch_of<'a>(target: &GitTarget<'a>) -> Option<&'a str> {
    match target {
        GitTarget::Branch(branch) => Some(branch),
        GitTarget::Name(name) => name.strip_prefix("refs/heads/"),
        _ => None,
    }
}
