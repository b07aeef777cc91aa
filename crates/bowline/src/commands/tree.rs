//! `bowline tree`

use std::collections::BTreeSet;

use anyhow::{Context, ensure};
use bowline_api::{ArtifactGeneratorSpec, EXTERNAL_ARTIFACT, ServedKind, Spec};
use bowline_manifest::ObjectId;
use serde_json::{Value, json};

use crate::globals::Globals;
use crate::kinds::{APPS, ARTIFACTS, GENERATORS, HELM_RELEASES, KLUCTL_DEPLOYMENTS, KUSTOMIZATIONS, Kind};
use crate::operands::One;
use crate::output::{self, Format};
use crate::resource::Resource;
use crate::session::Session;

/// Far beyond any real nesting, and well within the stack.
const MAX_DEPTH: usize = 64;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    root: Root,
    /// Show only units, sources and other Flux resources
    #[arg(long, global = true)]
    compact: bool,
    /// Print the tree as data
    #[arg(short, long, global = true, value_name = "FORMAT")]
    output: Option<Format>,
}

#[derive(clap::Subcommand)]
enum Root {
    /// The objects of a Kustomization and of those nested in it
    #[command(visible_aliases = KUSTOMIZATIONS.word.aliases)]
    Kustomization(One),
    /// The objects of a HelmRelease and of the units nested in it
    #[command(visible_aliases = HELM_RELEASES.word.aliases)]
    Helmrelease(One),
    /// The objects of a KluctlDeployment and of the units nested in it
    #[command(visible_aliases = KLUCTL_DEPLOYMENTS.word.aliases)]
    Kluctldeployment(One),
    /// The objects of an App and of the units nested in it
    #[command(visible_aliases = APPS.word.aliases)]
    App(One),
    /// The kinds of artifact
    #[command(subcommand, visible_aliases = ARTIFACTS.aliases)]
    Artifact(ArtifactRoot),
}

#[derive(clap::Subcommand)]
enum ArtifactRoot {
    /// The ExternalArtifacts of an ArtifactGenerator
    #[command(visible_aliases = GENERATORS.word.aliases)]
    Generator(One),
}

struct Node {
    id: ObjectId,
    children: Vec<Node>,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let (kind, One { name }) = match &args.root {
        Root::Helmrelease(one) => (&HELM_RELEASES, one),
        Root::Kustomization(one) => (&KUSTOMIZATIONS, one),
        Root::Kluctldeployment(one) => (&KLUCTL_DEPLOYMENTS, one),
        Root::App(one) => (&APPS, one),
        Root::Artifact(ArtifactRoot::Generator(one)) => (&GENERATORS, one),
    };
    Session::run(globals, async |session| {
        let root = session.get(kind, &session.namespace, name).await?;
        if listed(session, &root).await?.is_empty() {
            output::warning(format_args!(
                "{} lists no objects; its status says {:?}",
                root.id(),
                root.readiness().message
            ));
        }
        let mut walk = Walk { session, compact: args.compact, expanded: BTreeSet::from([root.id()]) };
        let tree = Node { id: root.id(), children: walk.children(&root, 1).await? };
        match args.output {
            Some(format) => output::print_value(&tree.to_json(), format),
            None => {
                let mut text = format!("{}\n", tree.id);
                tree.draw_children("", &mut text);
                output::print(text)
            }
        }
    })
}

struct Walk<'a> {
    session: &'a Session,
    compact: bool,
    /// Each resource is expanded once, where it first appears, which also ends cycles.
    expanded: BTreeSet<ObjectId>,
}

impl Walk<'_> {
    async fn children(&mut self, parent: &Resource, depth: usize) -> anyhow::Result<Vec<Node>> {
        let parent_id = parent.id();
        ensure!(depth <= MAX_DEPTH, "{parent_id} is nested more than {MAX_DEPTH} deep; start the tree further down");
        let spec = &parent.object.json()["spec"];
        let is_local =
            spec["kubeConfig"].is_null() && (spec["cluster"].is_null() || spec["serviceAccountName"].is_string());
        let mut nodes = Vec::new();
        for id in listed(self.session, parent).await? {
            if id == parent_id || (self.compact && !id.group.ends_with(".fluxcd.io") && ServedKind::of(&id).is_none()) {
                continue;
            }
            let mut children = Vec::new();
            if let Some(kind) =
                Kind::of(&id).filter(|kind| is_local && (kind.source.is_some() || kind.api == GENERATORS.api))
                && self.expanded.insert(id.clone())
            {
                match self.session.find(kind, &id).await? {
                    Some(nested) => children = Box::pin(self.children(&nested, depth + 1)).await?,
                    None => output::warning(format_args!("{parent_id} lists {id}, which does not exist")),
                }
            }
            nodes.push(Node { id, children });
        }
        Ok(nodes)
    }
}

async fn listed(session: &Session, resource: &Resource) -> anyhow::Result<Vec<ObjectId>> {
    let read = async {
        if resource.kind.api == GENERATORS.api {
            let entries = ArtifactGeneratorSpec::decode_status(&resource.object)?.inventory;
            return Ok(entries.iter().map(|entry| EXTERNAL_ARTIFACT.id(&entry.namespace, &entry.name)).collect());
        }
        resource.inventory(session).await
    };
    read.await.with_context(|| format!("cannot read the inventory of {}", resource.id()))
}

impl Node {
    fn draw_children(&self, indent: &str, text: &mut String) {
        for (index, child) in self.children.iter().enumerate() {
            let (branch, below) =
                if index + 1 == self.children.len() { ("└── ", "    ") } else { ("├── ", "│   ") };
            text.push_str(&format!("{indent}{branch}{}\n", child.id));
            child.draw_children(&format!("{indent}{below}"), text);
        }
    }

    /// The shape, capitals included, that `flux tree -o json` has.
    fn to_json(&self) -> Value {
        let ObjectId { group, kind, namespace, name } = &self.id;
        let resource = json!({"Namespace": namespace, "Name": name, "GroupKind": {"Group": group, "Kind": kind}});
        let mut json = json!({"resource": resource});
        if !self.children.is_empty() {
            json["resources"] = self.children.iter().map(Self::to_json).collect();
        }
        json
    }
}
