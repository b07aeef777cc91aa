use super::*;

#[test]
fn objects_are_normalised_and_get_the_common_metadata() {
    let service = "apiVersion: v1
kind: Service
metadata: {name: dns, creationTimestamp: null, labels: {team: old, flag: null}}
spec: {type: null, ports: [{port: 53}, {port: 53, protocol: UDP}]}
status: {loadBalancer: {}}
";
    let spec = "commonMetadata: {labels: {team: new}, annotations: {note: '${kept}'}}\npostBuild: {substitute: {a: b}}";
    let expected = json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "dns", "labels": {"team": "new", "flag": ""}, "annotations": {"note": "${kept}"}},
        "spec": {"ports": [{"port": 53, "protocol": "TCP"}, {"port": 53, "protocol": "UDP"}]},
    });
    assert_eq!(World::new(&[("a.yaml", service)]).only(spec), expected);
    let custom =
        "apiVersion: example.test/v1\nkind: Service\nmetadata: {name: a}\nspec: {off_switch: null, ports: [{}]}\n";
    assert_eq!(World::new(&[("a.yaml", custom)]).only("")["spec"], json!({"off_switch": null, "ports": [{}]}));
}

#[test]
fn string_data_becomes_data() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: {a: b2xk, b: b2xk}\nstringData: {b: new}\n";
    let secret = World::new(&[("a.yaml", secret)]).only("");
    assert_eq!((&secret["data"], secret.get("stringData")), (&json!({"a": "b2xk", "b": "bmV3"}), None));
}

#[test]
fn ciphertext_is_refused_unless_it_is_meant_to_reach_the_cluster() {
    let world = |head: &str, annotations: &str| {
        let text = format!("{head}\nmetadata: {{name: db, annotations: {{{annotations}}}}}\nsops: {{mac: 'ENC[x]'}}\n");
        World::new(&[("db.yaml", &text)])
    };
    let secret = "apiVersion: v1\nkind: Secret";
    world(secret, "").assert_refused("", "db.yaml:1: Secret/db is encrypted with SOPS");
    assert_eq!(world(secret, "kustomize.toolkit.fluxcd.io/decrypt: Disabled").only("").get("sops"), None);
    let custom = world("apiVersion: example.test/v1\nkind: SopsSecret", "");
    assert_eq!(custom.only("")["sops"]["mac"], "ENC[x]");
}

#[test]
fn every_object_needs_an_identity_of_its_own() {
    World::new(&[("a.yaml", "kind: Pod\nmetadata: {name: a}\n")])
        .assert_refused("", "a.yaml:1: Pod/a has no apiVersion");
    let world = World::new(&[("a.yaml", &config_map("web", "")), ("b.yaml", &config_map("${name}", ""))]);
    world.assert_refused("postBuild: {substitute: {name: ''}}", "b.yaml:1: a ConfigMap has no metadata.name");
    world.assert_refused(
        "postBuild: {substitute: {name: web}}",
        "b.yaml:1: ConfigMap/web is declared twice, here and at a.yaml:1",
    );
    let version = |version| format!("apiVersion: example.test/{version}\nkind: Db\nmetadata: {{name: a}}\n");
    World::new(&[("a.yaml", &version("v1")), ("b.yaml", &version("v2"))]).assert_refused("", "Db/a is declared twice");
}

#[test]
fn a_renamed_namespace_is_warned_about() {
    let world =
        World::new(&[("ns.yaml", "# The team's home.\n---\napiVersion: v1\nkind: Namespace\nmetadata: {name: dev}\n")]);
    assert_eq!(world.render("targetNamespace: dev").unwrap().warnings, []);
    let warning = world.render("targetNamespace: system").unwrap().warnings[0].to_string();
    assert!(warning.contains("renames Namespace/dev (ns.yaml:3) to system"), "{warning}");
}
