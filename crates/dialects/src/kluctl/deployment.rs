//! A rendered target, with each object's identity settled and its annotations understood.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use bowline_kluctl::{ConflictRule, FieldRule, Filter, ObjectRef, Rendered, Target};
use bowline_manifest::{Diagnostic, Digest, GroupKind, ObjectId};
use bowline_plan::Desired;
use bowline_plan::apply::content;
use bowline_plan::guards::crd_kind;
use serde_json::Value;

use super::annotations::{Directives, Purpose};
use super::hooks::Hook;
use crate::flux::without_string_data;

pub struct Deployment {
    target: Target,
    pub(super) items: Vec<Item>,
    pub(super) filter: Filter,
    /// The objects of the items that the filter hides.
    pub(super) hidden: HashMap<ObjectId, Arc<Desired>>,
    /// Why some hidden items' objects are not known.
    pub(super) blind_spots: Vec<Diagnostic>,
    pub(super) common_labels: BTreeMap<String, String>,
    objects_hash: String,
    warnings: Vec<Diagnostic>,
}

pub(super) struct Item {
    pub(super) members: Vec<Arc<Member>>,
    pub(super) deletions: BTreeSet<ObjectId>,
    /// Those of the deletions that an annotation asks for.
    pub(super) marked_for_deletion: Vec<ObjectId>,
    pub(super) awaited: Vec<ObjectId>,
    pub(super) is_barrier: bool,
}

/// One declaration of an object.
#[derive(Debug)]
pub(super) struct Member {
    pub(super) desired: Arc<Desired>,
    pub(super) directives: Directives,
    pub(super) rules: Arc<ItemRules>,
}

#[derive(Debug)]
pub(super) struct ItemRules {
    pub(super) awaits_all: bool,
    pub(super) conflicts: Vec<ConflictRule>,
    pub(super) ignored_in_diff: Vec<FieldRule>,
}

impl Member {
    pub(super) fn id(&self) -> &ObjectId {
        &self.desired.id
    }

    pub(super) fn hook(&self) -> Option<&Hook> {
        match &self.directives.purpose {
            Purpose::Hook(hook) => Some(hook),
            _ => None,
        }
    }

    pub(super) fn is_ordinary(&self) -> bool {
        matches!(self.directives.purpose, Purpose::Apply)
    }
}

