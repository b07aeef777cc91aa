//! The objects that run the controller in a cluster. `charts/bowline` renders the same ones.

use std::collections::BTreeMap;

use bowline_controller::adoption::Adoption;
use bowline_controller::{Options, permissions};
use bowline_manifest::{Object, ObjectId};
use serde_json::{Value, json};

use crate::commands::controller_options;
use crate::flags::{Misuse, switch};
use crate::log::Level;
use crate::output;

pub(crate) const NAME: &str = "bowline";
/// On all that an installation is made of, so that its deletion is held and `uninstall` finds it.
pub(crate) const PART_OF: (&str, &str) = ("app.kubernetes.io/part-of", NAME);
/// The label by which Flux's resources choose their shard. A shard's own Deployment and Service have it too.
pub(crate) const SHARD_KEY: &str = "sharding.fluxcd.io/key";
/// No registry has it: `cargo xtask image` builds it under this name.
const DEFAULT_IMAGE: &str = concat!("localhost/bowline:v", env!("CARGO_PKG_VERSION"));
const HTTP_PORT: u16 = 8080;
pub(crate) const WEBHOOK_PORT: u16 = 9292;
pub(crate) const WEBHOOK_PORT_NAME: &str = "http-webhook";

#[derive(Clone, clap::Args)]
#[command(mut_arg("watch_all_namespaces", switch))]
pub(crate) struct Settings {
    /// The controller's image
    #[arg(long, value_name = "REFERENCE", default_value = DEFAULT_IMAGE)]
    image: String,
    /// A Secret in the namespace for pulling the image
    #[arg(long, value_name = "NAME")]
    image_pull_secret: Option<String>,
    /// How many controllers to run; all but one stand by
    #[arg(long, value_name = "COUNT", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    replicas: u8,
    /// Further controllers, each for the resources whose label sharding.fluxcd.io/key has that value
    #[arg(long, value_name = "KEY,...", value_delimiter = ',', value_parser = shard_key)]
    shards: Vec<String>,
    /// The least level that the controller logs
    #[arg(long, value_name = "LEVEL", value_enum, default_value_t = Level::Info)]
    log_level: Level,
    /// With false, the controller serves only the resources in its own namespace [default: true]
    #[arg(long)]
    watch_all_namespaces: Option<bool>,
    /// Taints that the controller tolerates
    #[arg(long, value_name = "KEY,...", value_delimiter = ',')]
    toleration_keys: Vec<String>,
    /// The cluster's DNS domain, for the URLs of artifacts
    #[arg(long, value_name = "DOMAIN", default_value = "cluster.local")]
    cluster_domain: String,
    /// One more flag for `bowline controller`, such as --controller-arg=--no-cross-namespace-refs; may be repeated
    #[arg(long = "controller-arg", value_name = "FLAG", allow_hyphen_values = true)]
    pub(crate) controller_args: Vec<String>,
    #[arg(skip)]
    variables: BTreeMap<String, String>,
}

impl Settings {
    /// Fails on a flag that the controller would refuse, which would otherwise show only as a Pod that keeps crashing.
    pub(crate) fn check(&self) -> Result<(), Misuse> {
        self.options(NAME).map(drop)
    }

    /// With what an adoption has carried over. The flags given now come last, and so prevail.
    pub(crate) fn inheriting(&self, adoption: &Adoption) -> Self {
        let carried = adoption.flags.iter().filter(|flag| !self.controller_args.contains(flag));
        // The last one counts.
        let widened = (self.watch_all_namespaces == Some(true)).then(|| "--watch-all-namespaces=true".to_owned());
        let controller_args = carried.cloned().chain(widened).chain(self.controller_args.iter().cloned()).collect();
        Self { controller_args, variables: adoption.variables.clone(), ..self.clone() }
    }

    /// Unless an image was named, one that the installed Deployment has from a registry stays.
    pub(crate) fn settle_image(&mut self, installed: Option<&Object>) {
        if self.image != DEFAULT_IMAGE {
            return;
        }
        let pod = installed.map_or(&Value::Null, |it| &it.json()["spec"]["template"]["spec"]);
        match pod["containers"][0]["image"].as_str().filter(|image| !image.starts_with("localhost/bowline:")) {
            Some(image) => {
                output::warning(format_args!("the controller keeps the image {image}; --image names another"));
                image.clone_into(&mut self.image);
                let secret = pod["imagePullSecrets"][0]["name"].as_str().map(str::to_owned);
                self.image_pull_secret = self.image_pull_secret.take().or(secret);
            }
            None => {
                output::warning(format_args!(
                    "no registry has {DEFAULT_IMAGE}: load it onto the nodes, or give --image"
                ));
            }
        }
    }

    /// Those with which the installed controller runs.
    pub(crate) fn options(&self, namespace: &str) -> Result<Options, Misuse> {
        controller_options(&self.arguments(None), namespace)
            .map_err(|cause| Misuse(format!("--controller-arg: {cause}")))
    }

