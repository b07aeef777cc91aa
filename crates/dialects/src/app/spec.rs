//! What an App's resource asks for.

use bowline_api::app::{AppSpec, Fetch, Kapp, Template, VersionSelection};
use bowline_api::names::reason::UNSUPPORTED;
use bowline_api::{APP, DecodeError, LocalRef, Spec};
use bowline_manifest::{Object, ObjectId, TreePath};
use bowline_plan::Lineage;

use super::workspace::{Mount, Supply};
use crate::feed::{self, Feed, GitPointer, Keys, Login, Remote, Subscription};
use crate::flux::{Refusal, Requirement, compile_requirements, served_dependencies};
use crate::kapp::{self, Command, Driver, OptionError, Options};

/// kapp-controller's default, in place of kapp's.
const APPLY_TIMEOUT: &str = "--apply-timeout=5m";

/// A spec that can be deployed.
pub struct Settings {
    pub spec: AppSpec,
    pub options: Options,
    /// Set if the status is to list the objects.
    pub inspection: Option<Options>,
    pub requirements: Vec<Requirement>,
    pub(super) mounts: Vec<Mount>,
}

impl Settings {
    pub fn compile(resource: &Object, spec: &AppSpec) -> Result<Self, Refusal> {
        let fields = spec.unsupported();
        if !fields.is_empty() {
            return Err(DecodeError::Unsupported { fields }.into());
        }
        let (_, mounts) = layout(spec)?;
        check_steps(&spec.template)?;
        let kapp = kapp_of(spec)?;
        let placed = Options { into_ns: kapp.into_ns.clone(), map_ns: kapp.map_ns.clone(), ..Options::default() };
        let raw = [&[APPLY_TIMEOUT.to_owned()][..], &kapp.raw_options].concat();
        let inspection = kapp.inspect.as_ref().map(|it| Options::default().with_raw(Command::Inspect, &it.raw_options));
        Ok(Self {
            options: placed.with_raw(Command::Deploy, &raw).map_err(in_field("rawOptions"))?,
            inspection: inspection.transpose().map_err(in_field("inspect.rawOptions"))?,
            requirements: compile_requirements(resource, &APP, &[])?,
            spec: spec.clone(),
            mounts,
        })
    }
}

pub fn deletion_options(spec: &AppSpec) -> Result<Options, Refusal> {
    let raw = kapp_of(spec).ok().and_then(|kapp| kapp.delete.as_ref()).map(|it| it.raw_options.as_slice());
    Options::default().with_raw(Command::Delete, raw.unwrap_or_default()).map_err(in_field("delete.rawOptions"))
}

/// The App as kapp has it. `context_namespace` is that of its kubeconfig, if it has been read.
pub fn kapp_app(unit: &ObjectId, spec: &AppSpec, context_namespace: Option<&str>) -> kapp::App {
    let (namespace, driver) = match spec.remote_cluster() {
        Some(cluster) => {
            (cluster.namespace.as_deref().or(context_namespace).unwrap_or("default"), Driver::RemoteController)
        }
        None => (unit.namespace.as_str(), Driver::Controller),
    };
    kapp::App {
        name: format!("{}.app", unit.name),
        former_name: Some(format!("{}-ctrl", unit.name)),
        namespace: namespace.to_owned(),
        default_namespace: spec.default_namespace.as_deref().unwrap_or(namespace).to_owned(),
        driver,
    }
}

/// The served resources that the App's annotation names.
pub fn dependencies(resource: &Object) -> Vec<ObjectId> {
    served_dependencies(resource, &APP, &[])
}

pub fn subscription(spec: &AppSpec) -> Option<Subscription> {
    Some(Subscription { feeds: layout(spec).ok()?.0, interval: spec.sync_period() })
}

/// The path is that of the first step's first input, as far as it lies in one fetched tree.
pub fn lineage(unit: &ObjectId, spec: &AppSpec) -> Option<Lineage> {
    let (feeds, mounts) = layout(spec).ok()?;
    let first = spec.template.iter().find_map(|step| match step {
        Template { ytt: Some(ytt), .. } => Some(ytt.paths.first()),
        Template { kbld: Some(kbld), .. } => Some(kbld.paths.first()),
        Template { helm_template: Some(helm), .. } => Some(helm.path.as_ref()),
        _ => None,
    });
    let input = first.flatten().and_then(|path| TreePath::parse(path).ok()).unwrap_or_default();
    let path = mounts.iter().find_map(|mount| mount.in_source(&input)).unwrap_or_default();
    Some(Lineage { source: feed::source_of(unit, &feeds), path: path.as_str().to_owned() })
}

fn kapp_of(spec: &AppSpec) -> Result<&Kapp, Refusal> {
    let only = spec.deploy.first().filter(|_| spec.deploy.len() == 1).and_then(|entry| entry.kapp.as_ref());
    only.ok_or_else(|| Refusal::invalid("spec.deploy", "it must have exactly one entry; write `- kapp: {}`"))
}

fn in_field(field: &'static str) -> impl Fn(OptionError) -> Refusal {
    move |error| {
        let refusal = Refusal::invalid(&format!("spec.deploy[0].kapp.{field}"), &error);
        if matches!(error, OptionError::Unsupported(_)) { Refusal { reason: UNSUPPORTED, ..refusal } } else { refusal }
    }
}