impl Deployment {
    /// `namespaced` has the kinds that the cluster serves: those of the objects, and all if an item names objects.
    pub fn new(
        mut rendered: Rendered,
        filter: Filter,
        mut namespaced: HashMap<GroupKind, bool>,
    ) -> Result<Self, Diagnostic> {
        rendered.settle_namespaces(|kind| namespaced.get(kind).copied());
        let definitions =
            rendered.objects().filter_map(|it| Some((crd_kind(it)?, it.json()["spec"]["scope"] != "Cluster")));
        namespaced.extend(definitions);
        let objects_hash = rendered.objects_hash();
        let Rendered { target, items, hidden, common_labels, mut warnings, .. } = rendered;
        let items = items.into_iter().map(|item| Item::new(item, &namespaced, &mut warnings));
        let mut items = items.collect::<Result<Vec<_>, _>>()?;
        keep_last_declarations(&mut items, &mut warnings);
        let (blind_spots, hidden) = (hidden.failures, hidden.objects.into_iter().map(Desired::new));
        let hidden = hidden.map(|desired| (desired.id.clone(), desired)).collect();
        Ok(Self { target, items, filter, hidden, blind_spots, common_labels, objects_hash, warnings })
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The objects that it wants, hooks among them.
    pub fn objects(&self) -> impl Iterator<Item = &Arc<Desired>> {
        self.members().map(|member| &member.desired)
    }

    /// Those that are no hooks.
    pub fn ordinary_objects(&self) -> impl Iterator<Item = &Arc<Desired>> {
        self.members().filter(|member| member.is_ordinary()).map(|member| &member.desired)
    }

    /// Kluctl's hash of the rendered objects.
    pub fn objects_hash(&self) -> &str {
        &self.objects_hash
    }

    /// Stands for all that is claimed.
    pub fn digest(&self) -> Digest {
        let hidden: BTreeSet<_> = self.hidden.values().map(|desired| desired.digest.to_hex()).collect();
        Digest::of_parts(self.objects().map(|desired| desired.digest.to_hex()).chain(hidden))
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    pub(super) fn members(&self) -> impl Iterator<Item = &Arc<Member>> {
        self.items.iter().flat_map(|item| &item.members)
    }
}

impl Item {
    fn new(
        item: bowline_kluctl::Item,
        namespaced: &HashMap<GroupKind, bool>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let mut deletions: BTreeSet<_> = item.delete_objects.iter().flat_map(|it| resolve(it, namespaced)).collect();
        let mut awaited = Vec::new();
        for reference in &item.wait_objects {
            let ids = resolve(reference, namespaced);
            if ids.is_empty() {
                let message = format!("cannot wait for {}: the cluster has no such kind", reference.name);
                return Err(Diagnostic::new(message).at(item.position).with_hint("give both its group and its kind"));
            }
            awaited.extend(ids);
        }
        let rules = Arc::new(ItemRules {
            awaits_all: item.wait_readiness,
            conflicts: item.conflict_resolution,
            ignored_in_diff: item.ignore_for_diff,
        });
        let (mut members, mut marked_for_deletion) = (Vec::new(), Vec::new());
        for object in item.objects.into_iter().map(without_string_data) {
            let directives = Directives::read(&object, warnings)?;
            match directives.purpose {
                Purpose::Delete => marked_for_deletion.push(object.id()),
                _ => members.push(Arc::new(Member { desired: Desired::new(object), directives, rules: rules.clone() })),
            }
        }
        deletions.extend(marked_for_deletion.iter().cloned());
        members.retain(|member| !(member.is_ordinary() && deletions.contains(member.id())));
        Ok(Self { members, deletions, marked_for_deletion, awaited, is_barrier: item.barrier.is_some() })
    }
}

/// The objects that a reference may mean. With both group and kind it needs no CRD yet: an earlier item may bring one.
fn resolve(reference: &ObjectRef, namespaced: &HashMap<GroupKind, bool>) -> BTreeSet<ObjectId> {
    let ObjectRef { group, kind, namespace, name } = reference;
    let fits = |wanted: &Option<String>, own: &String| wanted.as_ref().is_none_or(|wanted| wanted == own);
    let identify = |(own, is_namespaced): (&GroupKind, &bool)| {
        let namespace = if namespace.is_empty() { "default" } else { namespace };
        ObjectId::new(&own.group, &own.kind, if *is_namespaced { namespace } else { "" }, name)
    };
    let known = namespaced.iter().filter(|(own, _)| fits(group, &own.group) && fits(kind, &own.kind));
    match (known.map(identify).collect::<BTreeSet<_>>(), group, kind) {
        (ids, Some(group), Some(kind)) if ids.is_empty() => [ObjectId::new(group, kind, namespace, name)].into(),
        (ids, ..) => ids,
    }
}

/// Writing each declaration of an object in turn would change it twice in every deploy. The last is what would
/// remain, so it takes the place of the first.
fn keep_last_declarations(items: &mut [Item], warnings: &mut Vec<Diagnostic>) {
    let mut last = HashMap::new();
    for member in items.iter().flat_map(|item| &item.members).filter(|member| member.is_ordinary()) {
        if let Some(earlier) = last.insert(member.id().clone(), member.clone())
            && without_placement(&earlier) != without_placement(member)
        {
            let place = earlier.desired.origin().unwrap_or_else(|| "an earlier item".into());
            let message = format!("{} is declared differently in {place}; this later declaration counts", member.id());
            warnings.push(Diagnostic::new(message).at(member.desired.object.origin().cloned()));
        }
    }
    let mut written = HashSet::new();
    for item in items {
        written.retain(|id| !item.deletions.contains(id));
        let mut awaited = Vec::new();
        item.members.retain_mut(|member| {
            let Some(last) = last.get(member.id()).filter(|_| member.is_ordinary()) else { return true };
            let is_first = written.insert(member.id().clone());
            let is_awaited = member.rules.awaits_all || member.directives.is_awaited;
            if is_awaited {
                awaited.push(member.id().clone());
            }
            *member = last.clone();
            is_first
        });
        item.awaited.splice(..0, awaited);
    }
}

fn without_placement(member: &Member) -> Value {
    let mut json = content(&member.desired.object);
    for (field, prefix) in [("labels", "kluctl.io/tag-"), ("annotations", "kluctl.io/deployment-item-dir")] {
        let entries = json["metadata"].get_mut(field).and_then(Value::as_object_mut);
        entries.into_iter().for_each(|entries| entries.retain(|key, _| !key.starts_with(prefix)));
    }
    json
}
