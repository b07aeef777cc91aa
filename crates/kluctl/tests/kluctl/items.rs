//! `deployment.yaml`: items, includes, tags and filters.

use bowline_kluctl::{Barrier, ConflictAction, Filter, Options};
use bowline_manifest::{Link, Object, TreePath};
use serde_json::json;

use crate::{World, assert_fails, config_map, names, render, render_with, tree};

#[test]
fn nested_projects_pass_on_tags_labels_and_rules() {
    let root = "
tags: [root]
commonLabels: {team: a, version: 1}
commonAnnotations: {note: x}
overrideNamespace: outer
ignoreForDiff: [{fieldPath: spec.replicas, kind: Deployment}]
deployments:
- {include: apps/, barrier: true, message: apps are in}
- path: last
  deleteObjects: [{kind: Job, name: old}]
  waitReadinessObjects: [{group: apps, name: web, namespace: shop}]
";
    let apps = "
tags: [inner, root]
commonLabels: {team: b}
overrideNamespace: inner
ignoreForDiff: [{fieldPathRegex: [a, b]}]
conflictResolution: [{manager: hpa.*, action: force-apply}]
deployments: [{path: web, tags: [own], skipDeleteIfTags: true, waitReadiness: true}]
";
    let kustomization = "{resources: [a.yaml], namespace: kept, metadata: {annotations: {kluctl.io/barrier: 'true'}}}";
    let rendered = render(&World::new(&[
        ("deployment.yml", root),
        ("apps/deployment.yaml", apps),
        ("apps/web/a.yaml", &config_map("web")),
        ("last/kustomization.yaml", kustomization),
        ("last/a.yaml", &config_map("last")),
    ]));
    let [web, barrier, last] = &rendered.items[..] else { panic!("{:?}", rendered.items) };
    let tags = ["inner", "root", "apps", "own"].into_iter().enumerate();
    let mut metadata = json!({
        "name": "web", "namespace": "inner", "labels": {"team": "b", "version": "1"},
        "annotations": {"note": "x", "kluctl.io/deployment-item-dir": "apps/web", "kluctl.io/skip-delete-if-tags": "true"},
    });
    tags.for_each(|(number, tag)| metadata["labels"][format!("kluctl.io/tag-{number}")] = tag.into());
    assert_eq!(web.objects[0].json()["metadata"], metadata);
    assert_eq!((web.position.to_string(), web.wait_readiness), ("apps/deployment.yaml:7".into(), true));
    assert_eq!(
        web.ignore_for_diff.iter().map(|rule| rule.applies_to(&web.objects[0].id())).collect::<Vec<_>>(),
        [true, false]
    );
    assert_eq!(web.conflict_resolution[0].action, ConflictAction::ForceApply);
    assert_eq!((&web.barrier, &barrier.barrier), (&None, &Some(Barrier { message: Some("apps are in".into()) })));
    assert_eq!((last.objects[0].namespace(), &last.barrier), ("kept", &Some(Barrier::default())));
    assert_eq!((&*last.delete_objects[0].name, &*last.wait_objects[0].namespace), ("old", "shop"));
    assert!(last.conflict_resolution.is_empty());
    assert_eq!(json!(rendered.common_labels), json!({"team": "a", "version": "1"}));
}

#[test]
fn a_generated_kustomization_lists_yaml_files_in_order() {
    let ignored = config_map("ignored") + "  annotations: {kluctl.io/ignore: 'true'}";
    let list = format!("apiVersion: v1\nkind: List\nitems:\n- {}", config_map("listed").replace('\n', "\n  "));
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: z}}";
    let (b, c) = (config_map("b"), config_map("c"));
    let files = [
        ("a.yml", &*list),
        ("b.YAML", &b),
        ("b/c.yaml", &c),
        ("d.yaml", &ignored),
        ("z.yaml", namespace),
        ("notes.txt", "x"),
    ];
    let with = |others: &[(&str, &str)]| World::new(&[&files[..], others].concat());
    assert_eq!(names(&render(&with(&[(".kluctl.yaml", "{}"), ("empty.yaml", "{# nothing #}")]))), ["listed", "b", "z"]);

    let warning = render(&World::new(&[("b/c.yaml", &c)])).warnings[0].to_string();
    assert!(warning.contains("has no YAML file to deploy"), "{warning}");

    let recursive = ("project/deployment.yaml", "deployments: [{path: ../b, recursive: true}]");
    let root = ("deployment.yaml", "deployments: [{include: project}]");
    assert_eq!(names(&render(&with(&[root, recursive, ("b/a/a.yaml", &b)]))), ["b", "c"]);
    let nested = ("b/a/kustomization.yaml", "{}");
    assert_fails(&with(&[root, recursive, nested]), "project/deployment.yaml:1: the item is recursive, but b/a has");
    let submodule = (TreePath::parse("b/more").unwrap(), Link::Submodule("off".into()));
    assert_fails(
        &with(&[root, recursive]).files.with_links([submodule]),
        "project/deployment.yaml:1: cannot read b/more",
    );
}

