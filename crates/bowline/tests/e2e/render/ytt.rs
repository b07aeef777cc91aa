//! `bowline render ytt`: where its input comes from and where its output goes.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use bowline_testbed::{ChartServer, Output, scratch_folder};

const PRINT_VALUES: &str = "#@ load('@ytt:data', 'data')\n--- #@ data.values\n";

fn command(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(crate::binary());
    command.args(["render", "ytt"]).args(line.split_whitespace()).current_dir(folder);
    command
}

fn render(folder: &Path, line: &str) -> Output {
    Output::of(&mut command(folder, line))
}

fn write(root: &Path, files: &[(&str, &str)]) {
    for (path, content) in files {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
}

#[test]
fn each_kind_of_data_value_overrides_the_weaker_ones() {
    let folder = scratch_folder();
    let root = folder.path();
    let values = "{a: file, b: {c: file}, d: file, e: file, f: file}";
    write(root, &[("t.yml", PRINT_VALUES), ("values/v.yml", values), ("values/docs/a.md", "@"), ("text", "content")]);
    let line = "-f t.yml -o json --data-value-file f=text --data-value-yaml e=1 -v d=1 -v e=text -v f=text \
        --data-values-env GIVEN --data-values-file values";
    assert_eq!(
        Output::of(command(root, line).env("GIVEN_b__c", "env").env("GIVEN_d", "env")).success(),
        r#"{"a":"file","b":{"c":"env"},"d":"1","e":1,"f":"content"}"#
    );
    assert_eq!(render(root, "--data-values-inspect -v a.b=c").success(), "a:\n  b: c\n");

    for (line, expected) in [
        ("", "give files with -f"),
        ("-f t.yml -v secret", "--data-value takes KEY=VALUE"),
        ("-f t.yml --debug", "does not implement --debug"),
        ("-f t.yml -o pos", "does not implement --output pos"),
        ("-f t.yml --data-values-schema-inspect", "--output openapi-v3"),
        ("-f - --data-values-file -", "only once"),
    ] {
        assert!(render(root, line).failure(2).contains(expected), "{line}");
    }
}

#[test]
fn files_come_from_folders_stdin_and_urls() {
    let (folder, server) = (scratch_folder(), ChartServer::start());
    let root = folder.path();
    write(root, &[("config/a.yml", "a: #@ 1\n"), ("b.json", "{\"b\": 2}"), ("outside/o.yml", "o: #@ 1 + ''\n")]);
    write(&server.folder(), &[("d.yml", "d: #@ 4\n")]);
    let line = format!("-f config -f b.yml=b.json -f - -f {}/d.yml", server.url());
    let all = Output::with_input(&mut command(root, &line), "c: 3\n").success();
    assert_eq!(all, "a: 1\n---\nb: 2\n---\nc: 3\n---\nd: 4\n");

    symlink("../outside", root.join("config/link")).unwrap();
    assert!(render(root, "-f config").failure(1).contains("add --allow-symlink-destination"));
    let error = render(root, "-f config --allow-symlink-destination outside").failure(1);
    assert!(error.contains("config/link/o.yml:1: "), "{error}");
}

#[test]
fn output_files_never_take_the_place_of_the_input() {
    let folder = scratch_folder();
    let root = folder.path();
    write(root, &[("in/sub/a.yml", "a: #@ 1\n"), ("in/b.txt", "(@= 'b' @)"), ("out/old", "")]);
    assert!(render(root, "-f in").stderr.contains("1 text file not printed"));

    render(root, "-f in --output-files out").success();
    assert_eq!(fs::read_to_string(root.join("out/sub/a.yml")).unwrap(), "a: 1\n");
    assert!(root.join("out/old").exists());
    render(root, "-f in --dangerous-emptied-output-directory out").success();
    assert_eq!(fs::read_to_string(root.join("out/b.txt")).unwrap(), "b");
    assert!(!root.join("out/old").exists());

    for (line, expected) in [
        ("-f in --dangerous-emptied-output-directory in/sub", "because it holds in/sub/a.yml"),
        ("-f in --output-files out --file-mark b.txt:path=../in/b.txt", "outside the output directory"),
        ("-f in -f in --output-files out", "two files would be written to"),
    ] {
        assert!(render(root, line).failure(1).contains(expected), "{line}");
    }
    assert_eq!(fs::read_to_string(root.join("in/sub/a.yml")).unwrap(), "a: #@ 1\n");
}
