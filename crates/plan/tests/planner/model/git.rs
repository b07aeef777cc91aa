//! What people declare: folders of manifests, and the units that they make by hand.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, LazyLock};

use bowline_manifest::{Digest, Object, ObjectId};
use bowline_plan::registry::Sightings;
use bowline_plan::{Apply, Desired, Lineage, Nested};
use serde_json::{Value, json};

pub(super) const UNITS: u8 = 7;
pub(super) const THINGS: u8 = 5;
pub(super) const FOLDERS: u8 = 6;
/// They all follow one branch, each at its own pace.
pub(super) const SOURCES: u8 = 2;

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
    pub(super) folder: u8,
    pub(super) source: u8,
    pub(super) prune: bool,
    pub(super) suspend: bool,
}

impl Spec {
    pub(super) fn lineage(self) -> Lineage {
        Lineage { source: source_id(self.source), path: self.folder.to_string() }
    }
}

impl fmt::Debug for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (prune, suspend) =
            (if self.prune { "" } else { " no-prune" }, if self.suspend { " suspended" } else { "" });
        write!(f, "<folder {} of s{}{prune}{suspend}>", self.folder, self.source)
    }
}

pub(super) fn source_id(source: u8) -> ObjectId {
    ObjectId::new("t", "Source", "", format!("s{source}"))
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
        Apply { nested: self.spec().map(|spec| Nested::Unit(Some(spec.lineage()))), ..Apply::new(desired) }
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
