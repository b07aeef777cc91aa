//! The record of deploys that rollbacks choose from.

use bowline_manifest::Digest;
use bowline_plan::history::{Deploy, Fitness, History, Provenance, Trial, Version};
use jiff::Timestamp;

fn note(history: &mut History, revision: &str, objects: &str, fitness: Fitness) {
    let files = Provenance { revision: revision.to_owned(), content: Digest::of(revision), inputs: Vec::new() };
    let version = Version { key: files.revisions(), files, path: String::new(), values: None };
    history.note(Trial { version, objects: Digest::of(objects), fitness, number: None }, Timestamp::UNIX_EPOCH);
}

#[test]
fn the_last_healthy_deploy_outlasts_any_number_of_failures() {
    let mut history = History::default();
    note(&mut history, "good", "good", Fitness::Healthy);
    note(&mut history, "changes nothing", "good", Fitness::Unhealthy);
    for index in 0..30 {
        note(&mut history, &format!("bad {index}"), &index.to_string(), Fitness::Unhealthy);
    }
    assert_eq!((history.deploys.len(), history.deploys[0].number), (10, 31));
    assert_eq!(history.fallback(true).map(Deploy::revision), Some("good"));

    note(&mut history, "mended", "mended", Fitness::Healthy);
    assert_eq!(history.deploys.iter().map(|it| it.number).collect::<Vec<_>>(), Vec::from_iter((23..=32).rev()));
}

#[test]
fn a_deploy_is_named_by_number_revision_tag_or_enough_of_its_hash() {
    let mut history = History::default();
    for revision in ["v1@sha1:1234567abcdef", "sha256:fedcba987654", "1.20.0"] {
        note(&mut history, revision, revision, Fitness::Healthy);
    }
    let numbers = |name| history.named(name).iter().map(|it| it.number).collect::<Vec<_>>();
    for (name, number) in [("1", 1), ("v1", 1), ("1234567", 1), ("v1@sha1:1234567a", 1), ("fedcba98", 2), ("1.20.0", 3)]
    {
        assert_eq!(numbers(name), [number], "{name}");
    }
    for name in ["", "4", "123456", "v2@sha1:1234567a", "sha256:", "1.2", "v"] {
        assert!(numbers(name).is_empty(), "{name}");
    }
}
