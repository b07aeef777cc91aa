#![cfg(test)]

mod host;
mod language;
mod library;
mod limits;

use bowline_starlark::{Error, Globals, Limits, Program, Result, Source, Thread};

/// Runs `text` as `main.star`, with no modules to load.
fn run_on(thread: &mut Thread, text: &str, predeclared: &Globals) -> Result<Globals> {
    let names: Vec<&str> = predeclared.keys().map(String::as_str).collect();
    let program = Program::compile(&Source { file: "main.star", text, predeclared: &names, ..Source::default() })?;
    thread.run(&program, predeclared, &mut |_, module| Err(format!("no module {module}").into()))
}

/// The `repr` of the global `result`.
fn outcome(text: &str, limits: Limits) -> Result<String> {
    let mut thread = Thread::new(limits);
    run_on(&mut thread, text, &Globals::new())?.get("result").cloned().unwrap_or_default().repr()
}

fn failure(text: &str) -> Error {
    outcome(text, Limits::default()).expect_err(text)
}

/// Each line is `EXPRESSION => REPR`, or `EXPRESSION !> PART OF THE ERROR`.
fn check_expressions(table: &str) {
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        if let Some((expression, wanted)) = line.split_once(" => ") {
            check_program(&format!("result = {expression}"), wanted);
        } else {
            let (expression, wanted) = line.split_once(" !> ").unwrap();
            let error = failure(expression);
            assert!(error.message().contains(wanted), "{expression}: {error}");
        }
    }
}

fn check_program(text: &str, wanted: &str) {
    assert_eq!(outcome(text, Limits::default()).unwrap_or_else(|error| panic!("{text}: {error}")), wanted, "{text}");
}
