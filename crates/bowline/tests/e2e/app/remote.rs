//! Apps that deploy to a second cluster.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment, namespace};
use bowline_testbed::unique_name;

use super::*;
use crate::promises::support::{in_namespace, second_cluster, wait_for_reason};

#[test]
fn the_namespace_of_spec_cluster_need_not_exist_unless_an_object_does_need_it() {
    let (world, remote) = (crate::world(), second_cluster());
    let (missing, name) = (unique_name("carvel-apps"), unique_name("simple-app"));
    secret(&world, "remote", json!({"value": std::fs::read_to_string(remote.kubeconfig()).unwrap()}));
    let template = in_namespace(&deployment(&name, "IMAGE"), "default").replace("\"IMAGE\"", "#@ data.values.image");
    world
        .repo
        .branch("develop")
        .write("config/config.yml", format!("#@ load(\"@ytt:data\", \"data\")\n---\n{template}"));
    world.repo.write("config/values.yml", "#@data/values\n---\nimage: web:1\n");
    let spec = format!(
        "serviceAccountName: null
cluster: {{namespace: {missing}, kubeconfigSecretRef: {{name: remote}}}}
fetch: [{{git: {{url: '{}', ref: origin/develop, subPath: config}}}}]",
        world.repo.url()
    );
    let app = deploy(&world, "simple", &spec);
    assert_eq!(remote.get(DEPLOYMENT, "default", &name).text("/spec/template/spec/containers/0/image"), "web:1");
    assert!(
        remote.find(NAMESPACE, "", &missing).is_none() && world.cluster.find(DEPLOYMENT, "default", &name).is_none()
    );
    let bookkeeping = [CONFIG_MAP, SECRET].map(|kind| remote.list(kind, "")).concat();
    assert!(
        !bookkeeping.iter().any(|it| it.name().starts_with("simple.") || it.to_string().contains(&world.namespace))
    );
    let event = wait_for_reason(&world, "NamespaceNotApplied", "");
    assert_eq!(event["type"], "Warning");
    for text in [event.text("/message"), app.text("/status/conditions/0/message"), app.text("/status/deploy/stdout")] {
        let parts =
            ["namespace default, because their manifests name it", "spec.cluster.namespace", "without a", "intoNs"];
        assert!(parts.iter().all(|part| text.contains(part)), "{text}");
    }

    world.repo.write("config/values.yml", "#@data/values\n---\nimage: web:2\n");
    world.repo.write("config/homeless.yml", config_map("homeless", "red"));
    let commit = push(&world, "simple");
    let object = format!("ConfigMap/{missing}/homeless");
    await_failure(
        &world,
        "simple",
        "ReconciliationFailed",
        &["nothing was changed", "homeless.yml:1", &object, "spec.cluster.namespace"],
    );
    assert_eq!(remote.get(DEPLOYMENT, "default", &name).text("/spec/template/spec/containers/0/image"), "web:1");

    remote.apply("", &namespace(&missing));
    declare(&world, "simple", &format!("{spec}\ndeploy: [{{kapp: {{intoNs: {missing}}}}}]"));
    assert!(await_success(&world, "simple", &commit)["status"]["conditions"][0]["message"].is_null());
    remote.get(DEPLOYMENT, &missing, &name);
    remote.wait_gone(DEPLOYMENT, "default", &name);
    remove(&world, "simple");
    remote.wait_gone(CONFIG_MAP, &missing, "homeless");
}

#[test]
fn the_kubeconfig_names_the_default_namespace_and_its_loss_leaves_orphans() {
    let (world, remote) = (crate::world(), second_cluster());
    let target = remote.create_namespace("target");
    let mut kubeconfig: Value = serde_json::from_slice(&std::fs::read(remote.kubeconfig()).unwrap()).unwrap();
    kubeconfig["contexts"][0]["context"]["namespace"] = target.clone().into();
    secret(&world, "remote", json!({"config": kubeconfig.to_string()}));
    world.repo.write("app/all.yml", config_map("settings", "red"));
    deploy(&world, "app", "{serviceAccountName: null, cluster: {kubeconfigSecretRef: {name: remote, key: config}}}");
    remote.patch(CONFIG_MAP, &target, "settings", json!({"data": {"value": "edited"}}));
    remote.wait(CONFIG_MAP, &target, "settings", |it| it["data"]["value"] == "red");

    world.delete(SECRET, "remote");
    await_failure(&world, "app", "ReconciliationFailed", &["kubeconfig", "does not exist"]);
    remove(&world, "app");
    crate::tenants::await_orphan(&world, &["settings"]);
    remote.get(CONFIG_MAP, &target, "settings");
}
