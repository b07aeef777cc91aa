//! The versions of charts and clusters.

use bowline_expr::VersionRange;

/// Helm takes `v1` and `1.02` for versions too.
pub(crate) fn is_version(text: &str) -> bool {
    let is_label = |label: &str| !label.is_empty() && label.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-');
    let (text, build) = text.split_once('+').unwrap_or((text, "0"));
    let (numbers, prerelease) = text.split_once('-').unwrap_or((text, "0"));
    let numbers = numbers.strip_prefix('v').unwrap_or(numbers).split('.');
    numbers.clone().count() <= 3
        && numbers.into_iter().all(|number| number.parse::<u64>().is_ok())
        && prerelease.split('.').chain(build.split('.')).all(is_label)
}

/// Nothing is in a malformed range, nor in an empty one.
pub(crate) fn is_in_range(version: &str, range: &str) -> bool {
    let (numbers, suffix) = version.split_at(version.find(['-', '+']).unwrap_or(version.len()));
    let padding = ".0".repeat(2_usize.saturating_sub(numbers.matches('.').count()));
    let version = format!("{numbers}{padding}{suffix}");
    VersionRange::parse(range).is_ok_and(|range| !range.newest([version.as_str()]).is_empty())
}
