//! No program panics the parser or the evaluator or outruns the limits, and an error always says where it is.

#![no_main]

use bowline_starlark::{Globals, Limits, Program, Source, Thread};

const LIMITS: Limits =
    Limits { steps: 20_000, calls: 50, stack_bytes: 1 << 20, value_bytes: 1 << 16, memory_bytes: 1 << 22 };

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut thread = Thread::new(LIMITS);
    let program = Program::compile(&Source { file: "a", text, ..Source::default() });
    let mut load = |_: &mut Thread, name: &str| Ok(Globals::from([(name.into(), name.into())]));
    match program.and_then(|program| thread.run(&program, &Globals::new(), &mut load)) {
        Ok(globals) => globals.values().for_each(|value| drop(value.repr())),
        Err(error) => assert!(!error.frames().is_empty(), "{error}"),
    }
});
