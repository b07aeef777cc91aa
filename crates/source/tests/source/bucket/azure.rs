//! A stand-in for Azure's Blob service and token service.

use std::sync::Arc;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use aws_lc_rs::hmac;
use base64::prelude::BASE64_STANDARD;
use bowline_api::BucketProvider;
use bowline_manifest::Digest;
use bowline_source::{ErrorKind, Transport};
use rcgen::CertificateParams;
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;

use super::*;
use crate::stub::serve_raw;
use crate::support::{assert_fails, tree};

const ACCOUNT_KEY: &[u8] = b"the account's key";

/// The Shared Key scheme, for the headers that a read has.
fn shared_key(request: &Request) -> String {
    let header = |name| request.headers.get(name).map_or("", String::as_str);
    let (date, condition, version) = (header("date"), header("if-match"), header("x-ms-version"));
    let path = request.path.split('?').next().unwrap();
    let parameters = query(request).into_iter().collect::<BTreeMap<_, _>>();
    let parameters: String = parameters.iter().map(|(name, value)| format!("\n{name}:{value}")).collect();
    let text =
        format!("GET\n\n\n\n\n\n{date}\n\n{condition}\n\n\n\nx-ms-version:{version}\n/account{path}{parameters}");
    let signature = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, ACCOUNT_KEY), text.as_bytes());
    format!("SharedKey account:{}", BASE64_STANDARD.encode(signature))
}

fn storage(request: Request) -> Reply {
    let (path, query) = (request.path.split('?').next().unwrap(), query(&request));
    let allowed = match request.headers.get("authorization") {
        Some(proof) => proof == "Bearer issued-token" || *proof == shared_key(&request),
        None => path.contains("/public") || query.get("sig").is_some_and(|sig| sig == "a+b/c=") && query["sv"] == "1",
    };
    if !allowed {
        let message = format!(
            "<Code>AuthenticationFailed</Code><Message>{}\nRequestId:7</Message>",
            request.path.replace('&', " ")
        );
        return Reply::text(403, &format!("\u{feff}<?xml version=\"1.0\"?><Error>{message}</Error>"));
    }
    let blob = |name: &str, more: &str| {
        format!(
            "<Blob>{name}<Properties><Etag>0x8D1</Etag><Content-Length>3</Content-Length>{more}</Properties></Blob>"
        )
    };
    let page = |blobs: String, marker: &str| {
        let results = format!("<Blobs>{blobs}</Blobs>{marker}");
        Reply::text(200, &format!("\u{feff}<?xml version=\"1.0\"?><EnumerationResults>{results}</EnumerationResults>"))
    };
    match (path.splitn(4, '/').nth(3), query.get("marker").map(String::as_str)) {
        (None, None) => {
            let folder = blob("<Name>app</Name>", "<ResourceType>directory</ResourceType>");
            page(folder + &blob("<Name>app/a &amp; b</Name>", ""), "<NextMarker>2!a/b</NextMarker>")
        }
        (None, Some("2!a/b")) => page(String::new(), "<NextMarker>3</NextMarker>"),
        (None, Some("3")) => page(blob("<Name Encoded=\"true\">%EF%BF%BE</Name>", ""), "<NextMarker />"),
        (Some("app/a%20%26%20b" | "%EF%BF%BE"), _) if request.headers["if-match"] == "\"0x8D1\"" => {
            Reply::text(200, "one")
        }
        _ => Reply::text(404, ""),
    }
}

fn container(endpoint: &str, name: &str, secret: Option<&[(&str, &str)]>) -> BucketSource {
    let mut source = anonymous("", name);
    (source.spec.provider, source.spec.endpoint) = (Some(BucketProvider::Azure), endpoint.into());
    BucketSource { secret: secret.map(data), ..source }
}

fn blobs() -> Tree {
    tree(&[("app/a & b", "one"), ("\u{fffe}", "one")])
}

