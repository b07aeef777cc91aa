//! Reading and writing a release's records, as the unit's account in the unit's cluster.

use std::collections::HashSet;
use std::sync::Arc;

use bowline_cluster::Query;
use bowline_dialects::Event;
use bowline_dialects::helm::{
    self, Contents, Progress, Record, Release, Revision, Settings, Status, Unplaced, Verdict,
};
use bowline_engine::{RunOptions, Sealing, Traces};
use bowline_manifest::{Diagnostic, GroupKind, Object, ObjectId};
use bowline_plan::{Guards, Target};
use jiff::Timestamp;

use super::shelf::{PackedSecret, Shelved, Since};
use super::{Worker, stopped};

const DEFAULT_MAX_HISTORY: u32 = 5;

pub(super) struct History {
    pub(super) release: Release,
    /// Oldest first.
    pub(super) revisions: Vec<Revision>,
    pub(super) newest: Option<Arc<Record>>,
}

impl History {
    /// Whether `unit` has deployed the newest revision, and an earlier one still counts as deployed too.
    pub(super) fn is_left_untidy_by(&self, unit: &ObjectId) -> bool {
        self.newest.as_ref().is_some_and(|newest| newest.unit() == Some(unit) && newest.status() == Status::Deployed)
            && self.revisions.iter().rev().skip(1).any(|earlier| earlier.status == Status::Deployed)
    }
}

fn records(release: &Release) -> Query {
    let query = Query::new(GroupKind::new("", "Secret")).namespace(release.storage_namespace.as_str());
    query.labels(release.selector().as_str()).metadata_only()
}

/// Oldest first.
fn revisions_in(release: &Release, secrets: &[Object]) -> Vec<Revision> {
    let revision = |secret: &Object| Revision::of(secret).filter(|it| release.record_id(it.number) == secret.id());
    let mut revisions: Vec<_> = secrets.iter().filter_map(revision).collect();
    revisions.sort_by_key(|revision| revision.number);
    revisions
}

impl Worker {
    pub(super) async fn history(&mut self, release: &Release) -> Result<History, Verdict> {
        let revisions = match self.revisions_cheaply(release).await {
            Some(revisions) => revisions,
            None => {
                let secrets = self.task.unit.target().map_err(stopped)?.list(&records(release)).await;
                let unlisted = |error| stopped(format!("cannot list the records of the release: {error}"));
                revisions_in(release, &secrets.map_err(unlisted)?)
            }
        };
        let newest = match revisions.last() {
            Some(newest) => Some(self.newest_record(release, newest).await?),
            None => None,
        };
        (self.shelf.listed, self.shelf.since) = (Some((release.record_id(1), revisions.clone())), Since::Nothing);
        Ok(History { release: release.clone(), revisions, newest })
    }

    /// A listing that is sure to be current can cost the server a read of every Secret in the namespace. So this takes
    /// one that may be behind, and checks its end against the records themselves. `None` on any doubt.
    async fn revisions_cheaply(&mut self, release: &Release) -> Option<Vec<Revision>> {
        let cluster = self.task.unit.target().ok()?.clone();
        let read = async |number| cluster.get(&release.record_id(number)).await.ok();
        let known = self.shelf.listed.take().filter(|(first, _)| *first == release.record_id(1));
        let (revisions, secret) = match (self.shelf.since, known) {
            (Since::Rested, Some((_, revisions))) => (revisions, None),
            (Since::Released, Some((_, mut revisions))) => {
                let released = self.shelf.record.as_ref()?.of.1.clone();
                revisions.retain(|revision| revision.number < released.number);
                revisions.push(released);
                (revisions, None)
            }
            (Since::Nothing, _) => {
                let revisions = revisions_in(release, &cluster.list_cached(&records(release)).await.ok()?);
                let newest = revisions.last();
                read(newest.map_or(1, |it| it.number.saturating_add(1))).await?.is_none().then_some(())?;
                let secret = match newest.filter(|newest| !self.is_shelved(release, newest)) {
                    Some(newest) => {
                        Some(read(newest.number).await?.filter(|it| Revision::of(it).as_ref() == Some(newest))?)
                    }
                    None => None,
                };
                (revisions, secret)
            }
            _ => return None,
        };
        secret.iter().zip(revisions.last()).for_each(|(secret, newest)| self.shelve(secret, newest));
        Some(revisions)
    }

    fn is_shelved(&self, release: &Release, revision: &Revision) -> bool {
        self.shelf
            .record
            .as_ref()
            .is_some_and(|it| it.of.0 == release.record_id(revision.number) && it.of.1 == *revision)
    }

    fn shelve(&mut self, secret: &Object, revision: &Revision) {
        let of = (secret.id(), revision.clone());
        self.shelf.record = Some(Shelved { of, secret: PackedSecret::of(secret), decoded: Default::default() });
    }

