//! The `namespace` field.

use bowline_manifest::Diagnostic;
use bowline_manifest::yaml::record::Located;
use bowline_manifest::yaml::{Node, Tag};

use super::{assign_scalar, expected};
use crate::Result;
use crate::config::{Create, FieldSpec};
use crate::helm;
use crate::resource::Resource;
use crate::steps::Turn;

/// Which subjects of role bindings get the namespace outright. Others get it by referring to a moved account.
#[derive(Clone, Copy)]
pub(crate) enum Subjects {
    NamedDefault,
    ServiceAccounts,
    None,
}

impl Subjects {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        match text {
            "" | "defaultOnly" => Ok(Self::NamedDefault),
            "allServiceAccounts" => Ok(Self::ServiceAccounts),
            "none" => Ok(Self::None),
            _ => Err(Diagnostic::new(format!(
                "setRoleBindingSubjects is {text:?}, not defaultOnly, allServiceAccounts or none"
            ))),
        }
    }
}

pub(crate) struct Namespacing<'a> {
    pub(crate) namespace: &'a Located,
    pub(crate) specs: &'a [FieldSpec],
    pub(crate) unset_only: bool,
    pub(crate) subjects: Subjects,
}

fn is_binding(kind: &str) -> bool {
    matches!(kind, "RoleBinding" | "ClusterRoleBinding")
}

impl<'a> Namespacing<'a> {
    pub(crate) fn new(namespace: &'a Located, specs: &'a [FieldSpec]) -> Self {
        Self { namespace, specs, unset_only: false, subjects: Subjects::NamedDefault }
    }

    pub(super) fn apply(&self, resource: &mut Resource) -> Result<()> {
        if let Some(metadata) = resource.node.get_mut("metadata").filter(|_| !resource.id.cluster_scoped) {
            self.set_in(metadata)?;
        }
        if is_binding(&resource.id.gvk.kind) {
            self.set_subjects(&mut resource.node)?;
        }
        let is_core = resource.node.text_of("apiVersion") == "v1";
        let applies = |spec: &&FieldSpec| match spec.path.as_str() {
            "metadata/namespace" => false,
            "metadata/name" => is_core,
            "subjects/namespace" => !is_binding(&spec.gvk.kind),
            _ => true,
        };
        self.specs
            .iter()
            .filter(applies)
            .try_for_each(|spec| spec.visit(resource, Create::Scalar, &mut |field| self.set(field)))
    }

    fn set(&self, field: &mut Node) -> Result<()> {
        if self.unset_only && !field.is_null() && !field.text().is_empty() {
            return Ok(());
        }
        assign_scalar(field, &self.namespace.text, Tag::Str)
    }

    fn set_in(&self, mapping: &mut Node) -> Result<()> {
        mapping.get_or_insert_with("namespace", Node::null).map_or(Ok(()), |field| self.set(field))
    }

    fn set_subjects(&self, binding: &mut Node) -> Result<()> {
        let (key, wanted) = match self.subjects {
            Subjects::NamedDefault => ("name", "default"),
            Subjects::ServiceAccounts => ("kind", "ServiceAccount"),
            Subjects::None => return Ok(()),
        };
        let Some(subjects) = binding.get_mut("subjects").filter(|subjects| !subjects.is_null()) else { return Ok(()) };
        if !subjects.is_sequence() {
            return Err(expected("a list of subjects", subjects));
        }
        subjects.items_mut().into_iter().flatten().try_for_each(|subject| {
            match subject.is_mapping() || subject.is_null() {
                true if subject.text_of(key) == wanted => self.set_in(subject),
                true => Ok(()),
                false => Err(expected("a subject", subject)),
            }
        })
    }
}

impl Turn<'_, '_> {
    pub(crate) fn set_namespace(&mut self, namespacing: &Namespacing<'_>) -> Result<()> {
        let Located { text: namespace, at, .. } = namespacing.namespace;
        if namespace.is_empty() {
            return Ok(());
        }
        self.set.edit_all(|resource| {
            if resource.annotation(helm::GENERATED) == Some("true") {
                return Ok(());
            }
            resource.remember_id();
            namespacing.apply(resource)?;
            let Resource { id, position, .. } = &*resource;
            if id.gvk.kind == "Namespace" && resource.metadata("name").is_some_and(|name| name.text() != id.name) {
                let warning =
                    Diagnostic::new(format!("setting the namespace renames {id} ({position}) to {namespace}"));
                let hint = format!("the namespace {namespace} is then managed, and can be deleted, with these objects");
                self.build.warnings.push(warning.with_hint(hint).at(at.clone()));
            }
            self.build.budget.add_bytes(namespace.len())
        })?;
        self.set.check_unique()
    }
}
