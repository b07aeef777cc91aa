//! Finding the controllers in a cluster, whoever installed them and wherever: by their Leases, and by what Pods run.

use std::time::{Duration, Instant};

use bowline_cluster::Query;
use bowline_controller::Lease;
use bowline_controller::rivals::{base_name, group_served_by, words};
use bowline_manifest::{GroupKind, Object, ObjectId};
use jiff::Timestamp;
use serde_json::Value;

use crate::session::Session;
use crate::wait::Poll;

/// Two of the pauses between renewals, and some.
const RENEWAL_WAIT: Duration = Duration::from_secs(5);

/// A container that runs the controller.
pub(crate) struct Instance {
    pub(crate) pod: Object,
    pub(crate) container: String,
    pub(crate) image: String,
    /// The command and its arguments.
    words: Vec<String>,
}

impl Instance {
    fn of(pod: &Object, container: &Value) -> Self {
        let text = |field| container[field].as_str().unwrap_or_default().to_owned();
        Self { pod: pod.clone(), container: text("name"), image: text("image"), words: words(container) }
    }

    pub(crate) fn account(&self) -> ObjectId {
        let name = self.pod.json()["spec"]["serviceAccountName"].as_str().unwrap_or("default");
        ObjectId::new("", "ServiceAccount", self.pod.namespace(), name)
    }

    /// The value of `--flag=VALUE` or `--flag VALUE`, unless it is left to a variable.
    pub(crate) fn flag(&self, flag: &str) -> Option<&str> {
        let next = self.words.iter().skip(1).map(String::as_str).chain([""]);
        let mut values = self.words.iter().zip(next).filter_map(|(word, next)| match word.strip_prefix(flag)? {
            "" => Some(next),
            rest => rest.strip_prefix('='),
        });
        values.next().filter(|value| !value.contains('$'))
    }

    /// The words from `controller` on, less the flags whose values are left to variables.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let mut arguments = vec!["controller".to_owned()];
        for word in self.words.iter().skip_while(|word| *word != "controller").skip(1) {
            match word.contains("$(") {
                false => arguments.push(word.clone()),
                true if !word.starts_with('-') => drop(arguments.pop()),
                true => {}
            }
        }
        arguments
    }

    /// What is wrong with the container, if it is not ready.
    pub(crate) fn trouble(&self) -> Option<String> {
        let status = &self.pod.json()["status"];
        let mut containers = status["containerStatuses"].as_array().into_iter().flatten();
        match containers.find(|it| it["name"] == self.container) {
            Some(own) if own["ready"] == true => None,
            Some(own) => {
                let reason =
                    ["/state/waiting/reason", "/state/terminated/reason"].iter().find_map(|it| own.pointer(it));
                Some(reason.and_then(Value::as_str).unwrap_or("it fails its readiness probe").to_owned())
            }
            None => Some(format!("its Pod is {}", status["phase"].as_str().unwrap_or("Pending"))),
        }
    }
}

#[derive(Default)]
pub(crate) struct Controllers {
    pub(crate) leases: Vec<Lease>,
    pub(crate) instances: Vec<Instance>,
    /// The running Pods of other programs that serve one of Bowline's API groups.
    pub(crate) rivals: Vec<(ObjectId, &'static str)>,
    /// For saying where the search looked.
    places: Vec<String>,
    /// Whether the Leases and Pods of all namespaces could be listed.
    pub(crate) is_complete: bool,
}

impl Controllers {
    /// Looks in all namespaces, or where that is forbidden, in `fallback`.
    pub(crate) async fn find(session: &Session, fallback: &str) -> anyhow::Result<Self> {
        let mut found = Self { is_complete: true, ..Self::default() };
        let what = "Leases labelled bowline.dev/controller";
        found.leases = found.list(session, what, Lease::query(), fallback).await?.into_iter().map(Lease).collect();
        let what = "Pods whose image or command is `bowline controller`";
        for pod in found.list(session, what, Query::new(GroupKind::new("", "Pod")), fallback).await? {
            if matches!(pod.json()["status"]["phase"].as_str(), Some("Succeeded" | "Failed")) {
                continue;
            }
            let containers = || pod.json()["spec"]["containers"].as_array().into_iter().flatten();
            // The Lease vouches for a Pod whose image and command have other names.
            let holds_lease = found.leases.iter().any(|lease| is_held_by(lease, &pod));
            let own = containers()
                .find(|it| runs_bowline(it))
                .or_else(|| containers().find(|it| is_controller(it)).or(containers().next()).filter(|_| holds_lease));
            found.instances.extend(own.map(|container| Instance::of(&pod, container)));
            let group = containers().find_map(group_served_by).filter(|_| pod.json()["status"]["phase"] == "Running");
            found.rivals.extend(group.map(|group| (pod.id(), group)));
        }
        Ok(found)
    }

