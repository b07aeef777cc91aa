//! Where a KluctlDeployment's project comes from, and what its spec puts into the render.

use bowline_testbed::kinds::{CONFIG_MAP, DEPLOYMENT, EVENT, GIT_REPOSITORY, SECRET};
use bowline_testbed::manifests::{config_map, deployment};
use bowline_testbed::{
    AgeKey, ChartServer, Expect, Fields, GitAuth, GitServer, Registry, RegistryAuth, RegistrySettings, Sops,
};

use super::*;
use crate::promises::support::{assert_gone, value_of};
use crate::world;

const PASSWORD: &str = "correct-horse-MARKER";

fn host_of(url: &str) -> &str {
    url.split('/').nth(2).unwrap()
}

#[test]
fn a_branch_a_tag_a_commit_and_a_flux_source_are_followed() {
    let (world, mut commits) = (world(), Vec::new());
    for colour in ["red", "green", "blue"] {
        project(&world, "shop", &config_map("{{ args.name }}", colour));
        commits.push(world.repo.commit(colour));
        world.repo.tag(colour);
    }
    world.repo.branch("next");
    project(&world, "shop", &config_map("{{ args.name }}", "black"));
    world.repo.commit("Next");
    world.repo.switch("main");
    world.source("repo", "");
    let at = |reference: Value| json!({"url": world.repo.url(), "path": "./shop", "ref": reference});
    for (kind, name, mut spec, colour) in [
        (CURRENT, "branch", json!({"source": {"git": at(json!({"branch": "next"}))}}), "black"),
        (CURRENT, "commit", json!({"source": at(json!({"commit": commits[0]}))}), "red"),
        (LEGACY, "tag", json!({"source": at(json!({"tag": "green"}))}), "green"),
        (
            LEGACY,
            "flux",
            json!({"source": null, "sourceRef": {"kind": "GitRepository", "name": "repo"}, "path": "shop"}),
            "blue",
        ),
    ] {
        spec["args"] = json!({"name": name});
        declare(&world, kind, name, &spec.to_string());
        world.wait_for(kind, name, Expect::ready());
        assert_eq!(value_of(&world, name), colour);
    }
    project(&world, "shop", &config_map("{{ args.name }}", "white"));
    world.repo.commit("White");
    world.bowline(&["reconcile", "kluctldeployment", "flux", "--with-source"]).success();
    assert_eq!(value_of(&world, "flux"), "white");
    world.delete(GIT_REPOSITORY, "repo");
    world.wait_for(LEGACY, "flux", Expect::not_ready("PrepareFailed").message("was not found"));
}

#[test]
fn credentials_go_only_to_their_hosts_and_paths() {
    let (world, libraries, charts) = (world(), GitServer::start(), ChartServer::start());
    let library = libraries.repository("library");
    library.write("deployment.yaml", "deployments: [path: app]").write("app/a.yaml", config_map("included", "red"));
    library.commit("First");
    charts.package("web", "1.0.0");
    charts.index(&[]);
    let items = json!([{"path": "app"}, {"path": "chart"}, {"git": {"url": library.url()}}]);
    project_with(&world, "shop", &config_map("own", "red"), json!({"deployments": items}));
    let chart = json!({"repo": charts.url(), "chartName": "web", "chartVersion": "1.0.0", "releaseName": "web", "skipPrePull": true});
    world.repo.write("shop/chart/helm-chart.yaml", json!({"helmChart": chart}).to_string()).commit("First");
    world.git.require(GitAuth::basic("own", PASSWORD));
    libraries.require(GitAuth::basic("library", PASSWORD));
    charts.require("charts", PASSWORD);
    for name in ["own", "library", "charts"] {
        world.apply(&secret(name, json!({"username": name, "password": PASSWORD, "url": charts.url()})));
    }

    let entry = |url: &str, path, name| json!({"host": host_of(url), "path": path, "secretRef": {"name": name}});
    let with = |git: Value, helm: Value| json!({"credentials": {"git": git, "helm": helm}}).to_string();
    let (own, included) = (entry(world.repo.url(), "re*", "own"), entry(library.url(), "", "library"));
    let any_host = json!({"host": "*", "secretRef": {"name": "own"}});
    for (spec, refused) in [
        (with(json!([any_host, entry(world.repo.url(), "other/*", "own")]), json!([])), world.repo.url()),
        (with(json!([own]), json!([])), library.url()),
        (with(json!([own, included]), json!([])), &charts.url()),
    ] {
        declare(&world, CURRENT, "shop", &spec);
        world.wait_for(CURRENT, "shop", Expect::not_ready("PrepareFailed").message(host_of(refused)));
    }
    declare(&world, CURRENT, "shop", &with(json!([own, included]), json!([entry(&charts.url(), "", "charts")])));
    world.wait_for(CURRENT, "shop", Expect::ready());
    assert_eq!(value_of(&world, "included"), "red");

    library.write("app/a.yaml", config_map("included", "blue")).commit("Second");
    reconcile(&world, CURRENT, "shop");
    assert_eq!(value_of(&world, "included"), "blue");

    libraries.require(GitAuth::Anonymous);
    let source = json!({"url": world.repo.url(), "path": "shop", "secretRef": {"name": "own"}});
    let legacy = json!({"source": source, "helmCredentials": [{"secretRef": {"name": "charts"}}]});
    declare(&world, LEGACY, "legacy", &legacy.to_string());
    world.wait_for(LEGACY, "legacy", Expect::ready());
    assert!(!world.controller.log().contains(PASSWORD));
}

