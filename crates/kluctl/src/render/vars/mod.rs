//! Variable sources.

mod cluster;
mod git_files;

use std::collections::BTreeMap;
use std::sync::Arc;

use bowline_manifest::yaml::Node;
use bowline_manifest::yaml::record::{Decode, Decoder, Pairs, records};
use bowline_manifest::{Diagnostic, HttpRequest, Position, TreePath};
use serde_json::Value;

use super::Renderer;
use super::overlay::decrypted;
use crate::jinja::Scope;
use crate::repository::{GitRef, without_credentials};
use crate::source::{Remote, join, optional};
use crate::{Args, JsonPath, Result, document, merge_args};
use cluster::{ClusterKey, ClusterObject};
use git_files::GitFiles;

const UNSUPPORTED: [&str; 4] = ["awsSecretsManager", "azureKeyVault", "gcpSecretManager", "vault"];

/// A source as it is written. Its strings are templates, which see the sources before it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unrendered(Option<(Node, Position)>);

impl Decode for Unrendered {
    fn decode(node: &Node, _field: &str, decoder: &Decoder) -> Result<Self> {
        Ok(Self(decoder.position(node.line).map(|at| (node.clone(), at))))
    }
}

records! {
    struct VarsSource {
        ignore_missing: bool = "ignoreMissing",
        no_override: bool = "noOverride",
        sensitive: Option<bool> = "sensitive",
        multidoc: bool = "multidoc",
        target_path: String = "targetPath",
        when: String = "when",
        values: Option<Args> = "values",
        file: Option<String> = "file",
        git: Option<GitFile> = "git",
        git_files: Option<GitFiles> = "gitFiles",
        config_map: Option<ClusterKey> = "clusterConfigMap",
        secret: Option<ClusterKey> = "clusterSecret",
        object: Option<ClusterObject> = "clusterObject",
        environment: Option<Args> = "systemEnvVars",
        http: Option<Http> = "http",
    }

    struct GitFile {
        url: String = "url",
        reference: GitRef = "ref",
        path: String = "path",
    }

    struct Http {
        url: String = "url",
        method: Option<String> = "method",
        body: Option<String> = "body",
        headers: Pairs = "headers",
        json_path: Option<String> = "jsonPath",
    }
}

/// What a source gave.
enum Loaded {
    Value(Value),
    /// Why there is nothing, which `ignoreMissing` forgives.
    Missing(String),
}

type Load<'a> = Box<dyn Fn() -> Result<Loaded> + 'a>;

/// The loading of one source.
struct Loader<'a> {
    renderer: &'a Renderer<'a>,
    source: &'a VarsSource,
    scope: &'a Scope,
    at: &'a Position,
}

impl Renderer<'_> {
    pub(super) fn load_vars(&self, sources: &[Unrendered], scope: &mut Scope) -> Result<()> {
        for Unrendered(source) in sources {
            let (node, at) = source.as_ref().ok_or_else(|| Diagnostic::new("an entry of vars is empty"))?;
            self.load_source(node.clone(), at, scope).map_err(|error| error.at(at.clone()))?;
        }
        Ok(())
    }

    fn load_source(&self, mut node: Node, at: &Position, scope: &mut Scope) -> Result<()> {
        self.jinja.render_strings(&mut node, at, &Scope::alone(scope.variables.clone()))?;
        let unsupported = UNSUPPORTED.into_iter().find(|name| node.remove(name).is_some());
        let source: VarsSource = document::decode(&at.file, &node, "a variable source")?;
        if !self.jinja.holds(&source.when, at, scope)? {
            return Ok(());
        }
        if let Some(name) = unsupported {
            let error = Diagnostic::new(format!("the variable source {name} is not supported"));
            return Err(error.with_hint("use clusterSecret, or a file encrypted with SOPS"));
        }
        if source.multidoc && source.target_path.is_empty() {
            return Err(Diagnostic::new("multidoc needs targetPath"));
        }
        let value = match (Loader { renderer: self, source: &source, scope, at }).load()? {
            Loaded::Value(value) => value,
            Loaded::Missing(reason) if !source.ignore_missing => {
                return Err(Diagnostic::new(reason).with_hint("if it may be absent, set ignoreMissing"));
            }
            Loaded::Missing(_) if source.config_map.is_some() || source.secret.is_some() => return Ok(()),
            Loaded::Missing(_) => Args::new().into(),
        };
        let is_sensitive = source.secret.is_some() || source.object.is_some() || source.environment.is_some();
        if source.sensitive.unwrap_or(is_sensitive) {
            self.mark_secret(&value);
        }
        let Value::Object(mut loaded) = enclose(&source.target_path, value)? else {
            return Err(Diagnostic::new("the source does not give a mapping")
                .with_hint("name a variable for it with targetPath"));
        };
        let variables = Arc::make_mut(&mut scope.variables);
        if source.no_override {
            std::mem::swap(variables, &mut loaded);
        }
        merge_args(variables, loaded);
        Ok(())
    }

    fn mark_secret(&self, value: &Value) {
        match value {
            Value::String(text) => self.host.mark_secret(text),
            Value::Number(number) => self.host.mark_secret(&number.to_string()),
            Value::Array(items) => items.iter().for_each(|item| self.mark_secret(item)),
            Value::Object(map) => map.values().for_each(|member| self.mark_secret(member)),
            Value::Null | Value::Bool(_) => {}
        }
    }
}

fn enclose(target_path: &str, value: Value) -> Result<Value> {
    if target_path.is_empty() { Ok(value) } else { JsonPath::parse(target_path)?.enclose(value) }
}

fn strings(pairs: &Pairs) -> BTreeMap<String, String> {
    pairs.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
}

