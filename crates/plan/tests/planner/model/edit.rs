//! What people do to the repository and the cluster.

use std::collections::BTreeMap;

use fastrand::Rng;
use jiff::SignedDuration;

use super::git::{
    Commit, Dialect, FIRST_RELEASE, FIRST_VALUES, FOLDERS, Manifest, Name, REPOSITORIES, SOURCES, Spec, THINGS, UNITS,
    Values, copy_values,
};
use super::verdict::Excuses;
use super::{Violation, World};

/// Units up to this one are made by hand, and the rest are declared in Git.
const FIRST_NESTED: u8 = 3;

pub(crate) struct Author {
    rng: Rng,
    /// Of each unit, for a kind is part of a name.
    dialects: BTreeMap<Name, Dialect>,
    commit: Commit,
    roots: BTreeMap<Name, Spec>,
    excuses: Excuses,
}

impl Author {
    /// Writes a first commit and makes the first units. The controller has not started.
    pub(crate) fn begin(seed: u64, world: &mut World) -> Self {
        use Dialect::{App, Flux, Helm, Kluctl};
        let mut rng = Rng::with_seed(!seed);
        let (readers, carriers): (&[_], &[_]) = match rng.u8(..4) {
            0 => (&[Flux], &[Helm]),
            1 => (&[App, Kluctl], &[App]),
            _ => (&[Flux, App, Kluctl], &[Helm, App]),
        };
        world.shared.borrow_mut().has_repositories = readers.contains(&Flux);
        let mut dialect = |unit| *rng.choice(if unit < FIRST_RELEASE { readers } else { carriers }).unwrap();
        let mut author = Self {
            dialects: (0..UNITS).map(|unit| (Name::Unit(unit), dialect(unit))).collect(),
            rng,
            commit: Commit::default(),
            roots: BTreeMap::new(),
            excuses: Excuses::default(),
        };
        for index in 0..author.rng.u8(1..=FIRST_NESTED) {
            let spec = author.spec(Name::Unit(index), index);
            author.set_root(world, Name::Unit(index), spec);
        }
        (0..author.rng.u8(..3)).for_each(|_| author.add_unit());
        (0..author.rng.u8(2..6)).for_each(|_| author.add_thing());
        author.push(world);
        author
    }

    /// Has several folders declare one object, in two or three ways.
    pub(crate) fn quarrel(&mut self, world: &mut World) {
        for _ in 0..4 {
            let (folder, manifest) = (self.deployed_folder(), Manifest::Thing { value: self.rng.u8(..3), version: 1 });
            self.commit[folder].manifests.insert(Name::Thing(0), manifest);
        }
        self.push(world);
    }

    /// Makes a few changes, with the controller anywhere in its work at each.
    pub(crate) fn carry_on(&mut self, world: &mut World) -> Result<(), Violation> {
        for _ in 0..self.rng.u8(1..8) {
            match self.rng.u8(..8) {
                0..3 => world.come_to_rest()?,
                3 => self.outage(world)?,
                _ => _ = world.run(self.rng.usize(..60))?,
            }
            if self.rng.u8(..4) == 0 {
                world.shared.borrow_mut().now += SignedDuration::from_mins(6);
            }
            match self.rng.u8(..20) {
                0..13 => self.commit_something(world),
                13..16 => self.act_by_hand(world),
                _ => self.crash(world),
            }
        }
        Ok(())
    }

    /// Repairs every folder, resumes every unit and checks what the cluster comes to.
    pub(crate) fn finish(mut self, world: &mut World) -> Result<(), Violation> {
        world.come_to_rest()?;
        let before = self.commit.clone();
        for folder in &mut self.commit {
            folder.broken = false;
            for manifest in folder.manifests.values_mut() {
                if let Manifest::Unit(spec) = manifest {
                    spec.suspend = false;
                }
            }
        }
        if self.commit != before {
            self.push(world);
        }
        for (unit, spec) in self.roots.clone().into_iter().filter(|(_, spec)| spec.suspend) {
            self.set_root(world, unit, Spec { suspend: false, ..spec });
        }
        world.come_to_rest()?;
        world.check(&self.excuses)
    }

    fn outage(&mut self, world: &mut World) -> Result<(), Violation> {
        world.come_to_rest()?;
        self.commit_something(world);
        world.shared.borrow_mut().outage = self.rng.u8(1..4);
        world.come_to_rest()
    }

    fn commit_something(&mut self, world: &mut World) {
        for _ in 0..self.rng.u8(1..4) {
            self.edit();
        }
        self.push(world);
    }

