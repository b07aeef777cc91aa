//! Moves between units whose files are generated from one repository, in the orders that a cluster seldom shows.

use bowline_manifest::{Digest, Object, ObjectId};
use bowline_plan::guards::Scrutiny;
use bowline_plan::registry::{Attempt, Edition, Incarnation, SourceResource, SourceRole, UnitResource};
use bowline_plan::{Disposal, Fate, Hold, Lineage};
use jiff::{SignedDuration, Timestamp};

use crate::scene::{Scene, config_maps, edition, lineage, resource, steps, unit};

const DELETE: Fate = Fate::Delete(Scrutiny::Needed);

fn generator() -> ObjectId {
    ObjectId::new("t", "ArtifactGenerator", "ops", "split")
}

fn artifact(name: &str) -> ObjectId {
    ObjectId::new("t", "ExternalArtifact", "ops", name)
}

fn incarnation() -> Incarnation {
    Incarnation { uid: "uid".into(), generation: 1 }
}

/// Units `a` and `b`, each with an artifact of its name. `a` has one ConfigMap.
struct Split {
    scene: Scene,
    minute: i64,
}

impl Split {
    fn new() -> Self {
        let mut split = Self { scene: Scene::with_units(&[]), minute: 1 };
        split.observe(&generator(), lineage("").source, SourceRole::Generator);
        split.generate();
        for (name, objects) in [("a", config_maps(1)), ("b", Vec::new())] {
            split.add_unit(name);
            split.observe(&artifact(name), generator(), SourceRole::Generated);
            split.build(&artifact(name), "first");
            split.render(name, "first", Some(&objects));
            split.scene.apply(name, &steps(&objects));
        }
        split
    }

    fn observe(&mut self, id: &ObjectId, input: ObjectId, role: SourceRole) {
        let plain = SourceResource::new(incarnation(), Some(Digest::of(id.to_string())));
        self.scene.registry.observe_source(id, Some(SourceResource { inputs: vec![input], role, ..plain }));
    }

    fn add_unit(&mut self, name: &str) {
        let lineage = Lineage { source: artifact(name), ..lineage(name) };
        self.scene.edit(name, |ledger| ledger.revive(name, &lineage));
        self.scene.registry.observe_unit(&unit(name), Some(UnitResource { lineage: Some(lineage), ..resource(name) }));
    }

    fn now(&self) -> Timestamp {
        edition(self.minute).1 + SignedDuration::from_secs(1)
    }

    fn commit(&mut self) {
        self.minute += 1;
        self.scene.commit();
    }

    fn generate(&mut self) {
        self.build(&generator(), &self.minute.to_string());
    }

    fn build(&mut self, id: &ObjectId, content: &str) {
        self.scene.registry.source_reading(id, incarnation());
        self.scene.registry.source_fetched(id, files(id, content), self.now());
    }

    fn fail(&mut self, id: &ObjectId) {
        self.scene.registry.source_reading(id, incarnation());
        self.scene.registry.source_failed(id, self.now());
    }

    fn render(&mut self, name: &str, content: &str, objects: Option<&[Object]>) {
        let edition = files(&artifact(name), content);
        let occasion = self.scene.registry.occasion(&unit(name), Some(&edition), self.now());
        self.scene.edit(name, |ledger| match objects {
            Some(objects) => ledger.claim(steps(objects).iter(), edition.content, &occasion),
            None => ledger.note_inputs(edition.content, &occasion),
        });
        let (incarnation, succeeded) = (resource(name).incarnation, objects.is_some());
        self.scene
            .registry
            .attempted(&unit(name), Attempt { incarnation, edition, succeeded, sightings: Default::default() });
    }

    /// A commit that leaves `a` as it is, and so does not wake it.
    fn pass_a_by(&mut self) {
        self.commit();
        self.generate();
        self.build(&artifact("a"), "first");
    }

    /// A commit that empties `a`, as far as the render of `a`.
    fn empty_a(&mut self) {
        self.commit();
        self.generate();
        self.build(&artifact("a"), "empty");
        self.render("a", "empty", Some(&[]));
    }

    #[track_caller]
    fn assert_waits(&mut self, why: &str) {
        let fates = self.scene.prune("a");
        assert!(
            matches!(&fates[..], [Fate::Hold(Hold::Waiting { units })] if units.to_string().contains(why)),
            "{fates:?}"
        );
    }
}

fn files(id: &ObjectId, content: &str) -> Edition {
    Edition { origin: Digest::of(id.to_string()), revision: content.into(), content: Digest::of(content) }
}

#[test]
fn a_prune_waits_for_each_step_from_the_commit_to_a_siblings_claims() {
    let mut split = Split::new();
    split.empty_a();
    split.assert_waits("ExternalArtifact/ops/b has not fetched");
    assert_eq!(split.scene.registry.pending_source(&artifact("b")), Some(&artifact("b")));
    split.build(&artifact("b"), "second");
    split.assert_waits("has not rendered");
    split.render("b", "second", Some(&[]));
    split.commit();
    split.assert_waits("ArtifactGenerator/ops/split has not fetched");
    split.generate();
    split.build(&artifact("a"), "empty");
    split.build(&artifact("b"), "second");
    assert_eq!(split.scene.prune("a"), [DELETE]);
}

#[test]
fn an_artifact_that_failed_before_is_waited_for_again_at_each_commit() {
    let mut split = Split::new();
    split.pass_a_by();
    split.fail(&artifact("b"));
    split.empty_a();
    split.assert_waits("has not fetched");
    split.fail(&artifact("b"));
    split.assert_waits("cannot fetch");
    assert_eq!(split.scene.registry.pending_source(&artifact("b")), None);
}

#[test]
fn a_broken_sibling_holds_a_deletion_only_if_that_commit_changed_it() {
    for is_changed in [true, false] {
        let mut split = Split::new();
        split.pass_a_by();
        split.build(&artifact("b"), "broken");
        split.render("b", "broken", None);
        split.empty_a();
        let content = if is_changed { "still broken" } else { "broken" };
        split.build(&artifact("b"), content);
        split.render("b", content, None);
        match is_changed {
            true => split.assert_waits("cannot be rendered"),
            false => assert_eq!(split.scene.prune("a"), [DELETE]),
        }
    }
}

#[test]
fn a_unit_whose_artifact_the_generator_has_yet_to_make_is_waited_for() {
    let mut split = Split::new();
    split.scene.registry.observe_unit(&unit("b"), None);
    split.empty_a();
    split.add_unit("new");
    let changed =
        SourceResource::new(Incarnation { generation: 2, ..incarnation() }, Some(files(&generator(), "").origin));
    let changed = SourceResource { inputs: vec![lineage("").source], role: SourceRole::Generator, ..changed };
    split.scene.registry.observe_source(&generator(), Some(changed));
    split.assert_waits("new (ArtifactGenerator/ops/split has not fetched");
}

#[test]
fn a_deleted_unit_knows_its_siblings_though_its_artifact_has_gone() {
    let mut split = Split::new();
    split.commit();
    split.generate();
    split.scene.registry.observe_source(&artifact("a"), None);
    split.scene.registry.observe_unit(&unit("a"), None);
    split.scene.retire("a", Disposal::Delete);
    split.assert_waits("ExternalArtifact/ops/b has not fetched");
}
