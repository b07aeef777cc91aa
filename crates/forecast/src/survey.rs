//! All the units of one revision.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use bowline_api::{KustomizationSpec, Spec as _};
use bowline_dialects::flux::Refusal;
use bowline_dialects::{app, flux, helm, kapp, kluctl, kluctl_deployment};
use bowline_manifest::{Diagnostic, Digest, Object, ObjectId, Position, Tree, TreePath};
use bowline_plan::registry::Sightings;
use bowline_plan::{Conflict, Desired, Lineage, Redactor, UnitId};

use crate::walk::{Home, Supply, World};
use crate::{Gap, Location, Problem, Revision, placeholder};

pub struct Survey {
    pub units: BTreeMap<UnitId, Unit>,
    /// `None` unless the walk began at a folder that exists.
    pub root: Option<UnitId>,
    pub(crate) namespace: String,
    pub(crate) kube_version: String,
    pub(crate) revision: Revision,
    pub(crate) world: World,
    pub(crate) home: Home,
    /// The resources that the walk began with.
    pub(crate) given: Vec<Arc<Desired>>,
    pub(crate) supplies: HashMap<ObjectId, Arc<Supply>>,
    pub(crate) secrets: Redactor,
    /// Each with what to show in its place.
    pub(crate) secret_names: OnceLock<BTreeMap<String, String>>,
}

impl Survey {
    /// A source, a unit, a ConfigMap or a Secret that Git declares for the controller's own cluster.
    pub fn declared(&self, id: &ObjectId) -> Option<&Object> {
        self.world.object(id).map(|desired| &desired.object)
    }

    /// The resources that the walk began with, less those that have a value which is not known.
    pub fn given(&self) -> impl Iterator<Item = &Object> {
        self.given.iter().map(|desired| &desired.object).filter(|object| !placeholder::is_in_object(object))
    }

    /// The objects that units would contend for on a new cluster.
    pub(crate) fn conflicts(&self) -> Vec<Conflict> {
        crate::compare::conflicts(self)
    }

    /// The units that are broken here with no earlier render, and that `later` mends or drops. What the cluster has
    /// of them is known only from an older revision.
    pub fn units_in_need_of_history<'a>(&'a self, later: &'a Self) -> impl Iterator<Item = &'a UnitId> {
        let broken =
            self.units.values().filter(|it| matches!(it.outcome, Err(Problem::Broken(_))) && it.standing.is_none());
        broken.map(|unit| &unit.id).filter(|id| later.units.get(id).is_none_or(|unit| unit.outcome.is_ok()))
    }

    /// Removes the secret values that any render has met, and names what placeholders stand for.
    pub fn redact(&self, text: &str) -> String {
        self.name_placeholders(&self.secrets.redact(&self.without_secret_names(text)))
    }

    /// Names are public, but for those into which a variable puts a secret value. They are shown as Git has them.
    pub(crate) fn secret_names(&self) -> &BTreeMap<String, String> {
        self.secret_names.get_or_init(|| {
            let substituting = self.units.values().filter(|unit| unit.resource.json()["spec"]["postBuild"].is_object());
            let objects = substituting.flat_map(|unit| unit.objects().iter().map(move |desired| (unit, desired)));
            let suspects = objects.filter(|(unit, desired)| unit.secrets.redact(&desired.id.name) != desired.id.name);
            let written = suspects.filter_map(|(unit, it)| Some((it.id.name.clone(), unit.written_name(&it.object)?)));
            written.filter(|(_, written)| written.contains("${")).collect()
        })
    }

    pub(crate) fn without_secret_names(&self, text: &str) -> String {
        self.secret_names().iter().rev().fold(text.to_owned(), |text, (name, written)| text.replace(name, written))
    }

    pub(crate) fn name_placeholders(&self, text: &str) -> String {
        placeholder::replace(text, |word| self.variable_behind(word).unwrap_or_else(|| "(unknown)".to_owned()))
    }

    pub(crate) fn variable_behind(&self, word: &str) -> Option<String> {
        self.units.values().flat_map(|unit| &unit.gaps).find_map(|gap| match gap {
            Gap::Variable { name, .. } if placeholder::standing_for(name) == word => Some(format!("${{{name}}}")),
            _ => None,
        })
    }
}

pub struct Unit {
    /// A root folder that declares no Kustomization for itself has the kind `Folder`.
    pub id: UnitId,
    /// As its parent renders it.
    pub resource: Object,
    pub declared_at: Option<Location>,
    pub parent: Option<UnitId>,
    /// A HelmChart for `spec.chart`, and a feed for a unit that fetches for itself.
    pub source: Option<ObjectId>,
    pub depends_on: Vec<ObjectId>,
    /// The kubeconfig Secret, as `NAMESPACE/NAME`, unless it deploys to the controller's own cluster.
    pub cluster: Option<String>,
    pub outcome: Result<Arc<Rendering>, Problem>,
    pub gaps: Vec<Gap>,
    pub(crate) spec: Option<Arc<Spec>>,
    pub(crate) supply: Option<Arc<Supply>>,
    pub(crate) revision: Revision,
    pub(crate) files_read: Arc<BTreeSet<TreePath>>,
    pub(crate) secrets: Arc<Redactor>,
    /// Only for a unit with a problem.
    pub(crate) evidence: Option<Evidence>,
    /// What it declared before it had a problem, which stays in the cluster.
    pub(crate) standing: Option<Arc<Rendering>>,
}

pub(crate) struct Evidence {
    /// Differs between two revisions if anything does that the unit may be rendered from.
    pub(crate) inputs: Digest,
    pub(crate) sightings: Sightings,
}

