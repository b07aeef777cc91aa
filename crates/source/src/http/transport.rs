//! How to reach a server: whom to trust, which certificate to show, and through which proxy.

use std::collections::BTreeMap;
use std::fmt;

use reqwest::ClientBuilder;
use reqwest::redirect::Policy;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject as _;
use tokio::net::TcpStream;
use url::{Host, Url};

use super::proxy::Proxy;
use super::root_cause;
use super::tls::{self, Identity};
use crate::{Error, ErrorKind};

/// The default trusts the system's authorities and uses the environment's proxy. It cannot be printed.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Transport {
    /// Trusted besides the system's.
    ca: Vec<CertificateDer<'static>>,
    trusts_anyone: bool,
    identity: Option<Identity>,
    proxy: Option<Proxy>,
}

impl fmt::Debug for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transport").finish_non_exhaustive()
    }
}

impl Transport {
    /// Adds what a Secret's decoded `data` has of `ca.crt`, `tls.crt` and `tls.key`, or of their older names
    /// `caFile`, `certFile` and `keyFile`.
    pub fn with_certificates(mut self, data: &BTreeMap<String, Vec<u8>>) -> Result<Self, Error> {
        let first = |keys: [&'static str; 2]| {
            keys.into_iter().find_map(|key| Some(key).zip(data.get(key).filter(|value| !value.is_empty())))
        };
        if let Some((key, pem)) = first(["ca.crt", "caFile"]) {
            self.ca = certificates(key, pem)?;
        }
        match (first(["tls.crt", "certFile"]), first(["tls.key", "keyFile"])) {
            (None, None) => {}
            (Some((chain_key, chain)), Some((key, pem))) => {
                self.identity = Some(Identity::new(certificates(chain_key, chain)?, pem).map_err(|cause| {
                    invalid(format!("the Secret's key {key:?} must hold the private key of {chain_key:?}: {cause}"))
                })?);
            }
            _ => return Err(invalid("a client certificate needs both `tls.crt` and `tls.key`; add the other".into())),
        }
        Ok(self)
    }

    /// Goes through the proxy that a Secret's `address`, `username` and `password` describe.
    pub fn with_proxy(self, data: &BTreeMap<String, Vec<u8>>) -> Result<Self, Error> {
        Ok(Self { proxy: Some(Proxy::from_secret(data)?), ..self })
    }

    /// Accepts any certificate from a server, as Flux does for a registry that is marked as insecure.
    pub fn trusting_anyone(self) -> Self {
        Self { trusts_anyone: true, ..self }
    }

    /// For a server that the client certificate is not meant for.
    pub(crate) fn anonymous(&self) -> Self {
        Self { identity: None, ..self.clone() }
    }

    /// Every form in which a proxy might echo its credentials.
    pub(crate) fn secrets(&self) -> Vec<String> {
        self.proxy.iter().flat_map(Proxy::secrets).collect()
    }

    /// A stream for a protocol other than HTTP. The environment's proxy is not used.
    pub(crate) async fn tcp(&self, host: &str, port: u16) -> Result<TcpStream, Error> {
        let stream = match &self.proxy {
            Some(proxy) => proxy.tunnel(host, port).await,
            None => TcpStream::connect((host, port)).await.map_err(|error| {
                let message = format!("cannot connect: {error}; check the URL, the network and the server");
                Error::new(ErrorKind::Connection, message)
            }),
        };
        stream.inspect(|stream| drop(stream.set_nodelay(true)))
    }

    /// A client for URLs of the same scheme and host as `url`. It follows no redirect, and leaves bodies as they
    /// were sent, so that limits and digests apply to the bytes that arrive.
    pub(crate) fn client_builder(&self, url: &Url) -> Result<ClientBuilder, Error> {
        let builder = ClientBuilder::new().redirect(Policy::none()).http1_only().no_gzip().no_deflate();
        let builder = match &self.proxy {
            Some(proxy) => builder.proxy(proxy.for_http()?),
            // As in Go, the environment's proxy is not used for this machine.
            None if is_loopback(url) => builder.no_proxy(),
            None => builder,
        };
        if url.scheme() != "https" && !self.proxy.as_ref().is_some_and(Proxy::speaks_tls) {
            return Ok(builder.tls_certs_only([]));
        }
        let configuration =
            tls::configuration(&self.ca, self.trusts_anyone, self.identity.as_ref()).map_err(|error| no_tls(&error))?;
        Ok(builder.tls_backend_preconfigured(configuration))
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}

pub(super) fn no_tls(error: &(dyn std::error::Error + 'static)) -> Error {
    let message = format!(
        "cannot set up TLS: {}; install the system's CA certificates, or give a valid `ca.crt` in the Secret",
        root_cause(error)
    );
    Error::new(ErrorKind::Connection, message)
}

fn certificates(key: &str, pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, Error> {
    let certificates = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>();
    certificates
        .ok()
        .filter(|certificates| !certificates.is_empty())
        .ok_or_else(|| invalid(format!("the Secret's key {key:?} must hold certificates in PEM format")))
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::Authentication, message)
}
