//! Which keys a `known_hosts` file accepts for one server.

use aws_lc_rs::hmac;
use russh::keys::PublicKeyOrCertificate;
use ssh_key::certificate::CertType;
use ssh_key::known_hosts::{Entry, HostPatterns, Marker};
use ssh_key::public::KeyData;
use ssh_key::{Algorithm, Certificate, HashAlg};

use crate::{Error, ErrorKind};

#[derive(Clone)]
pub(crate) struct KnownHosts {
    host: String,
    keys: Vec<KeyData>,
    authorities: Vec<KeyData>,
    revoked: Vec<KeyData>,
}

impl KnownHosts {
    /// Fails if the file has nothing for the server, so that no connection is made to it.
    pub(crate) fn for_server(file: &[u8], host: &str, port: u16) -> Result<Self, Error> {
        let name = name(host, port);
        let mut known = Self { host: host.to_owned(), keys: Vec::new(), authorities: Vec::new(), revoked: Vec::new() };
        let (text, ..) = encoding_rs::UTF_8.decode(file);
        let lines = (1..).zip(text.lines().map(str::trim));
        for (number, line) in lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            // Passing over a line could pass over a revocation.
            let entry: Entry = line.parse().map_err(|_| {
                refused(format!(
                    "line {number} of `known_hosts` is not of the form HOST TYPE KEY; correct or remove it"
                ))
            })?;
            let key = entry.public_key().key_data().clone();
            match entry.marker() {
                Some(Marker::Revoked) => known.revoked.push(key),
                _ if !matches(entry.host_patterns(), &name, host, port) => {}
                Some(Marker::CertAuthority) => known.authorities.push(key),
                None => known.keys.push(key),
            }
        }
        if known.keys.is_empty() && known.authorities.is_empty() {
            return Err(refused(format!(
                "`known_hosts` has no key for {name}; add what `ssh-keyscan -p {port} {host}` prints, once you have \
                 checked it"
            )));
        }
        Ok(known)
    }

    /// Whether a key of this algorithm could pass. A server has several keys, and shows the first that is asked for.
    pub(super) fn has_key_for(&self, algorithm: &Algorithm) -> bool {
        let fits = |known: Algorithm| known == *algorithm || (known.is_rsa() && algorithm.clone().is_rsa());
        self.keys.iter().any(|key| !self.revoked.contains(key) && fits(key.algorithm()))
    }

    pub(super) fn has_authority(&self) -> bool {
        !self.authorities.is_empty()
    }

    pub(super) fn check(&self, shown: &PublicKeyOrCertificate) -> Result<(), Error> {
        let (key, certificate) = match shown {
            PublicKeyOrCertificate::PublicKey { key, .. } => (key.key_data(), None),
            PublicKeyOrCertificate::Certificate(certificate) => (certificate.public_key(), Some(certificate)),
        };
        let problem = if self.revoked.contains(key) {
            "is marked @revoked in `known_hosts`"
        } else if self.keys.contains(key) {
            return Ok(());
        } else if let Some(certificate) = certificate {
            let Some(problem) = self.fault_of(certificate) else { return Ok(()) };
            problem
        } else {
            "is not the one in `known_hosts`"
        };
        Err(refused(format!(
            "the server's host key {} {} {problem}; someone may be intercepting the connection: update `known_hosts` \
             only if you know that the key has changed",
            key.algorithm(),
            key.fingerprint(HashAlg::Sha256)
        )))
    }

    fn fault_of(&self, certificate: &Certificate) -> Option<&'static str> {
        let authority = certificate.signature_key();
        if self.revoked.contains(authority) {
            Some("is certified by an authority that is marked @revoked in `known_hosts`")
        } else if !self.authorities.contains(authority) {
            Some("is certified by an authority that is not in `known_hosts`")
        } else if certificate.validate([&authority.fingerprint(HashAlg::Sha256)]).is_err() {
            Some("has a certificate that is expired, not yet valid or damaged")
        } else if certificate.cert_type() != CertType::Host
            || !certificate.critical_options().is_empty()
            || !certificate.valid_principals().iter().any(|principal| wildcard_match(principal, &self.host))
        {
            Some("has a certificate that is not for this host")
        } else {
            None
        }
    }
}

/// How `known_hosts` writes a server.
pub(super) fn name(host: &str, port: u16) -> String {
    if port == 22 { host.to_owned() } else { format!("[{host}]:{port}") }
}

fn matches(patterns: &HostPatterns, name: &str, host: &str, port: u16) -> bool {
    match patterns {
        HostPatterns::HashedName { salt, hash } => {
            hmac::verify(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, salt), name.as_bytes(), hash).is_ok()
        }
        HostPatterns::Patterns(patterns) => {
            // Go also takes the port without brackets, and port 22 spelled out.
            let names = [name.to_owned(), format!("[{host}]:{port}"), format!("{host}:{port}")];
            let fits = |pattern: &str| names.iter().any(|name| wildcard_match(pattern, name));
            patterns.iter().any(|pattern| fits(pattern))
                && !patterns.iter().any(|pattern| pattern.strip_prefix('!').is_some_and(fits))
        }
    }
}

/// `*` and `?` are the only special characters, and case is ignored.
fn wildcard_match(pattern: &str, name: &str) -> bool {
    let (mut pattern, mut name) = (pattern.as_bytes(), name.as_bytes());
    let mut last_star: Option<(&[u8], &[u8])> = None;
    loop {
        (pattern, name) = match (pattern, name, last_star) {
            ([], [], _) => return true,
            ([b'*', rest @ ..], ..) => *last_star.insert((rest, name)),
            ([wanted, rest @ ..], [found, more @ ..], _) if *wanted == b'?' || wanted.eq_ignore_ascii_case(found) => {
                (rest, more)
            }
            (.., Some((rest, [_, more @ ..]))) => *last_star.insert((rest, more)),
            _ => return false,
        };
    }
}

fn refused(message: String) -> Error {
    Error::new(ErrorKind::Authentication, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_name_a_host_and_a_port() {
        for (patterns, port, expected) in [
            ("git.example", 22, true),
            ("other,GIT.example", 22, true),
            ("[git.example]:22", 22, true),
            ("git.example", 2222, false),
            ("[git.example]:2222", 2222, true),
            ("[git.example]:2222", 22, false),
            ("[git.example]:2222", 222, false),
            ("*.ex?mple", 22, true),
            ("*e*e", 22, true),
            ("*.example", 2222, false),
            ("git.example.org,it.example,git", 22, false),
            ("*.example,!git.*", 22, false),
            ("!other", 22, false),
        ] {
            let found = matches(&patterns.parse().unwrap(), &name("git.example", port), "git.example", port);
            assert_eq!(found, expected, "{patterns} for port {port}");
        }
    }
}
