//! Which resources get a row, and what is in it.

use std::fmt;
use std::str::FromStr;

use bowline_api::ConditionStatus;
use bowline_api::names::condition::{CONTESTED, PAUSED, READY, ROLLBACK_REFUSED};

use super::Args;
use crate::kinds::Kind;
use crate::resource::{Readiness, Resource};
use crate::table::Table;

/// Conditions which say that the cluster differs from the source, although the unit may be ready.
const CAVEATS: [&str; 2] = [PAUSED, CONTESTED];

pub(super) struct Columns<'a> {
    args: &'a Args,
    has_source: bool,
}

impl<'a> Columns<'a> {
    pub(super) fn new(args: &'a Args, kind: &Kind) -> Self {
        Self { args, has_source: args.show_source && kind.source.is_some() }
    }

    pub(super) fn table(&self) -> Table {
        let mut header = Vec::from_iter(self.args.all_namespaces.then_some("NAMESPACE"));
        header.push("NAME");
        header.extend(self.has_source.then_some("SOURCE"));
        header.extend(["REVISION", "SUSPENDED", "READY", "MESSAGE"]);
        Table::new((!self.args.no_header).then_some(header))
    }

    pub(super) fn row(&self, resource: &Resource) -> Vec<String> {
        let mut readiness = resource.readiness();
        for name in CAVEATS {
            if let Some(caveat) = resource.condition(name).filter(|it| it.status == ConditionStatus::True) {
                readiness.message.push_str(&format!("; {}: {}", name.to_lowercase(), caveat.message));
            }
        }
        if let Some(refusal) = resource.condition(ROLLBACK_REFUSED) {
            readiness.message.push_str(&format!("; {}", refusal.message));
        }
        self.row_saying(resource, &readiness)
    }

    pub(super) fn row_saying(&self, resource: &Resource, readiness: &Readiness) -> Vec<String> {
        let id = resource.id();
        let mut row = Vec::from_iter(self.args.all_namespaces.then_some(id.namespace));
        row.push(match self.args.scope.single_kind() {
            Some(_) => id.name,
            None => format!("{}/{}", id.kind.to_lowercase(), id.name),
        });
        row.extend(self.has_source.then(|| resource.source().map(|source| source.to_string()).unwrap_or_default()));
        row.extend([
            shorten_hashes(resource.revision().unwrap_or_default()),
            if resource.is_suspended() { "True" } else { "False" }.to_owned(),
            readiness.status.as_str().to_owned(),
            shorten_hashes(&readiness.message.replace(":\n", ": ").replace('\n', "; ")),
        ]);
        row
    }
}

/// Cuts each word that is a whole hash, SHA-1 to SHA-512, to eight digits.
pub(crate) fn shorten_hashes(text: &str) -> String {
    let is_boundary = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let mut short = String::new();
    for piece in text.split_inclusive(is_boundary) {
        let (word, boundary) = piece.split_at(piece.trim_end_matches(is_boundary).len());
        let is_hash = (40..=128).contains(&word.len()) && word.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
        short.extend([word.get(..8).filter(|_| is_hash).unwrap_or(word), boundary]);
    }
    short
}

/// `TYPE=STATUS` or `TYPE!=STATUS`, in any case.
#[derive(Clone)]
pub(super) struct StatusSelector {
    condition: String,
    status: ConditionStatus,
    negated: bool,
}

impl StatusSelector {
    /// Ready is compared as the table shows it.
    pub(super) fn matches(&self, resource: &Resource) -> bool {
        let status = match self.condition.eq_ignore_ascii_case(READY) {
            true => Some(resource.readiness().status),
            false => resource.condition(&self.condition).map(|condition| condition.status),
        };
        (status == Some(self.status)) != self.negated
    }
}

impl FromStr for StatusSelector {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (left, right) = text.split_once('=').unwrap_or_default();
        let (condition, negated) = left.strip_suffix('!').map_or((left, false), |condition| (condition, true));
        let statuses = [ConditionStatus::True, ConditionStatus::False, ConditionStatus::Unknown];
        match statuses.into_iter().find(|status| status.as_str().eq_ignore_ascii_case(right)) {
            Some(status) if !condition.is_empty() => Ok(Self { condition: condition.to_owned(), status, negated }),
            _ => Err("expected TYPE=STATUS or TYPE!=STATUS, where STATUS is true, false or unknown"),
        }
    }
}

impl fmt::Display for StatusSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}={}", self.condition, if self.negated { "!" } else { "" }, self.status.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_hashes_are_shortened() {
        let hash = "0123456789abcdef0123456789abcdef01234567";
        assert_eq!(shorten_hashes(&format!("main@sha1:{hash}")), "main@sha1:01234567");
        assert_eq!(shorten_hashes(&format!("'{hash}'é{hash}.")), "'01234567'é01234567.");
        for text in [format!("x{hash}"), format!("{hash}_1"), hash.repeat(4), "deadbeef00".to_owned()] {
            assert_eq!(shorten_hashes(&text), text);
        }
    }
}
