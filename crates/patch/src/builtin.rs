//! The lists that merge in the built-in types. Kustomize knows Kubernetes 1.21, so newer types and fields are absent.

pub(crate) enum Shape {
    /// The fields that are, or hold, a list that merges.
    Fields(&'static [(&'static str, Shape)]),
    /// A list that merges by these keys, or by value if there are none.
    List(&'static [&'static str], &'static Shape),
    Like(&'static Shape),
}

use Shape::{Fields, Like, List};

const LEAF: Shape = Fields(&[]);
const BY_NAME: Shape = List(&["name"], &LEAF);
const CONDITIONS: (&str, Shape) = ("conditions", List(&["type"], &LEAF));
const STATUS: (&str, Shape) = ("status", Fields(&[CONDITIONS]));
const OBJECT_META: Shape = Fields(&[("finalizers", List(&[], &LEAF)), ("ownerReferences", List(&["uid"], &LEAF))]);
const METADATA: (&str, Shape) = ("metadata", OBJECT_META);

const ENV: (&str, Shape) = ("env", BY_NAME);
const DEVICES: (&str, Shape) = ("volumeDevices", List(&["devicePath"], &LEAF));
const MOUNTS: (&str, Shape) = ("volumeMounts", List(&["mountPath"], &LEAF));
static CONTAINER: Shape = Fields(&[ENV, DEVICES, MOUNTS, ("ports", List(&["containerPort", "protocol"], &LEAF))]);
static POD_SPEC: Shape = Fields(&[
    ("containers", List(&["name"], &CONTAINER)),
    ("initContainers", List(&["name"], &CONTAINER)),
    ("ephemeralContainers", List(&["name"], &Fields(&[ENV, DEVICES, MOUNTS]))),
    ("hostAliases", List(&["ip"], &LEAF)),
    ("imagePullSecrets", BY_NAME),
    ("topologySpreadConstraints", List(&["topologyKey", "whenUnsatisfiable"], &LEAF)),
    ("volumes", List(&["name"], &Fields(&[("ephemeral", Fields(&[("volumeClaimTemplate", Like(&PLAIN))]))]))),
]);
static POD_TEMPLATE_SPEC: Shape = Fields(&[METADATA, ("spec", Like(&POD_SPEC))]);

static PLAIN: Shape = Fields(&[METADATA]);
static WITH_CONDITIONS: Shape = Fields(&[METADATA, STATUS]);
static WORKLOAD: Shape = Fields(&[METADATA, STATUS, ("spec", Fields(&[("template", Like(&POD_TEMPLATE_SPEC))]))]);
static CRON_JOB: Shape = Fields(&[METADATA, ("spec", Fields(&[("jobTemplate", Like(&WORKLOAD))]))]);
static POD: Shape =
    Fields(&[METADATA, ("spec", Like(&POD_SPEC)), ("status", Fields(&[CONDITIONS, ("podIPs", List(&["ip"], &LEAF))]))]);
static POD_TEMPLATE: Shape = Fields(&[METADATA, ("template", Like(&POD_TEMPLATE_SPEC))]);
static SERVICE: Shape = Fields(&[METADATA, STATUS, ("spec", Fields(&[("ports", List(&["port", "protocol"], &LEAF))]))]);
static SERVICE_ACCOUNT: Shape = Fields(&[METADATA, ("secrets", BY_NAME)]);
static WEBHOOKS: Shape = Fields(&[METADATA, ("webhooks", BY_NAME)]);
static CSI_NODE: Shape = Fields(&[METADATA, ("spec", Fields(&[("drivers", BY_NAME)]))]);
static COMPONENT_STATUS: Shape = Fields(&[METADATA, CONDITIONS]);
static NODE: Shape = Fields(&[
    METADATA,
    ("spec", Fields(&[("podCIDRs", List(&[], &LEAF))])),
    ("status", Fields(&[CONDITIONS, ("addresses", List(&["type"], &LEAF))])),
]);
static KUSTOMIZATION: Shape = Fields(&[("configMapGenerator", BY_NAME), ("secretGenerator", BY_NAME)]);

/// A shape that a user's schema may refer to without defining it.
pub(crate) fn definition(name: &str) -> Option<&'static Shape> {
    match name {
        "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta" => Some(&OBJECT_META),
        "io.k8s.api.core.v1.PodTemplateSpec" => Some(&POD_TEMPLATE_SPEC),
        "io.k8s.api.core.v1.PodSpec" => Some(&POD_SPEC),
        "io.k8s.api.core.v1.Container" => Some(&CONTAINER),
        _ => None,
    }
}

