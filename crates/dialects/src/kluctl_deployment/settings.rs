//! A spec of either group, in one form.

use std::time::Duration;

use bowline_api::kluctl::{
    CommonSpec, ContextRename, DeploymentSpec, FixedImage, KLUCTL_DEPLOYMENT, LEGACY_KLUCTL_DEPLOYMENT, LegacySpec,
    Period,
};
use bowline_api::{DecodeError, ServedKind, Spec};
use bowline_kluctl::{Capabilities, Filter, Project, Rendered, Target};
use bowline_manifest::{Answer, Diagnostic, EntryKind, Files, Host, Object, ObjectId};
use bowline_plan::Disposal;
use serde_json::Value;

use super::source::Source;
use crate::flux::{self, Refusal, Requirement};
use crate::kluctl::{OnError, Options};

const SHORTEST_TIMEOUT: Duration = Duration::from_secs(30);
/// What Kluctl calls the cluster that a controller deploys to, whichever that is.
const CONTEXT: &str = "default";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Current,
    Legacy,
}

impl Group {
    pub fn of(id: &ObjectId) -> Option<Self> {
        [Self::Current, Self::Legacy].into_iter().find(|group| id.is(group.kind().group, group.kind().kind))
    }

    pub fn kind(self) -> &'static ServedKind {
        match self {
            Self::Current => &KLUCTL_DEPLOYMENT,
            Self::Legacy => &LEGACY_KLUCTL_DEPLOYMENT,
        }
    }
}

/// Which changes to the objects are deployed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Trigger {
    Change,
    /// Those with this hash.
    Approval(Option<String>),
    /// None, until a deploy is due for another reason.
    Schedule,
}

pub struct Settings {
    pub spec: CommonSpec,
    pub source: Source,
    pub requirements: Vec<Requirement>,
    pub(super) trigger: Trigger,
    pub(super) deploy_interval: Option<Duration>,
    /// The name of the cluster's context.
    context: String,
    unsupported: Vec<String>,
}

impl Settings {
    /// Reads as much as tells the unit's source and identity. See [`Settings::check`] for whether it can be deployed.
    pub fn read(resource: &Object) -> Result<Self, Refusal> {
        match Group::of(&resource.id()) {
            Some(Group::Legacy) => Self::of_legacy(resource, LegacySpec::decode(resource)?),
            _ => Self::of_current(resource, DeploymentSpec::decode(resource)?),
        }
    }

    fn of_current(resource: &Object, spec: DeploymentSpec) -> Result<Self, Refusal> {
        Ok(Self {
            source: Source::of_current(&spec)?,
            requirements: flux::compile_requirements(resource, &KLUCTL_DEPLOYMENT, &[])?,
            unsupported: spec.unsupported(),
            trigger: if spec.manual { Trigger::Approval(spec.manual_objects_hash) } else { Trigger::Change },
            deploy_interval: length(spec.common.deploy_interval),
            context: CONTEXT.to_owned(),
            spec: spec.common,
        })
    }

    fn of_legacy(resource: &Object, spec: LegacySpec) -> Result<Self, Refusal> {
        Ok(Self {
            source: Source::of_legacy(&spec, resource.namespace())?,
            requirements: flux::compile_requirements(resource, &LEGACY_KLUCTL_DEPLOYMENT, &[])?,
            unsupported: spec.unsupported(),
            trigger: if spec.deploy_on_changes { Trigger::Change } else { Trigger::Schedule },
            deploy_interval: length(spec.common.deploy_interval.or(Some(Period(Some(spec.common.interval))))),
            context: renamed_context(&spec.rename_contexts)?,
            spec: spec.common,
        })
    }

    pub fn check(&self) -> Result<(), Refusal> {
        match self.unsupported.as_slice() {
            [] => Ok(()),
            fields => Err(DecodeError::Unsupported { fields: fields.to_vec() }.into()),
        }
    }

    pub fn timeout(&self) -> Duration {
        let timeout = self.spec.timeout.map(bowline_api::Duration::to_std).or(length(self.spec.deploy_interval));
        timeout.unwrap_or(self.spec.interval.to_std()).max(SHORTEST_TIMEOUT)
    }

    pub fn retry_interval(&self) -> Duration {
        self.spec.retry_interval.unwrap_or(self.spec.interval).to_std()
    }

    pub fn validate_interval(&self) -> Option<Duration> {
        length(self.spec.validate_interval)
    }

    /// What becomes of the objects that leave the project.
    pub fn pruning(&self) -> Disposal {
        if self.spec.prune { Disposal::Delete } else { Disposal::Orphan }
    }

