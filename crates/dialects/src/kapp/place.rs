//! Putting objects into their namespaces.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use bowline_manifest::{Diagnostic, GroupKind, Object, ObjectId};

use super::config::Config;
use super::names::{IS_APP_LABEL, problem};
use super::{App, Options};

/// An app's objects with their identities settled, but for versions.
#[derive(Debug)]
pub struct Placed {
    pub(super) config: Arc<Config>,
    pub(super) objects: Vec<Object>,
    pub(super) named_namespaces: BTreeSet<String>,
    pub(super) defaulted: usize,
}

/// `is_namespaced` answers `None` for a kind that is not known yet.
pub fn place(
    documents: &[Object],
    app: &App,
    options: &Options,
    is_namespaced: impl Fn(&GroupKind) -> Option<bool>,
) -> Result<Placed, Diagnostic> {
    let (config, objects) = Config::split(documents)?;
    if objects.is_empty() && !options.behaviour.allows_empty && !options.behaviour.only_adds {
        return Err(Diagnostic::new("there are no objects to deploy, so all that the app has would be deleted")
            .with_hint("if that is meant, set --dangerous-allow-empty-list-of-resources=true"));
    }
    let moves = options.map_ns.iter().map(|pair| {
        pair.split_once('=').ok_or_else(|| Diagnostic::new(format!("the namespace mapping {pair:?} is not FROM=TO")))
    });
    let moves = moves.collect::<Result<HashMap<_, _>, _>>()?;
    let mut placed = Placed { config, objects: Vec::new(), named_namespaces: BTreeSet::new(), defaulted: 0 };
    let mut seen = HashMap::<ObjectId, usize>::new();
    for written in objects {
        // If its kind turns out to have no namespaces, the server disregards this one.
        let namespace = match is_namespaced(&written.id().group_kind()).unwrap_or(true) {
            true => Some(placed.namespace_of(written, app, options, &moves)?),
            false => None,
        };
        let mut object = written.clone();
        object.set_metadata("namespace", namespace.map(Into::into));
        check(&object, app, options, &moves)?;
        match seen.entry(object.id()) {
            Entry::Vacant(entry) => {
                entry.insert(placed.objects.len());
                placed.objects.push(object);
            }
            Entry::Occupied(entry) if placed.objects[*entry.get()].json() == object.json() => {}
            Entry::Occupied(entry) => {
                let first = placed.objects[*entry.get()].origin().map(|it| format!(" in {it}")).unwrap_or_default();
                let cause = format!("it is also declared{first}, with other content");
                return Err(problem(&object, cause).with_hint("remove one of the two"));
            }
        }
    }
    Ok(placed)
}

impl Placed {
    fn namespace_of<'a>(
        &mut self,
        object: &'a Object,
        app: &'a App,
        options: &'a Options,
        moves: &HashMap<&str, &'a str>,
    ) -> Result<&'a str, Diagnostic> {
        let own = Some(object.namespace()).filter(|it| !it.is_empty());
        let namespace = options.into_ns.as_deref().or(own).unwrap_or(&app.default_namespace);
        if !moves.is_empty() {
            let unmapped = || problem(object, format!("its namespace {namespace} is not mapped"));
            let hint = format!("add the mapping {namespace}={namespace} to leave it there");
            return moves.get(namespace).copied().ok_or_else(|| unmapped().with_hint(hint));
        }
        match (&options.into_ns, own) {
            (None, None) => self.defaulted += 1,
            (None, Some(own)) if own != app.default_namespace => drop(self.named_namespaces.insert(own.to_owned())),
            _ => {}
        }
        Ok(namespace)
    }
}

fn check(object: &Object, app: &App, options: &Options, moves: &HashMap<&str, &str>) -> Result<(), Diagnostic> {
    if object.label(IS_APP_LABEL).is_some() {
        return Err(problem(object, format!("the label {IS_APP_LABEL} is only for an app's own record")));
    }
    let allowed = &options.behaviour.allowed;
    let (is_allowed, hint) = match object.namespace() {
        "" => (allowed.cluster, "--allow-cluster".to_owned()),
        namespace => {
            let mut named = allowed.namespaces.iter().chain(&options.into_ns).chain([&app.default_namespace]);
            let is_named = named.any(|it| it == namespace) || moves.values().any(|it| *it == namespace);
            (is_named || (allowed.all_namespaces && allowed.namespaces.is_empty()), format!("--allow-ns {namespace}"))
        }
    };
    if allowed.is_checked && !is_allowed {
        return Err(problem(object, "--allow-check does not allow it").with_hint(format!("add {hint}")));
    }
    Ok(())
}
