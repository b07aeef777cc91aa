use super::*;

#[test]
fn later_sources_win_and_secret_values_are_marked() {
    let mut world = World::new(&[("a.yaml", &config_map("a", "data: {all: 'x ${a} ${b} ${c}', '${port}': tcp}"))]);
    world.store("ConfigMap", "base", json!({"a": "one\n", "b": "one", "c": "one", "port": "80"}));
    world.store("Secret", "private", json!({"b": "dHdvCg==", "c": "dHdv"}));
    let sources = "[{kind: ConfigMap, name: base}, {kind: Secret, name: private}]";
    let object = world.only(&format!("postBuild: {{substituteFrom: {sources}, substitute: {{c: three}}}}"));
    assert_eq!(object["data"], json!({"all": "x one two three", "80": "tcp"}));
    assert_eq!(*world.secrets.borrow(), ["two", "two"]);
}

#[test]
fn only_absence_satisfies_optional() {
    let mut world = World::new(&[("a.yaml", &config_map("a", ""))]);
    let spec =
        |optional| format!("postBuild: {{substituteFrom: [{{kind: Secret, name: vars, optional: {optional}}}]}}");
    assert_eq!(world.only(&spec(true))["kind"], "ConfigMap");
    world.assert_refused(&spec(false), "Secret/ops/vars: it does not exist");
    for answer in [Answer::Failed("forbidden".into()), Answer::Unknown("forbidden".into())] {
        world.cluster.insert(ObjectId::new("", "Secret", "ops", "vars"), answer);
        world.assert_refused(&spec(true), "Secret/ops/vars: forbidden");
    }
    world.store("Secret", "vars", json!({"ca.crt": ""}));
    world.assert_refused(&spec(true), "\"ca.crt\" of Secret/ops/vars is not a variable name");
}

#[test]
fn without_variables_nothing_happens_unless_asked() {
    let world = World::new(&[("a.yaml", &config_map("a", "data:\n  a: ${a:=default}"))]);
    assert_eq!(world.only("")["data"]["a"], "${a:=default}");
    assert_eq!(world.only("postBuild: {}")["data"]["a"], "${a:=default}");
    assert!(world.render("postBuild: {}").unwrap().warnings[0].message.contains("left as written"));
    assert_eq!(world.only("postBuild: {substituteStrategy: Always}")["data"]["a"], "default");
}

#[test]
fn one_error_lists_every_unset_variable() {
    let script = "data:\n  run.sh: |\n    echo $HOME $$ $${LATER}\n    echo ${1} ${set}\n  url: ${HOST}";
    let two = format!("{}---\n{}", config_map("a", ""), config_map("b", script));
    let world = World::new(&[("a.yaml", &two), ("c.yaml", &config_map("c", "data:\n  ${KEY}: ${HOST}"))]);
    let expected = "variables are not set: 1 (a.yaml:14), HOST (a.yaml:15, in 2 objects), KEY (c.yaml:6); set them";
    world.assert_refused("postBuild: {substitute: {set: x}}", expected);
    let world = World::new(&[("a.yaml", &config_map("a", "data:\n  a: b\n  panel: ${__field.name} again"))]);
    world.assert_refused(
        "postBuild: {substitute: {set: x}}",
        "a.yaml:7: ConfigMap/a: cannot substitute ${__field.name}",
    );
}

#[test]
fn scripts_can_escape_or_opt_out() {
    let spec = "postBuild: {substitute: {a: x}}";
    let escaped = config_map("a", "data:\n  run: |\n    echo $HOME $1 $${b} ${a}\n");
    assert_eq!(World::new(&[("a.yaml", &escaped)]).only(spec)["data"]["run"], "echo $HOME $1 ${b} x\n");
    for place in ["labels", "annotations"] {
        let rest =
            format!("  {place}: {{kustomize.toolkit.fluxcd.io/substitute: disabled}}\ndata:\n  run: ${{a}} ${{b}} $$");
        assert_eq!(World::new(&[("a.yaml", &config_map("a", &rest))]).only(spec)["data"]["run"], "${a} ${b} $$");
    }
}

const DEPLOYMENT: &str = r#"apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {version: "${v}"}
spec:
  replicas: ${count}
  template:
    spec:
      priorityClassName: ${class:=null}
      containers:
        - args: ["${v}"]
          env:
            - {name: PLAIN, value: "${v}"}
            - {name: QUOTED, value: "${quote}${count}${quote}"}
"#;

#[test]
fn a_value_stays_a_string_where_the_field_is_one() {
    let world = World::new(&[("a.yaml", DEPLOYMENT)]);
    for value in
        ["yes", "2.40", "012345678901", "1e3", "0755", "null", "", "2026-01-02", "{\"a\": $$}", "*a: b", "text"]
    {
        let variables = json!({"v": value, "count": "3", "quote": "\""});
        let object = world.only(&format!("postBuild: {{substitute: {variables}}}"));
        let container =
            json!({"args": [value], "env": [{"name": "PLAIN", "value": value}, {"name": "QUOTED", "value": "3"}]});
        assert_eq!(object["metadata"]["labels"]["version"], value);
        assert_eq!(object["spec"], json!({"replicas": 3, "template": {"spec": {"containers": [container]}}}));
    }
}

#[test]
fn elsewhere_a_value_is_read_as_yaml() {
    let custom =
        "apiVersion: example.test/v1\nkind: Db\nmetadata:\n  name: ${v}\nspec:\n  name: '${v}'\n  hosts: ${list}\n";
    let world = World::new(&[("a.yaml", custom)]);
    let object = world.only("postBuild: {substitute: {v: '12', list: '[a, b]'}}");
    assert_eq!(
        (&object["metadata"]["name"], &object["spec"]),
        (&json!("12"), &json!({"name": 12, "hosts": ["a", "b"]}))
    );
    world.assert_refused(
        "postBuild: {substitute: {v: a, list: '[a'}}",
        "a.yaml:1: Db/${v} is not valid after substitution",
    );
}
