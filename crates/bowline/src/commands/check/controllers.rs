//! The checks of each controller: that it runs, leads, has its permissions and has no rival.

use std::collections::BTreeSet;

use bowline_api::defined_kinds;
use bowline_cluster::Query;
use bowline_controller::{Holder, Lease, permissions};
use bowline_manifest::{GroupKind, ObjectId};
use bowline_plan::apply::content;
use jiff::Timestamp;
use serde_json::Value;

use super::Findings;
use crate::controllers::{Controllers, Instance, is_held_by, is_renewed};
use crate::output;
use crate::session::Session;

/// One controller, as its Lease or else its Pod describes it.
struct Scope {
    account: Option<ObjectId>,
    namespace: String,
    watched_namespace: Option<String>,
    /// As `KIND.GROUP`.
    kinds: Vec<String>,
}

impl Scope {
    fn of_lease(lease: &Lease) -> Self {
        let holder = lease.holder();
        let (account, Holder { watched_namespace, kinds, .. }) = (holder.account(), holder);
        Self { account, namespace: lease.0.namespace().to_owned(), watched_namespace, kinds }
    }

    fn of_instance(instance: &Instance) -> Self {
        let namespace = instance.flag("--namespace").unwrap_or(instance.pod.namespace()).to_owned();
        let ignored = instance.flag("--ignore-groups").unwrap_or_default();
        let kinds = defined_kinds().filter(|kind| !ignored.split(',').any(|group| group == kind.group));
        Self {
            account: Some(instance.account()),
            watched_namespace: (instance.flag("--watch-all-namespaces") == Some("false")).then(|| namespace.clone()),
            kinds: kinds.map(|kind| kind.group_kind().to_string()).collect(),
            namespace,
        }
    }

    fn serves(&self, group: &str) -> bool {
        self.kinds.iter().any(|kind| kind.split_once('.').is_some_and(|(_, own)| own == group))
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.watched_namespace.as_ref().zip(other.watched_namespace.as_ref()).is_none_or(|(a, b)| a == b)
    }
}

/// With `namespace`, only the controllers there are checked; those elsewhere still count as rivals.
pub(super) async fn check(session: &Session, namespace: Option<&str>, findings: &mut Findings) -> anyhow::Result<()> {
    let mut found = Controllers::find(session, &session.namespace).await?;
    let everywhere: Vec<_> = found.leases.iter().filter(|lease| lease.is_live(Timestamp::now())).cloned().collect();
    namespace.into_iter().for_each(|namespace| found.narrow_to(namespace));

    let renewals = futures::future::try_join_all(found.leases.iter().map(|lease| is_renewed(session, lease))).await?;
    let (mut scopes, mut live) = (Vec::new(), Vec::new());
    for (lease, is_renewed) in found.leases.iter().zip(renewals) {
        let (id, Holder { version, host, .. }) = (lease.0.id(), lease.holder());
        if is_renewed {
            findings.pass(format_args!("controller {version} on {host} holds and renews {id}"));
            scopes.push(Scope::of_lease(lease));
            live.push(lease);
        } else {
            let renewed = lease.renewed().map(|time| format!(" since {time:.0}")).unwrap_or_default();
            output::warning(format_args!("nobody has renewed {id}{renewed}; its last holder was on {host}"));
        }
    }
    for instance in &found.instances {
        scopes.extend(check_instance(instance, &live, findings));
    }
    if scopes.is_empty() {
        findings.fail(format_args!(
            "found no controller that runs; {}; `bowline install` adds one",
            found.where_it_looked()
        ));
        return Ok(());
    }

    let mut checked = BTreeSet::new();
    for scope in scopes.iter().filter(|scope| checked.insert((&scope.account, &scope.namespace))) {
        check_permissions(session, scope, findings).await?;
    }
    check_rivals(&found, &scopes, &everywhere, findings);
    live.sort_by_key(|lease| lease.0.namespace());
    for installation in live.chunk_by(|a, b| a.0.namespace() == b.0.namespace()) {
        super::shards::check(session, installation, findings).await?;
    }
    Ok(())
}

