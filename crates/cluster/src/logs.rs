//! Reading a container's log through the API server.

use std::fmt::Write as _;
use std::time::Duration;

use bowline_manifest::ObjectId;
use http_body_util::BodyExt as _;
use kube::client::Body;

use crate::discovery::escape;
use crate::transport::Call;
use crate::{Cluster, Error};

#[derive(Clone, Copy, Debug, Default)]
pub struct LogRequest {
    pub follows: bool,
    pub since: Option<Duration>,
    /// How many of the last lines.
    pub tail: Option<u64>,
}

pub struct LogLines {
    cluster: Cluster,
    body: Body,
    buffer: Vec<u8>,
}

impl Cluster {
    pub async fn log(&self, pod: &ObjectId, container: &str, request: LogRequest) -> Result<LogLines, Error> {
        let [namespace, name, container] = [&pod.namespace, &pod.name, container].map(escape);
        let mut path =
            format!("/api/v1/namespaces/{namespace}/pods/{name}/log?container={container}&follow={}", request.follows);
        if let Some(since) = request.since {
            let _ = write!(path, "&sinceSeconds={}", since.as_secs().saturating_add(1));
        }
        if let Some(tail) = request.tail {
            let _ = write!(path, "&tailLines={tail}");
        }
        let body = self.transport.stream(&Call::get(path).accept("*/*")).await?;
        Ok(LogLines { cluster: self.clone(), body, buffer: Vec::new() })
    }
}

impl LogLines {
    /// `None` at the end of the log.
    pub async fn next(&mut self) -> Result<Option<String>, Error> {
        let length = loop {
            if let Some(end) = self.buffer.iter().position(|byte| *byte == b'\n') {
                break end + 1;
            }
            match self.body.frame().await.transpose().map_err(|error| self.cluster.transport.unreachable(&error))? {
                Some(frame) => self.buffer.extend(frame.into_data().unwrap_or_default()),
                None if self.buffer.is_empty() => return Ok(None),
                None => break self.buffer.len(),
            }
        };
        let line: Vec<_> = self.buffer.drain(..length).collect();
        Ok(Some(String::from_utf8_lossy(&line).trim_end().to_owned()))
    }
}
