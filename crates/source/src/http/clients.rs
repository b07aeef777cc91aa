//! HTTP clients, kept between polls.

use reqwest::blocking::Client;
use reqwest::redirect::Policy;
use rustls::pki_types::CertificateDer;
use url::{Host, Url};

use super::{root_cause, tls};
use crate::cache::Cache;
use crate::{Error, ErrorKind};

/// Some hosts serve the smart protocol only to agents whose name begins with `git/`.
const USER_AGENT: &str = concat!("git/2.0 (bowline ", env!("CARGO_PKG_VERSION"), ")");

#[derive(PartialEq, Eq, Hash)]
struct Settings {
    /// Certificates to trust besides the system's. `None` is for plain HTTP, which loads no roots at all.
    ca: Option<Vec<CertificateDer<'static>>>,
    /// As in Go, the environment's proxy is not used for this machine.
    loopback: bool,
}

/// The clients hold no credentials and no cookies, so tenants can share them.
pub(crate) struct Clients(Cache<Settings, Client>);

impl Clients {
    pub(crate) fn new() -> Self {
        Self(Cache::new(64))
    }

    pub(super) fn for_url(&self, url: &Url, ca: &[CertificateDer<'static>]) -> Result<Client, Error> {
        let loopback = url.host().is_some_and(|host| match host {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        });
        let settings = Settings { ca: (url.scheme() == "https").then(|| ca.to_vec()), loopback };
        if let Some(client) = self.0.get(&settings) {
            return Ok(client);
        }
        let client = build(&settings).map_err(|error| {
            let message = format!(
                "cannot set up TLS: {}; install the system's CA certificates, or give a valid `ca.crt` in the Secret",
                root_cause(&*error)
            );
            Error::new(ErrorKind::Connection, message)
        })?;
        self.0.insert(settings, client.clone(), 1);
        Ok(client)
    }
}

fn build(settings: &Settings) -> Result<Client, Box<dyn std::error::Error>> {
    let builder = Client::builder().user_agent(USER_AGENT).redirect(Policy::none());
    let builder = if settings.loopback { builder.no_proxy() } else { builder };
    let builder = match &settings.ca {
        Some(ca) => builder.tls_backend_preconfigured(tls::configuration(ca)?),
        None => builder.tls_certs_only([]),
    };
    Ok(builder.build()?)
}
