//! Taking over what the command line has deployed.

use bowline_cluster::{Cluster, Error, LedgerStore, StoredLedger};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::{Entry, Ledger, OrphanReason, OwnerMark, State, Target, UnitId, command_line};

use super::Unit;
use crate::LedgerError;
use crate::run::{in_parallel, read_live, write_marks};

impl Unit {
    /// Takes over the objects and the ledger of each command-line unit of this `kind`, in this unit's cluster, that
    /// `is_predecessor`. It is safe to repeat, and returns the units that had something to hand over.
    ///
    /// Whoever may write a Secret can forge such a ledger, so an entry counts only if the live object bears it out.
    pub async fn succeed(
        &mut self,
        kind: &str,
        field_manager: &str,
        is_predecessor: impl Fn(&Ledger) -> bool,
    ) -> Result<Vec<UnitId>, LedgerError> {
        self.succeed_in_part(kind, field_manager, is_predecessor, |_, _| true).await
    }

    /// As `succeed`, where a predecessor's object becomes an orphan unless it `passes`.
    pub async fn succeed_in_part(
        &mut self,
        kind: &str,
        field_manager: &str,
        is_predecessor: impl Fn(&Ledger) -> bool,
        passes: impl Fn(&UnitId, &ObjectId) -> bool,
    ) -> Result<Vec<UnitId>, LedgerError> {
        let Some(link) = self.link.as_ref().ok().filter(|it| !it.cluster.is_read_only()) else { return Ok(Vec::new()) };
        let (keeper, cluster) = (link.site.cluster.clone(), link.cluster.clone());
        let is_sought = |unit: &UnitId| command_line::is_unit(unit) && unit.kind == kind && *unit != self.id;
        let mut found = LedgerStore::find_units(&keeper, None, is_sought).await;
        if found.as_ref().is_err_and(Error::is_denied) {
            found = LedgerStore::find_units(&keeper, Some(&self.id.namespace), is_sought).await;
        }
        let found = match found {
            Err(error) if error.is_denied() => Vec::new(),
            found => found?,
        };
        let mut succeeded = Vec::new();
        for mut stored in found.into_iter().filter(|stored| stored.store.namespace() == stored.unit.namespace) {
            let Some(theirs) = stored.ledger.as_mut().ok().filter(|theirs| is_predecessor(theirs)) else { continue };
            theirs.entries.retain(|id, entry| {
                let (has_passed, uid) = (passes(&stored.unit, id), entry.state.uid().map(str::to_owned));
                if let Some(uid) = uid.clone().filter(|_| !has_passed) {
                    entry.state = State::Orphan { uid, reason: OrphanReason::Predecessor };
                }
                has_passed || uid.is_some()
            });
            if self.inherit(&cluster, field_manager, &stored).await? {
                succeeded.push(stored.unit);
            }
        }
        Ok(succeeded)
    }

    /// The unit's ledger is stored first and the predecessor's last, so a crash in between loses nothing.
    async fn inherit(&mut self, cluster: &Cluster, manager: &str, stored: &StoredLedger) -> Result<bool, LedgerError> {
        let Ok(theirs) = &stored.ledger else { return Ok(false) };
        let targets =
            theirs.entries.iter().map(|(id, it)| Target { id: id.clone(), version: Some(it.version.clone()) });
        let targets: Vec<_> = targets.collect();
        let reads = in_parallel(targets.iter().map(|target| read_live(cluster, target)).collect()).await;
        let (mut heirlooms, mut passed) = (Vec::new(), Vec::<&ObjectId>::new());
        for ((id, entry), live) in theirs.entries.iter().zip(reads) {
            match live {
                Ok(Some(live)) if self.is_borne_out(&stored.unit, entry, &live) => heirlooms.push((live, entry)),
                Ok(None) if !matches!(entry.state, State::Intended { .. }) => passed.push(id),
                Err(error) if !error.is_denied() => return Err(error.into()),
                _ => {}
            }
        }
        if heirlooms.is_empty() {
            return Ok(false);
        }
        self.account.edit(|ledger| heirlooms.iter().for_each(|(live, entry)| ledger.inherit_entry(live, entry)));
        self.claimed = None;
        self.account.save().await?;

        let marking = heirlooms.iter().map(|(live, _)| self.mark_anew(cluster, manager, live));
        let mut remaining = theirs.clone();
        for ((live, _), marked) in heirlooms.iter().zip(in_parallel(marking.collect()).await) {
            match marked {
                Ok(()) => drop(remaining.entries.remove(&live.id())),
                Err(error) if error.is_denied() => drop(self.account.edit(|ledger| ledger.entries.remove(&live.id()))),
                Err(error) => return Err(error.into()),
            }
        }
        passed.into_iter().for_each(|id| drop(remaining.entries.remove(id)));
        remaining.claims.objects.retain(|id, _| remaining.entries.contains_key(id));
        match remaining.entries.is_empty() {
            true => stored.store.remove(&stored.receipt).await?,
            false => drop(stored.store.save(&remaining, Some(&stored.receipt)).await?),
        }
        Ok(true)
    }

    fn is_borne_out(&self, predecessor: &UnitId, entry: &Entry, live: &Object) -> bool {
        match (OwnerMark::read(live), &entry.state) {
            (Some(mark), State::Intended { nonce }) => mark.unit == *predecessor && mark.nonce == *nonce,
            (Some(mark), state) => state.uid() == Some(live.uid()) && [predecessor, &self.id].contains(&&mark.unit),
            // An orphan is deleted only on request.
            (None, State::Orphan { uid, .. }) => uid == live.uid(),
            (None, _) => false,
        }
    }

    async fn mark_anew(&self, cluster: &Cluster, manager: &str, live: &Object) -> Result<(), Error> {
        let Some(mark) = OwnerMark::read(live).filter(|mark| mark.unit != self.id) else { return Ok(()) };
        let mut marked = live.clone();
        OwnerMark { unit: self.id.clone(), ..mark }.stamp(&mut marked);
        write_marks(cluster, &marked, manager).await.map(drop)
    }
}
