use std::process::Command;
use std::sync::Arc;

use bowline_api::{BucketProvider, BucketSts, StsProvider};
use bowline_manifest::Digest;
use bowline_source::{ErrorKind, Limits, Transport};
use bowline_testbed::{Output, S3TlsFront};
use parking_lot::Mutex;

use super::*;
use crate::support::{assert_fails, one, tree};

#[test]
fn all_pages_are_read_and_only_changes_are_downloaded_again() {
    let bucket = S3Bucket::create();
    let mut objects: Vec<_> = (0..1003).map(|number| (format!("d/{number:04}"), number.to_string())).collect();
    bucket.put_all(&objects);
    let downloads = Arc::new(Mutex::new(Vec::new()));
    let seen = downloads.clone();
    let source = behind(&bucket, move |request, relay| {
        seen.lock().extend(request.path.split_once("/d/").map(|(_, name)| name.to_owned()));
        relay(&request)
    });
    let expected = |objects: &[(String, String)]| tree(&objects.iter().map(|(a, b)| (&**a, &**b)).collect::<Vec<_>>());
    let fetcher = Fetcher::default();
    let first = fetcher.bucket(&source_of(&bucket), None).unwrap();
    assert_eq!(*first.artifact.tree, expected(&objects));

    let same = fetcher.bucket(&source, Some(&first)).unwrap();
    assert!(Arc::ptr_eq(&same.artifact.tree, &first.artifact.tree) && same.revision == first.revision);
    bucket.put("d/1002", "news").put("d/0001", "1").delete("d/0000");
    objects[1002].1 = "news".into();
    let second = fetcher.bucket(&source, Some(&same)).unwrap();
    assert_eq!(*second.artifact.tree, expected(&objects[1..]));
    assert_ne!(second.revision, first.revision);
    assert_eq!(*downloads.lock(), ["1002"]);
}

#[test]
fn the_revision_is_the_digest_of_keys_and_etags() {
    let bucket = S3Bucket::create();
    let revision = || Fetcher::default().bucket(&source_of(&bucket), None).unwrap().revision;
    assert_eq!(revision(), Digest::of(""));
    bucket.put("b/x", "abc").put("a", "").put("folder/", "").put(".sourceignore", "*.md").put("notes.md", "x");
    assert_eq!(revision(), Digest::of("a d41d8cd98f00b204e9800998ecf8427e\nb/x 900150983cd24fb0d6963f7d28e17f72\n"));
}

#[test]
fn keys_may_hold_any_character() {
    let bucket = S3Bucket::create();
    let keys = ["a b+c.yaml", " lead", "100%25", "q?x=1&y#z", "caf\u{e9}/\u{1f6a2}", "<&>'\"", "tab\there", "~*(:=@)"];
    keys.iter().for_each(|key| _ = bucket.put(key, key));
    let mut source = source_of(&bucket);
    assert_eq!(files(&source), Ok(tree(&keys.map(|key| (key, key)))));
    source.spec.prefix = Some("a b+".into());
    assert_eq!(files(&source), Ok(tree(&[(keys[0], keys[0])])));
}

#[test]
fn only_the_users_patterns_apply_and_the_prefix_stays() {
    let bucket = S3Bucket::create();
    let kept = [("app/.gitignore", ""), ("app/.sourceignore", "*"), ("app/logo.png", ""), ("apps.yaml", "")];
    kept.iter().for_each(|(key, content)| _ = bucket.put(key, content));
    let mut source = source_of(&bucket);
    assert_eq!(files(&source), Ok(tree(&kept)));

    bucket.put(".sourceignore", "\u{feff}# logs\r\n*.log\r\n/app/tmp/\r\n");
    bucket.put("app/a.log", "").put("app/keep.log", "").put("app/tmp/x", "").put("other", "");
    source.spec.prefix = Some("app".into());
    source.spec.ignore = Some("!keep.log".into());
    assert_eq!(files(&source), Ok(tree(&[&kept[..], &[("app/keep.log", "")]].concat())));
}

#[test]
fn limits_count_only_what_is_taken() {
    let bucket = S3Bucket::create();
    bucket.put("a/b/small", "1").put("large", vec![0; 100_000]).put("more", "");
    let defaults = Limits::default();
    let mut source = source_of(&bucket);
    let small = Limits { unpacked_bytes: 50_000, ..defaults };
    for (limits, phrase) in [
        (small, "50000 bytes"),
        (Limits { entries: 2, ..defaults }, "files and directories"),
        (Limits { depth: 1, ..defaults }, "levels"),
    ] {
        assert_fails(Fetcher::new(limits).bucket(&source, None), ErrorKind::LimitExceeded, phrase);
    }
    source.spec.ignore = Some("large".into());
    assert_eq!(Fetcher::new(small).bucket(&source, None).unwrap().artifact.tree.iter().count(), 2);
}