    /// All but the CRDs, in the order in which they can be applied.
    pub(crate) fn objects(&self, namespace: &str) -> Vec<Object> {
        let named = |api_version: &str, kind: &str, name: &str| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}});
        let with_spec = |mut object: Value, spec: Value| {
            object["spec"] = spec;
            object
        };
        let service = |name: &str, app: &str, target: &str| {
            let port = json!({"name": "http", "port": 80, "targetPort": target});
            with_spec(named("v1", "Service", name), json!({"selector": {"app": app}, "ports": [port]}))
        };
        let mut objects = vec![
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}),
            named("v1", "ServiceAccount", NAME),
            permissions::binding(&ObjectId::new("", "ServiceAccount", namespace, NAME)),
            service(NAME, NAME, "http-prom"),
            service("webhook-receiver", NAME, WEBHOOK_PORT_NAME),
            with_spec(named("apps/v1", "Deployment", NAME), self.deployment(None)),
        ];
        for key in &self.shards {
            let name = name_of(Some(key));
            let deployment = with_spec(named("apps/v1", "Deployment", &name), self.deployment(Some(key)));
            objects.extend([service(&name, &name, "http-prom"), deployment].map(|mut object| {
                object["metadata"]["labels"] = json!({SHARD_KEY: key});
                object
            }));
        }
        let mut objects: Vec<_> = objects.into_iter().filter_map(|json| Object::new(json).ok()).collect();
        objects.iter_mut().for_each(|object| object.set_label(PART_OF.0, PART_OF.1));
        objects
    }

    /// The namespace comes from the Pod's own, so that the manifests can be moved to another.
    fn arguments(&self, shard: Option<&str>) -> Vec<String> {
        let usual = [
            "controller".to_owned(),
            format!("--listen=0.0.0.0:{HTTP_PORT}"),
            format!("--receiver-addr=0.0.0.0:{WEBHOOK_PORT}"),
            format!("--storage-adv-addr={}.$(FLUX_SYSTEM_NAMESPACE).svc.{}.", name_of(shard), self.cluster_domain),
            "--enable-leader-election".to_owned(),
            "--log-encoding=json".to_owned(),
            format!("--log-level={}", self.log_level),
            format!("--watch-all-namespaces={}", self.watch_all_namespaces.unwrap_or(true)),
        ];
        // A misspelt key falls to the main shard.
        let rest = (!self.shards.is_empty()).then(|| format!(" notin ({})", self.shards.join(",")));
        let selector = shard.map(|key| format!("={key}")).or(rest);
        let selector = selector.map(|test| format!("--watch-label-selector={SHARD_KEY}{test}"));
        usual.into_iter().chain(selector).chain(self.controller_args.iter().cloned()).collect()
    }

    fn deployment(&self, shard: Option<&str>) -> Value {
        let app = name_of(shard);
        let from_pod = |name: &str, field: &str| json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": field}}});
        let probe = |path: &str| json!({"httpGet": {"path": path, "port": "http-prom"}, "timeoutSeconds": 5});
        let own = [from_pod("FLUX_SYSTEM_NAMESPACE", "metadata.namespace"), from_pod("POD_NAME", "metadata.name")];
        let carried = self.variables.iter().map(|(name, value)| json!({"name": name, "value": value}));
        let mut pod = json!({
            "serviceAccountName": NAME,
            "nodeSelector": {"kubernetes.io/os": "linux"},
            "containers": [{
                "name": NAME,
                "image": self.image,
                "args": self.arguments(shard),
                "env": own.into_iter().chain(carried).collect::<Vec<_>>(),
                "ports": [{"name": "http-prom", "containerPort": HTTP_PORT}, {"name": WEBHOOK_PORT_NAME, "containerPort": WEBHOOK_PORT}],
                "livenessProbe": probe("/healthz"),
                "readinessProbe": probe("/readyz"),
                "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "2Gi"}},
                "securityContext": {
                    "runAsNonRoot": true,
                    "readOnlyRootFilesystem": true,
                    "allowPrivilegeEscalation": false,
                    "capabilities": {"drop": ["ALL"]},
                    "seccompProfile": {"type": "RuntimeDefault"},
                },
            }],
        });
        if let Some(secret) = &self.image_pull_secret {
            pod["imagePullSecrets"] = json!([{"name": secret}]);
        }
        if !self.toleration_keys.is_empty() {
            pod["tolerations"] =
                self.toleration_keys.iter().map(|key| json!({"key": key, "operator": "Exists"})).collect();
        }
        let metadata = json!({
            "labels": {"app": app, PART_OF.0: PART_OF.1},
            "annotations": {"prometheus.io/scrape": "true", "prometheus.io/port": HTTP_PORT.to_string()},
        });
        json!({"replicas": self.replicas, "selector": {"matchLabels": {"app": app}}, "template": {"metadata": metadata, "spec": pod}})
    }
}

pub(crate) fn includes(object: &Object) -> bool {
    object.label(PART_OF.0) == Some(PART_OF.1)
}

pub(crate) fn deployment_id(namespace: &str) -> ObjectId {
    ObjectId::new("apps", "Deployment", namespace, NAME)
}

fn name_of(shard: Option<&str>) -> String {
    shard.map_or_else(|| NAME.to_owned(), |key| format!("{NAME}-{key}"))
}

/// A key ends up in the name of a Service.
fn shard_key(text: &str) -> Result<String, &'static str> {
    let is_valid = (1..=40).contains(&text.len())
        && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
        && text.trim_matches('-') == text;
    is_valid.then(|| text.to_owned()).ok_or("expected up to 40 lower-case letters, digits and inner hyphens")
}

pub(crate) fn has_default_image(deployment: &Object) -> bool {
    deployment.json()["spec"]["template"]["spec"]["containers"][0]["image"] == DEFAULT_IMAGE
}
