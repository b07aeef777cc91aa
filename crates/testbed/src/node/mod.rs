//! Stands in for the scheduler, a kubelet, a volume provisioner and a load balancer. No container ever runs.

mod kubelet;
mod pods;
mod volumes;

use std::path::PathBuf;
use std::time::Duration;

use futures::StreamExt;
use reqwest::Method;
use serde_json::{Value, json};

pub use self::kubelet::LOG_ANNOTATION;
use crate::cluster::{Access, json_request, send};
use crate::runtime::{self, Task};
use crate::{ApiError, Client, Fields};

/// On a Pod: `unready`, `fail` or `run`. On a claim or a LoadBalancer Service: `unready`.
pub(crate) const BEHAVIOUR: &str = "testbed.bowline.dev/behaviour";
const NODE: &str = "testbed";
const PORT: u16 = 10250;

const FIXTURES: &str = r#"
apiVersion: v1
kind: Node
metadata:
  name: testbed
  labels: {kubernetes.io/hostname: testbed, kubernetes.io/os: linux, kubernetes.io/arch: amd64}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: testbed
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: testbed.bowline.dev
"#;

#[derive(Clone, Copy)]
enum Watched {
    Pods,
    Claims,
    Volumes,
    Services,
}

/// `socket` is where the API server sends what it has for nodes and Pods.
pub(crate) fn start(admin: &Client, socket: PathBuf) -> Task {
    admin.apply("", FIXTURES);
    let ready = json!({"status": {
        "conditions": [{"type": "Ready", "status": "True", "reason": "StandIn"}],
        "addresses": [{"type": "Hostname", "address": NODE}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": PORT}},
    }});
    admin.patch(crate::kinds::Kind("v1", "Node"), "", &format!("{NODE}/status"), ready);
    let api = Api(admin.access.clone());
    Task(runtime::spawn(async move {
        let all = [Watched::Pods, Watched::Claims, Watched::Volumes, Watched::Services];
        let following = futures::future::join_all(all.map(|watched| follow(&api, watched)));
        tokio::join!(following, kubelet::serve(&socket, api.0.clone()));
    }))
}

struct Api(Access);

impl Api {
    /// A conflict or a missing object is no failure: either means that a newer event is on its way.
    async fn write(&self, method: Method, path: &str, body: Value) -> Result<(), ApiError> {
        match send(json_request(&self.0, method, path, Some(&body))).await {
            Ok(_) | Err(ApiError { status: Some(404 | 409), .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Merges `status` into that of `object`, unless the object has changed since it was read.
    async fn set_status(&self, resource: &str, object: &Value, status: Value) -> Result<(), ApiError> {
        let patch = json!({"metadata": {"resourceVersion": object["metadata"]["resourceVersion"]}, "status": status});
        self.write(Method::PATCH, &format!("{}/status", path(resource, object)), patch).await
    }
}

fn path(resource: &str, object: &Value) -> String {
    format!("/api/v1/namespaces/{}/{resource}/{}", object.namespace(), object.name())
}

/// A watch from version 0 begins with every existing object, so starting over also retries whatever failed.
async fn follow(api: &Api, watched: Watched) {
    loop {
        watch(api, watched).await.ok();
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
}

async fn watch(api: &Api, watched: Watched) -> anyhow::Result<()> {
    let resource = match watched {
        Watched::Pods => "pods",
        Watched::Claims => "persistentvolumeclaims",
        Watched::Volumes => "persistentvolumes",
        Watched::Services => "services",
    };
    let request = api.0.request(Method::GET, &format!("/api/v1/{resource}?watch=true&resourceVersion=0"));
    let mut chunks = request.send().await?.error_for_status()?.bytes_stream();
    let mut buffer = Vec::new();
    while let Some(chunk) = chunks.next().await {
        buffer.extend_from_slice(&chunk?);
        while let Some(end) = buffer.iter().position(|&byte| byte == b'\n') {
            let event: Value = serde_json::from_slice(&buffer[..end])?;
            buffer.drain(..=end);
            if !matches!(event.text("/type"), "ADDED" | "MODIFIED") {
                continue;
            }
            match tend(api, watched, &event["object"]).await {
                // One object that the server refuses must not starve the others.
                Err(error @ ApiError { status: Some(400 | 403 | 422), .. }) => eprintln!("stand-in node: {error}"),
                outcome => outcome?,
            }
        }
    }
    Ok(())
}

async fn tend(api: &Api, watched: Watched, object: &Value) -> Result<(), ApiError> {
    match watched {
        Watched::Pods => pods::tend(api, object).await,
        Watched::Claims => volumes::provision(api, object).await,
        Watched::Volumes => volumes::reclaim(api, object).await,
        Watched::Services => assign_address(api, object).await,
    }
}

async fn assign_address(api: &Api, service: &Value) -> Result<(), ApiError> {
    let is_waiting =
        service["spec"]["type"] == "LoadBalancer" && service.items("/status/loadBalancer/ingress").is_empty();
    if !is_waiting || service.annotation(BEHAVIOUR) == "unready" {
        return Ok(());
    }
    api.set_status("services", service, json!({"loadBalancer": {"ingress": [{"ip": "127.95.0.1"}]}})).await
}
