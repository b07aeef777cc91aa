//! What is rejected is rejected with its file, line and cause.

use crate::{KUSTOMIZATION, POD, assert_fails, render};

#[test]
fn mistakes_in_a_kustomization_name_their_line() {
    let cases = [
        ("resorces: []", 2, "unknown field \"resorces\""),
        ("images:\n- name: nginx\n  newTag: 1.2", 4, "newTag: expected a string, found a number"),
        ("components: [missing]", 2, "app/missing does not exist"),
        ("components: [..]", 2, "cycle"),
        ("patches:\n- path: ../outside.yaml", 3, "outside the kustomization's directory"),
        ("patches:\n- patch: |\n    kind: Pod\n    metadata: {name: web}", 4, "apiVersion or namespace differs"),
        (
            "patches:\n- target: {kind: Pod}\n  patch: |\n    - {op: test, path: /kind, value: Pod}\n    - {op: remove, path: /x}",
            6,
            "Pod/web (app/pod.yaml:1): remove /x",
        ),
        ("patches:\n- target: {name: '('}\n  path: pod.yaml", 3, "not a valid regular expression"),
        ("replicas:\n- {name: db, count: 1}", 3, "no object is named \"db\""),
        ("configMapGenerator:\n- {name: a, behavior: merge}", 3, "there is no ConfigMap/a to merge"),
        ("helmCharts:\n- name: chart", 3, "helmCharts"),
        (
            "generators:\n- |\n  apiVersion: x/v1\n  kind: Exec\n  metadata: {name: a}",
            4,
            "exec, container or Go plugin",
        ),
        ("bases: [pod.yaml]", 2, "included twice"),
        ("bases: ['github.com/org/repo']", 2, "remote bases are turned off"),
    ];
    for (field, line, cause) in cases {
        let text = format!("resources: [pod.yaml]\n{field}\n");
        let files = [(KUSTOMIZATION, text.as_str()), ("app/pod.yaml", POD), ("outside.yaml", POD)];
        assert_fails(render(files), &format!("{KUSTOMIZATION}:{line}:"), cause);
    }
}

#[test]
fn mistakes_in_an_object_name_their_line() {
    let cases = [
        ("    image: other", 9, "Pod/web: duplicate key \"image\""),
        ("\tx: 1", 9, "tab"),
        ("  80: http", 9, "the key 80 is not a string"),
        ("---\nmetadata: {name: a}", 10, "no kind"),
    ];
    for (more, line, cause) in cases {
        let files = [(KUSTOMIZATION, "resources: [pod.yaml]"), ("app/pod.yaml", &format!("{POD}{more}\n"))];
        assert_fails(render(files), &format!("app/pod.yaml:{line}:"), cause);
    }
}

#[test]
fn a_malformed_secret_is_not_repeated() {
    let error = render([(KUSTOMIZATION, "secretGenerator: [{name: a, literals: [hunter2]}]")]).unwrap_err().to_string();
    assert!(error.contains("key=value") && !error.contains("hunter2"), "{error}");
}
