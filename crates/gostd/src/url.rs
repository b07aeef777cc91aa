//! Go's `net/url`, which keeps what a browser's parser would normalise.

use std::io::Write as _;
use std::net::Ipv6Addr;

use percent_encoding::percent_decode;

use crate::text::cut;

/// What each part may hold unescaped, besides letters, digits and `-_.~`.
const HOST: &[u8] = b"!$&'()*+,;=:[]<>\"";
const USER: &[u8] = b"$&+,;=";
const PATH: &[u8] = b"$&+,/:;=@";
const SEGMENT: &[u8] = b"$&+:=@";
const FRAGMENT: &[u8] = b"$&+,/:;=?@!()*";
/// What a path or a fragment may hold besides, and still be written as it was read.
const TOLERATED: &[u8] = b"!'()*[]%";

type Fault = &'static str;

#[derive(Clone, Default)]
pub struct Url {
    pub scheme: Vec<u8>,
    pub opaque: Vec<u8>,
    pub user: Option<User>,
    pub host: Vec<u8>,
    /// There was a scheme and a path, and no `//` between them.
    pub omits_host: bool,
    pub path: Part,
    /// Escaped.
    pub query: Option<Vec<u8>>,
    pub fragment: Part,
}

#[derive(Clone)]
pub struct User {
    pub name: Vec<u8>,
    pub password: Option<Vec<u8>>,
}

/// A path or a fragment.
#[derive(Clone, Default)]
pub struct Part {
    pub text: Vec<u8>,
    written: Option<Vec<u8>>,
}

impl From<Vec<u8>> for Part {
    fn from(text: Vec<u8>) -> Self {
        Self { text, written: None }
    }
}

impl Part {
    fn read(written: &[u8]) -> Result<Self, Fault> {
        Ok(Self { text: unescape(written)?, written: Some(written.into()) })
    }

    fn escaped(&self, also: &[u8]) -> Vec<u8> {
        let is_kept = |written: &Vec<u8>| written.iter().all(|byte| is_plain(*byte, also) || TOLERATED.contains(byte));
        match self.written.clone().filter(is_kept) {
            Some(written) => written,
            None if self.text == b"*" => self.text.clone(),
            None => escape(&self.text, also),
        }
    }
}

impl User {
    fn read(text: &[u8]) -> Result<Self, Fault> {
        if !text.iter().all(|byte| is_plain(*byte, b":!$&'()*+,;=%@")) {
            return Err("invalid userinfo");
        }
        let (name, password) = cut(text, b':');
        Ok(Self { name: unescape(name)?, password: password.map(unescape).transpose()? })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let parts = std::iter::once(&self.name).chain(&self.password).map(|part| escape(part, USER));
        parts.collect::<Vec<_>>().join(&b':')
    }
}

impl Url {
    pub fn parse(text: &[u8]) -> Result<Self, Fault> {
        let (mut rest, fragment) = cut(text, b'#');
        if rest.iter().any(u8::is_ascii_control) {
            return Err("invalid control character in URL");
        }
        let mut url = Self { fragment: Part::read(fragment.unwrap_or_default())?, ..Self::default() };
        if let (scheme, Some(after)) = cut(rest, b':')
            && scheme.first().ok_or("missing protocol scheme")?.is_ascii_alphabetic()
            && scheme.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
        {
            (url.scheme, rest) = (scheme.to_ascii_lowercase(), after);
        }
        let (mut rest, query) = cut(rest, b'?');
        url.query = query.map(Vec::from);
        if !rest.starts_with(b"/") && !url.scheme.is_empty() {
            return Ok(Self { opaque: rest.into(), ..url });
        }
        if cut(rest, b'/').0.contains(&b':') {
            return Err("first path segment in URL cannot contain colon");
        }
        match rest.strip_prefix(b"//").filter(|after| !url.scheme.is_empty() || !after.starts_with(b"/")) {
            Some(after) => {
                let authority = cut(after, b'/').0;
                let at = memchr::memrchr(b'@', authority);
                url.host = read_host(&authority[at.map_or(0, |at| at + 1)..], &url.scheme)?;
                url.user = at.map(|at| User::read(&authority[..at])).transpose()?;
                rest = &after[authority.len()..];
            }
            None => url.omits_host = !url.scheme.is_empty(),
        }
        Ok(Self { path: Part::read(rest)?, ..url })
    }

