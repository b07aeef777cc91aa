//! Names for the kinds that tests use most.

/// An `apiVersion` and a `kind`.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Kind<'a>(pub &'a str, pub &'a str);

pub const APP: Kind = Kind("kappctrl.k14s.io/v1alpha1", "App");
pub const BUCKET: Kind = Kind("source.toolkit.fluxcd.io/v1", "Bucket");
pub const CLUSTER_ROLE: Kind = Kind("rbac.authorization.k8s.io/v1", "ClusterRole");
pub const CONFIG_MAP: Kind = Kind("v1", "ConfigMap");
pub const CRD: Kind = Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition");
pub const DAEMON_SET: Kind = Kind("apps/v1", "DaemonSet");
pub const DEPLOYMENT: Kind = Kind("apps/v1", "Deployment");
pub const EVENT: Kind = Kind("v1", "Event");
pub const GIT_REPOSITORY: Kind = Kind("source.toolkit.fluxcd.io/v1", "GitRepository");
pub const HELM_CHART: Kind = Kind("source.toolkit.fluxcd.io/v1", "HelmChart");
pub const HELM_RELEASE: Kind = Kind("helm.toolkit.fluxcd.io/v2", "HelmRelease");
pub const JOB: Kind = Kind("batch/v1", "Job");
pub const KLUCTL_DEPLOYMENT: Kind = Kind("gitops.kluctl.io/v1beta1", "KluctlDeployment");
pub const KUSTOMIZATION: Kind = Kind("kustomize.toolkit.fluxcd.io/v1", "Kustomization");
pub const LEGACY_KLUCTL_DEPLOYMENT: Kind = Kind("flux.kluctl.io/v1alpha1", "KluctlDeployment");
pub const NAMESPACE: Kind = Kind("v1", "Namespace");
pub const PERSISTENT_VOLUME: Kind = Kind("v1", "PersistentVolume");
pub const PERSISTENT_VOLUME_CLAIM: Kind = Kind("v1", "PersistentVolumeClaim");
pub const POD: Kind = Kind("v1", "Pod");
pub const SECRET: Kind = Kind("v1", "Secret");
pub const SERVICE: Kind = Kind("v1", "Service");
pub const SERVICE_ACCOUNT: Kind = Kind("v1", "ServiceAccount");
pub const STATEFUL_SET: Kind = Kind("apps/v1", "StatefulSet");
