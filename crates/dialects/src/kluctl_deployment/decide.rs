//! Whether a KluctlDeployment's objects are deployed now.

use bowline_api::kluctl::Command;
use bowline_manifest::Object;
use bowline_plan::registry::Incarnation;
use jiff::Timestamp;

use super::settings::Trigger;
use super::{Settings, standing};

/// What a deploy brings about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Goal {
    pub spec: Incarnation,
    pub cluster: String,
    pub objects_hash: String,
}

/// The last deploy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Deployed {
    Succeeded(Goal, Timestamp),
    /// With the time before which it is not tried again.
    Failed(Goal, Timestamp),
    /// A request deployed something else in place of this goal.
    Overridden(Goal, Timestamp),
}

impl Deployed {
    /// What the status shows of an earlier process's deploy. In doubt, there was none.
    pub fn reported(resource: &Object, cluster: &str) -> Option<Self> {
        let (status, spec) = (&resource.json()["status"], Incarnation::of(resource));
        let result = &status["lastDeployResult"];
        let hash = result["renderedObjectsHash"].as_str().or(result["objectsHash"].as_str())?;
        let time = result["commandInfo"]["endTime"].as_str().or(result["time"].as_str())?.parse().ok()?;
        let goal = |hash: &str| Goal { spec, cluster: cluster.to_owned(), objects_hash: hash.to_owned() };
        let answer = &status["deployRequestResult"];
        match status["lastObjectsHash"].as_str() {
            _ if !standing::shows_deployed(resource) || result["commandInfo"]["dryRun"] == true => None,
            Some(rendered) if rendered != hash && answer["resultId"] == result["id"] => {
                Some(Self::Overridden(goal(rendered), time))
            }
            _ => Some(Self::Succeeded(goal(hash), time)),
        }
    }

    /// When unchanged objects are next deployed.
    pub fn repeats_at(&self, settings: &Settings) -> Option<Timestamp> {
        match self {
            Self::Succeeded(_, at) | Self::Overridden(_, at) => at.checked_add(settings.deploy_interval?).ok(),
            Self::Failed(_, retry) => Some(*retry),
        }
    }

    pub fn goal(&self) -> &Goal {
        let (Self::Succeeded(goal, _) | Self::Failed(goal, _) | Self::Overridden(goal, _)) = self;
        goal
    }
}

pub struct Facts<'a> {
    pub settings: &'a Settings,
    pub goal: &'a Goal,
    pub last: Option<&'a Deployed>,
    pub request: Option<Command>,
    pub now: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Deploy,
    /// Say what a deploy would do.
    DryRun,
    /// The objects are deployed: follow their health, report drift, and go on with deletions.
    Watch,
    /// Write nothing, and report how the cluster differs.
    Wait(Pending),
    Rest,
}

/// Why the rendered objects are not those deployed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pending {
    Approval,
    Schedule,
    Retry,
    Override,
}

