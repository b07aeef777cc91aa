//! Leader election. A Lease does not stop a process that has lost it, so each term also has a fence around its writes.

mod record;

use std::time::Duration;

use bowline_api::defined_kinds;
use bowline_cluster::{Cluster, Error, Fence, Moment, Write};
use bowline_manifest::{Object, ObjectId};
use tokio::time::Instant;

pub use self::record::{Holder, Lease};

/// Writes stop this long after the last renewal was sent, well before anyone else may take the Lease.
const TRUSTED: Duration = Duration::from_secs(10);
const RENEWAL_PAUSE: Duration = Duration::from_secs(2);
const RETRY_PAUSE: Duration = Duration::from_millis(500);
const REQUEST_LIMIT: Duration = Duration::from_secs(4);

/// What a look at the Lease has come to.
pub(crate) enum Turn {
    Own,
    Other(String),
}

pub(crate) struct Candidate {
    /// With connections of its own, so that a renewal never queues behind a deploy.
    cluster: Cluster,
    lease: ObjectId,
    identity: String,
    holder: Holder,
    /// The Lease as last written here.
    held: Option<Lease>,
    /// Another's Lease: its version, and since when that has been seen.
    observed: Option<(String, Instant)>,
}

impl Candidate {
    pub(crate) fn new(cluster: &Cluster, options: &crate::Options, user: String) -> Self {
        let kinds = defined_kinds()
            .filter(|kind| options.serves(kind.group))
            .map(|kind| kind.group_kind().to_string())
            .collect();
        let shard = options.shard.as_ref().map(ToString::to_string);
        let holder = Holder { shard, ..Holder::this_process(user, options.watched_namespace.clone(), kinds) };
        let identity = format!("{}_{:016x}", holder.host, fastrand::u64(..));
        let lease = Lease::id(&options.namespace, options.shard.as_ref());
        Self { cluster: cluster.apart(), lease, identity, holder, held: None, observed: None }
    }

    /// Takes the Lease if it is free, and then opens `fence`.
    pub(crate) async fn try_to_lead(&mut self, fence: &Fence) -> Result<Turn, Error> {
        let current = self.read().await?;
        if let Some(lease) = current.as_ref().filter(|lease| !self.is_free(lease)) {
            return Ok(Turn::Other(lease.identity().to_owned()));
        }
        self.write(current, fence).await.map(|()| Turn::Own)
    }

    /// Renews the Lease until another process has had it, and returns that one's identity.
    ///
    /// When renewals fail, writes wait at the fence. They go on if a later one shows that nobody else has led meanwhile.
    pub(crate) async fn keep(&mut self, fence: &Fence) -> String {
        let (mut pause, mut has_warned) = (RENEWAL_PAUSE, false);
        loop {
            tokio::time::sleep(pause).await;
            pause = match self.renew(fence).await {
                Ok(Turn::Other(identity)) => {
                    fence.close();
                    self.held = None;
                    return identity;
                }
                Ok(Turn::Own) => {
                    has_warned = false;
                    RENEWAL_PAUSE
                }
                Err(error) => {
                    if !fence.is_open() && !std::mem::replace(&mut has_warned, true) {
                        tracing::warn!("nothing is written until the Lease can be renewed: {error}");
                    }
                    RETRY_PAUSE
                }
            };
        }
    }

    /// Lets a standby take over at once.
    pub(crate) async fn resign(&mut self) {
        // A renewal that was cut short may have landed, so the Lease is read again.
        if self.held.take().is_some()
            && let Ok(Some(lease)) = self.read().await
            && lease.identity() == self.identity
        {
            let mut json = lease.0.into_json();
            json["spec"]["holderIdentity"] = "".into();
            if let Err(error) = self.send(json).await {
                tracing::warn!("cannot let go of the Lease, so the next controller must wait it out: {error}");
            }
        }
    }

    async fn renew(&mut self, fence: &Fence) -> Result<Turn, Error> {
        match self.write(self.held.clone(), fence).await {
            Err(error) if error.is_conflict() || error.has_code(404) => {}
            written => return written.map(|()| Turn::Own),
        }
        let began = Moment::now();
        match self.read().await? {
            Some(lease) if lease.identity() != self.identity => Ok(Turn::Other(lease.identity().to_owned())),
            current => match self.write(current, fence).await {
                // The namespace has gone, so nobody else can lead either.
                Err(error) if error.has_code(404) => {
                    fence.open(began, TRUSTED);
                    Ok(Turn::Own)
                }
                written => written.map(|()| Turn::Own),
            },
        }
    }

    /// Expiry is judged by this process's own clock, from when it first saw the Lease as it is.
    fn is_free(&mut self, lease: &Lease) -> bool {
        let version = lease.0.resource_version();
        self.observed.take_if(|(seen, _)| seen != version);
        let since = self.observed.get_or_insert_with(|| (version.to_owned(), Instant::now())).1;
        ["", self.identity.as_str()].contains(&lease.identity())
            || since.elapsed() >= record::DURATION
            || self.holder.has_outlived(&lease.holder())
    }

    async fn read(&self) -> Result<Option<Lease>, Error> {
        Ok(self.within_limit(self.cluster.get_as("v1", &self.lease)).await?.map(Lease))
    }

    async fn write(&mut self, previous: Option<Lease>, fence: &Fence) -> Result<(), Error> {
        let sent = Moment::now();
        let claimed = Lease::claimed(&self.lease, previous.as_ref(), &self.identity, &self.holder);
        self.held = match self.send(claimed).await {
            // Nobody can lead in a namespace that is going, and its resources have finalizers to remove.
            Err(error) if error.has_code(403) && error.to_string().contains("being terminated") => None,
            written => Some(Lease(written?)),
        };
        fence.open(sent, TRUSTED);
        Ok(())
    }

    async fn send(&self, lease: serde_json::Value) -> Result<Object, Error> {
        let lease = Object::new(lease).map_err(|error| Error::Malformed(error.to_string()))?;
        match lease.resource_version() {
            "" => self.within_limit(self.cluster.create(&lease, Write::by("bowline"))).await,
            _ => self.within_limit(self.cluster.replace(&lease, Write::by("bowline"))).await,
        }
    }

    async fn within_limit<T>(&self, request: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        tokio::time::timeout(REQUEST_LIMIT, request).await.unwrap_or_else(|_| {
            let cause = format!("no answer in {REQUEST_LIMIT:?}");
            Err(Error::Unreachable { server: self.cluster.server().to_owned(), cause })
        })
    }
}
