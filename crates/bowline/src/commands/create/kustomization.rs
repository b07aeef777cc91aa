//! `bowline create kustomization`

use bowline_api::{
    Decryption, DecryptionProvider, Dependency, Duration, KubeConfig, KustomizationSpec, LocalRef, ObjectRef,
    SecretKeyRef, SourceKind, SourceRef,
};
use bowline_manifest::TreePath;

use super::Draft;
use crate::flags::refused;
use crate::kinds::KUSTOMIZATIONS;
use crate::operands::{KindName, One, namespace_name, object_name};
use crate::output;

const REFUSED: [&str; 1] = ["validation"];

#[derive(clap::Args)]
#[command(args = REFUSED.map(refused))]
pub(super) struct Args {
    #[command(flatten)]
    resource: One,
    /// The source; KIND is GitRepository unless given
    #[arg(long, value_name = "[KIND/]NAME[.NAMESPACE]", value_parser = source)]
    source: SourceRef,
    /// The folder to build, within the source
    #[arg(long, default_value = "./", value_parser = TreePath::parse)]
    path: TreePath,
    /// Delete objects that leave the source
    #[arg(long)]
    prune: bool,
    /// Be ready only when every applied object is healthy
    #[arg(long)]
    wait: bool,
    /// A Deployment, DaemonSet, StatefulSet or HelmRelease that must be healthy
    #[arg(long, value_name = "KIND/NAME.NAMESPACE", value_delimiter = ',', value_parser = health_check)]
    health_check: Vec<ObjectRef>,
    /// The time allowed for applying and for health checks [default: 2m with --wait or --health-check]
    #[arg(long, value_name = "DURATION")]
    health_check_timeout: Option<Duration>,
    /// A Kustomization that must be ready first, or for which a CEL expression must hold
    #[arg(long, value_name = "[NAMESPACE/]NAME[@EXPRESSION]", value_delimiter = ',', value_parser = dependency)]
    depends_on: Vec<Dependency>,
    /// The namespace for all namespaced objects, in place of their own
    #[arg(long, value_name = "NAMESPACE", value_parser = namespace_name)]
    target_namespace: Option<String>,
    /// The ServiceAccount, in the Kustomization's namespace, whose rights are used
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    service_account: Option<String>,
    /// The Secret with the kubeconfig of another cluster to apply to
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    kubeconfig_secret_ref: Option<String>,
    /// Decrypt encrypted files
    #[arg(long, value_name = "PROVIDER", value_parser = ["sops"])]
    decryption_provider: Option<String>,
    /// The Secret with the keys to decrypt with
    #[arg(long, value_name = "NAME", value_parser = object_name, requires = "decryption_provider")]
    decryption_secret: Option<String>,
    /// The time until the next run after a failure [default: the interval]
    #[arg(long, value_name = "DURATION")]
    retry_interval: Option<Duration>,
}

impl Args {
    pub(super) fn draft(&self, interval: Duration) -> anyhow::Result<Draft> {
        if self.wait && !self.health_check.is_empty() {
            output::warning("--health-check has no effect beside --wait");
        }
        let checks_health = self.wait || !self.health_check.is_empty();
        let spec = KustomizationSpec {
            source_ref: self.source.clone(),
            path: Some(format!("./{}", self.path.as_str())),
            interval,
            retry_interval: self.retry_interval.filter(|interval| !interval.to_std().is_zero()),
            timeout: self.health_check_timeout.or(checks_health.then_some(Duration::from_secs(120))),
            prune: self.prune,
            wait: self.wait,
            health_checks: if self.wait { Vec::new() } else { self.health_check.clone() },
            depends_on: self.depends_on.clone(),
            target_namespace: self.target_namespace.clone(),
            service_account_name: self.service_account.clone(),
            kube_config: (self.kubeconfig_secret_ref.clone())
                .map(|name| KubeConfig { secret_ref: Some(SecretKeyRef { name, key: None }), config_map_ref: None }),
            decryption: self.decryption_provider.as_ref().map(|_| Decryption {
                provider: DecryptionProvider::Sops,
                secret_ref: self.decryption_secret.clone().map(|name| LocalRef { name }),
                service_account_name: None,
            }),
            ..KustomizationSpec::default()
        };
        Draft::new(&KUSTOMIZATIONS, &self.resource.name, &spec)
    }
}

/// A name may contain dots and a namespace may not, so the last dot divides them.
pub(super) fn split_namespace(text: &str) -> (String, Option<String>) {
    text.rsplit_once('.').map_or((text.to_owned(), None), |(name, namespace)| (name.into(), Some(namespace.into())))
}

fn source(text: &str) -> Result<SourceRef, String> {
    use SourceKind::{Bucket, ExternalArtifact, GitRepository, OciRepository};
    let (kind, name) = if text.contains('/') {
        let KindName { kind, name } = text.parse()?;
        let mut known = [GitRepository, OciRepository, Bucket, ExternalArtifact].into_iter();
        let known = known.find(|known| known.as_str().eq_ignore_ascii_case(&kind));
        (known.ok_or_else(|| format!("{kind} is not a kind of source; try GitRepository/{name}"))?, name)
    } else {
        (GitRepository, object_name(text)?)
    };
    let (name, namespace) = split_namespace(&name);
    Ok(SourceRef { api_version: None, kind, name, namespace })
}

fn health_check(text: &str) -> Result<ObjectRef, String> {
    let KindName { kind, name } = text.parse()?;
    let api_version = match kind.as_str() {
        "Deployment" | "DaemonSet" | "StatefulSet" => None,
        "HelmRelease" => Some("helm.toolkit.fluxcd.io/v2".to_owned()),
        _ => return Err("the kind must be Deployment, DaemonSet, StatefulSet or HelmRelease".into()),
    };
    match split_namespace(&name) {
        (_, None) => Err("expected KIND/NAME.NAMESPACE".into()),
        (name, namespace) => Ok(ObjectRef { api_version, kind, name, namespace }),
    }
}

pub(super) fn dependency(text: &str) -> Result<Dependency, String> {
    let (target, ready_expr) = text.split_once('@').map_or((text, None), |(target, expr)| (target, Some(expr.into())));
    let (namespace, name) = target.split_once('/').map_or((None, target), |(namespace, name)| (Some(namespace), name));
    Ok(Dependency { name: object_name(name)?, namespace: namespace.map(namespace_name).transpose()?, ready_expr })
}
