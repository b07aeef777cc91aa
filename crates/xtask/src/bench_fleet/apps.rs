//! The objects of one application, and the resource that deploys them in each dialect.

use bowline_testbed::kinds::{APP, HELM_RELEASE, KUSTOMIZATION};
use bowline_testbed::{Kind, Repository, World};
use serde_json::{Value, json};

/// Longer than any measure takes, so that none depends on it.
const INTERVAL: &str = "1h";
pub(super) const ACCOUNT: &str = "deployer";
/// On the ServiceAccount. A commit changes it.
pub(super) const VERSION: &str = "fleet.example/version";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Kustomization,
    Helm,
    App,
}

pub(super) fn objects(name: &str, version: usize) -> [Value; 4] {
    let object = |api_version: &str, kind: &str, spec: Value| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "labels": {"app": name}}, "spec": spec});
    let metadata = json!({"name": name, "labels": {"app": name, VERSION: version.to_string()}});
    let path =
        json!({"path": "/", "pathType": "Prefix", "backend": {"service": {"name": name, "port": {"number": 80}}}});
    let container = json!({"name": "web", "image": "registry.example/web:1", "ports": [{"containerPort": 8080}]});
    let pod =
        json!({"metadata": {"labels": {"app": name}}, "spec": {"serviceAccountName": name, "containers": [container]}});
    [
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}),
        object("v1", "Service", json!({"selector": {"app": name}, "ports": [{"port": 80, "targetPort": 8080}]})),
        object(
            "networking.k8s.io/v1",
            "Ingress",
            json!({"rules": [{"host": format!("{name}.example"), "http": {"paths": [path]}}]}),
        ),
        object(
            "apps/v1",
            "Deployment",
            json!({"replicas": 0, "selector": {"matchLabels": {"app": name}}, "template": pod}),
        ),
    ]
}

impl Dialect {
    pub(super) fn kind(self) -> Kind<'static> {
        match self {
            Self::Kustomization => KUSTOMIZATION,
            Self::Helm => HELM_RELEASE,
            Self::App => APP,
        }
    }

    pub(super) fn write(self, repository: &Repository, name: &str, version: usize) {
        let text: String =
            objects(name, version).iter().map(|it| format!("---\n{}", bowline_manifest::yaml::to_string(it))).collect();
        if self == Self::Helm {
            repository.write(
                &format!("apps/{name}/Chart.yaml"),
                format!("apiVersion: v2\nname: {name}\nversion: 1.0.{version}\n"),
            );
            repository.write(&format!("apps/{name}/templates/all.yaml"), text.replace(name, "{{ .Release.Name }}"));
        } else {
            repository.write(&format!("apps/{name}/all.yaml"), text);
        }
    }

    /// None waits for health, whose pace is the controller manager's.
    pub(super) fn resource(self, world: &World, name: &str) -> Value {
        let (path, source) = (format!("./apps/{name}"), json!({"kind": "GitRepository", "name": World::SOURCE}));
        let spec = match self {
            Self::Kustomization => {
                json!({"interval": INTERVAL, "path": path, "prune": true, "sourceRef": source, "targetNamespace": world.namespace})
            }
            Self::Helm => {
                json!({
                    "interval": INTERVAL,
                    "chart": {"spec": {"chart": path, "sourceRef": source}},
                    "install": {"disableWait": true},
                    "upgrade": {"disableWait": true},
                    "driftDetection": {"mode": "enabled"},
                })
            }
            Self::App => json!({
                "syncPeriod": INTERVAL,
                "serviceAccountName": ACCOUNT,
                "fetch": [{"git": {"url": world.repo.url(), "ref": "origin/main", "subPath": path}}],
                "template": [{"ytt": {}}],
                "deploy": [{"kapp": {"rawOptions": ["--wait=false"]}}],
            }),
        };
        json!({"apiVersion": self.kind().0, "kind": self.kind().1, "metadata": {"name": name}, "spec": spec})
    }

    /// What only the JSON of a resource that has succeeded contains.
    pub(super) fn sign_of_success(self) -> &'static str {
        match self {
            Self::Kustomization => r#""reason":"ReconciliationSucceeded","status":"True","type":"Ready""#,
            Self::Helm => r#""reason":"InstallSucceeded","status":"True","type":"Ready""#,
            Self::App => r#""status":"True","type":"ReconcileSucceeded""#,
        }
    }
}
