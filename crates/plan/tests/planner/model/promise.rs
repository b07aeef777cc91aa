//! Which objects must keep their UIDs, worked out from the declarations alone.
//!
//! An object is safe while every state since it came to be wanted has had a unit that keeps it. A unit keeps all that
//! it declares, whether or not it can render. One that its parent cannot deploy keeps what it had claimed before and
//! what the very same commit moved to it.

use std::collections::{BTreeMap, BTreeSet};

use super::git::{Commit, Name, Spec};

/// The unit, its folder and an object declared there.
type Want = (Name, u8, Name);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Footing {
    Sound,
    /// Its own folder does not render.
    Broken,
    /// Its parent is broken or suspended.
    Stalled,
    /// A more distant ancestor is, or a rival declaration of the unit may prevail.
    Remote,
}

#[derive(Default)]
pub(super) struct Promise {
    safe: BTreeSet<Name>,
    ever_declared: BTreeSet<Name>,
    wants: BTreeMap<Want, Footing>,
    units: BTreeSet<Name>,
    commit: Commit,
    /// Declarations of units, with their folders, that a broken unit may still be claiming.
    past_specs: BTreeSet<(u8, Name, Spec)>,
    keepers: BTreeSet<Want>,
    /// Wants that the controller has had time to store as claims.
    claimed: BTreeSet<Want>,
}

impl Promise {
    pub(super) fn is_safe(&self, name: Name) -> bool {
        self.safe.contains(&name)
    }

    /// Moves on to a new state. `absent` is a unit that someone has just deleted, whoever declares it.
    pub(super) fn advance(&mut self, commit: &Commit, roots: &BTreeMap<Name, Spec>, absent: Option<Name>) {
        self.past_specs.extend(specs(commit));
        let rivals = if is_whole(commit) { specs(commit).collect() } else { self.past_specs.clone() };
        let wants = wants(commit, roots, &rivals, absent);
        self.claimed.retain(|want| wants.contains_key(want));
        // A unit's claims go with it.
        let keepers = loop {
            let (keepers, count) = (self.keepers_among(&wants, commit, absent.is_some()), self.claimed.len());
            self.claimed.retain(|(unit, ..)| roots.contains_key(unit) || keepers.iter().any(|want| want.2 == *unit));
            if self.claimed.len() == count {
                break keepers;
            }
        };
        let kept: BTreeSet<_> = keepers.iter().map(|want| want.2).collect();
        self.safe.retain(|name| kept.contains(name));
        self.safe.extend(kept.difference(&self.ever_declared));
        self.ever_declared.extend(commit.iter().flat_map(|folder| folder.manifests.keys()));
        self.units = wants.keys().map(|want| want.2).chain(roots.keys().copied()).collect();
        (self.wants, self.keepers, self.commit) = (wants, keepers, commit.clone());
    }

    fn keepers_among(&self, wants: &BTreeMap<Want, Footing>, commit: &Commit, is_by_hand: bool) -> BTreeSet<Want> {
        let keeps = |(want @ (unit, _, name), footing): (&Want, &Footing)| {
            let before = self.wants.get(want);
            let is_dropped = self.wants.keys().any(|old| old.2 == *name && !wants.contains_key(old))
                || self
                    .commit
                    .iter()
                    .zip(commit)
                    .any(|(old, new)| old.manifests.contains_key(name) && !new.manifests.contains_key(name));
            let is_kept = match footing {
                Footing::Sound => true,
                _ if self.claimed.contains(want) => true,
                _ if is_by_hand => false,
                Footing::Broken => true,
                Footing::Stalled if is_dropped => !self.units.contains(unit),
                _ => !is_dropped && self.keepers.contains(want) && before == Some(footing),
            };
            is_kept.then_some(*want)
        };
        wants.iter().filter_map(keeps).collect()
    }

    /// The controller has caught up, so no earlier state can excuse a deletion any more.
    pub(super) fn rest(&mut self) {
        let sound = self.wants.iter().filter(|(_, footing)| **footing == Footing::Sound);
        self.claimed.extend(sound.map(|(want, _)| *want));
        self.safe.extend(self.claimed.iter().map(|want| want.2));
        if is_whole(&self.commit) {
            self.past_specs = specs(&self.commit).collect();
        }
    }

    pub(super) fn forget_claims(&mut self, unit: Name) {
        self.claimed.retain(|want| want.0 != unit);
    }

    /// Only what has been claimed stays safe: the controller cannot know of a commit that it has not fetched.
    /// A unit that may thus be deleted takes its claims along.
    pub(super) fn keep_only_claims(&mut self, roots: &BTreeMap<Name, Spec>) {
        loop {
            self.safe.retain(|name| self.claimed.iter().any(|want| want.2 == *name));
            let count = self.claimed.len();
            self.claimed.retain(|(unit, ..)| roots.contains_key(unit) || self.safe.contains(unit));
            if self.claimed.len() == count {
                return;
            }
        }
    }
}

fn is_whole(commit: &Commit) -> bool {
    commit.iter().all(|folder| !folder.broken)
}

fn specs(commit: &Commit) -> impl Iterator<Item = (u8, Name, Spec)> {
    (0..).zip(commit).flat_map(|(index, folder)| {
        folder.manifests.iter().filter_map(move |(name, it)| Some((index, *name, it.spec()?)))
    })
}

fn wants(
    commit: &Commit,
    roots: &BTreeMap<Name, Spec>,
    rivals: &BTreeSet<(u8, Name, Spec)>,
    absent: Option<Name>,
) -> BTreeMap<Want, Footing> {
    let mut wants = BTreeMap::new();
    let mut pending: Vec<_> = roots.iter().map(|(unit, spec)| (*unit, *spec, Footing::Sound)).collect();
    while let Some((unit, spec, inherited)) = pending.pop() {
        let folder = &commit[usize::from(spec.folder)];
        let footing = if folder.broken { inherited.max(Footing::Broken) } else { inherited };
        let below = match inherited {
            Footing::Sound if folder.broken || spec.suspend => Footing::Stalled,
            Footing::Sound => Footing::Sound,
            _ => Footing::Remote,
        };
        for (name, manifest) in folder.manifests.iter().filter(|(name, _)| ![unit, **name].map(Some).contains(&absent))
        {
            if wants.get(&(unit, spec.folder, *name)).is_none_or(|known| footing < *known) {
                wants.insert((unit, spec.folder, *name), footing);
                let is_disputed = |child| rivals.iter().any(|it| it.0 != spec.folder && it.1 == *name && it.2 != child);
                pending.extend(
                    manifest.spec().map(|it| (*name, it, if is_disputed(it) { Footing::Remote } else { below })),
                );
            }
        }
    }
    wants
}
