//! The four commands as a person or a script uses them.

use std::fs;

use bowline_testbed::kinds::{CONFIG_MAP, DEPLOYMENT, PERSISTENT_VOLUME_CLAIM, SECRET, SERVICE};
use bowline_testbed::manifests::{config_map, deployment};
use bowline_testbed::{Fields, Output, scratch_folder};
use serde_json::{Value, json};

use super::{APP_LABEL, Shop, assert_has, label, operations, secret, service};

#[test]
fn an_app_is_previewed_deployed_inspected_listed_and_deleted() {
    let (shop, folder) = (Shop::new(), scratch_folder());
    fs::create_dir(folder.path().join("web")).unwrap();
    fs::write(folder.path().join("web/all.yml"), deployment("web", "web:1") + &service("web", "")).unwrap();
    fs::write(folder.path().join("login.yaml"), secret("login", "user: harbour-master, password: first-secret"))
        .unwrap();
    fs::write(folder.path().join("notes.txt"), "not a manifest").unwrap();
    let deploy = |flags: &str| shop.kapp_command(&format!("deploy -a shop -f {} {flags}", folder.path().display()));

    let preview = Output::of(&mut deploy("--diff-run --diff-exit-status"));
    assert_eq!(operations(&preview.stdout), ["create Secret/login", "create Deployment/web", "create Service/web"]);
    preview.failure(3);
    assert_has(&Output::with_input(&mut deploy(""), "n\n").failure(1), &["Continue? [y/N]", "nothing has changed"]);
    assert!(shop.list(SECRET).is_empty() && shop.find(CONFIG_MAP, "shop").is_none());

    Output::with_input(&mut deploy(""), "y\n").success();
    let web = shop.get(DEPLOYMENT, "web");
    assert_eq!(web["status"]["readyReplicas"], 1);
    assert_eq!(&web["spec"]["selector"]["matchLabels"][APP_LABEL], label(&web));
    assert_eq!(&shop.get(SERVICE, "web")["spec"]["selector"][APP_LABEL], label(&web));
    let record = shop.get(CONFIG_MAP, "shop");
    Output::of(&mut deploy("--apply-exit-status")).failure(2);
    assert_eq!(shop.get(CONFIG_MAP, "shop"), record);

    fs::write(folder.path().join("login.yaml"), secret("login", "password: second-secret")).unwrap();
    let diff = Output::of(&mut deploy("-c --diff-run")).success();
    assert_has(
        &diff,
        &["-   password: <-- value not shown (#1)", "+   password: <-- value not shown (#3)", "-   user"],
    );
    assert_has(&Output::of(&mut deploy("-c -y --diff-mask=false")).success(), &["+   password: c2Vjb25kLXNlY3JldA=="]);
    assert_eq!(shop.get(SECRET, "login")["data"], json!({"password": "c2Vjb25kLXNlY3JldA=="}));

    assert_has(&shop.kapp("inspect -a shop --tree").success(), &["Deployment", " L web-", " L.. web-", "cluster"]);
    let rows = |line| serde_json::from_str::<Value>(&shop.kapp(line).success()).unwrap()["Tables"][0]["Rows"].take();
    let inspected = rows("inspect -a shop --json --filter-kind Deploy% --column name,owner,rs");
    assert_eq!(inspected, json!([{"name": "web", "owner": "kapp", "reconcile_state": "ok"}]));
    assert_eq!(rows("ls --json --column name,lcs"), json!([{"name": "shop", "last_change_successful": "true"}]));

    shop.kapp("delete -a shop -y --filter-kind Service").success();
    assert!(shop.find(SERVICE, "web").is_none() && shop.find(CONFIG_MAP, "shop").is_some());
    assert_eq!(operations(&shop.kapp("delete -a shop -y").success()), ["delete Secret/login", "delete Deployment/web"]);
    assert!(shop.list(SECRET).is_empty() && shop.find(CONFIG_MAP, "shop").is_none());
    assert_has(&shop.kapp("inspect -a shop").failure(1), &["no app named shop"]);
    shop.kapp("delete -a shop").success();
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    let shop = Shop::new();
    shop.deploy(&config_map("a", "red"));
    let changed = config_map("a", "blue");
    for (manifests, flags, parts) in [
        (String::new(), "", &["no objects", "--dangerous-allow-empty-list-of-resources"][..]),
        (changed.clone() + &config_map("a", "green"), "", &["stdin:8", "also declared in stdin:1"]),
        (changed.clone() + &config_map("Capital", "red"), "", &["stdin:8", "Capital", "nothing has changed"]),
        (changed.clone(), "--map-ns other=third", &["is not mapped"]),
        (changed.clone(), "--into-ns no-such-namespace", &["ConfigMap/no-such-namespace/a", "not found"]),
    ] {
        assert_has(&shop.try_deploy(&manifests, flags).failure(1), parts);
    }
    assert_has(&shop.try_deploy(&changed, "--preflight CRDUpgradeSafety").failure(2), &["not implement --preflight"]);
    assert_has(&shop.try_deploy(&changed, "--wait-timeout soon").failure(2), &["--wait-timeout=soon"]);
    assert_eq!(shop.get(CONFIG_MAP, "a").text("/data/value"), "red");

    let misspelt =
        shop.try_deploy(&changed.replace("data:\n  value", "immutible: true\ndata:\n  value"), "--kube-api-qps 9");
    assert_has(&misspelt.stderr, &["knows no field .immutible"]);
    misspelt.success();
    assert_eq!(operations(&shop.try_deploy(&config_map("b", "red"), "--patch").success()), ["create ConfigMap/b"]);
    assert_eq!(
        operations(&shop.try_deploy(&config_map("c", "red"), "--filter-name a").success()),
        ["delete ConfigMap/a"]
    );
    assert_eq!(shop.names(CONFIG_MAP), ["b"]);
}

#[test]
fn a_held_deletion_is_approved_without_a_controller() {
    let shop = Shop::new();
    let claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\n\
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n---\n";
    shop.deploy(&(config_map("a", "red") + claim));
    shop.wait(PERSISTENT_VOLUME_CLAIM, "data", |claim| claim["status"]["phase"] == "Bound");

    shop.try_deploy(&config_map("a", "red"), "").failure(1);
    assert_has(&shop.kapp("list --column lcs").success(), &["false"]);

    let held = shop.kapp("delete -a shop -y");
    assert_eq!(operations(&held.stdout), ["delete ConfigMap/a", "hold PersistentVolumeClaim/data"]);
    assert_has(&held.failure(1), &["bowline approve KappApp/shop"]);
    assert!(shop.find(CONFIG_MAP, "a").is_none());
    assert!(shop.get(PERSISTENT_VOLUME_CLAIM, "data")["metadata"]["deletionTimestamp"].is_null());

    shop.bowline(&["approve", "KappApp/shop", "-n", &shop.namespace, "--yes"]).success();
    shop.wait_gone(PERSISTENT_VOLUME_CLAIM, "data");
}
