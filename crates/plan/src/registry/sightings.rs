//! What a unit that cannot render appears to declare, as far as a look at its files tells.
//!
//! The files may not even be YAML, so this searches their text. A sighting only ever holds a deletion.

use std::collections::BTreeSet;
use std::sync::Arc;

use bowline_manifest::{ObjectId, yaml};
use serde::{Deserialize, Serialize};

use crate::Claims;

/// Bounds the pairs that one document can give.
const KINDS_PER_DOCUMENT: usize = 16;
const GENERATORS: [(&str, &str); 2] = [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")];

/// Kinds and names, as written: before any prefix, suffix or namespace is given to them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sightings(Arc<BTreeSet<(String, String)>>);

impl Sightings {
    pub fn in_files<'a>(files: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut found = BTreeSet::new();
        for text in files.into_iter().filter_map(|bytes| yaml::decode("", bytes).ok()) {
            for document in text.split("\n---") {
                let names: BTreeSet<_> = values_of("name", document).map(|(_, name)| name).collect();
                for kind in kinds_in(document).into_iter().take(KINDS_PER_DOCUMENT) {
                    found.extend(names.iter().map(|name| (kind.to_owned(), (*name).to_owned())));
                }
            }
        }
        Self(Arc::new(found))
    }

    /// Less those that the unit's last good render accounts for: its `web` says nothing of another namespace's.
    #[must_use]
    pub fn beyond(&self, claims: &Claims) -> Self {
        let claimed: BTreeSet<_> = claims.objects.keys().filter_map(|id| self.find(id)).collect();
        Self(Arc::new(self.0.iter().filter(|sighting| !claimed.contains(sighting)).cloned().collect()))
    }

    pub fn includes(&self, id: &ObjectId) -> bool {
        self.find(id).is_some()
    }

    /// The longest name from which a prefix and a suffix could have made this one.
    fn find(&self, id: &ObjectId) -> Option<&(String, String)> {
        if self.0.is_empty() {
            return None;
        }
        let parts: Vec<_> = id.name.split('-').collect();
        let mut stems = (1..=parts.len()).rev().flat_map(|length| parts.windows(length));
        stems.find_map(|stem| self.0.get(&(id.kind.clone(), stem.join("-"))))
    }
}

/// The kinds that a document declares, rather than refers to.
fn kinds_in(document: &str) -> BTreeSet<&str> {
    let kinds: Vec<_> = values_of("kind", document).filter(|(_, kind)| !kind.ends_with("List")).collect();
    let outermost = kinds.iter().map(|(column, _)| *column).min();
    let declared = kinds.iter().filter(|(column, _)| Some(*column) == outermost).map(|(_, kind)| *kind);
    declared.chain(GENERATORS.iter().filter(|(field, _)| document.contains(field)).map(|(_, kind)| *kind)).collect()
}

/// Each word that follows `key:`, in YAML or JSON, with the indentation of its line.
fn values_of<'a>(key: &'static str, document: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    const QUOTES: [char; 2] = ['"', '\''];
    document.lines().flat_map(move |line| {
        let content = line.trim_start_matches([' ', '\t', '-']);
        let keys = content.match_indices(key).filter(move |_| !content.starts_with('#'));
        keys.filter_map(move |(at, _)| {
            let (before, after) = (content.get(..at)?, content.get(at + key.len()..)?);
            let value = after.trim_start_matches(QUOTES).trim_start().strip_prefix(':')?;
            let mut words = value.trim_start().trim_start_matches(QUOTES).split(|c: char| !is_in_name(c));
            let word = words.next().filter(|word| !word.is_empty() && !before.ends_with(char::is_alphanumeric))?;
            Some((line.len() - content.len(), word))
        })
    })
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '-' | '.' | ':' | '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sees(text: &str, kind: &str, name: &str) -> bool {
        Sightings::in_files([text.as_bytes()]).includes(&ObjectId::new("", kind, "any", name))
    }

    #[test]
    fn objects_are_sighted_in_any_style_and_in_a_file_that_does_not_parse() {
        for text in [
            "kind: ConfigMap\r\nmetadata:\r\n  name: 'web'\r\ndata: [a: b: c\r\n",
            "kind: Service\nmetadata:\n  name: other\n---\n{kind: ConfigMap, metadata: {name: web}}",
            r#"{"kind":"ConfigMap","metadata":{"name":"web"}}"#,
            "kind: List\nitems:\n- kind: ConfigMap\n  metadata:\n    name: web # the site\n",
            "kind: Kustomization\nconfigMapGenerator:\n- name: web\n",
        ] {
            assert!(sees(text, "ConfigMap", "web") && sees(text, "ConfigMap", "prod-web-5h8c2"), "{text}");
            assert!(!sees(text, "ConfigMap", "webs") && !sees(text, "Service", "web"), "{text}");
        }
    }

    #[test]
    fn references_and_comments_are_not_declarations() {
        let binding = "kind: RoleBinding\nmetadata:\n  name: b\nroleRef:\n  kind: Role\n  name: web\n";
        assert!(!sees(binding, "Role", "web"));
        assert!(!sees("kind: Pod\nspec:\n  hostname: web\n# name: web\n", "Pod", "web"));
    }
}
