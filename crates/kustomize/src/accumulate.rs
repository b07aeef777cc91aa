//! One kustomization's turn: gather its resources, generate, apply its components, then transform.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use bowline_manifest::Diagnostic;
use bowline_manifest::yaml::record::Located;
use bowline_manifest::yaml::{Node, Text};
use bowline_patch::Schemas;

use crate::config::Config;
use crate::load::{Included, KustomizationFile, Scope};
use crate::model::{Kustomization, Var};
use crate::origin::ORIGIN;
use crate::set::ResourceSet;
use crate::state::Build;
use crate::steps::Turn;
use crate::{Result, vars};

/// The only version that the `openapi` field can name.
const BUILTIN_SCHEMA_VERSION: &str = "v1.21.2";

/// What a kustomization hands to the one that includes it.
pub(crate) struct Accumulator {
    pub(crate) set: ResourceSet,
    pub(crate) config: Option<Arc<Config>>,
    pub(crate) vars: BTreeMap<Text, Var>,
}

impl Accumulator {
    pub(crate) fn new(build: &Build<'_>) -> Self {
        Self { set: ResourceSet::new(build.schemas.clone()), config: None, vars: BTreeMap::new() }
    }

    /// Runs a kustomization on top of what has been gathered, which is nothing unless it is a component.
    pub(crate) fn run(&mut self, build: &mut Build<'_>, scope: &Scope<'_>, file: &KustomizationFile) -> Result<()> {
        let spec = &file.spec;
        let outer_namespace = build.helm_namespace.clone();
        if !spec.namespace.text.is_empty() {
            build.helm_namespace = Some(spec.namespace.text.to_string());
        }
        scope.survey(build, file)?;
        choose_schemas(build, scope, spec).map_err(|error| error.at(spec.at.clone()))?;
        spec.resources.iter().try_for_each(|entry| self.include(build, scope, entry))?;
        Config::gather(&mut self.config, Some(Config::configured(build, scope, spec)?))?;
        Config::gather(&mut self.config, Config::of_crds(build, scope, spec)?)?;

        self.set.use_schemas(&build.schemas)?;
        Turn { build, scope, file, set: &mut self.set }.generate()?;
        for entry in &spec.components {
            self.apply_component(build, scope, entry).map_err(|error| error.at(entry.at.clone()))?;
        }
        self.set.use_schemas(&build.schemas)?;
        let config = self.config.clone().unwrap_or_default();
        Turn { build, scope, file, set: &mut self.set }
            .transform(&config)
            .map_err(|error| error.at(spec.at.clone()))?;
        for var in &spec.vars {
            vars::bind(&mut self.set, var)?;
            self.add_var(var.clone())?;
        }
        build.helm_namespace = outer_namespace;
        Ok(())
    }

    /// Adds a file's objects or a base's result.
    pub(crate) fn include(&mut self, build: &mut Build<'_>, scope: &Scope<'_>, entry: &Located) -> Result<()> {
        let mut include = || match scope.include(build, &entry.text)? {
            Included::Objects(objects) => {
                let origin = build.tracking.origins.then(|| Node::string(scope.origin.join(&entry.text).of_file()));
                objects.into_iter().try_for_each(|mut resource| {
                    build.budget.add_object()?;
                    if let Some(origin) = &origin {
                        resource.annotate(ORIGIN, origin.clone());
                    }
                    self.set.push(resource)
                })
            }
            Included::Directory(inner) => {
                let file = inner.kustomization(build)?;
                if file.spec.is_component() {
                    return Err(
                        Diagnostic::new(format!("{} is a Component", entry.text)).with_hint("list it under components")
                    );
                }
                let mut base = Self::new(build);
                base.run(build, &inner, &file)?;
                self.set.append(base.set)?;
                Config::gather(&mut self.config, base.config)?;
                base.vars.into_values().try_for_each(|var| self.add_var(var))
            }
        };
        include().map_err(|error: Diagnostic| error.at(entry.at.clone()))
    }

    fn apply_component(&mut self, build: &mut Build<'_>, scope: &Scope<'_>, entry: &Located) -> Result<()> {
        let inner = scope.enter(build, &entry.text)?;
        let file = inner.kustomization(build)?;
        if !file.spec.is_component() {
            let error = Diagnostic::new(format!("{} is not a Component", entry.text));
            return Err(error.with_hint("list it under resources, or give it kind: Component"));
        }
        self.run(build, &inner, &file)?;
        // Merging into nothing is not idle: it drops the specs that a narrower one overlaps.
        let config = self.config.take();
        Config::gather(&mut self.config, config)?;
        self.set.check_unique()
    }

    fn add_var(&mut self, var: Var) -> Result<()> {
        let (name, at) = (var.name.clone(), var.at.clone());
        match self.vars.insert(name.clone(), var).map(|earlier| earlier.at) {
            None => Ok(()),
            Some(earlier) => {
                let earlier = earlier.map_or_else(String::new, |position| format!(", at {position}"));
                Err(Diagnostic::new(format!("the var {name} is defined already{earlier}")).at(at))
            }
        }
    }
}

fn choose_schemas(build: &mut Build<'_>, scope: &Scope<'_>, spec: &Kustomization) -> Result<()> {
    let path = spec.openapi.get("path").map(|path| Located { text: path.clone(), ..Located::default() });
    let content = path.map(|path| scope.read(build, &path)).transpose()?;
    if build.schemas_chosen {
        return Ok(());
    }
    match (content, spec.openapi.get("version").map(Text::as_str)) {
        (Some(_), Some(_)) => {
            return Err(Diagnostic::new("openapi has both a path and a version").with_hint("keep one"));
        }
        (Some(content), None) => {
            let schemas = Schemas::from_openapi(content.json()?);
            build.schemas = Rc::new(if build.builtin_schemas_used { schemas.with_builtin() } else { schemas });
        }
        (None, None | Some("")) => return Ok(()),
        (None, Some(BUILTIN_SCHEMA_VERSION)) => {}
        (None, Some(other)) => {
            let error = Diagnostic::new(format!("the OpenAPI version {other} is not built in"));
            return Err(error.with_hint(format!("use {BUILTIN_SCHEMA_VERSION} or a path")));
        }
    }
    build.schemas_chosen = true;
    Ok(())
}