    fn edit(&mut self) {
        let Some((from, name, manifest)) = self.declaration() else { return self.add_thing() };
        let to = self.deployed_folder();
        match (self.rng.u8(..18), manifest) {
            (0, _) => self.add_thing(),
            (1, _) => self.add_unit(),
            (2 | 3, _) => _ = self.commit[from].manifests.remove(&name),
            (4..8, _) => self.relocate(from, name, to),
            (8, _) => _ = self.commit[to].manifests.insert(name, manifest),
            (9, _) => self.commit[to].broken ^= true,
            (10, _) => {
                self.relocate(from, name, to);
                self.commit[to].broken = true;
            }
            (11, _) => {
                self.add_unit();
                let to = self.deployed_folder();
                self.relocate(from, name, to);
            }
            (12 | 13, Manifest::Thing { value, version }) => {
                self.commit[to].manifests.insert(name, Manifest::Thing { value: (value + 1) % 3, version });
            }
            (14 | 15, Manifest::Thing { value, version }) => {
                self.rewrite(name, name, Manifest::Thing { value, version: 3 - version });
            }
            (_, Manifest::Thing { value, version }) => {
                self.rewrite(name, name, Manifest::Thing { value: (value + 1) % 3, version });
            }
            (12 | 13, Manifest::Unit(spec)) => self.rename(name, spec),
            (15, Manifest::Unit(spec)) if spec.dialect != Dialect::Flux && spec.values.is_none() => {
                let Spec { source, combines, .. } = self.spec(name, spec.folder);
                self.rewrite(name, name, Manifest::Unit(Spec { source, combines, ..spec }));
            }
            (14 | 15, Manifest::Unit(spec)) if spec.values.is_none() => self.repoint(name, spec),
            (_, Manifest::Unit(spec)) => {
                let spec = self.toggle(spec);
                self.rewrite(name, name, Manifest::Unit(spec));
            }
        }
    }

    fn act_by_hand(&mut self, world: &mut World) {
        let (root, thing) = (self.rng.u8(..FIRST_NESTED), Name::Thing(self.rng.u8(..THINGS)));
        let unit = Name::Unit(root);
        let is_free = world.shared.borrow().cluster.get(unit).is_none();
        match (self.rng.u8(..6), self.roots.get(&unit).copied()) {
            (0, _) => self.delete_by_hand(world, thing),
            (1, _) => {
                let nested = Name::Unit(self.rng.u8(FIRST_NESTED..UNITS));
                self.delete_by_hand(world, nested);
            }
            (2 | 3, Some(_)) => self.delete_by_hand(world, unit),
            (_, Some(spec)) => {
                let spec = self.toggle(spec);
                self.set_root(world, unit, spec);
            }
            (_, None) if is_free => {
                let spec = self.spec(unit, root);
                self.set_root(world, unit, spec);
            }
            _ => {}
        }
    }

    fn delete_by_hand(&mut self, world: &World, name: Name) {
        let state = &mut *world.shared.borrow_mut();
        state.tell(|| format!("{name:?} is deleted by hand"));
        state.cluster.delete(name);
        if matches!(name, Name::Unit(_)) {
            self.roots.remove(&name);
            state.promise.advance(&self.commit, &self.roots, Some(name));
            if state.memory.fetched.values().any(|commit| commit + 1 < state.commits.len()) {
                state.promise.keep_only_claims(&self.roots);
            }
            state.promise.advance(&self.commit, &self.roots, None);
        }
    }

    fn crash(&mut self, world: &mut World) {
        {
            let state = &mut *world.shared.borrow_mut();
            let unit = Name::Unit(self.rng.u8(..UNITS));
            match self.rng.u8(..6) {
                // Nothing records a deleted unit but its ledger, so the loss of that one cannot be made good.
                0 | 1 if state.cluster.get(unit).is_some_and(|live| live.record.finalizer) => {
                    state.tell(|| format!("the ledger of {unit:?} is lost"));
                    state.cluster.ledgers.remove(&unit);
                    state.promise.forget_claims(unit);
                    self.excuses.lost_ledger = true;
                }
                2 => {
                    if self.rng.bool() {
                        state.cluster.id.push('+');
                    }
                    state.tell(|| "the cluster is restored from a backup".into());
                    state.cluster.restore(state.now);
                    self.excuses.restore = true;
                }
                _ => {}
            }
        }
        world.restart();
    }

    fn push(&mut self, world: &mut World) {
        copy_values(&mut self.commit);
        {
            let state = &mut *world.shared.borrow_mut();
            let revision = state.commits.len();
            state.tell(|| format!("r{revision}: {:?}", self.commit.iter().enumerate().collect::<BTreeMap<_, _>>()));
            state.commits.push(self.commit.clone());
            state.promise.advance(&self.commit, &self.roots, None);
        }
        world.poll_a_source();
    }

