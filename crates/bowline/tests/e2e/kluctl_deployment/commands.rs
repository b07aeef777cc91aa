//! The command line and KluctlDeployments.

use std::io::{BufRead as _, BufReader};
use std::process::Stdio;

use bowline_testbed::kinds::{CONFIG_MAP, SECRET};
use bowline_testbed::manifests::{config_map, deployment, with_metadata};
use bowline_testbed::{Expect, Fields, Output, WorldOptions, parse_yaml};

use super::*;
use crate::promises::support::{assert_gone, id, uid, value_of};
use crate::{world, world_with};

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in:\n{text}");
}

#[test]
fn the_generic_commands_know_both_groups() {
    let world = world();
    let run = |line: &str| world.bowline(&line.split(' ').collect::<Vec<_>>());
    for (kind, name) in GROUPS {
        project(&world, name, &config_map(name, "red"));
        deploy(&world, kind, name, "delete: true", Expect::ready());
    }
    for line in ["get kluctldeployments", "get all"] {
        assert_says(&run(line).success(), &["current", "legacy", "deploy: ok"]);
    }
    let mut watching = world.command();
    watching.args(["get", "kd", "--watch", "--no-header", "--timeout=5m", "-n", &world.namespace]);
    let mut watching = watching.stdout(Stdio::piped()).spawn().unwrap();
    let rows: Vec<_> = BufReader::new(watching.stdout.take().unwrap()).lines().take(2).map(Result::unwrap).collect();
    watching.kill().and_then(|()| watching.wait()).unwrap();
    assert_says(&rows.concat(), &["current", "legacy"]);

    for (kind, name) in GROUPS {
        let object = id(&world, CONFIG_MAP, name);
        assert_says(&run(&format!("tree kd {name}")).success(), &[&id(&world, kind, name), &object]);
        let traced = run(&format!("trace configmap/{name}")).success();
        assert_says(
            &traced,
            &[&id(&world, kind, name), &format!("{name}/app/all.yaml:1"), world.repo.url(), "deploy: ok"],
        );

        run(&format!("suspend kd {name}")).success();
        project(&world, name, &(config_map(name, "blue") + &deployment(name, "web:1")));
        world.repo.commit("Blue");
        assert_says(&run(&format!("reconcile kd {name}")).failure(1), &["suspended"]);
        assert_eq!(value_of(&world, name), "red");
        run(&format!("resume kd {name}")).success();
        assert_eq!(value_of(&world, name), "blue");

        world.cluster.patch_as(
            "kubectl-edit",
            CONFIG_MAP,
            &world.namespace,
            name,
            json!({"data": {"value": "edited"}}),
        );
        run(&format!("reconcile kd {name}")).success();
        assert_eq!(value_of(&world, name), "edited");
        run(&format!("reconcile kd {name} --force")).success();
        assert_eq!(value_of(&world, name), "blue");

        let exported = parse_yaml(&run(&format!("export kd {name}")).success()).remove(0);
        assert_eq!((exported.text("/apiVersion"), &exported["metadata"]["annotations"]), (kind.0, &Value::Null));
        run(&format!("delete kd {name} --yes")).success();
        assert_gone(&world, CONFIG_MAP, name);
    }
}

#[test]
fn a_project_that_is_deployed_from_the_command_line_goes_on_to_manage_itself() {
    let world = world_with(WorldOptions { controller_stopped: true, ..WorldOptions::default() });
    let own =
        world.kluctl_manifest(CURRENT, "gitops", "{target: here, args: {colour: '{{ args.colour }}'}, delete: true}");
    let config = format!("{{args: [name: colour], targets: [name: here], discriminator: {}}}", world.namespace);
    project(
        &world,
        "gitops",
        &(own.clone() + &config_map("kept", "{{ args.colour }}") + &config_map("dropped", "red")),
    );
    world.repo.write("gitops/.kluctl.yaml", config).commit("First");
    let mut command = world.command();
    command.current_dir(world.repo.path().join("gitops"));
    Output::of(command.args(["kluctl", "deploy", "-t", "here", "-a", "colour=red", "--yes", "-n", &world.namespace]))
        .success();
    let first = uid(&world, CONFIG_MAP, "kept");
    world.controller.restart();
    world.wait_for(CURRENT, "gitops", Expect::ready());
    world.wait_for_event(CURRENT, "gitops", "taken over");
    let units: Vec<_> = world.list(SECRET).iter().map(|it| it.annotation("bowline.dev/unit").to_owned()).collect();
    assert_eq!(units, [format!("gitops.kluctl.io/{}", id(&world, CURRENT, "gitops"))]);

    let slower = own.replace("10m", "20m");
    project(&world, "gitops", &(slower + &config_map("kept", "dark {{ args.colour }}")));
    roll_out(&world, CURRENT, "gitops", Expect::ready());
    assert_eq!(world.get(CURRENT, "gitops")["spec"]["interval"], "20m");
    assert_eq!((uid(&world, CONFIG_MAP, "kept"), value_of(&world, "kept")), (first, "dark red".into()));
    assert_gone(&world, CONFIG_MAP, "dropped");

    project(&world, "gitops", &config_map("kept", "red"));
    roll_out(&world, CURRENT, "gitops", Expect::not_ready("DeletionHeld").message(&id(&world, CURRENT, "gitops")));
    remove(&world, CURRENT, "gitops");
    assert_gone(&world, CONFIG_MAP, "kept");
}

#[test]
fn a_target_that_the_controller_deploys_can_be_compared_and_is_not_half_deployed() {
    let world = world();
    let hook = with_metadata(&config_map("hook", "red"), "annotations: {kluctl.io/hook: post-deploy}");
    project(&world, "shop", &(config_map("settings", "red") + &hook));
    deploy(&world, CURRENT, "shop", "{}", Expect::ready());
    let (hook_uid, manager) = (uid(&world, CONFIG_MAP, "hook"), id(&world, CURRENT, "shop"));
    project(&world, "shop", &(config_map("settings", "blue") + &hook + &config_map("added", "red")));
    let kluctl = |arguments: &[&str]| {
        let mut command = world.command();
        command.current_dir(world.repo.path().join("shop"));
        Output::of(command.arg("kluctl").args(arguments).args(["-n", &world.namespace]))
    };

    let diff = kluctl(&["diff"]).success();
    for part in ["+blue", "/added", "/hook", &format!("{manager} deploys this target")] {
        assert!(diff.contains(part), "{part}: {diff}");
    }
    assert_eq!(diff.matches(&manager).count(), 1, "{diff}");
    assert!(kluctl(&["deploy", "--yes"]).failure(1).contains(&format!("{manager} deploys this target")));
    assert!(world.find(CONFIG_MAP, "added").is_none());
    assert_eq!((value_of(&world, "settings"), uid(&world, CONFIG_MAP, "hook")), ("red".into(), hook_uid));
}
