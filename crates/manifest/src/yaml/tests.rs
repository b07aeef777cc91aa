use serde_json::{Value, json};

use super::*;

fn v2(text: impl AsRef<[u8]>) -> Vec<Value> {
    parse_json("f.yaml", text.as_ref()).unwrap().into_iter().map(|(value, _)| value).collect()
}

fn v3(text: impl AsRef<[u8]>) -> Result<Vec<Value>, String> {
    let nodes = parse("f.yaml", text.as_ref(), Rules::V3).map_err(|error| error.to_string())?;
    nodes.iter().map(|node| node.to_json().map_err(|error| format!("{}: {error}", error.line))).collect()
}

#[test]
fn bare_scalars_follow_the_go_libraries() {
    let text =
        "- 0644\n- 089\n- 0x1f\n- 1_000\n- 1e3\n- 1.50\n- =\n- 1:20\n- ~\n- yes\n- Off\n- 2001-1-2\n- !!str 1\n- 1e999";
    let expected = |yes: Value, off: Value, date| {
        json!([420, 89, 31, 1000, 1000, 1.5, "=", "1:20", null, yes, off, date, "1", "1e999"])
    };
    assert_eq!(v2(text), [expected(json!(true), json!(false), "2001-1-2")]);
    assert_eq!(v3(text).unwrap(), [expected(json!("yes"), json!("Off"), "2001-01-02T00:00:00Z")]);
}

#[test]
fn keys_follow_the_go_libraries() {
    assert_eq!(v2("{1: a, on: b, 0x10: c, x: 1, x: 2}"), [json!({"1": "a", "true": "b", "16": "c", "x": 2})]);
    assert_eq!(v3("a: 1\n80: b").unwrap_err(), "2: the key 80 is not a string; put it in quotes");
    assert_eq!(v3("a: 1\nb: 2\na: 3").unwrap_err(), "3: duplicate key \"a\"; remove one of the two");
}

#[test]
fn merge_keys_follow_the_go_libraries() {
    let text = "- &a {p: 1, q: 1}\n- &b {q: 2, r: 2, s: 2}\n- {p: 0, <<: [*a, *b], s: 0}";
    assert_eq!(v2(text)[0][2], json!({"p": 1, "q": 1, "r": 2, "s": 0}));
    assert_eq!(v3(text).unwrap()[0][2], json!({"p": 0, "q": 1, "r": 2, "s": 0}));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = "---\n# only a comment\n---\na: |\n  é\n\n  ---\n  x\n---\n---\nb: 1\n--- # end\n";
    let crlf = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{crlf}");
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(to_bytes).collect::<Vec<u8>>();
    for bytes in [text.into(), crlf.into(), marked.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        let expected = [json!({"a": "é\n\n---\nx\n"}), json!({"b": 1})];
        assert_eq!(v2(&bytes), expected);
        assert_eq!(v3(&bytes).unwrap(), expected);
        for rules in [Rules::V2, Rules::V3] {
            assert_eq!(parse("f", &bytes, rules).unwrap().iter().map(|node| node.line).collect::<Vec<_>>(), [4, 11]);
        }
    }
}

#[test]
fn syntax_that_only_the_go_parsers_allow_is_read() {
    let text = "a: \"it\\'s\"# comment\nb: [-f, -]\nc: {\n\t\"d\": [x:, 1],\n\te: f\n\t}\ng: 1";
    assert_eq!(v3(text).unwrap(), [json!({"a": "it's", "b": ["-f", "-"], "c": {"d": ["x:", 1], "e": "f"}, "g": 1})]);
    let error = v3("- [-]\n".repeat(1_000_000)).unwrap_err();
    assert!(error.contains("too many such places"), "{error}");
}

#[test]
fn bad_input_is_refused_with_its_line_and_cause() {
    let bomb: String = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    let cases: [(Vec<u8>, &str, &str); 11] = [
        ("a:\u{a0}1\nb: 1".into(), "f.yaml:2:", "non-breaking space"),
        (b"a: 1\n\t\nb: 1".into(), "f.yaml:2:", "tab"),
        (b"a:\n\tb: 1".into(), "f.yaml:2:", "tab"),
        (b"a: 1\nb: caf\xe9".into(), "f.yaml:2:", "UTF-8"),
        (b"a: 1\nb: \x1b".into(), "f.yaml:2:", "U+001B"),
        (b"a: 1\n--- b: 2\n".into(), "f.yaml:2:", "separator"),
        (b"a: &a [*a]".into(), "f.yaml:1:", "contains it"),
        (b"a: {{ x }}".into(), "f.yaml:1:", "template"),
        (format!("a0: &a0 x\n{bomb}").into(), "f.yaml:7:", "aliases expand"),
        ("[".repeat(100_000).into(), "f.yaml:1:", "nested deeper"),
        ("a: 1\n---\n".repeat(MAX_DOCUMENTS + 1).into(), "f.yaml:", "more documents"),
    ];
    for (bytes, position, cause) in cases {
        let error = v3(bytes).unwrap_err();
        assert!(error.starts_with(position) && error.contains(cause), "{error}");
    }
}

