//! Version ranges in the dialect of Flux and Helm (Masterminds/semver 3), which is not Cargo's.

use semver::{BuildMetadata, Prerelease, Version};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{range:?} is not a version range: {cause}; write one such as \">=1.2.0 <2.0.0\", \"~1.2\" or \"1.x\"")]
pub struct VersionRangeError {
    range: String,
    cause: String,
}

/// Alternatives joined by `||`, each a list of comparisons that must all hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VersionRange {
    alternatives: Vec<Vec<Comparison>>,
}

impl VersionRange {
    pub fn parse(range: &str) -> Result<Self, VersionRangeError> {
        let alternatives = range.split("||").map(parse_alternative).collect::<Result<_, _>>();
        alternatives
            .map(|alternatives| Self { alternatives })
            .map_err(|cause| VersionRangeError { range: range.to_owned(), cause })
    }

    /// The tags that name the highest version in the range, in the order given. There are several when they differ
    /// only in a `v`, leading zeros or build metadata. A tag without all three numbers is not a version.
    pub fn newest<'a>(&self, tags: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
        let candidates: Vec<(Version, &str)> = tags
            .into_iter()
            .filter_map(|tag| Some((parse_tag(tag)?, tag)))
            .filter(|(version, _)| self.contains(version))
            .collect();
        let highest = candidates.iter().map(|(version, _)| version).max();
        candidates.iter().filter(|(version, _)| Some(version) == highest).map(|(_, tag)| *tag).collect()
    }

    /// A pre-release is considered only by an alternative that itself names one, as in `>=1.0.0-0`.
    pub fn contains(&self, version: &Version) -> bool {
        self.alternatives.iter().any(|comparisons| {
            let considered = version.pre.is_empty() || comparisons.iter().any(|each| !each.bound.pre.is_empty());
            considered && comparisons.iter().all(|each| each.holds_for(version))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Equal,
    NotEqual,
    Above,
    AtLeast,
    Below,
    AtMost,
    Tilde,
    Caret,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Comparison {
    operator: Operator,
    /// Zero stands for each number that is left out or is a wildcard.
    bound: Version,
    /// How many numbers were written before the first wildcard: 0 to 3.
    written: usize,
}

impl Comparison {
    fn holds_for(&self, version: &Version) -> bool {
        let order = version.cmp_precedence(&self.bound);
        let leading = |count| numbers(version).take(count).cmp(numbers(&self.bound).take(count));
        let is_series = matches!(self.written, 1 | 2);
        match self.operator {
            Operator::Equal if self.written == 3 => order.is_eq(),
            Operator::Equal => order.is_ge() && leading(self.written).is_eq(),
            Operator::NotEqual => match self.written {
                1 => leading(1).is_ne(),
                2 => leading(2).is_ne() || version.pre != self.bound.pre,
                _ => order.is_ne(),
            },
            Operator::Above if is_series => leading(self.written).is_gt(),
            Operator::Above => order.is_gt(),
            Operator::AtLeast => order.is_ge(),
            Operator::Below => order.is_lt(),
            Operator::AtMost => match self.written {
                3 => order.is_le(),
                1 => leading(1).is_le(),
                _ => leading(2).is_le(),
            },
            // In this dialect `~0.0.0` has no upper end.
            Operator::Tilde if !is_series && numbers(&self.bound).all(|number| number == 0) => order.is_ge(),
            Operator::Tilde => order.is_ge() && leading(self.written.min(2)).is_eq(),
            Operator::Caret => {
                let significant = numbers(&self.bound).position(|number| number > 0).map(|index| index + 1);
                let fixed = significant.unwrap_or(if is_series { self.written } else { 3 });
                order.is_ge() && leading(fixed).is_eq()
            }
        }
    }
}

fn numbers(version: &Version) -> impl Iterator<Item = u64> {
    [version.major, version.minor, version.patch].into_iter()
}

/// Takes the white space, then the longest run of such characters.
fn take<'a>(rest: &mut &'a str, belongs: impl Fn(char) -> bool) -> &'a str {
    let text = rest.trim_start();
    let (run, after) = text.split_at(text.find(|each| !belongs(each)).unwrap_or(text.len()));
    *rest = after;
    run
}

/// Comparisons and `A - B` spans, separated by commas or white space.
fn parse_alternative(text: &str) -> Result<Vec<Comparison>, String> {
    let in_version = |each: char| !each.is_whitespace() && each != ',';
    let mut comparisons = Vec::new();
    let mut rest = text.trim();
    loop {
        let (operator, version) = (take(&mut rest, |each| "=!<>~^".contains(each)), take(&mut rest, in_version));
        if version.is_empty() {
            return Err("a version is missing".into());
        }
        match rest.trim_start().strip_prefix('-').filter(|upper| upper.starts_with(char::is_whitespace)) {
            None => comparisons.push(parse_comparison(parse_operator(operator)?, version)?),
            Some(upper) if operator.is_empty() => {
                rest = upper;
                comparisons.push(parse_comparison(Operator::AtLeast, version)?);
                comparisons.push(parse_comparison(Operator::AtMost, take(&mut rest, in_version))?);
            }
            Some(_) => return Err("a span such as 1.2 - 1.4 takes no operator".into()),
        }
        if rest.is_empty() {
            return Ok(comparisons);
        }
        rest = rest.trim_start().strip_prefix(',').unwrap_or(rest);
    }
}

fn parse_operator(text: &str) -> Result<Operator, String> {
    Ok(match text {
        "" | "=" => Operator::Equal,
        "!=" => Operator::NotEqual,
        ">" => Operator::Above,
        ">=" | "=>" => Operator::AtLeast,
        "<" => Operator::Below,
        "<=" | "=<" => Operator::AtMost,
        "~" | "~>" => Operator::Tilde,
        "^" => Operator::Caret,
        _ => return Err(format!("{text:?} is not an operator")),
    })
}

fn parse_comparison(operator: Operator, text: &str) -> Result<Comparison, String> {
    let is_wildcard = |part: &&str| matches!(*part, "x" | "X" | "*");
    let comparison = split_version(text).and_then(|(parts, pre)| {
        if parts.len() > 3 || !parts.iter().all(|part| is_wildcard(part) || parse_number(part).is_some()) {
            return None;
        }
        let written = parts.iter().position(is_wildcard).unwrap_or(parts.len());
        Some(Comparison { operator, bound: assemble(&parts[..written], pre)?, written })
    });
    comparison.ok_or_else(|| format!("{text:?} is not a version"))
}

fn parse_tag(tag: &str) -> Option<Version> {
    let (parts, pre) = split_version(tag).filter(|(parts, _)| parts.len() == 3)?;
    assemble(&parts, pre)
}

/// The dotted parts and the pre-release. Build metadata is checked and dropped, because it has no order.
fn split_version(text: &str) -> Option<(Vec<&str>, Prerelease)> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let (text, build) = split_suffix(text, '+')?;
    BuildMetadata::new(build).ok()?;
    let (text, pre) = split_suffix(text, '-')?;
    Some((text.split('.').collect(), Prerelease::new(pre).ok()?))
}

