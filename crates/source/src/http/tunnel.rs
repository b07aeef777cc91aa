//! A TCP stream through a proxy, for protocols other than HTTP.
//!
//! The server may speak first, so nothing is read beyond the proxy's own answer.

use std::io;
use std::net::IpAddr;

use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::TcpStream;

/// Asks an HTTP proxy. `basic` is the encoded user name and password.
pub(super) async fn http(stream: &mut TcpStream, host: &str, port: u16, basic: Option<String>) -> io::Result<()> {
    const MAX_HEAD_BYTES: usize = 16 << 10;
    let target = if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
    let authorization = basic.map(|basic| format!("Proxy-Authorization: Basic {basic}\r\n")).unwrap_or_default();
    stream.write_all(format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{authorization}\r\n").as_bytes()).await?;
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && head.len() < MAX_HEAD_BYTES {
        head.push(stream.read_u8().await?);
    }
    match String::from_utf8_lossy(&head).split_whitespace().nth(1).and_then(|status| status.parse::<u16>().ok()) {
        Some(200..300) => Ok(()),
        Some(407) => Err(denied()),
        Some(status) => Err(io::Error::other(format!("it answered {status}"))),
        None => Err(io::Error::other("its answer is not HTTP")),
    }
}

/// Asks a SOCKS 5 proxy, as RFC 1928 and RFC 1929 describe.
pub(super) async fn socks(stream: &mut TcpStream, host: &str, port: u16, login: Option<[&str; 2]>) -> io::Result<()> {
    const OPEN: u8 = 0;
    const PASSWORD: u8 = 2;
    const IPV4: u8 = 1;
    const NAME: u8 = 3;
    const IPV6: u8 = 4;
    let methods: &[u8] = if login.is_some() { &[5, 2, OPEN, PASSWORD] } else { &[5, 1, OPEN] };
    match (exchange(stream, methods).await?, login) {
        ([5, OPEN], _) => {}
        ([5, PASSWORD], Some([username, password])) => {
            let [_, status] = exchange(stream, &[vec![1], counted(username)?, counted(password)?].concat()).await?;
            if status != 0 {
                return Err(denied());
            }
        }
        ([5, _], _) => return Err(denied()),
        _ => return Err(io::Error::other("its answer is not SOCKS 5")),
    }
    let address = match host.parse() {
        Ok(IpAddr::V4(address)) => [&[IPV4][..], &address.octets()].concat(),
        Ok(IpAddr::V6(address)) => [&[IPV6][..], &address.octets()].concat(),
        Err(_) => [vec![NAME], counted(host)?].concat(),
    };
    let bound_length = match exchange(stream, &[&[5, 1, 0], &address[..], &port.to_be_bytes()].concat()).await? {
        [5, 0, _, IPV4] => 4,
        [5, 0, _, IPV6] => 16,
        [5, 0, _, NAME] => stream.read_u8().await?.into(),
        [_, code, ..] => return Err(io::Error::other(format!("it cannot reach the server (SOCKS reply {code})"))),
    };
    stream.read_exact(&mut vec![0; bound_length + size_of::<u16>()]).await.map(drop)
}

async fn exchange<const N: usize>(stream: &mut TcpStream, request: &[u8]) -> io::Result<[u8; N]> {
    stream.write_all(request).await?;
    let mut answer = [0; N];
    stream.read_exact(&mut answer).await.map(|_| answer)
}

fn counted(text: &str) -> io::Result<Vec<u8>> {
    let length = u8::try_from(text.len()).map_err(|_| io::Error::other("a name or password is too long for SOCKS"))?;
    Ok([&[length], text.as_bytes()].concat())
}

fn denied() -> io::Error {
    io::Error::other("it wants another `username` and `password`")
}
