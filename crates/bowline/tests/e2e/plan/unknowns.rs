//! What Git does not tell: variables, keys, and what other controllers make.

use bowline_testbed::manifests::config_map;
use bowline_testbed::{AgeKey, Fields, Output, Sops};
use serde_json::json;

use super::{Fleet, NOTHING, Plan, ROOT, field, kustomization, maps, object, resource, source};

const FROM_SECRET: &str = "postBuild: {substituteFrom: [{kind: Secret, name: settings}]}";
const DECRYPTING: &str = "decryption: {provider: sops, secretRef: {name: keys}}";

fn settings(kind: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: settings, namespace: flux-system}}\n{data}\n")
}

#[test]
fn a_variable_that_another_unit_declares_reaches_its_users() {
    let fleet = Fleet::new();
    let from_map = FROM_SECRET.replace("Secret", "ConfigMap");
    fleet.declare("zone", &kustomization("zone", "path: ./zone")).unit(
        "web",
        &from_map,
        &config_map("web", "${DOMAIN}"),
    );
    fleet.repo.write("zone/settings.yaml", settings("ConfigMap", "data: {DOMAIN: a.example}"));
    fleet.commit().repo.write("zone/settings.yaml", settings("ConfigMap", "data: {DOMAIN: b.example}"));
    assert_eq!(
        fleet.plan(&[]).change("ConfigMap", "web")["fields"],
        json!([field(".data.value", "a.example", "b.example")])
    );

    fleet.repo.write("zone/settings.yaml", settings("ConfigMap", "data: {OTHER: b.example}"));
    let plan = fleet.plan(&[]);
    assert!(plan.notice("breaks", "web", "not set: DOMAIN"));
    assert_eq!(plan.json["notices"][0]["source"], json!({"file": "apps/web/all.yaml", "line": 6, "local": true}));
}

#[test]
fn a_variable_from_the_cluster_keeps_its_name_unless_it_is_given() {
    let fleet = Fleet::new();
    fleet.unit("web", FROM_SECRET, &config_map("web", "a.${DOMAIN}")).commit();
    assert!(!fleet.plan(&[]).notice(
        "partial",
        "web",
        "Secret/flux-system/settings is not in Git; the values of DOMAIN"
    ));
    assert!(fleet.run(&[]).success().ends_with("Nothing changes in what could be rendered.\n"));

    fleet.unit("web", FROM_SECRET, &config_map("web", "b.${DOMAIN}"));
    let fields = |flags| fleet.plan(flags).change("ConfigMap", "web")["fields"].clone();
    assert_eq!(fields(&[]), json!([field(".data.value", "a.${DOMAIN}", "b.${DOMAIN}")]));
    let masked = json!([field(".data.value", "a.*****", "b.*****")]);
    assert_eq!(fields(&["--var", "DOMAIN=hidden.example"]), masked);
    let file = fleet.home.path().join("variables");
    let flags = ["--var-file", file.to_str().unwrap()];
    for text in [
        "\u{feff}# a\r\nexport DOMAIN=\"hidden\"\r\n",
        "DOMAIN: hidden",
        &settings("Secret", "data: {DOMAIN: aGlkZGVu}"),
    ] {
        std::fs::write(&file, text).unwrap();
        assert_eq!(fields(&flags), masked, "{text}");
    }
    let from_map = FROM_SECRET.replace("Secret", "ConfigMap");
    fleet.unit("web", &from_map, &config_map("web", "a")).commit();
    fleet.unit("web", &from_map, &config_map("web", "${DOMAIN}|${TAG}|\n"));
    std::fs::write(&file, "DOMAIN=a#b # the zone\rTAG='c # d' # it's new").unwrap();
    assert_eq!(fields(&flags)[0]["after"], "a#b|c # d|\n");
    for text in ["A=1\nhunter2\n", "A=1\nB=\"hunter2\n"] {
        std::fs::write(&file, text).unwrap();
        let refusal = fleet.run(&flags).failure(2);
        assert!(refusal.contains("line 2") && !refusal.contains("hunter2"), "{refusal}");
    }
}

