//! What `-f` names, as objects.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, anyhow};
use bowline_dialects::kapp;
use bowline_manifest::Object;
use bowline_source::RemoteBases;

pub(super) fn read(sources: &[String], timeout: Duration) -> anyhow::Result<Vec<Object>> {
    let mut objects = Vec::new();
    for source in sources {
        if source == "-" {
            let mut content = Vec::new();
            io::stdin().read_to_end(&mut content).context("cannot read standard input")?;
            objects.extend(kapp::read("stdin", content)?);
        } else if source.starts_with("http://") || source.starts_with("https://") {
            // The rest of the address may hold a credential, and the name goes into the ledger.
            let url = url::Url::parse(source).context("the address of a file is not valid")?;
            let name = format!("{}{}", url.origin().ascii_serialization(), url.path());
            let answer = RemoteBases::new(Arc::default(), timeout).fetch_url(source).optional();
            objects.extend(kapp::read(&name, answer.map_err(|cause| anyhow!(cause))?.unwrap_or_default())?);
        } else {
            for path in manifests(Path::new(source))? {
                let name = path.display().to_string();
                objects.extend(kapp::read(&name, fs::read(&path).with_context(|| format!("cannot read {name}"))?)?);
            }
        }
    }
    Ok(objects)
}

/// A file, or the YAML and JSON files below a folder. Links to folders within it are not followed.
fn manifests(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let (mut files, mut folders) = (Vec::new(), vec![path.to_owned()]);
    while let Some(folder) = folders.pop() {
        let unreadable = || format!("cannot read the folder {}", folder.display());
        for entry in fs::read_dir(&folder).with_context(unreadable)? {
            let entry = entry.with_context(unreadable)?;
            if entry.file_type().with_context(unreadable)?.is_dir() {
                folders.push(entry.path());
            } else if entry.path().extension().is_some_and(|it| it == "yaml" || it == "yml" || it == "json") {
                files.push(entry.path());
            }
        }
    }
    files.sort();
    Ok(files)
}
