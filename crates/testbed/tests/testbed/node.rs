use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{job, workload};
use bowline_testbed::{Cluster, Fields, eventually, eventually_eq};
use serde_json::json;

#[test]
fn workloads_become_ready_and_their_namespace_can_be_deleted() {
    let cluster = Cluster::shared();
    let namespace = &cluster.create_namespace("node");
    for (kind, name) in [("Deployment", "web"), ("StatefulSet", "store"), ("DaemonSet", "agent")] {
        cluster.apply(namespace, &workload(kind, name, "app:1"));
    }
    cluster.apply(namespace, &job("endless", "testbed/run"));

    cluster.wait(DEPLOYMENT, namespace, "web", |it| it["status"]["availableReplicas"] == 1);
    cluster.wait(STATEFUL_SET, namespace, "store", |it| it["status"]["readyReplicas"] == 1);
    cluster.wait(DAEMON_SET, namespace, "agent", |it| it["status"]["numberReady"] == 1);
    cluster.wait(JOB, namespace, "endless", |it| it["status"]["ready"] == 1);

    cluster.delete(NAMESPACE, "", namespace);
    cluster.wait_gone(NAMESPACE, "", namespace);
}

#[test]
fn a_pod_misbehaves_as_its_image_or_annotation_says() {
    let cluster = Cluster::shared();
    let namespace = &cluster.create_namespace("node");
    cluster.apply(namespace, &workload("Deployment", "web", "testbed/unready:1"));
    let pod = eventually("a running Pod", || {
        cluster.list(POD, namespace).into_iter().find(|pod| pod["status"]["phase"] == "Running")
    });
    assert_eq!(pod.condition("Ready")["status"], "False");

    let behave = |behaviour| {
        let patch = json!({"metadata": {"annotations": {"testbed.bowline.dev/behaviour": behaviour}}});
        cluster.patch(POD, namespace, pod.name(), patch)
    };
    behave("fail");
    cluster.wait(POD, namespace, pod.name(), |it| {
        it.text("/status/containerStatuses/0/state/waiting/reason") == "CrashLoopBackOff"
    });
    behave("run");
    cluster.wait(DEPLOYMENT, namespace, "web", |it| it["status"]["availableReplicas"] == 1);

    cluster.delete(DEPLOYMENT, namespace, "web");
    eventually_eq("the number of Pods", 0, || cluster.list(POD, namespace).len());
}

#[test]
fn jobs_succeed_or_fail() {
    let cluster = Cluster::shared();
    let namespace = &cluster.create_namespace("node");
    cluster.apply(namespace, &job("good", "app:1"));
    cluster.apply(namespace, &job("bad", "testbed/fail"));
    cluster.wait(JOB, namespace, "good", |it| it.condition("Complete")["status"] == "True");
    cluster.wait(JOB, namespace, "bad", |it| it.condition("Failed")["status"] == "True");
}

#[test]
fn a_claim_gets_a_volume_that_goes_with_it() {
    let cluster = Cluster::shared();
    let namespace = &cluster.create_namespace("node");
    cluster.apply(
        namespace,
        "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}",
    );
    let claim = cluster.wait(PERSISTENT_VOLUME_CLAIM, namespace, "data", |it| it["status"]["phase"] == "Bound");
    cluster.delete(PERSISTENT_VOLUME_CLAIM, namespace, "data");
    cluster.wait_gone(PERSISTENT_VOLUME, "", claim.text("/spec/volumeName"));
}

#[test]
fn a_load_balancer_gets_an_address() {
    let cluster = Cluster::shared();
    let namespace = &cluster.create_namespace("node");
    cluster.apply(
        namespace,
        "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}",
    );
    cluster.wait(SERVICE, namespace, "web", |it| !it.text("/status/loadBalancer/ingress/0/ip").is_empty());
}
