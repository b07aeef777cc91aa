//! The two commands, and how long a rollback lasts.

use bowline_testbed::kinds::*;
use bowline_testbed::{Inbox, Output, eventually, parse_yaml};
use serde_json::json;

use super::*;
use crate::promises::support::{annotate, assert_gone, await_a_run, ledger_secret, value_of};
use crate::world;

#[test]
fn a_rollback_is_kept_across_a_restart_until_the_unit_is_resumed_or_its_source_moves() {
    let world = world();
    let [red, green] = deploy_colours(&world, ["red", "green"]);
    world.repo.write("app/added.yaml", config_map("added", "blue"));
    deploy_colours(&world, ["blue"]);
    await_history(&world, "ks/app", "3 Healthy Current, 2 Healthy Superseded, 1 Healthy Superseded");

    let stored = || ledger_secret(&world, "app").unwrap()["metadata"]["resourceVersion"].clone();
    let before = stored();
    world.repo.write("README.md", "It changes no object.");
    let head = world.roll_out("app").text("/status/lastAppliedRevision").to_owned();
    world.reconcile(KUSTOMIZATION, "app");
    assert_eq!(stored(), before, "a commit that changes nothing costs no write");

    let answer = world.bowline(&["rollback", "kustomization/app"]);
    assert_says(&answer.stderr, &[&green, "Not at the source's head", &head, "bowline resume kustomization app"]);
    answer.success();
    assert_eq!(value_of(&world, "main"), "green");
    assert_gone(&world, CONFIG_MAP, "added");
    let unit = world.wait_for(KUSTOMIZATION, "app", rolled_back().revision(&green));
    assert_eq!(unit.text("/status/lastAppliedRevision"), green);
    assert_eq!(
        (unit.condition("RolledBack").text("/reason"), unit.annotation("bowline.dev/rollback-to")),
        ("Requested", "")
    );
    assert_says(&world.bowline(&["get", "ks"]).success(), &[&green[..18], "False", "Not at the source's head"]);
    assert_says(&world.bowline(&["trace", "cm/main"]).success(), &[&format!("Changed in:  {green}")]);
    await_history(&world, "ks/app", "3 Healthy Undone, 2 Healthy Pinned, 1 Healthy Superseded");
    let table = world.bowline(&["history", "kustomization", "app"]);
    assert_says(&table.stderr, &["is not at its source's head", "on request"]);
    assert_says(&table.success(), &["NUMBER\tREVISION", &red[..18], "Healthy\tPinned"]);
    let data = parse_yaml(&world.bowline(&["history", "ks/app", "-o", "yaml"]).success()).remove(0);
    assert_eq!((&data["rollback"]["to"], data.text("/rollback/head")), (&json!(2), &*head));

    world.controller.restart();
    world.kustomization("app", "{path: ./app, interval: 7m}");
    assert!(rolled_back().is_met_by(&world.reconcile(KUSTOMIZATION, "app")));
    await_a_run(&world, "main");
    assert_eq!(value_of(&world, "main"), "green", "drift is repaired to the pinned revision");

    world.bowline(&["rollback", "ks/app"]).success();
    assert_eq!(value_of(&world, "main"), "red", "a second rollback goes further back");
    world.bowline(&["resume", "ks", "app"]).success();
    assert_eq!([value_of(&world, "main"), value_of(&world, "added")], ["blue", "blue"]);
    assert!(world.get(KUSTOMIZATION, "app").condition("RolledBack").is_null());
    assert!(!world.bowline(&["export", "ks", "app"]).success().contains("rollback"));

    world.bowline(&["rollback", "ks/app", "--to", &red[10..18]]).success();
    assert_eq!(value_of(&world, "main"), "red");
    deploy_colours(&world, ["yellow"]);
    assert_eq!(value_of(&world, "main"), "yellow");
    world.bowline(&["rollback", "ks/app"]).success();
    assert_eq!(value_of(&world, "main"), "red", "what was undone is not chosen");
}

