//! `urlParse` and `urlJoin`, by the rules of Go's `net/url`, which keeps what a browser's parser would normalise.

use std::io::Write as _;
use std::net::Ipv6Addr;

use percent_encoding::percent_decode;

use super::Param::{Map as Dict, String as Text};
use super::{Outcome, Table};
use crate::error::bail;
use crate::{Args, Engine, Error, Map, Value};

pub(super) const TABLE: Table = &[("urlParse", &[Text], parse), ("urlJoin", &[Dict], join)];

/// What each part may hold unescaped, besides letters, digits and `-_.~`.
const HOST: &[u8] = b"!$&'()*+,;=:[]<>\"";
const USER: &[u8] = b"$&+,;=";
const PATH: &[u8] = b"$&+,/:;=@";
const FRAGMENT: &[u8] = b"$&+,/:;=?@!()*";

#[derive(Default)]
struct Url<'a> {
    scheme: Vec<u8>,
    opaque: &'a [u8],
    /// Escaped.
    userinfo: Vec<u8>,
    host: Vec<u8>,
    path: Vec<u8>,
    query: &'a [u8],
    fragment: Vec<u8>,
}

fn cut(text: &[u8], separator: u8) -> (&[u8], Option<&[u8]>) {
    memchr::memchr(separator, text).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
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

fn unescape(text: &[u8]) -> Result<Vec<u8>, &'static str> {
    let is_escape = |at: usize| text.get(at + 1..at + 3).is_some_and(|pair| pair.iter().all(u8::is_ascii_hexdigit));
    memchr::memchr_iter(b'%', text).all(is_escape).then(|| percent_decode(text).collect()).ok_or("invalid URL escape")
}

fn is_port(text: &[u8]) -> bool {
    matches!(text, [b':', digits @ ..] if digits.iter().all(u8::is_ascii_digit))
}

fn read_userinfo(text: &[u8]) -> Result<Vec<u8>, &'static str> {
    if !text.iter().all(|byte| is_plain(*byte, b":!$&'()*+,;=%@")) {
        return Err("invalid userinfo");
    }
    let (user, password) = cut(text, b':');
    let parts = [Some(user), password].into_iter().flatten().map(|part| Ok(escape(&unescape(part)?, USER)));
    Ok(parts.collect::<Result<Vec<_>, &str>>()?.join(&b':'))
}

fn read_host(text: &[u8], scheme: &[u8]) -> Result<Vec<u8>, &'static str> {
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

fn read(text: &[u8]) -> Result<Url<'_>, &'static str> {
    let (mut rest, fragment) = cut(text, b'#');
    if rest.iter().any(u8::is_ascii_control) {
        return Err("invalid control character in URL");
    }
    let mut url = Url { fragment: unescape(fragment.unwrap_or_default())?, ..Url::default() };
    if let (scheme, Some(after)) = cut(rest, b':')
        && scheme.first().ok_or("missing protocol scheme")?.is_ascii_alphabetic()
        && scheme.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
    {
        (url.scheme, rest) = (scheme.to_ascii_lowercase(), after);
    }
    let (mut rest, query) = cut(rest, b'?');
    url.query = query.unwrap_or_default();
    if !rest.starts_with(b"/") && !url.scheme.is_empty() {
        return Ok(Url { opaque: rest, ..url });
    }
    if cut(rest, b'/').0.contains(&b':') {
        return Err("first path segment in URL cannot contain colon");
    }
    if let Some(after) = rest.strip_prefix(b"//").filter(|after| !url.scheme.is_empty() || !after.starts_with(b"/")) {
        let authority = cut(after, b'/').0;
        let at = memchr::memrchr(b'@', authority);
        url.host = read_host(&authority[at.map_or(0, |at| at + 1)..], &url.scheme)?;
        url.userinfo = read_userinfo(&authority[..at.unwrap_or(0)])?;
        rest = &after[authority.len()..];
    }
    Ok(Url { path: unescape(rest)?, ..url })
}

fn parse(_: &mut Engine, args: Args) -> Outcome {
    let url = read(args.string(0)).map_err(|cause| Error::new(format!("unable to parse url: {cause}")))?;
    let port = memchr::memrchr(b':', &url.host).filter(|colon| is_port(&url.host[*colon..]));
    let hostname = match &url.host[..port.unwrap_or(url.host.len())] {
        [b'[', address @ .., b']'] => address,
        name => name,
    };
    let parts: [(&str, &[u8]); 8] = [
        ("scheme", &url.scheme),
        ("opaque", url.opaque),
        ("userinfo", &url.userinfo),
        ("host", &url.host),
        ("hostname", hostname),
        ("path", &url.path),
        ("query", url.query),
        ("fragment", &url.fragment),
    ];
    Ok(parts.into_iter().map(|(key, part)| (key.into(), part.into())).collect::<Map>().into())
}

fn join(_: &mut Engine, args: Args) -> Outcome {
    let part = |key: &str| match args.map(0).get(key) {
        None => Ok(Vec::new()),
        Some(Value::String(text)) => Ok(text.to_vec()),
        Some(other) => bail!("unable to parse {key} key, must be of type string, but {} found", other.kind_name()),
    };
    let marked = |before: &str, text: &[u8], after: &str| {
        if text.is_empty() { Vec::new() } else { [before.as_bytes(), text, after.as_bytes()].concat() }
    };
    let address = [b"proto://", &*part("userinfo")?, b"@host"].concat();
    let user =
        read(&address).map_err(|cause| Error::new(format!("unable to parse userinfo in dict: {cause}")))?.userinfo;
    let (scheme, host, path) = (part("scheme")?, escape(&part("host")?, HOST), part("path")?);
    let path = if path == b"*" { path } else { escape(&path, PATH) };
    let mut body = part("opaque")?;
    if body.is_empty() {
        if !host.is_empty() || !user.is_empty() || !(scheme.is_empty() || path.is_empty()) {
            body = [b"//", &*marked("", &user, "@"), &host].concat();
        }
        if !host.is_empty() && path.first().is_some_and(|first| *first != b'/') {
            body.push(b'/');
        } else if body.is_empty() && cut(&path, b'/').0.contains(&b':') {
            body.extend(b"./");
        }
        body.extend(path);
    }
    let fragment = escape(&part("fragment")?, FRAGMENT);
    Ok([marked("", &scheme, ":"), body, marked("?", &part("query")?, ""), marked("#", &fragment, "")].concat().into())
}
