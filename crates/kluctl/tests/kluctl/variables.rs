//! Variable sources, and SOPS.

use bowline_manifest::GitRefs;
use bowline_secrets::{Decrypting, Keyring, Mac};
use bowline_testbed::{AgeKey, Sops};
use serde_json::json;

use crate::{World, assert_fails, charts, config_map, render, text_of, text_project};

fn output(world: &World) -> String {
    text_of(&render(world))
}

#[test]
fn sources_are_merged_in_order_and_see_those_before() {
    let vars = "
- values: {v: {a: 1, list: [1], keep: {x: 1}}, stage: test}
- file: 'vars/{% raw %}{{ stage }}{% endraw %}.yaml'
- {values: {v: {a: 9, b: 3}}, noOverride: true}
- {values: {v: {a: 9}}, when: stage == 'prod'}
- {vault: {address: a, path: b}, when: stage == 'prod'}
- {file: absent.yaml, ignoreMissing: true}
- {file: vars/empty.yaml}
- {file: vars/many.yaml, multidoc: true, targetPath: 'v[\"all.docs\"]'}
- git: {url: 'https://example.com/vars', ref: {branch: main}, path: dir/v.yaml}";
    let files = [
        ("vars/test.yaml", "v: {a: {{ v.a + 1 }}, list: [2.0], keep: {z: 2}}"),
        ("vars/empty.yaml", ""),
        ("vars/many.yaml", "1\n---\n2"),
    ];
    let remote = [("dir/v.yaml", "v: {git: {% include 'word' %}}"), ("word", "{{ stage }}")];
    let world = text_project(vars, "{{ v }}", &files).with_remote("https://example.com/vars refs/heads/main", &remote);
    assert_eq!(
        output(&world),
        "{'a': 2, 'all.docs': [1, 2], 'b': 3, 'git': 'test', 'keep': {'x': 1, 'z': 2}, 'list': [2]}"
    );
    assert!(world.secrets.borrow().is_empty());
}

