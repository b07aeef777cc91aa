//! Rendering a KluctlDeployment's project, with the unit's own credentials and keys.

use std::collections::BTreeMap;
use std::sync::Arc;

use bowline_api::{GIT_REPOSITORY, GitRepositorySpec, Spec as _};
use bowline_dialects::kluctl::{Deployment, Realm, Service};
use bowline_dialects::kluctl_deployment::{self as dialect, Credential, Settings};
use bowline_engine::{Computed, Depth, Memo, RenderRequest};
use bowline_kluctl::{Capabilities, Rendered};
use bowline_kluctl_deploy::{Login, Remotes};
use bowline_manifest::{Diagnostic, Digest, Host, ObjectId};
use bowline_secrets::{Decrypting, Mac};
use bowline_source::Fetcher;

use super::Context;
use crate::source::{Snapshot, secret_data};
use crate::unit::{Task, decryption};

/// The keys of a login that must not show in a message.
const SECRET_KEYS: [&str; 4] = ["password", "token", "identityToken", "bearerToken"];

pub(super) struct Output {
    rendered: Rendered,
    /// Rendering again may give other objects, though nothing that is watched has changed.
    is_fleeting: bool,
}

/// One render, and the deployment that it makes in the unit's cluster.
#[derive(Clone)]
pub(super) struct Render {
    pub(super) computed: Arc<Computed<Output>>,
    pub(super) deployment: Result<Arc<Deployment>, Diagnostic>,
}

#[derive(Default)]
pub(super) struct Renderer {
    pub(super) memo: Memo<Computed<Output>>,
    capabilities: Capabilities,
    /// With the digest of its revision, spec and cluster.
    last: Option<(Digest, Render)>,
}

impl Renderer {
    /// The next render asks the cluster again, whose kinds may have changed.
    pub(super) fn doubt(&mut self) {
        self.last = None;
    }

    /// What the clock, randomness, the network or the cluster's kinds put into a render lasts until the interval.
    /// Otherwise each deploy would wake the unit to find that its objects had changed again.
    pub(super) async fn render(&mut self, task: &Task, context: Context<'_>, snapshot: &Snapshot) -> Render {
        let (spec, depth) = (Digest::of_json(&dialect::render_inputs(context.resource)), task.pacing.depth());
        let cluster = task.unit.ledger().cluster.clone();
        let premises = Digest::of_parts([spec.as_ref(), snapshot.edition.content.as_ref(), cluster.as_bytes()]);
        let is_fleeting = |render: &Render| render.computed.value.as_ref().is_ok_and(|output| output.is_fleeting);
        let last = self.last.take();
        let is_standing =
            |(of, it): &&(Digest, Render)| *of == premises && depth == Depth::Changes && it.deployment.is_ok();
        let mut obstacle = context.settings.check().err().map(|refusal| refusal.message);
        let standing = last.as_ref().filter(is_standing).map(|(_, render)| render).filter(|_| obstacle.is_none());
        match (standing, task.unit.target()) {
            (_, Err(error)) => obstacle = Some(error.to_string()),
            (Some(render), _) if is_fleeting(render) => return self.last.insert((premises, render.clone())).1.clone(),
            (Some(_), _) => {}
            (None, Ok(cluster)) => match bowline_kluctl_deploy::capabilities(cluster).await {
                Ok(found)
                    if found == self.capabilities
                        && !last.iter().any(|(_, it)| it.deployment.is_err() || is_fleeting(it)) => {}
                Ok(found) => (self.capabilities, self.memo) = (found, Memo::default()),
                Err(error) => obstacle = Some(format!("cannot read the cluster's version and kinds: {error}")),
            },
        }

        // Where nothing can be rendered, the siblings must still learn whether the unit's files have changed.
        let request = RenderRequest {
            tree: snapshot.artifact.tree.clone(),
            spec: Digest::of_parts([spec.as_ref(), &[u8::from(obstacle.is_some())]]),
            folder: context.settings.source.folder.clone(),
            depth,
        };
        let job = Job::new(task, context.settings, self.capabilities.clone());
        let work = move |host: &dyn Host| obstacle.map_or_else(|| job.run(host), |it| Err(Diagnostic::new(it)));
        let computed = self.memo.compute(&task.unit, request, work).await;
        let deployment = match (standing.filter(|it| Arc::ptr_eq(&it.computed, &computed)), &computed.value) {
            (Some(known), _) => known.deployment.clone(),
            (None, Ok(output)) => settle(task, context.settings, output).await,
            (None, Err(error)) => Err(error.clone()),
        };
        self.last.insert((premises, Render { computed, deployment })).1.clone()
    }
}

