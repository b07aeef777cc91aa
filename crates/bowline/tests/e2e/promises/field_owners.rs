//! Server-side apply's traps: fields that others own, own too, or have doubled.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment};
use bowline_testbed::{Expect, Fields, parse_yaml, unique_name};
use serde_json::json;

use super::support::*;
use crate::world;

fn with_container_line(manifest: &str, line: &str) -> String {
    manifest.replacen("- name: main\n", &format!("- name: main\n          {line}\n"), 1)
}

#[test]
fn a_field_that_leaves_git_goes_whichever_tool_wrote_it_first() {
    let world = world();
    let two_keys = |name: &str| config_map(name, "red").replace("\ndata:", "\ndata:\n  dropped: here");
    let mut names = vec!["client-side".to_owned()];
    world.cluster.kubectl_with_input(&["apply", "-n", &world.namespace, "-f", "-"], &two_keys(&names[0])).success();
    for manager in ["kubectl", "helm", "helm-controller", "kustomize-controller", "kluctl", "kapp", "kapp-controller"] {
        let [applied, created] = ["applied", "created"].map(|verb| format!("{verb}-by-{manager}"));
        world.cluster.apply_as(manager, &world.namespace, &two_keys(&applied));
        let path = format!("{}?fieldManager={manager}", world.cluster.path(CONFIG_MAP, &world.namespace, ""));
        world.cluster.request("POST", &path, Some(&parse_yaml(&two_keys(&created))[0])).unwrap();
        names.extend([applied, created]);
    }
    let share = |name: &String| {
        world.cluster.patch_as("operator", CONFIG_MAP, &world.namespace, name, json!({"data": {"operator": "here"}}))
    };
    let before: Vec<_> = names.iter().map(share).collect();

    world.repo.write("all.yaml", names.iter().map(|name| two_keys(name)).collect::<String>());
    world.deploy("app", "");
    world.repo.write("all.yaml", names.iter().map(|name| config_map(name, "red")).collect::<String>());
    world.roll_out("app");
    for old in before {
        let new = world.get(CONFIG_MAP, old.name());
        assert_eq!(new["data"], json!({"value": "red", "operator": "here"}), "{new:#}");
        assert_eq!(new.uid(), old.uid());
    }
}

#[test]
fn adopting_a_claim_keeps_a_binding_that_git_never_set() {
    let world = world();
    let managers = ["kubectl-edit", "before-first-apply", "kustomize-controller", "helm"];
    let bind = |manager: &str| {
        let disk = unique_name("disk");
        let manifest = claim(manager, &disk);
        let bound = with_spec(&manifest, &format!("volumeName: {disk}"));
        world.apply(&volume(&disk));
        let flag = format!("--field-manager={manager}");
        world.cluster.kubectl_with_input(&["create", "-n", &world.namespace, &flag, "-f", "-"], &bound).success();
        world.repo.write(&format!("{manager}.yaml"), manifest);
        (world.get(PERSISTENT_VOLUME_CLAIM, manager).uid().to_owned(), disk)
    };
    let before = managers.map(bind);

    world.deploy("app", "force: true");
    assert!(Expect::ready().is_met_by(&world.reconcile(KUSTOMIZATION, "app")));
    let binding = |name| {
        let claim = world.get(PERSISTENT_VOLUME_CLAIM, name);
        (uid(&world, PERSISTENT_VOLUME_CLAIM, name), claim.text("/spec/volumeName").to_owned())
    };
    assert_eq!(managers.map(binding), before);
}

#[test]
fn one_port_on_two_protocols_works_and_a_doubled_live_port_is_repaired() {
    const PORTS: &str = "/spec/template/spec/containers/0/ports";
    let world = world();
    let ports = "ports: [{name: tcp, containerPort: 53}, {name: udp, containerPort: 53, protocol: UDP}]";
    let service = "{apiVersion: v1, kind: Service, metadata: {name: dns}, spec: {ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}]}}";
    let manifests = |image| with_container_line(&deployment("dns", image), ports) + service;
    world.repo.write("dns.yaml", manifests("dns:1"));
    world.deploy("app", "force: true");
    let before = world.get(DEPLOYMENT, "dns");
    assert_eq!((before.items(PORTS).len(), world.get(SERVICE, "dns").items("/spec/ports").len()), (2, 2));

    for (manager, image) in [("kubectl-edit", "dns:2"), ("operator", "dns:3")] {
        let double =
            json!([{"op": "add", "path": format!("{PORTS}/-"), "value": {"name": "again", "containerPort": 53}}]);
        assert_eq!(world.cluster.patch_as(manager, DEPLOYMENT, &world.namespace, "dns", double).items(PORTS).len(), 3);
        world.repo.write("dns.yaml", manifests(image));
        world.roll_out("app");
        let mut ports = world.get(DEPLOYMENT, "dns").items(PORTS).to_vec();
        ports.sort_by_key(|port| port.text("/name").to_owned());
        assert_eq!(ports, before.items(PORTS), "after an edit by {manager}");
        assert_eq!(uid(&world, DEPLOYMENT, "dns"), before.uid());
    }
}