#[test]
fn access_is_by_the_secret_alone() {
    let bucket = S3Bucket::create();
    bucket.put("file", "one");
    let with = |change: &dyn Fn(&mut BucketSource)| {
        let mut source = source_of(&bucket);
        change(&mut source);
        files(&source)
    };
    let keys = |access: &str, secret: &str| Some(data(&[("accesskey", access), ("secretkey", secret)]));
    assert_eq!(with(&|it| it.spec.region = None), Ok(one()));
    assert_eq!(with(&|it| it.spec.provider = Some(BucketProvider::Aws)), Ok(one()));
    assert_eq!(with(&|it| it.secret = keys("testbed\n", &format!("{}\n", S3Bucket::SECRET_KEY))), Ok(one()));
    assert_fails(with(&|it| it.spec.region = Some("us-west-2".into())), ErrorKind::Server, S3Bucket::REGION);
    assert_fails(with(&|it| it.spec.region = Some("a\nb".into())), ErrorKind::InvalidReference, "spec.region");
    assert_fails(with(&|it| it.secret = keys("testbed", "wrong")), ErrorKind::Authentication, "SignatureDoesNotMatch");
    assert_fails(with(&|it| it.secret = keys("a\nb", "c")), ErrorKind::Authentication, "line break");
    assert_fails(with(&|it| it.secret = Some(data(&[("username", "a")]))), ErrorKind::Authentication, "`accesskey`");
    assert_fails(with(&|it| it.secret = None), ErrorKind::Authentication, "no credentials were given");
    assert_fails(with(&|it| it.spec.bucket_name = "no-such-bucket".into()), ErrorKind::NotFound, "NoSuchBucket");
    assert_fails(with(&|it| it.spec.bucket_name.push_str("/app")), ErrorKind::InvalidUrl, "spec.prefix");
    for endpoint in [format!("http://{}", bucket.endpoint), format!("me:hunter2@{}", bucket.endpoint), String::new()] {
        let message = assert_fails(with(&|it| it.spec.endpoint = endpoint.clone()), ErrorKind::InvalidUrl, "HOST:PORT");
        assert!(!message.contains("hunter2"));
    }
    for provider in [BucketProvider::Aws, BucketProvider::Gcp] {
        let ambient = with(&|it| (it.secret, it.spec.provider) = (None, Some(provider)));
        assert_fails(ambient, ErrorKind::Unsupported, "workload identity");
    }
    bucket.publish();
    assert_eq!(files(&anonymous(&bucket.endpoint, &bucket.name)), Ok(one()));
}

#[test]
fn keys_in_the_environment_are_not_used() {
    const VARIABLE: &str = "BOWLINE_TEST_PRIVATE_BUCKET";
    if let Ok(place) = std::env::var(VARIABLE) {
        let (endpoint, name) = place.split_once('/').unwrap();
        assert_fails(files(&anonymous(endpoint, name)), ErrorKind::Authentication, "AccessDenied");
        return;
    }
    let bucket = S3Bucket::create();
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", "bucket::s3::keys_in_the_environment_are_not_used"]).envs([
        (VARIABLE, &*format!("{}/{}", bucket.endpoint, bucket.name)),
        ("AWS_ACCESS_KEY_ID", S3Bucket::ACCESS_KEY),
        ("AWS_SECRET_ACCESS_KEY", S3Bucket::SECRET_KEY),
        ("AWS_REGION", S3Bucket::REGION),
    ]);
    assert!(Output::of(&mut again).success().contains(" 1 passed"));
}

#[test]
fn a_private_authority_and_a_proxy_are_used() {
    let (bucket, front) = (S3Bucket::create(), S3TlsFront::start());
    bucket.put("file", "one");
    let mut source = source_of(&bucket);
    (source.spec.endpoint, source.spec.insecure) = (front.endpoint(), false);
    assert_fails(files(&source), ErrorKind::Connection, "`ca.crt`");
    source.transport = Transport::default().with_certificates(&data(&[("ca.crt", &front.ca_pem())])).unwrap();
    assert_eq!(files(&source), Ok(one()));

    let proxy = behind(&bucket, |request, relay| match request.headers.get("proxy-authorization") {
        Some(login) if login == "Basic bWU6aHVudGVyMg==" => relay(&request),
        _ => Reply::text(407, ""),
    });
    let address = format!("http://{}", proxy.spec.endpoint);
    let through = |password| {
        let secret = data(&[("address", &address), ("username", "me"), ("password", password)]);
        files(&BucketSource { transport: Transport::default().with_proxy(&secret).unwrap(), ..source_of(&bucket) })
    };
    assert_eq!(through("hunter2"), Ok(one()));
    assert_fails(through("wrong"), ErrorKind::Authentication, "proxy's Secret");
}

#[test]
fn an_ldap_user_gets_temporary_keys() {
    let bucket = S3Bucket::create();
    bucket.put("file", "one");
    let keys = bucket.assume_role().replace("AssumeRoleRes", "AssumeRoleWithLDAPIdentityRes");
    let endpoint = serve(move |request| {
        let form = fields(&request.body);
        match [&form["Action"], &form["LDAPUsername"], &form["LDAPPassword"]].map(String::as_str) {
            ["AssumeRoleWithLDAPIdentity", "me", "p&ss word"] => Reply::text(200, &keys),
            [.., password] => {
                let error = format!("<Code>InvalidParameterValue</Code><Message>not {password}</Message>");
                Reply::text(400, &format!("<ErrorResponse><Error>{error}</Error></ErrorResponse>"))
            }
        }
    });
    let mut source = anonymous(&bucket.endpoint, &bucket.name);
    source.spec.sts =
        Some(BucketSts { provider: StsProvider::Ldap, endpoint, secret_ref: None, cert_secret_ref: None });
    assert_fails(files(&source), ErrorKind::Authentication, "spec.sts.secretRef");
    source.sts_secret = Some(data(&[("username", "me"), ("password", "p&ss word")]));
    assert_eq!(files(&source), Ok(one()));
    source.sts_secret = Some(data(&[("username", "me"), ("password", "hunter2")]));
    assert_fails(files(&source), ErrorKind::Authentication, "InvalidParameterValue: not ***");
}
