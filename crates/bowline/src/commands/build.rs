//! `bowline build`

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use bowline_api::{KUSTOMIZATION, ServedKind};
use bowline_dialects::flux;
use bowline_forecast::{Checkout, Gap, Mapping, Nesting, Options, Revision, Root, Survey, Unit, Walker};
use bowline_manifest::Object;
use bowline_plan::Redactor;
use serde_json::Value;

use super::local::{Local, Target};
use crate::globals::Globals;
use crate::live::ClusterReader;
use crate::session::Session;
use crate::{output, walk};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    target: Target,
    /// Do not connect to a cluster; the unit must come from a file
    #[arg(long, global = true)]
    dry_run: bool,
    /// Print the values that come from Secrets, in place of *****
    #[arg(long, global = true)]
    show_secrets: bool,
}

#[derive(Clone, Copy)]
struct Manner {
    is_recursive: bool,
    is_strict: bool,
    shows_secrets: bool,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> Result<()> {
    let (target, namespace) = (&args.target, globals.namespace_or_default()?);
    if args.dry_run {
        target.require_file("--dry-run")?;
    }
    let manner = Manner {
        is_recursive: target.kustomization().is_some_and(|it| it.recursive),
        is_strict: target.kustomization().is_some_and(|it| it.strict_substitute == Some(true)),
        shows_secrets: args.show_secrets,
    };
    let mut options = Options {
        namespace: namespace.clone(),
        nested: Nesting::Stop,
        cache: walk::cache_folder(),
        ..Options::default()
    };
    let from_file = match target.read_file(&namespace)? {
        Some(found) if args.dry_run => return build(target.localise(found)?, options, None, manner),
        found => found,
    };
    Session::run(globals, async |session| {
        let local = target.localise(match from_file {
            Some(found) => found,
            None => (session.get(target.kind(), &namespace, target.name()).await?.object, Vec::new()),
        })?;
        let cluster = Arc::new(ClusterReader::new(session).await?);
        options.kube_version = Some(session.request("read the version", session.cluster.server_version()).await?);
        options.api_versions = cluster.catalogue.api_versions.iter().cloned().collect();
        options.outside = Some(cluster.clone());
        tokio::task::spawn_blocking(move || build(local, options, Some(&cluster), manner)).await?
    })
}

fn build(local: Local, mut options: Options, cluster: Option<&ClusterReader>, manner: Manner) -> Result<()> {
    options.mappings = local.files.into_iter().map(|(source, tree)| Mapping::of_files(&source, tree)).collect();
    let walker = Walker::new(&Checkout::none(), options)?;
    let (survey, order) = survey(&walker, local.resource, local.companions, manner.is_recursive);
    let units: Vec<_> = order.iter().filter_map(|resource| survey.units.get(&resource.id())).collect();
    let mut documents = Vec::new();
    for unit in &units {
        documents.extend(objects_of(&survey, unit, manner)?);
    }
    walker.unused_mappings().for_each(|it| output::warning(format_args!("no unit that was built uses {it}")));

    let mut secrets = survey.secrets().clone();
    secrets.merge(&cluster.map(ClusterReader::secrets).unwrap_or_default());
    let [shown, masked] = [&Redactor::default(), &secrets]
        .map(|secrets| documents.iter().map(|object| survey.readable(object, secrets)).collect::<Vec<Value>>());
    if !manner.shows_secrets && shown != masked {
        output::warning("values from Secrets are printed as *****; --show-secrets prints them");
    }
    output::print_documents(if manner.shows_secrets { &shown } else { &masked })
}

/// With the resources of the units, each after its parent.
fn survey(walker: &Walker, root: Object, companions: Vec<Object>, is_recursive: bool) -> (Survey, Vec<Object>) {
    let (mut seen, mut units, revision) = (BTreeSet::from([root.id()]), vec![root], Revision::empty());
    loop {
        let survey = walker.survey(&revision, &Root::Resources([&units[..], &companions].concat()), None);
        let at_home = units.iter().filter_map(|it| survey.units.get(&it.id())).filter(|unit| unit.cluster.is_none());
        let nested = at_home.flat_map(Unit::objects).filter(|it| ServedKind::of(&it.id) == Some(&KUSTOMIZATION));
        let new: Vec<_> =
            nested.filter(|it| is_recursive && seen.insert(it.id.clone())).map(|it| it.object.clone()).collect();
        if new.is_empty() {
            return (survey, units);
        }
        units.extend(new);
    }
}

fn objects_of(survey: &Survey, unit: &Unit, manner: Manner) -> Result<Vec<Object>> {
    let explain = |problem: &dyn ToString| survey.redact(&problem.to_string());
    let rendering = unit.outcome.as_ref().map_err(|problem| anyhow!(in_own_words(&explain(problem))));
    let rendering = rendering.with_context(|| format!("cannot build {}", unit.id))?;
    rendering.warnings.iter().for_each(|warning| output::warning(explain(warning)));
    for gap in &unit.gaps {
        let text = match gap {
            Gap::Variable { name, .. } => {
                ensure!(!manner.is_strict, "cannot build {}: the variable {name} has no value", unit.id);
                format!("the value of ${{{name}}} is not known, so it is left as it is")
            }
            Gap::Outside(id) => format!("{id} was not read"),
            Gap::Encrypted(_) | Gap::Opaque(_) | Gap::Volatile => continue,
            gap => explain(gap),
        };
        output::warning(format_args!("{}: {text}", unit.id));
    }
    let mut objects: Vec<_> = rendering.everything().map(|desired| desired.object.clone()).collect();
    for (key, value) in flux::owner_labels(&unit.id).iter().filter(|_| unit.id.kind == KUSTOMIZATION.kind) {
        objects.iter_mut().for_each(|object| object.set_label(key, value));
    }
    Ok(objects)
}

/// The walk's advice names the flags of `plan`.
fn in_own_words(problem: &str) -> String {
    problem.replace("--source ", "--local-sources ").replace(", or with --var if something else adds them", "")
}
