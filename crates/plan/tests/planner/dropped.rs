//! A unit with a source of its own is removed while a sibling is broken.

use bowline_manifest::{Digest, ObjectId};
use bowline_plan::guards::Scrutiny;
use bowline_plan::registry::{Attempt, Edition, Incarnation, Phase, SourceResource, UnitResource};
use bowline_plan::{Apply, Desired, Disposal, Fate, Hold, Lineage, Nested};
use serde_json::json;

use crate::scene::{Scene, config_maps, edition, lineage, object, resource, steps, unit};

/// What the commit that breaks the sibling does to the release.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Release {
    Unchanged,
    Removed,
    ChangedButNotApplied,
    ChangedButNotRendered,
    ChangedAndBroken,
}

fn declare(name: &str, version: u8) -> Apply {
    let manifest = object("t/v1", "Unit", "ops", name, json!({"spec": {"version": version}}));
    Apply { nested: Some(Nested::Unit(Some(lineage(name)))), ..Apply::new(Desired::new(manifest)) }
}

fn charts() -> ObjectId {
    ObjectId::new("t", "Source", "ops", "charts")
}

fn observe_release(scene: &mut Scene, generation: i64, phase: Phase) -> Incarnation {
    let incarnation = Incarnation { generation, ..resource("release").incarnation };
    let lineage = Some(Lineage { source: charts(), path: "release".into() });
    let seen = UnitResource { parent: Some(unit("root")), lineage, phase, ..resource("release") };
    scene.registry.observe_unit(&unit("release"), Some(UnitResource { incarnation: incarnation.clone(), ..seen }));
    incarnation
}

fn deploy_root(scene: &mut Scene, rendered: &[Apply], applied: usize) {
    scene.commit();
    scene.render("root", Some(rendered));
    scene.apply("root", &rendered[..applied]);
    rendered[..applied].iter().for_each(|it| scene.registry.nested_applied_by(&unit("root"), &it.desired.id, None));
}

fn fates_after(release: Release) -> Vec<Fate> {
    let (mut scene, objects) = (Scene::with_units(&["root", "release"]), steps(&config_maps(1)));
    let chart = Edition { origin: Digest::of("charts"), ..edition(1).0 };
    scene.registry.observe_source(&charts(), Some(SourceResource::new(resource("c").incarnation, Some(chart.origin))));
    scene.registry.source_fetched(&charts(), chart.clone(), edition(1).1);
    deploy_root(&mut scene, &[declare("release", 1)], 1);
    let incarnation = observe_release(&mut scene, 1, Phase::Active);
    let occasion = scene.registry.occasion(&unit("release"), Some(&chart), edition(2).1);
    scene.edit("release", |ledger| ledger.claim(objects.iter(), Digest::of("chart"), &occasion));
    scene.apply("release", &objects);
    let attempt = Attempt { incarnation, edition: chart, succeeded: true, sightings: Default::default() };
    scene.registry.attempted(&unit("release"), attempt.clone());

    let (sibling, mut generation) = (declare("sibling", 1), 1);
    match release {
        Release::Removed => {}
        Release::Unchanged => deploy_root(&mut scene, &[sibling.clone(), declare("release", 1)], 2),
        Release::ChangedButNotApplied => deploy_root(&mut scene, &[sibling.clone(), declare("release", 2)], 1),
        Release::ChangedButNotRendered | Release::ChangedAndBroken => {
            deploy_root(&mut scene, &[sibling.clone(), declare("release", 2)], 2);
            generation += 1;
            let incarnation = observe_release(&mut scene, generation, Phase::Active);
            if release == Release::ChangedAndBroken {
                scene.registry.attempted(&unit("release"), Attempt { incarnation, succeeded: false, ..attempt });
            }
        }
    }
    deploy_root(&mut scene, &[sibling], 1);
    let seen = UnitResource { parent: Some(unit("root")), ..resource("sibling") };
    scene.registry.observe_unit(&unit("sibling"), Some(seen));
    scene.edit("sibling", |ledger| ledger.revive("sibling", &lineage("sibling")));
    scene.render("sibling", None);
    observe_release(&mut scene, generation + 1, Phase::Terminating);
    scene.retire("release", Disposal::Delete);
    scene.prune("release")
}

#[test]
fn a_sibling_that_broke_while_the_objects_were_still_wanted_holds_nothing() {
    assert_eq!(fates_after(Release::Unchanged), [Fate::Delete(Scrutiny::Needed)]);
}

#[test]
fn a_sibling_holds_the_objects_if_the_commit_that_broke_it_may_have_moved_them() {
    use Release::*;
    for release in [Removed, ChangedButNotApplied, ChangedButNotRendered, ChangedAndBroken] {
        let fates = fates_after(release);
        assert!(matches!(fates[..], [Fate::Hold(Hold::Waiting { .. })]), "{release:?}: {fates:?}");
    }
}
