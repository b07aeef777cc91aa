use bowline_source::{ErrorKind, Fetcher, GitReference, SigningKeys, Unverified};
use bowline_testbed::{GitServer, Gpg, Repository, Signer, SshKey};

use crate::stub::{in_every_protocol, relay, serve};
use crate::support::*;

fn verify_head(repository: &Repository, keys: &[(&str, &str)]) -> Result<String, Unverified> {
    let fetcher = Fetcher::default();
    let mut remote = fetcher.git(&main_of(repository.url())).unwrap();
    let revision = remote.resolve().unwrap();
    SigningKeys::from_secret(&data(keys)).verify(&remote.commit(&revision).unwrap())
}

/// Replaces the served commit by a copy in which `from` reads `to`.
fn alter_head(repository: &Repository, from: &str, to: &str) {
    let commit = repository.git(&["cat-file", "commit", "HEAD"]) + "\n";
    assert!(commit.contains(from), "{commit}");
    let arguments = ["hash-object", "-w", "--literally", "-t", "commit", "--stdin"];
    let id = git_with_input(repository, &arguments, commit.replace(from, to).as_bytes());
    repository.git_on_server(&["update-ref", "refs/heads/main", &id]);
}

fn id(fingerprint: &str) -> String {
    fingerprint[24..].to_owned()
}

#[test]
fn a_pgp_signature_must_match_the_content_and_a_trusted_key() {
    let (server, gpg) = (GitServer::start(), Gpg::start());
    let repository = repository(&server);
    let other = gpg.public_key(&gpg.key("other"));
    assert_eq!(verify_head(&repository, &[("a.asc", &other)]), Err(Unverified::Unsigned));
    for algorithm in ["ed25519", "rsa2048", "nistp256"] {
        let key = gpg.create(&["--quick-generate-key", algorithm, algorithm, "sign", "never"]);
        let public = gpg.public_key(&key);
        repository.signed_commit(Signer::Pgp(&gpg, &key), "Signed\n\nwith a body");
        let both = format!("\u{feff}Two keys:\n{other}\n{public}").replace('\n', "\r\n");
        assert_eq!(verify_head(&repository, &[("junk", "x"), ("ring", &both)]), Ok(id(&key)), "{algorithm}");
        assert_eq!(verify_head(&repository, &[("a.asc", &other)]), Err(Unverified::UnknownKey(key)));
        for (from, to, verdict) in [
            ("a body", "another", Unverified::Mismatch),
            ("BEGIN PGP SIGNATURE", "BEGIN SIGNED MESSAGE", Unverified::UnsupportedKind),
        ] {
            alter_head(&repository, from, to);
            assert_eq!(verify_head(&repository, &[("a.asc", &public)]), Err(verdict));
        }
    }
    let keys = data(&[("a.asc", &other), ("b.asc", &other[..200]), ("c.sshpub", &other), ("d", "")]);
    assert_eq!(SigningKeys::from_secret(&keys).unreadable(), ["b.asc", "c.sshpub", "d"]);
}

#[test]
fn pgp_keys_and_subkeys_count_only_while_they_are_current() {
    const LONG_AGO: &str = "--faked-system-time=20200101T000000!";
    let (server, gpg) = (GitServer::start(), Gpg::start());
    let repository = repository(&server);
    let key = gpg.create(&[LONG_AGO, "--quick-generate-key", "me", "ed25519", "sign", "never"]);
    let subkey = gpg.create(&[LONG_AGO, "--quick-add-key", &key, "ed25519", "sign", "never"]);
    let current = gpg.public_key(&key);
    let verdict = || verify_head(&repository, &[("a.asc", &gpg.public_key(&key))]);
    let edit = |day: u8, commands: &str| {
        let script = gpg.home().join("commands");
        std::fs::write(&script, commands.replace(',', "\n") + "\nsave\n").unwrap();
        let time = format!("--faked-system-time=2020010{day}T000000!");
        gpg.run(&[&time, "--no-tty", "--command-file", script.to_str().unwrap(), "--edit-key", &key]);
    };

    repository.signed_commit(Signer::Pgp(&gpg, &subkey), "By the subkey");
    assert_eq!(verdict(), Ok(id(&key)));
    edit(2, "key 1,expire,1d");
    assert_eq!(verdict(), Err(Unverified::ExpiredKey(id(&subkey))));
    edit(3, "key 1,expire,0");
    assert_eq!(verdict(), Ok(id(&key)));
    edit(4, "expire,2d");
    assert_eq!(verdict(), Err(Unverified::ExpiredKey(id(&key))));
    edit(5, "expire,0");
    edit(6, "key 1,change-usage,S,A,Q");
    assert_eq!(verdict(), Err(Unverified::NotASigningKey(id(&subkey))));
    edit(7, "key 1,revkey,y,0,,y");
    assert_eq!(verdict(), Err(Unverified::RevokedKey(id(&subkey))));

    repository.signed_commit(Signer::Pgp(&gpg, &key), "By the primary key");
    assert_eq!(verdict(), Ok(id(&key)));
    edit(8, "revkey,y,0,,y");
    let copies = [("a.asc", &*current), ("b.asc", &gpg.public_key(&key))];
    assert_eq!(verify_head(&repository, &copies), Err(Unverified::RevokedKey(id(&key))));
}

