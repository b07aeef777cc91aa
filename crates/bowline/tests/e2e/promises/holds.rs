//! Deletions that would lose data or most of a unit are held, until they are reverted or approved.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, job, with_metadata, workload};
use bowline_testbed::{Expect, Fields, World, eventually, unique_name};

use super::support::*;
use crate::world;

const APPROVE: &str = "bowline.dev/approve";
const CLAIM: Kind = PERSISTENT_VOLUME_CLAIM;

/// A world in which `app` has the ConfigMap `kept` and these claims, bound, each in a file of its name.
fn with_claims<const N: usize>(names: [&str; N]) -> (World, [String; N]) {
    let world = world();
    world.repo.write("app/kept.yaml", config_map("kept", "red"));
    for name in names {
        world.repo.write(&format!("app/{name}.yaml"), claim(name, "fast"));
    }
    deploy_folders(&world, &["app"]);
    let uids = names.map(|name| wait_until_bound(&world, name));
    (world, uids)
}

#[track_caller]
fn approval_token(message: &str) -> &str {
    let (_, rest) = message.rsplit_once(APPROVE).unwrap_or_else(|| panic!("no annotation in {message}"));
    rest.split(|it: char| !it.is_ascii_alphanumeric()).find(|word| !word.is_empty()).unwrap()
}

#[test]
fn a_bound_claim_and_a_volume_are_held_while_the_rest_and_dependents_go_ahead() {
    let (world, [data]) = with_claims(["data"]);
    let disk = unique_name("disk");
    world.repo.write("app/more.yaml", volume(&disk) + &claim("unbound", "") + &config_map("spare", "red"));
    world.repo.write("after/a.yaml", config_map("after", "red"));
    world.deploy("after", "{path: ./after, dependsOn: [{name: app}]}");
    let before = [data, uid(&world, PERSISTENT_VOLUME, &disk)];
    let uids = || [uid(&world, CLAIM, "data"), uid(&world, PERSISTENT_VOLUME, &disk)];

    world.repo.remove("app/data.yaml").remove("app/more.yaml").write("app/kept.yaml", config_map("kept", "blue"));
    let parts = [&id(&world, CLAIM, "data"), &format!("PersistentVolume/{disk}"), "holds data", "bowline approve"];
    push_and_hold(&world, "app", &parts);
    world.wait_for(KUSTOMIZATION, "after", Expect::ready().revision(&world.repo.head()));
    assert_eq!(value_of(&world, "kept"), "blue");
    assert_gone(&world, CONFIG_MAP, "spare");
    world.wait_gone(CLAIM, "unbound");

    world.controller.restart();
    assert!(Expect::not_ready("DeletionHeld").is_met_by(&world.reconcile(KUSTOMIZATION, "app")));
    assert_eq!(uids(), before);

    world.repo.git(&["revert", "--no-commit", "HEAD"]);
    world.roll_out("app");
    assert_eq!(uids(), before);
    wait_for_entry(&world, "app", &id(&world, CLAIM, "data"), "owned");
}

#[test]
fn a_token_releases_the_listed_set_and_no_later_hold() {
    let (world, [.., later]) = with_claims(["one", "two", "later"]);
    world.repo.remove("app/one.yaml").remove("app/two.yaml");
    let message = push_and_hold(&world, "app", &[&id(&world, CLAIM, "one"), &id(&world, CLAIM, "two")]);
    annotate(&world, KUSTOMIZATION, "app", APPROVE, approval_token(&message));
    world.wait_gone(CLAIM, "one");
    world.wait_gone(CLAIM, "two");
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());

    world.repo.remove("app/later.yaml");
    let next = push_and_hold(&world, "app", &[&id(&world, CLAIM, "later")]);
    assert_ne!(approval_token(&next), approval_token(&message));
    world.reconcile(KUSTOMIZATION, "app");
    assert_eq!(uid(&world, CLAIM, "later"), later);
}

#[test]
fn an_approval_committed_by_name_releases_only_what_it_names_and_is_unwanted() {
    let (world, [_, unnamed, wanted]) = with_claims(["named", "unnamed", "wanted"]);
    let approval =
        format!("annotations: {{{APPROVE}: '{},{}'}}", id(&world, CLAIM, "named"), id(&world, CLAIM, "wanted"));
    world.repo.write("root/app.yaml", world.kustomization_manifest("app", "path: ./app"));
    deploy_folders(&world, &["root"]);
    world.repo.remove("app/named.yaml").remove("app/unnamed.yaml");
    push_and_hold(&world, "app", &[&id(&world, CLAIM, "named"), &id(&world, CLAIM, "unnamed")]);

    world.repo.write("root/app.yaml", with_metadata(&world.repo.read("root/app.yaml"), &approval));
    world.roll_out("root");
    world.wait_gone(CLAIM, "named");
    let message = ready_message(&world.reconcile(KUSTOMIZATION, "app"));
    assert!(message.contains("/unnamed") && !message.contains("/named"), "{message}");
    assert_eq!([uid(&world, CLAIM, "unnamed"), uid(&world, CLAIM, "wanted")], [unnamed, wanted]);
}

#[test]
fn the_guard_can_be_turned_off_for_an_object_or_a_unit() {
    let (world, [_, guarded]) = with_claims(["scratch", "guarded"]);
    world.repo.write("app/scratch.yaml", with_metadata(&claim("scratch", "fast"), GUARD_OFF));
    world.roll_out("app");
    world.repo.remove("app/scratch.yaml").remove("app/guarded.yaml");
    push_and_hold(&world, "app", &[&id(&world, CLAIM, "guarded")]);
    world.wait_gone(CLAIM, "scratch");
    assert_eq!(uid(&world, CLAIM, "guarded"), guarded);

    annotate(&world, KUSTOMIZATION, "app", "bowline.dev/guard", "off");
    world.wait_gone(CLAIM, "guarded");
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());
}

