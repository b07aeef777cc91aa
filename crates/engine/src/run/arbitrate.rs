//! Leaving to other field managers what the step's arbiter says is theirs.

use bowline_manifest::Object;
use bowline_plan::apply::{FieldDispute, Managers, Ruling, without_pointers};
use bowline_plan::{Apply, Yielded};

use super::Run;
use super::examine::Candidate;

impl Run<'_> {
    /// Takes out of the candidate the fields that must be yielded, given the `result` of applying it by force.
    /// Returns whether there were any.
    pub(super) fn yield_fields(&self, step: &Apply, candidate: &mut Candidate, result: &Object) -> bool {
        let (Some(arbiter), Some(live)) = (&step.arbiter, &candidate.live) else { return false };
        let wanted = candidate.adjusted.as_ref().unwrap_or(&step.desired.object);
        let conventions = &self.graph.conventions;
        let mut pointers = Vec::new();
        let mut outcome = self.outcome.lock();
        outcome.yielded.retain(|it| it.object != step.desired.id);
        for taken in Managers::of(live).taken(&Managers::of(result), wanted) {
            let manager = taken.manager.as_str();
            let is_own = manager == conventions.field_manager
                || conventions.former_managers.contains(&manager)
                || candidate.predecessor() == Some(manager);
            let dispute = FieldDispute { wanted, live, pointer: &taken.pointer, manager };
            match if is_own { Ruling::Take } else { arbiter.rule(&dispute) } {
                Ruling::Take => continue,
                Ruling::YieldQuietly => {}
                Ruling::Yield => {
                    let object = step.desired.id.clone();
                    outcome.yielded.push(Yielded { object, field: taken.name, manager: taken.manager });
                }
            }
            pointers.push(taken.pointer);
        }
        if !pointers.is_empty() {
            candidate.adjusted = Some(without_pointers(wanted, &pointers));
        }
        !pointers.is_empty()
    }
}
