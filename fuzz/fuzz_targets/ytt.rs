//! No YAML or text template panics the renderer.

#![no_main]

use bowline_ytt::{File, Options, Request, render};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    for name in ["a.yml", "a.txt"] {
        let options = Options { ignore_unknown_comments: true, ..Options::default() };
        let request = Request { files: vec![File::new(name, text.to_vec())], options, ..Request::default() };
        if let Ok(output) = render(&request) {
            output.documents().for_each(|document| drop(document.json()));
        }
    }
});