    /// The host without its port or brackets.
    pub fn hostname(&self) -> &[u8] {
        let port = memchr::memrchr(b':', &self.host).filter(|colon| is_port(&self.host[*colon..]));
        match &self.host[..port.unwrap_or(self.host.len())] {
            [b'[', address @ .., b']'] => address,
            name => name,
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = self.scheme.clone();
        out.extend((!out.is_empty()).then_some(b':'));
        out.extend(&self.opaque);
        if self.opaque.is_empty() {
            let path = self.path.escaped(PATH);
            if !self.host.is_empty() || self.user.is_some() || !(out.is_empty() || path.is_empty() || self.omits_host) {
                out.extend(b"//");
                out.extend(self.user.iter().flat_map(|user| user.to_bytes().into_iter().chain([b'@'])));
                out.extend(escape(&self.host, HOST));
            }
            if !self.host.is_empty() && path.first().is_some_and(|first| *first != b'/') {
                out.push(b'/');
            } else if out.is_empty() && cut(&path, b'/').0.contains(&b':') {
                out.extend(b"./");
            }
            out.extend(path);
        }
        if let Some(query) = &self.query {
            out.extend(b"?".iter().chain(query));
        }
        if !self.fragment.text.is_empty() {
            out.extend(b"#".iter().chain(&self.fragment.escaped(FRAGMENT)));
        }
        out
    }
}

/// `url.PathEscape`
pub fn escape_segment(text: &[u8]) -> Vec<u8> {
    escape(text, SEGMENT)
}

/// `url.QueryEscape`
pub fn escape_query(text: &[u8]) -> Vec<u8> {
    escape(text, b" ").into_iter().map(|byte| if byte == b' ' { b'+' } else { byte }).collect()
}

/// `url.QueryUnescape`
pub fn unescape_query(text: &[u8]) -> Result<Vec<u8>, Fault> {
    unescape(&text.iter().map(|&byte| if byte == b'+' { b' ' } else { byte }).collect::<Vec<_>>())
}

fn is_plain(byte: u8, also: &[u8]) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || also.contains(&byte)
}

fn escape(text: &[u8], also: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    for &byte in text {
        let _ = if is_plain(byte, also) { out.write_all(&[byte]) } else { write!(out, "%{byte:02X}") };
    }
    out
}

/// `url.PathUnescape`
pub fn unescape(text: &[u8]) -> Result<Vec<u8>, Fault> {
    let is_escape = |at: usize| text.get(at + 1..at + 3).is_some_and(|pair| pair.iter().all(u8::is_ascii_hexdigit));
    memchr::memchr_iter(b'%', text).all(is_escape).then(|| percent_decode(text).collect()).ok_or("invalid URL escape")
}

fn is_port(text: &[u8]) -> bool {
    matches!(text, [b':', digits @ ..] if digits.iter().all(u8::is_ascii_digit))
}

fn read_host(text: &[u8], scheme: &[u8]) -> Result<Vec<u8>, Fault> {
    let port = match memchr::memrchr(b'[', text) {
        Some(0) => {
            let closing = memchr::memrchr(b']', text).ok_or("missing ']' in host")?;
            let address = str::from_utf8(cut(&text[1..closing], b'%').0).ok();
            address.and_then(|address| address.parse::<Ipv6Addr>().ok()).ok_or("invalid host")?;
            Some(closing + 1)
        }
        Some(_) => return Err("invalid IP-literal"),
        // Database addresses list several hosts with ports.
        None if matches!(scheme, b"http" | b"https") => memchr::memchr(b':', text),
        None => memchr::memrchr(b':', text),
    };
    if port.is_some_and(|at| at < text.len() && !is_port(&text[at..])) {
        return Err("invalid port after host");
    }
    if text.iter().any(|byte| byte.is_ascii() && *byte != b'%' && !is_plain(*byte, HOST)) {
        return Err("invalid character in host name");
    }
    let escapes_ascii = |at: usize| matches!(text[at + 1..], [b'0'..=b'7', ..]) && !text[at..].starts_with(b"%25");
    if memchr::memchr_iter(b'%', text).any(escapes_ascii) { Err("invalid URL escape") } else { unescape(text) }
}
