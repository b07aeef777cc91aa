//! `spec.decryption`, on files that real `sops` encrypts.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_testbed::kinds::{CONFIG_MAP, DEPLOYMENT, EVENT, KUSTOMIZATION, SECRET};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{AgeKey, Expect, Gpg, Sops, World, WorldOptions};
use serde_json::{Value, json};

use crate::{world, world_with};

const DECRYPTION: &str = "decryption: {provider: sops, secretRef: {name: keys}}";
const MARKER: &str = "hunter2_MARKER";

fn secret(name: &str, data: Value) -> String {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}).to_string()
}

fn deployment(container: Value) -> String {
    let labels = json!({"app": "web"});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
    let spec = json!({"replicas": 0, "selector": {"matchLabels": labels}, "template": template});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec}).to_string()
}

#[test]
fn encrypted_resources_generators_and_patches_arrive_as_plaintext() {
    let (world, sops, gpg) = (world(), Sops::new(AgeKey::generate()), Gpg::start());
    let fingerprint = gpg.key("cluster");
    world.apply(&secret("keys", json!({"a.agekey": sops.key.identity, "b.asc": gpg.private_key(&fingerprint)})));
    let both = json!({"key_groups": [{"age": [sops.key.recipient]}, {"pgp": [fingerprint]}]});
    let component = "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, \
        secretGenerator: [{name: env, envs: [app.env]}], patches: [{path: patch.yaml}]}";
    let container = json!({"name": "web", "image": "web:1", "envFrom": [{"secretRef": {"name": "env"}}]});
    world
        .repo
        .write("app/kustomization.yaml", "{resources: [db.yaml, web.yaml], components: [../extra]}")
        .write("app/db.yaml", sops.encrypt_data(&secret("db", json!({"password": MARKER}))))
        .write("app/web.yaml", deployment(container))
        .write("extra/kustomization.yaml", component)
        .write("extra/app.env", sops.encrypt_by_rule("app.env", "TOKEN=from-env\n", &both, Some(&gpg)))
        .write(
            "extra/patch.yaml",
            sops.encrypt("patch.yaml", deployment(json!({"name": "web", "args": ["hidden"]})), &[]),
        );
    world.push("First");
    let create = "create ks app --source repo --path app --decryption-provider sops --decryption-secret keys";
    let arguments: Vec<_> = create.split(' ').chain(["--target-namespace", &world.namespace]).collect();
    world.bowline(&arguments).success();

    assert_eq!(world.get(SECRET, "db")["data"], json!({"password": STANDARD.encode(MARKER)}));
    let container = &world.get(DEPLOYMENT, "web")["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(container["args"], json!(["hidden"]));
    let generated = world.get(SECRET, container["envFrom"][0]["secretRef"]["name"].as_str().unwrap());
    assert_eq!(generated["data"], json!({"TOKEN": STANDARD.encode("from-env")}));
}

#[test]
fn without_the_right_key_nothing_is_changed_and_its_arrival_is_noticed() {
    let (world, sops) = (world(), Sops::new(AgeKey::generate()));
    let failed = || Expect::not_ready("BuildFailed");
    world.repo.write("db.yaml", sops.encrypt_data(&secret("db", json!({"password": "first"}))));
    world.repo.write("settings.yaml", config_map("settings", "red"));
    world.push("First");
    world.kustomization("app", DECRYPTION);
    world.wait_for(KUSTOMIZATION, "app", failed().message("keys: it does not exist"));
    world.apply(&sops.key.secret("keys"));
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());
    let applied = world.get(SECRET, "db");

    // Each of these would reuse the first one's result if renders were shared.
    world.kustomization("keyless", "decryption: {provider: sops}");
    world.wait_for(KUSTOMIZATION, "keyless", failed().message("db.yaml:1").message(&sops.key.recipient));
    world.kustomization("unaware", "");
    world.wait_for(KUSTOMIZATION, "unaware", failed().message("is encrypted with SOPS; set spec.decryption"));
    world.kustomization("cloud", "decryption: {provider: sops, serviceAccountName: kms}");
    world.wait_for(KUSTOMIZATION, "cloud", Expect::not_ready("Unsupported").message("decryption.serviceAccountName"));

    world.apply(&AgeKey::generate().secret("keys"));
    world.wait_for(KUSTOMIZATION, "app", failed().message("no key opens").message(&sops.key.recipient));
    world.apply(&secret("keys", json!({"identity.agekey": "AGE-SECRET-KEY-1CUTSHORT"})));
    let damaged =
        world.wait_for(KUSTOMIZATION, "app", failed().message("identity.agekey:1: the age identity is damaged"));
    assert!(!damaged.to_string().contains("CUTSHORT"));
    world.delete(SECRET, "keys");
    world.wait_for(KUSTOMIZATION, "app", failed().message("keys: it does not exist"));
    assert_eq!(world.get(SECRET, "db"), applied);
    assert!(world.find(CONFIG_MAP, "settings").is_some());
}

