use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::time::Duration;

use bowline_manifest::{Tree, TreePath};
use bowline_source::{Credentials, Error, ErrorKind, Fetcher, GitReference, GitSource};
use bowline_testbed::{GitServer, Repository, scratch_folder};
use bytes::Bytes;

pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

/// A repository with one commit, in which `file` reads "one".
pub(crate) fn repository(server: &GitServer) -> Repository {
    let repository = server.repository("app");
    repository.write("file", "one").commit("One");
    repository
}

pub(crate) fn one() -> Tree {
    tree(&[("file", "one")])
}

pub(crate) fn tree(files: &[(&str, &str)]) -> Tree {
    files.iter().map(|(path, content)| (TreePath::parse(path).unwrap(), Bytes::from(content.to_string()))).collect()
}

pub(crate) fn source(url: &str, reference: GitReference) -> GitSource {
    GitSource { url: url.to_owned(), reference, credentials: Credentials::default(), timeout: PATIENCE }
}

pub(crate) fn main_of(url: &str) -> GitSource {
    source(url, GitReference::Branch("main".into()))
}

/// A Secret's data. Of two entries with one key, the later counts.
pub(crate) fn data(keys: &[(&str, &str)]) -> BTreeMap<String, Vec<u8>> {
    keys.iter().map(|(key, value)| (key.to_string(), value.as_bytes().to_vec())).collect()
}

pub(crate) fn secret(keys: &[(&str, &str)]) -> Result<Credentials, Error> {
    Credentials::from_secret(&data(keys))
}

/// Text that compresses to no less than three quarters.
pub(crate) fn noise(length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    std::iter::repeat_with(|| random.alphanumeric()).take(length).collect()
}

pub(crate) fn main_with(url: &str, keys: &[(&str, &str)]) -> GitSource {
    GitSource { credentials: secret(keys).unwrap(), ..main_of(url) }
}

pub(crate) fn resolve(fetcher: &Fetcher, source: &GitSource) -> Result<String, Error> {
    Ok(fetcher.git(source)?.resolve()?.to_string())
}

pub(crate) fn fetch_with(fetcher: &Fetcher, source: &GitSource) -> Result<Tree, Error> {
    let mut remote = fetcher.git(source)?;
    let revision = remote.resolve()?;
    remote.fetch(&revision)
}

pub(crate) fn fetch(source: &GitSource) -> Result<Tree, Error> {
    fetch_with(&Fetcher::default(), source)
}

/// Returns the message.
#[track_caller]
pub(crate) fn assert_fails<T>(result: Result<T, Error>, kind: ErrorKind, phrase: &str) -> String {
    let Err(error) = result else { panic!("expected {kind:?} with {phrase:?}, but it succeeded") };
    let message = error.to_string();
    assert!(error.kind() == kind && message.contains(phrase), "expected {kind:?} with {phrase:?}, got {error:?}");
    message
}

/// Runs git in the served repository with `input`, and returns its trimmed output.
pub(crate) fn git_with_input(repository: &Repository, arguments: &[&str], input: &[u8]) -> String {
    let folder = scratch_folder();
    let mut file = std::fs::File::create_new(folder.path().join("input")).unwrap();
    file.write_all(input).unwrap();
    file.rewind().unwrap();
    let served = repository.git(&["remote", "get-url", "origin"]);
    let output = repository.command().env("GIT_DIR", served).args(arguments).stdin(file).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}
