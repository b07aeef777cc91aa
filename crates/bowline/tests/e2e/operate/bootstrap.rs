//! `bowline bootstrap git`. No container runs here, so a process stands in for the Deployment's Pod.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use bowline_testbed::kinds::{CONFIG_MAP, DEPLOYMENT, GIT_REPOSITORY, KUSTOMIZATION, SECRET};
use bowline_testbed::manifests::{config_map, with_metadata};
use bowline_testbed::{
    Cluster, Expect, Fields, GitAuth, GitServer, Output, Repository, SshKey, SshServer, Tool, World, WorldOptions, tool,
};

use crate::world_with;

fn bootstrap(world: &World, flags: &str) -> Command {
    let mut command = world.command();
    command.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    command.args(["bootstrap", "git", "--image=r.test/bowline:1", "-n", &world.namespace]).args(flags.split(' '));
    command
}

fn commits(repository: &Repository) -> usize {
    repository.git_on_server(&["rev-list", "--all"]).lines().count()
}

fn pull(repository: &Repository) {
    repository.git(&["pull", "--quiet", repository.served_path().to_str().unwrap(), "main"]);
}

fn over_https(world: &World) {
    world.git.require(GitAuth::basic("git", "s3cret"));
    let (repo, home) = (&world.repo, world.namespace.as_str());
    let authority = repo.path().with_file_name("ca.pem");
    std::fs::write(&authority, world.git.ca_pem()).unwrap();
    let usual = format!("--url={} --token-auth --ca-file={} --path=./prod", repo.url(), authority.display());
    let run =
        |flags: &str| Output::of(bootstrap(world, format!("{usual} {flags}").trim()).env("GIT_PASSWORD", "s3cret"));
    let lockdown = "--controller-arg=--no-remote-bases";

    assert!(run("--password=wrong").failure(1).contains("git ls-remote failed"));
    assert!(world.find(DEPLOYMENT, "bowline").is_none());
    run(&format!("{lockdown} --author-name=Robot --commit-message-appendix=[skip]")).success();
    assert!(repo.git_on_server(&["log", "--format=%an %b", "main"]).contains("Robot [skip]"));
    assert!(!repo.git_on_server(&["log", "-p", "main"]).contains("s3cret"));
    let first = world.get(DEPLOYMENT, "bowline");
    assert!(first.annotation("bowline.dev/owner").contains("Kustomization"));

    run(lockdown).success();
    assert_eq!(commits(repo), 1);
    assert_eq!(world.get(DEPLOYMENT, "bowline")["spec"], first["spec"]);

    // What the user has added stays through an upgrade.
    pull(repo);
    let [kustomization, sync] = ["kustomization", "gotk-sync"].map(|name| format!("prod/{home}/{name}.yaml"));
    repo.write(&kustomization, repo.read(&kustomization) + "replicas: [{name: bowline, count: 2}]\n");
    repo.write(&sync, repo.read(&sync).replace("  prune: true", "  prune: true\n  timeout: 3m"));
    repo.write("prod/a.yaml", with_metadata(&config_map("a", "red"), &format!("namespace: {home}")));
    repo.commit("Add an application");
    run(&format!("{lockdown} --log-level=debug --interval=2m")).success();
    let upgraded = world.get(DEPLOYMENT, "bowline");
    assert!(upgraded["spec"]["replicas"] == 2 && upgraded.to_string().contains("--log-level=debug"), "{upgraded}");
    assert_eq!(world.get(KUSTOMIZATION, home)["spec"]["timeout"], "3m");
    assert_eq!(world.get(GIT_REPOSITORY, home)["spec"]["interval"], "2m0s");
    assert!(world.find(CONFIG_MAP, "a").is_some());

    let empty = world.git.repository("empty");
    for (flags, part) in [
        (usual.clone(), "would lift --no-remote-bases"),
        (usual.replace("./prod", "./staging"), "follows the path"),
        (format!("{usual} --branch=master"), "does not declare it"),
        (usual.replace(repo.url(), empty.url()), "does not declare it"),
    ] {
        let refusal = Output::of(bootstrap(world, &flags).env("GIT_PASSWORD", "s3cret")).failure(1);
        assert!(refusal.contains(part), "{refusal}");
    }
    assert_eq!((commits(repo), commits(&empty)), (3, 0));
    in_place_of_flux(world, &format!("{usual} {lockdown}"));
}

