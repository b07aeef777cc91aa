//! Running a dialect's render, and reusing its result while everything that it read is unchanged.

mod host;
mod identify;
mod memo;

use std::cell::RefCell;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use bowline_manifest::{Diagnostic, Digest, Host, Object, Tree, TreePath};
use bowline_plan::registry::Sightings;
use bowline_plan::{Desired, PackedObject, Redactor};
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use self::host::{Reads, RecordingHost};
pub use self::memo::{Computed, namespaced_kinds};
use crate::{ConfigWatch, Depth, Unit};

/// Address space, not memory. The renderers' depth limits keep them far below it.
const STACK_BYTES: usize = 256 << 20;

pub struct RenderRequest {
    pub tree: Arc<Tree>,
    /// Stands for everything that the render function has captured.
    pub spec: Digest,
    /// The unit's own folder. A failed render has not read all that it would have, so all of this counts as its input.
    pub folder: TreePath,
    pub depth: Depth,
}

pub struct Render<E> {
    pub objects: Result<Vec<Arc<Desired>>, E>,
    pub warnings: Vec<Diagnostic>,
    /// Of the objects.
    pub digest: Digest,
    /// Of the spec and of all that was read.
    pub inputs: Digest,
    pub secrets: Redactor,
    /// Empty unless it failed.
    pub sightings: Sightings,
}

struct Cached<T> {
    result: Arc<T>,
    reads: Reads,
    spec: Digest,
    /// The cluster whose kinds settled the objects' identities.
    cluster: String,
    /// The last tree in which the reads were found unchanged.
    tree: Weak<Tree>,
}

/// The last result of some work on a render thread, with all that the work read.
pub struct Memo<T>(Option<Box<Cached<T>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(None)
    }
}

/// One unit's last render.
pub struct RenderCache<E>(Memo<Stowed<E>>);

impl<E> Default for RenderCache<E> {
    fn default() -> Self {
        Self(Memo::default())
    }
}

/// Between passes, the objects are kept as text.
struct Stowed<E> {
    /// With no objects, if it succeeded.
    render: Render<E>,
    objects: Vec<(Digest, PackedObject)>,
}

impl<E: Clone> Stowed<E> {
    fn of(render: &Render<E>) -> Self {
        let objects = render.objects.iter().flatten().map(|it| (it.digest, PackedObject::of(&it.object))).collect();
        Self { render: render.with(Vec::new()), objects }
    }

    fn unpack(&self) -> Option<Render<E>> {
        let desired = |(digest, packed): &(Digest, PackedObject)| {
            packed.unpack().map(|object| Arc::new(Desired { id: object.id(), digest: *digest, object }))
        };
        Some(self.render.with(self.objects.iter().map(desired).collect::<Option<_>>()?))
    }
}

impl<E: Clone> Render<E> {
    fn with(&self, objects: Vec<Arc<Desired>>) -> Self {
        Self {
            objects: self.objects.as_ref().map(|_| objects).map_err(E::clone),
            warnings: self.warnings.clone(),
            secrets: self.secrets.clone(),
            sightings: self.sightings.clone(),
            ..*self
        }
    }
}

impl<E: From<Diagnostic> + Clone + Send + 'static> RenderCache<E> {
    /// Whether a render is kept, and the files that it read are the same in `tree`.
    pub fn holds_for(&self, tree: &Arc<Tree>) -> bool {
        self.0.is_outdated_by(tree) == Some(false)
    }

    pub async fn render(
        &mut self,
        unit: &Unit,
        request: RenderRequest,
        render: impl FnOnce(&dyn Host) -> Result<(Vec<Object>, Vec<Diagnostic>), E> + Send + 'static,
    ) -> Arc<Render<E>> {
        let stowed = self.0.recall(unit, &request, |stowed| stowed.render.objects.is_ok());
        if let Some(render) = stowed.and_then(|stowed| stowed.unpack()) {
            return Arc::new(render);
        }
        let (result, mut reads) = on_render_thread(unit, request.tree.clone(), render).await;
        let (objects, warnings) = match result {
            Ok((objects, warnings)) => {
                let identified = match &unit.link {
                    Ok(link) => identify::identify(&link.cluster, objects).await,
                    Err(error) => Err(Diagnostic::new(error.to_string())),
                };
                reads.incomplete |= !identified.as_ref().is_ok_and(|identified| !identified.provisional);
                (identified.map(|identified| identified.objects).map_err(E::from), warnings)
            }
            Err(error) => (Err(error), Vec::new()),
        };
        let (inputs, sightings) = evidence(&request, &reads, objects.is_err());
        let render = Arc::new(Render {
            inputs,
            digest: Digest::of_parts(objects.iter().flatten().map(|desired| desired.digest)),
            secrets: std::mem::take(&mut reads.secrets),
            sightings,
            objects,
            warnings,
        });
        self.0.keep(unit, &request, reads, Arc::new(Stowed::of(&render)));
        render
    }
}

