use base64::prelude::{BASE64_STANDARD, Engine};
use bowline_source::{ErrorKind, OciAddress, OciSource, RegistryLogin, Transport};
use bowline_testbed::{Canned, Registry, RegistryAuth, RegistrySettings};
use serde_json::json;

use super::{ONE, pull, secret, source, with_password};
use crate::support::{assert_fails, one};

fn filled(registry: Registry) -> Registry {
    registry.push("team/app:v1", ONE, &[]);
    registry
}

#[test]
fn basic_and_bearer_challenges_are_answered() {
    let registry = filled(Registry::start());
    let with = |login| OciSource { login, ..source(&registry) };
    for auth in [RegistryAuth::Basic, RegistryAuth::Token] {
        registry.set(RegistrySettings { auth, ..Default::default() });
        assert_fails(pull(&source(&registry)), ErrorKind::Authentication, "no credentials for 127.0.0.1:");
        assert_fails(pull(&with_password(&registry, "wrong")), ErrorKind::Authentication, "are current and may pull");
        registry.take_requests();
        assert_eq!(pull(&with_password(&registry, Registry::PASSWORD)).unwrap(), one());
    }
    let requests = registry.take_requests();
    assert_eq!(requests.iter().filter(|it| it.path.starts_with("/token")).count(), 1);
    let issued = requests.last().unwrap().authorization.as_ref().unwrap().strip_prefix("Bearer ").unwrap();

    assert_eq!(pull(&with(RegistryLogin::AccessToken(issued.into()))).unwrap(), one());
    assert_eq!(pull(&with(RegistryLogin::RefreshToken(Registry::REFRESH_TOKEN.into()))).unwrap(), one());
    assert_fails(pull(&with(RegistryLogin::RefreshToken("stale".into()))), ErrorKind::Authentication, "token service");
    registry.set(RegistrySettings { auth: RegistryAuth::PublicToken, ..Default::default() });
    assert_eq!(pull(&source(&registry)).unwrap(), one());
}

#[test]
fn credentials_do_not_follow_a_redirect_to_another_origin() {
    let registry = filled(Registry::start());
    let source = with_password(&registry, Registry::PASSWORD);
    let realm = format!(r#"Bearer realm="{}/storage/token""#, registry.storage_url());
    for auth in [RegistryAuth::Basic, RegistryAuth::Token] {
        registry.set(RegistrySettings { auth, redirects_blobs: true, ..Default::default() });
        assert_eq!(pull(&source).unwrap(), one());

        // Nor can the other origin ask for them.
        let canned = vec![Canned::new("/objects/", 401, "").header("www-authenticate", &realm)];
        registry.set(RegistrySettings { auth, redirects_blobs: true, canned, ..Default::default() });
        assert_fails(pull(&source), ErrorKind::Server, "which gets no credentials and answered 401");

        let mut requests = registry.take_requests();
        requests.retain(|request| request.path.starts_with("/storage"));
        assert_eq!(requests.iter().map(|request| request.authorization.as_deref()).collect::<Vec<_>>(), [None, None]);
    }
}

#[test]
fn credentials_that_a_registry_echoes_are_not_in_the_error() {
    let registry = filled(Registry::start());
    let source = with_password(&registry, Registry::PASSWORD);
    registry.set(RegistrySettings { auth: RegistryAuth::Token, ..Default::default() });
    pull(&source).unwrap();
    let bearer = registry.take_requests().pop().unwrap().authorization.unwrap();
    let basic = BASE64_STANDARD.encode(format!("{}:{}", Registry::USERNAME, Registry::PASSWORD));

    let echo = json!({"errors": [{"message": format!("saw {}\n{basic} {bearer}", Registry::PASSWORD)}]});
    let canned = vec![Canned::new("/manifests/", 500, echo.to_string())];
    registry.set(RegistrySettings { auth: RegistryAuth::Token, canned, ..Default::default() });
    assert_fails(pull(&source), ErrorKind::Server, "500 Internal Server Error (saw *** *** Bearer ***)");
}

#[test]
fn a_certificate_must_be_trusted_and_tls_is_never_left() {
    let registry = filled(Registry::start_tls());
    let with = |transport| OciSource { transport, ..with_password(&registry, Registry::PASSWORD) };
    let trusting = with(Transport::default().with_certificates(&secret("ca.crt", &registry.ca_pem())).unwrap());
    registry.set(RegistrySettings { auth: RegistryAuth::Token, ..Default::default() });
    assert_eq!(pull(&trusting).unwrap(), one());
    assert_eq!(pull(&with(Transport::default().trusting_anyone())).unwrap(), one());
    assert_fails(pull(&with(Transport::default())), ErrorKind::Connection, "`ca.crt`");

    registry.set(RegistrySettings { redirects_blobs: true, ..Default::default() });
    assert_fails(pull(&trusting), ErrorKind::Server, "plain HTTP, which is not followed");
    let realm = format!(r#"Bearer realm="{}/storage/token""#, registry.storage_url());
    let canned = vec![Canned::new("/manifests/", 401, "").header("www-authenticate", realm)];
    registry.set(RegistrySettings { canned, ..Default::default() });
    assert_fails(pull(&trusting), ErrorKind::Authentication, "a token service that does not use HTTPS");
    assert!(!registry.take_requests().iter().any(|request| request.path.starts_with("/storage")));
}

#[test]
fn a_client_certificate_is_shown_to_the_registry_and_its_token_service() {
    let (registry, certificate, key) = Registry::start_mutual_tls();
    let registry = filled(registry);
    registry.set(RegistrySettings { auth: RegistryAuth::PublicToken, ..Default::default() });
    let with =
        |data: &_| OciSource { transport: Transport::default().with_certificates(data).unwrap(), ..source(&registry) };
    let mut data = secret("ca.crt", &registry.ca_pem());
    assert_fails(pull(&with(&data)), ErrorKind::Connection, "the request failed");
    data.extend([secret("tls.crt", &certificate), secret("tls.key", &key)].into_iter().flatten());
    assert_eq!(pull(&with(&data)).unwrap(), one());
}

#[test]
fn plain_http_to_another_machine_has_to_be_allowed() {
    let registry = filled(Registry::start());
    let proxy = secret("address", &format!("http://{}", registry.host()));
    let far = OciSource {
        address: OciAddress::parse("oci://registry.invalid/team/app").unwrap(),
        transport: Transport::default().with_proxy(&proxy).unwrap(),
        ..source(&registry)
    };
    assert_fails(pull(&far), ErrorKind::Connection, "has to be marked as insecure");
    assert!(registry.take_requests().iter().all(|request| request.method == "CONNECT"));
    assert_eq!(pull(&OciSource { insecure: true, ..far }).unwrap(), one());
}
