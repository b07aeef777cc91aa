//! The states in which a repository can be.

use std::fs;

use bowline_testbed::manifests::config_map;
use bowline_testbed::{Output, scratch_folder};

use super::{Fleet, NOTHING, Plan, ROOT, maps};

#[test]
fn the_working_tree_is_what_a_commit_would_take() {
    let fleet = Fleet::new();
    let repo = &fleet.unit("web", "", &maps("web")).repo;
    repo.write(".gitignore", "local.yaml\n")
        .write("apps/web/gone.yaml", maps("gone"))
        .write("apps/web/ü name.yaml", maps("odd"));
    fleet.commit();
    repo.write("apps/web/local.yaml", maps("ignored"))
        .write("apps/web/staged.yaml", maps("staged"))
        .git(&["add", "apps"]);
    repo.write("apps/web/new/untracked.yaml", maps("untracked")).write("apps/web/ü name.yaml", config_map("odd", "2"));
    repo.remove("apps/web/gone.yaml");
    std::os::unix::fs::symlink("local.yaml", repo.path().join("apps/web/link.yaml")).unwrap();
    let expected =
        ["create ConfigMap/staged", "create ConfigMap/untracked", "delete ConfigMap/gone", "update ConfigMap/odd"];
    assert_eq!(fleet.plan(&[]).changes(), expected);
    let from_inside = Output::of(fleet.command().current_dir(repo.path().join(ROOT)).args([".", "-o", "json"]));
    assert_eq!(Plan::of(&from_inside).changes(), expected);
}

#[test]
fn converted_line_ends_and_a_sparse_checkout_are_no_changes() {
    let fleet = Fleet::new();
    fleet
        .repo
        .write("apps/web/kustomization.yaml", "configMapGenerator: [{name: a, files: [a.txt]}]")
        .write("apps/web/a.txt", "a\nb\n");
    fleet.unit("web", "", "").commit().repo.remove("apps").git(&["config", "core.autocrlf", "true"]);
    fleet.repo.git(&["checkout", "--", "apps"]);
    assert_eq!((&*fleet.repo.read("apps/web/a.txt"), fleet.plan(&[]).changes().len()), ("a\r\nb\r\n", 0));
    fleet.repo.git(&["sparse-checkout", "set", "clusters"]);
    assert!(!fleet.repo.path().join("apps").exists());
    assert_eq!(fleet.plan(&[]).changes(), NOTHING);
}

#[test]
fn a_root_that_is_new_is_all_created() {
    let fleet = Fleet::new();
    let expected = [
        "create ConfigMap/web",
        "create GitRepository/flux-system",
        "create Kustomization/flux-system",
        "create Kustomization/web",
    ];
    assert_eq!(fleet.unit("web", "", &maps("web")).plan(&[]).changes(), expected);
    fleet.repo.git(&["add", "apps"]);
    fleet.repo.git(&["commit", "--message", "no root yet"]);
    assert_eq!(fleet.commit().plan(&["--base", "HEAD~1"]).changes(), expected);

    fs::remove_dir_all(fleet.repo.path().join(".git")).unwrap();
    assert_eq!(fleet.plan(&[]).changes(), expected);
    assert!(fleet.run(&[]).stderr.contains("all of it is shown as new"));
    assert!(fleet.run(&["--base", "main"]).failure(2).contains("not under Git's control"));
}

#[test]
fn a_base_that_is_missing_or_ahead_is_explained() {
    let fleet = Fleet::new();
    fleet.commit().repo.branch("topic").switch("main");
    fleet.unit("web", "", &maps("web")).commit().repo.switch("topic");
    assert!(fleet.run(&["--base", "main"]).stderr.contains("main has 1 commit that HEAD lacks"));
    assert!(fleet.run(&["--base", "nope"]).failure(2).contains("no commit \"nope\""));
    assert!(fleet.run(&["--base=--output=x"]).failure(2).contains("no commit"));
    assert!(Output::of(fleet.command().arg("nowhere")).failure(2).contains("cannot read nowhere"));

    let clone = scratch_folder();
    fleet.repo.git(&["clone", "--depth=1", "--branch=main", fleet.repo.url(), clone.path().to_str().unwrap()]);
    let shallow = Output::of(fleet.command().current_dir(clone.path()).args([ROOT, "--base", "HEAD~1"]));
    assert!(shallow.failure(2).contains("the clone is shallow"));
}

#[test]
fn a_file_gives_the_resources_to_start_from() {
    let fleet = Fleet::new();
    fleet.unit("web", "", &maps("web")).unit("db", "", &maps("db")).commit();
    fleet.unit("web", "", &maps("web new")).unit("db", "", &maps("db other"));
    let run = |path: &str| Output::of(fleet.command().args([path, "-o", "json"]));
    assert_eq!(Plan::of(&run("clusters/prod/web.yaml")).changes(), ["create ConfigMap/new"]);
    assert!(run("apps/web/all.yaml").failure(1).contains("declares no Kustomization"));
    fleet.declare("web", "kind: [");
    assert!(run("clusters/prod/web.yaml").failure(1).contains("clusters/prod/web.yaml:"));
}
