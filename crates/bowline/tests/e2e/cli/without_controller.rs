//! Commands against the real API server, with statuses that the tests write.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use bowline_testbed::kinds::{GIT_REPOSITORY, KUSTOMIZATION, SECRET};
use bowline_testbed::{Fields, Output, Process, Proxy, World, eventually, parse_yaml, scratch_folder, unique_name};
use serde_json::{Value, json};

use super::{assert_says, cells, command, quiet_world, run};

const REVISION: &str = "main@sha1:0123456789abcdef0123456789abcdef01234567";

fn set_status(world: &World, name: &str, status: Value) {
    world.patch(KUSTOMIZATION, &format!("{name}/status"), json!({"status": status}));
}

/// Reports on the current generation of a Kustomization, as a controller would.
fn report(world: &World, name: &str, ready: &str, message: &str) {
    let generation = &world.get(KUSTOMIZATION, name)["metadata"]["generation"];
    let ready = json!({
        "type": "Ready", "status": ready, "reason": "Tested", "message": message,
        "observedGeneration": generation, "lastTransitionTime": "2024-01-01T00:00:00Z",
    });
    set_status(
        world,
        name,
        json!({"observedGeneration": generation, "conditions": [ready], "lastAppliedRevision": REVISION}),
    );
}

fn set_inventory(world: &World, name: &str, ids: &[&str]) {
    let entry = |id: &&str| json!({"id": format!("{}_{id}", world.namespace), "v": "v1"});
    set_status(world, name, json!({"inventory": {"entries": ids.iter().map(entry).collect::<Vec<_>>()}}));
}

fn names(world: &World, line: &str) -> Vec<String> {
    cells(&run(world, &format!("{line} --no-header")).success()).iter().map(|row| row[0].to_owned()).collect()
}

#[test]
fn get_shows_the_columns_of_flux_and_never_an_old_verdict() {
    let world = quiet_world();
    for name in ["broken", "changed", "fine", "new"] {
        world.kustomization(name, "");
    }
    report(&world, "broken", "False", "refused:\nPod/a\nPod/b");
    report(&world, "fine", "True", &format!("Applied revision: {REVISION}"));
    report(&world, "changed", "True", "Applied");
    world.kustomization("changed", "path: ./elsewhere");
    assert_eq!(
        cells(&run(&world, "get kustomizations").success()),
        [
            ["NAME", "REVISION", "SUSPENDED", "READY", "MESSAGE"],
            ["broken", "main@sha1:01234567", "False", "False", "refused: Pod/a; Pod/b"],
            ["changed", "main@sha1:01234567", "False", "Unknown", "waiting for the changed spec to be reconciled"],
            ["fine", "main@sha1:01234567", "False", "True", "Applied revision: main@sha1:01234567"],
            ["new", "", "False", "False", "waiting to be reconciled"],
        ]
    );
    assert_eq!(names(&world, "get ks --status-selector ready=true"), ["fine"]);
    assert_eq!(names(&world, "get ks --status-selector Ready!=True"), ["broken", "changed", "new"]);
    assert_eq!(names(&world, "get ks new fine"), ["fine", "new"]);
    let with_source = run(&world, "get ks fine --show-source").success();
    assert_eq!(cells(&with_source)[1][1], format!("GitRepository/{}/repo", world.namespace));
}

#[test]
fn suspending_leaves_the_last_verdict_standing() {
    let world = quiet_world();
    for name in ["broken", "changed", "fine", "new"] {
        world.kustomization(name, "");
    }
    report(&world, "broken", "False", "bad");
    report(&world, "changed", "True", "Applied");
    report(&world, "fine", "True", "Applied");
    world.kustomization("changed", "path: ./elsewhere");
    run(&world, "suspend ks --all").success();
    let table = run(&world, "get ks --no-header").success();
    assert_eq!(
        cells(&table).iter().map(|row| &row[2..]).collect::<Vec<_>>(),
        [
            ["True", "False", "suspended; last run: bad"],
            ["True", "Unknown", "suspended; the current spec is not reconciled"],
            ["True", "True", "suspended; last run: Applied"],
            ["True", "Unknown", "suspended before its first run"],
        ]
    );
}

#[test]
fn get_spans_kinds_and_namespaces_and_prints_data() {
    let (world, other) = (quiet_world(), quiet_world());
    world.source("repo", "");
    let team = unique_name("team");
    for world in [&world, &other] {
        world.kustomization("apps", "");
        world.patch(KUSTOMIZATION, "apps", json!({"metadata": {"labels": {"team": team}}}));
    }
    assert_eq!(names(&world, "get all"), ["gitrepository/repo", "kustomization/apps"]);
    assert_eq!(names(&world, "get sources all"), ["gitrepository/repo"]);
    assert_eq!(names(&world, "get sources git"), ["repo"]);

    let everywhere = Output::of(world.command().args(["get", "-A", "ks", "-l", &format!("team={team}")])).success();
    let mut expected = vec!["NAMESPACE", &world.namespace, &other.namespace];
    expected.sort_unstable();
    assert_eq!(cells(&everywhere).iter().map(|row| row[0]).collect::<Vec<_>>(), expected);

    let one: Value = serde_json::from_str(&run(&world, "get ks apps -o json").success()).unwrap();
    assert_eq!(one.uid(), world.get(KUSTOMIZATION, "apps").uid());
    assert_eq!(one["metadata"]["managedFields"], Value::Null);
    let list = parse_yaml(&run(&world, "get all -o yaml").success()).remove(0);
    assert_eq!((list.text("/kind"), list.items("/items").len(), &list["items"][1]), ("List", 2, &one));
}

