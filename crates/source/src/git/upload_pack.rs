//! A repository's `git-upload-pack` service, whatever carries it.

use super::Location;
use super::over_http::OverHttp;
use super::over_ssh::OverSsh;
use super::pack::Objects;
use super::protocol::{Advertisement, Ref, Wants};
use crate::http::{self, Session};
use crate::limits::Deadline;
use crate::{Credentials, Error, ErrorKind, Fetcher};

/// Everything that decides what a server shows us. Only those with equal access share what was fetched.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Access {
    pub(super) location: Location,
    pub(super) credentials: Credentials,
}

pub(super) struct UploadPack<'a> {
    pub(super) fetcher: &'a Fetcher,
    pub(super) access: Access,
    pub(super) deadline: Deadline,
    wire: Wire<'a>,
}

enum Wire<'a> {
    Http(Box<OverHttp<'a>>),
    Ssh(Box<OverSsh<'a>>),
}

impl<'a> UploadPack<'a> {
    pub(super) fn open(fetcher: &'a Fetcher, access: Access, deadline: Deadline) -> Result<Self, Error> {
        let Access { location, credentials } = &access;
        let wire = if location.is_ssh() {
            let ssh = OverSsh::new(fetcher, &access, deadline);
            Wire::Ssh(Box::new(ssh.map_err(|error| http::explain(error, location.url(), credentials))?))
        } else {
            let token = credentials.github_app().map(|app| app.log_in(fetcher, credentials, deadline)).transpose()?;
            let credentials = token.as_ref().unwrap_or(credentials);
            let session = Session::open(&fetcher.clients, location.url().as_str(), credentials, deadline.remaining()?)?;
            Wire::Http(Box::new(OverHttp::new(fetcher, session.until(deadline))))
        };
        Ok(Self { fetcher, access, deadline, wire })
    }

    /// At least the refs that begin with one of `prefixes`.
    pub(super) fn refs(&mut self, prefixes: &[&str]) -> Result<Vec<Ref>, Error> {
        match &mut self.wire {
            Wire::Http(http) => http.refs(prefixes),
            Wire::Ssh(ssh) => ssh.refs(prefixes),
        }
    }

    pub(super) fn fetch(&mut self, wants: Wants<'_>) -> Result<Objects, Error> {
        match &mut self.wire {
            Wire::Http(http) => http.fetch(wants),
            Wire::Ssh(ssh) => ssh.fetch(wants),
        }
    }

    pub(super) fn advertisement(&mut self) -> Result<Advertisement, Error> {
        match &mut self.wire {
            Wire::Http(http) => http.advertisement(),
            Wire::Ssh(ssh) => ssh.advertisement(),
        }
    }

    /// Makes an error fit to leave the crate, and forgets a token that may be its cause.
    pub(super) fn explain(&self, error: Error) -> Error {
        if error.kind() == ErrorKind::Authentication {
            self.fetcher.tokens.remove(&self.access.credentials);
        }
        match &self.wire {
            Wire::Http(http) => http.session.explain(error),
            Wire::Ssh(_) => http::explain(error, self.access.location.url(), &self.access.credentials),
        }
    }
}
