use bowline_api::Spec;
use bowline_api::app::AppSpec;
use bowline_manifest::yaml;

use super::*;

const DIGEST: &str = "sha256:1111111111111111111111111111111111111111111111111111111111111111";
const GIT: &str = "{git: {url: u, ref: main}}";

fn parse(text: &str) -> Value {
    yaml::parse_json("", text.as_bytes()).unwrap().remove(0).0
}

/// The objects with their origins, or the refusal or error.
fn run(fetch: &str, template: &str, files: &[(&str, &str)]) -> Result<Vec<(String, Value)>, String> {
    let spec = format!("{{fetch: [{fetch}], template: [{template}], deploy: [{{kapp: {{}}}}]}}");
    let metadata = "{name: app, namespace: team, annotations: {a.b/c: note}}";
    let resource = Object::new(parse(&format!("{{kind: App, metadata: {metadata}, spec: {spec}}}"))).unwrap();
    let settings = Settings::compile(&resource, &AppSpec::decode(&resource).unwrap()).map_err(|it| it.message)?;
    let facts = ClusterFacts::new("v1.34.3-gke.1", ["v1", "v1/Pod", "apps/v1"].map(str::to_owned));
    let tree: Tree =
        files.iter().map(|(path, text)| (TreePath::parse(path).unwrap(), text.to_string().into())).collect();
    let objects = render(&settings, &Surroundings::new(&resource, &settings, facts), &|_, _| Ok(Vec::new()), &tree);
    let described = |object: Object| (object.origin().unwrap().to_string(), object.into_json());
    Ok(objects.map_err(|error| error.to_string())?.into_iter().map(described).collect())
}

fn object(name: &str, rest: &str) -> String {
    format!("apiVersion: v1\nkind: Pod\nmetadata:\n  name: {name}\n{rest}\n")
}

#[test]
fn objects_keep_their_file_and_line_through_every_step() {
    let two = object("a", "--- {apiVersion: v1, kind: Pod, metadata: {name: b}}");
    let files = [("0/app/two.yml", two.as_str()), ("0/other.yml", "kind: ["), ("1/c.yml", &object("c", ""))];
    let fetch = format!("{{git: {{url: u, ref: main, subPath: app}}, path: x/y}}, {GIT}");
    let rendered = run(&fetch, "{ytt: {}}, {ytt: {}}, {kbld: {}}, {ytt: {}}", &files).unwrap();
    let places: Vec<_> =
        rendered.iter().map(|(origin, json)| format!("{origin} {}", json["metadata"]["name"])).collect();
    assert_eq!(places, [r#"1/c.yml:1 "c""#, r#"x/y/two.yml:1 "a""#, r#"x/y/two.yml:5 "b""#]);
}

#[test]
fn a_spec_that_cannot_work_names_its_field() {
    let files = [("app/a.yml", "")];
    for (fetch, template, expected) in [
        ("{git: {url: u}}", "{ytt: {}}", "spec.fetch[0]: git has neither ref nor refSelection"),
        ("{git: {url: u, ref: a}, inline: {}}", "{ytt: {}}", "spec.fetch[0]: it must have exactly one of"),
        ("{inline: {}, path: a}, {inline: {}, path: a/b}", "{ytt: {}}", "spec.fetch[1]: its path overlaps"),
        ("{git: {url: u, ref: a, subPath: ../1}}, {http: {url: u}}", "{ytt: {}}", "leads outside"),
        ("{git: {url: u, ref: a, subPath: ap}}", "{ytt: {}}", "no folder ap (there are app)"),
        ("{inline: {paths: {../a: b}}}", "{ytt: {}}", "is not a path within the files"),
        (GIT, "{ytt: {paths: [../a]}}", "leads outside the fetched files"),
        (GIT, "{ytt: {paths: [gone]}}", "no such file or folder (in spec.template[0].ytt)"),
        (GIT, "{ytt: {paths: ['-']}}", "the step before, and there is none"),
        (GIT, "{ytt: {}, kbld: {}}", "spec.template[0]: it must have exactly one of"),
        (GIT, "{ytt: {}}, {sops: {}}", "spec.template[1]: sops decrypts files"),
        (GIT, "{sops: {}}", "no step makes objects"),
        (GIT, "{jsonnet: {}}, {kustomize: {}}", "spec.template[0].jsonnet, spec.template[1].kustomize"),
    ] {
        let error = run(fetch, template, &files).unwrap_err();
        assert!(error.contains(expected), "{fetch} {template}: {error}");
    }
}

#[test]
fn the_downward_api_and_an_earlier_step_give_a_chart_its_values() {
    let template = object("{{ .Release.Name }}", "spec: {{ toJson .Values }}\nkube: {{ .Capabilities.KubeVersion }}");
    let files = [
        ("chart/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n"),
        ("chart/templates/pod.yaml", &template),
        ("values.yml", "sum: #@ 1 + 2\n"),
    ];
    let steps = r#"{ytt: {paths: [values.yml]}}, {helmTemplate: {path: chart, kubernetesVersion: {}, valuesFrom: [
        {path: '-'},
        {downwardAPI: {items: [
            {name: 'a\.b.c', fieldPath: '{.metadata.annotations.a\.b/c}'},
            {name: namespace, fieldPath: metadata.namespace},
            {name: given, kubernetesVersion: {version: 1.2.3}},
            {name: apis, kubernetesAPIs: {}}]}}]}}"#;
    let [(origin, pod)] = &run(GIT, steps, &files).unwrap()[..] else { panic!() };
    let values =
        json!({"sum": 3, "a.b": {"c": "note"}, "namespace": "team", "given": "1.2.3", "apis": ["v1", "apps/v1"]});
    assert_eq!((origin.as_str(), &pod["spec"], &pod["kube"]), ("web/templates/pod.yaml", &values, &json!("v1.34.3")));
}

