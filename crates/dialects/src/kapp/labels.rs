//! What kapp adds to objects: its labels, and the annotations that force a change.

use std::collections::BTreeMap;

use bowline_manifest::{Diagnostic, Object};
use bowline_plan::OwnerMark;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::config::{Config, matching, path};
use super::names::{APP_LABEL, ASSOCIATION_LABEL, NONCE, RENEW_DURATION, association, edited, problem};
use super::options::duration;
use super::{Live, Options};
use crate::flux::normalize;

const LAST_RENEWED: &str = "kapp.k14s.io/last-renewed-time";
const POD_LABELS: &str = "/spec/template/metadata/labels";

/// The app's label is left off the object itself, where the executor puts it: two apps can then share the object.
pub(super) fn labelled(object: &Object, config: &Config, label: &str, options: &Options) -> Result<Object, Diagnostic> {
    let association = association(&object.id());
    let mut labels = BTreeMap::from([(APP_LABEL, label), (ASSOCIATION_LABEL, &association)]);
    labels.extend(config.additional_labels.iter().map(|(key, value)| (key.as_str(), value.as_str())));
    edited(&normalize(object.clone(), None)?, |json| {
        for rule in matching(&config.ownership_label_rules, object) {
            for place in rule.path.places(json) {
                let Some(map) = path::make(json, &place) else { continue };
                if !map.is_null() && !map.is_object() {
                    return Err(format!("its labels must be a mapping, and are {map}"));
                }
                labels.iter().for_each(|(key, value)| map[key] = json!(value));
            }
        }
        let scoping = matching(&config.label_scoping_rules, object);
        for rule in scoping.filter(|rule| !(rule.is_default && options.behaviour.skips_default_scoping)) {
            rule.path.visit_maps(json, |selector| drop(selector.insert(APP_LABEL.into(), label.into())));
        }
        matching(&config.exclusion_rules, object).for_each(|rule| rule.path.remove_from(json));
        json.pointer_mut("/metadata/labels").and_then(Value::as_object_mut).map(|own| own.remove(APP_LABEL));
        Ok(())
    })
}

/// Whether the labels of its pods are tied to a field that cannot change.
pub(super) fn is_workload(object: &Object) -> bool {
    let id = object.id();
    id.is("batch", "Job") || (id.group == "apps" && object.json().pointer("/spec/template").is_some())
}

/// A workload that has come from another unit keeps the label that its selector has, or its lack of one.
/// The Services in front of it then select its pods as their authors wrote.
pub(super) fn keep_selectors(objects: &mut [Object], label: &str, live: &Live) -> Result<(), Diagnostic> {
    let pod_label = |it: &Object| Some(it.json().pointer(POD_LABELS)?.get(APP_LABEL)?.as_str()?.to_owned());
    let mut kept = Vec::new();
    for object in objects.iter_mut().filter(|it| is_workload(it) && pod_label(it).as_deref() == Some(label)) {
        let moved = live.get(&object.id()).filter(|live| OwnerMark::read(live).is_some());
        if let Some(earlier) = moved.map(pod_label).filter(|earlier| earlier.as_deref() != Some(label)) {
            *object = relabelled(object, earlier.as_deref())?;
            kept.push((object.namespace().to_owned(), object.json().pointer(POD_LABELS).cloned().unwrap_or_default()));
        }
    }
    for service in objects.iter_mut().filter(|it| !kept.is_empty() && it.id().is("", "Service")) {
        let Some(selector) = service.json()["spec"]["selector"].as_object().filter(|it| it.len() > 1) else { continue };
        let selects = |pod: &Value| selector.iter().all(|(key, value)| key == APP_LABEL || pod[key] == *value);
        if kept.iter().any(|(namespace, pod)| namespace == service.namespace() && selects(pod)) {
            *service = relabelled(service, None)?;
        }
    }
    Ok(())
}

fn relabelled(object: &Object, label: Option<&str>) -> Result<Object, Diagnostic> {
    fn replace(value: &mut Value, label: Option<&str>) {
        match (value, label) {
            (Value::Object(map), Some(label)) if map.contains_key(APP_LABEL) => map[APP_LABEL] = label.into(),
            (Value::Object(map), None) if map.contains_key(APP_LABEL) => {
                map.retain(|key, _| key != APP_LABEL && key != ASSOCIATION_LABEL);
            }
            (Value::Object(map), _) => map.values_mut().for_each(|value| replace(value, label)),
            (Value::Array(items), _) => items.iter_mut().for_each(|value| replace(value, label)),
            _ => {}
        }
    }
    edited(object, |json| {
        replace(&mut json["spec"], label);
        Ok(())
    })
}

pub(super) fn set_nonce(object: &mut Object, sync: Timestamp) -> Result<(), Diagnostic> {
    match object.annotation(NONCE) {
        None => {}
        Some("") => object.set_annotation(NONCE, &sync.as_nanosecond().to_string()),
        Some(_) => return Err(problem(object, format!("{NONCE} must be empty")).with_hint("each deploy fills it in")),
    }
    Ok(())
}

/// Changes an object that has been as it is for its renewal period, and returns when that is due next.
pub(super) fn renew(
    object: &mut Object,
    live: Option<&Object>,
    now: Timestamp,
) -> Result<Option<Timestamp>, Diagnostic> {
    let Some(period) = object.annotation(RENEW_DURATION) else { return Ok(None) };
    let period = duration(period).map_err(|cause| problem(object, format!("{RENEW_DURATION}: {cause}")))?;
    let due = |since: Timestamp| since.checked_add(period).unwrap_or(Timestamp::MAX);
    let Some(live) = live else { return Ok(Some(due(now))) };
    let renewed = live.annotation(LAST_RENEWED);
    let since = renewed.and_then(|it| it.parse().ok()).max(super::created(live)).unwrap_or(now);
    if now < due(since) {
        renewed.into_iter().for_each(|renewed| object.set_annotation(LAST_RENEWED, renewed));
        return Ok(Some(due(since)));
    }
    object.set_annotation(LAST_RENEWED, &format!("{now:.0}"));
    Ok(Some(due(now)))
}
