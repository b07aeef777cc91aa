//! Random changes to the repository.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::layout::{Layout, Site};
use super::tree::{Defect, Object, PROTECTED, ROOT, Tree, Unit, WIDGET, WIDGET_V2};
use crate::kinds::CONFIG_MAP;

const MOST_UNITS: usize = 8;
const FEWEST_UNITS: usize = 5;
const MOST_OBJECTS: usize = 40;
const ATTEMPTS: usize = 50;
/// From this size, losing more than half of its objects at once makes a unit hold them.
pub(super) const LARGE_UNIT: usize = 10;

/// A kind of change. A commit has one or two.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Change {
    Add,
    Remove,
    Edit,
    ChangeApiVersion,
    MoveBetweenChildren,
    MoveToOrFromParent,
    Share,
    StopSharing,
    AddUnit,
    RemoveUnit,
    RenameUnit,
    ShrinkUnit,
    ChangeDependsOn,
    BreakRender,
    MoveIntoBrokenUnit,
    RejectObject,
    Mend,
    /// Takes back the commit made a moment ago.
    Revert,
}

const WEIGHTS: &[(Change, usize)] = &[
    (Change::Add, 3),
    (Change::Remove, 4),
    (Change::Edit, 3),
    (Change::ChangeApiVersion, 2),
    (Change::MoveBetweenChildren, 4),
    (Change::MoveToOrFromParent, 3),
    (Change::Share, 2),
    (Change::StopSharing, 3),
    (Change::AddUnit, 4),
    (Change::RemoveUnit, 3),
    (Change::RenameUnit, 3),
    (Change::ShrinkUnit, 2),
    (Change::ChangeDependsOn, 2),
    (Change::BreakRender, 1),
    (Change::MoveIntoBrokenUnit, 2),
    (Change::RejectObject, 2),
    (Change::Mend, 11),
];

pub(super) struct Commit {
    pub(super) tree: Tree,
    pub(super) changes: Vec<Change>,
    pub(super) message: String,
}

/// Makes up commits. It never uses a name twice.
pub(super) struct Author {
    random: Rng,
    last_number: u32,
}

impl Author {
    pub(super) fn new(random: Rng) -> Self {
        Self { random, last_number: 0 }
    }

    /// A root, a small unit of each dialect and a second release, and a large unit.
    pub(super) fn first_tree(&mut self, site: Site) -> Tree {
        let mut tree = Tree { site, ..Tree::default() };
        let of_root = self.one_of(&[Layout::FOR_KUSTOMIZATIONS, &[Layout::Fetched], &[Layout::Project]]);
        let of_root = self.one_of(of_root);
        self.create_unit(&mut tree, ROOT, of_root, 2);
        let small =
            [Layout::FOR_KUSTOMIZATIONS, &[Layout::Templates], &[Layout::Values], Layout::FOR_APPS, Layout::FOR_KLUCTL];
        let small = small.map(|layouts| (self.one_of(layouts), 3));
        for (layout, size) in small.into_iter().chain([(self.layout(), LARGE_UNIT + 1)]) {
            let name = self.name("unit");
            self.create_unit(&mut tree, &name, layout, size);
        }
        tree
    }

    /// The one or two commits of a round that begins at `base`.
    pub(super) fn round(&mut self, base: &Tree) -> Vec<Commit> {
        let mut commits = vec![self.random_commit(&[base])];
        let so_far = [base, &commits[0].tree];
        let second = match self.random.u8(..12) {
            0 if is_predictable(&so_far, base) => {
                Some(Commit { tree: base.clone(), changes: vec![Change::Revert], message: "revert".to_owned() })
            }
            0..4 => Some(self.random_commit(&so_far)),
            _ => None,
        };
        commits.extend(second);
        commits
    }

    /// A commit with exactly this change.
    pub(super) fn commit_with(&mut self, base: &Tree, change: Change) -> Commit {
        let commit = (0..ATTEMPTS).find_map(|_| self.attempt(&[base], &[change]));
        commit.unwrap_or_else(|| panic!("the repository leaves no room for {change:?}"))
    }

    pub(super) fn random_commit(&mut self, so_far: &[&Tree]) -> Commit {
        let deck: Vec<_> = WEIGHTS.iter().flat_map(|&(change, weight)| std::iter::repeat_n(change, weight)).collect();
        let count = self.random.usize(1..=2);
        let commit = (0..ATTEMPTS).find_map(|_| {
            let changes: Vec<_> = (0..count).map(|_| deck[self.random.usize(..deck.len())]).collect();
            (0..ATTEMPTS).find_map(|_| self.attempt(so_far, &changes))
        });
        commit.expect("some change is always possible")
    }

