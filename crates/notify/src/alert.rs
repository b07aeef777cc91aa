//! Which notices an Alert passes on, and what it adds to them.

use bowline_api::DecodeError;
use bowline_api::notification::{AlertSpec, PROVIDER, ResourceSelector};
use bowline_manifest::{Object, ObjectId};
use regex::RegexSet;

use crate::{Notice, confine, decode, invalid};

pub struct Alert {
    pub id: ObjectId,
    spec: AlertSpec,
    included: RegexSet,
    excluded: RegexSet,
}

impl Alert {
    pub fn read(resource: &Object, allows_cross_namespace_refs: bool) -> Result<Self, DecodeError> {
        let spec: AlertSpec = decode(resource)?;
        if !allows_cross_namespace_refs {
            confine(resource, "spec.eventSources", spec.event_sources.iter().filter_map(|it| it.namespace.as_deref()))?;
        }
        let compile = |path, patterns: &[String]| RegexSet::new(patterns).map_err(|error| invalid(path, error));
        let included = compile("spec.inclusionList", &spec.inclusion_list)?;
        Ok(Self { id: resource.id(), included, excluded: compile("spec.exclusionList", &spec.exclusion_list)?, spec })
    }

    pub fn provider(&self) -> ObjectId {
        PROVIDER.id(&self.id.namespace, &self.spec.provider_ref.name)
    }

    /// The notice as this Alert sends it, if it does.
    pub fn pass(&self, notice: &Notice) -> Option<Notice> {
        let spec = &self.spec;
        let passes = !spec.suspend
            && notice.severity >= spec.event_severity
            && spec.event_sources.iter().any(|source| self.selects(source, notice))
            && (self.included.is_empty() || self.included.is_match(&notice.message))
            && !self.excluded.is_match(&notice.message);
        let mut notice = passes.then(|| notice.clone())?;
        let summary = spec.summary.clone().map(|summary| ("summary".to_owned(), summary));
        let is_controllers = |key: &str| matches!(key, "revision" | "originRevision");
        for (key, value) in spec.event_metadata.clone().into_iter().chain(summary) {
            if !(is_controllers(&key) && notice.metadata.contains_key(&key)) {
                notice.metadata.insert(key, value);
            }
        }
        Some(notice)
    }

    fn selects(&self, source: &ResourceSelector, notice: &Notice) -> bool {
        let subject = &notice.subject;
        source.kind == subject.kind
            && *source.namespace.as_ref().unwrap_or(&self.id.namespace) == subject.namespace
            && (source.name == "*" || source.name == subject.name)
            && source.match_labels.iter().flatten().all(|(key, value)| notice.labels.get(key) == Some(value))
    }
}
