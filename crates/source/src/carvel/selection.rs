//! Choosing a tag by Carvel's version constraints, in which a prerelease is a version like any other.

use std::cmp::Ordering;

use bowline_api::app::SemverSelection;
use semver::Version;

use crate::{Error, ErrorKind};

/// Of equal versions, the last by name wins.
pub fn highest_version(tags: &[&str], selection: &SemverSelection) -> Result<String, Error> {
    let text = selection.constraints.as_deref().unwrap_or_default();
    let alternatives = parse(text).ok_or_else(|| {
        let message = format!("{text:?} is not a version constraint; write it as >=1.2.0 <2.0.0, or 1.x || 2.1.x");
        Error::new(ErrorKind::InvalidReference, message)
    })?;
    let is_admitted = |version: &Version| {
        let has_word = |words: &[String]| version.pre.split('.').any(|part| words.iter().any(|word| word == part));
        let allowed = selection.prereleases.as_ref();
        version.pre.is_empty() || allowed.is_some_and(|it| it.identifiers.is_empty() || has_word(&it.identifiers))
    };
    let mut versions: Vec<(Version, &str)> =
        tags.iter().filter_map(|tag| Some((tag.strip_prefix('v').unwrap_or(tag).parse().ok()?, *tag))).collect();
    versions.sort();
    let fits = |version: &Version| alternatives.iter().any(|all| all.iter().all(|it| it.admits(version)));
    let found = versions.iter().rfind(|(version, _)| is_admitted(version) && fits(version));
    found.map(|(_, tag)| (*tag).to_owned()).ok_or_else(|| {
        let known: Vec<_> = versions.iter().rev().take(5).map(|(_, tag)| *tag).collect();
        let known = if known.is_empty() {
            "none is a version".to_owned()
        } else {
            format!("the highest: {}", known.join(", "))
        };
        let message =
            format!("no tag fits {text:?} ({known}); correct the constraints, admit prereleases, or push the version");
        Error::new(ErrorKind::NotFound, message)
    })
}

struct Constraint {
    /// Where a version may lie, seen from the span.
    sides: &'static [Ordering],
    start: Version,
    /// For a wildcard, the first version after the span.
    end: Option<Version>,
}

impl Constraint {
    fn parse(operator: &str, version: &str) -> Option<Self> {
        use Ordering::{Equal, Greater, Less};
        let sides: &[_] = match operator {
            "" | "=" | "==" => &[Equal],
            "!" | "!=" => &[Less, Greater],
            ">" => &[Greater],
            ">=" => &[Greater, Equal],
            "<" => &[Less],
            "<=" => &[Less, Equal],
            _ => return None,
        };
        let (start, end) = match version.split('.').collect::<Vec<_>>()[..] {
            [major, "x"] | [major, "x", "x"] => {
                let major = major.parse().ok()?;
                (Version::new(major, 0, 0), Some(Version::new(major.checked_add(1)?, 0, 0)))
            }
            [major, minor, "x"] => {
                let (major, minor) = (major.parse().ok()?, minor.parse().ok()?);
                (Version::new(major, minor, 0), Some(Version::new(major, minor.checked_add(1)?, 0)))
            }
            _ => (version.parse().ok()?, None),
        };
        Some(Self { sides, start, end })
    }

    fn admits(&self, version: &Version) -> bool {
        let side = match &self.end {
            Some(end) if (&self.start..end).contains(&version) => Ordering::Equal,
            _ if self.start.build.is_empty() => version.cmp_precedence(&self.start),
            _ => version.cmp(&self.start),
        };
        self.sides.contains(&side)
    }
}

/// Alternatives, each of constraints that must all hold.
fn parse(text: &str) -> Option<Vec<Vec<Constraint>>> {
    let alternative = |mut rest: &str| {
        let mut all = Vec::new();
        while !rest.trim().is_empty() {
            let (operator, tail) = rest.split_at(rest.find(|it: char| it.is_ascii_digit())?);
            let (version, tail) = tail.split_once(' ').unwrap_or((tail, ""));
            all.push(Constraint::parse(operator.trim(), version)?);
            rest = tail;
        }
        (text.is_empty() || !all.is_empty()).then_some(all)
    };
    text.split("||").map(alternative).collect()
}

#[cfg(test)]
mod tests {
    use bowline_api::app::Prereleases;

    use super::*;

    fn choose(constraints: &str, identifiers: Option<&[&str]>) -> Result<String, ErrorKind> {
        let tags = ["latest", "1.0", "0.9.0", "v1.2.3", "1.10.0", "2.0.0-beta.1", "2.0.0-rc.1", "1.2.3+build.2"];
        let prereleases = identifiers.map(|it| Prereleases { identifiers: it.iter().map(|it| (*it).into()).collect() });
        let selection = SemverSelection { constraints: Some(constraints.into()), prereleases };
        highest_version(&tags, &selection).map_err(|error| error.kind())
    }

    #[test]
    fn the_highest_admitted_version_is_chosen() {
        for (constraints, identifiers, expected) in [
            ("", None, "1.10.0"),
            (">= 1.0.0 <1.10.0", None, "1.2.3+build.2"),
            ("0.x || 3.1.x", None, "0.9.0"),
            ("<=1.2.x !1.2.3", None, "0.9.0"),
            (">1.2.x", None, "1.10.0"),
            ("<2.0.0", Some(&[][..]), "2.0.0-rc.1"),
            (">1.0.0", Some(&["beta"]), "2.0.0-beta.1"),
        ] {
            assert_eq!(choose(constraints, identifiers).as_deref(), Ok(expected), "{constraints}");
        }
        assert_eq!(choose(">=2.0.0-a", None), Err(ErrorKind::NotFound));
        for constraints in ["^1.0.0", "1.2", ">=", "1.x ||", "v1.0.0", "18446744073709551615.x"] {
            assert_eq!(choose(constraints, None), Err(ErrorKind::InvalidReference), "{constraints}");
        }
    }
}
