//! The flags of the commands that follow a repository's units without a cluster.

mod var_file;

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bowline_forecast::{Checkout, CheckoutError, Location, Mapping, Options, Revision, Root, Survey, Walker};
use serde_json::{Value, json};

use self::var_file::NAME_RULE;
use crate::flags::Misuse;
use crate::globals::Globals;
use crate::{output, sops};

#[derive(clap::Args)]
pub(crate) struct Flags {
    /// Take a source's files from a folder: [KIND/][NAMESPACE/]NAME=DIR, or URL=DIR
    #[arg(long, value_name = "SOURCE=DIR", value_parser = Mapping::parse)]
    source: Vec<Mapping>,
    /// Fetch nothing, and use what is in the cache
    #[arg(long)]
    offline: bool,
    /// The value of a postBuild variable that Git does not have in the clear
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// Such variables, as NAME=VALUE lines, a YAML mapping, a ConfigMap or a Secret
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
    /// The Kubernetes version that charts see [default: 1.34.0]
    #[arg(long, value_name = "VERSION", value_parser = kube_version)]
    kube_version: Option<String>,
    /// APIs that charts see besides the built-in ones and the CRDs in Git, as GROUP/VERSION or GROUP/VERSION/KIND
    #[arg(long, value_name = "API", value_delimiter = ',')]
    api_versions: Vec<String>,
}

pub(crate) struct Walk {
    pub(crate) checkout: Checkout,
    pub(crate) walker: Walker,
    pub(crate) root: Root,
    path: String,
}

impl Flags {
    /// The first of the flags that make up for a cluster.
    pub(crate) fn in_place_of_cluster(&self) -> Option<&'static str> {
        let given = [
            ("--offline", self.offline),
            ("--var", !self.var.is_empty()),
            ("--var-file", !self.var_file.is_empty()),
            ("--kube-version", self.kube_version.is_some()),
            ("--api-versions", !self.api_versions.is_empty()),
        ];
        given.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    pub(crate) fn options(&self, globals: &Globals) -> Result<Options> {
        let mut variables = BTreeMap::new();
        for file in &self.var_file {
            variables.extend(
                var_file::read(file).map_err(|cause| Misuse(format!("--var-file {}: {cause}", file.display())))?,
            );
        }
        for assignment in &self.var {
            // The text is not quoted, because it may be a secret.
            let pair = assignment.split_once('=').filter(|(name, _)| bowline_expr::is_variable_name(name));
            let (name, value) = pair.ok_or_else(|| Misuse(format!("--var takes NAME=VALUE; {NAME_RULE}")))?;
            variables.insert(name.to_owned(), value.to_owned());
        }
        Ok(Options {
            namespace: globals.namespace_or_default()?,
            offline: self.offline,
            mappings: self.source.clone(),
            variables,
            kube_version: self.kube_version.clone(),
            api_versions: self.api_versions.clone(),
            keys: Some(sops::keys()),
            cache: cache_folder(),
            ..Options::default()
        })
    }
}

impl Walk {
    pub(crate) fn open(path: &Path, options: Options) -> Result<Self> {
        let checkout = Checkout::find(path, &options).map_err(explain)?;
        let root = checkout.root(path).map_err(explain)?;
        Ok(Self {
            walker: Walker::new(&checkout, options).map_err(explain)?,
            checkout,
            root,
            path: path.display().to_string(),
        })
    }

    pub(crate) fn survey(&self, revision: &Revision, earlier: Option<&Survey>) -> Survey {
        self.walker.survey(revision, &self.root, earlier)
    }

    pub(crate) fn working_tree(&self) -> Result<Revision> {
        self.checkout.working_tree().map_err(explain)
    }

    /// As `survey`, but it fails if there is nothing to follow.
    pub(crate) fn survey_head(&self, revision: &Revision, earlier: Option<&Survey>) -> Result<Survey> {
        let path = &self.path;
        let is_empty = matches!(&self.root, Root::Folder(folder) if !revision.has(folder));
        ensure!(!is_empty, "{path} has no files that a commit would take; give a cluster's root folder");
        let survey = self.survey(revision, earlier);
        self.warn_of_unused_mappings();
        let kinds = "Kustomization, HelmRelease, KluctlDeployment or App";
        ensure!(!survey.units.is_empty(), "{path} declares no {kinds}; give a cluster's root folder");
        if survey.units.values().all(|unit| unit.id.kind == "Folder" && unit.outcome.is_ok()) {
            output::warning(format_args!("{path} declares no {kinds}; is it a cluster's root folder?"));
        }
        Ok(survey)
    }

    pub(crate) fn warn_of_unused_mappings(&self) {
        for mapping in self.walker.unused_mappings() {
            output::warning(format_args!(
                "--source {mapping} has no effect: no unit that was found uses such a source"
            ));
        }
    }
}

/// A path or a ref that does not exist is a misuse.
pub(crate) fn explain(error: CheckoutError) -> anyhow::Error {
    match error {
        CheckoutError::NoGit(_) | CheckoutError::Git(_) | CheckoutError::Resources(_) => error.into(),
        _ => Misuse(error.to_string()).into(),
    }
}

pub(crate) fn source_json(location: Option<&Location>) -> Value {
    location.map(|it| json!({"file": it.file, "line": (it.line > 0).then_some(it.line), "local": it.is_local})).into()
}

fn kube_version(text: &str) -> Result<String, String> {
    bowline_helm::KubeVersion::parse(text).map(|_| text.to_owned()).map_err(|error| error.to_string())
}

pub(crate) fn cache_folder() -> Option<PathBuf> {
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let usual = || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    Some(variable("BOWLINE_CACHE_DIR").or_else(|| Some(usual()?.join("bowline")))?.join("sources"))
}
