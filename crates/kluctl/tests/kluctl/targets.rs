//! `.kluctl.yaml`, arguments and images.

use bowline_kluctl::{Args, FixedImage, Options, Project, set_arg};
use bowline_manifest::TreePath;
use serde_json::json;

use crate::{World, assert_fails, config_map, render_with, text_of, text_project};

const CONFIG: &str = "
discriminator: shop-{{ target.name }}-{{ args.region }}
args:
- name: region
- name: size
  default: {cpu: 1, memory: 1}
targets:
- name: test
- name: prod
  context: '{{ args.cluster }}'
  args: {region: eu, cluster: 'k-{{ target.args.region }}', size: {cpu: 4}}
- name: prod
";

fn load(world: &World, assignments: &[(&str, &str)]) -> Project {
    let mut args = Args::new();
    assignments.iter().for_each(|(name, value)| set_arg(&mut args, name, value).unwrap());
    Project::load(world, &TreePath::root(), None, args).unwrap()
}

fn choosing(target: &str) -> Options {
    Options { target: Some(target.into()), ..Options::default() }
}

#[test]
fn the_caller_beats_the_target_which_beats_the_defaults() {
    let world = text_project("", "{{ args }} {{ target.name }} {{ target.context }}", &[(".kluctl.yaml", CONFIG)]);
    let project = load(&world, &[("size.memory", "8"), ("region", "us"), ("list", "[yes, '1']")]);
    assert_eq!(project.targets().iter().map(|target| &*target.name).collect::<Vec<_>>(), ["prod", "test"]);
    assert_eq!(project.target(Some("prod")).unwrap().context.as_deref(), Some("k-eu"));

    let options = Options { target_name_override: Some("live".into()), context: "here".into(), ..choosing("prod") };
    let rendered = project.render(&world, &options).unwrap();
    let args = "{'cluster': 'k-eu', 'list': [True, '1'], 'region': 'us', 'size': {'cpu': 4, 'memory': 8}}";
    assert_eq!(text_of(&rendered), format!("{args} live here"));
    assert_eq!(rendered.objects().next().unwrap().label("kluctl.io/discriminator"), Some("shop-prod-us"));

    let rendered =
        project.render(&world, &Options { discriminator: Some("other".into()), ..choosing("test") }).unwrap();
    assert_eq!(rendered.objects().next().unwrap().label("kluctl.io/discriminator"), Some("other"));
}

#[test]
fn a_target_that_cannot_be_used_says_why() {
    let project = load(&World::new(&[(".kluctl.yml", CONFIG)]), &[]);
    let error = |name| project.target(name).unwrap_err().to_string();
    assert_eq!(project.warnings().len(), 2);
    let missing =
        ".kluctl.yml:4: the target \"test\" is left out: the required argument region is not set; pass -a region=";
    assert!(error(Some("test")).starts_with(missing), "{}", error(Some("test")));
    assert_eq!(error(Some("dev")), "there is no target \"dev\"; the targets are prod");
    assert_eq!(error(None), "no target is chosen; the targets are prod");

    assert_fails(&World::new(&[(".kluctl.yaml", "args:\n- name: a.b")]), ".kluctl.yaml:2: the required argument a.b");
    assert_fails(&World::new(&[(".kluctl.yaml", "\ntarget: []")]), ".kluctl.yaml:2: unknown field \"target\"");
    assert_fails(&World::new(&[(".kluctl.yaml", "discriminator: '{{ x }}'")]), ".kluctl.yaml:1: x is undefined");
    assert!(set_arg(&mut Args::new(), "a b", "1").is_err());
}

#[test]
fn images_come_from_the_caller_then_the_target_then_the_variables() {
    let pod = "
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec:
  containers:
  - {name: a, image: \"{{ images.get_image('app') }}\"}
  - {name: b, image: \"{{ images.get_image('app') }}\"}
  - {name: c, image: \"{{ images.get_image('tools/x') }}\", args: [\"{{ images.get_image('app') }},{{ images.get_image('db') }}\"]}
";
    let config = "targets: [{name: t, images: [{image: app, resultImage: 'app:target'}, {image: db, namespace: other, resultImage: 'no'}]}]";
    let deployment = "
deployments: [{path: web}]
vars: [{values: {images: [{imageRegex: '^(app|db|tools/.*)$', resultImage: 'any:variable'}]}}]";
    let world = World::new(&[(".kluctl.yaml", config), ("deployment.yaml", deployment), ("web/pod.yaml", pod)]);
    let images = vec![FixedImage::parse_flag("app:shop:Pod/web:b=app:caller").unwrap()];
    let rendered = render_with(&world, &Options { images, ..choosing("t") }).unwrap();
    let containers = json!([
        {"name": "a", "image": "app:target"},
        {"name": "b", "image": "app:caller"},
        {"name": "c", "image": "any:variable", "args": ["app:target,any:variable"]},
    ]);
    assert_eq!(rendered.objects().next().unwrap().json()["spec"]["containers"], containers);
    let used = json!({
        "image": "app", "resultImage": "app:caller", "namespace": "shop", "deployment": "Pod/web", "container": "b",
        "object": {"version": "v1", "kind": "Pod", "name": "web", "namespace": "shop"}, "deployTags": ["web"], "deploymentDir": "web",
    });
    assert_eq!((rendered.images.len(), json!(rendered.images[1])), (5, used));

    let unfixed = config_map("a") + "data:\n  image: {{ images.get_image('app') }}";
    assert_fails(&World::new(&[("a.yaml", &unfixed)]), "a.yaml:1: ConfigMap/a: there is no fixed image for app");
    assert!(["app", "=x", "a:b:c:d:e=x"].into_iter().all(|flag| FixedImage::parse_flag(flag).is_err()));
    let error = FixedImage::parse_file("f", b"images:\n- {image: a, resultImage: b, tag: c}").unwrap_err();
    assert_eq!(error.to_string(), "f:2: unknown field \"tag\" in images");
}
