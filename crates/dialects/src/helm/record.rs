//! Helm's own record of one revision of a release, and the Secret that stores it.

use std::collections::BTreeMap;
use std::io::{Read as _, Write as _};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_api::helm::HelmReleaseStatus;
use bowline_helm::HookEvent;
use bowline_manifest::{Diagnostic, Object};
use bowline_plan::marks::Qualified;
use bowline_plan::{Sample, UnitId};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Operation, Release};

/// The server's limit on a Secret's data.
const MAX_STORED_BYTES: usize = 1 << 20;
/// Kept free in a new record, for the account of a failure and of its tests.
const HEADROOM: usize = 4 << 10;
const MAX_DESCRIPTION_BYTES: usize = 2 << 10;
const MAX_UNPACKED_BYTES: u64 = 128 << 20;

/// Helm copies labels to the revisions that it makes, so this one holds the number of the revision that Bowline made.
const OWN_REVISION: &str = "bowline.dev/revision";
const EDITS: &str = "bowline.dev/edits";
const CLIENT_SIDE: &str = "bowline.dev/client-side";
const UNIT: &str = "bowline.dev/unit";
const UNLOCKED: &str = "Release unlocked from stale";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Deployed,
    Superseded,
    Failed,
    Uninstalling,
    Uninstalled,
    PendingInstall,
    PendingUpgrade,
    PendingRollback,
    #[default]
    #[serde(other)]
    Unknown,
}

impl Status {
    pub(super) fn word(self) -> String {
        json!(self).as_str().unwrap_or_default().to_owned()
    }

    /// Whether the revision was once released in full.
    pub fn is_good(self) -> bool {
        matches!(self, Self::Deployed | Self::Superseded)
    }

    pub(super) fn is_under_way(self) -> bool {
        matches!(self, Self::Uninstalling | Self::PendingInstall | Self::PendingUpgrade | Self::PendingRollback)
    }
}

/// What the metadata of a record's Secret says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    pub number: u32,
    pub status: Status,
    pub resource_version: String,
}

impl Revision {
    pub fn of(secret: &Object) -> Option<Self> {
        Some(Self {
            number: secret.label("version")?.parse().ok()?,
            status: serde_json::from_value(secret.label("status").into()).unwrap_or_default(),
            resource_version: secret.resource_version().to_owned(),
        })
    }
}

/// Fields that are not named here are kept as they are.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub(super) name: String,
    pub(super) namespace: String,
    pub version: u32,
    pub(super) info: Info,
    pub(super) chart: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub(super) config: Value,
    pub(super) manifest: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) hooks: Vec<Hook>,
    #[serde(flatten)]
    pub(super) other: Map<String, Value>,
    #[serde(skip)]
    pub(super) labels: BTreeMap<String, String>,
    #[serde(skip)]
    pub(super) unit: Option<UnitId>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Info {
    pub(super) first_deployed: Moment,
    pub(super) last_deployed: Moment,
    #[serde(skip_serializing_if = "Moment::is_unset")]
    pub(super) deleted: Moment,
    pub(super) description: String,
    pub(super) status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) rollback_revision: Option<u32>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(super) notes: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Hook {
    pub(super) name: String,
    pub(super) kind: String,
    pub(super) path: String,
    pub(super) manifest: String,
    pub(super) events: Vec<HookEvent>,
    pub(super) last_run: HookRun,
    pub(super) weight: i64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) delete_policies: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) output_log_policies: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct HookRun {
    #[serde(skip_serializing_if = "Moment::is_unset")]
    pub(super) started_at: Moment,
    #[serde(skip_serializing_if = "Moment::is_unset")]
    pub(super) completed_at: Moment,
    /// Empty until it has been run.
    pub(super) phase: String,
}

/// A time as written. Helm 3 writes an empty string for none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Moment(Option<String>);

impl Moment {
    pub(super) fn get(&self) -> Option<Timestamp> {
        self.0.as_ref()?.parse().ok().filter(|time| *time > Timestamp::UNIX_EPOCH)
    }

    fn is_unset(&self) -> bool {
        self.get().is_none()
    }
}

impl From<Timestamp> for Moment {
    fn from(time: Timestamp) -> Self {
        Self(Some(time.to_string()))
    }
}

