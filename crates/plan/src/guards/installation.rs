//! Recognising the controller's own installation, whoever installed it and however it is labelled.

use std::collections::BTreeSet;

use bowline_manifest::{Object, ObjectId};

use crate::access::{binds, bound_role};
use crate::{Override, Overrides};

#[derive(Clone, Debug, Default)]
pub struct Installation {
    namespace: String,
    /// The ServiceAccount that the controller runs as, when it is one.
    account: Option<ObjectId>,
    /// Its namespace, its CRDs, its account and the roles bound to that.
    parts: BTreeSet<ObjectId>,
    pub overrides: Overrides,
}

impl Installation {
    pub fn new(namespace: &str, username: &str, definitions: impl IntoIterator<Item = ObjectId>) -> Self {
        let account = username.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split_once(':'));
        let account = account.map(|(namespace, name)| ObjectId::new("", "ServiceAccount", namespace, name));
        let namespaces = [namespace].into_iter().chain(account.as_ref().map(|it| it.namespace.as_str()));
        let namespaces: Vec<_> = namespaces.map(|name| ObjectId::new("", "Namespace", "", name)).collect();
        let parts = definitions.into_iter().chain(namespaces).chain(account.clone()).collect();
        Self { namespace: namespace.to_owned(), account, parts, overrides: Overrides::new() }
    }

    pub fn has_account(&self) -> bool {
        self.account.is_some()
    }

    /// Counts in the roles that these bindings give to the controller's account.
    pub fn add_roles<'a>(&mut self, bindings: impl IntoIterator<Item = &'a Object>) {
        let roles: Vec<_> = bindings.into_iter().filter(|it| self.is_bound(it)).filter_map(bound_role).collect();
        self.parts.extend(roles);
    }

    pub fn includes(&self, live: &Object) -> bool {
        let is_labelled = matches!(live.label("app.kubernetes.io/part-of"), Some("bowline" | "flux"));
        let is_at_home = live.namespace().is_empty() || live.namespace() == self.namespace;
        let is_stopped = self.overrides.get(&live.id()) == Some(&Override::Stopped);
        self.parts.contains(&live.id())
            || self.is_bound(live)
            || self.runs_controller(live)
            || (is_labelled && is_at_home && !is_stopped)
    }

    fn is_bound(&self, binding: &Object) -> bool {
        self.account.as_ref().is_some_and(|account| binds(binding, account))
    }

    fn runs_controller(&self, workload: &Object) -> bool {
        let pod = &workload.json()["spec"]["template"]["spec"];
        let has_account = self.account.as_ref().is_some_and(|account| {
            account.namespace == workload.namespace() && pod["serviceAccountName"] == account.name
        });
        let is_bowline =
            |image: &str| image.rsplit('/').next().and_then(|it| it.split([':', '@']).next()) == Some("bowline");
        let mut images = pod["containers"].as_array().into_iter().flatten().filter_map(|it| it["image"].as_str());
        has_account || (workload.namespace() == self.namespace && images.any(is_bowline))
    }
}
