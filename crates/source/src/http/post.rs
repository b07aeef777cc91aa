//! Posting JSON to a service.

use std::io::Read as _;
use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use url::Url;

use super::Transport;
use crate::{Error, ErrorKind, Fetcher};

const ANSWER_BYTES: u64 = 64 << 10;

pub struct Answer {
    pub status: u16,
    pub retry_after: Option<Duration>,
    /// Its start.
    pub body: Vec<u8>,
}

impl Fetcher {
    /// Follows no redirect. An error names neither the URL nor a header's value, since both can be credentials.
    pub fn post_json(
        &self,
        url: &Url,
        headers: &[(String, String)],
        body: String,
        transport: &Transport,
        timeout: Duration,
    ) -> Result<Answer, Error> {
        let mut all = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        for (name, value) in headers {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let invalid = || Error::new(ErrorKind::Authentication, "a header has characters that HTTP does not allow");
            let (name, value) = header.ok_or_else(invalid)?;
            all.insert(name, value);
        }
        let request = self.clients.for_url(url, transport)?.post(url.clone()).headers(all).body(body).timeout(timeout);
        let deadline = crate::limits::Deadline::after(timeout);
        let response =
            request.send().map_err(|error| super::broken(deadline, "the request failed", &error.without_url()))?;
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let mut answer = Answer {
            status: response.status().as_u16(),
            retry_after: seconds.map(Duration::from_secs),
            body: Vec::new(),
        };
        // The status has said whether the message arrived.
        let _ = response.take(ANSWER_BYTES).read_to_end(&mut answer.body);
        Ok(answer)
    }
}