#[test]
fn only_a_revision_that_the_unit_has_deployed_can_be_asked_for() {
    let world = world();
    world.repo.write("app/main.yaml", config_map("main", "before")).commit("Before the unit");
    let before = world.repo.head();
    deploy_colours(&world, ["red"]);
    assert_says(&world.bowline(&["rollback", "ks/app"]).failure(1), &["has had no earlier revision"]);

    // The unit renders this commit and claims its objects, but does not deploy it.
    world.bowline(&["suspend", "ks", "app"]).success();
    world.repo.write("app/main.yaml", config_map("main", "claimed"));
    let claimed = world.push("While suspended");
    world.wait_for(GIT_REPOSITORY, World::SOURCE, Expect::ready().revision(&claimed));
    world.reconcile(KUSTOMIZATION, "app");
    assert_says(&world.bowline(&["rollback", "ks/app"]).failure(1), &["is suspended"]);
    world.repo.write("app/main.yaml", config_map("main", "blue"));
    let blue = world.push("Change");
    world.wait_for(GIT_REPOSITORY, World::SOURCE, Expect::ready().revision(&blue));
    world.bowline(&["resume", "ks", "app"]).success();

    for target in [&before, &claimed, "7", "main@sha1:", "../x"] {
        assert_says(&world.bowline(&["rollback", "ks/app", "--to", target]).failure(1), &["history has no revision"]);
    }
    assert_says(&world.bowline(&["rollback", "ks/app", "--to", "main"]).failure(1), &["several deploys"]);
    assert_says(&world.bowline(&["rollback", "ks/app", "--to", &blue]).failure(1), &["is the source's head"]);
    world.wait(KUSTOMIZATION, "app", |it| it.condition("RollbackRefused").is_null());
    annotate(&world, KUSTOMIZATION, "app", "bowline.dev/rollback-to", before.as_str());
    let refused = world.wait_for(KUSTOMIZATION, "app", Expect::condition("RollbackRefused", "True").message(&before));
    assert!(Expect::ready().is_met_by(&refused) && value_of(&world, "main") == "blue");
    assert_says(&world.bowline(&["get", "ks"]).success(), &["cannot roll back"]);

    // The right to patch the unit is enough, with no right to read its ledger.
    let (tenant, subject) = (world.cluster.service_account(&world.namespace, "tenant"), &world.namespace);
    world.apply(&crate::tenants::grant(subject, "tenant", "kustomizations"));
    crate::tenants::await_right(&world.cluster, subject, "tenant", "kustomizations", "yes");
    let mut command = world.command();
    Output::of(command.env("KUBECONFIG", tenant.kubeconfig()).args(["rollback", "ks/app", "-n", subject])).success();
    assert_eq!(value_of(&world, "main"), "red");

    assert_says(&world.bowline(&["rollback", "cm/main"]).failure(1), &["is no Kustomization", "bowline trace"]);
    assert_says(&world.bowline(&["history", "ks/absent"]).failure(1), &["no Kustomization named absent"]);
    world.bowline(&["rollback", "ks/app", "--to", "head"]).failure(2);
    world.bowline(&["history", "app"]).failure(2);
}

#[test]
fn a_head_that_cannot_be_built_is_undone_by_staying_and_an_unanswered_request_is_withdrawn() {
    let world = world();
    let [_, blue] = deploy_colours(&world, ["red", "blue"]);
    world.controller.stop();
    assert_says(&world.bowline(&["rollback", "ks/app", "--timeout=1s"]).failure(1), &["request is withdrawn"]);
    world.controller.restart();
    assert!(Expect::ready().is_met_by(&world.reconcile(KUSTOMIZATION, "app")));

    world.repo.write("app/main.yaml", "kind: [");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("BuildFailed").revision(&world.push("Break")));
    world.bowline(&["rollback", "ks/app"]).success();
    world.wait_for(KUSTOMIZATION, "app", rolled_back().revision(&blue));
}

#[test]
fn dependents_and_commit_statuses_are_not_told_that_the_head_is_applied() {
    let (world, github) = (world(), Inbox::start(&[]));
    world.repo.write("late/all.yaml", config_map("late", "red")).write("top/all.yaml", config_map("top", "red"));
    deploy_colours(&world, ["red"]);
    world.deploy("top", "{path: ./top, dependsOn: [{name: app}]}");
    world.repo.write("top/all.yaml", config_map("top", "blue"));
    let [head] = deploy_colours(&world, ["blue"]);
    world.wait_for(KUSTOMIZATION, "top", Expect::ready().revision(&head));
    let group = "notification.toolkit.fluxcd.io/v1beta3";
    world.apply(&format!(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: git}}, stringData: {{token: t0ken}}}}\n---\n\
         {{apiVersion: {group}, kind: Provider, metadata: {{name: git}}, \
           spec: {{type: github, address: '{}/team/fleet', secretRef: {{name: git}}}}}}\n---\n\
         {{apiVersion: {group}, kind: Alert, metadata: {{name: git}}, \
           spec: {{providerRef: {{name: git}}, eventSources: [{{kind: Kustomization, name: app}}]}}}}",
        github.url()
    ));
    world.wait_for(Kind(group, "Alert"), "git", Expect::ready());

    world.bowline(&["rollback", "ks/app"]).success();
    let letter =
        eventually("a commit status", || github.letters().into_iter().find(|it| it.body.contains("rolled back")));
    assert!(letter.body.contains("failure") && letter.path.ends_with(&head[10..]), "{} {}", letter.path, letter.body);
    world.kustomization("late", "{path: ./late, dependsOn: [{name: app}]}");
    world.wait_for(KUSTOMIZATION, "late", Expect::not_ready("DependencyNotReady").message("is rolled back"));
    assert_gone(&world, CONFIG_MAP, "late");

    world.bowline(&["rollback", "ks/top"]).success();
    assert_eq!(value_of(&world, "top"), "red", "a rollback waits for no dependency");
    world.bowline(&["resume", "ks", "app"]).success();
    world.wait_for(KUSTOMIZATION, "late", Expect::ready());
}
