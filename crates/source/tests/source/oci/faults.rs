use std::time::Duration;

use bowline_source::{ErrorKind, Fetcher, Limits, OciReference, OciSource};
use bowline_testbed::{Canned, Registry, RegistrySettings, tarball};

use super::{ONE, pull, pull_with, source, tag};
use crate::support::{assert_fails, one};

fn answer(registry: &Registry, canned: Canned) {
    registry.set(RegistrySettings { canned: vec![canned], ..Default::default() });
}

#[test]
fn what_does_not_match_its_digest_is_refused() {
    let registry = Registry::start();
    let digest = registry.push("team/app:v1", ONE, &[]);
    registry.push("team/app:v2", &[("file", "two")], &[]);
    let (genuine, other) = (registry.read("team/app/manifests/v1"), registry.read("team/app/manifests/v2"));

    answer(&registry, Canned::new("/manifests/", 200, other).header("docker-content-digest", &digest));
    assert_fails(pull(&source(&registry)), ErrorKind::Corrupt, &format!("the manifest {digest} has another digest"));
    let pinned = OciReference::digest(&digest).unwrap();
    assert_fails(pull_with(&Fetcher::default(), &source(&registry), &pinned), ErrorKind::Corrupt, "another digest");

    answer(&registry, Canned::new("/blobs/", 200, "short"));
    assert_fails(pull(&source(&registry)), ErrorKind::Corrupt, "has another digest");
    answer(&registry, Canned::new("/blobs/", 200, [tarball(ONE), vec![0; 100]].concat()));
    assert_fails(pull(&source(&registry)), ErrorKind::Corrupt, "is longer than its manifest says");

    // A registry need not tell the digest.
    answer(&registry, Canned::new("/manifests/", 200, genuine));
    assert_eq!(pull(&source(&registry)).unwrap(), one());
    answer(&registry, Canned::new("/manifests/", 200, "<html>Sign in</html>"));
    assert_fails(pull(&source(&registry)), ErrorKind::Corrupt, "the manifest is malformed");
}

#[test]
fn what_is_too_large_or_never_ends_is_refused() {
    let registry = Registry::start();
    registry.push("team/app:v1", &[("zeros", &"0".repeat(100_000))], &[]);
    let limited = |limits| pull_with(&Fetcher::new(limits), &source(&registry), &tag("v1"));

    let refused = limited(Limits { pack_bytes: 100, ..Limits::default() });
    assert_fails(refused, ErrorKind::LimitExceeded, "more than 100 bytes in one layer");
    assert!(!registry.take_requests().iter().any(|request| request.path.contains("/blobs/")));
    assert_fails(limited(Limits { unpacked_bytes: 50_000, ..Limits::default() }), ErrorKind::LimitExceeded, "50000");

    answer(&registry, Canned::new("/manifests/", 200, vec![b' '; (4 << 20) + 1]));
    assert_fails(pull(&source(&registry)), ErrorKind::LimitExceeded, "4194304 bytes in one manifest");

    let tags = || Fetcher::default().oci(&source(&registry)).unwrap().tags(None, None);
    let page = format!(r#"{{"tags": []}}{}"#, " ".repeat(4 << 20));
    answer(&registry, Canned::new("/tags/", 200, page).header("link", r#"<list>; rel="next""#));
    assert_fails(tags(), ErrorKind::LimitExceeded, "bytes in one listing");
    answer(&registry, Canned::new("/tags/", 200, "{}"));
    assert_fails(tags(), ErrorKind::Corrupt, "the list of tags is malformed");

    answer(&registry, Canned::new("/manifests/", 302, "").header("location", "v1"));
    assert_fails(pull(&source(&registry)), ErrorKind::Server, "redirected more than 10 times");
    answer(&registry, Canned { body: None, ..Canned::new("/blobs/", 200, "") });
    let hurried = OciSource { timeout: Duration::from_millis(500), ..source(&registry) };
    assert_fails(pull(&hurried), ErrorKind::Timeout, "timed out after 500ms");
}
