//! An app's objects and changes, put to people.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bowline_manifest::{Object, ObjectId, yaml};
use bowline_plan::guards::owners;
use bowline_plan::health::Health;
use bowline_plan::{Action, Change};
use jiff::Timestamp;
use serde_json::Value;

use super::config::{Config, matching};
use super::names::{ASSOCIATION_LABEL, ORIGINAL, is_deployed};
use super::ready::Readiness;
use super::state::CLUSTER_SCOPE;
use super::{Deployment, Options, Table, View};

const PLACE: [(&str, &str); 3] = [("Namespace", "namespace"), ("Name", "name"), ("Kind", "kind")];

/// The rules for which values not to show.
#[derive(Debug)]
pub struct Masks(pub(super) Arc<Config>);

impl Masks {
    /// Hides the values in each state of an object. Equal ones get one number, so that a diff still shows what changes.
    pub fn hide<const N: usize>(&self, states: [Option<&Object>; N]) -> [Option<Object>; N] {
        let rules: Vec<_> = states.iter().flatten().flat_map(|it| matching(&self.0.diff_mask_rules, it)).collect();
        let mut numbers = HashMap::new();
        states.map(|state| {
            let mut json = state?.json().clone();
            let mut hide = |value: &mut Value| {
                if !value.as_str().is_some_and(|it| it.starts_with("<-- value not shown")) {
                    let next = numbers.len() + 1;
                    *value =
                        format!("<-- value not shown (#{})", numbers.entry(value.to_string()).or_insert(next)).into();
                }
            };
            rules.iter().for_each(|rule| rule.path.visit_maps(&mut json, |map| map.values_mut().for_each(&mut hide)));
            // These are copies of the whole object.
            if let Some(annotations) = json.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut) {
                annotations
                    .retain(|key, _| !key.starts_with(ORIGINAL) && !key.ends_with("/last-applied-configuration"));
            }
            Object::new(json).ok()
        })
    }
}

impl Table {
    /// A table whose first columns say which object a row is about.
    pub fn of_objects(title: impl Into<String>, more: &[(&'static str, &'static str)]) -> Self {
        Self { title: title.into(), columns: [&PLACE, more].concat(), ..Self::default() }
    }

    pub fn add_object<const N: usize>(&mut self, id: &ObjectId, more: [&str; N]) {
        let namespace = if id.namespace.is_empty() { CLUSTER_SCOPE } else { &id.namespace };
        self.rows.push([namespace, &id.name, &id.kind].into_iter().chain(more).map(str::to_owned).collect());
    }

    /// Ends the table with kapp's count of each operation in its column `op`.
    pub fn count_operations(&mut self) {
        let column = self.columns.iter().position(|(_, key)| *key == "op").unwrap_or_default();
        let count = |op: &str| self.rows.iter().filter(|row| row.get(column).is_some_and(|it| it == op)).count();
        let usual = ["create", "delete", "update", "noop", "exists"].map(|op| (count(op), op));
        let rare = ["adopt", "orphan", "hold"].map(|op| (count(op), op)).into_iter().filter(|(count, _)| *count > 0);
        let counts: Vec<_> = usual.into_iter().chain(rare).map(|(count, op)| format!("{count} {op}")).collect();
        self.notes.push(format!("Op: {}", counts.join(", ")));
    }
}

/// What a run has done.
pub fn summary(changes: &[Change]) -> String {
    const ROWS: usize = 200;
    let mut table = Table::of_objects("Changes", &[("Op", "op")]);
    for change in changes {
        let op = match change.action {
            Action::Created | Action::Restored => "create",
            Action::Configured | Action::Reverted { .. } | Action::Recreated => "update",
            Action::Adopted | Action::TakenOver { .. } => "adopt",
            Action::Deleted => "delete",
            Action::Orphaned(_) => "orphan",
        };
        table.add_object(&change.object, [op]);
    }
    table.rows.sort();
    table.count_operations();
    if table.rows.len() > ROWS {
        table.notes.insert(0, format!("and {} more", table.rows.split_off(ROWS).len()));
    }
    table.as_text(&[0, 1, 2, 3])
}

