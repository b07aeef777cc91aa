//! Choosing deployment items by tag and directory.

use bowline_manifest::Object;

use crate::marks;

/// An exclusion beats an inclusion. With no inclusion, everything is included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    pub include_tags: Vec<String>,
    pub exclude_tags: Vec<String>,
    /// Each is an item's directory, from the root of its repository.
    pub include_directories: Vec<String>,
    pub exclude_directories: Vec<String>,
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether a prune or a delete under this filter may touch an object, by the marks that its deploy gave it.
    pub fn selects(&self, live: &Object) -> bool {
        let has_tags = !self.include_tags.is_empty() || !self.exclude_tags.is_empty();
        if has_tags && marks::is_true(live.annotation(marks::SKIP_DELETE_IF_TAGS)) {
            return false;
        }
        let labels = live.json()["metadata"]["labels"].as_object().into_iter().flatten();
        let tags = labels.filter(|(key, _)| key.strip_prefix(marks::TAG).is_some_and(|n| n.parse::<u32>().is_ok()));
        let tags: Vec<_> = tags.filter_map(|(_, tag)| tag.as_str().map(String::from)).collect();
        self.admits(&tags, live.annotation(marks::ITEM_DIRECTORY))
    }

    pub(crate) fn admits(&self, tags: &[String], directory: Option<&str>) -> bool {
        let is_named = |named_tags: &[String], directories: &[String]| {
            tags.iter().any(|tag| named_tags.contains(tag))
                || directories.iter().any(|named| Some(tidy(named)) == directory)
        };
        let includes_all = self.include_tags.is_empty() && self.include_directories.is_empty();
        !is_named(&self.exclude_tags, &self.exclude_directories)
            && (includes_all || is_named(&self.include_tags, &self.include_directories))
    }
}

/// Without what a shell's completion adds.
fn tidy(directory: &str) -> &str {
    let directory = directory.trim_end_matches('/');
    directory.strip_prefix("./").unwrap_or(directory)
}
