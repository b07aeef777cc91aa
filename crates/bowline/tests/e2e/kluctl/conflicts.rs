//! Fields that others have taken, and objects that the server will not change.

use bowline_testbed::Fields;
use bowline_testbed::kinds::{CONFIG_MAP, DEPLOYMENT};
use bowline_testbed::manifests::{config_map, deployment};
use serde_json::json;

use super::{Project, annotated, assert_says};

#[test]
fn a_field_is_taken_from_people_and_left_to_controllers_unless_a_rule_says_otherwise() {
    let project = Project::new("[]");
    let rules = "conflictResolution:
      - {name: by-project, fieldPathRegex: 'data\\.val.*', action: force-apply}
      - {name: silent-project, manager: 'oper.*', action: ignore}";
    let cases = [
        ("by-field", "kluctl.io/force-apply-field-1: data.value", "operator", "red"),
        ("by-manager", "kluctl.io/force-apply-manager: ^operator$", "operator", "red"),
        ("by-project", "", "operator", "red"),
        ("edited", "", "kubectl-edit", "red"),
        ("forced", "kluctl.io/force-apply: 'true'", "operator", "red"),
        ("lost", "kluctl.io/force-apply-field: data.other", "operator", "blue"),
        ("silent-edit", "kluctl.io/force-apply: 'true', kluctl.io/ignore-conflicts: 'true'", "kubectl-edit", "blue"),
        ("silent-project", "", "operator", "blue"),
    ];
    project
        .set_items("[{path: app}]", rules)
        .set("app", &cases.map(|(name, notes, ..)| annotated(config_map(name, "red"), notes)));
    project.kluctl("deploy --yes").success();
    for (name, _, manager, _) in cases {
        let edit = json!({"data": {"value": "blue", "added": "by hand"}});
        project.cluster.patch_as(manager, CONFIG_MAP, &project.namespace, name, edit);
    }
    let result = project.kluctl("deploy --yes").success();
    for (name, _, _, expected) in cases {
        assert_eq!(project.get(CONFIG_MAP, name)["data"], json!({"value": expected, "added": "by hand"}), "{name}");
    }
    assert_says(&result, &["/lost: .data.value is not updated, because the field manager operator has taken it"]);
    assert!(!result.contains("silent"), "{result}");

    project.kluctl("deploy --yes --force-apply").success();
    assert!(cases.iter().all(|(name, ..)| project.get(CONFIG_MAP, name)["data"]["value"] == "red"));
}

#[test]
fn an_object_is_replaced_or_recreated_only_on_request() {
    let project = Project::new("[{path: app}]");
    let frozen = |name, value, notes| {
        annotated(config_map(name, value), notes).replace("data:\n  value", "immutable: true\ndata:\n  value")
    };
    let kept = "kluctl.io/skip-delete: 'true'";
    project.set("app", &[deployment("web", "web:1"), frozen("frozen", "red", ""), frozen("kept", "red", kept)]);
    project.kluctl("deploy --yes").success();
    let uids = || {
        [project.get(DEPLOYMENT, "web"), project.get(CONFIG_MAP, "frozen")]
            .map(|it| it.text("/metadata/uid").to_owned())
    };
    let before = uids();

    // Once a variable's value is another manager's, no apply can turn it into a reference.
    let by_hand =
        r#"[{"op": "add", "path": "/spec/template/spec/containers/0/env", "value": [{"name": "A", "value": "b"}]}]"#;
    project.kubectl(&["patch", "deployment", "web", "--type=json", "-p", by_hand]).success();
    let variable = "          env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]\n---\n";
    let web = deployment("web", "web:1").replace("---\n", variable);
    project.set("app", &[web.clone(), frozen("frozen", "red", "")]);
    assert_says(&project.failing("deploy --yes"), &["/web: app/objects.yaml:1", "valueFrom"]);
    project.kluctl("deploy --yes --replace-on-error").success();
    assert_eq!(project.get(DEPLOYMENT, "web").text("/spec/template/spec/containers/0/env/0/value"), "");
    assert_eq!(uids(), before);

    project.set("app", &[web.clone(), frozen("frozen", "blue", "")]);
    assert_says(&project.failing("deploy --yes --replace-on-error"), &["/frozen: ", "immutable"]);
    assert_says(&project.kluctl("deploy --yes --force-replace-on-error").success(), &["deleted and created anew"]);
    assert!(uids()[0] == before[0] && uids()[1] != before[1]);

    project.set("app", &[web, frozen("kept", "blue", "")]);
    assert_says(&project.failing("deploy --yes --force-replace-on-error"), &["/kept: ", "immutable"]);
    assert_eq!(project.get(CONFIG_MAP, "kept")["data"]["value"], "red");
}
