use bowline_testbed::kinds::{CONFIG_MAP, KUSTOMIZATION};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Expect, Fields, Registry, RegistryAuth, RegistrySettings, eventually, http_get, tarball};
use serde_json::json;

use super::{OCI_REPOSITORY, ON_OCI, declare, secret};
use crate::world;

#[test]
fn a_unit_follows_the_highest_version_and_a_suspended_source_keeps_its_own() {
    let (world, registry) = (world(), Registry::start());
    let files = [("a.yaml", &*config_map("a", "red")), ("b.yaml", &*config_map("b", "red")), ("c.yaml", "not: [yaml")];
    let first =
        registry.push("app:1.0.0", &files, &["--annotation", "org.opencontainers.image.revision=main@sha1:abc"]);
    let url = registry.url("app");
    let flags = ["--url", &url, "--tag-semver=1.x", "--ignore-paths=c.yaml", "--interval=10m"];
    world.bowline(&[&["create", "source", "oci", "app"], &flags[..]].concat()).success();
    world.kustomization("app", ON_OCI);
    let unit = world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&format!("1.0.0@{first}")));
    assert_eq!(unit["status"]["lastAppliedOriginRevision"], "main@sha1:abc");
    assert!(world.bowline(&["get", "sources", "oci"]).success().contains(&first[..15]));

    registry.take_requests();
    let status = &world.reconcile(OCI_REPOSITORY, "app")["status"];
    assert_eq!(status["artifact"]["metadata"]["org.opencontainers.image.revision"], "main@sha1:abc");
    assert_eq!(status["observedIgnore"], "c.yaml");
    let downloads = registry.take_requests().into_iter().filter(|it| it.method == "GET" && !it.path.contains("/tags/"));
    assert_eq!(downloads.count(), 0);

    let second = registry.push("app:1.1.0", &[("a.yaml", &config_map("a", "blue"))], &[]);
    world.poke(OCI_REPOSITORY, "app");
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&format!("1.1.0@{second}")));
    world.wait_gone(CONFIG_MAP, "b");
    let artifact =
        world.wait_for(OCI_REPOSITORY, "app", Expect::ready().revision(&second))["status"]["artifact"].clone();

    world.bowline(&["suspend", "source", "oci", "app"]).success();
    registry.push("app:1.1.0", &[("a.yaml", &config_map("a", "green"))], &[]);
    let served = http_get(artifact.text("/url")).unwrap();
    world.controller.restart();
    assert_eq!(eventually("the artifact to be served again", || http_get(artifact.text("/url"))), served);
}

#[test]
fn a_private_registry_is_reached_with_pull_secrets_and_its_authority() {
    let (world, registry) = (world(), Registry::start_tls());
    let digest = registry.push("app:latest", &[("a.yaml", "")], &[]);
    registry.set(RegistrySettings { auth: RegistryAuth::Token, ..Default::default() });
    secret(&world, "tls", "ca.crt", &registry.ca_pem());
    secret(&world, "wrong", ".dockerconfigjson", &registry.docker_config("hunter2"));
    secret(&world, "right", ".dockerconfigjson", &registry.docker_config(Registry::PASSWORD));
    secret(&world, "elsewhere", ".dockerconfigjson", r#"{"auths": {"other.invalid": {"auth": "YTpi"}}}"#);
    world.apply(
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: puller}, \
          imagePullSecrets: [{name: elsewhere}, {name: right}]}",
    );
    let (tls, right) = (json!({"name": "tls"}), json!({"name": "right"}));
    let denied = |part| Expect::not_ready("AuthenticationFailed").message(part);
    for (spec, expect) in [
        (json!({"secretRef": right}), Expect::not_ready("OCIArtifactPullFailed").message("`ca.crt`")),
        (json!({"certSecretRef": tls, "secretRef": {"name": "elsewhere"}}), denied("no credentials for 127.0.0.1")),
        (json!({"certSecretRef": tls, "secretRef": {"name": "wrong"}}), denied("incorrect username or password")),
        (json!({"certSecretRef": tls, "serviceAccountName": "nobody"}), denied("correct spec.serviceAccountName")),
        (json!({"certSecretRef": tls, "serviceAccountName": "puller"}), Expect::ready().revision(&digest)),
        (json!({"insecure": true, "secretRef": right}), Expect::ready().revision(&digest)),
        (json!({"provider": "aws"}), Expect::not_ready("Unsupported").message("spec.provider: aws").revision(&digest)),
        (json!({"verify": {"provider": "notation"}}), Expect::not_ready("Unsupported").message("notation")),
        (json!({"url": registry.url("app:v1")}), Expect::condition("Stalled", "True").reason("URLInvalid")),
    ] {
        declare(&world, &registry, spec);
        world.wait_for(OCI_REPOSITORY, "app", expect);
    }
    let told = world.controller.log() + &world.kubectl(&["get", "events", "-o", "json"]).success();
    assert!(told.contains("incorrect username or password"));
    assert!(["hunter2", Registry::PASSWORD, Registry::TOKEN_PREFIX].iter().all(|secret| !told.contains(secret)));
}

#[test]
fn a_selected_layer_is_copied_as_it_is_through_a_proxy() {
    const CHART: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
    let (world, registry) = (world(), Registry::start());
    let chart = tarball(&[("chart/Chart.yaml", "name: chart")]);
    let layers = [registry.put_blob("app", "text/plain", b"notes"), registry.put_blob("app", CHART, &chart)];
    let manifest = registry.put_manifest("app", Some("1.0.0_b7"), json!({"layers": layers}));
    secret(&world, "proxy", "address", &format!("http://{}", registry.host()));

    let selector = json!({"mediaType": CHART, "operation": "copy"});
    let spec = json!({
        "url": "oci://registry.invalid/app",
        "insecure": true,
        "proxySecretRef": {"name": "proxy"},
        "ref": {"semver": "1.x"},
        "layerSelector": selector,
    });
    declare(&world, &registry, spec);
    let revision = format!("1.0.0_b7@{}", manifest.text("/digest"));
    let status = &world.wait_for(OCI_REPOSITORY, "app", Expect::ready().revision(&revision))["status"];
    assert_eq!((&status["artifact"]["digest"], &status["observedLayerSelector"]), (&layers[1]["digest"], &selector));
    assert_eq!(http_get(status.text("/artifact/url")).unwrap(), chart);
    let old = world.kubectl(&["get", "ocirepositories.v1beta2.source.toolkit.fluxcd.io", "app", "-o", "yaml"]);
    assert!(old.success().contains(&revision));

    declare(&world, &registry, json!({"ref": {"digest": manifest["digest"]}}));
    let failed = Expect::not_ready("OCIArtifactLayerOperationFailed").message("not a tar.gz").revision(&revision);
    world.wait_for(OCI_REPOSITORY, "app", failed);
}