async fn settle(task: &Task, settings: &Settings, output: &Output) -> Result<Arc<Deployment>, Diagnostic> {
    let cluster = task.unit.target().map_err(|error| Diagnostic::new(error.to_string()))?;
    bowline_kluctl_deploy::settle(cluster, output.rendered.clone(), settings.filter()).await.map(Arc::new)
}

/// What a render thread is given.
struct Job {
    namespace: String,
    settings: Arc<Settings>,
    capabilities: Capabilities,
    credentials: Vec<Credential>,
    age_secret: Option<ObjectId>,
    /// `None` if a project may not use the network.
    fetcher: Option<Arc<Fetcher>>,
}

impl Job {
    fn new(task: &Task, settings: &Arc<Settings>, capabilities: Capabilities) -> Self {
        let (hub, namespace) = (&task.hub, &task.id.namespace);
        // A source's Secret also opens the project's includes, but only for a unit that could have named it itself.
        let source = settings.source.lineage(&task.id).source;
        let source = hub.resource(&source).filter(|_| source == GIT_REPOSITORY.id(namespace, &source.name));
        let inherited = source
            .and_then(|it| GitRepositorySpec::decode(&it).ok())
            .and_then(|spec| Credential::for_host_of(Service::Git, &spec.url, &spec.secret_ref?.name));
        Self {
            namespace: namespace.clone(),
            settings: settings.clone(),
            capabilities,
            credentials: settings.source.credentials.iter().cloned().chain(inherited).collect(),
            age_secret: hub.tenancy.age_secret.clone(),
            fetcher: hub.allows_remote_bases.then(|| hub.fetcher.clone()),
        }
    }

    fn run(&self, host: &dyn Host) -> Result<Output, Diagnostic> {
        let Some(fetcher) = self.fetcher.clone() else { return self.render(host) };
        let remotes =
            Remotes { fetcher, timeout: self.settings.timeout(), logins: self.logins(host)?, overrides: Vec::new() };
        let host = remotes.host(host);
        let output = self.render(&host)?;
        Ok(Output { is_fleeting: output.is_fleeting || host.has_fetched(), ..output })
    }

    fn render(&self, host: &dyn Host) -> Result<Output, Diagnostic> {
        self.settings.require_folder(host.files())?;
        let spec = &self.settings.spec;
        let decrypting = spec.decryption.as_ref().map(|it| {
            let keys = decryption::keys(&self.namespace, it.secret_ref.as_ref(), self.age_secret.as_ref(), host);
            keys.map(|keys| Decrypting::new(host, keys, Mac::Ignore))
        });
        let decrypting = decrypting.transpose()?;
        let host = decrypting.as_ref().map_or(host, |decrypting| decrypting as &dyn Host);
        let rendered = self.settings.render(self.capabilities.clone(), host)?;
        Ok(Output { is_fleeting: rendered.is_volatile, rendered })
    }

    fn logins(&self, host: &dyn Host) -> Result<Vec<Login>, Diagnostic> {
        let mut logins = Vec::new();
        for Credential { realm, secret } in &self.credentials {
            logins.push(Login { realm: realm.clone(), secret: self.secret(secret, host)? });
        }
        for name in self.settings.spec.helm_credentials.iter().map(|it| &it.secret_ref.name) {
            let secret = self.secret(name, host)?;
            let url = secret.get("url").map(|url| String::from_utf8_lossy(url));
            let realm = url.and_then(|url| Realm::of_url(Service::Helm, url.trim())).ok_or_else(|| {
                Diagnostic::new(format!("the Secret {name}, which spec.helmCredentials names, has no url"))
                    .with_hint("add the repository's url to it; credentialsId is not implemented")
            })?;
            logins.push(Login { realm, secret });
        }
        Ok(logins)
    }

    fn secret(&self, name: &str, host: &dyn Host) -> Result<BTreeMap<String, Vec<u8>>, Diagnostic> {
        let id = ObjectId::new("", "Secret", &self.namespace, name);
        let data = secret_data(&decryption::read(&id, "credentials", "the reference to it", host)?);
        let values = SECRET_KEYS.iter().filter_map(|key| data.get(*key));
        values.for_each(|value| host.mark_secret(&String::from_utf8_lossy(value)));
        Ok(data)
    }
}