#[test]
fn a_name_doubled_in_git_is_an_error_with_its_file_and_line() {
    let world = world();
    world.repo.write("web.yaml", deployment("web", "web:1"));
    world.deploy("app", "force: true");
    let before = uid(&world, DEPLOYMENT, "web");

    let doubled = "env: [{name: COLOUR, value: red}, {name: COLOUR, value: blue}]";
    world.repo.write("web.yaml", with_container_line(&deployment("web", "web:1"), doubled));
    let failed = Expect::condition("Ready", "False").revision(&world.push("Double a variable"));
    world.wait_for(KUSTOMIZATION, "app", failed.message("web.yaml:1").message("COLOUR"));
    assert_eq!(uid(&world, DEPLOYMENT, "web"), before);
}

fn autoscaler(name: &str) -> String {
    format!(
        "apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{name: {name}}}
spec: {{maxReplicas: 9, scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: {name}}}}}
---
"
    )
}

#[test]
fn replicas_beside_an_autoscaler_are_warned_about_and_handed_over_without_a_dip() {
    let world = world();
    let scaled = |name, count: u32| with_spec(&deployment(name, "web:1"), &format!("replicas: {count}"));
    world.repo.write("a.yaml", scaled("fought-over", 2) + &autoscaler("fought-over"));
    world.repo.write("b.yaml", scaled("handed-over", 5)).write("c.yaml", scaled("unscaled", 2));
    world.deploy("app", "");
    let scale = json!({"spec": {"replicas": 7}});
    world.cluster.patch_as("autoscaler", DEPLOYMENT, &world.namespace, "fought-over/scale", scale);
    world.wait_for(KUSTOMIZATION, "app", Expect::condition("Contested", "True").message(".spec.replicas"));
    assert_eq!(world.get(DEPLOYMENT, "fought-over")["spec"]["replicas"], 7);
    world.reconcile(KUSTOMIZATION, "app");
    assert_eq!(world.get(DEPLOYMENT, "fought-over")["spec"]["replicas"], 2);
    assert!(wait_for_reason(&world, "RenderWarning", "fought-over").text("/message").contains("replicas"));

    world.repo.write("b.yaml", deployment("handed-over", "web:1") + &autoscaler("handed-over"));
    world.repo.write("c.yaml", deployment("unscaled", "web:1"));
    world.roll_out("app");
    world.reconcile(KUSTOMIZATION, "app");
    assert_eq!(["handed-over", "unscaled"].map(|name| world.get(DEPLOYMENT, name)["spec"]["replicas"].clone()), [5, 1]);
}

#[test]
fn adoption_keeps_the_count_of_an_autoscaled_workload_that_kubectl_made() {
    let world = world();
    let made = in_namespace(&with_spec(&deployment("web", "web:1"), "replicas: 4"), &world.namespace);
    world.cluster.kubectl_with_input(&["apply", "-f", "-"], &made).success();
    world.repo.write("app.yaml", deployment("web", "web:1") + &autoscaler("web"));
    world.deploy("app", "");
    assert_eq!(world.get(DEPLOYMENT, "web")["spec"]["replicas"], 4);
}

#[test]
fn the_rules_of_an_aggregated_role_are_left_to_kubernetes() {
    let world = world();
    let name = unique_name("aggregate");
    let role = |name: &str, rest: &str| {
        format!("apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: {name}\n{rest}\n---\n")
    };
    let whole =
        role(&name, &format!("rules: []\naggregationRule: {{clusterRoleSelectors: [{{matchLabels: {{{name}: a}}}}]}}"));
    let rules = "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]";
    world.repo.write("app.yaml", whole + &role(&format!("{name}-part"), &format!("  labels: {{{name}: a}}\n{rules}")));
    world.deploy("app", "");
    let filled = world.cluster.wait(CLUSTER_ROLE, "", &name, |it| it["rules"][0].is_object());

    world.reconcile(KUSTOMIZATION, "app");
    assert_eq!(world.cluster.get(CLUSTER_ROLE, "", &name), filled);
}
