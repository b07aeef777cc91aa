//! Comparing local files with a cluster, by the controller's own code and the server's dry run.

mod changes;
mod controller;
mod outside;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, bail};
use bowline_api::ServedKind;
use bowline_controller::Options;
use bowline_controller::preview::{self, Finder, Finding, LocalFiles, Previewed, Request, Run};
use bowline_forecast::{Forecast, cluster_of};
use bowline_manifest::{Object, ObjectId, Tree};
use bowline_plan::{Disposal, Effect, Prospect, Redactor, Role, UnitId};

pub(crate) use self::outside::ClusterReader;
use crate::deploy::without_bookkeeping;
use crate::kinds::Kind;
use crate::resource::Resource;
use crate::session::Session;

/// Far more than units are nested deep.
const MOST_ROUNDS: usize = 60;
/// A render that is never the same twice would otherwise never settle.
const MOST_REVISIONS: usize = 3;
/// The revision of files that are in no commit.
const LOCAL_REVISION: &str = "local";

/// Units to preview, with what they declare.
pub(crate) struct Rehearsal<'a> {
    pub(crate) roots: Vec<UnitId>,
    /// Units, sources, ConfigMaps and Secrets that stand in for the stored ones, whatever a unit declares.
    pub(crate) given: Vec<Object>,
    pub(crate) files: BTreeMap<ObjectId, Tree>,
    pub(crate) finder: Option<&'a Finder<'a>>,
    /// Which nested units are previewed too; `None` for a unit alone.
    pub(crate) follows: Option<fn(&ObjectId) -> bool>,
    /// See [`Request::repairs_drift`].
    pub(crate) repairs_drift: bool,
}

/// What the rounds so far have found the units to bring about.
#[derive(Default)]
struct Discovered {
    units: BTreeSet<UnitId>,
    /// With how often each has been replaced.
    written: BTreeMap<ObjectId, (Object, usize)>,
    deleted: BTreeMap<UnitId, Disposal>,
    /// Of the Secrets that are written, as they are and as they would be.
    secrets: Redactor,
}

impl Rehearsal<'_> {
    /// New units are previewed by themselves until there are no more, and then all together, so that moves show.
    pub(crate) async fn run(&self, session: &Session) -> anyhow::Result<Forecast> {
        let namespace = self.roots.first().map_or(&session.namespace, |root| &root.namespace);
        let options = controller::options(session, namespace).await?;
        let mut known = Discovered { units: self.roots.iter().cloned().collect(), ..Discovered::default() };
        let mut due = known.units.clone();
        for _ in 0..MOST_ROUNDS {
            let found = self.preview(session, &options, &known, &due).await?;
            let Some(follows) = self.follows else { return Ok(changes::forecast(&found, &known.secrets)) };
            let is_followed = |id: &ObjectId| is_unit(id) && follows(id) && serves(&options, id);
            let (before, is_whole) = (known.units.clone(), due == known.units);
            let has_news = known.take_in(&found);
            known.units.extend(nested(session, &found, &is_followed).await?);
            due = match &known.units - &before {
                new if !new.is_empty() => new,
                _ if !is_whole || has_news || known.note_deletions(&found, &is_followed) => known.units.clone(),
                _ => return Ok(changes::forecast(&found, &known.secrets)),
            };
        }
        bail!("the units keep changing one another after {MOST_ROUNDS} rounds")
    }

    async fn preview(
        &self,
        session: &Session,
        options: &Options,
        known: &Discovered,
        due: &BTreeSet<UnitId>,
    ) -> anyhow::Result<Vec<Previewed>> {
        let stand_ins = known.written.values().map(|(object, _)| object).chain(&self.given).cloned();
        let (resources, inputs) = stand_ins.partition(|object| ServedKind::of(&object.id()).is_some());
        let local = |(source, tree): (&ObjectId, &Tree)| LocalFiles {
            source: source.clone(),
            revision: LOCAL_REVISION.to_owned(),
            tree: tree.clone(),
        };
        let request = Request {
            units: Some(due.iter().cloned().collect()),
            files: self.files.iter().map(local).collect(),
            finder: self.finder,
            deleted: known.deleted.clone(),
            repairs_drift: self.repairs_drift,
            patience: session.patience(),
            resources,
            inputs,
            ..Request::default()
        };
        preview::run(&session.cluster, options, request)
            .await
            .with_context(|| format!("cannot preview as the controller in namespace {} would run", options.namespace))
    }
}

