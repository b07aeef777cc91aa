//! `bowline kapp`: apps deployed from files, with no controller.

mod change;
mod delete;
mod deploy;
mod files;
mod flags;
mod inspect;
mod list;
mod plan;

use std::path::PathBuf;

use bowline_dialects::kapp::{App, Driver};

use crate::flags::Misuse;
use crate::globals::Globals;
use crate::operands::namespace_name;

#[derive(clap::Args)]
#[command(after_help = "The namespace is that of -n, else of $KAPP_NAMESPACE, else of the kubeconfig's context.")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
    /// The same as --context [default: $KAPP_KUBECONFIG_CONTEXT]
    #[arg(long, global = true, value_name = "NAME")]
    kubeconfig_context: Option<String>,
    #[arg(long, global = true, hide = true, env = "KAPP_KUBECONFIG_YAML", hide_env_values = true)]
    kubeconfig_yaml: Option<String>,
    /// Do not ask before making changes
    #[arg(short, long, global = true)]
    yes: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make an app's objects equal to files
    #[command(aliases = ["d", "dep"], args_override_self = true)]
    Deploy(deploy::Args),
    /// Delete an app and its objects
    #[command(args_override_self = true)]
    Delete(delete::Args),
    /// Show an app's objects
    #[command(aliases = ["i", "is", "insp"], args_override_self = true)]
    Inspect(inspect::Args),
    /// Show the apps of a namespace
    #[command(aliases = ["l", "ls"], args_override_self = true)]
    List(list::Args),
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let globals = &with_environment(args, globals)?;
    match &args.command {
        Command::Deploy(deploy) => deploy::run(deploy, args.yes, globals),
        Command::Delete(delete) => delete::run(delete, args.yes, globals),
        Command::Inspect(inspect) => inspect::run(inspect, globals),
        Command::List(list) => list::run(list, globals),
    }
}

fn with_environment(args: &Args, globals: &Globals) -> Result<Globals, Misuse> {
    if args.kubeconfig_yaml.as_ref().is_some_and(|yaml| !yaml.is_empty()) {
        let refusal = "this release of Bowline does not implement --kubeconfig-yaml or KAPP_KUBECONFIG_YAML";
        return Err(Misuse(format!("{refusal}; name a file with --kubeconfig")));
    }
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let context = args.kubeconfig_context.clone().or_else(|| globals.context.clone());
    let mut own = Globals {
        namespace: globals.namespace.clone().or_else(|| variable("KAPP_NAMESPACE")),
        kubeconfig: globals.kubeconfig.clone().or_else(|| variable("KAPP_KUBECONFIG").map(PathBuf::from)),
        context: context.or_else(|| variable("KAPP_KUBECONFIG_CONTEXT")),
        timeout: globals.timeout,
    };
    let namespace = own.namespace.take().or_else(|| own.connection().context_in_use().namespace);
    let namespace = namespace.unwrap_or_else(|| "default".to_owned());
    let invalid = |rule| Misuse(format!("the namespace is {namespace:?}, but {rule}"));
    own.namespace = Some(namespace_name(&namespace).map_err(invalid)?);
    Ok(own)
}

#[derive(clap::Args)]
struct AppArgs {
    /// The app's name
    #[arg(short, long, value_name = "NAME")]
    app: String,
    /// Where the app is recorded [default: the namespace]
    #[arg(long, value_name = "NAMESPACE", value_parser = namespace_name)]
    app_namespace: Option<String>,
}

impl AppArgs {
    fn app(&self, former_name: Option<&str>, globals: &Globals) -> Result<App, Misuse> {
        let default_namespace = globals.namespace_or_default()?;
        Ok(App {
            name: app_name(&self.app)?,
            former_name: former_name.map(app_name).transpose()?,
            namespace: self.app_namespace.clone().unwrap_or_else(|| default_namespace.clone()),
            default_namespace,
            driver: Driver::CommandLine,
        })
    }
}

fn app_name(text: &str) -> Result<String, Misuse> {
    if text.starts_with("label:") {
        return Err(Misuse("only `inspect` takes an app that is a label selector; give the app a name".into()));
    }
    let name = text.strip_suffix(".apps.k14s.io").unwrap_or(text);
    crate::operands::object_name(name).map_err(|rule| Misuse(format!("the app is called {text:?}, but {rule}")))
}

fn absence(app: &App) -> String {
    format!("no app named {} in namespace {}; `bowline kapp list -A` lists them all", app.name, app.namespace)
}
