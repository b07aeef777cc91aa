//! What a build asks of its host and its caller.

use std::cell::RefCell;
use std::sync::Arc;

use bowline_kustomize::{Options, RootKustomization, build};
use bowline_manifest::{Answer, Files, Host, RemoteGit, Tree};
use bytes::Bytes;
use serde_json::json;

use crate::{KUSTOMIZATION, POD, app, assert_fails, ids, tree};

struct Online {
    files: Tree,
    secrets: RefCell<Vec<String>>,
}

fn online(kustomization: &str) -> Online {
    Online { files: tree([(KUSTOMIZATION, kustomization), ("local.yaml", POD)]), secrets: RefCell::default() }
}

impl Host for Online {
    fn files(&self) -> &dyn Files {
        &self.files
    }

    fn fetch_git(&self, remote: &RemoteGit) -> Answer<Arc<Tree>> {
        if (remote.url.as_str(), remote.reference.as_deref()) != ("https://git.example/org/repo", Some("v1")) {
            return Answer::Failed("no such repository".into());
        }
        Answer::Found(Arc::new(tree([
            ("prod/kustomization.yaml", "resources: [../base]\nnamePrefix: remote-"),
            ("base/kustomization.yaml", "resources: [pod.yaml]"),
            ("base/pod.yaml", POD),
            ("escape/kustomization.yaml", "resources: [/local.yaml]"),
        ])))
    }

    fn fetch_url(&self, url: &str) -> Answer<Bytes> {
        if url == "https://files.example/pod.yaml" {
            Answer::Found(POD.into())
        } else {
            Answer::Failed("status 404".into())
        }
    }

    fn mark_secret(&self, value: &str) {
        self.secrets.borrow_mut().push(value.into());
    }
}

#[test]
fn remote_files_and_bases_come_from_the_host() {
    let host = online("resources: ['https://files.example/pod.yaml', 'https://git.example/org/repo//prod?ref=v1']");
    assert_eq!(ids(&build(&host, &app(), &Options::default()).unwrap()), ["Pod/remote-web", "Pod/web"]);
}

#[test]
fn a_failed_fetch_is_an_error_and_a_remote_base_sees_no_local_files() {
    let cases = [
        (
            "https://user:hunter2@files.example/gone.yaml",
            KUSTOMIZATION,
            "cannot fetch https://files.example/gone.yaml: status 404",
        ),
        ("https://git.example/org/repo?ref=v2", KUSTOMIZATION, "no such repository"),
        ("https://git.example/org/repo//escape?ref=v1", "https://git.example/org/repo//escape/", "local.yaml"),
    ];
    for (url, position, cause) in cases {
        assert_fails(build(&online(&format!("resources: ['{url}']")), &app(), &Options::default()), position, cause);
    }
}

#[test]
fn generated_secrets_are_marked() {
    let host = online(
        "secretGenerator: [{name: a, literals: [k=hunter2]}]\nconfigMapGenerator: [{name: a, literals: [k=open]}]",
    );
    build(&host, &app(), &Options::default()).unwrap();
    assert_eq!(*host.secrets.borrow(), ["aHVudGVyMg==", "hunter2"]);
}

#[test]
fn an_edited_root_keeps_its_lines() {
    let files = tree([(KUSTOMIZATION, "resources:\n- pod.yaml\nnameprefix: a-\nextra: 1\n"), ("app/pod.yaml", POD)]);
    let mut root = RootKustomization::read(&files, &app()).unwrap().unwrap();
    root.set("namePrefix", &json!("b-"));
    root.push("images", &json!({"name": "nginx", "newTag": 2}));
    let options = Options { root_kustomization: Some(root), ..Options::default() };
    let rendered = build(&files, &app(), &options).unwrap();
    assert_eq!(ids(&rendered), ["Pod/b-web"]);
    assert_eq!(rendered.objects[0].json()["spec"]["containers"][0]["image"], "nginx:2");
    assert!(rendered.warnings[0].to_string().starts_with("app/kustomization.yaml:4: unknown field"));
    assert_fails(build(&tree([("app/other", "")]), &app(), &options), "app/kustomization.yaml:2:", "does not exist");
}