impl Discovered {
    /// Notes what would be written of all that renders read. Returns whether any of that is new.
    fn take_in(&mut self, found: &[Previewed]) -> bool {
        let mut has_news = false;
        for effect in effects_at_home(found).filter(|effect| effect.prospect.writes() && effect.role != Role::Hook) {
            let id = &effect.object;
            let is_read = ServedKind::of(id).is_some() || id.is("", "ConfigMap") || id.is("", "Secret");
            let Some(result) = effect.result.as_ref().filter(|_| is_read) else { continue };
            let is_settled = |(known, revisions): &(Object, usize)| {
                *revisions >= MOST_REVISIONS || without_bookkeeping(known) == without_bookkeeping(result)
            };
            if !self.written.get(id).is_some_and(is_settled) {
                let revisions = self.written.get(id).map_or(0, |(_, revisions)| revisions + 1);
                self.written.insert(id.clone(), (result.clone(), revisions));
                effect.live.iter().chain([result]).for_each(|it| self.secrets.merge(&Redactor::for_object(it)));
                has_news = true;
            }
        }
        has_news
    }

    /// Only a preview of all units tells a deletion from a move. Returns whether any is new.
    fn note_deletions(&mut self, found: &[Previewed], is_followed: &dyn Fn(&ObjectId) -> bool) -> bool {
        let count = self.deleted.len();
        for effect in effects_at_home(found).filter(|it| it.prospect == Prospect::Delete && is_followed(&it.object)) {
            let deletes =
                Kind::of(&effect.object).zip(effect.live.as_ref()).map(|(it, live)| (it.deletes_inventory)(live));
            self.deleted.insert(
                effect.object.clone(),
                if deletes == Some(false) { Disposal::Orphan } else { Disposal::Delete },
            );
            self.units.insert(effect.object.clone());
        }
        self.deleted.len() > count
    }
}

/// The units that these declare. Those of one that fails stay as they are, and follow their sources all the same.
async fn nested(
    session: &Session,
    found: &[Previewed],
    is_followed: &dyn Fn(&ObjectId) -> bool,
) -> anyhow::Result<Vec<UnitId>> {
    let is_staying = |effect: &&Effect| match effect.prospect {
        Prospect::Create | Prospect::Update | Prospect::Adopt | Prospect::Recreate | Prospect::Unchanged => true,
        Prospect::Leave | Prospect::Hold(_) | Prospect::Orphan(_) => effect.live.is_some(),
        Prospect::Delete | Prospect::Handover(_) => false,
    };
    let mut units: Vec<_> = effects_at_home(found).filter(is_staying).map(|effect| effect.object.clone()).collect();
    for failed in found.iter().filter(|it| it.finding.is_err() && cluster_of(&it.resource).is_none()) {
        let Some(kind) = Kind::of(&failed.resource.id()).filter(|kind| kind.is_of_flux()) else { continue };
        let inventory = Resource { kind, object: failed.resource.clone() }.inventory(session).await?;
        for id in inventory.into_iter().filter(is_followed) {
            units.extend(session.find_if_served(&id).await?.map(|_| id));
        }
    }
    units.retain(is_followed);
    Ok(units)
}

fn run_of(previewed: &Previewed) -> Option<&Run> {
    match &previewed.finding {
        Ok(Finding::Run(run)) => Some(run),
        _ => None,
    }
}

fn effects_at_home(found: &[Previewed]) -> impl Iterator<Item = &Effect> {
    let at_home = found.iter().filter(|previewed| cluster_of(&previewed.resource).is_none());
    at_home.filter_map(run_of).flat_map(|run| &run.preview.effects)
}

fn is_unit(id: &ObjectId) -> bool {
    ServedKind::of(id).is_some_and(|kind| !kind.is_source())
}

fn serves(options: &Options, id: &ObjectId) -> bool {
    options.watched_namespace.as_ref().is_none_or(|watched| *watched == id.namespace)
        && !options.ignored_groups.contains(&id.group)
}
