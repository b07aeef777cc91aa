//! From an ArtifactGenerator's spec and its sources' files to the files of its artifacts.

mod copy;
mod expand;
mod merge;
mod wildcard;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bowline_api::{ArtifactGeneratorSpec, CopyOperation, GeneratedArtifact};
use bowline_manifest::Tree;

use self::copy::Stage;
use super::Artifact;
use crate::Limits;
use crate::limits::Budget;

/// Why a generator, or one of its artifacts, cannot be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct GenerateError(String);

impl From<crate::Error> for GenerateError {
    fn from(error: crate::Error) -> Self {
        Self(error.to_string())
    }
}

/// One artifact of a generator.
#[derive(Debug)]
pub struct Generated {
    /// With the names from `pathPattern` filled in.
    pub spec: GeneratedArtifact,
    /// Those names, as labels.
    pub labels: BTreeMap<String, String>,
    pub artifact: Result<Artifact, GenerateError>,
}

/// A spec whose parts agree with one another.
pub struct Generator(ArtifactGeneratorSpec);

impl Generator {
    pub fn new(spec: ArtifactGeneratorSpec) -> Result<Self, GenerateError> {
        let (mut aliases, mut names) = (BTreeSet::new(), BTreeSet::new());
        if let Some(twice) = spec.sources.iter().find(|source| !aliases.insert(source.alias.as_str())) {
            return Err(GenerateError(format!("two sources have the alias {:?}; rename one", twice.alias)));
        }
        for artifact in &spec.artifacts {
            if !names.insert(&artifact.name) {
                return Err(GenerateError(format!("two artifacts have the name {:?}; rename one", artifact.name)));
            }
            if spec.path_pattern.is_none() {
                expand::check_name(&artifact.name).map_err(GenerateError)?;
            }
            if let Some(unknown) = artifact.revision.as_ref().filter(|it| !aliases.contains(it.trim_start_matches('@')))
            {
                let name = &artifact.name;
                return Err(GenerateError(format!("the revision of {name}: {}", no_such_alias(unknown))));
            }
        }
        Ok(Self(spec))
    }

    /// Builds every artifact from `sources`, which are by alias. One that fails does not stop the others; the whole
    /// fails only if it is not known which artifacts there are.
    pub fn build(&self, sources: &BTreeMap<&str, &Tree>, limits: &Limits) -> Result<Vec<Generated>, GenerateError> {
        let wanted = match &self.0.path_pattern {
            Some(pattern) => expand::expand(pattern, &self.0.artifacts, sources)
                .map_err(|cause| GenerateError(format!("spec.pathPattern {pattern:?}: {cause}")))?,
            None => self.0.artifacts.iter().map(|artifact| (artifact.clone(), BTreeMap::new())).collect(),
        };
        // Copies share their bytes with the source. What is new is charged here, for all artifacts together.
        let mut memory = Budget::new(limits.unpacked_bytes, "bytes of generated files");
        let build = |(spec, labels): (GeneratedArtifact, _)| {
            let artifact = assemble(&spec.copy, sources, Stage::new(limits, &mut memory));
            Generated { spec, labels, artifact }
        };
        Ok(wanted.into_iter().map(build).collect())
    }
}

fn assemble(
    operations: &[CopyOperation],
    sources: &BTreeMap<&str, &Tree>,
    mut stage: Stage<'_>,
) -> Result<Artifact, GenerateError> {
    for operation in operations {
        let CopyOperation { from, to, .. } = operation;
        let copied = locate(from, sources).and_then(|(tree, path)| stage.copy(tree, path, operation));
        copied.map_err(|cause| GenerateError(format!("cannot copy {from} to {to}: {cause}")))?;
    }
    Ok(Artifact { tree: Arc::new(stage.finish()?) })
}

/// Reads `@ALIAS/PATH`.
fn locate<'a>(text: &'a str, sources: &BTreeMap<&str, &'a Tree>) -> Result<(&'a Tree, &'a str), String> {
    let (alias, path) = text.strip_prefix('@').and_then(|it| it.split_once('/')).ok_or("write it as @ALIAS/PATH")?;
    Ok((sources.get(alias).ok_or_else(|| no_such_alias(alias))?, path))
}

fn no_such_alias(alias: &str) -> String {
    format!("no source has the alias {:?}; add it to spec.sources", alias.trim_start_matches('@'))
}
