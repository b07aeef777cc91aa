//! Renders small projects. A project is one text, in which a line `== PATH` starts each file.

#![cfg(test)]

mod files;
mod libraries;
mod limits;
mod overlays;
mod templates;
mod values;

use bowline_ytt::{File, Request, render};

/// What comes before the first `== PATH` is `t.yml`.
fn project(text: &str) -> Request {
    let text = format!("t.yml\n{}\n", text.trim_start_matches('\n'));
    let files = text.split("\n== ").map(|part| {
        let (path, content) = part.split_once('\n').unwrap_or((part, ""));
        File::new(path, format!("{}\n", content.trim_end_matches('\n')))
    });
    Request { files: files.filter(|file| file.content.len() > 1).collect(), ..Request::default() }
}

#[track_caller]
fn assert_output(request: &Request, expected: &str) {
    let output = render(request).map_err(|error| error.to_string()).unwrap();
    assert_eq!(output.yaml(), expected.trim_start_matches('\n'));
}

#[track_caller]
fn assert_renders(text: &str, expected: &str) {
    assert_output(&project(text), expected);
}

/// `expected` is how the error starts, with ` ... ` for what is left out.
#[track_caller]
fn assert_error(request: &Request, expected: &str) {
    let error = render(request).map(|output| output.yaml()).unwrap_err().to_string();
    let mut pieces = expected.split(" ... ");
    let start = pieces.next().and_then(|first| error.strip_prefix(first));
    let rest = pieces.fold(start, |rest, piece| Some(rest?.split_once(piece)?.1));
    assert!(rest.is_some(), "expected: {expected}\n     got: {error}");
}

#[track_caller]
fn assert_fails(text: &str, expected: &str) {
    assert_error(&project(text), expected);
}