#[test]
fn finding_nothing_says_what_was_sought_and_where() {
    let world = quiet_world();
    let place = format!("in namespace {}", world.namespace);
    for line in ["get ks", "get ks -l a=b", "suspend ks --all", "export ks --all"] {
        assert_says(&run(&world, line).failure(1), &["no Kustomization", &place]);
    }
    for verb in ["get", "delete", "export", "reconcile", "suspend", "resume", "tree"] {
        assert_says(&run(&world, &format!("{verb} ks apps")).failure(1), &["no Kustomization named apps", &place]);
    }
    let homeless = Output::of(world.command().args(["create", "ks", "a", "--source", "a", "-n", "no-such-namespace"]));
    assert_says(&homeless.failure(1), &["no-such-namespace", "kubectl create namespace"]);
    let all = run(&world, "get all");
    assert_says(&all.stderr, &["no GitRepository or ", " or Kustomization", &place]);
    assert_eq!(all.success(), "");
    assert_eq!(parse_yaml(&run(&world, "get ks -o yaml").success())[0]["items"], json!([]));
}

#[test]
fn watch_prints_changes_and_catches_up_after_a_lost_connection() {
    let world = quiet_world();
    world.kustomization("apps", "");
    let proxy = Proxy::start(&world.cluster);
    let folder = scratch_folder();
    let log = folder.path().join("watch");
    let _watch = Process::spawn(command(&world, "get ks -w").env("KUBECONFIG", proxy.kubeconfig()), &log);
    let printed = |part: &str| eventually(part, || fs::read_to_string(&log).ok().filter(|text| text.contains(part)));
    printed("waiting to be reconciled");
    world.patch(KUSTOMIZATION, "apps", json!({"metadata": {"labels": {"not": "shown"}}}));
    report(&world, "apps", "True", "first");
    printed("first");
    proxy.stop();
    world.delete(KUSTOMIZATION, "apps");
    proxy.restart();
    let text = printed("deleted");
    let messages: Vec<_> = cells(&text).into_iter().filter_map(|row| row.get(4).copied()).collect();
    assert_eq!(messages, ["MESSAGE", "waiting to be reconciled", "first", "deleted"]);

    world.kustomization("later", "");
    assert_eq!(parse_yaml(&run(&world, "get ks -w -o yaml --timeout 3s").success())[0].name(), "later");
}

#[test]
fn the_kubeconfig_flags_override_the_environment() {
    let world = quiet_world();
    let kubeconfig = world.cluster.kubeconfig().to_str().unwrap();
    let version = |flags: &[&str]| Output::of(world.command().env("KUBECONFIG", "/no/such").arg("version").args(flags));
    let versions = parse_yaml(&version(&["--kubeconfig", kubeconfig]).success()).remove(0);
    assert_eq!(versions["kubernetes"], world.cluster.request("GET", "/version", None).unwrap()["gitVersion"]);
    assert_says(&version(&["--kubeconfig", kubeconfig, "--context", "staging"]).failure(1), &["staging"]);

    let stranger = world.cluster.service_account(&world.namespace, "stranger");
    let refused = Output::of(command(&world, "get ks").env("KUBECONFIG", stranger.kubeconfig()));
    assert_says(&refused.failure(1), &["cannot list kustomizations", "forbidden"]);
}

#[test]
fn a_wait_is_not_ended_by_an_old_verdict_and_its_timeout_is_explained() {
    let world = quiet_world();
    world.kustomization("apps", "");
    report(&world, "apps", "True", "all was well");
    assert_says(
        &run(&world, "reconcile ks apps --timeout 3s").failure(1),
        &["timed out", "unanswered", "all was well", "no controller"],
    );
    assert_says(
        &run(&world, "create ks apps --source repo --timeout 3s").failure(1),
        &["timed out", "waiting for the changed spec", "no controller"],
    );
}

#[test]
fn create_makes_the_secret_and_replaces_an_existing_spec() {
    let world = quiet_world();
    world.source("repo", "{suspend: true, ref: {tag: v1}, ignore: /docs}");
    let folder = scratch_folder();
    let ca_file = folder.path().join("ca.pem");
    fs::write(&ca_file, "authority\n").unwrap();
    let line = format!("create source git repo --url {} --branch main -u me -p -secret --timeout 3s", world.repo.url());
    let output = Output::of(command(&world, &line).arg("--ca-file").arg(&ca_file));
    assert_says(&output.failure(1), &["updated", "unencrypted", "timed out"]);

    let expected = json!({
        "url": world.repo.url(), "interval": "1m0s", "timeout": "60s",
        "ref": {"branch": "main"}, "secretRef": {"name": "repo"},
    });
    assert_eq!(world.get(GIT_REPOSITORY, "repo")["spec"], expected);
    let encode = |text| BASE64_STANDARD.encode(text);
    assert_eq!(
        world.get(SECRET, "repo")["data"],
        json!({"username": encode("me"), "password": encode("-secret"), "ca.crt": encode("authority\n")})
    );
}