#[test]
fn an_item_sees_the_templated_files_of_other_items() {
    let files = |deployment| {
        World::new(&[
            ("deployment.yaml", deployment),
            ("base/kustomization.yaml", "resources: [a.yaml]"),
            ("base/a.yaml", &config_map("{{ name }}")),
            ("overlay/kustomization.yaml", "{resources: [../base], namePrefix: '{{ prefix }}'}"),
        ])
    };
    let deployment = "
deployments:
- {path: overlay, vars: [{values: {prefix: x-}}]}
- {path: overlay, vars: [{values: {prefix: y-}}]}
- {path: base, onlyRender: true, vars: [{values: {name: base}}]}";
    assert_eq!(names(&render(&files(deployment))), ["x-base", "y-base"]);
    let alone = files("deployments: [{path: overlay, vars: [{values: {prefix: x}}]}]");
    let error = render_with(&alone, &Options::default()).unwrap_err().to_string();
    assert!(error.starts_with("overlay/kustomization.yaml:1: ") && error.contains("onlyRender: true"), "{error}");

    let linked = tree(&[("deployment.yaml", "deployments: [{path: link}]"), ("real/a.yaml", &config_map("{{ 'a' }}"))]);
    let links = [("link", "real"), ("real/loop", "."), ("real/broken", "nowhere")];
    let links = links.map(|(path, target)| (TreePath::parse(path).unwrap(), Link::Symbolic(target.into())));
    assert_eq!(names(&render(&linked.with_links(links))), ["a"]);
}

