//! A generator's artifacts, as built from one state of its spec and its sources.

use std::collections::BTreeMap;
use std::sync::Arc;

use bowline_api::GeneratedArtifact;
use bowline_api::names::ORIGIN_REVISION;
use bowline_manifest::Digest;
use bowline_source::{Artifact, GenerateError, Generated, Generator, Limits, Tarball};

use crate::source::{Fetched, Snapshot};

/// The sources' files, by alias.
pub(super) type Inputs = BTreeMap<String, Arc<Snapshot>>;

pub(crate) struct Harvest {
    /// Of all that it was built from.
    pub(super) key: Digest,
    /// By the name of the ExternalArtifact.
    pub(in crate::source) products: BTreeMap<String, Product>,
}

#[derive(Clone)]
pub(in crate::source) struct Product {
    pub(super) labels: BTreeMap<String, String>,
    pub(in crate::source) outcome: Result<(Fetched, Tarball), String>,
}

impl PartialEq for Harvest {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Harvest {
    /// Blocks. An artifact whose files are as in `earlier` is not packed again.
    pub(super) fn build(
        key: Digest,
        generator: &Generator,
        inputs: &Inputs,
        earlier: Option<&Self>,
    ) -> Result<Self, GenerateError> {
        let trees = inputs.iter().map(|(alias, input)| (alias.as_str(), &*input.artifact.tree)).collect();
        let product = |Generated { spec, labels, artifact }| {
            let earlier = earlier.and_then(|it| it.products.get(&spec.name)?.outcome.as_ref().ok());
            let outcome = artifact.map_err(|error| error.to_string()).and_then(|artifact| {
                let tarball = match earlier.filter(|(fetched, _)| fetched.artifact == artifact) {
                    Some((_, tarball)) => *tarball,
                    None => artifact.write_tarball(std::io::sink()).map_err(|error| error.to_string())?,
                };
                Ok((describe(&spec, artifact, tarball, inputs), tarball))
            });
            (spec.name, Product { labels, outcome })
        };
        Ok(Self { key, products: generator.build(&trees, &Limits::default())?.into_iter().map(product).collect() })
    }
}

fn describe(spec: &GeneratedArtifact, artifact: Artifact, tarball: Tarball, inputs: &Inputs) -> Fetched {
    let input = |alias: &Option<String>| inputs.get(alias.as_ref()?.trim_start_matches('@'));
    let revision = input(&spec.revision).map(|input| input.edition.revision.clone());
    let origin = input(&spec.origin_revision).map(|input| input.origin_revision().unwrap_or(&input.edition.revision));
    Fetched {
        metadata: origin.map(|origin| (ORIGIN_REVISION.to_owned(), origin.to_owned())).into_iter().collect(),
        ..Fetched::new(revision.unwrap_or_else(|| format!("latest@{}", tarball.digest)), artifact)
    }
}

pub(in crate::source) fn file_name(tarball: &Tarball) -> String {
    format!("{}.tar.gz", tarball.digest.to_hex())
}
