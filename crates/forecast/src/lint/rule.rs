//! The rules, and what they find. No text here holds a secret value.

use bowline_manifest::ObjectId;

use crate::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    DuplicateName,
    OmittedInstallation,
    OwnershipConflict,
    DependencyCycle,
    MissingDependency,
    MissingPath,
    MissingSource,
    UndefinedVariable,
    BrokenUnit,
    RemovedApi,
    DeprecatedApi,
    IgnoredNamespace,
    RewrittenNamespace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

impl Rule {
    pub const ALL: [Self; 13] = [
        Self::DuplicateName,
        Self::OmittedInstallation,
        Self::OwnershipConflict,
        Self::DependencyCycle,
        Self::MissingDependency,
        Self::MissingPath,
        Self::MissingSource,
        Self::UndefinedVariable,
        Self::BrokenUnit,
        Self::RemovedApi,
        Self::DeprecatedApi,
        Self::IgnoredNamespace,
        Self::RewrittenNamespace,
    ];

    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn summary(self) -> &'static str {
        self.words().1
    }

    pub fn severity(self) -> Severity {
        match self {
            Self::DeprecatedApi | Self::IgnoredNamespace | Self::RewrittenNamespace => Severity::Warning,
            _ => Severity::Error,
        }
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::DuplicateName => ("duplicate-name", "Two resources have one name"),
            Self::OmittedInstallation => ("omitted-installation", "The root leaves out its own installation"),
            Self::OwnershipConflict => ("ownership-conflict", "Two units declare an object differently"),
            Self::DependencyCycle => ("dependency-cycle", "Units wait for one another"),
            Self::MissingDependency => ("missing-dependency", "A unit depends on a resource that nothing declares"),
            Self::MissingPath => ("missing-path", "A unit names a file or folder that its source lacks"),
            Self::MissingSource => ("missing-source", "A unit uses a source that nothing declares"),
            Self::UndefinedVariable => ("undefined-variable", "A variable has no value and no default"),
            Self::BrokenUnit => ("broken-unit", "A unit cannot be rendered"),
            Self::RemovedApi => ("removed-api", "An object has an API version that is not served"),
            Self::DeprecatedApi => ("deprecated-api", "An object has an API version that is on its way out"),
            Self::IgnoredNamespace => ("ignored-namespace", "The manifests override a namespace setting"),
            Self::RewrittenNamespace => ("rewritten-namespace", "A namespace setting renames a Namespace"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    /// In the repository wherever there is a place to mend it.
    pub location: Option<Location>,
    pub rule: Rule,
    pub subject: ObjectId,
    pub problem: String,
    pub consequence: String,
    pub fix: String,
}

/// A unit into which the rules could not look, or a question about it that they had to leave open.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unchecked {
    pub subject: ObjectId,
    pub location: Option<Location>,
    pub reason: String,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// By file and line.
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
}
