//! No template panics the parser or the evaluator or outruns the limits, and an error always says where it is.

#![no_main]

use std::time::UNIX_EPOCH;

use bowline_gotemplate::{Engine, Functions, Limits, MissingKey, Options, Param, from_json};

const DATA: &[u8] = br#"{"s": "a,b", "n": 3, "null": null, "l": [1, "a", null], "m": {"a": {"b": true}}}"#;
const LIMITS: Limits = Limits { steps: 50_000, depth: 100, value_bytes: 1 << 16, memory_bytes: 1 << 22 };

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let mut functions = Functions::new();
    functions.add("tpl", &[Param::String, Param::Any], |engine, args| {
        Ok(engine.render_text("tpl", args.string(0), &args[1])?.into())
    });
    let options = Options { missing_key: MissingKey::Zero, limits: LIMITS, now: UNIX_EPOCH, seed: [0; 32] };
    let mut engine = Engine::new(&functions, options);
    match engine.parse("a", text).and_then(|()| engine.render("a", &from_json(DATA).unwrap())) {
        Ok(output) => assert!(output.len() <= LIMITS.value_bytes),
        Err(error) => assert!(!error.frames().is_empty(), "{error}"),
    }
});
