//! Forgiving access to an object's fields: one of the wrong type counts as absent.

use serde_json::Value;

/// Paths are JSON pointers.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a Value);

impl<'a> Fields<'a> {
    pub fn text(self, path: &str) -> &'a str {
        self.0.pointer(path).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn number(self, path: &str) -> Option<i64> {
        self.0.pointer(path).and_then(Value::as_i64)
    }

    /// A counter in `status`, which the server leaves out when it is zero.
    pub fn count(self, name: &str) -> i64 {
        self.0["status"][name].as_i64().unwrap_or(0)
    }

    pub fn items(self, path: &str) -> impl Iterator<Item = Fields<'a>> + use<'a> {
        self.0.pointer(path).and_then(Value::as_array).into_iter().flatten().map(Fields)
    }

    pub fn conditions(self) -> impl Iterator<Item = Condition<'a>> {
        self.items("/status/conditions").map(|item| Condition {
            kind: item.text("/type"),
            status: item.text("/status"),
            reason: item.text("/reason"),
            message: item.text("/message"),
        })
    }

    pub fn condition(self, kind: &str, status: &str) -> Option<Condition<'a>> {
        self.conditions().find(|condition| condition.kind == kind && condition.status == status)
    }
}

#[derive(Clone, Copy)]
pub struct Condition<'a> {
    pub kind: &'a str,
    pub status: &'a str,
    pub reason: &'a str,
    message: &'a str,
}

impl Condition<'_> {
    /// The most telling thing that the condition says, kept short enough to list many in one status message.
    pub fn explain(self) -> String {
        const MAX_CHARS: usize = 300;
        let Some(text) = [self.message, self.reason].into_iter().find(|text| !text.is_empty()) else {
            return format!("{} is {}", self.kind, self.status);
        };
        let ellipsis = if text.chars().nth(MAX_CHARS).is_some() { "..." } else { "" };
        format!("{text:.MAX_CHARS$}{ellipsis}")
    }
}
