//! The same pages and buttons on each kind of unit.

use bowline_testbed::kinds::{APP, CONFIG_MAP, HELM_RELEASE, KUSTOMIZATION};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Expect, Fields, Kind, World};
use serde_json::{Value, json};

use super::Page;
use crate::promises::support::value_of;
use crate::{app, helm, kluctl_deployment, world};

/// `deploy` has the unit `name` deploy the manifests that it is given, and waits for that.
fn operate(world: &World, page: &Page, kind: Kind, name: &str, deploy: impl Fn(&str)) {
    deploy(&config_map(name, "red"));
    deploy(&config_map(name, "blue"));
    page.go_to("Overview");
    page.wait_for(&format!("tr[data-name={name}]"), &["Ready", kind.1]);
    page.show(kind, name, "objects");
    page.wait_for(".objects tr", &["ConfigMap", name, "Ready", "all.y"]);

    page.activate(".tabs a", "History");
    page.wait_for("tr[data-name='2']", &["Healthy", "Current"]);
    page.activate("tr[data-name='1'] button", "Roll back");
    page.confirm("Roll back to 1");
    page.wait_for("h1", &["Rolled back"]);
    page.wait_for_success();
    assert_eq!(value_of(world, name), "red");
    resume(page);
    assert_eq!(value_of(world, name), "blue");

    page.activate(".tabs a", "Drift");
    page.activate("button", "Compare");
    page.wait_for(".empty", &["No drift"]);
    // Some units repair drift at once, some report it, and some leave it.
    world.controller.stop();
    let edit = |value| {
        world.cluster.patch_as("kubectl-edit", CONFIG_MAP, &world.namespace, name, json!({"data": {"value": value}}));
    };
    edit("edited");
    page.activate("button", "Compare again");
    page.wait_for(".change", &["update", &format!("/{name}"), "- .data.value: edited", "+ .data.value: blue"]);
    edit("blue");

    page.activate("button", "Suspend");
    page.wait_for("h1", &["Suspended"]);
    world.controller.restart();
    resume(page);

    let before = latest_request(&world.get(kind, name));
    page.activate("button.primary", "Reconcile");
    page.wait_for_success();
    assert_ne!(latest_request(&world.get(kind, name)), before);
    page.assert_no_errors();
}

fn latest_request(unit: &Value) -> String {
    let kluctl = unit.text("/status/reconcileRequestResult/request/requestValue");
    [unit.annotation("reconcile.fluxcd.io/requestedAt"), kluctl].concat()
}

fn resume(page: &Page) {
    page.activate("button", "Resume");
    page.confirm("Resume");
    page.wait_for("h1", &["Ready"]);
    page.wait_for_success();
}

#[test]
fn a_kustomization_and_a_helm_release_are_operated() {
    let world = helm::with_chart(world());
    let page = Page::open(&world);
    operate(&world, &page, KUSTOMIZATION, "plain", |manifests| {
        world.repo.write("plain/all.yaml", manifests);
        world.deploy("plain", "path: ./plain");
    });
    operate(&world, &page, HELM_RELEASE, "charted", |manifests| {
        world.apply(&helm::manifest(&world, "charted", manifests, ""));
        world.wait_for(HELM_RELEASE, "charted", Expect::ready());
    });
}

#[test]
fn a_kluctl_deployment_of_either_group_is_operated() {
    let world = world();
    let page = Page::open(&world);
    for (kind, name) in kluctl_deployment::GROUPS {
        operate(&world, &page, kind, name, |manifests| {
            kluctl_deployment::project(&world, name, manifests);
            let commit = world.repo.commit("Change");
            world.apply(&world.kluctl_manifest(kind, name, ""));
            kluctl_deployment::reconcile(&world, kind, name);
            world.wait_for(kind, name, Expect::ready().revision(&commit));
        });
    }
}

#[test]
fn an_app_is_operated() {
    let world = app::world();
    operate(&world, &Page::open(&world), APP, "shop", |manifests| {
        world.repo.write("shop/all.yml", manifests);
        app::deploy(&world, "shop", "");
    });
}
