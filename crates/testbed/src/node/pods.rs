//! Takes Pods through their life cycle by writing their status.

use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicU16, Ordering};

use reqwest::Method;
use serde_json::{Value, json};

use super::{Api, BEHAVIOUR, NODE, path};
use crate::{ApiError, Fields};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Ready,
    Unready,
    CrashLooping,
    Succeeded,
    Failed,
}

pub(super) async fn tend(api: &Api, pod: &Value) -> Result<(), ApiError> {
    let has_ended = matches!(pod.text("/status/phase"), "Succeeded" | "Failed");
    if pod.is_deleting() && has_ended {
        let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod.uid()}});
        api.write(Method::DELETE, &path("pods", pod), options).await
    } else if pod.is_deleting() {
        // As a kubelet does; a Job counts a Pod only once it has ended.
        api.set_status("pods", pod, status(pod, State::Failed)).await
    } else if has_ended || !pod.items("/spec/schedulingGates").is_empty() {
        Ok(())
    } else if pod.text("/spec/nodeName").is_empty() {
        let binding = json!({"metadata": {"name": pod.name(), "uid": pod.uid()}, "target": {"name": NODE}});
        api.write(Method::POST, &format!("{}/binding", path("pods", pod)), binding).await
    } else {
        let state = wanted_state(pod);
        if pod.condition("Ready")["reason"] == state.name() {
            return Ok(());
        }
        api.set_status("pods", pod, status(pod, state)).await
    }
}

/// The annotation decides, else an image named `testbed/BEHAVIOUR`.
fn wanted_state(pod: &Value) -> State {
    let from_image = || pod.items("/spec/containers").iter().find_map(|it| it.text("/image").strip_prefix("testbed/"));
    let behaviour = pod["metadata"]["annotations"][BEHAVIOUR].as_str().or_else(from_image).unwrap_or_default();
    let restarts = pod["spec"]["restartPolicy"] == "Always";
    match (behaviour.split(':').next(), restarts) {
        (Some("unready"), _) => State::Unready,
        (Some("fail"), true) => State::CrashLooping,
        (Some("fail"), false) => State::Failed,
        (Some("run"), _) | (_, true) => State::Ready,
        (_, false) => State::Succeeded,
    }
}

impl State {
    /// Written as the reason of the Ready condition, which tells later what was last written.
    fn name(self) -> &'static str {
        match self {
            Self::Ready => "ContainersReady",
            Self::Unready => "ContainersNotReady",
            Self::CrashLooping => "ContainersCrashing",
            Self::Succeeded => "PodCompleted",
            Self::Failed => "PodFailed",
        }
    }

    fn phase(self) -> &'static str {
        match self {
            Self::Ready | Self::Unready | Self::CrashLooping => "Running",
            Self::Succeeded => "Succeeded",
            Self::Failed => "Failed",
        }
    }

    fn of_container(self, now: &str) -> Value {
        let ended = |code, reason| json!({"terminated": {"exitCode": code, "reason": reason, "finishedAt": now}});
        match self {
            Self::Ready | Self::Unready => json!({"running": {"startedAt": now}}),
            Self::CrashLooping => json!({"waiting": {"reason": "CrashLoopBackOff"}}),
            Self::Succeeded => ended(0, "Completed"),
            Self::Failed => ended(1, "Error"),
        }
    }
}

fn status(pod: &Value, state: State) -> Value {
    let now = format!("{:.0}", jiff::Timestamp::now());
    let is_ready = state == State::Ready;
    let ready = if is_ready { "True" } else { "False" };
    let containers = pod.items("/spec/containers").iter().map(|container| {
        json!({
            "name": container["name"],
            "image": container["image"],
            "ready": is_ready,
            "restartCount": 0,
            "state": state.of_container(&now),
        })
    });
    let mut status = json!({
        "phase": state.phase(),
        "conditions": [
            {"type": "PodScheduled", "status": "True", "lastTransitionTime": now},
            {"type": "Initialized", "status": "True", "lastTransitionTime": now},
            {"type": "ContainersReady", "status": ready, "lastTransitionTime": now},
            {"type": "Ready", "status": ready, "reason": state.name(), "lastTransitionTime": now},
        ],
        "containerStatuses": containers.collect::<Vec<_>>(),
    });
    if pod.text("/status/podIP").is_empty() {
        status["podIP"] = next_address().to_string().into();
        status["startTime"] = now.into();
    }
    status
}

/// Endpoints may not be loopback addresses, so these come from the range reserved for tests. Nothing dials them.
fn next_address() -> Ipv4Addr {
    static NEXT: AtomicU16 = AtomicU16::new(1);
    let [high, low] = NEXT.fetch_add(1, Ordering::Relaxed).to_be_bytes();
    Ipv4Addr::new(198, 18, high, low)
}
