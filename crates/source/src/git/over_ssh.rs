//! A repository's `git-upload-pack` service over SSH.

use std::sync::Arc;

use bowline_manifest::Digest;

use super::pack::Objects;
use super::protocol::{self, Advertisement, Ref, Wants};
use super::upload_pack::Access;
use crate::limits::Deadline;
use crate::ssh::{Command, KnownHosts, Login, decode_identity};
use crate::{Error, Fetcher, Limits};

pub(super) struct OverSsh<'a> {
    limits: &'a Limits,
    login: Login,
    command_line: String,
    deadline: Deadline,
    /// A service that waits for a request. In protocol v0 it serves only one fetch, so none is kept after a fetch.
    idle: Option<(Command, Advertisement)>,
}

impl<'a> OverSsh<'a> {
    pub(super) fn new(fetcher: &'a Fetcher, access: &Access, deadline: Deadline) -> Result<Self, Error> {
        let Access { location, credentials } = access;
        let command_line = format!("git-upload-pack {}", location.quoted_path()?);
        let [identity, passphrase, known_hosts] = credentials.for_ssh()?;
        let digest = Digest::of_parts([identity, passphrase]);
        let key =
            fetcher.ssh_keys.get(&digest).map_or_else(|| decode_identity(identity, passphrase).map(Arc::new), Ok)?;
        fetcher.ssh_keys.insert(digest, Arc::clone(&key), 1);
        let (host, port) = location.ssh_server();
        let login = Login {
            location: location.clone(),
            user: location.ssh_user(),
            key,
            known_hosts: (!known_hosts.is_empty())
                .then(|| KnownHosts::for_server(known_hosts, &host, port))
                .transpose()?,
            transport: credentials.transport().clone(),
        };
        Ok(Self { limits: &fetcher.limits, login, command_line, deadline, idle: None })
    }

    pub(super) fn advertisement(&mut self) -> Result<Advertisement, Error> {
        let service = self.service()?;
        Ok(self.idle.insert(service).1.clone())
    }

    pub(super) fn refs(&mut self, prefixes: &[&str]) -> Result<Vec<Ref>, Error> {
        let request = protocol::list_request(prefixes)?;
        let (mut command, advertisement) = self.service()?;
        let refs = match &advertisement {
            Advertisement::V0(_, refs) => protocol::starting_with(refs, prefixes),
            Advertisement::V2(_) => {
                command.send(request, self.limits.download())?;
                protocol::parse_list(&mut command)?
            }
        };
        self.idle = Some((command, advertisement));
        Ok(refs)
    }

    pub(super) fn fetch(&mut self, wants: Wants<'_>) -> Result<Objects, Error> {
        let (mut command, advertisement) = self.service()?;
        command.send(advertisement.fetch_request(wants), self.limits.download())?;
        let objects = Objects::read(advertisement.pack_in(&mut command)?, self.limits, wants.have, self.deadline)?;
        command.finish(b"");
        Ok(objects)
    }

    fn service(&mut self) -> Result<(Command, Advertisement), Error> {
        if let Some(idle) = self.idle.take() {
            return Ok(idle);
        }
        let (version, line) = (("GIT_PROTOCOL", "version=2"), self.command_line.clone().into_bytes());
        let mut command = Command::start(&self.login, version, line, self.limits.download(), self.deadline)?;
        let advertisement = Advertisement::parse(&mut command)?;
        Ok((command, advertisement))
    }
}

impl Drop for OverSsh<'_> {
    fn drop(&mut self) {
        if let Some((command, _)) = self.idle.take() {
            // An empty request says that nothing is wanted.
            command.finish(b"0000");
        }
    }
}
