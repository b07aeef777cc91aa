//! Which unit answers for a live object.

use std::collections::{BTreeSet, VecDeque};

use anyhow::{Context, bail};
use bowline_api::names::{OWNER_NAME, OWNER_NAMESPACE};
use bowline_manifest::{Object, ObjectId, split_api_version};
use bowline_plan::{Entry, Ledger, OwnerMark, UnitId};

use crate::ledgers::Ledgers;
use crate::session::Session;

pub(crate) struct Ownership<'a> {
    /// The object that the unit declares: the one asked about, or one of its owners.
    pub(crate) managed: Object,
    /// The owner references that lead to it, nearest first. Empty if it is the object asked about.
    pub(crate) owners: Vec<ObjectId>,
    pub(crate) unit: UnitId,
    pub(crate) ledger: Option<&'a Ledger>,
    /// The unit works in another cluster now, so its ledger says nothing of this object.
    pub(crate) has_moved_away: bool,
}

impl<'a> Ownership<'a> {
    /// Looks at the object, then at its owners, nearest first. Without ledgers, only the objects' marks count.
    pub(crate) async fn find(session: &Session, ledgers: Option<&'a Ledgers>, live: &Object) -> anyhow::Result<Self> {
        let all = || ledgers.into_iter().flat_map(Ledgers::local);
        let mut queue = VecDeque::from([(live.clone(), Vec::new())]);
        let mut seen = BTreeSet::from([live.uid().to_owned()]);
        while let Some((object, owners)) = queue.pop_front() {
            let id = object.id();
            let made_it = |it: &&Ledger| it.entries.get(&id).is_some_and(|it| it.state.uid() == Some(object.uid()));
            let recorded = all().find(made_it).or_else(|| all().find(|it| it.claims.objects.contains_key(&id)));
            if let Some(unit) = OwnerMark::read(&object).map(|it| it.unit).or(recorded.map(|it| it.unit.clone())) {
                let ledger = all().find(|it| it.unit == unit);
                let has_left_it = |it: &Ledger| {
                    let mut entries = it.left.iter().filter_map(|remains| remains.entries.get(&id));
                    it.unit == unit && entries.any(|entry| entry.state.uid() == Some(object.uid()))
                };
                let has_moved_away = ledgers.into_iter().flat_map(Ledgers::iter).any(has_left_it);
                return Ok(Self { ledger, has_moved_away, managed: object, owners, unit });
            }
            for owner in owners_of(session, &object).await? {
                if seen.insert(owner.uid().to_owned()) {
                    let path = owners.iter().cloned().chain([owner.id()]).collect();
                    queue.push_back((owner, path));
                }
            }
        }
        bail!(unmanaged(live, ledgers.is_some_and(|ledgers| ledgers.check().is_ok())))
    }

    pub(crate) fn entry(&self) -> Option<&'a Entry> {
        self.ledger?.entries.get(&self.managed.id())
    }
}

/// The owners that exist, the controlling one first.
async fn owners_of(session: &Session, object: &Object) -> anyhow::Result<Vec<Object>> {
    let mut references: Vec<_> =
        object.json()["metadata"]["ownerReferences"].as_array().into_iter().flatten().collect();
    references.sort_by_key(|reference| reference["controller"] != true);
    let mut owners = Vec::new();
    for reference in references {
        let text = |field: &str| reference[field].as_str().unwrap_or_default();
        let id = ObjectId::new(split_api_version(text("apiVersion")).0, text("kind"), object.namespace(), text("name"));
        let owner = session
            .find_if_served(&id)
            .await
            .with_context(|| format!("cannot follow the owners of {}", object.id()))?;
        owners.extend(owner.filter(|owner| owner.uid() == text("uid")));
    }
    Ok(owners)
}

fn unmanaged(live: &Object, knows_all_ledgers: bool) -> String {
    let id = live.id();
    let mut message = match knows_all_ledgers {
        true => format!("{id} is not managed by Bowline: no unit declares it or any of its owners"),
        false => format!("{id} is not managed by Bowline, as far as its marks and those of its owners show"),
    };
    if let Some((namespace, name)) = live.label(OWNER_NAMESPACE).zip(live.label(OWNER_NAME)) {
        message.push_str(&format!("; its labels name Kustomization/{namespace}/{name}, but labels are no proof"));
    }
    message
}