#[test]
fn encrypted_values_are_unknown_without_the_key_and_masked_with_it() {
    let (fleet, sops) = (Fleet::new(), Sops::new(AgeKey::generate()));
    let write = |data: &str| fleet.repo.write("secrets/settings.yaml", sops.encrypt_data(&settings("Secret", data)));
    fleet.declare("secrets", &kustomization("secrets", &format!("path: ./secrets\n{DECRYPTING}")));
    fleet.unit("web", FROM_SECRET, &config_map("web", "${PASSWORD}"));
    write("stringData: {PASSWORD: first-password}");
    assert!(!fleet.commit().plan(&[]).notice("partial", "secrets", "Secret/flux-system/settings is encrypted"));

    write("stringData: {PASSWORD: second-password}");
    assert_eq!(fleet.plan(&[]).changes(), ["unknown ConfigMap/web", "unknown Secret/settings"]);
    let with_key =
        |format| Output::of(fleet.command().env("SOPS_AGE_KEY", &sops.key.identity).args([ROOT, "-o", format]));
    let plan = Plan::of(&with_key("json"));
    assert_eq!(plan.change("ConfigMap", "web")["fields"], json!([field(".data.value", "*****", "*****")]));
    assert_eq!(plan.change("Secret", "settings")["fields"], json!([field(".data.PASSWORD", "*****", "*****")]));
    assert!(["text", "markdown", "json"].iter().all(|format| !with_key(format).success().contains("-password")));

    write("stringData: {PASSWORD: first-password}");
    assert_eq!(Plan::of(&with_key("json")).changes(), NOTHING);
    write("stringData: {PASSWORD: first-password, MORE: more}");
    assert_eq!(fleet.plan(&[]).change("Secret", "settings")["action"], "update");
}

#[test]
fn a_generated_secret_that_is_encrypted_again_is_no_deletion() {
    let (fleet, sops) = (Fleet::new(), Sops::new(AgeKey::generate()));
    let write = || fleet.repo.write("apps/web/a.env", sops.encrypt("a.env", "TOKEN=abc\n", &[]));
    write().write("apps/web/kustomization.yaml", "secretGenerator: [{name: login, envs: [a.env]}]");
    fleet.unit("web", DECRYPTING, "").commit();
    write();
    let actions: Vec<_> = fleet.plan(&[]).changes().iter().map(|it| it.split('-').next().unwrap().to_owned()).collect();
    assert_eq!(actions, ["create Secret/login", "unknown Secret/login"]);
}

#[test]
fn what_a_changed_unknown_unit_may_have_taken_is_no_deletion() {
    let fleet = Fleet::new();
    let other =
        |tag| source("GitRepository", "other", json!({"url": fleet.server.url() + "/other", "ref": {"tag": tag}}));
    fleet.declare("other", &kustomization("other", "sourceRef: {kind: GitRepository, name: other}"));
    fleet.declare("source", &other("v1")).unit("web", "", &maps("web old")).commit().unit("web", "", &maps("web"));
    let plan = fleet.plan(&["--offline"]);
    assert_eq!(plan.changes(), ["delete ConfigMap/old"]);
    assert!(!plan.notice("unknown", "other", "--offline fetches nothing"));

    let plan = fleet.declare("source", &other("v2")).plan(&["--offline"]);
    assert_eq!(plan.changes(), ["unknown ConfigMap/old", "update GitRepository/other"]);
    assert!(plan.change("ConfigMap", "old").text("/reason").contains("Kustomization/flux-system/other"));
    assert!(plan.notice("unknown", "other", "v2"));
    assert_eq!(fleet.server.requests().len(), 0);

    assert!(fleet.declare("source", "").plan(&["--offline"]).json["changed"] == true);
    assert!(fleet.declare("source", &other("v1")).declare("other", "").plan(&["--offline"]).notice(
        "unknown",
        "other",
        "deleted together"
    ));
}

#[test]
fn a_unit_that_becomes_unknown_loses_nothing() {
    let fleet = Fleet::new();
    fleet.unit("web", "", &maps("web")).commit();
    let plan = fleet.unit("web", "sourceRef: {kind: OCIRepository, name: by-hand}", &maps("web")).plan(&[]);
    assert_eq!(plan.changes(), ["update Kustomization/web"]);
    assert!(plan.notice("unknown", "web", "--source OCIRepository/flux-system/by-hand=DIR"));
}

#[test]
fn what_another_controller_expands_is_listed() {
    let fleet = Fleet::new();
    let set = |size| resource("fluxcd.controlplane.io/v1", "ResourceSet", "set", &json!({"inputs": [{"size": size}]}));
    fleet.declare("set", &set(1)).unit("web", "", &object("shop.example/v1", "Thing", "one", "")).commit();
    assert!(!fleet.plan(&[]).notice("unknown", "set", "another controller"));
    assert!(fleet.declare("set", &set(2)).plan(&[]).notice("unknown", "set", "another controller"));

    // Without its CRD, nothing says whether the two are one object.
    let plan = fleet.declare("web", &kustomization("web", "path: apps/web\ntargetNamespace: other")).plan(&[]);
    assert!(plan.changes().contains(&"unknown Thing/one".to_owned()), "{}", plan.json);
}

