//! `bowline render`, beside the real tools.

mod helm;
mod ytt;

use std::fs;
use std::path::Path;
use std::process::Command;

use bowline_testbed::{GitServer, Output, Tool, scratch_folder, tool};

const OBJECTS: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: web, namespace: a}\n---\n\
    apiVersion: v1\nkind: Service\nmetadata: {name: web}\n---\napiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n";

fn render(folder: &Path, line: &str) -> Output {
    Output::of(
        Command::new(crate::binary()).args(["render", "kustomize"]).args(line.split_whitespace()).current_dir(folder),
    )
}

fn kustomize(folder: &Path, line: &str) -> Output {
    Output::of(Command::new(tool(Tool::Kustomize)).arg("build").args(line.split_whitespace()).current_dir(folder))
}

#[test]
fn flags_work_as_in_kustomize() {
    let folder = scratch_folder();
    let root = folder.path();
    for directory in ["app", "ours", "real"] {
        fs::create_dir(root.join(directory)).unwrap();
    }
    fs::write(root.join("objects.yaml"), OBJECTS).unwrap();
    fs::write(root.join("app/kustomization.yaml"), "resources: [../objects.yaml]\n").unwrap();
    let open = "app --load-restrictor LoadRestrictionsNone";
    for flags in ["", "--reorder none", "--enable-managedby-label"] {
        let line = format!("{open} {flags}");
        assert_eq!(render(root, &line).success(), kustomize(root, &line).success(), "{line}");
    }

    render(root, &format!("{open} -o ours")).success();
    kustomize(root, &format!("{open} -o real")).success();
    let files = |directory: &str| -> std::collections::BTreeMap<_, _> {
        let entries = fs::read_dir(root.join(directory)).unwrap().map(Result::unwrap);
        entries.map(|entry| (entry.file_name(), fs::read_to_string(entry.path()).unwrap())).collect()
    };
    assert_eq!(files("ours"), files("real"));

    assert!(render(root, "app").failure(1).contains("app/kustomization.yaml:1: objects.yaml is outside"));
    assert!(render(root, "app --enable-exec").failure(2).contains("does not implement --enable-exec"));
}

#[test]
fn a_remote_base_is_fetched_unless_that_is_turned_off() {
    let server = GitServer::start();
    let repository = server.repository("bases");
    repository.write("web/objects.yaml", OBJECTS).write("web/kustomization.yaml", "resources: [objects.yaml]\n");
    repository.commit("First");
    repository.tag("v1").write("web/kustomization.yaml", "resources: []\n").commit("Second");
    let url = format!("{}//web?ref=v1", repository.url());
    let folder = scratch_folder();
    let root = folder.path();
    fs::write(root.join("kustomization.yaml"), format!("resources: ['{url}']\nbuildMetadata: [originAnnotations]\n"))
        .unwrap();

    server.take_requests();
    assert!(render(root, "--no-remote-bases").failure(1).contains("turned off by --no-remote-bases"));
    assert!(server.requests().is_empty());
    for target in [".", &url] {
        let ours = render(root, target).success();
        assert!(ours.contains("kind: Pod"));
        assert_eq!(ours, kustomize(root, target).success());
    }
}

#[test]
fn a_remote_base_follows_links_and_names_a_submodule_that_it_needs() {
    let server = GitServer::start();
    let repository = server.repository("bases");
    repository.write("v2/web/objects.yaml", OBJECTS).write("v2/web/kustomization.yaml", "resources: [link.yaml]\n");
    repository.write("v2/prod/kustomization.yaml", "resources: [../web]\n");
    repository.write("vendored/kustomization.yaml", "resources: [../module/base]\n");
    for (link, target) in [("v2/web/link.yaml", "objects.yaml"), ("latest", "v2/prod")] {
        std::os::unix::fs::symlink(target, repository.path().join(link)).unwrap();
    }
    let first = repository.commit("First");
    repository.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{first},module")]);
    repository.git(&["commit", "-m", "Second"]);
    repository.push();
    let folder = scratch_folder();

    let linked = format!("{}//latest?submodules=false&timeout=90", repository.url());
    assert_eq!(render(folder.path(), &linked).success(), kustomize(folder.path(), &linked).success());
    let refusal = render(folder.path(), &format!("{}//vendored", repository.url())).failure(1);
    assert!(refusal.contains("module is a Git submodule"), "{refusal}");
}
