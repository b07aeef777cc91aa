//! A remote cluster, or the way into it, goes away.

use std::net::TcpListener;

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Expect, Proxy};
use serde_json::json;

use super::{kubeconfig, store, value_in, via, worlds};
use crate::helm::{manifest, with_chart};
use crate::promises::support::delete_unit;
use crate::tenants::await_orphan;

#[test]
fn the_kubeconfig_outlives_its_unit_and_without_it_the_unit_leaves_orphans() {
    let (world, remote) = worlds();
    let data = json!({"value": kubeconfig(remote)});
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "spoke"}, "stringData": data});
    world.repo.write("root/secret.yaml", secret.to_string()).write("root/keep.yaml", config_map("keep", "red"));
    world.repo.write("root/child.yaml", world.kustomization_manifest("child", &via("spoke", "child")));
    world.repo.write("child/a.yaml", config_map("a", "red")).write("lone/b.yaml", config_map("b", "red"));
    world.deploy("root", "path: ./root\nwait: true");
    world.deploy("lone", &via("remote", "lone"));
    remote.get(CONFIG_MAP, &world.namespace, "a");

    world.repo.remove("root/secret.yaml").remove("root/child.yaml");
    world.roll_out("root");
    assert!(world.find(SECRET, "spoke").is_none() && value_in(remote, &world, "a").is_none());

    world.apply(&config_map("b", "local"));
    world.delete(SECRET, "remote");
    delete_unit(&world, "lone");
    await_orphan(&world, &[&format!("ConfigMap/{}/b", world.namespace), "credentials", remote.url()]);
    assert!(value_in(remote, &world, "b").is_some());

    store(&world, "remote", "value", &kubeconfig(remote));
    world.bowline(&["delete", "orphans", "--yes"]).success();
    assert_eq!([remote, &world.cluster].map(|it| value_in(it, &world, "b")), [None, Some("local".into())]);
}

#[test]
fn a_cluster_that_is_down_or_hangs_troubles_only_its_own_units_and_their_deletion_ends() {
    let (world, remote) = worlds();
    let door = Proxy::start(remote);
    store(&world, "door", "value", &kubeconfig(door.client()));
    world.repo.write("local/a.yaml", config_map("a", "red")).write("local/b.yaml", config_map("b", "red"));
    world.deploy("local", "path: ./local");
    for (unit, secret, timeout) in [("patient", "door", "1h"), ("hasty", "door", "30s"), ("hung", "remote", "1h")] {
        world.repo.write(&format!("{unit}/a.yaml"), config_map(unit, "red"));
        world.deploy(unit, &format!("{}\ntimeout: {timeout}", via(secret, unit)));
    }

    door.stop();
    for unit in ["hasty", "patient"] {
        world.delete(KUSTOMIZATION, unit);
    }
    // It takes connections and never answers.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("https://{}", silent.local_addr().unwrap());
    store(&world, "remote", "value", &kubeconfig(remote).replace(remote.url(), &address));
    world.wait_for(KUSTOMIZATION, "hung", Expect::not_ready("ReconciliationFailed").message(&address));

    // Were it at home, a sibling that has changed and cannot be rendered would hold this deletion.
    world.repo.remove("local/b.yaml").write("hung/b.yaml", config_map("b", "red"));
    world.roll_out("local");
    assert!(world.find(CONFIG_MAP, "b").is_none());

    let stuck = Expect::not_ready("PruneFailed").message("cannot reach").message("spec.deletionPolicy to Orphan");
    world.wait_for(KUSTOMIZATION, "patient", stuck);
    world.patch(KUSTOMIZATION, "patient", json!({"spec": {"deletionPolicy": "Orphan"}}));
    for (unit, reason) in [("patient", "deleted without its objects"), ("hasty", "its cluster did not answer")] {
        world.wait_gone(KUSTOMIZATION, unit);
        await_orphan(&world, &[&format!("ConfigMap/{}/{unit}", world.namespace), reason]);
        assert!(value_in(remote, &world, unit).is_some());
    }

    store(&world, "remote", "value", &kubeconfig(remote));
    world.wait_for(KUSTOMIZATION, "hung", Expect::ready());
    assert!(value_in(remote, &world, "b").is_some());
}

#[test]
fn a_release_is_uninstalled_before_its_kubeconfig_goes_and_can_be_abandoned_when_its_cluster_is_down() {
    let (world, remote) = worlds();
    let (world, door) = (with_chart(world), Proxy::start(remote));
    let release = |name, secret: &str| {
        manifest(&world, name, &config_map(name, "red"), &format!("kubeConfig: {{secretRef: {{name: {secret}}}}}"))
    };
    let data = json!({"value": kubeconfig(remote)});
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "spoke"}, "stringData": data});
    world.repo.write("root/keep.yaml", config_map("keep", "red"));
    world.repo.write("root/app.yaml", format!("{secret}\n---\n{}", release("app", "spoke")));
    world.deploy("root", "path: ./root\nwait: true");
    let records = || remote.list(SECRET, &world.namespace).len();
    assert_eq!((value_in(remote, &world, "app"), records()), (Some("red".into()), 1));
    assert!(world.find(CONFIG_MAP, "app").is_none());

    world.repo.remove("root/app.yaml");
    world.roll_out("root");
    assert!(world.find(SECRET, "spoke").is_none());
    assert_eq!((value_in(remote, &world, "app"), records()), (None, 0));

    store(&world, "door", "value", &kubeconfig(door.client()));
    world.apply(&release("stranded", "door"));
    world.wait_for(HELM_RELEASE, "stranded", Expect::ready());
    door.stop();
    world.delete(HELM_RELEASE, "stranded");
    let stuck = Expect::not_ready("UninstallFailed").message("cannot reach").message("suspend it");
    world.wait_for(HELM_RELEASE, "stranded", stuck);
    world.patch(HELM_RELEASE, "stranded", json!({"spec": {"suspend": true}}));
    world.wait_gone(HELM_RELEASE, "stranded");
    await_orphan(&world, &[&format!("ConfigMap/{}/stranded", world.namespace)]);
}
