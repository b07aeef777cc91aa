//! One unit's ledger: the working copy, and keeping the stored one and the registry in step with it.

use std::sync::Arc;

use bowline_cluster::{Receipt, StoredLedger};
use bowline_plan::{FormatError, Ledger, UnitId};
use jiff::Timestamp;
use parking_lot::Mutex;

use crate::Engine;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LedgerError {
    #[error("the unit's ledger cannot be opened: {0}")]
    Format(FormatError),
    #[error("the unit's ledger was changed by someone else, and will be read again")]
    Outdated,
    #[error("the unit's ledger cannot be read or written: {0}")]
    Storage(#[from] bowline_cluster::Error),
}

#[derive(Default)]
struct Storage {
    receipt: Option<Receipt>,
    /// What the stored ledger is known to say. `None` when there is none, or it is damaged.
    content: Option<Arc<Ledger>>,
    /// Its `claims.arrived`, which `content` does not keep to.
    arrived: Timestamp,
    /// Someone else has written it, so the working copy must not be stored.
    outdated: bool,
}

/// A stored ledger as it was read, in a form that the registry can share.
pub(crate) struct Loaded {
    pub(crate) receipt: Receipt,
    pub(crate) ledger: Result<Arc<Ledger>, FormatError>,
}

impl From<StoredLedger> for Loaded {
    fn from(stored: StoredLedger) -> Self {
        Self { receipt: stored.receipt, ledger: stored.ledger.map(Arc::new) }
    }
}

/// What was found where the ledger should be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Stored {
    Ledger,
    Nothing,
    Unreadable(FormatError),
}

pub(crate) struct Account {
    engine: Engine,
    unit: UnitId,
    working: Mutex<Arc<Ledger>>,
    storage: tokio::sync::Mutex<Storage>,
    /// It is neither stored nor shown to other units.
    is_draft: bool,
}

impl Account {
    pub(crate) fn new(engine: Engine, unit: UnitId) -> Self {
        let working = Mutex::new(Arc::new(Ledger::new(unit.clone(), engine.0.cluster_id.clone())));
        Self { engine, unit, working, storage: tokio::sync::Mutex::default(), is_draft: false }
    }

    /// A copy to try things out on.
    pub(crate) fn draft(&self) -> Self {
        Self { working: Mutex::new(self.ledger()), is_draft: true, ..Self::new(self.engine.clone(), self.unit.clone()) }
    }

    pub(crate) fn ledger(&self) -> Arc<Ledger> {
        self.working.lock().clone()
    }

    pub(crate) fn read<T>(&self, read: impl FnOnce(&Ledger) -> T) -> T {
        read(&self.working.lock())
    }

    pub(crate) fn edit<T>(&self, edit: impl FnOnce(&mut Ledger) -> T) -> T {
        edit(Arc::make_mut(&mut self.working.lock()))
    }

    /// Starts again from a stored ledger. Without a readable one, the working copy stays, to be stored anew.
    pub(crate) fn adopt(&mut self, stored: Option<Loaded>) -> Stored {
        let storage = self.storage.get_mut();
        let (receipt, ledger) = stored.map(|stored| (stored.receipt, stored.ledger)).unzip();
        *storage = Storage { receipt, ..Storage::default() };
        match ledger {
            None => Stored::Nothing,
            Some(Err(error)) => Stored::Unreadable(error),
            Some(Ok(ledger)) => {
                storage.arrived = ledger.claims.arrived;
                *self.working.get_mut() = storage.content.insert(ledger).clone();
                if self.read(|ledger| ledger.place().is_home() && ledger.cluster != self.engine.0.cluster_id) {
                    self.edit(|ledger| ledger.move_to(&self.engine.0.cluster_id));
                }
                Stored::Ledger
            }
        }
    }

    /// Compares the stored ledger's reported version, or with `None` its absence, with our last read or write of it.
    pub(crate) fn notice(&mut self, version: Option<&str>) -> bool {
        let storage = self.storage.get_mut();
        let own = storage.receipt.as_ref().map(Receipt::resource_version);
        let number = |version: Option<&str>| version?.parse::<u64>().ok();
        let is_old_news = number(version).zip(number(own)).is_some_and(|(reported, own)| reported < own);
        storage.outdated |= version != own && !is_old_news;
        storage.outdated
    }

    pub(crate) fn is_outdated(&mut self) -> bool {
        self.storage.get_mut().outdated
    }

    pub(crate) fn is_stored(&mut self) -> bool {
        self.storage.get_mut().receipt.is_some()
    }

    pub(crate) fn mark_outdated(&mut self) {
        self.storage.get_mut().outdated = true;
    }

    /// Keeps one copy if the stored ledger says the same as the working one, as after most commits.
    pub(crate) fn share_copies(&mut self) {
        let working = self.working.get_mut();
        let stored = self.storage.get_mut().content.as_mut().filter(|stored| stored.is_equivalent(working));
        stored.into_iter().for_each(|stored| stored.clone_from(working));
    }

    /// Shows the working copy to the other units.
    pub(crate) fn publish(&self) {
        let ledger = Some(self.ledger()).filter(|ledger| !ledger.is_spent());
        let is_known = |known: Option<&Arc<Ledger>>| known.map(Arc::as_ptr) == ledger.as_ref().map(Arc::as_ptr);
        if !self.engine.read(|registry| is_known(registry.ledger(&self.unit))) {
            self.engine.update(|registry| registry.publish(&self.unit, ledger.clone()));
        }
    }

    /// Stores the working copy unless the stored one says the same.
    pub(crate) async fn save(&self) -> Result<(), LedgerError> {
        let is_current = |stored: &Arc<Ledger>, arrived, working: &Arc<Ledger>| {
            let has_outlived = self.engine.read(|registry| registry.has_outlived_breakage(arrived, working));
            (Arc::ptr_eq(stored, working) || stored.is_equivalent(working)) && !has_outlived
        };
        self.store(is_current).await
    }

    /// Stores the working copy in any case, which fails if another process has written the ledger since we read it.
    pub(crate) async fn swap(&self) -> Result<(), LedgerError> {
        self.store(|_, _, _| false).await
    }

    async fn store(
        &self,
        is_current: impl Fn(&Arc<Ledger>, Timestamp, &Arc<Ledger>) -> bool,
    ) -> Result<(), LedgerError> {
        if self.is_draft {
            return Ok(());
        }
        let mut storage = self.storage.lock().await;
        let (ledger, store) = (self.ledger(), &self.engine.0.store);
        let written = if storage.outdated {
            return Err(LedgerError::Outdated);
        } else if ledger.is_spent() {
            match &storage.receipt {
                Some(receipt) => store.remove(receipt).await.map(|()| None),
                None => Ok(None),
            }
        } else if storage.content.as_ref().is_some_and(|stored| is_current(stored, storage.arrived, &ledger)) {
            storage.content = Some(ledger);
            self.publish();
            return Ok(());
        } else {
            store.save(&ledger, storage.receipt.as_ref()).await.map(Some)
        };
        match written {
            Ok(receipt) => {
                storage.arrived = ledger.claims.arrived;
                storage.content = receipt.as_ref().map(|_| ledger);
                storage.receipt = receipt;
                self.publish();
                Ok(())
            }
            Err(error) if error.is_conflict() => {
                storage.outdated = true;
                Err(LedgerError::Outdated)
            }
            Err(error) => Err(error.into()),
        }
    }
}
