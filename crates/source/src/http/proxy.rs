//! A proxy from a Secret with Flux's keys.

use std::collections::BTreeMap;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use tokio::net::TcpStream;
use url::Url;

use super::{address, tunnel};
use crate::{Error, ErrorKind};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Proxy {
    /// Has no user info.
    url: Url,
    username: String,
    password: String,
}

impl Proxy {
    pub(super) fn from_secret(data: &BTreeMap<String, Vec<u8>>) -> Result<Self, Error> {
        let text =
            |key: &str| data.get(key).filter(|value| !value.is_empty()).map(|value| String::from_utf8_lossy(value));
        let address = text("address").ok_or_else(|| invalid("is missing"))?;
        let mut url = Url::parse(address.trim()).ok().filter(Url::has_host).ok_or_else(|| invalid("is not a URL"))?;
        match url.scheme() {
            "http" | "https" | "socks5h" => {}
            // As in Go, the proxy looks names up: it may be the only one that can.
            "socks5" => url.set_scheme("socks5h").map_err(|()| invalid("is not a URL"))?,
            _ => return Err(invalid("has a scheme that is not supported")),
        }
        let or_url =
            |key, encoded| text(key).unwrap_or_else(|| percent_decode_str(encoded).decode_utf8_lossy()).into_owned();
        let (username, password) =
            (or_url("username", url.username()), or_url("password", url.password().unwrap_or_default()));
        Ok(Self { url: address::without_user(url), username, password })
    }

    pub(super) fn speaks_tls(&self) -> bool {
        self.url.scheme() == "https"
    }

    pub(super) fn for_http(&self) -> Result<reqwest::Proxy, Error> {
        let proxy = reqwest::Proxy::all(self.url.clone()).map_err(|_| invalid("is not a URL"))?;
        // The client puts them into a URL, and decodes that again without having escaped percent signs.
        let escaped = |text: &str| text.replace('%', "%25");
        Ok(if self.username.is_empty() {
            proxy
        } else {
            proxy.basic_auth(&escaped(&self.username), &escaped(&self.password))
        })
    }

    pub(super) async fn tunnel(&self, host: &str, port: u16) -> Result<TcpStream, Error> {
        if self.speaks_tls() {
            let message = "SSH through an https:// proxy is not supported; use an http:// or socks5:// proxy";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let login = (!self.username.is_empty()).then_some([&*self.username, &*self.password]);
        let name = self.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let stream = async {
            let mut stream = TcpStream::connect((name, self.url.port_or_known_default().unwrap_or(1080))).await?;
            match self.url.scheme() {
                "http" => tunnel::http(&mut stream, host, port, login.map(|_| self.basic())).await,
                _ => tunnel::socks(&mut stream, host, port, login).await,
            }
            .map(|()| stream)
        };
        stream.await.map_err(|error| {
            let message = format!("cannot connect through the proxy {name}: {error}; check the proxy and its Secret");
            Error::new(ErrorKind::Connection, message)
        })
    }

    pub(super) fn secrets(&self) -> Vec<String> {
        if self.password.is_empty() { Vec::new() } else { vec![self.basic(), self.password.clone()] }
    }

    fn basic(&self) -> String {
        STANDARD.encode(format!("{}:{}", self.username, self.password))
    }
}

/// Never quotes the address, which may hold a password.
fn invalid(problem: &str) -> Error {
    let message =
        format!("the proxy Secret's `address` {problem}; write it as http://host:port, https://… or socks5://…");
    Error::new(ErrorKind::Authentication, message)
}
