use bowline_manifest::ObjectId;
use bowline_plan::OwnerMark;
use serde_json::json;

use super::{Case, applied, object, writes_record};
use crate::kapp::{APP_LABEL, Command, Driver, OptionError, Options};

const MIXED: &str = "kind: ConfigMapList\napiVersion: v1\nitems:\n- metadata: {name: a}\n\
    - metadata: {name: b, namespace: far}\n\
    ---\n---\nkind: Namespace\napiVersion: v1\nmetadata: {name: far, namespace: nonsense}\n";

#[test]
fn namespaces_are_defaulted_forced_or_mapped() {
    let mut case = Case::new();
    let ids = |case: &Case| {
        let deployment = case.lower_text(MIXED).unwrap();
        let mut ids: Vec<_> = deployment.graph.applies().map(|step| step.desired.id.to_string()).collect();
        ids.sort();
        (ids.join(" "), deployment.defaulted, Vec::from_iter(deployment.named_namespaces))
    };
    assert_eq!(ids(&case), ("ConfigMap/far/b ConfigMap/home/a Namespace/far".into(), 1, vec!["far".into()]));
    case.options.map_ns = vec!["home=one".into(), "far=two".into()];
    assert_eq!(ids(&case), ("ConfigMap/one/a ConfigMap/two/b Namespace/far".into(), 0, vec![]));
    case.options.into_ns = Some("far".into());
    assert_eq!(ids(&case).0, "ConfigMap/two/a ConfigMap/two/b Namespace/far");
}

#[test]
fn no_record_is_created_in_a_remote_cluster() {
    let mut case = Case::new();
    assert!(writes_record(&case.lower_text(MIXED).unwrap()));
    case.app.driver = Driver::RemoteController;
    assert!(!writes_record(&case.lower_text(MIXED).unwrap()));
}

#[test]
fn a_workload_that_moves_in_keeps_its_selector_and_its_service_still_finds_it() {
    let pods = |labels: &serde_json::Value| {
        let template = json!({"metadata": {"labels": labels}});
        json!({"spec": {"selector": {"matchLabels": labels}, "template": template}})
    };
    let wanted = [
        object("apps/v1", "Deployment", "web", pods(&json!({"app": "web"}))),
        object("v1", "Service", "web", json!({"spec": {"selector": {"app": "web"}}})),
    ];
    let fresh = Case::new().lower(&wanted).unwrap();
    assert_eq!(applied(&fresh, "Service")["spec"]["selector"], json!({"app": "web", APP_LABEL: fresh.label}));

    for selector in [json!({"app": "web", APP_LABEL: "17"}), json!({"app": "web"})] {
        let (mut case, mut live) = (Case::new(), object("apps/v1", "Deployment", "web", pods(&selector)));
        OwnerMark { unit: ObjectId { name: "other".into(), ..case.ledger.unit.clone() }, nonce: 1.into() }
            .stamp(&mut live);
        case.live.insert(live.id(), live);
        let moved = case.lower(&wanted).unwrap();
        assert_eq!(applied(&moved, "Deployment")["spec"]["selector"]["matchLabels"], selector);
        assert_eq!(applied(&moved, "Service")["spec"]["selector"], json!({"app": "web"}));
    }
}

#[test]
fn mistakes_are_named_with_their_line() {
    let config = |rules: &str| format!("apiVersion: kapp.k14s.io/v1alpha1\nkind: Config\n{rules}");
    let annotated = |it: &str| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c, annotations: {{{it}}}}}");
    for (text, complaint) in [
        (config("minimumRequiredVersion: 0.99.0"), "stands for kapp 0.63.2"),
        (config("minimumRequiredVersion: v0.1.0"), "is not a version"),
        (config("rebaseRule: []"), "unknown field `rebaseRule`"),
        (config("rebaseRules: [{path: [a], type: move}]"), "rebaseRules[0]: its type must be copy or remove"),
        (config("rebaseRules: [{path: [{regex: '('}], type: remove}]"), "is not a regular expression"),
        (config("waitRules: [{resourceMatchers: [{nameMatcher: {}}]}]"), "unknown variant `nameMatcher`"),
        (
            config("changeGroupBindings: [{name: '{crd-kind}', resourceMatchers: [{allMatcher: {}}]}]"),
            "has no {crd-kind}",
        ),
        (annotated("kapp.k14s.io/change-rule: upsert after db"), "is not of the form"),
        (annotated("kapp.k14s.io/delete-strategy: keep"), "is not orphan"),
        (annotated("kapp.k14s.io/versioned: , kapp.k14s.io/num-versions: '0'"), "not a number above 0"),
        (annotated("kapp.k14s.io/nonce: x"), "must be empty"),
        (annotated("kapp.k14s.io/renew-duration: 1d"), "is not a duration"),
        ("apiVersion: v1\nkind: Pod\nmetadata: {generateName: p-}".into(), "the Pod has no metadata.name"),
        ("apiVersion: v1\nkind: Pod\nmetadata: {name: p, labels: [a]}".into(), "its labels must be a mapping"),
        (
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c, labels: {kapp.k14s.io/config: ''}}".into(),
            "config.yml",
        ),
        ("- a".into(), "not a mapping"),
    ] {
        let error = Case::new().lower_text(&format!("{text}\n---\n{MIXED}")).unwrap_err().to_string();
        assert!(error.starts_with("app.yml:") && error.contains(complaint), "{text}: {error}");
    }
}

#[test]
fn raw_options_are_those_that_kapp_controller_allows() {
    let parse = |command, option: &str| Options::default().with_raw(command, &[option.to_owned()]);
    assert_eq!(parse(Command::Delete, "--wait-timeout=1m30s").unwrap().wait_timeout.as_secs(), 90);
    assert_eq!(parse(Command::Deploy, "--app-changes-max-to-keep=5"), Ok(Options::default()));
    assert_eq!(
        parse(Command::Deploy, "--apply-ignored=true"),
        Err(OptionError::Unsupported("--apply-ignored=true".into()))
    );
    for (command, option) in [
        (Command::Deploy, "--wait"),
        (Command::Deploy, "--wait=maybe"),
        (Command::Deploy, "--allow-check=true"),
        (Command::Deploy, "--filter={\"resource\":{\"kind\":[]}}"),
        (Command::Delete, "--patch=true"),
        (Command::Inspect, "--kubeconfig=other"),
    ] {
        assert!(matches!(parse(command, option), Err(OptionError::Invalid(_))), "{option}");
    }
}
