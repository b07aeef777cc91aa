//! The YAML reader never panics, its short cut agrees with the full parser, and what it reads survives being written.

#![no_main]

use bowline_manifest::yaml::{self, Rules};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A space after the first `---` keeps a document from the short cut.
    let read = |start: &[u8]| {
        let documents = yaml::parse("input", &[start, bytes].concat(), Rules::V3).ok()?;
        documents.iter().map(|document| document.to_json().ok()).collect::<Option<Vec<_>>>()
    };
    assert_eq!(read(b"---\n"), read(b"--- \n"));

    for (value, _) in yaml::parse_json("input", bytes).unwrap_or_default() {
        let text = yaml::to_string(&value);
        // As in Go, the key `<<` is written bare, and Unicode's line separators as breaks, which YAML 1.2 lacks.
        if value.is_object() && !text.contains("<<") && !text.contains(['\u{2028}', '\u{2029}']) {
            let again = yaml::parse_json("output", text.as_bytes()).unwrap_or_else(|error| panic!("{error}: {text:?}"));
            assert_eq!(again[0].0, value, "{text:?}");
        }
    }
});
