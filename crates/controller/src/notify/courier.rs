//! Delivering one Provider's messages: in order, at a bounded rate, and again after a failure that may pass.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bowline_api::notification::ALERT;
use bowline_dialects::Event;
use bowline_manifest::{Digest, ObjectId};
use bowline_notify::{Notice, Problem, Provider, SecretData};
use bowline_source::Transport;
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::{COMPONENT, read_secret};
use crate::events::{self, Subject};
use crate::hub::Hub;

/// Enough for a verdict from each unit of a large fleet.
const QUEUE: usize = 8192;
/// After a burst of this many, one message a `SPACING`, which is what the chat services allow.
const BURST: u32 = 10;
const SPACING: Duration = Duration::from_secs(1);
/// An event that is the same as one sent this recently is dropped.
const REPEAT_AFTER: Duration = Duration::from_secs(300);
const ATTEMPTS: u32 = 5;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Its task ends once this is dropped and the queue is empty.
pub(super) struct Courier {
    id: ObjectId,
    provider: Arc<Provider>,
    queue: mpsc::Sender<(ObjectId, Notice)>,
    sent: Arc<Mutex<Sent>>,
}

/// What has been queued and has not failed.
#[derive(Default)]
struct Sent {
    events: HashMap<Digest, Instant>,
    /// Each unit's newest.
    verdicts: HashMap<ObjectId, Digest>,
}

impl Sent {
    fn digest(notice: &Notice) -> Digest {
        let detail = notice.commit.clone().unwrap_or_else(|| format!("{} {:?}", notice.message, notice.metadata));
        Digest::of_parts([notice.subject.to_string(), format!("{:?}", notice.severity), notice.reason.clone(), detail])
    }

    fn note_if_new(&mut self, notice: &Notice) -> bool {
        let digest = Self::digest(notice);
        if notice.commit.is_some() {
            return self.verdicts.insert(notice.subject.clone(), digest) != Some(digest);
        }
        self.events.retain(|_, when| when.elapsed() < REPEAT_AFTER);
        !self.events.contains_key(&digest) && self.events.insert(digest, Instant::now()).is_none()
    }

    fn forget(&mut self, notice: &Notice) {
        let digest = Self::digest(notice);
        self.events.remove(&digest);
        self.verdicts.retain(|_, newest| *newest != digest);
    }
}

impl Courier {
    pub(super) fn start(hub: &Arc<Hub>, id: &ObjectId, provider: Provider) -> Self {
        let (queue, waiting) = mpsc::channel(QUEUE);
        let (provider, sent) = (Arc::new(provider), Arc::<Mutex<Sent>>::default());
        let round = Round { hub: hub.clone(), id: id.clone(), provider: provider.clone(), sent: sent.clone() };
        hub.spawn(round.deliver_all(waiting));
        Self { id: id.clone(), provider, queue, sent }
    }

    pub(super) fn take(&self, alert: &ObjectId, notice: Notice) {
        let mut sent = self.sent.lock();
        if self.provider.wants(&notice)
            && sent.note_if_new(&notice)
            && let Err(full) = self.queue.try_send((alert.clone(), notice))
        {
            sent.forget(&full.into_inner().1);
            let ObjectId { kind, namespace, name, .. } = &self.id;
            tracing::warn!(kind, namespace, name, "a message is dropped, because {QUEUE} are waiting");
        }
    }
}

struct Round {
    hub: Arc<Hub>,
    id: ObjectId,
    provider: Arc<Provider>,
    sent: Arc<Mutex<Sent>>,
}

enum Miss {
    /// With the pause that the server asked for.
    Passing(String, Option<Duration>),
    Lasting(String),
}

