//! Why a deletion is held. These types are part of the ledger's stored format.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "for", rename_all = "camelCase")]
pub enum Hold {
    Installation,
    OwnResource,
    OwnSource,
    OwnCredentials,
    /// Units that are being deleted cannot finish without it.
    Credentials {
        units: Sample,
    },
    /// What it would take with it is not for the unit's identity to list.
    Unseen,
    Volume,
    VolumeClaims {
        objects: Sample,
    },
    Contents {
        objects: Sample,
    },
    Instances {
        objects: Sample,
    },
    /// Unlike the others, this one is not judged again: it stands until the object is wanted or approved.
    Shrink {
        from: usize,
        to: usize,
    },
    Unverified {
        cause: String,
    },
    Waiting {
        units: Sample,
    },
    /// A rollback drops it, but the revision that is undone only took it over.
    Inherited,
    LedgerLost,
    ClusterChanged,
}

impl Hold {
    /// Whether it can clear with no change to the unit, and so is worth another look soon.
    pub fn may_clear(&self) -> bool {
        matches!(
            self,
            Self::VolumeClaims { .. }
                | Self::Contents { .. }
                | Self::Instances { .. }
                | Self::Unverified { .. }
                | Self::Waiting { .. }
                | Self::Credentials { .. }
                | Self::Unseen
        )
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Installation => f.write_str("it is part of the controller's own installation"),
            Self::OwnResource => f.write_str("it is the unit's own resource, or an ancestor's"),
            Self::OwnSource => f.write_str("the unit cannot fetch its own source without it"),
            Self::OwnCredentials => f.write_str("the unit itself would lose its rights or its way into the cluster"),
            Self::Credentials { units } => write!(f, "it is still needed to finish deleting {units}"),
            Self::Unseen => f.write_str("it would take objects with it that the unit's account may not list"),
            Self::Volume => f.write_str("it holds data"),
            Self::VolumeClaims { objects } => write!(f, "it would take the data of {objects} with it"),
            Self::Contents { objects } => write!(f, "it still contains {objects}"),
            Self::Instances { objects } => write!(f, "it would take {objects} with it"),
            Self::Shrink { from, to } => write!(f, "the unit would shrink from {from} objects to {to}"),
            Self::Unverified { cause } => write!(f, "what would go with it cannot be listed: {cause}"),
            Self::Waiting { units } => write!(f, "it may have moved to {units}"),
            Self::Inherited => f.write_str("it existed before the revision that is rolled back took it over"),
            Self::LedgerLost => f.write_str("the unit's ledger was lost or never made, and labels are no proof"),
            Self::ClusterChanged => f.write_str("the ledger was written for another cluster"),
        }
    }
}

/// The start of a list that may be too long to keep or print.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    first: Vec<String>,
    total: usize,
}

impl Sample {
    const SIZE: usize = 10;

    pub fn of<T: ToString>(items: impl IntoIterator<Item = T>) -> Self {
        let mut items = items.into_iter();
        let first: Vec<_> = items.by_ref().take(Self::SIZE).map(|item| item.to_string()).collect();
        Self { total: first.len() + items.count(), first }
    }

    pub fn non_empty(self) -> Option<Self> {
        (self.total > 0).then_some(self)
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.first.join(", "))?;
        match self.total.saturating_sub(self.first.len()) {
            0 => Ok(()),
            rest => write!(f, " and {rest} more"),
        }
    }
}
