//! A controller's life: stand by, lead for a term, and stand by again if the Lease is lost.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::Duration;

use axum::Router;
use bowline_api::notification;
use bowline_cluster::{Cluster, Error, Fence};
use bowline_manifest::ObjectId;
use futures::future::{OptionFuture, try_join};
use jiff::Timestamp;
use tokio::net::TcpListener;

use crate::http::{self, Role, Stage};
use crate::lease::{Candidate, Lease, Turn};
use crate::notify::webhook;
use crate::start::{self, Options, StartError};
use crate::{Shard, permissions, rivals};

const CAMPAIGN_PAUSE: Duration = Duration::from_secs(1);
const RIVAL_PAUSE: Duration = Duration::from_secs(10);
const SHARD_PAUSE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Election {
    Required,
    /// An identity that may not use the Lease works without it.
    IfPermitted,
    Off,
}

/// Runs until `shutdown` ends. Stopping is safe at any point: every write is recorded before it is made.
pub async fn run(cluster: Cluster, options: Options, shutdown: impl Future<Output = ()>) -> Result<(), StartError> {
    let listener = listen(options.listen).await?;
    let address = listener.local_addr().map_err(|error| StartError::Listen(options.listen, error))?;
    let for_webhooks = OptionFuture::from(options.receiver_address.map(listen)).await.transpose()?;
    let webhooks =
        if options.serves(notification::GROUP) { webhook::routes(&cluster, &options) } else { Router::new() };
    let stage = Stage::default();
    let routes = http::routes(stage.clone()).merge(webhooks.clone());
    let servers = try_join(http::serve(Some(listener), routes), http::serve(for_webhooks, webhooks));
    let mut process = Process { cluster, options, address, stage, candidate: None };
    let result = tokio::select! {
        Err(error) = servers => Err(StartError::Crashed(format!("its HTTP server has stopped: {error}"))),
        Err(error) = process.live() => Err(error),
        () = shutdown => Ok(()),
    };
    if let Err(StartError::Cluster(error) | StartError::NoNamespace(_, error)) = &result
        && error.is_denied()
    {
        permissions::log_missing(&process.cluster, &process.options, error).await;
    }
    if let Some(candidate) = &mut process.candidate {
        candidate.resign().await;
    }
    result
}

async fn listen(address: SocketAddr) -> Result<TcpListener, StartError> {
    TcpListener::bind(address).await.map_err(|error| StartError::Listen(address, error))
}

/// The other controllers that this one gives way to.
#[derive(PartialEq)]
struct Others {
    rivals: BTreeMap<&'static str, ObjectId>,
    /// The host of a Bowline controller with no selector, which serves this shard's resources too.
    unsharded: Option<String>,
}

impl Others {
    /// Listing every Deployment is dear, so rivals are looked for again only while `earlier` had some.
    async fn find(cluster: &Cluster, options: &Options, earlier: Option<&Self>) -> Result<Self, Error> {
        let rivals = match earlier.is_some_and(|earlier| earlier.rivals.is_empty()) {
            true => BTreeMap::new(),
            false => rivals::running(cluster).await?,
        };
        let main = match options.shard.as_ref().is_none_or(Shard::is_main) {
            true => None,
            false => cluster.get_as("v1", &Lease::id(&options.namespace, None)).await?.map(Lease),
        };
        let main = main.filter(|lease| lease.is_live(Timestamp::now())).map(|lease| lease.holder());
        Ok(Self { rivals, unsharded: main.filter(|it| it.shard.is_none()).map(|it| it.host) })
    }
}

