//! Which resources one of several controllers serves.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use bowline_kustomize::ObjectSelector;
use bowline_manifest::{Digest, Object};
use serde_json::json;

#[derive(Clone)]
pub struct Shard {
    text: String,
    selector: Arc<ObjectSelector>,
    is_main: bool,
}

impl Shard {
    pub fn selects(&self, resource: &Object) -> bool {
        self.selector.matches(resource)
    }

    /// The main shard selects what has no labels, and so looks after the ledgers of deleted units too.
    pub fn is_main(&self) -> bool {
        self.is_main
    }

    /// For the names of its Lease and its report.
    pub(crate) fn name(&self) -> String {
        let digest = Digest::of_parts(self.text.split_whitespace());
        if self.is_main { "main".to_owned() } else { format!("{:.10}", digest.to_hex()) }
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let selector = ObjectSelector::new([""; 5], text, "").map_err(|error| error.to_string())?;
        let unlabelled = Object::new(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "any"}}));
        let is_main = unlabelled.is_ok_and(|object| selector.matches(&object));
        Ok(Self { text: text.trim().to_owned(), selector: Arc::new(selector), is_main })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the shard {self}")
    }
}
