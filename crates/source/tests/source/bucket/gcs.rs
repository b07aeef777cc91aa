//! A stand-in for Google's token service and JSON API.

use bowline_api::BucketProvider;
use bowline_manifest::Digest;
use bowline_source::ErrorKind;
use serde_json::json;

use super::*;
use crate::support::{assert_fails, tree};

fn storage(request: Request) -> Reply {
    if request.headers.get("authorization").is_none_or(|token| token != "Bearer issued-token") {
        return Reply::text(401, r#"{"error": {"code": 401, "message": "Invalid Credentials"}}"#);
    }
    let (path, query) = (request.path.split('?').next().unwrap(), query(&request));
    let get = |name| query.get(name).map(String::as_str);
    let page = |page: Value| Reply::text(200, &page.to_string());
    match (path.strip_prefix("/storage/v1/b/shop/o"), get("pageToken"), get("alt"), get("generation")) {
        (Some(""), None, ..) => page(json!({"kind": "storage#objects", "nextPageToken": "a+b=", "items": [
            {"name": "app/", "etag": "CAA=", "generation": "1", "size": "0"},
            {"name": "app/a b", "etag": "CAE=", "generation": "7", "size": "3"},
        ]})),
        (Some(""), Some("a+b="), ..) => page(json!({"kind": "storage#objects", "items": [
            {"name": "packed", "etag": "CAI=", "generation": "8", "size": "1", "contentEncoding": "gzip"},
        ]})),
        (Some("/app%2Fa%20b"), _, Some("media"), Some("7")) => Reply::text(200, "one"),
        (Some("/packed"), _, Some("media"), Some("8")) => Reply::text(200, "unpacked"),
        (None, ..) if path == "/storage/v1/b/other/o" => page(json!({})),
        _ => Reply::text(404, r#"{"error": {"code": 404, "message": "Not Found"}}"#),
    }
}

#[test]
fn a_service_account_or_a_user_reads_a_bucket() {
    let key = rsa_key();
    let public_key = key.public_key_raw().to_vec();
    let token_uri = serve(move |request| {
        let form = fields(&request.body);
        let granted = match form["grant_type"].as_str() {
            "refresh_token" => form["refresh_token"] == "refresh",
            _ => verified(&form["assertion"], &public_key).is_some_and(|[header, claims]| {
                let scope = "https://www.googleapis.com/auth/devstorage.read_only";
                (&header["kid"], &claims["iss"], &claims["scope"]) == (&json!("k1"), &json!("me"), &json!(scope))
                    && claims["exp"].as_i64() > claims["iat"].as_i64()
            }),
        };
        match granted {
            true => Reply::text(200, r#"{"access_token": "issued-token", "expires_in": 3599}"#),
            false => {
                Reply::text(400, &json!({"error": "invalid_grant", "error_description": request.body}).to_string())
            }
        }
    });
    let endpoint = serve(storage);
    let source = |name: &str, mut file: Value| {
        file["token_uri"] = token_uri.clone().into();
        let mut source = anonymous(&endpoint, name);
        source.spec.provider = Some(BucketProvider::Gcp);
        BucketSource { secret: Some(data(&[("serviceaccount", &file.to_string())])), ..source }
    };
    let account = |pem: String| json!({"type": "service_account", "client_email": "me", "private_key_id": "k1", "private_key": pem});
    let user = |token| json!({"type": "authorized_user", "client_id": "a", "client_secret": "hunter2", "refresh_token": token});

    let fetched = Fetcher::default().bucket(&source("shop", account(key.serialize_pem())), None).unwrap();
    assert_eq!(*fetched.artifact.tree, tree(&[("app/a b", "one"), ("packed", "unpacked")]));
    assert_eq!(fetched.revision, Digest::of("app/a b CAE=\npacked CAI=\n"));
    assert_eq!(files(&source("shop", user("refresh"))).as_ref(), Ok(&*fetched.artifact.tree));

    let refused = files(&source("shop", account(rsa_key().serialize_pem())));
    assert_fails(refused, ErrorKind::Authentication, "&assertion=***)");
    assert_fails(files(&source("shop", user("1//stale"))), ErrorKind::Authentication, "secret=***&refresh_token=***)");
    assert_fails(files(&source("shop", account("text".into()))), ErrorKind::Authentication, "not an RSA key");
    assert_fails(files(&source("shop", json!({}))), ErrorKind::Authentication, "`serviceaccount`");
    assert_fails(files(&source("shop", json!({"type": "external_account"}))), ErrorKind::Unsupported, "workload");
    assert_fails(files(&source("gone", user("refresh"))), ErrorKind::NotFound, "Not Found");
    assert_fails(files(&source("other", user("refresh"))), ErrorKind::Corrupt, "not a whole listing");
}
