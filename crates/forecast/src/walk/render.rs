//! Each dialect's own render, with the answers that the controller would get from its cluster.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use bowline_api::KustomizationSpec;
use bowline_dialects::flux::RenderError;
use bowline_dialects::{app, flux, helm, kapp, kluctl, kluctl_deployment};
use bowline_helm::{Capabilities, KubeVersion};
use bowline_manifest::{Diagnostic, Digest, Encrypted, GroupKind, Host, Object, ObjectId, Tree};
use bowline_plan::guards::crd_kind;
use bowline_plan::{Desired, Ledger, When};
use bowline_source::Artifact;
use jiff::Timestamp;
use serde_json::Value;

use super::host::{OfflineHost, Presumption};
use super::root::is_folder;
use super::supply::Supply;
use crate::survey::{Product, Spec};
use crate::{Broken, Gap, Problem, Rendering, Unit, Unknown, kinds, placeholder};

pub(super) enum Rendered {
    Anew(Box<Rendering>),
    /// The controller would not deploy again.
    AsBefore(Arc<Rendering>),
}

/// The ConfigMaps and Secrets with a unit's variables or values.
pub(super) fn references(unit: &Unit) -> impl Iterator<Item = ObjectId> {
    listed(unit).map(|(id, _)| id)
}

fn listed(unit: &Unit) -> impl Iterator<Item = (ObjectId, &Value)> {
    let spec = &unit.resource.json()["spec"];
    let entries =
        [&spec["postBuild"]["substituteFrom"], &spec["valuesFrom"]].into_iter().filter_map(Value::as_array).flatten();
    entries.filter_map(|it| {
        Some((ObjectId::new("", it["kind"].as_str()?, unit.resource.namespace(), it["name"].as_str()?), it))
    })
}

/// Tells the host how to go on without what Git does not have.
pub(super) fn prepare(host: &mut OfflineHost<'_>, unit: &Unit, spec: &Spec) {
    host.decrypts = unit.resource.json()["spec"]["decryption"].is_object();
    match spec {
        Spec::Kustomization(..) => host.presumed.extend(references(unit).map(|id| (id, Presumption::Variables))),
        Spec::Release(_) => {
            host.presumed
                .extend(listed(unit).filter(|(_, it)| it["optional"] == true).map(|(id, _)| (id, Presumption::Absent)));
        }
        Spec::App(settings) => {
            let steps = settings.spec.template.iter().filter_map(|step| step.sops.as_ref());
            let secrets =
                steps.flat_map(|it| [&it.age, &it.pgp]).flatten().filter_map(|it| it.private_keys_secret_ref.as_ref());
            host.presumed.extend(
                secrets.map(|it| (ObjectId::new("", "Secret", &unit.id.namespace, &it.name), Presumption::Keys)),
            );
            host.decrypts = true;
        }
        Spec::Project(_) => {}
    }
}

/// An App's chart does not say whether it has drawn random values.
pub(super) fn hides_volatility(spec: &Spec) -> bool {
    matches!(spec, Spec::App(settings) if settings.spec.template.iter().any(|step| step.helm_template.is_some()))
}

pub(super) fn render(host: &OfflineHost<'_>, unit: &Unit, spec: &Spec, supply: &Supply) -> Result<Rendered, Problem> {
    // Templates may fail on any value, so a failure counts only if none was made up.
    let classify = |error| host.classify(error, host.has_assumed() || placeholder::is_in_object(&unit.resource));
    let rendering = match spec {
        Spec::Kustomization(spec, _) => kustomization(host, unit, spec)?,
        Spec::Release(settings) => return release(host, unit, settings, supply).map_err(classify),
        Spec::App(settings) => app(host, unit, settings).map_err(classify)?,
        Spec::Project(settings) => {
            settings.require_folder(host.files()).map_err(|error| missing_path(host, error))?;
            project(host, unit, settings, &supply.tree).map_err(classify)?
        }
    };
    Ok(Rendered::Anew(rendering.into()))
}

fn missing_path(host: &OfflineHost<'_>, error: Diagnostic) -> Problem {
    match host.classify(error, false) {
        Problem::Broken(Broken::Render(error)) => Broken::MissingPath(error).into(),
        unknown => unknown,
    }
}

