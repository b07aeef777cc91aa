//! `bowline export`

use std::collections::BTreeSet;

use anyhow::{Context, bail};
use bowline_api::kluctl::{Command, DEPLOY_REQUESTED_AT};
use bowline_api::names::REQUESTED_AT;
use bowline_manifest::{Object, ObjectId};
use bowline_plan::marks::ROLLBACK_TO;
use serde_json::{Map, Value, json};

use crate::flags::Misuse;
use crate::globals::Globals;
use crate::operands::{Many, OfKind};
use crate::output;
use crate::session::Session;

/// Annotations that record what a command did, not what the user wants.
const TRACES: [&str; 4] =
    [REQUESTED_AT, DEPLOY_REQUESTED_AT, ROLLBACK_TO, "kubectl.kubernetes.io/last-applied-configuration"];

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    target: OfKind<Many>,
    /// Export every resource of the kind in the namespace
    #[arg(long, global = true)]
    all: bool,
    /// Include the Secrets that hold a source's credentials, unencrypted
    #[arg(long, global = true)]
    with_credentials: bool,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let kind = args.target.kind;
    args.target.args.check_against_all(args.all)?;
    if args.with_credentials && kind.credentials.is_empty() {
        bail!(Misuse(format!(
            "--with-credentials applies to sources that have credentials, not to a {}",
            kind.api.kind
        )));
    }
    let credentials = if args.with_credentials { kind.credentials } else { &[] };
    Session::run(globals, async |session| {
        let mut documents = Vec::new();
        let mut exported_secrets = BTreeSet::new();
        for resource in session.select(&args.target).await? {
            documents.push(declared(&resource.object));
            for name in credentials.iter().filter_map(|pointer| resource.text_at(pointer)) {
                let id = ObjectId::new("", "Secret", &session.namespace, name);
                if exported_secrets.insert(id.clone()) {
                    let secret = session.find_object(&id).await?;
                    let secret =
                        secret.with_context(|| format!("{id}, which {} names, does not exist", resource.id()))?;
                    documents.push(bare(&secret, &["type", "data"]));
                }
            }
        }
        output::print_documents(&documents)
    })
}

/// The object's identity and the given top-level fields.
fn bare(object: &Object, fields: &[&str]) -> Value {
    let mut json = json!({
        "apiVersion": object.api_version(),
        "kind": object.kind(),
        "metadata": {"name": object.name(), "namespace": object.namespace()},
    });
    for (field, value) in fields.iter().filter_map(|field| Some((field, object.json().get(field)?))) {
        json[field] = value.clone();
    }
    json
}

/// The spec is copied untyped, so that fields of newer CRDs survive.
fn declared(object: &Object) -> Value {
    let mut json = bare(object, &["spec"]);
    for field in ["labels", "annotations"] {
        let mut map: Map<_, _> = object.json()["metadata"][field].as_object().cloned().unwrap_or_default();
        map.retain(|key, _| !TRACES.contains(&key.as_str()) && Command::ALL.iter().all(|it| it.annotation() != *key));
        if !map.is_empty() {
            json["metadata"][field] = map.into();
        }
    }
    json
}
