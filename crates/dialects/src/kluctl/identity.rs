//! Which unit a deploy from the command line is, and when another takes its ledger over.

use std::collections::HashSet;

use bowline_kluctl::{Args, RepoKey, Target};
use bowline_manifest::{Digest, ObjectId};
use bowline_plan::command_line::{self, KLUCTL_TARGET};
use bowline_plan::{Ledger, UnitId};
use serde_json::Value;

use super::Deployment;

/// What tells one deployment from all others in a cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    project: String,
    target: String,
    discriminator: String,
    /// They stand in for a discriminator, since one target may be deployed several times with different ones.
    args: String,
}

impl Identity {
    /// `project` is as `Identity::project` gives it, or for one that has no remote, its folder on this machine. `args`
    /// are those that the caller has given.
    pub fn new(project: String, target: &Target, args: &Args) -> Self {
        let args = if target.discriminator.is_empty() { Value::from(args.clone()).to_string() } else { String::new() };
        Self { project, target: target.name.clone(), discriminator: target.discriminator.clone(), args }
    }

    /// `folder` is the project's within the repository.
    pub fn project(repository: &RepoKey, folder: &str) -> String {
        let segments: Vec<_> = folder.split('/').filter(|segment| !matches!(*segment, "" | ".")).collect();
        format!("{repository}//{}", segments.join("/"))
    }

    /// The name is a label for people, and then a hash of each part.
    pub fn unit(&self, namespace: &str) -> UnitId {
        const LABEL_LENGTH: usize = 30;
        let label = [&self.discriminator, &self.target].into_iter().find(|text| !text.is_empty());
        let label = label.map_or("default".into(), |text| text.to_ascii_lowercase());
        let words: Vec<_> = label.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
        let label = format!("{:.LABEL_LENGTH$}", words.join("-"));
        let name = format!("{}-{}", label.trim_end_matches('-'), self.hashes().join("-"));
        command_line::unit(KLUCTL_TARGET, namespace, name.trim_start_matches('-'))
    }

    /// Of the project, the target and the discriminator.
    fn hashes(&self) -> [String; 3] {
        let discriminator = if self.discriminator.is_empty() { &self.args } else { &self.discriminator };
        [&self.project, &self.target, discriminator].map(|part| format!("{:.8}", Digest::of(part).to_hex()))
    }

    /// Whether a predecessor's object becomes the unit's own. Likeness of two ledgers is no reason to prune.
    pub fn inherits(&self, predecessor: &UnitId, id: &ObjectId, deployment: &Deployment) -> bool {
        predecessor.name == self.unit("").name
            || deployment.hidden.contains_key(id)
            || deployment.objects().any(|desired| desired.id == *id)
    }

    /// Whether a unit may be this very deployment with other arguments, which only a discriminator would rule out.
    pub fn resembles(&self, unit: &UnitId) -> bool {
        let [project, target, _] = self.hashes();
        self.discriminator.is_empty() && unit.name.rsplit('-').skip(1).take(2).eq([&*target, &*project])
    }

    /// Whether the command line has kept this ledger for the same deployment.
    ///
    /// Besides one of this very identity, that is one of the same target that has
    /// - the same discriminator and mostly the same objects, as when the project is known by another address, or
    /// - no discriminator, the same arguments and the very same objects, or
    /// - the same project and no object that is not wanted here, as when the discriminator has changed, or
    /// - the same project and half of the same objects, if there is no discriminator and an argument has changed.
    pub fn continues(&self, ledger: &Ledger, deployment: &Deployment) -> bool {
        let [project, target, discriminator] = self.hashes();
        let mut parts = ledger.unit.name.rsplit('-');
        let [same_discriminator, same_target, same_project] =
            [&discriminator, &target, &project].map(|hash| parts.next() == Some(hash));
        if !(same_target && command_line::is_unit(&ledger.unit) && ledger.unit.kind == KLUCTL_TARGET) {
            return false;
        }
        let wanted: HashSet<_> =
            deployment.objects().map(|desired| &desired.id).chain(deployment.hidden.keys()).collect();
        let mut claimed: Vec<_> = ledger.claims.objects.keys().collect();
        let is_covered = !claimed.is_empty() && claimed.iter().all(|id| wanted.contains(id));
        let is_identical = is_covered && claimed.len() == wanted.len();
        // Separate deployments often have their Namespace or their CRDs in common.
        if claimed.iter().any(|id| !id.namespace.is_empty()) {
            claimed.retain(|id| !id.namespace.is_empty());
        }
        let shared = claimed.iter().filter(|id| wanted.contains(*id)).count();
        match (same_project, same_discriminator) {
            (true, true) => true,
            (false, true) if self.discriminator.is_empty() => is_identical,
            (false, true) => shared * 2 > claimed.len(),
            (true, false) if self.discriminator.is_empty() => shared > 0 && shared * 2 >= claimed.len(),
            (true, false) => is_covered,
            (false, false) => false,
        }
    }
}