#[test]
fn a_project_is_pulled_from_a_registry() {
    let (world, registry) = (world(), Registry::start());
    let root = format!("{{overrideNamespace: {}, deployments: [path: app]}}", world.namespace);
    let push = |tag: &str, colour| {
        let files = [("shop/deployment.yaml", &*root), ("shop/app/a.yaml", &config_map("settings", colour))];
        registry.push(&format!("team/shop:{tag}"), &files, &[])
    };
    let (first, _) = (push("latest", "red"), push("next", "blue"));
    registry.set(RegistrySettings { auth: RegistryAuth::Token, ..RegistrySettings::default() });
    let login = json!({"username": Registry::USERNAME, "password": Registry::PASSWORD, "plainHttp": "true"});
    world.apply(&secret("registry", login));
    let spec = |reference: Value, repository| {
        let credential =
            json!({"registry": registry.host(), "repository": repository, "secretRef": {"name": "registry"}});
        let source = json!({"url": registry.url("team/shop"), "path": "shop", "ref": reference});
        declare(
            &world,
            CURRENT,
            "shop",
            &json!({"source": {"oci": source}, "credentials": {"oci": [credential]}}).to_string(),
        );
    };
    spec(json!({}), "other/*");
    world.wait_for(CURRENT, "shop", Expect::not_ready("PrepareFailed"));
    spec(json!({"tag": "next"}), "team/*");
    world.wait_for(CURRENT, "shop", Expect::ready());
    assert_eq!(value_of(&world, "settings"), "blue");
    spec(json!({"digest": first}), "team/*");
    let resource = world.wait_for(CURRENT, "shop", Expect::ready().revision(&first));
    assert_eq!(value_of(&world, "settings"), "red");
    assert_eq!(resource["status"]["projectKey"]["repoKey"], registry.url("team/shop"));
}

#[test]
fn the_target_its_context_arguments_images_and_filters_shape_the_render() {
    let world = world();
    let text = "{{ target.name }} {{ target.context }} {{ args.size }} {{ args.colour }}";
    let manifests = config_map("settings", text) + &deployment("web", "{{ images.get_image('web') }}");
    project_with(&world, "shop", &manifests, json!({"deployments": [{"path": "app"}, {"path": "extra"}]}));
    world.repo.write("shop/extra/a.yaml", config_map("extra", "red"));
    let target =
        "{name: prod, context: production, args: {size: large, colour: red}, discriminator: 'shop-{{ target.name }}'}";
    world.repo.write("shop/.kluctl.yaml", format!("targets: [{target}]").replace("shop", &world.namespace));
    let spec =
        "args: {colour: blue}\nimages: [{image: web, resultImage: 'web:7'}]\nincludeDeploymentDirs: [shop/app]\n";

    deploy(&world, CURRENT, "shop", &format!("{spec}target: test"), Expect::not_ready("PrepareFailed").message("prod"));
    let elsewhere = Expect::not_ready("PrepareFailed").message("context production").message("spec.context");
    deploy(&world, CURRENT, "shop", &format!("{spec}target: prod"), elsewhere);
    let here = format!("{spec}target: prod\ncontext: default\ntargetNameOverride: blue\ndelete: true");
    let resource = deploy(&world, CURRENT, "shop", &here, Expect::ready());
    assert_eq!(resource["status"]["targetKey"]["targetName"], "blue");
    assert_eq!(value_of(&world, "settings"), "blue default large blue");
    assert_eq!(world.get(DEPLOYMENT, "web").text("/spec/template/spec/containers/0/image"), "web:7");
    assert_gone(&world, CONFIG_MAP, "extra");
    remove(&world, CURRENT, "shop");

    let renamed = format!("{spec}target: prod\nrenameContexts: [{{oldContext: default, newContext: production}}]");
    let resource = deploy(&world, LEGACY, "shop", &renamed, Expect::ready());
    assert_eq!(resource["status"]["discriminator"], format!("{}-prod", world.namespace));
    assert_eq!(value_of(&world, "settings"), "prod production large blue");
}