#[test]
fn a_container_is_read_with_a_key_a_signature_or_nothing() {
    let endpoint = format!("{}/account", serve(storage));
    let with = |secret: &[(&str, &str)]| files(&container(&endpoint, "shop", Some(secret)));
    let public = Fetcher::default().bucket(&container(&endpoint, "public", None), None).unwrap();
    assert_eq!(*public.artifact.tree, blobs());
    assert_eq!(public.revision, Digest::of("app/a & b \"0x8D1\"\n\u{fffe} \"0x8D1\"\n"));

    assert_eq!(with(&[("accountKey", &BASE64_STANDARD.encode(ACCOUNT_KEY))]), Ok(blobs()));
    assert_eq!(with(&[("sasKey", "?sv=1&sig=a%2Bb%2Fc%3D\n")]), Ok(blobs()));
    let merged = container(&format!("{endpoint}/?sv=1&sig=old"), "shop", Some(&[("sasKey", "sig=a%2Bb%2Fc%3D")]));
    assert_eq!(files(&merged), Ok(blobs()));

    let message = assert_fails(with(&[("sasKey", "sv=1&sig=hunter%2B2")]), ErrorKind::Authentication, "sig=***");
    assert!(message.contains("AuthenticationFailed") && !message.contains("hunter"), "{message}");
    assert!(!message.contains("RequestId"), "{message}");
    assert_fails(with(&[("accountKey", "b3RoZXI=")]), ErrorKind::Authentication, "403");
    assert_fails(with(&[("accountKey", "not base64!")]), ErrorKind::Authentication, "Base64");
    assert_fails(with(&[("password", "a")]), ErrorKind::Authentication, "no credentials for Azure");
    assert_fails(with(&[("clientId", "a")]), ErrorKind::Unsupported, "workload identity");
    assert_fails(files(&container(&endpoint, "shop", None)), ErrorKind::Authentication, "managed identities");
    assert_fails(files(&container("127.0.0.1", "shop", None)), ErrorKind::InvalidUrl, "https://ACCOUNT");
}

#[test]
fn a_service_principal_proves_itself_with_a_secret_or_a_certificate() {
    let key = rsa_key();
    let certificate = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().self_signed(&key).unwrap();
    let thumbprint = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, certificate.der()));
    let tls = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], PrivatePkcs8KeyDer::from(key.serialize_der()).into());
    let public_key = key.public_key_raw().to_vec();
    let authority = serve_raw(Some(Arc::new(tls.unwrap())), move |request, stream| {
        let form = fields(&request.body);
        let proven = match form.get("client_assertion") {
            None => form["client_secret"] == "hunter2",
            Some(token) => verified(token, &public_key).is_some_and(|[header, claims]| {
                header["x5t"] == thumbprint && header["x5c"].is_array() && claims["sub"] == "client"
            }),
        };
        match proven && request.path == "/tenant/oauth2/v2.0/token" && form["client_id"] == "client" {
            true => Reply::text(200, r#"{"access_token": "issued-token"}"#).send(stream),
            false => Reply::text(401, r#"{"error": "invalid_client"}"#).send(stream),
        }
    });
    let endpoint = format!("{}/account", serve(storage));
    let with = |proof: &[(&str, &str)]| {
        let secret = [&[("tenantId", "tenant"), ("clientId", "client"), ("authorityHost", &authority)], proof].concat();
        let transport = Transport::default().with_certificates(&data(&[("ca.crt", &certificate.pem())])).unwrap();
        files(&BucketSource { transport, ..container(&endpoint, "shop", Some(&secret)) })
    };
    assert_eq!(with(&[("clientSecret", "hunter2")]), Ok(blobs()));
    let pem = certificate.pem() + &key.serialize_pem();
    assert_eq!(with(&[("clientCertificate", &pem), ("clientCertificateSendChain", "True")]), Ok(blobs()));
    assert_fails(with(&[("clientSecret", "wrong")]), ErrorKind::Authentication, "invalid_client");
    assert_fails(with(&[("clientCertificate", "0\u{2}binary")]), ErrorKind::Unsupported, "PKCS #12");
    assert_fails(with(&[]), ErrorKind::Unsupported, "workload identity");
}
