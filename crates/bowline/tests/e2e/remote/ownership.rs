//! An identity means one object in each cluster.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Expect, Fields, Proxy};

use super::{kubeconfig, store, value_in, via, worlds};
use crate::promises::support::{delete_unit, roll_out_all};
use crate::tenants::{account, await_orphan};

#[test]
fn conflicts_and_moves_are_within_one_cluster_by_whatever_address() {
    let (world, remote) = worlds();
    let (side_door, back_door) = (Proxy::start(remote), Proxy::start(&world.cluster));
    store(&world, "side", "value", &kubeconfig(side_door.client()));
    // It may not read kube-system, so only its account shows that this is the controller's own cluster.
    world.apply(&account(&world.namespace, "tenant", "configmaps"));
    store(&world, "back", "value", &kubeconfig(&back_door.client().service_account(&world.namespace, "tenant")));
    let units = ["here", "there", "side", "back"];
    for unit in units {
        world.repo.write(&format!("{unit}/own.yaml"), config_map(unit, "red"));
    }
    for unit in ["here", "there"] {
        world.repo.write(&format!("{unit}/a.yaml"), config_map("a", unit));
        world.repo.write(&format!("{unit}/b.yaml"), config_map("b", unit));
    }
    world.deploy("here", "path: ./here");
    for (unit, secret) in [("there", "remote"), ("side", "side"), ("back", "back")] {
        world.deploy(unit, &via(secret, unit));
    }
    let uids = || [&world.cluster, remote].map(|it| it.get(CONFIG_MAP, &world.namespace, "a").uid().to_owned());
    let before = uids();

    world.repo.remove("here/a.yaml").write("back/a.yaml", config_map("a", "here"));
    world.repo.remove("there/a.yaml").write("side/a.yaml", config_map("a", "there"));
    // A claim in another cluster keeps nothing.
    world.repo.remove("there/b.yaml");
    roll_out_all(&world, &units);
    assert_eq!(uids(), before);
    assert_eq!([&world.cluster, remote].map(|it| value_in(it, &world, "b")), [Some("here".into()), None]);

    world.repo.write("there/a.yaml", config_map("a", "rival"));
    let revision = world.push("Contest");
    world.wait_for(KUSTOMIZATION, "there", Expect::not_ready("OwnershipConflict").message("/side").revision(&revision));
    world.wait_for(KUSTOMIZATION, "back", Expect::ready().revision(&revision));
    assert_eq!(value_in(remote, &world, "a").as_deref(), Some("there"));
}

#[test]
fn a_unit_pointed_at_another_cluster_reports_what_it_left_and_deletes_nothing_by_the_old_ledger() {
    let (world, remote) = worlds();
    let namespace = &world.namespace;
    world.repo.write("one/a.yaml", config_map("a", "red") + &config_map("b", "red"));
    world.repo.write("two/a.yaml", config_map("a", "red"));
    world.deploy("app", "path: ./one");
    // A copy with all the marks, as a restore makes.
    let mut copy = world.get(CONFIG_MAP, "b");
    copy["metadata"]
        .as_object_mut()
        .unwrap()
        .retain(|key, _| ["name", "labels", "annotations"].contains(&key.as_str()));
    remote.apply(namespace, &copy.to_string());
    let survivors = || [&world.cluster, remote].map(|it| ["a", "b"].map(|name| value_in(it, &world, name).is_some()));

    world.kustomization("app", &via("remote", "two"));
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().message("2 left in another cluster"));
    world.wait_for_event(KUSTOMIZATION, "app", "/b is left in place: its unit was pointed at another cluster");
    await_orphan(&world, &[&format!("ConfigMap/{namespace}/a"), "the controller's own cluster"]);
    assert!(world.bowline(&["delete", "orphans", "configmap/a", "--yes"]).failure(1).contains("works no longer"));
    assert!(world.bowline(&["trace", "configmap/a"]).success().contains("pointed at another cluster"));
    assert!(world.bowline(&["pause", "configmap/a", "--for=1m"]).failure(1).contains("another cluster"));
    assert_eq!(survivors(), [[true; 2]; 2]);

    // Back again, what it had is its own, and an old record is no ground for a deletion.
    world.kustomization("app", "path: ./two");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("DeletionHeld").message("/b: the ledger was written for"));
    world.bowline(&["approve", "kustomization/app", "--yes"]).success();
    delete_unit(&world, "app");
    assert_eq!(survivors(), [[false; 2], [true; 2]]);
    await_orphan(&world, &[&format!("ConfigMap/{namespace}/a"), remote.url()]);
    world.bowline(&["delete", "orphans", "--forget", "--yes"]).success();
    assert_eq!(world.bowline(&["get", "orphans"]).success(), "");
    assert_eq!(survivors(), [[false; 2], [true; 2]]);
}
