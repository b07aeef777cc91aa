//! What becomes of the old controllers' flags.

use bowline_testbed::manifests::config_map;

use super::*;

/// Replaces the flags of one of the world's controllers.
fn run_with(world: &World, name: &str, flags: &[&str]) {
    world.apply(&controller(name, &[&[CONFINED], flags].concat()).to_string());
}

#[test]
fn the_stricter_of_two_controllers_counts_and_an_upgrade_keeps_it() {
    let world = flux_world();
    let strict = ["--default-service-account", "tenant", "--no-remote-bases", "--feature-gates=ExternalArtifact=true"];
    run_with(&world, FLUX[1], &strict);
    let mut lax =
        controller(FLUX[2], &[CONFINED, "--insecure-kubeconfig-tls", "--feature-gates=UseHelm3Defaults=true"]);
    lax["spec"]["template"]["spec"]["containers"][0]["env"][0] =
        json!({"name": "HTTPS_PROXY", "value": "http://a:hunter2@proxy.invalid"});
    world.apply(&lax.to_string());
    run_with(&world, FLUX[3], &["--no-cross-namespace-refs=true", "--default-service-account=for-cloud-logins"]);

    let carried = [
        CONFINED,
        "--default-service-account=tenant",
        "--no-cross-namespace-refs",
        "--no-remote-bases",
        "--feature-gates=UseHelm3Defaults=true",
    ];
    let report = dry_run(&world, &[], 0);
    assert_eq!((&report["flags"], &report["variables"]), (&json!(carried), &json!(["HTTPS_PROXY"])));
    assert!(!report.to_string().contains("hunter2"));
    let loosened = dry_run(&world, &["--force", "--controller-arg=--no-remote-bases=false"], 1);
    assert_findings(&loosened, "obstacle", &[(FLUX[1], "--no-remote-bases would be lost")]);

    adopt(&world, &["-s", "--image=registry.test/bowline:1"]).success();
    adopt(&world, &["-s"]).success();
    let container =
        |world: &World| world.get(DEPLOYMENT, "bowline")["spec"]["template"]["spec"]["containers"][0].take();
    assert_eq!(container(&world)["image"], "registry.test/bowline:1");
    world.bowline(&["install", "--image=registry.test/bowline:2"]).success();
    world.bowline(&["install"]).success();
    assert_eq!(container(&world)["image"], "registry.test/bowline:2");
    assert!(installed_arguments(&world).ends_with(&carried.map(str::to_owned)));
    assert_eq!(container(&world).text("/env/2/name"), "HTTPS_PROXY");
    let widened = dry_run(&world, &["--force", "--watch-all-namespaces=true"], 1);
    assert!(findings(&widened, "obstacle").iter().any(|it| it.contains("Bowline would serve all namespaces")));

    world.repo.write("README", "x").commit("Begin");
    let url = format!("--url={}", world.repo.url());
    let lockdown: Vec<_> = carried[..4].iter().map(|flag| format!("--controller-arg={flag}")).collect();
    let bootstrap = ["bootstrap", "git", &url, "--token-auth", "--allow-insecure-http", "--path=cluster"];
    let mut command = world.command();
    command.env("PATH", std::env::var_os("PATH").unwrap()).args(bootstrap).args(lockdown);
    let refusal = Output::of(command.args(["-n", &world.namespace])).failure(1);
    assert!(
        ["=--feature-gates=UseHelm3Defaults", "set HTTPS_PROXY"].iter().all(|it| refusal.contains(it)),
        "{refusal}"
    );
    assert!(!refusal.contains("hunter2"));
}

#[test]
fn what_cannot_be_carried_is_refused_by_name() {
    let world = flux_world();
    run_with(&world, FLUX[0], &["--insecure-allow-http=false", "--token=hunter2"]);
    run_with(&world, FLUX[1], &["--default-service-account=a", "--override-manager=helm"]);
    let mut mounted =
        controller(FLUX[2], &[CONFINED, "--default-service-account=b", "--feature-gates=AllowDNSLookups=true"]);
    mounted["spec"]["template"]["spec"]["volumes"][0] = json!({"name": "roots", "configMap": {"name": "roots"}});
    world.apply(&mounted.to_string());

    let report = dry_run(&world, &["--force"], 1);
    let obstacles = [
        (FLUX[0], "--insecure-allow-http forbids"),
        (FLUX[0], "--token is unknown"),
        (FLUX[1], "--default-service-account is a, and b"),
        (FLUX[1], "--default-service-account would be lost"),
    ];
    assert_findings(&report, "obstacle", &obstacles);
    assert_findings(
        &report,
        "risk",
        &[(FLUX[1], "--override-manager"), (FLUX[2], "AllowDNSLookups"), (FLUX[2], "volume roots")],
    );
    assert!(!report.to_string().contains("hunter2"));
    assert!(adopt(&world, &["-s", "--force"]).failure(1).contains("4 obstacles"));
    assert!(replicas(&world, FLUX[0]) == 1 && world.find(SECRET, "bowline-adoption").is_none());
}

#[test]
fn shards_are_merged_and_nothing_unserved_comes_to_be_served() {
    let world = flux_world();
    run_with(&world, FLUX[1], &["--watch-label-selector=!sharding.fluxcd.io/key"]);
    run_with(&world, "kustomize-controller-east", &["--watch-label-selector=sharding.fluxcd.io/key in (east, north)"]);
    for key in ["east", "west"] {
        flux_unit(&world, key, &config_map(key, "red"), &config_map(key, "red"));
        world.patch(KUSTOMIZATION, key, json!({"metadata": {"labels": {"sharding.fluxcd.io/key": key}}}));
    }
    assert_findings(&dry_run(&world, &[], 1), "obstacle", &[("west", "no shard selects it")]);
    world.patch(KUSTOMIZATION, "west", json!({"spec": {"suspend": true}}));
    let notes = findings(&dry_run(&world, &[], 0), "note");
    assert_eq!(notes.iter().filter(|note| note.contains("one Bowline serves every shard")).count(), 2);

    run_with(&world, FLUX[2], &["--watch-label-selector=team=a"]);
    assert_findings(&dry_run(&world, &[], 1), "obstacle", &[(FLUX[2], "keeps resources out")]);
    world.delete(DEPLOYMENT, FLUX[2]);
    world.apply(&crate::helm::manifest(&world, "dormant", "", ""));
    assert_findings(&dry_run(&world, &[], 1), "obstacle", &[("dormant", "Bowline would begin to serve it")]);
}

#[test]
fn units_do_not_gain_rights_that_the_old_controller_lacked() {
    let world = world();
    world.apply(&crate::tenants::account(&world.namespace, "old", "'*'"));
    world.apply(&documents([FLUX[0], FLUX[1]].map(|name| controller(name, &[CONFINED]))));
    assert_findings(&dry_run(&world, &[], 1), "obstacle", &[(FLUX[1], "is no cluster administrator")]);
    dry_run(&world, &["--controller-arg=--default-service-account=old"], 0);
}