#[test]
fn a_deleted_unit_goes_and_its_hold_stays_listed_until_the_object_does() {
    let (world, [data]) = with_claims(["data"]);
    delete_unit(&world, "app");
    assert_gone(&world, CONFIG_MAP, "kept");
    wait_for_entry(&world, "app", &id(&world, CLAIM, "data"), "held");
    assert_eq!(uid(&world, CLAIM, "data"), data);

    world.controller.restart();
    world.delete(CLAIM, "data");
    eventually("the spent ledger to go", || ledger_secret(&world, "app").is_none());
}

#[test]
fn a_stateful_set_is_held_only_if_its_claims_would_go_with_it() {
    let world = world();
    let set = |name, when_deleted: &str| {
        let spec = "{accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 1Gi}}}";
        let claims = format!("volumeClaimTemplates: [{{metadata: {{name: data}}, spec: {spec}}}]");
        let policy = format!("persistentVolumeClaimRetentionPolicy: {{whenDeleted: {when_deleted}}}");
        with_spec(&with_spec(&workload("StatefulSet", name, "database:1"), &claims), &policy)
    };
    world.repo.write("sets.yaml", set("cascading", "Delete") + &set("retaining", "Retain"));
    world.repo.write("kept.yaml", config_map("kept", "red"));
    world.deploy("app", "wait: true");
    let claims = ["data-cascading-0", "data-retaining-0"];
    let before = claims.map(|name| wait_until_bound(&world, name));
    world.wait(CLAIM, claims[0], |it| !it.items("/metadata/ownerReferences").is_empty());

    world.repo.remove("sets.yaml");
    push_and_hold(&world, "app", &[&id(&world, STATEFUL_SET, "cascading"), &id(&world, CLAIM, claims[0])]);
    world.wait_gone(STATEFUL_SET, "retaining");
    uid(&world, STATEFUL_SET, "cascading");
    assert_eq!(claims.map(|name| uid(&world, CLAIM, name)), before);
}

#[test]
fn only_a_unit_of_ten_or_more_that_shrinks_to_under_half_is_held() {
    let world = world();
    let sizes = [("emptied", 10, 0), ("shrunk", 10, 4), ("halved", 10, 5), ("small", 9, 0)];
    let write = |unit: &str, count| {
        let resources = if count == 0 { "resources: []\n" } else { "resources: [all.yaml]\n" };
        world.repo.write(&format!("{unit}/kustomization.yaml"), resources);
        world.repo.write(&format!("{unit}/all.yaml"), config_maps(unit, count));
    };
    let counts = || {
        let all = world.list(CONFIG_MAP);
        sizes.map(|(unit, ..)| all.iter().filter(|it| it.name().starts_with(unit)).count())
    };
    sizes.iter().for_each(|(unit, from, _)| write(unit, *from));
    deploy_folders(&world, &sizes.map(|(unit, ..)| unit));

    sizes.iter().for_each(|(unit, _, to)| write(unit, *to));
    roll_out_all(&world, &["halved", "small"]);
    // A further commit does not make the loss old news.
    let message = push_and_hold(&world, "shrunk", &["from 10 objects to 4"]);
    world.wait_for(KUSTOMIZATION, "emptied", Expect::not_ready("DeletionHeld").revision(&world.repo.head()));
    assert_eq!(counts(), [10, 10, 5, 0]);

    write("emptied", 10);
    world.roll_out("emptied");
    annotate(&world, KUSTOMIZATION, "shrunk", APPROVE, approval_token(&message));
    world.wait_for(KUSTOMIZATION, "shrunk", Expect::ready());
    assert_eq!(counts(), [10, 4, 5, 0]);
}

#[test]
fn finished_jobs_and_objects_that_moved_are_no_part_of_a_shrink() {
    let world = world();
    let jobs: String = (0..6).map(|index| job(&format!("job-{index}"), "job:1")).collect();
    world.repo.write("app/jobs.yaml", jobs).write("app/moving.yaml", config_maps("moving", 8));
    world.repo.write("app/kept.yaml", config_maps("kept", 3)).write("app/spare.yaml", config_map("spare", "red"));
    world.repo.write("other/own.yaml", config_map("other", "red"));
    world.deploy("app", "{path: ./app, wait: true}");
    deploy_folders(&world, &["other"]);

    world.repo.remove("app/jobs.yaml").remove("app/spare.yaml").rename("app/moving.yaml", "other/moving.yaml");
    roll_out_all(&world, &["app", "other"]);
    assert_gone(&world, CONFIG_MAP, "spare");
    eventually("the Jobs to go", || world.list(JOB).is_empty());
}

#[test]
fn an_approval_on_the_command_line_can_be_narrowed_to_some_objects() {
    let (world, [_, kept]) = with_claims(["going", "staying"]);
    world.repo.remove("app/going.yaml").remove("app/staying.yaml");
    push_and_hold(&world, "app", &["going", "staying"]);
    assert!(world.bowline(&["approve", "ks/app", "--only", "pvc/other", "-y"]).stderr.contains("holds no deletion of"));
    world.bowline(&["approve", "ks/app", "--only", "pvc/going", "-y"]).success();
    assert_gone(&world, CLAIM, "going");
    assert_eq!(uid(&world, CLAIM, "staying"), kept);
}