/// Serves what no other controller does, and starts afresh when that changes.
async fn work(
    cluster: &Cluster,
    options: &Options,
    address: SocketAddr,
    stage: &Stage,
) -> Result<Infallible, StartError> {
    loop {
        let others = match Others::find(cluster, options, None).await {
            Ok(others) => others,
            Err(error) if error.has_code(401) => return Err(error.into()),
            Err(error) => {
                tracing::warn!("waiting for the cluster: {error}");
                tokio::time::sleep(CAMPAIGN_PAUSE).await;
                continue;
            }
        };
        let mut own = options.clone();
        for (group, deployment) in &others.rivals {
            tracing::warn!("the resources of {group} are left to {deployment} until it is scaled to zero or removed");
            own.ignored_groups.push((*group).to_owned());
        }
        if let Some(host) = &others.unsharded {
            tracing::warn!(
                "this shard stands by, since the controller on {host} serves its resources too; give that one a \
                 --watch-label-selector that leaves them out"
            );
            stage.set(Role::Standby);
        }
        let is_side_shard = options.shard.as_ref().is_some_and(|shard| !shard.is_main());
        let change = async {
            let pause = if is_side_shard { SHARD_PAUSE } else { RIVAL_PAUSE };
            tokio::time::sleep(pause).await;
            while Others::find(cluster, options, Some(&others)).await.ok().is_none_or(|now| now == others) {
                tokio::time::sleep(pause).await;
            }
        };
        tokio::select! {
            Err(error) = start::serve(cluster, &own, address, stage), if others.unsharded.is_none() => return Err(error),
            () = change, if is_side_shard || !others.rivals.is_empty() => stage.set(Role::Starting),
        }
    }
}

struct Process {
    cluster: Cluster,
    options: Options,
    address: SocketAddr,
    stage: Stage,
    candidate: Option<Candidate>,
}

/// Nothing of a term writes after it, even what has not noticed its end yet.
struct Term(Fence);

impl Drop for Term {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Process {
    async fn live(&mut self) -> Result<Infallible, StartError> {
        loop {
            let Term(fence) = &Term(Fence::default());
            let is_elected = self.options.election != Election::Off && self.campaign(fence).await?;
            let Some(candidate) = self.candidate.as_mut().filter(|_| is_elected) else {
                return work(&self.cluster, &self.options, self.address, &self.stage).await;
            };
            self.stage.set(Role::Starting);
            let cluster = self.cluster.behind(Some(fence.clone()));
            tokio::select! {
                Err(error) = work(&cluster, &self.options, self.address, &self.stage) => return Err(error),
                successor = candidate.keep(fence) => {
                    tracing::warn!("the Lease has passed to {successor:?}, so all work under way is dropped");
                }
            }
            self.stage.set(Role::Starting);
        }
    }

    /// Waits for the Lease. False if this process is to work without it.
    async fn campaign(&mut self, fence: &Fence) -> Result<bool, StartError> {
        let mut last_told = String::new();
        loop {
            let mut is_news = |news: &str| std::mem::replace(&mut last_told, news.to_owned()) != news;
            match self.try_to_lead(fence).await {
                Ok(Turn::Own) => return Ok(true),
                Ok(Turn::Other(leader)) => {
                    if is_news(&leader) {
                        start::check_flags(&self.cluster, &self.options).await?;
                        self.stage.set(Role::Standby);
                        tracing::info!("standing by while {leader} holds the Lease");
                    }
                }
                Err(StartError::Cluster(error)) if error.is_conflict() => {}
                Err(StartError::Cluster(error))
                    if error.is_denied() && self.options.election == Election::IfPermitted =>
                {
                    tracing::warn!("working without a Lease, so no second controller may run: {error}");
                    return Ok(false);
                }
                Err(StartError::Cluster(error)) if !error.has_code(401) => {
                    self.stage.set(Role::Starting);
                    match is_news(&error.to_string()) {
                        true if error.is_denied() => {
                            permissions::log_missing(&self.cluster, &self.options, &error).await
                        }
                        true => tracing::warn!("waiting for the cluster: {error}"),
                        false => {}
                    }
                }
                Err(error) => return Err(error),
            }
            tokio::time::sleep(CAMPAIGN_PAUSE).await;
        }
    }

    async fn try_to_lead(&mut self, fence: &Fence) -> Result<Turn, StartError> {
        let candidate = match &mut self.candidate {
            Some(candidate) => candidate,
            absent => absent.insert(Candidate::new(&self.cluster, &self.options, self.cluster.user().await?.name)),
        };
        match candidate.try_to_lead(fence).await {
            Err(error @ Error::Refused(_)) if error.has_code(404) => {
                start::ensure_namespace(&self.cluster, &self.options.namespace).await?;
                Ok(candidate.try_to_lead(fence).await?)
            }
            turn => Ok(turn?),
        }
    }
}
