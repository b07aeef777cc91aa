use bowline_source::{ErrorKind, GitSource, Transport};
use bowline_testbed::{ForwardProxy, GitServer};

use crate::ssh::Rig;
use crate::support::*;

const PASSWORD: &str = "p@ss:%41 word";

fn through(source: &GitSource, proxy: &[(&str, &str)]) -> GitSource {
    let transport = source.credentials.transport().clone().with_proxy(&data(proxy)).unwrap();
    GitSource { credentials: source.credentials.clone().with_transport(transport), ..source.clone() }
}

#[test]
fn every_protocol_goes_through_every_kind_of_proxy() {
    let (rig, tls, proxy) = (Rig::start(), GitServer::start_tls(), ForwardProxy::start("me", PASSWORD));
    let by_name = |url: &str| url.replace("127.0.0.1", "localhost");
    let known_hosts = by_name(&rig.server.known_as(&rig.server.host_keys[0]));
    for (source, host) in [
        (main_of(rig.repository.url()), "127.0.0.1:"),
        (main_with(&by_name(repository(&tls).url()), &[("ca.crt", &tls.ca_pem())]), "localhost:"),
        (rig.source(&rig.url, &[]), "127.0.0.1:"),
        (rig.source(&by_name(&rig.url), &[("known_hosts", &known_hosts)]), "localhost:"),
    ] {
        for address in ["http", "socks5"].map(|scheme| proxy.url(scheme)) {
            let with =
                |password| through(&source, &[("address", &address), ("username", "me"), ("password", password)]);
            assert_eq!(fetch(&with(PASSWORD)), Ok(one()), "{} through {address}", source.url);
            let targets = proxy.take_targets();
            assert!(!targets.is_empty() && targets.iter().all(|target| target.starts_with(host)), "{targets:?}");

            let message = fetch(&with("hunter2")).unwrap_err().to_string();
            assert!(message.contains("proxy") && !message.contains("hunter2"), "{message}");
            assert_eq!(proxy.take_targets(), [""; 0]);
        }
    }
    let in_url = proxy.url("socks5").replace("://", "://me:p%40ss%3A%2541%20word@");
    assert_eq!(fetch(&through(&rig.source(&rig.url, &[]), &[("address", &in_url)])), Ok(one()));
    let over_tls = through(&rig.source(&rig.url, &[]), &[("address", &proxy.url("https"))]);
    assert_fails(fetch(&over_tls), ErrorKind::Unsupported, "https:// proxy");
}

#[test]
fn a_bad_address_is_refused_without_being_quoted() {
    for (address, phrase) in
        [("", "missing"), ("me:hunter2@localhost:1", "not a URL"), ("ftp://hunter2@localhost", "scheme")]
    {
        let result = Transport::default().with_proxy(&data(&[("address", address)]));
        assert!(!assert_fails(result, ErrorKind::Authentication, phrase).contains("hunter2"));
    }
}
