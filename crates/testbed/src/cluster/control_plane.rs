//! The three programs of a control plane, and how they are configured.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use parking_lot::Mutex;
use rcgen::KeyPair;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Access, Client, send};
use crate::tls::ServerCertificate;
use crate::{Fields, Port, Process, Tool, eventually, runtime, scratch_folder, tool};

const EGRESS_SOCKET: &str = "egress";

const API_SERVER_FLAGS: &[&str] = &[
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    "--service-cluster-ip-range=127.96.0.0/16",
    "--egress-selector-config-file=egress.json",
    "--tls-cert-file=server.crt",
    "--tls-private-key-file=server.key",
    "--token-auth-file=tokens.csv",
    "--authorization-mode=RBAC",
    "--service-account-issuer=https://kubernetes.default.svc",
    "--service-account-key-file=accounts.pub",
    "--service-account-signing-key-file=accounts.key",
    "--allow-privileged=true",
    // No controller would lift the taint that this puts on a new node.
    "--disable-admission-plugins=TaintNodesByCondition",
    // No webhook can be called, so a test that needs admission to change an object uses a policy.
    "--feature-gates=MutatingAdmissionPolicy=true",
    "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
    "--enable-priority-and-fairness=false",
    "--etcd-db-metric-poll-interval=0",
    "--profiling=false",
];

const CONTROLLER_MANAGER_FLAGS: &[&str] = &[
    "--secure-port=0",
    "--leader-elect=false",
    "--root-ca-file=ca.crt",
    "--service-account-private-key-file=accounts.key",
    // At the default rate, observing 300 Deployments takes a minute.
    "--kube-api-qps=1000",
    "--kube-api-burst=2000",
    "--profiling=false",
];

const CONTROLLERS: &[&str] = &[
    "clusterrole-aggregation-controller",
    "daemonset-controller",
    "deployment-controller",
    "disruption-controller",
    "endpoints-controller",
    "endpointslice-controller",
    "garbage-collector-controller",
    "job-controller",
    "namespace-controller",
    "persistentvolume-binder-controller",
    "persistentvolume-protection-controller",
    "persistentvolumeclaim-protection-controller",
    "replicaset-controller",
    "replicationcontroller-controller",
    "resourcequota-controller",
    "root-ca-certificate-publisher-controller",
    "serviceaccount-controller",
    "serviceaccount-token-controller",
    "statefulset-controller",
    "ttl-after-finished-controller",
];

/// Fields drop in order: clients before their servers, and the folder and ports last.
pub(super) struct ControlPlane {
    manager: Process,
    api_server: Mutex<Option<Process>>,
    etcd: Process,
    site: Site,
}

/// The folder in which the programs run, and their addresses.
struct Site {
    folder: TempDir,
    admin: Client,
    api_port: Port,
    etcd_port: Port,
    etcd_peer_port: Port,
}

impl ControlPlane {
    pub(super) fn start() -> Self {
        let site = Site::prepare();
        let mut etcd = site.start_etcd();
        eventually("etcd to answer", || {
            etcd.assert_running();
            site.etcd_revision()
        });
        let api_server = site.start_api_server();
        let kubeconfig = format!("--kubeconfig={}", site.admin.kubeconfig().display());
        let controllers = format!("--controllers={}", CONTROLLERS.join(","));
        let mut manager = site.spawn(Tool::ControllerManager, CONTROLLER_MANAGER_FLAGS, &[kubeconfig, controllers]);
        eventually("the controller manager to create a ServiceAccount", || {
            manager.assert_running();
            site.admin.request("GET", "/api/v1/namespaces/default/serviceaccounts/default", None)
        });
        Self { manager, api_server: Mutex::new(Some(api_server)), etcd, site }
    }

    pub(super) fn admin(&self) -> &Client {
        &self.site.admin
    }

    pub(super) fn processes(&self) -> Vec<(&'static str, u32)> {
        let api_server = self.api_server.lock().as_ref().map(|it| ("the API server", it.id()));
        api_server
            .into_iter()
            .chain([("etcd", self.etcd.id()), ("the controller manager", self.manager.id())])
            .collect()
    }

    pub(super) fn egress_socket(&self) -> PathBuf {
        self.site.folder.path().join(EGRESS_SOCKET)
    }

