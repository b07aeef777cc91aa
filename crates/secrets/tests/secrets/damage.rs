use super::*;

const MARKER: &str = "hunter2marker";

#[test]
fn the_mac_covers_the_file_and_each_value_covers_its_place() {
    let (sops, keys) = sops();
    let plaintext = format!("name: db\ndata:\n    user: admin\n    password: {MARKER}\n");
    let encrypted = sops.encrypt_data(&plaintext);
    let lenient = |changed: &str| {
        decrypt("a.yaml", changed, &keys, Mac::Ignore).map(|plaintext| String::from_utf8(plaintext.bytes).unwrap())
    };

    let renamed = encrypted.replace("name: db", "name: web");
    assert_fails(text("a.yaml", &renamed, &keys), &["a.yaml: the file's MAC does not match"]);
    assert_eq!(lenient(&renamed).unwrap(), plaintext.replace("name: db", "name: web"));
    let partial = sops.encrypt("a.yaml", &plaintext, &["--encrypted-regex=^data$", "--mac-only-encrypted"]);
    assert_eq!(text("a.yaml", partial.replace("name: db", "name: web"), &keys), lenient(&renamed));

    assert_fails(
        lenient(&encrypted.replace("password:", "token:")),
        &["a.yaml:4: the value of data.token does not open"],
    );
    let added = lenient(&encrypted.replace("    user:", &format!("    token: {MARKER}\n    user:"))).unwrap_err();
    assert!(
        added.starts_with("a.yaml:3: the value of data.token is not encrypted") && !added.contains(MARKER),
        "{added}"
    );
    assert_fails(lenient(&plaintext), &["read as YAML, the file has no sops metadata"]);
}

#[test]
fn damaged_files_never_give_other_plaintext_or_quote_a_value() {
    let (sops, keys) = sops();
    let mut random = fastrand::Rng::with_seed(7);
    for (file, plaintext) in [
        ("a.yaml", format!("a: [{MARKER}, 1] # note\n")),
        ("a.json", format!("{{\"a\": \"{MARKER}\"}}")),
        ("a.env", format!("a={MARKER}\n")),
        ("a.ini", format!("[s]\na = {MARKER}\n")),
        ("a.bin", MARKER.into()),
    ] {
        let encrypted = sops.encrypt(file, plaintext, &[]).into_bytes();
        let intact = decrypt(file, &encrypted, &keys, Mac::Verify).unwrap().values;
        for _ in 0..100 {
            let (mut damaged, at) = (encrypted.clone(), random.usize(..encrypted.len()));
            match random.u8(..3) {
                0 => damaged.truncate(at),
                1 => drop(damaged.drain(at..encrypted.len().min(at + random.usize(1..40)))),
                _ => damaged[at] = random.choice(*b"\n\"`[]{}:=#&*- A\xff").unwrap(),
            }
            match decrypt(file, &damaged, &keys, Mac::Verify) {
                Ok(plaintext) => assert_eq!(plaintext.values, intact),
                Err(error) => assert!(error.starts_with(file) && !error.contains(MARKER), "{error}"),
            }
        }
    }
}

#[test]
fn size_depth_and_aliases_are_bounded() {
    let keys = Keyring::new("");
    let bomb: String = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    for (file, input, expected) in [
        ("a.env", "a=b\n".repeat(2 << 20), "larger than the limit of 5 MiB"),
        ("a.yaml", format!("a0: &a0 x\n{bomb}"), "aliases expand to more than the limit"),
        ("a.yaml", format!("a:\n{}x\n", "- ".repeat(220)), "nested deeper than the limit"),
        ("a.json", "[".repeat(10_000), "recursion limit"),
    ] {
        assert_fails(text(file, input, &keys), &[expected]);
    }
}