/// A space after the first `---` keeps a document from the short cut for indented text.
#[test]
fn the_short_cut_agrees_with_the_full_parser() {
    const ROUNDS: usize = 5000;
    const PIECES: [&str; 30] = [
        "\n", "\n  ", "\n   ", " ", "  ", ": ", ":", "- ", "-", "#", " # c", "a", "1", "'", "\"", "\\", "|", "|-", ">",
        "[", "]", "{}", ",", "\t", "é", "&x ", "*x", "<<", "? ", "...",
    ];
    let valid = "a:\n  b: one\n    two\n\n    three\n  'c': \"x\"\n  d:\n  - e: |\n      text\n\n       more\n    f:\n  - - 1\n    - [2,\n      3]\n# c\ng: >-\n  h\ni:\n  j\nk: 'l\n  m'\nl: On\nl: {}\nm: no\nr: |-\n  s\n  \n   # t\n\nu: |\n v\n";
    let mut random = fastrand::Rng::with_seed(2);
    let mut accepted = 0;
    for _ in 0..ROUNDS {
        let mut pieces: Vec<&str> = valid.split_inclusive(|_| true).collect();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..pieces.len() - 3);
            pieces.splice(at..at + random.usize(..3), random.bool().then(|| PIECES[random.usize(..PIECES.len())]));
        }
        for rules in [Rules::V2, Rules::V3] {
            let read = |start: &str| parse("f", [start, &pieces.concat()].concat().as_bytes(), rules).ok();
            let (quick, full) = (read("---\n"), read("--- \n"));
            accepted += usize::from(full.is_some());
            assert_eq!(quick, full, "{rules:?} {:?}", pieces.concat());
        }
    }
    assert!(accepted > 2 * ROUNDS / 5);
}

#[test]
fn output_is_that_of_the_go_library() {
    let long = format!("{} {} c", "a".repeat(70), "b".repeat(10));
    let value = json!({
        "a10": [1.0, 1234567.5, 1e-5, [], {}, [null], {"k": "v", "l": ["w"]}],
        "a2": ["yes", "1:20", "2001-01-02", "", "a: b", "it's", "'", "${x}", "a\tb", "😀", "é"],
        "B": ["x\ny", " x\n", "x\n\n", "x \ny"],
        "_": long,
    });
    let expected = format!(
        "_: {}\n  c\nB:\n- |-\n  x\n  y\n- |2\n   x\n- |+\n  x\n\n- \"x \\ny\"\na2:\n- \"yes\"\n- \"1:20\"\n- \"2001-01-02\"\n\
         - \"\"\n- 'a: b'\n- it's\n- ''''\n- ${{x}}\n- \"a\\tb\"\n- \"\\U0001F600\"\n- é\na10:\n- 1\n- 1.2345675e+06\n\
         - 1e-05\n- []\n- {{}}\n- - null\n- k: v\n  l:\n  - w\n",
        long.trim_end_matches(" c")
    );
    assert_eq!(to_string(&value), expected);
}

#[test]
fn whatever_is_written_reads_back() {
    const PIECES: [&str; 20] =
        [" ", " ", "\n", "word", "0", "1", ":", "#", "-", "'", "\"", "\\", "é", "\t", "no", ".", "---", "e", "{", "😀"];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut text = || {
            let length = if random.bool() { random.usize(..5) } else { random.usize(..90) };
            let choices = random.usize(4..=PIECES.len());
            (0..length).map(|_| PIECES[random.usize(..choices)]).collect::<String>()
        };
        let value = json!({text(): [text(), {text(): text(), text(): [[text()]]}]});
        assert_eq!(v2(to_string(&value)), [value]);
    }
}

#[test]
fn a_file_with_too_many_values_is_refused_unparsed() {
    assert_eq!(count_marks(b"a-b: [c, {d: -1}]\ne:\n- ? f\n"), 8);
    let error = parse("big", ",".repeat(MAX_MARKS + 2).as_bytes(), Rules::V3).unwrap_err();
    assert!(error.to_string().contains("more punctuation marks than the limit"), "{error}");
}

#[test]
fn noncharacters_are_refused_by_the_short_cut_too() {
    for text in ["a\u{ffff}b: c", "a: \"\u{fffe}\""] {
        assert!(v3(text).unwrap_err().contains("is not allowed in YAML"), "{text}");
    }
}