    async fn newest_record(&mut self, release: &Release, newest: &Revision) -> Result<Arc<Record>, Verdict> {
        let shelved = self.shelf.record.as_ref().filter(|_| self.is_shelved(release, newest));
        if let Some(record) = shelved.and_then(|it| it.decoded.upgrade()) {
            return Ok(record);
        }
        let secret = match shelved.and_then(|it| it.secret.unpack()) {
            Some(secret) => secret,
            None => self.read_secret(release, newest.number).await.inspect(|secret| self.shelve(secret, newest))?,
        };
        let record = self.decode(secret).await?;
        self.shelf.record.iter_mut().for_each(|it| it.decoded = self.task.hub.decoded.keep(&record));
        Ok(record)
    }

    /// False if the unit has no client, or has lost the right. The engine then decides what becomes of its objects.
    pub(super) async fn may_read_history(&self, release: &Release) -> bool {
        let Ok(cluster) = self.task.unit.target() else { return false };
        !cluster.list(&records(release)).await.is_err_and(|error| error.is_denied())
    }

    pub(super) async fn read_record(&self, release: &Release, number: u32) -> Result<Arc<Record>, Verdict> {
        self.decode(self.read_secret(release, number).await?).await
    }

    async fn read_secret(&self, release: &Release, number: u32) -> Result<Object, Verdict> {
        let id = release.record_id(number);
        let secret = self.task.unit.target().map_err(stopped)?.get(&id).await;
        let secret = secret.map_err(|error| stopped(format!("cannot read {id}: {error}")))?;
        secret.ok_or_else(|| stopped(format!("{id} was deleted while it was being read")))
    }

    async fn decode(&self, secret: Object) -> Result<Arc<Record>, Verdict> {
        self.aside(move || Record::decode(&secret).map(Arc::new)).await.map_err(stopped)
    }

