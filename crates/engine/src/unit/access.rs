//! A unit's identity and cluster, and what becomes of its objects when it has lost either.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use bowline_cluster::Cluster;
use bowline_manifest::ObjectId;
use bowline_plan::health::HealthRules;
use bowline_plan::{
    Access, Action, Change, Disposal, Entry, Failure, Ledger, OrphanReason, Outcome, Phase, Place, State, Target,
};
use jiff::Timestamp;

use super::Unit;
use crate::run::{in_parallel, read_live};
use crate::tracker::{Channel, Interest, Reading};
use crate::{AccessError, LedgerError};

impl Unit {
    /// Why the unit can neither render nor run in this pass.
    pub fn access_error(&self) -> Option<&AccessError> {
        self.link.as_ref().err()
    }

    /// The controller's own cluster, as the unit's account: where its variables and dependencies are.
    pub fn home(&self) -> Result<&Cluster, &AccessError> {
        self.link.as_ref().map(|link| &link.home)
    }

    /// The cluster that the unit deploys to, as its account. It is for reading: only a run writes there.
    pub fn target(&self) -> Result<&Cluster, &AccessError> {
        self.link.as_ref().map(|link| &link.cluster)
    }

    /// The unit's account in the controller's cluster, if that does not exist. Anyone can be impersonated, so the server
    /// would only say that it has no rights, or let it use those that were bound to its name.
    pub async fn missing_account(&self) -> Option<ObjectId> {
        let account = self.local_account()?;
        self.engine.0.grants.is_missing(self.engine.cluster(), &account).await.then_some(account)
    }

    /// The account that the unit deploys as, unless that is in another cluster.
    pub(super) fn local_account(&self) -> Option<ObjectId> {
        self.account.read(|it| it.access.account_id(&self.id).filter(|_| it.access.kubeconfig.is_none()))
    }

