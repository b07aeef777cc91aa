//! What a build returns.

use serde_json::json;

use crate::{KUSTOMIZATION, POD, ids, render};

#[test]
fn objects_know_where_they_were_written() {
    let kustomization =
        "resources: [pod.yaml]\nconfigMapGenerator:\n- name: a\n  options: {disableNameSuffixHash: true}";
    let rendered = render([(KUSTOMIZATION, kustomization), ("app/pod.yaml", &format!("# web\n---\n{POD}"))]).unwrap();
    let origins: Vec<_> = rendered.objects.iter().map(|object| object.origin().unwrap().to_string()).collect();
    assert_eq!(origins, ["app/kustomization.yaml:3", "app/pod.yaml:3"]);
}

#[test]
fn renaming_a_namespace_is_a_warning_and_an_old_field_a_deprecation() {
    let namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: dev}";
    let rendered = render([(KUSTOMIZATION, "bases: [n.yaml]\nnamespace: system"), ("app/n.yaml", namespace)]).unwrap();
    assert_eq!(ids(&rendered), ["Namespace/system"]);
    let ([warning], [deprecation]) = (&rendered.warnings[..], &rendered.deprecations[..]) else {
        panic!("{rendered:?}")
    };
    assert!(warning.to_string().starts_with("app/kustomization.yaml:2: setting the namespace renames Namespace/dev"));
    assert_eq!(deprecation.to_string(), "app/kustomization.yaml:1: bases is deprecated; use resources");
}

#[test]
fn files_give_the_same_objects_however_they_were_saved() {
    let objects = format!(
        "---\n{POD}    args:\n    - |\n      é\n\n      ---\n---\n# nothing\n---\nkind: B\nmetadata: {{name: b}}\n---\n"
    );
    let kustomization = "resources:\n- é.yaml\nconfigMapGenerator:\n- {name: a, envs: [a.env]}\n";
    let files = [(KUSTOMIZATION, kustomization), ("app/é.yaml", &objects), ("app/a.env", "A=é\nB=2\n")];
    let expected = render(files).unwrap().objects;
    assert_eq!(expected.len(), 3);
    let savers: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for save in savers {
        assert_eq!(render(files.map(|(path, text)| (path, save(text)))).unwrap().objects, expected);
    }
}

#[test]
fn aliases_are_expanded_and_patched_apart() {
    let list = "kind: List\nitems:\n- {kind: A, metadata: {name: a}, spec: &spec {mode: 0644, op: =}}\n- {kind: A, metadata: {name: b}, spec: {<<: *spec, op: x}}";
    let kustomization = "resources: [l.yaml]\ncommonLabels: {k: 'on'}\npatches:\n- patch: '{kind: A, metadata: {name: a}, spec: {mode: 1}}'";
    let objects = render([(KUSTOMIZATION, kustomization), ("app/l.yaml", list)]).unwrap().objects;
    assert_eq!(objects[0].json()["spec"], json!({"mode": 1, "op": "="}));
    assert_eq!(objects[1].json()["spec"], json!({"mode": 420, "op": "x"}));
    assert_eq!(objects[1].label("k"), Some("on"));
}

/// Enough objects that look-ups go through the indexes.
#[test]
fn each_of_many_tenants_gets_its_own_references_and_patches() {
    let pod =
        format!("{POD}  serviceAccountName: web\n---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {{name: web}}");
    let mut files =
        vec![("base/kustomization.yaml".to_owned(), "resources: [a.yaml]".to_owned()), ("base/a.yaml".into(), pod)];
    let (mut resources, mut patches, mut images) = (String::new(), String::new(), String::new());
    for n in 10..50 {
        let tenant = format!(
            "resources: [../base]\nnamePrefix: t{n}.\nlabels: [pairs: {{n1: t{n}}}]\nimages: [{{name: nginx, newName: r.io/t{n}}}]"
        );
        files.push((format!("{n}/kustomization.yaml"), tenant));
        resources += &format!("../{n},");
        images += &format!("{{name: r.io/t{n}, newTag: t{n}}},");
        for (key, target) in [("name", format!("name: t{n}.web")), ("label", format!("labelSelector: n1=t{n}"))] {
            patches +=
                &format!("- {{target: {{{target}}}, patch: '{{kind: A, metadata: {{name: a}}, {key}: t{n}}}'}}\n");
        }
    }
    files.push((
        KUSTOMIZATION.into(),
        format!("resources: [{resources}]\nnamePrefix: p-\nimages: [{images}]\npatches:\n{patches}"),
    ));
    let objects = render(files).unwrap().objects;
    assert_eq!(objects.len(), 80);
    for pod in objects.iter().filter(|object| object.kind() == "Pod") {
        let (tenant, json) = (pod.label("n1").unwrap(), pod.json());
        assert_eq!([&json["name"], &json["label"]], [tenant, tenant]);
        assert_eq!(json["spec"]["serviceAccountName"], format!("p-{tenant}.web"));
        assert_eq!(json["spec"]["containers"][0]["image"], format!("r.io/{tenant}:{tenant}"));
    }
}

#[test]
fn an_empty_value_created_in_a_mapping_that_a_json_patch_left_empty_is_a_string() {
    let kustomization = "resources: [a.yaml]
patches: [{target: {kind: A}, patch: '- {op: remove, path: /emptied/x}'}]
replacements:
- source: {fieldPath: blank}
  targets: [{select: {}, fieldPaths: [empty.new, emptied.new, full.new], options: {create: true}}]";
    let object = "kind: A\nmetadata: {name: a}\nblank: ''\nempty: {}\nemptied:\n  x: 1\nfull: {x: 1}";
    let objects = render([(KUSTOMIZATION, kustomization), ("app/a.yaml", object)]).unwrap().objects;
    let created = ["empty", "emptied", "full"].map(|key| objects[0].json()[key]["new"].to_string());
    assert_eq!(created, ["\"\"", "\"\"", "null"]);
}
