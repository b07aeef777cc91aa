//! From an address to a connection whose host key has been seen.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use russh::client::{Config, GexParams, Handle, Handler};
use russh::keys::PublicKeyOrCertificate;
use russh::{AlgorithmKind, Preferred, kex};
use ssh_key::{Algorithm, PublicKey};
use tokio::runtime::{Builder, Runtime};

use super::known_hosts::{self, KnownHosts};
use crate::git::Location;
use crate::limits::Deadline;
use crate::{Error, ErrorKind, Transport};

/// Runs a connection's tasks on the calling thread, and ends them when it is dropped.
pub(super) struct Driver {
    runtime: Option<Runtime>,
    deadline: Deadline,
}

impl Driver {
    pub(super) fn new(deadline: Deadline) -> Result<Self, Error> {
        let runtime = Builder::new_current_thread().enable_all().build().map_err(russh::Error::from)?;
        Ok(Self { runtime: Some(runtime), deadline })
    }

    pub(super) fn run<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let left = self.deadline.remaining()?;
        let runtime = self.runtime.as_ref().ok_or(russh::Error::Disconnect)?;
        runtime.block_on(async { tokio::time::timeout(left, work).await }).unwrap_or(Err(self.deadline.passed()))
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // Dropping a runtime would wait for a name lookup that hangs.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

pub(super) enum HostKey {
    Any,
    Check(KnownHosts),
    Record(Arc<OnceLock<PublicKey>>),
}

impl Handler for HostKey {
    type Error = Error;

    async fn check_server_key(&mut self, shown: &PublicKeyOrCertificate) -> Result<bool, Error> {
        match (self, shown) {
            (Self::Any, _) => Ok(true),
            (Self::Check(known), _) => known.check(shown).map(|()| true),
            (Self::Record(seen), PublicKeyOrCertificate::PublicKey { key, .. }) => Ok(seen.set(key.clone()).is_ok()),
            (Self::Record(_), PublicKeyOrCertificate::Certificate(_)) => Ok(false),
        }
    }
}

pub(super) async fn connect(
    location: &Location,
    transport: &Transport,
    host_key: HostKey,
) -> Result<Handle<HostKey>, Error> {
    let mut preferred = Preferred::default();
    // Servers in FIPS mode offer little else.
    preferred.kex.to_mut().extend([kex::ECDH_SHA2_NISTP256, kex::ECDH_SHA2_NISTP384, kex::ECDH_SHA2_NISTP521]);
    if let HostKey::Check(known) = &host_key {
        if known.has_authority() {
            preferred.host_key_certificates = preferred.key.clone();
        }
        // With no usable key the whole list stays, so that the error can name the key that the server shows.
        let usable: Vec<Algorithm> = preferred.key.iter().filter(|kind| known.has_key_for(kind)).cloned().collect();
        if !usable.is_empty() {
            preferred.key = usable.into();
        }
    }
    let config = Config { preferred, gex: GexParams::new(2048, 3072, 8192)?, ..Config::default() };
    let (host, port) = location.ssh_server();
    russh::client::connect_stream(Arc::new(config), transport.tcp(&host, port).await?, host_key).await
}

/// The line for `known_hosts` of whoever answers at an `ssh://` URL. Nothing vouches for it.
pub fn scan_host_key(url: &str, timeout: Duration) -> Result<String, Error> {
    let location = Location::parse(url)?;
    if !location.is_ssh() {
        return Err(Error::new(ErrorKind::InvalidUrl, "only an ssh:// URL has a host key"));
    }
    let seen = Arc::default();
    let transport = Transport::default();
    let handshake = connect(&location, &transport, HostKey::Record(Arc::clone(&seen)));
    Driver::new(Deadline::after(timeout))?.run(handshake)?;
    let key = seen.get().and_then(|key| key.to_openssh().ok()).ok_or(russh::Error::UnknownKey)?;
    let (host, port) = location.ssh_server();
    Ok(format!("{} {key}\n", known_hosts::name(&host, port)))
}

impl From<russh::Error> for Error {
    fn from(error: russh::Error) -> Self {
        match error {
            russh::Error::NoCommonAlgo { kind: AlgorithmKind::Key, theirs, .. } => {
                let message = format!(
                    "the server has host keys for {}, and `known_hosts` has none of them; add one",
                    theirs.join(", ")
                );
                Self::new(ErrorKind::Authentication, message)
            }
            _ => Self::new(
                ErrorKind::Connection,
                format!("the SSH connection failed: {error}; check the URL, the network and the server"),
            ),
        }
    }
}
