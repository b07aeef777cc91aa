//! A connection that parses no bodies, so that a benchmark built without optimisation measures the server and not itself.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned, crypto};

use super::Client;

const SILENCE_LIMIT: Duration = Duration::from_secs(180);

pub struct Wire {
    stream: BufReader<StreamOwned<ClientConnection, TcpStream>>,
    token: String,
}

impl Wire {
    pub fn open(client: &Client) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from(pem::parse(client.ca_pem())?.into_contents()))?;
        let config = ClientConfig::builder_with_provider(Arc::new(crypto::aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let socket = TcpStream::connect(client.url().trim_start_matches("https://"))?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(SILENCE_LIMIT))?;
        let session = ClientConnection::new(Arc::new(config), "127.0.0.1".try_into()?)?;
        Ok(Self { stream: BufReader::new(StreamOwned::new(session, socket)), token: client.token().to_owned() })
    }

    /// A `PATCH` is a server-side apply. Any status but success is an error.
    pub fn send(&mut self, method: &str, path: &str, body: &str) -> Result<String> {
        let mut answer = Vec::new();
        let status = self.exchange(method, path, body, |piece| {
            answer.extend_from_slice(piece);
            true
        })?;
        let answer = String::from_utf8(answer)?;
        ensure!(status.starts_with("HTTP/1.1 2"), "{method} {path}: {} {answer}", status.trim());
        Ok(answer)
    }

    /// Passes on each line of a watch until `goes_on` says no.
    pub fn watch(mut self, path: &str, mut goes_on: impl FnMut(&str) -> bool) -> Result<()> {
        let (mut pending, mut is_wanted) = (Vec::new(), true);
        let status = self.exchange("GET", path, "", |piece| {
            pending.extend_from_slice(piece);
            if pending.ends_with(b"\n") {
                is_wanted = String::from_utf8_lossy(&std::mem::take(&mut pending)).lines().all(&mut goes_on);
            }
            is_wanted
        })?;
        ensure!(!is_wanted, "the watch on {path} has ended: {status}");
        Ok(())
    }

    fn exchange(
        &mut self,
        method: &str,
        path: &str,
        body: &str,
        mut take: impl FnMut(&[u8]) -> bool,
    ) -> Result<String> {
        let media = if method == "PATCH" { "apply-patch+yaml" } else { "json" };
        let request = format!(
            "{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {}\r\n\
             Content-Type: application/{media}\r\nContent-Length: {}\r\n\r\n{body}",
            self.token,
            body.len()
        );
        self.stream.get_mut().write_all(request.as_bytes())?;
        let (status, mut length) = (self.line()?, None);
        loop {
            match self.line()?.trim_end() {
                "" => break,
                header => length = header.strip_prefix("Content-Length: ").map(str::parse).transpose()?.or(length),
            }
        }
        if let Some(length) = length {
            take(&self.bytes(length)?);
            return Ok(status);
        }
        loop {
            let length = usize::from_str_radix(self.line()?.trim_end(), 16).context("a chunk has no length")?;
            let chunk = self.bytes(length + 2)?;
            if length == 0 || !take(&chunk[..length]) {
                return Ok(status);
            }
        }
    }

    fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.stream.read_line(&mut line).context("the API server is silent")? > 0, "the connection has closed");
        Ok(line)
    }

    fn bytes(&mut self, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.stream.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}
