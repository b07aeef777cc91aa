//! `.kluctl.yaml`: a project's targets and arguments.

use std::sync::Arc;

use bowline_helm::Capabilities;
use bowline_manifest::yaml::Node;
use bowline_manifest::yaml::record::records;
use bowline_manifest::{Diagnostic, Host, Position, TreePath};
use serde::Serialize;
use serde_json::{Value, json};

use crate::args::{self, Declaration};
use crate::jinja::{Jinja, Scope};
use crate::source::Source;
use crate::{Args, Filter, FixedImage, Rendered, Result, document, merge_args};

/// A target may refer to itself, so it is rendered until it stays the same.
const MAX_TARGET_PASSES: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Target {
    /// Empty in a project that declares no targets.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Args>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aws: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<FixedImage>,
    /// Empty if there is none.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub discriminator: String,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub target: Option<String>,
    pub target_name_override: Option<String>,
    /// The context in use, which templates see as `target.context`.
    pub context: String,
    pub discriminator: Option<String>,
    /// Later ones win, and all win over the target's.
    pub images: Vec<FixedImage>,
    pub filter: Filter,
    /// What Helm charts know about the cluster.
    pub capabilities: Capabilities,
}

records! {
    struct Config {
        targets: Vec<TargetConfig> = "targets",
        args: Vec<Declaration> = "args",
        discriminator: String = "discriminator",
        aws: Args = "aws",
    }

    struct TargetConfig {
        name: String = "name",
        context: Option<String> = "context",
        args: Option<Args> = "args",
        aws: Args = "aws",
        images: Vec<FixedImage> = "images",
        discriminator: String = "discriminator",
    }
}

#[derive(Clone, Debug)]
pub struct Project {
    directory: TreePath,
    declarations: Vec<Declaration>,
    args: Args,
    /// Sorted by name.
    targets: Vec<Target>,
    /// The target of a project that declares none.
    unnamed: Option<Target>,
    /// The name of each target that could not be loaded, beside its warning.
    broken: Vec<String>,
    warnings: Vec<Diagnostic>,
    is_volatile: bool,
}

impl Project {
    /// `config` is the name and content of a file to use in place of the directory's `.kluctl.yaml`.
    pub fn load(host: &dyn Host, directory: &TreePath, config: Option<(&str, &[u8])>, args: Args) -> Result<Self> {
        let source = Source::default();
        let directory = source.directory(host, directory.clone())?;
        let config: Config = match (config, source.find_yaml(host, &directory, ".kluctl")?) {
            (Some((name, bytes)), _) => document::read(name, bytes)?,
            (None, Some(file)) => document::read(file.as_str(), &source.read(host, &file)?)?,
            (None, None) => Config::default(),
        };
        let mut project = Self {
            directory,
            declarations: config.args.clone(),
            args,
            targets: Vec::new(),
            unnamed: None,
            broken: Vec::new(),
            warnings: Vec::new(),
            is_volatile: false,
        };
        let jinja = Jinja::new(host);
        if config.targets.is_empty() {
            let unnamed = TargetConfig { at: config.at.clone(), ..TargetConfig::default() };
            project.unnamed = Some(project.load_target(&jinja, &config, &unnamed)?);
        }
        for written in &config.targets {
            let named = document::require(&written.name, "the target's name", &written.at);
            let loaded = named.and_then(|()| project.load_target(&jinja, &config, written));
            match loaded {
                Ok(target) if project.targets.iter().all(|other| other.name != target.name) => {
                    project.targets.push(target)
                }
                failed => {
                    let error = failed.err().unwrap_or_else(|| Diagnostic::new("an earlier target has that name"));
                    let message = format!("the target {:?} is left out: {}", written.name, error.message);
                    project.broken.push(written.name.clone());
                    project.warnings.push(Diagnostic { message, ..error }.at(written.at.clone()));
                }
            }
        }
        project.targets.sort_by(|a, b| a.name.cmp(&b.name));
        project.is_volatile = jinja.is_volatile();
        Ok(project)
    }

    /// Sorted by name. Empty if the project declares none.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// Why some targets could not be loaded.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// A name is needed if, and only if, the project declares targets.
    pub fn target(&self, name: Option<&str>) -> Result<&Target> {
        let names = self.targets.iter().map(|target| target.name.as_str()).collect::<Vec<_>>().join(", ");
        let choices = match (&self.unnamed, self.warnings.first()) {
            (Some(_), _) => "the project declares no targets, so name none".into(),
            (None, Some(warning)) if names.is_empty() => warning.to_string(),
            (None, _) => format!("the targets are {names}"),
        };
        let Some(name) = name.filter(|name| !name.is_empty()) else {
            return self.unnamed.as_ref().ok_or_else(|| Diagnostic::new("no target is chosen").with_hint(choices));
        };
        self.targets.iter().find(|target| target.name == name).ok_or_else(|| {
            let broken = self.broken.iter().zip(&self.warnings).find(|(broken, _)| *broken == name);
            broken.map_or_else(
                || Diagnostic::new(format!("there is no target {name:?}")).with_hint(choices),
                |(_, warning)| warning.clone(),
            )
        })
    }

    /// At the limits of nesting, it needs a stack of 64 MiB.
    pub fn render(&self, host: &dyn Host, options: &Options) -> Result<Rendered> {
        let mut target = self.target(options.target.as_deref())?.clone();
        let given = |value: &Option<String>| value.clone().filter(|value| !value.is_empty());
        target.name = given(&options.target_name_override).unwrap_or(target.name);
        target.discriminator = given(&options.discriminator).unwrap_or(target.discriminator);
        target.context = Some(options.context.clone());
        options.images.iter().try_for_each(FixedImage::check)?;
        let variables = self.variables(&target)?;
        let mut rendered = crate::render::render(host, &self.directory, target, variables, options)?;
        rendered.is_volatile |= self.is_volatile;
        Ok(rendered)
    }

    fn load_target(&self, jinja: &Jinja<'_>, config: &Config, written: &TargetConfig) -> Result<Target> {
        let TargetConfig { at, name, context, args, aws, images, discriminator } = written.clone();
        let discriminator = if discriminator.is_empty() { config.discriminator.clone() } else { discriminator };
        let aws = Some(config.aws.clone().into_iter().chain(aws).collect::<Args>().into());
        let mut target = Target { name, context, args, aws, images, discriminator };
        let at = at.unwrap_or_else(|| Position::whole_file(".kluctl.yaml"));
        for _ in 0..MAX_TARGET_PASSES {
            let mut node = Node::from_json(&json!(target));
            let scope = Scope::alone(self.variables(&target)?);
            if !jinja.render_strings(&mut node, &at, &scope)? {
                break;
            }
            let TargetConfig { name, context, args, aws, images, discriminator, .. } =
                document::decode(&at.file, &node, "the target")?;
            target = Target { name, context, args, aws: Some(aws.into()), images, discriminator };
        }
        Ok(target)
    }

    fn variables(&self, target: &Target) -> Result<Arc<Args>> {
        let mut given = target.args.clone().unwrap_or_default();
        merge_args(&mut given, self.args.clone());
        let hint =
            |name: &str| format!("pass -a {name}=VALUE, or set it under args in the target or the KluctlDeployment");
        let args = args::complete(&self.declarations, given, hint)?;
        Ok(Arc::new(Args::from_iter([("target".into(), json!(target)), ("args".into(), args.into())])))
    }
}
