//! Flux's ignore rules.
//!
//! They look like Git's but are judged file by file: the last pattern that matches the file or any directory above it
//! decides. So, unlike in Git, a file can be included again below an excluded directory.

use bowline_manifest::{IgnorePattern, Tree, TreePath};

use crate::{Error, ErrorKind};

pub(crate) const IGNORE_FILE: &str = ".sourceignore";

const ALWAYS: &str = ".git/ .gitignore .gitmodules .gitattributes";

/// These hold only while the user has no pattern at all.
const DEFAULTS: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip \
    .github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml \
    codeship-services.yml codeship-steps.yml **/.goreleaser.yml **/.sops.yaml **/.flux.yaml";

/// Every pattern may be tried on every file, so their total size bounds the work.
const MAX_PATTERN_BYTES: usize = 256 << 10;

/// Groups of patterns with the directory that each governs, the weakest first.
pub(crate) struct Rules(Vec<(TreePath, Vec<IgnorePattern>)>);

impl Rules {
    pub(super) fn load(tree: &Tree, spec_ignore: Option<&str>) -> Result<Self, Error> {
        let mut sources: Vec<_> = tree
            .iter()
            .filter(|(path, _)| path.file_name() == IGNORE_FILE)
            .map(|(path, content)| (path.as_str(), path.parent().unwrap_or_default(), &content[..]))
            .collect();
        sources.sort_by_key(|(_, directory, _)| directory.segments().count());
        sources.extend(spec_ignore.map(|text| ("spec.ignore", TreePath::root(), text.as_bytes())));

        let built_in = |list: &str| (TreePath::root(), list.split(' ').filter_map(IgnorePattern::parse).collect());
        let (Self(own), has_patterns) = Self::parse(sources)?;
        let defaults = (!has_patterns).then(|| built_in(DEFAULTS));
        Ok(Self([built_in(ALWAYS)].into_iter().chain(own).chain(defaults).collect()))
    }

    /// A bucket has no built-in patterns, and only the ignore file at its root.
    pub(crate) fn for_bucket(ignore_file: Option<&[u8]>, spec_ignore: Option<&str>) -> Result<Self, Error> {
        let sources = [(IGNORE_FILE, ignore_file), ("spec.ignore", spec_ignore.map(str::as_bytes))];
        let sources = sources.into_iter().filter_map(|(name, content)| Some((name, TreePath::root(), content?)));
        Ok(Self::parse(sources.collect())?.0)
    }

    /// Also tells whether there was any pattern. Each source has a name, and the directory that it governs.
    fn parse(sources: Vec<(&str, TreePath, &[u8])>) -> Result<(Self, bool), Error> {
        let mut groups = Vec::new();
        let mut pattern_bytes = 0;
        for (name, directory, content) in sources {
            let (text, ..) = encoding_rs::UTF_8.decode(content);
            let lines = || text.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty());
            pattern_bytes += lines().map(str::len).sum::<usize>();
            if pattern_bytes > MAX_PATTERN_BYTES {
                let message = format!(
                    "{name} brings the ignore patterns to more than {MAX_PATTERN_BYTES} bytes, which is the limit; \
                     use fewer, broader patterns"
                );
                return Err(Error::new(ErrorKind::LimitExceeded, message));
            }
            groups.push((directory, lines().filter_map(IgnorePattern::parse).collect()));
        }
        Ok((Self(groups), pattern_bytes > 0))
    }

    /// For the rules of a bucket, whose keys need not be paths.
    pub(crate) fn ignores_key(&self, key: &str) -> bool {
        let names: Vec<_> = key.split('/').collect();
        let mut patterns = self.0.iter().flat_map(|(_, patterns)| patterns);
        patterns.rfind(|pattern| pattern.matches(&names)).is_some_and(|pattern| !pattern.includes())
    }

    pub(super) fn ignores(&self, file: &TreePath) -> bool {
        let verdict = self.0.iter().rev().find_map(|(directory, patterns)| {
            let names: Vec<_> = file.strip_prefix(directory)?.split('/').collect();
            patterns.iter().rev().find(|pattern| pattern.matches(&names))
        });
        verdict.is_some_and(|pattern| !pattern.includes())
    }
}
