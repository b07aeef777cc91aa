//! What needs no cluster.

use std::process::Command;

use bowline_testbed::{Fields, Output, parse_yaml};
use serde_json::{Value, json};

use super::assert_says;

const GIT: &str = "create source git shop --url https://git.example/shop";

fn command(line: &str) -> Command {
    let mut command = Command::new(crate::binary());
    command.env_clear().env("KUBECONFIG", "/no/such/kubeconfig").args(line.split_whitespace());
    command
}

#[track_caller]
fn run(line: &str) -> Output {
    Output::of(&mut command(line))
}

#[track_caller]
fn exported(line: &str) -> Value {
    parse_yaml(&run(&format!("{line} --export")).success()).remove(0)
}

#[test]
fn a_source_is_exported_as_flux_writes_it() {
    let expected = "\
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  labels:
    team: web
  name: shop
  namespace: flux-system
spec:
  ignore: |-
    /*
    !/deploy
  interval: 1m0s
  ref:
    branch: main
  secretRef:
    name: login
  timeout: 1m30s
  url: https://git.example/shop
";
    let flags = "--branch main --label team=web --ignore-paths /*,!/deploy --secret-ref login --fetch-timeout 90s";
    assert_eq!(run(&format!("{GIT} {flags} --export")).success(), expected);
}

#[test]
fn of_several_references_the_loser_is_named() {
    let both = exported(&format!("{GIT} --branch main --commit abc"));
    assert_eq!(both["spec"]["ref"], json!({"branch": "main", "commit": "abc"}));
    let output = run(&format!("{GIT} --branch main --tag-semver 1.x --export"));
    assert_says(&output.stderr, &["--branch has no effect beside --tag-semver"]);
    assert_eq!(parse_yaml(&output.success())[0]["spec"]["ref"], json!({"semver": "1.x"}));
}

#[test]
fn each_flag_of_a_kustomization_reaches_its_field() {
    let kustomization = exported(
        "create ks shop --source=gitrepository/shop.v2.sources --path deploy/./prod/ --prune=true --interval 1h \
         --retry-interval 20s --target-namespace web --depends-on db,infra/certs@dep.status.ok \
         --health-check Deployment/shop.web",
    );
    let expected = json!({
        "sourceRef": {"kind": "GitRepository", "name": "shop.v2", "namespace": "sources"},
        "path": "./deploy/prod",
        "prune": true,
        "interval": "1h0m0s",
        "retryInterval": "20s",
        "timeout": "2m0s",
        "targetNamespace": "web",
        "dependsOn": [{"name": "db"}, {"name": "certs", "namespace": "infra", "readyExpr": "dep.status.ok"}],
        "healthChecks": [{"kind": "Deployment", "name": "shop", "namespace": "web"}],
    });
    assert_eq!(kustomization["spec"], expected);
    assert_eq!(
        exported("create kustomization shop --source shop --prune=false")["spec"],
        json!({"sourceRef": {"kind": "GitRepository", "name": "shop"}, "path": "./", "prune": false, "interval": "1m0s"})
    );
}

#[test]
fn the_namespace_comes_from_the_flag_then_the_environment() {
    let with_variable = |value: &str, line: &str| Output::of(command(line).env("FLUX_SYSTEM_NAMESPACE", value));
    for (line, expected) in [
        ("create ks a --source a --export", "gitops"),
        ("-n early create ks a --source a --export", "early"),
        ("create --export --namespace=middle ks a --source a", "middle"),
    ] {
        assert_eq!(parse_yaml(&with_variable("gitops", line).success())[0].namespace(), expected);
    }
    assert_says(&with_variable("Not/Valid", "get ks").failure(2), &["FLUX_SYSTEM_NAMESPACE"]);
    assert_says(&run("install --crds-only --export -n apps").stderr, &["--namespace has no effect"]);
}

#[test]
fn misuse_and_unimplemented_flags_exit_with_2_and_are_named() {
    for (line, named) in [
        ("install --crds-only --replicas 2".to_owned(), "--crds-only"),
        ("install --export --controller-arg=--no-such-flag".to_owned(), "--no-such-flag"),
        ("install --crds-only --components=source-controller".to_owned(), "does not implement --components"),
        ("get ks --as admin".to_owned(), "does not implement --as"),
        ("get ks -A -n apps".to_owned(), "--all-namespaces"),
        ("get all --watch".to_owned(), "--watch"),
        ("get ks --status-selector ready".to_owned(), "TYPE=STATUS"),
        ("get alerts".to_owned(), "alerts"),
        ("suspend ks".to_owned(), "--all"),
        ("get orphans --watch".to_owned(), "--watch"),
        ("delete orphans -A -n apps".to_owned(), "--all-namespaces"),
        ("approve apps".to_owned(), "KIND/NAME"),
        ("approve ks/a ks/b".to_owned(), "one unit"),
        ("trace a --kind Pod".to_owned(), "--api-version"),
        ("pause cm/a".to_owned(), "--for"),
        ("pause cm/a --for 0".to_owned(), "--for"),
        ("pause cm/a --for 1m --end".to_owned(), "--end"),
        ("resume ks a --all".to_owned(), "--all"),
        ("delete ks ../a".to_owned(), "../a"),
        ("reconcile source git a --with-source".to_owned(), "--with-source"),
        ("export ks a --with-credentials".to_owned(), "--with-credentials"),
        ("create ks a --source a --validation client".to_owned(), "does not implement --validation"),
        ("create ks a --source a --path ../up".to_owned(), "outside the source"),
        ("create ks a --source a --interval 5".to_owned(), "not a duration"),
        ("create source git a --branch main --url ssh://git@git.example/a --ca-file a".to_owned(), "ssh://"),
        ("create source git a --branch main --url git.example/a".to_owned(), "https://"),
        (GIT.to_owned(), "--branch"),
        (format!("{GIT} --branch main --private-key-file a"), "needs an ssh://"),
        (format!("{GIT} --branch main --provider github"), "github"),
        (format!("{GIT} --branch main -u me"), "--password"),
        (format!("{GIT} --branch main -u me -p hunter2 --export"), "--secret-ref"),
        ("get ks --token hunter2".to_owned(), "does not implement --token"),
    ] {
        let output = run(&line);
        assert_eq!(output.stdout, "", "{line}");
        let message = output.failure(2);
        assert_says(&message, &[named]);
        assert!(!message.contains("hunter2") && !message.contains('\u{1b}'), "{message}");
    }
}

#[test]
fn the_version_is_printed_even_without_a_cluster() {
    let version = json!({"bowline": concat!("v", env!("CARGO_PKG_VERSION"))});
    assert_eq!(serde_json::from_str::<Value>(&run("version --client -o json").success()).unwrap(), version);
    let output = run("version");
    assert_eq!(parse_yaml(&output.stdout), [version]);
    assert_says(&output.failure(1), &["/no/such/kubeconfig", "--client"]);
}

#[test]
fn completion_knows_kinds_and_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_says(&run(&format!("completion {shell}")).success(), &["kustomization", "with-source"]);
    }
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command("install --crds-only --export").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr).as_ref()), (Some(0), ""));
}