impl Loader<'_> {
    fn load(&self) -> Result<Loaded> {
        let source = self.source;
        let kinds: [Option<Load<'_>>; 9] = [
            self.given(&source.values, |_, values| Ok(Loaded::Value(values.clone().into()))),
            self.given(&source.file, |loader, path| loader.file(path, loader.scope)),
            self.given(&source.git, Self::git),
            self.given(&source.git_files, Self::git_files),
            self.given(&source.config_map, |loader, key| loader.cluster_key("ConfigMap", key)),
            self.given(&source.secret, |loader, key| loader.cluster_key("Secret", key)),
            self.given(&source.object, Self::cluster_object),
            self.given(&source.environment, |loader, names| Ok(Loaded::Value(loader.environment(names)?.into()))),
            self.given(&source.http, Self::http),
        ];
        match &kinds.into_iter().flatten().collect::<Vec<_>>()[..] {
            [load] => load(),
            _ => Err(Diagnostic::new("an entry of vars needs exactly one source").with_hint(
                "give one of values, file, git, gitFiles, clusterConfigMap, clusterSecret, clusterObject, systemEnvVars and http",
            )),
        }
    }

    fn given<'s, T>(&'s self, fields: &'s Option<T>, load: fn(&Self, &T) -> Result<Loaded>) -> Option<Load<'s>> {
        fields.as_ref().map(|fields| Box::new(move || load(self, fields)) as _)
    }

    fn parse(&self, name: &str, content: &[u8]) -> Result<Value> {
        if self.source.multidoc { document::read_all(name, content) } else { document::read(name, content) }
    }

    /// Renders a text that is not a file of the project, with the variables so far.
    fn render(&self, text: &str) -> Result<String> {
        self.renderer.jinja.render_text(text, self.at, &Scope::alone(self.scope.variables.clone()))
    }

    fn file(&self, path: &str, scope: &Scope) -> Result<Loaded> {
        let host = self.renderer.host;
        for file in scope.search_path.iter().filter_map(|directory| join(directory, path).ok()) {
            if scope.source.is_file(host, &file)? {
                let output = self.renderer.jinja.render_file(&file, scope)?;
                let (content, _) = decrypted(host, output.lines.file(), output.content)?;
                let value = self.parse(output.lines.file(), &content).map_err(|error| output.lines.locate(error))?;
                return Ok(Loaded::Value(if value.is_null() { Args::new().into() } else { value }));
            }
        }
        let searched: Vec<_> = scope.search_path.iter().map(|directory| scope.source.label(directory)).collect();
        Ok(Loaded::Missing(format!("the vars file {path} is not in {}", searched.join(", nor in "))))
    }

    fn git(&self, git: &GitFile) -> Result<Loaded> {
        document::require(&git.url, "url", &git.at)?;
        document::require(&git.path, "path", &git.at)?;
        let source = self.renderer.fetch(Remote::Git(git.reference.in_repository(&git.url)?))?;
        self.file(&git.path, &Scope { source, search_path: vec![TreePath::root()], ..self.scope.clone() })
    }

    /// Each leaf is `NAME` or `NAME:default`, and the value is YAML.
    fn environment(&self, names: &Args) -> Result<Args> {
        let mut values = Args::new();
        for (key, wanted) in names {
            values.extend(self.environment_value(key, wanted)?.map(|value| (key.clone(), value)));
        }
        Ok(values)
    }

    fn environment_value(&self, key: &str, wanted: &Value) -> Result<Option<Value>> {
        let (name, default) = match wanted {
            Value::Object(names) => {
                return Ok(Some(self.environment(names)?).filter(|map| !map.is_empty()).map(Value::from));
            }
            Value::Array(names) => {
                let values = names.iter().map(|name| Ok(self.environment_value(key, name)?.unwrap_or_default()));
                return values.collect::<Result<Value>>().map(Some);
            }
            Value::String(text) => {
                text.split_once(':').map_or((&**text, None), |(name, default)| (name, Some(default)))
            }
            _ => return Err(Diagnostic::new(format!("{key} in systemEnvVars is not the name of a variable"))),
        };
        let failure = format!("systemEnvVars cannot read {name}");
        let text = match (optional(self.renderer.host.environment(name), &failure)?, default) {
            (Some(text), _) => text,
            (None, Some("")) => return Ok(Some("".into())),
            (None, Some(default)) => default.into(),
            (None, None) if self.source.ignore_missing => return Ok(None),
            (None, None) => {
                let error = Diagnostic::new(format!("the environment variable {name} is not set"));
                return Err(error.with_hint(format!("set it, or give it a default with {name}:DEFAULT")));
            }
        };
        let value = document::read(name, text.as_bytes());
        value
            .map(Some)
            .map_err(|_| Diagnostic::new(format!("{failure}: it is not YAML")).with_hint("put quotes in its value"))
    }

    fn http(&self, http: &Http) -> Result<Loaded> {
        document::require(&http.url, "url", &http.at)?;
        let name = without_credentials(&http.url);
        let request = HttpRequest {
            method: http.method.clone().unwrap_or_else(|| "GET".into()),
            url: http.url.clone(),
            headers: strings(&http.headers),
            body: http.body.clone(),
        };
        let Some(body) = optional(self.renderer.host.request(&request), &format!("cannot load variables from {name}"))?
        else {
            return Ok(Loaded::Missing(format!("{name} answers with status 404")));
        };
        let value = self.parse(&name, &body)?;
        let Some(path) = &http.json_path else { return Ok(Loaded::Value(value)) };
        match JsonPath::parse(path)?.values(&value).first() {
            Some(Value::String(text)) => document::read(&name, text.as_bytes()).map(Loaded::Value),
            _ => Err(Diagnostic::new(format!("the answer of {name} has no string at {path}"))),
        }
    }
}
