use serde_json::{Value, json};

use super::*;

const YAML: &str = r##"# At the top
text: plain # beside a value
quoted: ["yes", "1", "1.5", "null", "", "2001-01-01", "1:20", "a: b", "it's", " lead", "tab\there", "é😀", "\e[0m", "#", "- x"]
numbers: {int: 42, negative: -7, hex: 0x1f, octal: 0o17, float: 1.5, whole: 2.0, large: 1.5e+30, small: 1e-7, million: 1e6}
booleans: [true, False]
nothing: null
absent:
date: 2001-12-14
time: 2001-12-14T21:59:43.10-05:00
empty: {map: {}, list: []}
long: a line of far more than eighty characters that another writer would fold at a space, but that this one leaves
block: | # beside a block
  one

  	two
stripped: |-
  one
  two
kept: |+
  one

spaced: "one \ntwo"
indented: "  one\ntwo\n"
folded: >
  one
  two
binary: !!binary /////w==
base: &base
  # Above the first key
  a: 1
  b_unencrypted: open # beside an open value
  # At the foot of a mapping

copy: *base
merged:
  <<: *base
  c: 3
list:
  # Above the first item
  - one # beside an item
  # Between items
  - name: two
    # Inside an item
    nested: {deep: [1, [2, 3], {x: y}]}
    script: |
      line
  - - inner
    - |
      line
open_unencrypted:
  # An open comment
  - 1.0
  # Another
  - {when: 2001-12-14, on: true}
  - item # beside an open item
  - key: value # beside an open key
    block: | # beside an open block
      text
    # At the foot of an item
  - last
  # At the foot of a list

other_unencrypted:
  outer:
    inner: 1
    # At an inner foot

  # At an outer foot

  next:
    # Above a first key
    a: 1
"a key: quoted": value
# At the end
---
second: document
"##;

const JSON: &str = r#"{"z": "<a&b>\u2028\n\"é😀\u0001", "a": [1, 2.5, 1e21, 1e-7, 100000000, true, null, "", [], {}, [[1]]],
  "open_unencrypted": {"n": 1.25, "big": 9007199254740993, "s": "x"}, "nested": {"key with: colon": false}}"#;

const DOTENV: &str =
    "# A comment\nA=plain\n\nQUOTED=\"a b\"\nEMPTY=\nLINES=one\\ntwo\nURL=a=b#c\nX_unencrypted=open\nCR=x\r\n";

const INI: &str = "top = level\n\n; About the section\n# in two lines\n[first]\n; About the key\nkey = value ; beside\n\
    a longer key: \"quoted\"\nhash = `a#b`\nempty =\nlines = \"\"\"one\ntwo\"\"\"\npadded = \" x \"\n`a=b` = c\n\n\
    [empty]\n[open_unencrypted]\n# open\nhash = `a;b`\nlines = \"\"\"one\ntwo\"\"\"\n[first]\nagain = 1\n";

#[track_caller]
fn assert_as_sops(sops: &Sops, keys: &Keyring, file: &str, encrypted: &str) {
    let expected = String::from_utf8(sops.decrypt(file, encrypted, &[])).unwrap();
    let actual = text(file, encrypted, keys).unwrap();
    assert!(actual == expected, "--- sops\n{expected}--- ours\n{actual}");
}

#[test]
fn every_format_gives_the_bytes_that_sops_gives() {
    let (sops, keys) = sops();
    let sections = "[only]\nkey = value\n";
    for (file, plaintext) in
        [("a.json", JSON), ("a.env", DOTENV), ("a.ini", INI), ("b.ini", sections), ("a.yaml", YAML)]
    {
        let encrypted = sops.encrypt(file, plaintext, &[]);
        assert_eq!(SopsFormat::detect(encrypted.as_bytes()), Some(SopsFormat::for_name(file)));
        assert_eq!(SopsFormat::detect(plaintext.as_bytes()), None);
        assert_as_sops(&sops, &keys, file, &encrypted);
    }
    let bytes: Vec<u8> = (0..=255).collect();
    assert_eq!(decrypt("a.der", sops.encrypt("a.der", &bytes, &[]), &keys, Mac::Verify).unwrap().bytes, bytes);
}

