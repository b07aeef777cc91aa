use std::net::TcpListener;
use std::time::Duration;

use bowline_source::{ErrorKind, Fetcher, GitReference, GitSource, Limits, SshKeyKind, SshKeyPair, scan_host_key};
use bowline_testbed::{GitServer, Repository, SshKey, SshServer, scratch_folder, ssh_keygen};

use crate::support::*;

pub(crate) struct Rig {
    pub(crate) git: GitServer,
    pub(crate) repository: Repository,
    pub(crate) server: SshServer,
    pub(crate) url: String,
    key: SshKey,
    known_hosts: String,
}

impl Rig {
    pub(crate) fn start() -> Self {
        let (git, server, key) = (GitServer::start(), SshServer::start(), SshKey::ed25519());
        let repository = repository(&git);
        server.authorize(&key.public);
        let (url, known_hosts) = (server.url(&repository), server.known_as(&server.host_keys[0]));
        Self { git, repository, server, url, key, known_hosts }
    }

    /// `changes` replace the keys of a Secret that works.
    pub(crate) fn source(&self, url: &str, changes: &[(&str, &str)]) -> GitSource {
        main_with(url, &[&[("identity", &*self.key.private), ("known_hosts", &self.known_hosts)], changes].concat())
    }
}

#[test]
fn both_protocols_resolve_and_fetch_only_what_changed() {
    let rig = Rig::start();
    let first = rig.repository.head();
    rig.repository.annotated_tag("v1.0.0");
    // More than one SSH window.
    let big = noise(3_000_000);
    for url in [rig.url.clone(), rig.url.replace("git@", "old@")] {
        let (fetcher, main) = (Fetcher::default(), rig.source(&url, &[]));
        for content in ["two", "three"] {
            rig.repository.write("big", &big).write("file", content).commit("Next");
            assert!(fetch_with(&fetcher, &main).unwrap() == tree(&[("big", &big), ("file", content)]), "{url}");
        }
        let at = |reference| fetch_with(&fetcher, &GitSource { reference, ..main.clone() });
        assert_eq!(at(GitReference::Commit { id: first.clone(), branch: None }), Ok(one()));
        assert_eq!(at(GitReference::SemVer("1.x".into())), Ok(one()));
        assert_fails(at(GitReference::Branch("other".into())), ErrorKind::NotFound, "branches: main");

        // Neither half fits this limit together with the other.
        let fetcher = Fetcher::new(Limits { pack_bytes: 100_000, ..Limits::default() });
        assert_fails(fetch_with(&fetcher, &main), ErrorKind::LimitExceeded, "100000 bytes");
        rig.repository.write("big", &big[..90_000]).commit("Half");
        fetch_with(&fetcher, &main).unwrap();
        rig.repository.write("more", &big[90_000..180_000]).commit("Other half");
        assert_eq!(fetch_with(&fetcher, &main).unwrap().iter().count(), 3);
        rig.repository.remove("more");
    }
}

#[test]
fn keys_of_every_kind_and_format_log_in() {
    let rig = Rig::start();
    let made = [
        (&["-tecdsa", "-b521"][..], ""),
        (&["-tecdsa", "-b256", "-mPEM"], ""),
        (&["-tecdsa", "-b384", "-mPKCS8"], "not needed"),
        (&["-trsa", "-b2048", "-mPEM", "-Nopen sesame"], "open sesame"),
        (&["-trsa", "-b2048", "-mPKCS8"], ""),
        (&["-ted25519", "-a1", "-Nopen sesame"], "open sesame"),
    ]
    .map(|(options, password)| (SshKey::generate(options), password));
    for (key, password) in &made {
        rig.server.authorize(&key.public);
        let identity = format!("\u{feff}{}", key.private.replace('\n', "\r\n"));
        let source = rig.source(&rig.url, &[("identity", &identity), ("password", password)]);
        assert_eq!(fetch(&source), Ok(one()), "{}", key.public);
    }
    for kind in [SshKeyKind::EcdsaP384, SshKeyKind::Ed25519] {
        let pair = SshKeyPair::generate(kind).unwrap();
        rig.server.authorize(&pair.public);
        assert_eq!(fetch(&rig.source(&rig.url, &[("identity", &pair.private)])), Ok(one()));
    }

    let (encrypted, stranger) = (&made[5].0, &made[0].0);
    for (identity, password, phrase) in [
        (&encrypted.private, "", "is encrypted"),
        (&encrypted.private, "wrong-phrase", "cannot be decrypted"),
        (&made[3].0.private, "wrong-phrase", "cannot be decrypted"),
        (&stranger.public, "", "give the private half"),
        (&stranger.private, "", &format!("does not accept the key {}", stranger.fingerprint())),
    ] {
        let source = rig.source(&rig.url, &[("identity", identity), ("password", password)]);
        let message = assert_fails(fetch(&source), ErrorKind::Authentication, phrase);
        assert!(!message.contains("wrong-phrase") && !message.contains("AAAA"), "{message}");
    }
    let pkcs8 = SshKey::generate(&["-tecdsa", "-mPKCS8", "-Nopen sesame"]);
    assert_fails(fetch(&rig.source(&rig.url, &[("identity", &pkcs8.private)])), ErrorKind::Unsupported, "PKCS #8");
}

