//! What a registry, or a server that it points to, has answered.

use reqwest::StatusCode;
use reqwest::blocking::Response;
use reqwest::header::{HeaderMap, LINK, LOCATION};
use serde_json::Value;
use url::Url;

use crate::Error;
use crate::http::{Body, redirect_target};
use crate::limits::{Budget, Deadline};

/// The body has not been read.
pub(super) struct Answer {
    pub(super) response: Response,
    pub(super) deadline: Deadline,
}

impl Answer {
    pub(super) fn status(&self) -> StatusCode {
        self.response.status()
    }

    pub(super) fn url(&self) -> &Url {
        self.response.url()
    }

    pub(super) fn headers(&self) -> &HeaderMap {
        self.response.headers()
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers().get(name)?.to_str().ok()
    }

    pub(super) fn location(&self) -> Result<Option<Url>, Error> {
        self.headers().get(LOCATION).map(|location| redirect_target(self.url(), location)).transpose()
    }

    pub(super) fn next_page(&self) -> Result<Option<Url>, Error> {
        let values = self.headers().get_all(LINK).iter().filter_map(|value| value.to_str().ok());
        let mut links = values.flat_map(|value| value.split('<')).filter_map(|link| link.split_once('>'));
        let next = links.find(|(_, parameters)| parameters.contains("next"));
        next.and_then(|(target, _)| target.parse().ok()).map(|target| redirect_target(self.url(), &target)).transpose()
    }

    pub(super) fn into_bytes(self, budget: Budget) -> Result<Vec<u8>, Error> {
        Body::new(self.response, self.deadline, budget).into_bytes()
    }

    /// The status, with the registry's own explanation. A long one is left out, since cutting it could split a secret.
    pub(super) fn into_complaint(self) -> String {
        let status = self.status();
        let body = self.into_bytes(Budget::new(4096, "bytes")).unwrap_or_default();
        let body: Value = serde_json::from_slice(&body).unwrap_or_default();
        match body["errors"][0]["message"].as_str().or(body["details"].as_str()) {
            Some(remark) if remark.len() <= 400 => format!("{status} ({remark})"),
            _ => status.to_string(),
        }
    }
}