#[test]
fn a_file_that_only_another_controller_reads_is_a_change_and_may_take_an_object() {
    let fleet = Fleet::new();
    let made = json!({"kind": "Kustomization", "spec": {"path": "./tenants/<< inputs.name >>", "sourceRef": {}}});
    fleet.declare("set", &resource("fluxcd.controlplane.io/v1", "ResourceSet", "set", &json!({"resources": [made]})));
    fleet.repo.write("tenants/a/kustomization.yaml", "resources: [../../base]").write("base/all.yaml", maps("one"));
    fleet.unit("web", "", &maps("web old")).commit().repo.write("elsewhere/all.yaml", maps("other"));
    fleet.run(&["--exit-code"]).success();
    assert_eq!(fleet.unit("web", "", &maps("web")).plan(&[]).changes(), ["delete ConfigMap/old"]);

    fleet.repo.write("base/all.yaml", maps("one old"));
    let plan = fleet.plan(&[]);
    assert!(plan.notice("unknown", "set", "another controller"));
    assert_eq!(plan.changes(), ["unknown ConfigMap/old"]);
    assert!(fleet.run(&["-o", "markdown"]).success().contains("or Git\n\n- **unknown** `ConfigMap/shop/old`"));
}

#[test]
fn a_file_of_a_unit_below_one_that_cannot_be_rendered_is_a_change() {
    for (resource, kind) in [("https://example.invalid/a.yaml", "unknown"), ("gone.yaml", "broken")] {
        let fleet = Fleet::new();
        fleet.unit("parent", "", &kustomization("child", "path: ./child"));
        fleet.repo.write("apps/parent/kustomization.yaml", format!("resources: [{resource:?}, all.yaml]"));
        fleet.repo.write("child/all.yaml", maps("one"));
        fleet.commit().repo.write("other/all.yaml", maps("two"));
        assert!(!fleet.plan(&["--offline"]).notice(kind, "parent", ""));
        fleet.repo.write("child/all.yaml", maps("two"));
        assert!(fleet.plan(&["--offline"]).notice(kind, "parent", ""));
    }
}

#[test]
fn a_secret_value_stays_hidden_when_it_is_reshaped_or_put_in_a_name() {
    let fleet = Fleet::new();
    fleet.declare("settings", &settings("Secret", "stringData: {DOMAIN: hidden.example}"));
    fleet.unit("web", FROM_SECRET, &config_map("web", "a")).commit();
    let named = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${DOMAIN/./-}-tls\n";
    fleet.unit("web", FROM_SECRET, &(config_map("web", "a ${DOMAIN^^} ${DOMAIN%.*} ${DOMAIN/./${X:=_}}") + named));
    let plan = fleet.plan(&[]);
    assert_eq!(plan.changes(), ["create ConfigMap/${DOMAIN/./-}-tls", "update ConfigMap/web"]);
    assert_eq!(plan.change("ConfigMap", "web")["fields"], json!([field(".data.value", "a", "a ***** ***** *****")]));

    fleet.unit("twin", FROM_SECRET, &format!("{named}data: {{a: b}}"));
    fleet.unit("bad", FROM_SECRET, &object("v1", "Secret", "bad", "stringData: {a: 'x${hidden!'}"));
    for verb in ["plan", "lint"] {
        let shown = Output::of(fleet.bowline(verb).args([ROOT, "-o", "json"])).stdout;
        assert!(
            shown.contains("differently") && shown.contains("Secret/shop/bad") && !shown.contains("hidden"),
            "{shown}"
        );
    }
}

#[test]
fn a_root_of_which_nothing_is_rendered_passes_no_check() {
    let fleet = Fleet::new();
    fleet.repo.write("twins/a.yaml", maps("a a")).write("empty/kustomization.yaml", "resources: []");
    fleet.commit();
    let fails = |verb, words: &[&str], cause| {
        let output = Output::of(fleet.bowline(verb).args(words));
        assert!(output.code == Some(1) && output.stderr.contains(cause), "{output}");
    };
    fails("plan", &["twins"], "nothing was compared");
    fails("lint", &["twins", "--skip", "duplicate-name"], "nothing was checked");
    fails("lint", &["empty"], "nothing was checked");
}
