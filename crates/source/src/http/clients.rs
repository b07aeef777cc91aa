//! HTTP clients, kept between polls.

use reqwest::blocking::{Client, ClientBuilder};
use url::Url;

use super::transport::{Transport, is_loopback, no_tls};
use crate::Error;
use crate::cache::Cache;

/// Some hosts serve the smart protocol only to agents whose name begins with `git/`.
const USER_AGENT: &str = concat!("git/2.0 (bowline ", env!("CARGO_PKG_VERSION"), ")");

#[derive(PartialEq, Eq, Hash)]
struct Settings {
    transport: Transport,
    https: bool,
    loopback: bool,
}

/// A client holds no cookies, and no credentials but its transport's, so all who have that transport can share it.
pub(crate) struct Clients(Cache<Settings, Client>);

impl Clients {
    pub(crate) fn new() -> Self {
        Self(Cache::new(64))
    }

    pub(crate) fn for_url(&self, url: &Url, transport: &Transport) -> Result<Client, Error> {
        let settings =
            Settings { transport: transport.clone(), https: url.scheme() == "https", loopback: is_loopback(url) };
        if let Some(client) = self.0.get(&settings) {
            return Ok(client);
        }
        let builder = ClientBuilder::from(transport.client_builder(url)?).user_agent(USER_AGENT);
        let client = builder.build().map_err(|error| no_tls(&error))?;
        self.0.insert(settings, client.clone(), 1);
        Ok(client)
    }
}