fn check_steps(steps: &[Template]) -> Result<(), Refusal> {
    let mut has_output = false;
    for (index, step) in steps.iter().enumerate() {
        let refuse = |cause| Err(Refusal::invalid(&format!("spec.template[{index}]"), cause));
        match [step.ytt.is_some(), step.kbld.is_some(), step.helm_template.is_some(), step.sops.is_some()] {
            set if set.iter().filter(|is_set| **is_set).count() != 1 => {
                return refuse("it must have exactly one of ytt, kbld, helmTemplate and sops; give each its own entry");
            }
            [.., true] if has_output => return refuse("sops decrypts files, not another step's output; put it first"),
            [.., is_sops] => has_output |= !is_sops,
        }
    }
    let cause = "no step makes objects of the files; add `- ytt: {}`, which also passes plain YAML on";
    if has_output { Ok(()) } else { Err(Refusal::invalid("spec.template", cause)) }
}

/// What is fetched from servers, and where everything goes.
fn layout(spec: &AppSpec) -> Result<(Vec<Feed>, Vec<Mount>), Refusal> {
    if spec.fetch.is_empty() {
        return Err(Refusal::invalid("spec.fetch", "it is empty; add a source of files"));
    }
    let is_combined = spec.fetch.iter().filter(|entry| entry.inline.is_none()).count() > 1;
    let (mut feeds, mut mounts) = (Vec::new(), Vec::<Mount>::new());
    for (index, entry) in spec.fetch.iter().enumerate() {
        let field = format!("spec.fetch[{index}]");
        let refuse = |cause: String| Refusal::invalid(&field, cause);
        let folder = |name: &str, path: &str| {
            TreePath::parse(path).map_err(|_| refuse(format!("the {name} {path:?} leads outside the fetched files")))
        };
        let by_default = if spec.fetch.len() == 1 { String::new() } else { index.to_string() };
        let at = folder("path", entry.path.as_ref().unwrap_or(&by_default))?;
        let overlaps = |other: &&Mount| other.at.strip_prefix(&at).or(at.strip_prefix(&other.at)).is_some();
        if let Some(other) = mounts.iter().find(overlaps) {
            return Err(refuse(format!("its path overlaps that of {}; give each a folder of its own", other.field)));
        }
        let supply = match (remote(entry).map_err(|cause| refuse(cause.into()))?, &entry.inline) {
            (Some((feed, sub_path)), _) => {
                let root = if is_combined { feeds.len().to_string() } else { String::new() };
                feeds.push(feed);
                let sub_path = folder("subPath", sub_path.unwrap_or_default())?;
                Supply::Fetched(folder("subPath", &format!("{root}/{}", sub_path.as_str()))?)
            }
            (None, inline) => Supply::Inline(inline.clone().unwrap_or_default()),
        };
        mounts.push(Mount { field, at, supply });
    }
    Ok((feeds, mounts))
}

/// The feed and the folder to keep of it; `None` for inline files.
fn remote(entry: &Fetch) -> Result<Option<(Feed, Option<&str>)>, &'static str> {
    let Fetch { inline, git, http, image, imgpkg_bundle: bundle, helm_chart: chart, .. } = entry;
    let set = [inline.is_some(), git.is_some(), http.is_some(), image.is_some(), bundle.is_some(), chart.is_some()];
    if set.iter().filter(|is_set| **is_set).count() != 1 {
        return Err("it must have exactly one of inline, git, http, image, imgpkgBundle and helmChart");
    }
    let semver = |selection: &Option<VersionSelection>| {
        selection.as_ref().map(|it| it.semver.clone().ok_or("its selection lacks `semver`; add that")).transpose()
    };
    let (remote, secret, sub_path) = if let Some(git) = git {
        let reference = match (&git.reference, semver(&git.ref_selection)?) {
            (Some(name), _) if name == "HEAD" || name == "origin/HEAD" => GitPointer::Head,
            (Some(name), _) => GitPointer::Name(name.strip_prefix("origin/").unwrap_or(name).to_owned()),
            (None, Some(selection)) => GitPointer::Highest(selection),
            (None, None) => return Err("git has neither ref nor refSelection; add one, such as `ref: origin/main`"),
        };
        (Remote::Git { url: git.url.clone(), reference }, &git.secret_ref, git.sub_path.as_deref())
    } else if let Some(http) = http {
        (
            Remote::Http { url: http.url.clone(), sha256: http.sha256.clone() },
            &http.secret_ref,
            http.sub_path.as_deref(),
        )
    } else if let Some(image) = image {
        let (name, selection) = (image.url.clone(), semver(&image.tag_selection)?);
        (Remote::Image { name, selection, is_bundle: false }, &image.secret_ref, image.sub_path.as_deref())
    } else if let Some(bundle) = bundle {
        let (name, selection) = (bundle.image.clone(), semver(&bundle.tag_selection)?);
        (Remote::Image { name, selection, is_bundle: true }, &bundle.secret_ref, None)
    } else if let Some(chart) = chart {
        let repository = chart.repository.as_ref().ok_or("helmChart has no repository; add repository.url")?;
        let (name, version) = (chart.name.clone(), chart.version.clone());
        (Remote::Chart { repository: repository.url.clone(), name, version }, &repository.secret_ref, None)
    } else {
        return Ok(None);
    };
    let login = secret.as_ref().map(|LocalRef { name }| Login { secret: name.clone(), keys: Keys::Vendir });
    Ok(Some((Feed { remote, login }, sub_path)))
}
