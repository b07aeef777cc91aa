//! A proxy on loopback that speaks HTTP and SOCKS 5, and leads only to loopback.

use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::port::{self, Port};
use crate::runtime::{self, Task};

type Client = BufReader<TcpStream>;

/// Whatever host a client names, it gets that port of `127.0.0.1`.
pub struct ForwardProxy {
    _task: Task,
    port: Port,
    state: Arc<State>,
}

struct State {
    /// As `USER:PASSWORD`.
    login: String,
    targets: Mutex<Vec<String>>,
}

impl ForwardProxy {
    pub fn start(username: &str, password: &str) -> Self {
        let port = Port::reserve();
        let address = port.address();
        let state = Arc::new(State { login: format!("{username}:{password}"), targets: Mutex::default() });
        let listener = crate::eventually("the proxy's port to be free", || {
            runtime::wait(async move { port::bind(address)?.listen(128) })
        });
        let shared = Arc::clone(&state);
        let task = runtime::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(serve(BufReader::new(client), Arc::clone(&shared)));
            }
        });
        Self { _task: Task(task), port, state }
    }

    /// `scheme` is `http` or `socks5`.
    pub fn url(&self, scheme: &str) -> String {
        format!("{scheme}://{}", self.port.address())
    }

    /// Each `HOST:PORT` that a client was connected to since the last call.
    pub fn take_targets(&self) -> Vec<String> {
        std::mem::take(&mut self.state.targets.lock())
    }
}

async fn serve(mut client: Client, state: Arc<State>) -> anyhow::Result<()> {
    let is_socks = client.fill_buf().await?.first() == Some(&5);
    let (target, for_server) = match is_socks {
        true => (socks(&mut client, &state.login).await?, String::new()),
        false => http(&mut client, &state.login).await?,
    };
    let port: u16 = target.rsplit(':').next().unwrap_or_default().parse()?;
    state.targets.lock().push(target);
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
    server.write_all(for_server.as_bytes()).await?;
    tokio::io::copy_bidirectional(&mut client, &mut server).await?;
    Ok(())
}

/// The target, and what the server has yet to hear.
async fn http(client: &mut Client, login: &str) -> anyhow::Result<(String, String)> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        ensure!(client.read_line(&mut head).await? > 0);
    }
    let expected = format!("Basic {}", BASE64_STANDARD.encode(login));
    let mut headers = head.lines().filter_map(|line| line.split_once(": "));
    if !headers.any(|(name, value)| name.eq_ignore_ascii_case("proxy-authorization") && value == expected) {
        client.write_all(b"HTTP/1.1 407 Proxy Authentication Required\r\ncontent-length: 0\r\n\r\n").await?;
        bail!("denied");
    }
    let address = head.split(' ').nth(1).context("no address")?;
    let Some(rest) = address.strip_prefix("http://") else {
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        return Ok((address.to_owned(), String::new()));
    };
    let target = rest.split('/').next().unwrap_or_default();
    // The next request on this connection could be for another server.
    let head = head.replacen(&format!("http://{target}"), "", 1).replacen("\r\n", "\r\nconnection: close\r\n", 1);
    Ok((target.to_owned(), head))
}

async fn socks(client: &mut Client, login: &str) -> anyhow::Result<String> {
    client.read_u8().await?;
    let has_password = counted(client).await?.contains('\u{2}');
    client.write_all(&[5, if has_password { 2 } else { 0xff }]).await?;
    client.read_u8().await?;
    let admitted = format!("{}:{}", counted(client).await?, counted(client).await?) == login;
    client.write_all(&[1, u8::from(!admitted)]).await?;
    ensure!(admitted, "denied");
    let host = match client.read_u32().await?.to_be_bytes() {
        [5, 1, 0, 1] => Ipv4Addr::from(client.read_u32().await?).to_string(),
        [5, 1, 0, 3] => counted(client).await?,
        request => bail!("unexpected request {request:?}"),
    };
    let port = client.read_u16().await?;
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    Ok(format!("{host}:{port}"))
}

async fn counted(client: &mut Client) -> anyhow::Result<String> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await?;
    Ok(String::from_utf8(bytes)?)
}