fn kustomization(host: &OfflineHost<'_>, unit: &Unit, spec: &KustomizationSpec) -> Result<Rendering, Problem> {
    let namespace = unit.resource.namespace();
    let mut rendered = flux::render(namespace, spec, host);
    if let Err(RenderError::Unset(_, unset)) = &rendered {
        let is_open = is_folder(&unit.id) || host.log.borrow().gaps.iter().any(|gap| matches!(gap, Gap::Outside(_)));
        let given = &host.visit.walk.walker.options.variables;
        let missing: Vec<_> = unset.iter().filter(|(name, _)| !given.contains_key(name)).cloned().collect();
        if !is_open && !missing.is_empty() {
            return Err(Broken::UnsetVariables(missing).into());
        }
        let mut completed = spec.clone();
        let value = |name: &String| given.get(name).cloned().unwrap_or_else(|| placeholder::standing_for(name));
        completed
            .post_build
            .get_or_insert_default()
            .substitute
            .extend(unset.iter().map(|(name, _)| (name.clone(), value(name))));
        unset.iter().filter_map(|(name, _)| given.get(name)).for_each(|value| host.mark_secret(value));
        missing.into_iter().for_each(|(name, position)| host.note(Gap::Variable { name, position }));
        rendered = flux::render(namespace, &completed, host);
    }
    let flux::Rendered { objects, warnings } = rendered.map_err(|error| match error {
        RenderError::Path(error) => missing_path(host, error),
        RenderError::Build(error) | RenderError::Unset(error, _) => host.classify(error, false),
    })?;
    // As in the controller, an object of a kind that nothing defines is taken as it is written.
    let scopes = scopes(host, objects.iter(), |it| {
        !it.namespace().is_empty() && kinds::sounds_namespaced(&it.id().group_kind())
    });
    let objects =
        Desired::settle(objects, |kind| scopes.get(kind).copied()).map_err(|error| match is_folder(&unit.id) {
            true => Unknown::Input(
                error.with_hint("if its Kustomization has a target namespace, give that resource's file as PATH"),
            )
            .into(),
            false => host.classify(error, false),
        })?;
    Ok(Rendering::new(objects, warnings, Product::Objects))
}

/// Whether each kind has namespaces, by the render's own CRDs, by the world, or else by `guess`.
fn scopes<'a>(
    host: &OfflineHost<'_>,
    objects: impl Iterator<Item = &'a Object>,
    guess: impl Fn(&Object) -> bool,
) -> HashMap<GroupKind, bool> {
    let objects: Vec<_> = objects.collect();
    let own = objects.iter().filter_map(|it| Some((crd_kind(it)?, it.json()["spec"]["scope"] != "Cluster")));
    let mut scopes: HashMap<_, _> = own.collect();
    for object in objects {
        scopes
            .entry(object.id().group_kind())
            .or_insert_with_key(|kind| host.visit.view.is_namespaced(kind, guess(object)));
    }
    scopes
}

fn by_name(object: &Object) -> bool {
    kinds::sounds_namespaced(&object.id().group_kind())
}

/// With the CRDs that Git declares in `groups`, or in all.
fn capabilities(
    host: &OfflineHost<'_>,
    unit: &Unit,
    groups: Option<BTreeSet<String>>,
) -> Result<Capabilities, Diagnostic> {
    let options = &host.visit.walk.walker.options;
    let defined = if host.is_at_home { host.visit.view.api_versions(groups, &unit.id) } else { Vec::new() };
    let served: BTreeSet<_> =
        kinds::api_versions().chain(defined).chain(options.api_versions.iter().cloned()).collect();
    let kube_version = KubeVersion::parse(options.kube_version())?;
    Ok(Capabilities { kube_version, api_versions: served.into_iter().collect() })
}

/// The API groups that files mention, as in `monitoring.coreos.com/v1`. No other CRD can matter to them.
fn mentioned_groups<'a>(files: impl Iterator<Item = &'a [u8]>) -> BTreeSet<String> {
    let mut groups = BTreeSet::new();
    for content in files {
        for end in
            memchr::memmem::find_iter(content, "/v").filter(|at| content.get(at + 2).is_some_and(u8::is_ascii_digit))
        {
            let length = content[..end]
                .iter()
                .rev()
                .take_while(|byte| byte.is_ascii_alphanumeric() || b".-".contains(byte))
                .count();
            groups.insert(String::from_utf8_lossy(&content[end - length..end]).into_owned());
        }
    }
    groups
}

