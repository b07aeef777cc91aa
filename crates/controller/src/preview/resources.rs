//! The resources that a preview works with: the cluster's, and the local ones that stand in for them.

use std::collections::BTreeMap;
use std::sync::Arc;

use bowline_api::{ServedKind, defined_kinds, notification};
use bowline_cluster::{Error, Query};
use bowline_dialects::feed::is_feed;
use bowline_manifest::{Digest, Object, ObjectId};
use bowline_plan::marks;
use serde_json::{Value, json};

use super::{Finder, LocalFiles, PreviewError, Request, Supplier};
use crate::Options;
use crate::hub::{Hub, UnitDriver};
use crate::mirror::Change;
use crate::source::Snapshot;

/// Tells the hub of every resource, and returns those that are to be examined.
pub(super) async fn load(
    hub: &Arc<Hub>,
    options: &Options,
    request: &mut Request<'_>,
) -> Result<Vec<Object>, PreviewError> {
    let mut resources = BTreeMap::new();
    let is_needed = |kind: &&ServedKind| request.units.is_none() || kind.group != notification::GROUP;
    for kind in defined_kinds().filter(|kind| options.serves(kind.group)).filter(is_needed) {
        let query = Query::new(kind.group_kind()).namespace(options.watched_namespace.as_deref());
        match hub.engine.cluster().list(&query).await {
            Err(Error::UnknownKind { .. }) => {}
            listed => resources.extend(listed?.into_iter().map(|resource| (resource.id(), resource))),
        }
    }
    for local in std::mem::take(&mut request.resources) {
        let resource = in_place_of(&local, resources.get(&local.id()));
        resources.insert(local.id(), resource);
    }
    let found = request.finder.map(|finder| find_local(finder, &resources, request)).unwrap_or_default();
    for files in std::mem::take(&mut request.files).into_iter().chain(found) {
        let includes = |source: &Object| source.json()["spec"]["include"].get(0).is_some();
        if is_feed(&files.source) || resources.get(&files.source).is_some_and(includes) {
            hub.provide(files);
        } else {
            let stored = resources.remove(&files.source);
            offer(hub, files, stored)?;
        }
    }
    let is_served =
        |unit: &&ObjectId| resources.contains_key(unit) && hub.serves(unit) && UnitDriver::for_resource(unit).is_some();
    if let Some(unit) = request.units.iter().flatten().find(|unit| !is_served(unit)) {
        return Err(PreviewError::NotServed(Box::new(unit.clone())));
    }

    let mut subjects = Vec::new();
    for (id, mut resource) in resources {
        resource.set_metadata("managedFields", None);
        if request.deleted.contains_key(&id) {
            resource.set_metadata("deletionTimestamp", Some(jiff::Timestamp::now().to_string().into()));
        }
        let is_subject = request.units.as_ref().is_none_or(|units| units.contains(&id));
        subjects.extend(is_subject.then(|| resource.clone()));
        match UnitDriver::for_resource(&id) {
            Some(_) if !is_subject => hub.bystander(resource),
            _ => hub.observe(&id, Change::Present(resource)),
        }
    }
    Ok(subjects)
}

/// The sources and the subjects' feeds that `finder` has files for.
fn find_local(finder: &Finder<'_>, resources: &BTreeMap<ObjectId, Object>, request: &Request<'_>) -> Vec<LocalFiles> {
    let mut found = BTreeMap::new();
    for (id, resource) in resources {
        if ServedKind::of(id).is_some_and(ServedKind::is_source) {
            found.insert(id.clone(), finder(Supplier::Resource(resource)));
        } else if request.units.as_ref().is_none_or(|units| units.contains(id)) {
            let subscription = UnitDriver::for_resource(id).and_then(|driver| (driver.subscribe)(resource));
            for feed in subscription.iter().flat_map(|subscription| &subscription.feeds) {
                found.entry(feed.id(&id.namespace)).or_insert_with(|| finder(Supplier::Feed(feed)));
            }
        }
    }
    found.retain(|source, _| request.files.iter().all(|given| given.source != *source));
    found
        .into_iter()
        .filter_map(|(source, it)| it.map(|(revision, tree)| LocalFiles { source, revision, tree }))
        .collect()
}

/// The resource as it would be stored if `local` were applied.
fn in_place_of(local: &Object, stored: Option<&Object>) -> Object {
    let mut json = local.json().clone();
    let Some(stored) = stored else {
        let metadata = &mut json["metadata"];
        (metadata["uid"], metadata["generation"]) = (Digest::of(local.id().to_string()).to_hex().into(), 1.into());
        metadata["creationTimestamp"] = jiff::Timestamp::now().to_string().into();
        json["status"] = Value::Null;
        return Object::new(json).unwrap_or_else(|_| local.clone());
    };
    for field in ["uid", "creationTimestamp", "deletionTimestamp", "finalizers"] {
        if let Some(value) = stored.json()["metadata"].get(field) {
            json["metadata"][field] = value.clone();
        }
    }
    let is_changed = json["spec"] != stored.json()["spec"];
    json["metadata"]["generation"] = (stored.generation().unwrap_or(1) + i64::from(is_changed)).into();
    json["status"] = stored.json()["status"].clone();
    let mut resource = Object::new(json).unwrap_or_else(|_| local.clone());
    stored.annotation(marks::OWNER).into_iter().for_each(|mark| resource.set_annotation(marks::OWNER, mark));
    resource
}

fn offer(
    hub: &Hub,
    LocalFiles { source, revision, tree }: LocalFiles,
    stored: Option<Object>,
) -> Result<(), PreviewError> {
    let unusable = |cause: String| PreviewError::Files(Box::new(source.clone()), cause);
    let kind = ServedKind::of(&source).filter(|kind| kind.is_source());
    let kind = kind.ok_or_else(|| unusable("it is no kind of source".into()))?;
    let spec = stored.map_or_else(|| json!({}), |stored| stored.json()["spec"].clone());
    let files = Snapshot::local(&source, revision, tree, spec["ignore"].as_str());
    let files = files.map_err(|error| unusable(error.to_string()))?;
    let resource = Object::new(json!({
        "apiVersion": kind.api_version(),
        "kind": kind.kind,
        "metadata": {"name": source.name, "namespace": source.namespace, "uid": "local", "generation": 1},
        "spec": spec,
        "status": {"observedGeneration": 1},
    }));
    hub.stand_in(resource.map_err(|error| unusable(error.to_string()))?, files);
    Ok(())
}