    fn set_root(&mut self, world: &World, unit: Name, spec: Spec) {
        let state = &mut *world.shared.borrow_mut();
        state.tell(|| format!("{unit:?} is applied by hand as {spec:?}"));
        state.now += SignedDuration::from_millis(self.rng.i64(0..1500));
        state.cluster.apply(unit, Manifest::Unit(spec), None, state.now);
        // Nothing can be promised to a unit that the controller has not heard of.
        state.notify();
        while let Some((unit, live)) = state.memory.watch.pop_front() {
            state.observe(unit, live);
        }
        self.roots.insert(unit, spec);
        state.promise.advance(&self.commit, &self.roots, None);
    }

    fn spec(&mut self, unit: Name, folder: u8) -> Spec {
        let dialect = self.dialects[&unit];
        Spec {
            dialect,
            folder,
            source: self.rng.u8(if dialect == Dialect::Flux { 0..REPOSITORIES } else { REPOSITORIES..SOURCES }),
            combines: dialect == Dialect::App && (folder >= FIRST_VALUES || self.rng.u8(..3) == 0),
            prune: true,
            suspend: false,
            values: (folder >= FIRST_VALUES).then(Values::default),
        }
    }

    fn toggle(&mut self, spec: Spec) -> Spec {
        self.excuses.letting_go = true;
        if self.rng.u8(..3) == 0 && spec.values.is_none() {
            Spec { prune: !spec.prune, ..spec }
        } else {
            Spec { suspend: !spec.suspend, ..spec }
        }
    }

    fn declarations(&self) -> impl Iterator<Item = (usize, Name, Manifest)> {
        let folders = self.commit.iter().enumerate();
        folders.flat_map(|(index, folder)| folder.manifests.iter().map(move |(name, it)| (index, *name, *it)))
    }

    fn declaration(&mut self) -> Option<(usize, Name, Manifest)> {
        let declarations: Vec<_> = self.declarations().collect();
        self.rng.choice(declarations)
    }

    fn deployed_folder(&mut self) -> usize {
        let specs =
            self.declarations().filter_map(|(.., manifest)| manifest.spec()).chain(self.roots.values().copied());
        let folders: Vec<_> = specs.map(|spec| usize::from(spec.folder)).collect();
        self.rng.choice(folders).unwrap_or(0)
    }

    fn unused_unit(&mut self, is_release: bool) -> Option<Name> {
        let is_unused = |name: &Name| self.declarations().all(|(_, declared, _)| declared != *name);
        let indices = if is_release { FIRST_RELEASE..UNITS } else { FIRST_NESTED..FIRST_RELEASE };
        let unused: Vec<_> = indices.map(Name::Unit).filter(is_unused).collect();
        self.rng.choice(unused)
    }

    fn add_thing(&mut self) {
        let (folder, name) = (self.deployed_folder(), Name::Thing(self.rng.u8(..THINGS)));
        self.commit[folder].manifests.entry(name).or_insert(Manifest::Thing { value: 0, version: 1 });
    }

    fn add_unit(&mut self) {
        let (parent, folder) = (self.deployed_folder(), self.rng.u8(FIRST_NESTED..FOLDERS));
        if let Some(name) = self.unused_unit(folder >= FIRST_VALUES).filter(|_| usize::from(folder) > parent) {
            let spec = self.spec(name, folder);
            self.commit[parent].manifests.insert(name, Manifest::Unit(spec));
        }
    }

    fn relocate(&mut self, from: usize, name: Name, to: usize) {
        let manifest = self.commit[from].manifests.remove(&name);
        self.commit[to].manifests.extend(manifest.map(|manifest| (name, manifest)));
    }

    /// Changes every declaration of an object at once.
    fn rewrite(&mut self, old: Name, new: Name, manifest: Manifest) {
        for folder in &mut self.commit {
            if folder.manifests.remove(&old).is_some() {
                folder.manifests.insert(new, manifest);
            }
        }
    }

    /// The new unit may be of another kind.
    fn rename(&mut self, old: Name, spec: Spec) {
        let Some(new) = self.unused_unit(spec.values.is_some()) else { return };
        let fresh = Spec { suspend: spec.suspend, values: spec.values, ..self.spec(new, spec.folder) };
        self.rewrite(old, new, Manifest::Unit(if fresh.dialect == spec.dialect { spec } else { fresh }));
    }

    /// Moves a unit's manifests to another folder, and points the unit there.
    fn repoint(&mut self, unit: Name, spec: Spec) {
        let folder = self.rng.u8(FIRST_NESTED..FIRST_VALUES);
        let manifests = std::mem::take(&mut self.commit[usize::from(spec.folder)].manifests);
        self.commit[usize::from(folder)].manifests.extend(manifests);
        self.rewrite(unit, unit, Manifest::Unit(Spec { folder, ..spec }));
    }
}