    /// The newest revision before the newest of all that was released in full and did not fail its tests.
    pub(super) async fn last_good(
        &self,
        settings: &Settings,
        history: &History,
    ) -> Result<Option<Arc<Record>>, Verdict> {
        for revision in history.revisions.iter().rev().skip(1).filter(|revision| revision.status.is_good()) {
            let record = self.read_record(&history.release, revision.number).await?;
            if !record.has_failed_tests(settings) {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    pub(super) async fn contents(&mut self, record: &Arc<Record>) -> Result<Arc<Contents>, Verdict> {
        let shelved = self.shelf.contents.as_ref().filter(|(of, _)| of.as_ptr() == Arc::as_ptr(record));
        if let Some(contents) = shelved.and_then(|(_, contents)| contents.upgrade()) {
            return Ok(contents);
        }
        let unreadable =
            |error| stopped(format!("the manifest of revision {} cannot be used: {error}", record.version));
        let stored = record.clone();
        let unplaced = self.aside(move || Unplaced::of(&stored)).await.map_err(unreadable)?;
        let scopes = self.task.unit.namespaced_kinds(unplaced.all()).await.map_err(stopped)?;
        let contents = Arc::new(unplaced.place(record.namespace(), &scopes).map_err(unreadable)?);
        self.shelf.contents = Some((Arc::downgrade(record), self.task.hub.decoded.keep(&contents)));
        Ok(contents)
    }

    /// Enters the objects of a release that the unit has never worked on in its ledger, so that none is forgotten.
    pub(super) async fn take_in(&mut self, settings: &Settings, history: &History) -> Result<(), Verdict> {
        let is_fresh = self.task.unit.ledger().claims.revision.is_empty();
        let is_foreign = |it: &Arc<Record>| is_fresh && it.unit().is_none() && it.status() != Status::Uninstalled;
        let Some(newest) = history.newest.clone().filter(is_foreign) else { return Ok(()) };
        let earlier = if newest.status().is_good() { None } else { self.last_good(settings, history).await? };
        let mut ids = HashSet::new();
        for record in earlier.iter().chain([&newest]) {
            ids.extend(self.contents(record).await?.object_ids().cloned());
        }
        let inventory = ids.into_iter().map(|id| Target { id, version: None }).collect();
        let owner_labels = [(helm::MANAGED_BY_HELM.0, helm::MANAGED_BY_HELM.1.to_owned())].into();
        self.task.unit.take_in(&Traces { inventory, owner_labels }).await.map_err(stopped)
    }

    /// Withholds the history of a release that the unit has yet to take over. The deletion of its objects is held,
    /// so its hooks must not run either, and its records must stay.
    pub(super) async fn if_taken_over(
        &mut self,
        history: Option<History>,
        progress: &mut Progress,
    ) -> Result<Option<History>, Verdict> {
        let Some(newest) = history.as_ref().and_then(|it| it.newest.as_ref()).filter(|newest| !newest.is_ours()) else {
            return Ok(history);
        };
        let (contents, ledger) = (self.contents(newest).await?, self.task.unit.ledger());
        if !contents.object_ids().any(|id| ledger.entries.get(id).is_some_and(|entry| entry.doubt.is_some())) {
            return Ok(history);
        }
        let told = history.map(|it| {
            format!("The release {} was never taken over, so its records stay and no hook is run", it.release)
        });
        progress.events.extend(told.map(|message| Event::warning("ReleaseLeft", message)));
        Ok(None)
    }

    pub(super) async fn encode(&self, release: &Release, record: Record) -> Result<Object, Diagnostic> {
        let release = release.clone();
        self.aside(move || record.encode(&release, Timestamp::now())).await
    }

    /// Writes records in order, and then deletes revisions.
    pub(super) async fn file(
        &mut self,
        release: &Release,
        records: Vec<Record>,
        deleted: &[u32],
    ) -> Result<(), Verdict> {
        self.store(release, records, deleted).await.map(drop)
    }

    /// Writes the record of a revision that has been released, and spares the next step the reading of it.
    pub(super) async fn file_released(&mut self, release: &Release, record: Record) -> Result<(), Verdict> {
        let stored = self.store(release, vec![record], &[]).await?;
        if let Some((revision, secret)) = stored.as_ref().and_then(Revision::of).zip(stored) {
            self.shelve(&secret, &revision);
            self.shelf.since = Since::Released;
        }
        Ok(())
    }

    /// Returns the last record as it is stored.
    async fn store(
        &mut self,
        release: &Release,
        records: Vec<Record>,
        deleted: &[u32],
    ) -> Result<Option<Object>, Verdict> {
        if records.is_empty() && deleted.is_empty() {
            return Ok(None);
        }
        self.shelf.since = Since::Anything;
        let mut written = Vec::new();
        for record in records {
            written.push(self.encode(release, record).await.map_err(stopped)?);
        }
        let sealing = if deleted.is_empty() { Sealing::ByCaller } else { Sealing::ByRun };
        let deleted = deleted.iter().map(|number| release.record_id(*number)).collect();
        // What has happened must be recorded even if the pass has been superseded, and a record holds no workload.
        let options = RunOptions { guards: Guards::Off, sealing, ..RunOptions::default() };
        let last = written.last().cloned();
        let outcome = self.task.unit.execute(&helm::bookkeeping(&self.task.id, written, deleted), &options).await;
        match outcome.completed {
            true => Ok(last.zip(outcome.record_version).map(|(mut secret, version)| {
                secret.set_metadata("resourceVersion", Some(version.into()));
                secret
            })),
            false => Err(stopped(format!(
                "cannot write the release's records: {}",
                helm::failure(&outcome, &self.task.secrets)
            ))),
        }
    }

    /// Leaves one revision deployed, and no more of them than the spec allows. One to roll back to is kept while it may
    /// be needed.
    pub(super) async fn tidy(
        &mut self,
        settings: &Settings,
        history: &History,
        is_settled: bool,
    ) -> Result<(), Verdict> {
        let (Some(newest), Some((_, earlier))) = (&history.newest, history.revisions.split_last()) else {
            return Ok(());
        };
        let limit = settings.spec.max_history.unwrap_or(DEFAULT_MAX_HISTORY) as usize;
        let excess = if limit == 0 { 0 } else { history.revisions.len().saturating_sub(limit) };
        let fallback = earlier.iter().rfind(|revision| revision.status.is_good()).filter(|_| !is_settled);
        let expendable = earlier.iter().filter(|revision| Some(*revision) != fallback);
        let deleted: Vec<_> = expendable.take(excess).map(|revision| revision.number).collect();

        let mut superseded = Vec::new();
        for revision in earlier.iter().filter(|it| it.status == Status::Deployed && !deleted.contains(&it.number)) {
            if newest.status() == Status::Deployed {
                let record = self.read_record(&history.release, revision.number).await?;
                superseded.push(Arc::unwrap_or_clone(record).with_status(Status::Superseded, ""));
            }
        }
        self.file(&history.release, superseded, &deleted).await
    }

    /// Deletes the records of a release that has been uninstalled, or keeps them and says so in the newest.
    pub(super) async fn close_history(&mut self, settings: &Settings, history: &History) -> Result<(), Verdict> {
        match history.newest.as_deref().filter(|_| settings.spec.uninstall.keep_history) {
            Some(newest) => {
                let record = newest.clone().with_status(Status::Uninstalled, "Uninstallation complete");
                self.file(&history.release, vec![record.deleted_at(Timestamp::now())], &[]).await
            }
            None => {
                let all: Vec<_> = history.revisions.iter().map(|revision| revision.number).collect();
                self.file(&history.release, Vec::new(), &all).await
            }
        }
    }

    /// Parsing and packing take long and go deep, so they run where renders do.
    async fn aside<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Diagnostic> + Send + 'static,
    ) -> Result<T, Diagnostic> {
        self.task.unit.compute(|_| work()).await.value
    }
}