#[test]
fn the_controllers_key_serves_only_those_that_name_none_and_needs_no_rights_of_theirs() {
    let world = world_with(WorldOptions { controller_flags: &["--sops-age-secret=shared"], ..WorldOptions::default() });
    let sops = Sops::new(AgeKey::generate());
    world.apply(&sops.key.secret("shared"));
    world.apply(&AgeKey::generate().secret("keys"));
    world.apply(
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: tenant}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: tenant}
rules: [{apiGroups: [''], resources: [configmaps], verbs: ['*']}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tenant}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant}
subjects: [{kind: ServiceAccount, name: tenant}]",
    );
    let settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {value: red}}";
    world.repo.write("settings.yaml", sops.encrypt_data(settings));
    world.push("First");
    world.kustomization("app", &format!("serviceAccountName: tenant\n{DECRYPTION}"));
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("BuildFailed").message("no key opens"));

    world.deploy("app", "{serviceAccountName: tenant, decryption: {provider: sops}}");
    assert_eq!(world.get(CONFIG_MAP, "settings")["data"]["value"], "red");
    world.apply(&AgeKey::generate().secret("shared"));
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("BuildFailed").message("/shared"));
}

#[test]
fn no_decrypted_value_shows_anywhere_and_the_reason_does() {
    let (world, sops) = (world(), Sops::new(AgeKey::generate()));
    world.apply(&sops.key.secret("keys"));
    let web = |more: Value| {
        let mut container = more;
        (container["name"], container["image"]) = ("web".into(), "web:1".into());
        sops.encrypt("web.yaml", deployment(container), &["--encrypted-regex=^(ports|env|imagePullPolicy)$"])
    };
    let patch = sops.encrypt("patch.yaml", secret("db", json!({"password": MARKER})), &[]);
    let lines = format!("first line\n{MARKER} <second>\n");
    world
        .repo
        .write("policy/web.yaml", web(json!({"imagePullPolicy": lines})))
        .write("port/web.yaml", web(json!({"ports": [{"containerPort": 80, "protocol": "Q7"}]})))
        .write("typed/db.yaml", sops.encrypt_data(&secret("db", json!({"config": {"password": MARKER}}))))
        .write("variable/web.yaml", web(json!({"env": [{"name": "A", "value": format!("x${{{MARKER}}}")}]})))
        .write("patched/kustomization.yaml", "{resources: [db.yaml], patches: [{path: patch.yaml}]}")
        .write("patched/db.yaml", sops.encrypt_data(&secret("db", json!({"password": "old"}))))
        .write("patched/patch.yaml", patch);
    world.push("First");
    let cases = [
        ("policy", "imagePullPolicy: Unsupported value"),
        ("port", "protocol: Unsupported value: \"*****\""),
        ("typed", "config"),
        ("variable", "env[0].value uses a variable that is not set"),
        ("patched", "stringData.password is not encrypted"),
    ];
    for (name, _) in cases {
        let post_build = "postBuild: {substitute: {other: x}}";
        world.kustomization(name, &format!("path: {name}\nnameSuffix: -{name}\n{post_build}\n{DECRYPTION}"));
    }
    for (name, reason) in cases {
        world.wait_for(KUSTOMIZATION, name, Expect::condition("Ready", "False").message(reason));
        world.wait_for_event(KUSTOMIZATION, name, reason);
    }
    assert_hidden(&world, &[MARKER, &STANDARD.encode(MARKER), "first line", sops.key.identity.lines().last().unwrap()]);
}

#[track_caller]
fn assert_hidden(world: &World, values: &[&str]) {
    let printed = ["get ks", "events", "tree ks policy", "get orphans"]
        .map(|command| world.bowline(&command.split(' ').collect::<Vec<_>>()).to_string());
    let stored = [KUSTOMIZATION, EVENT].map(|kind| Value::from(world.list(kind)).to_string());
    for text in printed.iter().chain(&stored).chain([&world.controller.log()]) {
        assert!(!values.iter().any(|value| text.contains(value)), "{text}");
    }
}
