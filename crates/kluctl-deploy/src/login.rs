//! Credentials, under the keys that Kluctl gives them.

use std::collections::BTreeMap;

use bowline_dialects::kluctl::Realm;
use bowline_source::{Error, Transport};
use serde_json::json;

/// It has no `Debug`, so it cannot be logged.
#[derive(Clone, PartialEq, Eq)]
pub struct Login {
    pub realm: Realm,
    /// A Secret's decoded data, with Kluctl's keys.
    pub secret: BTreeMap<String, Vec<u8>>,
}

impl Login {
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
