use std::fs;
use std::path::Path;
use std::process::Command;

use bowline_manifest::{Digest, Tree};
use bowline_source::{Artifact, Tarball};
use bowline_testbed::{Output, scratch_folder};

use crate::support::*;

fn tar(folder: &Path, arguments: &[&str]) -> String {
    Output::of(Command::new("tar").current_dir(folder).args(arguments)).success().to_owned()
}

fn packed(tree: Tree) -> Vec<u8> {
    let mut bytes = Vec::new();
    let tarball = Artifact::build(tree, None).unwrap().write_tarball(&mut bytes).unwrap();
    assert_eq!(tarball, Tarball { digest: Digest::of(&bytes), size: bytes.len() as u64 });
    bytes
}

#[test]
fn tar_unpacks_what_is_written_and_the_bytes_do_not_depend_on_order() {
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
    files.reverse();
    assert_eq!(packed(tree(&files)), bytes);
}

#[test]
fn a_full_disk_is_an_error() {
    let size = packed(one()).len();
    assert!(Artifact::build(one(), None).unwrap().write_tarball(&mut vec![0; size - 1][..]).is_err());
}