impl Round {
    async fn deliver_all(self, mut waiting: mpsc::Receiver<(ObjectId, Notice)>) {
        // When the messages so far would have been through, had each taken its turn.
        let mut busy_until = Instant::now();
        while let Some((alert, notice)) = waiting.recv().await {
            busy_until = busy_until.max(Instant::now()) + SPACING;
            tokio::time::sleep((busy_until - Instant::now()).saturating_sub(SPACING * BURST)).await;
            if let Err(cause) = self.deliver(&notice).await {
                self.sent.lock().forget(&notice);
                let resource = self.hub.notifier.resource(&alert);
                let subject = Subject {
                    kind: &ALERT,
                    id: &alert,
                    resource: resource.as_deref(),
                    revision: None,
                    component: COMPONENT,
                };
                let message = format!("a message about {} did not reach {}: {cause}", notice.subject, self.id);
                events::store(
                    self.hub.engine.cluster(),
                    &subject,
                    &Event::warning("NotificationDispatchFailed", message),
                )
                .await;
            }
        }
    }

    async fn deliver(&self, notice: &Notice) -> Result<(), String> {
        let mut attempt = 1;
        loop {
            match self.send(notice).await {
                Ok(()) => return Ok(()),
                Err(Miss::Passing(_, asked)) if attempt < ATTEMPTS => {
                    tokio::time::sleep(asked.unwrap_or(SPACING * 2u32.pow(attempt - 1)).min(LONGEST_PAUSE)).await;
                    attempt += 1;
                }
                Err(Miss::Passing(cause, _) | Miss::Lasting(cause)) => return Err(cause),
            }
        }
    }

    async fn send(&self, notice: &Notice) -> Result<(), Miss> {
        let lasting = |problem: Problem| Miss::Lasting(problem.to_string());
        let (secret, transport) =
            connection(&self.hub, &self.id, &self.provider).await.map_err(|it| Miss::Passing(it.to_string(), None))?;
        let request = self.provider.request(&secret, notice).map_err(lasting)?;
        let (fetcher, timeout) = (self.hub.fetcher.clone(), self.provider.timeout());
        let post = move || fetcher.post_json(&request.url, &request.headers, request.body, &transport, timeout);
        let answer = tokio::task::spawn_blocking(post).await.map_err(|crash| Miss::Lasting(crash.to_string()))?;
        let answer = answer.map_err(|error| Miss::Passing(error.to_string(), None))?;
        self.provider.judge(answer.status, &answer.body).map_err(|cause| match answer.status {
            408 | 429 | 500.. => Miss::Passing(cause, answer.retry_after),
            _ => Miss::Lasting(cause),
        })
    }
}

/// The Provider's Secret, and its certificates and proxy. They are read each time, so that a new token counts at once.
pub(super) async fn connection(
    hub: &Hub,
    id: &ObjectId,
    provider: &Provider,
) -> Result<(SecretData, Transport), Problem> {
    let (spec, cluster) = (&provider.spec, hub.engine.cluster());
    let secret = read_secret(cluster, &id.namespace, spec.secret_ref.as_ref()).await?;
    let certificates = read_secret(cluster, &id.namespace, spec.cert_secret_ref.as_ref()).await?;
    let mut proxy = read_secret(cluster, &id.namespace, spec.proxy_secret_ref.as_ref()).await?;
    if proxy.is_empty() {
        let address = secret.get("proxy").cloned().or_else(|| spec.proxy.clone().map(String::into_bytes));
        proxy.extend(address.map(|address| ("address".to_owned(), address)));
    }
    let has_authority = ["ca.crt", "caFile"].iter().any(|key| secret.contains_key(*key));
    let mut transport = Ok(Transport::default());
    if spec.cert_secret_ref.is_some() || has_authority {
        transport = transport
            .and_then(|it| it.with_certificates(if certificates.is_empty() { &secret } else { &certificates }));
    }
    if !proxy.is_empty() {
        transport = transport.and_then(|it| it.with_proxy(&proxy));
    }
    Ok((secret, transport.map_err(|error| Problem::Secret(error.to_string()))?))
}
