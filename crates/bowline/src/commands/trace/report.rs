//! What is known about one object. These types are the format of `-o json`.

use bowline_dialects::feed::is_feed;
use bowline_manifest::{Object, ObjectId};
use bowline_plan::marks::paused_until;
use bowline_plan::{Ledger, OrphanReason, State, UnitId, When};
use jiff::Timestamp;
use serde::Serialize;
use url::Url;

use crate::kinds::Kind;
use crate::ledgers::Ledgers;
use crate::ownership::Ownership;
use crate::session::Session;

/// Where sources, and the units that fetch for themselves, have the address.
const URLS: [&str; 7] = [
    "/spec/url",
    "/spec/source/url",
    "/spec/source/git/url",
    "/spec/source/oci/url",
    "/spec/fetch/0/git/url",
    "/spec/fetch/0/http/url",
    "/spec/fetch/0/helmChart/repository/url",
];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Report {
    pub(super) object: ObjectId,
    /// Nearest first. If there are any, the rest of the report is about the last.
    pub(super) owners: Vec<ObjectId>,
    pub(super) state: Standing,
    pub(super) reason: Option<String>,
    pub(super) paused_until: Option<Timestamp>,
    /// The file and line.
    pub(super) origin: Option<String>,
    /// The revision that last changed the manifest.
    pub(super) changed_in: Option<String>,
    pub(super) other_units: Vec<OtherUnit>,
    pub(super) unit: Summary,
    pub(super) source: Option<Summary>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(super) enum Standing {
    Managed,
    Declared,
    Deleting,
    Held,
    Orphan,
    Unknown,
}

#[derive(Serialize)]
pub(super) struct OtherUnit {
    pub(super) unit: UnitId,
    pub(super) relation: Relation,
    pub(super) origin: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
pub(super) enum Relation {
    Shares,
    Contests,
    /// It wants the object, which the holder does not write.
    Wants,
    /// It keeps the object from being pruned, and does not change it.
    Declares,
}

/// A unit's or a source's resource.
#[derive(Serialize)]
pub(super) struct Summary {
    #[serde(flatten)]
    pub(super) id: ObjectId,
    #[serde(flatten)]
    pub(super) details: Details,
}

#[derive(Default, Serialize)]
pub(super) struct Details {
    /// `None` if the resource cannot be read, for the reason in `message`.
    pub(super) exists: Option<bool>,
    pub(super) path: Option<String>,
    pub(super) url: Option<String>,
    pub(super) revision: Option<String>,
    pub(super) suspended: Option<bool>,
    pub(super) ready: Option<&'static str>,
    pub(super) message: Option<String>,
}

impl Report {
    pub(super) async fn of(session: &Session, ledgers: Option<&Ledgers>, live: &Object) -> anyhow::Result<Self> {
        let ownership = Ownership::find(session, ledgers, live).await?;
        let (id, entry) = (ownership.managed.id(), ownership.entry());
        let claim = ownership.ledger.and_then(|ledger| ledger.claims.objects.get(&id));
        let lineage = ownership.ledger.and_then(|ledger| ledger.lineage.as_ref());
        let (state, reason) = standing(&ownership);

        let (mut unit, source) = summarize(session, &ownership.unit).await;
        unit.details.path = unit.details.path.or(lineage.map(|lineage| lineage.path.clone()));
        let source = match source.or(lineage.map(|lineage| lineage.source.clone())).filter(|id| !is_feed(id)) {
            Some(source) => Some(summarize(session, &source).await.0),
            None => None,
        };
        let others = ledgers.into_iter().flat_map(Ledgers::local).filter(|other| other.unit != ownership.unit);
        let mut other_units: Vec<_> = others.filter_map(|other| relate(other, &ownership)).collect();
        other_units.sort_by(|a, b| a.unit.cmp(&b.unit));
        Ok(Self {
            object: live.id(),
            paused_until: paused_until(&ownership.managed, Timestamp::now()),
            origin: entry.and_then(|entry| entry.origin.clone()).or(claim.and_then(|claim| claim.origin.clone())),
            changed_in: entry.and_then(|entry| entry.revision.clone()),
            owners: ownership.owners,
            state,
            reason,
            other_units,
            unit,
            source,
        })
    }
}

fn standing(ownership: &Ownership<'_>) -> (Standing, Option<String>) {
    let because = |standing, reason: &dyn ToString| (standing, Some(reason.to_string()));
    if ownership.has_moved_away {
        return because(Standing::Orphan, &OrphanReason::OtherCluster);
    }
    let Some(ledger) = ownership.ledger else {
        return because(Standing::Unknown, &"it carries the unit's marks, but the unit's ledger is not at hand");
    };
    let is_wanted = ledger.claims.objects.contains_key(&ownership.managed.id());
    match ownership.entry().map(|entry| &entry.state) {
        Some(State::Held { hold, .. }) => because(Standing::Held, hold),
        Some(State::Orphan { reason, .. }) => because(Standing::Orphan, reason),
        Some(State::Deleting { .. }) => (Standing::Deleting, None),
        Some(_) if is_wanted => (Standing::Managed, None),
        Some(_) => because(Standing::Managed, &"the unit no longer declares it, and has yet to let it go"),
        None if is_wanted => because(Standing::Declared, &"the unit wants it, but has not written it"),
        None => because(Standing::Unknown, &"it carries the unit's marks, but the unit's ledger does not list it"),
    }
}

fn relate(other: &Ledger, ownership: &Ownership<'_>) -> Option<OtherUnit> {
    let id = ownership.managed.id();
    let theirs = other.claims.objects.get(&id)?;
    let holders = ownership.ledger.and_then(|ledger| ledger.claims.objects.get(&id));
    let relation = match holders.filter(|claim| claim.when == When::Always) {
        _ if theirs.when != When::Always => Relation::Declares,
        Some(claim) if claim.digest == theirs.digest => Relation::Shares,
        Some(_) => Relation::Contests,
        None => Relation::Wants,
    };
    Some(OtherUnit { unit: other.unit.clone(), relation, origin: theirs.origin.clone() })
}

/// A resource's summary, and the source that it names.
async fn summarize(session: &Session, id: &ObjectId) -> (Summary, Option<ObjectId>) {
    let found = match Kind::of(id) {
        Some(kind) => session.find(kind, id).await,
        None => Err(anyhow::anyhow!("this release of Bowline does not implement the kind {}", id.kind)),
    };
    let details = match &found {
        Ok(Some(resource)) => {
            let readiness = resource.readiness();
            Details {
                exists: Some(true),
                path: resource.text_at("/spec/path").map(str::to_owned),
                url: URLS.iter().find_map(|pointer| resource.text_at(pointer)).map(without_credentials),
                revision: resource.revision().map(str::to_owned),
                suspended: Some(resource.is_suspended()),
                ready: Some(readiness.status.as_str()),
                message: Some(readiness.message),
            }
        }
        Ok(None) => Details { exists: Some(false), ..Details::default() },
        Err(error) => Details { message: Some(format!("{error:#}")), ..Details::default() },
    };
    (Summary { id: id.clone(), details }, found.ok().flatten().and_then(|resource| resource.source()))
}

/// An `@` outside the authority is what is left of a password with an unescaped `/`, `?` or `#`.
fn without_credentials(text: &str) -> String {
    let strip = |mut url: Url| {
        url.set_password(None).and_then(|()| url.set_username("")).ok()?;
        Some(url).filter(|url| !url.as_str().contains('@'))
    };
    let Some(mut url) = Url::parse(text).ok().and_then(strip) else {
        return "(not shown, since it may hold a password)".to_owned();
    };
    url.set_query(None);
    url.set_fragment(None);
    url.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_form_of_credential_is_shown() {
        for text in ["https://me:secret@git.example/a.git", "https://secret@git.example/a.git?token=secret#secret"] {
            assert_eq!(without_credentials(text), "https://git.example/a.git");
        }
        for text in ["me:secret@git.example/a", "https://me:x/secret@git.example/a", "https://me:1/secret@git.example"]
        {
            assert!(without_credentials(text).starts_with("(not shown"), "{text}");
        }
    }
}
