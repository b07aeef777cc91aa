//! A real browser, which reaches nothing but loopback.

mod driver;
mod programs;

use anyhow::Context;
use serde_json::{Value, json};

use self::driver::Driver;
pub use self::programs::{Chromium, is_root};
use crate::{Fields, eventually, eventually_eq};

/// The text of each element that `arguments[0]` selects, as it is laid out, on one line.
const TEXTS: &str = r"return [...document.querySelectorAll(arguments[0])]
    .map((it) => it.innerText.replace(/\s+/g, ' ').trim())";
const FIND: &str = "return [...document.querySelectorAll(arguments[0])]
    .find((it) => !it.disabled && it.innerText.includes(arguments[1]))";

/// Headless Chromium with one tab and an empty profile. Elements are named by CSS selectors.
///
/// If a test fails, the page's text and its errors are printed.
pub struct Browser(Driver);

impl Browser {
    pub const ENTER: char = '\u{e007}';
    pub const ESCAPE: char = '\u{e00c}';

    #[track_caller]
    pub fn start() -> Self {
        Self(Driver::start())
    }

    #[track_caller]
    pub fn open(&self, url: &str) {
        self.send("url", &json!({"url": url}));
    }

    /// Runs the body of a function in the page, and returns its result, awaited if it is a promise.
    #[track_caller]
    pub fn run(&self, script: &str, arguments: &[&str]) -> Value {
        self.send("execute/sync", &json!({"script": script, "args": arguments}))
    }

    /// Has every page from now on run `script` before its own.
    #[track_caller]
    pub fn preload(&self, script: &str) {
        self.developer_tools("Page.addScriptToEvaluateOnNewDocument", &json!({"source": script}));
    }

    /// Sets the system's colour scheme: `light` or `dark`.
    #[track_caller]
    pub fn prefer(&self, scheme: &str) {
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        self.developer_tools("Emulation.setEmulatedMedia", &json!({"features": features}));
    }

    /// The text of each element, with every run of white space as one space.
    #[track_caller]
    pub fn texts(&self, selector: &str) -> Vec<String> {
        serde_json::from_value(self.run(TEXTS, &[selector])).expect("a list of texts")
    }

    /// Waits until one of the elements has all of `parts` in its text, and returns that.
    #[track_caller]
    pub fn wait_for(&self, selector: &str, parts: &[&str]) -> String {
        eventually(&format!("{selector} to say {parts:?}"), || {
            let texts = self.texts(selector);
            let found = texts.iter().find(|text| parts.iter().all(|part| text.contains(part))).cloned();
            found.ok_or_else(|| format!("{texts:#?}"))
        })
    }

    /// Waits until the elements have exactly these texts, in this order.
    #[track_caller]
    pub fn wait_for_all(&self, selector: &str, texts: &[&str]) {
        eventually_eq(selector, texts, || self.texts(selector));
    }

    /// Waits for an enabled element with `label` in its text, focuses it and types `keys`.
    ///
    /// Unlike a click, this cannot miss an element that a live page moves at the same moment.
    #[track_caller]
    pub fn type_into(&self, selector: &str, label: &str, keys: &str) {
        self.on_element(selector, label, "value", &json!({"text": keys}));
    }

    /// Follows a link or presses a button, with Enter.
    #[track_caller]
    pub fn activate(&self, selector: &str, label: &str) {
        self.type_into(selector, label, &Self::ENTER.to_string());
    }

    /// With the mouse, for a page that is at rest.
    #[track_caller]
    pub fn click(&self, selector: &str, label: &str) {
        self.on_element(selector, label, "click", &json!({}));
    }

    /// Presses a key, wherever the focus is.
    #[track_caller]
    pub fn press(&self, key: char) {
        let strokes = ["keyDown", "keyUp"].map(|stroke| json!({"type": stroke, "value": key}));
        self.send("actions", &json!({"actions": [{"type": "key", "id": "keyboard", "actions": strokes}]}));
    }

    /// The exceptions, failed requests and breaches of a content security policy since the last call.
    #[track_caller]
    pub fn errors(&self) -> Vec<String> {
        let entries = self.send("se/log", &json!({"type": "browser"}));
        entries.items("").iter().map(|entry| entry.text("/message").to_owned()).collect()
    }

    #[track_caller]
    fn on_element(&self, selector: &str, label: &str, command: &str, body: &Value) {
        eventually(&format!("{selector} with the text {label:?} to be usable"), || {
            let found = self.run(FIND, &[selector, label]);
            let id = found.as_object().and_then(|it| it.values().next()?.as_str()).context("there is none")?;
            self.0.send(&format!("element/{id}/{command}"), body)
        });
    }

    #[track_caller]
    fn developer_tools(&self, command: &str, parameters: &Value) {
        self.send("goog/cdp/execute", &json!({"cmd": command, "params": parameters}));
    }

    #[track_caller]
    fn send(&self, path: &str, body: &Value) -> Value {
        match self.0.send(path, body) {
            Ok(answer) => answer,
            Err(error) => panic!("the browser failed at {path} {body}: {error:#}"),
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let page = self.0.send("execute/sync", &json!({"script": "return document.body.innerText", "args": []}));
            let errors = self.0.send("se/log", &json!({"type": "browser"})).unwrap_or_default();
            eprintln!("--- the page\n{}\n--- its errors\n{errors:#}", page.unwrap_or_default().text(""));
        }
    }
}
