//! `bowline bootstrap git`

mod access;
mod files;
mod inheritance;
mod work_tree;

use anyhow::{Context, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use bowline_api::Duration;
use bowline_manifest::{Object, ObjectId, TreePath};
use bowline_patch::Schemas;
use bowline_plan::Sample;
use serde_json::json;

use self::access::Access;
use self::files::{Folder, SyncResources};
use self::work_tree::{Commit, Pushed, WorkTree};
use super::install;
use crate::flags::{Misuse, refused};
use crate::globals::Globals;
use crate::installation::{self, Settings};
use crate::kinds::{GIT, KUSTOMIZATIONS, Kind};
use crate::operands::object_name;
use crate::resource::Resource;
use crate::session::Session;
use crate::{output, wait};

/// Git's own `commit.gpgSign` takes the place of these.
const REFUSED: [&str; 4] = ["gpg-key-id", "gpg-key-ring", "gpg-passphrase", "ssh-hostkey-algos"];
/// How often to start again because someone else has pushed meanwhile.
const ATTEMPTS: usize = 3;

#[derive(clap::Subcommand)]
pub(crate) enum Provider {
    /// Commit Bowline's installation to a Git repository, install it, and have the cluster follow that repository
    Git(Box<Args>),
    #[command(external_subcommand)]
    Other(Vec<String>),
}

#[derive(clap::Args)]
#[command(args = REFUSED.map(refused), args = install::REFUSED.map(refused), arg = refused("version").short('v'))]
pub(crate) struct Args {
    #[command(flatten)]
    access: Access,
    /// The branch to commit to and to follow
    #[arg(long, default_value = "main", value_parser = work_tree::branch_name)]
    branch: String,
    /// The cluster's folder in the repository
    #[arg(long, value_name = "FOLDER", default_value = ".", value_parser = |text: &str| TreePath::parse(text))]
    path: TreePath,
    /// The time between two fetches
    #[arg(long, value_name = "DURATION", default_value = "1m")]
    interval: Duration,
    /// Fetch the submodules too
    #[arg(long)]
    recurse_submodules: bool,
    /// The Secret with the cluster's credentials for the repository
    #[arg(long, value_name = "NAME", default_value = "flux-system", value_parser = object_name)]
    secret_name: String,
    /// Do not ask whether a new SSH key has been added to the repository
    #[arg(short, long)]
    silent: bool,
    #[command(flatten)]
    commit: Commit,
    #[command(flatten)]
    settings: Settings,
}

pub(crate) fn run(provider: &Provider, globals: &Globals) -> anyhow::Result<()> {
    let args = match provider {
        Provider::Git(args) => args,
        Provider::Other(words) => bail!(Misuse(format!(
            "this release of Bowline does not implement `bootstrap {}`; create the repository, then run `bootstrap git`",
            words.first().map_or("", String::as_str)
        ))),
    };
    args.access.check()?;
    args.settings.check()?;
    Session::run(globals, async |session| {
        install::refuse_rivals(session, &args.settings).await?;
        let work_tree = WorkTree::clone(&args.access, &args.branch)?;
        let folder = Folder::new(&work_tree, &args.path, &session.namespace)?;
        refuse_redirection(session, args, &folder).await?;
        let secret_id = ObjectId::new("", "Secret", &session.namespace, &args.secret_name);
        let has_secret = session.find_object(&secret_id).await?.is_some();
        let sync = SyncResources {
            url: args.access.cluster_url()?,
            branch: &args.branch,
            interval: args.interval,
            secret: (has_secret || args.access.has_credentials()).then_some(args.secret_name.as_str()),
            recurse_submodules: args.recurse_submodules,
        };
        let mut objects = write(session, &folder, &args.settings, &sync).await?;
        install::refuse_lost_lockdown(session, &objects).await?;
        let secret = secret(session, args, has_secret)?;

        for attempt in 1..=ATTEMPTS {
            match work_tree.commit_and_push(folder.path(), &args.commit)? {
                Pushed::Commit(hash) => output::success(format_args!("pushed {hash} to {}", args.branch)),
                Pushed::Nothing => output::success(format_args!("{} is up to date in {}", folder.path(), args.branch)),
                Pushed::Overtaken => {
                    ensure!(attempt < ATTEMPTS, "others keep pushing to {}; nothing is installed", args.branch);
                    objects = write(session, &folder, &args.settings, &sync).await?;
                    continue;
                }
            }
            break;
        }
        start(session, &objects, secret).await
    })
}

/// Returns what the folder then renders to. Only a first render shows the image and accounts that patches give.
async fn write(
    session: &Session,
    folder: &Folder<'_>,
    settings: &Settings,
    sync: &SyncResources<'_>,
) -> anyhow::Result<Vec<Object>> {
    let (former, mut settings) = (folder.components()?, settings.clone());
    let patched = folder.write(&settings.objects(&session.namespace), sync)?;
    let main = installation::deployment_id(&session.namespace);
    if patched.iter().any(|object| object.id() == main && installation::has_default_image(object)) {
        settings.settle_image(session.find_object(&main).await?.as_ref());
    }
    let (mut objects, users) = (settings.objects(&session.namespace), inheritance::account_users(session).await?);
    let kept = inheritance::still_needed(&former, &objects, users.iter().chain(&patched));
    if let Some(kept) = Sample::of(kept.iter().map(Object::id)).non_empty() {
        output::success(format_args!("kept in Git, since units run with their rights: {kept}"));
    }
    objects.extend(kept);
    folder.warn_if_left_out()?;
    folder.write(&objects, sync)
}

/// A root that is pointed elsewhere prunes all that it had.
async fn refuse_redirection(session: &Session, args: &Args, folder: &Folder<'_>) -> anyhow::Result<()> {
    let id = KUSTOMIZATIONS.api.id(&session.namespace, &session.namespace);
    let Some(root) = session.find_if_served(&id).await? else { return Ok(()) };
    let path = root.json()["spec"]["path"].as_str().unwrap_or_default();
    let remedy = "nothing has changed; to move a cluster, edit its resources in the repository that it follows";
    ensure!(
        TreePath::parse(path).is_ok_and(|path| path == args.path),
        "{id} follows the path {path:?}, and another could delete all that it has deployed; {remedy}"
    );
    ensure!(
        folder.has_sync_file(),
        "{id} exists, but branch {} of this repository does not declare it in {}; {remedy}",
        args.branch,
        folder.path()
    );
    let source = session.find_if_served(&GIT.api.id(&id.namespace, &id.name)).await?;
    match source.as_ref().map(|source| &source.json()["spec"]["ref"]) {
        Some(followed) if *followed != json!({"branch": args.branch}) => {
            bail!("the cluster follows {followed} and not branch {}; {remedy}", args.branch)
        }
        _ => Ok(()),
    }
}

/// `None` keeps the Secret that is there, so that a repeat does not replace a deploy key.
fn secret(session: &Session, args: &Args, exists: bool) -> anyhow::Result<Option<Object>> {
    if !args.access.has_credentials() || (exists && args.access.makes_a_key()) {
        return Ok(None);
    }
    // Asking the server for its host key takes a runtime of its own.
    let data = std::thread::scope(|scope| scope.spawn(|| args.access.secret()).join());
    let data = data.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    if args.access.makes_a_key() && !args.silent {
        output::confirm("Have you added the deploy key to the repository?", "--silent")?;
    }
    let data: serde_json::Map<_, _> =
        data.into_iter().map(|(key, value)| (key.to_owned(), BASE64_STANDARD.encode(value).into())).collect();
    let metadata = json!({"name": args.secret_name, "namespace": session.namespace});
    Ok(Some(Object::new(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}))?))
}

