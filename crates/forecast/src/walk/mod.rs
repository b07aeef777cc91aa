//! Following the units from a root, in rounds: what one declares may be the source or the values of another.

mod charts;
mod feeds;
mod generated;
mod host;
mod local;
mod memo;
mod render;
mod root;
mod sources;
mod supply;
mod visit;
mod world;

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use bowline_api::ArtifactGeneratorSpec;
use bowline_manifest::{Object, ObjectId, Tree, TreePath};
use bowline_plan::{Redactor, UnitId};
use parking_lot::Mutex;

pub use self::local::LocalSources;
use self::memo::Memos;
pub(crate) use self::root::Home;
pub(crate) use self::supply::Supply;
pub use self::visit::cluster_of;
pub(crate) use self::world::World;
use self::world::{Asked, Placement, View};
use crate::checkout::read_folder;
use crate::fetch::Downloads;
use crate::once::OnceMap;
use crate::{Checkout, CheckoutError, Mapping, Options, Problem, Revision, Survey, Unit, Unknown};

/// Address space, not memory, as for the controller's renders.
const STACK_BYTES: usize = 256 << 20;
/// Threads that mostly wait for servers.
const FETCHING_THREADS: usize = 8;
/// Far more than units are nested deep.
const MOST_ROUNDS: usize = 100;

#[derive(Clone, Debug)]
pub enum Root {
    /// What a cluster's first Kustomization builds.
    Folder(TreePath),
    /// A file of the repository with resources, as for `Resources`.
    File(TreePath),
    /// Units, sources, ConfigMaps and Secrets that are in the cluster already.
    Resources(Vec<Object>),
}

/// Keeps what it has fetched and rendered, so that the next survey repeats only what differs.
pub struct Walker {
    options: Options,
    mapped: Vec<Mapped>,
    remotes: Vec<String>,
    branches: Vec<String>,
    started: SystemTime,
    downloads: Downloads,
    supplies: OnceMap<Result<Arc<Supply>, Problem>>,
    generators: OnceMap<Result<Arc<ArtifactGeneratorSpec>, String>>,
    harvests: OnceMap<Result<generated::Harvest, String>>,
    memos: Memos,
}

struct Mapped {
    mapping: Mapping,
    place: Place,
    is_used: AtomicBool,
}

enum Place {
    /// It has the files of the revision at hand.
    Versioned(TreePath),
    Fixed(Arc<Tree>),
}

/// What stays the same throughout one survey.
struct Walk<'a> {
    walker: &'a Walker,
    revision: &'a Revision,
    earlier: Option<&'a Survey>,
    home: Home,
    supplies: Mutex<HashMap<ObjectId, Arc<Supply>>>,
}

/// One unit's look at the walk so far.
struct Visit<'a> {
    walk: &'a Walk<'a>,
    view: View<'a>,
}

impl Walker {
    pub fn new(checkout: &Checkout, options: Options) -> Result<Self, CheckoutError> {
        let open = |mapping: &Mapping| {
            let place = match &mapping.files {
                Some(files) => Place::Fixed(files.clone()),
                None if let Some(path) =
                    checkout.versioned(mapping.folder())?.filter(|_| mapping.folder().is_dir()) =>
                {
                    Place::Versioned(path)
                }
                None => Place::Fixed(read_folder(mapping.folder())?.into()),
            };
            Ok(Mapped { mapping: mapping.clone(), place, is_used: AtomicBool::new(false) })
        };
        Ok(Self {
            mapped: options.mappings.iter().map(open).collect::<Result<_, CheckoutError>>()?,
            remotes: checkout.remotes().to_vec(),
            branches: checkout.likely_branches(),
            started: SystemTime::now(),
            downloads: Downloads::new(options.offline, options.cache.clone()),
            supplies: OnceMap::default(),
            generators: OnceMap::default(),
            harvests: OnceMap::default(),
            memos: Memos::default(),
            options,
        })
    }

