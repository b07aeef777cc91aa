//! A scripted HTTP server on loopback.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use bowline_testbed::GitServer;
use reqwest::blocking::Client;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub(crate) struct Request {
    pub(crate) method: String,
    pub(crate) path: String,
    pub(crate) headers: HashMap<String, String>,
    pub(crate) body: String,
}

#[derive(Clone)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) header: (&'static str, String),
    pub(crate) body: Vec<u8>,
}

impl Reply {
    pub(crate) fn text(status: u16, body: &str) -> Self {
        Self { status, header: ("content-type", "text/plain".into()), body: body.into() }
    }

    pub(crate) fn redirect(location: String) -> Self {
        Self { status: 302, header: ("location", location), body: Vec::new() }
    }

    pub(crate) fn head(&self) -> String {
        let Self { status, header: (name, value), body } = self;
        format!("HTTP/1.1 {status} -\r\n{name}: {value}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n", body.len())
    }

    pub(crate) fn send(&self, output: &mut dyn Write) -> io::Result<()> {
        output.write_all(&[self.head().as_bytes(), &self.body].concat())
    }
}

/// Passes requests on to a real server.
pub(crate) fn relay(server: &GitServer) -> impl Fn(&Request) -> Reply + Send + Sync + use<> {
    let (url, client) = (server.url(), Client::builder().no_proxy().tls_certs_only([]).build().unwrap());
    move |request| {
        let start = client.request(request.method.parse().unwrap(), format!("{url}{}", request.path));
        let with_headers = request.headers.iter().fold(start, |builder, (name, value)| builder.header(name, value));
        let response = with_headers.body(request.body.clone()).send().unwrap();
        let media_type = response.headers().get("content-type").map_or("", |value| value.to_str().unwrap()).to_owned();
        let status = response.status().as_u16();
        Reply { status, header: ("content-type", media_type), body: response.bytes().unwrap().into() }
    }
}

/// The URL of the repository `app` under each protocol version, the newest first.
pub(crate) fn in_every_protocol(server: &GitServer) -> [String; 3] {
    ["version=2", "version=1", "version=0"].map(|version| {
        let relay = relay(server);
        let url = serve(move |mut request| {
            request.headers.entry("git-protocol".into()).and_modify(|asked| *asked = version.into());
            relay(&request)
        });
        format!("{url}/app.git")
    })
}

pub(crate) fn serve(answer: impl Fn(Request) -> Reply + Send + Sync + 'static) -> String {
    serve_raw(None, move |request, stream| answer(request).send(stream))
}

pub(crate) trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

/// Answers one request a connection until the process ends, and returns the URL.
pub(crate) fn serve_raw(
    tls: Option<Arc<ServerConfig>>,
    answer: impl Fn(Request, &mut dyn Stream) -> io::Result<()> + Send + Sync + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr().unwrap());
    let answer = Arc::new(answer);
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let mut stream: Box<dyn Stream + Send> = match tls.clone() {
                Some(tls) => Box::new(StreamOwned::new(ServerConnection::new(tls).unwrap(), socket)),
                None => Box::new(socket),
            };
            let answer = Arc::clone(&answer);
            thread::spawn(move || read_request(&mut stream).and_then(|request| answer(request, &mut stream)));
        }
    });
    url
}

fn read_request(stream: impl Read) -> io::Result<Request> {
    let mut input = BufReader::new(stream);
    let lines = input.by_ref().lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let lines: Vec<String> = lines.collect::<io::Result<_>>()?;
    let mut start = lines.first().ok_or(io::ErrorKind::UnexpectedEof)?.split(' ').map(str::to_owned);
    let headers: HashMap<String, String> = lines
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.into(), value.into()))
        .collect();
    let mut body = String::new();
    input.take(headers.get("content-length").map_or(0, |length| length.parse().unwrap())).read_to_string(&mut body)?;
    Ok(Request { method: start.next().unwrap(), path: start.next().unwrap(), headers, body })
}
