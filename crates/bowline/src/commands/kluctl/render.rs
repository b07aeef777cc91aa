//! `bowline kluctl render`

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bowline_kluctl::{Capabilities, KubeVersion, Rendered};
use bowline_manifest::{Object, Tree, TreePath, yaml};
use bowline_source::PackedFolder;

use super::project::{Link, TargetFlags};
use crate::flags::Misuse;
use crate::globals::Globals;
use crate::output;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Print all objects
    #[arg(long)]
    print_all: bool,
    /// Write each item's objects to DIR/ITEM/.rendered.yml [default without --print-all: a new temporary directory]
    #[arg(long, value_name = "DIR")]
    render_output_dir: Option<PathBuf>,
    /// Do not connect to the cluster
    #[arg(long)]
    offline_kubernetes: bool,
    /// The Kubernetes version that charts are told
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<String>,
    #[command(flatten)]
    target: TargetFlags,
}

pub(super) fn run(args: &Args, globals: &Globals) -> Result<()> {
    let version = args.kubernetes_version.as_deref().map(KubeVersion::parse).transpose();
    let version = version.map_err(|error| Misuse(format!("--kubernetes-version: {error}")))?;
    let loaded = args.target.load()?;
    let connection = args.target.connection(&loaded, globals)?;
    let link = match (!args.offline_kubernetes).then(|| Link::open(&connection, globals)) {
        Some(Err(_)) if connection.kubeconfig.is_none() && connection.context_in_use().name.is_none() => {
            output::warning("there is no kubeconfig, so the project is rendered as with --offline-kubernetes");
            None
        }
        link => link.transpose()?,
    };
    let capabilities = link.as_ref().map(Link::capabilities).transpose();
    let capabilities = capabilities.context("--offline-kubernetes renders without the cluster")?.unwrap_or_default();
    let capabilities = Capabilities { kube_version: version.unwrap_or(capabilities.kube_version), ..capabilities };
    let (mut rendered, secrets) = args.target.render(&loaded, link.as_ref(), capabilities, globals)?;
    if let Some(link) = &link {
        let namespaced = link.run(bowline_engine::namespaced_kinds(&link.cluster, rendered.objects().collect()))??;
        rendered.settle_namespaces(|kind| namespaced.get(kind).copied());
    }
    rendered.warnings.iter().for_each(|warning| output::warning(secrets.redact(&warning.to_string())));

    match (&args.render_output_dir, args.print_all) {
        (Some(folder), _) => write(&rendered, folder)?,
        (None, true) => {}
        (None, false) => {
            // What is rendered may hold decrypted secrets.
            let folder =
                tempfile::Builder::new().prefix("rendered-").permissions(fs::Permissions::from_mode(0o700)).tempdir();
            write(&rendered, &folder.context("cannot make a temporary directory")?.keep())?;
        }
    }
    if args.print_all { output::print_documents(rendered.objects().map(Object::json)) } else { Ok(()) }
}

/// A directory that several items have gets a number from its second use on.
fn write(rendered: &Rendered, folder: &Path) -> Result<()> {
    let mut uses = HashMap::<_, usize>::new();
    let mut files = Vec::new();
    for item in &rendered.items {
        let Some(directory) = &item.directory else { continue };
        let earlier = *uses.entry(directory).and_modify(|count| *count += 1).or_default();
        let suffix = if earlier == 0 { String::new() } else { format!("-{earlier}") };
        let documents = item.objects.iter().map(|object| format!("---\n{}", yaml::to_string(object.json())));
        files.push((
            TreePath::parse(&format!("{directory}{suffix}/.rendered.yml"))?,
            documents.collect::<String>().into(),
        ));
    }
    PackedFolder::write(&files.into_iter().collect::<Tree>(), folder).context("cannot write what is rendered")?;
    output::success(format_args!("rendered into {}", folder.display()));
    Ok(())
}
