//! Ledgers in Secrets. A small one is a single Secret; a large one is immutable chunks behind a head.
//!
//! Only the head is ever replaced, by compare-and-swap, so a reader sees one whole ledger or the other.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::{Digest, GroupKind, Object, ObjectId};
use bowline_plan::marks::Qualified;
use bowline_plan::registry::ShardReport;
use bowline_plan::{FormatError, Ledger, UnitId};
use futures::TryStreamExt as _;
use serde_json::{Value, json};

use crate::{Cluster, Error, Query, Write};

const MANAGER: &str = "bowline";
/// `head`, on a chunk the name of its head, or on a shard's report `report`.
const PART_LABEL: &str = "bowline.dev/ledger";
const UNIT_ANNOTATION: &str = "bowline.dev/unit";
const REPORT_PREFIX: &str = "bowline-shard-";
/// Well under the 1 MiB that a Secret may hold.
const CHUNK_BYTES: usize = 512 << 10;

/// Proof of which state of a ledger was read or written. The next write succeeds only if that is still the state.
#[derive(Clone, Debug)]
pub struct Receipt {
    /// Those of the head.
    name: String,
    namespace: String,
    uid: String,
    version: String,
    chunks: Vec<String>,
}

impl Receipt {
    pub fn resource_version(&self) -> &str {
        &self.version
    }

    fn of(head: &Object, chunks: Vec<String>) -> Self {
        let [name, namespace, uid, version] =
            [head.name(), head.namespace(), head.uid(), head.resource_version()].map(str::to_owned);
        Self { name, namespace, uid, version, chunks }
    }

    /// Without its data.
    fn head(&self) -> Result<Object, Error> {
        let Self { name, namespace, uid, version, .. } = self;
        secret(json!({"metadata": {"name": name, "namespace": namespace, "uid": uid, "resourceVersion": version}}))
    }
}

#[derive(Debug)]
pub struct StoredLedger {
    pub unit: UnitId,
    pub ledger: Result<Ledger, FormatError>,
    pub receipt: Receipt,
    /// Where it is kept.
    pub store: LedgerStore,
}

/// The ledgers in one namespace.
#[derive(Clone)]
pub struct LedgerStore {
    cluster: Cluster,
    namespace: String,
}

impl std::fmt::Debug for LedgerStore {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the ledgers in {}", self.namespace)
    }
}