impl Record {
    pub fn decode(secret: &Object) -> Result<Self, Diagnostic> {
        let refuse = |cause: &str| {
            Diagnostic::new(format!("the release record {} cannot be read: {cause}", secret.id()))
                .with_hint("restore it, or delete it to go on from the revision before")
        };
        let stored = secret.json()["data"]["release"].as_str().ok_or_else(|| refuse("it has no key `release`"))?;
        let mut bytes = STANDARD.decode(stored).and_then(|it| STANDARD.decode(it)).map_err(|_| refuse("bad base64"))?;
        if bytes.starts_with(b"\x1f\x8b") {
            let packed = std::mem::take(&mut bytes);
            let mut reader = GzDecoder::new(&packed[..]).take(MAX_UNPACKED_BYTES);
            reader.read_to_end(&mut bytes).map_err(|error| refuse(&error.to_string()))?;
        }
        // The parser's own message may quote a value.
        let record: Self = serde_json::from_slice(&bytes).map_err(|_| refuse("it is not a release, or too large"))?;
        let labels = serde_json::from_value(secret.json()["metadata"]["labels"].clone()).unwrap_or_default();
        Ok(Self { labels, unit: secret.annotation(UNIT).and_then(Qualified::parse), ..record })
    }

    pub fn encode(&self, release: &Release, now: Timestamp) -> Result<Object, Diagnostic> {
        let failed = |error: &dyn std::fmt::Display| Diagnostic::new(format!("cannot encode the release: {error}"));
        let stored = STANDARD.encode(packed(&serde_json::to_vec(self).map_err(|error| failed(&error))?));
        let room = if self.status().is_under_way() { MAX_STORED_BYTES - HEADROOM } else { MAX_STORED_BYTES };
        if stored.len() > room && self.status() != Status::Uninstalling {
            return Err(self.too_large(stored.len()));
        }
        let mut labels = self.labels.clone();
        let seconds = now.as_second().to_string();
        labels.entry("createdAt".into()).or_insert_with(|| seconds.clone());
        let own = [("owner", "helm".into()), ("name", self.name.clone()), ("status", self.status().word())];
        let own = own.into_iter().chain([("version", self.version.to_string()), ("modifiedAt", seconds)]);
        labels.extend(own.map(|(key, value)| (key.to_owned(), value)));
        let id = release.record_id(self.version);
        let mut secret = Object::new(json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "type": "helm.sh/release.v1",
            "metadata": {"name": id.name, "namespace": id.namespace, "labels": labels},
            "data": {"release": STANDARD.encode(stored)},
        }))
        .map_err(|error| failed(&error))?;
        self.unit.iter().for_each(|unit| secret.set_annotation(UNIT, &Qualified(unit).to_string()));
        Ok(secret)
    }

    fn too_large(&self, size: usize) -> Diagnostic {
        let files = ["templates", "files"].iter().filter_map(|list| self.chart[list].as_array()).flatten();
        let files =
            files.map(|file| (file["name"].as_str().unwrap_or_default(), file["data"].as_str().unwrap_or_default()));
        let config = self.config.to_string();
        let parts = files.chain([("the rendered manifests", self.manifest.as_str()), ("the values", &config)]);
        let mut shares: Vec<_> = parts.map(|(name, text)| (packed(text.as_bytes()).len() * 4 / 3, name)).collect();
        shares.sort_unstable_by(|a, b| b.cmp(a));
        let largest = Sample::of(shares.iter().take(5).map(|(bytes, name)| format!("{name} ({} KiB)", bytes >> 10)));
        let message = format!(
            "the release record would take {} KiB, and a Secret holds 1024; the largest parts are {largest}",
            size >> 10
        );
        Diagnostic::new(message).with_hint("list the files that the templates do not need in the chart's .helmignore")
    }

    /// Makes this the record of a new revision that `unit` is about to release.
    pub(super) fn begin(&mut self, unit: &UnitId, number: u32, edits: Option<&str>, now: Timestamp) {
        self.labels = edits.map(|edits| (EDITS.to_owned(), edits.to_owned())).into_iter().collect();
        self.labels.insert(OWN_REVISION.into(), number.to_string());
        self.labels.insert("createdAt".into(), now.as_second().to_string());
        (self.unit, self.version, self.info.last_deployed) = (Some(unit.clone()), number, now.into());
        // With `ssa` here, `helm rollback` and `helm upgrade` would stop at the fields that the controller owns.
        self.other.remove("apply_method");
    }

    /// Whether Flux would apply this revision client-side, as it does all that descend from Helm 3.
    pub fn is_client_side(&self) -> bool {
        match self.is_ours() {
            true => self.labels.contains_key(CLIENT_SIDE),
            false => self.other.get("apply_method").is_none_or(|method| method != "ssa"),
        }
    }

    pub(super) fn set_client_side(&mut self, is_client_side: bool) {
        self.labels.extend(is_client_side.then(|| (CLIENT_SIDE.into(), "true".into())));
    }

    /// The record of a rollback to this revision.
    pub fn restored(&self, unit: &UnitId, number: u32, now: Timestamp) -> Self {
        let mut record = self.clone().with_status(Status::PendingRollback, &format!("Rollback to {}", self.version));
        record.info.rollback_revision = Some(self.version);
        record.begin(unit, number, self.edits(), now);
        record.set_client_side(self.is_client_side());
        record
    }

    #[must_use]
    pub fn with_status(mut self, status: Status, description: &str) -> Self {
        self.info.status = status;
        if !description.is_empty() {
            self.info.description = description[..description.floor_char_boundary(MAX_DESCRIPTION_BYTES)].to_owned();
        }
        self
    }

    /// Says how the operation that made this revision ended, in Helm's words.
    #[must_use]
    pub fn concluded(self, operation: Operation, failure: Option<&str>) -> Self {
        let description = match (operation, failure) {
            (Operation::Install | Operation::Reinstall, None) => "Install complete".into(),
            (Operation::Upgrade, None) => "Upgrade complete".into(),
            (Operation::Rollback, None) => String::new(),
            (Operation::Install | Operation::Reinstall, Some(cause)) => {
                format!("Release {:?} failed: {cause}", self.name)
            }
            (Operation::Upgrade, Some(cause)) => format!("Upgrade {:?} failed: {cause}", self.name),
            (Operation::Rollback, Some(cause)) => format!("Rollback {:?} failed: {cause}", self.name),
        };
        self.with_status(if failure.is_some() { Status::Failed } else { Status::Deployed }, &description)
    }

    /// Marks an operation that will never finish as failed, so that the next can begin.
    #[must_use]
    pub fn unlocked(self) -> Self {
        let description = format!("{UNLOCKED} '{}' state", self.status().word());
        self.with_status(Status::Failed, &description)
    }

    /// Whether it was cut short, which is no failure of the chart's.
    pub(super) fn was_unlocked(&self) -> bool {
        self.info.description.starts_with(UNLOCKED)
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    #[must_use]
    pub fn deleted_at(mut self, time: Timestamp) -> Self {
        self.info.deleted = time.into();
        self
    }

    pub fn status(&self) -> Status {
        self.info.status
    }

    /// Whether Bowline made this revision, rather than Flux or the helm program.
    pub fn is_ours(&self) -> bool {
        self.labels.get(OWN_REVISION) == Some(&self.version.to_string())
    }

    /// The resource that Bowline made this revision for.
    pub fn unit(&self) -> Option<&UnitId> {
        self.unit.as_ref().filter(|_| self.is_ours())
    }

    pub(super) fn edits(&self) -> Option<&str> {
        self.labels.get(EDITS).filter(|_| self.is_ours()).map(String::as_str)
    }

    pub(super) fn modified(&self) -> Option<Timestamp> {
        let labelled = self.labels.get("modifiedAt").and_then(|it| Timestamp::from_second(it.parse().ok()?).ok());
        labelled.max(self.info.last_deployed.get())
    }

    pub fn is_newest_in(&self, status: &HelmReleaseStatus) -> bool {
        status.history.first().is_some_and(|it| (&it.name, it.version) == (&self.name, self.version))
    }

    pub fn config(&self) -> Value {
        if self.config.is_object() { self.config.clone() } else { json!({}) }
    }

    pub(super) fn chart_field(&self, field: &str) -> &str {
        self.chart["metadata"][field].as_str().unwrap_or_default()
    }

    /// `name@version`.
    pub(super) fn chart_label(&self) -> String {
        format!("{}@{}", self.chart_field("name"), self.chart_field("version"))
    }

    /// As Flux names a revision in messages.
    pub(super) fn label(&self) -> String {
        format!("{}/{}.v{} with chart {}", self.namespace, self.name, self.version, self.chart_label())
    }
}

fn packed(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    // Writing to memory does not fail.
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap_or_default()
}
