//! `bowline get`

mod orphans;
mod rows;
mod scope;
mod watch;

use anyhow::bail;
use bowline_cluster::Query;
use serde_json::{Value, json};

pub(crate) use self::rows::shorten_hashes;
use self::rows::{Columns, StatusSelector};
use self::scope::Scope;
use crate::flags::Misuse;
use crate::globals::Globals;
use crate::kinds::Kind;
use crate::output::{self, Format};
use crate::resource::Resource;
use crate::session::Session;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    scope: Scope,
    /// Look in every namespace
    #[arg(short = 'A', long, global = true)]
    all_namespaces: bool,
    /// Only resources with these labels, in kubectl's syntax
    #[arg(short, long, global = true, value_name = "SELECTOR", alias = "selector")]
    label_selector: Option<String>,
    /// Only resources with this condition, such as ready=false or ready!=true
    #[arg(long, global = true, value_name = "TYPE=STATUS")]
    status_selector: Option<StatusSelector>,
    /// Keep printing changes, until interrupted or until a --timeout that is given
    #[arg(short, long, global = true)]
    watch: bool,
    /// Leave out the table's header
    #[arg(long, global = true, alias = "no-headers")]
    no_header: bool,
    /// Add a column for each resource's source
    #[arg(long, global = true)]
    show_source: bool,
    /// Print the resources themselves
    #[arg(short, long, global = true, value_name = "FORMAT")]
    output: Option<Format>,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    globals.check_against_all_namespaces(args.all_namespaces)?;
    if args.scope.is_orphans() {
        return orphans::run(args, globals);
    }
    if args.show_source && args.scope.kinds.iter().all(|kind| kind.source.is_none()) {
        bail!(Misuse("--show-source does not apply: a source has no source".into()));
    }
    match args.scope.single_kind() {
        _ if !args.watch => Session::run(globals, async |session| list(args, session).await),
        Some(kind) => Session::run(globals, async |session| watch::run(args, kind, globals, session).await),
        None => bail!(Misuse("--watch follows one kind, so it cannot be used with all".into())),
    }
}

async fn list(args: &Args, session: &Session) -> anyhow::Result<()> {
    let (mut groups, mut unserved) = (Vec::new(), Vec::new());
    for &kind in &args.scope.kinds {
        let mut resources = match session.list(kind, |kind| args.query(kind, session)).await {
            // Flux installs some kinds only on request.
            Err(error) if args.scope.single_kind().is_none() && !is_served(kind, session).await => {
                unserved.push((kind, error));
                continue;
            }
            listed => listed?,
        };
        resources.retain(|resource| args.is_named(resource));
        groups.push((kind, resources));
    }
    for (kind, error) in unserved {
        if groups.is_empty() {
            return Err(error);
        }
        if !kind.api.is_optional() {
            output::warning(format_args!("skipped {}: {error:#}", kind.api.kind));
        }
    }
    let exists = |name: &str| groups.iter().flat_map(|(_, group)| group).any(|found| found.object.name() == name);
    let missing: Vec<&str> = args.scope.names.iter().map(String::as_str).filter(|name| !exists(name)).collect();
    let none_exists = groups.iter().all(|(_, group)| group.is_empty());
    for (_, group) in &mut groups {
        group.retain(|resource| args.has_wanted_status(resource));
    }
    groups.retain(|(_, group)| !group.is_empty());

    match args.output {
        Some(_) if groups.is_empty() && !missing.is_empty() => {}
        Some(format) => output::print_value(&args.as_data(groups.iter().flat_map(|(_, group)| group)), format)?,
        None => print_tables(args, &groups)?,
    }
    if !missing.is_empty() {
        bail!(args.nothing_found(&missing, session));
    }
    // An empty table of one kind is a failure, as with `flux`. An empty List is an answer, as with `kubectl`.
    if none_exists && args.scope.single_kind().is_some() && args.output.is_none() {
        bail!(args.nothing_found(&[], session));
    }
    if groups.is_empty() {
        output::warning(args.nothing_found(&args.scope.names(), session));
    }
    Ok(())
}

/// In doubt, it is.
async fn is_served(kind: &Kind, session: &Session) -> bool {
    let Ok(catalogue) = session.catalogue().await else { return true };
    catalogue.failures.iter().any(|(group, _)| group == kind.api.group)
        || catalogue.resources.iter().any(|resource| resource.kind == kind.api.group_kind())
}

fn print_tables(args: &Args, groups: &[(&'static Kind, Vec<Resource>)]) -> anyhow::Result<()> {
    for (index, (kind, resources)) in groups.iter().enumerate() {
        if index > 0 && !args.no_header {
            output::print("\n")?;
        }
        let columns = Columns::new(args, kind);
        columns.table().print(resources.iter().map(|resource| columns.row(resource)).collect())?;
    }
    Ok(())
}

/// The resource as `kubectl get` prints it, which is without its field owners.
fn document(resource: &Resource) -> Value {
    let mut object = resource.object.clone();
    object.set_metadata("managedFields", None);
    object.into_json()
}

impl Args {
    /// One name is selected on the server, which also suits an account that may read only that resource.
    fn query(&self, kind: &Kind, session: &Session) -> Query {
        let namespace = if self.all_namespaces { "" } else { &session.namespace };
        match self.scope.names.as_slice() {
            [name] => Query::object(&kind.api.id(namespace, name)),
            _ => Query::new(kind.api.group_kind()).namespace(namespace),
        }
        .labels(self.label_selector.as_deref())
    }

    fn is_named(&self, resource: &Resource) -> bool {
        self.scope.names.is_empty() || self.scope.names.iter().any(|name| name == resource.object.name())
    }

    fn has_wanted_status(&self, resource: &Resource) -> bool {
        self.status_selector.as_ref().is_none_or(|selector| selector.matches(resource))
    }

    /// A List, unless the command line can mean only one resource.
    fn as_data<'a>(&self, resources: impl Iterator<Item = &'a Resource>) -> Value {
        let items: Vec<Value> = resources.map(document).collect();
        let means_one = self.scope.single_kind().is_some() && self.scope.names.len() == 1 && !self.all_namespaces;
        match items.as_slice() {
            [only] if means_one => only.clone(),
            _ => json!({"apiVersion": "v1", "kind": "List", "items": items}),
        }
    }

    fn nothing_found(&self, names: &[&str], session: &Session) -> String {
        let kinds: Vec<&str> = self.scope.kinds.iter().map(|kind| kind.api.kind).collect();
        let mut parts = vec![format!("no {}", kinds.join(" or "))];
        parts.extend((!names.is_empty()).then(|| format!("named {}", names.join(" or "))));
        parts.extend(self.label_selector.iter().map(|labels| format!("labelled {labels}")));
        parts.extend(self.status_selector.iter().map(|status| format!("with {status}")));
        parts.push(session.place(self.all_namespaces));
        parts.join(" ")
    }
}