fn split_suffix(text: &str, separator: char) -> Option<(&str, &str)> {
    text.split_once(separator).map_or(Some((text, "")), |(head, suffix)| (!suffix.is_empty()).then_some((head, suffix)))
}

fn assemble(parts: &[&str], pre: Prerelease) -> Option<Version> {
    let number = |index: usize| parts.get(index).map_or(Some(0), |part| parse_number(part));
    Some(Version { pre, ..Version::new(number(0)?, number(1)?, number(2)?) })
}

fn parse_number(text: &str) -> Option<u64> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operator_draws_its_line() {
        let cases = [
            ("1.2.3", "1.2.3 v1.2.3+build 01.02.03", "1.2.4 1.2.3-rc.1"),
            ("*", "0.0.0 9.9.9", "1.0.0-rc.1 1.2 latest 1.2.3.4 1.2.3- V1.2.3"),
            ("1.x", "1.0.0 1.9.9", "0.9.0 2.0.0"),
            ("=v1.2", "1.2.0 1.2.9", "1.3.0"),
            ("!=1.2", "1.1.9 1.3.0", "1.2.5"),
            (">1.2", "1.3.0", "1.2.9"),
            ("> 1", "2.0.0", "1.9.0"),
            ("<=1.2", "1.2.9", "1.3.0"),
            ("<1.2", "1.1.9", "1.2.0"),
            ("~1.2.3", "1.2.3 1.2.9", "1.2.2 1.3.0"),
            ("~>1", "1.9.0", "2.0.0"),
            ("~0.0.0", "3.0.0", ""),
            ("^1.2.3", "1.2.3 1.9.0", "1.2.2 2.0.0"),
            ("^0.2.3", "0.2.9", "0.3.0"),
            ("^0.0.3", "0.0.3", "0.0.4"),
            ("^0", "0.9.0", "1.0.0"),
            ("1.2 - 1.4", "1.2.0 1.4.9", "1.1.9 1.5.0"),
            (">=1.0.0, <2.0.0 !=1.5.0 || 3.x", "1.4.0 3.1.0", "1.5.0 2.0.0"),
            (">=1.0.0-0 <2.0.0", "1.0.0-rc.1 1.5.0-beta", "0.9.0"),
            (">=1.0.0-0 <2.0.0-0 || >=3.0.0", "1.1.0-rc.1", "2.0.0-rc.1 3.1.0-rc.1"),
        ];
        for (text, inside, outside) in cases {
            let range = VersionRange::parse(text).unwrap();
            for tag in inside.split_whitespace() {
                assert_eq!(range.newest([tag]), [tag], "{text}");
            }
            assert_eq!(range.newest(outside.split_whitespace()), [""; 0], "{text}");
        }
    }

    #[test]
    fn the_newest_is_by_number_and_keeps_ties() {
        let tags = ["v1.9.0", "1.10.0+a", "v1.10.0-rc.10", "main", "v1.10.0+b", "v1.10.0-rc.9", "2.0.0"];
        assert_eq!(VersionRange::parse("1.x").unwrap().newest(tags), ["1.10.0+a", "v1.10.0+b"]);
        assert_eq!(VersionRange::parse("<1.10.0-z").unwrap().newest(tags), ["v1.10.0-rc.10"]);
    }

    #[test]
    fn malformed_ranges_are_refused() {
        for text in ["", "latest", ">=", "1.2.3.4", "==1.0.0", "1.0 ||", "1.0,", ",1.0", ">1 - 2", "1.é", "1.0.0-01"] {
            assert!(VersionRange::parse(text).is_err(), "{text}");
        }
    }
}