impl Unit {
    /// Empty if it has a problem. Hooks, and the CRDs that come beside a chart, are not among them.
    pub fn objects(&self) -> &[Arc<Desired>] {
        self.outcome.as_ref().map_or(&[], |rendering| &rendering.objects)
    }

    /// The files of its source, or of its chart.
    pub fn files(&self) -> Option<&Arc<Tree>> {
        self.supply.as_ref().map(|supply| &supply.tree)
    }

    /// The field of the spec that says where the objects go, and its value.
    pub(crate) fn target_namespace(&self) -> Option<(&'static str, &str)> {
        let spec = &self.resource.json()["spec"];
        let fields = [
            ("spec.targetNamespace", &spec["targetNamespace"]),
            ("spec.deploy[0].kapp.intoNs", &spec["deploy"][0]["kapp"]["intoNs"]),
        ];
        fields.into_iter().find_map(|(field, value)| Some((field, value.as_str().filter(|it| !it.is_empty())?)))
    }

    pub(crate) fn kluctl_target(&self) -> Option<&bowline_kluctl::Target> {
        let Product::Project(deployment) = &self.outcome.as_ref().ok()?.product else { return None };
        Some(deployment.target())
    }

    /// What the cluster has of the unit at this revision, if that is known. A broken unit has what it last rendered.
    pub(crate) fn deployed(&self) -> Option<&Arc<Rendering>> {
        self.in_force().filter(|_| !matches!(self.outcome, Err(Problem::Unknown(_))))
    }

    pub(crate) fn in_force(&self) -> Option<&Arc<Rendering>> {
        self.outcome.as_ref().ok().or(self.standing.as_ref())
    }
}

/// A render that succeeded. Two revisions share it if it is the same for both.
pub struct Rendering {
    pub objects: Vec<Arc<Desired>>,
    pub warnings: Vec<Diagnostic>,
    pub(crate) product: Product,
    /// The controller deploys again when this changes.
    pub(crate) digest: Digest,
    pub(crate) gaps: BTreeSet<Gap>,
    /// The fields that differed in a second render. It is made only of a unit that has changed.
    pub(crate) volatile: BTreeSet<(ObjectId, String)>,
    /// Kluctl items whose kustomization overrides `overrideNamespace`: the setting, and the namespace that counts.
    pub(crate) ignored_namespaces: Vec<(Position, [String; 2])>,
}

impl Rendering {
    pub(crate) fn new(objects: Vec<Arc<Desired>>, warnings: Vec<Diagnostic>, product: Product) -> Self {
        let digest = Digest::of_parts(objects.iter().map(|desired| desired.digest));
        let (gaps, volatile, ignored_namespaces) = Default::default();
        Self { objects, warnings, product, digest, gaps, volatile, ignored_namespaces }
    }

    /// With a chart's hooks and CRDs.
    pub fn everything(&self) -> impl Iterator<Item = &Arc<Desired>> {
        let contents = if let Product::Release(contents) = &self.product { Some(contents) } else { None };
        self.objects.iter().chain(contents.into_iter().flat_map(|it| it.all().skip(self.objects.len())))
    }

    pub(crate) fn hook(&self, id: &ObjectId) -> Option<&Arc<Desired>> {
        match &self.product {
            Product::Release(contents) => contents.all().find(|desired| desired.id == *id),
            Product::Project(deployment) => deployment.objects().find(|desired| desired.id == *id),
            Product::Objects | Product::App(_) => None,
        }
    }

    /// With a chart's CRDs.
    pub(crate) fn lasting(&self) -> impl Iterator<Item = &Arc<Desired>> {
        let definitions = if let Product::Release(contents) = &self.product { contents.definitions() } else { &[] };
        self.objects.iter().chain(definitions)
    }
}

/// What a dialect lowers, besides the objects.
#[derive(Clone)]
pub(crate) enum Product {
    Objects,
    Release(Arc<helm::Contents>),
    App(Arc<kapp::Placed>),
    Project(Arc<kluctl::Deployment>),
}

/// A spec that the controller would act on.
pub(crate) enum Spec {
    Kustomization(Box<KustomizationSpec>, flux::Settings),
    Release(Box<helm::Settings>),
    App(Box<app::Settings>),
    Project(Box<kluctl_deployment::Settings>),
}

impl Spec {
    pub(crate) fn read(resource: &Object) -> Result<Self, Refusal> {
        Ok(match resource.kind() {
            "Kustomization" => {
                let spec = KustomizationSpec::decode(resource)?;
                let settings = flux::Settings::compile(resource, &spec)?;
                Self::Kustomization(spec.into(), settings)
            }
            "HelmRelease" => Self::Release(helm::Settings::compile(resource, helm::Defaults::default())?.into()),
            "App" => Self::App(app::Settings::compile(resource, &bowline_api::app::AppSpec::decode(resource)?)?.into()),
            _ => {
                let settings = kluctl_deployment::Settings::read(resource)?;
                settings.check()?;
                Self::Project(settings.into())
            }
        })
    }

    pub(crate) fn lineage(&self, unit: &UnitId) -> Option<Lineage> {
        match self {
            Self::Kustomization(spec, _) => Some(flux::lineage(&unit.namespace, spec)),
            Self::Release(settings) => helm::lineage(unit, &settings.spec),
            Self::App(settings) => app::lineage(unit, &settings.spec),
            Self::Project(settings) => Some(settings.source.lineage(unit)),
        }
    }

    pub(crate) fn dependencies(&self, resource: &Object) -> Vec<ObjectId> {
        match self {
            Self::Kustomization(spec, _) => flux::dependencies(resource, spec),
            Self::Release(settings) => helm::dependencies(resource, &settings.spec),
            Self::App(_) => app::dependencies(resource),
            Self::Project(_) => kluctl_deployment::dependencies(resource),
        }
    }
}
