use std::process::Command;
use std::sync::Arc;

use bowline_source::{ErrorKind, Fetcher};
use bowline_testbed::{GitServer, Output, scratch_folder};
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair, date_time_ymd};
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};

use crate::stub::{Reply, Request, relay, serve_raw};
use crate::support::*;

#[test]
fn an_authority_is_trusted_only_by_the_source_that_gives_it() {
    let (server, plain) = (GitServer::start_tls(), GitServer::start());
    let url = repository(&server).url().to_owned();
    let (ca, other_ca) = (server.ca_pem(), GitServer::start_tls().ca_pem());
    let bundle = format!("{other_ca}# comment\n{ca}").replace('\n', "\r\n");
    let fetcher = Fetcher::default();
    for keys in [&[("ca.crt", &*ca), ("caFile", &other_ca)][..], &[("caFile", &ca)], &[("ca.crt", &bundle)]] {
        assert_eq!(fetch_with(&fetcher, &main_with(&url, keys)), Ok(one()));
    }
    for keys in [&[("ca.crt", &*other_ca)][..], &[]] {
        assert_fails(fetch_with(&fetcher, &main_with(&url, keys)), ErrorKind::Connection, "`ca.crt`");
    }
    assert_eq!(fetch_with(&fetcher, &main_of(repository(&plain).url())), Ok(one()));
}

#[test]
fn the_systems_roots_may_be_absent() {
    let nothing = scratch_folder();
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", "tls::an_authority_is_trusted_only_by_the_source_that_gives_it"]);
    again.env("SSL_CERT_FILE", nothing.path().join("none")).env("SSL_CERT_DIR", nothing.path());
    assert!(Output::of(&mut again).success().contains(" 1 passed"));
}

/// The repository's URL and the server's certificate, which is marked as an authority as OpenSSL's are.
fn self_signed(
    name: &str,
    expiry: i32,
    answer: impl Fn(&Request) -> Reply + Send + Sync + 'static,
) -> (String, String) {
    let mut parameters = CertificateParams::new([name.to_owned()]).unwrap();
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.not_after = date_time_ymd(expiry, 1, 1);
    let key = KeyPair::generate().unwrap();
    let certificate = parameters.self_signed(&key).unwrap();
    let configuration = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], PrivatePkcs8KeyDer::from(key.serialize_der()).into());
    let url = serve_raw(Some(Arc::new(configuration.unwrap())), move |request, stream| answer(&request).send(stream));
    (format!("{url}/app.git"), certificate.pem())
}

#[test]
fn a_self_signed_certificate_must_be_the_one_given_current_and_for_this_host() {
    let server = GitServer::start();
    repository(&server);
    let fetch_trusting = |url: &str, ca: &str| fetch(&main_with(url, &[("ca.crt", ca)]));
    let (good_url, good_ca) = self_signed("127.0.0.1", 3000, relay(&server));
    assert_eq!(fetch_trusting(&good_url, &good_ca), Ok(one()));
    for (name, expiry, phrase) in [("127.0.0.1", 2000, "expired"), ("localhost", 3000, "not valid for name")] {
        let (url, ca) = self_signed(name, expiry, relay(&server));
        assert_fails(fetch_trusting(&url, &ca), ErrorKind::Connection, phrase);
        assert_fails(fetch_trusting(&good_url, &ca), ErrorKind::Connection, "invalid peer certificate");
    }
}

#[test]
fn a_redirect_from_https_to_http_is_not_followed() {
    let server = GitServer::start();
    let target = server.url();
    let (url, ca) = self_signed("127.0.0.1", 3000, move |request| Reply::redirect(format!("{target}{}", request.path)));
    assert_fails(fetch(&main_with(&url, &[("ca.crt", &ca)])), ErrorKind::Server, "plain HTTP");
    assert_eq!(server.requests().len(), 0);
}

#[test]
fn a_client_certificate_is_shown_only_by_its_source_and_only_to_its_origin() {
    let server = GitServer::start();
    repository(&server);
    let [client, stranger, host] =
        ["client", "stranger", "127.0.0.1"].map(|name| rcgen::generate_simple_self_signed([name.to_owned()]).unwrap());
    let provider = Arc::new(aws_lc_rs::default_provider());
    let mut roots = RootCertStore::empty();
    roots.add(client.cert.der().clone()).unwrap();
    let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(&provider)).build().unwrap();
    let key = PrivatePkcs8KeyDer::from(host.signing_key.serialize_der());
    let configuration = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(verifier)
        .with_single_cert(vec![host.cert.der().clone()], key.into());
    let relay = relay(&server);
    let strict = serve_raw(Some(Arc::new(configuration.unwrap())), move |request, stream| relay(&request).send(stream));
    let url = format!("{strict}/app.git");
    let (moved, moved_ca) =
        self_signed("127.0.0.1", 3000, move |request| Reply::redirect(format!("{strict}{}", request.path)));

    let (ca, certificate, key) = (host.cert.pem() + &moved_ca, client.cert.pem(), client.signing_key.serialize_pem());
    let keys = [("ca.crt", &*ca), ("tls.crt", &certificate), ("tls.key", &key)];
    let fetcher = Fetcher::default();
    assert_eq!(fetch_with(&fetcher, &main_with(&url, &keys)), Ok(one()));
    server.take_requests();
    for source in [main_with(&url, &keys[..1]), main_with(&moved, &keys)] {
        assert_fails(fetch_with(&fetcher, &source), ErrorKind::Connection, "the request failed");
    }
    assert_eq!(server.requests().len(), 0);
    let mismatched = secret(&[keys[1], ("tls.key", &stranger.signing_key.serialize_pem())]);
    assert_fails(mismatched, ErrorKind::Authentication, "must hold the private key");
}