/// Installs what the folder renders to, and waits until the cluster has taken it from Git.
async fn start(session: &Session, rendered: &[Object], secret: Option<Object>) -> anyhow::Result<()> {
    // All else is the controller's to apply, which may have to decrypt it or wait for its CRD.
    let is_plain = |it: &&Object| Schemas::is_builtin(it.api_version(), it.kind()) && it.json().get("sops").is_none();
    let (crds, others): (Vec<_>, Vec<_>) = rendered.iter().partition(|it| it.kind() == "CustomResourceDefinition");
    let mut objects: Vec<_> = others.into_iter().filter(is_plain).cloned().chain(secret).collect();
    objects.sort_by_key(|object| (object.kind() != "Namespace", object.kind() == "Deployment"));
    install::apply(session, &crds.into_iter().cloned().collect::<Vec<_>>(), &objects).await?;
    let request = async |kind: &'static Kind| {
        let id = kind.api.id(&session.namespace, &session.namespace);
        let wanted = rendered.iter().find(|it| it.id() == id).with_context(|| format!("Git does not declare {id}"))?;
        session.merge(&Resource { kind, object: session.apply(wanted).await? }, wait::with_request(json!({}))).await
    };
    // Until it has fetched, a controller that runs would put the installation back as it was.
    let source = request(&GIT).await?;
    install::until_running(session, &objects).await?;
    wait::until_ready(session, &source).await?;
    // It may have put back a shard that is dropped, too.
    install::remove_other_shards(session, &objects).await?;
    wait::until_ready(session, &request(&KUSTOMIZATIONS).await?).await?;
    install::until_running(session, &objects).await
}