    pub(super) fn stop_api_server(&self) {
        self.api_server.lock().take();
    }

    pub(super) fn restart_api_server(&self) {
        self.stop_api_server();
        *self.api_server.lock() = Some(self.site.start_api_server());
    }

    pub(super) fn compact_etcd(&self) {
        let revision = self.site.etcd_revision().expect("read etcd's revision");
        match self.site.ask_etcd("compaction", json!({"revision": revision, "physical": true})) {
            Err(error) if !error.message.contains("has been compacted") => panic!("cannot compact etcd: {error}"),
            _ => {}
        }
    }
}

impl Site {
    fn prepare() -> Self {
        let folder = scratch_folder();
        let certificate = ServerCertificate::generate();
        let account_key = KeyPair::generate().expect("generate a key");
        // A new key is a convenient source of unguessable text.
        let token = hex::encode(&KeyPair::generate().expect("generate a key").public_key_raw()[1..17]);
        for (name, contents) in [
            ("ca.crt", certificate.authority.pem()),
            ("server.crt", certificate.certificate.pem()),
            ("server.key", certificate.key.serialize_pem()),
            ("accounts.key", account_key.serialize_pem()),
            ("accounts.pub", account_key.public_key_pem()),
            ("tokens.csv", format!("{token},admin,admin,system:masters\n")),
            ("egress.json", no_egress().to_string()),
        ] {
            fs::write(folder.path().join(name), contents).expect("write the control plane's configuration");
        }
        let api_port = Port::reserve();
        let access = Access::new(format!("https://{}", api_port.address()), certificate.authority.pem(), token);
        let (etcd_port, etcd_peer_port) = (Port::reserve(), Port::reserve());
        Self { folder, admin: Client::new(access), api_port, etcd_port, etcd_peer_port }
    }

    fn spawn(&self, program: Tool, fixed_flags: &[&str], flags: &[String]) -> Process {
        let mut command = Command::new(tool(program));
        // Memory is plentiful and processor time is not, so Go collects garbage less often.
        command.current_dir(self.folder.path()).env_clear().env("GOGC", "300").args(fixed_flags).args(flags);
        Process::spawn(&mut command, &self.folder.path().join(format!("{}.log", program.program())))
    }

    fn etcd_url(&self) -> String {
        format!("http://{}", self.etcd_port.address())
    }

    fn start_etcd(&self) -> Process {
        let (client, peer) = (self.etcd_url(), format!("http://{}", self.etcd_peer_port.address()));
        let flags = [
            format!("--listen-client-urls={client}"),
            format!("--advertise-client-urls={client}"),
            format!("--listen-peer-urls={peer}"),
            format!("--initial-advertise-peer-urls={peer}"),
            format!("--initial-cluster=default={peer}"),
        ];
        self.spawn(Tool::Etcd, &["--data-dir=etcd", "--unsafe-no-fsync", "--logger=zap", "--log-level=error"], &flags)
    }

    fn start_api_server(&self) -> Process {
        let port = self.api_port.address().port();
        let flags = [format!("--secure-port={port}"), format!("--etcd-servers={}", self.etcd_url())];
        let mut server = self.spawn(Tool::ApiServer, API_SERVER_FLAGS, &flags);
        eventually("the API server to be ready", || {
            server.assert_running();
            self.admin.request("GET", "/readyz", None)
        });
        server
    }

    fn etcd_revision(&self) -> Result<String, super::ApiError> {
        Ok(self.ask_etcd("range", json!({"key": "AA=="}))?.text("/header/revision").to_owned())
    }

    fn ask_etcd(&self, call: &str, body: Value) -> Result<Value, super::ApiError> {
        runtime::wait(send(self.admin.access.http.post(format!("{}/v3/kv/{call}", self.etcd_url())).json(&body)))
    }
}

/// Sends every call to a webhook, an aggregated API, a Pod or a node to the stand-in node's socket, so that no
/// manifest can make the API server dial an address. Only etcd is reached directly.
fn no_egress() -> Value {
    let nowhere = json!({"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": EGRESS_SOCKET}}});
    json!({
        "apiVersion": "apiserver.k8s.io/v1beta1",
        "kind": "EgressSelectorConfiguration",
        "egressSelections": [{"name": "cluster", "connection": nowhere}, {"name": "controlplane", "connection": nowhere}],
    })
}
