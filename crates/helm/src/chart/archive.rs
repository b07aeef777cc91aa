//! The files of a packaged chart.

use std::io::{self, Read};

use bowline_manifest::{Diagnostic, TreePath};
use bytes::Bytes;
use flate2::bufread::GzDecoder;
use tar::Archive;

use super::{Budget, File, MAX_ENTRIES};
use crate::Result;

/// Room for each entry's header, padding and long name, which the tar crate holds in memory.
const OVERHEAD_BYTES: u64 = MAX_ENTRIES as u64 * 1024;

/// The files of a `.tgz`, without the one directory that holds them all.
pub fn read_archive(archive: &[u8]) -> Result<Vec<File>> {
    read(archive, &mut Budget::new())
}

pub(super) fn read(archive: &[u8], budget: &mut Budget) -> Result<Vec<File>> {
    if !archive.starts_with(&[0x1f, 0x8b]) {
        let error = Diagnostic::new("the chart is not a gzipped archive");
        return Err(error.with_hint("use a chart's directory, or what `helm package` makes of it"));
    }
    let damaged = |error: io::Error| Diagnostic::new(format!("the chart's archive is damaged: {error}"));
    let mut archive = Archive::new(GzDecoder::new(archive).take(budget.bytes + OVERHEAD_BYTES));
    let mut files = Vec::new();
    for entry in archive.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
        budget.spend(&path, entry.size().max(path.len() as u64))?;
        let kind = entry.header().entry_type();
        if kind.is_dir() || kind.is_pax_global_extensions() || path.ends_with('/') {
            continue;
        }
        let mut data = Vec::new();
        if entry.read_to_end(&mut data).map_err(damaged)? as u64 != entry.size() {
            return Err(damaged(io::ErrorKind::UnexpectedEof.into()));
        }
        files.push(File::loaded(name_in_chart(&path)?, Bytes::copy_from_slice(&data)));
    }
    // The checksum is at the very end, and without it a cut between two entries would pass for a smaller chart.
    let mut rest = archive.into_inner();
    io::copy(&mut rest, &mut io::sink()).map_err(damaged)?;
    budget.bytes = budget.bytes.min(rest.limit());
    if rest.limit() == 0 {
        return Err(Diagnostic::new("the chart's archive unpacks to more than the limit"));
    }
    Ok(files)
}

fn name_in_chart(path: &str) -> Result<String> {
    let inside = path.split_once('/').map(|(_, rest)| rest).filter(|rest| !rest.starts_with('/'));
    match inside.and_then(|rest| TreePath::parse(rest).ok()).filter(|name| !name.is_root()) {
        Some(name) => Ok(name.as_str().to_owned()),
        None => Err(Diagnostic::new(format!("the archive's entry {path:?} is outside the chart's directory"))
            .with_hint("package the chart with `helm package`")),
    }
}
