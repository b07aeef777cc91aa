//! Which ledger a deploy finds, and what it makes of objects that only carry its labels.

use std::fs;
use std::path::Path;

use bowline_testbed::kinds::{CONFIG_MAP, SECRET};
use bowline_testbed::manifests::{config_map, with_metadata};
use bowline_testbed::{Output, scratch_folder};

use super::{Project, assert_says};

#[test]
fn what_kluctl_left_behind_is_listed_and_never_pruned() {
    let project = Project::new("[]");
    let namespace = &project.namespace;
    let (common, discriminator) = (format!("project: {namespace}"), format!("kluctl.io/discriminator: {namespace}"));
    project.repo.write(".kluctl.yaml", format!("discriminator: {namespace}"));
    project
        .set_items("[{path: app}]", &format!("commonLabels: {{{common}}}"))
        .set("app", &[config_map("wanted", "blue")]);
    let leave = |manager, name, labels: &str| {
        project.cluster.apply_as(
            manager,
            namespace,
            &with_metadata(&config_map(name, "red"), &format!("labels: {{{labels}}}")),
        )
    };
    leave("kluctl", "wanted", &discriminator);
    leave("kluctl", "by-discriminator", &discriminator);
    leave("kluctl", "by-labels", &common);
    leave("kluctl", "other-target", &format!("{common}, kluctl.io/discriminator: other"));
    leave("operator", "copied-labels", &discriminator);

    let result = project.kluctl("deploy --yes --prune").success();
    assert_says(&result, &["Changed objects:", "-red\n", "alone tie 2 objects"]);
    assert_eq!(project.writes(), ["+wanted"]);
    let orphans = project.bowline(&["get", "orphans", "--no-header"]).success();
    assert_says(&orphans, &["/by-discriminator", "/by-labels"]);
    assert_eq!(orphans.lines().count(), 2, "{orphans}");

    let result = project.failing("delete --yes");
    assert_eq!(project.writes(), ["-wanted"]);
    project.follow_advice(&result);
    assert_eq!(project.names(CONFIG_MAP), ["copied-labels", "other-target"]);
}

#[test]
fn deployments_share_a_ledger_only_if_they_are_the_same() {
    let project = Project::new("[{path: app}]");
    let namespace = &project.namespace;
    let names = ["{{ target.name }}-{{ args.copy }}-a", "{{ target.name }}-{{ args.copy }}-{{ args.last }}"];
    project.repo.write(
        ".kluctl.yaml",
        "targets: [{name: one}, {name: two}]\nargs: [{name: copy, default: x}, {name: last, default: b}]",
    );
    project.set("app", &names.map(|name| config_map(name, "red")));
    for line in ["-t one", "-t two", "-t one -a copy=z", "-t one -a copy=z -a last=c"] {
        project.kluctl(&format!("deploy --yes --prune {line}")).success();
    }
    assert_eq!(
        project.names(CONFIG_MAP),
        ["one-x-a", "one-x-b", "one-z-a", "one-z-b", "one-z-c", "two-x-a", "two-x-b"]
    );

    let output = project.kluctl("prune --yes -t one -a copy=z -a last=c");
    assert_says(&output.stderr, &["is this target with other arguments"]);
    project.follow_advice(&output.success());

    project.repo.commit("Add the project");
    project.repo.push();
    let folder = scratch_folder();
    let clone = folder.path().join("clone");
    project.repo.git(&["clone", project.repo.served_path().to_str().unwrap(), clone.to_str().unwrap()]);
    let run_in = |folder: &Path, line: &str| Output::of(project.kluctl_command(line).current_dir(folder)).success();
    for line in ["-t one", "-t two", "-t one -a copy=z -a last=c"] {
        run_in(&clone, &format!("delete --yes {line}"));
    }
    assert_eq!((project.names(CONFIG_MAP), project.names(SECRET)), (vec![], vec![]));

    // Folders with no remote: two projects that have one discriminator by mistake, and a copy of the first.
    let plain = |name: &str, objects: &[&str]| {
        let root = folder.path().join(name);
        fs::create_dir_all(root.join("app")).unwrap();
        fs::write(root.join(".kluctl.yaml"), format!("discriminator: {namespace}")).unwrap();
        fs::write(root.join("deployment.yaml"), project.repo.read("deployment.yaml")).unwrap();
        fs::write(root.join("app/all.yaml"), objects.iter().map(|it| config_map(it, "red")).collect::<String>())
            .unwrap();
        run_in(&root, "deploy --yes --prune")
    };
    plain("first", &["a", "b", "c"]);
    assert_says(&plain("second", &["d"]), &["has the same discriminator", "/a"]);
    assert_eq!(project.names(CONFIG_MAP), ["a", "b", "c", "d"]);
    assert_says(&plain("copy", &["a", "b", "e"]), &["Orphan objects:", "/c\n"]);
    assert_eq!(project.names(CONFIG_MAP), ["a", "b", "c", "d", "e"]);
    assert_eq!(project.names(SECRET).len(), 2);
}

#[test]
fn a_lost_ledger_is_rebuilt_from_the_marks_and_prunes_only_on_approval() {
    let project = Project::new("[{path: app}]");
    project.set("app", &[config_map("old", "red"), config_map("stays", "red")]).kluctl("deploy --yes").success();
    project.delete(SECRET, &project.names(SECRET)[0]);
    project.set("app", &[config_map("stays", "red")]);
    assert_says(&project.failing("deploy --yes --prune"), &["/old: its deletion is held"]);
    assert_eq!(project.names(CONFIG_MAP), ["old", "stays"]);
}