pub(crate) struct Type {
    pub(crate) shape: &'static Shape,
    pub(crate) cluster_scoped: bool,
}

pub(crate) fn find(api_version: &str, kind: &str) -> Option<Type> {
    const CLUSTER: bool = true;
    const NAMESPACED: bool = false;
    let (group, version) = bowline_manifest::split_api_version(api_version);
    let (shape, cluster_scoped) = match (group, version, kind) {
        ("", "v1", "ConfigMap" | "Secret" | "Endpoints" | "Event" | "LimitRange" | "ResourceQuota" | "Binding")
        | ("apps", "v1", "ControllerRevision")
        | ("autoscaling", "v1" | "v2beta1" | "v2beta2", "HorizontalPodAutoscaler")
        | ("coordination.k8s.io", "v1" | "v1beta1", "Lease")
        | ("discovery.k8s.io", "v1" | "v1beta1", "EndpointSlice")
        | ("events.k8s.io", "v1" | "v1beta1", "Event")
        | ("extensions", "v1beta1", "Ingress")
        | ("networking.k8s.io", "v1" | "v1beta1", "Ingress")
        | ("networking.k8s.io", "v1", "NetworkPolicy")
        | ("rbac.authorization.k8s.io", "v1" | "v1beta1", "Role" | "RoleBinding")
        | ("storage.k8s.io", "v1beta1", "CSIStorageCapacity") => (&PLAIN, NAMESPACED),
        ("", "v1", "PersistentVolume")
        | ("apiextensions.k8s.io", "v1" | "v1beta1", "CustomResourceDefinition")
        | ("certificates.k8s.io", "v1" | "v1beta1", "CertificateSigningRequest")
        | ("flowcontrol.apiserver.k8s.io", "v1beta1", "FlowSchema" | "PriorityLevelConfiguration")
        | ("networking.k8s.io", "v1" | "v1beta1", "IngressClass")
        | ("node.k8s.io", "v1" | "v1beta1", "RuntimeClass")
        | ("policy", "v1beta1", "PodSecurityPolicy")
        | ("rbac.authorization.k8s.io", "v1" | "v1beta1", "ClusterRole" | "ClusterRoleBinding")
        | ("scheduling.k8s.io", "v1" | "v1beta1", "PriorityClass")
        | ("storage.k8s.io", "v1" | "v1beta1", "CSIDriver" | "StorageClass" | "VolumeAttachment") => (&PLAIN, CLUSTER),
        ("apps", "v1", "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet")
        | ("", "v1", "ReplicationController")
        | ("batch", "v1", "Job") => (&WORKLOAD, NAMESPACED),
        ("batch", "v1" | "v1beta1", "CronJob") => (&CRON_JOB, NAMESPACED),
        ("", "v1", "PersistentVolumeClaim") | ("policy", "v1" | "v1beta1", "PodDisruptionBudget") => {
            (&WITH_CONDITIONS, NAMESPACED)
        }
        ("", "v1", "Namespace") | ("apiregistration.k8s.io", "v1" | "v1beta1", "APIService") => {
            (&WITH_CONDITIONS, CLUSTER)
        }
        ("", "v1", "Pod") => (&POD, NAMESPACED),
        ("", "v1", "PodTemplate") => (&POD_TEMPLATE, NAMESPACED),
        ("", "v1", "Service") => (&SERVICE, NAMESPACED),
        ("", "v1", "ServiceAccount") => (&SERVICE_ACCOUNT, NAMESPACED),
        ("", "v1", "ComponentStatus") => (&COMPONENT_STATUS, CLUSTER),
        ("", "v1", "Node") => (&NODE, CLUSTER),
        ("storage.k8s.io", "v1" | "v1beta1", "CSINode") => (&CSI_NODE, CLUSTER),
        (
            "admissionregistration.k8s.io",
            "v1" | "v1beta1",
            "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration",
        ) => (&WEBHOOKS, CLUSTER),
        ("kustomize.config.k8s.io", "v1beta1", "Kustomization") => (&KUSTOMIZATION, NAMESPACED),
        _ => return None,
    };
    Some(Type { shape, cluster_scoped })
}
