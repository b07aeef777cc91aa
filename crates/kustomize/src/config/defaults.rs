//! The fields that kustomize knows about without being told. Its gaps are kept, because output depends on them.

use super::{Config, FieldSpec, Gvk, NameReference};

const RBAC: &str = "rbac.authorization.k8s.io";
const ADMISSION: &str = "admissionregistration.k8s.io";

/// Reads `Kind`, `group/Kind` or `group/version/Kind`, where the group may be empty.
fn gvk(text: &str) -> Gvk {
    let (prefix, kind) = text.rsplit_once('/').unwrap_or(("", text));
    let (group, version) = prefix.split_once('/').unwrap_or((prefix, ""));
    Gvk::new(group, version, kind)
}

#[derive(Default)]
struct Specs(Vec<FieldSpec>);

impl Specs {
    fn add(mut self, types: &[&str], paths: &[impl AsRef<str>], create: bool) -> Self {
        self.0.extend(
            types
                .iter()
                .flat_map(|name| paths.iter().map(move |path| FieldSpec::new(gvk(name), path.as_ref(), create))),
        );
        self
    }

    fn existing(self, types: &[&str], paths: &[&str]) -> Self {
        self.add(types, paths, false)
    }

    fn created(self, types: &[&str], paths: &[&str]) -> Self {
        self.add(types, paths, true)
    }

    /// Paths from the pod spec of each type, wherever that is.
    fn in_pods(self, types: &[&str], paths: &[&str]) -> Self {
        types.iter().fold(self, |specs, &name| {
            let pod = match name {
                "Pod" | "/v1/Pod" => "spec",
                "PodTemplate" => "template/spec",
                "CronJob" => "spec/jobTemplate/spec/template/spec",
                _ => "spec/template/spec",
            };
            specs.add(&[name], &paths.iter().map(|path| format!("{pod}/{path}")).collect::<Vec<_>>(), false)
        })
    }
}

fn specs() -> Specs {
    Specs::default()
}

pub(super) fn config() -> Config {
    let images = ["containers[]/image", "initContainers[]/image", "volumes[]/image/reference"];
    let images: Vec<_> =
        ["spec", "spec/template/spec"].iter().flat_map(|pod| images.map(|path| format!("{pod}/{path}"))).collect();
    Config {
        name_prefix: specs().existing(&[""], &["metadata/name"]).0,
        name_suffix: specs().existing(&[""], &["metadata/name"]).0,
        namespace: specs()
            .created(&["Namespace"], &["metadata/name"])
            .created(&["apiregistration.k8s.io/APIService"], &["spec/service/namespace"])
            .existing(
                &["apiextensions.k8s.io/CustomResourceDefinition"],
                &["spec/conversion/webhook/clientConfig/service/namespace"],
            )
            .0,
        common_labels: selectors(template_labels()).0,
        template_labels: template_labels().0,
        common_annotations: in_templates("annotations", "StatefulSet").0,
        name_reference: name_references(),
        var_reference: var_references().0,
        images: specs().add(&[""], &images, true).0,
        replicas: specs()
            .created(&["Deployment", "ReplicationController", "ReplicaSet", "StatefulSet"], &["spec/replicas"])
            .0,
        ..Config::default()
    }
}

fn in_templates(field: &str, stateful_set: &str) -> Specs {
    let workloads = ["/v1/ReplicationController", "Deployment", "ReplicaSet", "DaemonSet", stateful_set, "batch/Job"];
    let cron_job =
        ["spec/jobTemplate", "spec/jobTemplate/spec/template"].map(|template| format!("{template}/metadata/{field}"));
    specs()
        .add(&[""], &[format!("metadata/{field}")], true)
        .add(&workloads, &[format!("spec/template/metadata/{field}")], true)
        .add(&["batch/CronJob"], &cron_job, true)
}

fn template_labels() -> Specs {
    in_templates("labels", "apps/StatefulSet")
        .created(&["apps/StatefulSet"], &["spec/volumeClaimTemplates[]/metadata/labels"])
}