impl LedgerStore {
    pub fn new(cluster: Cluster, namespace: &str) -> Self {
        Self { cluster, namespace: namespace.to_owned() }
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Reads every ledger in one namespace, or in all.
    pub async fn find(cluster: &Cluster, namespace: Option<&str>) -> Result<Vec<StoredLedger>, Error> {
        let heads = parts("head").namespace(namespace);
        let (mut pages, mut found) = (cluster.pages(&heads), Vec::new());
        while let Some(page) = pages.try_next().await? {
            for head in page {
                found.extend(Self::new(cluster.clone(), head.namespace()).open(head).await?);
            }
        }
        Ok(found)
    }

    /// Reads the ledgers, in one namespace or in all, of the units that are sought.
    pub async fn find_units(
        cluster: &Cluster,
        namespace: Option<&str>,
        is_sought: impl Fn(&UnitId) -> bool,
    ) -> Result<Vec<StoredLedger>, Error> {
        let mut found = Vec::new();
        for head in cluster.list(&parts("head").namespace(namespace).metadata_only()).await? {
            if let Some(unit) = Self::unit_of(&head).filter(&is_sought) {
                found.extend(Self::new(cluster.clone(), head.namespace()).load(&unit).await?);
            }
        }
        Ok(found)
    }

    /// Selects the metadata of the heads, for watching.
    pub fn heads(&self) -> Query {
        parts("head").namespace(self.namespace.as_str()).metadata_only()
    }

    /// Selects the heads and the shards' reports, whole.
    pub fn heads_and_reports(&self) -> Query {
        let selector = format!("{PART_LABEL} in (head,report)");
        Query::new(GroupKind::new("", "Secret")).labels(selector.as_str()).namespace(self.namespace.as_str())
    }

    /// The shard whose report this is.
    pub fn shard_of(secret: &Object) -> Option<&str> {
        secret.name().strip_prefix(REPORT_PREFIX)
    }

    pub fn report_in(secret: &Object) -> Option<ShardReport> {
        ShardReport::decode(&field(secret, "report"))
    }

    pub async fn save_report(&self, shard: &str, report: &ShardReport) -> Result<(), Error> {
        let packed = report.encode().map_err(|error| Error::Malformed(error.to_string()))?;
        let name = format!("{REPORT_PREFIX}{shard}");
        let metadata = json!({"name": name, "namespace": self.namespace, "labels": {PART_LABEL: "report"}});
        let data = json!({"report": STANDARD.encode(packed)});
        let secret = secret(json!({"type": "bowline.dev/ledger", "metadata": metadata, "data": data}))?;
        match self.cluster.replace(&secret, Write::by(MANAGER)).await {
            Err(error) if error.has_code(404) => self.cluster.create(&secret, Write::by(MANAGER)).await.map(drop),
            replaced => replaced.map(drop),
        }
    }

    /// The unit whose head this is.
    pub fn unit_of(head: &Object) -> Option<UnitId> {
        Qualified::parse(head.annotation(UNIT_ANNOTATION)?).filter(|unit| head_name(unit) == head.name())
    }

    pub async fn load(&self, unit: &UnitId) -> Result<Option<StoredLedger>, Error> {
        match self.cluster.get(&self.id(&head_name(unit))).await? {
            Some(head) => self.open(head).await,
            None => Ok(None),
        }
    }

    /// Stores `ledger` in place of the state that `previous` stands for. A conflict means that someone else wrote first.
    pub async fn save(&self, ledger: &Ledger, previous: Option<&Receipt>) -> Result<Receipt, Error> {
        let packed = ledger.encode().map_err(|error| Error::Malformed(error.to_string()))?;
        let name = head_name(&ledger.unit);
        let mut chunks = Vec::new();
        let data = if packed.len() <= CHUNK_BYTES {
            json!({"ledger": STANDARD.encode(&packed)})
        } else {
            for chunk in packed.chunks(CHUNK_BYTES) {
                chunks.push(self.write_chunk(&ledger.unit, chunk).await?);
            }
            json!({"chunks": STANDARD.encode(chunks.join("\n"))})
        };
        let head = self.swap(self.secret(&ledger.unit, &name, "head", data)?, previous).await?;
        let receipt = Receipt::of(&head, chunks);
        if !receipt.chunks.is_empty() || previous.is_some_and(|previous| !previous.chunks.is_empty()) {
            // A chunk that cannot be removed now goes with the next large write, or with the ledger.
            let _ = self.remove_chunks(&name, &receipt.chunks).await;
        }
        Ok(receipt)
    }

    pub async fn remove(&self, receipt: &Receipt) -> Result<(), Error> {
        self.cluster.delete_unchanged(&receipt.head()?, Default::default()).await?;
        self.remove_chunks(&receipt.name, &[]).await
    }

    async fn swap(&self, mut head: Object, previous: Option<&Receipt>) -> Result<Object, Error> {
        let fresh = head.clone();
        let written = match previous {
            Some(previous) => {
                head.set_metadata("resourceVersion", Some(previous.resource_version().into()));
                match self.cluster.replace(&head, Write::by(MANAGER)).await {
                    Err(error) if error.has_code(404) => self.cluster.create(&fresh, Write::by(MANAGER)).await,
                    written => written,
                }
            }
            None => self.cluster.create(&fresh, Write::by(MANAGER)).await,
        };
        match written {
            // The first answer to this very write may have been lost.
            Err(error) if error.is_conflict() => self
                .cluster
                .get(&head.id())
                .await?
                .filter(|live| live.json()["data"] == head.json()["data"])
                .ok_or(error),
            written => written,
        }
    }

    /// Reads the ledger that a whole head stands for.
    pub async fn open(&self, mut head: Object) -> Result<Option<StoredLedger>, Error> {
        loop {
            let Some(unit) = Self::unit_of(&head) else { return Ok(None) };
            let names = String::from_utf8_lossy(&field(&head, "chunks")).into_owned();
            let chunks: Vec<_> = names.lines().map(str::to_owned).collect();
            let mut packed = field(&head, "ledger");
            for name in &chunks {
                packed.extend(self.cluster.get(&self.id(name)).await?.iter().flat_map(|chunk| field(chunk, "chunk")));
            }
            let ledger = Ledger::decode(&packed);
            if ledger.is_err() && !chunks.is_empty() {
                // The chunks may have been replaced while they were being read.
                match self.cluster.get(&head.id()).await? {
                    None => return Ok(None),
                    Some(newer) if newer.resource_version() != head.resource_version() => {
                        head = newer;
                        continue;
                    }
                    Some(_) => {}
                }
            }
            let receipt = Receipt::of(&head, chunks);
            return Ok(Some(StoredLedger { unit, ledger, receipt, store: self.clone() }));
        }
    }

    async fn write_chunk(&self, unit: &UnitId, bytes: &[u8]) -> Result<String, Error> {
        let head = head_name(unit);
        let name = format!("{head}-{:.16}", Digest::of(bytes).to_hex());
        let chunk = self.secret(unit, &name, &head, json!({"chunk": STANDARD.encode(bytes)}))?;
        match self.cluster.create(&chunk, Write::by(MANAGER)).await {
            Err(error) if !error.is_conflict() => Err(error),
            _ => Ok(name),
        }
    }

    async fn remove_chunks(&self, head: &str, in_use: &[String]) -> Result<(), Error> {
        for chunk in self.cluster.list(&parts(head).namespace(self.namespace.as_str()).metadata_only()).await? {
            if !in_use.iter().any(|name| name == chunk.name()) {
                self.cluster.delete(&chunk).await?;
            }
        }
        Ok(())
    }

    fn secret(&self, unit: &UnitId, name: &str, part: &str, data: Value) -> Result<Object, Error> {
        let metadata = json!({
            "name": name,
            "namespace": self.namespace,
            "labels": {PART_LABEL: part},
            "annotations": {UNIT_ANNOTATION: Qualified(unit).to_string()},
        });
        let immutable = part != "head";
        secret(json!({"type": "bowline.dev/ledger", "immutable": immutable, "metadata": metadata, "data": data}))
    }

    fn id(&self, name: &str) -> ObjectId {
        ObjectId::new("", "Secret", &self.namespace, name)
    }
}

fn head_name(unit: &UnitId) -> String {
    format!("bowline-ledger-{:.20}", Digest::of(Qualified(unit).to_string()).to_hex())
}

fn parts(part: &str) -> Query {
    Query::new(GroupKind::new("", "Secret")).labels(format!("{PART_LABEL}={part}").as_str())
}

fn field(secret: &Object, key: &str) -> Vec<u8> {
    secret.json()["data"][key].as_str().and_then(|text| STANDARD.decode(text).ok()).unwrap_or_default()
}

fn secret(mut json: Value) -> Result<Object, Error> {
    (json["apiVersion"], json["kind"]) = ("v1".into(), "Secret".into());
    Object::new(json).map_err(|error| Error::Malformed(error.to_string()))
}
