//! `lookup`.

use std::cell::RefCell;

use bowline_helm::{Options, render};
use bowline_manifest::{Answer, Files, Host, Query, Tree};
use serde_json::{Value, json};

use crate::{assert_fails, load, tree};

struct Cluster {
    files: Tree,
    secrets: RefCell<Vec<String>>,
}

impl Host for Cluster {
    fn files(&self) -> &dyn Files {
        &self.files
    }

    fn query(&self, query: &Query) -> Answer<Value> {
        let secret = |data| json!({"metadata": {"generation": 10_000_000}, "data": {"password": data}});
        match (query.namespace.as_str(), query.name.as_str()) {
            ("here", "db") => Answer::Found(secret("b25l")),
            ("here", "") => Answer::Found(json!({"items": [secret("dHdv")]})),
            ("here", _) => Answer::Absent,
            _ => Answer::Failed("forbidden".into()),
        }
    }

    fn mark_secret(&self, value: &str) {
        self.secrets.borrow_mut().push(value.into());
    }
}

fn cluster(template: &str) -> Cluster {
    Cluster { files: tree(&format!("-- templates/a --\n# {template}")), secrets: RefCell::default() }
}

#[test]
fn objects_and_lists_are_read_and_their_secrets_marked() {
    let host = cluster(
        r#"{{ (lookup "v1" "Secret" "here" "db").metadata.generation }} {{ lookup "v1" "Secret" "here" "none" }}
        {{- range (lookup "v1" "Secret" "here" "").items }} {{ b64dec .data.password }}{{ end }}"#,
    );
    let rendered = render(&host, &load(&host.files).unwrap(), &Options::default()).unwrap();
    assert_eq!(rendered.manifests[0].text, "# 10000000 map[] two");
    assert_eq!(*host.secrets.borrow(), ["b25l", "one", "dHdv", "two"]);
}

#[test]
fn a_read_that_fails_is_not_taken_for_an_absent_object() {
    let host = cluster(r#"{{ lookup "v1" "Secret" "elsewhere" "db" }}"#);
    let chart = load(&host.files).unwrap();
    assert_fails(render(&host, &chart, &Options::default()), "app/templates/a:1: ", "forbidden");
    assert_fails(render(&host.files, &chart, &Options::default()), "app/templates/a:1: ", "no cluster");
}
