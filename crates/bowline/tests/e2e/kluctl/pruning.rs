//! What prune and delete take, and what they leave.

use bowline_testbed::kinds::{CONFIG_MAP, JOB, PERSISTENT_VOLUME_CLAIM, SECRET};
use bowline_testbed::manifests::{config_map, job, with_metadata};
use bowline_testbed::{Fields, Output, eventually};
use serde_json::json;

use super::{Project, annotated, assert_says};

#[test]
fn a_project_without_a_discriminator_is_pruned_and_deleted() {
    let project = Project::new("[{path: app}]");
    let protected = annotated(config_map("protected", "red"), "kluctl.io/skip-delete: 'true'");
    project
        .set("app", &[config_map("old", "red"), config_map("adopted", "red"), config_map("stays", "red"), protected]);
    project.kluctl("deploy --yes").success();
    let uid = project.get(CONFIG_MAP, "stays")["metadata"]["uid"].clone();
    let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "stays", "uid": uid});
    project.patch(CONFIG_MAP, "adopted", json!({"metadata": {"ownerReferences": [owner]}}));

    project.set("app", &[config_map("new", "red"), config_map("stays", "red")]);
    assert_says(&project.kluctl("deploy --yes").success(), &["New objects:", "Orphan objects:", "/old\n"]);
    assert_says(&project.bowline(&["get", "orphans"]).success(), &["KluctlTarget/", "/old", "pruning was off"]);
    project.writes();
    assert_says(&project.kluctl("prune --dry-run").success(), &["Deleted objects:", "/old\n"]);
    assert_says(&Output::with_input(&mut project.kluctl_command("prune"), "n\n").failure(1), &["Delete 1 object"]);
    assert_eq!(project.writes(), [""; 0]);
    Output::with_input(&mut project.kluctl_command("prune"), "y\n").success();
    assert_eq!(project.writes(), ["-old"]);

    project.patch(CONFIG_MAP, "adopted", json!({"metadata": {"ownerReferences": null}}));
    project.kluctl("delete --yes").success();
    assert_eq!(project.names(CONFIG_MAP), ["adopted", "protected"]);
    project.bowline(&["delete", "orphans", "--yes"]).success();
    assert_eq!((project.names(CONFIG_MAP), project.names(SECRET)), (vec![], vec![]));
    assert_says(&project.kluctl("delete --yes").success(), &["there is no ledger"]);
}

#[test]
fn a_filter_never_prunes_what_it_hides() {
    let project = Project::new("[{path: web}, {path: db}, {path: shared, tags: [web], skipDeleteIfTags: true}]");
    project.set("web", &["web", "web-old", "moves"].map(|name| config_map(name, "red")));
    project.set("db", &["db", "db-old"].map(|name| config_map(name, "red")));
    project.set("shared", &["shared", "shared-old"].map(|name| config_map(name, "red")));
    project.kluctl("deploy --yes").success();

    project.set("web", &[config_map("web", "blue")]).set("shared", &[config_map("shared", "red")]);
    project.set("db", &[config_map("db", "{{ broken }}"), config_map("moves", "red")]).writes();
    assert_says(&project.kluctl("deploy --yes --prune -I web").success(), &["nothing is pruned", "db/objects.yaml"]);
    assert_eq!(project.writes(), ["+web"]);
    project.set("db", &[config_map("db", "blue"), config_map("moves", "red")]);
    project.kluctl("deploy --yes --prune -I web").success();
    assert_eq!(project.writes(), ["-web-old"]);

    project.kluctl("delete --yes -E db").success();
    assert_eq!(project.writes(), ["-web"]);
    project.kluctl("deploy --yes --prune").success();
    assert_eq!(project.names(CONFIG_MAP), ["db", "moves", "shared", "web"]);
}

#[test]
fn a_held_deletion_is_approved_without_a_controller() {
    let project = Project::new("[{path: app}]");
    let claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\n\
                 spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n---\n";
    project.set("app", &[claim.into(), config_map("old", "red")]).kluctl("deploy --yes").success();
    project.kluctl("validate --wait 2m --sleep 100ms").success();

    project.set("app", &[config_map("new", "red")]);
    let result = project.failing("deploy --yes --prune");
    assert_says(&result, &["/data: its deletion is held"]);
    assert_eq!(project.names(CONFIG_MAP), ["new"]);
    project.follow_advice(&result);
    assert!(project.find(PERSISTENT_VOLUME_CLAIM, "data").is_none());
    project.kluctl("deploy --yes --prune").success();
}

#[test]
fn an_account_with_one_namespace_prunes_and_hears_what_it_could_not_search() {
    let project = Project::new("[{path: app}]");
    let namespace = &project.namespace;
    let account = project.cluster.service_account(namespace, "deployer");
    project.kubectl(&["create", "role", "deployer", "--verb=*", "--resource=secrets,configmaps,jobs.batch"]).success();
    project
        .kubectl(&[
            "create",
            "rolebinding",
            "deployer",
            "--role=deployer",
            &format!("--serviceaccount={namespace}:deployer"),
        ])
        .success();
    eventually("the role to apply", || {
        account.request("GET", &format!("/api/v1/namespaces/{namespace}/secrets"), None)
    });
    let deploy =
        || Output::of(project.kluctl_command("deploy --yes --prune").env("KUBECONFIG", account.kubeconfig())).success();
    project.repo.write(".kluctl.yaml", format!("discriminator: {namespace}"));
    project.set("app", &[job("once", "task:1"), config_map("stays", "red")]);
    deploy();

    let label = format!("labels: {{kluctl.io/discriminator: {namespace}}}");
    project.cluster.apply_as("kluctl", namespace, &with_metadata(&config_map("left", "red"), &label));
    project.set("app", &[config_map("stays", "red")]);
    let result = deploy();
    assert!(project.find(JOB, "once").is_none());
    assert_says(&result, &["Orphan objects:", "/left\n", "could not be searched", "Deployment.apps"]);
    assert!(!result.contains(" Job.batch"), "{result}");
    assert_eq!(project.get(CONFIG_MAP, "left").text("/data/value"), "red");
}