#[test]
fn an_ssh_signature_must_match_the_content_and_a_trusted_key() {
    let server = GitServer::start();
    let (repository, other) = (repository(&server), SshKey::ed25519());
    for options in [&["-ted25519"][..], &["-tecdsa"], &["-trsa", "-b2048"]] {
        let key = SshKey::generate(options);
        repository.signed_commit(Signer::Ssh(&key), "Signed");
        let bare = key.public.trim_end_matches(" testbed\n");
        let lines = format!("\u{feff}# team\r\n{}\r\nno-pty\t{bare}", other.public);
        assert_eq!(verify_head(&repository, &[("team.sshpub", &lines)]), Ok(key.fingerprint()));
        let elsewhere = [("a.sshpub", &*other.public), ("b.asc", &key.public)];
        assert_eq!(verify_head(&repository, &elsewhere), Err(Unverified::UnknownKey(key.fingerprint())));
        alter_head(&repository, "Signed", "Altered");
        assert_eq!(verify_head(&repository, &[("a.sshpub", &key.public)]), Err(Unverified::Mismatch));
    }
}

#[test]
fn a_signed_tag_vouches_only_for_its_own_commit() {
    let (server, gpg, ssh) = (GitServer::start(), Gpg::start(), SshKey::ed25519());
    let (repository, pgp) = (repository(&server), gpg.key("me"));
    let keys = SigningKeys::from_secret(&data(&[("a.asc", &gpg.public_key(&pgp)), ("a.sshpub", &ssh.public)]));
    let fetcher = Fetcher::default();
    let verify = |url: &str| {
        let mut remote = fetcher.git(&source(url, GitReference::Tag("v1".into())))?;
        let revision = remote.resolve()?;
        remote.tag(&revision).map(|tag| tag.map(|tag| keys.verify(&tag)))
    };
    for url in in_every_protocol(&server) {
        repository.tag("v1");
        assert_eq!(verify(&url), Ok(None));
        repository.annotated_tag("v1");
        assert_eq!(verify(&url), Ok(Some(Err(Unverified::Unsigned))));
        repository.signed_tag(Signer::Pgp(&gpg, &pgp), "v1");
        assert_eq!(verify(&url), Ok(Some(Ok(id(&pgp)))));
        repository.signed_tag(Signer::Ssh(&ssh), "v1");
        assert_eq!(verify(&url), Ok(Some(Ok(ssh.fingerprint()))));
    }

    repository.git_on_server(&["update-ref", "refs/tags/v9.9.9", "refs/tags/v1"]);
    for reference in [GitReference::Tag("v9.9.9".into()), GitReference::Name("refs/tags/v9.9.9".into())] {
        let mut remote = fetcher.git(&source(repository.url(), reference)).unwrap();
        let renamed = remote.resolve().unwrap();
        assert_fails(remote.tag(&renamed), ErrorKind::Corrupt, "was made as \"v1\"");
    }

    let (signed, later, relay) = (repository.head(), repository.commit("Later"), relay(&server));
    let mistaken = serve(move |mut request| {
        request.body = request.body.replace("000ddeepen 1", &format!("0032want {later}\n000ddeepen 1"));
        let mut reply = relay(&request);
        if request.body.contains("ls-refs") {
            reply.body = String::from_utf8(reply.body).unwrap().replace(&signed, &later).into();
        }
        reply
    });
    assert_fails(verify(&format!("{mistaken}/app.git")), ErrorKind::Corrupt, "does not lead to the commit");
}
