//! What a controller's Lease says of it. `bowline check` and `bowline logs` read this too.

use std::time::Duration;

use bowline_cluster::{Query, User};
use bowline_manifest::{GroupKind, Object, ObjectId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Shard;

const GROUP: &str = "coordination.k8s.io";
const LABEL: &str = "bowline.dev/controller";
const HOLDER: &str = "bowline.dev/holder";
/// A Lease that has not changed for this long may be taken.
pub(super) const DURATION: Duration = Duration::from_secs(15);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Holder {
    pub version: String,
    /// In a Pod, the Pod's name.
    pub host: String,
    pub user: String,
    /// `None` when it serves all namespaces.
    pub watched_namespace: Option<String>,
    /// Its label selector, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    /// The kinds that it serves, as `KIND.GROUP`.
    pub kinds: Vec<String>,
    /// The boot and the namespace in which `pid` means this process; empty where that cannot be known.
    pub(super) process_space: String,
    pub(super) pid: u32,
}

impl Holder {
    pub(super) fn this_process(user: String, watched_namespace: Option<String>, kinds: Vec<String>) -> Self {
        let read = |path| std::fs::read_to_string(path).ok().map(|text| text.trim().to_owned());
        let space = read("/proc/sys/kernel/random/boot_id").zip(std::fs::read_link("/proc/self/ns/pid").ok());
        // A /proc from another namespace would number processes differently.
        let is_own_proc =
            std::fs::read_link("/proc/self").is_ok_and(|it| it.as_os_str() == &*std::process::id().to_string());
        let host = ["POD_NAME", "HOSTNAME"].into_iter().find_map(|name| std::env::var(name).ok());
        Self {
            version: concat!("v", env!("CARGO_PKG_VERSION")).to_owned(),
            host: host.or_else(|| read("/proc/sys/kernel/hostname")).unwrap_or_else(|| "unknown".into()),
            process_space: (space.filter(|_| is_own_proc))
                .map(|(boot, namespace)| format!("{boot} {} {}", namespace.display(), own_user_id()))
                .unwrap_or_default(),
            pid: std::process::id(),
            shard: None,
            user,
            watched_namespace,
            kinds,
        }
    }

    /// Whether `other` ran beside this process and has ended, so that its Lease need not be waited out.
    pub(super) fn has_outlived(&self, other: &Self) -> bool {
        !self.process_space.is_empty()
            && self.process_space == other.process_space
            && matches!(std::fs::exists(format!("/proc/{}", other.pid)), Ok(false))
    }

    pub fn account(&self) -> Option<ObjectId> {
        User { name: self.user.clone(), uid: String::new() }.service_account()
    }
}

/// `/proc` may hide other users' processes.
fn own_user_id() -> u32 {
    std::fs::metadata("/proc/self").map(|it| std::os::unix::fs::MetadataExt::uid(&it)).unwrap_or_default()
}

#[derive(Clone, Debug)]
pub struct Lease(pub Object);

impl Lease {
    /// Selects the Lease of every controller.
    pub fn query() -> Query {
        Query::new(GroupKind::new(GROUP, "Lease")).labels(LABEL)
    }

    /// The main shard has the Lease of a controller without shards, so that one can replace the other.
    pub fn id(namespace: &str, shard: Option<&Shard>) -> ObjectId {
        let suffix = shard.filter(|shard| !shard.is_main()).map(|shard| format!("-{}", shard.name()));
        ObjectId::new(GROUP, "Lease", namespace, format!("bowline{}", suffix.unwrap_or_default()))
    }

    /// The last holder, even if it has let go.
    pub fn holder(&self) -> Holder {
        self.0.annotation(HOLDER).and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }

    /// Empty once the holder has let go.
    pub fn identity(&self) -> &str {
        self.0.json()["spec"]["holderIdentity"].as_str().unwrap_or_default()
    }

    /// By the holder's clock.
    pub fn renewed(&self) -> Option<Timestamp> {
        self.0.json()["spec"]["renewTime"].as_str()?.parse().ok()
    }

    /// Whether it looks held by this machine's clock. Taking a Lease never relies on that.
    pub fn is_live(&self, now: Timestamp) -> bool {
        let is_recent = |renewed: Timestamp| renewed.checked_add(DURATION).is_ok_and(|end| now < end);
        !self.identity().is_empty() && self.renewed().is_some_and(is_recent)
    }

    /// What takes the place of `previous` when `identity` takes or renews the Lease.
    pub(super) fn claimed(id: &ObjectId, previous: Option<&Self>, identity: &str, holder: &Holder) -> Value {
        let now = Value::from(format!("{:.6}", Timestamp::now()));
        let spec = previous.map_or(&Value::Null, |lease| &lease.0.json()["spec"]);
        let is_renewal = spec["holderIdentity"] == identity;
        let transitions = spec["leaseTransitions"].as_i64().map_or(0, |count| count + i64::from(!is_renewal));
        json!({
            "apiVersion": format!("{GROUP}/v1"),
            "kind": "Lease",
            "metadata": {
                "name": id.name,
                "namespace": id.namespace,
                "resourceVersion": previous.map(|lease| lease.0.resource_version()),
                "labels": {LABEL: "true"},
                "annotations": {HOLDER: json!(holder).to_string()},
            },
            "spec": {
                "holderIdentity": identity,
                "leaseDurationSeconds": DURATION.as_secs(),
                "acquireTime": if is_renewal { &spec["acquireTime"] } else { &now },
                "renewTime": now,
                "leaseTransitions": transitions,
            },
        })
    }
}
