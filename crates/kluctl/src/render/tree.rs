//! Reading the tree of `deployment.yaml` files into a flat list of items.

use std::collections::BTreeMap;
use std::sync::Arc;

use bowline_manifest::yaml::record::Pairs;
use bowline_manifest::{Diagnostic, Position, RemoteOci, TreePath};
use indexmap::IndexSet;

use super::Renderer;
use super::config::{ItemConfig, Library, ProjectConfig};
use crate::jinja::Scope;
use crate::repository::GitProject;
use crate::source::{Remote, Source, join};
use crate::{Args, Barrier, Item, Result, args, document, marks};

const MAX_INCLUDE_DEPTH: usize = 50;
/// Includes count too.
const MAX_ITEMS: usize = 10_000;

/// An item whose objects are yet to be made.
pub(super) struct Planned {
    pub(super) item: Item,
    /// Its own directory, if it has one, is the first on the search path.
    pub(super) scope: Scope,
    pub(super) directory: Option<TreePath>,
    pub(super) is_hidden: bool,
    pub(super) is_recursive: bool,
    pub(super) only_renders: bool,
    pub(super) namespace: Option<String>,
    pub(super) labels: BTreeMap<String, String>,
    pub(super) annotations: BTreeMap<String, String>,
}

/// One `deployment.yaml`.
struct Level<'p> {
    /// The project that includes it, and the entry that does.
    parent: Option<(&'p Level<'p>, &'p ItemConfig)>,
    directory: TreePath,
    file: Position,
    config: ProjectConfig,
    scope: Scope,
}

impl Level<'_> {
    /// From this one outwards.
    fn ancestry(&self) -> impl Iterator<Item = &Level<'_>> {
        std::iter::successors(Some(self), |level| level.parent.map(|(parent, _)| parent))
    }

    fn tags(&self, own: Vec<String>) -> Vec<String> {
        let inherited = self.ancestry().flat_map(|level| {
            level.config.tags.iter().cloned().chain(level.parent.into_iter().flat_map(|(_, entry)| entry.tags()))
        });
        inherited.chain(own).collect::<IndexSet<_>>().into_iter().collect()
    }

    /// The nearest project wins.
    fn merged(&self, pairs: impl Fn(&ProjectConfig) -> &Pairs) -> BTreeMap<String, String> {
        let levels: Vec<_> = self.ancestry().collect();
        let all = levels.iter().rev().flat_map(|level| pairs(&level.config));
        all.map(|(key, value)| (key.to_string(), value.to_string())).collect()
    }
}

#[derive(Default)]
struct Plan {
    items: Vec<Planned>,
    entries_read: usize,
}

