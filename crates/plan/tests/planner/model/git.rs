//! What people declare: folders of manifests, and the units that they make by hand.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, LazyLock};

use bowline_manifest::{Digest, Object, ObjectId};
use bowline_plan::registry::Sightings;
use bowline_plan::{Apply, Desired, Disposal, Lineage, Nested};
use serde_json::{Value, json};

pub(super) const UNITS: u8 = 9;
/// From this one on, units have their objects in their own spec: they are HelmReleases, or Apps that fetch nothing.
pub(super) const FIRST_RELEASE: u8 = 7;
pub(super) const THINGS: u8 = 5;
pub(super) const FOLDERS: u8 = 8;
/// From this one on, folders stand for the values of releases. No unit reads them: see [`copy_values`].
pub(super) const FIRST_VALUES: u8 = 6;
/// They all follow one branch, each at its own pace.
pub(super) const SOURCES: u8 = 4;
/// So many of the sources are resources. The others are feeds.
pub(super) const REPOSITORIES: u8 = 2;

/// The kind of a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Dialect {
    Flux,
    Helm,
    App,
    Kluctl,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Name {
    Unit(u8),
    Thing(u8),
}

impl Name {
    pub(super) fn id(self) -> &'static ObjectId {
        static IDS: LazyLock<Vec<ObjectId>> = LazyLock::new(|| {
            let units = (0..UNITS).map(|index| ObjectId::new("t", "Unit", "", format!("u{index}")));
            units.chain((0..THINGS).map(|index| ObjectId::new("t", "Thing", "", format!("x{index}")))).collect()
        });
        match self {
            Self::Unit(index) => &IDS[usize::from(index)],
            Self::Thing(index) => &IDS[usize::from(UNITS + index)],
        }
    }

    pub(super) fn of(id: &ObjectId) -> Self {
        let index = id.name[1..].parse().unwrap();
        if id.kind == "Unit" { Self::Unit(index) } else { Self::Thing(index) }
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.id().name)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Spec {
    pub(super) dialect: Dialect,
    pub(super) folder: u8,
    pub(super) source: u8,
    /// Only for an App: it does not fetch exactly one thing.
    pub(super) combines: bool,
    /// An App always prunes, and with this off keeps its objects when it is deleted.
    pub(super) prune: bool,
    pub(super) suspend: bool,
    pub(super) values: Option<Values>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Values {
    /// The value and the version of each.
    things: [Option<(u8, u8)>; THINGS as usize],
    broken: bool,
}

impl Values {
    fn of(folder: &Folder) -> Self {
        let thing = |index: usize| match folder.manifests.get(&Name::Thing(u8::try_from(index).unwrap())) {
            Some(Manifest::Thing { value, version }) => Some((*value, *version)),
            _ => None,
        };
        Self { things: std::array::from_fn(thing), broken: folder.broken }
    }

    pub(super) fn render(self) -> Folder {
        let things = (0..).zip(self.things).filter_map(|(index, thing)| {
            thing.map(|(value, version)| (Name::Thing(index), Manifest::Thing { value, version }))
        });
        Folder { manifests: things.collect(), broken: self.broken }
    }
}

/// Writes into the declaration of each release what its folder has. Releases declare no units.
pub(super) fn copy_values(commit: &mut Commit) {
    for folder in &mut commit[FIRST_VALUES.into()..] {
        folder.manifests.retain(|name, _| matches!(name, Name::Thing(_)));
    }
    let values = commit.each_ref().map(Values::of);
    for manifest in commit.iter_mut().flat_map(|folder| folder.manifests.values_mut()) {
        if let Manifest::Unit(Spec { folder, values: Some(own), .. }) = manifest {
            *own = values[usize::from(*folder)];
        }
    }
}

impl Spec {
    pub(super) fn lineage(self, unit: Name) -> Lineage {
        let source = match self.dialect {
            Dialect::Helm => chart_id(unit),
            _ if self.combines => ObjectId::new("t", "Feed", "", format!("{unit:?}-{:?}", self.followed())),
            _ => source_id(self.source),
        };
        Lineage { source, path: self.followed().map(|_| self.folder.to_string()).unwrap_or_default() }
    }

    /// The source from which it has its folder.
    pub(super) fn followed(self) -> Option<u8> {
        self.values.is_none().then_some(self.source)
    }

    /// What becomes of an object that leaves its folder.
    pub(super) fn disposal(self) -> Disposal {
        if self.prune || self.dialect == Dialect::App { Disposal::Delete } else { Disposal::Orphan }
    }

    /// What becomes of its objects when it is deleted. Pausing an App does not save them.
    pub(super) fn last_disposal(self) -> Disposal {
        let is_spared = self.suspend && self.dialect != Dialect::App;
        if self.prune && !is_spared { Disposal::Delete } else { Disposal::Orphan }
    }

    pub(super) fn render(self, commit: &Commit) -> Folder {
        self.values.map_or_else(|| commit[usize::from(self.folder)].clone(), Values::render)
    }
}

impl fmt::Debug for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (prune, suspend) =
            (if self.prune { "" } else { " no-prune" }, if self.suspend { " suspended" } else { "" });
        let (dialect, more) = (self.dialect, if self.combines { " and more" } else { "" });
        match self.values {
            Some(values) => write!(f, "<{dialect:?} values {:?}{prune}{suspend}>", values.render()),
            None => write!(f, "<{dialect:?} folder {} of s{}{more}{prune}{suspend}>", self.folder, self.source),
        }
    }
}

