use std::fs;
use std::path::Path;
use std::process::Command;

use bowline_manifest::{Digest, Tree};
use bowline_source::{Artifact, Error, ErrorKind, Limits, Tarball};
use bowline_testbed::{Output, scratch_folder};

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