/// The digest of what some work rests on and, if it has failed, what its files appear to declare.
fn evidence(request: &RenderRequest, reads: &Reads, has_failed: bool) -> (Digest, Sightings) {
    let is_suspect = |path: &TreePath| path.strip_prefix(&request.folder).is_some() || reads.has_read(path);
    let suspects: Vec<_> =
        request.tree.iter().take_while(|_| has_failed).filter(|(path, _)| is_suspect(path)).collect();
    let folder = suspects.iter().map(|(path, bytes)| Digest::of_parts([path.as_str().as_bytes(), bytes]));
    let inputs = Digest::of_parts([request.spec].into_iter().chain(reads.digests()).chain(folder));
    (inputs, Sightings::in_files(suspects.iter().map(|(_, bytes)| &bytes[..])))
}

impl<T> Memo<T> {
    /// Whether the files that the last work read are other ones in `tree`. `None` if nothing is kept.
    pub fn is_outdated_by(&self, tree: &Arc<Tree>) -> Option<bool> {
        let cached = self.0.as_ref()?;
        Some(!std::ptr::eq(cached.tree.as_ptr(), Arc::as_ptr(tree)) && !cached.reads.files_unchanged_in(tree))
    }

    fn keep(&mut self, unit: &Unit, request: &RenderRequest, reads: Reads, result: Arc<T>) -> Arc<T> {
        unit.engine.0.renders.fetch_add(1, Ordering::Relaxed);
        let tree = Arc::downgrade(&request.tree);
        let cluster = unit.ledger().cluster.clone();
        let cached = Cached { result: result.clone(), reads, spec: request.spec, cluster, tree };
        self.0 = (!cached.reads.incomplete).then(|| cached.into());
        result
    }

    /// Work that did not succeed has not read all that it would have, so it holds for no other tree.
    fn recall(&mut self, unit: &Unit, request: &RenderRequest, has_succeeded: fn(&T) -> bool) -> Option<Arc<T>> {
        let cached =
            self.0.as_mut().filter(|cached| cached.spec == request.spec && cached.cluster == unit.ledger().cluster)?;
        let reads = &cached.reads;
        let same_tree = std::ptr::eq(cached.tree.as_ptr(), Arc::as_ptr(&request.tree));
        let files_hold = same_tree || (has_succeeded(&cached.result) && reads.files_unchanged_in(&request.tree));
        let remote_holds = !reads.remote || (same_tree && request.depth == Depth::Changes);
        // A watch says nothing of an object that it does not select, nor of an account's right to read one.
        let is_vouched_for =
            unit.engine.0.tracker.configs == ConfigWatch::All && unit.ledger().access.account.is_none();
        let reread_at = if is_vouched_for { Depth::Everything } else { Depth::Interval };
        let lookups_hold =
            !(reads.has_lookups() && request.depth >= reread_at) && reads.lookups_unchanged(&unit.engine, &unit.id);
        (files_hold && remote_holds && lookups_hold).then(|| {
            cached.tree = Arc::downgrade(&request.tree);
            cached.result.clone()
        })
    }
}

/// A render gets a thread of its own, so that neither its depth nor a bug in it can take down other units.
async fn on_render_thread<T: Send + 'static, E: From<Diagnostic> + Send + 'static>(
    unit: &Unit,
    tree: Arc<Tree>,
    render: impl FnOnce(&dyn Host) -> Result<T, E> + Send + 'static,
) -> (Result<T, E>, Reads) {
    let slot = unit.engine.0.render_slots.clone().acquire_owned().await;
    let [home, target] = [unit.home(), unit.target()].map(|cluster| cluster.cloned().map_err(Clone::clone));
    let (engine, unit, runtime) = (unit.engine.clone(), unit.id.clone(), Handle::current());
    let (sender, receiver) = oneshot::channel();
    let started = std::thread::Builder::new().name("render".into()).stack_size(STACK_BYTES).spawn(move || {
        let host = RecordingHost { engine, unit, home, target, tree, runtime, reads: RefCell::default() };
        let result = render(&host);
        drop(slot);
        let _ = sender.send((result, host.reads.into_inner()));
    });
    let problem = match started {
        Ok(_) => match receiver.await {
            Ok(done) => return done,
            Err(_) => {
                Diagnostic::new("the renderer crashed").with_hint("this is a bug in Bowline: see the controller's log")
            }
        },
        Err(error) => Diagnostic::new(format!("cannot start a thread to render on: {error}")),
    };
    let mut reads = Reads::default();
    reads.incomplete = true;
    (Err(problem.into()), reads)
}
