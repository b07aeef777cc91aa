use std::process::Command;

use bowline_testbed::kinds::*;
use bowline_testbed::{Cluster, Fault, Process, Proxy, Tool, eventually, scratch_folder, tool};
use serde_json::json;

#[test]
fn a_fault_strikes_before_or_after_the_write() {
    let cluster = Cluster::shared();
    let namespace = &cluster.create_namespace("proxy");
    let proxy = Proxy::start(cluster);
    let path = cluster.path(CONFIG_MAP, namespace, "");
    let create = |name| proxy.client().request("POST", &path, Some(&json!({"metadata": {"name": name}})));

    proxy.inject(Fault::status(429).method("POST").path("/configmaps").times(1));
    proxy.inject(Fault::status(503).method("POST").after_forwarding().times(1));
    proxy.client().request("GET", &path, None).unwrap();
    assert_eq!(create("refused").unwrap_err().status, Some(429));
    assert_eq!(create("unacknowledged").unwrap_err().status, Some(503));
    create("fine").unwrap();

    assert!(cluster.find(CONFIG_MAP, namespace, "refused").is_none());
    assert!(cluster.find(CONFIG_MAP, namespace, "unacknowledged").is_some());
    let log: Vec<_> = proxy.take_requests().iter().map(|it| (it.is_write(), it.status, it.was_faulted)).collect();
    assert_eq!(log, [(false, 200, false), (true, 429, true), (true, 503, true), (true, 201, false)]);
}

#[test]
fn a_seed_fixes_which_requests_fail() {
    let proxy = Proxy::start(Cluster::shared());
    let outcomes = || {
        proxy.clear_faults();
        proxy.inject(Fault::status(500).rate(0.5, 7));
        (0..20).map(|_| proxy.client().request("GET", "/version", None).is_ok()).collect::<Vec<_>>()
    };
    let first = outcomes();
    assert!(first.contains(&true) && first.contains(&false));
    assert_eq!(first, outcomes());
}

#[test]
fn a_watch_streams_through() {
    let cluster = Cluster::shared();
    let namespace = &cluster.create_namespace("proxy");
    let proxy = Proxy::start(cluster);
    let folder = scratch_folder();
    let log = folder.path().join("log");
    let mut watch = Command::new(tool(Tool::Kubectl));
    watch.env_clear().env("HOME", folder.path()).env("KUBECONFIG", proxy.kubeconfig());
    let _watch = Process::spawn(watch.args(["get", "configmaps", "--watch", "-n", namespace]), &log);

    eventually("the watch to begin", || proxy.requests().iter().any(|request| request.is_watch()));
    cluster.apply(namespace, "{apiVersion: v1, kind: ConfigMap, metadata: {name: latecomer}}");
    eventually("the event", || std::fs::read_to_string(&log).unwrap().contains("latecomer"));
}
