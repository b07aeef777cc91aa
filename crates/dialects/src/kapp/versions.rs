//! Versioned objects: each change makes `NAME-ver-N`, and what refers to `NAME` follows.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bowline_manifest::{Diagnostic, Digest, Object, ObjectId, yaml};
use bowline_plan::{Ledger, State};
use serde_json::{Map, Value};

use super::compare::{has_fields_of, is_as_wanted};
use super::config::{Config, TemplateRule, matching};
use super::names::{IDENTITY, VERSIONED, edited, family, has, identity, problem};
use super::{Live, rebase};

const SEPARATOR: &str = "-ver-";
const KEEP_ORIGINAL: &str = "kapp.k14s.io/versioned-keep-original";
const NUM_VERSIONS: &str = "kapp.k14s.io/num-versions";
const EXPLICIT_REF: &str = "kapp.k14s.io/versioned-explicit-ref";
const KEPT_BY_DEFAULT: usize = 5;

pub(super) fn version_id(base: &ObjectId, number: u64) -> ObjectId {
    ObjectId { name: format!("{}{SEPARATOR}{number}", base.name), ..base.clone() }
}

/// The numbers that the ledger has of this object, rising.
pub(super) fn recorded(base: &ObjectId, ledger: &Ledger) -> Vec<u64> {
    let stem = ObjectId { name: format!("{}{SEPARATOR}", base.name), ..base.clone() };
    let is_kin = |id: &ObjectId| id.is(&base.group, &base.kind) && id.namespace == base.namespace;
    let kin = ledger.entries.range(&stem..).take_while(|(id, _)| is_kin(id) && id.name.starts_with(&stem.name));
    let kin = kin.filter(|(_, entry)| !matches!(entry.state, State::Orphan { .. }));
    let number =
        |id: &ObjectId| id.name.strip_prefix(&stem.name)?.parse().ok().filter(|it| version_id(base, *it) == *id);
    let mut numbers: Vec<_> = kin.filter_map(|(id, _)| number(id)).collect();
    numbers.sort_unstable();
    numbers
}

/// The versions of this object that exist, oldest first.
pub(super) fn existing<'a>(base: &ObjectId, ledger: &Ledger, live: &'a Live) -> Vec<(u64, &'a Object)> {
    let found =
        recorded(base, ledger).into_iter().filter_map(|number| Some((number, live.get(&version_id(base, number))?)));
    found.filter(|(_, live)| has(live, VERSIONED)).collect()
}

/// What the app wants once versions are settled.
#[derive(Default)]
pub(super) struct Settled {
    /// With their final names, references and identities.
    pub(super) objects: Vec<Object>,
    /// Earlier versions that stay.
    pub(super) retained: Vec<ObjectId>,
    /// For each new version, the one before it.
    pub(super) predecessors: BTreeMap<ObjectId, Object>,
}

struct Series<'a> {
    base: &'a Object,
    existing: Vec<(u64, &'a Object)>,
    /// The number in use. It is tried first with the newest version, which holds if the object has not changed.
    number: u64,
    is_new: bool,
}

pub(super) fn settle(
    objects: &[Object],
    config: &Arc<Config>,
    ledger: &Ledger,
    live: &Live,
) -> Result<Settled, Diagnostic> {
    let mut all = Vec::new();
    for base in objects.iter().filter(|object| has(object, VERSIONED)) {
        let (id, existing) = (base.id(), existing(&base.id(), ledger, live));
        // One that was applied and has gone, as a Job does when it expires, is still the newest.
        let was_applied =
            |number: &u64| ledger.entries.get(&version_id(&id, *number)).is_some_and(|it| it.digest.is_some());
        let newest =
            recorded(&id, ledger).into_iter().rfind(was_applied).max(existing.last().map(|(number, _)| *number));
        all.push(Series { base, existing, number: newest.unwrap_or(1), is_new: newest.is_none() });
    }
    // A new version changes what refers to it, which may be versioned itself.
    let names = loop {
        let (names, mut has_moved) = (Names::of(&all, config), false);
        for series in all.iter_mut().filter(|series| !series.is_new) {
            if !is_unchanged(&names.finish(series.base, Some(series.number))?, config, ledger, live) {
                (series.number, series.is_new, has_moved) = (series.number.saturating_add(1), true, true);
            }
        }
        if !has_moved {
            break names;
        }
    };

    let mut settled = Settled::default();
    for object in objects.iter().filter(|object| !has(object, VERSIONED) || has(object, KEEP_ORIGINAL)) {
        settled.objects.push(names.finish(object, None)?);
    }
    for series in &all {
        settled.objects.push(names.finish(series.base, Some(series.number))?);
        if let Some((_, newest)) = series.existing.last().filter(|_| series.is_new) {
            settled.predecessors.insert(version_id(&series.base.id(), series.number), (*newest).clone());
        }
        let kept = series.existing.iter().rev().take(versions_kept(series.base)?);
        settled.retained.extend(kept.filter(|(number, _)| *number != series.number).map(|(_, live)| live.id()));
    }
    Ok(settled)
}