pub fn decide(&Facts { settings, goal, last, request, now }: &Facts<'_>) -> Decision {
    let is_due = last.and_then(|last| last.repeats_at(settings)).is_some_and(|time| time <= now);
    let is_same_spec = last.is_some_and(|it| (&it.goal().spec, &it.goal().cluster) == (&goal.spec, &goal.cluster));
    let is_approved = !matches!(&settings.trigger, Trigger::Approval(it) if it.as_ref() != Some(&goal.objects_hash));
    let is_in_place = matches!(last, Some(Deployed::Succeeded(it, _))
        if (&it.objects_hash, &it.cluster) == (&goal.objects_hash, &goal.cluster));
    match last.filter(|last| last.goal() == goal && !is_due) {
        _ if settings.spec.suspend && !matches!(request, Some(Command::Deploy | Command::Reconcile)) => Decision::Rest,
        _ if settings.spec.dry_run => Decision::DryRun,
        _ if request == Some(Command::Deploy) => Decision::Deploy,
        Some(Deployed::Overridden(..)) => Decision::Wait(Pending::Override),
        Some(Deployed::Failed(..)) if request != Some(Command::Reconcile) => Decision::Wait(Pending::Retry),
        Some(Deployed::Succeeded(..)) => Decision::Watch,
        _ if !is_approved && is_in_place => Decision::Watch,
        _ if !is_approved => Decision::Wait(Pending::Approval),
        None if settings.trigger == Trigger::Schedule && is_same_spec && !is_due => Decision::Wait(Pending::Schedule),
        _ => Decision::Deploy,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn goal(generation: i64, hash: &str) -> Goal {
        Goal { spec: Incarnation { uid: "u".into(), generation }, cluster: "c".into(), objects_hash: hash.into() }
    }

    fn minute(minute: i64) -> Timestamp {
        Timestamp::from_second(minute * 60).unwrap()
    }

    /// The decision at the tenth minute, for the objects `new` of generation 1 and an interval of five minutes.
    fn decision(group: &str, mut spec: Value, last: Option<Deployed>, request: Option<Command>) -> Decision {
        (spec["interval"], spec["source"]) = (json!("5m"), json!({"url": "https://git.example/a"}));
        let resource = json!({"apiVersion": format!("{group}.kluctl.io/v1"), "kind": "KluctlDeployment", "metadata": {}, "spec": spec});
        let settings = Settings::read(&Object::new(resource).unwrap()).unwrap();
        decide(&Facts { settings: &settings, goal: &goal(1, "new"), last: last.as_ref(), request, now: minute(10) })
    }

    fn deployed(generation: i64, hash: &str, at: i64) -> Option<Deployed> {
        Some(Deployed::Succeeded(goal(generation, hash), minute(at)))
    }

    #[test]
    fn a_deploy_needs_a_change_or_an_elapsed_interval() {
        for (group, spec, last, expected) in [
            ("gitops", json!({}), None, Decision::Deploy),
            ("gitops", json!({}), deployed(1, "new", 0), Decision::Watch),
            ("gitops", json!({}), deployed(1, "old", 9), Decision::Deploy),
            ("gitops", json!({}), deployed(0, "new", 9), Decision::Deploy),
            ("gitops", json!({"deployInterval": "10m"}), deployed(1, "new", 0), Decision::Deploy),
            ("gitops", json!({"deployInterval": "0s"}), deployed(1, "new", 0), Decision::Watch),
            ("flux", json!({}), deployed(1, "new", 0), Decision::Deploy),
            ("flux", json!({}), deployed(1, "new", 9), Decision::Watch),
            ("flux", json!({"deployInterval": "never"}), deployed(1, "new", 0), Decision::Watch),
            ("flux", json!({"deployOnChanges": false}), deployed(1, "old", 9), Decision::Wait(Pending::Schedule)),
            ("flux", json!({"deployOnChanges": false}), deployed(1, "old", 0), Decision::Deploy),
            ("flux", json!({"deployOnChanges": false}), deployed(0, "old", 9), Decision::Deploy),
        ] {
            assert_eq!(decision(group, spec.clone(), last.clone(), None), expected, "{group} {spec} {last:?}");
        }
    }

    #[test]
    fn only_approved_objects_are_deployed_unasked() {
        let manual = |hash| json!({"manual": true, "manualObjectsHash": hash, "deployInterval": "1m"});
        assert_eq!(decision("gitops", manual("old"), deployed(1, "old", 0), None), Decision::Wait(Pending::Approval));
        assert_eq!(decision("gitops", manual("new"), deployed(0, "old", 9), None), Decision::Deploy);
        assert_eq!(decision("gitops", manual("old"), deployed(0, "new", 0), None), Decision::Watch);
        assert_eq!(decision("gitops", manual("old"), None, Some(Command::Deploy)), Decision::Deploy);
    }

    #[test]
    fn requests_get_past_a_suspension_and_a_pause_but_not_past_a_dry_run() {
        let failed = || Some(Deployed::Failed(goal(1, "new"), minute(11)));
        assert_eq!(decision("gitops", json!({}), failed(), None), Decision::Wait(Pending::Retry));
        assert_eq!(decision("gitops", json!({}), failed(), Some(Command::Reconcile)), Decision::Deploy);
        assert_eq!(decision("gitops", json!({"suspend": true}), None, Some(Command::Diff)), Decision::Rest);
        assert_eq!(decision("gitops", json!({"suspend": true}), None, Some(Command::Reconcile)), Decision::Deploy);
        assert_eq!(decision("gitops", json!({"dryRun": true}), None, Some(Command::Deploy)), Decision::DryRun);
    }
}
