//! Which objects are an app's.

use bowline_testbed::kinds::{CONFIG_MAP, CRD, DEPLOYMENT, SECRET};
use bowline_testbed::manifests::{config_map, deployment, widget_definition, with_metadata};
use bowline_testbed::{Fields, Kind, Output, eventually, unique_name};

use super::{Shop, assert_has, label, operations};

#[test]
fn a_namesake_of_another_kind_is_never_touched_and_adoptions_are_listed_apart() {
    let (shop, group) = (Shop::new(), format!("{}.example.com", unique_name("kapp")));
    let gadgets = widget_definition(&group).replace("idget", "adget").replace("Namespaced", "Cluster");
    let gadgets = gadgets.replace("wadget", "gadget").replace("Wadget", "Gadget");
    shop.apply(&(widget_definition(&group) + &gadgets));
    let api_version = format!("{group}/v1");
    let resource = |kind: &str| format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: postgres}}\n---\n");
    for kind in ["widgets", "gadgets"] {
        eventually("the kind to be served", || {
            shop.cluster.request("GET", &format!("/apis/{api_version}/{kind}"), None)
        });
    }
    let gadget = shop.apply(&resource("Gadget")).remove(0);
    let found = shop.apply(&config_map("found", "red")).remove(0);

    let changes = shop.deploy(&(resource("Widget") + &config_map("found", "blue")));
    let (others, adoptions) = changes.split_once("Adoptions").unwrap();
    assert_eq!([operations(others), operations(adoptions)], [["create Widget/postgres"], ["adopt ConfigMap/found"]]);
    assert_eq!(shop.uid(CONFIG_MAP, "found"), found.uid());

    shop.kapp("delete -a shop -y").success();
    assert!(shop.find(Kind(&api_version, "Widget"), "postgres").is_none());
    assert_eq!(shop.cluster.get(Kind(&api_version, "Gadget"), "", "postgres"), gadget);
    ["widgets", "gadgets"].iter().for_each(|plural| shop.cluster.delete(CRD, "", &format!("{plural}.{group}")));
}

#[test]
fn another_apps_object_is_taken_only_on_request() {
    let shop = Shop::new();
    shop.apply(&with_metadata(&config_map("a", "theirs"), "labels: {kapp.k14s.io/app: '17'}"));
    assert_has(&shop.try_deploy(&config_map("a", "ours"), "").failure(1), &["belongs to another app", "=17"]);
    shop.try_deploy(&config_map("a", "ours"), "--dangerous-override-ownership-of-existing-resources").success();

    let rival = Output::with_input(&mut shop.kapp_command("deploy -a rival -f - -y"), &config_map("a", "rival"));
    assert_has(&rival.failure(1), &["belongs to KappApp/"]);
    assert_eq!(shop.get(CONFIG_MAP, "a").text("/data/value"), "ours");
}

#[test]
fn an_app_outlives_a_new_name_and_the_loss_of_its_ledger_or_its_record() {
    let shop = Shop::new();
    // The record makes way for an object of the app's own name.
    let manifests = deployment("web", "web:1") + &config_map("shop", "red");
    let former = "deploy -a stall -f - -y --wait=false";
    Output::with_input(&mut shop.kapp_command(former), &(manifests.clone() + &config_map("old", "red"))).success();
    let web = shop.get(DEPLOYMENT, "web");

    let renamed = shop.try_deploy(&(manifests.clone() + &config_map("old", "red")), "--prev-app stall").success();
    assert!(operations(&renamed).is_empty(), "{renamed}");
    assert!(shop.find(CONFIG_MAP, "stall").is_none());

    shop.list(SECRET).iter().for_each(|ledger| shop.delete(SECRET, ledger.name()));
    assert_eq!(operations(&shop.deploy(&manifests)), ["delete ConfigMap/old"]);
    shop.delete(CONFIG_MAP, "shop.apps.k14s.io");
    assert!(operations(&shop.deploy(&manifests)).is_empty());

    let now = shop.get(DEPLOYMENT, "web");
    assert_eq!((now.uid(), label(&now), &now["spec"]), (web.uid(), label(&web), &web["spec"]));
    assert_eq!(shop.names(CONFIG_MAP), ["shop"]);
    assert!(shop.find(CONFIG_MAP, "shop.apps.k14s.io").is_some());
}
