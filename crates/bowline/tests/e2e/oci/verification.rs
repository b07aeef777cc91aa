use bowline_testbed::kinds::{CONFIG_MAP, KUSTOMIZATION};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{CosignKey, Expect, Fields, Registry, SignatureFormat, Sigstore};
use serde_json::json;

use super::{OCI_REPOSITORY, ON_OCI, declare, secret};
use crate::world;

#[test]
fn only_what_is_signed_reaches_a_unit() {
    let (world, registry, key) = (world(), Registry::start(), CosignKey::generate());
    let push = |name: &str| registry.push("app:latest", &[("a.yaml", &config_map(name, "red"))], &[]);
    let unverified = |part| Expect::condition("SourceVerified", "False").reason("VerificationError").message(part);
    let first = push("first");
    secret(&world, "keys", "cosign.pub", &key.public_pem());
    declare(&world, &registry, json!({"verify": {"secretRef": {"name": "keys"}}}));
    let source = world.wait_for(OCI_REPOSITORY, "app", unverified("has no signature"));
    assert!(source["status"]["artifact"].is_null() && source.condition("Ready")["reason"] == "VerificationError");
    assert!(!registry.take_requests().iter().any(|request| request.path.contains("/blobs/")));

    key.sign(&registry, "app", &first, SignatureFormat::Bundle);
    world.poke(OCI_REPOSITORY, "app");
    world.kustomization("app", ON_OCI);
    world.wait_for(OCI_REPOSITORY, "app", Expect::condition("SourceVerified", "True").message("the key cosign.pub"));
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&first));

    let second = push("second");
    world.poke(OCI_REPOSITORY, "app");
    world.wait_for(OCI_REPOSITORY, "app", unverified(&second).revision(&first));
    assert!(world.reconcile(KUSTOMIZATION, "app").text("/status/lastAttemptedRevision").ends_with(&first));
    assert!(world.find(CONFIG_MAP, "first").is_some() && world.find(CONFIG_MAP, "second").is_none());

    let sigstore = Sigstore::generate();
    sigstore.sign(&registry, "app", &second, SignatureFormat::Legacy, None);
    secret(&world, "root", "trusted_root.json", &sigstore.trusted_root());
    let keyless = |subject: &str| {
        let identity = json!({"issuer": Sigstore::ISSUER, "subject": subject});
        json!({"verify": {"trustedRootSecretRef": {"name": "root"}, "matchOIDCIdentity": [identity]}})
    };
    declare(&world, &registry, keyless("^https://ci.example/other/"));
    world.wait_for(OCI_REPOSITORY, "app", unverified("matches no trusted identity").revision(&first));
    declare(&world, &registry, keyless("^https://ci.example/team/"));
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&second));

    // A change of trust is noticed although the digest and the resource are the same.
    secret(&world, "root", "trusted_root.json", &Sigstore::generate().trusted_root());
    world.poke(OCI_REPOSITORY, "app");
    world.wait_for(OCI_REPOSITORY, "app", unverified("passes"));
}