fn versions_kept(object: &Object) -> Result<usize, Diagnostic> {
    object.annotation(NUM_VERSIONS).map_or(Ok(KEPT_BY_DEFAULT), |text| {
        let number = text.parse().ok().filter(|number| *number > 0);
        number.ok_or_else(|| problem(object, format!("{NUM_VERSIONS}: {text:?} is not a number above 0")))
    })
}

fn is_unchanged(wanted: &Object, config: &Arc<Config>, ledger: &Ledger, live: &Live) -> bool {
    let applied = ledger.entries.get(&wanted.id()).and_then(|entry| entry.digest);
    let Some(live) = live.get(&wanted.id()).filter(|_| applied != Some(Digest::of_json(wanted.json()))) else {
        return applied == Some(Digest::of_json(wanted.json()));
    };
    // A rule that prefers what exists can make a different manifest the same object.
    let rebased = rebase::Rules::for_object(config, wanted).and_then(|rules| rules.merge(wanted, live).ok());
    let is_rebased_away = rebased.is_some_and(|it| it.json() != wanted.json() && has_fields_of(&it, live));
    is_rebased_away || (applied.is_none() && is_as_wanted(wanted, live))
}

/// For each template rule, the versioned objects that it is for, by their names in the source.
struct Names<'a>(Vec<(&'a TemplateRule, Candidates<'a>)>);

type Candidates<'a> = HashMap<&'a str, Vec<(&'a Object, u64)>>;

impl<'a> Names<'a> {
    fn of(all: &[Series<'a>], config: &'a Config) -> Self {
        let candidates = |rule: &TemplateRule| {
            let mut by_name = Candidates::new();
            for series in all.iter().filter(|series| rule.resource_matchers.matches(series.base)) {
                by_name.entry(series.base.name()).or_default().push((series.base, series.number));
            }
            by_name
        };
        Self(
            config
                .template_rules
                .iter()
                .map(|rule| (rule, candidates(rule)))
                .filter(|(_, it)| !it.is_empty())
                .collect(),
        )
    }

    /// The object with its references pointing at the versions in use, and its own final name.
    fn finish(&self, object: &Object, number: Option<u64>) -> Result<Object, Diagnostic> {
        let mut finished = edited(object, |json| {
            for (rule, candidates) in &self.0 {
                for field in matching(&rule.affected_resources.object_references, object) {
                    let key = field.name_key.as_deref().filter(|key| !key.is_empty()).unwrap_or("name");
                    field.path.visit_maps(json, |reference| redirect(reference, key, object, candidates));
                }
            }
            Ok(())
        })?;
        for (key, text) in self.explicit_references(object)? {
            finished.set_annotation(key, &text);
        }
        if let Some(number) = number {
            finished.set_metadata("name", Some(version_id(&object.id(), number).name.into()));
        }
        finished.set_annotation(IDENTITY, &identity(&finished));
        Ok(finished)
    }

    fn explicit_references<'b>(&self, object: &'b Object) -> Result<BTreeMap<&'b str, String>, Diagnostic> {
        let rewrite = |(key, text): (&'b str, &str)| {
            let documents = yaml::parse_json(key, text.as_bytes()).map_err(|error| problem(object, error))?;
            let is_whole = |map: &Map<_, _>| ["apiVersion", "kind", "name"].iter().all(|it| map.contains_key(*it));
            let reference = documents.first().and_then(|(json, _)| json.as_object()).filter(|map| is_whole(map));
            let incomplete = || problem(object, format!("{key} must be YAML with apiVersion, kind and name"));
            let mut reference = reference.ok_or_else(incomplete)?.clone();
            self.0.iter().for_each(|(_, candidates)| redirect(&mut reference, "name", object, candidates));
            Ok((key, yaml::to_string(&reference.into())))
        };
        family(object, EXPLICIT_REF).filter(|_| !self.0.is_empty()).map(rewrite).collect()
    }
}

/// Among namesakes, a reference without a namespace means the one beside its holder.
fn redirect(reference: &mut Map<String, Value>, key: &str, holder: &Object, candidates: &Candidates<'_>) {
    let text = |field: &str| reference.get(field).and_then(Value::as_str).filter(|it| !it.is_empty());
    let fits = |target: &Object| {
        let fields = [("namespace", target.namespace()), ("kind", target.kind()), ("apiVersion", target.api_version())];
        fields.into_iter().all(|(field, actual)| text(field).is_none_or(|named| named == actual))
    };
    let namesakes = text(key).and_then(|name| candidates.get(name)).into_iter().flatten();
    let target = namesakes.filter(|(it, _)| fits(it)).min_by_key(|(it, _)| it.namespace() != holder.namespace());
    if let Some((target, number)) = target {
        reference.insert(key.to_owned(), version_id(&target.id(), *number).name.into());
    }
}