    /// Forgets the controllers that neither run nor keep their Lease in `namespace`.
    pub(crate) fn narrow_to(&mut self, namespace: &str) {
        let is_here = |object: &Object| object.namespace() == namespace;
        let (leases, instances) = (&mut self.leases, &mut self.instances);
        leases.retain(|lease| {
            is_here(&lease.0) || instances.iter().any(|it| is_here(&it.pod) && is_held_by(lease, &it.pod))
        });
        instances.retain(|it| is_here(&it.pod) || leases.iter().any(|lease| is_held_by(lease, &it.pod)));
        self.places.push(format!("and counted only those in namespace {namespace}"));
    }

    pub(crate) fn where_it_looked(&self) -> String {
        format!("looked for {}", self.places.join("; "))
    }

    async fn list(
        &mut self,
        session: &Session,
        what: &str,
        query: Query,
        fallback: &str,
    ) -> anyhow::Result<Vec<Object>> {
        let attempt = async |query: Query| match session.cluster.list(&query).await {
            Err(error) if error.is_denied() => Ok(None),
            listed => listed.map(Some),
        };
        let purpose = format!("look for {what}");
        if let Some(all) = session.request(&purpose, attempt(query.clone())).await? {
            self.places.push(format!("{what} in all namespaces"));
            return Ok(all);
        }
        self.is_complete = false;
        let some = session.request(&purpose, attempt(query.namespace(fallback))).await?;
        self.places.push(match some {
            Some(_) => format!("{what} in namespace {fallback} only, as you may not list them in all"),
            None => format!("{what}, but you may list them neither in all namespaces nor in {fallback}"),
        });
        Ok(some.unwrap_or_default())
    }
}

/// Whether the Pod holds the Lease, or was the last to.
pub(crate) fn is_held_by(lease: &Lease, pod: &Object) -> bool {
    let holder = lease.holder();
    let namespace = holder.account().map_or_else(|| lease.0.namespace().to_owned(), |account| account.namespace);
    holder.host == pod.name() && namespace == pod.namespace()
}

fn is_controller(container: &Value) -> bool {
    words(container).iter().any(|word| word == "controller")
}

fn runs_bowline(container: &Value) -> bool {
    let has_image = container["image"].as_str().is_some_and(|image| base_name(image) == "bowline");
    let words = words(container);
    // With no arguments, the image runs the controller.
    (has_image && words.is_empty())
        || (is_controller(container) && (has_image || words.iter().any(|word| base_name(word) == "bowline")))
}

/// Waits to see the Lease renewed, since its time stamp is from another clock and outlives a crash.
pub(crate) async fn is_renewed(session: &Session, lease: &Lease) -> anyhow::Result<bool> {
    let (began, mut poll) = (Instant::now(), Poll::new(session));
    while !lease.identity().is_empty() && (began.elapsed() < RENEWAL_WAIT || lease.is_live(Timestamp::now())) {
        match session.find_object(&lease.0.id()).await?.map(Lease) {
            Some(now) if now.renewed() == lease.renewed() && now.identity() == lease.identity() => {
                // Running out of time is no sign that the holder has stopped.
                if !poll.again().await {
                    return Ok(lease.is_live(Timestamp::now()));
                }
            }
            now => return Ok(now.is_some_and(|now| now.renewed() != lease.renewed() && !now.identity().is_empty())),
        }
    }
    Ok(false)
}
