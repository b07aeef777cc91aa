//! A repository's `git-upload-pack` service over smart HTTP.

use reqwest::header::{ACCEPT, CACHE_CONTROL, CONTENT_TYPE, HeaderMap, HeaderValue};
use url::Url;

use super::pack::Objects;
use super::protocol::{self, Advertisement, Ref, Wants};
use crate::http::{Body, Session};
use crate::{Error, ErrorKind, Fetcher};

const SERVICE: &str = "git-upload-pack";

pub(super) struct OverHttp<'a> {
    fetcher: &'a Fetcher,
    pub(super) session: Session<'a>,
    /// The repository's URL, which a redirect of the first request moves.
    base: Url,
    advertisement: Option<Advertisement>,
}

impl<'a> OverHttp<'a> {
    pub(super) fn new(fetcher: &'a Fetcher, session: Session<'a>) -> Self {
        Self { fetcher, base: session.url().clone(), session, advertisement: None }
    }

    pub(super) fn refs(&mut self, prefixes: &[&str]) -> Result<Vec<Ref>, Error> {
        let request = protocol::list_request(prefixes)?;
        if self.advertisement.is_none()
            && let Some(capabilities) = self.fetcher.v2_servers.get(&self.base)
        {
            // Protocol v2 is stateless, so a poll is one request. If that finds nothing, the server may have changed.
            if let Ok(refs) = self.list(request.clone())
                && !refs.is_empty()
            {
                self.advertisement = Some(Advertisement::V2(capabilities));
                return Ok(refs);
            }
            self.fetcher.v2_servers.remove(&self.base);
        }
        match self.advertisement()? {
            Advertisement::V0(_, refs) => Ok(protocol::starting_with(&refs, prefixes)),
            Advertisement::V2(_) => self.list(request),
        }
    }

    pub(super) fn fetch(&mut self, wants: Wants<'_>) -> Result<Objects, Error> {
        let advertisement = self.advertisement()?;
        let answer = self.post(matches!(advertisement, Advertisement::V2(_)), advertisement.fetch_request(wants))?;
        Objects::read(advertisement.pack_in(answer)?, &self.fetcher.limits, wants.have, self.session.deadline)
    }

    pub(super) fn advertisement(&mut self) -> Result<Advertisement, Error> {
        let advertisement = match self.advertisement.take() {
            Some(known) => known,
            None => self.discover()?,
        };
        Ok(self.advertisement.insert(advertisement).clone())
    }

    fn discover(&mut self) -> Result<Advertisement, Error> {
        let mut url = self.endpoint("info/refs");
        url.query_pairs_mut().append_pair("service", SERVICE);
        let answer = self.session.get(url.clone(), &headers(true), self.fetcher.limits.download())?;
        let base = Some(answer.url())
            .filter(|_| answer.has_type("application/x-git-upload-pack-advertisement"))
            .and_then(base_of)
            .ok_or_else(|| {
                let message = "the answer is not from a Git server that speaks smart HTTP; \
                               check that this is the URL for cloning, and that no sign-in page is in the way";
                Error::new(ErrorKind::Server, message)
            })?;
        let redirected = *answer.url() != url;
        let advertisement = Advertisement::parse(&answer.into_bytes()?[..])?;
        if redirected {
            self.base = base;
        } else if let Advertisement::V2(capabilities) = &advertisement {
            self.fetcher.v2_servers.insert(self.base.clone(), capabilities.clone(), 1);
        }
        Ok(advertisement)
    }

    fn list(&self, request: Vec<u8>) -> Result<Vec<Ref>, Error> {
        let answer = self.post(true, request)?.into_bytes()?;
        protocol::parse_list(&answer[..])
    }

    fn post(&self, v2: bool, request: Vec<u8>) -> Result<Body, Error> {
        let mut headers = headers(v2);
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/x-git-upload-pack-request"));
        headers.insert(ACCEPT, HeaderValue::from_static("application/x-git-upload-pack-result"));
        self.session.post(&self.endpoint(SERVICE), headers, request, self.fetcher.limits.download())
    }

    fn endpoint(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{path}", self.base.path().trim_end_matches('/')));
        url
    }
}

fn headers(v2: bool) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    if v2 {
        headers.insert("git-protocol", HeaderValue::from_static("version=2"));
    }
    headers
}

/// The repository to which an `info/refs` URL belongs.
fn base_of(url: &Url) -> Option<Url> {
    let mut base = url.clone();
    base.set_path(url.path().strip_suffix("/info/refs")?);
    base.set_query(None);
    for (key, value) in url.query_pairs().filter(|(key, _)| key != "service") {
        base.query_pairs_mut().append_pair(&key, &value);
    }
    Some(base)
}
