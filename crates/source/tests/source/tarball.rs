use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::process::Command;

use bowline_manifest::{Digest, Tree};
use bowline_source::{Artifact, Error, ErrorKind, Limits, Tarball};
use bowline_testbed::{Output, scratch_folder};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use tar::{Builder, EntryType, Header};

use crate::support::*;

fn tar(folder: &Path, arguments: &[&str]) -> String {
    Output::of(Command::new("tar").current_dir(folder).args(arguments)).success().to_owned()
}

fn read(bytes: &[u8], limits: Limits) -> Result<Tree, Error> {
    Artifact::from_tarball(bytes, Digest::of(bytes), &limits).map(|artifact| Tree::clone(&artifact.tree))
}

fn packed(tree: Tree) -> Vec<u8> {
    let mut bytes = Vec::new();
    let tarball = Artifact::build(tree, None).unwrap().write_tarball(&mut bytes).unwrap();
    assert_eq!(tarball, Tarball { digest: Digest::of(&bytes), size: bytes.len() as u64 });
    bytes
}

#[test]
fn tar_unpacks_what_is_written_and_it_reads_back() {
    let long = format!("{0}/{0}/x.yaml", "\u{e9}".repeat(61));
    let mut files = [("a-b", "1"), ("a/b/c", "2"), ("a/empty", ""), ("with space", "3"), (&long, "4")];
    let bytes = packed(tree(&files));
    let folder = scratch_folder();
    fs::write(folder.path().join("artifact.tgz"), &bytes).unwrap();
    assert!(tar(folder.path(), &["-tzf", "artifact.tgz"]).starts_with("a-b\na\na/b\na/b/c\na/empty\n"));
    tar(folder.path(), &["-xzf", "artifact.tgz"]);
    for (path, content) in files {
        assert_eq!(fs::read_to_string(folder.path().join(path)).unwrap(), content);
    }
    assert_eq!(read(&bytes, Limits::default()), Ok(tree(&files)));
    files.reverse();
    assert_eq!(packed(tree(&files)), bytes);
    assert_eq!(read(&packed(Tree::default()), Limits::default()), Ok(Tree::default()));
}

#[test]
fn a_full_disk_is_an_error() {
    let size = packed(one()).len();
    assert!(Artifact::build(one(), None).unwrap().write_tarball(&mut vec![0; size - 1][..]).is_err());
}

#[test]
fn what_tar_writes_is_read_unless_it_is_unsafe() {
    let folder = scratch_folder();
    let root = folder.path().join("root");
    fs::create_dir(&root).unwrap();
    fs::write(root.join("file"), "one").unwrap();
    std::os::unix::fs::symlink("file", root.join("link")).unwrap();
    let read_made = |arguments: &[&str]| {
        tar(&root, &[&["-czPf", "../made.tgz"], arguments].concat());
        read(&fs::read(folder.path().join("made.tgz")).unwrap(), Limits::default())
    };
    assert_eq!(read_made(&["--format=pax", "."]), Ok(one()));
    assert_fails(read_made(&["../root/file"]), ErrorKind::Corrupt, "leads outside");
    assert_fails(read_made(&[root.join("file").to_str().unwrap()]), ErrorKind::Corrupt, "leads outside");
    fs::hard_link(root.join("file"), root.join("hard")).unwrap();
    assert_fails(read_made(&["file", "hard"]), ErrorKind::Corrupt, "not a plain file");
    assert_fails(read(&packed(tree(&[("a", ""), ("a/b", "")])), Limits::default()), ErrorKind::Corrupt, "both");
}

