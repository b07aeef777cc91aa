//! The ledger's record of one object.

use std::fmt;

use bowline_manifest::Digest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Hold, Nonce, Role};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub state: State,
    pub role: Role,
    /// The API version last written. Another is used when this one is no longer served.
    pub version: String,
    /// Of the manifest last applied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    /// The manifest's file and line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// The revision that last changed the manifest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub departure: Option<Departure>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Doubt>,
    /// Why a Job that expires failed, which must still be known once it has gone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// The manifest asked never to be deleted, whether or not the live object still says so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep: bool,
    /// The object existed before the unit first wrote it, so undoing a failed change does not delete it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inherited: bool,
    /// A person asked for this held or orphaned object to be deleted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub approved: bool,
}

impl Entry {
    pub(super) fn new(version: &str, role: Role, state: State) -> Self {
        Self {
            state,
            role,
            version: version.to_owned(),
            digest: None,
            origin: None,
            revision: None,
            departure: None,
            doubt: None,
            failure: None,
            keep: false,
            inherited: false,
            approved: false,
        }
    }

    /// The file of `origin`, without the line.
    pub fn file(&self) -> Option<&str> {
        self.origin.as_deref().map(file_of)
    }
}

pub(crate) fn file_of(origin: &str) -> &str {
    origin.rsplit_once(':').filter(|(_, line)| line.parse::<u32>().is_ok()).map_or(origin, |(file, _)| file)
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "camelCase")]
pub enum State {
    /// The object may or may not have been written. If it carries this nonce, it was.
    Intended {
        nonce: Nonce,
    },
    Owned {
        uid: String,
    },
    /// The entry leaves when the server confirms that the object has gone.
    Deleting {
        uid: String,
    },
    Held {
        uid: String,
        hold: Hold,
    },
    /// Let go without being deleted; deleted only on request.
    Orphan {
        uid: String,
        reason: OrphanReason,
    },
}

impl State {
    pub fn uid(&self) -> Option<&str> {
        match self {
            Self::Intended { .. } => None,
            Self::Owned { uid } | Self::Deleting { uid } | Self::Held { uid, .. } | Self::Orphan { uid, .. } => {
                Some(uid)
            }
        }
    }

    /// Whether the object is known to exist and is still the unit's concern.
    pub fn is_in_force(&self) -> bool {
        matches!(self, Self::Owned { .. } | Self::Held { .. })
    }

    pub(crate) fn is_active(&self) -> bool {
        matches!(self, Self::Intended { .. } | Self::Owned { .. })
    }
}

/// How things stood when the unit stopped wanting the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Departure {
    /// When the last revision that wanted it arrived. Only a unit that changed after that can be its new home.
    pub last_wanted: Timestamp,
    /// How many objects the unit wanted then.
    pub out_of: usize,
}

/// Why an entry is not proof enough for a deletion. It is lifted when the unit wants the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Doubt {
    LedgerLost,
    ClusterChanged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum OrphanReason {
    PruneOff,
    UnitDeleted,
    Protected,
    Hook,
    Replaced,
    Unmarked,
    System,
    NoCredentials,
    Unreachable,
    OtherCluster,
    OtherTarget,
    Predecessor,
    Wanted,
}

impl fmt::Display for OrphanReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PruneOff => "it left the source while pruning was off",
            Self::UnitDeleted => "its unit was deleted without its objects",
            Self::Hook => "it is a hook, or came with a chart's CRDs or as its namespace, and Helm never deletes those",
            Self::Protected => "it is marked not to be pruned",
            Self::Replaced => "it is not the object that the unit made: it has another UID",
            Self::Unmarked => "it no longer carries the unit's marks",
            Self::System => "Kubernetes needs this namespace",
            Self::NoCredentials => "its unit was deleted when its credentials were gone, or did not allow deleting it",
            Self::Unreachable => "its unit was deleted while its cluster did not answer",
            Self::OtherCluster => "its unit was pointed at another cluster",
            Self::OtherTarget => "it was deployed for another target or discriminator",
            Self::Predecessor => "the tool that deployed the unit before left it behind",
            Self::Wanted => "another unit declares it, and has not been deployed since",
        })
    }
}
