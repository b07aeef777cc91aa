//! The places in an object that are known to hold a string.

use bowline_manifest::{Object, split_api_version};
use serde_json::Value;

/// Patterns are paths. `*` is any key or list item.
const EVERY_OBJECT: &[&str] = &["metadata.name", "metadata.namespace", "metadata.labels.*", "metadata.annotations.*"];

const BY_KIND: &[(&str, &[&str])] = &[
    ("ConfigMap", &["data.*", "binaryData.*"]),
    ("Secret", &["data.*", "stringData.*"]),
    ("Service", &["spec.selector.*", "spec.externalName"]),
    ("StorageClass", &["parameters.*", "mountOptions.*"]),
];

/// Matched against the end of a path.
const ANYWHERE_IN_BUILT_IN_KINDS: &[&str] = &[
    "annotations.*",
    "args.*",
    "claimName",
    "command.*",
    "env.*.value",
    "host",
    "hostname",
    "hosts.*",
    "httpHeaders.*.value",
    "image",
    "key",
    "labels.*",
    "matchExpressions.*.values.*",
    "matchLabels.*",
    "name",
    "namespace",
    "nodeName",
    "nodeSelector.*",
    "options.*.value",
    "path",
    "priorityClassName",
    "resourceNames.*",
    "schedule",
    "secretName",
    "serviceAccountName",
    "serviceName",
    "storageClassName",
    "subPath",
    "sysctls.*.value",
    "tolerations.*.value",
    "volumeAttributes.*",
    "volumeName",
];

/// Kubernetes' own groups, without those whose kinds embed free-form values, as a CRD's schema does.
const BUILT_IN_GROUPS: &[&str] = &[
    "",
    "admissionregistration.k8s.io",
    "apps",
    "autoscaling",
    "batch",
    "discovery.k8s.io",
    "networking.k8s.io",
    "node.k8s.io",
    "policy",
    "rbac.authorization.k8s.io",
    "scheduling.k8s.io",
    "storage.k8s.io",
];

pub(super) fn is_built_in(object: &Object) -> bool {
    BUILT_IN_GROUPS.contains(&split_api_version(object.api_version()).0)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TextField {
    /// A named field, which null leaves unset.
    Optional,
    /// An entry of a mapping or list, or the value of a pair, where null can only mean the empty string.
    Entry,
}

pub(super) struct TextFields {
    of_kind: &'static [&'static str],
    anywhere: &'static [&'static str],
}

impl TextFields {
    pub(super) fn of(object: &Object) -> Self {
        if !is_built_in(object) {
            return Self { of_kind: &[], anywhere: &[] };
        }
        let of_kind = BY_KIND.iter().find(|(kind, _)| *kind == object.kind()).map(|(_, paths)| *paths);
        Self { of_kind: of_kind.unwrap_or_default(), anywhere: ANYWHERE_IN_BUILT_IN_KINDS }
    }

    /// Calls `change` on each scalar that `selects` accepts and that stands where a string belongs.
    pub(super) fn update(
        &self,
        json: &mut Value,
        selects: fn(&Value) -> bool,
        mut change: impl FnMut(&mut Value, TextField),
    ) {
        each_scalar(json, &mut Vec::new(), &mut |path, value| {
            if let Some(field) = selects(value).then(|| self.classify(path)).flatten() {
                change(value, field);
            }
        });
    }

    fn classify(&self, path: &[&str]) -> Option<TextField> {
        let ends_with = |pattern: &&&str| {
            let mut keys = path.iter().rev();
            pattern.rsplit('.').all(|wanted| keys.next().is_some_and(|key| wanted == "*" || wanted == *key))
        };
        let whole = EVERY_OBJECT.iter().chain(self.of_kind).filter(|pattern| pattern.split('.').count() == path.len());
        // An entry wins, so that a label called `name` is not taken for the field of that name.
        let mut matching = whole.chain(self.anywhere).filter(ends_with).peekable();
        matching.peek()?;
        let is_entry = matching.any(|pattern| pattern.ends_with(".*") || pattern.ends_with(".value"));
        Some(if is_entry { TextField::Entry } else { TextField::Optional })
    }
}

fn each_scalar<'a>(value: &'a mut Value, path: &mut Vec<&'a str>, visit: &mut dyn FnMut(&[&str], &mut Value)) {
    let mut descend = |key, child| {
        path.push(key);
        each_scalar(child, path, visit);
        path.pop();
    };
    match value {
        Value::Object(fields) => fields.iter_mut().for_each(|(key, child)| descend(key.as_str(), child)),
        Value::Array(items) => items.iter_mut().for_each(|item| descend("*", item)),
        scalar => visit(path, scalar),
    }
}
