//! Recognising the controllers that Bowline replaces, by the names of their images.

use std::collections::BTreeMap;

use bowline_cluster::{Cluster, Error, Query};
use bowline_manifest::{GroupKind, ObjectId};
use serde_json::Value;

/// With the API group that each serves.
const FLUX: [(&str, &str); 5] = [
    ("source-controller", "source.toolkit.fluxcd.io"),
    ("source-watcher", "source.extensions.fluxcd.io"),
    ("kustomize-controller", "kustomize.toolkit.fluxcd.io"),
    ("helm-controller", "helm.toolkit.fluxcd.io"),
    ("notification-controller", "notification.toolkit.fluxcd.io"),
];
/// Those whose resources Bowline leaves alone while they run.
const DEFERRED_TO: [(&str, &str); 3] = [
    ("kapp-controller", "kappctrl.k14s.io"),
    ("kluctl", "gitops.kluctl.io"),
    ("flux-kluctl-controller", "flux.kluctl.io"),
];

/// A container's command and arguments, which a shell may wrap.
pub fn words(container: &Value) -> Vec<String> {
    let words = ["command", "args"].into_iter().filter_map(|field| container[field].as_array()).flatten();
    words.filter_map(Value::as_str).flat_map(str::split_whitespace).map(str::to_owned).collect()
}

/// `bowline` of `registry/team/bowline:v1` and of `/usr/bin/bowline`.
pub fn base_name(path: &str) -> &str {
    let last = path.split('@').next().and_then(|name| name.rsplit('/').next());
    last.and_then(|name| name.split(':').next()).unwrap_or_default()
}

/// The API group that this container serves, if it runs one of those controllers.
pub fn group_served_by(container: &Value) -> Option<&'static str> {
    let image = base_name(container["image"].as_str()?);
    // Carvel's packages move an image into a repository of any name.
    let image = if container["name"] == "kapp-controller" { "kapp-controller" } else { image };
    let (_, group) = FLUX.iter().chain(&DEFERRED_TO).find(|(name, _)| *name == image)?;
    // Kluctl's image also runs its command line and its web page.
    (image != "kluctl" || words(container).iter().any(|word| word == "controller")).then_some(group)
}

/// The groups that Carvel or Kluctl still serves, each with its Deployment. Without the right to look, there are none.
pub(crate) async fn running(cluster: &Cluster) -> Result<BTreeMap<&'static str, ObjectId>, Error> {
    let listed = match cluster.list(&Query::new(GroupKind::new("apps", "Deployment")).metadata_only()).await {
        Err(error) if error.has_code(403) => Vec::new(),
        listed => listed?,
    };
    let mut running = BTreeMap::new();
    for candidate in listed.iter().filter(|it| ["kapp", "kluctl"].iter().any(|tool| it.name().contains(tool))) {
        let Some(deployment) = cluster.get(&candidate.id()).await? else { continue };
        let json = deployment.json();
        if [&json["spec"], &json["status"]].iter().any(|it| it["replicas"].as_i64().is_some_and(|count| count > 0)) {
            let groups = json["spec"]["template"]["spec"]["containers"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(group_served_by);
            let deferred = groups.filter(|group| DEFERRED_TO.iter().any(|(_, own)| own == group));
            running.extend(deferred.map(|group| (group, deployment.id())));
        }
    }
    Ok(running)
}
