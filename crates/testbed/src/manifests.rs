//! Small manifests without a namespace. Each ends with a document separator, so they can be concatenated.

/// A ConfigMap whose one key is `value`.
pub fn config_map(name: &str, value: &str) -> String {
    format!(
        "apiVersion: v1
kind: ConfigMap
metadata:
  name: {name}
data:
  value: {value:?}
---
"
    )
}

/// With the image `testbed/unready` or `testbed/fail` it never becomes available.
pub fn deployment(name: &str, image: &str) -> String {
    workload("Deployment", name, image)
}

/// A Deployment, StatefulSet or DaemonSet with the one container `main`.
pub fn workload(kind: &str, name: &str, image: &str) -> String {
    format!(
        "apiVersion: apps/v1
kind: {kind}
metadata:
  name: {name}
spec:
  selector:
    matchLabels:
      app: {name}
  template:
    metadata:
      labels:
        app: {name}
    spec:
      containers:
        - name: main
          image: {image:?}
---
"
    )
}

/// It succeeds at once, unless the image is `testbed/fail` or `testbed/run`.
pub fn job(name: &str, image: &str) -> String {
    format!(
        "apiVersion: batch/v1
kind: Job
metadata:
  name: {name}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: {image:?}
---
"
    )
}

pub fn namespace(name: &str) -> String {
    format!("apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {name}\n---\n")
}

/// The CRD of the namespaced kind `Widget` in `GROUP/v1`, which takes any fields and has a status subresource.
pub fn widget_definition(group: &str) -> String {
    format!(
        "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.{group}
spec:
  group: {group}
  scope: Namespaced
  names: {{kind: Widget, plural: widgets}}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {{status: {{}}}}
      schema:
        openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}
---
"
    )
}

/// One of these manifests with a line added to its metadata, such as `annotations: {a: b}`.
pub fn with_metadata(manifest: &str, line: &str) -> String {
    manifest.replacen("\nmetadata:\n", &format!("\nmetadata:\n  {line}\n"), 1)
}