#[test]
fn kbld_replaces_what_its_rules_find_and_refuses_the_rest() {
    let config = format!(
        "apiVersion: kbld.k14s.io/v1alpha1
kind: Config
sources: [{{image: built, path: .}}]
overrides:
- {{imageRepo: web, newImage: 'r.example/web@{DIGEST}', preresolved: true}}
- {{image: moved, newImage: 'r.example/moved:1'}}
searchRules:
- keyMatcher: {{path: [spec, args, {{allIndexes: true}}]}}
  valueMatcher: {{imageRepo: web}}
- keyMatcher: {{name: embedded}}
  updateStrategy: {{yaml: {{searchRules: [{{keyMatcher: {{name: image}}}}]}}}}
- keyMatcher: {{path: [spec, logo, image]}}
  updateStrategy: {{none: {{}}}}
"
    );
    let run =
        |spec: &str| run(GIT, "{kbld: {}}", &[("a.yml", &object("a", spec)), ("kbld.yml", &config), ("README", "[")]);
    let spec = format!(
        "spec: {{image: 'redis:7@{DIGEST}', args: [-v, 'web:1'], embedded: 'image: web', logo: {{image: a.png}}}}"
    );
    let [(_, pod)] = &run(&spec).unwrap()[..] else { panic!() };
    let web = format!("r.example/web@{DIGEST}");
    let expected = json!({
        "image": format!("index.docker.io/library/redis@{DIGEST}"),
        "args": ["-v", web],
        "embedded": format!("---\nimage: {web}\n"),
        "logo": {"image": "a.png"},
    });
    assert_eq!(pod["spec"], expected);
    let note = format!("- origins:\n  - preresolved:\n      url: {web}\n  url: {web}\n");
    assert_eq!(pod["metadata"]["annotations"]["kbld.k14s.io/images"], note);

    for (image, expected) in [("built", "build the image built"), ("moved", "resolve the image r.example/moved:1")] {
        let error = run(&format!("spec: {{image: {image}}}")).unwrap_err();
        assert!(error.starts_with("a.yml:1") && error.contains(expected), "{error}");
    }
}