#[test]
fn an_export_holds_only_what_was_declared() {
    let world = quiet_world();
    world.apply("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: x}}");
    for name in ["a", "b"] {
        world.source(name, "secretRef: {name: login}");
    }
    world.poke(GIT_REPOSITORY, "a");
    let live = world.patch(GIT_REPOSITORY, "a", json!({"metadata": {"labels": {"team": "web"}}}));
    let declared = json!({
        "apiVersion": GIT_REPOSITORY.0,
        "kind": GIT_REPOSITORY.1,
        "metadata": {"name": "a", "namespace": world.namespace, "labels": {"team": "web"}},
        "spec": live["spec"],
    });
    assert_eq!(parse_yaml(&run(&world, "export source git a").success()), [declared]);

    let all = parse_yaml(&run(&world, "export source git --all --with-credentials").success());
    assert_eq!(all.iter().map(Fields::name).collect::<Vec<_>>(), ["a", "login", "b"]);
    assert_eq!(all[1]["data"], json!({"password": "eA=="}));

    world.delete(SECRET, "login");
    let partial = run(&world, "export source git --all --with-credentials");
    assert_eq!(partial.stdout, "");
    assert_says(&partial.failure(1), &["login", "does not exist"]);
}

#[test]
fn suspend_and_resume_change_all_that_is_named_or_nothing() {
    let world = quiet_world();
    for name in ["a", "b", "c"] {
        world.kustomization(name, "");
    }
    let suspended = || world.list(KUSTOMIZATION).iter().map(|it| it["spec"]["suspend"] == true).collect::<Vec<_>>();
    run(&world, "suspend ks a typo").failure(1);
    assert_eq!(suspended(), [false; 3]);
    run(&world, "suspend ks a c").success();
    assert_eq!(suspended(), [true, false, true]);
    assert_says(&run(&world, "reconcile ks a").failure(1), &["suspended", "bowline resume kustomization a"]);
    run(&world, "resume ks a --wait=false").success();
    assert_eq!(suspended(), [false, false, true]);
    run(&world, "suspend ks --all").success();
    assert_eq!(suspended(), [true; 3]);
    run(&world, "resume ks --all").success();
    assert_eq!(suspended(), [false; 3]);
}

#[test]
fn delete_asks_first_and_waits_for_finalizers() {
    let world = quiet_world();
    world.kustomization("apps", "");
    set_inventory(&world, "apps", &["a__ConfigMap", "b__ConfigMap"]);
    let answer = |input| Output::with_input(&mut command(&world, "delete ks apps"), input);
    for input in ["", "\n", "no\n"] {
        assert_says(&answer(input).failure(1), &["and the 2 objects that it applied?", "--silent"]);
    }
    world.kustomization("apps", "deletionPolicy: Orphan");
    assert_says(&answer("n\n").failure(1), &["keeping the 2 objects"]);
    answer("y\n").success();
    assert_eq!(world.find(KUSTOMIZATION, "apps"), None);

    world.kustomization("held", "");
    world.patch(KUSTOMIZATION, "held", json!({"metadata": {"finalizers": [bowline_api::names::FINALIZER]}}));
    assert_says(&run(&world, "delete ks held -s --timeout 3s").failure(1), &["finalizers.fluxcd.io", "no controller"]);
    assert_says(&run(&world, "create ks held --source repo").failure(1), &["is being deleted"]);
}

#[test]
fn tree_survives_cycles_and_missing_children() {
    let world = quiet_world();
    let [root, child, lost] =
        ["root", "child", "lost"].map(|name| format!("{name}_kustomize.toolkit.fluxcd.io_Kustomization"));
    for name in ["root", "child"] {
        world.kustomization(name, "");
    }
    set_inventory(&world, "root", &[&root, &child, &lost, "web__Service"]);
    set_inventory(&world, "child", &["db_apps_Deployment", &root]);
    let drawn = |line| run(&world, line).success().replace(&world.namespace, "ns");
    let expected = "\
Kustomization/ns/root
├── Kustomization/ns/child
│   ├── Deployment/ns/db
│   └── Kustomization/ns/root
├── Kustomization/ns/lost
└── Service/ns/web
";
    assert_eq!(drawn("tree ks root"), expected);
    assert_eq!(drawn("tree ks root --compact").lines().count(), 4);
    assert_says(&run(&world, "tree ks root").stderr, &["lost, which does not exist"]);
    let data: Value = serde_json::from_str(&drawn("tree ks root -o json")).unwrap();
    assert_eq!(
        data["resources"][0]["resources"][0],
        json!({"resource": {"Namespace": "ns", "Name": "db", "GroupKind": {"Group": "apps", "Kind": "Deployment"}}})
    );
}
