//! The flags that every command takes.

use std::path::PathBuf;

use bowline_api::Duration;
use bowline_cluster::Connection;

use crate::flags::{Misuse, refused};
use crate::operands::namespace_name;
use crate::output;

/// What `flux` and `kubectl` offer beyond a kubeconfig.
const REFUSED: [&str; 20] = [
    "as",
    "as-group",
    "as-uid",
    "as-user-extra",
    "cache-dir",
    "certificate-authority",
    "client-certificate",
    "client-key",
    "cluster",
    "disable-compression",
    "insecure-skip-tls-verify",
    "kube-api-burst",
    "kube-api-qps",
    "ns-follows-kube-context",
    "request-timeout",
    "server",
    "tls-server-name",
    "token",
    "user",
    "verbose",
];

#[derive(clap::Args)]
#[command(next_help_heading = "Global options", args = REFUSED.map(|name| refused(name).global(true)))]
pub(crate) struct Globals {
    /// The namespace to work in [default: $FLUX_SYSTEM_NAMESPACE, else flux-system]
    #[arg(short, long, global = true, value_parser = namespace_name)]
    pub(crate) namespace: Option<String>,
    /// The kubeconfig file [default: $KUBECONFIG, else ~/.kube/config]
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) kubeconfig: Option<PathBuf>,
    /// The kubeconfig context [default: the current one]
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) context: Option<String>,
    /// How long to wait for the cluster; 0 means without limit [default: 5m]
    #[arg(long, global = true, value_name = "DURATION")]
    pub(crate) timeout: Option<Duration>,
}

impl Globals {
    pub(crate) fn connection(&self) -> Connection {
        Connection { kubeconfig: self.kubeconfig.clone(), context: self.context.clone() }
    }

    /// As with `flux`, the namespace of the kubeconfig's context plays no part.
    pub(crate) fn namespace_or_default(&self) -> Result<String, Misuse> {
        match (&self.namespace, std::env::var_os("FLUX_SYSTEM_NAMESPACE").filter(|value| !value.is_empty())) {
            (Some(namespace), _) => Ok(namespace.clone()),
            (None, Some(value)) => namespace_name(&value.to_string_lossy())
                .map_err(|rule| Misuse(format!("FLUX_SYSTEM_NAMESPACE is {value:?}, but {rule}"))),
            (None, None) => Ok("flux-system".to_owned()),
        }
    }

    pub(crate) fn check_against_all_namespaces(&self, all_namespaces: bool) -> Result<(), Misuse> {
        if all_namespaces && self.namespace.is_some() {
            return Err(Misuse("give either --namespace or --all-namespaces, not both".into()));
        }
        Ok(())
    }

    pub(crate) fn warn_of_unused_namespace(&self, reason: &str) {
        if self.namespace.is_some() {
            output::warning(format_args!("--namespace has no effect: {reason}"));
        }
    }

    /// `None` when there is no limit.
    pub(crate) fn time_limit(&self) -> Option<std::time::Duration> {
        Some(self.timeout.unwrap_or(Duration::from_secs(300)).to_std()).filter(|limit| !limit.is_zero())
    }
}
