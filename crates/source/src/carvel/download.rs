//! An archive or a single file at a URL.

use std::time::Duration;

use bowline_manifest::{Digest, Tree, TreePath};
use bytes::Bytes;
use percent_encoding::percent_decode_str;
use reqwest::header::HeaderMap;

use crate::artifact::{is_gzip, read_any_tar, read_zip};
use crate::http::{Session, address};
use crate::{Credentials, Error, ErrorKind, Fetcher, Limits};

/// Where a tar header says what it is.
const TAR_MAGIC: std::ops::Range<usize> = 257..262;

pub struct Download {
    pub digest: Digest,
    /// What the content is called if it is no archive.
    name: TreePath,
    content: Bytes,
    limits: Limits,
}

impl Fetcher {
    /// `sha256` is in hexadecimal digits.
    pub fn download(
        &self,
        url: &str,
        sha256: Option<&str>,
        credentials: &Credentials,
        timeout: Duration,
    ) -> Result<Download, Error> {
        let session = Session::open(&self.clients, url, &credentials.completed_by(&address::parse(url)?), timeout)?;
        let get = || {
            let content =
                session.get(session.url().clone(), &HeaderMap::new(), self.limits.download())?.into_bytes()?;
            let digest = Digest::of(&content);
            if let Some(wanted) = sha256.filter(|wanted| !wanted.eq_ignore_ascii_case(&digest.to_hex())) {
                let message =
                    format!("it has the digest {digest}, not sha256:{wanted}; check the file, or correct sha256");
                return Err(Error::new(ErrorKind::Verification, message));
            }
            let last = percent_decode_str(session.url().path()).decode_utf8_lossy();
            let name = last.rsplit('/').next().filter(|name| !matches!(*name, "" | "." | ".."));
            let name = TreePath::parse(name.unwrap_or("content")).map_err(Error::corrupt)?;
            Ok(Download { digest, name, content: content.into(), limits: self.limits })
        };
        get().map_err(|error| session.explain(error))
    }
}

impl Download {
    /// The files of a zip, tar or tar.gz, or else the download itself under the last segment of its URL.
    pub fn unpack(self) -> Result<Tree, Error> {
        let Self { name, content, limits, .. } = self;
        if content.starts_with(b"PK\x03\x04") || content.starts_with(b"PK\x05\x06") {
            read_zip(&content, &limits)
        } else if is_gzip(&content) || content.get(TAR_MAGIC) == Some(b"ustar") {
            read_any_tar(&content, &limits)
        } else {
            Ok(Tree::from_iter([(name, content)]))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use bowline_manifest::Files;

    use super::*;

    const TEXT: &str = "kind: ConfigMap\n";

    fn unpack(content: Vec<u8>, limits: Limits) -> Result<Option<Bytes>, String> {
        let download = Download { digest: Digest::of(""), name: TreePath::root(), content: content.into(), limits };
        download.unpack().map_err(|it| it.to_string())?.read(&TreePath::parse("a/b.yml").unwrap()).optional()
    }

    fn zip(name: &str) -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(TEXT.as_bytes()).unwrap();
        zip.finish().unwrap().into_inner()
    }

    #[test]
    fn archives_are_known_by_their_content_and_bounded() {
        let (mut tar, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
        header.set_size(TEXT.len() as u64);
        tar.append_data(&mut header, "a/b.yml", TEXT.as_bytes()).unwrap();
        for archive in [zip("a/b.yml"), tar.into_inner().unwrap()] {
            assert_eq!(unpack(archive.clone(), Limits::default()), Ok(Some(TEXT.into())));
            let small = Limits { unpacked_bytes: 8, ..Limits::default() };
            assert!(unpack(archive, small).unwrap_err().contains("limit"));
        }
        assert!(unpack(zip("../b.yml"), Limits::default()).unwrap_err().contains("leads outside"));
        assert!(unpack(zip("a/b.yml")[..40].to_vec(), Limits::default()).is_err());
    }
}