#[test]
fn when_leaves_out_items_and_projects() {
    let deployment = "
vars: [{values: {stage: test}}]
deployments:
- {path: absent, when: stage == 'prod'}
- {git: 'https://example.com/absent', when: false}
- {include: unwanted}
- {path: a, when: \"stage in ['test']\"}";
    let unwanted = "{when: stage != 'test', deployments: [{path: absent}]}";
    let world = World::new(&[
        ("deployment.yaml", deployment),
        ("unwanted/deployment.yaml", unwanted),
        ("a/a.yaml", &config_map("a")),
    ]);
    assert_eq!(names(&render(&world)), ["a"]);
}

#[test]
fn libraries_get_arguments_and_only_the_variables_that_are_passed() {
    let deployment = "
vars: [{values: {outer: seen}}]
deployments:
- git: {url: 'git@example.com:lib', ref: {tag: v1}, subDir: lib}
  args: {name: git}
- oci: {url: 'oci://example.com/lib', ref: {tag: v2}, subDir: lib}
  args: {name: oci, size: large}
  passVars: true
- git: https://example.com/plain";
    let object = config_map("{{ args.name }}-{{ args.size }}-{{ get_var('outer', 'unseen') }}");
    let library = [
        ("lib/.kluctl-library.yaml", "args: [{name: name}, {name: size, default: small}]"),
        ("lib/deployment.yaml", "deployments: [{path: a}]"),
        ("lib/a/a.yaml", &object),
    ];
    let world = |deployment: &str| {
        World::new(&[("deployment.yaml", deployment)])
            .with_remote("git@example.com:lib refs/tags/v1", &library)
            .with_remote("oci://example.com/lib v2", &library)
            .with_remote(
                "https://example.com/plain HEAD",
                &[library[1], ("deployment.yaml", library[1].1), ("a/a.yaml", &config_map("{{ outer }}"))],
            )
    };
    let rendered = render(&world(deployment));
    assert_eq!(names(&rendered), ["git-small-unseen", "oci-large-seen", "seen"]);
    assert_eq!(rendered.items[1].objects[0].origin().unwrap().to_string(), "oci://example.com/lib//lib/a/a.yaml:1");
    assert_eq!(rendered.items[1].directory.as_deref(), Some("lib/a"));
    assert_fails(
        &world(&deployment.replace("{name: git}", "{}")),
        "git@example.com:lib//lib/.kluctl-library.yaml:1: the required argument name is not set; set it under args at deployment.yaml:4",
    );
    assert_fails(
        &world("deployments: [{git: 'https://me:word@example.com/x'}]"),
        "deployment.yaml:1: cannot fetch https://example.com/x: it does not exist",
    );
}

#[test]
fn a_filter_tells_what_it_hid() {
    let deployment = "
deployments:
- {path: a, tags: [x, both]}
- {path: b, tags: [y1, both], skipDeleteIfTags: true}
- {barrier: true}
- {path: c, alwaysDeploy: true}
- {path: broken}";
    let [a, b, c, broken] = ["a", "b", "c", "{{ missing }}"].map(config_map);
    let world = World::new(&[
        ("deployment.yaml", deployment),
        ("a/a.yaml", &a),
        ("b/b.yaml", &b),
        ("c/c.yaml", &c),
        ("broken/x.yaml", &broken),
    ]);
    let list = |items: &[&str]| items.iter().map(|item| item.to_string()).collect::<Vec<_>>();
    let run = |filter: &Filter| render_with(&world, &Options { filter: filter.clone(), ..Options::default() }).unwrap();

    let by_tag = Filter { include_tags: list(&["both"]), exclude_tags: list(&["x"]), ..Filter::default() };
    let rendered = run(&by_tag);
    assert_eq!((names(&rendered), rendered.items.len()), (vec!["b", "c"], 3));
    assert_eq!(rendered.hidden.objects.iter().map(Object::name).collect::<Vec<_>>(), ["a"]);
    assert!(rendered.hidden.failures[0].to_string().starts_with("broken/x.yaml:4: missing is undefined"));

    let by_directory = Filter { include_directories: list(&["./a/", "b"]), ..Filter::default() };
    let rendered = run(&by_directory);
    let selected = |filter: &Filter| {
        rendered.objects().filter(|object| filter.selects(object)).map(Object::name).collect::<Vec<_>>()
    };
    assert_eq!(selected(&Filter::default()), ["a", "b", "c"]);
    assert_eq!(selected(&by_directory), ["a", "b"]);
    assert_eq!(selected(&Filter { include_tags: list(&["both"]), ..Filter::default() }), ["a"]);
    assert!(selected(&by_tag).is_empty());
}

#[test]
fn mistakes_are_reported_at_their_line() {
    let cases = [
        ("deployments:\n- pth: a", "2: unknown field \"pth\" in deployments"),
        (
            "{% for n in range(3) %}\n# {{ n }}\n{% endfor %}\ndeployments:\n- path: absent",
            "5: the directory absent does not exist",
        ),
        ("{% if false %}\n\n\n{% endif %}\ndeployments:\n- path: a\n bad: [", "7: "),
        ("deployments: [{path: a}]\ndeployments: []", "2: the key \"deployments\" is given twice"),
        ("deployments:\n- path: ../a", "2: the path \"../a\" leads outside"),
        ("deployments:\n- path: a/a.yaml", "2: a/a.yaml is a file"),
        ("deployments:\n- include: a", "2: a has no deployment.yaml"),
        ("deployments:\n- include: .", "2: projects are included deeper than the limit of 50"),
        ("deployments:\n- {path: a, include: a}", "2: an item may have only one of"),
        ("deployments:\n- {path: a, args: {b: 1}}", "2: args needs include"),
        ("deployments:\n- {path: a, when: missing}", "2: when: missing is undefined"),
        ("deployments:\n- git: {url: 'https://example.com/a', ref: main}", "2: ref: expected a mapping"),
        ("deployments:\n- deleteObjects: [{name: a}]", "2: an entry of deleteObjects needs a group or a kind"),
        (
            "deployments: [{% for n in range(10001) %}{barrier: true},{% endfor %}]",
            "1: the project has more deployment items",
        ),
        ("ignoreForDiff:\n- fieldPath: 'a['", "2: the JSON path \"a[\" cannot be read"),
        ("ignoreForDiff:\n- fieldPathRegex: '('", "2: \"(\" is not a regular expression: unclosed group"),
        ("conflictResolution:\n- {manager: a, action: take}", "2: the action is \"take\""),
        ("when: 'true'", " the root deployment project cannot have when"),
    ];
    for (deployment, error) in cases {
        let world = World::new(&[("deployment.yaml", deployment), ("a/a.yaml", &config_map("a"))]);
        assert_fails(&world, &format!("deployment.yaml:{error}"));
    }
}
