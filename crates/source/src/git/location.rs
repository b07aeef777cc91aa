//! Where a repository is.

use percent_encoding::percent_decode_str;
use url::{Host, Url};

use crate::http::address;
use crate::{Error, ErrorKind};

/// Not `Debug`, because the URL may hold credentials.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Location {
    url: Url,
    /// Written as `user@host:path`, where the path does not begin at the root.
    home_relative: bool,
}

impl Location {
    /// An HTTP, HTTPS or SSH URL, or Git's short form for SSH.
    pub(crate) fn parse(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let (ssh, home_relative) = match text.split_once(':') {
            Some((scheme, rest)) if rest.starts_with("//") => {
                let is_ssh = ["ssh", "git+ssh"].iter().any(|name| scheme.eq_ignore_ascii_case(name));
                (is_ssh.then(|| format!("ssh:{rest}")), false)
            }
            // With an `@` after the colon, this is a password in a URL that lacks its scheme.
            Some((host, path)) if host.contains(['@', '.']) && !host.contains('/') && !path.contains('@') => {
                (Some(format!("ssh://{host}/{}", path.trim_start_matches('/'))), !path.starts_with('/'))
            }
            _ => (None, false),
        };
        let Some(ssh) = ssh else { return Ok(Self { url: address::parse(text)?, home_relative }) };
        let url = Url::parse(&ssh).ok().filter(Url::has_host).ok_or_else(|| {
            let message = "the URL is invalid; write it as ssh://user@host:port/path, with a slash before the path";
            Error::new(ErrorKind::InvalidUrl, message)
        })?;
        Ok(Self { url, home_relative })
    }

    /// Where a submodule of this repository is. As in Git, a relative URL starts from the repository itself.
    pub(super) fn of_submodule(&self, text: &str) -> Result<Self, Error> {
        if !text.starts_with("./") && !text.starts_with("../") {
            return Self::parse(text);
        }
        let mut url = self.url.clone();
        url.set_path(&format!("{}/{text}", self.url.path().trim_end_matches('/')));
        Ok(Self { url, ..*self })
    }

    pub(crate) fn url(&self) -> &Url {
        &self.url
    }

    pub(crate) fn is_ssh(&self) -> bool {
        self.url.scheme() == "ssh"
    }

    pub(super) fn has_origin_of(&self, other: &Self) -> bool {
        match (self.is_ssh(), other.is_ssh()) {
            (true, true) => self.ssh_server() == other.ssh_server(),
            _ => self.url.origin() == other.url.origin(),
        }
    }

    /// The host, without brackets, and the port.
    pub(crate) fn ssh_server(&self) -> (String, u16) {
        let host = match self.url.host() {
            Some(Host::Ipv6(address)) => address.to_string(),
            _ => self.url.host_str().unwrap_or_default().to_ascii_lowercase(),
        };
        (host, self.url.port().unwrap_or(22))
    }

    pub(super) fn ssh_user(&self) -> String {
        match self.url.username() {
            "" => "git".to_owned(),
            name => percent_decode_str(name).decode_utf8_lossy().into_owned(),
        }
    }

    /// The path as one word for the server's shell, quoted as Git does because hosts accept nothing else.
    pub(super) fn quoted_path(&self) -> Result<String, Error> {
        let path = percent_decode_str(self.url.path()).decode_utf8_lossy();
        let path = path.strip_prefix('/').filter(|rest| self.home_relative || rest.starts_with('~')).unwrap_or(&path);
        if path.is_empty() || path.starts_with('-') || path.contains(char::is_control) {
            let message = "the URL's path is empty, begins with a dash or holds a control character; correct it";
            return Err(Error::new(ErrorKind::InvalidUrl, message));
        }
        Ok(format!("'{}'", path.replace('\'', r"'\''").replace('!', r"'\!'")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_notation_gives_git_s_path() {
        for (text, submodule, path) in [
            ("ssh://git@host.example/org/app.git", None, "'/org/app.git'"),
            ("ssh://host.example:2222/~me/a%20b", None, "'~me/a b'"),
            ("ssh://host.example/it's!", None, r"'/it'\''s'\!''"),
            ("git@host.example:org/app", None, "'org/app'"),
            ("git@host.example:/srv/app", None, "'/srv/app'"),
            ("git@host.example:org/app", Some("../lib.git"), "'org/lib.git'"),
            ("ssh://host.example/org/app.git/", Some("./lib"), "'/org/app.git/lib'"),
            ("ssh://host.example/org/app", Some("../../../../other.example/lib"), "'/other.example/lib'"),
        ] {
            let location = Location::parse(text).unwrap();
            let location = submodule.map_or(location.clone(), |url| location.of_submodule(url).unwrap());
            assert_eq!(
                (location.ssh_server().0.as_str(), location.quoted_path().unwrap().as_str()),
                ("host.example", path)
            );
        }
        for text in ["git@host.example:--help", "ssh://host.example/a%0Ab", "ssh://host.example"] {
            assert!(Location::parse(text).unwrap().quoted_path().is_err(), "{text}");
        }
    }
}
