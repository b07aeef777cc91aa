//! Apps that kapp itself has deployed.

use bowline_testbed::kinds::{CONFIG_MAP, DEPLOYMENT, JOB, SERVICE};
use bowline_testbed::manifests::{config_map, job};
use bowline_testbed::{Fields, Kind, parse_yaml};
use md5::{Digest, Md5};
use serde_json::{Value, json};

use super::{APP_LABEL, Shop, annotated, assert_has, label, operations, reader, service};

const VALUE: &str = "1700000000123456789";

/// Creates the object as kapp does, under the name `NAME` + `suffix`.
#[track_caller]
fn create_as_kapp(shop: &Shop, kind: Kind<'_>, manifest: &str, suffix: &str) -> Value {
    let mut object = parse_yaml(manifest).remove(0);
    let group = kind.0.split_once('/').map_or("", |(group, _)| group);
    let key = format!("{}/{group}/{}/{}", shop.namespace, kind.1, object.name());
    let labels =
        [(APP_LABEL, VALUE.into()), ("kapp.k14s.io/association", format!("v1.{}", hex::encode(Md5::digest(&key))))];
    for (key, value) in labels {
        object["metadata"]["labels"][key] = json!(value);
        if object["spec"]["template"].is_object() {
            object["spec"]["template"]["metadata"]["labels"][key] = json!(value);
        }
    }
    let selector = if kind.1 == "Service" { "/spec/selector" } else { "/spec/selector/matchLabels" };
    object.pointer_mut(selector).into_iter().for_each(|selector| selector[APP_LABEL] = VALUE.into());
    object["metadata"]["name"] = format!("{}{suffix}", object.name()).into();
    object["metadata"]["namespace"] = shop.namespace.clone().into();
    object["metadata"]["annotations"]["kapp.k14s.io/original"] = object.to_string().into();
    object["metadata"]["annotations"]["kapp.k14s.io/original-diff-md5"] = "58e0494c51d30eb3494f7c9198986bb9".into();
    object["metadata"]["annotations"]["kapp.k14s.io/identity"] = format!("v1;{key}{suffix};{}", kind.0).into();
    create(shop, kind, &object)
}

#[track_caller]
fn create(shop: &Shop, kind: Kind<'_>, object: &Value) -> Value {
    let path = format!("{}?fieldManager=kapp", shop.cluster.path(kind, &shop.namespace, "").trim_end_matches('/'));
    shop.cluster.request("POST", &path, Some(object)).unwrap()
}

#[track_caller]
fn record_as_kapp(shop: &Shop) {
    let kinds = [("", "ConfigMap"), ("", "Service"), ("apps", "Deployment"), ("batch", "Job")];
    let spec = json!({
        "labelKey": APP_LABEL, "labelValue": VALUE, "lastChangeName": "shop-change-abcde",
        "lastChange": {"startedAt": "2024-01-01T00:00:00.5Z", "successful": true, "namespaces": [shop.namespace]},
        "usedGKs": kinds.map(|(group, kind)| json!({"Group": group, "Kind": kind})),
    });
    let history = json!({"kapp.k14s.io/is-app-change": "", "kapp.k14s.io/app-change-app": "shop",
        "kapp.k14s.io/app-change-app-label": VALUE});
    for (name, labels) in [("shop", json!({"kapp.k14s.io/is-app": ""})), ("shop-change-abcde", history)] {
        let metadata = json!({"name": name, "labels": labels});
        create(shop, CONFIG_MAP, &json!({"metadata": metadata, "data": {"spec": spec.to_string()}}));
    }
}

#[test]
fn nothing_is_recreated_or_rolled_and_what_leaves_later_is_pruned() {
    let shop = Shop::new();
    let settings = |value| annotated(&config_map("settings", value), &["versioned: ''"]);
    let migration = annotated(&job("migrate", "job:1"), &["update-strategy: always-replace"]);
    let seed = annotated(&config_map("seed", "red"), &["update-strategy: skip"]);
    let two_keys = config_map("plain", "red").replace("\n---", "\n  extra: blue\n---");
    record_as_kapp(&shop);
    create_as_kapp(&shop, CONFIG_MAP, &settings("red"), "-ver-6");
    let before = [
        (CONFIG_MAP, create_as_kapp(&shop, CONFIG_MAP, &settings("blue"), "-ver-7")),
        (CONFIG_MAP, create_as_kapp(&shop, CONFIG_MAP, &two_keys, "")),
        (CONFIG_MAP, create_as_kapp(&shop, CONFIG_MAP, &seed, "")),
        (DEPLOYMENT, create_as_kapp(&shop, DEPLOYMENT, &reader("web", "settings-ver-7"), "")),
        (SERVICE, create_as_kapp(&shop, SERVICE, &service("web", "type: NodePort"), "")),
        (JOB, create_as_kapp(&shop, JOB, &migration, "")),
    ];

    let rest = reader("web", "settings") + &service("web", "type: NodePort") + &migration;
    let changes = shop.try_deploy(&(settings("blue") + &two_keys + &seed + &rest), "-c").success();
    let is_plain_adoption = |it: &String| it.starts_with("adopt ");
    assert!(operations(&changes).iter().all(is_plain_adoption) && !changes.contains("changed"), "{changes}");
    assert_has(&changes, &["from kapp", "5 adopt"]);
    for (kind, before) in &before {
        let now = shop.get(*kind, before.name());
        assert_eq!((now.uid(), &now["spec"], &now["data"]), (before.uid(), &before["spec"], &before["data"]));
        assert_eq!(label(&now), VALUE);
    }
    assert_eq!(shop.names(CONFIG_MAP), ["plain", "seed", "settings-ver-6", "settings-ver-7"]);

    let secret = super::secret("added", "a: b");
    shop.deploy(&(config_map("plain", "red") + &secret));
    assert_eq!(shop.names(CONFIG_MAP), ["plain"]);
    assert_eq!(shop.get(CONFIG_MAP, "plain")["data"], json!({"value": "red"}));
    // kapp would find the app as it is now.
    let spec: Value = serde_json::from_str(shop.get(CONFIG_MAP, "shop").text("/data/spec")).unwrap();
    assert_eq!(spec["labelValue"], VALUE);
    assert_eq!(spec["usedGKs"], json!([{"Group": "", "Kind": "ConfigMap"}, {"Group": "", "Kind": "Secret"}]));
}

#[test]
fn what_the_first_command_drops_goes_once_it_is_confirmed() {
    let shop = Shop::new();
    record_as_kapp(&shop);
    create_as_kapp(&shop, CONFIG_MAP, &config_map("kept", "red").replace("\n---", "\n  extra: blue\n---"), "");
    create_as_kapp(&shop, CONFIG_MAP, &config_map("dropped", "red"), "");
    let changes = shop.try_deploy(&config_map("kept", "red"), "-c").success();
    assert_has(&changes, &["-   extra: blue", "from kapp, and changed", "@@ delete ConfigMap/"]);
    assert_eq!(shop.names(CONFIG_MAP), ["kept"]);
    assert_eq!(shop.get(CONFIG_MAP, "kept")["data"], json!({"value": "red"}));

    let untouched = Shop::new();
    record_as_kapp(&untouched);
    create_as_kapp(&untouched, CONFIG_MAP, &config_map("a", "red"), "");
    assert_eq!(operations(&untouched.kapp("delete -a shop -y").success()), ["delete ConfigMap/a"]);
    assert!(untouched.list(CONFIG_MAP).iter().all(|it| it.name() == "kube-root-ca.crt"));
}
