//! A chart's files as its source has them. They share its memory, which a parsed chart does not.

use bowline_helm::File;
use bowline_manifest::{Diagnostic, EntryKind, Host, TreePath, yaml};
use bytes::Bytes;

pub(super) const METADATA: &str = "Chart.yaml";

pub(super) struct ChartFiles {
    form: Form,
    /// A digest to put in the version.
    stamp: Option<String>,
}

enum Form {
    Archive(Bytes),
    Unpacked(Vec<File>),
}

impl ChartFiles {
    /// Without an archive, they are the host's.
    pub(super) fn find(archive: Option<Bytes>, stamp: Option<String>, host: &dyn Host) -> Result<Self, Diagnostic> {
        let form = archive.map_or_else(|| unpacked(host).map(Form::Unpacked), |it| Ok(Form::Archive(it)))?;
        Ok(Self { form, stamp })
    }

    pub(super) fn read(&self) -> Result<Vec<File>, Diagnostic> {
        let mut files = match &self.form {
            Form::Archive(archive) => bowline_helm::read_archive(archive)?,
            Form::Unpacked(files) => files.clone(),
        };
        if let Some(digest) = &self.stamp {
            files.iter_mut().filter(|file| file.name == METADATA).try_for_each(|file| stamp(file, digest))?;
        }
        Ok(files)
    }
}

/// A source that unpacks a packaged chart leaves it in a folder of its own.
fn unpacked(host: &dyn Host) -> Result<Vec<File>, Diagnostic> {
    let root = TreePath::root();
    let entries = host.files().list(&root).optional().map_err(Diagnostic::new)?.unwrap_or_default();
    match &entries[..] {
        [only] if only.kind == EntryKind::Directory => bowline_helm::read_directory(host.files(), &only.path),
        _ => bowline_helm::read_directory(host.files(), &root),
    }
}

/// Makes the digest the version's build metadata, so that a tag which is pushed again is a new version.
fn stamp(file: &mut File, digest: &str) -> Result<(), Diagnostic> {
    let mut documents = yaml::parse(&file.name, &file.data, yaml::Rules::V2)?;
    let Some(document) = documents.first_mut() else { return Ok(()) };
    let version = document.text_of("version").trim_start_matches('v').split('+').next().unwrap_or_default();
    let short: String = digest.rsplit(':').next().unwrap_or_default().chars().take(12).collect();
    document.insert("version", yaml::Node::string(format!("{version}+{short}")));
    let json = document.to_json().map_err(|error| Diagnostic::new(format!("{}: {}", file.name, error.message)))?;
    file.data = yaml::to_string(&json).into();
    Ok(())
}