#[test]
fn reading_checks_the_digest_the_length_and_the_limits() {
    let bytes = packed(tree(&[("a/b/zeros", &"0".repeat(100_000))]));
    let defaults = Limits::default();
    assert_fails(Artifact::from_tarball(&bytes, Digest::of("other"), &defaults), ErrorKind::Corrupt, "has the digest");
    for length in (0..bytes.len()).rev().step_by(7) {
        assert_fails(read(&bytes[..length], defaults), ErrorKind::Corrupt, "");
    }
    for (limits, phrase) in [
        (Limits { unpacked_bytes: 50_000, ..defaults }, "once unpacked"),
        (Limits { entries: 2, ..defaults }, "files and directories"),
        (Limits { depth: 1, ..defaults }, "levels"),
    ] {
        assert_fails(read(&bytes, limits), ErrorKind::LimitExceeded, phrase);
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// An archive of entries that `tar` would not write, each with the size that its header announces.
fn crafted(entries: &[(EntryType, &[u8], u64, &[u8])]) -> Vec<u8> {
    let mut archive = Builder::new(Vec::new());
    for (kind, name, size, content) in entries {
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name);
        header.set_entry_type(*kind);
        header.set_size(*size);
        header.set_cksum();
        archive.append(&header, *content).unwrap();
    }
    gzip(&archive.into_inner().unwrap())
}

#[test]
fn long_names_are_read_in_every_format_whatever_the_modes() {
    let folder = scratch_folder();
    let directory = "d".repeat(90);
    let long = format!("{directory}/{}.yaml", "\u{e9}".repeat(40));
    fs::create_dir(folder.path().join(&directory)).unwrap();
    fs::write(folder.path().join(&long), "one").unwrap();
    for format in ["--format=pax", "--format=gnu", "--format=ustar"] {
        tar(folder.path(), &["-czf", "made.tgz", format, "--mode=4000", &directory]);
        let bytes = fs::read(folder.path().join("made.tgz")).unwrap();
        assert_eq!(read(&bytes, Limits::default()), Ok(tree(&[(&long, "one")])), "{format}");
    }
    fs::File::create(folder.path().join("holes")).unwrap().set_len(1 << 20).unwrap();
    for format in ["--format=pax", "--format=gnu"] {
        tar(folder.path(), &["-czSf", "made.tgz", format, "holes"]);
        let bytes = fs::read(folder.path().join("made.tgz")).unwrap();
        assert_fails(read(&bytes, Limits::default()), ErrorKind::Corrupt, "sparse");
    }
}

#[test]
fn gzip_may_come_in_members_and_with_padding() {
    let mut plain = Vec::new();
    GzDecoder::new(&packed(one())[..]).read_to_end(&mut plain).unwrap();
    let (first, second) = plain.split_at(513);
    assert_eq!(read(&[gzip(first), gzip(second), vec![0; 100]].concat(), Limits::default()), Ok(one()));
    assert_fails(read(&plain, Limits::default()), ErrorKind::Corrupt, "not compressed with gzip");
}

#[test]
fn crafted_entries_are_refused_before_they_cost_memory() {
    let read_crafted = |entries: &[_]| read(&crafted(entries), Limits { entries: 20, ..Limits::default() });
    let file = |name| (EntryType::Regular, name, 0, &b""[..]);
    for name in [&b"a/../../b"[..], b"a/../b", b"..\\b"] {
        assert_fails(read_crafted(&[file(name)]), ErrorKind::Corrupt, "leads outside");
    }
    assert_fails(read_crafted(&[file(b"caf\xe9")]), ErrorKind::Corrupt, "not UTF-8");
    assert_fails(read_crafted(&[(EntryType::Fifo, b"pipe", 0, b"")]), ErrorKind::Corrupt, "not a plain file");
    assert_fails(read_crafted(&[file(b"a"), file(b"a-b"), file(b"a/b")]), ErrorKind::Corrupt, "both");
    let huge = (EntryType::Regular, &b"huge"[..], 1 << 40, &b""[..]);
    assert_fails(read_crafted(&[huge]), ErrorKind::LimitExceeded, "once unpacked");
    let name = vec![b'n'; 2 << 20];
    let long_name = (EntryType::GNULongName, &b"././@LongLink"[..], name.len() as u64, &name[..]);
    assert_fails(read_crafted(&[long_name, file(b"n")]), ErrorKind::LimitExceeded, "bytes of headers");
    let deep = "d/".repeat(20) + "file";
    assert_fails(read_crafted(&[file(deep.as_bytes())]), ErrorKind::LimitExceeded, "files and directories");
    // Nothing is written through a link, because there is none.
    let link = (EntryType::Symlink, &b"link"[..], 0, &b""[..]);
    assert_eq!(read_crafted(&[link, file(b"old/"), file(b"link/x")]), Ok(tree(&[("link/x", "")])));
}
