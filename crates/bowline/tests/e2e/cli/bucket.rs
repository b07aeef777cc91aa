//! Bucket: from objects in real MinIO to objects in the cluster.

use bowline_testbed::kinds::*;
use bowline_testbed::{Expect, Fields, Kind, S3Bucket, S3TlsFront, World, manifests, parse_yaml};
use serde_json::{Value, json};

use crate::git_repository::artifact_files;
use crate::world;

const BUCKET: Kind = Kind("source.toolkit.fluxcd.io/v1", "Bucket");

pub(super) fn set_secret(world: &World, name: &str, data: Value) {
    world.apply(&format!("{{apiVersion: v1, kind: Secret, metadata: {{name: {name}}}, stringData: {data}}}"));
}

/// Creates the Bucket `store` with the command line, and waits for it.
pub(crate) fn create_store(world: &World, bucket: &S3Bucket) {
    let place = ["--bucket-name", &bucket.name, "--endpoint", &bucket.endpoint, "--insecure", "--interval=10m"];
    let keys = ["--access-key", S3Bucket::ACCESS_KEY, "--secret-key", S3Bucket::SECRET_KEY];
    world.bowline(&[&["create", "source", "bucket", "store"], &place[..], &keys].concat()).success();
}

#[test]
fn a_kustomization_follows_a_bucket_and_outlasts_its_failure() {
    let (world, bucket) = (world(), S3Bucket::create());
    let config_map = |name| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}");
    bucket.put("app/a.yaml", config_map("a")).put("app/b.yaml", config_map("b")).put("app/empty/", "");
    create_store(&world, &bucket);
    let source = world.get(BUCKET, "store");
    assert_eq!(artifact_files(&source), ["app/a.yaml", "app/b.yaml"]);
    let hash = source.text("/status/artifact/revision").strip_prefix("sha256:").unwrap();
    assert_eq!(source.text("/status/artifact/path"), format!("bucket/{}/store/{hash}.tar.gz", world.namespace));
    world.kustomization("app", "{sourceRef: {kind: Bucket, name: store}, path: ./app}");
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(hash));
    assert!(world.bowline(&["get", "sources", "bucket"]).success().contains(&format!("sha256:{}", &hash[..8])));
    let exported = parse_yaml(&world.bowline(&["export", "source", "bucket", "store", "--with-credentials"]).success());
    assert_eq!(exported.iter().map(Fields::name).collect::<Vec<_>>(), ["store", "bucket-store"]);

    bucket.delete("app/b.yaml");
    set_secret(&world, "bucket-store", json!({"secretkey": "hunter2"}));
    world.poke(BUCKET, "store");
    let failed = world.wait_for(BUCKET, "store", Expect::not_ready("AuthenticationFailed"));
    assert_eq!(failed["status"]["artifact"], source["status"]["artifact"]);
    assert!(!failed.to_string().contains("hunter2"));
    world.reconcile(KUSTOMIZATION, "app");
    world.get(CONFIG_MAP, "b");

    set_secret(&world, "bucket-store", json!({"secretkey": S3Bucket::SECRET_KEY}));
    world.poke(BUCKET, "store");
    world.wait_gone(CONFIG_MAP, "b");
    world.patch(BUCKET, "store", json!({"spec": {"ignore": "a.yaml"}}));
    let ignoring = world.wait_for(BUCKET, "store", Expect::ready());
    assert_eq!((artifact_files(&ignoring).len(), ignoring.text("/status/observedIgnore")), (0, "a.yaml"));
    world.patch(BUCKET, "store", json!({"spec": {"bucketName": "no-such-bucket"}}));
    world.wait_for(BUCKET, "store", Expect::not_ready("BucketOperationFailed").message("NoSuchBucket"));
}

#[test]
fn every_version_is_served_and_workload_identity_is_refused() {
    let (world, bucket, front) = (world(), S3Bucket::create(), S3TlsFront::start());
    bucket.put("a.yaml", manifests::namespace("a")).publish();
    set_secret(&world, "trust", json!({"ca.crt": front.ca_pem()}));
    let create = |version: &str, name: &str, more: Value| {
        let mut spec = json!({"bucketName": bucket.name, "endpoint": front.endpoint(), "interval": "10m"});
        spec.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let api_version = format!("source.toolkit.fluxcd.io/{version}");
        world.apply(&format!("{{apiVersion: {api_version}, kind: Bucket, metadata: {{name: {name}}}, spec: {spec}}}"));
    };
    for version in ["v1", "v1beta2", "v1beta1"] {
        create(version, version, json!({"certSecretRef": {"name": "trust"}}));
        assert_eq!(artifact_files(&world.wait_for(BUCKET, version, Expect::ready())), ["a.yaml"]);
    }
    for (name, more, reason, phrase) in [
        ("aws", json!({"provider": "aws"}), "Unsupported", "workload identity"),
        ("account", json!({"provider": "azure", "serviceAccountName": "a"}), "Unsupported", "spec.serviceAccountName"),
        ("url", json!({"endpoint": format!("https://{}", front.endpoint())}), "URLInvalid", "spec.endpoint"),
    ] {
        create("v1", name, more);
        world.wait_for(BUCKET, name, Expect::condition("Stalled", "True").reason(reason).message(phrase));
    }
    let line = "create source bucket a --bucket-name a --endpoint store.example --export";
    let run = |more: &str| world.bowline(&format!("{line} {more}").split_whitespace().collect::<Vec<_>>());
    let expected = json!({"bucketName": "a", "endpoint": "store.example", "interval": "1m0s", "provider": "generic"});
    assert_eq!(parse_yaml(&run("").success())[0]["spec"], expected);
    assert!(run("--provider gcp").failure(2).contains("workload identity"));
    assert!(run("--access-key a --secret-key b").failure(2).contains("--secret-ref"));
}
