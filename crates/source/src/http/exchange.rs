//! For protocols that sign their own requests, or give statuses a meaning of their own.

use reqwest::header::{HeaderMap, LOCATION};
use reqwest::{Method, StatusCode};
use url::Url;

use super::{Body, MAX_REDIRECTS, Session, redirect_target};
use crate::Error;
use crate::limits::Budget;

impl Session<'_> {
    /// One request, whose answer may have any status. Its body is bounded by [`Body::limited`] or by the caller.
    pub(crate) fn exchange(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: Option<Vec<u8>>,
    ) -> Result<Body, Error> {
        let response = self.send(method, url, headers, body)?;
        Ok(Body { response, deadline: self.deadline, budget: Budget::new(u64::MAX, "bytes") })
    }

    /// A request to the session's URL. Only a `GET` follows redirects, and its headers stay with the first origin.
    pub(crate) fn call(
        &self,
        method: Method,
        headers: HeaderMap,
        body: Option<Vec<u8>>,
        budget: Budget,
    ) -> Result<Body, Error> {
        let mut url = self.url.clone();
        for _ in 0..MAX_REDIRECTS {
            let headers = if url.origin() == self.url.origin() { headers.clone() } else { HeaderMap::new() };
            let answer = self.exchange(method.clone(), &url, headers, body.clone())?;
            match answer.redirect()?.filter(|_| method == Method::GET) {
                Some(target) => url = target,
                None => return self.accept(answer.response, budget),
            }
        }
        self.get(url, &HeaderMap::new(), budget)
    }

    /// As [`Session::get`]; `None` if the server says that `conditions` describe what it has.
    pub(crate) fn get_if_changed(
        &self,
        mut url: Url,
        conditions: &HeaderMap,
        budget: Budget,
    ) -> Result<Option<Body>, Error> {
        for _ in 0..MAX_REDIRECTS {
            let body = self.exchange(Method::GET, &url, conditions.clone(), None)?;
            match body.redirect()? {
                _ if body.status() == StatusCode::NOT_MODIFIED => return Ok(None),
                Some(target) => url = target,
                None => return self.accept(body.response, budget).map(Some),
            }
        }
        self.get(url, &HeaderMap::new(), budget).map(Some)
    }
}

impl Body {
    pub(crate) fn limited(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    pub(crate) fn status(&self) -> StatusCode {
        self.response.status()
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.response.headers().get(name)?.to_str().ok()
    }

    /// Where a redirect leads. One that may not be followed is an error.
    pub(crate) fn redirect(&self) -> Result<Option<Url>, Error> {
        let location = self.response.headers().get(LOCATION).filter(|_| self.status().is_redirection());
        location.map(|location| redirect_target(self.url(), location)).transpose()
    }
}
