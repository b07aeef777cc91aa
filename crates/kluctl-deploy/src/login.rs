//! Credentials, under the keys that Kluctl gives them.

use std::collections::BTreeMap;
use std::time::Duration;

use bowline_dialects::kluctl::{Realm, Service};
use bowline_source::{Credentials, Error, OciAddress, OciSource, RegistryLogin, Transport};
use serde_json::json;

/// It has no `Debug`, so it cannot be logged.
#[derive(Clone, PartialEq, Eq)]
pub struct Login {
    pub realm: Realm,
    /// A Secret's decoded data, with Kluctl's keys.
    pub secret: BTreeMap<String, Vec<u8>>,
}

impl Login {
    /// For the one repository at `url`. With no data it is anonymous.
    pub fn at(service: Service, url: &str, secret: BTreeMap<String, Vec<u8>>) -> Self {
        let nowhere = || Realm { service, host: String::new(), path: String::new() };
        Self { realm: Realm::of_url(service, url).unwrap_or_else(nowhere), secret }
    }

    pub fn for_git(&self, url: &str) -> Result<Credentials, Error> {
        let mut data = self.data();
        if is_http(url) {
            data.remove("identity");
        }
        Credentials::from_secret(&data)
    }

    pub fn for_registry(&self, address: OciAddress, timeout: Duration) -> Result<OciSource, Error> {
        let login = RegistryLogin::from_secret(&self.data(), &address)?.unwrap_or_default();
        Ok(OciSource { login, transport: self.transport()?, insecure: self.is_on("plainHttp"), timeout, address })
    }

    /// The data under the keys that a Flux Secret would have.
    pub(crate) fn data(&self) -> BTreeMap<String, Vec<u8>> {
        let rename = |key: &str| match key {
            "ca" => "caFile".to_owned(),
            "cert" => "certFile".to_owned(),
            "key" => "keyFile".to_owned(),
            other => other.to_owned(),
        };
        let mut data: BTreeMap<_, _> = self.secret.iter().map(|(key, value)| (rename(key), value.clone())).collect();
        if let tokens @ ([Some(_), _] | [_, Some(_)]) = ["token", "identityToken"].map(|key| self.text(key)) {
            let config = json!({"auths": {&self.realm.host: {"registrytoken": tokens[0], "identitytoken": tokens[1]}}});
            data.insert(".dockerconfigjson".into(), config.to_string().into());
        }
        data
    }

    pub(crate) fn is_on(&self, key: &str) -> bool {
        self.text(key).is_some_and(|value| ["true", "t", "1"].contains(&value.trim().to_lowercase().as_str()))
    }

    pub(crate) fn transport(&self) -> Result<Transport, Error> {
        let transport = Transport::default().with_certificates(&self.data())?;
        let trusts_anyone = self.is_on("insecureSkipTlsVerify") || self.is_on("insecure");
        Ok(if trusts_anyone { transport.trusting_anyone() } else { transport })
    }

    fn text(&self, key: &str) -> Option<String> {
        let value = self.secret.get(key).filter(|value| !value.is_empty())?;
        Some(String::from_utf8_lossy(value).into_owned())
    }
}

pub(crate) fn is_http(url: &str) -> bool {
    url.starts_with("http://") || url.starts_with("https://")
}
