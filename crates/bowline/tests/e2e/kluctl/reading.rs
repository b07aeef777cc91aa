//! The commands that change nothing.

use std::fs;

use bowline_testbed::kinds::{CONFIG_MAP, SECRET};
use bowline_testbed::manifests::{config_map, deployment};
use bowline_testbed::{Fields, Output, parse_yaml, scratch_folder};
use serde_json::json;

use super::{Project, annotated, assert_says};

#[test]
fn a_diff_shows_each_change_but_for_secrets_and_what_is_ignored() {
    let project = Project::new("[]");
    let manifests = |value: &str| {
        let secret = format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: login}}\nstringData: {{password: {value}-password}}\n---\n"
        );
        [
            deployment("web", &format!("web:{value}")),
            annotated(config_map(&format!("hashed-{value}"), value), "kluctl.io/diff-name: hashed"),
            annotated(config_map("quiet", value), "kluctl.io/ignore-diff-field: data.value"),
            config_map("ignored", value),
            secret,
        ]
    };
    project
        .set_items("[{path: app}]", "ignoreForDiff: [{name: ignored, fieldPathRegex: '^data\\.'}]")
        .set("app", &manifests("red"));
    assert_says(&project.kluctl("diff").success(), &["New objects:", "/login\n"]);
    assert_eq!(project.names(SECRET), [""; 0]);
    project.kluctl("deploy --yes").success();
    assert_eq!(project.kluctl("diff").success(), "");

    project.set("app", &manifests("blue")).writes();
    let expected = "Changed objects:
  ConfigMap/NS/hashed-blue
    data.value
      -red
      +blue
    metadata.name
      -hashed-red
      +hashed-blue
  Secret/NS/login
    data.password
      -***** (before)
      +***** (after)
  Deployment/NS/web
    spec.template.spec.containers[0].image
      -web:red
      +web:blue

Orphan objects:
  ConfigMap/NS/hashed-red
";
    assert_eq!(project.kluctl("diff").success().replace(&project.namespace, "NS"), expected);
    let declined = Output::with_input(&mut project.kluctl_command("deploy"), "no\n");
    assert_eq!(declined.stdout.replace(&project.namespace, "NS"), expected);
    assert_says(&declined.failure(1), &["3 changed", "not confirmed"]);
    let result = &parse_yaml(&project.kluctl("deploy --dry-run -o yaml").success())[0];
    let image = json!({"type": "update", "jsonPath": "spec.template.spec.containers[0].image", "oldValue": "web:red",
        "newValue": "web:blue", "unifiedDiff": "-web:red\n+web:blue"});
    assert_eq!(result["objects"][3]["changes"], json!([image]));
    assert_eq!(result["objects"][2]["changes"][0]["newValue"], "*****");
    assert_says(&project.kluctl("diff --no-obfuscate").success(), &["+Ymx1ZS1wYXNzd29yZA=="]);
    assert_eq!(project.writes(), [""; 0]);
}

#[test]
fn validation_names_what_is_missing_or_not_ready() {
    let project = Project::new("[{path: app}]");
    let web = annotated(deployment("web", "web:1"), "validate-result.kluctl.io/address: see the ingress");
    let ignored = annotated(deployment("ignored", "testbed/unready"), "kluctl.io/validate-ignore: 'true'");
    project.set("app", &[web, ignored, config_map("settings", "red"), config_map("gate", "red")]);
    project.kluctl("deploy --yes").success();
    assert_says(&project.kluctl("validate --wait 2m --sleep 100ms").success(), &["Results:", "/web: see the ingress"]);

    project.delete(CONFIG_MAP, "settings");
    project.patch(CONFIG_MAP, "gate", json!({"metadata": {"annotations": {"kluctl.io/is-ready": "false"}}}));
    let validation = &parse_yaml(&project.failing("validate -o yaml"))[0];
    let errors: Vec<_> =
        validation.items("/errors").iter().map(|it| [it.text("/ref/name"), it.text("/message")]).collect();
    let unready = "it is not ready: its annotation kluctl.io/is-ready is false";
    assert_eq!(errors, [["settings", "it does not exist"], ["gate", unready]]);
    assert_eq!(validation["ready"], false);
}

#[test]
fn flags_come_from_the_line_and_from_variables() {
    let project = Project::new("[{path: app}]");
    project.repo.write(
        ".kluctl.yaml",
        "targets: [{name: prod, context: elsewhere}, {name: dev}]\nargs: [{name: a, default: 0}]",
    );
    project.repo.write("text.txt", "from a file").write("args.yaml", "d: last");
    project.set("app", &[config_map("a", "{{ target.name }} {{ args.a }} {{ args.b }} {{ args.c }} {{ args.d }}")]);
    assert_eq!(project.kluctl("list-targets --only-names").success(), "dev\nprod\n");

    let mut render =
        project.kluctl_command("render -t prod -a b=line -a c=@text.txt -a d=first --args-from-file args.yaml");
    render.envs([("KLUCTL_TARGET", "dev"), ("KLUCTL_ARG_0", "a=variable"), ("KLUCTL_ARG_1", "b=variable")]);
    assert_says(&Output::of(&mut render).failure(1), &["elsewhere"]);
    let folder = scratch_folder();
    render
        .envs([("KLUCTL_OFFLINE_KUBERNETES", "true"), ("KLUCTL_PRINT_ALL", "1")])
        .arg("--render-output-dir")
        .arg(folder.path());
    let printed = Output::of(&mut render).success();
    assert_eq!(parse_yaml(&printed)[0]["data"]["value"], "prod variable line from a file last");
    assert_eq!(fs::read_to_string(folder.path().join("app/.rendered.yml")).unwrap(), printed);
    assert!(project.proxy.requests().is_empty());
    project.set("app", &[config_map("a", "{{ load_latest_git_commit('objects.yaml') }}")]).repo.commit("Add an item");
    let mut render = project.kluctl_command("render -t dev --print-all");
    assert_says(&Output::of(render.env("PATH", std::env::var_os("PATH").unwrap())).success(), &[&project.repo.head()]);

    assert_says(&project.kluctl("deploy --yes").failure(1), &["no target is chosen", "dev, prod"]);
    assert_says(&project.kluctl("deploy --write-command-result=false").failure(2), &["--write-command-result"]);
    assert_says(&Output::of(project.command().args(["kluctl", "poke-images"])).failure(2), &["poke-images"]);
    let error = project.kluctl("render -t dev --git-password hunter2").failure(2);
    assert!(error.contains("--git-password takes") && !error.contains("hunter2"), "{error}");
}

#[test]
fn a_key_that_leaves_string_data_leaves_the_secret() {
    let project = Project::new("[{path: app}]");
    for keys in ["a: x, b: x", "a: x"] {
        let secret = format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: login}}\nstringData: {{{keys}}}\n");
        project.set("app", &[secret]).kluctl("deploy --yes").success();
    }
    assert_eq!(project.get(SECRET, "login")["data"], serde_json::json!({"a": "eA=="}));
}
