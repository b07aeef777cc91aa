//! Which kubeconfigs are taken, and as whom they work.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment, widget_definition};
use bowline_testbed::{Expect, Fields, Kind, WorldOptions, eventually, eventually_eq, unique_name};
use serde_json::{Value, json};

use super::{kubeconfig, store, value_in, via, worlds};
use crate::promises::support::{delete_unit, second_cluster};
use crate::tenants::{account, await_right, grant};
use crate::world_with;

#[test]
fn a_remote_unit_is_applied_repaired_pruned_and_deleted_there_alone() {
    let (world, remote) = worlds();
    let (namespace, group) = (&world.namespace, format!("{}.example.com", unique_name("remote")));
    // Only the remote cluster can say that this kind has no namespaces.
    remote.apply("", &widget_definition(&group).replace("Namespaced", "Cluster"));
    eventually("the kind to be served", || remote.request("GET", &format!("/apis/{group}/v1"), None).is_ok());
    world.apply(&config_map("vars", "red"));
    world.repo.write("app/a.yaml", config_map("a", "${value}")).write("app/web.yaml", deployment("web", "web:1"));
    world.repo.write("app/widget.yaml", format!("{{apiVersion: {group}/v1, kind: Widget, metadata: {{name: w}}}}"));
    let rest = "wait: true\npostBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";
    let unit = world.deploy("app", &format!("{}\n{rest}", via("remote", "app")));
    assert!(unit["status"]["inventory"].to_string().contains(&format!("\"_w_{group}_Widget\"")), "{unit:#}");
    assert_eq!((value_in(remote, &world, "a").as_deref(), value_in(&world.cluster, &world, "a")), (Some("red"), None));
    assert!(remote.list(SECRET, namespace).is_empty());

    remote.patch(CONFIG_MAP, namespace, "a", json!({"data": {"value": "edited"}}));
    remote.wait(CONFIG_MAP, namespace, "a", |it| it["data"]["value"] == "red");
    for pod in remote.list(POD, namespace) {
        let unready = json!({"metadata": {"annotations": {"testbed.bowline.dev/behaviour": "unready"}}});
        remote.patch(POD, namespace, pod.name(), unready);
    }
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("HealthCheckFailed").message("web"));

    // A lost ledger is rebuilt from the remote cluster, and the command line leaves this one's namesake alone.
    world.controller.stop();
    world.kubectl(&["delete", "secret", "-l", "bowline.dev/ledger"]).success();
    world.apply(&deployment("web", "local:1"));
    world.repo.remove("app/web.yaml");
    let revision = world.push("Remove");
    world.controller.restart();
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("DeletionHeld").revision(&revision));
    let approved = world.bowline(&["approve", "kustomization/app", "--yes"]).success();
    assert!(approved.contains(remote.url()), "{approved}");
    assert!(remote.find(DEPLOYMENT, namespace, "web").is_none() && !world.get(DEPLOYMENT, "web").is_deleting());
    world.apply(&config_map("a", "local"));
    for command in [&["trace", "configmap/a"][..], &["pause", "configmap/a", "--for=1m"]] {
        assert!(world.bowline(command).failure(1).contains("is not managed by Bowline"));
    }

    delete_unit(&world, "app");
    assert_eq!(
        (value_in(remote, &world, "a"), value_in(&world.cluster, &world, "a").as_deref()),
        (None, Some("local"))
    );
    assert!(remote.find(Kind(&format!("{group}/v1"), "Widget"), "", "w").is_none());
}

