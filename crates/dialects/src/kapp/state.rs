//! The ConfigMap in which kapp records an app. It is read to take an app over, and kept up so that kapp can return.

use std::collections::BTreeSet;
use std::sync::Arc;

use bowline_manifest::{Diagnostic, Digest, GroupKind, Object, ObjectId};
use bowline_plan::Target;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::names::{APP_LABEL, IS_APP_LABEL, problem};
use super::{App, Driver, Options};

/// kapp looks under the name with this suffix first.
const SUFFIX: &str = ".apps.k14s.io";
/// Two digests: of the record, which shows whether kapp has written since, and of the objects deployed.
const DEPLOYED: &str = "bowline.dev/deployed";
const HISTORY_BY_LABEL: &str = "kapp.k14s.io/app-changes-use-app-label";
pub(super) const CLUSTER_SCOPE: &str = "(cluster)";

#[derive(Clone, Debug)]
pub struct AppState {
    pub record: Object,
    pub label: String,
    /// `None` if the app is older than that part of the record.
    pub kinds: Option<Vec<GroupKind>>,
    pub last_change: LastChange,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LastChange {
    pub started_at: Option<Timestamp>,
    /// `None` until it has ended.
    pub successful: Option<bool>,
    pub namespaces: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    label_key: String,
    label_value: String,
    #[serde(default)]
    last_change: LastChange,
    #[serde(rename = "usedGKs")]
    kinds: Option<Vec<UsedKind>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct UsedKind {
    group: String,
    kind: String,
}

impl AppState {
    pub fn read(record: &Object) -> Result<Self, Diagnostic> {
        let refuse = |cause| problem(record, cause).with_hint("restore it, as it says which objects are the app's");
        let spec: Spec = serde_json::from_str(spec_text(record)).map_err(|error| {
            refuse(format!("it is labelled as kapp's record of an app, but data.spec is not one: {error}"))
        })?;
        if spec.label_key != APP_LABEL || spec.label_value.is_empty() {
            return Err(refuse(format!("the record of the app has no value for the label {APP_LABEL}")));
        }
        let kinds = spec.kinds.map(|kinds| kinds.into_iter().map(|it| GroupKind::new(it.group, it.kind)).collect());
        Ok(Self { record: record.clone(), label: spec.label_value, kinds, last_change: spec.last_change })
    }

    pub fn app_name(&self) -> &str {
        self.record.name().strip_suffix(SUFFIX).unwrap_or(self.record.name())
    }

    /// Whether the ledger knows every object: the last deploy was Bowline's, and it succeeded.
    pub fn is_known(&self) -> bool {
        self.deployed().is_some()
    }

    /// Where the app's objects were at the last change.
    pub fn namespaces(&self) -> Vec<String> {
        let named = self.last_change.namespaces.iter().map(String::as_str).filter(|it| *it != CLUSTER_SCOPE);
        named.chain([self.record.namespace()]).collect::<BTreeSet<_>>().into_iter().map(str::to_owned).collect()
    }

    /// The selectors of the ConfigMaps in which kapp kept the app's history.
    pub fn history_selectors(&self) -> Vec<String> {
        let by_label = format!("kapp.k14s.io/app-change-app-label={}", self.label);
        let by_name = (self.app_name().len() < 64).then(|| format!("kapp.k14s.io/app-change-app={}", self.app_name()));
        [by_label].into_iter().chain(by_name).map(|it| format!("kapp.k14s.io/is-app-change,{it}")).collect()
    }

    fn deployed(&self) -> Option<&str> {
        let (of_record, of_objects) = self.record.annotation(DEPLOYED)?.split_once('.')?;
        (of_record == short(Digest::of(spec_text(&self.record)))).then_some(of_objects)
    }
}

fn spec_text(record: &Object) -> &str {
    record.json()["data"]["spec"].as_str().unwrap_or_default()
}

fn short(digest: Digest) -> String {
    digest.to_hex().chars().take(16).collect()
}

/// What is at the names that an app's record may have.
#[derive(Clone, Debug, Default)]
pub struct Records {
    pub state: Option<AppState>,
    /// An ordinary ConfigMap has the app's name.
    is_name_taken: bool,
}

impl Records {
    /// In the order in which they count.
    pub fn places(app: &App) -> Vec<Target> {
        let names =
            [&app.name].into_iter().chain(&app.former_name).flat_map(|name| [format!("{name}{SUFFIX}"), name.clone()]);
        names.map(|name| Target { id: config_map(app, name), version: Some("v1".into()) }).collect()
    }

    /// `found` are those of `places` that exist.
    pub fn of(app: &App, found: &[Object]) -> Result<Self, Diagnostic> {
        let state = found.iter().find(|it| it.label(IS_APP_LABEL).is_some()).map(AppState::read).transpose()?;
        let is_name_taken = found.iter().any(|it| it.name() == app.name && it.label(IS_APP_LABEL).is_none());
        Ok(Self { state, is_name_taken })
    }

    /// Where to record the app, if anywhere.
    pub(super) fn destination(&self, app: &App, is_wanted: impl Fn(&ObjectId) -> bool) -> Option<ObjectId> {
        let plain = config_map(app, app.name.clone());
        match (&self.state, app.driver) {
            (state, Driver::RemoteController) => state.as_ref().map(|state| state.record.id()),
            (Some(state), _) if state.app_name() == app.name => Some(state.record.id()),
            _ if self.is_name_taken || is_wanted(&plain) => Some(config_map(app, format!("{}{SUFFIX}", app.name))),
            _ => Some(plain),
        }
    }
}

fn config_map(app: &App, name: String) -> ObjectId {
    ObjectId::new("", "ConfigMap", &app.namespace, name)
}

/// The record of one deploy.
pub(super) struct Entry<'a> {
    pub(super) id: ObjectId,
    pub(super) earlier: Option<&'a AppState>,
    pub(super) label: &'a str,
    pub(super) kinds: &'a BTreeSet<GroupKind>,
    pub(super) namespaces: &'a BTreeSet<String>,
    pub(super) objects: Digest,
    pub(super) options: &'a Options,
    pub(super) now: Timestamp,
}

impl Entry<'_> {
    pub(super) fn is_stored(&self) -> bool {
        self.earlier.is_some_and(|state| {
            let mut labels = self.options.behaviour.app_labels.iter();
            state.record.id() == self.id
                && state.deployed() == Some(&short(self.objects))
                && labels.all(|(key, value)| state.record.label(key) == Some(value))
        })
    }