fn selectors(specs: Specs) -> Specs {
    let terms = [
        "preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
        "requiredDuringSchedulingIgnoredDuringExecution",
    ];
    let scheduling: Vec<_> = ["podAffinity", "podAntiAffinity"]
        .iter()
        .flat_map(|kind| terms.map(|term| format!("affinity/{kind}/{term}")))
        .chain(["topologySpreadConstraints".into()])
        .map(|holder| format!("spec/template/spec/{holder}/labelSelector/matchLabels"))
        .collect();
    let policy =
        ["spec", "spec/ingress/from", "spec/egress/to"].map(|holder| format!("{holder}/podSelector/matchLabels"));
    specs
        .created(&["/v1/Service", "/v1/ReplicationController"], &["spec/selector"])
        .created(&["Deployment", "ReplicaSet", "DaemonSet", "apps/StatefulSet"], &["spec/selector/matchLabels"])
        .existing(&["batch/Job", "policy/PodDisruptionBudget"], &["spec/selector/matchLabels"])
        .existing(&["batch/CronJob"], &["spec/jobTemplate/spec/selector/matchLabels"])
        .add(&["apps/Deployment", "apps/StatefulSet"], &scheduling, false)
        .add(&["networking.k8s.io/NetworkPolicy"], &policy, false)
}

fn var_references() -> Specs {
    let fields = ["args", "command", "env/value", "volumeMounts/mountPath"];
    let paths: Vec<_> = ["containers", "initContainers"]
        .iter()
        .flat_map(|list| fields.map(|field| format!("{list}/{field}")))
        .collect();
    let paths: Vec<_> = paths.iter().map(String::as_str).collect();
    specs()
        .in_pods(&["CronJob", "DaemonSet", "Deployment", "Job", "Pod", "ReplicaSet", "StatefulSet"], &paths)
        .in_pods(&["DaemonSet", "Deployment", "Job", "Pod", "ReplicaSet"], &["volumes/nfs/server"])
        .existing(&["CronJob"], &["spec/jobTemplate/spec/template/volumes/nfs/server"])
        .existing(&["StatefulSet"], &["spec/volumeClaimTemplates/spec/nfs/server"])
        .existing(&["PersistentVolume"], &["spec/nfs/server"])
        .existing(&["Deployment"], &["spec/template/metadata/annotations"])
        .existing(&["Ingress"], &["spec/rules/host", "spec/tls/hosts", "spec/tls/secretName"])
        .existing(&["Service"], &["spec/ports/port", "spec/ports/targetPort"])
        .existing(&[""], &["metadata/labels", "metadata/annotations"])
}

const DATA_CONSUMERS: [&str; 8] =
    ["/v1/Pod", "PodTemplate", "Deployment", "ReplicaSet", "DaemonSet", "StatefulSet", "Job", "CronJob"];

/// Where a pod names a ConfigMap or a Secret, `source` being `configMap` or `secret`.
fn data_references(source: &str, volume_field: &str) -> Specs {
    let mut paths =
        vec![format!("volumes/{source}/{volume_field}"), format!("volumes/projected/sources/{source}/name")];
    for list in ["containers", "initContainers"] {
        paths.extend([format!("{list}/env/valueFrom/{source}KeyRef/name"), format!("{list}/envFrom/{source}Ref/name")]);
    }
    specs()
        .in_pods(&DATA_CONSUMERS, &paths.iter().map(String::as_str).collect::<Vec<_>>())
        .existing(&["Role", "ClusterRole"], &["rules/resourceNames"])
}

