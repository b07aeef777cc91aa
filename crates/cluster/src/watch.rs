//! Following a set of objects: list in pages, watch, and list again when the server has forgotten our place.

use std::time::{Duration, Instant};

use bowline_manifest::Object;
use http_body_util::BodyExt;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::discovery::escape;
use crate::query::{Detail, typed};
use crate::transport::Call;
use crate::{Cluster, Error, Query, Refusal};

const WATCH_SECONDS: u64 = 290;
/// The server ends each watch itself, so silence past that means a dead connection.
const SILENCE_LIMIT: Duration = Duration::from_secs(WATCH_SECONDS + 30);
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// An identity that may not watch seldom gains the right, and each try is a line in the audit log.
const LONGEST_PAUSE_WHEN_DENIED: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, PartialEq)]
pub enum WatchEvent {
    /// Every object follows as `Changed`, then `Listed`. One that is not repeated has gone in the meantime.
    Listing,
    Listed,
    Changed(Object),
    /// The object's last state. With a label selector, it may only have lost the label.
    Deleted(Object),
    /// The watch is down, and is being retried. It comes back with `Resumed` or `Listing`.
    Failed(Error),
    /// The watch is back, and goes on where it stopped.
    Resumed,
}

impl Cluster {
    /// Follows `query` until the receiver is dropped.
    pub fn watch(&self, query: Query) -> mpsc::Receiver<WatchEvent> {
        let (events, receiver) = mpsc::channel(64);
        let mut watch = Watch { cluster: self.clone(), query, events: events.clone(), position: None, failures: 0 };
        tokio::spawn(async move {
            tokio::select! {
                () = events.closed() => {}
                () = watch.run() => {}
            }
        });
        receiver
    }
}

struct Watch {
    cluster: Cluster,
    query: Query,
    events: mpsc::Sender<WatchEvent>,
    /// The resourceVersion up to which everything has been delivered.
    position: Option<String>,
    failures: u32,
}

impl Watch {
    async fn run(&mut self) {
        loop {
            let result = match self.position.clone() {
                Some(position) => self.follow(&position).await,
                None => self.list().await,
            };
            let Err(error) = result else { continue };
            // 410: our place was compacted away. 504: it lies ahead of the server's, after a restore.
            if [404, 410, 504].into_iter().any(|code| error.has_code(code)) {
                self.position = None;
            }
            let longest = if error.is_denied() { LONGEST_PAUSE_WHEN_DENIED } else { LONGEST_PAUSE };
            if !error.has_code(410) {
                self.send(WatchEvent::Failed(error)).await;
            }
            let pause = FIRST_PAUSE.saturating_mul(2u32.saturating_pow(self.failures)).min(longest);
            self.failures += 1;
            tokio::time::sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        }
    }

    async fn list(&mut self) -> Result<(), Error> {
        let mut page = self.cluster.page(&self.query, None).await?;
        self.send(WatchEvent::Listing).await;
        loop {
            for object in page.objects {
                self.send(WatchEvent::Changed(object)).await;
            }
            match page.next {
                Some(token) => page = self.cluster.page(&self.query, Some(&token)).await?,
                None => break,
            }
        }
        self.position = Some(page.resource_version);
        self.send(WatchEvent::Listed).await;
        Ok(())
    }

    async fn follow(&mut self, position: &str) -> Result<(), Error> {
        let transport = self.cluster.transport.clone();
        let resource = self.cluster.resource(&self.query.kind, self.query.version.as_deref()).await?;
        let parameters = format!(
            "watch=true&allowWatchBookmarks=true&timeoutSeconds={WATCH_SECONDS}&resourceVersion={}",
            escape(position)
        );
        let accept = match self.query.detail {
            Detail::Whole => "application/json",
            Detail::Metadata => "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json",
        };
        let mut body = transport.stream(&Call::get(self.query.path(&resource, &parameters)).accept(accept)).await?;
        if self.failures > 0 {
            self.send(WatchEvent::Resumed).await;
        }

        let (opened, mut pending) = (Instant::now(), Vec::new());
        while let Some(frame) =
            tokio::time::timeout(SILENCE_LIMIT, body.frame()).await.map_err(|error| transport.unreachable(&error))?
        {
            // A watch that opens and fails at once must still back off.
            if opened.elapsed() > LONGEST_PAUSE {
                self.failures = 0;
            }
            let Ok(data) = frame.map_err(|error| transport.unreachable(&error))?.into_data() else { continue };
            for piece in data.split_inclusive(|byte| *byte == b'\n') {
                pending.extend_from_slice(piece);
                if pending.len() > transport.answer_limit() {
                    return Err(Error::Malformed("a watch's event is too large".into()));
                }
                if piece.ends_with(b"\n") {
                    self.deliver(&resource, &std::mem::take(&mut pending)).await?;
                }
            }
        }
        // A server that ends every watch at once must not be asked in a tight loop.
        tokio::time::sleep(FIRST_PAUSE).await;
        Ok(())
    }

    async fn deliver(&mut self, resource: &crate::Resource, line: &[u8]) -> Result<(), Error> {
        let mut event: Value = serde_json::from_slice(line).map_err(|error| {
            self.position = None;
            Error::Malformed(error.to_string())
        })?;
        let json = event.get_mut("object").map(Value::take).unwrap_or_default();
        if event["type"] == "ERROR" {
            let code = json["code"].as_u64().and_then(|code| u16::try_from(code).ok()).unwrap_or(500);
            return Err(Error::Refused(Refusal::from_status(code, &json)));
        }
        let object = typed(resource, json)?;
        self.position = Some(object.resource_version().to_owned());
        match event["type"].as_str() {
            Some("ADDED" | "MODIFIED") => self.send(WatchEvent::Changed(object)).await,
            Some("DELETED") => self.send(WatchEvent::Deleted(object)).await,
            _ => {}
        }
        Ok(())
    }

    async fn send(&self, event: WatchEvent) {
        // A dropped receiver ends the whole task.
        let _ = self.events.send(event).await;
    }
}