    pub fn deploy_options(&self) -> Options {
        let spec = &self.spec;
        Options {
            force_apply: spec.force_apply,
            on_error: match (spec.force_replace_on_error, spec.replace_on_error) {
                (true, _) => OnError::ForceReplace,
                (false, true) => OnError::Replace,
                (false, false) => OnError::Fail,
            },
            abort_on_error: spec.abort_on_error,
            no_wait: spec.no_wait,
            readiness_timeout: self.timeout(),
            awaits_deletions: false,
            ..Options::default()
        }
    }

    pub fn filter(&self) -> Filter {
        Filter {
            include_tags: self.spec.include_tags.clone(),
            exclude_tags: self.spec.exclude_tags.clone(),
            include_directories: self.spec.include_deployment_dirs.clone(),
            exclude_directories: self.spec.exclude_deployment_dirs.clone(),
        }
    }

    pub fn require_folder(&self, files: &dyn Files) -> Result<(), Diagnostic> {
        match files.stat(&self.source.folder) {
            Answer::Found(entry) if entry.kind == EntryKind::Directory => Ok(()),
            _ => Err(Diagnostic::new(format!("the source has no folder {}", self.source.folder))
                .with_hint("correct the path, or restore the folder")),
        }
    }

    /// With `spec.decryption`, `host` must hold the keys.
    pub fn render(&self, capabilities: Capabilities, host: &dyn Host) -> Result<Rendered, Diagnostic> {
        let project = Project::load(host, &self.source.folder, None, self.spec.args.clone().unwrap_or_default())?;
        let options = self.render_options(project.target(self.spec.target.as_deref())?)?;
        project.render(host, &bowline_kluctl::Options { capabilities, ..options })
    }

    /// All but the cluster's capabilities. A target that names another context is meant for another cluster.
    fn render_options(&self, target: &Target) -> Result<bowline_kluctl::Options, Diagnostic> {
        let own = &self.context;
        if let Some(other) = self.spec.context.as_ref().or(target.context.as_ref()).filter(|named| *named != own) {
            let hint = format!("to deploy it here all the same, set spec.context to {own}");
            let message = format!("the target is for the context {other}, and this cluster's is called {own}");
            return Err(Diagnostic::new(message).with_hint(hint));
        }
        Ok(bowline_kluctl::Options {
            target: self.spec.target.clone(),
            target_name_override: self.spec.target_name_override.clone(),
            context: own.clone(),
            images: self.spec.images.iter().cloned().map(fixed_image).collect(),
            filter: self.filter(),
            ..Default::default()
        })
    }
}

/// A period of zero would never end a round of deploys, so it stands for never.
fn length(period: Option<Period>) -> Option<Duration> {
    period?.0.map(bowline_api::Duration::to_std).filter(|length| !length.is_zero())
}

fn renamed_context(renames: &[ContextRename]) -> Result<String, Refusal> {
    renames.iter().try_fold(CONTEXT.to_owned(), |name, ContextRename { old_context, new_context }| {
        let unknown = || format!("there is no context {old_context}; the cluster's is called {name}");
        let renamed = (*old_context == name).then(|| new_context.clone());
        renamed.ok_or_else(|| Refusal::invalid("spec.renameContexts", unknown()))
    })
}

fn fixed_image(image: FixedImage) -> bowline_kluctl::FixedImage {
    bowline_kluctl::FixedImage {
        image: image.image,
        image_regex: image.image_regex,
        result_image: image.result_image,
        deployed_image: image.deployed_image,
        namespace: image.namespace,
        object: image.object.and_then(|object| serde_json::to_value(object).ok()),
        deployment: image.deployment,
        container: image.container,
        deploy_tags: image.deploy_tags,
        deployment_dir: image.deployment_dir,
    }
}

/// What deleting the resource does to its objects. `settings` is `None` when the spec cannot be read.
pub fn disposal(settings: Option<&Settings>) -> Disposal {
    let deletes = settings.is_some_and(|it| it.spec.delete && !it.spec.suspend && !it.spec.dry_run);
    if deletes { Disposal::Delete } else { Disposal::Orphan }
}

/// The served resources that this one depends on.
pub fn dependencies(resource: &Object) -> Vec<ObjectId> {
    flux::served_dependencies(resource, &KLUCTL_DEPLOYMENT, &[])
}

/// The fields of the spec that can change what is rendered.
pub fn render_inputs(resource: &Object) -> Value {
    const NOT_INPUTS: [&str; 18] = [
        "abortOnError",
        "delete",
        "deployInterval",
        "deployOnChanges",
        "dryRun",
        "forceApply",
        "forceReplaceOnError",
        "interval",
        "manual",
        "manualObjectsHash",
        "noWait",
        "prune",
        "replaceOnError",
        "retryInterval",
        "suspend",
        "timeout",
        "validate",
        "validateInterval",
    ];
    flux::spec_without(resource, &NOT_INPUTS)
}
