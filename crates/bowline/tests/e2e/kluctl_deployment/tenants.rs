//! KluctlDeployments that work as an account, or in another cluster.

use bowline_testbed::kinds::{CONFIG_MAP, SERVICE_ACCOUNT};
use bowline_testbed::manifests::{config_map, namespace};
use bowline_testbed::{Expect, Fields, WorldOptions, parse_yaml};

use super::*;
use crate::promises::support::{assert_gone, second_cluster, value_of};
use crate::tenants::{ROLE_BINDING, account, await_orphan, await_right};
use crate::{world, world_with};

#[test]
fn a_tenants_project_has_neither_the_controllers_rights_nor_its_environment() {
    let flags = ["--default-service-account=team", "--no-cross-namespace-refs", "--no-remote-bases"];
    let world = world_with(WorldOptions { controller_flags: &flags, ..WorldOptions::default() });
    let here = &world.namespace;
    world.apply(&(account(here, "team", "configmaps") + &secret("private", json!({"vars": "colour: MARKER"}))));
    world.apply(&config_map("public", "colour: green"));
    await_right(&world.cluster, here, "team", "configmaps", "yes");
    let with_variables = |source: &str| {
        project_with(&world, "shop", &config_map("settings", "{{ colour }}"), json!({"vars": parse_yaml(source)}));
    };
    with_variables(&format!("clusterConfigMap: {{name: public, namespace: {here}, key: value}}"));
    deploy(&world, CURRENT, "shop", "{delete: true, excludeTags: [other]}", Expect::ready());
    for (source, cause) in [
        (format!("clusterSecret: {{name: private, namespace: {here}, key: vars}}"), "forbidden"),
        ("systemEnvVars: {colour: KUBECONFIG}".to_owned(), "only on the command line"),
        (format!("git: {{url: {:?}, path: vars.yaml}}", world.repo.url()), "--no-remote-bases"),
        (format!("http: {{url: {:?}}}", world.git.url()), "turned off"),
    ] {
        with_variables(&source);
        roll_out(&world, CURRENT, "shop", Expect::not_ready("PrepareFailed").message(cause));
    }
    project(&world, "shop", &secret("more", json!({})));
    roll_out(&world, CURRENT, "shop", Expect::not_ready("DeployFailed").message("forbidden"));
    assert_eq!(value_of(&world, "settings"), "green");

    declare(&world, LEGACY, "other", "{source: null, sourceRef: {kind: GitRepository, name: a, namespace: b}}");
    world.wait_for(LEGACY, "other", Expect::not_ready("AccessDenied"));

    world.delete(SERVICE_ACCOUNT, "team");
    world.delete(ROLE_BINDING, "team");
    await_right(&world.cluster, here, "team", "configmaps", "no");
    remove(&world, CURRENT, "shop");
    await_orphan(&world, &["settings", "credentials"]);
}

#[test]
fn a_kubeconfig_leads_to_another_cluster() {
    let (world, remote) = (world(), second_cluster());
    remote.apply("", &namespace(&world.namespace));
    world.apply(&secret("remote", json!({"config": std::fs::read_to_string(remote.kubeconfig()).unwrap()})));
    project(&world, "shop", &config_map("settings", "red"));
    let spec = "{kubeConfig: {secretRef: {name: remote, key: config}}, delete: true}";
    let resource = deploy(&world, CURRENT, "shop", spec, Expect::ready());
    let cluster_id = remote.get(bowline_testbed::kinds::NAMESPACE, "", "kube-system").uid().to_owned();
    assert_eq!(resource["status"]["targetKey"]["clusterId"], cluster_id);
    remote.get(CONFIG_MAP, &world.namespace, "settings");
    assert_gone(&world, CONFIG_MAP, "settings");
    remove(&world, CURRENT, "shop");
    remote.wait_gone(CONFIG_MAP, &world.namespace, "settings");
}
