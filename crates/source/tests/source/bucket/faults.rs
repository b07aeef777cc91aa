//! Whatever goes wrong, the result is the whole bucket or an error.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bowline_source::ErrorKind;
use parking_lot::Mutex;

use super::*;
use crate::support::{assert_fails, one, tree};

fn is_listing(request: &Request) -> bool {
    request.path.contains("list-type")
}

fn listing(keys: &[&str], tail: &str) -> String {
    let objects = keys.iter().map(|key| format!("<Contents><Key>{key}</Key><ETag>e</ETag><Size>3</Size></Contents>"));
    format!("<?xml version=\"1.0\"?><ListBucketResult>{}{tail}</ListBucketResult>", objects.collect::<String>())
}

const END: &str = "<IsTruncated>false</IsTruncated>";
const MORE: &str = "<IsTruncated>true</IsTruncated><NextContinuationToken>next</NextContinuationToken>";

/// A store that answers with these pages, and has "one" under every key. MinIO would not hold such keys.
fn scripted(first: String, second: Reply) -> BucketSource {
    let url = serve(move |request| match request.path.as_str() {
        "/shop/.sourceignore" => Reply::text(404, ""),
        path if path.contains("continuation-token") => second.clone(),
        _ if is_listing(&request) => Reply::text(200, &first),
        _ => Reply::text(200, "one"),
    });
    anonymous(&url, "shop")
}

#[test]
fn a_listing_that_fails_half_way_is_an_error() {
    let (first, second) = (listing(&["a"], MORE), listing(&["b"], END));
    let after = |reply| files(&scripted(first.clone(), reply));
    assert_eq!(after(Reply::text(200, &second)), Ok(tree(&[("a", "one"), ("b", "one")])));
    assert_fails(after(Reply::text(500, "")), ErrorKind::Server, "500");
    assert_fails(after(Reply::text(204, "")), ErrorKind::Server, "204");
    assert_fails(after(Reply::text(403, "")), ErrorKind::Authentication, "403");
    assert_fails(after(Reply::text(200, &first)), ErrorKind::Corrupt, "in a circle");
    assert_fails(
        after(Reply::text(200, &listing(&[], "<IsTruncated>true</IsTruncated>"))),
        ErrorKind::Corrupt,
        "breaks",
    );
    let others = ["<html><body>Sign in</body></html>", "<Error><Code>InternalError</Code></Error>", "{}", ""];
    let deep = "<a>".repeat(100_000);
    for page in others.into_iter().chain([&*deep]).chain((1..second.len()).step_by(9).map(|end| &second[..end])) {
        assert_fails(after(Reply::text(200, page)), ErrorKind::Corrupt, "not a whole listing");
    }
    assert_fails(after(Reply::text(400, &"<Error>".repeat(2000))), ErrorKind::Server, "400");
}

#[test]
fn a_key_that_is_no_path_is_named_and_can_be_ignored() {
    let holding = |keys: &[&str]| scripted(listing(keys, END), Reply::text(500, ""));
    assert_eq!(files(&holding(&["/a", "b//c", "d/", "/"])), Ok(tree(&[("a", "one"), ("b/c", "one")])));
    for key in ["../x", "a/../../other/x", "a/./b", ".."] {
        let mut source = holding(&["file", key]);
        assert_fails(files(&source), ErrorKind::Corrupt, &format!("{key:?} is not a path"));
        source.spec.ignore = Some("..\n.".into());
        assert_eq!(files(&source), Ok(one()));
    }
    assert_fails(files(&holding(&["a/b", "a//b"])), ErrorKind::Corrupt, "both stand for the file a/b");
    assert_fails(files(&holding(&["a", "a/b"])), ErrorKind::Corrupt, "\"a\" is also the folder");
    assert_fails(files(&holding(&[".sourceignore"])), ErrorKind::Corrupt, "is listed, but was not found");
    let untagged = scripted(listing(&["a"], END).replace("<ETag>e</ETag>", ""), Reply::text(500, ""));
    assert_fails(files(&untagged), ErrorKind::Corrupt, "without an ETag");
}

