//! A command that runs on a server, read like a file.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf as _, Bytes};
use russh::client::{Handle, Msg};
use russh::keys::PrivateKeyWithHashAlg;
use russh::{Channel, ChannelMsg, Disconnect};
use ssh_key::{HashAlg, PrivateKey};

use super::KnownHosts;
use super::connect::{Driver, HostKey, connect};
use crate::git::Location;
use crate::limits::{Budget, Deadline};
use crate::{Error, ErrorKind, Transport};

const MAX_COMPLAINT_BYTES: usize = 600;

/// Its output never just ends: reading past the end fails with what the command wrote to standard error.
pub(crate) struct Command {
    connection: Handle<HostKey>,
    channel: Channel<Msg>,
    unread: Bytes,
    complaint: Vec<u8>,
    budget: Budget,
    driver: Driver,
}

/// Who logs in where.
pub(crate) struct Login {
    pub(crate) location: Location,
    pub(crate) user: String,
    pub(crate) key: Arc<PrivateKey>,
    /// `None` accepts any server.
    pub(crate) known_hosts: Option<KnownHosts>,
    pub(crate) transport: Transport,
}

impl Command {
    /// The server's shell reads `line`. A server is free to ignore the environment variable.
    pub(crate) fn start(
        login: &Login,
        (variable, value): (&str, &str),
        line: Vec<u8>,
        budget: Budget,
        deadline: Deadline,
    ) -> Result<Self, Error> {
        let driver = Driver::new(deadline)?;
        let (connection, channel) = driver.run(async {
            let mut connection = connect(
                &login.location,
                &login.transport,
                login.known_hosts.clone().map_or(HostKey::Any, HostKey::Check),
            )
            .await?;
            authenticate(&mut connection, login).await?;
            let channel = connection.channel_open_session().await?;
            channel.set_env(false, variable, value).await?;
            channel.exec(true, line).await?;
            Ok((connection, channel))
        })?;
        Ok(Self { connection, channel, unread: Bytes::new(), complaint: Vec::new(), budget, driver })
    }

    /// Writes to the command's input. `budget` bounds what is read from then on.
    pub(crate) fn send(&mut self, input: Vec<u8>, budget: Budget) -> Result<(), Error> {
        self.budget = budget;
        self.driver.run(async { Ok(self.channel.data_bytes(input).await?) })
    }

    /// Takes leave, so that the server logs no error. A server that is slow to listen goes without.
    pub(crate) fn finish(self, last_input: &'static [u8]) {
        let Self { connection, channel, driver, .. } = self;
        let farewell = async {
            channel.data_bytes(last_input).await?;
            channel.eof().await?;
            drop(channel);
            connection.disconnect(Disconnect::ByApplication, "", "").await?;
            while !connection.is_closed() {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
            Ok::<_, russh::Error>(())
        };
        let _ = driver.run(async { Ok(tokio::time::timeout(Duration::from_millis(200), farewell).await) });
    }

    fn next_output(&mut self) -> Result<Bytes, Error> {
        loop {
            match self.driver.run(async { Ok(self.channel.wait().await) })? {
                Some(ChannelMsg::Data { data }) => return self.budget.spend(data.len() as u64).map(|()| data),
                Some(ChannelMsg::ExtendedData { data, .. }) => {
                    self.complaint.extend(data.iter().take(MAX_COMPLAINT_BYTES.saturating_sub(self.complaint.len())));
                }
                None | Some(ChannelMsg::Close | ChannelMsg::Failure) => break,
                Some(_) => {}
            }
        }
        Err(match String::from_utf8_lossy(self.complaint.trim_ascii()) {
            said if said.is_empty() => Error::new(
                ErrorKind::Connection,
                "the server closed the SSH session early; check the network and the server's log",
            ),
            said => Error::new(
                ErrorKind::Server,
                format!("the server said \"{said}\"; check the URL's path, and that the key may read it"),
            ),
        })
    }
}

impl Read for Command {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.is_empty() && !buffer.is_empty() {
            self.unread = self.next_output()?;
        }
        (&mut self.unread).reader().read(buffer)
    }
}

async fn authenticate(connection: &mut Handle<HostKey>, Login { user, key, .. }: &Login) -> Result<(), Error> {
    let hashes = match key.algorithm().is_rsa() {
        false => vec![None],
        // A server that does not say which hashes it takes may still insist on SHA-2.
        true => {
            connection.best_supported_rsa_hash().await?.map_or(vec![Some(HashAlg::Sha256), None], |best| vec![best])
        }
    };
    for hash in hashes {
        if connection.authenticate_publickey(user, PrivateKeyWithHashAlg::new(Arc::clone(key), hash)).await?.success() {
            return Ok(());
        }
    }
    let message = format!(
        "the server does not accept the key {} for the user {user:?}; add the public key to the repository or account",
        key.fingerprint(HashAlg::Sha256)
    );
    Err(Error::new(ErrorKind::Authentication, message))
}
