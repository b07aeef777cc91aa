//! Units that have deployed something, for the tests that take one case at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use bowline_manifest::{Digest, Object, ObjectId};
use bowline_plan::guards::Review;
use bowline_plan::registry::{Attempt, Edition, Incarnation, Phase, SourceResource, UnitResource};
use bowline_plan::{
    Apply, Conventions, Desired, Disposal, Fate, Guards, Installation, Ledger, Lineage, OwnerMark, Registry, UnitId,
};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

/// `rest` has the other top-level fields, and may add to the metadata.
pub(crate) fn object(api_version: &str, kind: &str, namespace: &str, name: &str, mut rest: Value) -> Object {
    (rest["apiVersion"], rest["kind"]) = (api_version.into(), kind.into());
    (rest["metadata"]["namespace"], rest["metadata"]["name"]) = (namespace.into(), name.into());
    rest["metadata"]["uid"] = format!("uid-{name}").into();
    Object::new(rest).unwrap()
}

pub(crate) fn config_maps(count: usize) -> Vec<Object> {
    (0..count).map(|index| object("v1", "ConfigMap", "web", &format!("c{index:02}"), json!({}))).collect()
}

pub(crate) fn bound_claim(name: &str) -> Object {
    object("v1", "PersistentVolumeClaim", "web", name, json!({"spec": {"volumeName": "disk"}}))
}

pub(crate) fn unit(name: &str) -> UnitId {
    ObjectId::new("t", "Unit", "ops", name)
}

pub(crate) fn lineage(path: &str) -> Lineage {
    Lineage { source: ObjectId::new("t", "Source", "ops", "git"), path: path.into() }
}

pub(crate) fn resource(name: &str) -> UnitResource {
    UnitResource {
        incarnation: Incarnation { uid: format!("uid-{name}"), generation: 1 },
        created: Timestamp::UNIX_EPOCH,
        lineage: Some(lineage(name)),
        parent: None,
        depends_on: Vec::new(),
        phase: Phase::Active,
        kubeconfig: None,
    }
}

pub(crate) fn steps(objects: &[Object]) -> Vec<Apply> {
    objects.iter().map(|object| Apply::new(Desired::new(object.clone()))).collect()
}

/// The revision that arrives at this minute.
pub(crate) fn edition(minute: i64) -> (Edition, Timestamp) {
    let edition = Edition { origin: Digest::of("git"), revision: format!("r{minute}"), content: Digest::of("") };
    (edition, Timestamp::UNIX_EPOCH + SignedDuration::from_mins(minute))
}

#[derive(Default)]
pub(crate) struct Scene {
    pub(crate) registry: Registry,
    pub(crate) installation: Installation,
    pub(crate) conventions: Conventions,
    pub(crate) guards: Guards,
    pub(crate) live: BTreeMap<ObjectId, Object>,
    minute: i64,
}

impl Scene {
    pub(crate) fn with_units(names: &[&str]) -> Self {
        let mut scene = Self::default();
        let source = SourceResource {
            credentials: vec![ObjectId::new("", "Secret", "ops", "token")],
            ..SourceResource::new(resource("git").incarnation, Some(edition(0).0.origin))
        };
        scene.registry.observe_source(&lineage("").source, Some(source));
        for name in names {
            scene.registry.observe_unit(&unit(name), Some(resource(name)));
            scene.edit(name, |ledger| ledger.revive(name, &lineage(name)));
        }
        scene.commit();
        scene
    }

    pub(crate) fn commit(&mut self) {
        self.minute += 1;
        let (edition, now) = edition(self.minute);
        self.registry.source_fetched(&lineage("").source, edition, now);
    }

    pub(crate) fn ledger(&self, name: &str) -> Ledger {
        let known = self.registry.ledger(&unit(name));
        known.map_or_else(|| Ledger::new(unit(name), "here".into()), |ledger| Ledger::clone(ledger))
    }

    pub(crate) fn edit(&mut self, name: &str, edit: impl FnOnce(&mut Ledger)) {
        let mut ledger = self.ledger(name);
        edit(&mut ledger);
        self.registry.publish(&unit(name), Some(Arc::new(ledger)));
    }

    /// Renders the newest revision. With `None`, the unit's files have been broken.
    pub(crate) fn render(&mut self, name: &str, steps: Option<&[Apply]>) {
        self.render_revision(name, steps, self.minute);
    }

    pub(crate) fn render_revision(&mut self, name: &str, steps: Option<&[Apply]>, minute: i64) {
        let (now, edition) = (edition(self.minute).1 + SignedDuration::from_secs(1), edition(minute).0);
        let occasion = self.registry.occasion(&unit(name), Some(&edition), now);
        self.edit(name, |ledger| match steps {
            Some(steps) => {
                ledger.claim(steps.iter(), Digest::of_parts(steps.iter().map(|it| it.desired.digest)), &occasion)
            }
            None => ledger.note_inputs(Digest::of("broken"), &occasion),
        });
        let incarnation = self.registry.resource(&unit(name)).unwrap().incarnation.clone();
        let attempt = Attempt { incarnation, edition, succeeded: steps.is_some(), sightings: Default::default() };
        self.registry.attempted(&unit(name), attempt);
    }

    pub(crate) fn deploy(&mut self, name: &str, steps: &[Apply]) {
        self.render(name, Some(steps));
        self.apply(name, steps);
    }

    pub(crate) fn apply(&mut self, name: &str, steps: &[Apply]) {
        let conventions = self.conventions.clone();
        for step in steps {
            let mut live = step.desired.object.clone();
            OwnerMark { unit: unit(name), nonce: 1.into() }.stamp(&mut live);
            self.edit(name, |ledger| ledger.own(step, &conventions, live.uid()));
            self.live.insert(live.id(), live);
        }
    }

    pub(crate) fn retire(&mut self, name: &str, disposal: Disposal) {
        let occasion = self.registry.occasion(&unit(name), None, edition(self.minute).1);
        self.edit(name, |ledger| ledger.retire(disposal, &occasion));
    }

    /// Commits a change that leaves the unit with `objects`, and prunes.
    pub(crate) fn shrink_to(&mut self, name: &str, objects: &[Object]) -> Vec<Fate> {
        self.commit();
        self.deploy(name, &steps(objects));
        self.prune(name)
    }

    /// Judges and settles all that the unit no longer wants, in the order of their identities. Nothing is deleted.
    pub(crate) fn prune(&mut self, name: &str) -> Vec<Fate> {
        let (ledger, live) = (self.ledger(name), self.live.clone());
        let subjects: Vec<_> = ledger.unwanted().map(|(id, _)| (id, Disposal::Delete, live.get(id))).collect();
        let review = Review {
            ledger: &ledger,
            registry: &self.registry,
            installation: &self.installation,
            conventions: &self.conventions,
            obstacles: &self.registry.obstacles(&unit(name)),
            guards: self.guards,
        };
        let fates = review.judge_all(&subjects);
        self.edit(name, |it| subjects.iter().zip(&fates).for_each(|((id, _, live), fate)| it.settle(id, fate, *live)));
        fates
    }
}
