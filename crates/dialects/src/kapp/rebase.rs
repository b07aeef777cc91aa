//! Rebase rules: which fields of an object that exists win over the manifest's.

use std::sync::Arc;

use bowline_manifest::{Digest, Object, yaml};
use bowline_plan::Rebase;
use bowline_ytt::{File, Request, Values};
use serde_json::{Value, json};

use super::config::path::{self, Segment};
use super::config::{Config, Edit, Source};
use super::names::{FIELD_MANAGER, IDENTITY, remove_original};

#[derive(Debug)]
pub(super) struct Rules(Arc<Config>);

impl Rules {
    pub(super) fn for_object(config: &Arc<Config>, object: &Object) -> Option<Self> {
        config.rebase_rules.iter().any(|rule| rule.matchers.matches(object)).then(|| Self(config.clone()))
    }

    /// The object that kapp would write.
    pub(super) fn merge(&self, wanted: &Object, live: &Object) -> Result<Object, String> {
        self.run(wanted, live).and_then(|(json, _)| finish(json, wanted))
    }

    /// Also returns the places that were copied to.
    fn run(&self, wanted: &Object, live: &Object) -> Result<(Value, Vec<Vec<Segment>>), String> {
        let mut existing = live.clone();
        existing.set_metadata("managedFields", None);
        let (mut json, mut copied) = (wanted.json().clone(), Vec::new());
        for rule in self.0.rebase_rules.iter().filter(|rule| rule.matchers.matches(wanted)) {
            match &rule.edit {
                Edit::Copy(paths, sources) => {
                    for source in sources.iter().rev() {
                        let source = if matches!(source, Source::New) { wanted.json() } else { existing.json() };
                        for place in paths.iter().flat_map(|path| path.places(source)) {
                            let Some(value) = path::get(source, &place) else { continue };
                            path::make(&mut json, &place).into_iter().for_each(|field| *field = value.clone());
                            copied.push(place);
                        }
                    }
                }
                Edit::Remove(paths) => paths.iter().for_each(|path| path.remove_from(&mut json)),
                Edit::Overlay(overlay) => {
                    let values = json!({"new": wanted.json(), "existing": existing.json(), "_current": json});
                    let files = vec![
                        File::new("resource.yml", yaml::to_string(&json)),
                        File::new("overlay.yml", overlay.clone()),
                    ];
                    json = evaluate(files, &values).map_err(|cause| format!("a rebase rule failed: {cause}"))?;
                }
                Edit::KeepGeneratedPullSecrets => keep_generated_pull_secrets(&mut json, live),
            }
        }
        Ok((json, copied))
    }
}

impl Rebase for Rules {
    /// What a controller owns stays if it is not sent. To send it would mean a write after each change that it makes.
    fn rebase(&self, wanted: &Object, live: &Object) -> Result<Object, String> {
        let (mut json, copied) = self.run(wanted, live)?;
        for place in copied {
            let value = path::get(&json, &place);
            let is_as_live = value.is_some_and(|it| !it.is_object()) && value == path::get(live.json(), &place);
            if is_as_live && value != path::get(wanted.json(), &place) && is_kept_by_another(live, &place) {
                path::remove(&mut json, &place);
            }
        }
        finish(json, wanted)
    }

    fn digest(&self) -> Digest {
        self.0.digest()
    }
}

/// Rules that copy all annotations must neither bring back kapp's stale copy of the object nor lose its identity.
fn finish(mut json: Value, wanted: &Object) -> Result<Object, String> {
    remove_original(&mut json);
    json.as_object_mut().map(|fields| fields.remove("status"));
    let object = Object::new(json).ok().filter(|object| object.id() == wanted.id());
    let mut object = object.ok_or("the rebase rules change its kind, namespace or name")?;
    wanted.annotation(IDENTITY).into_iter().for_each(|identity| object.set_annotation(IDENTITY, identity));
    Ok(object.with_origin(wanted.origin().cloned()))
}

/// The one document that ytt makes of these files and data values.
pub(super) fn evaluate(files: Vec<File>, values: &Value) -> Result<Value, String> {
    let values = vec![Values::file(File::new("values.yml", yaml::to_string(values)))];
    let output = bowline_ytt::render(&Request { files, values, ..Request::default() }).map_err(|it| it.to_string())?;
    let document = output.documents().next().ok_or("it leaves no document")?;
    document.json().map_err(|error| error.to_string())
}

fn keep_generated_pull_secrets(json: &mut Value, live: &Object) {
    let Some(Value::Array(wanted)) = json.get_mut("imagePullSecrets") else { return };
    let prefix = format!("{}-dockercfg-", live.name());
    for secret in live.json()["imagePullSecrets"].as_array().into_iter().flatten() {
        if secret["name"].as_str().is_some_and(|name| name.starts_with(&prefix)) && !wanted.contains(secret) {
            wanted.push(secret.clone());
        }
    }
}

/// Whether the field, as a whole, has an owner that the executor leaves it to.
fn is_kept_by_another(live: &Object, place: &[Segment]) -> bool {
    let is_another = |name: &str| name != FIELD_MANAGER && name != "before-first-apply" && !name.starts_with("kubectl");
    let managers = live.json()["metadata"]["managedFields"].as_array().into_iter().flatten();
    managers
        .filter(|it| it["manager"].as_str().is_some_and(is_another))
        .any(|it| owned(&it["fieldsV1"], live.json(), place).is_some_and(|below| *below == json!({})))
}

fn owned<'a>(fields: &'a Value, object: &Value, place: &[Segment]) -> Option<&'a Value> {
    let step = |(fields, value): (&'a Value, &'_ Value), segment: &Segment| match segment {
        Segment::Key(key) => fields.get(format!("f:{key}")),
        Segment::Index(index) => fields.as_object()?.iter().find_map(|(name, below)| {
            let keys: Value = serde_json::from_str(name.strip_prefix("k:")?).ok()?;
            keys.as_object()?.iter().all(|(key, it)| value[index][key] == *it).then_some(below)
        }),
    };
    (0..place.len())
        .try_fold(fields, |fields, depth| step((fields, path::get(object, &place[..depth])?), &place[depth]))
}
