//! The order in which Helm creates and deletes objects.

use std::cmp::Ordering;

const INSTALL: &str = "PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy \
    PodDisruptionBudget ServiceAccount Secret SecretList ConfigMap StorageClass PersistentVolume PersistentVolumeClaim \
    CustomResourceDefinition ClusterRole ClusterRoleList ClusterRoleBinding ClusterRoleBindingList Role RoleList \
    RoleBinding RoleBindingList Service DaemonSet Pod ReplicationController ReplicaSet Deployment \
    HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService MutatingWebhookConfiguration \
    ValidatingWebhookConfiguration";

const UNINSTALL: &str = "ValidatingWebhookConfiguration MutatingWebhookConfiguration APIService Ingress IngressClass \
    Service CronJob Job StatefulSet HorizontalPodAutoscaler Deployment ReplicaSet ReplicationController Pod DaemonSet \
    RoleBindingList RoleBinding RoleList Role ClusterRoleBindingList ClusterRoleBinding ClusterRoleList ClusterRole \
    CustomResourceDefinition PersistentVolumeClaim PersistentVolume StorageClass ConfigMap SecretList Secret \
    ServiceAccount PodDisruptionBudget PodSecurityPolicy LimitRange ResourceQuota NetworkPolicy Namespace PriorityClass";

/// The two are not mirror images: Services go early, and in both the kinds that Helm does not know come last, by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KindOrder {
    Install,
    Uninstall,
}

impl KindOrder {
    /// For a stable sort.
    pub fn compare(self, kind_a: &str, kind_b: &str) -> Ordering {
        (self.rank(kind_a), kind_a).cmp(&(self.rank(kind_b), kind_b))
    }

    fn rank(self, kind: &str) -> usize {
        let kinds = if self == Self::Install { INSTALL } else { UNINSTALL };
        kinds.split(' ').position(|known| known == kind).unwrap_or(usize::MAX)
    }
}
