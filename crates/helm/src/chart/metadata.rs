//! `Chart.yaml` and its lock file. The serialised form is that of Helm's release records.

use std::collections::{BTreeMap, HashSet};

use bowline_manifest::Diagnostic;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::File;
use crate::Result;
use crate::decode::{Field, first_document};
use crate::version::is_version;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub home: String,
    #[serde(skip_serializing_if = "is_default")]
    pub sources: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub version: String,
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub keywords: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub maintainers: Vec<Maintainer>,
    #[serde(skip_serializing_if = "is_default")]
    pub icon: String,
    #[serde(skip_serializing_if = "is_default")]
    pub api_version: String,
    #[serde(skip_serializing_if = "is_default")]
    pub condition: String,
    #[serde(skip_serializing_if = "is_default")]
    pub tags: String,
    #[serde(skip_serializing_if = "is_default")]
    pub app_version: String,
    #[serde(skip_serializing_if = "is_default")]
    pub deprecated: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub annotations: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub kube_version: String,
    #[serde(skip_serializing_if = "is_default")]
    pub dependencies: Vec<Dependency>,
    /// `application`, `library` or empty.
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    pub chart_type: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Maintainer {
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub email: String,
    #[serde(skip_serializing_if = "is_default")]
    pub url: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Dependency {
    pub name: String,
    /// A range.
    #[serde(skip_serializing_if = "is_default")]
    pub version: String,
    pub repository: String,
    #[serde(skip_serializing_if = "is_default")]
    pub condition: String,
    #[serde(skip_serializing_if = "is_default")]
    pub tags: Vec<String>,
    /// Set by rendering. What the file says has no effect.
    #[serde(skip_serializing_if = "is_default")]
    pub enabled: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub import_values: Vec<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub alias: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    pub generated: String,
    pub digest: String,
    pub dependencies: Vec<Dependency>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Helm keeps these fields to one printable line.
fn line(field: Field<'_>) -> Result<String> {
    let is_invisible = |c: &char| c.is_control() || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{feff}');
    Ok(field.text()?.chars().map(|c| if c.is_whitespace() { ' ' } else { c }).filter(|c| !is_invisible(c)).collect())
}

fn lines(field: Field<'_>) -> Result<Vec<String>> {
    field.list(line)
}

impl Metadata {
    /// Takes over the fields that the file has, and tells whether `dependencies` is among them.
    pub(super) fn read(&mut self, file: &File) -> Result<bool> {
        let Some(node) = first_document(&file.name, &file.data)? else { return Ok(false) };
        let document = Field::document(&file.name, &node);
        for (name, target) in [
            ("name", &mut self.name),
            ("home", &mut self.home),
            ("description", &mut self.description),
            ("icon", &mut self.icon),
            ("condition", &mut self.condition),
            ("tags", &mut self.tags),
            ("appVersion", &mut self.app_version),
            ("kubeVersion", &mut self.kube_version),
        ] {
            document.update(name, target, line)?;
        }
        document.update("version", &mut self.version, Field::text)?;
        document.update("apiVersion", &mut self.api_version, Field::text)?;
        document.update("type", &mut self.chart_type, Field::text)?;
        document.update("sources", &mut self.sources, lines)?;
        document.update("keywords", &mut self.keywords, lines)?;
        document.update("deprecated", &mut self.deprecated, Field::boolean)?;
        document.update("annotations", &mut self.annotations, Field::text_map)?;
        document.update("maintainers", &mut self.maintainers, |field| field.list(Maintainer::read))?;
        document.update("dependencies", &mut self.dependencies, |field| field.list(Dependency::read))?;
        if self.api_version.is_empty() {
            self.api_version = "v1".into();
        }
        Ok(document.get("dependencies")?.is_some())
    }

    pub(super) fn check(&self) -> Result<()> {
        let refuse = |message: String, hint: &str| Err(Diagnostic::new(message).with_hint(hint));
        if self.api_version == "v3" {
            return refuse("charts of apiVersion v3 are not supported".into(), "use v2");
        }
        if matches!(self.name.as_str(), "" | "." | "..") || self.name.contains('/') {
            return refuse(format!("the name {:?} is not valid", self.name), "give the chart a name without a slash");
        }
        if !is_version(&self.version) {
            return refuse(format!("the version {:?} is not valid", self.version), "write one such as 1.2.3");
        }
        if !matches!(self.chart_type.as_str(), "" | "application" | "library") {
            return refuse(format!("the type {:?} is not valid", self.chart_type), "use application or library");
        }
        let mut names = HashSet::new();
        for Dependency { name, alias, .. } in &self.dependencies {
            if !alias.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-') {
                return refuse(format!("the alias {alias:?} is not valid"), "use letters, digits, - and _");
            }
            let name = if alias.is_empty() { name } else { alias };
            if !names.insert(name) {
                return refuse(format!("two dependencies are called {name:?}"), "give one of them an alias");
            }
        }
        Ok(())
    }

    pub(crate) fn is_library(&self) -> bool {
        self.chart_type == "library"
    }
}

impl Maintainer {
    fn read(field: Field<'_>) -> Result<Self> {
        let mut this = Self::default();
        field.update("name", &mut this.name, line)?;
        field.update("email", &mut this.email, line)?;
        field.update("url", &mut this.url, line)?;
        Ok(this)
    }
}

impl Dependency {
    fn read(field: Field<'_>) -> Result<Self> {
        let mut this = Self::default();
        field.update("name", &mut this.name, line)?;
        field.update("version", &mut this.version, line)?;
        field.update("repository", &mut this.repository, line)?;
        field.update("condition", &mut this.condition, line)?;
        field.update("tags", &mut this.tags, lines)?;
        field.update("enabled", &mut this.enabled, Field::boolean)?;
        field.update("import-values", &mut this.import_values, |field| field.list(Field::json))?;
        field.update("alias", &mut this.alias, Field::text)?;
        Ok(this)
    }
}

impl Lock {
    pub(super) fn read(file: &File) -> Result<Self> {
        let mut this = Self { generated: "0001-01-01T00:00:00Z".into(), digest: String::new(), dependencies: vec![] };
        if let Some(node) = first_document(&file.name, &file.data)? {
            let document = Field::document(&file.name, &node);
            document.update("generated", &mut this.generated, Field::text)?;
            document.update("digest", &mut this.digest, Field::text)?;
            document.update("dependencies", &mut this.dependencies, |field| field.list(Dependency::read))?;
        }
        Ok(this)
    }
}
