//! Ledgers in Secrets.

use std::collections::BTreeSet;
use std::io::Write as _;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use bowline_cluster::LedgerStore;
use bowline_engine::LedgerError;
use bowline_manifest::Object;
use bowline_plan::{FormatError, Ledger};
use bowline_testbed::kinds::SECRET;
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Fault, Fields};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use crate::rig::Site;
use crate::steps::{apply, in_order};

/// This many entries pack to more than one Secret can hold.
const LARGE: usize = 1600;

/// Each entry has a kilobyte that compresses badly.
fn ledger(site: &Site, entries: usize, seed: u64) -> Ledger {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut ledger = Ledger::new(site.unit_id("app"), "cluster".into());
    for index in 0..entries {
        let uid: String = std::iter::repeat_with(|| random.alphanumeric()).take(1000).collect();
        let json = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": format!("p{index}"), "uid": uid}});
        ledger.recover(&Object::new(json).unwrap());
    }
    ledger
}

fn secrets(site: &Site) -> BTreeSet<String> {
    site.admin.list(SECRET, &site.namespace).iter().map(|secret| secret.name().to_owned()).collect()
}

#[test]
fn a_large_ledger_round_trips_and_its_old_chunks_go() {
    let site = Site::new();
    let store = site.store();
    let (first, second, small) = (ledger(&site, LARGE, 1), ledger(&site, LARGE, 2), ledger(&site, 1, 3));
    assert!(first.encode().unwrap().len() > 1 << 20);
    site.wait(store.save(&first, None)).unwrap();
    let mut found = site.wait(LedgerStore::find(&site.cluster, Some(&site.namespace))).unwrap();
    assert_eq!(found.len(), 1, "a chunk is no ledger");
    let (stored, before) = (found.remove(0), secrets(&site));
    assert!(stored.ledger == Ok(first) && before.len() > 2);

    let receipt = site.wait(store.save(&second, Some(&stored.receipt))).unwrap();
    assert!(site.stored_ledger("app") == second);
    let head: BTreeSet<_> = secrets(&site).intersection(&before).cloned().collect();
    assert_eq!(head.len(), 1);

    let receipt = site.wait(store.save(&small, Some(&receipt))).unwrap();
    assert_eq!((site.stored_ledger("app"), secrets(&site)), (small, head));

    let receipt = site.wait(store.save(&second, Some(&receipt))).unwrap();
    site.wait(store.remove(&receipt)).unwrap();
    assert_eq!(secrets(&site), BTreeSet::new());
}

#[test]
fn a_stale_receipt_loses() {
    let site = Site::new();
    let store = site.store();
    let stale = site.wait(store.save(&ledger(&site, 1, 1), None)).unwrap();
    let winner = ledger(&site, LARGE, 2);
    let receipt = site.wait(store.save(&winner, Some(&stale))).unwrap();

    for (loser, previous) in [(ledger(&site, 1, 3), None), (ledger(&site, LARGE, 4), Some(&stale))] {
        assert!(site.wait(store.save(&loser, previous)).unwrap_err().is_conflict());
    }
    assert!(site.wait(store.remove(&stale)).unwrap_err().is_conflict());
    assert!(site.stored_ledger("app") == winner);

    site.wait(store.remove(&receipt)).unwrap();
    assert_eq!(secrets(&site), BTreeSet::new(), "the loser's chunks go with the ledger");
}

#[test]
fn a_write_whose_answer_was_lost_does_not_lose_to_itself() {
    let site = Site::new();
    let store = site.store();
    let mut receipt = None;
    for (seed, method) in [(1, "POST"), (2, "PUT"), (3, "PUT")] {
        site.proxy.inject(Fault::status(503).method(method).path("/secrets").after_forwarding().times(1));
        receipt = Some(site.wait(store.save(&ledger(&site, 1, seed), receipt.as_ref())).unwrap());
        assert_eq!(site.stored_ledger("app"), ledger(&site, 1, seed));
    }
}

#[test]
fn a_newer_format_is_refused_and_left_as_it_is() {
    let site = Site::new();
    site.app().deploy(&in_order([apply(&site.object(&config_map("settings", "red")))]));
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(br#"{"format": 2, "ledger": "something new"}"#).unwrap();
    let patch = json!({"data": {"ledger": BASE64_STANDARD.encode(packed.finish().unwrap())}});
    let head = secrets(&site).pop_first().unwrap();
    let newer = site.admin.patch(SECRET, &site.namespace, &head, patch);

    let mut app = site.app();
    for _ in 0..2 {
        assert_eq!(app.open(), Err(LedgerError::Format(FormatError::Newer(2))));
        app.close().unwrap();
    }
    assert_eq!(site.get(SECRET, &head), newer);
    site.admin.delete(SECRET, &site.namespace, &head);
}