#[test]
fn one_format_is_written_as_another() {
    let (sops, keys) = sops();
    let flat = "# comment\ndata: \"one\\ntwo\"\nint: 1\nfloat: 2.0\nlarge: 1e30\nbool: true\n";
    for (plaintext, name, output) in [
        (flat, "json", SopsFormat::Json),
        (flat, "dotenv", SopsFormat::Dotenv),
        (flat, "binary", SopsFormat::Binary),
        ("section: {a: 1, b: x}\n", "ini", SopsFormat::Ini),
    ] {
        let encrypted = sops.encrypt("a.yaml", plaintext, &[]);
        let request = Encrypted { file: "a.yaml", bytes: encrypted.as_bytes(), input: SopsFormat::Yaml, output };
        let actual = bowline_secrets::decrypt(&request, &keys, Mac::Verify).unwrap().bytes;
        let expected = sops.decrypt("a.yaml", &encrypted, &["--output-type", name]);
        assert_eq!(String::from_utf8(actual), String::from_utf8(expected));
    }
}

#[test]
fn each_rule_chooses_the_values_that_sops_chooses() {
    let (sops, keys) = sops();
    let plaintext =
        "a_x: one\nouter:\n  # mark\n  b: two\n  c: three # mark\n  d: [four, 5]\n  e_x: {f: six}\nlast: 7\n";
    for (rule, value, secret) in [
        ("encrypted_regex", "^(b|d)$", "two four 5"),
        ("unencrypted_regex", "^outer", "one 7"),
        ("encrypted_suffix", "_x", "one six"),
        ("unencrypted_suffix", "_x", "two three four 5 7"),
        ("encrypted_comment_regex", "mark", "two three"),
        ("unencrypted_comment_regex", "^ mark", "one four 5 six 7"),
    ] {
        for only_encrypted in [false, true] {
            let rule = json!({"age": sops.key.recipient, rule: value, "mac_only_encrypted": only_encrypted});
            let encrypted = sops.encrypt_by_rule("a.yaml", plaintext, &rule, None);
            assert_as_sops(&sops, &keys, "a.yaml", &encrypted);
            assert_eq!(decrypt("a.yaml", &encrypted, &keys, Mac::Verify).unwrap().values.join(" "), secret, "{rule}");
        }
    }
}

#[test]
fn files_saved_on_windows_give_the_same_plaintext() {
    let (sops, keys) = sops();
    for (file, plaintext) in [("a.json", JSON), ("a.env", DOTENV), ("a.ini", INI), ("a.yaml", YAML)] {
        let encrypted = sops.encrypt(file, plaintext, &[]);
        let windows = format!("\u{feff}{}", encrypted.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(SopsFormat::for_name(file).is_encrypted(&utf16));
        for saved in [windows.as_bytes(), &utf16] {
            assert_eq!(text(file, saved, &keys).unwrap(), text(file, &encrypted, &keys).unwrap());
        }
    }
}

#[test]
fn random_trees_are_written_as_sops_writes_them() {
    fn string(random: &mut fastrand::Rng) -> String {
        const PIECES: [&str; 20] = [
            "a", "word", " ", ": ", "#", "'", "\"", "\\", "-", "1", ".", "e3", "no", "~", "é", "{", "&", "x\n", "%",
            "x\t",
        ];
        (0..random.usize(..5)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
    }
    fn tree(random: &mut fastrand::Rng, depth: usize) -> Value {
        match random.usize(..if depth < 4 { 7 } else { 5 }) {
            0 => random.i32(..).into(),
            1 => (f64::from(random.i32(..)) / 64.0).into(),
            // SOPS gives an indented block in a list a wrong indentation, and then cannot read it.
            2..5 => string(random).trim_start().into(),
            5 => (0..random.usize(..4)).map(|_| tree(random, depth + 1)).collect(),
            _ => (0..random.usize(..4)).map(|_| (string(random).replace('\n', ""), tree(random, depth + 1))).collect(),
        }
    }
    let (sops, keys) = sops();
    let mut random = fastrand::Rng::with_seed(5);
    let plaintext: Value = (0..1500).map(|index| (format!("key{index}"), tree(&mut random, 0))).collect();
    for file in ["a.yaml", "a.json"] {
        assert_as_sops(&sops, &keys, file, &sops.encrypt(file, plaintext.to_string(), &[]));
    }
}
