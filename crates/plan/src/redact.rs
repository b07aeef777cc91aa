//! Removing secret values from text.

use std::collections::BTreeSet;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::Object;
use serde_json::Value;

/// A shorter value is removed only where it stands as a word, or `on` would blank half of every message.
const DISTINCTIVE_LENGTH: usize = 8;
/// A shorter value is removed only where a message quotes it as a value.
const SHORTEST_WORD: usize = 3;

/// Secret values in the forms in which a message might quote them. It has no `Debug`, so it cannot be logged.
#[derive(Clone, Default)]
pub struct Redactor {
    /// Longest first, so that no value is left half removed.
    values: BTreeSet<(std::cmp::Reverse<usize>, String)>,
}

impl Redactor {
    /// Knows the values of a Secret; of any other object, nothing.
    pub fn for_object(object: &Object) -> Self {
        let mut redactor = Self::default();
        if object.id().is("", "Secret") {
            let mut values = vec![&object.json()["data"], &object.json()["stringData"]];
            // A forgotten `|` makes a value a mapping, which the server quotes whole.
            while let Some(value) = values.pop() {
                match value {
                    Value::Object(fields) => values.extend(fields.values()),
                    Value::Array(items) => values.extend(items),
                    Value::Null => {}
                    scalar => redactor.add(&scalar.as_str().map_or_else(|| scalar.to_string(), str::to_owned)),
                }
            }
        }
        redactor
    }

    /// Also adds the value's base64, what it stands for if it is base64 itself, and its longer lines.
    pub fn add(&mut self, value: &str) {
        let joined = value.replace('\n', "");
        let decoded = STANDARD.decode(&joined).unwrap_or_default();
        for text in [value, &String::from_utf8_lossy(&decoded)] {
            // A line that only opens a block, such as `metadata:`, is in too many messages.
            let lines =
                text.lines().map(str::trim).filter(|line| line.len() >= DISTINCTIVE_LENGTH && !line.ends_with(':'));
            lines.chain([text]).for_each(|text| self.add_quotations(text));
        }
        self.insert(&joined);
        self.insert(&STANDARD.encode(value));
    }

    pub fn merge(&mut self, other: &Self) {
        self.values.extend(other.values.iter().cloned());
    }

    /// The text as it is, as JSON escapes it, and as Go's JSON does.
    fn add_quotations(&mut self, text: &str) {
        let quoted = Value::from(text).to_string();
        let escaped = &quoted[1..quoted.len() - 1];
        self.insert(text.trim());
        self.insert(escaped);
        self.insert(&escaped.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026"));
    }

    fn insert(&mut self, form: &str) {
        if !form.is_empty() {
            self.values.insert((std::cmp::Reverse(form.len()), form.to_owned()));
        }
    }

    pub fn redact(&self, text: &str) -> String {
        self.values.iter().fold(text.to_owned(), |text, (_, value)| remove(&text, value))
    }
}

fn remove(text: &str, value: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once(value) {
        kept.push_str(before);
        let is_word = !kept.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
        let stands_out = match value.len() {
            ..SHORTEST_WORD => is_word && is_quoted(&kept, after),
            SHORTEST_WORD..DISTINCTIVE_LENGTH => is_word,
            _ => true,
        };
        let is_secret = stands_out && !continues_a_name(&kept, value);
        kept.push_str(if is_secret { "*****" } else { value });
        rest = after;
    }
    kept + rest
}

/// As in the server's `Invalid value: 42`, `Value:42` and `"42"`.
fn is_quoted(before: &str, after: &str) -> bool {
    before.trim_end().ends_with("alue:")
        || ['"', '\''].into_iter().any(|it| before.ends_with(it) && after.starts_with(it))
}

/// Whether `value` stands in `Kind/namespace/name` or after `-n`. Names are public, and blanking one would both hide
/// the object and give the value away.
fn continues_a_name(before: &str, value: &str) -> bool {
    let word = before.rsplit(char::is_whitespace).next().unwrap_or_default();
    let is_kind = |kind: &str| {
        kind.starts_with(|c: char| c.is_ascii_uppercase()) && kind.chars().all(|c| c.is_ascii_alphanumeric())
    };
    let is_name = |text: &str| text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(c));
    let is_in_identity = word.split_once('/').is_some_and(|(kind, rest)| is_kind(kind) && rest.split('/').all(is_name));
    is_name(value) && (is_in_identity || before.ends_with(" -n "))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_go_in_every_form_and_the_reason_stays_readable() {
        let secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {}, "data": {"a": STANDARD.encode("hunter2\"x")}});
        let mut redactor = Redactor::for_object(&Object::new(secret).unwrap());
        redactor.add("for");
        let message = r#"forbidden for user: "hunter2\"x" (aHVudGVyMiJ4), xhunter2"xx"#;
        assert_eq!(redactor.redact(message), r#"forbidden ***** user: "*****" (*****), x*****x"#);
    }

    #[test]
    fn short_values_go_where_they_are_quoted_and_long_ones_line_by_line() {
        let mut redactor = Redactor::default();
        ["42", "a<b&c", "metadata:\n  first long line\n  second long line\n", "aHVudGVyMg=="]
            .iter()
            .for_each(|it| redactor.add(it));
        let message =
            r#"app.yaml:42: metadata: Invalid value: 42, "42", "a\u003cb\u0026c", near second long line, hunter2"#;
        let expected = r#"app.yaml:42: metadata: Invalid value: *****, "*****", "*****", near *****, *****"#;
        assert_eq!(redactor.redact(message), expected);
    }

    #[test]
    fn a_value_that_is_also_a_name_stays_in_identities() {
        let mut redactor = Redactor::default();
        redactor.add("web");
        assert_eq!(
            redactor.redact("Pod/web/my-web -n web: user web, at db/web"),
            "Pod/web/my-web -n web: user *****, at db/*****"
        );
    }

    #[test]
    fn values_that_were_written_as_a_mapping_by_mistake_go_too() {
        let data = json!({"config": {"user": "deploy", "keys": ["hunter2marker"]}});
        let secret = Object::new(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {}, "stringData": data}));
        let redacted = Redactor::for_object(&secret.unwrap()).redact("got map[keys:[hunter2marker] user:deploy]");
        assert_eq!(redacted, "got map[keys:[*****] user:*****]");
    }
}