/// Returns the instance's scope unless a live Lease has described it.
fn check_instance(instance: &Instance, live: &[&Lease], findings: &mut Findings) -> Option<Scope> {
    let (name, scope) = (format!("{} ({})", instance.pod.id(), instance.image), Scope::of_instance(instance));
    let is_leader = live.iter().any(|lease| is_held_by(lease, &instance.pod));
    let shard = instance.flag("--watch-label-selector").and_then(|selector| selector.parse().ok());
    let is_standby = live.iter().any(|lease| {
        (lease.0.namespace() == scope.namespace || lease.holder().account() == scope.account)
            && lease.0.name() == Lease::id(&scope.namespace, shard.as_ref()).name
    });
    match instance.trouble() {
        Some(trouble) => findings.fail(format_args!("{name} is not ready: {trouble}; see `bowline logs`")),
        None if is_leader => findings.pass(format_args!("{name} is ready, and leads")),
        None if is_standby => findings.pass(format_args!("{name} is ready, and stands by")),
        None => {
            findings.fail(format_args!("{name} has no live Lease, so nothing shows that it works; see `bowline logs`"))
        }
    }
    (!is_leader && !is_standby).then_some(scope)
}

async fn check_permissions(session: &Session, scope: &Scope, findings: &mut Findings) -> anyhow::Result<()> {
    let Some(account) = &scope.account else {
        output::warning(
            "permissions not checked: the controller's user is no ServiceAccount, so its groups are unknown",
        );
        return Ok(());
    };
    let kinds = defined_kinds().filter(|kind| scope.serves(kind.group));
    let required = permissions::required(&scope.namespace, scope.watched_namespace.as_deref(), kinds);
    let count = required.len();
    let review = permissions::missing(&session.cluster, Some(account), required);
    match session.request(format_args!("check the permissions of {account}"), review).await {
        Ok(None) => findings.pass(format_args!("{account} has the {count} permissions that the controller needs")),
        Ok(Some(missing)) => {
            let (cause, binding) = match misdirected_binding(session, account).await {
                Some((id, namespace, mended)) => {
                    (format!("{id} names that account in namespace {namespace}; "), mended)
                }
                None => (String::new(), permissions::binding(account)),
            };
            findings.fail(format_args!("{account} may not {missing}; {cause}this binding puts it right:"));
            output::print_documents([&binding])?;
        }
        Err(error) => findings.fail(format_args!("{error:#}")),
    }
    Ok(())
}

/// A binding for a namesake of the account that does not exist: its identity, that namespace, and the binding mended.
async fn misdirected_binding(session: &Session, account: &ObjectId) -> Option<(ObjectId, String, Value)> {
    let query = Query::new(GroupKind::new("rbac.authorization.k8s.io", "ClusterRoleBinding"));
    for binding in session.request("list the bindings", session.cluster.list(&query)).await.ok()? {
        let mut mended = content(&binding);
        mended["metadata"] = serde_json::json!({"name": binding.name()});
        let mut subjects = mended["subjects"].as_array_mut().into_iter().flatten();
        let Some(subject) = subjects.find(|it| it["kind"] == "ServiceAccount" && it["name"] == account.name) else {
            continue;
        };
        let namespace = subject["namespace"].as_str().unwrap_or_default().to_owned();
        let namesake = ObjectId { namespace: namespace.clone(), ..account.clone() };
        if matches!(session.find_object(&namesake).await, Ok(None)) {
            subject["namespace"] = account.namespace.as_str().into();
            return Some((binding.id(), namespace, mended));
        }
    }
    None
}

fn check_rivals(found: &Controllers, scopes: &[Scope], leases: &[Lease], findings: &mut Findings) {
    let failed_before = findings.failed;
    for (pod, group) in found.rivals.iter().filter(|(_, group)| scopes.iter().any(|scope| scope.serves(group))) {
        let is_optional = defined_kinds().any(|kind| kind.group == *group && kind.is_optional());
        let alternative =
            if is_optional { format!(", or run Bowline with --ignore-groups={group}") } else { String::new() };
        findings.fail(format_args!("{pod} serves {group} too; stop it{alternative}"));
    }
    for lease in leases {
        let other = Scope::of_lease(lease);
        if let Some(scope) = scopes.iter().find(|scope| scope.namespace != other.namespace && scope.overlaps(&other)) {
            let (id, namespace) = (lease.0.id(), &scope.namespace);
            findings.fail(format_args!(
                "the controller that holds {id} serves the same resources as the one in {namespace}; stop one"
            ));
        }
    }
    match findings.failed == failed_before {
        true if found.is_complete => findings.pass("no other controller serves the same resources"),
        true => output::warning(format_args!("other controllers not ruled out: {}", found.where_it_looked())),
        false => {}
    }
}
