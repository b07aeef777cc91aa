//! The commands, a file each.

mod adopt;
mod approve;
mod bootstrap;
mod build;
mod check;
mod completion;
mod controller;
mod create;
pub(crate) mod delete;
mod diff;
pub(crate) mod events;
mod export;
pub(crate) mod get;
pub(crate) mod history;
mod install;
mod kapp;
mod kluctl;
mod lint;
mod list;
mod local;
pub(crate) mod logs;
mod pause;
pub(crate) mod plan;
mod pull;
mod push;
pub(crate) mod reconcile;
mod render;
pub(crate) mod resume;
pub(crate) mod rollback;
pub(crate) mod suspend;
mod tag;
mod trace;
mod tree;
mod ui;
mod uninstall;
mod version;

pub(crate) use self::controller::options_from as controller_options;
pub(crate) use self::kluctl::with_environment;
pub(crate) use self::render::Args as RenderArgs;
use crate::globals::Globals;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show resources and their status
    Get(get::Args),
    /// Create or update a resource, and wait until it is ready
    Create(Box<create::Args>),
    /// Delete a resource, and wait until it has gone
    Delete(delete::Args),
    /// Print resources as YAML that can be committed
    Export(export::Args),
    /// Ask for a run now, and wait for its outcome
    Reconcile(reconcile::Args),
    /// Stop the runs of resources
    Suspend(suspend::Args),
    /// Let suspended resources run again, and end their rollbacks
    Resume(resume::Args),
    /// Serve a dashboard on this machine, which acts with your kubeconfig
    Ui(ui::Args),
    /// Show the objects that a resource has applied
    Tree(tree::Args),
    /// Show which unit owns an object, from which file and commit
    Trace(trace::Args),
    /// Let the deletions that a unit holds go ahead
    Approve(approve::Args),
    /// Let edits to an object stand for a while
    Pause(pause::Args),
    /// Show the revisions that a unit has deployed
    History(history::Args),
    /// Put a unit back at an earlier revision, until its source moves or it is resumed
    Rollback(rollback::Args),
    /// Show what a change to the repository would do to the cluster, without one
    Plan(Box<plan::Args>),
    /// Print what a Kustomization or HelmRelease makes of local files
    Build(build::Args),
    /// Compare that with the cluster; the exit status is 1 for differences, and 2 for trouble
    Diff(diff::Args),
    /// Find the faults in a cluster's configuration, without the cluster
    Lint(Box<lint::Args>),
    /// Print the objects that local files render to
    Render(render::Args),
    /// Deploy, inspect and delete apps as kapp does, with no controller
    Kapp(Box<kapp::Args>),
    /// Deploy a Kluctl project, with no controller
    Kluctl(Box<kluctl::Args>),
    /// Upload an artifact to an OCI registry
    #[command(subcommand)]
    Push(push::What),
    /// Download an artifact from an OCI registry
    #[command(subcommand)]
    Pull(pull::What),
    /// Tag an artifact in an OCI registry
    #[command(subcommand)]
    Tag(tag::What),
    /// Show the artifacts in an OCI repository
    #[command(subcommand)]
    List(list::What),
    /// Install Bowline in the cluster
    Install(install::Args),
    /// Install Bowline from a Git repository, which the cluster then follows
    #[command(subcommand)]
    Bootstrap(bootstrap::Provider),
    /// Take the cluster over from Flux, Kluctl or kapp-controller, or hand it back
    Adopt(adopt::Args),
    /// Remove Bowline from the cluster, and leave the workloads running
    Uninstall(uninstall::Args),
    /// Check the cluster, the CRDs and each controller
    Check(check::Args),
    /// Print the controller's log
    Logs(logs::Args),
    /// Show the events of resources
    Events(events::Args),
    /// Run the controller, inside a cluster or from a kubeconfig
    Controller(controller::Args),
    /// Print the versions of Bowline and Kubernetes
    Version(version::Args),
    /// Print a shell's completion script
    Completion(completion::Args),
}

impl Command {
    pub(crate) fn run(self, globals: &Globals) -> anyhow::Result<()> {
        match self {
            Self::Get(args) => get::run(&args, globals),
            Self::Create(args) => create::run(&args, globals),
            Self::Delete(args) => delete::run(&args, globals),
            Self::Export(args) => export::run(&args, globals),
            Self::Reconcile(args) => reconcile::run(&args, globals),
            Self::Suspend(args) => suspend::run(&args, globals),
            Self::Resume(args) => resume::run(&args, globals),
            Self::Ui(args) => ui::run(&args, globals),
            Self::Tree(args) => tree::run(&args, globals),
            Self::Plan(args) => plan::run(&args, globals),
            Self::Build(args) => build::run(&args, globals),
            Self::Diff(args) => diff::run(&args, globals),
            Self::Lint(args) => lint::run(&args, globals),
            Self::Render(args) => render::run(&args, globals),
            Self::Kapp(args) => kapp::run(&args, globals),
            Self::Kluctl(args) => kluctl::run(&args, globals),
            Self::Trace(args) => trace::run(&args, globals),
            Self::Approve(args) => approve::run(&args, globals),
            Self::Pause(args) => pause::run(&args, globals),
            Self::History(args) => history::run(&args, globals),
            Self::Rollback(args) => rollback::run(&args, globals),
            Self::Push(what) => push::run(&what, globals),
            Self::Pull(what) => pull::run(&what, globals),
            Self::Tag(what) => tag::run(&what, globals),
            Self::List(what) => list::run(&what, globals),
            Self::Install(args) => install::run(&args, globals),
            Self::Bootstrap(provider) => bootstrap::run(&provider, globals),
            Self::Adopt(args) => adopt::run(&args, globals),
            Self::Uninstall(args) => uninstall::run(&args, globals),
            Self::Check(args) => check::run(&args, globals),
            Self::Logs(args) => logs::run(&args, globals),
            Self::Events(args) => events::run(&args, globals),
            Self::Controller(args) => controller::run(&args, globals),
            Self::Version(args) => version::run(&args, globals),
            Self::Completion(args) => completion::run(&args),
        }
    }
}