#[test]
fn the_cluster_gives_variables_and_its_secrets_are_marked() {
    let vars = "
- values: {v: {default: kept}}
- clusterConfigMap: {labels: {use: vars}, namespace: shop, key: vars}
- {clusterSecret: {name: db, namespace: shop, key: word}, targetPath: v.word}
- {clusterSecret: {name: db, namespace: shop, key: absent}, targetPath: v.default, ignoreMissing: true}
- clusterObject: {kind: Node, labels: {pool: a}, list: true, path: \"status.addresses[?(@.type == 'InternalIP')].address\"}
  targetPath: v.nodes
  sensitive: false
- {clusterObject: {kind: ConfigMap, name: vars, namespace: shop, path: data.vars, render: true, parseYaml: true}, targetPath: v.again}";
    let node = |name: &str| json!({"kind": "Node", "metadata": {"name": name, "labels": {"pool": "a"}}, "status": {"addresses": [{"type": "InternalIP", "address": name}]}});
    let cluster = vec![
        json!({"kind": "ConfigMap", "metadata": {"name": "vars", "namespace": "shop", "labels": {"use": "vars"}}, "data": {"vars": "v: {map: {{ v.default }}}"}}),
        json!({"kind": "Secret", "metadata": {"name": "db", "namespace": "shop"}, "data": {"word": "aHVudGVyMg==", "bad": "KnNlY3JldA=="}}),
        node("n2"),
        node("n1"),
    ];
    let project = |vars| World { cluster: cluster.clone(), ..text_project(vars, "{{ v }}", &[]) };
    let world = project(vars);
    assert_eq!(
        output(&world),
        "{'again': {'v': {'map': 'kept'}}, 'default': 'kept', 'map': 'kept', 'nodes': ['n1', 'n2'], 'word': 'hunter2'}"
    );
    assert_eq!(*world.secrets.borrow(), ["hunter2", "kept"]);

    for (vars, error) in [
        ("- clusterSecret: {name: x, namespace: shop, key: a}", "there is no Secret x in shop; if it may be absent"),
        ("- clusterSecret: {name: db, namespace: shop, key: word}", "the source does not give a mapping"),
        (
            "- clusterSecret: {name: db, namespace: shop, key: bad}",
            "the key bad of Secret/shop/db is not YAML, or fails",
        ),
        (
            "- clusterObject: {kind: Node, labels: {pool: a}, path: status}",
            "there is more than one Node with the labels pool=a",
        ),
        ("- clusterObject: {kind: Node, name: n1, path: spec}", "Node/n1 has nothing at spec"),
    ] {
        assert_fails(&project(vars), &format!("deployment.yaml:3: {error}"));
    }
}

#[test]
fn the_environment_and_http_give_variables() {
    let vars = "
- {systemEnvVars: {v: {set: TOKEN, default: 'PORT:80', blank: 'X:', absent: ABSENT}}, ignoreMissing: true}
- {http: {url: 'https://example.com/v', method: POST, body: b, headers: {Accept: a}, jsonPath: data}, sensitive: true}
- {http: {url: 'https://example.com/absent'}, ignoreMissing: true}";
    let world = World {
        environment: [("TOKEN".into(), "abc".into())].into(),
        pages: [("POST https://example.com/v".into(), r#"{"data": "v: {page: text}"}"#.into())].into(),
        ..text_project(vars, "{{ v }}", &[])
    };
    assert_eq!(output(&world), "{'blank': '', 'default': 80, 'page': 'text', 'set': 'abc'}");
    assert_eq!(*world.secrets.borrow(), ["", "80", "abc", "text"]);
    let request = &world.requests.borrow()[0];
    assert_eq!((request.body.as_deref(), &*request.headers["Accept"]), (Some("b"), "a"));
}

#[test]
fn git_files_lists_the_files_of_matching_refs() {
    let vars = "
- gitFiles:
    url: https://example.com/envs
    ref: {branch: preview-.*}
    files: [{glob: '**/env.yaml', render: true, parseYaml: true}]
  targetPath: envs";
    let text = "{% for e in envs %}{{ e.ref }} {{ e.refStr }} {{ e.files | length }} {{ e.filesTree.a['env.yaml'].parsed }} {{ e.filesByPath['a/env.yaml'].size }}{% endfor %}";
    let commits =
        ["refs/heads/main", "refs/heads/preview-1", "refs/tags/preview-2"].map(|name| (name.into(), "1".into())).into();
    let world = World { refs: GitRefs { head: None, commits }, ..text_project(vars, text, &[]) }.with_remote(
        "https://example.com/envs refs/heads/preview-1",
        &[("a/env.yaml", "x: {{ 1 }}"), ("a/other.yaml", "")],
    );
    assert_eq!(output(&world), "{'branch': 'preview-1'} refs/heads/preview-1 1 {'x': 1} 10");
}

#[test]
fn what_cannot_be_read_is_never_taken_for_missing() {
    for (vars, error) in [
        (
            "systemEnvVars: {a: 'A:1'}",
            "systemEnvVars cannot read A: environment variables are read only on the command line",
        ),
        (
            "clusterConfigMap: {name: a, namespace: b, key: c}",
            "cannot load variables from the ConfigMap a in b: there is no cluster",
        ),
        (
            "http: {url: 'https://example.com/a?token=x'}",
            "cannot load variables from https://example.com/a: HTTP requests",
        ),
        ("git: {url: 'https://example.com/a', path: a}", "cannot fetch https://example.com/a"),
        ("awsSecretsManager: {secretName: a}", "the variable source awsSecretsManager is not supported"),
        ("file: a, values: {}", "an entry of vars needs exactly one source"),
        ("file: a, multidoc: true", "multidoc needs targetPath"),
    ] {
        let world = text_project(&format!("- {{ignoreMissing: true, {vars}}}"), "", &[]);
        assert_fails(&world.files, &format!("deployment.yaml:3: {error}"));
    }
    assert_fails(&text_project("- file: a.yaml", "", &[]), "deployment.yaml:3: the vars file a.yaml is not in .");
    assert_fails(&text_project("- file: a.yaml", "", &[("a.yaml", "{# \n #}\na: b: c")]), "a.yaml:3: ");
}

#[test]
fn sops_decrypts_variables_manifests_and_helm_values() {
    let sops = Sops::new(AgeKey::generate());
    let files = [
        ("deployment.yaml", "{vars: [{file: vars.yaml}], deployments: [{path: a}]}"),
        ("vars.yaml", &sops.encrypt("vars.yaml", "word: from-vars", &[])),
        ("a/a.yaml", &(config_map("a") + "data:\n  word: {{ word }}")),
        ("a/b.yaml", &sops.encrypt_data(&(config_map("b") + "data: {word: from-manifest}"))),
        ("a/helm-chart.yaml", "helmChart: {path: ../chart, releaseName: c}"),
        ("a/helm-values.yaml", &sops.encrypt("values.yaml", "word: from-values", &[])),
        ("chart/Chart.yaml", charts::METADATA),
        ("chart/templates/c.yaml", &(config_map("c") + "data:\n  word: {{ .Values.word }}")),
    ];
    let world = World::new(&files);
    let mut keys = Keyring::new("the test");
    keys.add_age("key", sops.key.identity.as_bytes()).unwrap();
    let rendered = render(&Decrypting::new(&world, keys, Mac::Verify));
    let words: Vec<_> = rendered.objects().map(|object| object.json()["data"]["word"].as_str().unwrap()).collect();
    assert_eq!(words, ["from-vars", "from-manifest", "from-values"]);
    assert!(words.iter().all(|word| world.secrets.borrow().contains(&word.to_string())));
    assert_fails(&world, "vars.yaml: there are no keys");
}