/// The root runs as an account that only the old components declare, and no image is named.
fn in_place_of_flux(world: &World, flags: &str) {
    let (repo, home) = (&world.repo, world.namespace.as_str());
    let labelled = "app.kubernetes.io/part-of: flux";
    let account = |name| {
        format!(
            "---\n{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: {name}, namespace: {home}, labels: {{{labelled}}}}}}}\n"
        )
    };
    let rights = format!(
        "---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{name: reconciler}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}}
subjects: [{{kind: ServiceAccount, name: in-use, namespace: {home}}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{name: flux-edit, labels: {{rbac.authorization.k8s.io/aggregate-to-edit: 'true'}}}}
"
    );
    pull(repo);
    let [components, sync] = ["components", "sync"].map(|name| format!("prod/{home}/gotk-{name}.yaml"));
    repo.write(&components, repo.read(&components) + &account("in-use") + &account("idle") + &rights);
    repo.write(&sync, repo.read(&sync).replace("  prune: true", "  prune: true\n  serviceAccountName: in-use"));
    repo.write("prod/kustomization.yaml", format!("resources: [{home}, a.yaml]")).commit("As Flux has it");
    world.bowline(&["reconcile", "kustomization", home, "--with-source"]);
    world.wait(KUSTOMIZATION, home, |it| it["spec"]["serviceAccountName"] == "in-use");
    world.wait_for(KUSTOMIZATION, home, Expect::ready());

    let mut command = world.command();
    command.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_PASSWORD", "s3cret");
    let held = Output::of(command.args(["bootstrap", "git", "-n", home]).args(flags.split(' '))).failure(1);
    assert!(held.contains("/idle") && held.contains("bowline approve") && !held.contains("leaves out"), "{held}");
    pull(repo);
    let kept = repo.read(&components);
    for part in ["name: in-use", "name: reconciler", "name: flux-edit", "r.test/bowline:1"] {
        assert!(kept.contains(part), "{part}");
    }
    assert!(!kept.contains("name: idle"));
}

fn over_ssh(world: &World) {
    let (server, key, git) =
        (SshServer::start(), SshKey::generate(&["-t", "ed25519", "-N", "open"]), GitServer::start());
    let repo = git.repository("fleet");
    repo.write("README.md", "A fleet").commit("Begin");
    server.authorize(&key.public);
    let known_hosts = repo.path().with_file_name("known_hosts");
    std::fs::write(&known_hosts, server.known_as(&server.host_keys[0])).unwrap();
    let ssh = format!("{} -F /dev/null -o UserKnownHostsFile={}", tool(Tool::Ssh).display(), known_hosts.display());

    // Someone else's push lands between the clone and the push.
    repo.write("other.md", "Meanwhile");
    repo.git(&["add", "."]);
    repo.git(&["commit", "--message", "Meanwhile"]);
    let hooks = repo.path().with_file_name("hooks");
    let (work_tree, served) = (repo.path().display(), repo.served_path().display());
    let hook = format!("#!/bin/sh\nrm \"$0\"\nunset GIT_INDEX_FILE\ngit -C {work_tree} push -q {served} main\n");
    std::fs::create_dir(&hooks).and_then(|()| std::fs::write(hooks.join("post-commit"), hook)).unwrap();
    std::fs::set_permissions(hooks.join("post-commit"), std::fs::Permissions::from_mode(0o755)).unwrap();

    let mut command = bootstrap(world, &format!("--url={} --private-key-file={} -p open", server.url(&repo), key.path));
    command.envs([
        ("GIT_SSH_COMMAND", ssh.as_str()),
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "core.hooksPath"),
    ]);
    Output::of(command.env("GIT_CONFIG_VALUE_0", &hooks)).success();
    assert_eq!(commits(&repo), 3);
    assert!(repo.git_on_server(&["log", "-1", "--format=%s", "main"]).starts_with("Install Bowline"));

    // Without a key file, the key that the cluster has stays.
    let secret = world.get(SECRET, "flux-system");
    let own_key = SshKey::ed25519();
    server.authorize(&format!("{}{}", key.public, own_key.public));
    let mut command = bootstrap(world, &format!("--url={}", server.url(&repo)));
    Output::of(command.env("GIT_SSH_COMMAND", format!("{ssh} -i {}", own_key.path))).success();
    assert_eq!((commits(&repo), &world.get(SECRET, "flux-system")["data"]), (3, &secret["data"]));
}

/// One cluster serves both, one after the other, since Git comes to own its CRDs.
#[test]
fn it_commits_installs_and_can_be_repeated_but_never_points_a_cluster_elsewhere() {
    let cluster = Cluster::start();
    let world = |git_tls| world_with(WorldOptions { cluster: Some(&cluster), git_tls, ..WorldOptions::default() });
    over_https(&world(true));
    let unmark = ["annotate", "crd", "--all", "bowline.dev/owner-"];
    cluster.kubectl(&unmark).success();
    over_ssh(&world(false));
}

#[test]
fn misuse_is_refused_before_anything_is_reached() {
    for (line, part) in [
        ("git --url=git@example.test:fleet", "must be an address"),
        ("git --url=http://127.0.0.1/fleet", "--allow-insecure-http"),
        ("git --url=https://me:s3cret@127.0.0.1/fleet", "would be committed"),
        ("git --url=https://127.0.0.1/fleet --path=../up", "--path"),
        ("git --url=https://127.0.0.1/fleet --gpg-key-id=1", "does not implement --gpg-key-id"),
        ("github --owner=me", "does not implement `bootstrap github`"),
    ] {
        let refusal =
            Output::of(Command::new(crate::binary()).env_clear().arg("bootstrap").args(line.split(' '))).failure(2);
        assert!(refusal.contains(part) && !refusal.contains("s3cret"), "{refusal}");
    }
}
