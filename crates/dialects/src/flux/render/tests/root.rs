use super::*;

const POD: &str = "apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers: [{name: a, image: web}, {name: b, image: proxy}]
";

#[test]
fn a_path_without_a_kustomization_is_searched_for_manifests() {
    let world = World::new(&[
        ("app/a.yaml", &format!("{}---\n{}", config_map("a", ""), config_map("b", ""))),
        ("app/deep/er/c.yml", &config_map("c", "")),
        ("app/own/kustomization.yml", "resources: [d.yaml]\nnamePrefix: own-\n"),
        ("app/own/d.yaml", &config_map("d", "")),
        ("app/own/values.yaml", "not: an object\n"),
        ("app/empty.yaml", "# nothing yet\n"),
        ("app/notes.json", "{"),
        ("other/e.yaml", &config_map("e", "")),
    ]);
    for path in ["app", "./app/", "/app", "../app"] {
        let expected = ["a app/a.yaml:1", "b app/a.yaml:7", "c app/deep/er/c.yml:1", "own-d app/own/d.yaml:1"];
        assert_eq!(origins(&world.render(&format!("path: {path}")).unwrap()), expected);
    }
    World::new(&[("app/values.yaml", "not: an object\n")]).assert_refused("", "app/values.yaml:1: ");
}

#[test]
fn only_a_path_that_exists_can_be_empty() {
    let world = World::new(&[
        ("docs/README.md", "text"),
        ("listed/kustomization.yaml", "resources: []\n"),
        ("blank/kustomization.yaml", "# gone\n"),
        ("typo/kustomization.yaml", "resource: [pod.yaml]\n"),
    ]);
    for path in ["docs", "listed", "blank"] {
        assert_eq!(world.render(&format!("path: {path}")).unwrap().objects, []);
    }
    assert!(matches!(world.render("path: ./app"), Err(RenderError::Path(error)) if error.message.contains("./app")));
    world.assert_refused("path: docs/README.md", "names the file");
    world.assert_refused("path: typo", "nothing was built");
}

#[test]
fn the_spec_overrides_names_and_merges_images() {
    let kustomization = "resources: [pod.yaml]
namespace: old
namePrefix: old-
nameSuffix: -kept
images: [{name: web, newName: mirror/web, digest: 'sha256:00'}, {name: proxy, newTag: 7}]
colour: blue
";
    let world = World::new(&[("kustomization.yaml", kustomization), ("pod.yaml", POD)]);
    let spec =
        "targetNamespace: new\nnamePrefix: new-\nimages: [{name: web, newTag: '1.10'}, {name: proxy, newName: envoy}]";
    let pod = world.only(spec);
    assert_eq!(pod["metadata"], json!({"name": "new-web-kept", "namespace": "new"}));
    assert_eq!(
        pod["spec"]["containers"],
        json!([{"name": "a", "image": "mirror/web:1.10"}, {"name": "b", "image": "envoy:7"}])
    );
    let warning = world.render(spec).unwrap().warnings[0].to_string();
    assert!(warning.starts_with("kustomization.yaml:6: ") && warning.contains("colour"), "{warning}");
}

#[test]
fn patches_of_every_generation_and_components_apply() {
    let component =
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations: {by: component}\n";
    let world = World::new(&[("app/pod.yaml", POD), ("extra/kustomization.yaml", component)]);
    let pod = world.only(
        "path: app
patches: [{target: {kind: Pod}, patch: '- {op: add, path: /spec/hostname, value: one}'}]
patchesStrategicMerge: [{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {subdomain: two}}]
patchesJson6902: [{target: {version: v1, kind: Pod, name: web}, patch: [{op: add, path: /spec/nodeName, value: three}]}]
components: [../extra, ../missing]
ignoreMissingComponents: true
buildMetadata: [originAnnotations]",
    );
    assert_eq!(["hostname", "subdomain", "nodeName"].map(|key| &pod["spec"][key]), ["one", "two", "three"]);
    assert_eq!(
        pod["metadata"]["annotations"],
        json!({"by": "component", "config.kubernetes.io/origin": "path: pod.yaml\n"})
    );
    world.assert_refused("path: app\npatches: [{patch: '[oops'}]", "in the Kustomization's spec or its path app: ");
    world.assert_refused("path: app\ncomponents: [../missing]", "missing");
    world.assert_refused("components: ['https://example.test/a']", "not a local, relative path");
}

#[test]
fn files_outside_the_path_are_in_reach_but_not_outside_the_source() {
    let world = World::new(&[
        ("app/kustomization.yaml", "resources: [../pod.yaml]\n"),
        ("bad/kustomization.yaml", "resources: [../../pod.yaml]\n"),
        ("pod.yaml", POD),
    ]);
    assert_eq!(origins(&world.render("path: app").unwrap()), ["web pod.yaml:1"]);
    world.assert_refused("path: bad", "outside");
}