    /// `earlier` is the revision that the cluster has: what a unit declared there stands while it cannot be rendered.
    pub fn survey(&self, revision: &Revision, root: &Root, earlier: Option<&Survey>) -> Survey {
        let mut walk = Walk { walker: self, revision, earlier, home: Home::default(), supplies: Mutex::default() };
        let mut given = walk.begin(root);
        let mut visited = BTreeMap::<UnitId, (Unit, Vec<Asked>)>::new();
        let mut rounds = 0..MOST_ROUNDS;
        let world = loop {
            let (world, placements) = World::gather(&walk, &mut given, |id| visited.get(id).map(|(unit, _)| unit));
            visited.retain(|id, _| placements.contains_key(id));
            let is_settled = |placement: &&Placement| {
                visited.get(&placement.id).is_some_and(|(unit, asked)| {
                    placement.is_that_of(unit) && asked.iter().all(|asked| asked.holds_in(&world))
                })
            };
            let mut due: Vec<_> = placements.values().filter(|it| !is_settled(it)).collect();
            if due.is_empty() {
                break world;
            } else if rounds.next().is_none() {
                let unsettled: Vec<_> = due.iter().map(|it| walk.unvisited(it, Unknown::Unsettled.into())).collect();
                visited.extend(unsettled.into_iter().map(|unit| (unit.id.clone(), (unit, Vec::new()))));
                break world;
            }
            let first = due.iter().map(|placement| placement.turn(&world)).min();
            due.retain(|placement| Some(placement.turn(&world)) == first);
            visited.extend(walk.visit_all(&due, &world).into_iter().map(|done| (done.0.id.clone(), done)));
        };
        walk.finish(world, given.resources(), visited.into_iter().map(|(id, (unit, _))| (id, unit)).collect())
    }

    /// Those that no survey has needed so far.
    pub fn unused_mappings(&self) -> impl Iterator<Item = &Mapping> {
        self.mapped.iter().filter(|it| !it.is_used.load(Ordering::Relaxed)).map(|it| &it.mapping)
    }

    fn mapped(&self, source: Option<&ObjectId>, url: Option<&str>) -> Option<&Place> {
        let found = self.mapped.iter().find(|it| it.mapping.matches(source, url))?;
        found.is_used.store(true, Ordering::Relaxed);
        Some(&found.place)
    }
}

impl Walk<'_> {
    /// A unit whose thread has crashed, or could not start, is unknown.
    fn visit_all(&self, due: &[&Placement], world: &World) -> Vec<(Unit, Vec<Asked>)> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if self.walker.options.offline { cores } else { cores.max(FETCHING_THREADS) };
        let (next, done) = (AtomicUsize::new(0), Mutex::new(HashMap::new()));
        let work = || {
            while let Some(placement) = due.get(next.fetch_add(1, Ordering::Relaxed)) {
                let visit = Visit { walk: self, view: View::new(world, self.walker.options.outside.as_deref()) };
                let unit = visit.unit(placement);
                done.lock().insert(&placement.id, (unit, visit.view.into_asked()));
            }
        };
        std::thread::scope(|scope| {
            let start = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
            let workers: Vec<_> = (0..threads.min(due.len())).filter_map(start).collect();
            workers.into_iter().for_each(|worker| drop(worker.join()));
        });
        let mut done = done.into_inner();
        let crashed =
            || Unknown::Input(bowline_manifest::Diagnostic::new("the renderer crashed; this is a bug in Bowline"));
        due.iter()
            .map(|it| done.remove(&it.id).unwrap_or_else(|| (self.unvisited(it, crashed().into()), Vec::new())))
            .collect()
    }

    fn finish(self, world: World, given: Vec<Arc<bowline_plan::Desired>>, mut units: BTreeMap<UnitId, Unit>) -> Survey {
        let mut secrets = Redactor::default();
        units.values().for_each(|unit| secrets.merge(&unit.secrets));
        let place = |unit: &Unit| match unit.parent.as_ref().or(self.home.unit.as_ref()).and_then(|it| units.get(it)) {
            Some(declarer) => declarer.locate_object(&unit.resource),
            None => unit.resource.origin().map(|origin| crate::Location {
                file: origin.file.to_string(),
                line: origin.line,
                is_local: TreePath::parse(&origin.file).is_ok_and(|path| self.revision.has(&path)),
            }),
        };
        let places: Vec<_> = units.values().map(place).collect();
        units.values_mut().zip(places).for_each(|(unit, place)| unit.declared_at = place);
        Survey {
            units,
            root: self.home.unit.clone(),
            namespace: self.walker.options.namespace.clone(),
            kube_version: self.walker.options.kube_version().to_owned(),
            revision: self.revision.clone(),
            world,
            home: self.home,
            given,
            supplies: self.supplies.into_inner(),
            secrets,
            secret_names: OnceLock::new(),
        }
    }
}
