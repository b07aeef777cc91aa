use bowline_source::{ErrorKind, Fetcher};
use bowline_testbed::{GitAuth, GitServer};

use crate::stub::{Reply, relay, serve};
use crate::support::*;

const BASIC: [(&str, &str); 2] = [("username", "deploy"), ("password", "s3cr:t/@")];

#[test]
fn basic_credentials_come_from_the_secret_or_the_url() {
    let server = GitServer::start();
    let url = repository(&server).url().to_owned();
    server.require(GitAuth::basic("deploy", "s3cr:t/@"));
    let with_user = |user: &str| url.replace("://", &format!("://{user}@"));
    let fetcher = Fetcher::default();
    for source in [
        main_with(&url, &BASIC),
        main_of(&with_user("deploy:s3cr%3At%2F%40")),
        main_with(&with_user("deploy"), &BASIC[1..]),
        main_with(&with_user("other:wrong"), &BASIC),
    ] {
        assert_eq!(fetch_with(&fetcher, &source), Ok(one()));
    }
    for (keys, phrase) in [
        (&[][..], "no credentials were given"),
        (&[BASIC[0], ("password", "wrong")], "401 Unauthorized; check that the credentials"),
        (&[BASIC[0], ("password", "s3cr:t/@\n")], "ends with a line break"),
        (&BASIC[1..], "no user name"),
    ] {
        assert_fails(fetch_with(&fetcher, &main_with(&url, keys)), ErrorKind::Authentication, phrase);
    }
}

#[test]
fn a_bearer_token_wins_over_the_secrets_password() {
    let server = GitServer::start();
    let url = repository(&server).url().to_owned();
    server.require(GitAuth::bearer("t0ken"));
    let keys = [BASIC[0], BASIC[1], ("bearerToken", "t0ken\n")];
    assert_eq!(fetch(&main_with(&url, &keys)), Ok(one()));
    assert_fails(fetch(&main_with(&url.replace("://", "://user@"), &keys)), ErrorKind::Authentication, "remove one");
    assert_fails(fetch(&main_with(&url, &[("bearerToken", "t0\nken")])), ErrorKind::Authentication, "line break");
}

#[test]
fn a_key_without_its_partner_is_refused_by_name() {
    for key in ["tls.crt", "tls.key", "githubAppID", "githubAppPrivateKey"] {
        assert_fails(secret(&[(key, "1")]), ErrorKind::Authentication, key);
    }
    assert_fails(secret(&[("ca.crt", "LS0tLS1CRUdJTg==")]), ErrorKind::Authentication, "PEM");
    assert_eq!(format!("{:?}", secret(&BASIC).unwrap()), "Credentials { .. }");
}

#[test]
fn credentials_follow_a_redirect_only_within_the_origin() {
    let server = GitServer::start();
    repository(&server);
    let target = server.url();
    let elsewhere = serve(move |request| Reply::redirect(format!("{target}{}", request.path)));
    let relay = relay(&server);
    let renamed = serve(move |request| match request.path.strip_prefix("/old") {
        Some(rest) if request.method == "GET" => Reply::redirect(format!("/app{rest}")),
        _ => relay(&request),
    });
    let fetcher = Fetcher::default();
    let moved = main_with(&format!("{elsewhere}/app.git"), &BASIC);
    for _ in 0..2 {
        assert_eq!(fetch_with(&fetcher, &moved), Ok(one()));
    }
    server.require(GitAuth::basic("deploy", "s3cr:t/@"));
    assert_fails(fetch_with(&fetcher, &moved), ErrorKind::Authentication, "not sent to another origin");
    let requests = server.take_requests();
    assert!(!requests.is_empty() && requests.iter().all(|request| request.authorization.is_none()));
    assert_eq!(fetch_with(&fetcher, &main_with(&format!("{renamed}/old.git"), &BASIC)), Ok(one()));
}

#[test]
fn errors_hold_no_credentials_even_if_the_server_echoes_them() {
    let url = serve(|request| {
        Reply::text(403, &format!("{} hunter2 is wrong for {}", request.headers["authorization"], request.path))
    });
    let source = main_of(&format!("{}/app.git?token=abc#part", url.replace("://", "://deploy:hunter2@")));
    assert_eq!(
        fetch(&source).unwrap_err().to_string(),
        format!(
            "{url}/app.git: the server answered 403 Forbidden (Basic *** *** is wrong for \
             /app.git/info/refs?***&service=git-upload-pack); check that the credentials are current and may read it"
        )
    );

    let server = GitServer::start();
    server.stop();
    let source = main_of(&format!("{}/app.git?token=hunter2", server.url().replace("://", "://hunter2@")));
    assert!(!assert_fails(fetch(&source), ErrorKind::Connection, &server.url()).contains("hunter2"));
}