fn secret_references() -> Specs {
    let annotations = [
        "ingress.kubernetes.io\\/auth",
        "nginx.ingress.kubernetes.io\\/auth",
        "nginx.ingress.kubernetes.io\\/auth-tls",
    ];
    let parameters = ["secretName", "adminSecretName", "userSecretName", "secretRef"];
    data_references("secret", "secretName")
        .in_pods(&DATA_CONSUMERS, &["imagePullSecrets/name"])
        .in_pods(&["serving.knative.dev/v1/Service"], &["containers/env/valueFrom/secretKeyRef/name"])
        .existing(&["Ingress"], &["spec/tls/secretName"])
        .add(&["Ingress"], &annotations.map(|name| format!("metadata/annotations/{name}-secret")), false)
        .existing(&["ServiceAccount"], &["imagePullSecrets/name"])
        .add(&["StorageClass"], &parameters.map(|name| format!("parameters/{name}")), false)
        .existing(&["PersistentVolume"], &["spec/azureFile/secretName"])
}

fn name_references() -> Vec<NameReference> {
    let pods = ["Pod", "StatefulSet", "Deployment", "ReplicationController", "CronJob", "Job", "DaemonSet"];
    let (binding, cluster_binding) = (&*format!("{RBAC}/RoleBinding"), &*format!("{RBAC}/ClusterRoleBinding"));
    let webhooks = ["Validating", "Mutating"].map(|kind| format!("{ADMISSION}/{kind}WebhookConfiguration"));
    let backends = [
        "rules/http/paths/backend/serviceName",
        "backend/serviceName",
        "rules/http/paths/backend/service/name",
        "defaultBackend/service/name",
    ];
    let scaled = || specs().existing(&["HorizontalPodAutoscaler"], &["spec/scaleTargetRef/name"]);
    let config_map = data_references("configMap", "name")
        .existing(&["Node"], &["spec/configSource/configMap"])
        .existing(&["Ingress"], &["metadata/annotations/nginx.ingress.kubernetes.io\\/fastcgi-params-configmap"]);
    let service = specs()
        .existing(&["apps/StatefulSet"], &["spec/serviceName"])
        .add(&["Ingress"], &backends.map(|path| format!("spec/{path}")), false)
        .existing(&["apiregistration.k8s.io/APIService"], &["spec/service/name"])
        .existing(&[&webhooks[0], &webhooks[1]], &["webhooks/clientConfig/service"]);
    let volume = specs()
        .existing(&["PersistentVolumeClaim"], &["spec/volumeName"])
        .existing(&["ClusterRole"], &["rules/resourceNames"]);
    let storage_class = specs()
        .existing(&["PersistentVolume", "PersistentVolumeClaim"], &["spec/storageClassName"])
        .existing(&["StatefulSet"], &["spec/volumeClaimTemplates/spec/storageClassName"]);
    let policy_binding = format!("{ADMISSION}/ValidatingAdmissionPolicyBinding");
    [
        ("Deployment", scaled()),
        ("ReplicationController", scaled()),
        ("ReplicaSet", scaled()),
        ("StatefulSet", scaled()),
        ("/v1/ConfigMap", config_map),
        ("/v1/Secret", secret_references()),
        ("/v1/Service", service),
        (&format!("{RBAC}/Role"), specs().existing(&[binding], &["roleRef/name"])),
        (&format!("{RBAC}/ClusterRole"), specs().existing(&[binding, cluster_binding], &["roleRef/name"])),
        (
            "/v1/ServiceAccount",
            specs().existing(&[binding, cluster_binding], &["subjects"]).in_pods(&pods, &["serviceAccountName"]),
        ),
        ("/v1/PersistentVolumeClaim", specs().in_pods(&pods, &["volumes/persistentVolumeClaim/claimName"])),
        ("/v1/PersistentVolume", volume),
        ("storage.k8s.io/v1/StorageClass", storage_class),
        ("scheduling.k8s.io/v1/PriorityClass", specs().in_pods(&pods, &["priorityClassName"])),
        (&format!("{ADMISSION}/ValidatingAdmissionPolicy"), specs().existing(&[&policy_binding], &["spec/policyName"])),
    ]
    .into_iter()
    .map(|(target, Specs(referrers))| {
        let Gvk { group, version, kind } = gvk(target);
        NameReference { at: None, group, version, kind, referrers }
    })
    .collect()
}