    pub(super) async fn connect(&mut self, access: Access) {
        let home = &self.engine.0.home;
        let mut site = self.link.as_ref().ok().map(|link| link.site.clone());
        // What was read as one identity says nothing of what another may see.
        if self.account.read(|ledger| ledger.access != access) {
            site.take().iter().chain([home]).for_each(|site| site.tracker.forget(&self.id));
            home.tracker.begin_pass(&self.id);
            self.claimed = None;
        }
        self.link = self.engine.link(&self.id, &access).await;
        let new_site = self.link.as_ref().ok().map(|link| &link.site);
        if let Some(old) = site.filter(|old| !new_site.is_some_and(|new| Arc::ptr_eq(old, new))) {
            old.tracker.forget(&self.id);
            self.claimed = None;
        }
        new_site.filter(|site| !Arc::ptr_eq(site, home)).into_iter().for_each(|it| it.tracker.begin_pass(&self.id));

        let place = match &self.link {
            Ok(link) => Some(link.place(&self.engine)),
            // A unit that has nothing to lose is taken at its word, so that no unit elsewhere waits for it.
            Err(AccessError::Unavailable { server, .. })
                if server != home.cluster.server() && self.account.read(|ledger| ledger.entries.is_empty()) =>
            {
                Some(Place { cluster: "", server: Some(server) })
            }
            Err(_) => None,
        };
        let is_at = |ledger: &Ledger, to: Place<'_>| {
            ledger.place().server == to.server && (to.cluster.is_empty() || ledger.cluster == to.cluster)
        };
        if let Some(place) = place.filter(|place| !self.account.read(|ledger| is_at(ledger, *place))) {
            let left = self.account.edit(|ledger| ledger.relocate(place));
            self.unreported.extend(left.into_iter().map(|object| orphaned(object, OrphanReason::OtherCluster)));
            self.claimed = None;
        }
        if self.account.read(|ledger| ledger.access != access) {
            self.account.edit(|ledger| ledger.access = access);
        }
    }

    /// Strikes from the ledger the orphans in the controller's cluster that have gone, where the unit could not find
    /// that out itself. The controller looks, and nothing of what it sees reaches the unit.
    pub(super) async fn forget_vanished(&self) {
        let ledger = self.ledger();
        let is_cut_off = ledger.retirement.is_some() && ledger.place().is_home() && !ledger.access.is_controllers();
        let orphans = ledger.entries.iter().filter(|(_, it)| is_cut_off && matches!(it.state, State::Orphan { .. }));
        let remains = ledger.left.iter().filter(|it| it.place().is_home()).flat_map(|it| &it.entries);
        let subjects: Vec<_> = orphans.chain(remains).collect();
        let answers = in_parallel(subjects.iter().map(|(id, entry)| self.has_vanished(id, entry)).collect()).await;
        let gone: BTreeMap<_, _> =
            subjects.into_iter().zip(answers).filter(|(_, gone)| *gone).map(|(it, _)| it).collect();
        if !gone.is_empty() {
            let has_gone = |id: &ObjectId, entry: &Entry| gone.get(id) == Some(&entry);
            self.account.edit(|ledger| {
                ledger.entries.retain(|id, entry| !has_gone(id, entry));
                ledger.forget_remains(has_gone);
            });
        }
    }

    async fn has_vanished(&self, id: &ObjectId, entry: &Entry) -> bool {
        let target = Target { id: id.clone(), version: Some(entry.version.clone()) };
        let lens =
            self.engine.0.tracker.lens(&self.id, &target, Channel::Managed, Interest::Content, &HealthRules::default());
        if matches!(lens.recall(), Some(Reading::Present { .. })) {
            return false;
        }
        let start = lens.start_read();
        let live = read_live(self.engine.cluster(), &target).await;
        live.is_ok_and(|live| matches!(lens.record(start, live.as_ref()), Reading::Absent { .. }))
    }

    /// Makes orphans of the objects that `is_foreign` picks, which no run then prunes. The next run tells of them.
    pub fn disown(&mut self, is_foreign: impl Fn(&ObjectId) -> bool) {
        let (ledger, reason) = (self.ledger(), OrphanReason::OtherTarget);
        for (id, entry) in ledger.entries.iter().filter(|(id, _)| is_foreign(id)) {
            let Some(uid) = entry.state.uid().map(str::to_owned) else { continue };
            let disowned = Entry { state: State::Orphan { uid, reason }, approved: false, ..entry.clone() };
            self.account.edit(|ledger| ledger.entries.insert(id.clone(), disowned));
            self.unreported.push(orphaned(id.clone(), reason));
        }
    }

    /// What another unit has taken in, or this one under a new address, was not left behind after all.
    pub(super) fn forget_adopted_remains(&self) {
        let ledger = self.ledger();
        let remains = ledger.left.iter().flat_map(|remains| &remains.entries);
        let adopted: HashSet<_> = self.engine.read(|registry| {
            let uids = remains.filter_map(|(id, entry)| entry.state.uid().filter(|uid| registry.is_recorded(id, uid)));
            uids.collect()
        });
        if !adopted.is_empty() {
            let is_adopted = |uid: &str| adopted.contains(uid);
            self.account.edit(|ledger| ledger.forget_remains(|_, entry| entry.state.uid().is_some_and(is_adopted)));
        }
    }

    /// Whether the unit is deleted and its account has gone, even if bindings to the name remain.
    pub(super) async fn has_lost_account(&self) -> bool {
        let ledger = self.ledger();
        let account =
            ledger.access.account_id(&self.id).filter(|_| ledger.retirement.is_some() && ledger.place().is_home());
        match account.filter(|_| !ledger.entries.is_empty()) {
            Some(account) => self.engine.cluster().get(&account).await == Ok(None),
            None => false,
        }
    }

    /// The outcome for a unit that has no client. A deleted one lets go of its objects, at once if waiting is no use.
    pub(super) async fn without_access(&mut self, error: AccessError, patience: Duration) -> Outcome {
        let ledger = self.ledger();
        let failure = Failure::from(&error);
        let Some(disposal) = ledger.retirement else {
            return Outcome { failures: vec![failure], ..Outcome::default() };
        };
        let mut entries = ledger.entries.values();
        let has_work = entries.any(|it| it.approved || !matches!(it.state, State::Orphan { .. }))
            || self.unrecovered.as_ref().is_some_and(|traces| !traces.inventory.is_empty());
        let deadline = self.cut_off_since.get_or_insert_with(Timestamp::now).checked_add(patience).ok();
        let reason = match error {
            _ if disposal == Disposal::Orphan => OrphanReason::UnitDeleted,
            AccessError::NoSecret(_) | AccessError::Account(_) => OrphanReason::NoCredentials,
            _ if has_work && deadline.is_none_or(|deadline| Timestamp::now() < deadline) => {
                let failures = vec![Failure { phase: Phase::Delete, ..failure }];
                return Outcome { failures, look_again_at: deadline, ..Outcome::default() };
            }
            AccessError::Unavailable { cause, .. } if !cause.has_code(401) => OrphanReason::Unreachable,
            _ => OrphanReason::NoCredentials,
        };
        self.abandon(reason).await
    }

    /// Records all that the unit still has as orphans, without a look at the cluster.
    pub(super) async fn abandon(&mut self, reason: OrphanReason) -> Outcome {
        let inventory = self.unrecovered.take().map(|traces| traces.inventory).unwrap_or_default();
        let changes = self.account.edit(|ledger| {
            inventory.iter().for_each(|it| ledger.presume(&it.id, it.version.as_deref().unwrap_or_default()));
            let ids: Vec<_> = ledger.entries.keys().cloned().collect();
            ids.into_iter().filter(|id| ledger.abandon(id, reason)).map(|id| orphaned(id, reason)).collect()
        });
        let mut outcome = Outcome { changes, ..Outcome::default() };
        match self.account.save().await {
            Ok(()) => outcome.completed = true,
            Err(LedgerError::Outdated) => outcome.interrupted = true,
            Err(error) => outcome.failures.push(Failure {
                phase: Phase::Ledger,
                object: None,
                origin: None,
                cause: error.to_string(),
            }),
        }
        outcome
    }
}

fn orphaned(object: ObjectId, reason: OrphanReason) -> Change {
    Change { object, action: Action::Orphaned(reason) }
}
