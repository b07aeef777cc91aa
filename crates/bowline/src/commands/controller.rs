//! `bowline controller`.

use std::io::IsTerminal as _;
use std::net::SocketAddr;

use bowline_cluster::{Cluster, InsecureTls};
use bowline_controller::{Options, Tenancy};
use bowline_dialects::flux::{FeatureGates, Gate};
use bowline_manifest::ObjectId;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt as _;
use tracing_subscriber::util::SubscriberInitExt as _;

use crate::flags::{Misuse, refused, switch};
use crate::globals::Globals;

/// Flags of Flux's controllers whose loss would be unsafe or surprising.
const REFUSED: [&str; 4] =
    ["enable-leader-election", "events-addr", "insecure-kubeconfig-exec", "watch-label-selector"];

#[derive(clap::Args)]
#[command(args = REFUSED.map(refused), mut_arg("watch_all_namespaces", switch))]
pub(crate) struct Args {
    /// The address for health probes and artifacts. Whoever can reach it can download every source
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:9090")]
    listen: SocketAddr,
    /// The host and port to write in artifact URLs [default: the listening address]
    #[arg(long, value_name = "HOST:PORT")]
    storage_adv_addr: Option<String>,
    /// With false, serve only the resources in the controller's own namespace [default: true]
    #[arg(long)]
    watch_all_namespaces: Option<bool>,
    /// Refuse kustomizations that name a repository or file by URL
    #[arg(long)]
    no_remote_bases: bool,
    /// The ServiceAccount, in each unit's own namespace, as which units work that name none
    #[arg(long, value_name = "NAME")]
    default_service_account: Option<String>,
    /// Refuse references to a source in another namespace
    #[arg(long)]
    no_cross_namespace_refs: bool,
    /// Let the kubeconfigs that units name turn off the check of the server's certificate
    #[arg(long)]
    insecure_kubeconfig_tls: bool,
    /// A Secret in the controller's namespace with age keys, for every Kustomization whose decryption names none
    #[arg(long, value_name = "NAME")]
    sops_age_secret: Option<String>,
    /// Only ConfigMaps and Secrets that match take effect at once, the others at the interval [default: all]
    #[arg(long, value_name = "SELECTOR")]
    watch_configs_label_selector: Option<String>,
    /// Flux's feature gates, such as ExternalArtifact=true
    #[arg(long, value_name = "NAME=BOOL,...")]
    feature_gates: Vec<String>,
    /// The least level to log
    #[arg(long, value_name = "LEVEL", value_enum, default_value_t = Level::Info)]
    log_level: Level,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let namespace = globals.namespace_or_default()?;
    let feature_gates: FeatureGates =
        args.feature_gates.join(",").parse().map_err(|it| Misuse(format!("--feature-gates: {it}")))?;
    let options = Options {
        watched_namespace: (args.watch_all_namespaces == Some(false)).then(|| namespace.clone()),
        listen: args.listen,
        advertised_address: args.storage_adv_addr.clone(),
        allows_remote_bases: !args.no_remote_bases,
        tenancy: Tenancy {
            default_account: args.default_service_account.clone().filter(|name| !name.is_empty()),
            allows_cross_namespace_refs: !args.no_cross_namespace_refs,
            allows_external_artifacts: feature_gates.is_on(Gate::ExternalArtifact),
            insecure_tls: if args.insecure_kubeconfig_tls { InsecureTls::Allowed } else { InsecureTls::Refused },
            age_secret: (args.sops_age_secret.as_deref().filter(|name| !name.is_empty()))
                .map(|name| ObjectId::new("", "Secret", &namespace, name)),
        },
        feature_gates,
        watched_configs: args.watch_configs_label_selector.clone().filter(|selector| !selector.is_empty()),
        namespace,
    };
    start_log(args.log_level);
    // Over many threads, huge pages that are partly used would double the resident memory.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_thp_disable(true).ok();
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let result = runtime.block_on(async {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let cluster = Cluster::connect(&globals.connection()).await?;
        tokio::select! {
            Err(error) = bowline_controller::run(cluster, options) => Err(error.into()),
            _ = terminate.recv() => Ok(()),
            _ = interrupt.recv() => Ok(()),
        }
    });
    // A fetch from a server that hangs is not worth waiting for.
    runtime.shutdown_background();
    result
}

/// Only Bowline's own lines: those of its libraries have not had secret values removed.
fn start_log(level: Level) {
    let level = match level {
        Level::Debug => LevelFilter::DEBUG,
        Level::Info => LevelFilter::INFO,
        Level::Warn => LevelFilter::WARN,
        Level::Error => LevelFilter::ERROR,
    };
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines = lines.with_ansi(std::io::stderr().is_terminal());
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("bowline", level)).init();
}
