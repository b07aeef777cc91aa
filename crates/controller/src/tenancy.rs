//! What the controller's flags allow the units of every dialect.

use bowline_api::{EXTERNAL_ARTIFACT, KubeConfig, SecretKeyRef, ServedKind};
use bowline_cluster::InsecureTls;
use bowline_dialects::flux::Refusal;
use bowline_manifest::ObjectId;
use bowline_plan::{Access, KubeconfigRef};

const ACCESS_DENIED: &str = "AccessDenied";

#[derive(Clone, Debug)]
pub struct Tenancy {
    /// The ServiceAccount, in each unit's namespace, of the units that name none.
    pub default_account: Option<String>,
    pub allows_cross_namespace_refs: bool,
    /// Whether a unit may have an ExternalArtifact as its source.
    pub allows_external_artifacts: bool,
    pub insecure_tls: InsecureTls,
    /// The Secret with the age keys of the units that decrypt and name no keys.
    pub age_secret: Option<ObjectId>,
}

impl Tenancy {
    /// `None` for a cluster that is named by anything but a Secret.
    pub(crate) fn access(&self, account: Option<&str>, kube_config: Option<&KubeConfig>) -> Option<Access> {
        let secret = match kube_config {
            Some(kube_config) => Some(kube_config.secret_ref.as_ref()?),
            None => None,
        };
        Some(self.access_by(account, secret))
    }

    pub(crate) fn access_by(&self, account: Option<&str>, secret: Option<&SecretKeyRef>) -> Access {
        Access {
            account: account.or(self.default_account.as_deref()).map(str::to_owned),
            kubeconfig: secret.map(|it| KubeconfigRef { secret: it.name.clone(), key: it.key.clone() }),
        }
    }

    /// The refusal says nothing of whether the source exists.
    pub(crate) fn check_source(&self, consumer: &ObjectId, source: &ObjectId) -> Result<(), Refusal> {
        let is_unit = !ServedKind::of(consumer).is_some_and(ServedKind::is_source);
        if is_unit && source.kind == EXTERNAL_ARTIFACT.kind && !self.allows_external_artifacts {
            let message = format!("to use {source}, run the controller with --feature-gates=ExternalArtifact=true");
            return Err(Refusal { reason: ACCESS_DENIED, message });
        }
        if self.allows_cross_namespace_refs || consumer.namespace == source.namespace {
            return Ok(());
        }
        let message = format!(
            "the source {source} is in another namespace, and the controller runs with --no-cross-namespace-refs; \
             create a source in {}",
            consumer.namespace
        );
        Err(Refusal { reason: ACCESS_DENIED, message })
    }
}