impl Renderer<'_> {
    pub(super) fn plan(&self, directory: &TreePath, variables: Arc<Args>) -> Result<Vec<Planned>> {
        let root = self.level(None, Source::default(), directory.clone(), variables)?;
        if !root.config.when.is_empty() {
            let error = Diagnostic::new("the root deployment project cannot have when").at(root.file);
            return Err(error.with_hint("put it on an item, or in an included project"));
        }
        if root.config.deployments.is_empty() {
            self.warn([Diagnostic::new("the project has no deployments").at(root.file.clone())]);
        }
        self.result.borrow_mut().common_labels = root.merged(|config| &config.common_labels);
        let mut plan = Plan::default();
        self.plan_level(&root, &mut plan)?;
        Ok(plan.items)
    }

    fn level<'p>(
        &self,
        parent: Option<(&'p Level<'p>, &'p ItemConfig)>,
        source: Source,
        directory: TreePath,
        variables: Arc<Args>,
    ) -> Result<Level<'p>> {
        let outer = || parent.into_iter().flat_map(|(parent, _)| parent.ancestry());
        if outer().count() >= MAX_INCLUDE_DEPTH {
            let error = Diagnostic::new(format!("projects are included deeper than the limit of {MAX_INCLUDE_DEPTH}"));
            return Err(error.with_hint("look for one that includes itself"));
        }
        let same_source = outer().filter(|level| level.scope.source.remote() == source.remote());
        let search_path = [&directory].into_iter().chain(same_source.map(|level| &level.directory)).cloned().collect();
        let mut scope = Scope { variables, source, search_path };
        let (file, config) = match scope.source.find_yaml(self.host, &directory, "deployment")? {
            Some(file) => (scope.source.label(&file), self.read_config(&file, &scope)?),
            None if parent.is_none() => {
                let whole = ItemConfig { path: Some(".".into()), ..ItemConfig::default() };
                (scope.source.label(&directory), ProjectConfig { deployments: vec![whole], ..ProjectConfig::default() })
            }
            None => {
                let error = Diagnostic::new(format!("{} has no deployment.yaml", scope.source.label(&directory)));
                return Err(error.with_hint("for a directory of manifests or a kustomization, write path, not include"));
            }
        };
        self.load_vars(&config.vars, &mut scope)?;
        Ok(Level { parent, directory, file: Position::whole_file(file), config, scope })
    }

    fn read_config(&self, file: &TreePath, scope: &Scope) -> Result<ProjectConfig> {
        let output = self.jinja.render_file(file, scope)?;
        let name = output.lines.file();
        let mut node = document::parse(name, &output.content).map_err(|error| output.lines.locate(error))?;
        output.lines.renumber(&mut node);
        document::decode(name, &node, "a deployment project")
    }

    fn plan_level(&self, level: &Level<'_>, plan: &mut Plan) -> Result<()> {
        if !self.jinja.holds(&level.config.when, &level.file, &level.scope)? {
            return Ok(());
        }
        for entry in &level.config.deployments {
            let at = entry.at.clone().unwrap_or_else(|| level.file.clone());
            self.plan_entry(level, entry, &at, plan).map_err(|error| error.at(at))?;
        }
        Ok(())
    }

    fn plan_entry(&self, level: &Level<'_>, entry: &ItemConfig, at: &Position, plan: &mut Plan) -> Result<()> {
        entry.check()?;
        plan.entries_read += 1;
        if plan.entries_read > MAX_ITEMS {
            return Err(Diagnostic::new(format!(
                "the project has more deployment items than the limit of {MAX_ITEMS}"
            )));
        }
        if !self.jinja.holds(&entry.when, at, &level.scope)? {
            return Ok(());
        }
        if !entry.is_include() {
            plan.items.push(self.plan_item(level, entry, at)?);
            return Ok(());
        }
        let idle = [
            ("deleteObjects", !entry.delete_objects.is_empty()),
            ("waitReadinessObjects", !entry.wait_objects.is_empty()),
            ("onlyRender", entry.only_render),
            ("alwaysDeploy", entry.always_deploy),
            ("skipDeleteIfTags", entry.skip_delete_if_tags),
        ];
        self.warn(idle.into_iter().filter(|(_, is_given)| *is_given).map(|(field, _)| {
            Diagnostic::new(format!("{field} has no effect on an include"))
                .at(at.clone())
                .with_hint("put it on an item")
        }));
        self.plan_level(&self.include(level, entry)?, plan)?;
        if entry.barrier {
            let barrier = ItemConfig { barrier: true, message: entry.message.clone(), ..ItemConfig::default() };
            plan.items.push(self.plan_item(level, &barrier, at)?);
        }
        Ok(())
    }

    fn include<'p>(&self, level: &'p Level<'p>, entry: &'p ItemConfig) -> Result<Level<'p>> {
        let (source, directory) = if let Some(GitProject(git)) = &entry.git {
            document::require(&git.url, "url", &git.at)?;
            (self.fetch(Remote::Git(git.reference.in_repository(&git.url)?))?, join(&TreePath::root(), &git.directory)?)
        } else if let Some(oci) = &entry.oci {
            document::require(&oci.url, "url", &oci.at)?;
            let given = |value: &Option<String>| value.clone().filter(|value| !value.is_empty());
            let remote = RemoteOci {
                url: oci.url.clone(),
                tag: given(&oci.reference.tag),
                digest: given(&oci.reference.digest),
            };
            (self.fetch(Remote::Oci(remote))?, join(&TreePath::root(), &oci.directory)?)
        } else {
            (level.scope.source.clone(), join(&level.directory, entry.include.as_deref().unwrap_or_default())?)
        };
        let directory = source.directory(self.host, directory)?;
        let mut scope = level.scope.clone();
        match source.find_yaml(self.host, &directory, ".kluctl-library")? {
            Some(file) => {
                let library: Library = document::read(&source.label(&file), &source.read(self.host, &file)?)?;
                let place = entry.at.as_ref().unwrap_or(&level.file);
                let args =
                    args::complete(&library.args, entry.args.clone(), |_| format!("set it under args at {place}"))?;
                let mut variables = if entry.pass_vars { (*scope.variables).clone() } else { Args::new() };
                variables.insert("args".into(), args.into());
                scope.variables = variables.into();
            }
            None if entry.args.is_empty() => {}
            None => self.warn([Diagnostic::new("args has no effect, since the included project is not a library")
                .at(entry.at.clone())
                .with_hint("give it a .kluctl-library.yaml, or use vars")]),
        }
        self.load_vars(&entry.vars, &mut scope)?;
        self.level(Some((level, entry)), source, directory, scope.variables)
    }

    fn plan_item(&self, level: &Level<'_>, entry: &ItemConfig, at: &Position) -> Result<Planned> {
        let mut scope = level.scope.clone();
        let directory =
            entry.path.as_ref().map(|path| scope.source.directory(self.host, join(&level.directory, path)?));
        let directory = directory.transpose()?;
        self.load_vars(&entry.vars, &mut scope)?;
        scope.search_path.splice(..0, directory.clone());
        let configs = || level.ancestry().map(|level| &level.config);
        let item = Item {
            directory: directory.as_ref().map(TreePath::to_string),
            tags: level.tags(entry.tags()),
            delete_objects: entry.delete_objects.clone(),
            wait_objects: entry.wait_objects.clone(),
            wait_readiness: entry.wait_readiness,
            barrier: entry.barrier.then(|| Barrier { message: entry.message.clone() }),
            ignore_for_diff: configs().flat_map(|config| config.ignore_for_diff.clone()).collect(),
            conflict_resolution: configs().flat_map(|config| config.conflict_resolution.clone()).collect(),
            ..Item::new(at.clone())
        };
        let mut labels = level.merged(|config| &config.common_labels);
        let discriminator = Some(self.target.discriminator.clone()).filter(|value| !value.is_empty());
        labels.extend(discriminator.map(|value| (marks::DISCRIMINATOR.into(), value)));
        labels
            .extend(item.tags.iter().enumerate().map(|(number, tag)| (format!("{}{number}", marks::TAG), tag.clone())));
        let mut annotations = level.merged(|config| &config.common_annotations);
        annotations.extend(item.directory.clone().map(|directory| (marks::ITEM_DIRECTORY.into(), directory)));
        annotations.extend(entry.skip_delete_if_tags.then(|| (marks::SKIP_DELETE_IF_TAGS.into(), "true".into())));
        let is_exempt = entry.only_render || entry.always_deploy || entry.barrier;
        Ok(Planned {
            is_hidden: !is_exempt && !self.options.filter.admits(&item.tags, item.directory.as_deref()),
            is_recursive: entry.recursive,
            only_renders: entry.only_render,
            namespace: configs().find_map(|config| config.override_namespace.clone()),
            item,
            scope,
            directory,
            labels,
            annotations,
        })
    }
}
