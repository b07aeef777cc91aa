//! Which files are read, in what order, and as what.

use bowline_manifest::{Link, Tree, TreePath};
use bowline_ytt::{File, render};

use crate::{assert_error, assert_output, project};

fn path(text: &str) -> TreePath {
    TreePath::parse(text).unwrap()
}

#[test]
fn a_folder_gives_its_files_sorted_by_path() {
    let names = ["c/b/x.yml", "c/b-a.yml", "c/z.yml", "c/.git/HEAD", "shared/s.yml"];
    let tree = Tree::from_iter(names.map(|name| (path(name), name.into())));
    let linked = |target: &'static str| tree.clone().with_links([(path("c/link"), Link::Symbolic(target.into()))]);
    let collect = |tree: &Tree, start| File::collect(tree, &path(start)).map_err(|error| error.to_string());

    let files = collect(&linked("../shared"), "c").unwrap();
    assert_eq!(files.iter().map(|file| &file.path).collect::<Vec<_>>(), ["b-a.yml", "b/x.yml", "link/s.yml", "z.yml"]);
    assert_eq!(&*files[1].source, "c/b/x.yml");
    assert_eq!(collect(&tree, "c/b/x.yml").unwrap()[0].path, "x.yml");
    assert_eq!(collect(&tree, "d").unwrap_err(), "d: there is no such file or folder");
    assert!(collect(&linked("."), "c").unwrap_err().starts_with("c/link: the symbolic link leads to a folder that"));
}

#[test]
fn marks_change_what_a_file_is() {
    let mut request = project("a: #@ 1\n== vendor/x/b.yml\nb: 2 #@ other tool\n== c.json\n{\"c\": 3}");
    let plain = "vendor/**/*:type=yaml-plain";
    for (marks, expected) in [
        (&[plain][..], "a: 1\n---\nb: 2\n"),
        (&["vendor/*/b.yml:exclude=true", "*.json:type=yaml-template"], "a: 1\n---\nc: 3\n"),
        (&["vendor/**/*:type=data", "c.json:path=c.yml", "t.yml:type=data"], "c: 3\n"),
        (&[plain, "t.yml:exclusive-for-output=true"], "a: 1\n"),
    ] {
        request.marks = marks.iter().map(ToString::to_string).collect();
        assert_output(&request, expected);
    }
    for (mark, expected) in
        [("b.yml:exclude=true", "matches no file"), ("t.yml:type=json", "the types are"), ("t.yml", "path:key=value")]
    {
        request.marks = vec![mark.into()];
        assert_error(&request, &format!("the file mark ... {expected}"));
    }
}

#[test]
fn only_files_with_documents_are_output() {
    let output =
        render(&project("#@ x = 1\n== b/a.yml\na: 1\n== a.lib.yml\nb: 1\n== a.yml\nc: 1\n== a.md\ntext")).unwrap();
    assert_eq!(output.files.iter().map(|file| &file.path).collect::<Vec<_>>(), ["b/a.yml", "a.yml"]);
}
