use bowline_manifest::TreePath;
use bowline_source::{Artifact, ErrorKind};

use crate::support::*;

/// `files` lists paths, those that must be ignored with a leading `-`.
#[track_caller]
fn check(ignore_files: &[(&str, &[u8])], spec_ignore: Option<&str>, files: &str) {
    let listed = files.split(' ').map(|path| (path.trim_start_matches('-'), &b""[..]));
    let all = listed.chain(ignore_files.iter().copied());
    let tree = all.map(|(path, content)| (TreePath::parse(path).unwrap(), content.to_vec().into())).collect();
    let artifact = Artifact::build(tree, spec_ignore).unwrap();
    let verdict = |path: &str| {
        let kept = artifact.tree.iter().any(|(kept, _)| kept.as_str() == path);
        format!("{}{path}", if kept { "" } else { "-" })
    };
    let verdicts: Vec<_> = files.split(' ').map(|path| verdict(path.trim_start_matches('-'))).collect();
    assert_eq!(verdicts.join(" "), files, "{spec_ignore:?}");
}

#[test]
fn the_defaults_hold_until_the_user_has_any_pattern() {
    let with_defaults = "app.yaml -a/logo.png -x.tar.gz -.github/ci.yml -a/.sops.yaml -.gitignore -a/.gitmodules";
    check(&[], None, with_defaults);
    check(&[(".sourceignore", b"# nothing yet\n \n")], Some(""), with_defaults);
    let without = "app.yaml a/logo.png x.tar.gz .github/ci.yml a/.sops.yaml -.gitignore -a/.gitmodules";
    check(&[], Some("other"), without);
    check(&[], Some("["), without);
    check(&[("far/away/.sourceignore", b"other")], None, without);
    check(&[], Some("!.gitignore"), ".gitignore -.gitattributes");
}

#[test]
fn files_can_be_included_again_below_an_excluded_directory() {
    check(&[], Some("/*\n!/deploy"), "deploy/a/b.yaml -README.md -src/deploy/x");
    check(&[], Some("/*\n!/charts/x/"), "charts/x/Chart.yaml -charts/y/Chart.yaml -charts/index");
    check(&[], Some("/*\n!/deploy\n/deploy/**/*.md"), "deploy/a.yaml -deploy/a.md -deploy/x/y/a.md");
    check(&[], Some("*.md\n!docs"), "docs/a.md -a.md");
}

#[test]
fn deeper_files_win_and_the_spec_wins_over_all() {
    let files: [(&str, &[u8]); 3] =
        [(".sourceignore", b"*.txt\nskip/"), ("+a/.sourceignore", b"!*.txt\n/top"), ("skip/.sourceignore", b"!keep")];
    check(&files, None, "-x.txt +a/x.txt -+ab/x.txt -+a/top +a/b/top top skip/keep -skip/other");
    check(&files, Some("x.txt\n!top"), "-+a/x.txt +a/y.txt +a/top");
}

#[test]
fn patterns_follow_go_git() {
    for (pattern, files) in [
        ("build/", "-build/x -a/build/x b/build"),
        ("a/b", "-a/b/c x/a/b"),
        ("**/b", "-b -a/b/c bb"),
        ("a/**", "-a/b/c b/a"),
        ("a/**/c", "-a/c -a/x/y/c a/x/d"),
        ("**/a/b", "-x/a/b a/x/a/b"),
        ("/**", "a b/c"),
        ("a/**.md", "a/x.md"),
        ("**.md", "-a/x.md"),
        ("*a*b?", "-xaabby -ab\u{e9} ab"),
        ("[^a-c]1", "-d1 b1"),
        ("[!a]1", "-a1 -!1 b1"),
        ("[a-]1", "a1"),
        ("\\#x\n\\!y\n\\*", "-#x -!y -* z"),
        ("a  \n b", "-a b"),
        ("{a,b}", "a -{a,b}"),
        ("/", "a"),
    ] {
        check(&[], Some(pattern), files);
    }
}

#[test]
fn files_saved_on_windows_mean_the_same() {
    let utf16: Vec<u8> = "\u{feff}a\r\nb/\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [b"a\r\nb/\r", "\u{feff}a\nb/".as_bytes(), b"# caf\xe9\na\nb/\n", &utf16] {
        check(&[(".sourceignore", content)], None, "-a -b/x c");
    }
}

#[test]
fn patterns_past_the_limit_are_refused() {
    let files = tree(&[("a/.sourceignore", &"pattern\n".repeat(40_000))]);
    assert_fails(Artifact::build(files, None), ErrorKind::LimitExceeded, "a/.sourceignore");
}
