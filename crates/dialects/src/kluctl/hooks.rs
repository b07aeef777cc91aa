//! Which objects are hooks, and when they run.

use std::time::Duration;

use bowline_manifest::{Diagnostic, Object};

use super::annotations::{problem, switch};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Moment {
    Before,
    After,
}

/// A deploy is initial for an item if none of that item's objects exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Occasion {
    Initial,
    Upgrade,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cleanup {
    BeforeCreation,
    Succeeded,
    Failed,
}

/// Without an occasion, it is every deploy.
type Event = (Moment, Option<Occasion>);

const EVENTS: [(&str, Event); 6] = [
    ("pre-deploy", (Moment::Before, None)),
    ("pre-deploy-initial", (Moment::Before, Some(Occasion::Initial))),
    ("pre-deploy-upgrade", (Moment::Before, Some(Occasion::Upgrade))),
    ("post-deploy", (Moment::After, None)),
    ("post-deploy-initial", (Moment::After, Some(Occasion::Initial))),
    ("post-deploy-upgrade", (Moment::After, Some(Occasion::Upgrade))),
];
const HELM_EVENTS: [(&str, Event); 4] = [
    ("pre-install", (Moment::Before, Some(Occasion::Initial))),
    ("pre-upgrade", (Moment::Before, Some(Occasion::Upgrade))),
    ("post-install", (Moment::After, Some(Occasion::Initial))),
    ("post-upgrade", (Moment::After, Some(Occasion::Upgrade))),
];
const HELM_EVENTS_THAT_NEVER_COME: [&str; 4] = ["pre-delete", "post-delete", "pre-rollback", "post-rollback"];
const CLEANUPS: [(&str, Cleanup); 3] = [
    ("before-hook-creation", Cleanup::BeforeCreation),
    ("hook-succeeded", Cleanup::Succeeded),
    ("hook-failed", Cleanup::Failed),
];

#[derive(Debug)]
pub(super) struct Hook {
    events: Vec<Event>,
    pub(super) weight: i32,
    pub(super) cleanups: Vec<Cleanup>,
    pub(super) is_awaited: bool,
    pub(super) timeout: Option<Duration>,
}

impl Hook {
    /// `None` for an ordinary object.
    pub(super) fn read(object: &Object, warnings: &mut Vec<Diagnostic>) -> Result<Option<Self>, Diagnostic> {
        let mut events = choices(object, "kluctl.io/hook", &EVENTS)?;
        let mut never_runs = false;
        for word in words(object, "helm.sh/hook") {
            match HELM_EVENTS.iter().find(|(name, _)| *name == word) {
                Some((_, event)) => events.push(*event),
                None => {
                    never_runs |= HELM_EVENTS_THAT_NEVER_COME.contains(&word);
                    warnings.push(problem(object, "helm.sh/hook", format!("a Kluctl deploy has no event {word:?}")));
                }
            }
        }
        if events.is_empty() && !never_runs {
            return Ok(None);
        }
        let mut cleanups = choices(object, "kluctl.io/hook-delete-policy", &CLEANUPS)?;
        cleanups.extend(choices(object, "helm.sh/hook-delete-policy", &CLEANUPS)?);
        if cleanups.is_empty() {
            cleanups.push(Cleanup::BeforeCreation);
        }
        let weight = parsed(object, "kluctl.io/hook-weight", "a whole number")?;
        let weight =
            weight.map_or_else(|| parsed(object, "helm.sh/hook-weight", "a whole number"), |it| Ok(Some(it)))?;
        let timeout = parsed(object, "kluctl.io/hook-timeout", "a duration such as 90s")?;
        Ok(Some(Self {
            events,
            weight: weight.unwrap_or_default(),
            cleanups,
            is_awaited: switch(object, "kluctl.io/hook-wait")?.unwrap_or(true),
            timeout: timeout.map(bowline_api::Duration::to_std).filter(|timeout| !timeout.is_zero()),
        }))
    }

    pub(super) fn runs_at(&self, moment: Moment, occasion: Occasion) -> bool {
        self.events.iter().any(|(own, only)| *own == moment && only.is_none_or(|only| only == occasion))
    }

    pub(super) fn runs_on(&self, occasion: Occasion) -> bool {
        self.runs_at(Moment::Before, occasion) || self.runs_at(Moment::After, occasion)
    }

    pub(super) fn depends_on_occasion(&self) -> bool {
        self.events.iter().any(|(_, only)| only.is_some())
    }
}

fn words<'a>(object: &'a Object, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    object.annotation(key).unwrap_or_default().split(',').map(str::trim).filter(|word| !word.is_empty())
}

fn choices<T: Copy>(object: &Object, key: &str, known: &[(&str, T)]) -> Result<Vec<T>, Diagnostic> {
    let choose = |word: &str| {
        known.iter().find(|(name, _)| *name == word).map(|(_, choice)| *choice).ok_or_else(|| {
            let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
            problem(object, key, format!("{word:?} is unknown")).with_hint(format!("choose from {}", names.join(", ")))
        })
    };
    words(object, key).map(choose).collect()
}

fn parsed<T: std::str::FromStr>(object: &Object, key: &str, expected: &str) -> Result<Option<T>, Diagnostic> {
    let parse = |text: &str| text.parse().map_err(|_| problem(object, key, format!("{text:?} is not {expected}")));
    object.annotation(key).map(parse).transpose()
}