    fn attempt(&mut self, so_far: &[&Tree], changes: &[Change]) -> Option<Commit> {
        let mut tree = Tree::clone(so_far.last()?);
        tree.leftovers.clear();
        let mut lines = Vec::new();
        for change in changes {
            lines.push(self.make(*change, &mut tree)?);
            tree.objects.retain(|name, _| tree.units.values().any(|unit| unit.objects.contains(name)));
        }
        let is_usable = tree.units.values().all(|unit| !unit.objects.is_empty())
            && tree.is_peaceful()
            && is_predictable(so_far, &tree);
        is_usable.then(|| Commit { tree, changes: changes.to_vec(), message: lines.join("; ") })
    }

    /// Makes the change and says what it was, unless the tree has no room for it.
    fn make(&mut self, change: Change, tree: &mut Tree) -> Option<String> {
        let unit = self.pick(tree.units.keys())?;
        let other = self.pick(tree.units.keys().filter(|other| **other != unit))?;
        let object = self.pick(&tree.units[&unit].objects)?;
        let involves_root = unit == ROOT || other == ROOT;
        match change {
            Change::Add if tree.objects.len() < MOST_OBJECTS => {
                Some(format!("add {} to {unit}", self.create_object(tree, &unit)))
            }
            Change::Remove => {
                tree.units.values_mut().for_each(|unit| unit.objects.retain(|name| *name != object));
                Some(format!("remove {object} from {unit}"))
            }
            Change::Edit => {
                tree.objects.get_mut(&object)?.edition += 1;
                Some(format!("edit {object} in {unit}"))
            }
            Change::ChangeApiVersion => self.change_api_version(tree),
            Change::MoveBetweenChildren if !involves_root => move_object(tree, &object, &unit, &other),
            Change::MoveToOrFromParent if involves_root => move_object(tree, &object, &unit, &other),
            Change::Share => {
                let is_new = tree.units.get_mut(&other)?.objects.insert(object.clone());
                is_new.then(|| format!("share {object} of {unit} with {other}"))
            }
            Change::StopSharing => {
                let object = self.pick(tree.objects.keys().filter(|name| tree.declarers(name).count() > 1))?;
                let unit = self.pick(tree.declarers(&object))?;
                tree.units.get_mut(&unit)?.objects.remove(&object);
                Some(format!("drop the shared {object} from {unit}"))
            }
            Change::AddUnit if tree.units.len() < MOST_UNITS => self.add_unit(tree, &object, &unit),
            Change::RemoveUnit if unit != ROOT && tree.units.len() > FEWEST_UNITS => {
                self.remove_unit(tree, &unit, &other)
            }
            Change::RenameUnit if unit != ROOT => self.rename_unit(tree, &unit),
            Change::ShrinkUnit => {
                let unit = self.pick(tree.units.keys().filter(|it| tree.units[*it].objects.len() >= LARGE_UNIT))?;
                let objects = &mut tree.units.get_mut(&unit)?.objects;
                *objects = objects.iter().take(self.random.usize(1..LARGE_UNIT / 2)).cloned().collect();
                Some(format!("shrink {unit} to {objects:?}"))
            }
            Change::ChangeDependsOn if !involves_root => change_depends_on(tree, &unit, &other),
            Change::BreakRender => spoil(tree, &unit, Defect::Broken),
            Change::RejectObject => spoil(tree, &unit, Defect::Rejected),
            Change::MoveIntoBrokenUnit => {
                let is_broken = |unit: &&String| tree.units[*unit].defect == Some(Defect::Broken);
                let target = self.pick(tree.units.keys().filter(is_broken)).unwrap_or(other);
                let breakage = spoil(tree, &target, Defect::Broken).unwrap_or_else(|| format!("{target} stays broken"));
                tree.units.get_mut(&target)?.defect = Some(Defect::Broken);
                Some(format!("{breakage}; {}", move_object(tree, &object, &unit, &target)?))
            }
            Change::Mend => {
                let unit = self.pick(tree.units.keys().filter(|unit| tree.units[*unit].defect.is_some()))?;
                tree.units.get_mut(&unit)?.defect = None;
                Some(format!("mend {unit}"))
            }
            _ => None,
        }
    }

    fn change_api_version(&mut self, tree: &mut Tree) -> Option<String> {
        let widgets = tree.objects.keys().filter(|name| tree.objects[*name].kind != CONFIG_MAP);
        let name = self.pick(widgets.chain(tree.units.keys().filter(|name| *name != ROOT)))?;
        let (kind, versions) = match tree.objects.get_mut(&name) {
            Some(widget) => (&mut widget.kind, [WIDGET, WIDGET_V2]),
            None => tree.units.get_mut(&name).map(|unit| (&mut unit.kind, unit.layout.kinds()))?,
        };
        *kind = versions.into_iter().find(|version| version != kind)?;
        Some(format!("declare {name} as {}", kind.0))
    }

    fn add_unit(&mut self, tree: &mut Tree, object: &str, from: &str) -> Option<String> {
        let name = self.name("unit");
        let is_large = tree.objects.len() + LARGE_UNIT < MOST_OBJECTS && self.random.bool();
        let size = if is_large { LARGE_UNIT + 1 } else { self.random.usize(1..=3) };
        let layout = self.layout();
        self.create_unit(tree, &name, layout, size);
        let line = format!("add {name} ({layout:?}) with {:?}", tree.units[&name].objects);
        Some(if self.random.bool() { line } else { format!("{line}; {}", move_object(tree, object, from, &name)?) })
    }

