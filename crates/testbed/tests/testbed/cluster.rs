use std::io::ErrorKind;
use std::net::TcpListener;

use bowline_testbed::kinds::*;
use bowline_testbed::{Cluster, Fields, eventually};
use serde_json::json;

const SETTINGS: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: red}}";

#[tokio::test]
async fn the_client_works_inside_a_runtime() {
    let cluster = Cluster::shared();
    let namespace = &cluster.create_namespace("client");
    let applied = cluster.apply_as("someone", namespace, SETTINGS);
    assert_eq!(applied[0].text("/metadata/managedFields/0/manager"), "someone");

    cluster.patch(CONFIG_MAP, namespace, "settings", json!([{"op": "add", "path": "/data/colour", "value": "blue"}]));
    let shown = cluster.kubectl(&["get", "configmap/settings", "-n", namespace, "-o=jsonpath={.data.colour}"]);
    assert_eq!(shown.success(), "blue");

    cluster.delete(CONFIG_MAP, namespace, "settings");
    assert!(cluster.find(CONFIG_MAP, namespace, "settings").is_none());
}

#[test]
fn a_service_account_has_only_the_rights_it_is_given() {
    let cluster = Cluster::shared();
    let namespace = &cluster.create_namespace("rights");
    let tenant = cluster.service_account(namespace, "tenant");
    let path = tenant.path(CONFIG_MAP, namespace, "");
    assert_eq!(tenant.request("GET", &path, None).unwrap_err().status, Some(403));

    let account = format!("--serviceaccount={namespace}:tenant");
    cluster.kubectl(&["create", "rolebinding", "tenant", "-n", namespace, "--clusterrole=view", &account]).success();
    eventually("the binding to take effect", || tenant.request("GET", &path, None));
}

#[test]
fn the_api_server_dials_no_webhook() {
    let cluster = Cluster::shared();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let by_url = format!("url: 'https://127.0.0.1:{port}'");
    let by_service = format!("service: {{namespace: NAMESPACE, name: hook, port: {port}}}");

    for target in [by_url, by_service] {
        let namespace = &cluster.create_namespace("egress");
        let manifests = format!(
            "
{{apiVersion: v1, kind: Service, metadata: {{name: hook}}, spec: {{type: ExternalName, externalName: localhost}}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{name: NAMESPACE}}
webhooks:
  - name: hook.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {{{target}}}
    namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: NAMESPACE}}}}
    rules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [secrets]}}]"
        );
        let created = cluster.apply(namespace, &manifests.replace("NAMESPACE", namespace));
        let (path, secret) = (cluster.path(SECRET, namespace, ""), json!({"metadata": {"generateName": "probe-"}}));
        eventually("the call to the webhook to be cut off", || match cluster.request("POST", &path, Some(&secret)) {
            Err(error) if error.message.contains("The testbed has no way out") => Ok(()),
            other => Err(format!("{other:?}")),
        });
        cluster.delete(Kind(created[1].text("/apiVersion"), created[1].text("/kind")), "", namespace);
    }
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_private_cluster_survives_compaction_and_a_restart_and_then_goes_away() {
    let cluster = Cluster::start();
    let old = cluster.apply("default", SETTINGS).remove(0);
    cluster.patch(CONFIG_MAP, "default", "settings", json!({"data": {"colour": "blue"}}));
    cluster.compact_etcd();
    cluster.stop_api_server();
    assert_eq!(cluster.request("GET", "/version", None).unwrap_err().status, None);
    cluster.restart_api_server();

    assert_eq!(cluster.get(CONFIG_MAP, "default", "settings").uid(), old.uid());
    let version = old.text("/metadata/resourceVersion");
    let past = format!("/api/v1/configmaps?resourceVersionMatch=Exact&resourceVersion={version}");
    assert_eq!(cluster.request("GET", &past, None).unwrap_err().status, Some(410));

    let client = (*cluster).clone();
    drop(cluster);
    assert_eq!(client.request("GET", "/version", None).unwrap_err().status, None);
}
