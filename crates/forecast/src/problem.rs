//! Why a unit has no objects to show, and what a render had to assume.

use std::fmt;

use bowline_api::ServedKind;
use bowline_manifest::{Diagnostic, ObjectId, Position};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error(transparent)]
    Broken(#[from] Broken),
    #[error(transparent)]
    Unknown(#[from] Unknown),
}

/// The controller would fail in the same way.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Broken {
    /// The spec is invalid, or asks for what is not implemented.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    MissingPath(Diagnostic),
    /// Each with the first place that uses it.
    #[error(
        "variables are not set: {}; set them in spec.postBuild, or with --var if something else adds them",
        Vec::from_iter(.0.iter().map(|(name, _)| name.as_str())).join(", ")
    )]
    UnsetVariables(Vec<(String, Option<Position>)>),
    #[error("{0} fails: {1}")]
    Source(ObjectId, String),
    #[error("{0}")]
    Render(Diagnostic),
}

/// The controller may well succeed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unknown {
    /// No rendered unit declares this source, ConfigMap or Secret. It may be missing, or be made in another way.
    #[error("it needs {0}, which no rendered unit declares{hint}", hint = how_to_map(.0))]
    Undeclared(ObjectId),
    #[error("{1}")]
    Unfetched(ObjectId, String),
    /// The render failed for want of the cluster, a key or the network.
    #[error("{0}")]
    Input(Diagnostic),
    #[error("it keeps changing what it is rendered from")]
    Unsettled,
}

fn how_to_map(id: &ObjectId) -> String {
    ServedKind::of(id).map(|_| format!("; give its files with --source {id}=DIR")).unwrap_or_default()
}

impl Problem {
    pub fn position(&self) -> Option<&Position> {
        match self {
            Self::Broken(Broken::UnsetVariables(variables)) => variables.first()?.1.as_ref(),
            _ => self.diagnostic()?.position.as_ref(),
        }
    }

    /// The text without the position.
    pub fn cause(&self) -> String {
        let bare = |diagnostic: &Diagnostic| Diagnostic { position: None, ..diagnostic.clone() }.to_string();
        self.diagnostic().map_or_else(|| self.to_string(), bare)
    }

    fn diagnostic(&self) -> Option<&Diagnostic> {
        match self {
            Self::Broken(Broken::MissingPath(it) | Broken::Render(it)) | Self::Unknown(Unknown::Input(it)) => Some(it),
            _ => None,
        }
    }
}

/// Something that a render did without.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// A placeholder stands for its value.
    Variable { name: String, position: Option<Position> },
    /// A ConfigMap or Secret with variables or optional values that Git does not declare.
    Outside(ObjectId),
    /// Placeholders stand for the encrypted values of this file or object.
    Encrypted(String),
    /// A ConfigMap or Secret that was read has placeholders in it.
    Opaque(ObjectId),
    /// A template asked the cluster, and was told that it is empty.
    Lookup,
    /// A template used the clock or randomness.
    Volatile,
    /// The files may not be those that the controller gets.
    Source(String),
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable { name, .. } => write!(f, "the value of ${{{name}}} is not known (--var gives it)"),
            Self::Outside(id) => write!(f, "{id} is not in Git"),
            Self::Encrypted(name) => write!(f, "{name} is encrypted, and there is no key for it"),
            Self::Opaque(id) => write!(f, "some values of {id} are not known"),
            Self::Lookup => f.write_str("a template's lookup finds nothing without the cluster"),
            Self::Volatile => f.write_str("a template uses random values or the clock"),
            Self::Source(doubt) => f.write_str(doubt),
        }
    }
}
