//! The flags of the commands that follow a repository's units without a cluster.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, ensure};
use bowline_forecast::{Checkout, CheckoutError, Location, Mapping, Options, Revision, Root, Survey, Walker};
use bowline_manifest::yaml;
use serde_json::{Value, json};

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
                read_variables(file).map_err(|cause| Misuse(format!("--var-file {}: {cause}", file.display())))?,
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

    /// It fails if there is nothing to follow.
    pub(crate) fn survey_working_tree(&self, earlier: Option<&Survey>) -> Result<Survey> {
        let (path, revision) = (&self.path, self.checkout.working_tree().map_err(explain)?);
        let is_empty = matches!(&self.root, Root::Folder(folder) if !revision.has(folder));
        ensure!(!is_empty, "{path} has no files that a commit would take; give a cluster's root folder");
        let survey = self.survey(&revision, earlier);
        self.warn_of_unused_mappings();
        let kinds = "Kustomization, HelmRelease, KluctlDeployment or App";
        ensure!(!survey.units.is_empty(), "{path} declares no {kinds}; give a cluster's root folder");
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

const NAME_RULE: &str = "a name has ASCII letters, digits and _, and does not start with a digit";

fn kube_version(text: &str) -> Result<String, String> {
    bowline_helm::KubeVersion::parse(text).map(|_| text.to_owned()).map_err(|error| error.to_string())
}

pub(crate) fn cache_folder() -> Option<PathBuf> {
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let usual = || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    Some(variable("BOWLINE_CACHE_DIR").or_else(|| Some(usual()?.join("bowline")))?.join("sources"))
}

/// No error quotes the file.
fn read_variables(file: &Path) -> Result<Vec<(String, String)>, String> {
    let content = fs::read(file).map_err(|error| error.to_string())?;
    if bowline_manifest::SopsFormat::detect(&content).is_some() {
        return Err("it is encrypted; give what `sops --decrypt` prints".into());
    }
    let text = yaml::decode("", &content).map_err(|_| "it is not text")?;
    let lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    let lines: Vec<_> = lines.map(|(line, number)| (assignment(line), number)).collect();
    if lines.first().is_none_or(|(first, _)| first.is_some()) {
        let faulty = |number| format!("line {number} is not NAME=VALUE; {NAME_RULE}");
        return lines.into_iter().map(|(pair, number)| pair.ok_or_else(|| faulty(number))).collect();
    }
    let neither = |line| format!("line {line} is neither NAME=VALUE nor part of a YAML mapping");
    let documents =
        yaml::parse("", &content, yaml::Rules::V3).map_err(|error| neither(error.position.map_or(1, |it| it.line)))?;
    let mut variables = Vec::new();
    for document in documents.iter().filter(|document| !document.is_null()) {
        let sections = match document.text_of("kind") {
            _ if !document.is_mapping() => return Err(neither(document.line)),
            "ConfigMap" => vec![(document.get("data"), false)],
            "Secret" => vec![(document.get("data"), true), (document.get("stringData"), false)],
            _ => vec![(Some(document), false)],
        };
        for (section, is_base64) in sections {
            let fields = section.map(yaml::Node::fields).unwrap_or_default();
            variables.extend(fields.iter().map(|field| variable(field, is_base64)).collect::<Result<Vec<_>, _>>()?);
        }
    }
    Ok(variables)
}

fn assignment(line: &str) -> Option<(String, String)> {
    let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let (name, value) = (name.trim(), value.trim());
    let unquoted = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    bowline_expr::is_variable_name(name).then(|| (name.to_owned(), unquoted.unwrap_or(value).to_owned()))
}

fn variable(field: &yaml::Field, is_base64: bool) -> Result<(String, String), String> {
    use base64::Engine as _;
    let faulty = |cause: &str| format!("line {}: {cause}", field.line);
    if !bowline_expr::is_variable_name(&field.key) {
        return Err(faulty(NAME_RULE));
    } else if !field.value.is_scalar() {
        return Err(faulty("a value must be text, not a list or a mapping"));
    }
    let text = field.value.text();
    let decoded = || String::from_utf8(base64::engine::general_purpose::STANDARD.decode(text).ok()?).ok();
    let value =
        if is_base64 { decoded().ok_or_else(|| faulty("the value is not text in base64"))? } else { text.to_owned() };
    Ok((field.key.to_string(), value))
}
