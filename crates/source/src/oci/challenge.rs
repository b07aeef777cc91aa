//! What a registry asks for when it answers 401.

use std::collections::BTreeMap;

use reqwest::header::{HeaderMap, WWW_AUTHENTICATE};
use url::{Host, Url};

use crate::http::is_loopback;
use crate::{Error, ErrorKind};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Challenge {
    Basic,
    Bearer(TokenService),
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct TokenService {
    realm: String,
    pub(super) service: Option<String>,
    pub(super) scopes: Vec<String>,
}

impl Challenge {
    /// A token service is preferred, since it may admit anonymous clients.
    pub(super) fn of(headers: &HeaderMap) -> Option<Self> {
        let values = headers.get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
        values.filter_map(Self::parse).max_by_key(|challenge| *challenge != Self::Basic)
    }

    fn parse(header: &str) -> Option<Self> {
        let (scheme, rest) = header.trim().split_once(' ').unwrap_or((header.trim(), ""));
        let mut parameters = parameters(rest);
        match scheme.to_ascii_lowercase().as_str() {
            "basic" => Some(Self::Basic),
            "bearer" => Some(Self::Bearer(TokenService {
                realm: parameters.remove("realm")?,
                service: parameters.remove("service"),
                scopes: parameters.remove("scope").unwrap_or_default().split_whitespace().map(Into::into).collect(),
            })),
            _ => None,
        }
    }
}

/// Reads `a=b, c="d,e"`. Of two parameters with one name, the first counts.
fn parameters(mut text: &str) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    while let Some((name, rest)) = text.split_once('=') {
        let (rest, end) = rest.trim_start().strip_prefix('"').map_or((rest, ','), |quoted| (quoted, '"'));
        let (value, rest) = rest.split_once(end).unwrap_or((rest, ""));
        found.entry(name.trim_matches([',', ' ']).to_ascii_lowercase()).or_insert(value.trim().to_owned());
        text = rest;
    }
    found
}

impl TokenService {
    /// A registry may hand its logins to any host, but not in the clear, nor to a service of the client's own machine.
    pub(super) fn url(&self, registry: &Url) -> Result<Url, Error> {
        let refused = |what: &str| {
            let message = format!("the registry names a token service {what}; check the registry's settings");
            Error::new(ErrorKind::Authentication, message)
        };
        let mut url = registry.join(&self.realm).map_err(|_| refused("with an invalid address"))?;
        if !matches!((registry.scheme(), url.scheme()), (_, "https") | ("http", "http")) {
            return Err(refused("that does not use HTTPS"));
        }
        if is_local(&url) && !is_local(registry) {
            return Err(refused("at a loopback or link-local address"));
        }
        // These fail only for a URL without a host.
        let _ = (url.set_password(None), url.set_username(""));
        Ok(url)
    }
}

fn is_local(url: &Url) -> bool {
    is_loopback(url)
        || match url.host() {
            Some(Host::Ipv4(address)) => address.is_link_local() || address.is_unspecified(),
            Some(Host::Ipv6(address)) => {
                address.is_unicast_link_local() || address.is_unspecified() || address.to_ipv4_mapped().is_some()
            }
            _ => false,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn service(realm: &str) -> TokenService {
        TokenService { realm: realm.into(), service: Some("r".into()), scopes: vec!["repository:a:pull,push".into()] }
    }

    #[test]
    fn parameters_may_be_quoted_or_bare() {
        let header = r#"bearer Realm="https://t.example/?a=b", service=r,scope="repository:a:pull,push",error="x""#;
        assert_eq!(Challenge::parse(header), Some(Challenge::Bearer(service("https://t.example/?a=b"))));
        assert_eq!(["Basic", "Negotiate", "Bearer a=\""].map(Challenge::parse), [Some(Challenge::Basic), None, None]);
    }

    #[test]
    fn a_token_service_is_as_safe_as_its_registry() {
        let accepts = |registry: &str, realm| service(realm).url(&registry.parse().unwrap()).is_ok();
        assert!(accepts("https://r.example", "https://t.example") && accepts("http://r.example", "http://t.example"));
        assert!(!accepts("https://r.example", "http://t.example") && !accepts("http://r.example", "file:///token"));
        assert!(!accepts("https://r.example", "https://localhost") && !accepts("https://r.example", "https://[::1]"));
    }
}
