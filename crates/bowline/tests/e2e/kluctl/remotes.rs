//! What a project takes from Git, registries, chart repositories, HTTP, the cluster and SOPS files.

use bowline_testbed::kinds::CONFIG_MAP;
use bowline_testbed::manifests::config_map;
use bowline_testbed::{AgeKey, ChartServer, Fields, GitAuth, Output, Registry, Sops};

use super::{Project, assert_says};

#[test]
fn includes_and_variables_are_fetched_with_the_credentials_that_are_given() {
    let project = Project::new("[]");
    let (library, registry, files) = (project.git.repository("library"), Registry::start(), ChartServer::start());
    library.write("deployment.yaml", "deployments: [{path: app}]").write("app/a.yaml", config_map("from-git", "red"));
    library.write("colour.yaml", "colour: green").commit("Add a library");
    library.push();
    project.git.require(GitAuth::basic("reader", "git-password"));
    let artifact = config_map("from-oci", "red");
    registry.push("library:1", &[("deployment.yaml", "deployments: [{path: app}]"), ("app/a.yaml", &artifact)], &[]);
    std::fs::write(files.folder().join("size.json"), r#"{"size": "large"}"#).unwrap();
    project.apply(&config_map("settings", "shape: round"));
    let sops = Sops::new(AgeKey::generate());
    project.repo.write("secret.yaml", sops.encrypt("secret.yaml", "password: correct-horse\n", &[]));

    let (git, namespace) = (library.url(), &project.namespace);
    let items = format!(
        "[{{path: app}}, {{git: {{url: '{git}'}}}}, {{oci: {{url: '{}', ref: {{tag: '1'}}}}}}]",
        registry.url("library")
    );
    let variables = format!(
        "vars:
          - file: secret.yaml
          - http: {{url: '{}/size.json'}}
          - {{http: {{url: '{0}/missing.json'}}, ignoreMissing: true}}
          - clusterConfigMap: {{name: settings, namespace: {namespace}, key: value}}
          - {{gitFiles: {{url: '{git}', files: [{{glob: colour.yaml, parseYaml: true}}]}}, targetPath: refs}}
          - systemEnvVars: {{user: SOMEONE}}",
        files.url().trim_end_matches('/')
    );
    let value = "{{ size }} {{ shape }} {{ refs[0].files[0].parsed.colour }} {{ user }} {{ password }}";
    project.set_items(&items, &variables).set("app", &[config_map("own", value)]);
    let host = project.git.url().trim_start_matches("http://").trim_end_matches('/').to_owned();
    let run = |line: &str| {
        let mut command = project.kluctl_command(line);
        Output::of(command.env("SOPS_AGE_KEY", &sops.key.identity).env("SOMEONE", "ann"))
    };
    assert_says(&run("deploy --yes").failure(1), &["401"]);
    let login = format!("--git-username {host}=reader --git-password {host}=git-password");
    run(&format!("deploy --yes {login}")).success();
    assert_eq!(project.names(CONFIG_MAP), ["from-git", "from-oci", "own", "settings"]);
    assert_eq!(project.get(CONFIG_MAP, "own").text("/data/value"), "large round green ann correct-horse");

    library.write("app/a.yaml", config_map("from-git", "unpushed"));
    project.set("app", &[config_map("own", "{{ password }} alone")]);
    let key = git.trim_start_matches("http://");
    let diff = run(&format!("diff {login} --local-git-override {key}={}", library.path().display())).success();
    assert_says(&diff, &["+unpushed", "+***** alone"]);
    assert!(!diff.contains("correct-horse"), "{diff}");
}

#[test]
fn charts_are_pulled_into_the_project_and_old_versions_go() {
    let project = Project::new("[{path: app}]");
    let charts = ChartServer::start();
    ["1.0.0", "1.1.0"].iter().for_each(|version| drop(charts.package("shop", version)));
    charts.index(&[]);
    charts.require("reader", "helm-password");
    let host = charts.url().split('/').nth(2).unwrap().to_owned();
    let pull = |version: &str| {
        let chart = format!(
            "helmChart: {{repo: '{}', chartName: shop, chartVersion: {version}, releaseName: shop}}",
            charts.url()
        );
        project
            .repo
            .write("app/helm-chart.yaml", chart)
            .write("app/kustomization.yaml", "resources: [helm-rendered.yaml]");
        let login = [
            ("KLUCTL_HELM_0_HOST", &*host),
            ("KLUCTL_HELM_0_USERNAME", "reader"),
            ("KLUCTL_HELM_0_PASSWORD", "helm-password"),
        ];
        Output::of(project.kluctl_command("helm-pull").envs(login))
    };
    let pulled = || {
        let files = project.repo.git(&["ls-files", "--others", ".helm-charts"]);
        files
            .lines()
            .filter_map(|file| Some(file.strip_suffix("/Chart.yaml")?.rsplit('/').next()?.to_owned()))
            .collect::<Vec<_>>()
    };
    pull("1.0.0").success();
    assert_says(&pull("2.0.0").failure(1), &["app/helm-chart.yaml", "2.0.0"]);
    assert_eq!(pulled(), ["1.0.0"]);
    pull("1.1.0").success();
    assert_eq!(pulled(), ["1.1.0"]);

    charts.take_answers();
    project.kluctl("deploy --yes").success();
    assert_eq!(project.get(CONFIG_MAP, "shop").text("/data/version"), "1.1.0");
    assert!(charts.take_answers().is_empty());
}
