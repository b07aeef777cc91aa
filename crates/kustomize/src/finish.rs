//! A whole build: the root kustomization, and what happens once after it.

use std::collections::HashMap;

use bowline_manifest::yaml::record::Pairs;
use bowline_manifest::{Diagnostic, Object};

use crate::accumulate::Accumulator;
use crate::config::{FieldSpec, Gvk, KINDS_FIRST, KINDS_LAST};
use crate::load::Scope;
use crate::model::{LegacyOrder, SortOptions};
use crate::origin::{ORIGIN, TRANSFORMATIONS};
use crate::resource::{Resource, check_identity};
use crate::state::{Build, Tracking};
use crate::steps::Turn;
use crate::{Order, Rendered, Result, generate, references, vars};

const MANAGED_BY: (&str, &str) = ("app.kubernetes.io/managed-by", "kustomize-v5.8.1");
const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

pub(crate) fn render(mut build: Build<'_>, scope: &Scope<'_>) -> Result<Rendered> {
    let file = scope.kustomization(&mut build)?;
    let asks_for = |option: &str| file.spec.build_metadata.iter().any(|asked| asked == option);
    build.tracking =
        Tracking { origins: !file.spec.build_metadata.is_empty(), transformers: asks_for("transformerAnnotations") };
    let order = legacy_order(file.spec.sort_options.as_ref(), build.options.order)?;

    let mut root = Accumulator::new(&build);
    root.run(&mut build, scope, &file)?;
    let Accumulator { mut set, config, vars } = root;
    let config = config.unwrap_or_default();
    generate::add_hashes(&mut set)?;
    references::update(&mut set, &config.name_reference)?;
    vars::resolve(&mut build, &mut set, &vars, &config.var_reference)?;
    if order.is_some() {
        set.check_unique().map_err(|error| error.at(file.spec.at.clone()))?;
    }
    if build.options.managed_by_label || asks_for("managedByLabel") {
        let label = Pairs::from([(MANAGED_BY.0.into(), MANAGED_BY.1.into())]);
        let specs = [FieldSpec::new(Gvk::default(), "metadata/labels", true)];
        Turn { build: &mut build, scope, file: &file, set: &mut set }.add_pairs(&label, &specs)?;
    }

    let is_wanted = |resource: &Resource| resource.annotation(LOCAL_CONFIG).is_none_or(|value| value == "false");
    let mut resources: Vec<Resource> = set.into_resources().filter(is_wanted).collect();
    if let Some(order) = order {
        sort(&mut resources, &order);
    }
    let keeps_origin = asks_for("originAnnotations");
    let keeps = |key: &str| match key {
        ORIGIN => keeps_origin,
        TRANSFORMATIONS => build.tracking.transformers,
        _ => !is_internal(key),
    };
    let objects = resources.into_iter().map(|resource| into_object(resource, &keeps)).collect::<Result<_>>()?;
    Ok(Rendered { objects, warnings: build.warnings, deprecations: build.deprecations })
}

/// `None` leaves the objects as they were read.
fn legacy_order(options: Option<&SortOptions>, default: Order) -> Result<Option<LegacyOrder>> {
    let usual =
        || LegacyOrder { at: None, first: KINDS_FIRST.map(Into::into).into(), last: KINDS_LAST.map(Into::into).into() };
    let Some(SortOptions { at, order, legacy }) = options else { return Ok((default == Order::Legacy).then(usual)) };
    match (order.as_str(), legacy) {
        ("legacy", _) => Ok(Some(legacy.clone().unwrap_or_else(usual))),
        ("fifo", None) => Ok(None),
        ("fifo", Some(_)) => Err(Diagnostic::new("legacySortOptions needs order: legacy").at(at.clone())),
        _ => Err(Diagnostic::new(format!("sortOptions.order is {order:?}, not legacy or fifo")).at(at.clone())),
    }
}

fn sort(resources: &mut [Resource], order: &LegacyOrder) {
    let mut types: Vec<&Gvk> = resources
        .iter()
        .map(|resource| &resource.id.gvk)
        .collect::<std::collections::HashSet<_>>()
        .into_iter()
        .collect();
    types.sort_by_cached_key(|gvk| {
        let (rank, text) = gvk.sort_key(&order.first, &order.last);
        // The core Namespace comes before other types of that kind, where elsewhere the core group comes last.
        (rank, !(rank != 0 && gvk.kind == "Namespace" && gvk.group.is_empty()), text)
    });
    let ranks: HashMap<Gvk, usize> = types.into_iter().cloned().zip(0..).collect();
    resources.sort_by_cached_key(|Resource { id, .. }| {
        let namespace = if id.namespace.is_empty() { "~X" } else { &id.namespace };
        (ranks.get(&id.gvk).copied(), format!("{namespace}|{}", id.name))
    });
}

/// Kustomize's own annotations, which it removes whoever wrote them.
fn is_internal(key: &str) -> bool {
    const INTERNAL: &str = "previousKinds previousNames previousNamespaces prefixes suffixes allowNameChange allowKindChange \
        refBy generatorBehavior needsHashSuffix helm-generated path index id seqindent annotations-migration-resource-id";
    match key.split_once('/') {
        Some(("internal.config.kubernetes.io", name)) => INTERNAL.split(' ').any(|known| known == name),
        Some(("config.kubernetes.io", "path" | "index") | ("config.k8s.io", "id")) => true,
        _ => false,
    }
}

fn into_object(mut resource: Resource, keeps: &impl Fn(&str) -> bool) -> Result<Object> {
    let fail = |resource: &Resource, error: Diagnostic| {
        Diagnostic { message: format!("{}: {}", resource.id, error.message), ..error }.at(resource.position.clone())
    };
    check_identity(&resource.node).map_err(|error| fail(&resource, error))?;
    if resource.metadata("annotations").is_some_and(|annotations| !annotations.items().is_empty()) {
        return Err(fail(&resource, Diagnostic::new("metadata.annotations is a list, not a mapping")));
    }
    let mut annotations = resource.pairs("annotations");
    annotations.retain(|key, _| keeps(key));
    resource.set_pairs("annotations", annotations);
    let json = resource.node.to_json().map_err(|error| fail(&resource, resource.json_error(error)))?;
    let object = Object::new(json).map_err(|error| fail(&resource, Diagnostic::new(error.to_string())))?;
    Ok(object.with_origin(resource.position))
}
