//! Removing secret values from text.

use std::collections::BTreeSet;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::Object;
use serde_json::Value;

/// A shorter value is removed only where it stands as a word, or `on` would blank half of every message.
const DISTINCTIVE_LENGTH: usize = 8;
const SHORTEST: usize = 3;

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
                    scalar => {
                        let text = scalar.as_str().map_or_else(|| scalar.to_string(), str::to_owned);
                        redactor.add(&text);
                        STANDARD.decode(&text).iter().for_each(|bytes| redactor.add(&String::from_utf8_lossy(bytes)));
                    }
                }
            }
        }
        redactor
    }

    pub fn add(&mut self, value: &str) {
        let escaped = Value::from(value).to_string();
        let forms = [value.trim(), &value.replace('\n', ""), escaped.trim_matches('"'), &STANDARD.encode(value)];
        for form in forms.into_iter().filter(|form| form.len() >= SHORTEST) {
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
        let is_secret = (is_word || value.len() >= DISTINCTIVE_LENGTH) && !continues_a_name(&kept, value);
        kept.push_str(if is_secret { "*****" } else { value });
        rest = after;
    }
    kept + rest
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
