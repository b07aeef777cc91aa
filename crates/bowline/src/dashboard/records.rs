//! A ledger, as the pages show it, with a seal on each list that a person may confirm.

use anyhow::Context;
use bowline_cluster::{LedgerStore, StoredLedger};
use bowline_manifest::{Digest, ObjectId};
use bowline_plan::marks::Qualified;
use bowline_plan::{Ledger, State};
use bowline_web::view::{self, Record, Sealed};
use serde_json::json;

use crate::commands::delete::orphans::obstacle;
use crate::commands::get::shorten_hashes;
use crate::commands::history;
use crate::ledgers::{Ledgers, Leftover, Sort};
use crate::release::what_goes_with;
use crate::session::Session;

/// A unit's ledger as it is now. It fails unless that can be opened.
pub(super) async fn load(session: &Session, unit: &ObjectId, namespace: &str) -> anyhow::Result<Ledgers> {
    let store = LedgerStore::new(session.cluster.clone(), namespace);
    let stored = session.request(format_args!("read the ledger of {unit}"), store.load(unit)).await?;
    let ledgers = Ledgers::from(stored.with_context(|| format!("{unit} has no ledger any more"))?);
    ledgers.check()?;
    Ok(ledgers)
}

pub(super) fn describe(stored: StoredLedger) -> Record {
    let blank = blank(stored.unit.clone(), stored.store.namespace());
    let ledgers = Ledgers::from(stored);
    let Some(ledger) = ledgers.iter().next() else {
        return Record { error: ledgers.check().err().map(|error| error.to_string()), ..blank };
    };
    let entries = ledger.entries.iter().filter(|(_, entry)| is_member(&entry.state));
    let members = entries.map(|(id, entry)| format!("{} {:?}", Qualified(id), entry.origin));
    Record {
        resource: ledger.resource.clone(),
        inventory: Digest::of_parts(members).to_hex(),
        history: Sealed { rows: deploys(ledger), seal: history_seal(ledger) },
        held: list(&leftovers(&ledgers, Sort::Held)),
        orphans: list(&leftovers(&ledgers, Sort::Orphan)),
        ..blank
    }
}

pub(super) fn unreadable(unit: ObjectId, namespace: &str, error: &anyhow::Error) -> Record {
    Record { error: Some(format!("{error:#}")), ..blank(unit, namespace) }
}

fn blank(unit: ObjectId, namespace: &str) -> Record {
    Record {
        unit,
        namespace: namespace.to_owned(),
        error: None,
        resource: None,
        inventory: String::new(),
        history: Sealed { rows: Vec::new(), seal: String::new() },
        held: list(&[]),
        orphans: list(&[]),
    }
}

/// Whether the entry is among the objects on a unit's page.
pub(super) fn is_member(state: &State) -> bool {
    !matches!(state, State::Orphan { .. })
}

pub(super) fn leftovers(ledgers: &Ledgers, sort: Sort) -> Vec<Leftover<'_>> {
    ledgers.leftovers().into_iter().filter(|leftover| leftover.sort == sort).collect()
}

/// Stands for each object, with its UID, its cluster and its reason.
pub(super) fn seal(leftovers: &[Leftover<'_>]) -> String {
    let row = |it: &Leftover<'_>| json!([it.object, it.entry.state, it.place.server, it.is_replacement()]).to_string();
    Digest::of_parts(leftovers.iter().map(row)).to_hex()
}

/// Stands for the deploys and the rollback in force, and not for their health.
pub(super) fn history_seal(ledger: &Ledger) -> String {
    let deploys: Vec<_> = ledger.history.deploys.iter().map(|it| json!([it.number, it.version])).collect();
    Digest::of_json(&json!([ledger.resource, deploys, ledger.history.pin.as_ref().map(|pin| pin.number)])).to_hex()
}

fn list(leftovers: &[Leftover<'_>]) -> Sealed<view::Leftover> {
    let row = |it: &Leftover<'_>| view::Leftover {
        id: it.object.clone(),
        reason: it.explanation(),
        file: it.entry.origin.clone(),
        loss: what_goes_with(it.object),
        obstacle: (it.sort == Sort::Orphan).then(|| obstacle(it, false)).flatten(),
    };
    Sealed { rows: leftovers.iter().map(row).collect(), seal: seal(leftovers) }
}

fn deploys(ledger: &Ledger) -> Vec<view::Deploy> {
    let rows = ledger.history.deploys.iter().map(|deploy| view::Deploy {
        number: deploy.number,
        revision: shorten_hashes(deploy.revision()),
        time: deploy.time,
        result: history::result(deploy),
        state: history::state(&ledger.history, deploy),
    });
    rows.collect()
}
