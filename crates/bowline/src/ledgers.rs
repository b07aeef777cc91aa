//! Reading the units' ledgers, which alone know of orphans and of deleted units.

use anyhow::{bail, ensure};
use bowline_cluster::{LedgerStore, StoredLedger};
use bowline_manifest::ObjectId;
use bowline_plan::{Entry, Ledger, OrphanReason, Place, State, UnitId};
use serde_json::{Value, json};

use crate::output;
use crate::session::Session;

pub(crate) struct Ledgers(Vec<StoredLedger>);

impl From<StoredLedger> for Ledgers {
    fn from(stored: StoredLedger) -> Self {
        Self(vec![stored])
    }
}

impl Ledgers {
    /// Reads the ledgers of all namespaces or, where that is forbidden, those in the session's, with a warning.
    pub(crate) async fn read(session: &Session) -> anyhow::Result<Self> {
        let (cluster, namespace) = (&session.cluster, session.namespace.as_str());
        let everywhere = async {
            match LedgerStore::find(cluster, None).await {
                Err(error) if error.has_code(403) => Ok(None),
                found => found.map(Some),
            }
        };
        if let Some(found) = session.request("read the ledgers", everywhere).await? {
            return Ok(Self(found));
        }
        let purpose = "read the ledgers, which are Secrets in the controller's namespace";
        let found = session.request(purpose, LedgerStore::find(cluster, Some(namespace))).await?;
        ensure!(
            !found.is_empty(),
            "cannot {purpose}: namespace {namespace} has none, and you may not list the Secrets of all namespaces"
        );
        output::warning(format_args!(
            "only the ledgers in namespace {namespace} were read: you may not list the Secrets of all namespaces"
        ));
        Ok(Self(found))
    }

    #[must_use]
    pub(crate) fn of_units(mut self, is_selected: impl Fn(&UnitId) -> bool) -> Self {
        self.0.retain(|stored| is_selected(&stored.unit));
        self
    }

    pub(crate) fn units(&self) -> impl Iterator<Item = &UnitId> {
        self.0.iter().map(|stored| &stored.unit)
    }

    /// Those that could be opened.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Ledger> {
        self.0.iter().filter_map(|stored| stored.ledger.as_ref().ok())
    }

    /// Those that are about this cluster's objects.
    pub(crate) fn local(&self) -> impl Iterator<Item = &Ledger> {
        self.iter().filter(|ledger| ledger.place().is_home())
    }

    /// Fails if a ledger could not be opened, since an answer that leaves it out is not complete.
    pub(crate) fn check(&self) -> anyhow::Result<()> {
        let describe = |stored: &StoredLedger| {
            let (unit, namespace, error) = (&stored.unit, stored.store.namespace(), stored.ledger.as_ref().err()?);
            Some(format!("cannot open the ledger of {unit} in namespace {namespace}: {error}"))
        };
        let problems: Vec<_> = self.0.iter().filter_map(describe).collect();
        if !problems.is_empty() {
            bail!(problems.join("; "));
        }
        Ok(())
    }

    /// Every held or orphaned object, by unit and then by object.
    pub(crate) fn leftovers(&self) -> Vec<Leftover<'_>> {
        let mut leftovers = Vec::new();
        for stored in &self.0 {
            let Ok(ledger) = &stored.ledger else { continue };
            for (object, entry) in &ledger.entries {
                let (sort, reason) = match &entry.state {
                    State::Held { hold, .. } => (Sort::Held, hold.to_string()),
                    // One that the unit wants again is adopted by its next run.
                    State::Orphan { reason, .. } if !ledger.claims.objects.contains_key(object) => {
                        (Sort::Orphan, reason.to_string())
                    }
                    _ => continue,
                };
                let place = ledger.place();
                leftovers.push(Leftover { store: &stored.store, ledger, place, object, entry, sort, reason });
            }
            for remains in &ledger.left {
                let (place, sort) = (remains.place(), Sort::Orphan);
                leftovers.extend(remains.entries.iter().map(|(object, entry)| {
                    let reason = OrphanReason::OtherCluster.to_string();
                    Leftover { store: &stored.store, ledger, place, object, entry, sort, reason }
                }));
            }
        }
        leftovers.sort_by(|a, b| a.unit().cmp(b.unit()));
        leftovers
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sort {
    Held,
    Orphan,
}

impl Sort {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Held => "Held",
            Self::Orphan => "Orphan",
        }
    }
}

/// An object that is deleted only when a person says so.
pub(crate) struct Leftover<'a> {
    pub(crate) store: &'a LedgerStore,
    pub(crate) ledger: &'a Ledger,
    /// The cluster that has the object.
    pub(crate) place: Place<'a>,
    pub(crate) object: &'a ObjectId,
    pub(crate) entry: &'a Entry,
    pub(crate) sort: Sort,
    reason: String,
}

impl Leftover<'_> {
    pub(crate) const HEADER: [&'static str; 4] = ["UNIT", "OBJECT", "STATE", "REASON"];

    pub(crate) fn unit(&self) -> &UnitId {
        &self.ledger.unit
    }

    pub(crate) fn is_unit_deleted(&self) -> bool {
        self.ledger.retirement.is_some()
    }

    /// The unit works in another cluster now, so the controller cannot delete it.
    pub(crate) fn is_left_behind(&self) -> bool {
        !self.place.is(self.ledger.place())
    }

    /// The unit wants the object, and can only change it by deleting it first.
    pub(crate) fn is_replacement(&self) -> bool {
        self.sort == Sort::Held && self.ledger.claims.objects.contains_key(self.object)
    }

    pub(crate) fn row(&self) -> Vec<String> {
        vec![self.unit().to_string(), self.object.to_string(), self.sort.as_str().to_owned(), self.explanation()]
    }

    /// The reason, with all else that bears on the decision.
    pub(crate) fn explanation(&self) -> String {
        let mut reason = vec![self.reason.as_str()];
        let place = format!("it is in {}", self.place);
        reason.extend((!self.place.is_home() || self.is_left_behind()).then_some(place.as_str()));
        reason.extend(self.is_replacement().then_some("it can only be changed by deleting it and creating it anew"));
        reason.extend(self.entry.approved.then_some("its deletion is approved, and the controller has yet to act"));
        reason.join("; ")
    }

    pub(crate) fn to_json(&self) -> Value {
        let mut json = json!({
            "unit": self.unit(),
            "unitDeleted": self.is_unit_deleted(),
            "object": self.object,
            "uid": self.entry.state.uid(),
            "file": self.entry.file(),
            "state": self.sort.as_str(),
            "reason": self.reason,
            "approved": self.entry.approved,
        });
        if let Some(server) = self.place.server {
            json["server"] = server.into();
        }
        json
    }
}

/// The command that releases a unit's holds.
pub(crate) fn approve_command(unit: &UnitId) -> String {
    format!("`bowline approve {}/{} -n {}`", unit.kind, unit.name, unit.namespace)
}
