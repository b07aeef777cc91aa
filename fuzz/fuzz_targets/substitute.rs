//! Variable substitution never panics, and text with each `$` doubled comes through as it was.

#![no_main]

use std::collections::BTreeMap;

use bowline_expr::substitute;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (value, text) = input.split_once('\0').unwrap_or(("väl/ue.x", input));
    let variables = BTreeMap::from([("a".to_owned(), value.to_owned()), ("e".to_owned(), String::new())]);
    let _ = substitute(text, &variables);
    assert_eq!(substitute(&text.replace('$', "$$"), &variables).ok().as_deref(), Some(text));
});
