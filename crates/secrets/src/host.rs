//! Giving a renderer's host the means to decrypt.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::SystemTime;

use bowline_manifest::{
    Answer, Diagnostic, Encrypted, Files, GitRefs, Host, HttpRequest, Inflation, Object, ObjectId, Query, RemoteChart,
    RemoteGit, RemoteOci, Selection, Tree, TreePath,
};
use bytes::Bytes;

use crate::{Keyring, Mac};

/// A host with one unit's keys. It lasts for one render, so neither keys nor plaintext can reach another unit.
pub struct Decrypting<'a> {
    host: &'a dyn Host,
    keys: Keyring,
    mac: Mac,
    values: RefCell<Vec<String>>,
}

impl<'a> Decrypting<'a> {
    pub fn new(host: &'a dyn Host, keys: Keyring, mac: Mac) -> Self {
        Self { host, keys, mac, values: RefCell::default() }
    }
}

// A method left to its default would hide the inner host's.
#[deny(clippy::missing_trait_methods)]
impl Host for Decrypting<'_> {
    fn files(&self) -> &dyn Files {
        self.host.files()
    }

    fn fetch_git(&self, remote: &RemoteGit) -> Answer<Arc<Tree>> {
        self.host.fetch_git(remote)
    }

    fn fetch_url(&self, url: &str) -> Answer<Bytes> {
        self.host.fetch_url(url)
    }

    fn fetch_oci(&self, remote: &RemoteOci) -> Answer<Arc<Tree>> {
        self.host.fetch_oci(remote)
    }

    fn list_git_refs(&self, url: &str) -> Answer<GitRefs> {
        self.host.list_git_refs(url)
    }

    fn last_commit(&self, file: &TreePath) -> Answer<String> {
        self.host.last_commit(file)
    }

    fn request(&self, request: &HttpRequest) -> Answer<Bytes> {
        self.host.request(request)
    }

    fn environment(&self, name: &str) -> Answer<String> {
        self.host.environment(name)
    }

    fn now(&self) -> Answer<SystemTime> {
        self.host.now()
    }

    fn select(&self, selection: &Selection) -> Answer<Vec<Object>> {
        self.host.select(selection)
    }

    fn lookup(&self, id: &ObjectId) -> Answer<Object> {
        self.host.lookup(id)
    }

    fn query(&self, query: &Query) -> Answer<serde_json::Value> {
        self.host.query(query)
    }

    fn fetch_chart(&self, chart: &RemoteChart) -> Answer<Arc<Tree>> {
        self.host.fetch_chart(chart)
    }

    fn inflate(&self, chart: &Inflation<'_>) -> Answer<String> {
        self.host.inflate(chart)
    }

    fn lookup_keys(&self, id: &ObjectId) -> Answer<Object> {
        self.host.lookup_keys(id)
    }

    fn decrypt(&self, encrypted: &Encrypted<'_>) -> Result<Bytes, Diagnostic> {
        let plaintext = crate::decrypt(encrypted, &self.keys, self.mac)?;
        plaintext.values.iter().for_each(|value| self.host.mark_secret(value));
        self.values.borrow_mut().extend(plaintext.values);
        Ok(plaintext.bytes.into())
    }

    fn decrypted_values(&self) -> Vec<String> {
        self.values.borrow().clone()
    }

    fn mark_secret(&self, value: &str) {
        self.host.mark_secret(value);
    }
}
