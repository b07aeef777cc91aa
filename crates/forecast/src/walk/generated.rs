//! The artifacts that ArtifactGenerators make of other sources.

use std::collections::BTreeMap;
use std::sync::Arc;

use bowline_api::{ArtifactGeneratorSpec, Spec as _};
use bowline_manifest::{Digest, ObjectId};
use bowline_plan::Desired;
use bowline_source::{Generator, Limits};

use super::Visit;
use super::sources::fails;
use super::supply::{Supplied, Supply};
use crate::{Problem, Unknown};

/// A generator's artifacts by name.
pub(super) type Harvest = Arc<BTreeMap<String, Result<Arc<Supply>, String>>>;

impl Visit<'_> {
    pub(super) fn generated(&self, id: &ObjectId, depth: usize) -> Supplied {
        let mut problem = Unknown::Undeclared(id.clone()).into();
        for generator in self.view.generators_in(&id.namespace) {
            let read = || ArtifactGeneratorSpec::decode(&generator.object).map(Arc::new).map_err(|it| it.to_string());
            let spec = self.walk.walker.generators.get(generator.digest, read);
            let is_named = super::world::names_artifact(&generator, &id.name);
            let is_input =
                |spec: &ArtifactGeneratorSpec| spec.sources.iter().any(|it| it.id(&generator.id.namespace) == *id);
            if !is_named && !spec.as_ref().is_ok_and(|spec| spec.path_pattern.is_some() && !is_input(spec)) {
                continue;
            }
            match spec
                .map_err(|cause| fails(&generator.id, cause))
                .and_then(|spec| self.harvest(&generator, &spec, depth))
            {
                Ok(harvest) => {
                    if let Some(made) = harvest.get(&id.name) {
                        return made.clone().map_err(|cause| fails(id, cause));
                    }
                }
                Err(error) => problem = error,
            }
        }
        Err(problem)
    }

    fn harvest(&self, generator: &Desired, spec: &ArtifactGeneratorSpec, depth: usize) -> Result<Harvest, Problem> {
        let input = |it: &bowline_api::GeneratorSource| self.source(&it.id(&generator.id.namespace), depth + 1);
        let inputs = spec.sources.iter().map(|it| Ok((it.alias.as_str(), input(it)?)));
        let inputs = inputs.collect::<Result<BTreeMap<_, _>, Problem>>()?;
        let key = Digest::of_parts(inputs.values().map(|input| input.key).chain([generator.digest]));
        let harvest = self.walk.walker.harvests.get(key, || {
            let trees = inputs.iter().map(|(alias, input)| (*alias, &*input.tree)).collect();
            let made = Generator::new(spec.clone()).and_then(|it| it.build(&trees, &Limits::default()));
            let describe = |made: bowline_source::Generated| {
                let revision =
                    made.spec.revision.and_then(|alias| inputs.get(alias.trim_start_matches('@'))?.revision.clone());
                let key = Digest::of_parts([key.as_ref(), made.spec.name.as_bytes()]);
                let supply =
                    made.artifact.map(|it| Supply::new(key, it.tree, revision).made_from(inputs.values()).into());
                (made.spec.name, supply.map_err(|error| error.to_string()))
            };
            Ok(Arc::new(made.map_err(|error| error.to_string())?.into_iter().map(describe).collect()))
        });
        harvest.map_err(|cause| fails(&generator.id, cause))
    }
}
