//! URLs: which are accepted, and how much of one may be shown.

use url::{Position, Url};

use crate::{Error, ErrorKind};

/// The errors never quote `text`: where it does not parse, there is no telling which part is a password.
pub(crate) fn parse(text: &str) -> Result<Url, Error> {
    let unsupported = |what: &str| {
        Error::new(ErrorKind::Unsupported, format!("{what} not supported; use the repository's https:// URL"))
    };
    let invalid = |cause: &str| {
        let message = format!(
            "the URL is invalid: {cause}; write it as https://host/path, with any special characters percent-encoded"
        );
        Error::new(ErrorKind::InvalidUrl, message)
    };
    let text = text.trim();
    if !text.contains("://") {
        return Err(invalid("it has no scheme"));
    }
    let url = Url::parse(text).map_err(|error| invalid(&error.to_string()))?;
    match url.scheme() {
        "http" | "https" => Ok(url),
        scheme @ ("ssh" | "git+ssh" | "git" | "file") => Err(unsupported(&format!("{scheme}:// URLs are"))),
        _ if !url.has_host() => Err(invalid("it has no host")),
        scheme => Err(invalid(&format!("the scheme {scheme:?} is not http or https"))),
    }
}

pub(super) fn without_user(mut url: Url) -> Url {
    // These fail only for a URL without a host, which has no user either.
    let _ = url.set_password(None);
    let _ = url.set_username("");
    url.set_fragment(None);
    url
}

/// The URL without the parts that may hold credentials.
pub(crate) fn shown(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath])
}