pub fn age(since: Option<Timestamp>, now: Timestamp) -> String {
    let Some(seconds) = since.map(|since| now.duration_since(since).as_secs().max(0)) else { return String::new() };
    let (length, unit) =
        [(86_400, 'd'), (3600, 'h'), (60, 'm')].into_iter().find(|it| seconds >= it.0).unwrap_or((1, 's'));
    format!("{}{unit}", seconds / length)
}

/// Shows the objects that have an app's label. With its `deployment`, the text is for a status: the app's own wait
/// rules count, and masked values stay hidden.
pub fn inspection(
    title: &str,
    objects: &[Object],
    deployment: Option<&Deployment>,
    options: &Options,
    now: Timestamp,
) -> Result<String, String> {
    let mut objects: Vec<_> = objects.iter().filter(|it| options.filter.matches(it, now)).collect();
    objects.sort_by_key(|it| (it.namespace(), it.name(), it.kind()));
    let rows = match options.view {
        View::Raw => return Ok(objects.into_iter().map(|it| document(it, deployment)).collect()),
        View::Status => {
            let status = |it: &Object| format!("# {}\n---\n{}", it.id(), yaml::to_string(&it.json()["status"]));
            return Ok(objects.into_iter().map(status).collect());
        }
        View::Tree => as_tree(&objects),
        View::Table => objects.into_iter().map(|object| (0, object)).collect(),
    };
    let readiness = deployment.map_or_else(Arc::<Readiness>::default, |it| it.readiness.clone());
    let more = [("Owner", "owner"), ("Rs", "reconcile_state"), ("Ri", "reconcile_info"), ("Age", "age")];
    let mut table = Table::of_objects(title, &more);
    for (depth, object) in rows {
        let (state, reason) = match readiness.assess(object) {
            Health::Current => ("ok", String::new()),
            Health::InProgress(reason) => ("ongoing", reason),
            Health::Failed(reason) => ("fail", reason),
        };
        let branch = if depth == 0 { String::new() } else { format!(" L{} ", "..".repeat(depth - 1)) };
        let id = ObjectId { name: branch + object.name(), ..object.id() };
        let owner = if is_deployed(object) { "kapp" } else { "cluster" };
        table.add_object(&id, [owner, state, &reason, &age(super::created(object), now)]);
    }
    table.notes = vec!["Rs: Reconcile state".into(), "Ri: Reconcile information".into()];
    table.notes.push(format!("{} resources", table.rows.len()));
    table.render(options)
}

fn document(object: &Object, deployment: Option<&Deployment>) -> String {
    let masked = deployment.and_then(|it| it.masks.hide([Some(object)]).into_iter().flatten().next());
    let mut shown = masked.unwrap_or_else(|| object.clone());
    shown.set_metadata("managedFields", None);
    format!("---\n{}", yaml::to_string(shown.json()))
}

/// Each object with its depth, after its owner or else the deployed object that it is associated with.
fn as_tree<'a>(objects: &[&'a Object]) -> Vec<(usize, &'a Object)> {
    let uids: HashSet<_> = objects.iter().map(|it| it.uid()).collect();
    let deployed = objects.iter().filter(|it| is_deployed(it));
    let origins: HashMap<_, _> = deployed.filter_map(|it| Some((it.label(ASSOCIATION_LABEL)?, it.uid()))).collect();
    let mut children = HashMap::<_, Vec<_>>::new();
    for &object in objects.iter().rev() {
        let origin = || origins.get(object.label(ASSOCIATION_LABEL)?).copied();
        let parent = owners(object).map(|(_, uid)| uid).find(|uid| uids.contains(uid)).or_else(origin);
        children.entry(parent.filter(|_| !is_deployed(object))).or_default().push(object);
    }
    let (mut rows, mut pending) = (Vec::new(), Vec::new());
    pending.extend(children.remove(&None).into_iter().flatten().map(|root| (0, root)));
    while let Some((depth, object)) = pending.pop() {
        rows.push((depth, object));
        pending.extend(children.remove(&Some(object.uid())).into_iter().flatten().map(|child| (depth + 1, child)));
    }
    // Objects that own each other have no root.
    rows.extend(children.into_values().flatten().map(|object| (0, object)));
    rows
}