    /// Until the deploy has succeeded, the record also has the kinds and namespaces that are being left.
    pub(super) fn record(&self, successful: Option<bool>) -> Result<Arc<Object>, Diagnostic> {
        let (mut kinds, mut namespaces) = (self.kinds.clone(), self.namespaces.clone());
        if let Some(state) = self.earlier.filter(|_| successful != Some(true)) {
            kinds.extend(state.kinds.iter().flatten().cloned());
            namespaces.extend(state.last_change.namespaces.iter().cloned());
        }
        let kinds: Vec<_> = kinds.iter().map(|it| json!({"Group": it.group, "Kind": it.kind})).collect();
        let mut change =
            json!({"startedAt": self.now, "finishedAt": self.now, "description": "update", "namespaces": namespaces});
        successful.into_iter().for_each(|successful| change["successful"] = successful.into());
        let mut spec = json!({"labelKey": APP_LABEL, "labelValue": self.label, "lastChange": change});
        if successful == Some(true) || self.earlier.is_none_or(|state| state.kinds.is_some()) {
            spec["usedGKs"] = kinds.into();
        }
        let spec = spec.to_string();

        let labels = self.earlier.map_or(Value::Null, |state| state.record.json()["metadata"]["labels"].clone());
        let metadata = json!({"namespace": self.id.namespace, "name": self.id.name, "labels": labels});
        let json = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"spec": spec}});
        let mut record = Object::new(json).map_err(|error| Diagnostic::new(error.to_string()))?;
        self.options.behaviour.app_labels.iter().for_each(|(key, value)| record.set_label(key, value));
        record.set_label(IS_APP_LABEL, "");
        if self.earlier.is_none_or(|state| state.record.annotation(HISTORY_BY_LABEL).is_some()) {
            record.set_annotation(HISTORY_BY_LABEL, "");
        }
        if successful == Some(true) {
            record.set_annotation(DEPLOYED, &format!("{}.{}", short(Digest::of(&spec)), short(self.objects)));
        }
        Ok(Arc::new(record))
    }
}
