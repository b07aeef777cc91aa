use bowline_testbed::Gpg;
use serde_json::json;

use super::*;

const PLAINTEXT: &str = "a: b\n";

#[test]
fn any_identity_of_a_file_opens_it_and_others_learn_the_recipients() {
    let (other, hybrid) = (AgeKey::generate(), AgeKey::generate_with(&["-pq"]));
    let (sops, _) = sops();
    let rule = json!({"age": format!("{},{}", sops.key.recipient, hybrid.recipient)});
    let encrypted = sops.encrypt_by_rule("a.yaml", PLAINTEXT, &rule, None);
    assert_eq!(text("a.yaml", &encrypted, &keyring(&[&other, &sops.key])).unwrap(), PLAINTEXT);
    assert_eq!(text("a.yaml", &encrypted, &keyring(&[&hybrid, &other])).unwrap(), PLAINTEXT);
    let expected = [
        "a.yaml: no key opens",
        &sops.key.recipient,
        &hybrid.recipient[..100],
        "add the private key to the test's keys",
    ];
    assert_fails(text("a.yaml", &encrypted, &keyring(&[&other])), &expected);
    assert_fails(text("a.yaml", &encrypted, &keyring(&[])), &["no keys were found"]);
}

#[test]
fn a_threshold_of_key_groups_opens_a_file() {
    let (sops, _) = sops();
    let [a, b, c, d] = [(); 4].map(|()| AgeKey::generate());
    let groups = json!([{"age": [a.recipient]}, {"age": [b.recipient, d.recipient]}, {"age": [c.recipient]}]);
    for (file, plaintext) in [("a.yaml", PLAINTEXT), ("a.env", "a=b\n"), ("a.ini", "[s]\na = b\n")] {
        let encrypted =
            sops.encrypt_by_rule(file, plaintext, &json!({"key_groups": groups, "shamir_threshold": 2}), None);
        for keys in [[&a, &b], [&c, &d], [&c, &a]] {
            assert_eq!(text(file, &encrypted, &keyring(&keys)).unwrap(), plaintext);
        }
        assert_fails(
            text(file, &encrypted, &keyring(&[&b, &d])),
            &["2 of its 3 key groups", &a.recipient, &c.recipient],
        );
    }
    let all = sops.encrypt_by_rule("a.yaml", PLAINTEXT, &json!({"key_groups": groups}), None);
    assert_eq!(text("a.yaml", &all, &keyring(&[&a, &b, &c])).unwrap(), PLAINTEXT);
    assert_fails(text("a.yaml", &all, &keyring(&[&a, &b])), &["3 of its 3 key groups"]);
}

#[test]
fn pgp_keys_of_each_kind_open_a_file() {
    let ((sops, _), gpg) = (sops(), Gpg::start());
    let curve = gpg.key("curve");
    let rsa = gpg.create(&["--quick-generate-key", "rsa", "rsa2048", "encrypt", "never"]);
    let nist = gpg.create(&["--quick-generate-key", "nist", "nistp256", "sign", "never"]);
    let subkey = gpg.create(&["--quick-add-key", &nist, "nistp384", "encrypt", "never"]);
    let read = |file: String| {
        let mut keys = Keyring::new("the test's keys");
        keys.add_pgp("keys.asc", file.as_bytes()).unwrap();
        keys
    };
    let subkeys_only = gpg.run(&["--armor", "--passphrase=", "--export-secret-subkeys", &nist]);
    let all = read(format!("{}\n{}{subkeys_only}", gpg.private_key(&curve), gpg.private_key(&rsa)));
    let encrypt =
        |fingerprint: &str| sops.encrypt_by_rule("a.yaml", PLAINTEXT, &json!({"pgp": fingerprint}), Some(&gpg));
    for fingerprint in [&curve, &rsa, &nist, &subkey] {
        assert_eq!(text("a.yaml", encrypt(fingerprint), &all).unwrap(), PLAINTEXT);
    }

    let encrypted = encrypt(&curve);
    assert_fails(text("a.yaml", &encrypted, &read(gpg.private_key(&rsa))), &[&format!("PGP key {curve}; add")]);
    assert_fails(text("a.yaml", &encrypted, &read(gpg.public_key(&curve))), &["only its public half"]);
    gpg.run(&["--passphrase=word", "--quick-generate-key", "locked", "future-default", "default", "never"]);
    let listing = gpg.run(&["--with-colons", "--list-keys", "locked"]);
    let locked = listing.lines().find_map(|line| line.strip_prefix("fpr:")).unwrap().trim_matches(':');
    let keys = read(gpg.run(&["--armor", "--passphrase=word", "--export-secret-keys", locked]));
    assert_fails(text("a.yaml", encrypt(locked), &keys), &["under a passphrase"]);
}

#[test]
fn key_services_are_refused_by_name_only_when_nothing_else_opens_the_file() {
    let (sops, keys) = sops();
    let encrypted: serde_json::Value = serde_json::from_str(&sops.encrypt("a.json", r#"{"a": "b"}"#, &[])).unwrap();
    for (list, entry, expected) in [
        ("kms", json!({"arn": "arn:aws:kms:key/1"}), "AWS KMS key arn:aws:kms:key/1"),
        ("gcp_kms", json!({"resource_id": "projects/p"}), "GCP KMS key projects/p"),
        ("azure_kv", json!({"vault_url": "https://v.invalid", "name": "k"}), "Azure Key Vault key https://v.invalid/k"),
        ("hc_vault", json!({"engine_path": "transit", "key_name": "k"}), "Vault key transit/k"),
        ("age", json!({"recipient": "ssh-ed25519 AAAA"}), "SSH key ssh-ed25519 AAAA"),
        ("age", json!({"recipient": "age1yubikey1qq"}), "age plugin key age1yubikey1qq"),
    ] {
        let mut only = encrypted.clone();
        let usable = only["sops"]["age"][0].take();
        only["sops"]["age"] = json!([]);
        only["sops"][list] = json!([entry]);
        assert_fails(text("a.json", only.to_string(), &keys), &[expected, "(not supported)", "sops updatekeys"]);
        only["sops"]["age"].as_array_mut().unwrap().push(usable);
        assert_eq!(text("a.json", only.to_string(), &keys).unwrap(), "{\n\t\"a\": \"b\"\n}\n");
    }
}

#[test]
fn a_bad_key_file_is_explained_without_being_quoted() {
    let key = AgeKey::generate();
    let identity = key.identity.lines().last().unwrap();
    for (line, cause) in [
        (&identity[..60], "the age identity is damaged or cut short"),
        (&key.recipient, "this is a public key, which cannot decrypt"),
        ("AGE-PLUGIN-YUBIKEY-1QQ", "age plugins are not supported"),
        ("-----BEGIN OPENSSH PRIVATE KEY-----", "SSH keys are not supported as age identities"),
    ] {
        let error = Keyring::new("").add_age("k", format!("# comment\r\n\r\n{line}\r\n").as_bytes()).unwrap_err();
        assert_eq!(error.to_string(), format!("k:3: {cause}; give the AGE-SECRET-KEY- line that age-keygen writes"));
    }
    for file in ["", identity, "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\nAAAA\n"] {
        let error = Keyring::new("").add_pgp("k", file.as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with("k: this is not a PGP key"), "{error}");
    }
}
