//! The flags that every command takes.

use std::path::PathBuf;

use bowline_api::Duration;

use crate::flags::refused;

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
    #[arg(short, long, global = true)]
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
