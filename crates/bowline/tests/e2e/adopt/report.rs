//! The dry run says what the controller then does.

use bowline_testbed::Expect;
use bowline_testbed::manifests::{config_map, deployment, with_metadata};

use super::*;
use crate::helm::with_chart;
use crate::promises::support::{uid, value_of};

const UNSUPPORTED: &str = "
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: azure}
spec: {interval: 1m, url: 'https://git.invalid/a', provider: azure}
---
apiVersion: notification.toolkit.fluxcd.io/v1beta3
kind: Provider
metadata: {name: pager}
spec: {type: pagerduty}
---
";

fn secret(value: &str) -> String {
    format!("{{apiVersion: v1, kind: Secret, metadata: {{name: login}}, stringData: {{password: {value}}}}}\n---\n")
}

fn lay_out(world: &World) {
    let same = config_map("same", "red");
    let in_git =
        config_map("edited", "blue") + &config_map("new", "red") + &deployment("web", "web:2") + &secret("hunter-new");
    let live = config_map("edited", "red")
        + &config_map("dropped", "red")
        + &deployment("web", "web:1")
        + &secret("hunter-old");
    flux_unit(world, "behind", &(in_git + &same), &(live + &same));
    flux_unit(world, "one", &config_map("contested", "red"), &config_map("contested", "red"));
    flux_unit(world, "two", &config_map("contested", "blue"), "");
    flux_unit(world, "resting", &deployment("idle", "idle:2"), &deployment("idle", "idle:1"));
    world.patch(KUSTOMIZATION, "resting", json!({"spec": {"suspend": true}}));
    flux_unit(world, "confined", &config_map("forbidden", "red"), "");
    world.patch(KUSTOMIZATION, "confined", json!({"spec": {"serviceAccountName": "default"}}));
    world.kustomization("cloud", "kubeConfig: {configMapRef: {name: eks}}");
    world.apply(UNSUPPORTED);
    let hook = with_metadata(&config_map("migration", "x"), "annotations: {helm.sh/hook: pre-upgrade}");
    flux_release(world, "api", &config_map("released", "red"), &(config_map("released", "blue") + &hook));
}

#[test]
fn every_change_is_reported_beforehand_and_disturbances_take_force() {
    let mut world = with_chart(flux_world());
    lay_out(&world);
    let report = dry_run(&world, &[], 1);
    let behind = outlook(&report, KUSTOMIZATION, "behind");
    assert_eq!(changes(behind), ["create new", "hold dropped", "restart web", "update edited", "update login"]);
    assert_eq!((&behind["unchanged"], &behind["usesControllerRights"]), (&json!(1), &json!(true)));
    assert_eq!(changes(outlook(&report, HELM_RELEASE, "api")), ["hook migration", "update released"]);
    assert_eq!(changes(outlook(&report, KUSTOMIZATION, "resting")), ["restart idle"]);
    assert_eq!(outlook(&report, GIT_REPOSITORY, "azure")["state"], "unsupported");
    assert_eq!(outlook(&report, KUSTOMIZATION, "confined")["usesControllerRights"], false);
    let expected = [
        ("behind", "the pod template would change in Deployment"),
        ("api", "Helm's upgrade would run"),
        ("api", "the hook ConfigMap"),
        ("one", "declared differently"),
        ("two", ".data.value"),
        ("confined", "forbidden"),
        ("cloud", "spec.kubeConfig.configMapRef"),
        ("azure", "spec.provider"),
        ("pager", "pagerduty"),
    ];
    assert_findings(&report, "risk", &expected);

    let refused = adopt(&world, &["-s"]);
    let text = refused.stdout.clone();
    assert!(refused.failure(1).contains("9 risks") && replicas(&world, FLUX[1]) == 1);
    assert!(text.contains(".data.password") && text.contains("have the controller's rights"), "{text}");
    assert!(!format!("{text}{report}").contains("hunter"));

    let web = uid(&world, DEPLOYMENT, "web");
    adopt(&world, &["-s", "--force"]).success();
    run_installed(&mut world);
    world.wait_for(KUSTOMIZATION, "behind", Expect::not_ready("DeletionHeld").message("dropped"));
    assert_eq!(["edited", "new", "dropped"].map(|name| value_of(&world, name)), ["blue", "red", "red"]);
    let deployed = world.get(DEPLOYMENT, "web");
    assert_eq!((deployed.uid(), deployed.text("/spec/template/spec/containers/0/image")), (web.as_str(), "web:2"));
    for unit in ["one", "two"] {
        world.wait_for(KUSTOMIZATION, unit, Expect::not_ready("OwnershipConflict"));
    }
    world.wait_for(KUSTOMIZATION, "confined", Expect::condition("Ready", "False").message("forbidden"));
    world.wait_for(KUSTOMIZATION, "cloud", Expect::not_ready("Unsupported"));
    world.wait_for(HELM_RELEASE, "api", Expect::ready().reason("UpgradeSucceeded"));
    assert_eq!(["migration", "released"].map(|name| value_of(&world, name)), ["x", "blue"]);
}

