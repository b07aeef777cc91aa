//! The source of a release. The release makes it, from a repository of its own that never changes.

use bowline_manifest::{Digest, ObjectId};
use bowline_plan::registry::{Edition, Incarnation, SourceResource};

use super::git::{Name, chart_id};
use super::process::State;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Chart {
    /// The watch has not shown it yet.
    Written,
    Seen,
    Built,
}

fn repository() -> ObjectId {
    ObjectId::new("t", "Source", "", "charts")
}

fn incarnation() -> Incarnation {
    Incarnation { uid: "chart".into(), generation: 1 }
}

fn only_edition(source: &ObjectId) -> Edition {
    let origin = Digest::of(source.to_string());
    Edition { origin, revision: "1.0.0".into(), content: origin }
}

pub(super) fn edition_of(release: Name) -> Edition {
    only_edition(&chart_id(release))
}

impl State {
    /// At a start, the charts that exist are known and have to be built again.
    pub(super) fn list_charts(&mut self) {
        let (id, now) = (repository(), self.now);
        let edition = only_edition(&id);
        self.memory.registry.observe_source(&id, Some(SourceResource::new(incarnation(), Some(edition.origin))));
        self.memory.registry.source_fetched(&id, edition, now);
        self.charts.clone().into_keys().for_each(|release| self.see_chart(release));
    }

    pub(super) fn advance_chart(&mut self, release: Name) {
        if self.charts[&release] == Chart::Written {
            return self.see_chart(release);
        }
        let (id, now) = (chart_id(release), self.now);
        self.tell(|| format!("  the chart of {release:?} is built"));
        self.charts.insert(release, Chart::Built);
        self.supersede(release);
        self.update(|registry| {
            registry.source_reading(&id, incarnation());
            registry.source_fetched(&id, only_edition(&id), now)
        });
    }

    pub(super) fn delete_chart(&mut self, release: Name) {
        if self.charts.remove(&release).is_some() {
            self.update(|registry| registry.observe_source(&chart_id(release), None));
        }
    }

    fn see_chart(&mut self, release: Name) {
        let resource = SourceResource::new(incarnation(), Some(edition_of(release).origin));
        let resource = SourceResource { inputs: vec![repository()], ..resource };
        self.charts.insert(release, Chart::Seen);
        self.update(|registry| registry.observe_source(&chart_id(release), Some(resource)));
    }
}
