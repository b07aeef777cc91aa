//! The revisions that a unit has deployed, and the one that a rollback keeps it at. These types are stored too.

use bowline_manifest::Digest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

const DEPLOYS_KEPT: usize = 10;
/// Fewer digits are a deploy's number.
const SHORTEST_HASH: usize = 7;

/// All that it takes to fetch the files of a revision again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    pub revision: String,
    pub content: Digest,
    /// Of the sources that the files were made from, in their order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<Provenance>,
}

impl Provenance {
    /// Stands for this revision together with those of the inputs.
    pub fn revisions(&self) -> Digest {
        Digest::of_parts([Digest::of(&self.revision)].into_iter().chain(self.inputs.iter().map(Self::revisions)))
    }
}

/// What a rollback can bring back. The rest of a unit's spec is always the present one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    /// Changes when the source moves.
    pub key: Digest,
    pub files: Provenance,
    pub path: String,
    /// Of a Helm release's values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<Digest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Fitness {
    /// It has had no verdict.
    Progressing,
    /// It stays so whatever happens later, since that is not the revision's doing.
    Healthy,
    Unhealthy,
    /// It was applied in part.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Deploy {
    pub number: u32,
    pub version: Version,
    /// Of what it rendered.
    pub objects: Digest,
    pub time: Timestamp,
    pub fitness: Fitness,
    /// A rollback has gone back past it, so no other chooses it unasked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undone: bool,
}

/// A run that has written a version to the cluster, or has found it there.
#[derive(Clone, Debug)]
pub struct Trial {
    pub version: Version,
    pub objects: Digest,
    pub fitness: Fitness,
    /// Where the dialect numbers its deploys itself.
    pub number: Option<u32>,
}

/// A rollback that is in force.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pin {
    /// Of the deploy that the unit stays at.
    pub number: u32,
    /// The key of the version that the source offered. The pin ends when it offers another.
    pub head: Digest,
    pub head_revision: String,
    pub since: Timestamp,
    /// The failure that set it off; `None` if it was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// Set if the unit never rendered the head, to which objects may have moved at this time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unrendered: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct History {
    /// Newest first. A rollback adds none.
    pub deploys: Vec<Deploy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pin: Option<Pin>,
    /// The request that the resource still makes, once it has been acted on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
    /// Why the head's failure has not been rolled back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setback: Option<Setback>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    pub request: Digest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Setback {
    /// The key of the version that has failed.
    pub head: Digest,
    pub cause: String,
    /// Another try would end the same way.
    pub is_final: bool,
}

impl Deploy {
    pub fn revision(&self) -> &str {
        &self.version.files.revision
    }

    fn is_fallback(&self) -> bool {
        self.fitness == Fitness::Healthy && !self.undone
    }
}

impl History {
    pub(super) fn is_blank(&self) -> bool {
        *self == Self::default()
    }

    /// The rollback in force, with the deploy that it has gone back to.
    pub fn pinned(&self) -> Option<(&Pin, &Deploy)> {
        let pin = self.pin.as_ref()?;
        Some((pin, self.deploys.iter().find(|deploy| deploy.number == pin.number)?))
    }

    /// Notes a run of the head. A revision that changes no object makes no entry, and so costs no write.
    pub fn note(&mut self, Trial { version, objects, fitness, number }: Trial, now: Timestamp) {
        let is_repeat = |it: &&mut Deploy| it.version.key == version.key || (it.objects == objects && !it.undone);
        let number = match self.deploys.first_mut().filter(is_repeat) {
            Some(newest) => {
                if newest.fitness != Fitness::Healthy {
                    newest.fitness = fitness;
                }
                (newest.objects, newest.undone) = (objects, false);
                (newest.number, newest.version.values) = (number.unwrap_or(newest.number), version.values);
                newest.number
            }
            None => {
                let number = number.unwrap_or_else(|| self.deploys.first().map_or(1, |it| it.number.saturating_add(1)));
                self.deploys.insert(0, Deploy { number, version, objects, time: now, fitness, undone: false });
                number
            }
        };
        // Helm counts from one again after an uninstall.
        let mut is_newest = true;
        self.deploys.retain(|deploy| std::mem::take(&mut is_newest) || deploy.number != number);
        if self.deploys.len() > DEPLOYS_KEPT {
            let is_only_fallback = self.deploys.iter().position(Deploy::is_fallback) == Some(DEPLOYS_KEPT);
            self.deploys.remove(DEPLOYS_KEPT - usize::from(is_only_fallback));
        }
    }

    /// Where a rollback goes unless it is told: to the last healthy deploy before the one that it undoes.
    ///
    /// A head that was not deployed, as one that cannot be built, is undone by staying at the newest.
    pub fn fallback(&self, is_head_deployed: bool) -> Option<&Deploy> {
        let pinned = self.pin.as_ref().and_then(|pin| self.deploys.iter().position(|it| it.number == pin.number));
        let skipped = pinned.map_or(usize::from(is_head_deployed), |position| position + 1);
        self.deploys.iter().skip(skipped).find(|deploy| deploy.is_fallback())
    }

    /// The deploys that `name` may mean, newest first: by number, or else by revision, its tag or the start of its hash.
    pub fn named(&self, name: &str) -> Vec<&Deploy> {
        let is_revision = |deploy: &&Deploy| {
            let (label, hash) = deploy.revision().rsplit_once('@').unwrap_or(("", deploy.revision()));
            let [digits, wanted] = [hash, name].map(|text| text.rsplit(':').next().unwrap_or_default());
            let is_start = deploy.revision().starts_with(name) || hash.starts_with(name) || digits.starts_with(name);
            [deploy.revision(), label].contains(&name)
                || (hash.contains(':') && wanted.len() >= SHORTEST_HASH && wanted.bytes().all(is_hex) && is_start)
        };
        match self.deploys.iter().find(|deploy| deploy.number.to_string() == name) {
            Some(deploy) => vec![deploy],
            None => self.deploys.iter().filter(is_revision).filter(|_| !name.is_empty()).collect(),
        }
    }

    pub fn roll_back(&mut self, pin: Pin) {
        for deploy in &mut self.deploys {
            deploy.undone = deploy.number != pin.number;
            if !deploy.undone {
                break;
            }
        }
        (self.pin, self.setback) = (Some(pin), None);
    }
}

fn is_hex(byte: u8) -> bool {
    byte.is_ascii_hexdigit()
}
