//! What an object's annotations say about how it is created, updated and deleted.

use std::str::FromStr;

use bowline_manifest::{Diagnostic, Object};

use super::Options;
use super::names::{DELETE_STRATEGY, EXISTS, NOOP, has, problem};

const CREATE_STRATEGY: &str = "kapp.k14s.io/create-strategy";
const UPDATE_STRATEGY: &str = "kapp.k14s.io/update-strategy";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum UpdateStrategy {
    #[default]
    Update,
    FallbackOnReplace,
    AlwaysReplace,
    Skip,
}

impl FromStr for UpdateStrategy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "" => Ok(Self::Update),
            "fallback-on-replace" => Ok(Self::FallbackOnReplace),
            "always-replace" => Ok(Self::AlwaysReplace),
            "skip" => Ok(Self::Skip),
            _ => Err(format!("{text:?} is none of fallback-on-replace, always-replace and skip")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Treatment {
    /// `expects_namesake`: someone else may create the object first.
    Write {
        update: UpdateStrategy,
        expects_namesake: bool,
    },
    /// Someone else makes it, and the app waits for that.
    Exists,
    Noop,
}

impl Treatment {
    pub(super) fn of(object: &Object, options: &Options) -> Result<Self, Diagnostic> {
        let refuse = |key: &str, cause: String| problem(object, format!("{key}: {cause}"));
        let expects_namesake = match object.annotation(CREATE_STRATEGY).unwrap_or_default() {
            "" => false,
            "fallback-on-update" | "fallback-on-update-or-noop" => true,
            other => {
                let cause = format!("{other:?} is neither fallback-on-update nor fallback-on-update-or-noop");
                return Err(refuse(CREATE_STRATEGY, cause));
            }
        };
        let update = match object.annotation(UPDATE_STRATEGY) {
            Some(text) => text.parse().map_err(|cause| refuse(UPDATE_STRATEGY, cause))?,
            None => options.behaviour.update_strategy,
        };
        if let Some(other) = object.annotation(DELETE_STRATEGY).filter(|it| !matches!(*it, "" | "orphan")) {
            return Err(refuse(DELETE_STRATEGY, format!("{other:?} is not orphan, the only strategy")));
        }
        Ok(match (has(object, NOOP), has(object, EXISTS)) {
            (true, _) => Self::Noop,
            (_, true) => Self::Exists,
            _ => Self::Write { update, expects_namesake },
        })
    }
}