#[test]
fn what_cannot_be_honoured_stalls_by_name() {
    let world = world();
    project(&world, "shop", &config_map("settings", "red"));
    world.repo.commit("First");
    let git = json!({"url": world.repo.url(), "ref": {"branch": "main", "tag": "v1"}});
    for (kind, spec, reason, field) in [
        (CURRENT, "deployMode: poke-images", "Unsupported", "spec.deployMode"),
        (CURRENT, "sourceOverrides: [{repoKey: 'git://a/b', url: c}]", "Unsupported", "spec.sourceOverrides"),
        (CURRENT, "decryption: {provider: sops, serviceAccount: kms}", "Unsupported", "spec.decryption.serviceAccount"),
        (CURRENT, "source: {}", "InvalidSpec", "one of git, oci and url"),
        (CURRENT, &json!({"source": {"git": git}}).to_string(), "InvalidSpec", "spec.source.git.ref"),
        (LEGACY, "updateImages: true", "Unsupported", "spec.updateImages"),
        (LEGACY, "renameContexts: [{oldContext: a, newContext: b}]", "InvalidSpec", "spec.renameContexts"),
    ] {
        declare(&world, kind, "shop", spec);
        world.wait_for(kind, "shop", Expect::condition("Stalled", "True").reason(reason).message(field));
        remove(&world, kind, "shop");
    }
    assert_gone(&world, CONFIG_MAP, "settings");
}

#[test]
fn decrypted_values_reach_the_cluster_and_no_status_event_or_log() {
    let (world, sops) = (world(), Sops::new(AgeKey::generate()));
    let manifests = secret("login", json!({"password": "{{ password }}"})) + &config_map("settings", "{{ password }}");
    project_with(&world, "shop", &manifests, json!({"vars": [{"file": "vars.yaml"}]}));
    let variables = sops.encrypt("vars.yaml", format!("password: {PASSWORD}"), &[]);
    world.repo.write("shop/vars.yaml", variables);
    let spec = "decryption: {provider: sops, secretRef: {name: keys}}";
    deploy(&world, CURRENT, "shop", spec, Expect::not_ready("PrepareFailed").message("keys"));
    world.apply(&sops.key.secret("keys"));
    world.wait_for(CURRENT, "shop", Expect::ready());
    assert_eq!(value_of(&world, "settings"), PASSWORD);

    let edit = |kind, name, patch| world.cluster.patch_as("kubectl-edit", kind, &world.namespace, name, patch);
    edit(CONFIG_MAP, "settings", json!({"data": {"value": "edited"}}));
    edit(SECRET, "login", json!({"stringData": {"password": "edited-MARKER"}}));
    let drifted = world.wait(CURRENT, "shop", |it| it["status"]["lastDriftDetectionResultMessage"] == "2 chg");
    world.repo.write("shop/app/bad.yaml", config_map("{{ password }}", "red"));
    let failed = roll_out(&world, CURRENT, "shop", Expect::not_ready("DeployFailed"));
    for text in [drifted.to_string(), failed.to_string(), json!(world.list(EVENT)).to_string(), world.controller.log()]
    {
        assert!(!text.contains("MARKER") && !text.contains("TUFSS0VS"), "{text}");
    }
}