#[test]
fn a_source_that_cannot_be_fetched_is_a_risk_unless_flux_fails_at_it_too() {
    let world = flux_world();
    flux_unit(&world, "app", &config_map("a", "red"), &config_map("a", "red"));
    world.git.stop();
    assert_findings(&dry_run(&world, &[], 1), "risk", &[("repo", "would stop working"), ("app", "has no artifact")]);

    let mut failing = ready();
    failing[0]["status"] = "False".into();
    set_status(&world, GIT_REPOSITORY, "repo", json!({"conditions": failing}));
    set_status(&world, KUSTOMIZATION, "app", json!({"conditions": failing}));
    assert_eq!(outlook(&dry_run(&world, &[], 0), KUSTOMIZATION, "app")["state"], "failing");
}

#[test]
fn a_release_that_would_stop_being_ready_is_noted() {
    let world = with_chart(flux_world());
    flux_release(&world, "api", &deployment("web", "web:1"), &deployment("web", "web:1"));
    let await_pods = |ready: Value| world.wait(DEPLOYMENT, "web", |it| it["status"]["availableReplicas"] == ready);
    await_pods(1.into());
    let is_noted = || findings(&dry_run(&world, &[], 0), "note").iter().any(|it| it.contains("unhealthy: Deployment"));
    assert!(!is_noted());
    world.set_pod_behaviour("unready");
    await_pods(Value::Null);
    assert!(is_noted());
}

#[test]
fn without_an_old_controller_it_says_where_it_looked() {
    let complaint = adopt(&world(), &["--dry-run"]).failure(1);
    assert!(complaint.contains("found no Deployment of Flux, Kluctl or kapp-controller"), "{complaint}");
}

#[test]
fn a_release_with_edits_is_known_by_the_digests_that_flux_gives_them() {
    let world = crate::helm::with_chart(flux_world());
    let manifests = settings("edited", "a: x");
    flux_release(&world, "edited", &manifests, &manifests);
    let spec = "serviceAccountName: old
commonMetadata: {labels: {t: a}, annotations: {t: a}}
postRenderers: [{kustomize: {patches: [{patch: '[]', target: {name: x, namespace: shop, labelSelector: a, annotationSelector: b}}]}}]";
    world.apply(&crate::helm::manifest(&world, "edited", &manifests, spec));
    let target = r#"{"namespace":"shop","name":"x","annotationSelector":"b","labelSelector":"a"}"#;
    let digest = |text: &str| bowline_manifest::Digest::of(format!("{text}\n")).to_string();
    let status = json!({
        "observedCommonMetadataDigest": digest(r#"{"annotations":{"t":"a"},"labels":{"t":"a"}}"#),
        "observedPostRenderersDigest": digest(&format!(r#"[{{"kustomize":{{"patches":[{{"patch":"[]","target":{target}}}]}}}}]"#)),
    });
    set_status(&world, HELM_RELEASE, "edited", status);
    assert_eq!(outlook(&dry_run(&world, &["--force"], 0), HELM_RELEASE, "edited")["action"], "keep");
}
