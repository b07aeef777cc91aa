use bowline_source::{ErrorKind, Fetcher, OciReference, TagStyle};
use bowline_testbed::{Registry, RegistrySettings, tarball};
use serde_json::json;

use super::{ONE, pull_with, source, tag};
use crate::support::{assert_fails, one, tree};

#[test]
fn a_tag_is_resolved_with_one_request_and_a_digest_with_none() {
    let (registry, fetcher) = (Registry::start(), Fetcher::default());
    let digest = registry.push("team/app:v1", ONE, &["--annotation", "colour=red"]);
    let mut remote = fetcher.oci(&source(&registry)).unwrap();

    let revision = remote.resolve(&tag("v1")).unwrap();
    assert_eq!(revision.to_string(), format!("v1@{digest}"));
    let pinned = OciReference::digest(&digest).unwrap();
    assert_eq!(remote.resolve(&pinned).unwrap().to_string(), digest);
    assert_eq!(registry.take_requests().iter().map(|it| it.method.as_str()).collect::<Vec<_>>(), ["HEAD"]);

    assert_eq!(remote.manifest(revision.digest).unwrap().annotations["colour"], "red");
    assert_eq!(pull_with(&fetcher, &source(&registry), &pinned).unwrap(), one());
    assert_fails(remote.resolve(&tag("v2")), ErrorKind::NotFound, "asked for the tag v2, the registry answered 404");
    assert_fails(remote.resolve(&tag("../../other/manifests/v1")), ErrorKind::InvalidReference, "is not a tag");
}

#[test]
fn versions_are_chosen_from_every_page_of_tags() {
    let (registry, fetcher) = (Registry::start(), Fetcher::default());
    let signature = format!("sha256-{}.sig", "0".repeat(64));
    for name in ["1.0.0", "1.10.0", "1.9.0", "2.0.0-rc.1", "2.0.0-test.1", "3.0.0_b7", "latest", &signature, "v1.11.0"]
    {
        registry.put_manifest("team/app", Some(name), json!({"layers": []}));
    }
    registry.set(RegistrySettings { tags_per_page: Some(2), ..Default::default() });
    let mut remote = fetcher.oci(&source(&registry)).unwrap();
    assert_eq!(remote.tags(None, None).unwrap().len(), 8);
    assert_eq!(registry.take_requests().len(), 5);
    assert_eq!(remote.tags(Some("1.x"), Some(r"^1\.1")).unwrap(), ["1.10.0"]);

    let mut choose = |range: &str, filter: Option<&str>, style| {
        let reference = OciReference::SemVer { range: range.into(), filter: filter.map(Into::into), style };
        remote.resolve(&reference).map(|revision| revision.tag.unwrap())
    };
    assert_eq!(choose("*", None, TagStyle::Plain).unwrap(), "v1.11.0");
    assert_eq!(choose("*", None, TagStyle::Helm).unwrap(), "3.0.0_b7");
    assert_eq!(choose(">=1.0.0-0", None, TagStyle::Plain).unwrap(), "2.0.0-test.1");
    assert_eq!(choose(">=1.0.0-0", Some("-rc"), TagStyle::Plain).unwrap(), "2.0.0-rc.1");
    assert_fails(choose("4.x", None, TagStyle::Plain), ErrorKind::NotFound, "(such as v1.11.0, latest, 3.0.0_b7");
    assert_fails(choose("one", None, TagStyle::Plain), ErrorKind::InvalidReference, "not a version range");
    assert_fails(choose("*", Some("("), TagStyle::Plain), ErrorKind::InvalidReference, "not a regular expression");
}

#[test]
fn a_layer_is_chosen_by_its_media_type_also_through_an_index() {
    let (registry, fetcher) = (Registry::start(), Fetcher::default());
    let chart = tarball(&[("chart/Chart.yaml", "name: a")]);
    let layers =
        [registry.put_blob("team/app", "text/plain", b"notes"), registry.put_blob("team/app", "a/chart", &chart)];
    let wanted = registry.put_manifest("team/app", None, json!({"layers": layers}));
    let mut foreign = registry.put_manifest("team/app", Some("empty"), json!({"layers": []}));
    foreign["platform"] = json!({"os": "linux", "architecture": "arm64"});
    let index = json!({"mediaType": "application/vnd.oci.image.index.v1+json", "manifests": [foreign, wanted]});
    registry.put_manifest("team/app", Some("v1"), index);

    let mut remote = fetcher.oci(&source(&registry)).unwrap();
    let digest = remote.resolve(&tag("v1")).unwrap().digest;
    let manifest = remote.manifest(digest).unwrap();
    assert_eq!(remote.layer(&manifest, None).unwrap(), "notes");
    assert_eq!(remote.layer(&manifest, Some("a/chart")).unwrap(), chart);
    assert_eq!(remote.unpack(&chart).unwrap(), tree(&[("chart/Chart.yaml", "name: a")]));
    assert_fails(remote.layer(&manifest, Some("a/b")), ErrorKind::NotFound, "choose one of text/plain, a/chart");
    assert_fails(remote.unpack(b"notes"), ErrorKind::Corrupt, "not a tar.gz");
    assert_fails(pull_with(&fetcher, &source(&registry), &tag("empty")), ErrorKind::NotFound, "has no layers");
}