    fn remove_unit(&mut self, tree: &mut Tree, name: &str, heir: &str) -> Option<String> {
        let mut line = format!("remove {name} with {:?}", tree.units[name].objects);
        if tree.units[name].defect.is_none() && !tree.units[name].layout.is_inline() && self.random.bool() {
            tree.leftovers.insert(tree.units[name].path(), tree.files_of(name));
            line.push_str(", but not its folder");
        }
        if self.random.bool() {
            let object = self.pick(&tree.units[name].objects)?;
            line = format!("{line}; {}", move_object(tree, &object, name, heir)?);
        }
        tree.units.remove(name);
        tree.units.values_mut().for_each(|unit| unit.depends_on.retain(|dependency| dependency != name));
        Some(line)
    }

    fn rename_unit(&mut self, tree: &mut Tree, old: &str) -> Option<String> {
        let (mut unit, new) = (tree.units.remove(old)?, self.name("unit"));
        if self.random.bool() {
            unit.folder.clone_from(&new);
            unit.layout = self.layout();
            [unit.kind, _] = unit.layout.kinds();
        }
        for dependent in tree.units.values_mut() {
            if dependent.depends_on.remove(old) {
                dependent.depends_on.insert(new.clone());
            }
        }
        let line = format!("rename {old} to {new} ({:?}), at {}", unit.layout, unit.path());
        tree.units.insert(new, unit);
        Some(line)
    }

    fn create_unit(&mut self, tree: &mut Tree, name: &str, layout: Layout, size: usize) {
        let unit = Unit {
            kind: layout.kinds()[0],
            folder: name.to_owned(),
            layout,
            depends_on: BTreeSet::new(),
            defect: None,
            objects: BTreeSet::new(),
        };
        tree.units.insert(name.to_owned(), unit);
        for _ in 0..size {
            self.create_object(tree, name);
        }
    }

    fn create_object(&mut self, tree: &mut Tree, unit: &str) -> String {
        let protection = if self.random.u8(..10) == 0 { PROTECTED } else { "" };
        let (kind, prefix) = if self.random.u8(..3) == 0 { (WIDGET, "widget") } else { (CONFIG_MAP, "map") };
        let name = self.name(&format!("{protection}{prefix}"));
        tree.objects.insert(name.clone(), Object { kind, edition: 0 });
        tree.units.get_mut(unit).expect("the unit exists").objects.insert(name.clone());
        name
    }

    fn layout(&mut self) -> Layout {
        let layouts = self.one_of(&Layout::BY_DIALECT);
        self.one_of(layouts)
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn name(&mut self, prefix: &str) -> String {
        self.last_number += 1;
        format!("{prefix}-{}", self.last_number)
    }

    fn pick(&mut self, names: impl IntoIterator<Item = impl ToString>) -> Option<String> {
        self.random.choice(names.into_iter().map(|name| name.to_string()).collect::<Vec<_>>())
    }
}

fn move_object(tree: &mut Tree, object: &str, from: &str, to: &str) -> Option<String> {
    let is_new = tree.units.get_mut(to)?.objects.insert(object.to_owned());
    tree.units.get_mut(from)?.objects.remove(object);
    is_new.then(|| format!("move {object} from {from} to {to}"))
}

fn change_depends_on(tree: &mut Tree, unit: &str, other: &str) -> Option<String> {
    let would_cycle = tree.depends(other, unit);
    let depends_on = &mut tree.units.get_mut(unit)?.depends_on;
    if let Some(former) = depends_on.pop_first() {
        return Some(format!("{unit} no longer depends on {former}"));
    }
    depends_on.insert(other.to_owned());
    (!would_cycle).then(|| format!("{unit} depends on {other}"))
}

fn spoil(tree: &mut Tree, name: &str, defect: Defect) -> Option<String> {
    let unit = tree.units.get_mut(name).filter(|unit| unit.defect.is_none())?;
    unit.defect = Some(defect);
    Some(format!("{name} ({:?}) is {defect:?}", unit.layout))
}

/// Whether `next` has one right outcome, however much of the commits before it was applied. That is so if stalled
/// units only gain objects that exist already.
fn is_predictable(so_far: &[&Tree], next: &Tree) -> bool {
    let existing: Vec<_> = so_far.iter().map(|tree| tree.wanted()).collect();
    next.units.keys().filter(|unit| next.is_stalled(unit)).all(|unit| {
        let declared = next.declared_by(unit);
        let has_lost_nothing = |tree: &&Tree| {
            tree.units.contains_key(unit) && tree.declared_by(unit).keys().all(|name| declared.contains_key(name))
        };
        so_far.iter().all(has_lost_nothing)
            && existing.iter().all(|existing| declared.iter().all(|(name, it)| existing.get(name) == Some(it)))
    })
}
