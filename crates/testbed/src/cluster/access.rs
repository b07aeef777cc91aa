//! An API server's address and a credential for it.

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::{Certificate, Method, RequestBuilder};
use serde_json::{Value, json};

use crate::Fields;

#[derive(Clone)]
pub(crate) struct Access {
    pub(crate) url: String,
    pub(crate) ca_pem: String,
    pub(crate) token: String,
    pub(crate) http: reqwest::Client,
}

impl Access {
    pub(crate) fn new(url: String, ca_pem: String, token: String) -> Self {
        let authority = Certificate::from_pem(ca_pem.as_bytes()).expect("parse the cluster's authority");
        let builder = reqwest::Client::builder().no_proxy().http1_only().tls_certs_only([authority]);
        let http = builder.redirect(reqwest::redirect::Policy::none()).build().expect("build an HTTP client");
        Self { url, ca_pem, token, http }
    }

    /// Reads back what [`Access::kubeconfig`] wrote. Tests destroy things, so any other cluster is refused.
    pub(crate) fn read(kubeconfig: &Path) -> anyhow::Result<Self> {
        let config: Value = serde_json::from_slice(&fs::read(kubeconfig)?).context("the testbed did not write it")?;
        let url = reqwest::Url::parse(config.text("/clusters/0/cluster/server"))?;
        ensure!(
            config["current-context"] == "testbed" && url.host_str() == Some("127.0.0.1"),
            "the testbed did not write it"
        );
        let ca_pem = BASE64_STANDARD.decode(config.text("/clusters/0/cluster/certificate-authority-data"))?;
        let token = config.text("/users/0/user/token").to_owned();
        Ok(Self::new(url.origin().ascii_serialization(), String::from_utf8(ca_pem)?, token))
    }

    pub(crate) fn kubeconfig(&self) -> String {
        let cluster = json!({"server": self.url, "certificate-authority-data": BASE64_STANDARD.encode(&self.ca_pem)});
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "testbed",
            "clusters": [{"name": "testbed", "cluster": cluster}],
            "users": [{"name": "testbed", "user": {"token": self.token}}],
            "contexts": [{"name": "testbed", "context": {"cluster": "testbed", "user": "testbed"}}],
        });
        format!("{config:#}\n")
    }

    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).bearer_auth(&self.token)
    }
}
