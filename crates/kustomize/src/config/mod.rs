//! Which fields each transformer touches: the defaults, and what `configurations` and `crds` add.

mod crds;
mod defaults;
mod field_spec;

use std::sync::{Arc, LazyLock};

use bowline_manifest::yaml::Text;
use bowline_manifest::yaml::record::{Strictness, records};

pub(crate) use field_spec::{Create, FieldSpec, merge_specs};

use crate::Result;
use crate::load::Scope;
use crate::model::Kustomization;
use crate::state::Build;

pub(crate) const KINDS_FIRST: [&str; 22] = [
    "Namespace",
    "ResourceQuota",
    "StorageClass",
    "CustomResourceDefinition",
    "ServiceAccount",
    "PodSecurityPolicy",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ConfigMap",
    "Secret",
    "Endpoints",
    "Service",
    "LimitRange",
    "PriorityClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];
pub(crate) const KINDS_LAST: [&str; 2] = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

/// A type. As a filter, an empty part lets anything through.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Gvk {
    pub(crate) group: Text,
    pub(crate) version: Text,
    pub(crate) kind: Text,
}

impl Gvk {
    pub(crate) fn new(group: &str, version: &str, kind: &str) -> Self {
        Self { group: group.into(), version: version.into(), kind: kind.into() }
    }

    pub(crate) fn selects(&self, other: &Self) -> bool {
        let passes = |wanted: &Text, found: &Text| wanted.is_empty() || wanted == found;
        passes(&self.kind, &other.kind) && passes(&self.group, &other.group) && passes(&self.version, &other.version)
    }

    /// The place of this type in kustomize's legacy order. Kinds in neither list have rank 0.
    pub(crate) fn sort_key(&self, first: &[impl AsRef<str>], last: &[impl AsRef<str>]) -> (isize, String) {
        let late = last.iter().rposition(|kind| kind.as_ref() == self.kind).map(|at| at as isize + 1);
        let early =
            first.iter().rposition(|kind| kind.as_ref() == self.kind).map(|at| at as isize - first.len() as isize);
        let parts = [(&self.group, "~G"), (&self.version, "~V"), (&self.kind, "~K")];
        (late.or(early).unwrap_or(0), parts.map(|(part, absent)| if part.is_empty() { absent } else { part }).join("_"))
    }
}

records! {
    struct Config {
        name_prefix: Vec<FieldSpec> = "namePrefix",
        name_suffix: Vec<FieldSpec> = "nameSuffix",
        namespace: Vec<FieldSpec> = "namespace",
        common_labels: Vec<FieldSpec> = "commonLabels",
        labels: Vec<FieldSpec> = "labels",
        template_labels: Vec<FieldSpec> = "templateLabels",
        common_annotations: Vec<FieldSpec> = "commonAnnotations",
        name_reference: Vec<NameReference> = "nameReference",
        var_reference: Vec<FieldSpec> = "varReference",
        images: Vec<FieldSpec> = "images",
        replicas: Vec<FieldSpec> = "replicas",
    }

    /// The fields that hold the name of an object of one type.
    struct NameReference {
        group: Text = "group",
        version: Text = "version",
        kind: Text = "kind",
        referrers: Vec<FieldSpec> = "fieldSpecs",
    }
}

impl NameReference {
    pub(crate) fn target(&self) -> Gvk {
        Gvk::new(&self.group, &self.version, &self.kind)
    }
}

static DEFAULT: LazyLock<Arc<Config>> = LazyLock::new(|| Arc::new(defaults::config().sorted()));

impl Config {
    /// The defaults with a kustomization's `configurations`.
    pub(crate) fn configured(build: &mut Build<'_>, scope: &Scope<'_>, spec: &Kustomization) -> Result<Arc<Self>> {
        if spec.configurations.is_empty() {
            return Ok(DEFAULT.clone());
        }
        let mut custom = Self::default();
        for path in &spec.configurations {
            let content = scope.read(build, path)?;
            let file: Self = content.decode(&content.document()?, Strictness::KnownFields)?;
            custom = custom.merged(&file.sorted())?;
        }
        Self::clone(&DEFAULT).merged(&custom).map(Arc::new)
    }

    /// What a kustomization's `crds` add.
    pub(crate) fn of_crds(build: &mut Build<'_>, scope: &Scope<'_>, spec: &Kustomization) -> Result<Option<Arc<Self>>> {
        let mut config = Self::default();
        for path in &spec.crds {
            config = config.merged(&crds::config(&scope.read(build, path)?)?)?;
        }
        Ok((!spec.crds.is_empty()).then(|| Arc::new(config)))
    }

    /// Adds `other` to what has been gathered, sparing the work where both are the defaults.
    pub(crate) fn gather(gathered: &mut Option<Arc<Self>>, other: Option<Arc<Self>>) -> Result<()> {
        let Some(other) = other else { return Ok(()) };
        let unchanged = gathered.iter().chain([&other]).all(|config| Arc::ptr_eq(config, &DEFAULT));
        *gathered = Some(match gathered.take() {
            _ if unchanged => other,
            before => Arc::new(before.map(Arc::unwrap_or_clone).unwrap_or_default().merged(&other)?),
        });
        Ok(())
    }

    fn lists_mut(&mut self) -> [&mut Vec<FieldSpec>; 10] {
        let Self { name_prefix, name_suffix, namespace, common_labels, labels, template_labels, .. } = self;
        let (annotations, vars) = (&mut self.common_annotations, &mut self.var_reference);
        [
            name_prefix,
            name_suffix,
            namespace,
            common_labels,
            labels,
            template_labels,
            annotations,
            vars,
            &mut self.images,
            &mut self.replicas,
        ]
    }

    fn merged(mut self, other: &Self) -> Result<Self> {
        let mut other = other.clone();
        for (own, incoming) in self.lists_mut().into_iter().zip(other.lists_mut()) {
            merge_specs(own, incoming)?;
        }
        other.name_reference.into_iter().try_for_each(|reference| self.add_reference(reference))?;
        Ok(self.sorted())
    }

    fn add_reference(&mut self, reference: NameReference) -> Result<()> {
        match self.name_reference.iter_mut().find(|known| known.target() == reference.target()) {
            Some(known) => merge_specs(&mut known.referrers, &reference.referrers)?,
            None => self.name_reference.push(reference),
        }
        Ok(())
    }

    /// The order decides which of two overlapping entries survives a merge.
    fn sorted(mut self) -> Self {
        for list in self.lists_mut() {
            list.sort_by_cached_key(|spec| spec.gvk.sort_key(&KINDS_FIRST, &KINDS_LAST));
        }
        self.name_reference.sort_by_cached_key(|reference| reference.target().sort_key(&KINDS_FIRST, &KINDS_LAST));
        self
    }
}