#[test]
fn an_object_that_changes_during_the_fetch_leads_to_a_new_listing() {
    let bucket = Arc::new(S3Bucket::create());
    let after_listing = |obeys_conditions: bool, change: fn(&S3Bucket, usize)| {
        bucket.put("file", "old").delete("renamed");
        let (changed, listings) = (bucket.clone(), AtomicUsize::new(0));
        let source = behind(&bucket, move |mut request, relay| {
            if !obeys_conditions {
                request.headers.retain(|name, _| name != "if-match" && name != "authorization");
            }
            let reply = relay(&request);
            if is_listing(&request) {
                change(&changed, listings.fetch_add(1, Ordering::Relaxed));
            }
            reply
        });
        let fetched = Fetcher::default().bucket(&source, None)?;
        assert_eq!(fetched.revision, Fetcher::default().bucket(&source_of(&bucket), None)?.revision);
        Ok(Tree::clone(&fetched.artifact.tree))
    };
    bucket.publish();
    for obeys_conditions in [true, false] {
        assert_eq!(after_listing(obeys_conditions, |it, _| _ = it.put("file", "one")), Ok(one()));
        let renamed = after_listing(obeys_conditions, |it, _| _ = it.put("renamed", "old").delete("file"));
        assert_eq!(renamed, Ok(tree(&[("renamed", "old")])));
        let restless = after_listing(obeys_conditions, |it, round| _ = it.put("file", format!("{round:03}")));
        assert_fails(restless, ErrorKind::Server, "\"file\" was not as listed");
    }
}

#[test]
fn a_download_is_tried_again_but_never_taken_short() {
    let bucket = S3Bucket::create();
    bucket.put("file", "one");
    let with = |fault: fn(Reply, usize) -> Reply| {
        let tries = AtomicUsize::new(0);
        files(&behind(&bucket, move |request, relay| match request.path.ends_with("/file") {
            true => fault(relay(&request), tries.fetch_add(1, Ordering::Relaxed)),
            false => relay(&request),
        }))
    };
    assert_eq!(with(|reply, tries| if tries < 2 { Reply::text(503, "") } else { reply }), Ok(one()));
    assert_fails(with(|_, _| Reply::text(503, "")), ErrorKind::Server, "cannot get \"file\"");
    assert_fails(with(|_, _| Reply::text(403, "")), ErrorKind::Authentication, "cannot get \"file\"");
    assert_fails(with(|reply, _| Reply { body: b"on".into(), ..reply }), ErrorKind::Server, "not as listed");
    assert_fails(with(|reply, _| Reply { body: vec![0; 1 << 20], ..reply }), ErrorKind::Server, "not as listed");

    let hidden =
        behind(&bucket, |request, relay| if is_listing(&request) { relay(&request) } else { Reply::text(403, "") });
    assert_fails(files(&hidden), ErrorKind::Authentication, "cannot look for .sourceignore");
}

#[test]
fn credentials_reach_neither_another_host_nor_an_error() {
    let bucket = S3Bucket::create();
    bucket.put("file", "one");
    let headers = Arc::new(Mutex::new(Vec::new()));
    let seen = headers.clone();
    let elsewhere = serve(move |request| {
        seen.lock().extend(request.headers.into_keys());
        Reply::text(200, "one")
    });
    let redirecting = behind(&bucket, move |request, relay| match request.path.ends_with("/file") {
        true => Reply::redirect(format!("{elsewhere}/copy")),
        false => relay(&request),
    });
    assert_eq!(files(&redirecting), Ok(one()));
    let headers = headers.lock();
    assert!(!headers.is_empty() && !headers.iter().any(|name| name == "authorization" || name.starts_with("x-amz")));

    let echoing = behind(&bucket, |_, _| {
        let message = format!("{} or testbed%2Fsecret%2Bkey", S3Bucket::SECRET_KEY);
        Reply::text(403, &format!("<Error><Code>Denied</Code><Message>{message}</Message></Error>"))
    });
    assert_fails(files(&echoing), ErrorKind::Authentication, "(Denied: *** or ***)");
}