pub(super) fn chart_id(release: Name) -> ObjectId {
    ObjectId::new("t", "HelmChart", "", &release.id().name)
}

pub(super) fn source_id(source: u8) -> ObjectId {
    ObjectId::new("t", if source < REPOSITORIES { "Source" } else { "Feed" }, "", format!("s{source}"))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Manifest {
    Unit(Spec),
    Thing { value: u8, version: u8 },
}

impl Manifest {
    pub(super) fn spec(self) -> Option<Spec> {
        match self {
            Self::Unit(spec) => Some(spec),
            Self::Thing { .. } => None,
        }
    }

    pub(super) fn json(self, name: Name) -> Value {
        let version = if let Self::Thing { version, .. } = self { version } else { 1 };
        let (id, spec) = (name.id(), format!("{self:?}"));
        json!({"apiVersion": format!("t/v{version}"), "kind": id.kind, "metadata": {"name": id.name}, "spec": spec})
    }

    pub(super) fn step(self, name: Name) -> Apply {
        thread_local!(static RENDERED: RefCell<BTreeMap<(Name, Manifest), Arc<Desired>>> = RefCell::default());
        let render = || Desired::new(Object::new(self.json(name)).unwrap());
        let desired = RENDERED.with_borrow_mut(|rendered| rendered.entry((name, self)).or_insert_with(render).clone());
        Apply { nested: self.spec().map(|spec| Nested::Unit(Some(spec.lineage(name)))), ..Apply::new(desired) }
    }
}

impl fmt::Debug for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unit(spec) => spec.fmt(f),
            Self::Thing { value, version } => write!(f, "{value}@v{version}"),
        }
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Folder {
    pub(super) manifests: BTreeMap<Name, Manifest>,
    pub(super) broken: bool,
}

impl Folder {
    pub(super) fn sightings(&self) -> Sightings {
        let manifests = self.manifests.iter().filter(|_| self.broken);
        let files: Vec<_> = manifests.map(|(name, manifest)| manifest.json(*name).to_string()).collect();
        Sightings::in_files(files.iter().map(String::as_bytes))
    }

    pub(super) fn inputs(&self) -> Digest {
        let mut bytes = [0; 32];
        let mut hasher = std::hash::DefaultHasher::new();
        std::hash::Hasher::write(&mut hasher, format!("{self:?}").as_bytes());
        bytes[..8].copy_from_slice(&std::hash::Hasher::finish(&hasher).to_le_bytes());
        bytes.into()
    }
}

impl fmt::Debug for Folder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", if self.broken { "BROKEN" } else { "" }, self.manifests)
    }
}

pub(super) type Commit = [Folder; FOLDERS as usize];
