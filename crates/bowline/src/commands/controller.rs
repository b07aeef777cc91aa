//! `bowline controller`.

use std::collections::BTreeSet;
use std::net::SocketAddr;

use bowline_api::defined_kinds;
use bowline_cluster::{Cluster, InsecureTls};
use bowline_controller::{Election, Options, Shard, Tenancy};
use bowline_dialects::flux::{FeatureGates, Gate};
use bowline_manifest::ObjectId;
use bowline_plan::Sample;
use clap::FromArgMatches as _;
use tokio::signal::unix::{SignalKind, signal};

use crate::flags::{Misuse, refused, switch};
use crate::globals::Globals;
use crate::log::{self, Encoding, Level};

/// Flags of Flux's controllers whose loss would be unsafe or surprising.
const REFUSED: [&str; 2] = ["events-addr", "insecure-kubeconfig-exec"];

#[derive(clap::Args)]
#[command(args = REFUSED.map(refused), mut_arg("watch_all_namespaces", switch), mut_arg("enable_leader_election", switch))]
pub(crate) struct Args {
    /// The address for health probes, metrics, webhooks and artifacts. Whoever can reach it can download every source
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:9090")]
    listen: SocketAddr,
    /// An address that serves only webhooks, and so can be exposed
    #[arg(long, value_name = "ADDR", alias = "receiverAddr")]
    receiver_addr: Option<SocketAddr>,
    /// The host and port to write in artifact URLs [default: the listening address]
    #[arg(long, value_name = "HOST:PORT")]
    storage_adv_addr: Option<String>,
    /// With false, serve only the resources in the controller's own namespace [default: true]
    #[arg(long)]
    watch_all_namespaces: Option<bool>,
    /// Be the shard that serves the resources with these labels, such as sharding.fluxcd.io/key=east
    #[arg(long, value_name = "SELECTOR")]
    watch_label_selector: Option<Shard>,
    /// Leave the resources of these API groups to another controller, such as kappctrl.k14s.io
    #[arg(long, value_name = "GROUP,...", value_delimiter = ',', value_parser = optional_group)]
    ignore_groups: Vec<String>,
    /// Work only while holding the Lease [default: true, unless the Lease is forbidden]
    #[arg(long)]
    enable_leader_election: Option<bool>,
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
    /// The format of the log
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t = Encoding::Console)]
    log_encoding: Encoding,
}

fn optional_group(group: &str) -> Result<String, String> {
    let groups: BTreeSet<_> = defined_kinds().filter(|kind| kind.is_optional()).map(|kind| kind.group).collect();
    if groups.contains(group) { Ok(group.to_owned()) } else { Err(format!("expected {}", Sample::of(groups))) }
}

/// What a controller in `namespace` makes of these arguments, which begin with `controller`.
pub(crate) fn options_from(arguments: &[String], namespace: &str) -> Result<Options, Misuse> {
    let first_line =
        |error: clap::Error| Misuse(error.to_string().lines().next().unwrap_or_default().replace("error: ", ""));
    let line = ["bowline"].into_iter().chain(arguments.iter().map(String::as_str));
    let matches = crate::parser().try_get_matches_from(line).map_err(first_line)?;
    let own =
        matches.subcommand_matches("controller").ok_or_else(|| Misuse("it does not run the controller".into()))?;
    options(&Args::from_arg_matches(own).map_err(first_line)?, namespace.to_owned())
}

fn options(args: &Args, namespace: String) -> Result<Options, Misuse> {
    let feature_gates: FeatureGates =
        args.feature_gates.join(",").parse().map_err(|it| Misuse(format!("--feature-gates: {it}")))?;
    Ok(Options {
        watched_namespace: (args.watch_all_namespaces == Some(false)).then(|| namespace.clone()),
        ignored_groups: args.ignore_groups.clone(),
        shard: args.watch_label_selector.clone().filter(|shard| !shard.to_string().is_empty()),
        election: match args.enable_leader_election {
            Some(true) => Election::Required,
            Some(false) => Election::Off,
            None => Election::IfPermitted,
        },
        listen: args.listen,
        receiver_address: args.receiver_addr,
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
    })
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let options = options(args, globals.namespace_or_default()?)?;
    log::start(args.log_level, args.log_encoding);
    // Over many threads, huge pages that are partly used would double the resident memory.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_thp_disable(true).ok();
    // Freed pages go back at once. Kept for seconds, they add a third to the heap of a fleet's rollout.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    // So do the pages that a thread has filled, for any other thread to reuse.
    mimalloc::option_set(mimalloc::sys::mi_option_page_full_retain, 0);
    // Each thread that lingers after a burst of blocking work keeps half a mebibyte of pages.
    let linger = std::time::Duration::from_millis(20);
    let runtime = tokio::runtime::Builder::new_multi_thread().thread_keep_alive(linger).enable_all().build()?;
    let result = runtime.block_on(async {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let cluster = Cluster::connect(&globals.connection()).await?;
        let shutdown = async {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        };
        Ok(bowline_controller::run(cluster, options, shutdown).await?)
    });
    // A fetch from a server that hangs is not worth waiting for.
    runtime.shutdown_background();
    result
}
