//! Syncs the example repository to a real control plane, disturbs it, and checks that each disturbance is put right.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use bowline_testbed::kinds::{CONFIG_MAP, DEPLOYMENT, KUSTOMIZATION};
use bowline_testbed::{Cluster, Dashboard, Expect, Fields, Output, World, WorldOptions};

use crate::{cargo, cluster, setup};

const NAMESPACE: &str = "harbour";
const APP: &str = "harbour";
const HOURS_FILE: &str = "base/opening-hours.yaml";

pub(crate) fn run(keep: bool) -> Result<()> {
    setup::run()?;
    let binary = cargo::build_bowline()?;

    heading("Start etcd, kube-apiserver, kube-controller-manager, a Git server and `bowline controller`");
    let cluster = Cluster::start();
    let options = WorldOptions { cluster: Some(&cluster), namespace: Some(NAMESPACE), ..WorldOptions::default() };
    let world = World::start_with(&binary, options);
    println!("All are on loopback. There is no kubelet: a stand-in marks Pods ready, and no container runs.");

    sync(&world)?;
    rename(&world)?;
    edit_by_hand(&world);
    delete_by_hand(&world);
    remove(&world)?;

    if keep {
        hand_over(&world, &binary);
        let dashboard = Dashboard::start(&mut world.command());
        println!("\nThe dashboard: {}", dashboard.url);
        cluster::wait_for_interrupt();
    }
    delete_everything(&world)?;
    println!("\nEvery step was checked against the cluster. To play with it yourself: cargo xtask demo --keep");
    Ok(())
}

fn sync(world: &World) -> Result<()> {
    heading("Sync examples/harbour");
    world.repo.copy_in(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/harbour"), ".");
    let commit = world.repo.commit("Open the shop");
    bowline(world, &format!("create source git {APP} --url={} --branch=main --interval=5s", world.repo.url()));
    let options = format!("--path=./overlays/production --target-namespace={NAMESPACE} --prune --wait --interval=10m");
    bowline(world, &format!("create kustomization {APP} --source={APP} {options}"));
    world.wait_for(KUSTOMIZATION, APP, Expect::ready().revision(&commit));
    bowline(world, &format!("tree kustomization {APP}"));
    kubectl(world, "get deployments");
    ensure!(world.get(DEPLOYMENT, "storefront")["status"]["availableReplicas"] == 2, "Ready came before the Pods");
    Ok(())
}

fn rename(world: &World) -> Result<()> {
    heading("Rename a ConfigMap in Git");
    world.get(CONFIG_MAP, "opening-hours");
    world.repo.write(HOURS_FILE, world.repo.read(HOURS_FILE).replace("name: opening-hours", "name: shop-hours"));
    push(world, "Rename opening-hours to shop-hours");
    kubectl(world, "get configmaps");
    ensure!(world.find(CONFIG_MAP, "shop-hours").is_some(), "shop-hours was not created");
    ensure!(world.find(CONFIG_MAP, "opening-hours").is_none(), "opening-hours was left behind");
    println!("shop-hours is there, and opening-hours is gone.");
    Ok(())
}

fn edit_by_hand(world: &World) {
    heading("Edit a Deployment by hand");
    let started = Instant::now();
    kubectl(world, "set image deployment/storefront storefront=nginx:latest");
    world.wait(DEPLOYMENT, "storefront", |it| it.text("/spec/template/spec/containers/0/image") == "nginx:1.27");
    println!("The image is nginx:1.27 again after {:.2?}, although the interval is 10m.", started.elapsed());
}

fn delete_by_hand(world: &World) {
    heading("Delete a ConfigMap by hand");
    let old = world.get(CONFIG_MAP, "shop-hours");
    let started = Instant::now();
    kubectl(world, "delete configmap shop-hours --wait=false");
    world.wait(CONFIG_MAP, "shop-hours", |it| it.uid() != old.uid() && it["data"] == old["data"]);
    println!("It is back after {:.2?}.", started.elapsed());
}

fn remove(world: &World) -> Result<()> {
    heading("Remove that ConfigMap from Git");
    let list = "base/kustomization.yaml";
    world.repo.remove(HOURS_FILE).write(list, world.repo.read(list).replace("  - opening-hours.yaml\n", ""));
    push(world, "Drop the opening hours");
    kubectl(world, "get configmaps");
    ensure!(world.find(CONFIG_MAP, "shop-hours").is_none(), "shop-hours was not pruned");
    println!("This time it stays gone.");
    bowline(world, "get all");
    Ok(())
}

fn delete_everything(world: &World) -> Result<()> {
    heading("Delete the Kustomization");
    kubectl(world, &format!("delete kustomization {APP} --timeout=2m"));
    let selector = format!("--selector=kustomize.toolkit.fluxcd.io/name={APP}");
    let left = world.kubectl(&["get", "configmaps,deployments,poddisruptionbudgets,services", &selector]).success();
    ensure!(left.is_empty(), "these were left behind:\n{left}");
    println!("Everything that it made is gone.");
    Ok(())
}

fn hand_over(world: &World, binary: &Path) {
    heading("Your turn, in another terminal");
    world.cluster.kubectl(&["config", "set-context", "--current", "--namespace", NAMESPACE]).success();
    let programs = [binary.to_owned(), bowline_testbed::Tool::Kubectl.path()];
    let folders: Vec<_> = programs.iter().filter_map(|it| it.parent()).map(|it| it.display().to_string()).collect();
    println!("export KUBECONFIG='{}'", world.cluster.kubeconfig().display());
    println!("export PATH='{}':\"$PATH\"", folders.join(":"));
    println!("cd '{}'", world.repo.path().display());
    println!("\nThat folder is a clone of {}: commit and push, and the cluster follows.", world.repo.url());
    println!("The controller watches the namespace {NAMESPACE} and logs to {}.", world.controller.log_path().display());
}

fn push(world: &World, message: &str) {
    println!("$ git commit -am {message:?} && git push");
    let commit = world.repo.commit(message);
    bowline(world, &format!("reconcile source git {APP}"));
    world.wait_for(KUSTOMIZATION, APP, Expect::ready().revision(&commit));
}

fn heading(title: &str) {
    println!("\n== {title}");
}

fn bowline(world: &World, arguments: &str) {
    show("bowline", arguments, |words| world.bowline(words));
}

fn kubectl(world: &World, arguments: &str) {
    show("kubectl", arguments, |words| world.kubectl(words));
}

/// Prints a command, runs it, and prints what it said. It must succeed.
fn show(program: &str, arguments: &str, run: impl FnOnce(&[&str]) -> Output) {
    println!("$ {program} {arguments}");
    let output = run(&arguments.split(' ').collect::<Vec<_>>());
    for line in output.stderr.lines().chain(output.stdout.lines()) {
        println!("  {line}");
    }
    output.success();
}