/// Always as a first install: what an upgrade would look up is not there.
fn release(
    host: &OfflineHost<'_>,
    unit: &Unit,
    settings: &helm::Settings,
    supply: &Supply,
) -> Result<Rendered, Diagnostic> {
    let digest = || {
        Artifact { tree: supply.tree.clone() }.write_tarball(std::io::sink()).map(|it| format!("latest@{}", it.digest))
    };
    let revision =
        supply.revision.clone().map_or_else(digest, Ok).map_err(|error| Diagnostic::new(error.to_string()))?;
    // A mapped archive is the only file of its folder.
    let lone = supply
        .tree
        .iter()
        .next()
        .filter(|(path, _)| path.as_str().ends_with(".tgz") && supply.tree.iter().count() == 1);
    let archive = supply.archive.clone().or(lone.map(|(_, content)| content.clone()));
    let goal = helm::Goal::load(settings, &helm::Offered { revision, archive }, host)?;
    let files = || supply.tree.iter().map(|(_, content)| &content[..]);
    let digest = Digest::of_parts([Digest::of_parts(files()), goal.digest()]);
    if let Some(standing) =
        unit.standing.as_ref().filter(|it| it.digest == digest && it.gaps.is_superset(&host.log.borrow().gaps))
    {
        return Ok(Rendered::AsBefore(standing.clone()));
    }
    let capabilities = capabilities(host, unit, Some(mentioned_groups(files())))?;
    let draft =
        helm::render(settings, &goal, (helm::Operation::Install, None), capabilities, Timestamp::UNIX_EPOCH, host)?;
    if draft.is_volatile {
        host.note(Gap::Volatile);
    }
    let scopes = scopes(host, draft.contents.all(), by_name);
    let contents = draft.contents.place(draft.record.namespace(), &scopes)?;
    let objects = contents.all().take(contents.object_ids().count()).cloned().collect();
    Ok(Rendered::Anew(
        Rendering { digest, ..Rendering::new(objects, draft.warnings, Product::Release(contents.into())) }.into(),
    ))
}

fn app(host: &OfflineHost<'_>, unit: &Unit, settings: &app::Settings) -> Result<Rendering, Diagnostic> {
    let facts = settings.needs_cluster_facts().then(|| capabilities(host, unit, None)).transpose()?;
    let version = host.visit.walk.walker.options.kube_version();
    let facts = facts.map(|it| app::ClusterFacts::new(version, it.api_versions)).unwrap_or_default();
    let decrypt = |_: &app::Keys, files: &[Encrypted<'_>]| files.iter().map(|file| host.decrypt(file)).collect();
    let documents = app::render(settings, &app::Surroundings::new(&unit.resource, settings, facts), &decrypt, host)?;
    let scopes = scopes(host, documents.iter(), by_name);
    let kapp_app = app::kapp_app(&unit.id, &settings.spec, None);
    let placed = kapp::place(&documents, &kapp_app, &settings.options, |kind| scopes.get(kind).copied())?;
    let first = crate::lower::lower_app(settings, &placed, &Ledger::new(unit.id.clone(), String::new()), &|_| None)?;
    let objects = first.applies().filter(|step| step.when != When::Never).map(|step| step.desired.clone()).collect();
    Ok(Rendering::new(objects, Vec::new(), Product::App(placed.into())))
}

fn project(
    host: &OfflineHost<'_>,
    unit: &Unit,
    settings: &kluctl_deployment::Settings,
    tree: &Tree,
) -> Result<Rendering, Diagnostic> {
    let has_charts = tree.iter().any(|(path, _)| path.file_name().starts_with("helm-chart.y"));
    let rendered = settings.render(capabilities(host, unit, (!has_charts).then(BTreeSet::new))?, host)?;
    if rendered.is_volatile {
        host.note(Gap::Volatile);
    }
    let mut scopes = scopes(host, rendered.objects().chain(&rendered.hidden.objects), by_name);
    scopes.extend(kinds::built_in());
    let ignored = rendered.items.iter().filter_map(|it| Some((it.position.clone(), it.ignored_namespace.clone()?)));
    let ignored_namespaces = ignored.collect();
    let deployment = kluctl::Deployment::new(rendered, settings.filter(), scopes)?;
    let all = Rendering::new(deployment.objects().cloned().collect(), deployment.warnings().to_vec(), Product::Objects);
    let objects = deployment.ordinary_objects().cloned().collect();
    Ok(Rendering { objects, ignored_namespaces, product: Product::Project(deployment.into()), ..all })
}