#[test]
fn a_kubeconfig_that_would_run_or_read_something_is_refused_and_a_mended_one_is_picked_up() {
    let (world, remote) = worlds();
    world.repo.write("app/a.yaml", config_map("a", "red"));
    world.push("Start");
    let refused = |part: &str| {
        let unit = world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("ReconciliationFailed").message(part));
        assert!(!unit.to_string().contains(remote.token()));
    };
    world.kustomization("app", &via("other", "app"));
    refused("other, which should hold the kubeconfig, does not exist");
    store(&world, "other", "config", &kubeconfig(remote));
    refused("no key value or value.yaml");
    for (pointer, field, value, part) in [
        ("/users/0/user", "exec", json!({"command": "true"}), "field exec,"),
        ("/users/0/user", "tokenFile", json!("token"), "field tokenFile,"),
        ("/clusters/0/cluster", "insecure-skip-tls-verify", json!(true), "--insecure-kubeconfig-tls"),
        ("/clusters/0/cluster", "certificate-authority-data", json!("?"), "correctly encoded"),
        ("/clusters/0/cluster", "proxy-url", json!("socks5://127.0.0.1:1"), "SOCKS proxies are not"),
        ("/users/0/user", "token", json!("expired"), "Unauthorized"),
    ] {
        let mut file: Value = serde_json::from_str(&kubeconfig(remote)).unwrap();
        file.pointer_mut(pointer).unwrap()[field] = value;
        store(&world, "other", "value.yaml", &file.to_string());
        refused(part);
    }
    assert_eq!([remote, &world.cluster].map(|cluster| value_in(cluster, &world, "a")), [None, None]);
    store(&world, "other", "value.yaml", &kubeconfig(remote));
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());

    store(&world, "keyed", "config", &kubeconfig(remote));
    world.deploy("app", "path: ./app\nkubeConfig: {secretRef: {name: keyed, key: config}}");
    world.kustomization("app", "path: ./app\nkubeConfig: {configMapRef: {name: workload-identity}}");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("Unsupported").message("spec.kubeConfig.configMapRef"));
    delete_unit(&world, "app");
    assert_eq!(value_in(remote, &world, "a").as_deref(), Some("red"));
    assert!(!world.controller.log().contains(remote.token()));
}

#[test]
fn an_account_is_impersonated_there_and_narrow_credentials_work_at_the_interval() {
    let (world, remote) = worlds();
    let namespace = &world.namespace;
    world.repo.write("app/a.yaml", config_map("a", "red")).write("app/b.yaml", config_map("b", "red"));
    // Rights in the controller's cluster count for nothing there.
    world.apply(&account(namespace, "tenant", "configmaps"));
    world.push("Start");
    world.kustomization("app", &format!("{}\nserviceAccountName: tenant", via("remote", "app")));
    let user = format!("system:serviceaccount:{namespace}:tenant");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("ReconciliationFailed").message(&user));
    remote.apply(namespace, &grant(namespace, "tenant", "configmaps"));
    await_right(remote, namespace, "tenant", "configmaps", "yes");
    world.roll_out("app");

    // These may not read kube-system, watch all namespaces or list volume claims. The cluster is the same one still.
    store(&world, "narrow", "value", &kubeconfig(&remote.service_account(namespace, "tenant")));
    world.deploy("app", &format!("{}\ninterval: 1s", via("narrow", "app")));
    remote.patch(CONFIG_MAP, namespace, "a", json!({"data": {"value": "edited"}}));
    eventually_eq("the repair", Some("red".to_owned()), || value_in(remote, &world, "a"));
    world.repo.remove("app/b.yaml");
    world.roll_out("app");
    assert_eq!(value_in(remote, &world, "b"), None);
}

#[test]
fn flags_allow_an_unverified_server_and_stop_the_watch_on_the_secret() {
    let controller_flags = &["--insecure-kubeconfig-tls", "--feature-gates=DisableConfigWatchers=true"];
    let world = world_with(WorldOptions { controller_flags, proxy: true, ..WorldOptions::default() });
    let remote = second_cluster();
    let namespace = remote.create_namespace("unverified");
    let mut file: Value = serde_json::from_str(&kubeconfig(remote)).unwrap();
    file["clusters"][0]["cluster"] = json!({"server": remote.url(), "insecure-skip-tls-verify": true});
    store(&world, "unverified", "value", &file.to_string());
    world.repo.write("app/a.yaml", config_map("a", "red"));
    world.deploy("app", &format!("{}\ntargetNamespace: {namespace}", via("unverified", "app")));
    remote.get(CONFIG_MAP, &namespace, "a");

    let requests = world.proxy().requests();
    let about_secret: Vec<_> = requests.iter().filter(|it| it.path.contains("unverified")).collect();
    assert!(!about_secret.is_empty() && about_secret.iter().all(|it| it.path.ends_with("/secrets/unverified")));
}
