//! Pulls from a real registry what real `oras` has pushed and real `cosign` has signed.

mod access;
mod faults;
mod pulling;
mod signatures;

use bowline_manifest::Tree;
use bowline_source::{Error, Fetcher, OciAddress, OciReference, OciSource, RegistryLogin, Transport};
use bowline_testbed::Registry;

use crate::support::PATIENCE;

const ONE: &[(&str, &str)] = &[("file", "one")];

fn source(registry: &Registry) -> OciSource {
    OciSource {
        address: OciAddress::parse(&registry.url("team/app")).unwrap(),
        login: RegistryLogin::Anonymous,
        transport: Transport::default(),
        insecure: false,
        timeout: PATIENCE,
    }
}

fn with_password(registry: &Registry, password: &str) -> OciSource {
    let login = RegistryLogin::Password { username: Registry::USERNAME.into(), password: password.into() };
    OciSource { login, ..source(registry) }
}

fn tag(name: &str) -> OciReference {
    OciReference::Tag(name.into())
}

fn pull_with(fetcher: &Fetcher, source: &OciSource, reference: &OciReference) -> Result<Tree, Error> {
    let mut remote = fetcher.oci(source)?;
    let digest = remote.resolve(reference)?.digest;
    let manifest = remote.manifest(digest)?;
    let layer = remote.layer(&manifest, None)?;
    remote.unpack(&layer)
}

/// Pulls the tag `v1`.
fn pull(source: &OciSource) -> Result<Tree, Error> {
    pull_with(&Fetcher::default(), source, &tag("v1"))
}

fn secret(key: &str, value: &str) -> std::collections::BTreeMap<String, Vec<u8>> {
    [(key.to_owned(), value.into())].into()
}
