//! Objects of any kind, named as on kubectl's command line.

use std::fmt;
use std::str::FromStr;

use anyhow::bail;
use bowline_cluster::{Catalogue, Resource, Scope};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::command_line;

use crate::flags::Misuse;
use crate::kinds::{KINDS, Kind};
use crate::operands::namespace_name;
use crate::session::Session;

/// `KIND/NAME` or `KIND/NAMESPACE/NAME`, with the kind as the user wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Named {
    kind: String,
    namespace: Option<String>,
    name: String,
}

impl FromStr for Named {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, namespace, name) = match *text.split('/').collect::<Vec<_>>() {
            [kind, name] => (kind, None, name),
            [kind, namespace, name] => (kind, Some(namespace_name(namespace)?), name),
            _ => ("", None, ""),
        };
        if kind.is_empty() || name.is_empty() {
            return Err("expected KIND/NAME or KIND/NAMESPACE/NAME".into());
        }
        Ok(Self { kind: kind.to_owned(), namespace, name: name.to_owned() })
    }
}

impl fmt::Display for Named {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let namespace = self.namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        write!(f, "{}/{namespace}{}", self.kind, self.name)
    }
}

impl Named {
    /// Reads `KIND/NAME...` or `KIND NAME...`.
    pub(crate) fn parse_all(words: &[String]) -> Result<Vec<Self>, Misuse> {
        let texts = match words {
            [kind, names @ ..] if !names.is_empty() && !words.iter().any(|word| word.contains('/')) => {
                names.iter().map(|name| format!("{kind}/{name}")).collect()
            }
            _ => words.to_vec(),
        };
        texts.iter().map(|text| text.parse().map_err(|rule| Misuse(format!("cannot read {text:?}: {rule}")))).collect()
    }

    /// What the name may stand for, in the order of discovery, since several groups can have a kind of one name.
    pub(crate) fn candidates(&self, catalogue: &Catalogue, namespace: &str) -> anyhow::Result<Vec<ObjectId>> {
        let local_kinds = command_line::KINDS.into_iter().filter(|kind| self.kind.eq_ignore_ascii_case(kind));
        let local_namespace = self.namespace.as_deref().unwrap_or(namespace);
        let mut ids: Vec<_> = local_kinds.map(|kind| command_line::unit(kind, local_namespace, &self.name)).collect();
        for resource in catalogue.resources.iter().filter(|resource| self.is_of(resource)) {
            let namespace = match (resource.scope, &self.namespace) {
                (Scope::Namespaced, own) => own.as_deref().unwrap_or(namespace),
                (Scope::Cluster, None) => "",
                (Scope::Cluster, Some(_)) => continue,
            };
            ids.push(ObjectId::new(&resource.kind.group, &resource.kind.kind, namespace, &self.name));
        }
        if ids.is_empty() {
            let Self { kind, name, .. } = self;
            match catalogue.failures.first() {
                _ if catalogue.resources.iter().any(|resource| self.is_of(resource)) => {
                    bail!("objects of the kind {kind} have no namespace; write {kind}/{name}")
                }
                Some((group, error)) => bail!("no kind is called {kind}, unless it is in the group {group}: {error}"),
                None => bail!("the cluster has no kind called {kind}; `kubectl api-resources` lists them"),
            }
        }
        Ok(ids)
    }

    /// The first of the candidates that exists.
    pub(crate) async fn get(&self, session: &Session, catalogue: &Catalogue) -> anyhow::Result<Object> {
        let candidates = self.candidates(catalogue, &session.namespace)?;
        for id in &candidates {
            if let Some(object) = session.find_if_served(id).await? {
                return Ok(object);
            }
        }
        match candidates.first() {
            Some(ObjectId { kind, namespace, name, .. }) if !namespace.is_empty() => {
                bail!("no {kind} named {name} in namespace {namespace}; -n chooses another namespace")
            }
            first => bail!("no {} named {}", first.map_or(&self.kind, |id| &id.kind), self.name),
        }
    }

    /// The one unit with a resource that `words` name.
    pub(crate) async fn unit(words: &[String], session: &Session) -> anyhow::Result<crate::resource::Resource> {
        let Ok([named]) = <[Self; 1]>::try_from(Self::parse_all(words)?) else {
            bail!(Misuse("name one unit at a time".into()));
        };
        if command_line::KINDS.iter().any(|kind| named.kind.eq_ignore_ascii_case(kind)) {
            bail!("{named} is deployed from the command line, which keeps no revisions; deploy the earlier files");
        }
        let is_word = |kind: &&&Kind| kind.family.is_none() && kind.word.aliases.contains(&named.kind.as_str());
        let kind = KINDS.iter().find(is_word).map_or(named.kind.as_str(), |kind| kind.word.name).to_owned();
        let object = Self { kind, ..named }.get(session, &session.catalogue().await?).await?;
        match Kind::of(&object.id()).filter(|kind| !kind.api.is_source()) {
            Some(kind) => Ok(crate::resource::Resource { kind, object }),
            None => bail!(
                "{} is no Kustomization, HelmRelease, KluctlDeployment or App; `bowline trace` names an object's unit",
                object.id()
            ),
        }
    }

    /// Whether this names `id`, in any namespace unless it gives one. The kind of `id` may no longer be served.
    pub(crate) fn matches(&self, id: &ObjectId, catalogue: &Catalogue) -> bool {
        let is_its_kind = |resource: &Resource| resource.kind == id.group_kind() && self.is_of(resource);
        self.name == id.name
            && self.namespace.as_ref().is_none_or(|namespace| *namespace == id.namespace)
            && (self.kind.eq_ignore_ascii_case(&id.kind) || catalogue.resources.iter().any(is_its_kind))
    }

    /// kubectl also takes a version between the kind and the group, as in `deployments.v1.apps`.
    fn is_of(&self, resource: &Resource) -> bool {
        let without_version = || {
            let (kind, rest) = self.kind.split_once('.')?;
            let (version, group) = rest.split_once('.').unwrap_or((rest, ""));
            let is_version = version.strip_prefix('v')?.starts_with(|c: char| c.is_ascii_digit());
            is_version.then(|| format!("{kind}.{group}"))
        };
        resource.answers_to(&self.kind) || without_version().is_some_and(|word| resource.answers_to(&word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Option<Vec<String>> {
        let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
        Some(Named::parse_all(&words).ok()?.iter().map(Named::to_string).collect())
    }

    #[test]
    fn objects_are_named_in_one_form_or_the_other() {
        assert_eq!(parse("cm a b").unwrap(), ["cm/a", "cm/b"]);
        assert_eq!(parse("Pod/ns/a clusterrole/system:node").unwrap(), ["Pod/ns/a", "clusterrole/system:node"]);
        for line in ["cm", "cm/", "/a", "cm//a", "cm/a b", "cm ns/a", "cm/a/b/c", "cm/NS/a"] {
            assert_eq!(parse(line), None, "{line}");
        }
    }
}
