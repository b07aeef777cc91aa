//! The source `gitFiles`: some files of each matching branch or tag.

use bowline_helm::glob::{Dialect, Glob};
use bowline_manifest::yaml::record::records;
use bowline_manifest::{Diagnostic, GitRefs, TreePath};
use serde_json::{Value, json};

use super::{Loaded, Loader};
use crate::args::nest;
use crate::render::overlay::decrypted;
use crate::repository::{GitRef, without_credentials};
use crate::source::{Remote, Source, found};
use crate::{Args, Result, document, merge_args};

const MAX_REFS: usize = 1000;

records! {
    struct GitFiles {
        url: String = "url",
        reference: GitRef = "ref",
        files: Vec<Wanted> = "files",
    }

    struct Wanted {
        glob: String = "glob",
        render: bool = "render",
        parse_yaml: bool = "parseYaml",
        multidoc: bool = "yamlMultiDoc",
    }
}

/// A branch or a tag is a regular expression here.
fn matching<'r>(refs: &'r GitRefs, wanted: &GitRef) -> Result<Vec<(&'r String, &'r String)>> {
    let mut all =
        refs.commits.iter().filter(|(name, _)| name.starts_with("refs/heads/") || name.starts_with("refs/tags/"));
    let (one, description) = match wanted {
        GitRef::Head => (all.find(|(name, _)| Some(*name) == refs.head.as_ref()), "HEAD"),
        GitRef::Commit(id) => (all.find(|(_, commit)| *commit == id), id.as_str()),
        GitRef::Branch(pattern) | GitRef::Tag(pattern) => {
            let kind = if matches!(wanted, GitRef::Tag(_)) { "tags" } else { "heads" };
            let pattern = document::regex(&format!("^refs/{kind}/{pattern}$"))?;
            return Ok(all.filter(|(name, _)| pattern.is_match(name)).collect());
        }
    };
    one.map(|one| vec![one]).ok_or_else(|| Diagnostic::new(format!("no branch or tag is at {description}")))
}

impl Loader<'_> {
    pub(super) fn git_files(&self, source: &GitFiles) -> Result<Loaded> {
        document::require(&source.url, "url", &source.at)?;
        let glob = |wanted: &Wanted| {
            document::require(&wanted.glob, "glob", &wanted.at)?;
            let malformed =
                || Diagnostic::new(format!("the glob {:?} is malformed", wanted.glob)).at(wanted.at.clone());
            Glob::new(&wanted.glob, Dialect::Files).ok_or_else(malformed)
        };
        let globs: Vec<_> = source.files.iter().map(glob).collect::<Result<_>>()?;
        let host = self.renderer.host;
        let failure = format!("cannot list the refs of {}", without_credentials(&source.url));
        let refs = found(host.list_git_refs(&source.url), &failure)?;
        let refs = matching(&refs, &source.reference)?;
        if refs.len() > MAX_REFS {
            return Err(Diagnostic::new(format!("more refs match than the limit of {MAX_REFS}")));
        }
        let mut matches = Vec::new();
        for (name, _) in refs {
            let (kind, short) = name.trim_start_matches("refs/").split_once('/').unwrap_or_default();
            let (kind, reference) = if kind == "tags" {
                ("tag", GitRef::Tag(short.into()))
            } else {
                ("branch", GitRef::Branch(short.into()))
            };
            let tree = self.renderer.fetch(Remote::Git(reference.in_repository(&source.url)?))?;
            let (mut files, mut by_path, mut nested) = (Vec::new(), Args::new(), Args::new());
            for path in tree.walk(host, &TreePath::root(), |_| Ok(true))? {
                if let Some((_, wanted)) = globs.iter().zip(&source.files).find(|(glob, _)| glob.matches(path.as_str()))
                {
                    let file = self.git_file(&tree, &path, wanted)?;
                    if let Value::Object(branch) = nest(path.as_str().split('/'), file.clone()) {
                        merge_args(&mut nested, branch);
                    }
                    by_path.insert(path.to_string(), file.clone());
                    files.push(file);
                }
            }
            matches.push(json!({"ref": {kind: short}, "refStr": name, "files": files, "filesByPath": by_path, "filesTree": nested}));
        }
        Ok(Loaded::Value(matches.into()))
    }

    fn git_file(&self, tree: &Source, path: &TreePath, wanted: &Wanted) -> Result<Value> {
        let (name, stored) = (tree.label(path), tree.read(self.renderer.host, path)?);
        let content =
            if wanted.render { self.render(&String::from_utf8_lossy(&stored))?.into() } else { stored.clone() };
        let (content, was_encrypted) = decrypted(self.renderer.host, &name, content)?;
        let size = if was_encrypted { content.len() } else { stored.len() };
        let mut file = json!({"file": {"glob": wanted.glob}, "path": path.as_str(), "size": size, "content": String::from_utf8_lossy(&content)});
        let options = [("render", wanted.render), ("parseYaml", wanted.parse_yaml), ("yamlMultiDoc", wanted.multidoc)];
        options.into_iter().filter(|(_, is_set)| *is_set).for_each(|(option, _)| file["file"][option] = true.into());
        if wanted.parse_yaml {
            file["parsed"] =
                if wanted.multidoc { document::read_all(&name, &content) } else { document::read(&name, &content) }?;
        }
        Ok(file)
    }
}
