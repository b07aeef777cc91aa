//! Listing tags, and choosing among them.

use std::collections::{BTreeMap, BTreeSet};

use bowline_expr::VersionRange;
use regex::Regex;
use serde::Deserialize;

use super::address::{TagStyle, checked_tag};
use super::client::Client;
use super::manifest::or_default;
use crate::{Error, ErrorKind};

#[derive(Deserialize)]
struct Page {
    /// Required although it may be `null`, so that other JSON is not taken for an empty list.
    #[serde(deserialize_with = "or_default")]
    tags: Vec<String>,
}

/// Sorted by name.
pub(super) fn list(client: &mut Client<'_>) -> Result<Vec<String>, Error> {
    let pages = client.pages("tags/list?n=1000", "the repository")?;
    let mut tags = BTreeSet::new();
    for page in pages {
        let page: Page = serde_json::from_slice(&page)
            .map_err(|error| Error::corrupt(format_args!("the list of tags is malformed: {error}")))?;
        tags.extend(page.tags.into_iter().filter(|tag| checked_tag(tag).is_ok()));
    }
    Ok(tags.into_iter().collect())
}

pub(super) fn range(text: &str) -> Result<VersionRange, Error> {
    VersionRange::parse(text).map_err(|error| Error::new(ErrorKind::InvalidReference, error.to_string()))
}

/// Lists the tags in which the regular expression `filter` finds a match.
pub(super) fn matching(client: &mut Client<'_>, filter: Option<&str>) -> Result<Vec<String>, Error> {
    let filter = Regex::new(filter.unwrap_or_default()).map_err(|error| {
        Error::new(ErrorKind::InvalidReference, format!("the filter of tags is not a regular expression: {error}"))
    })?;
    Ok(list(client)?.into_iter().filter(|tag| filter.is_match(tag)).collect())
}

/// Of tags with equal versions, such as `1.0.0` and `v1.0.0`, the last by name wins.
pub(super) fn highest(
    client: &mut Client<'_>,
    range_text: &str,
    filter: Option<&str>,
    style: TagStyle,
) -> Result<String, Error> {
    let range = range(range_text)?;
    let version = |tag: &str| if style == TagStyle::Helm { tag.replace('_', "+") } else { tag.to_owned() };
    let tags: BTreeMap<_, _> = matching(client, filter)?.into_iter().map(|tag| (version(&tag), tag)).collect();
    let newest = range.newest(tags.keys().map(String::as_str));
    newest.last().and_then(|version| tags.get(*version)).cloned().ok_or_else(|| {
        let mut shown: Vec<_> = tags.values().rev().map(String::as_str).filter(|tag| !is_attachment(tag)).collect();
        shown.truncate(5);
        let filter = filter.map(|filter| format!(" that matches {filter:?}")).unwrap_or_default();
        let known =
            if shown.is_empty() { "there are none".to_owned() } else { format!("such as {}", shown.join(", ")) };
        let message = format!(
            "no tag{filter} is a version in the range {range_text:?} ({known}); correct the range, or push the version"
        );
        Error::new(ErrorKind::NotFound, message)
    })
}

/// Signatures and the like are kept under tags made of the digest that they refer to.
pub(super) fn is_attachment(tag: &str) -> bool {
    let name = tag.split_once('.').map_or(tag, |(name, _)| name);
    name.strip_prefix("sha256-").is_some_and(|digits| digits.len() == 64)
}