#[test]
fn the_server_must_be_in_known_hosts() {
    let rig = Rig::start();
    let (server, stranger) = (&rig.server, SshKey::ed25519());
    let fetch_knowing = |known_hosts: &str| fetch(&rig.source(&rig.url, &[("known_hosts", known_hosts)]));
    let [ed25519, ecdsa, rsa] = server.host_keys.each_ref().map(|key| server.known_as(key));
    let (wrong, authority) =
        (server.known_as(&stranger), format!("@cert-authority {}", server.known_as(&server.authority)));
    let revoked = |key: &SshKey| format!("@revoked * {}", key.public);
    let hashed = |line: &str| {
        let folder = scratch_folder();
        let file = folder.path().join("known_hosts");
        std::fs::write(&file, line).unwrap();
        ssh_keygen(&["-H", "-f", file.to_str().unwrap()]);
        std::fs::read_to_string(file).unwrap()
    };

    for (known_hosts, phrase) in [
        (String::new(), "SSH needs a Secret"),
        (wrong.clone(), &*format!("{} is not the one in `known_hosts`", server.host_keys[0].fingerprint())),
        (format!("127.0.0.1 {}", server.host_keys[0].public), "has no key for [127.0.0.1]:"),
        (hashed(&ed25519.replace("127.0.0.1", "127.0.0.2")), "has no key for"),
        (format!("{ed25519}{}", revoked(&server.host_keys[0])), "is marked @revoked"),
        (format!("{authority}{}", revoked(&server.authority)), "authority that is marked @revoked"),
        (format!("@cert-authority {wrong}"), "authority that is not in `known_hosts`"),
        (format!("{ed25519}@revoked * ssh-ed25519\n"), "line 2 of `known_hosts`"),
        (server.known_as(&SshKey::generate(&["-tecdsa", "-b384"])), "`known_hosts` has none of them"),
    ] {
        assert_fails(fetch_knowing(&known_hosts), ErrorKind::Authentication, phrase);
    }
    let other_name = [("known_hosts", &*authority.replace("127.0.0.1", "localhost"))];
    let source = rig.source(&rig.url.replace("127.0.0.1", "localhost"), &other_name);
    assert_fails(fetch(&source), ErrorKind::Authentication, "not for this host");
    assert!(!server.log().contains("Accepted"), "{}", server.log());

    for known_hosts in [
        format!("\u{feff}# comment\r\n\r\n{wrong}  other,{}", ed25519.replace(' ', "\t")),
        ecdsa.clone(),
        hashed(&rsa),
        format!("{ed25519}{ecdsa}{}", revoked(&server.host_keys[0])),
        authority,
        scan_host_key(&rig.url, PATIENCE).unwrap(),
    ] {
        assert_eq!(fetch_knowing(&known_hosts), Ok(one()), "{known_hosts}");
    }
}

#[test]
fn the_path_reaches_the_server_as_one_word() {
    let rig = Rig::start();
    let odd = rig.git.repository("it's $HOME; `b`!");
    odd.write("file", "one").commit("One");
    assert_eq!(fetch(&rig.source(&rig.server.url(&odd), &[])), Ok(one()));
    let missing = format!("{}-absent", rig.url.replace("git@", "git:hunter2@"));
    let message =
        assert_fails(fetch(&rig.source(&missing, &[])), ErrorKind::Server, "not appear to be a git repository");
    assert!(!message.contains("hunter2"));
}

#[test]
fn a_silent_server_runs_into_the_timeout() {
    let (listener, key) = (TcpListener::bind("127.0.0.1:0").unwrap(), SshKey::ed25519());
    let known_hosts = format!("* {}", key.public);
    let url = format!("ssh://{}/app.git", listener.local_addr().unwrap());
    let source = main_with(&url, &[("identity", &key.private), ("known_hosts", &known_hosts)]);
    assert_fails(fetch(&GitSource { timeout: Duration::from_millis(200), ..source }), ErrorKind::Timeout, "200ms");
}
